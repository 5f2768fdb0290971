"""How often a slipped eye is caught in an image, against the palette of its own import.

    python tests/benchmarks/slips.py FOLDER

In each PNG whose import has a pair, one of the two is moved down a row. Its place gets the commonest colour round it.
"""

import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

import pxl
from pxl.geometry.mask import grow
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace


def outcome(file, scratch):
    [source] = pxl.save(file, scratch / "source.pxl", force=True)
    drawing = load(Workspace(use_project=False), source).drawings[0]
    if not (pair := next((link for link in drawing.relationships if link.type == "paired-with"), None)):
        return None
    pixels, eye = drawing.pixels.copy(), drawing.token_map == drawing.palette.indexes[pair.subject]
    pixels[eye] = Counter(map(tuple, pixels[grow(eye) & ~eye])).most_common(1)[0][0]
    pixels[np.roll(eye, 1, 0)] = drawing.palette.colors[pair.subject]
    Image.fromarray(pixels).save(scratch / "slipped.png")
    rules = {finding.rule for finding in pxl.validate(scratch / "slipped.png", palette=source)}
    return "caught" if rules - {"unchecked"} else "unchecked" if rules else "missed"


if __name__ == "__main__":
    warnings.simplefilter("ignore", pxl.PxlWarning)
    with tempfile.TemporaryDirectory() as folder:
        outcomes = Counter(filter(None, (outcome(file, Path(folder)) for file in Path(sys.argv[1]).glob("*.png"))))
    print(f"{outcomes.total()} sprites have a pair: {dict(outcomes)}")
