"""Turning a written animation into its frames."""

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
from pxl.language.values import Reference
from pxl.resolve.beats import Beat, all_frames, cycled, out_of_range, redrawn, reordered, unknown_tokens
from pxl.resolve.keyframes import moments
from pxl.resolve.module import Module
from pxl.semantics.animation import Animation, Frame, Tag
from pxl.semantics.drawing import Drawing


class _Timeline(NamedTuple):
    beats: list[Beat]  # A beat is the list of frames that one written frame or keyframe has become.
    loop: bool = True
    tags: Mapping[str, Tag] = {}  # Their starts and ends are indexes of beats, not of frames.
    has_keyframes: bool = False  # Whether it is made of keyframes, for which `duration` is the total time.
    repeat: int = 1


def animate(module: Module, written: AnimationDef, findings: list[Finding], *, poses: bool = True) -> Animation:
    """Make an animation's frames. What cannot be drawn is left out, with a finding.

    Without `poses`, keyframes show their sprites untransformed.
    """
    animator = _Animator(findings, applies_poses=poses)
    try:
        timeline = animator.timeline(module, written)
    except PxlError as error:
        findings.append(error.finding(written.span))
        return Animation(written.name, [], span=written.span)
    # A beat may have several frames or none, so tags must now count frames.
    beat_starts = [0, *accumulate(map(len, timeline.beats))]  # The index of each beat's first frame.
    tags = {}
    for name, tag in timeline.tags.items():
        start, end = beat_starts[tag.start], beat_starts[tag.end + 1] - 1  # A tag includes its end.
        if start <= end:  # Otherwise the tag's beats have no frames.
            tags[name] = tag._replace(start=start, end=end)
    frames = _with_names(all_frames(timeline.beats), written.name, animator.pictures, module)
    return Animation(written.name, frames, timeline.loop, tags, written.span, list(animator.pictures), timeline.repeat)


@dataclass
class _Animator:
    findings: list[Finding]
    applies_poses: bool
    pictures: dict[Drawing, None] = field(default_factory=dict)  # The pictures that the animation names, in order.
    chain: list[AnimationDef] = field(default_factory=list)  # The animation, the one it is made from, and so on.

    def timeline(self, module: Module, written: AnimationDef) -> _Timeline:
        """Take the beats of the animation or of its `source` animation. Apply boxes, transforms, tags and cycles."""
        self.chain.append(written)
        base = self._inherited(module, written, written.source) if written.source else self._own(module, written)
        beats = self._with_boxes(base.beats, written)
        tags = dict(base.tags)
        for reorders_frames, operations in groupby(written.operations, lambda step: step.name in FRAME_OPERATIONS):
            if reorders_frames:
                tags = {}  # Inherited tags would now point at the wrong frames.
                for operation in operations:
                    beats = reordered(beats, operation, self.findings)
            else:
                beats = redrawn(beats, change=self._transformer(module, list(operations)))
        frames_before, frames_after = all_frames(base.beats), all_frames(beats)
        if frames_before and not frames_after:
            raise PxlError(f"the transform of {quoted(written.name)} leaves it no frame", "hold a frame once or more")
        for name, (tag, span) in written.tags.items():
            if tag.end < len(beats):
                tags[name] = tag
            elif beats:  # With no beats at all, the fault is in the frames and not in the tag.
                self.findings.append(out_of_range(f"the tag {quoted(name)} ends at", tag.end, len(beats), span))
        if written.cycles:
            self.findings += unknown_tokens(beats, written.cycles)
            beats = cycled(beats, written.cycles, loop=base.loop)
        drawings = {frame.drawing for frame in all_frames(beats)}
        _check_pixel_limit(sum(math.prod(drawing.size) for drawing in drawings))
        return base._replace(beats=beats, tags=tags, repeat=written.repeat or base.repeat)

    def _own(self, module: Module, written: AnimationDef) -> _Timeline:
        """Make the beats of an animation that has its own frames or keyframes. A missing picture leaves a gap."""
        drawings = [module.find_picture(reference, self.findings).drawing for reference in written.pictures]
        by_name = {reference.name: drawing for reference, drawing in zip(written.pictures, drawings) if drawing}
        for drawing in by_name.values():
            self.pictures[drawing] = None  # The dict serves as an ordered set.
        loop = written.loop is not False  # It is None if it is not written, and animations loop by default.
        if not written.keyframes:
            return _Timeline(_single_frames(drawings, written.durations), loop)
        moments_by_keyframe = moments(written.keyframes, loop=loop)
        # All the moments of one keyframe show the same sprite. A keyframe that is never seen has no moments.
        sprites = [by_name.get(its_moments[0].sprite) if its_moments else None for its_moments in moments_by_keyframe]
        if not self.applies_poses:
            durations = [sum(moment.duration for moment in its_moments) for its_moments in moments_by_keyframe]
            return _Timeline(_single_frames(sprites, durations), loop, has_keyframes=True)
        from pxl.resolve.poses import posed

        # A keyframe's boxes are put on its sprite before it is posed, so that they move with it.
        boxes_by_keyframe = [boxes for boxes, _span in written.boxes]
        for index, (sprite, boxes) in enumerate(zip(sprites, boxes_by_keyframe)):
            if sprite:
                sprites[index] = _with_frame_boxes(boxes, sprite)
        return _Timeline(posed(moments_by_keyframe, sprites), loop, has_keyframes=True)

    def _inherited(self, module: Module, written: AnimationDef, reference: Reference) -> _Timeline:
        """Make the beats of an animation that is made from another animation."""
        found = module.find_animation(reference, self.findings)
        if not found:
            return _Timeline([])
        original_module, original = found
        if any(original is animation for animation in self.chain):
            message = f"animation {quoted(written.name)} is made from itself, by way of {quoted(reference.name)}"
            raise PxlError(message, "give one of them its own frames", rule="circular_dependency", span=reference.span)
        if len(self.chain) >= limits.DERIVATIONS:
            raise limits.exceeded(f"animations are made from each other past the limit of {limits.DERIVATIONS} levels")
        timeline = self.timeline(original_module, original)
        if written.duration:
            timeline = timeline._replace(beats=_retimed(timeline, written.duration))
        if written.loop is not None:  # Its own `loop` also cancels the original's `repeat`.
            timeline = timeline._replace(loop=written.loop, repeat=1)
        return timeline

    def _with_boxes(self, beats: list[Beat], written: AnimationDef) -> list[Beat]:
        """Give each beat the boxes of its entry in `frame_metadata`."""
        if beats and len(written.boxes) > len(beats):
            first_extra = len(beats)  # The index of the first entry that has no beat.
            _boxes, span = written.boxes[first_extra]
            # The message reads "this describes frame 4, and the animation has 4 frames".
            self.findings.append(out_of_range("this describes", first_extra, count=len(beats), span=span))
        if written.keyframes:  # Their boxes were added before they were posed.
            return beats
        changed: list[Beat] = []
        for beat, (boxes, _span) in zip(beats, written.boxes):
            changed += redrawn([beat], change=partial(_with_frame_boxes, boxes))
        return changed + beats[len(changed) :]  # The later beats have no entry, and stay as they are.

    def _transformer(self, module: Module, operations: Sequence[Operation]) -> Callable[[Drawing], Drawing]:
        """Return a function that transforms a frame, and raises once its results together have too many pixels."""
        from pxl.resolve.operations import transformed

        pixels = 0

        def transform(drawing: Drawing) -> Drawing:
            nonlocal pixels
            result = transformed(drawing, operations, module.compat, self.findings)
            pixels += math.prod(result.size)
            _check_pixel_limit(pixels)
            return result

        return transform


def _single_frames(drawings: Sequence[Drawing | None], durations: Sequence[int]) -> list[Beat]:
    return [[Frame(drawing, duration)] if drawing else [] for drawing, duration in zip(drawings, durations)]


def _check_pixel_limit(count: int) -> None:
    if count > limits.PICTURE_PIXELS:
        message = f"the frames of this animation have more than the limit of {limits.PICTURE_PIXELS:,} pixels"
        raise limits.exceeded(message, "use fewer or smaller frames")


def _with_frame_boxes(boxes: Boxes, drawing: Drawing) -> Drawing:
    """Add a frame's boxes to those of its drawing. A box that is None removes the drawing's box of that name."""
    merged = {name: box for name, box in {**drawing.boxes, **boxes}.items() if box}
    return drawing if merged == drawing.boxes else replace(drawing, boxes=merged)


def _retimed(timeline: _Timeline, duration: int) -> list[Beat]:
    """Give every frame this duration. Keyframes are instead stretched, so that together they last this long."""
    old_durations = [frame.duration for frame in all_frames(timeline.beats)]
    total = sum(old_durations)
    durations = [duration] * len(old_durations)
    if timeline.has_keyframes and total:  # Rounding the start times, and not the durations, keeps the total exact.
        times = [round(time * duration / total) for time in [0, *accumulate(old_durations)]]
        durations = [max(1, end - start) for start, end in pairwise(times)]
    remaining = iter(durations)
    return [[Frame(frame.drawing, next(remaining)) for frame in beat] for beat in timeline.beats]


def _with_names(frames: Sequence[Frame], stem: str, pictures: Collection[Drawing], module: Module) -> list[Frame]:
    """Name each frame that is not one of the original `pictures` after the animation, as `stem-3`."""
    named = {drawing: drawing for drawing in pictures}  # Maps a drawing to its named copy. A picture keeps its name.
    taken = {drawing.name for drawing in pictures}
    for index, (drawing, _duration) in enumerate(frames):
        if drawing not in named:
            name = f"{stem}-{index}"
            while name in taken or name in module.document.pictures:
                name += "+"  # Any suffix will do to make the name unique.
            named[drawing] = replace(drawing, name=name)
    return [Frame(named[drawing], duration) for drawing, duration in frames]
