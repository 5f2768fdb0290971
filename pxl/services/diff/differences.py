"""What changed between two versions of some art, object by object."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pxl.color.rgba import RGBA, to_hex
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
# What is true of an object. A key is a fact's kind and its name, such as ("token", "hair") or ("size", None).
Facts = dict[tuple[str, str | Relationship | None], Any]


class FactChange(NamedTuple):
    """A fact that differs between two versions. `old` or `new` is None if that version lacks the fact."""

    what: str
    name: str | Relationship | None
    old: Any
    new: Any


@dataclass
class Difference:
    type: str
    name: str
    status: str
    changes: list[FactChange] = field(default_factory=list)
    pixels: PixelChanges | None = None


def compare(old: Version, new: Version, sprite: str | None = None) -> list[Difference]:
    """Return the objects that differ: palettes, then pictures, animations, and whatever else a source defines."""
    pairs = pair_drawings(old, new, sprite)
    found = list(_palettes(old, new)) if _are_sources(old, new) and sprite is None else []
    # A picture does not repeat the changes of tokens and roles that its palette reports.
    palette_changes = {change for difference in found for change in difference.changes}
    # An image has named tokens only if the user gave it a palette. A version with no drawings needs none.
    given_palettes = [side.asset.origins.given for side in (old, new) if side.asset.drawings]
    has_tokens = _are_sources(old, new) or all(given_palettes)
    for before, after in pairs:
        difference = _picture(old, new, before, after, has_tokens)
        if before and after:
            difference.changes = [change for change in difference.changes if not _is_repeat(change, palette_changes)]
        if difference.changes or difference.pixels:
            found.append(difference)
    if sprite is None:
        found += _animations(old, new)
        if _are_sources(old, new):
            found += _other_objects(old, new)
    return found


def _picture(
    old: Version, new: Version, old_drawing: Drawing | None, new_drawing: Drawing | None, has_tokens: bool
) -> Difference:
    """Compare two drawings, one from each version. Without `has_tokens`, only their colours count."""
    present = [drawing for drawing in (old_drawing, new_drawing) if drawing]
    sides = [(old, old_drawing), (new, new_drawing)]
    from_source = [drawing for version, drawing in sides if drawing and not version.is_image]
    preferred = from_source or present
    name = preferred[-1].name  # Of two names, the newer is shown.
    # An image has no origin or boxes, so those are not compared with a source's.
    has_metadata = old.is_image == new.is_image
    old_facts = _drawing_facts(old_drawing, has_tokens, has_metadata)
    new_facts = _drawing_facts(new_drawing, has_tokens, has_metadata)
    changes = _changes(old_facts, new_facts)
    if not old_drawing or not new_drawing:  # An added or removed picture lists only its size and its faults.
        changes = [change for change in changes if change.what == "size" or change.new == "broken"]
    elif _are_sources(old, new) and old_drawing.name != new_drawing.name:
        changes.insert(0, FactChange("name", name=None, old=old_drawing.name, new=new_drawing.name))
    pixels = compare_pixels(old_drawing, new_drawing, color_names=None if has_tokens else _color_names(from_source))
    kind = picture_kind(name, new.nodes, old.nodes)
    return Difference(kind, name, _status(old_drawing, new_drawing), changes, pixels if pixels.total else None)


def _color_names(drawings: Iterable[Drawing]) -> dict[RGBA, str]:
    """Name each colour after the first token that shows it. Later drawings override earlier ones."""
    return {token.color: token.name for drawing in drawings for token in reversed(shown_tokens(drawing))}


def _are_sources(old: Version, new: Version) -> bool:
    return not old.is_image and not new.is_image


def _is_repeat(change: FactChange, palette_changes: set[FactChange]) -> bool:
    return change.what in ("token", "role") and change in palette_changes


def _status(old: object, new: object) -> str:
    if old is None:
        return "added"
    return "removed" if new is None else "changed"


def _paired_by_key(
    old: Mapping[Key, Value], new: Mapping[Key, Value]
) -> Iterator[tuple[Key, Value | None, Value | None]]:
    """Yield each key with its old and its new value. The keys of `new` come first."""
    return ((key, old.get(key), new.get(key)) for key in {**new, **old})


def _changes(old: Facts, new: Facts) -> list[FactChange]:
    """Return the facts that differ. Those of one kind, such as all the roles, are put together."""
    changes = [FactChange(*key, before, after) for key, before, after in _paired_by_key(old, new) if before != after]
    order = list(dict.fromkeys(change.what for change in changes))
    return sorted(changes, key=lambda change: order.index(change.what))


def _token_facts(tokens: Iterable[Token]) -> Facts:
    facts: Facts = {}
    roles: dict[str, list[str]] = {}
    for name, color, role in tokens:
        facts["token", name] = to_hex(color, always_alpha=True)
        token_roles = roles.setdefault(name, [])
        if role:
            token_roles.append(role)
    return facts | {("role", name): tuple(sorted(token_roles)) for name, token_roles in roles.items() if token_roles}


def _link_key(link: Relationship) -> tuple[str, Relationship]:
    """Return a key for a relationship that does not depend on where it is written."""
    return "relationship", link._replace(span=NOWHERE, of_region=False)


def _palette_facts(palette: Palette | None) -> Facts:
    if palette is None:
        return {}
    links: Facts = {_link_key(link): "declared" for link in palette.relationships}
    return _token_facts(palette.tokens) | links


def _palettes(old: Version, new: Version) -> Iterator[Difference]:
    old_palettes = {palette.name: palette for palette in old.asset.palettes}
    new_palettes = {palette.name: palette for palette in new.asset.palettes}
    for name, before, after in _paired_by_key(old_palettes, new_palettes):
        changes = _changes(_palette_facts(before), _palette_facts(after))
        if changes or not (before and after):
            yield Difference("palette", name, _status(before, after), changes)


def _drawing_facts(drawing: Drawing | None, has_tokens: bool, has_metadata: bool) -> Facts:
    if drawing is None:
        return {}
    facts: Facts = {("size", None): list(drawing.size)}
    if has_metadata:
        facts["origin", None] = list(drawing.origin) if drawing.origin else None
        facts |= {("box", name): describe_box(box) for name, box in drawing.boxes.items()}
    if not has_tokens:
        return facts | {("color", to_hex(token.color, always_alpha=True)): "used" for token in shown_tokens(drawing)}
    tokens = [token for token in drawing.tokens if token.color[3] > 0]
    if drawing.palette.name:  # A named palette is also compared by itself, so only its drawn tokens count here.
        drawn = set(drawing.drawn)
        tokens = [token for token in tokens if token.name in drawn]
    facts |= _token_facts(tokens)
    for link, holds in verdicts(drawing):
        key = _link_key(link)
        if facts.get(key) != "broken":  # A relationship that is declared twice is broken if either is.
            facts[key] = "holds" if holds else "broken"
    return facts


def _animation_facts(animation: Animation | None, has_names: bool, has_tags: bool) -> Facts:
    if animation is None:
        return {}
    names = [frame.drawing.name for frame in animation.frames]
    facts: Facts = {("frames", None): names} if has_names else {("frame_count", None): len(names)}
    facts["durations", None] = [frame.duration for frame in animation.frames]
    facts["loop", None] = animation.loop
    if has_tags:
        facts |= {("tag", name): describe_tag(tag) for name, tag in animation.tags.items()}
    return facts


def _animations(old: Version, new: Version) -> Iterator[Difference]:
    has_names = _are_sources(old, new)  # The frames of an image have no names of their own.
    has_tags = old.is_image == new.is_image  # An image need not keep a source's tags, so such a pair ignores them.
    for name, before, after in _paired_animations(old, new):
        changes = _changes(_animation_facts(before, has_names, has_tags), _animation_facts(after, has_names, has_tags))
        difference = Difference("animation", name, _status(before, after), changes)
        if before and after and has_names:
            _add_redrawn_frames(difference, before, after, new.asset.drawings)
        if difference.changes:
            yield difference


def _paired_animations(old: Version, new: Version) -> list[tuple[str, Animation | None, Animation | None]]:
    old_animations = {animation.name: animation for animation in old.asset.animations}
    new_animations = {animation.name: animation for animation in new.asset.animations}
    pairs = list(_paired_by_key(old_animations, new_animations))
    if _are_sources(old, new):
        return pairs
    if len(old_animations) == len(new_animations) == 1:  # Sole animations are paired even if their names differ.
        before, after = old.asset.animations[0], new.asset.animations[0]
        return [(before.name if old.has_source else after.name, before, after)]
    # One side is an image. The other is a source, an image, or a missing file.
    is_image_against_source = old.has_source or new.has_source
    if is_image_against_source:  # An image is not expected to hold all the animations of a source.
        return [(name, before, after) for name, before, after in pairs if before and after]
    return pairs


def _add_redrawn_frames(difference: Difference, old: Animation, new: Animation, sprites: Sequence[Drawing]) -> None:
    frames = [(before.drawing, after.drawing) for before, after in zip(old.frames, new.frames)]
    redrawn = [index for index, (before, after) in enumerate(frames) if not np.array_equal(before.pixels, after.pixels)]
    if not redrawn:
        return
    difference.changes.append(FactChange("redrawn_frames", name=None, old=None, new=redrawn))
    before, after = frames[redrawn[0]]
    if after not in sprites:  # A frame computed from keyframes is not a sprite, so nothing else shows its pixels.
        pixels = compare_pixels(before, after)
        difference.pixels = pixels if pixels.total else None


def _other_objects(old: Version, new: Version) -> Iterator[Difference]:
    """Compare the objects that are not pictures, palettes or animations. They are compared as text, field by field."""
    compared = set()
    for side in (old, new):
        compared |= {(picture_kind(drawing.name, side.nodes), drawing.name) for drawing in side.asset.drawings}
        compared |= {("palette", palette.name) for palette in side.asset.palettes}
        compared |= {("animation", animation.name) for animation in side.asset.animations}
    for (kind, name), before, after in _paired_by_key(old.nodes, new.nodes):
        if (kind, name) in compared:
            continue
        changes = _changes(_field_facts(before), _field_facts(after))
        if changes or not (before and after):
            yield Difference(kind, name, _status(before, after), changes)


def _field_facts(node: Node | None) -> Facts:
    return {("field", key): text for key, text in written_fields(node).items()} if node else {}
