"""Values that belong to a drawing's pixels, brought to the size of a scaled copy."""

import numpy as np

from pxl.semantics.drawing import Drawing, Pixels


def followed(values: Pixels, original: Drawing, scaled: Drawing) -> Pixels:
    """Each pixel of `scaled` gets the value at the nearest pixel of `original` that has the same token.

    A scaler moves eyes and redraws outlines, so the value straight under a pixel may be that of another part.
    """
    (width, height), (across, down) = original.size, scaled.size
    # The centre of each column and row of the result, counted in the original's pixels.
    xs = (2 * np.arange(across) + 1) * width / (2 * across)
    ys = (2 * np.arange(down) + 1) * height / (2 * down)
    under = np.ix_(ys.astype(int), xs.astype(int))
    result: Pixels = values[under]

    numbers: dict[str, int] = {}
    old, new = _token_numbers(original, numbers), _token_numbers(scaled, numbers)
    is_moved = old[under] != new
    for number in np.unique(new[is_moved]):
        from scipy.spatial import KDTree

        # A colour that was added in a touch-up takes the nearest pixel that is drawn at all.
        sources = np.argwhere(old == number if number in old else old >= 0)
        if len(sources):
            rows, columns = np.nonzero(is_moved & (new == number))
            _, nearest = KDTree(sources + 0.5).query(np.column_stack([ys[rows], xs[columns]]))
            result[rows, columns] = values[tuple(sources[nearest].T)]
    return result


def _token_numbers(drawing: Drawing, numbers: dict[str, int]) -> np.ndarray:
    """Its token map, in numbers that mean the same name in every drawing. A clear pixel is -1."""
    own = [numbers.setdefault(token.name, len(numbers)) for token in drawing.tokens]
    return np.asarray(np.array([*own, -1])[drawing.token_map])
