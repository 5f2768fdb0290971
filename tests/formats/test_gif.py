"""GIFs are read as Chromium shows them.

The files in gifs/ all show WALK. They were written by ImageMagick 6.9 (`-layers Optimize`), gifsicle 1.93 (`-O3
--interlace`) and Pillow 13 (`disposal=2`).
"""

import base64
import io
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from image_files import gif, gif_frame
from numpy.testing import assert_array_equal
from PIL import Image

from pxl.formats.images import decode_image, read_image

from helpers import INKS, picture, write

COLORS = [INKS[ink] for ink in "rbgw"]
WALK = [
    picture(rows)
    for rows in (
        "...... .##... #gg#.. #gg#.. .##... ......",
        "...... ..##.. .#gg#. .#gw#. ..##.. ......",
        "rrrrrr rrrrrr rrrrrr rrrrrr rrrrrr rrrrrr",
        "...... ...##. ..#gg# ..#gg# ...##. ......",
        "...... ...##. ..#gg# ..#wg# ...##. ......",
    )
]


@pytest.mark.parametrize("writer", ["imagemagick", "gifsicle", "pillow"])
def test_gifs_of_other_programs(writer):
    assert_array_equal(read_image(Path(__file__).parent / "gifs" / f"{writer}.gif").frames, WALK)


@pytest.mark.parametrize(("disposal", "last"), [(0, "rbg"), (1, "rbg"), (2, "r.g"), (3, "rrg"), (4, "rrg")])
def test_disposal_never_shows_the_background_colour(disposal, last):
    frames = gif_frame([[0, 0]]), gif_frame([[1]], x=1, disposal=disposal), gif_frame([[2]], x=2)
    found = decode_image(gif((3, 1), COLORS, *frames), "a")
    assert_array_equal(found.frames, [picture("rr."), picture("rb."), picture(last)])


def test_only_the_first_frame_enlarges_the_canvas():
    found = decode_image(gif((1, 1), COLORS, gif_frame([[0, 0]]), gif_frame([[1, 1]], x=1)), "a")
    assert_array_equal(found.frames, [picture("rr"), picture("rb")])


def test_what_no_frame_of_a_webp_covers_is_clear():
    frames = [Image.fromarray(picture(rows)) for rows in (".... .... ..rr", ".... .... ..bb")]
    frames[0].save(buffer := io.BytesIO(), "WEBP", save_all=True, append_images=frames[1:], lossless=True)
    data = bytearray(buffer.getvalue())
    data[20] &= ~0x10  # libwebp leaves out the flag for alpha where every stored rectangle is opaque.
    assert_array_equal(decode_image(bytes(data), "a").frames, frames)


def random_gif(seed):
    chance, frames = random.Random(seed), []
    for _ in range(chance.randint(1, 6)):
        width, height = chance.randint(1, 6), chance.randint(1, 6)
        indexes = [[chance.randrange(5) for _ in range(width)] for _ in range(height)]
        colors = chance.choice([(), chance.sample(COLORS, 4)])
        place = chance.randrange(3), chance.randrange(3)
        frames.append(gif_frame(indexes, *place, chance.randrange(8), chance.choice([None, 0, 1, 4]), colors))
    return gif((6, 6), COLORS, *frames)


FRAMES_IN_CHROMIUM = """async (text) => {
  const decoder = new ImageDecoder({ data: Uint8Array.from(atob(text), (c) => c.charCodeAt(0)), type: "image/gif" });
  await decoder.tracks.ready;
  const frames = [];
  for (let frameIndex = 0; frameIndex < decoder.tracks.selectedTrack.frameCount; frameIndex++) {
    const { image } = await decoder.decode({ frameIndex });
    const context = new OffscreenCanvas(image.codedWidth, image.codedHeight).getContext("2d");
    context.drawImage(image, 0, 0);
    frames.push([...context.getImageData(0, 0, image.codedWidth, image.codedHeight).data].join());
    image.close();
  }
  return frames;
}"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_random_gifs_against_chromium():
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        page.goto(write("blank.html", "").resolve().as_uri())  # ImageDecoder needs a secure context.
        for seed in range(40):
            data = random_gif(seed)
            frames = [",".join(map(str, np.ravel(frame))) for frame in decode_image(data, "a").frames]
            assert frames == page.evaluate(FRAMES_IN_CHROMIUM, base64.b64encode(data).decode()), seed
