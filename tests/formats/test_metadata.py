"""What a file says of itself, through the writers. Pillow is the independent reader."""

import io
from dataclasses import replace

import numpy as np
import pytest
from image_files import all_but_pixels
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin

from pxl import PxlError
from pxl.formats.images import decode_image, describe_losses, encode_picture, repaint_image
from pxl.formats.picture import CannotRepaint, Picture
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders
from pxl.semantics.metadata import Metadata

from helpers import CORPUS, INKS, needs_corpus, picture

CREDIT = {"Author": "Žofia", "Copyright": "CC BY-SA 4.0"}
TABLE = [(0, 255, 0), INKS["r"][:3], (1, 2, 3), INKS["g"][:3], INKS["r"][:3]]
INDEXES = np.array([[0, 1, 3], [4, 3, 3]], np.uint8)


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def indexed(kind="PNG", **options):
    image = Image.fromarray(INDEXES)
    image.putpalette([value for color in TABLE for value in color])
    return saved(image, kind, optimize=False, **options)


@pytest.mark.parametrize(("kind", "clear"), [("PNG", 0), ("GIF", 0), ("BMP", None)])
def test_repainting_keeps_the_palette_and_the_indexes_of_equal_entries(kind, clear):
    data = indexed(kind, transparency=clear)
    before = decode_image(data, "a")
    pixels = before.frames[0].copy()
    pixels[1, 1] = INKS["r"]
    result = opened(repaint_image(before, [pixels]))
    assert (result.format, result.mode, result.info.get("transparency")) == (kind, "P", clear)
    assert result.getpalette() == opened(data).getpalette()
    assert np.array(result).tolist() == [[0, 1, 3], [4, 1, 3]]


def test_a_new_colour_takes_the_entry_of_the_one_it_replaced():
    found = decode_image(indexed(transparency=0), "a")
    result = opened(encode_picture(replace(found, frames=[picture(".rb rbb")]), ".png", indexed=True))
    assert_array_equal(result, INDEXES)
    assert result.getpalette() == [value for color in (*TABLE[:3], INKS["b"][:3], TABLE[4]) for value in color]


@pytest.mark.parametrize("suffix", [".png", ".gif", ".aseprite"])
@pytest.mark.parametrize("seed", range(6))
def test_indexed_animations_come_back_exactly(suffix, seed):
    inks = np.array(list(INKS.values()), np.uint8)[seed % 2 :]
    frames = list(inks[np.random.default_rng(seed).integers(len(inks), size=(4, 3, 5))])
    found = decode_image(encode_picture(Picture(frames, [50] * 4), suffix, indexed=True), "a")
    assert_array_equal(found.frames, frames)
    assert found.metadata.mode == "P"


def test_too_many_colours_for_a_palette():
    pixels = np.full((1, 300, 4), 255, np.uint8)
    pixels[0, :, 0], pixels[0, :, 1] = np.divmod(np.arange(300), 256)
    with pytest.raises(PxlError, match="holds 256 colours"):
        encode_picture(Picture([pixels]), ".png", indexed=True)


@pytest.mark.parametrize(("mode", "ink", "after"), [("RGB", "r", "RGB"), ("RGB", ".", "RGBA"), ("L", "w", "L"),
                                                    ("L", "r", "RGBA"), ("LA", ".", "LA")])  # fmt: skip
def test_a_mode_is_widened_only_when_the_pixels_need_it(mode, ink, after):
    found = decode_image(saved(Image.new(mode, (1, 1))), "a")
    data = encode_picture(replace(found, frames=[picture(ink)]), ".png")
    assert (opened(data).mode, opened(data).convert("RGBA").getpixel((0, 0))) == (after, INKS[ink])


@pytest.mark.parametrize("suffix", [".png", ".gif", ".webp", ".aseprite"])
@pytest.mark.parametrize("durations", [(), (50, 50)])
def test_credit_reaches_every_format_that_holds_text(suffix, durations):
    info, said = PngImagePlugin.PngInfo(), []
    for key, value in CREDIT.items():
        info.add_text(key, value, zip=True)
    found = decode_image(saved(Image.new("RGBA", (1, 1)), pnginfo=info), "a")
    found = replace(found, frames=found.frames * (len(durations) or 1), durations=durations)
    data = encode_picture(found, suffix, warn=said.append)
    credit = "".join(decode_image(data, "a").metadata.credit.values())
    assert all(value in credit for value in CREDIT.values()) and not said
    assert suffix != ".png" or opened(data).text == CREDIT


def test_credit_is_read_from_exif():
    exif = Image.Exif()
    exif[0x13B] = "Example"
    data = saved(Image.new("RGB", (8, 8)), "JPEG", exif=exif)
    assert decode_image(data, "a").metadata.credit == {"Author": "Example"}


@pytest.mark.parametrize(("suffix", "stored"), [(".png", 3), (".gif", 2), (".webp", 3)])
def test_a_play_count_is_kept(suffix, stored):
    data = encode_picture(Picture([picture("r"), picture("g")], [50, 50], False, metadata=Metadata(repeat=3)), suffix)
    found = decode_image(data, "a")
    assert (opened(data).info["loop"], found.loop, found.metadata.repeat) == (stored, False, 3)


@pytest.mark.parametrize("suffix", [".png", ".gif", ".bmp", ".aseprite"])
@pytest.mark.parametrize("ratio", [(2, 1), (1, 2), (1, 1)])
def test_a_pixel_ratio_is_kept(suffix, ratio):
    data = encode_picture(Picture([picture("r")], metadata=Metadata(pixel_ratio=ratio)), suffix)
    assert decode_image(data, "a").metadata.pixel_ratio == ratio


def test_wide_pixels_are_fewer_to_the_inch():
    assert decode_image(saved(Image.new("L", (1, 1)), dpi=(72, 144)), "a").metadata.pixel_ratio == (2, 1)


def test_what_a_format_cannot_hold_is_named():
    metadata = Metadata(text=CREDIT | {"Software": "paint"}, pixel_ratio=(2, 1))
    found = Picture([picture("r")], (), True, {"a": Tag(0, 0)}, [(0, 1)], [], [], [Borders(0, 0, 0, 0)], metadata)
    said = [describe_losses(found, ".bmp"), describe_losses(found, ".webp")]
    rest = 'the tags "a", the origin, the nine-slice borders'
    assert said[0].endswith(rest) and "Copyright" in said[0] and "Software" not in said[0]
    assert said[1] == f"the .webp file leaves out the pixel ratio of 2:1, {rest}"


def test_a_file_that_cannot_hold_the_new_pixels_is_not_repainted():
    black = Image.new("RGB", (1, 1))
    for data in (saved(black, "JPEG"), saved(black, "WEBP"), saved(black.convert("L")), saved(black, "GIF")):
        with pytest.raises(CannotRepaint):
            repaint_image(decode_image(data, "a"), [picture("g")])


@needs_corpus
def test_published_files_are_repainted_with_all_else_as_it_was():
    paths = [*CORPUS.glob("pngsuite/[!x]*.png"), *CORPUS.glob("artwork/*.gif")]
    assert paths
    for path in paths:
        old = decode_image(path.read_bytes(), path)
        colors = np.unique(np.concatenate([frame[frame[..., 3] > 0] for frame in old.frames]), axis=0)
        frames = [np.where((frame == colors[0]).all(-1, keepdims=True), colors[-1], frame) for frame in old.frames]
        data = repaint_image(old, frames)
        assert_array_equal(decode_image(data, path).frames, frames, path.name)
        if path.suffix == ".png":
            assert all_but_pixels(data) == all_but_pixels(path.read_bytes()), path.name
