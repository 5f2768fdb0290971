"""Label files as they were first written, and projects that versions 0.2.0 and 0.3.0 adopted."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from labelled import errors, parts, tokens

from helpers import pxl

HERE = Path(__file__).parent


def test_stored_derived_swapped_and_new_frames_have_the_same_tokens():
    for name, rows in json.loads((HERE / "labels-1/tokens.json").read_text()).items():
        assert [" ".join(token or "." for token in row) for row in tokens(HERE / "labels-1" / name)] == rows, name


@pytest.mark.parametrize("name", [b"run\\1.png", b"caf\xe9.png"])
def test_a_name_that_is_not_a_valid_string_is_reported_in_its_label_file(name):
    shutil.copytree(HERE / "labels-1", ".", dirs_exist_ok=True)
    path = Path("boy.labels.pxl")
    path.write_bytes(path.read_bytes().replace(b"boy_duck.png", name))
    run = pxl("validate", "boy_front.png")
    assert (run.status, "boy.labels.pxl:7:" in run.said) == (1, True), run.said


def test_a_project_that_version_0_3_adopted_keeps_its_labels_and_frames():
    shutil.copytree(HERE / "adopted-0.3", ".", dirs_exist_ok=True)
    assert errors() == []
    assert parts("art/boy/walk_1.png")[2, 8] == "hair"
    assert len(pxl("show", "art/gems.png", "--json").json["sprites"]) == 2


@pytest.mark.parametrize("is_migrated", [False, True])
def test_an_adopted_project_keeps_its_corrections(is_migrated):
    shutil.copytree(HERE / "adopted-0.2", ".", dirs_exist_ok=True)
    if is_migrated:
        assert pxl("label", ".").status == 0
        palette = Path("palettes/boy.pxl")
        palette.write_text(palette.read_text().partition("  pieces:")[0] + "}\n")
    for name, corrected in json.loads(Path("corrected.json").read_text()).items():
        for part, points in corrected.items():
            assert np.argwhere(parts(f"boy/{name}") == part)[:, ::-1].tolist() == points
    assert errors() == []


def test_a_correction_of_an_adopted_project_goes_into_its_palette():
    shutil.copytree(HERE / "adopted-0.2", ".", dirs_exist_ok=True)
    assert pxl("edit", "boy/walk_2.png", "--piece", "6,23=boots").status == 0
    assert ("boots" in Path("palettes/boy.pxl").read_text(), "clogs" in parts("boy/walk_1.png")) == (True, False)
    assert ("gloves" in parts("boy/walk_1.png"), errors()) == (True, [])
