"""Numbered files, and the rows of a sheet, as animations."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import built, data, frame, outputs, project

import pxl as api

from helpers import picture, pxl, rgba, save, write

RUN = '[artwork."run*"]\nsequence = true\n'
SHEET = '[artwork."hero.png"]\ngrid = "1x1"\n'


def run_cycle(settings, names):
    project(RUN + settings)
    for name, rows in zip(names, ("rg .b", "gr b.", "bg r.")):
        save(f"art/{name}.png", rows)


def cycle(settings=""):
    run_cycle(settings, ("run_9", "run_10", "run_11"))


def animations():
    return data("build/game.json")["animations"]


@pytest.mark.parametrize(
    "names", [("run_9", "run_10", "run_11"), ("run_f0", "run_f1", "run_f2"), ("run (1)", "run (2)", "run (3)")]
)
def test_numbered_files_play_in_order_and_rocks_stay_rocks(names):
    run_cycle("duration = [80, 90, 200]\nloop = false", names)
    save("art/rock_1.png", "r")
    save("art/rock_2.png", "g")
    built()
    assert animations() == {"run": {"frames": list(names), "fps": 8, "durations": [80, 90, 200], "loop": False}}
    assert set(data("build/game.json")["frames"]) == {*names, "rock_1", "rock_2"}
    assert np.array_equal(frame("build/game", names[1]), picture("gr b."))


def test_files_with_only_a_number_are_called_after_their_folder():
    project('[artwork."**"]\nsequence = true\n[atlases.game]\nsources = ["**"]\nnames = "path"')
    save("art/walk/01.png", "r")
    save("art/walk/02.png", "g")
    built()
    assert animations()["walk/walk"]["frames"] == ["walk/01", "walk/02"]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda: Path("art/run_10.png").unlink(), 'frame 10 of "run" is missing'),
        (lambda: save("art/run_10.png", "rrr"), "run_10.png: error[invalid_value]: this frame is 3x1, but run_9.png"),
        (lambda: save("art/run_010.png", "rr rr"), 'are both frame 10 of "run"'),
        (lambda: save("art/run_12.png", "rr rr"), '"run" has 4 frames, but 3 durations'),
        (lambda: write("art/run_11.png", "no picture"), "run_11.png: error"),
    ],
)
def test_a_broken_sequence_leaves_the_last_good_output(damage, said):
    cycle("duration = [1, 2, 3]")
    built()
    before = outputs()
    damage()
    run = pxl("build")
    assert run.status == 1 and said in run.err
    assert outputs() == before
    assert pxl("validate", "art/run_9.png").out.count(said) == 1


def test_every_frame_and_setting_is_an_input_of_the_build():
    cycle()
    built()
    assert "Read 0 of 4" in built().err
    save("art/run_11.png", "bb bb")
    built()
    assert np.array_equal(frame("build/game", "run_11"), picture("bb bb"))
    save("art/run_12.png", "rr rr")
    built()
    assert len(animations()["run"]["frames"]) == 4
    project(RUN + "duration = 50")
    built()
    assert animations()["run"]["durations"] == [50] * 4


def test_an_atlas_may_take_one_frame():
    cycle('[atlases.game]\nsources = ["run_10.png"]')
    built()
    assert list(data("build/game.json")["frames"]) == ["run_10"]


def test_scale_writes_the_numbered_files_back_as_the_build_draws_them():
    cycle("[defaults]\nsizes = [1.5]")
    built()
    assert pxl("scale", "art/run_10.png", "art/run_9.png", "--by", 1.5, "-o", "large/").status == 0
    assert sorted(path.name for path in Path("large").iterdir()) == ["run_10.png", "run_11.png", "run_9.png"]
    for path in Path("large").iterdir():
        assert np.array_equal(rgba(path), frame("build/game@1.5x", path.stem))


@pytest.mark.parametrize(
    ("flags", "written"),
    [
        (["scale", "--by", 2], {"run@2x_1.png", "run@2x_2.png"}),
        (["scale", "--by", 2, "-o", "big.png"], {"big_1.png", "big_2.png"}),
        (["scale", "--by", 2, "-o", "big.gif"], {"big.gif"}),
        (["scale", "--by", 2, "--sprite", "run_2", "-o", "one.png"], {"one.png"}),
        (["recolor", "--hues", 2, "-o", "./"], {f"run_hue{hue}_{n}.png" for hue in (0, 180) for n in (1, 2)}),
    ],
)
def test_the_results_of_a_sequence_keep_their_numbers_last(flags, written):
    save("run_1.png", "rg")
    save("run_2.png", "gr")
    assert pxl(*flags, "run_1.png", "--sequence").status == 0
    assert {path.name for path in Path().iterdir()} - {"run_1.png", "run_2.png"} == written


def test_no_frame_is_replaced_by_a_result():
    cycle()
    assert pxl("scale", "art/run_9.png", "--by", 2, "-o", "art/").status == 1
    assert pxl("show", "art/run_9.png", "-o", "art/run_11.png").status == 1
    assert np.array_equal(rgba("art/run_11.png"), picture("bg r."))


def test_a_gif_of_a_sequence_has_its_timing():
    cycle("duration = 70")
    pxl("scale", "art/run_9.png", "--by", 1, "-o", "run.gif")
    with Image.open("run.gif") as image:
        assert (image.n_frames, image.info["duration"]) == (3, 70)


def test_show_and_load():
    cycle()
    assert pxl("show", "art/run_9.png", "art/run_10.png").out.count("animation run: run_9 (100 ms), run_10") == 1
    assert api.load("art/run_10.png").name == "run_10"
    assert len(api.analyze("art/run_10.png").drawings) == 3
    assert len(api.analyze("art/run_10.png", sequence=False).drawings) == 1


def test_diff_compares_frames_by_themselves():
    cycle()
    assert pxl("diff", "art/run_9.png", "art/run_10.png").out != pxl("diff", "art/run_9.png", "art/run_9.png").out


def test_the_rows_of_a_sheet():
    project(SHEET + "sequence = true")
    save("art/hero.png", "rg. b.. gbr")
    built()
    played = {name: one["frames"] for name, one in animations().items()}
    assert played == {"hero_row0": ["hero-0", "hero-1"], "hero_row2": ["hero-3", "hero-4", "hero-5"]}


def test_cells_may_be_given_in_both_forms_many_times():
    forms = ['"0-1"', '"0-1"', "[0, 1]"] * 4
    project(SHEET + "".join(f"animations.a{number} = {{ cells = {form} }}\n" for number, form in enumerate(forms)))
    save("art/hero.png", "rg")
    built()
    assert [played["frames"] for played in animations().values()] == [["hero-0", "hero-1"]] * 12
    project(SHEET + "animations.none = { cells = [] }")
    assert "cells must list from 1 to" in pxl("build").err


def test_named_rows_columns_and_cells():
    project(
        SHEET + "duration = 60\nanimations.idle = { row = 0 }\nanimations.climb = { column = 0, loop = false }\n"
        'animations.hit = { cells = "8-6, 1", duration = [1, 2, 3, 4] }\nanimations.end = { row = 2, cells = [2, 1] }'
    )
    save("art/hero.png", "rg. b.. gbr")
    built()
    played = {name: ([int(cell[5:]) for cell in one["frames"]], one["durations"]) for name, one in animations().items()}
    assert played == {
        "idle": ([0, 1], [60] * 2),
        "climb": ([0, 2, 3], [60] * 3),
        "hit": ([5, 4, 3, 1], [1, 2, 3, 4]),
        "end": ([5, 4], [60] * 2),
    }
    assert not animations()["climb"]["loop"]
    assert pxl("scale", "art/hero.png", "--by", 2, "-o", "large.png").status == 0
    assert rgba("large.png").shape == (6, 6, 4)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("row = 5", "names row 5, in which nothing is drawn"),
        ('cells = "0-2"', "names cell 2, in which nothing is drawn"),
        ('cells = "0..2"', 'has "0..2" for its cells'),
        ("loop = true", "must name a row, a column or cells"),
    ],
)
def test_a_range_that_is_not_on_the_sheet(table, said):
    project(SHEET + f"animations.run = {{ {table} }}")
    save("art/hero.png", "rg. b..")
    run = pxl("build")
    assert run.status == 1 and said in run.err and "pxl.toml:6" in run.err
    assert said in pxl("validate", "art/hero.png").out


def test_import_gives_one_source_which_takes_the_place_of_the_frames():
    cycle("duration = 70")
    built()
    before = data("build/game.json")
    assert pxl("import", "art").status == 0
    assert sorted(path.name for path in Path("art").glob("*.pxl")) == ["ink.pxl", "run.pxl"]
    built()
    assert data("build/game.json") == before
    save("art/run_11.png", "bg rr")
    save("art/run_12.png", "bb bb")
    assert "stale_source" in pxl("validate", "art/run_11.png").out
    assert pxl("build").status == 1
    assert pxl("import", "art/run_11.png", "--update").status == 0
    built()
    played = [frame("build/game", name) for name in animations()["run"]["frames"]]
    assert np.array_equal(played, [rgba(f"art/run_{number}.png") for number in (9, 10, 11, 12)])
    Path("art/run_12.png").unlink()
    assert pxl("import", "art/run_11.png", "--update").status == 0
    built()
    assert animations()["run"]["frames"] == ["run_9", "run_10", "run_11"]


def test_updating_a_sheet_keeps_its_animations():
    project(SHEET + "animations.run = { row = 1 }")
    save("art/hero.png", "rg gb")
    pxl("import", "art/hero.png")
    save("art/hero.png", "rg gr")
    assert pxl("import", "art/hero.png", "--update", "--force").status == 0
    built()
    assert {name: len(one["frames"]) for name, one in animations().items()} == {"run": 2}


def test_a_source_that_names_frames_is_built_again_when_one_changes():
    cycle('[atlases.game]\nsources = ["*.pxl"]')
    back = '{type: "animation", name: "back", source: "run", transform: ["reverse"]}'
    write("art/moves.pxl", '{type: "import", from: "./run_*.png"}\n' + back)
    built()
    save("art/run_12.png", "bb bb")
    built()
    assert np.array_equal(frame("build/game", animations()["back"]["frames"][0]), picture("bb bb"))
    project(RUN + 'duration = 30\n[atlases.game]\nsources = ["*.pxl"]')
    built()
    assert animations()["back"]["durations"] == [30] * 4
