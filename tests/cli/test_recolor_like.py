"""Recolouring by example: `--like`, `like` in a build, and the sheet to judge by."""

import shlex
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from characters import BACK, BOY_INKS, FRONT, GIRL_INKS, STEP, painted
from labelled import TOKENS, VIEWS, boy, parts
from PIL import Image
from projects import built, data, frame, outputs, project

import pxl as api
from pxl import limits
from pxl.color.oklab import oklch
from pxl.formats.role_sheet import draw_sheet

from helpers import pxl, rgba, save, write

# No model would choose these shades. His boots have the colours of his hair, and keep them.
PUNK = BOY_INKS | {"H": "#20c0a0", "h": "#604090", "G": "#f0ff80", "B": BOY_INKS["H"], "b": BOY_INKS["h"]}
LIKE = ("--like", "art/boy_front.png", "punk.png")
VARIANT = '[variants.punk]\nlike = ["art/boy_front.png", "punk.png"]\n'


def punk(rows=FRONT, **inks):
    booted = [row.replace("H", "B").replace("h", "b") if y > 18 else row for y, row in enumerate(rows.split())]
    return painted(" ".join(booted), PUNK | inks)


def colors(pixels):
    return {tuple(color) for color in pixels.reshape(-1, 4).tolist()}


def recolored(*arguments):
    run = pxl("recolor", *arguments)
    assert run.status == 0, run.said
    return run


@pytest.fixture(autouse=True)
def example():
    save("punk.png", punk())


@pytest.mark.parametrize("labels", ["right", "boots as hair", "none"])
def test_every_view_gets_the_exact_colours_though_hair_and_boots_share_theirs(labels):
    boy(has_boots=labels == "right")
    if labels == "none":
        Path("art/boy.labels.pxl").unlink()
    assert recolored("art", *LIKE, "-o", "out/", "--strict").err == ""
    for view, rows in VIEWS.items():
        assert np.array_equal(rgba(f"out/boy_{view}.png"), punk(rows)), view


def test_the_example_overrules_a_guess_that_is_wrong_in_another_view():
    boy(views=["front"])
    save("art/boy_back.png", painted(BACK))
    path = Path("art/boy.labels.pxl")
    guessed = path.read_text().replace("version: 1,", "version: 1, confidence: { hair: 0.6, shoes: 0.6 },")
    back = {"type": "sprite", "name": "boy_back", "palette": "boy", "legend": TOKENS, "map": BACK.split()}
    write(path, f"{guessed}\n{back}\n")
    assert (parts("art/boy_front.png")[21, 5], parts("art/boy_back.png")[21, 5]) == ("shoes", "hair")
    recolored("art/boy_back.png", *LIKE, "-o", "back.png")
    assert np.array_equal(rgba("back.png"), punk(BACK))


def test_a_mark_that_the_artist_added_goes_with_the_frames():
    boy()
    marked, expected = punk(), punk(STEP)
    marked[14:16, 7:9] = expected[14:16, 7:9] = 255, 255, 0, 255
    save("punk.png", marked)
    recolored("art/boy_front_walk.png", *LIKE, "-o", "step.png")
    assert np.array_equal(rgba("step.png"), expected)


def test_a_correction_decides_for_a_piece_that_the_example_does_not_show():
    boy()
    rows = BACK.split()
    rows[14] = rows[14][:6] + "HHH" + rows[14][9:]
    save("art/boy_back.png", painted(" ".join(rows)))
    for part, ink in (("hair", "H"), ("item", "B")):
        assert pxl("edit", "art/boy_back.png", "--piece", f"7,14={part}").status == 0
        recolored("art/boy_back.png", *LIKE, "-o", "back.png")
        assert np.array_equal(rgba("back.png")[14, 7], painted(ink, PUNK)[0, 0]), part


def ramp(name, row):
    """A source with one ramp, from dark to light."""
    shades = {"a": "#401010", "b": "#802020", "c": "#a03030", "d": "#c04040", "e": "#f08080"}
    links = {token: {"type": "derives-from", "target": "d"} for token in "abce"}
    palette = f'{{type: "palette", name: "p", colors: {shades}, relationships: {links}}}'
    legend = {token: token for token in shades}
    sprite = f'{{type: "sprite", name: "s", palette: "p", legend: {legend}, map: ["{row}"]}}'
    return write(name, f"// Kept.\n{palette}\n{sprite}\n")


def test_shades_that_the_example_lacks_follow_their_ramp_and_source_stays_as_written():
    ramp("all.pxl", "abcde")
    save("before.png", painted("bd", {"b": "#802020", "d": "#c04040"}))
    save("after.png", painted("bd", {"b": "#203080", "d": "#4070d0"}))
    recolored("all.pxl", "--like", "before.png", "after.png", "-o", "blue.pxl")
    row = api.load("blue.pxl").pixels[0]
    light, _, hue = oklch(row).T
    assert np.array_equal(row[[1, 3]], rgba("after.png")[0])
    assert (np.diff(light) > 0.02).all() and (abs(hue - 262) < 25).all()
    assert Path("blue.pxl").read_text().startswith("// Kept.")


def test_source_is_warned_of_a_token_that_the_example_parts():
    ramp("all.pxl", "ddd")
    save("after.png", painted("xxy", {"x": "#00f", "y": "#0f0"}))
    run = recolored("all.pxl", "--like", "all.pxl", "after.png", "-o", "blue.png")
    assert 'several colours to "d"' in run.err and colors(rgba("blue.png")) == {(0, 0, 255, 255)}


def test_another_character_is_changed_by_its_parts_and_not_by_its_colours():
    boy()
    boy("girl")
    inks = {BOY_INKS[ink]: GIRL_INKS[ink] for ink in "HhGTt"}
    for view, rows in VIEWS.items():
        save(f"girl/boy_{view}.png", painted(rows, GIRL_INKS))
    labels = Path("girl/boy.labels.pxl").read_text()
    write(
        "girl/boy.labels.pxl",
        "#".join(inks.get(f"#{text[:6]}", f"#{text[:6]}")[1:] + text[6:] for text in labels.split("#")),
    )
    recolored("girl/boy_front.png", *LIKE, "-o", "girl.png")
    is_hair = parts("art/boy_front.png") == "hair"
    assert np.array_equal(rgba("girl.png")[is_hair], punk()[is_hair])
    assert np.array_equal(rgba("girl.png")[~is_hair], rgba("girl/boy_front.png")[~is_hair])


def test_on_one_sheet_her_dress_is_not_taken_for_his_hair():
    save("both.png", np.hstack([painted(FRONT), painted(FRONT, GIRL_INKS)]))
    recolored("both.png", "--grid", "18x24", "--like", save("front.png", painted(FRONT)), "punk.png", "-o", "out.png")
    his, hers = np.hsplit(rgba("out.png"), 2)
    assert np.array_equal(his, punk())
    assert np.array_equal(hers[13:19], painted(FRONT, GIRL_INKS)[13:19])
    assert colors(hers[:5]).isdisjoint(colors(painted("HhG", GIRL_INKS)))


def test_a_file_with_nothing_to_change_is_named():
    boy()
    save("gem.png", ".g. ggg")
    assert 'gem.png: warning: it has no "hair" to recolour' in recolored("gem.png", *LIKE).err


def test_a_cell_that_was_cut_out_is_an_example_for_its_sheet_and_a_sheet_is_cut_like_its_original():
    key = np.uint8([255, 0, 255, 255])
    sheet, expected = (np.hstack([paint(rows) for rows in VIEWS.values()]) for paint in (painted, punk))
    save("front.png", painted(FRONT))
    recolored(save("sheet.png", sheet), "--grid", "18x24", "--like", "front.png", "punk.png", "-o", "out.png")
    assert np.array_equal(rgba("out.png"), expected)
    write("pxl.toml", '[artwork."keyed.png"]\ngrid = "18x24"\nkey = "#f0f"')
    save("keyed.png", np.where(sheet[..., 3:] > 0, sheet, key))
    save("elsewhere/after.png", np.where(sheet[..., 3:] > 0, expected, key))
    recolored("front.png", "--like", "keyed.png", "elsewhere/after.png", "-o", "one.png")
    assert np.array_equal(rgba("one.png"), punk())


def test_other_flags_go_on_top_and_the_example_is_neither_an_input_nor_replaced():
    boy()
    Path("punk.png").rename("art/punk.png")
    like = ("--like", "art/boy_front.png", "art/punk.png")
    recolored("art", *like, "--set", "shirt-shadow=#111", "-o", "out/")
    assert np.array_equal(rgba("out/boy_back.png"), punk(BACK, t="#111")) and not Path("out/punk.png").exists()
    run = pxl("recolor", "art/boy_back.png", *like, "-o", "art/punk.png")
    assert (run.status, "this is an input" in run.err) == (1, True)


def test_the_api_takes_files_images_and_drawings():
    boy()
    before = "art/boy_front.png"
    for like in ((before, "punk.png"), (api.load(before), Image.open("punk.png")), (painted(FRONT), punk())):
        assert np.array_equal(api.recolor(api.load("art/boy_back.png"), like=like).pixels, punk(BACK))
    with pytest.raises(api.PxlError, match="shape of this example differs"):
        api.recolor(before, like=(before, punk(STEP)))
    with pytest.raises(api.PxlError, match="must be a pair"):
        api.recolor(before, like="punk.png")


FAULTS = {
    "differs from art/boy_front.png in 7 pixels, first at (14, 21)": lambda: save("punk.png", punk(STEP)),
    "is 18x23, and art/boy_front.png is 18x24": lambda: save("punk.png", punk()[1:]),
    "has 2 frames, and art/boy_front.png 1": lambda: Image.fromarray(punk()).save(
        "punk.png", save_all=True, append_images=[Image.fromarray(punk(BACK))]
    ),
    "there is no such file": lambda: Path("punk.png").unlink(),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_faulty_example_gets_one_message_from_each_command_and_the_last_output_stays(words):
    project(VARIANT)
    boy()
    built()
    recolored("art", *LIKE, "-o", "build/out/")
    good = outputs()
    FAULTS[words]()
    for command in (["recolor", "art", *LIKE, "-o", "build/out/"], ["build"], ["validate"]):
        run = pxl(*command, "--json")
        errors = [(error["file"], words in error["message"].replace("\\", "/")) for error in run.json["errors"]]
        assert (run.status, errors) == (1, [("punk.png", True)]), run.said
    assert outputs() == good


def test_an_example_of_too_many_colours_is_refused():
    noise = np.random.default_rng(0).integers(0, 256, (40, 40, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    run = pxl("recolor", save("flat.png", "g" * 40 + (" " + "g" * 40) * 39), "--like", "flat.png", save("n.png", noise))
    assert (run.status, f"the limit is {limits.EXAMPLE_COLORS:,}" in run.err) == (1, True)


@pytest.mark.parametrize("has_boots", [True, False])
def test_a_build_follows_the_example_at_every_size_and_leaves_the_plain_art_alone(has_boots):
    project("[defaults]\nsizes = [1, 0.75]")
    boy(has_boots=has_boots)
    built()
    plain = frame("build/game@0.75x", "boy_back")
    project(f"[defaults]\nsizes = [1, 0.75]\n{VARIANT}")
    built()
    assert np.array_equal(frame("build/game", "boy_back_punk"), punk(BACK))
    small = frame("build/game@0.75x", "boy_back_punk")
    assert np.array_equal(frame("build/game@0.75x", "boy_back"), plain)
    assert np.array_equal(small[11:], plain[11:]) and colors(painted("H")) <= colors(small[11:])
    assert colors(small[:9]).isdisjoint(colors(painted("HhG")))


def test_a_build_depends_on_both_files_of_the_example():
    project(VARIANT.replace("art/boy_front", "model/boy_front"))
    boy()
    boy("model")
    built()
    assert "Read 0 of" in built().err
    save("punk.png", punk(H="#00f"))
    built()
    assert np.array_equal(frame("build/game", "boy_back_punk"), punk(BACK, H="#00f"))
    save("model/boy_front.png", punk(H="#00f"))
    assert "it changes nothing" in pxl("build").err


def test_an_example_that_has_the_name_of_its_variant_is_packed_once():
    project(VARIANT.replace("punk.png", "art/boy_front_punk.png"))
    boy(views=["front"])
    save("art/boy_front_punk.png", punk())
    built()
    assert set(data("build/game.json")["frames"]) == {"boy_front", "boy_front_punk"}
    assert pxl("validate").status == 0


def test_a_hint_repeats_both_files():
    boy()
    save("sheet.png", np.vstack([np.hstack([np.pad(painted(FRONT), ((4, 4), (7, 7), (0, 0)))] * 4)] * 2))
    hint = recolored("sheet.png", *LIKE).err.partition("try: pxl ")[2].splitlines()[0]
    assert pxl(*shlex.split(hint)).status == 0


def sheet_of(*command):
    """The rows that were drawn, by their titles, each with its captions."""
    with mock.patch("pxl.services.transform.variant_sheet.draw_sheet", wraps=draw_sheet) as draw:
        run = pxl(*command)
    assert run.status == 0, run.said
    return {row.title: [caption.text.strip() for caption in row.captions] for row in draw.call_args.args[0]}


def test_the_sheet_shows_each_character_with_the_most_doubtful_first():
    project(f'{VARIANT}[variants.dark]\nset = {{ shirt = "#123" }}')
    for folder, confidence in (("art", ""), ("art/unsure", "confidence: { shirt: 0.6 },")):
        boy(folder, views=["front"] if confidence else VIEWS)
        path = Path(folder, "boy.labels.pxl")
        write(path, path.read_text().replace("version: 1,", f"version: 1, {confidence}"))
    write("pxl.toml", Path("pxl.toml").read_text() + '[atlases.all]\nsources = ["**"]\nnames = "path"')
    save("art/zinc.png", ".g. ggg")
    rows = sheet_of("build", "--sheet", "sheet.png")
    assert list(rows) == ["zinc", "boy (art/unsure/boy_front.png)", "boy (art/boy_back.png)"]
    assert rows["boy (art/unsure/boy_front.png)"] == ["as drawn", "punk", "dark", "shirt: 60% sure"]
    assert {"nothing changes", "has no hair", "has no shirt"} <= set(rows["zinc"])
    assert colors(painted("HhGT", PUNK | {"T": "#123"})) <= colors(rgba("sheet.png"))
    assert "sheet.png" not in built("--sheet", "sheet.png").out


def test_the_sheet_alarms_only_for_a_character_that_nothing_recoloured():
    project('[variants.ice]\nset = { "#0000ff" = "#37c", shirt = "#37c" }')
    boy()
    save("art/zinc.png", ".g. ggg"), save("art/drop.png", np.full((3, 3, 4), (0, 0, 255, 255), np.uint8))
    with mock.patch("pxl.services.transform.variant_sheet.draw_sheet", wraps=draw_sheet) as draw:
        assert pxl("build", "--sheet", "sheet.png").status == 0
    rows = {row.title: {one.text.strip(): one.is_alarm for one in row.captions} for row in draw.call_args.args[0]}
    assert rows["boy"] == {"as drawn": False, "ice": False, "has no #0000ff": False}
    assert rows["zinc"]["nothing changes"] and rows["zinc"]["has no shirt"]


def test_recolor_draws_the_sheet_from_the_art_as_it_was_and_never_over_art():
    boy()
    assert pxl("recolor", "art", "--hues", 2, "-o", "out/", "--sheet", "punk.png").status == 1
    assert np.array_equal(rgba("punk.png"), punk())
    rows = sheet_of("recolor", "art", *LIKE, "-o", "art/", "--force", "--sheet", "sheet.png")
    assert rows == {"boy": ["as drawn", "recolored"]}
    assert colors(painted("G")) | colors(painted("G", PUNK)) <= colors(rgba("sheet.png"))


def test_a_sheet_needs_a_png_and_variants():
    project()
    boy()
    assert "must end in .png" in pxl("build", "--sheet", "sheet.gif").err
    assert "has no variants" in pxl("build", "--sheet", "sheet.png").err
    assert not Path("build").exists()
