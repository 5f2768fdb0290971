"""What survives shrinking, beside other methods, on any folder of PNG sprites.

Usage: python tests/benchmarks/scaling.py FOLDER [--sheet OUT.png] [--kopf]

Details are those of FOLDER/labels.json, {file: {details: [{pixels: [[x, y], ...]}]}}, if there is one, and otherwise
the anchors that pxl infers, which favours pxl. The published methods need `pip install scalerack`.
"""

import argparse
import json
import time
import warnings
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import pxl
from pxl.color.oklab import distances
from pxl.formats.images import pixels_of
from pxl.transforms.scale.methods import scaled_size

CORNERS = np.ones((3, 3))


def published(name):
    """A method of scalerack, with its result snapped back to the sprite's own colours."""
    import scalerack

    def method(source, size):
        result = pixels_of(getattr(scalerack, name)(Image.fromarray(source), width=size[0], height=size[1]))
        colors = np.unique(source.reshape(-1, 4), axis=0)
        return colors[distances(result, colors).argmin(1)].reshape(result.shape)

    return method


def methods(with_kopf):
    found = {"nearest": lambda source, size: np.array(Image.fromarray(source).resize(size, Image.Resampling.NEAREST))}
    if find_spec("scalerack"):
        found["vector median"] = published("vector_median")
        found |= {"Kopf et al.": published("content_adaptive_downscale")} if with_kopf else {}
    return found | {"pxl": lambda source, size: pxl.scale(source, to=size).drawings[0].pixels}


def details_of(file, source, labels):
    if labels is not None:
        return [np.array(detail["pixels"])[:, ::-1] for detail in labels.get(file.name, {}).get("details", [])]
    drawing = pxl.load(source)
    anchors = [index for index, token in enumerate(drawing.tokens) if token.role is pxl.Role.ANCHOR]
    parts, count = ndimage.label(np.isin(drawing.token_map, anchors), CORNERS)
    return [np.argwhere(parts == number + 1) for number in range(count)]


def survivors(source, result, details):
    """A detail survives if one of its colours shows near its place, in a patch of its own of no more than its size."""
    zoom, claimed = np.divide(result.shape[:2], source.shape[:2]), set()
    for places in details:
        near = np.zeros(result.shape[:2], bool)
        near[tuple(((places + 0.5) * zoom).astype(int).T)] = True
        near, kept = ndimage.binary_dilation(near, CORNERS), False
        for color in np.unique(source[tuple(places.T)], axis=0):
            before, after = (ndimage.label((image == color).all(-1))[0] for image in (source, result))
            size = np.isin(before, before[tuple(places.T)][before[tuple(places.T)] > 0]).sum()
            for patch in np.unique(after[near & (after > 0)]):
                if not kept and (after == patch).sum() <= size + 1 and (*color, patch) not in claimed:
                    claimed.add((*color, patch))
                    kept = True
        yield kept


def rim_colors(image):
    painted = image[..., 3] > 0
    return {*map(tuple, image[painted & ndimage.binary_dilation(~painted)])}


def marks(source, result, details):
    before, after = source[..., 3] > 0, result[..., 3] > 0
    found = {"details": list(survivors(source, result, details))}
    found["outlines"] = [rim_colors(result) <= rim_colors(source)] * (len(rim_colors(source)) == 1)
    found["whole"] = [0 < ndimage.label(after, CORNERS)[1] <= ndimage.label(before, CORNERS)[1]]
    found["symmetry"] = [np.array_equal(result, result[:, ::-1])] * np.array_equal(source, source[:, ::-1])
    return found


def save_sheet(rows, path):
    sheet = Image.new("RGBA", (104 * len(rows[0]), 104 * len(rows)), (128, 134, 146, 255))
    for y, row in enumerate(rows):
        for x, pixels in enumerate(row):
            zoom = max(1, 96 // max(pixels.shape[:2]))
            sheet.alpha_composite(Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1)), (104 * x, 104 * y))
    sheet.save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheet", type=Path, help="write each source beside its results")
    parser.add_argument("--kopf", action="store_true", help="add Kopf, Shamir and Peers: seconds a sprite")
    options = parser.parse_args()
    warnings.simplefilter("ignore", pxl.PxlWarning)
    labelled = options.folder / "labels.json"
    labels = json.loads(labelled.read_text()) if labelled.exists() else None
    sources = {file: pixels_of(Image.open(file)) for file in sorted(options.folder.glob("*.png"))}
    details = {file: details_of(file, source, labels) for file, source in sources.items()}
    rows = {file: [source] for file, source in sources.items()}
    for factor in (0.75, 0.5):
        for name, method in methods(options.kopf).items():
            tally, spent = defaultdict(list), 0
            for file, source in sources.items():
                start = time.process_time()
                rows[file].append(method(source, scaled_size(source.shape[1::-1], factor)))
                spent += time.process_time() - start
                for key, values in marks(source, rows[file][-1], details[file]).items():
                    tally[key] += values
            figures = "  ".join(f"{key} {sum(values)}/{len(values)}" for key, values in tally.items())
            print(f"x{factor:<5}{name:<15}{figures}  {1000 * spent / len(sources):.1f} ms a sprite")
    if options.sheet:
        save_sheet(list(rows.values()), options.sheet)


if __name__ == "__main__":
    main()
