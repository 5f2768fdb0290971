"""Beats, the operations that reorder them, and the palette cycles that cut them up.

A beat is what is written as one frame: an entry of `frames`, or the time from one keyframe to the next.
Sampling and palette cycles cut it into several frames, and a missing sprite leaves it with none. Tags count beats,
so they keep their meaning in either case.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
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


def all_frames(beats: Sequence[Beat]) -> list[Frame]:
    return [frame for beat in beats for frame in beat]


def redrawn(beats: Sequence[Beat], change: Callable[[Drawing], Drawing]) -> list[Beat]:
    """Apply `change` to the drawing of every frame. A drawing that is shown twice is changed only once."""
    cached_change = cache(change)
    return [[Frame(cached_change(drawing), duration) for drawing, duration in beat] for beat in beats]


def out_of_range(what: str, index: int, count: int, span: Span) -> Finding:
    """Return the finding for a frame that does not exist. `what` begins its message, as "this holds" does."""
    message = f"{what} frame {index}, and the animation has {counted(count, 'frame')}"
    return Finding("range_validation", span, message, "frames are counted from 0")


def reordered(beats: list[Beat], operation: Operation, findings: list[Finding]) -> list[Beat]:
    """Apply `reverse`, `pingpong`, `frame-offset` or `hold`."""
    if operation.name == "hold":
        index, copies = operation.arguments
        if index >= len(beats):
            findings.append(out_of_range("this holds", index, len(beats), operation.span))
            return beats
        limits.check_frame_count(_frame_count(beats) + (copies - 1) * _frame_count([beats[index]]))
        return beats[:index] + [beats[index]] * copies + beats[index + 1 :]
    if operation.name == "frame-offset":
        (offset,) = operation.arguments
        start = offset % max(1, len(beats))
        return [*beats[start:], *beats[:start]]
    if operation.name == "reverse":
        return _backwards(beats)
    (exclude_ends,) = operation.arguments  # The only other operation is `pingpong`.
    back = _backwards(beats)
    if exclude_ends:  # The way back of a ping-pong may skip the first and the last frame.
        back = _backwards(_without_first_frame(beats))
        back = _without_first_frame(back)  # Going backwards, the first frame is the animation's last.
    limits.check_frame_count(_frame_count(beats) + _frame_count(back))
    return [*beats, *back]


def _frame_count(beats: Sequence[Beat]) -> int:
    """Count frames for the limit. An empty beat counts as one, so that empty beats cannot multiply without end."""
    return sum(len(beat) or 1 for beat in beats)


def _backwards(beats: Sequence[Beat]) -> list[Beat]:
    return [beat[::-1] for beat in reversed(beats)]


def _without_first_frame(beats: Sequence[Beat]) -> list[Beat]:
    for index, beat in enumerate(beats):
        if beat:
            later_beats = list(beats[index + 1 :])
            return [beat[1:], *later_beats] if len(beat) > 1 else later_beats
    return []


def unknown_tokens(beats: Sequence[Beat], cycles: Sequence[Cycle]) -> Iterator[Finding]:
    palettes = dict.fromkeys(frame.drawing.palette for frame in all_frames(beats))
    known = dict.fromkeys(token for palette in palettes for token in palette.colors)
    for name, span in (token for cycle in cycles for token in cycle.tokens):
        if known and name not in known:  # If no token is known, the sprites or palettes are missing altogether.
            message = f"{quoted(name)} is in the palette of no frame, so it is left out of the cycle"
            yield Finding("undefined_token", span, message, did_you_mean(name, known))


def cycled(beats: Sequence[Beat], cycles: Sequence[Cycle], *, loop: bool) -> list[Beat]:
    """Cut the frames wherever a palette cycle takes a step, and give each cut the colours of its time.

    A loop is repeated until its frames and every cycle end together. A single frame lasts as long as the cycles.
    """
    frame_count = len(all_frames(beats))
    if frame_count == 0:
        return list(beats)
    cycle_times = [len(cycle.tokens) * cycle.duration for cycle in cycles]
    period = math.lcm(*cycle_times)  # After this long, all the cycles are back at their start.
    if frame_count == 1:
        beats = [[Frame(frame.drawing, period) for frame in beat] for beat in beats]
    loop_time = sum(frame.duration for frame in all_frames(beats))
    total_time = math.lcm(loop_time, period) if loop else loop_time
    repeats = total_time // loop_time
    step_durations = {cycle.duration for cycle in cycles}
    fastest_cycle_steps = total_time // min(step_durations)
    if max(fastest_cycle_steps, repeats * len(beats)) > limits.FRAMES:
        raise limits.exceeded(f"these palette cycles need more than the limit of {limits.FRAMES:,} frames", _ADVICE)
    recolored = cache(partial(_with_cycled_colors, cycles))
    new_beats: list[Beat] = []
    now = new_frame_count = 0
    for beat in list(beats) * repeats:
        frames = []
        for drawing, duration in beat:
            cuts = _multiples_between(now, now + duration, step_durations)  # A cycle takes a step at each of these.
            new_frame_count += len(cuts) + 1
            limits.check_frame_count(new_frame_count, _ADVICE)
            for start, end in pairwise([now, *cuts, now + duration]):
                steps = tuple(_step_at(cycle, start) for cycle in cycles)
                frames.append(Frame(recolored(drawing, steps), end - start))
            now += duration
        new_beats.append(frames)
    return new_beats


def _multiples_between(start: int, end: int, factors: set[int]) -> list[int]:
    """Return, in order, the multiples of any of the factors that lie strictly between `start` and `end`."""
    multiples: set[int] = set()
    for factor in factors:
        first = (start // factor + 1) * factor
        multiples.update(range(first, end, factor))
    return sorted(multiples)


def _step_at(cycle: Cycle, time: int) -> int:
    steps_taken = time // cycle.duration
    return (steps_taken * cycle.stride) % len(cycle.tokens)


def _with_cycled_colors(cycles: Sequence[Cycle], drawing: Drawing, steps: Sequence[int]) -> Drawing:
    """Rotate the colours of each cycle's tokens by that cycle's step."""
    colors = drawing.palette.colors
    changed: dict[str, RGBA] = {}
    for cycle, step in zip(cycles, steps):
        names = [name for name, _ in cycle.tokens if name in colors]
        for place, name in enumerate(names):
            later_name = names[(place + step) % len(names)]
            changed[name] = colors[later_name]
    if all(colors[name] == color for name, color in changed.items()):
        return drawing
    return replace(drawing, palette=replace(drawing.palette, colors={**colors, **changed}))
