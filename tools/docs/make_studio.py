"""Take the studio's picture for the manual, from examples/. Needs the `dev` extra, and chromium on PATH."""

import shutil
import tempfile
from pathlib import Path
from threading import Thread

from playwright.sync_api import Page, sync_playwright

from pxl.studio.server import Studio

ROOT = Path(__file__).resolve().parents[2]
VARIANTS = """
[atlases.game]
sources = ["game/**"]
sizes = [1.5, 1, 0.75, 0.5]

[variants.frost]
sources = ["game/art/cast/**"]
set = { hair = "#dfe9f5", shirt = "#5fd0d8" }

[variants.ranger]
sources = ["game/art/cast/**"]
set = { shirt = "#3f8f4a", legs = "#6b4a32" }
"""


def pose(page: Page) -> None:
    page.get_by_label("Colour of hair", exact=True).fill("#8358d8")
    page.get_by_label("Colour of shirt", exact=True).fill("#e0a030")
    page.get_by_label("Name of the variant").fill("dusk")
    box = page.locator("#views canvas").first.bounding_box()
    assert box
    page.mouse.click(box["x"] + box["width"] * 0.5, box["y"] + box["height"] * 0.17)
    page.mouse.move(0, 0)
    page.wait_for_selector("canvas[data-factor='1.5'][width='36']", timeout=120_000)
    page.wait_for_timeout(10_000)  # The cards are counted last.


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        project = Path(shutil.copytree(ROOT / "examples", Path(scratch, "meadow")))
        settings = project / "pxl.toml"
        settings.write_text(settings.read_text() + VARIANTS)
        studio = Studio(project / "game/art/cast/boy/walk_1.png")
        Thread(target=studio.run).start()
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 720}, reduced_motion="reduce")
            page.goto(studio.address)
            pose(page)
            page.screenshot(path=ROOT / "docs" / "pictures" / "studio.png")
        finally:
            studio.stop()
