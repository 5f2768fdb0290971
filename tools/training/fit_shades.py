"""Fits how shades follow their base to artists' palette swaps, and measures that on styles left out of the fit.

    python tools/training/fit_shades.py ART

A swap is two images below one style's folder that have the same shapes in other colours.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from pxl.color.oklab import Floats, oklab
from pxl.transforms.recolor import shade_model

SHIPPED = Path(shade_model.__file__).with_name("shade_weights.json")
MOST_OF_A_SHAPE = 12
ONE_MATERIAL = 0.8  # The least agreement in hue among the changed colours; with less, several things were changed.
DECAY = 1e-4


class Swap(NamedTuple):
    style: str
    old: Floats  # The changed colours in OKLab, the commonest first.
    new: Floats
    counts: Floats


def swaps(folder: Path) -> Iterator[Swap]:
    alike = defaultdict(list)
    for path in sorted(folder.rglob("*.png")):
        pixels = np.array(Image.open(path).convert("RGBA"))
        solid = pixels[..., 3] == 255
        style = path.relative_to(folder).parts[0].partition("-")[0]
        alike[style, solid.shape, solid.tobytes()].append(pixels[solid][:, :3])
    seen = set()
    for (style, *_), pictures in alike.items():
        for old, new in permutations(pictures[:MOST_OF_A_SHAPE], 2):
            pairs, counts = np.unique(np.hstack([old, new]), axis=0, return_counts=True)
            is_swap = len(pairs) == len(np.unique(old, axis=0)) == len(np.unique(new, axis=0))
            order = [k for k in np.argsort(-counts, kind="stable") if (pairs[k, :3] != pairs[k, 3:]).any()]
            if is_swap and len(order) > 1 and pairs[order].tobytes() not in seen:
                seen.add(pairs[order].tobytes())
                swap = Swap(style, oklab(pairs[order, :3]), oklab(pairs[order, 3:]), counts[order])
                if is_one_material(swap.old) and is_one_material(swap.new):
                    yield swap


def is_one_material(colors: Floats) -> bool:
    tints = colors[:, 1] + 1j * colors[:, 2]
    return bool(abs(tints).max() < 2 * shade_model.NEUTRAL or abs(tints.sum()) > ONE_MATERIAL * abs(tints).sum())


def fit(cases: list[Swap]) -> Floats:
    """The least distance, not its square, by reweighting. Each style counts by the root of its number of swaps."""
    sizes = {style: sum(case.style == style for case in cases) for style in {case.style for case in cases}}
    guesses, terms = zip(*(shade_model.shade_terms(case.old[1:], case.old[0], case.new[0]) for case in cases))
    terms, misses = np.concatenate(terms), np.concatenate([case.new[1:] - one for case, one in zip(cases, guesses)])
    shares = np.concatenate([case.counts[1:] / case.counts.sum() / sizes[case.style] ** 0.5 for case in cases])
    weights = np.zeros(terms.shape[2])
    for _ in range(30):
        trust = shares / shares.sum() / np.maximum(np.linalg.norm(misses - terms @ weights, axis=1), 0.005)
        normal = np.einsum("s,sci,scj->ij", trust, terms, terms) + DECAY * np.eye(len(weights))
        weights = np.linalg.solve(normal, np.einsum("s,sci,sc->i", trust, terms, misses))
    return weights.round(3)


def error(swap: Swap, shades: Floats) -> float:
    """Against the artist's shades, as a share of the error of doing nothing."""
    wrong, idle = (np.linalg.norm(swap.new - ours, axis=1) @ swap.counts for ours in ([swap.new[0], *shades], swap.old))
    return float(min(1, wrong / idle))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("art", type=Path, help="a folder with one folder for each style")
    cases = list(swaps(parser.parse_args().art))
    for style in sorted({case.style for case in cases}):
        weights, own = fit([case for case in cases if case.style != style]), [c for c in cases if c.style == style]
        fitted = np.mean([error(c, shade_model.followed(c.old[1:], c.old[0], c.new[0], weights)) for c in own])
        rigid = np.mean([error(c, c.old[1:] - c.old[0] + c.new[0]) for c in own])
        print(f"{style:<12} {len(own):>4} swaps: error {fitted:.3f} when left out, and {rigid:.3f} with fixed offsets")
    SHIPPED.write_text(json.dumps(fit(cases).tolist()) + "\n", newline="\n")


if __name__ == "__main__":
    main()
