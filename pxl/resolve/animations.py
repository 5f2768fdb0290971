"""An animation as written, to its frames."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from pxl import limits
from pxl.diagnostics import Finding, PxlError, quoted
from pxl.language.animations import AnimationDef, Boxes
from pxl.language.operations import FRAME_OPERATIONS, Operation
from pxl.language.sprites import Reference
from pxl.resolve.beats import Beat, cycled, out_of_range, redrawn, reordered, unknown_tokens
from pxl.resolve.keyframes import moments
from pxl.resolve.module import Module
from pxl.semantics.animation import Animation, Frame, Tag
from pxl.semantics.drawing import Drawing


class _Timeline(NamedTuple):
    beats: list[Beat]
    loop: bool = True
    tags: Mapping[str, Tag] = {}  # They count beats.
    is_keyed: bool = False  # Then a `duration` is that of the whole.
    repeat: int = 1


def animate(module: Module, written: AnimationDef, findings: list[Finding], *, poses: bool = True) -> Animation:
    """What cannot be drawn is left out, with a finding. Without `poses`, keyframes show their sprites as they are."""
    animator = _Animator(findings, poses)
    try:
        timeline = animator.timeline(module, written)
    except PxlError as error:
        findings.append(error.finding(written.span))
        return Animation(written.name, [], span=written.span)
    starts = [0, *accumulate(map(len, timeline.beats))]
    tags = {
        name: tag._replace(start=starts[tag.start], end=starts[tag.end + 1] - 1) for name, tag in timeline.tags.items()
    }
    frames = _named([frame for beat in timeline.beats for frame in beat], written.name, animator.pictures, module)
    tags = {name: tag for name, tag in tags.items() if tag.start <= tag.end}
    return Animation(written.name, frames, timeline.loop, tags, written.span, list(animator.pictures), timeline.repeat)


@dataclass
class _Animator:
    findings: list[Finding]
    poses: bool
    pictures: dict[Drawing, None] = field(default_factory=dict)  # Those that were asked for by name.
    path: list[AnimationDef] = field(default_factory=list)  # Each is the source of the one before.

    def timeline(self, module: Module, written: AnimationDef) -> _Timeline:
        self.path.append(written)
        made = self._inherited(module, written, written.source) if written.source else self._own(module, written)
        beats, tags = self._with_boxes(made.beats, written), dict(made.tags)
        for is_about_frames, group in groupby(written.operations, lambda one: one.name in FRAME_OPERATIONS):
            if is_about_frames:
                for operation in group:
                    beats, tags = reordered(beats, operation, self.findings), {}
            else:
                beats = redrawn(beats, self._transformer(module, list(group)))
        if any(made.beats) and not any(beats):
            raise PxlError(f"the transform of {quoted(written.name)} leaves it no frame", "hold a frame once or more")
        for name, (tag, span) in written.tags.items():
            if tag.end < len(beats):
                tags[name] = tag
            elif beats:
                self.findings.append(out_of_range(f"the tag {quoted(name)} ends at", tag.end, len(beats), span))
        if written.cycles:
            self.findings += unknown_tokens(beats, written.cycles)
            beats = cycled(beats, written.cycles, loop=made.loop)
        _check_pixels(sum(math.prod(one.size) for one in {frame.drawing for beat in beats for frame in beat}))
        return made._replace(beats=beats, tags=tags, repeat=written.repeat or made.repeat)

    def _own(self, module: Module, written: AnimationDef) -> _Timeline:
        found = [(reference.name, module.picture(reference, self.findings)) for reference in written.pictures]
        pictures, loop = {name: drawing for name, drawing in found if drawing}, written.loop is not False
        self.pictures |= dict.fromkeys(pictures.values())
        if not written.keyframes:
            times = zip(found, written.durations)
            return _Timeline([[Frame(drawing, time)] if drawing else [] for (_, drawing), time in times], loop)
        timed = moments(written.keyframes, loop=loop)
        if self.poses:
            from pxl.resolve.poses import posed

            # A key's boxes are drawn on its sprite, and move with it.
            boxes = [*(boxes for boxes, _ in written.boxes), *[dict[str, None]()] * len(timed)]
            shown = [pictures.get(beat[0].sprite) if beat else None for beat in timed]
            shown = [drawing and _boxed(own, drawing) for drawing, own in zip(shown, boxes)]
            return _Timeline(posed(timed, shown), loop, is_keyed=True)
        beats: list[Beat] = []
        for beat in timed:
            drawing = pictures.get(beat[0].sprite) if beat else None
            beats.append([Frame(drawing, sum(one.duration for one in beat))] if drawing else [])
        return _Timeline(beats, loop, is_keyed=True)

    def _inherited(self, module: Module, written: AnimationDef, source: Reference) -> _Timeline:
        if not (found := module.find_animation(source, self.findings)):
            return _Timeline([])
        if any(found[1] is one for one in self.path):
            message = f"animation {quoted(written.name)} is made from itself, by way of {quoted(source.name)}"
            raise PxlError(message, "give one of them its own frames", rule="circular_dependency", span=source.span)
        if len(self.path) >= limits.DERIVATIONS:
            raise limits.exceeded(f"animations are made from each other past the limit of {limits.DERIVATIONS} levels")
        made = self.timeline(*found)
        if written.duration:
            made = made._replace(beats=_retimed(made, written.duration))
        return made if written.loop is None else made._replace(loop=written.loop, repeat=1)

    def _with_boxes(self, beats: list[Beat], written: AnimationDef) -> list[Beat]:
        entries = written.boxes
        if beats and len(entries) > len(beats):
            self.findings.append(out_of_range("this describes", len(beats), len(beats), entries[len(beats)][1]))
        if written.keyframes:
            return beats
        changed = [redrawn([beat], partial(_boxed, boxes))[0] for beat, (boxes, _) in zip(beats, entries)]
        return [*changed, *beats[len(changed) :]]

    def _transformer(self, module: Module, operations: Sequence[Operation]) -> Callable[[Drawing], Drawing]:
        from pxl.resolve.operations import transformed

        pixels = 0

        def transform(drawing: Drawing) -> Drawing:
            nonlocal pixels
            result = transformed(drawing, operations, module.compat, self.findings)
            _check_pixels(pixels := pixels + math.prod(result.size))
            return result

        return transform


def _check_pixels(count: int) -> None:
    if count > limits.PICTURE_PIXELS:
        message = f"the frames of this animation have more than the limit of {limits.PICTURE_PIXELS:,} pixels"
        raise limits.exceeded(message, "use fewer or smaller frames")


def _boxed(boxes: Boxes, drawing: Drawing) -> Drawing:
    merged = {name: box for name, box in {**drawing.boxes, **boxes}.items() if box}
    return drawing if merged == drawing.boxes else replace(drawing, boxes=merged)


def _retimed(timeline: _Timeline, duration: int) -> list[Beat]:
    """`duration` means what it would in the source: each frame's time, or that of all the keyframes."""
    old = [frame.duration for beat in timeline.beats for frame in beat]
    new = [duration] * len(old)
    if timeline.is_keyed and (total := sum(old)):
        new = [max(1, b - a) for a, b in pairwise(round(time * duration / total) for time in [0, *accumulate(old)])]
    times = iter(new)
    return [[Frame(frame.drawing, next(times)) for frame in beat] for beat in timeline.beats]


def _named(frames: Sequence[Frame], stem: str, pictures: Collection[Drawing], module: Module) -> list[Frame]:
    """A frame that is no longer the picture that was named is called after the animation."""
    named = {drawing: drawing for drawing in pictures}
    taken = {drawing.name for drawing in pictures}
    for index, (drawing, _) in enumerate(frames):
        if drawing not in named:
            name = f"{stem}-{index}"
            while name in taken or name in module.document.pictures:
                name += "+"
            named[drawing] = replace(drawing, name=name)
    return [Frame(named[drawing], duration) for drawing, duration in frames]
