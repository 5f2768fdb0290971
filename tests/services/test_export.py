"""What a file says of itself, indexed images and Aseprite files, through the commands."""

import io
from pathlib import Path

import image_files as make
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin
from projects import block, built, data, project

import pxl as api
from pxl.formats.images import read_image
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders

from helpers import EXAMPLES, INKS, picture, pxl, rgba, save, write

CREDIT = {"Author": "Example", "Copyright": "CC BY-SA 4.0"}
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="rdf"><rdf:Description xmlns:dc="dc">'
    "<dc:creator><rdf:Seq><rdf:li>Ada</rdf:li></rdf:Seq></dc:creator></rdf:Description></rdf:RDF></x:xmpmeta>"
)
TRANSFORMS = [
    ("scale", "--by", 2),
    ("rotate", "--degrees", 90),
    ("recolor", "--set", "red=#ff00ff", "--palette", "p.pxl"),
]
PANEL = """{type: "sprite", name: "s", size: [8, 6], palette: {b: "blue", a: "red"}, regions: {a: {rect: [0, 0, 8, 6]}},
nine_slice: {left: 1, right: 2, top: 3, bottom: 0},
metadata: {origin: [4, 6], boxes: {hit: {x: 1, y: 1, w: 2, h: 3}}}}"""


@pytest.fixture(autouse=True)
def palette():
    colors = '{red: "#dc3232", green: "#5ab450", blue: "#2850dc"}'
    write("p.pxl", f'{{type: "palette", name: "p", colors: {colors}, roles: {{red: "fill"}}}}')


def done(*arguments):
    run = pxl(*arguments)
    assert run.status == 0, run.said
    return run


def credited(name, text=CREDIT, **options):
    info = PngImagePlugin.PngInfo()
    for key, value in text.items():
        info.add_itxt(key, value)
    Image.fromarray(picture("rg. bbr")).save(name, pnginfo=info, **options)
    return name


def text_of(path):
    with Image.open(path) as image:
        return image.text


@pytest.mark.parametrize("command", TRANSFORMS)
def test_text_survives_a_transform(command):
    text = CREDIT | {"XML:com.adobe.xmp": XMP}
    done(*command, credited("a.png", text), "-o", "b.png")
    assert text_of("b.png") == text


def test_credit_passes_through_source_into_images_and_atlases():
    project()
    done("import", credited("a.png", CREDIT | {"XML:com.adobe.xmp": XMP, "Software": "paint"}), "-o", "a.pxl")
    done("scale", "a.pxl", "--by", 2, "-o", "art/b.pxl")
    done("render", "art/b.pxl", "-o", "b.png")
    built()
    assert text_of("b.png") == CREDIT | {"Credit": "Ada"}
    assert text_of("build/game.png") == text_of("b.png")


def test_credit_stays_a_comment_in_source():
    done("import", credited("a.png", {"Author": "a\r{b\u2028{c\n pxl: ignore"}))
    done("validate", "--strict", "a.pxl")


def test_the_api_keeps_credit_of_a_drawing_and_of_a_pillow_image():
    api.save(api.scale(api.load(credited("a.png")), 2), "b.png")
    with Image.open("a.png") as image:
        api.save(image, "c.png")
    assert text_of("b.png") == text_of("c.png") == CREDIT


def test_a_loss_is_named_and_fails_strict():
    assert 'leaves out the text "Author"' in done("scale", credited("a.png"), "--by", 2, "-o", "b.bmp").err
    assert pxl("scale", "a.png", "--by", 2, "-o", "c.bmp", "--strict").status == 1
    assert "pixel ratio of 2:1" in done("import", credited("wide.png", {}, dpi=(72, 144))).err


def test_an_image_of_source_names_what_it_leaves_out_and_passes_strict():
    run = done("scale", write("s.pxl", PANEL), "--by", 2, "-o", "s.png", "--strict")
    assert 'leaves out the origin, the boxes "hit", the nine-slice borders' in run.err


def test_a_quarter_turn_swaps_the_pixel_ratio():
    done("rotate", credited("a.png", {}, dpi=(72, 144)), "--degrees", 90, "-o", "b.png")
    assert read_image(Path("b.png")).metadata.pixel_ratio == (1, 2)


def test_a_play_count_survives_transforms_source_and_builds():
    project()
    first, second = (Image.new("RGB", (2, 2), color) for color in ("red", "blue"))
    first.save("a.gif", save_all=True, append_images=[second], loop=2, duration=100)
    done("scale", "a.gif", "--by", 2, "-o", "b.gif")
    done("import", "b.gif", "-o", "art/b.pxl")
    done("render", "art/b.pxl", "-o", "c.gif")
    with Image.open("c.gif") as image:
        assert image.info["loop"] == 2
    built()
    assert data("build/game.json")["animations"]["b"]["repeat"] == 3


def test_a_ping_pong_count_survives_an_import():
    frames = [[make.layer(), make.cel(0, "r"), make.tags(("nod", 0, 1, 2, 1))], [make.cel(0, "g")]]
    done("import", write("a.aseprite", make.aseprite((1, 1), *frames)))
    done("render", "a.pxl", "-o", "b.aseprite")
    assert read_image(Path("b.aseprite")).tags["a.nod"] == Tag(0, 1, False, None, "pingpong", 1)


@pytest.mark.parametrize(
    ("command", "borders"),
    [(TRANSFORMS[0], Borders(2, 4, 6, 0)), (TRANSFORMS[1], Borders(left=0, right=3, top=1, bottom=2))],
)
def test_borders_follow_a_transform(command, borders):
    done(*command, write("s.pxl", PANEL), "-o", "t.pxl", "--strict")
    done("render", "t.pxl", "-o", "t.aseprite")
    assert read_image(Path("t.aseprite")).borders == (borders,)


def test_borders_do_not_survive_a_slant():
    assert "borders" in done("rotate", write("s.pxl", PANEL), "--degrees", 30, "-o", "t.pxl").err
    assert "nine_slice" not in Path("t.pxl").read_text()


def test_borders_reach_an_atlas_at_each_size_and_from_the_cache():
    project("[defaults]\nsizes = [1, 2]", ui=PANEL, other=block("x"))
    built()
    write("art/other/other.pxl", block("y"))
    built()
    assert data("build/game@2x.json")["frames"]["s"]["borders"] == {"left": 2, "right": 4, "top": 6, "bottom": 0}


@pytest.mark.parametrize("command", TRANSFORMS)
def test_indexed_keeps_the_table_and_the_indexes(command):
    table = [(0, 255, 0), INKS["b"][:3], INKS["r"][:3], INKS["b"][:3], *((step, 0, step) for step in range(12))]
    indexes = np.array([[0, 1, 2], [3, 1, 2]], np.uint8)
    image = Image.fromarray(indexes)
    image.putpalette(np.ravel(table).tolist())
    image.save("a.png", transparency=0, bits=4)
    done(*command, "a.png", "--indexed", "-o", "b.png")
    moved = {"scale": indexes.repeat(2, 0).repeat(2, 1), "rotate": np.rot90(indexes, -1), "recolor": indexes}
    table[2] = (255, 0, 255) if command[0] == "recolor" else table[2]
    with Image.open("b.png") as result:
        assert_array_equal(result, moved[command[0]])
        assert (result.getpalette(), result.info["transparency"]) == (np.ravel(table).tolist(), 0)
    assert Path("b.png").read_bytes()[24] == 4


def test_indexed_source_has_its_tokens_in_order():
    done("render", write("s.pxl", PANEL), "--indexed", "-o", "s.png")
    with Image.open("s.png") as result:
        assert result.getpalette() == [0, 0, 255, 255, 0, 0]


def test_source_becomes_an_aseprite_file_with_tags_and_a_layer_for_each_part():
    done("render", EXAMPLES / "walk.pxl", "-o", "walk.aseprite")
    done("render", EXAMPLES / "walk.pxl", "--animation", "walk", "-o", "walk.apng")
    found, played = read_image(Path("walk.aseprite")), read_image(Path("walk.apng"))
    tag = found.tags["walk"]
    assert_array_equal(found.frames[tag.start : tag.end + 1], played.frames)
    assert found.durations[tag.start : tag.end + 1] == played.durations
    drawing = api.load(EXAMPLES / "walk.pxl")
    parts = {drawing.tokens[index].name.split("-")[0] for index in np.unique(drawing.token_map)[1:]}
    assert set(found.evidence[0].layers) == parts


def test_an_aseprite_file_keeps_the_origin_and_the_boxes():
    api.save(write("s.pxl", PANEL), "s.aseprite")
    drawing = api.load("s.aseprite")
    assert (drawing.origin, dict(drawing.boxes)) == ((4, 6), {"hit": (1, 1, 2, 3)})


def test_the_cells_of_a_sheet_become_frames_and_an_existing_file_is_spared():
    done("import", save("a.png", "rg"), "--grid", "1x1", "-o", "a.aseprite")
    assert "left as it is" in pxl("scale", "a.png", "--by", 2, "-o", "a.aseprite").err
    assert_array_equal(read_image(Path("a.aseprite")).frames, [picture("r"), picture("g")])


def test_an_image_of_swatches_serves_wherever_a_palette_is_taken():
    save("swatches.png", "#gdl")
    save("a.png", "gd l#")
    done("recolor", "a.png", "--to-palette", "swatches.png", "-o", "b.png")
    assert_array_equal(rgba("b.png"), rgba("a.png"))
    assert "off_palette" in pxl("validate", save("c.png", "gr"), "--palette", "swatches.png").said
    done("palettes", "import", "swatches.png")
    assert "#5ab450" in Path("swatches.pxl").read_text()


@pytest.mark.parametrize("start", [b"", b"\xff\xfe\xff", b"a\0b\0"])
def test_a_binary_file_is_not_blamed_on_its_encoding(start):
    run = pxl("validate", write("a.pxl", start + np.random.default_rng(0).bytes(2000)))
    assert run.status == 1 and "binary file" in run.said and "UTF" not in run.said


def test_a_grid_may_be_a_numpy_array():
    assert len(api.analyze(picture("rg"), grid=np.array([1, 1]), margin=np.uint8(0)).drawings) == 2
    with pytest.raises(api.PxlError, match="is not a size"):
        api.analyze(picture("rg"), grid=np.zeros((2, 2)))


@pytest.mark.parametrize(("factor", "size"), [(8, 8), (8, "auto"), (7.5, "auto")])
def test_a_jpeg_enlargement_comes_back_to_its_grid(factor, size):
    inks = np.array([INKS[ink] for ink in "#grbw"], np.uint8)
    native = inks[np.random.default_rng(1).integers(5, size=(16, 16))]
    large = Image.fromarray(native[..., :3]).resize((int(16 * factor),) * 2, Image.Resampling.NEAREST)
    large.save(buffer := io.BytesIO(), "JPEG", quality=85)
    done("import", write("a.jpg", buffer.getvalue()), "--pixel-size", size, "--max-colors", 5)
    drawing = api.load("a.pxl")
    assert drawing.size == (16, 16) and np.abs(drawing.pixels.astype(int) - native).max() <= 12


def test_a_noisy_enlargement_gets_a_hint_and_can_be_keyed():
    random = np.random.default_rng(2)
    native = np.array([INKS[ink] for ink in "#grw"], np.uint8)[random.integers(4, size=(12, 12))]
    large = native.repeat(6, 0).repeat(6, 1).astype(int)
    large[..., :3] += random.integers(-3, 4, (72, 72, 3))
    assert "--pixel-size 6 --max-colors" in done("import", save("a.png", large.clip(0, 255).astype(np.uint8))).err
    done("import", "a.png", "--pixel-size", 6, "--max-colors", 3, "--key", "#dc3232", "-o", "b.pxl")
    assert_array_equal(api.load("b.pxl").pixels[..., 3] == 0, (native == INKS["r"]).all(-1))
