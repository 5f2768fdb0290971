"""Recordings to make bundles from, and ways to look into a bundle that do not use pxl's reader."""

import json
from hashlib import sha256
from pathlib import Path

import numpy as np

from pxl.color.pixels import picture_hash
from pxl.formats import zstd
from pxl.replay.canvas import canvases
from pxl.replay.model import PriorWork, Put, Replay, Resize, Track
from pxl.replay.reader import open_replay
from pxl.replay.recording.writer import write_recording

from helpers import INKS, picture, pxl, write

NOON = 1_772_366_400_000  # Of 2026-03-01.
DAY = 86_400_000
BUNDLE = Path("out/quest-2026-03-01")
INKER = {"author": "Head Inker", "address": "inker@example.org", "is_shared": True}
COLORIST = {"author": "Guest Colorist", "address": "guest.c@example.org"}


def figure(seed):
    """A 16x16 picture that resembles no other seed's, in the same colours."""
    pixels = np.zeros((16, 16, 4), np.uint8)
    pixels[2:14, 2:14] = np.random.default_rng(seed).choice([INKS[ink] for ink in "#gdl"], (12, 12))
    return pixels


def touched(pixels, x=0):
    """With one more pixel."""
    pixels = pixels.copy()
    pixels[0, x] = INKS["r"]
    return pixels


def recolored(pixels):
    return pixels[..., [2, 0, 1, 3]]


def record(name, saves, start=None, started=NOON, step=1000, artwork="hero.png"):
    """Each save is (author, picture) or (author, picture, note). Its edit holds the whole canvas, changed or not."""
    saves = [(who, picture(shown) if isinstance(shown, str) else shown, *note) for who, shown, *note in saves]
    start = np.zeros_like(saves[0][1]) if start is None else picture(start) if isinstance(start, str) else start
    tracks, before = {}, start
    for index, (who, shown, *note) in enumerate(saves):
        track = tracks.setdefault(str(who), Track([], times=[], started=started, notes={}, **who))
        track.notes.update({len(track.ops): text for text in note})
        track.ops.append([Put(0, 0, shown) if shown.shape == before.shape else Resize(*shown.shape[1::-1], shown)])
        track.times.append(index * step)
        before = shown
    sources = [PriorWork("it starts on a picture", picture_sha256=picture_hash(start))] if start.any() else []
    write_recording(Replay(name, "test", start, list(tracks.values()), artwork=artwork, sources=sources), Path(name))
    return Path(name)


def create(*arguments, output="out", secret="key"):
    if not Path(secret).exists():
        write(secret, secret * 32)
    return pxl("replay", "bundle", "create", *arguments, "-o", output, "--project", "quest", "--secret", secret)


def files_of(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def unpacked(folder):
    return {
        name: zstd.decompress(data, 1 << 26) if name.endswith(".zst") else data
        for name, data in files_of(folder).items()
    }


def stream(name, bundle=BUNDLE):
    texts = [text for file, text in unpacked(bundle / name).items() if file.endswith(".zst")]
    return [json.loads(line) for text in texts for line in text.splitlines()]


def extracted(bundle=BUNDLE):
    run = pxl("replay", "bundle", "extract", bundle, "-o", "back", "--force", "--json")
    assert run.status == 0, run.said
    return sorted((open_replay(Path(name)) for name in run.json["recordings"]), key=lambda replay: replay.started)


def pictures(replay):
    return [pixels.tolist() for _, pixels in canvases(replay)]


def drawn(*texts):
    return [picture(text).tolist() for text in texts]


def reseal(bundle, change=lambda index: None):
    """Make the hashes of the manifests and of bundle.json right again, as a faulty writer would have."""
    index = json.loads((bundle / "bundle.json").read_bytes())
    for name in index["manifests"]:
        index["manifests"][name] = sha256((bundle / name / "manifest.json").read_bytes()).hexdigest()
    change(index)
    index["sha256"] = sha256(json.dumps(index | {"sha256": ""}, separators=(",", ":")).encode()).hexdigest()
    write(bundle / "bundle.json", json.dumps(index))


def change_segment(bundle, name, data=None, **fields):
    manifest = json.loads((path := bundle / name / "manifest.json").read_bytes())
    if data is not None:
        write(bundle / name / "000000.jsonl.zst", data)
        fields |= {"sha256": sha256(data).hexdigest(), "bytes": len(data)}
    manifest["segments"][0] |= fields
    write(path, json.dumps(manifest))
    reseal(bundle)


def change_records(bundle, name, change):
    change(records := stream(name, bundle))
    data = zstd.compress("".join(json.dumps(one) + "\n" for one in records).encode())
    first, last = records[0]["tick"], records[-1]["tick"]
    gaps = json.loads((bundle / "bundle.json").read_bytes())["gaps"]
    gaps = [gap for gap in gaps if first < gap["first_tick"] < last]
    change_segment(bundle, name, data, records=len(records), first_tick=first, last_tick=last, gaps=gaps)
