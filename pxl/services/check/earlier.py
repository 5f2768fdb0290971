"""Comparing an image with its last version, which tells a slip from a matter of style.

A hole in a new drawing may be the gap under an arm. One that opens where all around it is as it was is a mistake.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pxl.diagnostics import Finding
from pxl.geometry.mask import Box, Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.blank_frame import blank_frame
from pxl.rules.selection import Selection

_ABOUT_THE_WHOLE = ("resampled", "frame_size", "off_ground")
_SURROUNDINGS = 4  # Pixels on each side of a flaw.
_REDRAWN = 0.25  # With more than this share of its surroundings changed, a flaw is part of a new drawing.
_SAME_AREA, _SAME_SIDES = 0.15, 2  # A share of the figure's pixels, and pixels of its box.
_HALF_OPAQUE = 128


def compared_findings(sprite: Bitmap, earlier: Bitmap, selection: Selection) -> list[Finding]:
    """The findings of a changed sprite. Those that the change brought in are warnings, whatever their rule."""
    findings = selection.check_pixels(sprite)
    old = selection.check_pixels(replace(earlier, others=sprite.others))
    # To the rules, the last version is one more frame: what it lacks is not the artist's habit.
    beside_earlier = replace(sprite, others=[earlier])
    more = selection.run("pixels", beside_earlier)
    if earlier.area:
        more += blank_frame(beside_earlier)
    for finding in more:
        is_known = any(set(finding.pixels) & set(other.pixels) for other in findings if _stands_for(other, finding))
        if not is_known and _is_brought_in(finding, sprite, earlier, old):
            findings.append(finding)
    return [replace(new, is_note=False) if _is_brought_in(new, sprite, earlier, old) else new for new in findings]


def _stands_for(finding: Finding, other: Finding) -> bool:
    return finding.rule == other.rule or set(finding.pixels).issuperset(other.pixels)


def _is_brought_in(finding: Finding, sprite: Bitmap, earlier: Bitmap, old: Sequence[Finding]) -> bool:
    alike = [other for other in old if other.rule == finding.rule]
    if finding.rule in _ABOUT_THE_WHOLE:
        return not alike and is_same_figure(sprite, earlier)
    if not finding.is_note:
        return not alike
    if finding.rule == "lost_detail":  # Ordinary repainting covers small details too. Eyes are left to lost_anchor.
        return False
    if sprite.size != earlier.size or set(finding.pixels) <= {pixel for other in alike for pixel in other.pixels}:
        return False
    flaw = Mask.of_points(finding.pixels).moved(-sprite.origin[0], -sprite.origin[1])
    changed = sprite.colors != earlier.colors
    if not changed[_around(flaw, 1, sprite).slices].any():
        return False
    box = _around(flaw, _SURROUNDINGS, sprite)
    drawn = (sprite.visible | earlier.visible)[box.slices] & ~flaw.window(box)
    return bool(np.count_nonzero(changed[box.slices] & drawn) <= _REDRAWN * np.count_nonzero(drawn))


def _around(flaw: Mask, reach: int, sprite: Bitmap) -> Box:
    return flaw.box.grown(reach) & sprite.canvas


def is_same_figure(sprite: Bitmap, earlier: Bitmap) -> bool:
    """Whether it has about the shape that it had, though it may be blurred, moved or on another canvas."""
    new, old = Mask.of(sprite.alpha >= _HALF_OPAQUE), Mask.of(earlier.alpha >= _HALF_OPAQUE)
    growth = max(abs(new.box.width - old.box.width), abs(new.box.height - old.box.height))
    return growth <= _SAME_SIDES and abs(len(new) - len(old)) <= _SAME_AREA * len(old)


def changed_canvas(picture: Bitmap, earlier: Bitmap, beside: Sequence[tuple[int, int]]) -> Iterator[Finding]:
    """`beside` has the sizes of the images next to it. If those have changed size too, the change is meant."""
    if beside.count(earlier.size) > beside.count(picture.size) and is_same_figure(picture, earlier):
        size, old_size = ("{}x{}".format(*image.size) for image in (picture, earlier))
        message = f"the canvas is now {size}; it was {old_size}, like those beside it"
        yield Finding("frame_size", picture.span, message, f"set its canvas to {old_size}", about=picture.size)
