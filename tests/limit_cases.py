"""For each limit, a way to make input of any size, and the command that reads it."""

import json
import struct
from collections.abc import Callable
from typing import NamedTuple

import image_files as make
import numpy as np
import recording_chunks as chunks
from bundle_files import INKER, NOON
from replay_files import put, resize, v1, v1_text
from sources import sprite

from pxl import limits
from pxl.replay.model import Put, Replay, Track
from pxl.replay.recording.writer import write_recording

from helpers import picture, save, write

DOT = "a: {points: [[0, 0]]}"


class Case(NamedTuple):
    limit: int
    named: str  # In the refusal.
    command: Callable[[int], str]
    is_quick_at: bool = True
    is_quick_past: bool = True


def source(text, command="validate"):
    return f"{command} {write('a.pxl', text)}"


def objects(*found):
    return source(sprite(DOT, name="s0") + "\n".join(map(json.dumps, found)))


def padded(name, start, size, filler=b" "):
    write(name, start)
    with open(name, "ab") as file:  # noqa: PTH123
        for left in range(size - len(start), 0, -(1 << 20)):
            file.write(filler * min(left, 1 << 20))
    return name


def chain(kind, count, first):
    """`count` objects in all, each made from the next, with the last one first in the file."""
    return [{"type": kind, "name": f"s{n}", "source": f"s{n - 1}"} for n in range(count - 1, 0, -1)] + first


def nested_shapes(depth):
    return source(sprite("a: " + "{base: " * (depth - 1) + "{points: [[2, 2]]}" + "}" * (depth - 1)))


def variables(depth):
    links = "".join(f'"--v{n}": "var(--v{n + 1})", ' for n in range(1, depth))
    return source(sprite(DOT, palette=f'{{a: "var(--v1)", {links} "--v{depth}": "#fff"}}'))


def palette(colors):
    return objects({"type": "palette", "name": "p", "colors": {f"c{n}": f"#{n:06x}" for n in range(colors)}})


def layers(count):
    regions = ", ".join(f"r{n}: {{token: 'a', rect: [0, 0, 4096, 4096]}}" for n in range(count))
    return source(sprite(regions, (4096, 4096)), "render -o out/")


def colorful(colors):
    numbers = np.arange(256 * 256).clip(0, colors - 1).astype("<u4") | 0xFF000000
    return f"import {save('a.png', numbers.view(np.uint8).reshape(256, 256, 4))} -o out/"


def gif(side, frames):
    frame = b"," + struct.pack("<4HB", 0, 0, 1, 1, 0) + b"\x02\x02\x44\x01\0"
    return write("a.gif", b"GIF89a" + struct.pack("<HHB2x", side, side, 0x80) + bytes(6) + frame * frames + b";")


def dotted(width, height):
    pixels = np.zeros((height, width, 4), np.uint8)
    pixels[0, 0] = 255
    return save("a.png", pixels)


def filled(width):
    """In rows of 100, with the rest of the last row empty."""
    cells = np.arange(-(-width // 100) * 100) < width
    return save("a.png", (cells.reshape(-1, 100, 1) * np.full(4, 255)).astype(np.uint8))


def aseprite(size, *frames):
    return f"import {write('a.aseprite', make.aseprite(size, *frames))} -o out/"


def cels(count):
    pixels = np.full((4096, 4096, 4), 255, np.uint8)
    first = make.cel(0, pixels)  # Its layer's number follows the chunk's head.
    copies = [first[:6] + struct.pack("<H", n) + first[8:] for n in range(count)]
    return aseprite((4096, 4096), [make.layer()] * count + copies)


def slices(count):
    keys = [make.slice_of(f"s{n}", (0, 0, 0, 1, 1)) for n in range(count)]
    return aseprite((1, 1), [make.layer(), make.cel(0, "r"), *keys], *[[make.linked(0, 0)]] * 999)


def groups(depth):
    folders = [make.layer(group=True, level=n) for n in range(depth)]
    return aseprite((1, 1), [*folders, make.layer(level=depth), make.cel(depth, "r")])


def composites(depth):
    op = put(0, 0, "r")
    for _ in range(depth):
        op = {"name": "Composite", "commands": [op]}
    return f"replay verify {v1([op])}"


def values(count):
    text = v1_text([put(0, 0, "r")])[:-1] + ', "more": [0'
    return f"replay verify {write('a.json', text + ',0' * (count - sum(map(text.count, '[{,'))) + ']}')}"


def recorded(*blocks):
    return f"replay info {chunks.unclosed('a.pxlr', chunks.header(), *blocks)}"


def ops(count):
    sizes = [min(1000, count - done) for done in range(0, count, 1000)]
    dots = {size: chunks.block(0, [[["put", 0, 0, 1, 1]]] * size, b"\xff" * 4 * size) for size in set(sizes)}
    return recorded(chunks.track("inker"), *(dots[size] for size in sizes))


def bundled(count):
    frames = [[Put(0, 0, picture("rb"[n % 2]))] for n in range(count)]
    track = Track(frames, times=list(range(count)), started=NOON, **INKER)
    write_recording(Replay("a", "test", np.zeros((4096, 4096, 4), np.uint8), [track], sources=[]), write("a.pxlr", ""))
    return "replay bundle create a.pxlr -o out --project quest --secret key"


SPRITE, IMAGE = limits.SPRITE_SIDE, limits.IMAGE_SIDE
CASES = {
    "source bytes": Case(
        limits.SOURCE_BYTES, "64 MiB", lambda n: f"validate {padded('a.pxl', sprite(DOT).encode(), n)}", False
    ),
    "brackets": Case(
        limits.NESTING, "128 levels", lambda n: source(sprite(DOT, more=f"x: {'[' * (n - 1)}true{']' * (n - 1)},"))
    ),
    "coordinate": Case(limits.COORDINATE, "1,000,000", lambda n: source(sprite(f"a: {{line: [[{-n}, 0], [{n}, 1]]}}"))),
    "sprite width": Case(SPRITE, "4096x4096", lambda n: source(sprite(DOT, (n, 1)), "render -o out/")),
    "sprite": Case(
        SPRITE, "4096x4096", lambda n: source(sprite("a: {rect: [0, 0, 4096, 4096]}", (n, n)), "render -o out/"), False
    ),
    "drawing work": Case(limits.DRAWING_WORK // SPRITE**2 - 1, "1,073,741,824 pixels", layers, False, False),
    "nested shapes": Case(limits.DERIVATIONS, "64 levels", nested_shapes),
    "derived pictures": Case(limits.DERIVATIONS, "64 levels", lambda n: objects(*chain("sprite", n, []))),
    "derived animations": Case(
        limits.DERIVATIONS,
        "64 levels",
        lambda n: source(
            sprite(DOT)
            + "\n".join(map(json.dumps, chain("animation", n, [{"type": "animation", "name": "s0", "frames": ["s"]}])))
        ),
    ),
    "variables": Case(limits.VARIABLE_DEPTH, "100 deep", variables),
    "colour text": Case(
        limits.COLOR_TEXT, "4,096 char", lambda n: source(sprite(DOT, palette=f'{{a: "{"rgb(1 2 3".ljust(n - 1)})"}}'))
    ),
    "palette": Case(limits.COLORS, "65,535", palette, False, False),
    "palette file": Case(
        limits.COLORS,
        "65,535",
        lambda n: f"palettes import {write('a.hex', ''.join(f'{one:06x}' + chr(10) for one in range(n)))} -o out/",
        False,
        False,
    ),
    "image colours": Case(limits.COLORS, "65,535", colorful, False),
    "animation frames": Case(
        limits.FRAMES, "10,000", lambda n: objects({"type": "animation", "name": "w", "frames": ["s0"] * n})
    ),
    "image frames": Case(limits.FRAMES, "10,000", lambda n: f"import {gif(1, n)} -o out/", False),
    "timelapse frames": Case(
        limits.FRAMES,
        "10,000",
        lambda n: f"replay render {v1([put(0, 0, 'r')])} --fps 50 --seconds {n / 50} -o a.gif",
    ),
    "image bytes": Case(
        limits.IMAGE_BYTES,
        "512 MiB",
        lambda n: f"import {padded('b.png', dotted(1, 1).read_bytes(), n)} -o out/",
        False,
        False,
    ),
    "image width": Case(IMAGE, "8192x8192", lambda n: f"import {dotted(n, 8)} --grid 8x8 -o out/"),
    "image": Case(IMAGE, "8192x8192", lambda n: f"import {dotted(n, IMAGE)} --grid 64x64 -o out/", False, False),
    "image written": Case(IMAGE // 8, "8192x8192", lambda n: source(sprite(DOT, (n, 1)), "render --scale 8 -o out/")),
    "scaled sprite": Case(SPRITE, "4096x4096", lambda n: f"scale {dotted(1, 1)} --to {n}x1 -o out/"),
    "pixels of all frames": Case(
        limits.PICTURE_PIXELS // SPRITE**2, "134,217,728 pixels", lambda n: f"import {gif(SPRITE, n)} -o out/", False
    ),
    "cels": Case(limits.LAYER_PIXELS * 8 // 9 // SPRITE**2, "536,870,912 pixels", cels, False),
    "slice keys": Case(limits.SLICE_KEYS // 1000, "1,000,000", slices, False),
    "groups": Case(limits.NESTING, "128", groups),
    "cells": Case(limits.CELLS // 512, "262,144", lambda n: f"import {dotted(512, n)} --grid 1x1 -o out/", False),
    "cells with art": Case(limits.FRAMES, "10,000", lambda n: f"import {filled(n)} --grid 1x1 -o out/", False),
    "replay bytes": Case(
        limits.REPLAY_BYTES,
        "256 MiB",
        lambda n: f"replay verify {padded('a.json', v1_text([put(0, 0, 'r')]).encode(), n)}",
        False,
        False,
    ),
    "replay values": Case(limits.REPLAY_VALUES, "20,000,000", values, False, False),
    "replay canvas": Case(SPRITE, "4096x4096", lambda n: f"replay verify {v1([resize(n, 1)])}"),
    "replay ops": Case(limits.REPLAY_OPS, "1,000,000", ops, False),
    "replay tracks": Case(
        limits.REPLAY_TRACKS, "10,000", lambda n: recorded(*(chunks.track(f"inker {one}") for one in range(n)))
    ),
    "replay work": Case(
        limits.REPLAY_WORK // SPRITE**2,
        "4,294,967,296",
        lambda n: f"replay verify {v1([resize(SPRITE, SPRITE)] * n)}",
        False,
    ),
    "composites": Case(limits.NESTING, "128 levels", composites),
    "bundle work": Case(limits.BUNDLE_WORK // SPRITE**2 - 1, "34,359,738,368", bundled, False, False),
}
