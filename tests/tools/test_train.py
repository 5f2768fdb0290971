"""The command that trains the network, on art drawn here."""

import importlib
import re
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from artwork import SLIME
from characters import FRONT, painted

from pxl.analysis.network import PARTS, predict
from pxl.networks import ExactArithmetic

from helpers import ROOT, picture, save, write

pytest.importorskip("torch", reason="training needs the `train` extra")


@pytest.fixture
def train(monkeypatch):
    """Runs the command on a labelled slime, a labelled boy and a doll, and returns the weights."""
    monkeypatch.syspath_prepend(ROOT / "tools" / "training")
    tool = importlib.import_module("train")
    monkeypatch.setattr("lessons.BATCH", 4)
    monkeypatch.setattr(tool.torch, "set_flush_denormal", lambda _: None)  # It would outlast the test.
    key = tool.labels.pixel_hash(tool.labels.read_pixels(save("art/slime.png", SLIME)))
    write("labels/pond.txt", f"{key} slime.png creature\noutline a\nother b*cd\neye 3,4 8,4\n")
    for facing in ("front", "back"):
        save(f"layers/folk-{facing}/skin/plain.png", ".sss. .sss. .sss. .sss. sssss sssss .sss. .s.s.")
        save(f"layers/folk-{facing}/top/red-{facing}.png", "..... ..... ..... ..... rrrrr .rrr. .rrr. .....")
    key = tool.labels.pixel_hash(tool.labels.read_pixels(save("art/boy.png", painted(FRONT))))
    write("labels/town.txt", f"{key} boy.png character\nshows boy\nshirt rest\nhair 0-5\nskin 6-12\n")

    def run(*flags):
        folders = ["--sprites", "art", "--layers", "layers", "--labels", "labels"]
        monkeypatch.setattr(sys, "argv", ["train.py", *folders, "-o", "weights.npz", *flags])
        tool.main()
        return Path("weights.npz").read_bytes()

    return run


def test_the_seed_decides_the_weights(train):
    assert train("--steps", "2") == train("--steps", "2") != train("--steps", "2", "--seed", "1")


def test_what_pytorch_learns_numpy_knows(train):
    train("--steps", "60", "--hold-out", "town")
    with np.load("weights.npz") as weights:
        found = predict([picture(SLIME)], ExactArithmetic(weights))
    outline = np.zeros(picture(SLIME).shape[:2])
    outline[picture(SLIME)[..., 3] > 0] = found.parts[:, PARTS.index("outline")]
    assert outline[0, 4] > 0.5 > outline[6, 4]


def test_training_goes_on_from_the_given_weights(train):
    train("--steps", "1", "--start", str(files("pxl.analysis") / "network.npz"))
    with np.load("weights.npz") as weights:
        found = predict([picture(SLIME)], ExactArithmetic(weights))
    assert abs(found.parts - predict([picture(SLIME)]).parts).mean() < 0.005


def test_a_pack_that_is_held_out_is_scored(train, capsys):
    train("--steps", "2", "--hold-out", "town")
    assert re.search(r"the network alone: .*pixels 0\.\d+.*\nthe import: .*named 0\.\d+", capsys.readouterr().out)


def test_a_pack_that_does_not_exist_cannot_be_held_out(train):
    with pytest.raises(SystemExit, match="names none of the packs: pond"):
        train("--hold-out", "lake")
