"""The API on what is in no file, and `pxl.build`."""

from pathlib import Path

import pytest
from PIL import Image

import pxl

from helpers import picture, write

FACE = """{type: "sprite", name: "face", size: [4, 2], palette: {eye: "#fff", pupil: "#000"},
  relationships: {pupil: {type: "contained-within", target: "eye"}},
  regions: {eye: {rect: [0, 0, 2, 2]}, pupil: {points: [[3, 1]]}}}"""


def test_a_drawing_shows_its_relationships_and_is_validated():
    drawing = pxl.load(path := write("face.pxl", FACE))
    assert drawing.relationships == (
        pxl.Relationship(subject="pupil", type="contained-within", target="eye", holds=False),
    )
    for held in (path, drawing, pxl.analyze(path)):
        [finding] = pxl.validate(held)
        assert (finding.rule, finding.line, finding.column) == ("not_contained", 3, 40)
        assert (finding.end_line, finding.end_column) == (3, 45)


@pytest.mark.parametrize("kind", [lambda pixels: pixels, Image.fromarray])
def test_an_image_or_an_array_is_validated(kind):
    palette = write("inks.hex", "181425\n5ab450\n")
    assert pxl.validate(kind(picture("#g g#")), palette=palette) == []
    [finding] = pxl.validate(kind(picture("#g gr")), palette=palette)
    assert (finding.rule, finding.pixels) == ("off_palette", ((1, 1),))


def test_a_build_returns_its_outputs_or_raises():
    write("game/pxl.toml", "")
    write("game/face.pxl", FACE)
    assert pxl.build("game") == pxl.build("game") == [Path("game/build/atlas.json"), Path("game/build/atlas.png")]
    write("game/face.pxl", "{")
    with pytest.raises(pxl.PxlError) as raised:
        pxl.build("game")
    assert raised.value.rule == "json_syntax"
