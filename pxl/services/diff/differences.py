"""What changed between two versions of some art, object by object."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pxl.color.rgba import to_hex
from pxl.diagnostics import NOWHERE
from pxl.language.nodes import Node
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relationship, Token
from pxl.services.describe.explain import picture_kind, written_fields
from pxl.services.describe.plain_data import describe_box, describe_tag, verdicts
from pxl.services.diff.pixel_changes import PixelChanges, compare_pixels, shown_tokens
from pxl.services.diff.versions import Version, pair_drawings

Key = TypeVar("Key")
Value = TypeVar("Value")
# What is true of an object, by the kind of thing and its name, if it has one.
Facts = dict[tuple[str, str | Relationship | None], Any]


class Change(NamedTuple):
    """One fact. None on a side means that it is not there."""

    what: str
    name: str | Relationship | None
    old: Any
    new: Any


@dataclass
class Difference:
    type: str
    name: str
    status: str
    changes: list[Change] = field(default_factory=list)
    pixels: PixelChanges | None = None


def compare(old: Version, new: Version, sprite: str | None = None) -> list[Difference]:
    """The objects that differ: palettes, then pictures, animations, and whatever else a source defines."""
    is_source = not (old.is_image or new.is_image)
    pairs = pair_drawings(old, new, sprite)
    found = list(_palettes(old, new)) if is_source and sprite is None else []
    told = {change for difference in found for change in difference.changes}
    has_tokens = is_source or all(side.asset.origins.given or not side.asset.drawings for side in (old, new))
    for before, after in pairs:
        named = [one for one, side in ((before, old), (after, new)) if one and not side.is_image]
        name = (named or [one for one in (before, after) if one])[-1].name
        difference = Difference(picture_kind(name, new.nodes, old.nodes), name, _status(before, after))
        # An image with no origin of its own has not lost the source's.
        facts = [_drawing_facts(one, has_tokens, old.is_image == new.is_image) for one in (before, after)]
        if is_source and before and after and before.name != after.name:
            difference.changes.append(Change("name", None, before.name, after.name))
        if before and after:
            difference.changes += [one for one in _changes(*facts) if not _is_told(one, told)]
        else:
            difference.changes += [one for one in _changes(*facts) if one.what == "size" or one.new == "broken"]
        names = None if has_tokens else {color: name for one in named for name, color, _ in shown_tokens(one)[::-1]}
        pixels = compare_pixels(before, after, names)
        difference.pixels = pixels if pixels.total else None
        if difference.changes or difference.pixels:
            found.append(difference)
    if sprite is None:
        found += _animations(old, new)
        found += _others(old, new) if is_source else ()
    return found


def _is_told(change: Change, told: set[Change]) -> bool:
    return change.what in ("token", "role") and change in told


def _status(old: object, new: object) -> str:
    return "added" if old is None else "removed" if new is None else "changed"


def _both(old: Mapping[Key, Value], new: Mapping[Key, Value]) -> Iterator[tuple[Key, Value | None, Value | None]]:
    return ((key, old.get(key), new.get(key)) for key in {**new, **old})


def _changes(old: Facts, new: Facts) -> list[Change]:
    changes = [Change(*key, before, after) for key, before, after in _both(old, new) if before != after]
    order = list(dict.fromkeys(change.what for change in changes))
    return sorted(changes, key=lambda change: order.index(change.what))


def _token_facts(tokens: Iterable[Token]) -> Facts:
    facts: Facts = {}
    roles: dict[str, list[str]] = {}
    for name, color, role in tokens:
        facts["token", name] = to_hex(color, always_alpha=True)
        roles.setdefault(name, []).extend([role] if role else [])
    return facts | {("role", name): tuple(sorted(own)) for name, own in roles.items() if own}


def _link_key(link: Relationship) -> tuple[str, Relationship]:
    """The same wherever it is written."""
    return "relationship", link._replace(span=NOWHERE, of_region=False)


def _palette_facts(palette: Palette | None) -> Facts:
    if palette is None:
        return {}
    links: Facts = {_link_key(link): "declared" for link in palette.relationships}
    return _token_facts(palette.tokens) | links


def _palettes(old: Version, new: Version) -> Iterator[Difference]:
    for name, before, after in _both(*({one.name: one for one in side.asset.palettes} for side in (old, new))):
        changes = _changes(_palette_facts(before), _palette_facts(after))
        if changes or not (before and after):
            yield Difference("palette", name, _status(before, after), changes)


def _drawing_facts(drawing: Drawing | None, has_tokens: bool, has_metadata: bool) -> Facts:
    if drawing is None:
        return {}
    facts: Facts = {("size", None): list(drawing.size)}
    if has_metadata:
        facts["origin", None] = drawing.origin and list(drawing.origin)
        facts |= {("box", name): describe_box(box) for name, box in drawing.boxes.items()}
    if not has_tokens:
        return facts | {("color", to_hex(token.color, always_alpha=True)): "used" for token in shown_tokens(drawing)}
    drawn = set(drawing.drawn)
    # A palette with a name is an object of its own. One without is told of here, unused tokens and all.
    is_inline = not drawing.palette.name
    facts |= _token_facts(one for one in drawing.tokens if (is_inline or one.name in drawn) and one.color[3])
    for link, holds in verdicts(drawing):
        if facts.get(key := _link_key(link)) != "broken":
            facts[key] = "holds" if holds else "broken"
    return facts


def _animation_facts(animation: Animation | None, has_names: bool, has_tags: bool) -> Facts:
    if animation is None:
        return {}
    names = [frame.drawing.name for frame in animation.frames]
    facts: Facts = {("frames", None): names} if has_names else {("frame_count", None): len(names)}
    facts |= {("durations", None): [frame.duration for frame in animation.frames], ("loop", None): animation.loop}
    for name, tag in animation.tags.items() if has_tags else ():
        facts["tag", name] = describe_tag(tag)
    return facts


def _animations(old: Version, new: Version) -> Iterator[Difference]:
    is_source = not (old.is_image or new.is_image)
    olds, news = ({one.name: one for one in side.asset.animations} for side in (old, new))
    pairs = list(_both(olds, news))
    if not is_source and len(olds) == len(news) == 1:
        first, second = old.asset.animations[0], new.asset.animations[0]
        pairs = [(first.name if old.nodes else second.name, first, second)]
    elif not is_source and (old.nodes or new.nodes):
        pairs = [pair for pair in pairs if all(pair[1:])]
    for name, before, after in pairs:
        facts = (_animation_facts(one, is_source, old.is_image == new.is_image) for one in (before, after))
        difference = Difference("animation", name, _status(before, after), _changes(*facts))
        if before and after and is_source:
            frames = [(first.drawing, second.drawing) for first, second in zip(before.frames, after.frames)]
            if redrawn := [at for at, (a, b) in enumerate(frames) if not np.array_equal(a.pixels, b.pixels)]:
                difference.changes.append(Change("redrawn_frames", None, None, redrawn))
                # A frame that keyframes make is no sprite, so it is shown nowhere else.
                if frames[redrawn[0]][1] not in new.asset.drawings:
                    pixels = compare_pixels(*frames[redrawn[0]])
                    difference.pixels = pixels if pixels.total else None
        if difference.changes:
            yield difference


def _others(old: Version, new: Version) -> Iterator[Difference]:
    """Objects with no picture of their own are compared as they are written, field by field."""
    made = {(picture_kind(one.name, side.nodes), one.name) for side in (old, new) for one in side.asset.drawings}
    made |= {("palette", one.name) for side in (old, new) for one in side.asset.palettes}
    made |= {("animation", one.name) for side in (old, new) for one in side.asset.animations}
    for (kind, name), before, after in _both(old.nodes, new.nodes):
        if (kind, name) in made:
            continue
        changes = _changes(_field_facts(before), _field_facts(after))
        if changes or not (before and after):
            yield Difference(kind, name, _status(before, after), changes)


def _field_facts(node: Node | None) -> Facts:
    return {("field", key): text for key, text in written_fields(node).items()} if node else {}
