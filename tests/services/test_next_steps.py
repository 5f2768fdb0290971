"""The commands that a failing hook offers."""

from pathlib import Path

import numpy as np

from helpers import picture, pxl, save, write

BLOB = np.pad(picture(".####. #gggg# #gggg# #gggg# #gggg# .####."), ((3, 3), (3, 3), (0, 0)))


def offered(*files):
    lines = pxl("validate", "--strict", *files).said.splitlines()
    return [line[line.index("pxl validate") :] for line in lines if "pxl validate" in line]


def test_one_command_mends_the_slips_and_accepts_the_rest():
    write("pxl.toml", '[validate]\nselect = ["recommended"]\n[artwork."wide.png"]\nsize = "8x8"')
    faint = BLOB.copy()
    faint[0, 0] = (200, 0, 0, 3)
    slip, wide = save("slip.png", faint), save("wide.png", BLOB)
    assert offered(slip, wide) == ["pxl validate --fix --accept slip.png wide.png"]
    assert offered(slip) == ["pxl validate --fix slip.png"]
    assert pxl("validate", "--strict", "--fix", "--accept", slip, wide).status == 0
    assert "slip.png" not in Path("pxl-baseline.txt").read_text()
