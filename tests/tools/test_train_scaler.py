"""The command that trains the scaler, on art drawn here."""

import importlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from transforms.test_promises import creature

from pxl.networks import ExactArithmetic
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.painter import Painter
from pxl.transforms.scale.projection import Projection

from helpers import EXAMPLES, ROOT

pytest.importorskip("torch", reason="training needs the `train` extra")


@pytest.fixture
def train(monkeypatch):
    """Runs the command on two of the example characters, and returns the weights."""
    monkeypatch.syspath_prepend(ROOT / "tools" / "training")
    tool = importlib.import_module("train_scaler")
    monkeypatch.setattr(tool, "BATCH", 3)
    Path("art/cast").mkdir(parents=True)
    for name in ("girl.png", "wizard.png"):
        shutil.copy(EXAMPLES / "game" / "art" / "cast" / name, "art/cast")

    def run(*flags):
        monkeypatch.setattr(sys, "argv", ["train_scaler.py", "--sprites", "art", "-o", "weights.npz", *flags])
        tool.main()
        return Path("weights.npz").read_bytes()

    return run


def test_the_seed_decides_the_weights(train):
    assert train("--steps", "2") == train("--steps", "2") != train("--steps", "2", "--seed", "1")


def test_what_pytorch_learns_numpy_knows(train):
    source = creature(1)
    projection = Projection.even(source.size, source.size)

    def share_copied(steps):
        train("--steps", steps)
        with np.load("weights.npz") as weights:
            sketch = Painter(Figure(source), projection, ExactArithmetic(weights)).sketch()
        return (np.where(sketch.solid >= 0.5, sketch.layer, -1) == source.flat).mean()

    assert share_copied("1") < share_copied("50") > 0.93


def test_holding_out_every_pack_is_refused(train):
    with pytest.raises(SystemExit, match="no sprite is left"):
        train("--hold-out", "*")
