"""Gives an example the proportions, outline and pose that another artist might have drawn."""

from itertools import pairwise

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

EYE, OUTLINE = part_bits("eye"), part_bits("outline")


def _padded(canvas: Canvas, margin: int) -> Canvas:
    larger = np.zeros((canvas.shape[0] + 2 * margin, canvas.shape[1] + 2 * margin, CHANNELS), np.int16)
    larger[margin:-margin, margin:-margin] = canvas
    return larger


def _rows(canvas: Canvas, factor: float, rng: Generator) -> NDArray[np.intp]:
    """The rows for a new height. As an artist would, drop or repeat those that are most like their neighbours."""
    height = len(canvas)
    wanted = max(1, round(height * factor))
    light = canvas[..., RGB] @ LUMA + canvas[..., ALPHA]
    change = abs(np.diff(light, axis=0, prepend=0, append=0)).sum(axis=1)
    worth = np.minimum(change[:-1], change[1:]) / (change.mean() + 1) + rng.uniform(0, 0.5, height)
    worth += (canvas[..., PART] == EYE).any(axis=1) + (canvas[..., DETAIL] == YES).any(axis=1) / 2
    fewer = min(wanted, height) if wanted <= height else wanted % height
    edges = np.linspace(0, height, fewer + 1).round().astype(int)
    if wanted <= height:
        return np.array([start + worth[start:end].argmax() for start, end in pairwise(edges)])
    repeats = np.full(height, wanted // height)
    repeats[[start + worth[start:end].argmin() for start, end in pairwise(edges)]] += 1
    return np.arange(height).repeat(repeats)


def resized(canvas: Canvas, down: float, across: float, rng: Generator) -> Canvas:
    canvas = canvas[_rows(canvas, down, rng)]
    turned = canvas.swapaxes(0, 1)
    half = len(turned) // 2
    if not half:
        return canvas
    # Both halves change alike, so what was symmetric stays so.
    left = _rows(turned[:half], across, rng)
    middle = np.arange(half, len(turned) - half)
    return canvas[:, np.concatenate([left, middle, len(turned) - 1 - left[::-1]])]


def neck_row(canvas: Canvas) -> int | None:
    """The first row in which there is more shirt than head."""
    parts = canvas[..., PART] & ~OUTLINE
    head = np.isin(parts, [part_bits(part) for part in ("skin", "hair", "hat", "eye")]).sum(axis=1)
    rows = ((parts == part_bits("shirt")).sum(axis=1) > head).nonzero()[0]
    return int(rows[0]) if len(rows) and 4 <= rows[0] < len(canvas) - 2 else None


def joined(head: Canvas, body: Canvas) -> Canvas:
    """The head above the body, with the middle of its last row over the middle of the body's first."""
    middles = [round(np.median(row[:, ALPHA].nonzero()[0])) if row[:, ALPHA].any() else len(row) // 2
               for row in (head[-1], body[0])]  # fmt: skip
    head_left, body_left = (max(middles) - middle for middle in middles)
    width = max(head_left + head.shape[1], body_left + body.shape[1])
    whole = np.zeros((len(head) + len(body), width, CHANNELS), np.int16)
    whole[: len(head), head_left : head_left + head.shape[1]] = head
    whole[len(head) :, body_left : body_left + body.shape[1]] = body
    return whole


def reproportioned(canvas: Canvas, height: float, rng: Generator) -> Canvas:
    """About this high. The smaller a figure, the larger its head."""
    neck = neck_row(canvas)
    factor, stout = height / len(canvas), rng.uniform(0.9, 1.25)
    if neck is None:
        return resized(canvas, factor, factor * stout, rng)
    head_share = rng.uniform(0.4, 0.68) if height < 20 else rng.uniform(0.25, 0.6)
    head_factor = min(
        1.5, (head_share * height / neck * factor) ** 0.5 if rng.random() < 0.5 else head_share * height / neck
    )
    body_factor = min(1.5, max(3, height - head_factor * neck) / (len(canvas) - neck))
    head = resized(canvas[:neck], head_factor, head_factor * stout, rng)
    return joined(head, resized(canvas[neck:], body_factor, (factor * body_factor) ** 0.5 * stout, rng))


def stretched(canvas: Canvas, rng: Generator) -> Canvas:
    """Three bands of rows, each made higher or lower."""
    cuts = np.sort(rng.choice(np.arange(1, len(canvas)), 2, replace=False))
    return np.concatenate([band[_rows(band, rng.uniform(0.7, 1.35), rng)] for band in np.split(canvas, cuts)])


def leaning(canvas: Canvas, rng: Generator) -> Canvas:
    """Rows slide sideways, as in a stride or a lunge."""
    height, width = canvas.shape[:2]
    slide = np.interp(np.arange(height), [0, height / 2, height], rng.normal(0, height / 14, 3))
    slide = (slide - slide.min()).round().astype(int)
    moved = np.zeros((height, width + slide.max(), CHANNELS), np.int16)
    moved[np.arange(height)[:, None], np.arange(width) + slide[:, None]] = canvas
    return moved


def without_outline(canvas: Canvas) -> Canvas:
    canvas = _padded(canvas, 1)
    painted = canvas[..., ALPHA] > 0
    outline = rim(painted) & (canvas[..., TONE] == tone_bits("outline"))
    if outline.sum() > 0.6 * painted.sum():
        return canvas
    return np.where(outline[..., None], 0, canvas)


def outlined(canvas: Canvas, rng: Generator) -> Canvas:
    """One ink in place of the figure's own outlines: over its rim if that is dark, and else around it."""
    canvas = _padded(canvas, 2)
    painted = canvas[..., ALPHA] > 0
    light = canvas[..., RGB] @ LUMA
    has_outline = light[rim(painted)].mean() < 0.7 * light[painted].mean()
    ink = rim(painted) if has_outline else grow(painted, corners=rng.random() < 0.25) & ~painted
    if rng.random() < 0.08:
        ink |= grow(painted | ink) & ~painted
    ink |= canvas[..., PART] == OUTLINE
    if rng.random() < 0.6:
        ink |= canvas[..., TONE] == tone_bits("outline")
    if rng.random() < 0.25:
        ink[1:] |= _chin(canvas)
    color = rng.uniform(0, 1, 3) * [70, 50, 70] * rng.choice([0, 0.5, 1])
    if rng.random() < 0.1:  # Some outlines are white, as on a sticker, or bright.
        color = 255 - color * rng.choice([0, 3])
    canvas[ink & (canvas[..., PART] != EYE)] = *color, 255, OUTLINE, tone_bits("outline"), NO, 0
    return canvas


def _chin(canvas: Canvas) -> NDArray[np.bool_]:
    """For each row after the first, the pixels of shirt just below the head."""
    parts = canvas[..., PART]
    return (parts[1:] == part_bits("shirt")) & np.isin(parts[:-1], [part_bits("skin"), part_bits("hair")])


def simplify_eyes(canvas: Canvas, rng: Generator) -> None:
    """Make each eye a dot or a bar of the darkest colour."""
    eyes, skin = canvas[..., PART] == EYE, canvas[canvas[..., PART] == part_bits("skin")]
    if not eyes.any() or not len(skin):
        return
    colors = canvas[canvas[..., ALPHA] > 0][:, RGB]
    light = canvas[..., RGB] @ LUMA
    rows = eyes.any(axis=1).nonzero()[0]
    columns = (eyes & (light <= np.median(light[eyes]))).any(axis=0)
    dots = eyes & columns
    dots[: max(0, rows[-1] + 1 - rng.integers(1, 4))] = False
    if dots.any():
        canvas[eyes] = skin[np.argsort(skin[:, RGB] @ LUMA, kind="stable")[len(skin) * 3 // 4]]
        canvas[dots] = *colors[(colors @ LUMA).argmin()], 255, EYE, ANY_TONE, YES, 0


def with_shadow(canvas: Canvas, rng: Generator) -> Canvas:
    """An ellipse on the ground."""
    canvas = _padded(cropped(canvas), 3)
    height, width = canvas.shape[:2]
    ys, xs = np.ogrid[:height, :width]
    reach = ((ys - height + 4) / rng.uniform(1.2, 3)) ** 2 + (
        (2 * xs + 1 - width) / (width * rng.uniform(0.5, 0.9))
    ) ** 2
    shadow = (reach < 1) & (canvas[..., ALPHA] == 0)
    color, alpha = rng.uniform(0, 50, 3), rng.choice([80, 128, 255])
    canvas[shadow] = *color, alpha, part_bits("outline", "other"), ANY_TONE, NO, 0
    return canvas


def holding(canvas: Canvas, thing: Canvas, rng: Generator) -> Canvas:
    """A thing at the figure's side, in front of it or behind."""
    height, width = canvas.shape[:2]
    factor = min(1, height * rng.uniform(0.35, 0.8) / max(thing.shape[:2]))
    thing = resized(thing, factor, factor, rng)
    margin = max(thing.shape[:2])
    canvas = _padded(canvas, margin)
    top = margin + int(height * rng.uniform(0.5, 0.7)) - len(thing) // 2
    left = margin + int(width * rng.uniform(-0.1, 0.1)) - thing.shape[1] // 2
    place = canvas[top : top + len(thing), max(0, left) : max(0, left) + thing.shape[1]]
    shown = (thing[..., ALPHA] > 0) & ((place[..., ALPHA] == 0) | (rng.random() < 0.5))
    place[shown] = thing[shown]
    place[shown, PART] = np.where(thing[shown, PART] == OUTLINE, OUTLINE, part_bits("item"))
    place[shown, DETAIL] = MAYBE
    place[shown, MATERIAL] = 0
    return canvas


def scrap_of(canvas: Canvas, rng: Generator) -> Canvas:
    """A faceless part of a figure, turned and mirrored: a thing in the style of a pack that may have none."""
    eye_rows = (canvas[..., PART] == EYE).any(axis=1).nonzero()[0]
    top = neck_row(canvas) or (eye_rows[-1] + 1 if len(eye_rows) else 0)
    scrap = np.rot90(canvas[min(top, len(canvas) - 1) :], rng.integers(1, 4))
    scrap = np.concatenate([scrap, scrap[:, ::-1]], axis=1) if scrap.shape[1] < len(scrap) else scrap.copy()
    if rng.random() < 0.4:
        scrap = np.concatenate([scrap[::-1], scrap[len(scrap) // 2 :]])
    painted = scrap[..., ALPHA] > 0
    scrap[painted, PART] = np.where(scrap[painted, PART] == OUTLINE, OUTLINE, BODY | OUTLINE)
    scrap[painted, DETAIL] |= NO
    return cropped(scrap)


def tile_of(canvas: Canvas, rng: Generator) -> Canvas:
    """A full square of a figure's texture, which stands for a tile or a piece of background."""
    side = rng.choice([8, 16, 16, 16, 16, 24, 32, 40])
    height, width = canvas.shape[:2]
    top, left = rng.integers(height // 2, height), rng.integers(width // 3, width // 2 + 1)
    patch = canvas[top : top + rng.integers(3, 12), left : left + rng.integers(3, 12)]
    tile = np.pad(patch, ((0, side), (0, side), (0, 0)), rng.choice(["wrap", "symmetric"]))[:side, :side]
    colors = canvas[canvas[..., ALPHA] > 0]
    tile[tile[..., ALPHA] == 0] = colors[rng.integers(len(colors))]
    if rng.random() < 0.4:  # Grain, as in a photo.
        tile[..., RGB] = (tile[..., RGB] + rng.normal(0, rng.choice([4, 20, 90]), (side, side, 3))).clip(0, 255)
    tile[..., ALPHA:MATERIAL] = 255, BODY | OUTLINE, ANY_TONE, NO
    return tile
