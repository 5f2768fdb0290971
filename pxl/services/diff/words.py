"""What changed in a character's frames, in sentences such as "The hair was recoloured in 12 frames"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.names import color_name
from pxl.color.oklab import oklab
from pxl.color.pixels import Pixels, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.diagnostics import counted
from pxl.geometry.alignment import shifted
from pxl.geometry.mask import Bits, Box, Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.parts import part_of
from pxl.services.pairing import look_key

_UNSEEN_STEP = 6  # A change of at most this much in each channel cannot be seen.
_SEEN_LIGHTNESS_STEP = 0.02  # In OKLab, where black to white is 1.
_REDRAWN = 0.6  # A figure is redrawn if more than this share of its pixels changed.
_RESHAPED = 0.1  # A figure is reshaped if more than this share of its pixels were added or erased.
_WORTH_NAMING = 0.2  # A part is named if it has this share of the changed pixels.
_NEARLY_ALL = 0.85
_SMALL_SHIFTS = range(-2, 3)  # These are up to two pixels either way.
_MOST_SWATCHES = 6
_MOST_NAMED = 3
# These words end in a comma, because " in" and the names of the frames usually follow them.
_ONLY_RENUMBERED = "earlier art was renumbered or copied, with nothing redrawn,"
_PLURALS = {"eye": "eyes", "legs": "legs", "shoes": "shoes"}  # These parts are spoken of in the plural.


class Sentence(NamedTuple):
    text: str
    swatches: Sequence[tuple[RGBA, RGBA]] = ()  # Old colours, each with the one that took its place.


class _Event(NamedTuple):
    """One thing that happened to one frame. Frames with the same words share a sentence."""

    words: str
    pixel_count: int = 0
    replaced: Counter[tuple[int, int]] | None = None  # The number of pixels for each old and new colour.
    is_retouch: bool = False
    part: str = ""


def sentences(
    pairs: Sequence[tuple[str, Drawing, Drawing]], removed: Sequence[Drawing], *, names_frames: bool
) -> list[Sentence]:
    """Describe how these frames changed. Each pair is a frame's name, its old drawing and its new drawing."""
    old_frames = [*(old for _, old, _ in pairs), *removed]
    old_looks = {look_key(old.pixels) for old in old_frames if old.pixels.any()}
    events = []
    for name, old, new in pairs:
        if look_key(new.pixels) in old_looks:
            events.append((name, _Event(_ONLY_RENUMBERED)))
        else:
            events += [(name, event) for event in _frame_events(old, new)]
    retouches = [event for _, event in events if event.is_retouch]
    if len({event.words for event in retouches}) > _MOST_NAMED:  # Many kinds of retouch share one sentence.
        part_counts = Counter(_part_name(event.part) for event in retouches if event.part)
        parts = [part for part, _ in part_counts.most_common(_MOST_NAMED)]
        chiefly = f" (chiefly {in_words(parts)})" if parts else ""
        words = f"details{chiefly} were retouched"
        events = [(name, event._replace(words=words) if event.is_retouch else event) for name, event in events]
    groups: dict[str, list[tuple[str, _Event]]] = {}
    for name, event in events:
        groups.setdefault(event.words, []).append((name, event))
    return [_sentence(words, group, names_frames) for words, group in groups.items()]


def _part_name(part: str) -> str:
    return f"the {_PLURALS.get(part, part)}"


def _sentence(words: str, group: Sequence[tuple[str, _Event]], names_frames: bool) -> Sentence:
    replaced = Counter[tuple[int, int]]()
    for _, event in group:
        replaced.update(event.replaced or {})
    swatches = [(unpacked(old), unpacked(new)) for (old, new), _ in replaced.most_common(_MOST_SWATCHES)]
    text = words[0].upper() + words[1:]
    if swatches:
        text += " " + _color_change(*swatches[0])  # The words describe only the commonest change.
    if names_frames:
        names = list(dict.fromkeys(name for name, _ in group))
        frames = in_words(names) if len(names) <= _MOST_NAMED else counted(len(names), "frame")
        text += f" in {frames}"
    count = sum(event.pixel_count for _, event in group)
    if count:
        text += f" ({counted(count, 'pixel')})"
    return Sentence(text + ".", swatches)


def in_words(names: Sequence[str]) -> str:
    """
    >>> in_words(["a"]), in_words(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _color_change(old: RGBA, new: RGBA) -> str:
    *old_rgb, old_alpha = old
    *new_rgb, new_alpha = new
    if old_rgb == new_rgb:
        return "to be more opaque" if new_alpha > old_alpha else "to be more transparent"
    if color_name(old) != color_name(new):
        return f"from {color_name(old)} to {color_name(new)}"
    lightness_step, _, _ = oklab(new) - oklab(old)
    if abs(lightness_step) <= _SEEN_LIGHTNESS_STEP:
        return f"to another {color_name(new)}"
    return f"to a {'lighter' if lightness_step > 0 else 'darker'} {color_name(new)}"


def _frame_events(old: Drawing, new: Drawing) -> Iterator[_Event]:
    if old.size != new.size:
        yield _Event("the canvas went from {}x{} to {}x{}".format(*old.size, *new.size))
    old_box, new_box = Mask.of(_is_painted(old.pixels)).box, Mask.of(_is_painted(new.pixels)).box
    old_art, new_art = old.pixels[old_box.slices], new.pixels[new_box.slices]
    if np.array_equal(old_art, new_art):
        if old_box != new_box:
            yield _Event(f"the art moved {_shift_text(new_box.left - old_box.left, new_box.top - old_box.top)}")
    elif old_box.is_empty or new_box.is_empty:
        yield _Event("all the art was erased" if new_box.is_empty else "art was drawn on an empty canvas")
    elif np.array_equal(old_art[:, ::-1], new_art):
        yield _Event("the art was mirrored")
    elif old.size != new.size:
        yield _Event("the art was redrawn")
    else:
        yield from _repaint_events(old, new)


def _shift_text(x: int, y: int) -> str:
    steps = [(abs(x), "right" if x > 0 else "left"), (abs(y), "down" if y > 0 else "up")]
    return in_words([f"{counted(length, 'pixel')} {way}" for length, way in steps if length])


def _is_painted(pixels: Pixels) -> Bits:
    return pixels[..., 3] > 0


def _repaint_events(old: Drawing, new: Drawing) -> Iterator[_Event]:
    """Describe how two drawings of the same size differ: part by part, or as a whole if most of the figure changed."""
    before, after = old.pixels, new.pixels
    changed = np.abs(before.astype(np.int16) - after).max(axis=-1) > _UNSEEN_STEP
    if not changed.any():
        yield _Event("colours changed too slightly to see", int(np.count_nonzero(packed(before) != packed(after))))
        return
    was_painted, is_painted = _is_painted(before), _is_painted(after)
    figure_area = np.count_nonzero(was_painted | is_painted)
    part_map = np.where(was_painted, _part_map(old), _part_map(new))  # An added pixel has its part in the new frame.
    events = _part_events(before, after, changed, part_map)
    only_recolors_parts = all(event.part and event.replaced for event in events)
    replaced = _replaced(before, after, changed & was_painted & is_painted)
    is_reshaped = np.count_nonzero(was_painted != is_painted) > _RESHAPED * figure_area
    shift = _explaining_shift(before, after) if is_reshaped else None
    if shift:
        yield _Event(f"the art moved {_shift_text(*shift)} and was retouched")
    elif np.count_nonzero(changed) <= _REDRAWN * figure_area or only_recolors_parts:
        yield from events
    elif is_reshaped:
        yield _Event("the art was redrawn")
    elif _is_recoloring(replaced, before, was_painted):
        yield _Event("most of the art was recoloured, chiefly", replaced=replaced)  # `_sentence` adds the colours.
    else:
        yield _Event("the art was repainted, in nearly the same shape")


def _part_events(before: Pixels, after: Pixels, changed: Bits, part_map: NDArray[np.str_]) -> list[_Event]:
    """Return an event for each part that has enough changed pixels. The remaining pixels count as one unnamed part."""
    enough = _WORTH_NAMING * np.count_nonzero(changed)
    counts = Counter(part_map[changed].tolist())
    parts = [part for part, count in counts.most_common() if part and count >= enough]
    events = [_part_event(part, before, after, changed, part_map == part) for part in parts]
    rest = ~np.isin(part_map, parts)
    if np.count_nonzero(changed & rest) >= enough:
        events.append(_part_event("", before, after, changed, rest))
    return events


def _explaining_shift(before: Pixels, after: Pixels) -> tuple[int, int] | None:
    """Return the small shift that explains more than half of the changed pixels, if there is one."""
    old, new = packed(before), packed(after)
    shifts = product(_SMALL_SHIFTS, _SMALL_SHIFTS)
    mismatches = {shift: np.count_nonzero(shifted(old, shift, outside=0) != new) for shift in shifts}
    best = min(mismatches, key=lambda shift: mismatches[shift])
    unshifted_mismatches = mismatches[0, 0]
    return best if mismatches[best] < unshifted_mismatches / 2 else None


def _part_map(drawing: Drawing) -> NDArray[np.str_]:
    """For each pixel, the name of its part, or an empty one."""
    names: NDArray[np.str_] = np.array([*(part_of(token.name) or "" for token in drawing.tokens), ""])
    return names[drawing.token_map]  # An empty pixel is -1, and so looks up the last name.


def _part_event(part: str, before: Pixels, after: Pixels, changed: Bits, within: Bits) -> _Event:
    """Describe the changes `within` one part. If `part` is empty, the words say where the pixels lie instead."""
    was_painted, is_painted = _is_painted(before), _is_painted(after)
    changed = changed & within
    count = int(np.count_nonzero(changed))
    replaced = _replaced(before, after, changed & was_painted & is_painted)
    noun = _part_name(part) if part else "some of the art"
    subject = f"{noun} were" if part in _PLURALS else f"{noun} was"
    keeps_shape = replaced.total() >= _NEARLY_ALL * count
    if keeps_shape and _is_recoloring(replaced, before, within):
        return _Event(f"{subject} recoloured", count, replaced, part=part)
    position = _position_text(Mask.of(changed).box, Mask.of(was_painted | is_painted).box)
    if not (changed & was_painted).any():
        words = f"pixels were added{position}"
    elif not (changed & is_painted).any():
        words = f"pixels were erased from {noun}" if part else f"pixels were erased{position}"
    else:
        words = f"{subject} retouched" if part else f"the art was retouched{position}"
    return _Event(words, count, is_retouch=True, part=part)


def _replaced(before: Pixels, after: Pixels, where: Bits) -> Counter[tuple[int, int]]:
    """Count these pixels by their pair of old and new colour."""
    return Counter(zip(packed(before)[where].tolist(), packed(after)[where].tolist()))


def _is_recoloring(replaced: Counter[tuple[int, int]], before: Pixels, within: Bits) -> bool:
    """Whether nearly all the pixels of each replaced colour were given the same new colour."""
    commonest_counts: dict[int, int] = {}  # For each old colour, how many pixels got its commonest new colour.
    for (old, _), count in replaced.items():
        commonest_counts[old] = max(count, commonest_counts.get(old, 0))
    old_colors = list(commonest_counts)
    old_pixel_count = np.count_nonzero(np.isin(packed(before)[within], old_colors))
    return bool(old_pixel_count and sum(commonest_counts.values()) >= _NEARLY_ALL * old_pixel_count)


def _position_text(box: Box, figure: Box) -> str:
    """Say where in the figure the box lies, as in " at the top left". The text is empty if it spans the middle."""
    middle_x, middle_y = (figure.left + figure.right) / 2, (figure.top + figure.bottom) / 2
    is_in_half = {
        "top": box.bottom <= middle_y,
        "bottom": box.top >= middle_y,
        "left": box.right <= middle_x,
        "right": box.left >= middle_x,
    }
    halves = [half for half, is_in in is_in_half.items() if is_in]
    return f" at the {' '.join(halves)}" if halves else ""
