"""A baseline of version 1 keeps holding its findings."""

import shutil
from pathlib import Path

from helpers import pxl


def test_version_1_holds_its_findings_even_after_a_move():
    shutil.copytree(Path(__file__).parent / "baseline-1", ".", dirs_exist_ok=True)
    for folder in ("art", "moved"):
        Path("art").rename(folder)
        report = pxl("validate", "--strict", "--json").json
        assert (report["errors"], report["accepted"]) == ([], 4)
