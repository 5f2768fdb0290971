"""Art that refers to files far away.

On Windows no relative path leads to another drive. These tests meet that if the checkout and the scratch folder lie
on different drives, as they do on GitHub's runners. Each edit names a piece as it is named already, so that the
checkout's palette stays as it is.
"""

from pathlib import Path

import numpy as np
from labelled import errors, parts

from helpers import EXAMPLES, pxl, save, write

WORLD = EXAMPLES / "palettes/world.pxl"
GLASS = np.full((4, 4, 4), (0xC9, 0xE4, 0xEE, 255), np.uint8)
JAR = '{type: "sprite", name: "jar", size: [2, 2], palette: "@include:WORLD", regions: {glass: {rect: [0, 0, 2, 2]}}}'


def test_labels_refer_to_a_palette_on_another_drive():
    save("jar.png", GLASS)
    run = pxl("edit", "jar.png", "--palette", WORLD, "--piece", "0,0=glass")
    assert run.status == 0, run.said
    assert "world.pxl#world" in Path("jar.labels.pxl").read_text()
    assert (parts("jar.png") == "glass").all() and errors("jar.png") == []


def test_a_source_with_a_palette_on_another_drive_is_edited():
    source = write("jar.pxl", JAR.replace("WORLD", WORLD.as_posix()))
    run = pxl("edit", source, "--piece", "0,0=glass")
    assert run.status == 0 and '"glass" already' in run.said
