"""PNG, Aseprite and GIF. Damage is also done inside sound checksums and lengths, to get past those."""

import io
import struct
import warnings
import zlib
from contextlib import suppress
from functools import cache

import image_files as make
import numpy as np
from fuzz.harness import command, damaged, samples
from PIL import Image

from pxl.formats.images import decode_image, encode_picture, read_image, repaint_image
from pxl.formats.picture import CannotRepaint

from helpers import INKS, picture, write


def saved(mode, kind, frames=1, **options):
    first, *rest = (Image.fromarray(picture(rows)).convert(mode) for rows in ["rg. bw#", ".gg r.w", "bbb ..d"][:frames])
    first.save(file := io.BytesIO(), kind, save_all=frames > 1, append_images=rest, **options)
    return file.getvalue()


@cache
def made_pngs():
    deep = make.png(1, 2, 16, 2, (b"tRNS", bytes(6)), (b"IDAT", make.scanlines([bytes(6), b"abcdef"])))
    moving = [saved("RGBA", "PNG", 3, disposal=disposal, blend=disposal % 2) for disposal in range(3)]
    return [deep, *moving, *(saved(mode, "PNG") for mode in ("1", "L", "LA", "P", "RGB", "RGBA"))]


def check_picture(path, chance):
    found = read_image(path)
    assert found.frames and len({frame.shape for frame in found.frames}) == 1 and found.frames[0].size
    assert all(0 <= tag.start <= tag.end < len(found.frames) for tag in found.tags.values())
    if chance.random() < 0.3 and found.frames[0].size < 10_000:
        wanted = [frame[..., [1, 2, 0, 3]].copy() for frame in found.frames]
        with suppress(CannotRepaint):
            assert np.array_equal(decode_image(repaint_image(found, wanted), path).frames, wanted)
        encode_picture(found, path.suffix)
    if chance.random() < 0.05 and found.frames[0].size < 10_000:
        assert command("import", path, "--analyze", "-o", "a.pxl").status == 0 or not np.any(found.frames)
        assert not command("validate", "--json", ".").json["errors"]
    return found


def png(chance):
    data = chance.choice(chance.choice([made_pngs(), [data for _, data in samples(".png")] or made_pngs()]))
    chunks = make.png_chunks(data)
    if chance.random() < 0.2 or not chunks:
        data = damaged(data, chance, "big")
    else:
        name, body = chunks.pop(at := chance.randrange(len(chunks)))
        if name == b"IDAT" and chance.random() < 0.7:
            with suppress(zlib.error):
                body = zlib.compress(damaged(zlib.decompress(body), chance))
        elif chance.random() < 0.8:
            body = damaged(body, chance, "big")
        chunks.insert(chance.choice([at] * 5 + [chance.randint(0, len(chunks))]), (name, body))
        data = data[:8] + b"".join(make.png_chunk(*chunk) for chunk in chunks)
    found = check_picture(write("a.png", data), chance)
    # Pillow is no judge of animations, of 16 bits, of colour keys, or of chunks out of order.
    names = [name for name, _ in chunks]
    if data[12:16] == b"IHDR" and data[24] <= 8 and not {b"acTL", b"fcTL", b"tRNS"} & {*names}:
        try:
            with warnings.catch_warnings(action="ignore"):
                expected = np.array(Image.open(io.BytesIO(data)).convert("RGBA"))
        except (OSError, ValueError, SyntaxError, struct.error, IndexError):
            return
        if b"PLTE" not in names or names.index(b"PLTE") < names.index(b"IDAT"):
            assert np.array_equal(found.frames[0], expected * (expected[..., 3:] > 0))


def gif(chance):
    seeds = [saved("RGBA", "GIF", 3, disposal=2, loop=0), saved("P", "GIF"), *(data for _, data in samples(".gif"))]
    check_picture(write("a.gif", damaged(chance.choice(seeds), chance)), chance)


def aseprite_frames(chance):
    """The depth, and each frame's chunks."""
    colors, layer, cel = make.palette(INKS["."], INKS["g"], INKS["r"]), make.layer, make.cel
    notes = [make.tags(("walk", 0, 1, 2, 0), ("end", 1, 1, 0, 3)), make.slice_of("hit", (0, 0, 0, 2, 2, 1, 1))]
    layers = [layer(group=True), layer("Skin", level=1, blend=chance.randrange(19), opacity=200), layer("Eyes")]
    tiles = [make.tileset(".. ..", "rg bw"), layer(tileset=0), make.tilemap(0, [[1, 1 | make.FLIP_DIAGONAL]])]
    return chance.choice([
        (32, [[*layers, cel(1, "rg bw", x=1), cel(2, "#", raw=True, z=-1), *notes], [make.linked(1, 0)]]),
        (8, [[colors, layer(flags=9), cel(0, [[0, 1], [2, 1]], raw=True)], [colors, cel(0, [[2]])]]),
        (16, [[layer(), cel(0, [[[255, 255], [90, 9]]])]]),
        (32, [tiles, [make.linked(0, 0)]]),
    ])  # fmt: skip


def aseprite(chance):
    depth, frames = aseprite_frames(chance)
    is_inside = chance.random() < 0.7
    if is_inside:
        chunks = chance.choice(frames)
        chunk = chunks.pop(at := chance.randrange(len(chunks)))
        body = damaged(chunk[4:], chance)
        chance.choice([chunks] * 5 + frames).insert(at, struct.pack("<I", len(body) + 4) + body)
    data = make.aseprite((4, 3), *frames, depth=depth, flags=chance.choice([1, 3]))
    if not is_inside:
        data = damaged(chance.choice([data, *(data for _, data in samples(".ase", ".aseprite"))]), chance)
    check_picture(write("a.aseprite", data), chance)
