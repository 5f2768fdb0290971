"""The manual's pictures. Each is laid out from the files that its page's commands have just written."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

import pxl

from helpers import ROOT
from helpers import pxl as command

PICTURES = ROOT / "docs" / "pictures"
ART = ROOT / "examples" / "game" / "art"
CAST = ("boy/walk_1.png", "girl.png", "wizard.png")
PAPER, CARD, INK, ALARM = "#ffffff", "#eeebe4", "#2b1d2e", "#ff1f6b"
PART_COLORS = {
    "hair": "#f28e2b",
    "beard": "#59a14f",
    "hat": "#b07aa1",
    "skin": "#ffd9c4",
    "eye": "#ff1f6b",
    "pupil": "#8c0f3c",
    "shirt": "#35b0a5",
    "cloak": "#4e79a7",
    "legs": "#6b7fe3",
    "shoes": "#c9c43a",
    "item": "#76b7e2",
    "outline": "#55505c",
}
OTHER_COLOR = "#a0a0a0"
ZOOM, GAP, TITLE_HEIGHT, LINE_HEIGHT = 8, 16, 44, 30
FONT = ImageFont.load_default(22)


def enlarged(image: Image.Image | Path | str, zoom: int = ZOOM) -> Image.Image:
    image = (image if isinstance(image, Image.Image) else Image.open(image)).convert("RGBA")
    return image.resize((image.width * zoom, image.height * zoom), Image.Resampling.NEAREST)


def row(images: Sequence[Image.Image]) -> Image.Image:
    """Side by side, on one ground line."""
    height = max(image.height for image in images)
    sheet, left = Image.new("RGBA", (sum(image.width + GAP for image in images) - GAP, height)), 0
    for image in images:
        sheet.alpha_composite(image, (left, height - image.height))
        left += image.width + GAP
    return sheet


def column(images: Sequence[Image.Image]) -> Image.Image:
    width = max(image.width for image in images)
    sheet, top = Image.new("RGBA", (width, sum(image.height + GAP for image in images) - GAP)), 0
    for image in images:
        sheet.alpha_composite(image, ((width - image.width) // 2, top))
        top += image.height + GAP
    return sheet


def card(title: str, image: Image.Image) -> Image.Image:
    width = max(image.width, int(FONT.getlength(title))) + 2 * GAP
    sheet = Image.new("RGBA", (width, TITLE_HEIGHT + image.height + GAP), CARD)
    ImageDraw.Draw(sheet).text((GAP, 10), title, INK, FONT)
    sheet.alpha_composite(image, ((width - image.width) // 2, TITLE_HEIGHT))
    return sheet


def save(name: str, *rows: Sequence[Image.Image]) -> None:
    sheet = column([row(cards) for cards in rows])
    Image.alpha_composite(Image.new("RGBA", sheet.size, PAPER), sheet).save(PICTURES / name, optimize=True)


def parts(*sources: Path | str) -> Image.Image:
    """Each pixel in the colour of the part that pxl names there, with a legend."""
    images, named = [], {}
    for source in sources:
        drawing = pxl.load(source)
        names = [token.name.split("-")[0] for token in drawing.tokens]
        colors = [ImageColor.getcolor(PART_COLORS.get(name, OTHER_COLOR), "RGBA") for name in names]
        images.append(enlarged(Image.fromarray(np.array([*colors, (0, 0, 0, 0)], np.uint8)[drawing.token_map])))
        named |= {names[index]: colors[index] for index in np.unique(drawing.token_map) if index >= 0}
    order = [name for name in {**PART_COLORS, **named} if name in named]
    lines = images[0].height // LINE_HEIGHT
    legend = Image.new("RGBA", (120 * -(-len(order) // lines), images[0].height))
    pen = ImageDraw.Draw(legend)
    for index, name in enumerate(order):
        x, y = 120 * (index // lines), LINE_HEIGHT * (index % lines) + 8
        pen.rectangle((x, y + 4, x + 18, y + 22), named[name])
        pen.text((x + 26, y), name, INK, FONT)
    return row([*images, legend])


def cast(folder: Path | str) -> Image.Image:
    return row([enlarged(Path(folder, name)) for name in CAST])


def draw_readme() -> None:
    flat = card("1. Flat PNGs, with no layers or labels", cast(ART / "cast"))
    named = card("2. The parts that pxl finds in them", parts(*(ART / "cast" / name for name in CAST)))
    recolored = card("3. pxl recolor --set hair=... --set shirt=...", cast("new"))
    small = Image.new("RGBA", (named.width - 2 * GAP, flat.height - TITLE_HEIGHT - GAP))
    assert command("scale", "new", "--by", "0.5", "-o", "smaller/").status == 0
    sizes = row([cast("small"), cast("smaller")])
    small.alpha_composite(sizes, ((small.width - sizes.width) // 2, small.height - sizes.height))
    save("first.png", [flat, named], [recolored, card("4. pxl scale --by 0.75, and 0.5", small)])


def draw_guarding() -> None:
    cards = []
    for title, name in (
        ("An eye is gone", "cast/boy/walk_3"),
        ("A wrong red", "items/potion"),
        ("A gem", "cast/wizard"),
    ):
        before, after = Image.open(ART / f"{name}.png"), Image.open(ROOT / "docs/mistakes" / f"{Path(name).name}.png")
        zoom = ZOOM * 24 // before.height
        ys, xs = np.nonzero((np.array(before) != np.array(after)).any(-1))
        marked = enlarged(after, zoom)
        box = (xs.min() * zoom - 4, ys.min() * zoom - 4, (xs.max() + 1) * zoom + 3, (ys.max() + 1) * zoom + 3)
        ImageDraw.Draw(marked).rectangle(box, outline=INK if "potion" in name else ALARM, width=3)
        cards.append(card(title, row([enlarged(before, zoom), marked])))
    save("mistakes.png", cards)


def draw_correcting() -> None:
    guessed = [card("As guessed", parts(ART / "cast/wizard.png")), card("first.png", enlarged("build/first.png"))]
    corrected = [card("Corrected", parts("art/cast/wizard.png")), card("second.png", enlarged("build/second.png"))]
    save("correcting.png", [*guessed, *corrected])


def draw_building() -> None:
    rows = []
    for suffix in ("", "@0.75x", "@0.5x"):
        atlas = Image.open(f"build/sprites{suffix}.png")
        frames = json.loads(Path(f"build/sprites{suffix}.json").read_text("utf-8"))["frames"]
        names = [f"{name}{variant}" for variant in ("", "_forest") for name in ("walk_1", "walk_2", "girl", "wizard")]
        boxes = [frames[name] for name in (*names, "potion", "heart")]
        images = [atlas.crop((box["x"], box["y"], box["x"] + box["w"], box["y"] + box["h"])) for box in boxes]
        cells = [enlarged(image, 5) for image in images]
        padded = [Image.new("RGBA", (120, cell.height)) for cell in cells]
        for cell, pad in zip(cells, padded):
            pad.alpha_composite(cell, ((120 - cell.width) // 2, 0))
        rows.append([card(f"From sprites{suffix}.png", row(padded))])
    save("atlases.png", *rows)


def draw_scaling() -> None:
    """By nearest neighbour and by pxl at two smaller sizes, all shown as large."""
    sprites = [pxl.load(ART / name) for name in ("cast/girl.png", "cast/wizard.png", "items/potion.png")]
    cards = [card("Original", column([enlarged(sprite.to_image(), 6) for sprite in sprites]))]
    for by in (0.75, 0.5):
        for title, method in (("nearest", "nearest"), ("pxl", "roles")):
            images = [enlarged(pxl.scale(sprite, by, method=method).to_image(), int(6 / by)) for sprite in sprites]
            cards.append(card(f"{title} {by}", column(images)))
    save("scaling.png", cards)


def draw_roles() -> None:
    Image.open("roles.png").save(PICTURES / "roles.png")


def draw_meadow() -> None:
    enlarged(pxl.load("examples/meadow.pxl").to_image(), 4).save(PICTURES / "meadow.png", optimize=True)


PICTURES_OF = {
    "README.md": draw_readme,
    "guard-a-game.md": draw_guarding,
    "adopt-a-game.md": draw_correcting,
    "build-sizes-and-variants.md": draw_building,
    "scaling.md": draw_scaling,
    "roles.md": draw_roles,
    "objects.md": draw_meadow,
}
