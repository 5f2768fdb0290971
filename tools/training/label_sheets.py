"""Draws sprites for labelling, stores their labels, and draws them again for review."""

import argparse
import sys
from pathlib import Path

import numpy as np
from labels import (
    KINDS,
    LABELS,
    LETTERS,
    PARTS,
    LabelError,
    Pixels,
    Sprite,
    apply_label,
    load,
    palette,
    pixel_hash,
    read_blocks,
    read_pixels,
)
from PIL import Image, ImageDraw, ImageFont

SHEET_WIDTH = 1750
GROUND = (138, 150, 146, 255)
MARGIN = 22
SWATCH = 26
PART_COLORS = {
    "empty": GROUND[:3],
    "unknown": (255, 0, 255),
    "outline": (0, 0, 0),
    "skin": (255, 200, 160),
    "hair": (240, 210, 0),
    "hat": (225, 30, 30),
    "shirt": (40, 90, 240),
    "legs": (20, 160, 50),
    "shoes": (110, 60, 20),
    "cloak": (110, 30, 160),
    "item": (255, 130, 0),
    "other": (70, 100, 105),
    "eye": (255, 255, 255),
    "pupil": (0, 255, 255),
    "mouth": (255, 110, 150),
}


def enlarge(pixels: Pixels, zoom: int) -> Image.Image:
    """The pixels, larger, on the neutral ground."""
    image = Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    return Image.alpha_composite(Image.new("RGBA", image.size, GROUND), image)


def lettered_panel(title: str, pixels: Pixels) -> Image.Image:
    """A sprite with coordinates and a letter on each pixel, above its legend and a plain copy."""
    left, top, right, bottom = Image.fromarray(pixels).getbbox() or (0, 0, 1, 1)
    figure = pixels[top:bottom, left:right]
    zoom = 22 if max(figure.shape) <= 20 else max(6, min(17, 800 // max(figure.shape)))
    large = enlarge(figure, zoom)
    plain = enlarge(figure, max(1, 128 // max(figure.shape)))
    letters = dict(zip(palette(pixels), LETTERS, strict=False))
    width = max(large.width + MARGIN, 300)
    columns = (width - plain.width - 4) // SWATCH
    legend_top = large.height + 2 * MARGIN
    height = legend_top + max(plain.height, SWATCH * (len(letters) // columns + 1))

    panel = Image.new("RGBA", (width, height), GROUND)
    panel.paste(large, (MARGIN, 2 * MARGIN - 4))
    panel.paste(plain, (0, legend_top))
    draw = ImageDraw.Draw(panel)
    font = ImageFont.load_default(15)
    small = ImageFont.load_default(12)
    draw.text((0, 0), title, "black", font)

    def write_letter(x: int, y: int, color: tuple[int, ...]) -> None:
        ink = "black" if color[0] + 2 * color[1] > 340 else "white"
        draw.text((x, y), letters.get(color, "?"), ink, font, "mm")

    xs = {x: MARGIN + (x - left) * zoom + zoom // 2 for x in range(left, right)}
    ys = {y: 2 * MARGIN - 4 + (y - top) * zoom + zoom // 2 for y in range(top, bottom)}
    step = 1 if zoom >= 14 else 4
    for x in list(xs)[::step]:
        draw.text((xs[x], MARGIN + 9), str(x), "white" if x % 2 else "black", small, "mm")
    for y in list(ys)[::step]:
        draw.text((MARGIN // 2, ys[y]), str(y), "white" if y % 2 else "black", small, "mm")
    if zoom >= 14:
        for y, x in np.argwhere(pixels[..., 3] > 0).tolist():
            write_letter(xs[x], ys[y], tuple(pixels[y, x].tolist()))
    for index, color in enumerate(letters):
        x = plain.width + 4 + index % columns * SWATCH
        y = legend_top + index // columns * SWATCH
        draw.rectangle((x, y, x + SWATCH - 2, y + SWATCH - 2), color[:3])
        write_letter(x + SWATCH // 2, y + SWATCH // 2, color)
    return panel


def review_panel(title: str, sprite: Sprite) -> Image.Image:
    """A sprite beside its painted parts. A green dot marks each pixel of a detail."""
    painted = np.array([(*PART_COLORS[part], 255) for part in PARTS], np.uint8)[sprite.parts]
    zoom = max(2, 160 // max(sprite.parts.shape))
    pair = enlarge(np.hstack([sprite.pixels, painted]), zoom)
    draw = ImageDraw.Draw(pair)
    for detail in sprite.details:
        for y, x in np.argwhere(detail).tolist():
            center = ((x + detail.shape[1] + 0.5) * zoom, (y + 0.5) * zoom)
            draw.circle(center, zoom / 4, "lime")
    panel = Image.new("RGBA", (pair.width, pair.height + 16), GROUND)
    panel.paste(pair, (0, 16))
    ImageDraw.Draw(panel).text((0, 0), title, "black", ImageFont.load_default(14))
    return panel


def save_sheet(panels: list[Image.Image], output: Path) -> None:
    """Lays the panels out in rows."""
    places = []
    x = y = bottom = 0
    for panel in panels:
        if x + panel.width > SHEET_WIDTH:
            x, y = 0, bottom
        places.append((x, y))
        x += panel.width + 10
        bottom = max(bottom, y + panel.height + 10)
    width = max(x + panel.width for panel, (x, _) in zip(panels, places, strict=True))
    sheet = Image.new("RGB", (width, bottom), GROUND[:3])
    for panel, place in zip(panels, places, strict=True):
        sheet.paste(panel, place)
    sheet.save(output, compress_level=1)


def add_label(paths: list[Path], draft: str) -> None:
    """Checks a draft such as `17 character; outline a; skin d *g`, and stores it."""
    heading, *lines = [line.strip() for line in draft.split(";") if line.strip()]
    number, _, kind = heading.partition(" ")
    if not number.isdigit() or int(number) >= len(paths):
        raise LabelError(f"begin with a sprite's number and one of {', '.join(KINDS)}")
    path = paths[int(number)]
    pixels = read_pixels(path)
    key = pixel_hash(pixels)
    lines.insert(0, f"{key} {path.name} {kind}")
    apply_label(path.parent.name, path, pixels, lines)
    file = LABELS / f"{path.parent.name}.txt"
    blocks = read_blocks(file) if file.exists() else {}
    blocks[key] = lines
    text = "\n\n".join("\n".join(block) for block in blocks.values())
    file.write_text(text + "\n", encoding="utf-8", newline="\n")


def main() -> int:
    """Runs one action on a folder that holds a folder of PNGs for each pack."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder of PNGs for each pack")
    parser.add_argument("action", choices=["list", "draw", "add", "review"])
    parser.add_argument("numbers", type=int, nargs="*", help="sprites, as `list` numbers them")
    parser.add_argument("-o", "--output", type=Path, default=Path("sheet.png"))
    args = parser.parse_args()
    paths = sorted(args.folder.glob("*/*.png"))
    titles = {number: f"{number} {paths[number].stem[:30]}" for number in args.numbers}

    if args.action == "list":
        labelled = {sprite.path for sprite in load([args.folder])}
        for number, path in enumerate(paths):
            if path not in labelled:
                pixels = read_pixels(path)
                name = f"{path.parent.name}/{path.name}"
                print(number, name, max(pixels.shape[:2]), len(palette(pixels)))
    elif args.action == "draw":
        panels = [lettered_panel(title, read_pixels(paths[n])) for n, title in titles.items()]
        save_sheet(panels, args.output)
    elif args.action == "review":
        sprites = {sprite.path: sprite for sprite in load([args.folder])}
        found = [n for n in titles if paths[n] in sprites]
        save_sheet([review_panel(titles[n], sprites[paths[n]]) for n in found], args.output)
    else:
        status = 0
        for draft in filter(str.strip, sys.stdin):
            try:
                add_label(paths, draft)
            except LabelError as error:
                print(f"{draft.split()[0]}: {error}", file=sys.stderr)
                status = 1
        return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
