"""Gives an example the proportions, outline and pose that another artist might have drawn.

All the views of a canvas change alike.
"""

import numpy as np
from canvases import (
    ALPHA,
    ANY_TONE,
    BODY,
    CHANNELS,
    DETAIL,
    LUMA,
    MATERIAL,
    MAYBE,
    NO,
    PART,
    RGB,
    TONE,
    YES,
    Canvas,
    cropped,
    part_bits,
    tone_bits,
)
from numpy.random import Generator
from numpy.typing import NDArray

from pxl.geometry.mask import grow, rim

EYE, OUTLINE, SHIRT = part_bits("eye"), part_bits("outline"), part_bits("shirt")
HEAD = part_bits("skin", "hair", "hat", "eye", "mouth")


def _padded(canvas: Canvas, margin: int) -> Canvas:
    views, height, width, _ = canvas.shape
    larger = np.zeros((views, height + 2 * margin, width + 2 * margin, CHANNELS), np.int16)
    larger[:, margin:-margin, margin:-margin] = canvas
    return larger


def _strip(canvas: Canvas) -> Canvas:
    """The same pixels as one picture, with each view below the last."""
    return canvas.reshape(-1, *canvas.shape[2:])


def transposed(canvas: Canvas) -> Canvas:
    return canvas.swapaxes(1, 2)


def _rows(canvas: Canvas, factor: float, rng: Generator) -> NDArray[np.intp]:
    """The rows for a new height. As an artist would, drop or repeat those that are most like their neighbours."""
    height = canvas.shape[1]
    wanted = max(1, round(height * factor))
    if wanted % height == 0:
        return np.arange(height).repeat(wanted // height)
    light = np.zeros((height + 2, canvas.shape[2]))
    light[1:-1] = canvas[0, ..., RGB] @ LUMA + canvas[0, ..., ALPHA]
    change = abs(light[1:] - light[:-1]).sum(axis=1)
    worth = np.minimum(change[:-1], change[1:]) / (change.mean() + 1) + rng.uniform(0, 0.5, height)
    worth += (canvas[..., PART] == EYE).any(axis=(0, 2)) + (canvas[0, ..., DETAIL] == YES).any(axis=1) / 2
    # The rows are divided into runs, and one row of each run is kept, or else repeated.
    runs = wanted % height
    run = (2 * np.arange(height) + 1) * runs // (2 * height)
    chosen = np.lexsort((-worth if wanted < height else worth, run))[run.searchsorted(np.arange(runs))]
    repeats = np.full(height, wanted // height)
    repeats[chosen] += 1
    return np.arange(height).repeat(repeats)


def resized(canvas: Canvas, down: float, across: float, rng: Generator) -> Canvas:
    canvas = canvas[:, _rows(canvas, down, rng)]
    width = canvas.shape[2]
    half = width // 2
    if not half:
        return canvas
    # Both halves change alike, so what was symmetric stays so.
    left = _rows(transposed(canvas)[:, :half], across, rng)
    return canvas[:, :, np.concatenate([left, np.arange(half, width - half), width - 1 - left[::-1]])]


def neck_row(canvas: Canvas) -> int | None:
    """The first row of the first view in which there is more shirt than head."""
    parts = canvas[0, ..., PART] & ~OUTLINE
    head = ((parts > 0) & (parts & ~HEAD == 0)).sum(axis=1)
    rows = ((parts == SHIRT).sum(axis=1) > head).nonzero()[0]
    return int(rows[0]) if len(rows) and 4 <= rows[0] < len(parts) - 2 else None


def joined(head: Canvas, body: Canvas) -> Canvas:
    """The head above the body, with the middle of its last row over the middle of the body's first."""
    head_middle, body_middle = _middle(head[0, -1]), _middle(body[0, 0])
    head_left, body_left = max(0, body_middle - head_middle), max(0, head_middle - body_middle)
    neck, width = head.shape[1], max(head_left + head.shape[2], body_left + body.shape[2])
    whole = np.zeros((len(body), neck + body.shape[1], width, CHANNELS), np.int16)
    whole[:, :neck, head_left : head_left + head.shape[2]] = head
    whole[:, neck:, body_left : body_left + body.shape[2]] = body
    return whole


def _middle(row: Canvas) -> int:
    xs = row[:, ALPHA].nonzero()[0]
    return int(xs[len(xs) // 2]) if len(xs) else len(row) // 2


def reproportioned(canvas: Canvas, height: float, rng: Generator) -> Canvas:
    """About this high. The smaller a figure, the larger its head."""
    neck = neck_row(canvas)
    factor, stout = height / canvas.shape[1], rng.uniform(0.9, 1.25)
    if neck is None:
        return resized(canvas, factor, factor * stout, rng)
    head_share = rng.uniform(0.4, 0.68) if height < 20 else rng.uniform(0.25, 0.6)
    head_factor = head_share * height / neck
    if rng.random() < 0.5:
        head_factor = (head_factor * factor) ** 0.5
    head_factor = min(1.5, head_factor)
    body_factor = min(1.5, max(3, height - head_factor * neck) / (canvas.shape[1] - neck))
    head = resized(canvas[:, :neck], head_factor, head_factor * stout, rng)
    return joined(head, resized(canvas[:, neck:], body_factor, (factor * body_factor) ** 0.5 * stout, rng))


def stretched(canvas: Canvas, rng: Generator) -> Canvas:
    """Three bands of rows, each made higher or lower."""
    cuts = np.sort(rng.permutation(canvas.shape[1] - 1)[:2] + 1)
    bands = np.split(canvas, cuts, axis=1)
    return np.concatenate([band[:, _rows(band, rng.uniform(0.7, 1.35), rng)] for band in bands], axis=1)


def leaning(canvas: Canvas, rng: Generator) -> Canvas:
    """Rows slide sideways, as in a stride or a lunge. Here each view goes its own way."""
    views, height, width, _ = canvas.shape
    slides = [np.interp(range(height), [0, height / 2, height], rng.normal(0, height / 14, 3)) for _ in canvas]
    slides = (slides - np.min(slides, axis=1, keepdims=True)).round().astype(int)
    moved = np.zeros((views, height, width + slides.max(), CHANNELS), np.int16)
    for new, old, slide in zip(moved, canvas, slides):
        new[np.arange(height)[:, None], np.arange(width) + slide[:, None]] = old
    return moved


def without_outline(canvas: Canvas) -> Canvas:
    canvas = _padded(canvas, 1)
    strip = _strip(canvas)
    painted = strip[..., ALPHA] > 0
    outline = rim(painted) & (strip[..., TONE] == tone_bits("outline"))
    if outline.sum() <= 0.6 * painted.sum():
        strip[outline] = 0
    return canvas


def outlined(canvas: Canvas, rng: Generator) -> Canvas:
    """One ink in place of the figure's own outlines: over its rim if that is dark, and else around it."""
    canvas = _padded(canvas, 2)
    strip = _strip(canvas)
    painted = strip[..., ALPHA] > 0
    light = strip[..., RGB] @ LUMA
    has_outline = light[rim(painted)].mean() < 0.7 * light[painted].mean()
    ink = rim(painted) if has_outline else grow(painted, corners=rng.random() < 0.25) & ~painted
    if rng.random() < 0.08:
        ink |= grow(painted | ink) & ~painted
    ink |= strip[..., PART] == OUTLINE
    if rng.random() < 0.6:
        ink |= strip[..., TONE] == tone_bits("outline")
    if rng.random() < 0.25:
        ink[1:] |= _chin(strip)
    color = rng.uniform(0, 1, 3) * [70, 50, 70] * rng.choice([0, 0.5, 1])
    if rng.random() < 0.1:  # Some outlines are white, as on a sticker, or bright.
        color = 255 - color * rng.choice([0, 3])
    strip[ink & (strip[..., PART] != EYE)] = *color, 255, OUTLINE, tone_bits("outline"), NO, 0
    return canvas


def _chin(strip: Canvas) -> NDArray[np.bool_]:
    """For each row after the first, the pixels of shirt just below the head."""
    parts = strip[..., PART]
    return (parts[1:] == SHIRT) & np.isin(parts[:-1], [part_bits("skin"), part_bits("hair")])


def simplify_eyes(canvas: Canvas, rng: Generator) -> None:
    """Make each eye a dot or a bar of the darkest colour."""
    skin = canvas[canvas[..., PART] == part_bits("skin")]
    if not len(skin):
        return
    colors = canvas[canvas[..., ALPHA] > 0][:, RGB]
    darkest, height = colors[(colors @ LUMA).argmin()], rng.integers(1, 4)
    cheek = skin[np.argsort(skin[:, RGB] @ LUMA, kind="stable")[len(skin) * 3 // 4]]
    for view in canvas:
        eyes = view[..., PART] == EYE
        if not eyes.any():
            continue
        light = view[..., RGB] @ LUMA
        dots = eyes & (eyes & (light <= np.median(light[eyes]))).any(axis=0)
        dots[: max(0, eyes.any(axis=1).nonzero()[0][-1] + 1 - height)] = False
        if dots.any():
            view[eyes] = cheek
            view[dots] = *darkest, 255, EYE, ANY_TONE, YES, 0


def with_shadow(canvas: Canvas, rng: Generator) -> Canvas:
    """An ellipse on the ground."""
    canvas = _padded(cropped(canvas), 3)
    _, height, width, _ = canvas.shape
    ys, xs = np.ogrid[:height, :width]
    down = (ys - height + 4) / rng.uniform(1.2, 3)
    across = (2 * xs + 1 - width) / (width * rng.uniform(0.5, 0.9))
    shadow = (down**2 + across**2 < 1) & (canvas[..., ALPHA] == 0)
    color, alpha = rng.uniform(0, 50, 3), rng.choice([80, 128, 255])
    canvas[shadow] = *color, alpha, part_bits("outline", "other"), ANY_TONE, NO, 0
    return canvas


def holding(canvas: Canvas, thing: Canvas, rng: Generator) -> Canvas:
    """A thing at the figure's side, in front of it or behind."""
    _, height, width, _ = canvas.shape
    factor = min(1, height * rng.uniform(0.35, 0.8) / max(thing.shape[1:3]))
    thing = resized(thing, factor, factor, rng)[0].copy()
    thing[..., PART] = np.where(thing[..., PART] == OUTLINE, OUTLINE, part_bits("item"))
    thing[..., DETAIL], thing[..., MATERIAL] = MAYBE, 0
    margin = max(thing.shape[:2])
    canvas = _padded(canvas, margin)
    for view in canvas:
        top = margin + int(height * rng.uniform(0.5, 0.7)) - len(thing) // 2
        left = max(0, margin + int(width * rng.uniform(-0.1, 0.1)) - thing.shape[1] // 2)
        place = view[top : top + len(thing), left : left + thing.shape[1]]
        shown = (thing[..., ALPHA] > 0) & ((place[..., ALPHA] == 0) | (rng.random() < 0.5))
        place[shown] = thing[shown]
    return canvas


def scrap_of(canvas: Canvas, rng: Generator) -> Canvas:
    """A faceless part of a figure, turned and mirrored: a thing in the style of a pack that may have none."""
    canvas = cropped(canvas[:1])
    view = canvas[0]
    eye_rows = (view[..., PART] == EYE).any(axis=1).nonzero()[0]
    top = neck_row(canvas) or (eye_rows[-1] + 1 if len(eye_rows) else 0)
    scrap = np.rot90(view[min(top, len(view) - 1) :], rng.integers(1, 4))
    scrap = np.concatenate([scrap, scrap[:, ::-1]], axis=1) if scrap.shape[1] < len(scrap) else scrap.copy()
    if rng.random() < 0.4:
        scrap = np.concatenate([scrap[::-1], scrap[len(scrap) // 2 :]])
    painted = scrap[..., ALPHA] > 0
    scrap[painted, PART] = np.where(scrap[painted, PART] == OUTLINE, OUTLINE, BODY | OUTLINE)
    scrap[painted, DETAIL] |= NO
    return cropped(scrap[None])


def tile_of(canvas: Canvas, rng: Generator) -> Canvas:
    """A full square of a figure's texture, which stands for a tile or a piece of background."""
    side, view = rng.choice([8, 16, 16, 16, 16, 24, 32]), canvas[0]
    height, width = view.shape[:2]
    top, left = rng.integers(height // 2, height), rng.integers(width // 3, width // 2 + 1)
    patch = view[top : top + rng.integers(3, 12), left : left + rng.integers(3, 12)]
    tile = np.pad(patch, ((0, side), (0, side), (0, 0)), rng.choice(["wrap", "symmetric"]))[:side, :side]
    colors = view[view[..., ALPHA] > 0]
    tile[tile[..., ALPHA] == 0] = colors[rng.integers(len(colors))]
    if rng.random() < 0.3:  # Grain, as in a photo.
        tile[..., RGB] = (tile[..., RGB] + rng.normal(0, rng.choice([4, 20, 90]), (side, side, 3))).clip(0, 255)
    tile[..., ALPHA:MATERIAL] = 255, BODY | OUTLINE, ANY_TONE, NO
    return tile[None]
