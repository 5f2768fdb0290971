from pathlib import Path

import numpy as np
import pytest

import pxl as api
from pxl.formats.images import encode_animation, read_image

from helpers import CORPUS, EXAMPLES, needs_corpus, picture, pxl, rgba, save, write

FACE = ".######. #gggggg# #gwggwg# #gggggg# #gggggg# #gggggg# #dddddd# .######."
KEY = (255, 0, 255, 255)


def doubled(pixels):
    return pixels.repeat(2, 0).repeat(2, 1)


def succeeds(*arguments):
    run = pxl(*arguments)
    assert run.status == 0, run.said
    return run


@pytest.mark.parametrize(
    ("call", "name", "size"),
    [
        (["scale", "--by", 0.7], "face@0.7x.png", (6, 6)),
        (["scale", "--by", 0.01], "face@0.01x.png", (1, 1)),
        (["scale", "--to", "12x7"], "face@12x7.png", (7, 12)),
        (["rotate", "--degrees", -90], "face@-90deg.png", (8, 8)),
    ],
)
def test_a_result_lies_beside_its_input(call, name, size):
    succeeds(*call, save("art/face.png", FACE))
    assert rgba(f"art/{name}").shape[:2] == size


def test_folders_are_mirrored_in_each_inputs_format_and_a_bad_file_stops_no_other():
    save("in/a/face.png", FACE), save("in/face.webp", FACE), save("in/face.bmp", FACE), write("in/bad.png", "no")
    write("in/only-a-palette.pxl", (EXAMPLES / "palettes/world.pxl").read_bytes())
    run = pxl("scale", "in", "--by", 2, "-o", "out/", "--jobs", 2)
    assert (run.status, run.out.count("Saved"), "bad.png" in run.err) == (1, 3, True)
    for name in ("a/face.png", "face.webp", "face.bmp"):
        assert np.array_equal(
            *(read_image(Path("out", name)).frames, [doubled(read_image(Path("in", name)).frames[0])])
        )


@pytest.mark.parametrize("suffix", [".gif", ".apng", ".webp", ".png"])
def test_animations_keep_every_frame_and_duration(suffix):
    face = picture(FACE)
    frames, durations = [face, face, face * 0, face * 0, face[::-1]], [100, 50, 20, 300, 100]
    write("in.gif", encode_animation(zip(frames, durations), ".gif", loop=False))
    succeeds("scale", "in.gif", "--by", 2, "-o", f"out{suffix}", "--strict")
    result = read_image(Path(f"out{suffix}"))
    assert np.array_equal(result.frames, [doubled(frame) for frame in frames])
    assert (list(result.durations), result.loop) == (durations, False)


def test_what_a_gif_cannot_hold_is_a_loss():
    write("in.apng", encode_animation([(picture(FACE), 33)] * 2, ".apng", loop=True))
    run = pxl("scale", "in.apng", "--by", 2, "-o", "out.gif", "--strict")
    assert (run.status, "steps of 10 ms" in run.err, Path("out.gif").exists()) == (1, True, False)


def keyed_sheet():
    sheet = np.zeros((22, 32, 4), np.uint8)
    sheet[2:10, 2:10], sheet[12:20, 22:30] = picture(FACE), picture(FACE)[::-1]
    return save("sheet.png", np.where(sheet[..., 3:] > 0, sheet, KEY).astype(np.uint8))


SHEET_FLAGS = ["--grid", "8x8", "--margin", 2, "--spacing", 2, "--key", "#ff00ff"]


def test_cells_keep_their_places_on_the_scaled_grid_and_the_key_comes_back():
    run = succeeds("scale", keyed_sheet(), *SHEET_FLAGS, "--by", 0.5, "-o", "out.png")
    assert "--grid 4x4 --margin 1 --spacing 1" in run.err
    result = rgba("out.png")
    is_art = (result != KEY).any(-1)
    assert (result.shape, result[..., 3].min()) == ((11, 16, 4), 255)
    assert min(is_art[1:5, 1:5].sum(), is_art[6:10, 11:15].sum()) >= 12
    assert is_art[1:5, 1:5].sum() + is_art[6:10, 11:15].sum() == is_art.sum()


@pytest.mark.parametrize("flags", [SHEET_FLAGS, ["--split", "--key", "#ff00ff"]])
def test_doubling_a_sheet_cell_by_cell_is_doubling_it_whole(flags):
    succeeds("scale", keyed_sheet(), *flags, "--by", 2, "-o", "out.png")
    assert np.array_equal(rgba("out.png"), doubled(rgba("sheet.png")))


def test_each_cell_turns_in_its_place():
    succeeds("rotate", keyed_sheet(), *SHEET_FLAGS, "--degrees", 90, "-o", "out.png")
    assert np.array_equal(rgba("out.png")[12:20, 22:30], np.rot90(rgba("sheet.png")[12:20, 22:30], -1))


def test_pieces_that_would_touch_go_on_a_grid():
    run = succeeds("scale", save("in.png", "rr.gg.bb rr.gg.bb"), "--split", "--by", 0.4, "-o", "out.png")
    assert "--grid 1x1 --spacing 1" in run.err
    assert np.array_equal(rgba("out.png"), picture("r.g ... b.."))


def test_a_key_that_is_absent_is_not_painted_in():
    succeeds("scale", save("face.png", FACE), "--key", "#ff00ff", "--by", 2, "-o", "out.png")
    assert np.array_equal(rgba("out.png"), doubled(picture(FACE)))


def test_pixels_outside_the_cells_are_a_loss():
    run = pxl("scale", save("face.png", FACE), "--grid", "5x8", "--by", 2, "-o", "out.png", "--strict")
    assert (run.status, "left out" in run.err) == (1, True)


@pytest.mark.parametrize("call", [["scale", "--by", 0.75], ["rotate", "--degrees", 30]])
def test_source_gives_strict_source_that_draws_the_same_as_the_image(call):
    succeeds(*call, EXAMPLES, "-o", "out/")
    assert api.validate("out", strict=True) == []
    succeeds(*call, EXAMPLES / "items.pxl", "-o", "items.png")
    assert np.array_equal(rgba("items_potion.png"), api.load("out/items.pxl", "potion").pixels)


def test_an_image_gives_source_with_roles_whatever_the_method():
    succeeds("scale", save("face.png", FACE), "--by", 2, "--method", "nearest", "-o", "face.pxl")
    assert api.Role.BOUNDARY in {token.role for token in api.load("face.pxl").tokens}


def test_source_gives_its_animations_even_with_frames_of_two_sizes():
    source = """
        { type: "sprite", name: "a", palette: { r: "#dc3232" }, legend: { r: "r" }, map: ["r.", "rr"] }
        { type: "sprite", name: "b", palette: { r: "#dc3232" }, legend: { r: "r" }, map: ["r"] }
        { type: "animation", name: "go", frames: ["a", "a", "b"], durations: [50, 60, 70] }
        { type: "animation", name: "stop", frames: ["b", "b"] }"""
    assert succeeds("scale", write("in.pxl", source), "--by", 2, "-o", "x.gif").out.split()[1::2] == [
        "x_go.gif",
        "x_stop.gif",
    ]
    succeeds("scale", "in.pxl", "--sprite", "go", "--by", 2, "-o", "go.gif")
    result = read_image(Path("go.gif"))
    assert list(result.durations) == [50, 60, 70]
    assert np.array_equal(result.frames, [doubled(picture(rows)) for rows in ("r. rr", "r. rr", "r. ..")])


@needs_corpus
def test_aseprite_gives_a_png_or_source_with_its_timing():
    pictures = {path: read_image(path) for path in sorted(CORPUS.rglob("*.aseprite"))[:12]}
    still = next(path for path, one in pictures.items() if len(one.frames) == 1)
    moving = next(path for path, one in pictures.items() if len(one.frames) > 1)
    succeeds("scale", still, moving, "--by", 2, "-o", "out/")
    assert np.array_equal(rgba(f"out/{still.stem}.png"), doubled(pictures[still].frames[0]))
    frames = pxl("show", f"out/{moving.stem}.pxl", "--json").json["animations"][0]["frames"]
    assert [frame["duration"] for frame in frames] == list(pictures[moving].durations)


def test_a_loss_warns_and_under_strict_writes_nothing():
    call = "scale", EXAMPLES / "hero.pxl", "--sprite", "hero", "--to", "2x2", "-o", "tiny.png"
    run = pxl(*call, "--strict")
    assert (run.status, "lost_promise" in run.err, Path("tiny.png").exists()) == (1, True, False)
    assert "lost_promise" in succeeds(*call).err
    assert rgba("tiny.png").shape == (2, 2, 4)


def test_an_input_is_replaced_only_with_force():
    call = "scale", save("face.png", FACE), "--by", 2, "-o", "face.png"
    assert (pxl(*call).status, len(rgba("face.png"))) == (1, 8)
    assert (pxl(*call, "--force").status, len(rgba("face.png"))) == (0, 16)


def test_source_with_an_error_is_not_scaled():
    source = write("bad.pxl", '{ type: "sprite", name: "s", size: [1, 1], palette: "nowhere", regions: {} }')
    run = pxl("scale", source, "--by", 2, "-o", "out/")
    assert (run.status, "missing_palette" in run.err, Path("out").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        (["scale"], 2, "either"),
        (["scale", "--by", 2, "--to", 4], 2, "either"),
        *((["scale", "--by", factor], 2, "factor") for factor in ("0", "-1", "nan", "inf", "1e30")),
        (["scale", "--to", "0x4"], 2, "not a size"),
        (["scale", "--to", "9999x4"], 2, "limit"),
        (["scale", "--by", 1000], 1, "limit"),
        (["scale", "--by", 2, "--sprite", "fase"], 1, 'did you mean "face"'),
        (["rotate", "--degrees", "nan"], 2, "not an angle"),
    ],
)
def test_bad_calls_write_nothing(call, status, message):
    run = pxl(*call, save("face.png", FACE), "-o", "out/")
    assert (run.status, message in run.err, Path("out").exists()) == (status, True, False), run.err


COAT = "#bbbbbbbbbbbbbb# "


def test_a_token_that_keeps_a_changed_colour_is_named():
    run = pxl("recolor", EXAMPLES / "hero.pxl", "--set", "outline=navy", "--set", "skin=tan", "-o", "a.pxl", "--strict")
    assert run.status == 0
    assert "hint" not in run.err
    regions = "a: { points: [[0, 0]] }, b: { points: [[1, 0]] }"
    write(
        "b.pxl",
        f'{{ type: "sprite", name: "s", size: [2, 1], palette: {{ a: "red", b: "red" }}, regions: {{ {regions} }} }}',
    )
    assert '"b" keeps #ff0000, which "a" had too' in pxl("recolor", "b.pxl", "--set", "a=blue", "-o", "b.png").err


def test_a_part_that_was_split_from_another_keeps_its_colours_without_a_hint():
    wizard = save("wizard.png", rgba(EXAMPLES / "game/art/cast/wizard.png"))
    succeeds("edit", wizard, "--piece", "11,14=beard")
    assert succeeds("recolor", wizard, "--set", "hair=#d9552f", "-o", "dyed.png").err == ""
    assert (rgba("dyed.png")[14, 11] == rgba(wizard)[14, 11]).all()
    succeeds("edit", wizard, "--rename", "beard=white")  # The name of a colour does not say that it is another part.
    assert '"white" keeps #eceef4' in succeeds("recolor", wizard, "--set", "hair=#d9552f", "-o", "dyed.png").err


def square(more=""):
    shapes = 'palette: { a: "red" }, regions: { a: { rect: [0, 0, 4, 4] } }'
    return f'{{ type: "sprite", name: "s", size: [4, 4], {shapes}, {more} }}'


@pytest.mark.parametrize(
    ("source", "lost"),
    [
        (square("metadata: { origin: [0, 0], weight: 3 }"), 'the metadata "weight" of "s"'),
        (square() + '{ type: "state-rules", name: "hit", rules: [] }', 'the state rules "hit"'),
    ],
)
def test_what_new_source_cannot_carry_is_named(source, lost):
    run = pxl("scale", write("a.pxl", source), "--by", 2, "--strict", "-o", "b.pxl")
    assert run.status == 1
    assert lost in run.err
    assert pxl("scale", "a.pxl", "--by", 2, "--strict", "-o", "b.png").status == 0
    assert pxl("recolor", "a.pxl", "--set", "a=blue", "--strict", "-o", "b.pxl").status == 0


def test_the_project_says_whether_a_loss_fails():
    write("hero.pxl", square("metadata: { weight: 3 }"))
    write("pxl.toml", "[validate]\nstrict = true")
    assert pxl("scale", "hero.pxl", "--by", 2).status == 1
    write("pxl.toml", '[validate]\nignore = ["lost_promise"]')
    assert pxl("scale", "hero.pxl", "--by", 2, "--strict").status == 0


def test_a_strict_project_fails_a_render_too():
    write("pxl.toml", "[validate]\nstrict = true")
    assert pxl("render", write("a.pxl", square().replace("[0, 0,", "[1, 0,")), "-o", "a.png").status == 1
    assert not Path("a.png").exists()


def test_compat_draws_as_render_does():
    write("a.pxl", square().replace("[4, 4]", "[13, 13]").replace("rect: [0, 0, 4, 4]", "circle: [6, 6, 4]"))
    pxl("render", "a.pxl", "--compat", "pixelsrc", "-o", "drawn.png")
    for flags, is_same in (((), False), (("--compat", "pixelsrc"), True)):
        pxl("rotate", "a.pxl", "--degrees", 0, "-o", "turned.png", *flags)
        assert np.array_equal(rgba("turned.png"), rgba("drawn.png")) == is_same


def test_no_source_is_written_that_could_not_be_read():
    run = pxl("scale", write("a.pxl", square("metadata: { origin: [999999, 0] }")), "--by", 2, "-o", "b.pxl")
    assert (run.status, Path("b.pxl").exists()) == (1, False)
    assert "limit" in run.err


@pytest.mark.parametrize("factor", ["0.75", "3/4", "75%"])
def test_a_factor_may_be_a_fraction(factor):
    assert pxl("scale", write("a.pxl", square()), "--by", factor, "-o", "a.png").status == 0
    assert rgba("a.png").shape == (3, 3, 4)


@pytest.mark.parametrize("change", ["scale --by 3.5", "scale --to 14x14", "rotate --degrees 45"])
def test_a_sheet_that_would_be_too_large_is_refused_before_it_is_analysed(change, monkeypatch):
    monkeypatch.setattr("pxl.analysis.analyzer.infer_roles", lambda *_, **__: pytest.fail("it was analysed"))
    sheet = np.zeros((4, 8000, 4), np.uint8)
    sheet[1:3, 1:3] = 255
    run = pxl(*change.split(), save("sheet.png", sheet), "--grid", "4x4", "-o", "out/")
    assert (run.status, "the sheet" in run.err and "8192" in run.err) == (1, True)
