"""Inferring `[artwork]` settings from what a game's art has in common, in as few tables as possible."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pxl.color.names import hex_name
from pxl.color.pixels import unpacked
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.formats.palette_files import read_palette_file
from pxl.semantics.palette import Palette
from pxl.services.adopt.scopes import Scope
from pxl.services.adopt.survey import Item

# A setting is inferred only from at least this many items, since fewer may agree by chance.
_FEWEST_ITEMS_OF_CHARACTER = 4
_FEWEST_ITEMS = 8
_MOST_SHARED_COLORS = 256
_MOST_WITH_OWN_COLOR = 0.2  # In a shared palette, at most this share of the characters has a colour that no other has.
_TILE_SIDES = (16, 8)


@dataclass
class Table:
    """One line under `[artwork]`. If it `shares_palette`, the caller must add that palette to its settings."""

    scope: Scope
    settings: dict[str, Any]
    shares_palette: bool = False


def tables(scope: Scope, inherited: Mapping[str, Any] | None = None, may_share_palette: bool = True) -> Iterator[Table]:
    """Yield the tables for a scope and those within it. Each setting is stated for the widest glob that it holds for.

    `inherited` has the settings of the wider scopes.
    """
    inherited = dict(inherited or {})
    if scope.glob and not any(item.has_source for item in scope.items):
        characters = {item.character_id for item in scope.items}
        is_character = scope.is_specific and len(characters) == 1
        shares_palette = may_share_palette and scope.is_folder and not is_character and _share_a_palette(scope)
        settings = _frame_settings(scope) | _size_settings(scope, is_character, inherited) | _alpha_settings(scope)
        settings = {key: value for key, value in settings.items() if inherited.get(key) != value}
        makes_demands = shares_palette or any(key in settings for key in ("size", "multiple_of", "partial_alpha"))
        if makes_demands:  # They are marked, to tell them from demands that a person made.
            yield Table(scope, settings | {"inferred": True}, shares_palette)
        elif settings:
            yield Table(scope, settings)
        inherited |= settings
        if is_character or shares_palette:  # No narrower scope then needs a palette of its own.
            may_share_palette = False
    for child in scope.children:
        yield from tables(child, inherited, may_share_palette)


def _file_count(items: Sequence[Item]) -> int:
    return sum(len(item.paths) for item in items)


def _alpha_settings(scope: Scope) -> dict[str, Any]:
    """Forbid half-transparent pixels, if the whole game has none."""
    if not scope.is_whole_game or _file_count(scope.items) < _FEWEST_ITEMS:
        return {}
    colors = (unpacked(color) for item in scope.items for color in item.colors)
    return {"partial_alpha": False} if all(alpha == 255 for *_, alpha in colors) else {}


def _frame_settings(scope: Scope) -> dict[str, Any]:
    """Return the settings for cutting and playing that suit every item of the scope."""
    items = scope.items
    if not scope.is_specific:  # A wide glob would also apply them to unrelated files that are added later.
        return {}
    if all(item.frame_settings == items[0].frame_settings for item in items):
        return dict(items[0].frame_settings)
    # If most items are sequences, all can get `sequence = true`, as long as that has no effect on the stills.
    stills = [item for item in items if "sequence" not in item.frame_settings]
    if any(item.is_numbered or item.is_sheet or item.frame_settings for item in stills):
        return {}
    return {"sequence": True} if len(stills) <= len(items) / 2 else {}


def _size_settings(scope: Scope, is_character: bool, inherited: Mapping[str, Any]) -> dict[str, Any]:
    """Return a `size` if enough items have the same size, or a `multiple_of` if their sizes fit one tile size."""
    items = scope.items
    belong_together = scope.is_folder or is_character
    if "size" in inherited or not belong_together or any(item.is_sheet for item in items):
        return {}
    sizes = {size for item in items for size in item.sizes}
    if len(sizes) == 1:
        # A scope with a name of its own, such as "hero", needs fewer items than a general one, such as "sprites".
        fewest = _FEWEST_ITEMS_OF_CHARACTER if scope.is_specific else _FEWEST_ITEMS
        has_enough = len(items) >= fewest or (is_character and _file_count(items) > 1)
        width, height = sizes.pop()
        return {"size": f"{width}x{height}"} if has_enough else {}
    if sizes and "multiple_of" not in inherited and len(items) >= _FEWEST_ITEMS:
        for side in _TILE_SIDES:
            if all(width % side == 0 and height % side == 0 for width, height in sizes):
                return {"multiple_of": side}
    return {}


def _share_a_palette(scope: Scope) -> bool:
    """Whether few characters have a colour of their own, so that new art would probably add no colour either."""
    color_sets = _colors_by_character(scope.items)
    users_by_color = Counter(color for colors in color_sets for color in colors)
    if len(color_sets) < _FEWEST_ITEMS or not 0 < len(users_by_color) <= _MOST_SHARED_COLORS:
        return False
    with_own_color = [colors for colors in color_sets if any(users_by_color[color] == 1 for color in colors)]
    return len(with_own_color) <= _MOST_WITH_OWN_COLOR * len(color_sets)


def _colors_by_character(items: Sequence[Item]) -> list[set[int]]:
    """Return the colours of each character. Its animations are merged, since they share their colours anyway."""
    colors: dict[object, set[int]] = {}
    for item in items:
        colors.setdefault(item.character_id, set()).update(item.colors)
    return list(colors.values())


def _colors(items: Sequence[Item]) -> list[RGBA]:
    """Return the items' colours, the most used first."""
    counts = sum((item.colors for item in items), Counter[int]())
    return [unpacked(color) for color, _ in counts.most_common()]


def shared_palette(items: Sequence[Item]) -> Palette:
    """Return a palette of the items' colours. Its tokens are named by hex values, which say nothing about parts."""
    return Palette("", {hex_name(color): color for color in _colors(items)})


def file_with_colors(items: Sequence[Item], palette_files: Sequence[Path]) -> Path | None:
    """Return the first of these palette files that has all the colours of this art."""
    colors = set(_colors(items))
    for path in palette_files:
        with suppress(PxlError):
            if colors.issubset(read_palette_file(path).colors.values()):
                return path
    return None
