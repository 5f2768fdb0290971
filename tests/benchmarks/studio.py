"""How soon the studio shows a game of 2,000 images, and how soon it follows a save.

    python tests/benchmarks/studio.py

Needs chromium on PATH. Times are by the clock, as a user feels them, so a busy machine lengthens them.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

ART = Path(__file__).resolve().parents[2] / "examples" / "game" / "art"
IMAGES, IN_A_FOLDER, SAVES = 2000, 50, 10
CORNER = "document.querySelector('#views canvas').getContext('2d').getImageData(0, 0, 1, 1).data[0]"


def make_game(folder):
    originals = [np.array(Image.open(path).convert("RGBA")) for path in sorted(ART.rglob("*.png"))]
    (folder / "pxl.toml").write_text('[validate]\nselect = ["recommended"]\n')
    for number in range(IMAGES):
        pixels = originals[number % len(originals)].copy()
        pixels[..., :3] ^= np.uint8(number % 61)
        path = folder / f"level-{number // IN_A_FOLDER:02}" / f"thing-{number:04}-idle.png"
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(path)


def follow_times(page, path):
    pixels = np.array(Image.open(path))
    for red in range(1, SAVES + 1):
        page.wait_for_timeout(1500)
        pixels[0, 0] = (red, 0, 0, 255)
        Image.fromarray(pixels).save(path)
        start = time.perf_counter()
        page.wait_for_function(f"() => {CORNER} === {red}")
        yield time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        make_game(game := Path(scratch))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page, start = browser.new_page(viewport={"width": 1440, "height": 900}), time.perf_counter()
        command = [sys.executable, "-m", "pxl", "studio", scratch, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(server.stdout.readline().strip())
                print(f"page:                  {time.perf_counter() - start:.2f} s from the command")
                page.wait_for_function("() => document.querySelectorAll('.card img').length >= 24")
                print(f"a screen of pictures:  {time.perf_counter() - start:.2f} s")
                page.wait_for_function("() => document.querySelector('#ramps li')")
                print(f"first character:       {time.perf_counter() - start:.2f} s")
                times = list(follow_times(page, min(game.rglob("*.png"))))
                print(f"a save is shown after: {median(times):.2f} s at the median, {max(times):.2f} s at worst")
            finally:
                server.terminate()
