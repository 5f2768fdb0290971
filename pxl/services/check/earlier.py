"""Comparing an image with its last version, which tells a slip from a matter of style.

A hole in a new drawing may be the gap under an arm. One that opens where all around it is as it was is a mistake.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from pxl.color.pixels import Colors
from pxl.diagnostics import Finding, PxlError
from pxl.geometry.alignment import shifted
from pxl.geometry.mask import Box, Mask
from pxl.labels.carry import Frame, Reference, References
from pxl.rules.bitmap import Bitmap
from pxl.rules.blank_frame import blank_frame
from pxl.rules.selection import Selection
from pxl.services.check.change import Change
from pxl.services.check.image_files import ImageFile, ImageReader
from pxl.workspace.subjects import subject_words

_ABOUT_THE_WHOLE = ("resampled", "frame_size", "off_ground")
_SURROUNDINGS = 4  # Pixels on each side of a flaw.
_REDRAWN = 0.25  # With more than this share of its surroundings changed, a flaw is part of a new drawing.
_SAME_AREA, _SAME_SIDES = 0.15, 2  # A share of the figure's pixels, and pixels of its box.
_HALF_OPAQUE = 128
_LARGEST_FITTED = 512 * 512  # A larger picture is a sheet or a screen, and too costly to align.


class Earlier:
    """An image as it was before a change. A flaw is old if any frame of its character had it then."""

    def __init__(self, file: ImageFile, reader: ImageReader, change: Change) -> None:
        self.file, self._reader, self._change = file, reader, change
        self._sprites = {(sprite.frame, sprite.origin): sprite for sprite in file.sprites}
        self._fitted = lru_cache(1)(self._find_fitted)

    @cached_property
    def _frames(self) -> list[Bitmap]:
        """Its own, and those of the changed images of like name, as frames may have been numbered anew."""
        own, frames = self.file.path, list(self.file.sprites)
        for path in self._change.paths_beside(own):
            if path.suffix == own.suffix and subject_words(path.stem) == subject_words(own.stem):
                with suppress(PxlError):
                    data = self._change.earlier(path)
                    frames += self._reader.version(own, data).sprites if data else []
        return frames

    @cached_property
    def _references(self) -> References:
        references = References()
        for frame in self._frames:
            if frame.colors.size <= _LARGEST_FITTED:
                references.add(Reference(frame.colors, np.zeros(frame.colors.shape, np.int32)))
        return references

    def _find_fitted(self, sprite: Bitmap) -> list[Colors]:
        """The most similar frame, mirrored and moved to fit: once for each of its parts that has moved."""
        matches = self._references.best_matches(Frame(sprite.colors)) if sprite.colors.size <= _LARGEST_FITTED else []
        if not matches:
            return []
        return [shifted(matches[0].reference.colors, shift, 0, sprite.colors.shape) for shift in matches[0].shifts]

    def _had(self, sprite: Bitmap) -> bool:
        """Whether this very frame was there, or its mirror image."""
        both_ways = sprite.colors, sprite.colors[:, ::-1]
        return any(np.array_equal(frame.colors, colors) for frame in self._frames for colors in both_ways)

    def _had_flaw(self, finding: Finding, sprite: Bitmap) -> bool:
        if self._had(sprite):
            return True
        if finding.rule in _ABOUT_THE_WHOLE or not finding.is_note:
            return False
        place = _around(_flaw(finding, sprite), 1, sprite).slices
        return any(np.array_equal(colors[place], sprite.colors[place]) for colors in self._fitted(sprite))

    def is_resized(self, file: ImageFile) -> bool:
        """Whether the same figure now lies on another canvas."""
        picture = file.pictures[0]
        if file.image.stored_size == self.file.image.stored_size:
            return False
        return _is_same_figure(picture, self.file.pictures[0]) and not self._had(picture)

    def canvas_findings(self, file: ImageFile) -> Iterator[Finding]:
        """If the images next to it have changed their size too, the change is meant."""
        if not self.is_resized(file):
            return
        new, old = file.pictures[0].size, self.file.pictures[0].size
        beside = self._reader.sizes_beside(file.path)
        if beside.count(old) > beside.count(new):
            old_size = "{}x{}".format(*old)
            message = "the canvas is now {}x{}".format(*new) + f"; it was {old_size}, like those beside it"
            yield Finding("frame_size", file.span, message, f"set its canvas to {old_size}", about=new)

    def compared_findings(self, sprite: Bitmap, selection: Selection) -> list[Finding]:
        """The findings of a sprite. Those that the change brought in are warnings, whatever their rule."""
        findings = selection.check_pixels(sprite)
        last = self._sprites.get((sprite.frame, sprite.origin))
        if not last or np.array_equal(last.pixels, sprite.pixels):
            return findings
        old = selection.check_pixels(replace(sprite, pixels=last.pixels))

        def is_new(finding: Finding) -> bool:
            return _is_brought_in(finding, sprite, last, old) and not self._had_flaw(finding, sprite)

        # To the rules, the last version is one more frame: what it lacks is not the artist's habit.
        beside_last = replace(sprite, other_frames=[last])
        more = selection.run("pixels", beside_last)
        if last.area:
            more += blank_frame(beside_last)
        for finding in more:
            if not any(_stands_for(known, finding) for known in findings) and is_new(finding):
                findings.append(finding)
        return [replace(finding, is_note=False) if is_new(finding) else finding for finding in findings]


def _stands_for(finding: Finding, other: Finding) -> bool:
    shared = set(finding.pixels).intersection(other.pixels)
    return bool(shared) and (finding.rule == other.rule or shared == set(other.pixels))


def _is_brought_in(finding: Finding, sprite: Bitmap, last: Bitmap, old: Sequence[Finding]) -> bool:
    alike = [other for other in old if other.rule == finding.rule]
    if finding.rule in _ABOUT_THE_WHOLE:
        return not alike and _is_same_figure(sprite, last)
    if not finding.is_note:
        return not alike
    if finding.rule == "lost_detail":  # Ordinary repainting covers small details too. Eyes are left to lost_anchor.
        return False
    old_pixels = {pixel for other in alike for pixel in other.pixels}
    if sprite.size != last.size or old_pixels.issuperset(finding.pixels):
        return False
    flaw = _flaw(finding, sprite)
    changed = sprite.colors != last.colors
    if not changed[_around(flaw, 1, sprite).slices].any():
        return False
    box = _around(flaw, _SURROUNDINGS, sprite)
    drawn = (sprite.visible | last.visible)[box.slices] & ~flaw.window(box)
    return bool(np.count_nonzero(changed[box.slices] & drawn) <= _REDRAWN * np.count_nonzero(drawn))


def _flaw(finding: Finding, sprite: Bitmap) -> Mask:
    return Mask.of_points(finding.pixels).moved(-sprite.origin[0], -sprite.origin[1])


def _around(flaw: Mask, reach: int, sprite: Bitmap) -> Box:
    return flaw.box.grown(reach) & sprite.canvas


def _is_same_figure(sprite: Bitmap, earlier: Bitmap) -> bool:
    """Whether it has about the shape that it had, though it may be blurred, moved or on another canvas."""
    new, old = Mask.of(sprite.alpha >= _HALF_OPAQUE), Mask.of(earlier.alpha >= _HALF_OPAQUE)
    growth = max(abs(new.box.width - old.box.width), abs(new.box.height - old.box.height))
    return growth <= _SAME_SIDES and abs(len(new) - len(old)) <= _SAME_AREA * len(old)
