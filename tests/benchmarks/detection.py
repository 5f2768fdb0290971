"""How often the detectors are right, on sheets laid out at random from a folder of single sprites.

Usage: python tests/benchmarks/detection.py FOLDER [SEED]
A sprite's pack is the part of its file name before the first "_".
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from pxl.analysis import sheets
from pxl.analysis.sheets import Grid
from pxl.formats.images import pixels_of, read_image
from pxl.geometry.mask import Mask

TRIALS = 200
LAYOUTS = [(0, 0)] * 6 + [(0, 1), (0, 1), (1, 1), (0, 2), (1, 2), (2, 2), (4, 4), (8, 0)]


class Maker:
    def __init__(self, folder, seed):
        self.random = np.random.default_rng(seed)
        files = sorted(folder.glob("*.png"))
        self.sprites = [read_image(file).frames[0] for file in files]
        self.packs = defaultdict(list)
        for file, sprite in zip(files, self.sprites):
            if not sprite[..., 3].all():
                self.packs[file.name.split("_")[0]].append(sprite)
        self.figures = [sprite for pack in self.packs.values() for sprite in pack]
        self.tiles = [sprite for sprite in self.sprites if sprite[..., 3].all()]

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def cast(self, count):
        """Different sprites of one pack, in cells that hold the largest."""
        first = self.pick(self.figures)
        pack = next(pack for pack in self.packs.values() if any(sprite is first for sprite in pack))
        fitting = [s for s in pack if all(b / 2 < a <= b for a, b in zip(s.shape[:2], first.shape))]
        return [placed(self.pick(fitting), *first.shape[:2]) for _ in range(count)]

    def poses(self, count):
        """One sprite, mirrored, leaning and bobbing, sometimes in a roomy cell."""
        sprite = self.pick(self.figures)
        room = self.pick([0, 0, 8, 16])
        height, width = (side + room - (side % 8 if room else 0) for side in sprite.shape[:2])
        cells = []
        for _ in range(count):
            pose = np.pad(placed(sprite[:, :: self.pick([1, 1, -1])], height, width), ((1, 1), (1, 1), (0, 0)))
            waist = self.random.integers(height)
            pose[:waist] = np.roll(pose[:waist], self.pick([-1, 0, 1]), 1)
            cells.append(np.roll(pose, self.pick([-1, 0, 0]), 0)[1:-1, 1:-1])
        return cells

    def tileset(self, count):
        side = self.pick([16, 32])
        tiles = [tile[:side, :side] for tile in self.tiles if min(tile.shape[:2]) >= side]
        return [
            np.rot90(self.pick(tiles), self.pick(range(4)))[..., [*self.random.permutation(3), 3]] for _ in range(count)
        ]

    def sheet(self, fill, is_strip=False):
        columns, rows = (self.pick(range(2, 11)), 1) if is_strip else self.random.integers(2, 10, 2).tolist()
        cells, (margin, spacing) = fill(columns * rows), self.pick(LAYOUTS)
        grid = Grid(*cells[0].shape[1::-1], margin, spacing)
        trailing = spacing if self.random.random() < 0.2 and not margin else 0
        width = 2 * margin + columns * (grid.width + spacing) - spacing + trailing
        height = 2 * margin + rows * (grid.height + spacing) - spacing + trailing
        pixels = np.zeros((height, width, 4), np.uint8)
        lengths = [self.pick([columns, self.pick(range(1, columns + 1))]) if row else columns for row in range(rows)]
        for index, cell in enumerate(cells):
            row, column = divmod(index, columns)
            top, left = margin + row * (grid.height + spacing), margin + column * (grid.width + spacing)
            if column < lengths[row]:
                pixels[top : top + grid.height, left : left + grid.width] = cell
        return pixels, grid

    def padded(self):
        """Poses with no gutters, at the top left of a sheet whose sides are powers of two."""
        columns, rows = self.pick(range(4, 16)), self.pick([1, 1, 2, 3])
        cells = self.poses(columns * rows)
        art = np.vstack([np.hstack(cells[row * columns :][:columns]) for row in range(rows)])
        room = [(0, (1 << (side - 1).bit_length()) - side) for side in art.shape[:2]]
        return np.pad(art, [*room, (0, 0)]), Grid(*cells[0].shape[1::-1])

    def props(self):
        """Sprites strewn over a canvas, and the pixels of each."""
        pixels, masks = np.zeros((*self.random.integers(10, 20, 2) * 16, 4), np.uint8), []
        gap = self.pick([2, 4, 8])
        for _ in range(self.pick(range(6, 40))):
            sprite = self.pick(self.figures)[:150, :150]
            top, left = (int(self.random.integers(a - b)) for a, b in zip(pixels.shape, sprite.shape[:2]))
            mask = Mask.of(sprite[..., 3] > 0, left, top)
            if all((mask.box.grown(gap) & other.box).is_empty for other in masks):
                pixels[top:, left:][: len(sprite), : sprite.shape[1]] |= sprite
                masks.append(mask)
        return pixels, masks

    def scene(self):
        side, (columns, rows) = self.pick([16, 32]), self.random.integers(5, 14, 2)
        tiles = [self.pick([t[:side, :side] for t in self.tiles if min(t.shape[:2]) >= side]) for _ in range(4)]
        image = Image.fromarray(np.vstack([np.hstack([self.pick(tiles) for _ in range(columns)]) for _ in range(rows)]))
        for _ in range(6):
            place = tuple(int(self.random.integers(length)) for length in image.size)
            image.alpha_composite(Image.fromarray(self.pick(self.figures)), place)
        return pixels_of(image)


def placed(sprite, height, width):
    cell = np.zeros((height, width, 4), np.uint8)
    cell[height - len(sprite) :, (width - sprite.shape[1]) // 2 :][:, : sprite.shape[1]] = sprite
    return cell


def cuts_alike(pixels, grid, *, but_for_margins=False):
    def drawn(grid):
        boxes = [box for box in sheets.grid_cells(grid, *pixels.shape[1::-1]) if pixels[box.slices].any()]
        return [Mask.of(pixels[box.slices][..., 3] > 0).bits.tolist() for box in boxes] if but_for_margins else boxes

    found = sheets.detect_grid(pixels)
    return found is not None and drawn(found) == drawn(grid)


def key_is_found(maker):
    pixels, key = maker.sheet(maker.cast)[0], (*maker.random.integers(256, size=3).tolist(), 255)
    backed = Image.alpha_composite(Image.new("RGBA", pixels.shape[1::-1], key), Image.fromarray(pixels))
    return sheets.detect_key(pixels_of(backed)) == key


def size_is_found(maker, sprite):
    size = maker.pick(range(2, 9))
    top, left = maker.random.integers(size, size=2)
    return sheets.detect_pixel_size([sprite.repeat(size, 0).repeat(size, 1)[top:, left:]]) == size


def resampled(maker, sprite):
    size = [round(side * factor) for factor in [maker.pick([1.5, 2, 3.3, 4])] for side in sprite.shape[1::-1]]
    return pixels_of(Image.fromarray(sprite).resize(size, maker.pick([Image.BILINEAR, Image.BICUBIC, Image.LANCZOS])))


def main(folder, seed=0):
    maker, trials = Maker(Path(folder), int(seed)), range(TRIALS)
    props = [maker.props() for _ in trials]
    marks = {
        "grid: different sprites": [cuts_alike(*maker.sheet(maker.cast)) for _ in trials],
        "grid: poses of one sprite": [cuts_alike(*maker.sheet(maker.poses)) for _ in trials],
        "grid: strips": [cuts_alike(*maker.sheet(maker.pick([maker.cast, maker.poses]), True)) for _ in trials],
        "grid: opaque tiles": [cuts_alike(*maker.sheet(maker.tileset)) for _ in trials],
        "no grid: single sprites": [not sheets.detect_grid(sprite) for sprite in maker.sprites],
        "no grid: scenes": [not sheets.detect_grid(maker.scene()) for _ in trials],
        "no grid: loose props": [not sheets.detect_grid(pixels) for pixels, _ in props],
        "split: props": [
            m in found for pixels, masks in props for found in [sheets.split_pieces(pixels)] for m in masks
        ],
        "key: sheets": [key_is_found(maker) for _ in trials],
        "no key: single sprites": [not sheets.detect_key(sprite) for sprite in maker.sprites],
        "no key: scenes": [not sheets.detect_key(maker.scene()) for _ in trials],
        "pixel size: enlarged and cropped": [size_is_found(maker, sprite) for sprite in maker.sprites],
        "no pixel size: single sprites": [sheets.detect_pixel_size([sprite]) == 1 for sprite in maker.sprites],
        "pixel art: single sprites": [sheets.looks_like_pixel_art(sprite) for sprite in maker.sprites],
        "pixel art: sheets": [sheets.looks_like_pixel_art(maker.sheet(maker.cast)[0]) for _ in trials],
        "not pixel art: resampled": [not sheets.looks_like_pixel_art(resampled(maker, s)) for s in maker.sprites],
        "grid: padded sheets": [cuts_alike(*maker.padded(), but_for_margins=True) for _ in trials],
    }
    for name, results in marks.items():
        print(f"{name:34} {sum(results):5} of {len(results):<5} {np.mean(results):.0%}")
    small = [sprite for sprite in maker.figures if sprite.shape[:2] == (32, 32)]
    large = np.vstack([np.hstack([maker.pick(small) for _ in range(32)]) for _ in range(32)])
    for name, images in (("32x32", small), ("1024x1024", [large])):
        start = time.process_time()
        for image in images:
            sheets.detect_key(image), sheets.detect_grid(image)
            sheets.detect_pixel_size([image]), sheets.looks_like_pixel_art(image)
        print(f"all detectors on {name}: {1000 * (time.process_time() - start) / len(images):.1f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
