"""The evidence for what a figure is: a character, a creature or a thing."""

import numpy as np

from pxl.analysis.mosaic import means, number_rows, sums
from pxl.analysis.network import PARTS
from pxl.analysis.pieces import EYE, OTHER, PART_COLUMNS, SKIN, Patches
from pxl.analysis.scorers import Features, log_odds
from pxl.color.oklab import Floats

_CLOTHES = [PARTS.index(part) for part in ("hair", "hat", "shirt", "legs", "shoes")]


def kind_features(pieces: Patches, kinds: Floats) -> Features:
    """A row for each figure. `kinds` is the network's own guess, which a face and a whole set of parts bear out."""
    mosaic, figure = pieces.mosaic, pieces.any_of(pieces.mosaic.figure)
    _, top, _, bottom = pieces.sides
    alike = number_rows(number_rows(figure, pieces.color), top, bottom - top)
    eye = pieces.beliefs[:, EYE]
    best_eye, best_pair = np.zeros((2, len(kinds)))
    np.maximum.at(best_eye, figure, eye)
    np.maximum.at(best_pair, figure, means(alike, eye)[alike] * (np.bincount(alike)[alike] == 2))
    parts = pieces.beliefs[:, PART_COLUMNS]
    shares = means(figure, parts, pieces.size)
    surest = np.zeros((len(kinds), len(PARTS)))
    np.maximum.at(surest, figure, parts * np.minimum(1, pieces.size / 3)[:, None])
    width, height = np.array([(box.width, box.height) for box in mosaic.boxes]).T
    return {
        "kind": log_odds(kinds),
        "best eye, best pair": log_odds(np.column_stack([best_eye, best_pair])),
        "eye pixels": np.log1p(sums(figure, eye * pieces.size)) / 2,
        "surest skin": log_odds(surest[:, SKIN]),
        "surest clothes": surest[:, _CLOTHES],
        "skin, no part": shares[:, [SKIN, OTHER]],
        "sureness": means(figure, parts.max(1), pieces.size),
        "upright": np.log(height / width),
        "solid": mosaic.figure_size / (width * height),
    }
