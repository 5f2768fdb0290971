"""A clone holds the outputs of pxl 0.1, which signed none, and not the record of their build."""

import shutil
from pathlib import Path

import pytest

from helpers import pxl, rgba, save, write


@pytest.mark.parametrize("new_art", ["#g", "#gg"])
def test_they_are_built_over_without_force(new_art):
    write("pxl.toml", "[export.generic]\n[export.godot]\nenabled = true\n")
    save("a.png", "#g")
    assert pxl("build").status == 0
    shutil.rmtree("build/.pxl-build")
    for image in Path("build").rglob("*.png"):
        save(image, rgba(image))
    save("a.png", new_art)
    run = pxl("build")
    assert run.status == 0, run.err
