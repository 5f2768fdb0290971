"""Driving the studio's page in Chromium, and waiting for what it shows."""

import tomllib
from pathlib import Path

from playwright.sync_api import expect

from helpers import EXAMPLES, pxl, rgba, save, write

PREVIEW = "#previews canvas[data-factor='1']"
HAIR, GREEN = [0xCC, 0x44, 0x33, 255], [0x20, 0xA0, 0x40, 255]
CHECKED = '[validate]\nselect = ["recommended"]\n'
GIRL = EXAMPLES / "game/art/cast/girl.png"
FRONT, WALK, BACK = 0, 1, 3  # The places of three of the boy's views on the stage.


def figure(view):
    return f"#views figure[data-number='{view}']"


def shown_box(page, view):
    """The stage leaves out empty margins."""
    return [int(side) for side in page.get_attribute(f"{figure(view)} svg", "viewBox").split()]


def place(page, x, y, view=0):
    left, top, width, _ = shown_box(page, view)
    box = page.locator(f"{figure(view)} canvas").bounding_box()
    zoom = box["width"] / width
    return box["x"] + (x - left + 0.5) * zoom, box["y"] + (y - top + 0.5) * zoom


def stroke(page, start, end, button="left"):
    page.mouse.move(*place(page, *start))
    page.mouse.down(button=button)
    page.mouse.move(*place(page, *end))
    page.mouse.up(button=button)


def wait_for_stage(page, x, y, color, view=0):
    left, top, _, _ = shown_box(page, view)
    wait_for_pixel(page, f"{figure(view)} canvas", int(x) - left, int(y) - top, color)


def wait_for_spotlight(page, mask, view):
    """Pixels outside the spotlight are dimmed."""
    left, top, width, height = shown_box(page, view)
    page.wait_for_function(
        """([selector, lit]) => {
            const canvas = document.querySelector(selector);
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return lit.every((isLit, place) => isLit === (data[4 * place + 3] === 255));
        }""",
        arg=[f"{figure(view)} canvas", mask[top : top + height, left : left + width].ravel().tolist()],
        polling=100,
    )


def wait_for_picture(page, selector, pixels):
    page.wait_for_function(
        """([selector, pixels]) => {
            const canvas = document.querySelector(selector);
            const { width, height } = canvas ?? {};
            return width && String(canvas.getContext("2d").getImageData(0, 0, width, height).data) === String(pixels);
        }""",
        arg=[selector, pixels.ravel().tolist()],
        polling=100,
    )


def wait_for_pixel(page, canvas, x, y, color):
    page.wait_for_function(
        """([canvas, x, y, color]) => {
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            const shown = document.querySelector(canvas);
            if (shown?.width) copy.drawImage(shown, -x, -y);
            return String(copy.getImageData(0, 0, 1, 1).data) === String(color);
        }""",
        arg=[canvas, x, y, list(map(int, color))],
        polling=100,
    )


def ramp(page, name):
    return page.locator(f"#ramps li[data-ramp='{name}']")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def cards(page):
    return page.locator(".card:visible .label")


def wait_for_saves(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def keep(page, name, **colors):
    for part, color in colors.items():
        page.get_by_label(f"Colour of {part}", exact=True).fill(color)
    page.get_by_label("Name of the variant").fill(name)
    button(page, "Keep").click()
    wait_for_saves(page)


def variants():
    return tomllib.loads(Path("game/pxl.toml").read_text())["variants"]


def spotted(path, *points):
    """The girl, with a faint pixel at each point."""
    pixels = rgba(GIRL).copy()
    for x, y in points:
        pixels[y, x] = (200, 30, 30, 3)
    return save(path, pixels)


def with_confidence(label_file, confidence):
    write(label_file, Path(label_file).read_text().replace("version: 1,", f"version: 1, confidence: {confidence},"))


def token_at(path, x, y):
    return pxl("mask", path, "--json").json["grid"][y][x]
