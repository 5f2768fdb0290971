"""The commands that a failing hook offers."""

import numpy as np

from helpers import picture, pxl, save, write

BLOB = np.pad(picture(".####. #gggg# #gggg# #gggg# #gggg# .####."), ((3, 3), (3, 3), (0, 0)))


def offered(*files):
    lines = pxl("validate", "--strict", *files).said.splitlines()
    return [line[line.index("pxl validate") :] for line in lines if "pxl validate" in line]


def test_accepting_one_file_does_not_accept_a_slip_in_another():
    write("pxl.toml", '[validate]\nselect = ["recommended"]\n[artwork."wide.png"]\nsize = "8x8"')
    faint = BLOB.copy()
    faint[0, 0] = (200, 0, 0, 3)
    slip, wide = save("slip.png", faint), save("wide.png", BLOB)
    assert offered(slip, wide) == ["pxl validate --fix slip.png", "pxl validate --accept wide.png"]
    assert offered(slip) == ["pxl validate --fix slip.png", "pxl validate --accept slip.png"]
