"""Beats, and the operations that reorder them.

A beat is what the source counts as one frame: an entry of `frames`, or the time from one keyframe to the next.
Sampling and palette cycles cut it into several frames, and a missing sprite leaves it with none. Tags keep their
meaning through both.
"""

from collections.abc import Callable, Sequence
from functools import cache

from pxl import limits
from pxl.diagnostics import Finding, Span, counted
from pxl.language.operations import Operation
from pxl.semantics.animation import Frame
from pxl.semantics.drawing import Drawing

Beat = Sequence[Frame]


def redrawn(beats: Sequence[Beat], change: Callable[[Drawing], Drawing]) -> list[Beat]:
    """A picture that is shown twice is changed once."""
    once = cache(change)
    return [[Frame(once(drawing), duration) for drawing, duration in beat] for beat in beats]


def out_of_range(what: str, index: int, count: int, span: Span) -> Finding:
    message = f"{what} frame {index}, and the animation has {counted(count, 'frame')}"
    return Finding("range_validation", span, message, "frames are counted from 0")


def reordered(beats: list[Beat], operation: Operation, findings: list[Finding]) -> list[Beat]:
    """Apply `reverse`, `pingpong`, `frame-offset` or `hold`."""
    if operation.name == "hold":
        index, count = operation.arguments
        if not 0 <= index < len(beats):
            findings.append(out_of_range("this holds", index, len(beats), operation.span))
            return beats
        limits.check_frame_count(_length(beats) + (count - 1) * _length([beats[index]]))
        return [*beats[:index], *[beats[index]] * count, *beats[index + 1 :]]
    if operation.name == "frame-offset":
        start = operation.arguments[0] % max(1, len(beats))
        return [*beats[start:], *beats[:start]]
    if operation.name == "reverse":
        return _backwards(beats)
    back = _without_first(_backwards(_without_first(beats))) if operation.arguments[0] else _backwards(beats)
    limits.check_frame_count(_length(beats) + _length(back))
    return [*beats, *back]


def _length(beats: Sequence[Beat]) -> int:
    return sum(len(beat) or 1 for beat in beats)


def _backwards(beats: Sequence[Beat]) -> list[Beat]:
    return [beat[::-1] for beat in reversed(beats)]


def _without_first(beats: Sequence[Beat]) -> list[Beat]:
    for index, beat in enumerate(beats):
        if beat:
            return [*filter(None, [beat[1:]]), *beats[index + 1 :]]
    return []
