"""What a file holds beside its pixels is kept by a transform, or named."""

import struct
import zlib
from pathlib import Path

import image_files as make
import numpy as np
import pytest
from image_files import cel, layer
from numpy.testing import assert_array_equal
from PIL import Image

from pxl.formats.images import decode_image, read_image, repaint_image

from helpers import CORPUS, INKS, needs_corpus, picture, pxl, rgba, write

HIDDEN, BACKGROUND, REFERENCE, MULTIPLY = 0, 9, 65, 1
ART = picture(".rr. rggr .rr.")
RED_TO_BLUE = ["--set", "#dc3232=#2850dc"]
GREEN_STAYS = ["--set", "#5ab450=#5ab450"]  # Or it may be taken for a shade of the red.
EXTRAS = [
    (b"gAMA", struct.pack(">I", 100_000)),
    (b"zTXt", b"Author\0\0" + zlib.compress(b"Ann")),
    (b"iTXt", "Title\0\0\0fr\0Titre\0Gelée".encode()),
    (b"tEXt", b"Author\0Bo"),
    (b"bKGD", bytes(6)),
    (b"miNe", b"private"),
]


def save_png(name, *chunks, pixels=ART):
    rows = make.scanlines(row.tobytes() for row in pixels)
    return write(name, make.png(*pixels.shape[1::-1], 8, 6, *chunks, (b"IDAT", rows)))


def offsets(x, y):
    return b"grAb", struct.pack(">ii", x, y)


def extras_of(name):
    chunks = make.png_chunks(Path(name).read_bytes())
    return [chunk for chunk in chunks if chunk[0] not in (b"IHDR", b"IDAT", b"IEND", b"pxLS")]


@pytest.mark.parametrize(
    ("command", "origin"),
    [
        (["recolor", *RED_TO_BLUE], (1, -5)),
        (["scale", "--by", 3], (3, -15)),
        (["rotate", "--degrees", 180], (3, 8)),
    ],
)
def test_png_chunks_are_kept_as_they_were_and_offsets_move_with_the_art(command, origin):
    save_png("a.png", *EXTRAS, offsets(1, -5))
    assert pxl(*command, "a.png", "--strict", "-o", "b.png").status == 0
    assert extras_of("b.png") == [*EXTRAS, offsets(*origin)]


def test_each_numbered_file_keeps_its_own_chunks():
    for number in range(3):
        save_png(f"walk_{number}.png", (b"tEXt", b"Title\0%d" % number), offsets(number, 3))
    assert pxl("scale", "walk_0.png", "--sequence", "--by", 2, "--strict", "-o", "out/").status == 0
    assert extras_of("out/walk_2.png") == [(b"tEXt", b"Title\x002"), offsets(4, 6)]


@pytest.mark.parametrize("name", ["oFFs", "prIV"])
def test_a_chunk_that_is_bound_to_the_pixels_survives_a_recolour_and_is_named_by_a_scale(name):
    save_png("a.png", (name.encode(), bytes(9)))
    assert pxl("recolor", "a.png", *RED_TO_BLUE, "--strict", "-o", "b.png").status == 0
    assert extras_of("b.png") == extras_of("a.png")
    run = pxl("scale", "a.png", "--by", 2, "--strict", "-o", "c.png")
    assert run.status == 1 and name in run.said and not Path("c.png").exists()


@pytest.mark.parametrize("output", ["b.bmp", "b.pxl"])
def test_another_format_names_what_it_leaves_out(output):
    save_png("a.png", *EXTRAS)
    run = pxl("scale", "a.png", "--by", 2, "--strict", "-o", output)
    assert run.status == 1 and all(name in run.said for name in ("gAMA", "miNe", "Title"))


def test_what_editors_add_unasked_is_not_missed():
    save_png("a.png", (b"sRGB", b"\0"), (b"gAMA", struct.pack(">I", 45455)), (b"tEXt", b"Software\0paint"))
    assert pxl("scale", "a.png", "--by", 2, "--strict", "-o", "b.bmp").status == 0


@pytest.mark.parametrize("command", [["scale", "--by", 2], ["recolor", "--set", "#5ab450=#2850dc"]])
def test_colour_that_is_bled_under_alpha_0_is_kept(command):
    pixels = np.pad(ART, ((3, 3), (3, 3), (0, 0)))
    pixels[2:7, 2:8][pixels[2:7, 2:8, 3] == 0] = (*INKS["r"][:3], 0)
    save_png("a.png", pixels=pixels)
    assert pxl(*command, "a.png", "-o", "b.png").status == 0
    result = rgba("b.png")
    assert result[len(result) // 2, 3 * result.shape[1] // 10 - 1].tolist() == [*INKS["r"][:3], 0]


@pytest.mark.parametrize("command", [["scale", "--by", 2], ["recolor", *RED_TO_BLUE]])
@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_an_indexed_image_keeps_its_indexes(command, name):
    image = Image.fromarray(np.array([[3, 1], [1, 0]], np.uint8))
    image.putpalette([value for ink in "wrsg" for value in INKS[ink][:3]])
    image.save(name, optimize=False)
    assert pxl(*command, name, "--strict", "-o", "out/").status == 0
    with Image.open(Path("out", name)) as result:
        assert_array_equal(result, image.resize(result.size))
        assert result.getpalette()[6:9] == list(INKS["s"][:3])


def test_a_gif_keeps_its_comments_and_application_data():
    blocks = [b"!\xfe\x04caf\xe9\0", b"!\xfe\x03two\0", b"!\xff\x0bMYENGINE1.0\x02hi\0"]
    write("a.gif", make.gif((2, 1), [INKS["r"]] * 4, *blocks, make.gif_frame([[0, 1]])))
    assert pxl("scale", "a.gif", "--by", 2, "--strict", "-o", "b.gif").status == 0
    assert b"".join(blocks) in Path("b.gif").read_bytes()
    assert "application data" in pxl("scale", "a.gif", "--by", 2, "-o", "b.png").said


def layered(color):
    """Red is under an arm, on a hidden layer and on a reference, and the second frame is linked to the first."""
    first = [make.palette(INKS["g"], INKS[color]), layer("body"), make.user_data("of a layer"), layer("arm")]
    first += [layer("cape", flags=HIDDEN), layer("photo", flags=REFERENCE)]
    first += [make.tags(("walk", 0, 1, 0, 0)), make.user_data("of a tag"), make.slice_of("hit", (0, 0, 0, 2, 1, 1, 1))]
    first += [cel(0, color * 5, x=-1), cel(1, "g", x=1), cel(2, color + "g"), cel(3, "rr")]
    return make.aseprite((4, 1), first, [make.linked(0, 0), make.user_data("footstep")], durations=[40, 50])


def recolored(data, *flags):
    write("a.aseprite", data)
    for output in ("b.aseprite", "b.png"):
        assert pxl("recolor", "a.aseprite", *(flags or RED_TO_BLUE), "-o", output).status == 0
    result = read_image(Path("b.aseprite"))
    assert_array_equal(result.frames, read_image(Path("b.png")).frames)
    return result


def test_a_recolour_changes_only_the_colours_of_an_aseprite_file():
    write("a.aseprite", layered("r"))
    assert pxl("recolor", "a.aseprite", *RED_TO_BLUE, *GREEN_STAYS, "--strict", "-o", "b.aseprite").status == 0
    assert Path("b.aseprite").read_bytes()[128:] == layered("b")[128:]


@pytest.mark.parametrize("flags", [1, BACKGROUND])
def test_a_recolour_changes_only_the_palette_of_an_indexed_aseprite_file(flags):
    def sprite(color):
        colors = make.palette(INKS["#"], INKS["w"], INKS[color])
        chunks = [colors, layer(flags=flags), layer(), cel(0, [[0, 2, 2]]), cel(1, [[0, 0, 1]])]
        return make.aseprite((3, 1), chunks, depth=8)

    assert recolored(sprite("r")).metadata.file_bytes[128:] == sprite("b")[128:]


def test_a_hidden_layer_of_other_art_stays_as_it_is():
    def sprite(color):
        return make.aseprite((2, 1), [layer(), layer("sword", flags=HIDDEN), cel(0, color * 2), cel(1, "rw")])

    assert recolored(sprite("r")).metadata.file_bytes[128:] == sprite("b")[128:]


def test_a_scale_keeps_a_files_only_layer():
    write("a.aseprite", make.aseprite((4, 3), [layer("slime"), cel(0, ART)]))
    assert pxl("scale", "a.aseprite", "--by", 2, "--strict", "-o", "b.aseprite").status == 0
    assert read_image(Path("b.aseprite")).metadata.layers == ["slime"]


def test_tiles_are_recoloured_in_their_tileset():
    def sprite(color):
        return make.aseprite((4, 1), [make.tileset("..", color + "w"), layer(tileset=0), make.tilemap(0, [[1, 1]])])

    assert recolored(sprite("r")).metadata.file_bytes[128:] == sprite("b")[128:]


def test_a_grey_sprite_that_gets_a_colour_keeps_its_layers():
    chunks = [layer("body"), layer("eye"), cel(0, [[[255, 255]] * 2]), cel(1, [[[9, 255]]])]
    result = recolored(make.aseprite((2, 1), chunks, depth=16), "--set", "#ffffff=#2850dc")
    assert result.metadata.layers == ["body", "eye"]


def test_blended_pixels_that_no_layer_can_give_go_on_one_more():
    chunks = [layer("body"), layer("shade", blend=MULTIPLY, opacity=99), cel(0, "rrr"), cel(1, "#")]
    result = recolored(make.aseprite((3, 1), chunks), "--to-palette", "pico8")
    assert result.metadata.layers == ["body", "shade", "recolored"]
    assert result.evidence[0].layers["recolored"].points() == [(0, 0)]


@pytest.mark.parametrize("output", ["b.aseprite", "b.png", "b.pxl"])
def test_a_scale_names_what_it_cannot_keep_of_an_aseprite_file(output):
    write("a.aseprite", layered("r"))
    run = pxl("scale", "a.aseprite", "--by", 2, "--strict", "-o", output)
    assert run.status == 1 and not Path(output).exists()
    assert all(what in run.said for what in ('hidden layers "cape", "photo"', "user data", "outside the canvas"))
    assert ('the layers "body", "arm"' in run.said) == (output == "b.aseprite")


@needs_corpus
def test_published_aseprite_files_keep_their_layers():
    paths = sorted(CORPUS.glob("artwork/*.ase*"))
    assert paths
    for path in paths:
        old = read_image(path)
        frames = [np.dstack([frame[..., [1, 2, 0]], frame[..., 3]]) for frame in old.frames]
        new = decode_image(repaint_image(old, frames), path)
        assert_array_equal(new.frames, frames, path.name)
        assert new.metadata.layers[: len(old.metadata.layers)] == old.metadata.layers
        assert (new.metadata.mode, new.metadata.unread) == (old.metadata.mode, old.metadata.unread)


@pytest.mark.parametrize(
    ("master", "indexes", "clear"),
    [
        ("ff00ff 0000ff 00ff00 ff0000", [0, 3, 1], 0),
        ("0000ff 00ff00 ff00ff ff0000", [2, 3, 0], 2),
        ("000000 0000ff ff0000", [0, 2, 1], 0),
        ("0000ff ff0000", [2, 1, 0], 2),
    ],
)
def test_indexes_follow_the_palette_that_the_colours_are_mapped_onto(master, indexes, clear):
    write("master.hex", master.replace(" ", "\n"))
    image = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    image.putpalette([255, 0, 255, 253, 0, 0, 0, 0, 253])
    image.save("unit.png", transparency=0)
    assert pxl("recolor", "unit.png", "--to-palette", "master.hex", "--indexed", "-o", "new.png").status == 0
    with Image.open("new.png") as new:
        assert (list(new.tobytes()), new.info["transparency"]) == (indexes, clear)
        assert bytes(new.getpalette()).startswith(bytes.fromhex(master))
