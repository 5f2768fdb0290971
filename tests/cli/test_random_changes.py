"""Whatever a commit does to a character and its swap, the hook and the review give a report."""

import os
from pathlib import Path
from random import Random

import numpy as np
import pytest
from characters import painted
from labelled import BLOND, VIEWS, boy
from repositories import commit, git, needs_git

from helpers import pxl, rgba, save

pytestmark = needs_git

CHANGES = {
    "resize": lambda path: save(path, rgba(path).repeat(2, 0).repeat(2, 1)),
    "crop": lambda path: save(path, rgba(path)[:, 1:-1]),
    "pad": lambda path: save(path, np.pad(rgba(path), ((3, 0), (0, 1), (0, 0)))),
    "delete": Path.unlink,
    "add": lambda path: save(path.with_stem(f"{path.stem}_9"), rgba(path)[1:]),
    "rename": lambda path: path.replace(path.with_stem(f"new_{path.stem}")),
    "recolor": lambda path: save(path, rgba(path) ^ np.uint8([4, 0, 0, 0])),
    "empty": lambda path: save(path, rgba(path) * 0),
}


@pytest.fixture(autouse=True)
def adopted(in_scratch_folder):
    boy(has_boots=False)
    for number, view in enumerate(["front", "front_walk", "front"]):
        save(f"art/boy_walk_{number}.png", painted(VIEWS[view]))
        save(f"art/boy_blond_walk_{number}.png", painted(VIEWS[view], BLOND))
    for view, rows in VIEWS.items():
        save(f"art/boy_blond_{view}.png", painted(rows, BLOND))
    git("init", "-q")
    assert pxl("label", "art").status == pxl("init").status == 0
    assert "swap_of" in Path("art/boy_blond.labels.pxl").read_text()
    commit("Adopt")


def assert_both_report(changes):
    """An exception in either command fails the test, because they run in this process."""
    git("add", "-A")
    assert "errors" in pxl("validate", "--strict", "--staged", "--json").json, changes
    assert "characters" in pxl("diff", "--since", "HEAD", "--json").json, changes


def test_a_character_is_cropped_with_its_swap():
    for path in Path("art").glob("*.png"):
        CHANGES["crop"](path)
    assert_both_report("crop")


def test_random_changes():
    for seed in range(int(os.environ.get("PXL_RANDOM_CHANGES", "12"))):
        random = Random(seed)
        changes = random.choices(list(CHANGES), k=random.randint(1, 3))
        print(seed, changes)  # pytest shows this if the test fails.
        for change in changes:
            paths = sorted(Path("art").glob(random.choice(["*.png", "*walk*.png", "*blond*.png", "*front.png"])))
            count = random.choice([1, 3, len(paths)])
            for path in random.sample(paths, min(count, len(paths))):
                CHANGES[change](path)
        assert_both_report(changes)
        git("reset", "-q", "--hard")
