"""Numbered files as people name them and set them up."""

import json
from pathlib import Path

import pytest

from helpers import pxl, rgba, save, write

SETTINGS = '[artwork."*.*"]\nsequence = true\nduration = 80\n'


def frames(last="run_3.png"):
    write("pxl.toml", SETTINGS)
    for name, rows in zip(("run_1.png", "run_2.png", last), ("r. ..", "rr ..", "rr r.")):
        save(name, rows)


def built():
    assert pxl("build").status == 0
    return json.loads(Path("build/atlas.json").read_text())["animations"]["run"]


@pytest.mark.parametrize("last", ["Run_3.png", "run_3 .png", "run-3.PNG"])
def test_a_slip_in_the_last_name_loses_no_frame(last):
    frames(last)
    assert built()["frames"] == ["run_1", "run_2", Path(last).stem]


@pytest.mark.parametrize(("number", "durations"), [(1, [500, 80, 80]), (2, [80, 500, 80])])
def test_one_frame_may_have_its_own_duration(number, durations):
    frames()
    assert built()["durations"] == [80, 80, 80]
    write("pxl.toml", f'{SETTINGS}[artwork."run_{number}.png"]\nduration = 500\nloop = false')
    assert (built()["durations"], built()["loop"]) == (durations, False)


def test_mask_reads_the_frame_that_is_named():
    frames()
    assert pxl("mask", "run_2.png", "--count", "--json").json["tokens"]["{_}"] == 2


def test_validate_counts_the_frames_as_the_build_does():
    frames("Run_3.png")
    write("pxl.toml", f"{SETTINGS}frames = 3")
    assert pxl("validate", "--strict", "--ignore", "odd_color", ".").status == 0


def test_an_import_refuses_two_files_of_one_number():
    frames("run_02.png")
    write("pxl.toml", "")
    run = pxl("validate", write("a.pxl", '{ type: "import", from: "./run_*.png" }'))
    assert (run.status, "both frame 2" in run.said) == (1, True)


def test_a_touchup_renamed_to_another_size_is_named_and_left_out():
    frames()
    assert pxl("touchup", "run_1.png", "--by", 2).status == 0
    painted = rgba("run@2x.touchup.png")
    painted[0, 0] = 1, 2, 3, 255
    save("run@3x.touchup.png", painted)
    Path("run@2x.touchup.json").rename("run@3x.touchup.json")
    Path("run@2x.touchup.png").unlink()
    write("pxl.toml", f"{SETTINGS}[defaults]\nsizes = [3]")
    for run in pxl("build"), pxl("validate", "."):
        assert (run.status, "has another size" in run.said) == (0, True)
    assert not (rgba("build/atlas@3x.png") == (1, 2, 3, 255)).all(-1).any()
