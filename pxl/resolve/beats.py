"""Beats, the operations that reorder them, and the palette cycles that cut them up.

A beat is what the source counts as one frame: an entry of `frames`, or the time from one keyframe to the next.
Sampling and palette cycles cut it into several frames, and a missing sprite leaves it with none. Tags keep their
meaning through both.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from pxl import limits
from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, Span, counted, did_you_mean, quoted
from pxl.language.animations import Cycle
from pxl.language.operations import Operation
from pxl.semantics.animation import Frame
from pxl.semantics.drawing import Drawing

Beat = Sequence[Frame]
_ADVICE = "give the cycles and the frames durations that divide each other"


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
            return [beat[1:], *beats[index + 1 :]] if len(beat) > 1 else list(beats[index + 1 :])
    return []


def unknown_tokens(beats: Sequence[Beat], cycles: Sequence[Cycle]) -> Iterator[Finding]:
    palettes = dict.fromkeys(frame.drawing.palette for beat in beats for frame in beat)
    known = dict.fromkeys(token for palette in palettes for token in palette.colors)
    for name, span in (token for cycle in cycles for token in cycle.tokens):
        if known and name not in known:
            message = f"{quoted(name)} is in the palette of no frame, so it is left out of the cycle"
            yield Finding("undefined_token", span, message, did_you_mean(name, known))


def cycled(beats: Sequence[Beat], cycles: Sequence[Cycle], *, loop: bool) -> list[Beat]:
    """A loop is repeated until its frames and every cycle end together. A lone picture lasts as long as the cycles."""
    frames = [frame for beat in beats for frame in beat]
    if not frames:
        return list(beats)
    period = math.lcm(*(len(cycle.tokens) * cycle.duration for cycle in cycles))
    if len(frames) == 1:
        beats = [[Frame(frame.drawing, period) for frame in beat] for beat in beats]
    length = sum(frame.duration for beat in beats for frame in beat)
    total = math.lcm(length, period) if loop else length
    paces = {cycle.duration for cycle in cycles}
    if max(total // min(paces), total // length * len(beats)) > limits.FRAMES:
        raise limits.exceeded(f"these palette cycles need more than the limit of {limits.FRAMES:,} frames", _ADVICE)

    @cache
    def shown(drawing: Drawing, steps: tuple[int, ...]) -> Drawing:
        return _stepped(drawing, cycles, steps)

    made: list[Beat] = []
    now = count = 0
    for beat in list(beats) * (total // length):
        cut = []
        for drawing, duration in beat:
            turns = {time for pace in paces for time in range(now - now % pace + pace, now + duration, pace)}
            limits.check_frame_count(count := count + len(turns) + 1, _ADVICE)
            for start, end in pairwise([now, *sorted(turns), now + duration]):
                steps = tuple(start // cycle.duration * cycle.stride % len(cycle.tokens) for cycle in cycles)
                cut.append(Frame(shown(drawing, steps), end - start))
            now += duration
        made.append(cut)
    return made


def _stepped(drawing: Drawing, cycles: Sequence[Cycle], steps: Sequence[int]) -> Drawing:
    colors, changed = drawing.palette.colors, dict[str, RGBA]()
    for cycle, step in zip(cycles, steps):
        names = [name for name, _ in cycle.tokens if name in colors]
        changed |= {name: colors[names[(place + step) % len(names)]] for place, name in enumerate(names)}
    if all(colors[name] == color for name, color in changed.items()):
        return drawing
    return replace(drawing, palette=replace(drawing.palette, colors={**colors, **changed}))
