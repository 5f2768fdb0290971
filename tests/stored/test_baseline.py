"""A baseline of each version keeps holding its findings."""

import shutil
from pathlib import Path

import pytest

from helpers import pxl, rgba, save

STORED = Path(__file__).parent


def outcome():
    report = pxl("validate", "--strict", "--json").json
    return [finding["type"] for finding in report["errors"]], report["accepted"]


@pytest.mark.parametrize(("version", "count"), [(1, 4), (2, 5)])
def test_it_holds_its_findings_even_after_a_move(version, count):
    shutil.copytree(STORED / f"baseline-{version}", ".", dirs_exist_ok=True)
    for folder in ("art", "moved"):
        Path("art").rename(folder)
        assert outcome() == ([], count)


def test_accepting_brings_version_1_up_to_date_file_by_file():
    shutil.copytree(STORED / "baseline-1", ".", dirs_exist_ok=True)
    for path, old_lines in (("art/tall.png", 3), (".", 0)):
        assert "accepted" not in pxl("validate", "--accept", path).err
        lines = Path("pxl-baseline.txt").read_text().splitlines()
        assert sum(len(line.partition("[")[2].split()) == 3 for line in lines) == old_lines
        assert lines[0] == "# pxl baseline 2" and len(lines) == 6 and outcome() == ([], 4)


def test_version_1_hides_no_further_pixel():
    shutil.copytree(STORED / "baseline-1", ".", dirs_exist_ok=True)
    pixels = rgba("art/dust 100%.png")
    pixels[0, 0] = pixels[1, 1]
    save("art/dust 100%.png", pixels)
    assert outcome() == (["faint_pixel"], 3)
