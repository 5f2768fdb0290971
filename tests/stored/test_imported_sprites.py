"""The comment that lists a source's imported sprites."""

import shutil
from pathlib import Path

import pytest

import pxl as api

from helpers import pxl, save, write

SAMPLE = Path(__file__).parent / "v2" / "imported-sprites" / "pair.pxl"


def test_only_the_listed_sprites_belong_to_the_picture():
    shutil.copy(SAMPLE, ".")
    assert pxl("import", save("pair.png", "r."), "--update").status == 0
    assert [drawing.name for drawing in api.analyze("pair.pxl").drawings] == ["pair-0", "pair-2"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0-1 (v2)", "upgrade pxl"),
        ("0-x (v1)", "cannot be read"),
        ("0", "cannot be read"),
        ("1-0 (v1)", "cannot be read"),
        ("0-999999 (v1)", "cannot be read"),
    ],
)
def test_a_line_that_cannot_be_read_is_named(line, cause):
    write("pair.pxl", SAMPLE.read_text().replace("0-1 (v1)", line))
    run = pxl("import", save("pair.png", "rb"), "--update")
    assert (run.status, "pair.pxl:2:" in run.err, cause in run.err) == (1, True, True)
