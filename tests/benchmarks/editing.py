"""CPU time of one correction on a sheet of 320 cells: as an image, with and without labels, and as imported source.

Run it with `python tests/benchmarks/editing.py`. Every cell is a different frame.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from meter import cost
from PIL import Image

sys.path.insert(0, str(Path(__file__).parent.parent))
from characters import BACK, FRONT, STEP, painted

CELL, COLUMNS, ROWS = 32, 20, 16
BOOT = "8,24=item"


def cell(number: int) -> np.ndarray:
    rng = np.random.default_rng(number)
    figure = painted((FRONT, BACK, STEP)[number % 3])
    for y, x in rng.integers((13, 5), (18, 13), (3, 2)) if number else ():
        figure[y, x] = painted("t")[0, 0]
    left = 3 + number % 5
    return np.pad(figure, ((3, 5), (left, 14 - left), (0, 0)))


def cpu(*arguments):
    return cost(*arguments)[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = [np.hstack([cell(row * COLUMNS + column) for column in range(COLUMNS)]) for row in range(ROWS)]
        Image.fromarray(np.vstack(rows)).save("sheet.png")
        Path("pxl.toml").write_text(f'[artwork."sheet.png"]\ngrid = "{CELL}x{CELL}"\n')
        cpu("import", "sheet.png", "--analyze", "-o", "source.pxl")
        times = {"source": cpu("edit", "source.pxl", "--piece", BOOT)}
        times["source, a cut piece"] = cpu("edit", "source.pxl", "--piece", "8,6=hat", "--box", "0,0,32,7")
        Path("source.pxl").unlink()
        times["image, first edit"] = cpu("edit", "sheet.png", "--piece", BOOT)
        times["labelled image"] = cpu("edit", "sheet.png", "--piece", "8,24=shoes")
        os.chdir("/")
    for name, seconds in times.items():
        print(f"{name}: {seconds:.1f} s")


if __name__ == "__main__":
    main()
