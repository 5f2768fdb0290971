"""Recordings and their sidecars. Damage is also done inside sound checksums, seals and compression."""

import hashlib
import io
import json
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from fuzz.harness import command, damaged
from fuzz.mutation import Mutator

from pxl.formats import zstd
from pxl.replay.canvas import canvas_at
from pxl.replay.model import Dots, Put, Resize, Track
from pxl.replay.reader import open_replay
from pxl.replay.recording.reader import read_recording
from pxl.replay.recording.records import OPENING, SEAL, chunks, framed
from pxl.replay.recording.writer import Writer
from pxl.replay.verifier import first_divergence, read_checkpoints, sidecar_bytes

from helpers import picture, write

USES = [
    ["info", "--json"],
    ["info"],
    ["verify"],
    ["verify", "--json"],
    ["scan", "--json"],
    ["info", "--track", "inker"],
]
USES += [["render", "-o", "a.gif"], ["render", "--at", 2, "-o", "a.png"], ["convert", "-o", "b.json"]]


@cache
def recording():
    writer = Writer(file := io.BytesIO(), picture("r.. ..g"), "a.png")
    inker = writer.add_track(Track([], "inker", started=1_700_000_000_000, address="inker@example.org", is_shared=True))
    shader = writer.add_track(Track([], "shader", started=1_700_000_000_050))
    writer.add(inker, [Put(1, 0, picture("bw"))], 10, "Ink")
    writer.add(shader, [Resize(4, 3), Dots(np.array([0, 3]), np.array([2, 1]), picture("gd")[0])], 20)
    writer.flush()
    writer.add(inker, [Resize(3, 3, picture("rg bw")), Put(-1, 1, picture("##"))], 900)
    writer.close()
    return file.getvalue()


@cache
def models():
    """Each record as a map, with its kind and with its shapes unpacked."""
    found = [(chunk.kind, chunk.payload) for chunk in chunks(recording()) if chunk.kind != SEAL]
    records = [msgspec.msgpack.decode(payload) | {"kind": kind} for kind, payload in found]
    for block in (record for record in records if "edits" in record):
        block["edits"] = msgspec.msgpack.decode(zstd.decompress(block["edits"], 1000))
    records.insert(-1, {"kind": b"K", "ops": 2, "canvas": records[0]["canvas"]})
    return records, Mutator(records)


def packed(value):
    # MessagePack has no integer beyond 64 bits.
    if isinstance(value, dict):
        return {key: packed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(packed, value))
    return float(value) if isinstance(value, int) and abs(value) > 2**63 else value


def chunk_of(record, chance):
    record = packed(record) if isinstance(record, dict) else {}
    kind = record.pop("kind", None)
    if isinstance(record.get("edits"), list):
        record["edits"] = zstd.compress(msgspec.msgpack.encode(record["edits"]))
    for key in ("edits", "pixels"):
        if isinstance(record.get(key), bytes) and chance.random() < 0.04:
            inside = zstd.compress(damaged(zstd.decompress(record[key], 1 << 20), chance))
            record[key] = chance.choice([inside, damaged(record[key], chance)])
    payload = msgspec.msgpack.encode(record)
    return framed(
        kind if isinstance(kind, bytes) and len(kind) == 1 else b"F",
        damaged(payload, chance) if chance.random() < 0.03 else payload,
    )


def recordings(chance):
    records, mutator = models()
    records = mutator.mutated(records, chance) if chance.random() < 0.8 else records
    data = OPENING + b"".join(chunk_of(record, chance) for record in records)
    data += framed(SEAL, hashlib.sha256(data).digest()) * (chance.random() < 0.8)
    replay = open_replay(path := write("a.pxlr", damaged(data, chance) if chance.random() < 0.1 else data))
    if chance.random() < 0.3:
        command("replay", *chance.choice(USES), path)
    assert canvas_at(replay).shape[2] == 4
    if chance.random() < 0.1 and command("replay", "convert", path, "-o", "b.pxlr").status == 0:
        assert command("replay", "verify", "b.pxlr").status == 0
        assert replay.keyframes or np.array_equal(canvas_at(open_replay(Path("b.pxlr"))), canvas_at(replay))


@cache
def sidecar():
    text = sidecar_bytes(replay := read_recording(recording(), "a.pxlr"), 2)
    return replay, text, Mutator(json.loads(text))


def sidecars(chance):
    replay, text, mutator = sidecar()
    data = damaged(text, chance) if chance.random() < 0.4 else json.dumps(mutator.mutated(json.loads(text), chance))
    path = write("a.pxlr.chk", data)
    if chance.random() < 0.05:
        command("replay", "verify", write("a.pxlr", recording()))
    true = read_checkpoints(write("true.chk", sidecar_bytes(replay, 1)))
    marks = read_checkpoints(path)
    assert (first_divergence(replay, marks) is None) == (marks[-1] == true[-1] and all(mark in true for mark in marks))
