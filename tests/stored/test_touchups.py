"""A touch-up with a record of version 1 keeps working. Never change the files in touchup-v1/."""

import shutil
from pathlib import Path

from projects import built, frame

from helpers import save

STORED = Path(__file__).parent / "touchup-v1"


def test_it_is_used_and_only_its_painted_cell_goes_stale():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    assert "touchup" not in built().err
    assert frame("build/game@0.5x", "run_2")[0, 0].tolist() == [255] * 4
    for name in ("run_1", "run_2"):
        save(f"{name}.png", "gggg gggg gggg gggg")
    assert 'warning[stale_touchup]: "run_2" changed' in built().err
