"""Makes up the larger drawing from which an artist might have made a real sprite.

The scaler learns to get from the made-up drawing back to the real one, so it only ever learns to draw real pixel art.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage
from skimage.morphology import skeletonize

from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits, Ints, grow, with_margin
from pxl.transforms.scale.network import LOOK_CHANNELS, Features
from pxl.transforms.scale.projection import Projection
from pxl.transforms.scale.scale2x import doubled

LIGHT, ALPHA, INK, ANCHOR = 0, 3, LOOK_CHANNELS, LOOK_CHANNELS + 1  # Columns of the traits.
LINE_CONTRAST = 14  # In traits, where black to white is about 165.


class Picture(NamedTuple):
    image: Ints  # The layer of each pixel, or -1.
    traits: Features  # A row for each layer, and a last one for nothing.

    @property
    def light(self) -> NDArray[np.int16]:
        return self.traits[self.image, LIGHT].astype(np.int16)


def larger_drawing(real: Picture, projection: Projection, donor: Picture, rng: Generator) -> Picture:
    """A source that `projection` maps onto the real sprite. Its texture is taken from the `donor`."""
    xs, ys = _warped_places(projection, rng)
    if rng.random() < 1 / projection.zoom - 1:
        xs, ys = _with_slim_limbs(real, xs, ys, rng)
    image, is_line = _redrawn(real, xs, ys, rng)
    picture = Picture(image, real.traits)
    # The more room a drawing has, the more it shows that a smaller one must leave out.
    room = min(1.5, 1 / projection.zoom - 1)
    is_fill = (image >= 0) & ~is_line & (real.traits[image, ANCHOR] == 0)
    if rng.random() < 0.8 * room:
        picture = _with_texture(picture, is_fill, donor, room, rng)
    for _ in range(rng.poisson(1.2 * room**2)):
        picture = _with_borders(picture, image, is_fill, rng)
    if rng.random() < 0.6 * room and is_line.any():
        picture = _with_seams(picture, image, is_fill, np.bincount(image[is_line]).argmax(), rng)
    if rng.random() < 0.4 * room + 0.1:
        picture = _with_blends(picture, rng)
    return picture


def _warped_places(projection: Projection, rng: Generator) -> tuple[Floats, Floats]:
    """Where each pixel of the source lies in the real sprite. Nothing in a larger drawing is quite in line with it."""
    ys, xs = np.indices(projection.source_size[::-1]) + 0.5
    reach = rng.uniform(0.05, 0.5)
    warped = []
    for places in projection.to_result(xs, ys):
        noise = ndimage.gaussian_filter(rng.normal(size=xs.shape), rng.uniform(0.8, 3) / projection.zoom, truncate=2)
        warped.append(places + reach * np.tanh(noise / noise.std()) + reach * rng.uniform(-0.6, 0.6))
    return warped[0], warped[1]


def _with_slim_limbs(real: Picture, xs: Floats, ys: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """In a small sprite, a blade is wider than it should be, so that its colour has room within its outline."""
    painted = real.image >= 0
    is_thin = painted & ~ndimage.binary_opening(painted, np.ones((4, 4)), border_value=1)
    is_thin &= grow(is_thin & ~grow(~painted), corners=True)
    slopes = np.gradient(ndimage.gaussian_filter(is_thin.astype(float), 1))
    down, across = (ndimage.map_coordinates(slope, [ys - 0.5, xs - 0.5], order=1) for slope in slopes)
    strength = rng.uniform(0.5, 2.2)
    return xs - strength * across, ys - strength * down


def _redrawn(real: Picture, xs: Floats, ys: Floats, rng: Generator) -> tuple[Ints, Bits]:
    """The sprite with smooth contours, and with its lines one pixel thin. Also returns where those lie."""
    dark, bright = _lines(real, rng)
    kinds = np.where(dark, 1, np.where(bright, 2, 0))
    # A line is a label of its own, so that it keeps apart from a patch of the same colour.
    labels = ((real.image + 1) * 3 + kinds).astype(np.int32)
    labels = labels[doubled(labels)]
    found, corners, weights = _likeliest(labels, 2 * xs - 0.5, 2 * ys - 0.5)
    image = found // 3 - 1
    is_line = np.zeros(image.shape, bool)
    for kind in (2, 1):
        shares = weights * (corners % 3 == kind)
        line = shares.sum(axis=0) > 0.42
        line_layers = np.take_along_axis(corners, shares.argmax(axis=0)[None], 0)[0] // 3 - 1
        thin = _thinned(line, rng) & (line_layers >= 0)
        wide = (found % 3 == kind) | thin
        if wide.any() and not wide.all():
            nearest = ndimage.distance_transform_edt(wide, return_distances=False, return_indices=True)
            image = np.where(thin, line_layers, image[nearest[0], nearest[1]])
            is_line |= thin
    return image.astype(np.int32), is_line & (image >= 0)


def _lines(real: Picture, rng: Generator) -> tuple[Bits, Bits]:
    """The dark lines, and the bright ones. Only some of these stay thin in a larger drawing."""
    painted = real.image >= 0
    light = with_margin(np.where(painted, real.light, 127).astype(np.int16), 127)
    own = light[1:-1, 1:-1]
    pairs = (light[:-2, 1:-1], light[2:, 1:-1]), (light[1:-1, :-2], light[1:-1, 2:])
    dark = np.any([np.minimum(one, other) > own + LINE_CONTRAST for one, other in pairs], axis=0) & painted
    # Where lines meet, a pixel is a line only by its colour.
    count = len(real.traits)
    share = np.bincount(real.image[dark], minlength=count) / np.bincount(real.image[painted], minlength=count).clip(1)
    is_line_color = (share > 0.55)[real.image] & painted
    is_patch = ndimage.binary_opening(is_line_color, np.ones((2, 2))) & ~grow(~painted)
    dark = (dark | is_line_color) & ~is_patch

    light = with_margin(np.where(painted, real.light, -127).astype(np.int16), -127)
    pairs = (light[:-2, 1:-1], light[2:, 1:-1]), (light[1:-1, :-2], light[1:-1, 2:])
    bright = np.any([np.maximum(one, other) < own - LINE_CONTRAST for one, other in pairs], axis=0) & painted
    stays_thin = rng.random(count)[real.image]
    is_anchor = real.traits[real.image, ANCHOR] > 0
    dark &= np.where(is_anchor, stays_thin < 0.4, is_line_color | (stays_thin < 0.75)) & (rng.random() < 0.95)
    return dark, bright & ~dark & (stays_thin < 0.4)


def _likeliest(labels: Ints, xs: Floats, ys: Floats) -> tuple[Ints, Ints, Floats]:
    """The label with the most weight among the four pixels round each place, those four, and their weights."""
    left, top = np.floor(xs).astype(int), np.floor(ys).astype(int)
    corners, weights = [], []
    for row, column in ((top, left), (top, left + 1), (top + 1, left), (top + 1, left + 1)):
        corners.append(labels[row.clip(0, labels.shape[0] - 1), column.clip(0, labels.shape[1] - 1)])
        weights.append((1 - abs(xs - column)) * (1 - abs(ys - row)))
    four, shares = np.array(corners), np.array(weights)
    totals = ((four[:, None] == four) * shares).sum(axis=1)
    return np.take_along_axis(four, totals.argmax(axis=0)[None], 0)[0], four, shares


def _thinned(line: Bits, rng: Generator) -> Bits:
    """A skeleton leans towards one corner, so the picture is flipped at random round it."""
    flip = np.s_[:: rng.choice((-1, 1)), :: rng.choice((-1, 1))]
    return skeletonize(line[flip].copy())[flip]


def _shaded(picture: Picture, where: Bits, change: float, rng: Generator) -> Picture:
    """Give these pixels a lighter or darker shade: one that the picture has, if it is near, or else a new one."""
    traits = picture.traits[:-1].astype(np.int16)
    used = np.unique(picture.image[where])
    wanted = traits[used]
    wanted[:, LIGHT] = (wanted[:, LIGHT] + change).clip(-79, 86)
    wanted[:, 1:3] += rng.integers(-6, 7, (len(used), 2))
    apart = abs(wanted[:, None, :LOOK_CHANNELS] - traits[:, :LOOK_CHANNELS]).sum(axis=2) + 999 * (traits[:, ANCHOR] > 0)
    apart[np.arange(len(used)), used] = 999
    is_near = apart.min(axis=1) < rng.uniform(0.3, 1.3) * abs(change)
    shades = np.where(is_near, apart.argmin(axis=1), len(traits) + (~is_near).cumsum() - 1)
    image = picture.image.copy()
    image[where] = shades[used.searchsorted(image[where])]
    table = np.vstack([traits, wanted[~is_near], picture.traits[-1:]])
    return Picture(image, table.clip(-127, 127).astype(np.int8))


def _with_texture(picture: Picture, is_fill: Bits, donor: Picture, room: float, rng: Generator) -> Picture:
    """Creases, strands and glints, as the donor's artist drew them at the source's own size."""
    painted = donor.image >= 0
    light = donor.light.astype(np.float32)
    painted_around = ndimage.uniform_filter(painted.astype(np.float32), 3)
    around = ndimage.uniform_filter(light * painted, 3) / painted_around.clip(0.1)
    relief = (light - around) * ~grow(~painted)
    relief = relief[np.ix_(painted.any(axis=1), painted.any(axis=0))]
    height, width = picture.image.shape
    rows, columns = np.arange(height) + rng.integers(99), np.arange(width) + rng.integers(99)
    relief = relief[rows[:, None] % relief.shape[0], columns % relief.shape[1]]
    is_textured = is_fill & (rng.random(len(picture.traits)) < 0.45 + 0.4 * room)[picture.image]
    least = rng.uniform(4, 16)
    depth = rng.uniform(8, 30)
    picture = _shaded(picture, is_textured & (relief > least), depth, rng)
    picture = _shaded(picture, is_textured & (relief < -least) & (relief > -2.5 * least), -depth, rng)
    return _shaded(picture, is_textured & (relief <= -2.5 * least), -depth * rng.uniform(1, 3), rng)


def _with_borders(picture: Picture, plain: Ints, is_fill: Bits, rng: Generator) -> Picture:
    """A line or a band of shade along one side of some colours, for which the small sprite has no room."""
    beside = np.roll(plain, rng.choice((-1, 1)), rng.integers(2))
    is_chosen = (rng.random(len(picture.traits)) < 0.35)[plain]
    change = rng.choice((-60, -35, -18, -18, 18, 25)) * rng.uniform(0.6, 1.3)
    looks = picture.traits[:, :LOOK_CHANNELS].astype(np.int16)
    contrast = abs(looks[plain] - looks[beside]).sum(axis=2)
    where = is_fill & is_chosen & (contrast > 25)
    if change < -30:  # A second dark line is never drawn along the first.
        where &= np.roll(is_fill, 1, 0) & np.roll(is_fill, -1, 0) & np.roll(is_fill, 1, 1) & np.roll(is_fill, -1, 1)
    return _shaded(picture, where, change, rng)


def _with_seams(picture: Picture, plain: Ints, is_fill: Bits, ink: np.intp, rng: Generator) -> Picture:
    """Lines of ink round some materials, where the small sprite lets the colours meet."""
    looks = picture.traits[:, :LOOK_CHANNELS].astype(np.int16)
    chosen = rng.choice(plain[is_fill]) if is_fill.any() else -1
    is_material = (abs(looks - looks[chosen]).sum(axis=1) < rng.uniform(15, 70))[plain]
    seams = is_fill & ~is_material & grow(is_fill & is_material)
    if rng.random() < 0.5:  # They stop short of the lines that are there.
        seams &= ~grow(~is_fill)
    return Picture(np.where(seams, ink, picture.image), picture.traits)


def _with_blends(picture: Picture, rng: Generator) -> Picture:
    """Anti-aliasing: some pixels at the steps of a contour lie between the two colours."""
    image, axis = picture.image.copy(), rng.integers(2)
    other = np.roll(image, rng.choice((-1, 1)), axis)
    is_step = (np.roll(image, 1, 1 - axis) == other) | (np.roll(image, -1, 1 - axis) == other)
    is_anchor = picture.traits[image, ANCHOR] > 0
    where = (image >= 0) & (other >= 0) & (other != image) & is_step & ~is_anchor
    where &= rng.random(image.shape) < rng.uniform(0.1, 0.5)
    count = len(picture.traits)
    pairs, image[where] = np.unique(image[where] * count + other[where], return_inverse=True)
    image[where] += count - 1
    blends = picture.traits[pairs // count].astype(np.float32)
    blends[:, :LOOK_CHANNELS] = 0.6 * blends[:, :LOOK_CHANNELS] + 0.4 * picture.traits[pairs % count, :LOOK_CHANNELS]
    return Picture(image, np.vstack([picture.traits[:-1], blends.astype(np.int8), picture.traits[-1:]]))
