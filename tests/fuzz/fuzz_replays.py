"""lz-string and Pixie Engine's files."""

import json
import string
from functools import cache

from fuzz.harness import command, damaged, reworded, samples
from fuzz.mutation import Mutator
from replay_files import ALPHABET, compress, put, resize, v1_text

from pxl.replay.canvas import canvas_at
from pxl.replay.pixie.lzstring import decompress
from pxl.replay.reader import open_replay

from helpers import write

STROKES = [
    [{"x": 0, "y": 0, "color": "#f00"}, {"x": 2, "y": 1, "color": "rgba(1, 2, 3, 0.5)", "z": 0, "f": 1}],
    [{"x": 1, "y": 1, "color": "transparent"}, {"x": -1, "y": 3, "color": "rgb(9,9,9)"}],
]


def lz_string(chance):
    text = "".join(chance.choices(chance.choice(["A", "AB/", string.printable]), k=chance.randrange(200)))
    packed = compress(text)
    assert decompress(packed, len(text)) == text.encode()
    most = chance.choice([len(text), 10_000])
    assert len(decompress(reworded(packed, [*ALPHABET, *"= é\n"], chance), most)) <= most


@cache
def models():
    group = {"name": "Composite", "commands": [put(1, 1, "g", "Brush"), resize(2, 2, "rg bw"), {"name": "Palette"}]}
    history = json.loads(v1_text([put(0, 0, "rg"), resize(4, 3), group, put(-1, 1, "bb")]))
    return STROKES, history, Mutator([STROKES, history])


def check_replay(model, first, chance):
    if chance.random() < 0.7:
        data = json.dumps(models()[2].mutated(model, chance))
    else:
        others = [data for _, data in samples(".json") if data.startswith(first)]
        data = damaged(chance.choice([json.dumps(model).encode(), *others]), chance)
    path = write("a.json", data)
    if chance.random() < 0.05:
        command("replay", *chance.choice([["info", "--json"], ["info"], ["verify"], ["scan", "--json"]]), path)
    assert canvas_at(open_replay(path)).shape[2] == 4


def pixie_v0(chance):
    check_replay(models()[0], b"[", chance)


def pixie_v1(chance):
    check_replay(models()[1], b"{", chance)
