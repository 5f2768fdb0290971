"""Makes up the back and the side of a character that was only drawn from the front.

They are crude. But they teach, in every style, that what the front shows decides a view with no face.
"""

import numpy as np
from canvases import ALPHA, BODY, DETAIL, NO, PART, TONE, YES, Canvas, part_bits, tone_bits
from numpy.random import Generator
from numpy.typing import NDArray
from reshapings import neck_row

from pxl.geometry.mask import rim

Mask = NDArray[np.bool_]
FACE = part_bits("skin", "eye", "mouth")


def turned(canvas: Canvas, rng: Generator) -> Canvas:
    """The front, the back and the side. A figure with no clear head is returned as it is."""
    front, neck = canvas[0], neck_row(canvas)
    if neck is None:
        return canvas
    back = _back(front, neck, rng)
    if back is None:
        return canvas
    return np.array([front, back[:, ::-1], _side(front, back, neck, rng)])


def _showing(view: Canvas, part: str) -> Mask:
    """The pixels of a part, without its outline."""
    return (view[..., PART] & BODY == part_bits(part)) & (view[..., TONE] != tone_bits("outline")) & ~rim(_body(view))


def _body(view: Canvas) -> Mask:
    return view[..., ALPHA] > 0


def _between(mask: Mask) -> Mask:
    """In each row, the pixels from the mask's first to its last."""
    return np.maximum.accumulate(mask, axis=1) & np.maximum.accumulate(mask[:, ::-1], axis=1)[:, ::-1]


def _cover(view: Canvas, where: Mask, source: Mask, rng: Generator) -> None:
    """Paint with the texture of the source, running up and down it along the nearest column that has some."""
    ys, xs = where.nonzero()
    source_xs, source_ys = source.T.nonzero()
    columns, starts, lengths = np.unique(source_xs, return_index=True, return_counts=True)
    if not len(columns):
        return
    column = abs(xs[:, None] - columns).argmin(axis=1)
    length = lengths[column]
    step = (ys - source_ys[starts[column]]) // rng.integers(1, 4) % (2 * length)
    chosen = starts[column] + np.minimum(step, 2 * length - 1 - step)
    view[ys, xs] = view[source_ys[chosen], source_xs[chosen]]
    view[ys, xs, DETAIL] = NO


def _back(front: Canvas, neck: int, rng: Generator) -> Canvas | None:
    back = front.copy()
    rows = np.arange(len(front))[:, None]
    inside = _body(front) & ~rim(_body(front))
    skin, hair, hat, shirt, cloak = (_showing(front, part) for part in ("skin", "hair", "hat", "shirt", "cloak"))
    face = (front[..., PART] & FACE > 0) & (front[..., PART] & BODY & ~FACE == 0) & (rows < neck)
    face_rows = (skin & face).any(axis=1).nonzero()[0]
    head = _between(face | ((hair | hat) & (rows < neck))) & inside & (front[..., PART] != part_bits("item"))
    head &= ~(hair | hat)
    crown = hair & (rows < neck)
    is_hooded = len(face_rows) and (hat & (rows > face_rows.mean())).sum() > 3
    if hat.sum() > 3 and (is_hooded or not len(face_rows)):
        _cover(back, head | crown, hat, rng)
    elif crown.sum() > 5:
        nape = rng.choice([0, 0, 1, 2]) if skin.any() else 0
        _cover(back, head & (rows >= neck - nape), skin, rng)
        _cover(back, head & (rows < neck - nape), crown, rng)
    elif skin.sum() > 5:
        _cover(back, head, skin & (front[..., DETAIL] != YES), rng)
    else:
        return None

    chest = _between(shirt) & inside & (rows >= neck) & ~shirt
    _cover(back, chest & (skin | hair | (rng.random() < 0.3)), shirt, rng)
    if cloak.sum() > 3:
        _cover(back, _between(cloak) & inside & (rows >= neck), cloak, rng)
    if crown.sum() > 5 and not is_hooded and rng.random() < (0.85 if hair[neck:].sum() > 2 else 0.25):
        _cover(back, _tresses(head | crown, neck, rng) & _body(front), crown, rng)
    return back


def _tresses(head: Mask, neck: int, rng: Generator) -> Mask:
    """Long hair or a tail of it, which tapers down the back."""
    ys, xs = np.ogrid[: len(head), : head.shape[1]]
    columns = head.any(axis=0).nonzero()[0]
    length = (len(head) - neck) * rng.uniform(0.15, 0.75)
    half_width = (np.ptp(columns) + 1) / 2 * rng.uniform(0.3, 1)
    across, down = abs(xs - (columns[0] + columns[-1]) / 2) / half_width, np.maximum(0, ys - neck) / length
    power = rng.choice([1.5, 2, 4])
    return (across**power + down**power <= 1) & (ys >= neck - 2)


def _side(front: Canvas, back: Canvas, neck: int, rng: Generator) -> Canvas:
    """The left of the back beside the right of the front, with the middle of the body left out."""
    width = front.shape[1]
    side = np.zeros_like(front)
    middle = int(np.median(_body(front[:neck]).nonzero()[1]))
    cut = max(0, middle + rng.integers(-1, 2))
    side[:neck] = np.concatenate([back[:neck, :cut], front[:neck, cut:]], axis=1)
    lost = min(int(width * rng.uniform(0.05, 0.2)), middle, width - middle)
    side[neck:, lost : width - lost] = np.concatenate([back[neck:, : middle - lost], front[neck:, middle + lost :]], 1)
    return side
