"""Palette cycles: colours that pass from token to token, each cycle at its own pace."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from pxl import limits
from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, did_you_mean, quoted
from pxl.language.animations import Cycle
from pxl.resolve.beats import Beat
from pxl.semantics.animation import Frame
from pxl.semantics.drawing import Drawing

_ADVICE = "give the cycles and the frames durations that divide each other"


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
