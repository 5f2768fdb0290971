"""Outputs with a stamp of version 1 are still known as pxl's own. Never change the files in stamp-1/."""

import shutil
from pathlib import Path

from helpers import pxl, rgba, save, write


def test_they_are_replaced_without_force():
    shutil.copytree(Path(__file__).parent / "stamp-1", "out")
    write("a.pxl", '{type: "sprite", name: "b", palette: {x: "#00f"}, legend: {x: "x"}, map: ["xx"]}')
    assert pxl("render", "a.pxl", "--format", "atlas", "-o", "out/").status == 0
    for name in ("a.gif", "a.webp", "a.bmp"):
        assert pxl("scale", save(name, "g"), "--by", 2, "-o", "out/").status == 0
        assert rgba(f"out/{name}").shape == (2, 2, 4)
