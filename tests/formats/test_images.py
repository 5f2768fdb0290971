import io
import random
import struct
from pathlib import Path

import image_files as make
import numpy as np
import pytest
from image_files import png, scanlines
from numpy.testing import assert_array_equal
from PIL import Image

from pxl.diagnostics import PxlError
from pxl.formats.images import pixels_of, read_image

from helpers import CORPUS, needs_corpus, picture, rgba, write

FRAMES = [picture(rows) for rows in ("r... .... ..g.", ".r.. .... ..g.", "..r. b... ....")]
OPTIONS = {"GIF": {"disposal": 2}, "WEBP": {"lossless": True}}


def encoded(kind, frames=FRAMES, **options):
    first, *rest = map(Image.fromarray, frames)
    if rest:
        options |= {"save_all": True, "append_images": rest}
    first.save(buffer := io.BytesIO(), kind, **OPTIONS.get(kind, {}), **options)
    return buffer.getvalue()


def read(data):
    return read_image(write("art.png", data))


def test_an_indexed_png_keeps_its_alphas():
    chunks = (b"PLTE", bytes(range(1, 10))), (b"tRNS", bytes([255, 0, 128])), (b"IDAT", scanlines([[0b00011000]]))
    assert read(png(3, 1, 2, 3, *chunks)).frames[0].tolist() == [[[1, 2, 3, 255], [0, 0, 0, 0], [7, 8, 9, 128]]]


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_colour_under_alpha_0_is_dropped(kind):
    pixels = np.array([[[255, 0, 0, 255], [0, 0, 0, 0], [255, 255, 255, 0], [64, 128, 0, 0]]], np.uint8)
    assert read(encoded(kind, [pixels], exact=True)).frames[0].tolist() == [[[255, 0, 0, 255], *[[0] * 4] * 3]]


@pytest.mark.parametrize(("kind", "channels"), [(0, 1), (2, 3)])
def test_a_16_bit_key_is_matched_in_full(kind, channels):
    row = b"\x80\x80" * channels + b"\x80\x81" * channels
    found = read(png(2, 1, 16, kind, (b"tRNS", b"\x80\x80" * channels), (b"IDAT", scanlines([row]))))
    assert found.frames[0].tolist() == [[[0, 0, 0, 0], [128, 128, 128, 255]]]


@needs_corpus
def test_pngsuite_is_exact():
    files = sorted(CORPUS.glob("pngsuite/*.png"))
    assert len(files) == 161
    for file in files:
        assert_array_equal(read_image(file).frames, [pixels_of(rgba(file.parent / "expected" / file.name))], file.name)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
@pytest.mark.parametrize("plays", [0, 1])
def test_animations(kind, plays):
    loop = {} if plays and kind == "GIF" else {"loop": plays}
    found = read(encoded(kind, duration=[10, 20, 250], **loop))
    assert_array_equal(found.frames, FRAMES)
    assert list(found.durations) == [100 if kind == "GIF" else 10, 20, 250]
    assert found.loop == (not plays)


@pytest.mark.parametrize(("disposal", "last"), [(0, [127, 0, 128, 255]), (1, [0, 0, 0, 0]), (2, [255, 0, 0, 255])])
def test_apng_frames_blend_and_are_disposed_of(disposal, last):
    chunks = [(b"acTL", struct.pack(">II", 3, 0)), (b"IDAT", scanlines([[9, 9, 9, 255]]))]  # A cover, not a frame.
    for color, after in (([255, 0, 0, 255], 0), ([0, 0, 255, 128], disposal), ([0, 0, 0, 0], 0)):
        chunks += [(b"fcTL", struct.pack(">4xIIIIHHBB", 1, 1, 0, 0, 1, 8, after, 1))]
        chunks += [(b"fdAT", bytes(4) + scanlines([color]))]
    found = read(png(1, 1, 8, 6, *chunks))
    assert [frame[0, 0].tolist() for frame in found.frames] == [[255, 0, 0, 255], [127, 0, 128, 255], last]
    assert found.durations == [125] * 3


@pytest.mark.parametrize("kind", ["BMP", "JPEG", "GIF", "WEBP", "PNG"])
def test_the_content_tells_the_format(kind):
    pixels = picture("ww ww" if kind == "JPEG" else "rg bw")
    found = read(encoded(kind, [pixels[..., :3]]))
    assert_array_equal(found.frames, [pixels])
    assert not found.durations


def gif(side, frames):
    frame = b"," + struct.pack("<4HB", 0, 0, 1, 1, 0) + b"\x02\x02\x44\x01\0"
    return b"GIF89a" + struct.pack("<HHB2x", side, side, 0x80) + bytes(6) + frame * frames + b";"


def bmp(side):
    data = encoded("BMP", FRAMES[:1])
    return data[:18] + struct.pack("<ii", side, side) + data[26:]


REFUSED = {
    "this file is empty": b"",
    "not a PNG, GIF": b"<html>",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
    "Adobe swatch": b"ASEF\0\1\0\0",
    "is 9000x2; the limit": png(9000, 2, 8, 6),
    "is 10000x10000; the limit": bmp(10_000),
    "larger than the limit of 8192x8192": bmp(60_000),
    "is 65535x65535; the limit": gif(65535, 1),
    "has 10,001 frames; the limit": gif(1, 10_001),
    "3 frames of 8192x8192 are more than the limit": gif(8192, 3),
    "9 frames of 4096x4096 are more than the limit": make.aseprite((4096, 4096), *[[]] * 9),
    "some of its pixels are missing": png(1, 2, 8, 0, (b"IDAT", scanlines([[7]]))),
    "colour 7, which its palette lacks": png(1, 1, 8, 3, (b"PLTE", bytes(3)), (b"IDAT", scanlines([[7]]))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_file_and_the_cause(message):
    with pytest.raises(PxlError, match=rf"^art\.png: .*{message}"):
        read(REFUSED[message])


def sample(kind):
    if kind != "ASE":
        return encoded(kind) if kind in ("PNG", "GIF", "WEBP") else encoded(kind, [FRAMES[0][..., :3]])
    chunks = [make.palette((1, 2, 3, 255)), make.tileset(".. ..", "rg bw"), make.layer(group=True, opacity=99)]
    chunks += [make.layer(level=1, blend=1), make.layer(tileset=0), make.tags(("a", 0, 1, 0, 0))]
    chunks += [make.slice_of("s", (0, 1, 1, 2, 2, 1, 1)), make.cel(1, "rg bw"), make.tilemap(2, [[1, 0]])]
    return make.aseprite((4, 3), chunks, [make.linked(1, 0)], flags=3)


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "BMP", "ASE"])
def test_a_file_that_is_cut_short_is_refused(kind):
    data = sample(kind)
    read(data)
    for length in range(len(data)):
        with pytest.raises(PxlError, match=r"^art\.png: "):
            read(data[:length])


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "BMP", "JPEG", "ASE"])
def test_damage_gives_a_picture_or_one_error(kind, monkeypatch):
    monkeypatch.setattr("pxl.limits.IMAGE_SIDE", 256)  # So that a hit on the size costs little.
    chance, data, refused = random.Random(kind), sample(kind), 0
    for _ in range(300):
        hit = bytearray(data)
        for _ in range(chance.randint(1, 3)):
            hit[chance.randrange(len(hit))] = chance.choice([0, 1, 255, chance.randrange(256)])
        try:
            frames = read(bytes(hit)).frames
        except PxlError as error:
            assert str(error.span) == "art.png"
            refused += 1
            continue
        assert {(frame.shape, frame.dtype.name) for frame in frames} == {((*frames[0].shape[:2], 4), "uint8")}
        if kind == "PNG":  # It has checksums, so it is never misread.
            assert_array_equal(frames, FRAMES)
    assert refused


def test_pixels_of_images_and_arrays():
    pixels = picture("rg bw")
    for image in (pixels, pixels[..., :3].astype(int), Image.fromarray(pixels[..., :3]).quantize()):
        assert_array_equal(pixels_of(image), pixels)
    assert not np.shares_memory(pixels_of(pixels), pixels)
    assert pixels_of(Image.fromarray(np.array([[0x8080]], np.uint16))).tolist() == [[[128, 128, 128, 255]]]


@pytest.mark.parametrize("array", [np.zeros((2, 2)), np.zeros((2, 2, 3)), np.full((2, 2, 4), 256), np.zeros((0, 2, 4))])
def test_other_arrays_are_refused(array):
    with pytest.raises(PxlError, match="an image must"):
        pixels_of(array)


def test_a_pillow_image_that_cannot_be_read_gets_a_message():
    noise = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
    Image.fromarray(noise).save("whole.png")
    with Image.open("whole.png") as left_behind:
        pass
    closed = Image.new("RGB", (2, 2))
    closed.close()
    with Image.open(write("cut.png", Path("whole.png").read_bytes()[:900])) as cut:
        for image, cause in ((cut, "truncated"), (left_behind, "closed"), (closed, "closed")):
            with pytest.raises(PxlError, match=cause):
                pixels_of(image)


def test_an_image_of_numbers_that_are_no_colours_is_refused():
    for numbers in (np.full((2, 2), 0.5, np.float32), np.full((2, 2), 70_000, np.int32)):
        with pytest.raises(PxlError, match="this image holds"):
            pixels_of(Image.fromarray(numbers))
