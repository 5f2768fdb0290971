"""What a team can ask of its images in `[artwork]`."""

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from helpers import INKS, picture, pxl, rgba, save, write

TILES = "ggdd gglr"  # Two 2x2 tiles, of one colour and of three.


def found(settings, *paths):
    write("pxl.toml", f'[validate]\nignore = ["unchecked"]\n[artwork."*.png"]\n{settings}')
    report = pxl("validate", "--json", *paths).json
    return report["errors"] + report["warnings"]


def rules(settings, *paths):
    return [finding["type"] for finding in found(settings, *paths)]


@pytest.mark.parametrize(
    ("kept", "broken", "rule"),
    [
        ('size = "4x2"', 'size = "2x4"', "wrong_size"),
        ('size = ["8x8", "4x2"]', 'size = ["8x8", "4x4"]', "wrong_size"),
        ("multiple_of = 2", "multiple_of = 4", "wrong_size"),
        ('multiple_of = "4x1"', 'multiple_of = "3x1"', "wrong_size"),
        ("max_colors = 4", "max_colors = 3", "too_many_colors"),
        ("grid = 2\nmax_cell_colors = 3", "grid = 2\nmax_cell_colors = 2", "too_many_colors"),
        ("tile = 2\nmax_tile_colors = 3", "tile = 2\nmax_tile_colors = 2", "too_many_colors"),
        ("max_tile_colors = 4", "max_tile_colors = 3", "too_many_colors"),
        ("grid = 2\nframes = 2", "grid = 2\nframes = 3", "frame_count"),
        ("indexed = false", "indexed = true", "not_indexed"),
        ("credit = false", "credit = true", "missing_credit"),
    ],
)
def test_a_requirement(kept, broken, rule):
    save("a.png", TILES)
    assert rules(kept) == []
    assert rules(broken) == [rule]


def test_a_limit_on_colours_shows_the_rarest_and_changes_no_pixel_of_an_import():
    save("a.png", "ggg. dddr")
    [finding] = found("max_colors = 2")
    assert finding["pixels"] == [[3, 1]]
    pxl("import", "a.png", "-o", "a.pxl")
    pxl("render", "a.pxl", "-o", "again.png")
    assert np.array_equal(rgba("again.png"), rgba("a.png"))


def test_half_transparency():
    pixels = picture("gg. ggg")
    save("a.png", pixels)
    assert rules("partial_alpha = false") == []
    pixels[1, 2, 3] = 254
    save("a.png", pixels)
    assert [finding["pixels"] for finding in found("partial_alpha = false")] == [[[2, 1]]]


def test_an_indexed_file_with_a_credit():
    text = PngImagePlugin.PngInfo()
    text.add_text("Copyright", "CC BY 4.0")
    Image.fromarray(picture(TILES)).quantize().save("a.png", pnginfo=text)
    assert rules('indexed = true\ncredit = "cc by"') == []
    assert rules('credit = "CC0"') == ["missing_credit"]


def test_numbered_files_are_counted_from_any_one_and_reported_once():
    for number in (1, 2, 3):
        save(f"walk_{number}.png", TILES)
    assert rules("frames = 3", "walk_2.png") == []
    assert rules("frames = 4", "walk_2.png") == rules("frames = 4") == ["frame_count"]


def test_tokens_that_must_show():
    colors = {"fur": bytes(INKS["g"]).hex(), "eye": bytes(INKS["b"]).hex()}
    write("p.pxl", '{{type: "palette", name: "p", colors: {{fur: "#{fur}", eye: "#{eye}"}}}}'.format(**colors))
    save("a.png", "gbgggg gggggg")
    sheet = 'palette = "p.pxl"\ngrid = 2\n'
    assert rules(sheet + 'required_tokens = ["fur"]') == []
    assert [finding["sprite"] for finding in found(sheet + 'required_tokens = ["eye"]')] == ["a-1", "a-2"]
    assert rules(sheet + 'required_tokens = ["eye"]\nignore = { missing_token = [1, 2] }') == []
    assert 'did you mean "eye"' in found(sheet + 'required_tokens = ["eyes"]')[0]["suggestion"]
    assert "no palette" in found('required_tokens = ["eye"]')[0]["message"]


@pytest.mark.parametrize(("axes", "expected"), [("x", ["seam"]), ("y", []), ("xy", ["seam"])])
def test_a_tile_that_darkens_to_the_right_has_a_seam_there(axes, expected):
    save("a.png", "wlgd# wlgd# wlgd#")
    assert rules(f'seamless = "{axes}"') == expected


def test_bricks_tile():
    save("a.png", "#rrr #rrr #### rr#r rr#r ####")
    assert rules('seamless = "xy"') == []


@pytest.mark.parametrize(
    "setting", ['size = "big"', "size = [16, 16]", "multiple_of = 0", "max_colors = 0", 'seamless = "z"']
)
def test_a_bad_value_is_named(setting):
    save("a.png", TILES)
    [finding] = found(setting)
    assert (finding["type"], finding["file"], finding["line"]) == ("invalid_value", "pxl.toml", 4)
