"""Reads the training labels, and joins them to their sprites. See labels/README.md."""

import hashlib
import re
import string
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

LABELS = Path(__file__).parent / "labels"
KINDS = ("character", "creature", "thing")
MATERIALS = ("skin", "hair", "hat", "shirt", "legs", "shoes", "cloak", "item", "other")
FEATURES = ("eye", "pupil", "mouth")
PARTS = ("empty", "unknown", "outline", *MATERIALS, *FEATURES)
LETTERS = string.ascii_lowercase + string.ascii_uppercase
AREA = re.compile(r"(?:(\d+)(?:-(\d+))?,)?(\d+)(?:-(\d+))?")
COLOR = re.compile(r"(\*?)([a-zA-Z])(!?)")

Color = tuple[int, ...]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


class LabelError(ValueError):
    """A label that is malformed, or that does not fit its sprite."""


@dataclass
class Ramp:
    """One material. `colors` are RGBA, dark to light, and include its own `outlines`."""

    part: str
    colors: list[Color]
    base: Color | None
    outlines: list[Color]
    mask: Mask


@dataclass
class Sprite:
    """A labelled sprite. `parts` indexes PARTS; each eye and each detail has its own mask."""

    pack: str
    path: Path
    pixels: Pixels
    kind: str
    parts: NDArray[np.uint8]
    ramps: list[Ramp] = field(default_factory=list)
    eyes: list[Mask] = field(default_factory=list)
    details: list[Mask] = field(default_factory=list)
    shows: str | None = None  # The sprites of a pack that show one character have the same name here.

    def mask(self, *parts: str) -> Mask:
        """The pixels that belong to any of these parts."""
        return np.isin(self.parts, [PARTS.index(part) for part in parts])


def read_pixels(path: Path) -> Pixels:
    """An image as RGBA, with its fully transparent pixels zeroed."""
    with Image.open(path) as image:
        pixels = np.array(image.convert("RGBA"))
    pixels[pixels[..., 3] == 0] = 0
    return pixels


def pixel_hash(pixels: Pixels) -> str:
    """The key of a sprite's label."""
    return hashlib.sha256(pixels.tobytes()).hexdigest()[:12]


def palette(pixels: Pixels) -> list[Color]:
    """The visible colours, dark to light, which is the order of their letters."""
    colors = {tuple(color) for color in pixels[pixels[..., 3] > 0].tolist()}
    return sorted(colors, key=lambda c: (299 * c[0] + 587 * c[1] + 114 * c[2], c))


def read_blocks(path: Path) -> dict[str, list[str]]:
    """The lines of each label in a file, by hash."""
    blocks: dict[str, list[str]] = {}
    for block in path.read_text(encoding="utf-8").split("\n\n"):
        if block.strip():
            key = block.split()[0]
            if key in blocks:
                raise LabelError(f"{path}: {key} is labelled twice")
            blocks[key] = block.strip().splitlines()
    return blocks


def load(folders: Iterable[Path | str], labels: Path = LABELS) -> list[Sprite]:
    """Every labelled PNG under the folders. Its pack is the name of its label file."""
    waiting = {
        key: (path.stem, lines) for path in sorted(labels.glob("*.txt")) for key, lines in read_blocks(path).items()
    }
    sprites = []
    for folder in folders:
        for path in sorted(Path(folder).rglob("*.png")):
            pixels = read_pixels(path)
            if label := waiting.pop(pixel_hash(pixels), None):
                pack, lines = label
                sprites.append(apply_label(pack, path, pixels, lines))
    return sprites


def apply_label(pack: str, path: Path, pixels: Pixels, lines: list[str]) -> Sprite:
    """The sprite that a label's lines describe."""
    kind = lines[0].split()[-1]
    if kind not in KINDS:
        raise LabelError(f"{pack}/{path.name}: the kind is {kind!r}; use {', '.join(KINDS)}")
    sprite = Sprite(pack, path, pixels, kind, (pixels[..., 3] > 0).astype(np.uint8))
    colors = dict(zip(LETTERS, palette(pixels), strict=False))
    for line in sorted(lines[1:], key=_paint_order):
        if line.startswith("shows "):
            sprite.shows = line.removeprefix("shows ")
            continue
        try:
            _paint(sprite, colors, line)
        except LabelError as error:
            raise LabelError(f"{pack}/{path.name}: {line!r}: {error}") from None
    for ramp in sprite.ramps:
        ramp.colors = palette(pixels * ramp.mask[..., None])
        ramp.outlines = [color for color in ramp.outlines if color in ramp.colors]
        if ramp.base not in ramp.colors:
            ramp.base = None
    sprite.ramps = [ramp for ramp in sprite.ramps if ramp.colors]
    return sprite


def _paint_order(line: str) -> int:
    """Whole colours go down first, then limited ones, then the face."""
    if line.split()[0] in FEATURES:
        return 2
    return 1 if "@" in line or "," in line else 0


def _paint(sprite: Sprite, colors: dict[str, Color], line: str) -> None:
    part, *words = line.replace("@", " ").split()
    if part not in (*PARTS[1:], "detail"):
        raise LabelError(f"no such part; use {', '.join(PARTS[1:])} or detail")
    areas = [word for word in words if word[0].isdigit()]
    names = "".join(word for word in words if word not in areas and word != "rest")
    if not words or COLOR.sub("", names):
        raise LabelError("expected colours such as `b! c *e`, or areas such as `0-7` and `5,6`")

    named = []
    base = None
    outlines = []
    for star, letter, bang in COLOR.findall(names):
        if letter not in colors:
            raise LabelError(f"the sprite has no colour {letter}")
        named.append(colors[letter])
        if star:
            base = colors[letter]
        if bang:
            outlines.append(colors[letter])

    chosen = np.full(sprite.parts.shape, False) if named or "rest" in words else sprite.parts > 0
    for color in named:
        chosen |= (sprite.pixels == color).all(axis=2)
    if "rest" in words:
        chosen |= sprite.mask("unknown")
    pieces = [_within(chosen, area) for area in areas] or [chosen]

    if part == "detail":
        sprite.details += pieces
        return
    mask = np.any(pieces, axis=0)
    sprite.parts[mask] = PARTS.index(part)
    for ramp in sprite.ramps:
        ramp.mask &= ~mask
    if part == "eye":
        sprite.eyes += pieces
    if part in MATERIALS and named:
        sprite.ramps.append(Ramp(part, named, base, outlines, mask))


def _within(mask: Mask, area: str) -> Mask:
    match = AREA.fullmatch(area)
    if not match:
        raise LabelError(f"{area} is not rows (0-7), a point (5,6) or a box (4-6,2-3)")
    left, right, top, bottom = match.groups()
    columns = slice(int(left), int(right or left) + 1) if left else slice(None)
    rows = slice(int(top), int(bottom or top) + 1)
    piece = np.zeros_like(mask)
    piece[rows, columns] = mask[rows, columns]
    if not piece.any():
        raise LabelError(f"{area} holds no such pixel")
    return piece
