"""The size, the playing rate and the seek time of recordings of 10,000 and 100,000 ops.

    python tests/benchmarks/recordings.py

Each op is a stroke of up to 8x8 pixels in one of 12 colours, on a canvas of 64x64. Times are CPU times.
"""

import tempfile
from pathlib import Path
from statistics import mean
from time import process_time

import numpy as np

from pxl.replay.model import Put, Replay, Track
from pxl.replay.playback import Seeker
from pxl.replay.reader import open_replay
from pxl.replay.recording.writer import write_recording
from pxl.replay.verifier import verify

SEEKS = 200


def generated(ops, rng):
    canvas, frames = np.zeros((64, 64, 4), np.uint8), []
    colors = rng.integers(0, 256, (12, 4), np.uint8) | np.array([0, 0, 0, 255], np.uint8)
    for x, y, width, height in np.hstack([rng.integers(0, 56, (ops, 2)), rng.integers(1, 9, (ops, 2))]).tolist():
        part = canvas[y : y + height, x : x + width]
        part[rng.random((height, width)) < 0.6] = colors[rng.integers(12)]
        frames.append([Put(x, y, part.copy())])
    times = rng.integers(100, 3000, ops).cumsum().tolist()
    return Replay("generated", "", np.zeros_like(canvas), [Track(frames, "inker", times, 0)])


def timed(function, *arguments):
    began = process_time()
    function(*arguments)
    return process_time() - began


def measure(ops, path):
    rng = np.random.default_rng(0)
    writing = timed(write_recording, generated(ops, rng), path)
    opening = min(timed(open_replay, path) for _ in range(5))
    playing = min(timed(verify, open_replay(path), None, None, None) for _ in range(3))
    # A new player for each seek, so that none is helped by what an earlier one unpacked.
    seeks = [timed(Seeker(open_replay(path)).seek, at) for at in rng.integers(0, ops, SEEKS).tolist()]
    print(
        f"{ops:>7,} ops: {path.stat().st_size:,} bytes; written at {ops / writing:,.0f} and verified at "
        f"{ops / playing:,.0f} ops a second; opens in {1000 * opening:.1f} ms; "
        f"a seek takes {1000 * mean(seeks):.1f} ms on average and {1000 * max(seeks):.1f} ms at most"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for count in (10_000, 100_000):
            measure(count, Path(scratch, f"{count}.pxlr"))
