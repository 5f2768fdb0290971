"""The reader of the training labels."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

labels = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "training" / "labels.py"))

ROWS = [".bbb.", "cacac", ".ccc.", ".b.b."]
COLORS = {".": (9, 9, 9, 0), "a": (0, 0, 0, 255), "b": (120, 60, 20, 255), "c": (250, 200, 160, 255)}


def load(folder, *lines):
    path = folder / "elf.png"
    Image.fromarray(np.array([[COLORS[letter] for letter in row] for row in ROWS], np.uint8)).save(path)
    key = labels["pixel_hash"](labels["read_pixels"](path))
    (folder / "forest.txt").write_text("\n".join([f"{key} elf.png character", *lines]))
    (sprite,) = labels["load"]([folder], folder)
    return sprite


def test_a_limited_line_takes_its_pixels_from_a_whole_colour(tmp_path):
    sprite = load(tmp_path, "eye 1,1 3,1", "shoes b @3", "hair *b", "outline a")
    assert sprite.pack == "forest"
    assert np.argwhere(sprite.mask("shoes")).tolist() == [[3, 1], [3, 3]]
    assert [(ramp.part, ramp.mask.sum(), ramp.base) for ramp in sprite.ramps] == [
        ("hair", 3, COLORS["b"]),
        ("shoes", 2, None),
    ]
    assert [np.argwhere(eye).tolist() for eye in sprite.eyes] == [[[1, 1]], [[1, 3]]]
    assert sprite.mask("unknown").sum() == 6


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nose a", "no such part"),
        ("skin z", "no colour z"),
        ("eye 0,0", "holds no such pixel"),
        ("eye 1,2,3", "is not rows"),
        ("skin c?", "expected colours"),
    ],
)
def test_a_bad_label_is_refused(tmp_path, line, cause):
    with pytest.raises(labels["LabelError"], match=f"forest/elf.png.*{cause}"):
        load(tmp_path, line)
