"""`pxl validate --fix`, `--diff`, and the formats for review."""

import base64
import io
import re
import struct
import zlib
from pathlib import Path

import image_files as make
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from pxl.diagnostics import Finding, Fix, Source, Span
from pxl.formats.images import encode_picture, read_image
from pxl.formats.picture import Picture
from pxl.services.check.fixes import fix_findings
from pxl.services.requests import Workspace

from helpers import INKS, needs_posix, picture, pxl, rgba, save, write

BLOB = np.pad(picture("..####.. .#gggg#. #gllggd# #ggggdd# .#gddd#. ..####.."), ((3, 3), (3, 3), (0, 0)))
FLAWED = BLOB.copy()
FLAWED[1, 1], FLAWED[6, 6] = (0, 0, 0, 3), (91, 180, 80, 255)


def validate(*flags):
    return pxl("validate", "--select", "recommended", "--strict", *flags)


def test_the_diff_shows_what_the_fix_does():
    before = save("a.png", FLAWED).read_bytes()
    assert "pxl validate --fix --select recommended a.png" in validate("a.png").out
    run = validate("--diff")
    assert "(6, 6) #5bb450 -> #5ab450" in run.out and run.status == 1 and Path("a.png").read_bytes() == before
    assert validate("--fix").status == 0 and (rgba("a.png") == BLOB).all()
    assert validate("--diff").status == 0


def test_mode_palette_and_text_are_kept():
    colors, indexes = np.unique(FLAWED.reshape(-1, 4), axis=0, return_inverse=True)
    image, text = (
        Image.frombytes("P", FLAWED.shape[1::-1], indexes.astype(np.uint8).tobytes()),
        PngImagePlugin.PngInfo(),
    )
    image.putpalette(colors.tobytes(), "RGBA"), text.add_text("Author", "Ann")
    image.save("a.png", pnginfo=text)
    with Image.open("a.png") as saved:
        palette = saved.getpalette()
    assert validate("--fix").status == 0 and (rgba("a.png") == BLOB).all()
    with Image.open("a.png") as fixed:
        assert (fixed.mode, fixed.getpalette(), fixed.text) == ("P", palette, {"Author": "Ann"})


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (lambda cell: np.hstack([BLOB, cell]), ["--grid", "14x12"]),
        (lambda cell: cell.repeat(3, 0).repeat(3, 1), ["--pixel-size", "3"]),
    ],
    ids=["sheet", "enlarged"],
)
def test_the_fix_lands_on_the_files_own_pixels(make, flags):
    save("a.png", make(FLAWED))
    assert validate("--fix", *flags).status == 0 and (rgba("a.png") == make(BLOB)).all()


def test_only_the_flawed_frame_changes():
    moved = np.roll(BLOB, 1, 1)
    write("a.png", encode_picture(Picture([moved, FLAWED], [100, 200]), ".png"))
    assert (1, "erase it") in [(one["frame"], one.get("fix")) for one in validate("--json").json["errors"]]
    before = Path("a.png").read_bytes()
    validate("--fix")
    assert np.array_equal(read_image(Path("a.png")).frames, [moved, BLOB])
    assert make.all_but_pixels(Path("a.png").read_bytes()) == make.all_but_pixels(before)


EXTRAS = [
    (b"grAb", struct.pack(">ii", 8, 15)),
    (b"zTXt", b"Author\0\0" + zlib.compress(b"Ann")),
    (b"iTXt", "Title\0\0\0fr\0Titre\0Gelée".encode()),
    (b"prIV", b"private"),
    (b"pHYs", struct.pack(">IIB", 2835, 5670, 1)),
]


def stored_png(samples, depth):
    rows = samples.astype(">u2" if depth == 16 else np.uint8).reshape(len(samples), -1)
    pixels = (b"IDAT", make.scanlines(row.tobytes() for row in rows))
    return make.png(14, 12, depth, 6, *EXTRAS, pixels, (b"tEXt", b"Author\0Bo")) + b"after the end"


@pytest.mark.parametrize(("depth", "scale"), [(8, 1), (16, 257)])
def test_nothing_else_in_a_png_changes(depth, scale):
    samples = FLAWED.astype(int) * scale
    is_clear = FLAWED[..., 3] == 0
    samples[is_clear, :3] = np.random.default_rng(0).integers(256 * scale - scale, size=(is_clear.sum(), 3))
    samples[3, 5, 0] += depth == 16  # A low bit, which 8 bits cannot hold.
    write("a.png", stored_png(samples, depth))
    assert validate("--fix").status == 0
    samples[1, 1], samples[6, 6] = 0, BLOB[6, 6].astype(int) * scale
    assert Path("a.png").read_bytes() == stored_png(samples, depth)


def test_nothing_else_in_a_gif_changes():
    def animation(slip):
        colors = [INKS["."], INKS["#"], INKS["g"], (91, 180, 80)]
        body = np.pad(np.pad(np.full((6, 6), 2), 1, constant_values=1), 2)
        flawed = body.copy()
        flawed[5, 5] = slip
        frames = [make.gif_frame(indexes, disposal=2, clear=0) for indexes in (body, flawed, body)]
        return make.gif((12, 12), colors, frames[0], b"!\xfe\x04caf\xe9\0", *frames[1:])

    write("a.gif", animation(3))
    assert validate("--fix").status == 0 and Path("a.gif").read_bytes() == animation(2)


def test_a_gif_frame_whose_own_palette_lacks_the_colour_gets_it():
    body = make.gif_frame(np.full((6, 6), 2))
    slip = make.gif_frame([[0]], x=2, y=2, colors=[(91, 180, 80)] * 4)
    write("a.gif", make.gif((6, 6), [INKS["g"]] * 4, body, slip, body))
    assert validate("--fix").status == 0 and (np.array(read_image(Path("a.gif")).frames) == INKS["g"]).all()


def test_nothing_else_in_a_webp_changes():
    def saved(pixels):
        bled = pixels.copy()
        bled[0] = (9, 8, 7, 0)
        Image.fromarray(bled).save("a.webp", lossless=True, exact=True, xmp=b"<x>\xe9</x>")
        return Path("a.webp").read_bytes()

    wanted = saved(BLOB)
    saved(FLAWED)
    assert validate("--fix").status == 0 and Path("a.webp").read_bytes() == wanted


@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_only_the_pixels_own_bytes_change_in_a_bmp(mode):
    image = Image.fromarray(FLAWED[..., :3])
    (image.quantize() if mode == "P" else image).save("a.bmp", dpi=(300, 300))
    before = Path("a.bmp").read_bytes()
    assert validate("--fix").status == 0 and (rgba("a.bmp")[..., :3] == BLOB[..., :3]).all()
    assert sum(old != new for old, new in zip(before, Path("a.bmp").read_bytes(), strict=True)) == 1


def declare(glob, *colors):
    tokens = ", ".join(f'c{index}: "#{bytes(color).hex()}"' for index, color in enumerate(colors))
    write("p.pxl", f'{{type: "palette", name: "p", colors: {{{tokens}}}}}')
    write("pxl.toml", f'[artwork."{glob}"]\npalette = "p.pxl"\n')


@pytest.mark.parametrize("color", [(91, 180, 80, 255), (90, 180, 80, 250), (0, 0, 0, 3)])
def test_a_declared_colour_is_no_slip(color):
    pixels = BLOB.copy()
    pixels[(6, 6) if color[3] > 3 else (1, 1)] = color
    before = save("a.png", pixels).read_bytes()
    assert validate("--diff").status == 1
    declare("a.png", *(INKS[ink] for ink in "#gdl"), color)
    assert validate("--fix").status == 0 and Path("a.png").read_bytes() == before


@needs_posix
@pytest.mark.parametrize("name", ["a.png", "link.png"])
def test_a_colour_is_declared_under_every_name_of_its_file(name):
    before = save("a.png", FLAWED).read_bytes()
    Path("link.png").symlink_to("a.png")
    declare(name, *np.unique(FLAWED[FLAWED[..., 3] > 0], axis=0).tolist())
    assert validate("--fix").status == validate("--fix", "link.png").status == 0
    assert Path("a.png").read_bytes() == before


@needs_posix
def test_a_file_with_several_names_is_fixed_once():
    save("art/a.png", FLAWED)
    Path("link.png").symlink_to("art/a.png")
    Path("folder").symlink_to("art")
    run = validate("--fix", "link.png", "art/a.png", "folder/a.png", "art/../art/a.png")
    assert run.status == 0 and run.err.count("fixed 2 findings") == 1
    assert Path("link.png").is_symlink() and (rgba("art/a.png") == BLOB).all()


def test_the_guides_of_a_nine_patch_stay():
    pixels = np.pad(np.full((16, 16, 4), (1, 1, 1, 255), np.uint8), ((1, 1), (1, 1), (0, 0)))
    pixels[0, 5:9] = pixels[5:9, 0] = (0, 0, 0, 255)
    before = save("button.9.png", pixels).read_bytes()
    validate("--fix")
    assert Path("button.9.png").read_bytes() == before


def test_a_layered_or_damaged_file_is_left_and_the_rest_are_fixed():
    before = write("a.aseprite", encode_picture(Picture([FLAWED]), ".aseprite")).read_bytes()
    write("b.png", b"\x89PNG"), save("c.png", FLAWED)
    run = validate("--fix")
    assert run.status == 1 and "in your editor" in run.err and Path("a.aseprite").read_bytes() == before
    assert (rgba("c.png") == BLOB).all()


def test_a_fix_to_source_keeps_its_line_ends_and_is_refused_once_stale():
    write("a.pxl", "one\r\ntwo\r\n")
    span = Span(Source("a.pxl", "one\ntwo\n"), 4, 7)
    finding = Finding("speck", span, "", fix=Fix("", edits=((span, "2"),)))
    assert fix_findings(Workspace(), [finding, finding]).outputs[0].data == b"one\r\n2\r\n"
    write("a.pxl", "three")
    assert fix_findings(Workspace(), [finding]).outputs == []


def test_the_page_shows_each_finding_beside_its_fix_and_names_stay_text():
    save("a&lt;é.png", FLAWED), write("b.pxl", '{ type: "<script>" }')
    page = validate("--format", "html").out
    assert page.isascii() and "a&amp;lt;&#233;.png" in page and "<script" not in page
    pictures = [rgba(io.BytesIO(base64.b64decode(data))) for data in re.findall(r'base64,([^"]*)', page)]
    assert [int((one != BLOB).any(-1).sum()) for one in pictures] == [2, 1, 2, 1]


def test_annotations_count_from_the_top_of_the_repository(monkeypatch):
    Path(".git").mkdir(), save("game/art/a.png", FLAWED)
    monkeypatch.chdir("game")
    assert "file=game/art/a.png," in validate("--format", "github").out


def test_the_page_passes_no_control_character_to_the_terminal():
    name = r"a\u001b[2J\n::error::\u202e"
    fields = 'size: [1, 1], palette: {a: "red"}, regions: {a: {rect: [0, 0, 9, 9]}}'
    write("a.pxl", f'{{type: "sprite", name: "{name}", {fields}}} // \x1b\x07')
    page = validate("--format", "html").out
    assert r"a\x1b[2J\n::error::\u202e" in page
    assert page.replace("\n", "").isprintable()


@pytest.mark.parametrize(("name", "options"), [("a.gif", {}), ("a.png", {"blend": 1}), ("a.webp", {"lossless": True})])
def test_a_slip_is_fixed_in_an_animation_that_stores_only_what_changes(name, options):
    def frames(slip):
        each = [BLOB.copy() for _ in range(4)]
        for index, frame in enumerate(each):
            frame[4, 5 + index] = INKS["l"]
        each[2][6, 6] = slip
        return each

    first, *rest = map(Image.fromarray, frames(FLAWED[6, 6]))
    first.save(name, save_all=True, append_images=rest, duration=100, **options)
    assert validate("--fix").status == 0
    assert np.array_equal(read_image(Path(name)).frames, frames(BLOB[6, 6]))
