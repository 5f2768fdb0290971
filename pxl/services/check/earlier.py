"""Comparing an image with its last version, which tells a slip from a matter of style.

A hole in a new drawing may be the gap under an arm. A hole that opens among unchanged pixels is a mistake.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from math import ceil

import numpy as np
from numpy.typing import NDArray
from PIL import Image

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

_WHOLE_SPRITE_RULES = ("resampled", "frame_size", "off_ground")
_SURROUNDINGS = 4  # The surroundings of a flaw reach this many pixels to each side.
_MOST_CHANGED_SHARE = 0.25  # With more than this share of its surroundings changed, a flaw is part of a new drawing.
_MOST_AREA_CHANGE = 0.15  # A figure is still the same one if its area differs by at most this share,
_MOST_SIDE_CHANGE = 2  # and its width and height by at most this many pixels.
_SMOOTHING = 4  # Two pictures are compared after shrinking them this many times.
_MOST_DIFFERENCE = 0.2  # A share of the RGBA values. On the training art, 99 blurs in 100 change less than this.
_KEPT_RIM = 0.9  # Resampling changes the rim of a figure. If this share of it is untouched, there was none.
_HALF_OPAQUE = 128
_LARGEST_ALIGNED = 512 * 512  # A larger picture is a sheet or a screen, and too costly to align.


class Earlier:
    """An image as it was before a change. A flaw is old if any frame of its character had it then."""

    def __init__(self, file: ImageFile, reader: ImageReader, change: Change) -> None:
        self.file, self._reader, self._change = file, reader, change
        self._sprites = {(sprite.frame, sprite.origin): sprite for sprite in file.sprites}
        self._aligned_frames = lru_cache(1)(self._align_most_similar_frame)

    @cached_property
    def _frames(self) -> list[Bitmap]:
        """The old frames of this file and of changed images with a similar name, as frames may have been renumbered."""
        path = self.file.path
        frames = list(self.file.sprites)
        for sibling in self._change.others_in_folder(path):
            if sibling.suffix == path.suffix and subject_words(sibling.stem) == subject_words(path.stem):
                with suppress(PxlError):
                    if data := self._change.old_content(sibling):
                        # The sibling's data is read under this file's path, so that this file's settings cut it.
                        frames += self._reader.read_version(path, data).sprites
        return frames

    @cached_property
    def _references(self) -> References:
        references = References()
        for frame in self._frames:
            if frame.colors.size <= _LARGEST_ALIGNED:
                no_labels = np.zeros(frame.colors.shape, np.int32)  # The references serve only to align frames.
                references.add(Reference(frame.colors, no_labels))
        return references

    def _align_most_similar_frame(self, sprite: Bitmap) -> list[Colors]:
        """Return the most similar old frame, mirrored and shifted onto the sprite, once for each shift that fits."""
        if sprite.colors.size > _LARGEST_ALIGNED:
            return []
        matches = self._references.best_matches(Frame(sprite.colors))
        if not matches:
            return []
        best = matches[0]
        return [shifted(best.reference.colors, shift, outside=0, shape=sprite.colors.shape) for shift in best.shifts]

    def _had_frame(self, sprite: Bitmap) -> bool:
        """Whether the old frames include this very frame, or its mirror image."""
        both_ways = sprite.colors, np.fliplr(sprite.colors)
        return any(np.array_equal(frame.colors, colors) for frame in self._frames for colors in both_ways)

    def _had_flaw(self, finding: Finding, sprite: Bitmap) -> bool:
        """Whether an old frame had the flaw: it is the same frame, or it has the same pixels at and round the flaw."""
        if self._had_frame(sprite):
            return True
        is_local_note = finding.is_note and finding.rule not in _WHOLE_SPRITE_RULES
        if not is_local_note:  # Any other flaw is old only if the whole frame is.
            return False
        place = _around(_flaw_mask(finding, sprite), sprite, reach=1).slices
        return any(np.array_equal(colors[place], sprite.colors[place]) for colors in self._aligned_frames(sprite))

    def is_resized(self, file: ImageFile) -> bool:
        """Whether `file`, which is the new version, has the same figure on a canvas of another size."""
        picture = file.pictures[0]
        if file.image.stored_size == self.file.image.stored_size:
            return False
        return _is_same_figure(picture, self.file.pictures[0]) and not self._had_frame(picture)

    def canvas_findings(self, file: ImageFile) -> Iterator[Finding]:
        """Report a changed canvas size, unless the images next to it now have that size too."""
        if not self.is_resized(file):
            return
        new_size, old_size = file.pictures[0].size, self.file.pictures[0].size
        nearby_sizes = self._reader.sizes_of_nearby_images(file.path)
        if nearby_sizes.count(old_size) > nearby_sizes.count(new_size):
            new, old = "{}x{}".format(*new_size), "{}x{}".format(*old_size)
            message = f"the canvas is now {new}; it was {old}, like those beside it"
            yield Finding("frame_size", file.span, message, f"set its canvas to {old}", about=new_size)

    def compared_findings(self, sprite: Bitmap, selection: Selection) -> list[Finding]:
        """Return a sprite's findings. A note that the change brought in becomes a warning."""
        findings = selection.check_pixels(sprite)
        old_sprite = self._sprites.get((sprite.frame, sprite.origin))
        if not old_sprite or np.array_equal(old_sprite.pixels, sprite.pixels):
            return findings
        # A swap's frame is checked against a frame of the original character, which must be of the same size.
        swap_original = sprite.original if sprite.size == old_sprite.size else None
        old_findings = selection.check_pixels(replace(sprite, pixels=old_sprite.pixels, original=swap_original))

        def is_new(finding: Finding) -> bool:
            return _is_new_since(finding, sprite, old_sprite, old_findings) and not self._had_flaw(finding, sprite)

        # The rules excuse a flaw that other frames share. Run them again with the old version as the only other frame.
        beside_old = replace(sprite, other_frames=[old_sprite])
        candidates = selection.run("pixels", beside_old)
        if old_sprite.area:  # The frame was not blank before.
            candidates += blank_frame(beside_old)
        for finding in candidates:
            if not any(_covers(known, finding) for known in findings) and is_new(finding):
                findings.append(finding)
        return [replace(finding, is_note=False) if is_new(finding) else finding for finding in findings]


def _covers(known: Finding, finding: Finding) -> bool:
    """Whether `known` reports some of the finding's pixels under the same rule, or all of them under any rule."""
    shared = set(known.pixels).intersection(finding.pixels)
    return bool(shared) and (known.rule == finding.rule or shared == set(finding.pixels))


def _is_new_since(finding: Finding, sprite: Bitmap, old_sprite: Bitmap, old_findings: Sequence[Finding]) -> bool:
    """Return whether the change from `old_sprite` brought in this finding, and did not just redraw the area."""
    same_rule = [old for old in old_findings if old.rule == finding.rule]
    if finding.rule == "resampled":
        return not same_rule and _is_same_picture(sprite, old_sprite) and not _keeps_rim(sprite, old_sprite)
    if finding.rule in _WHOLE_SPRITE_RULES:
        return not same_rule and _is_same_figure(sprite, old_sprite)
    if not finding.is_note:  # Such a flaw is nearly always a mistake, even in new art.
        return not same_rule
    if finding.rule == "lost_detail":  # Ordinary repainting covers small details too. The rule lost_anchor finds eyes.
        return False
    old_pixels = {pixel for old in same_rule for pixel in old.pixels}
    if sprite.size != old_sprite.size or old_pixels.issuperset(finding.pixels):
        return False
    flaw = _flaw_mask(finding, sprite)
    changed = sprite.colors != old_sprite.colors
    if not changed[_around(flaw, sprite, reach=1).slices].any():
        return False
    box = _around(flaw, sprite, reach=_SURROUNDINGS)
    is_visible_in_either = sprite.visible | old_sprite.visible
    surroundings = is_visible_in_either[box.slices] & ~flaw.window(box)
    changed_count = np.count_nonzero(changed[box.slices] & surroundings)
    return bool(changed_count <= _MOST_CHANGED_SHARE * np.count_nonzero(surroundings))


def _flaw_mask(finding: Finding, sprite: Bitmap) -> Mask:
    left, top = sprite.origin
    return Mask.of_points(finding.pixels).moved(-left, -top)


def _around(flaw: Mask, sprite: Bitmap, *, reach: int) -> Box:
    return flaw.box.grown(reach) & sprite.canvas


def _is_same_figure(sprite: Bitmap, earlier: Bitmap) -> bool:
    """Whether the sprite is its earlier picture at about the same size, though perhaps moved or on another canvas."""
    new, old = Mask.of(sprite.alpha >= _HALF_OPAQUE), Mask.of(earlier.alpha >= _HALF_OPAQUE)
    side_change = max(abs(new.box.width - old.box.width), abs(new.box.height - old.box.height))
    old_area, new_area = len(old), len(new)
    is_like_size = side_change <= _MOST_SIDE_CHANGE and abs(new_area - old_area) <= _MOST_AREA_CHANGE * old_area
    return is_like_size and _is_same_picture(sprite, earlier)


def _is_same_picture(sprite: Bitmap, earlier: Bitmap) -> bool:
    """Whether both have the same colours in the same places, once they are smoothed and brought to one size."""
    new_box, old_box = (Mask.of(one.alpha >= _HALF_OPAQUE).box for one in (sprite, earlier))
    # The canvases match if the whole image was resampled. The figures match if one was moved, or resized by itself.
    for new_part, old_part in ((sprite.canvas, earlier.canvas), (new_box, old_box)):
        if new_part.is_empty or old_part.is_empty:
            continue
        size = ceil(old_part.width / _SMOOTHING), ceil(old_part.height / _SMOOTHING)
        new, old = _smoothed(sprite, new_part, size), _smoothed(earlier, old_part, size)
        if np.abs(new - old).sum() <= _MOST_DIFFERENCE * old.sum():
            return True
    return False


def _smoothed(sprite: Bitmap, part: Box, size: tuple[int, int]) -> NDArray[np.int64]:
    image = Image.fromarray(sprite.pixels[part.slices]).convert("RGBa")  # Each colour is weighted by its alpha.
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR), np.int64)


def _keeps_rim(sprite: Bitmap, earlier: Bitmap) -> bool:
    """Whether the figure's rim is as it was, as when a glow or soft shading is added."""
    if sprite.size != earlier.size or not earlier.rim.any():
        return False
    return bool((sprite.colors == earlier.colors)[earlier.rim].mean() >= _KEPT_RIM)
