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
from pxl.services.pairing import look

_UNSEEN_STEP = 6  # In a colour channel.
_REDRAWN = 0.6  # Of a figure's pixels.
_RESHAPED = 0.1  # Of a figure's pixels, added or erased.
_WORTH_NAMING = 0.2  # Of the changed pixels.
_NEARLY_ALL = 0.85
_MOST_SWATCHES, _MOST_NAMED = 6, 3
_PLURALS = {"eye": "eyes", "legs": "legs", "shoes": "shoes"}


class Sentence(NamedTuple):
    text: str
    swatches: Sequence[tuple[RGBA, RGBA]] = ()  # Old colours, each with the one that took its place.


class _Event(NamedTuple):
    """One thing that happened to one frame. Frames with the same words share a sentence."""

    words: str
    pixel_count: int = 0
    replaced: Counter[tuple[int, int]] | None = None  # The pixels that went from each colour to each other.
    is_retouch: bool = False
    part: str = ""


def sentences(
    pairs: Sequence[tuple[str, Drawing, Drawing]], removed: Sequence[Drawing], *, names_frames: bool
) -> list[Sentence]:
    """Each pair is a frame's name, its old drawing and its new one. Parts are named where the tokens name them."""
    old_frames = [*(old for _, old, _ in pairs), *removed]
    old_looks = {look(old.pixels) for old in old_frames if old.pixels.any()}
    events = []
    for name, old, new in pairs:
        if look(new.pixels) in old_looks:
            events.append((name, _Event("earlier art was renumbered or copied, with nothing redrawn,")))
        else:
            events += [(name, event) for event in _in_frame(old, new)]
    retouches = [event for _, event in events if event.is_retouch]
    if len({event.words for event in retouches}) > _MOST_NAMED:
        parts = Counter(_part_name(event.part) for event in retouches if event.part).most_common(_MOST_NAMED)
        chiefly = f" (chiefly {in_words([part for part, _ in parts])})" if parts else ""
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
        text += " " + _color_change(*swatches[0])
    if names_frames:
        names = list(dict.fromkeys(name for name, _ in group))
        text += f" in {in_words(names) if len(names) <= _MOST_NAMED else counted(len(names), 'frame')}"
    count = sum(event.pixel_count for _, event in group)
    if count:
        text += f" ({counted(count, 'pixel')})"
    return Sentence(text + ".", swatches)


def in_words(names: Sequence[str]) -> str:
    """
    >>> in_words(["a"]), in_words(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _color_change(old: RGBA, new: RGBA) -> str:
    if old[:3] == new[:3]:
        return "to be more opaque" if new[3] > old[3] else "to be more transparent"
    if color_name(old) != color_name(new):
        return f"from {color_name(old)} to {color_name(new)}"
    lighter = float(oklab(new)[0] - oklab(old)[0])
    return f"to {'a lighter' if lighter > 0.02 else 'a darker' if lighter < -0.02 else 'another'} {color_name(new)}"


def _in_frame(old: Drawing, new: Drawing) -> Iterator[_Event]:
    if old.size != new.size:
        yield _Event("the canvas went from {}x{} to {}x{}".format(*old.size, *new.size))
    old_box, new_box = (Mask.of(drawing.pixels[..., 3] > 0).box for drawing in (old, new))
    old_art, new_art = old.pixels[old_box.slices], new.pixels[new_box.slices]
    if np.array_equal(old_art, new_art):
        if old_box != new_box:
            yield _Event(f"the art moved {_shift(new_box.left - old_box.left, new_box.top - old_box.top)}")
    elif old_box.is_empty or new_box.is_empty:
        yield _Event("all the art was erased" if new_box.is_empty else "art was drawn on an empty canvas")
    elif np.array_equal(old_art[:, ::-1], new_art):
        yield _Event("the art was mirrored")
    elif old.size != new.size:
        yield _Event("the art was redrawn")
    else:
        yield from _repainted(old, new)


def _shift(x: int, y: int) -> str:
    steps = [(abs(x), "right" if x > 0 else "left"), (abs(y), "down" if y > 0 else "up")]
    return in_words([f"{counted(length, 'pixel')} {way}" for length, way in steps if length])


def _repainted(old: Drawing, new: Drawing) -> Iterator[_Event]:
    before, after = old.pixels, new.pixels
    changed = np.abs(before.astype(np.int16) - after).max(-1) > _UNSEEN_STEP
    if not changed.any():
        yield _Event("colours changed too slightly to see", int(np.count_nonzero(packed(before) != packed(after))))
        return
    was, now = before[..., 3] > 0, after[..., 3] > 0
    area, count = np.count_nonzero(was | now), int(np.count_nonzero(changed))
    parts = np.where(was, _parts(old), _parts(new))
    shares = Counter(parts[changed].tolist()).most_common()
    named = [part for part, share in shares if part and share >= _WORTH_NAMING * count]
    events = [_in_part(part, before, after, changed, parts == part) for part in named]
    rest = ~np.isin(parts, named)
    if np.count_nonzero(changed & rest) >= _WORTH_NAMING * count:
        events.append(_in_part("", before, after, changed, rest))
    replaced = _replaced(before, after, changed & was & now)
    is_reshaped = np.count_nonzero(was != now) > _RESHAPED * area
    if is_reshaped and (step := _step(before, after)):
        yield _Event(f"the art moved {_shift(*step)} and was retouched")
    elif count <= _REDRAWN * area or all(event.part and event.replaced for event in events):
        yield from events
    elif is_reshaped:
        yield _Event("the art was redrawn")
    elif _is_recoloring(replaced, before, was):
        yield _Event("most of the art was recoloured, chiefly", replaced=replaced)
    else:
        yield _Event("the art was repainted, in nearly the same shape")


def _step(before: Pixels, after: Pixels) -> tuple[int, int] | None:
    """The small move that explains most of the change, if one does."""
    old, new = packed(before), packed(after)
    left = {step: np.count_nonzero(shifted(old, step, 0) != new) for step in product(range(-2, 3), range(-2, 3))}
    best = min(left, key=left.__getitem__)
    return best if 2 * left[best] < left[0, 0] else None


def _parts(drawing: Drawing) -> NDArray[np.str_]:
    """For each pixel, the name of its part, or an empty one."""
    names: NDArray[np.str_] = np.array([*(part_of(token.name) or "" for token in drawing.tokens), ""])
    return names[drawing.token_map]


def _in_part(part: str, before: Pixels, after: Pixels, changed: Bits, within: Bits) -> _Event:
    """With no part, the pixels are named by their place."""
    was, now, changed = before[..., 3] > 0, after[..., 3] > 0, changed & within
    count, replaced = int(np.count_nonzero(changed)), _replaced(before, after, changed & was & now)
    noun = _part_name(part) if part else "some of the art"
    subject = f"{noun} were" if part in _PLURALS else f"{noun} was"
    if replaced.total() >= _NEARLY_ALL * count and _is_recoloring(replaced, before, within):
        return _Event(f"{subject} recoloured", count, replaced, part=part)
    place = _place(Mask.of(changed).box, Mask.of(was | now).box)
    if not (changed & was).any():
        words = f"pixels were added{place}"
    elif not (changed & now).any():
        words = f"pixels were erased from {_part_name(part)}" if part else f"pixels were erased{place}"
    else:
        words = f"{subject} retouched" if part else f"the art was retouched{place}"
    return _Event(words, count, is_retouch=True, part=part)


def _replaced(before: Pixels, after: Pixels, bits: Bits) -> Counter[tuple[int, int]]:
    return Counter(zip(packed(before)[bits].tolist(), packed(after)[bits].tolist()))


def _is_recoloring(replaced: Counter[tuple[int, int]], before: Pixels, within: Bits) -> bool:
    """Whether each colour that changed became one other, nearly wherever it was."""
    likeliest: dict[int, int] = {}
    for (old, _), count in replaced.items():
        likeliest[old] = max(count, likeliest.get(old, 0))
    had = np.count_nonzero(np.isin(packed(before)[within], list(likeliest)))
    return bool(had and sum(likeliest.values()) >= _NEARLY_ALL * had)


def _place(box: Box, figure: Box) -> str:
    """Where in the figure the box lies. Empty if it spans much of it."""

    def side(start: int, end: int, length: int, names: tuple[str, str]) -> str:
        return names[0] if end <= length / 2 else names[1] if start >= length / 2 else ""

    box = box.moved(-figure.left, -figure.top)
    down = side(box.top, box.bottom, figure.height, ("top", "bottom"))
    across = side(box.left, box.right, figure.width, ("left", "right"))
    return f" at the {down} {across}".replace("  ", " ").rstrip() if down or across else ""
