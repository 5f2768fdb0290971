"""Take the studio's picture for the manual, from examples/. Needs the `dev` extra, and chromium on PATH."""

import shutil
import tempfile
from pathlib import Path
from threading import Thread

from playwright.sync_api import Page, sync_playwright

from pxl.studio.server import Studio

ROOT = Path(__file__).resolve().parents[2]
VARIANTS = """
[variants.frost]
set = { hair = "#dfe9f5", scarf = "#5fd0d8" }

[variants.ranger]
set = { tunic = "#3f8f4a", scarf = "#c43c3c" }
"""
SLIP = ("rect: [15, 23, 2, 2], within", "rect: [15, 24, 2, 2], within")  # So that there is a finding to show.


def pose(page: Page) -> None:
    page.get_by_label("Colour of hair").fill("#8358d8")
    page.get_by_label("Colour of tunic").fill("#2f9e7a")
    page.get_by_label("Name of the variant").fill("dusk")
    page.wait_for_selector("canvas[data-factor='1.5'][width='48']")
    page.wait_for_selector(".card .badge:not(:empty)")
    box = page.locator("#board").bounding_box()
    assert box
    page.mouse.click(box["x"] + box["width"] * 0.6, box["y"] + box["height"] * 0.17)
    page.wait_for_timeout(2000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        project = Path(shutil.copytree(ROOT / "examples", Path(scratch, "meadow")))
        settings, hero = project / "pxl.toml", project / "hero.pxl"
        settings.write_text(settings.read_text() + VARIANTS)
        hero.write_text(hero.read_text().replace(*SLIP))
        studio = Studio(hero)
        Thread(target=studio.run).start()
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 880})
            page.goto(studio.address)
            pose(page)
            page.screenshot(path=ROOT / "docs" / "pictures" / "studio.png")
        finally:
            studio.stop()
