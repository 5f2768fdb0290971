"""How fast a replay decodes and applies."""

from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

from pxl.diagnostics import PxlError
from pxl.replay.canvas import Canvas, at_op
from pxl.replay.model import Replay
from pxl.replay.pixie.v1 import unpack_small


class Timing(NamedTuple):
    """In seconds. Decoding is all that is not applying: reading the file, parsing it and unpacking pixels."""

    decode: float
    apply: float


def best_timing(opener: Callable[[], Replay], runs: int) -> Timing:
    """Each stage's best."""
    return Timing(*map(min, zip(*(_time_once(opener) for _ in range(runs)))))


def _time_once(opener: Callable[[], Replay]) -> Timing:
    unpack_small.cache_clear()  # Or a later run would be spared work that a user's run is not.
    began, applying = perf_counter(), 0.0
    replay = opener()
    canvas = Canvas(replay.start)
    for op in replay.ops():
        try:
            for edit in op.edits:
                decoded = perf_counter()
                canvas.apply(edit)
                applying += perf_counter() - decoded
        except PxlError as error:
            raise at_op(error, op.number, replay.name) from None
    return Timing(perf_counter() - began - applying, applying)
