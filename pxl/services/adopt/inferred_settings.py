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
from pxl.services.adopt.survey import Piece

# Fewer pieces than these may agree by chance.
_FEWEST_OF_A_KIND = 4
_FEWEST_PIECES = 8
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
    if scope.glob and not any(piece.has_source for piece in scope.pieces):
        is_character = scope.may_be_character and len({piece.character for piece in scope.pieces}) == 1
        shares_palette = may_share_palette and scope.is_folder and not is_character and _share_a_palette(scope)
        settings = _reading_settings(scope) | _size_settings(scope, is_character, inherited) | _alpha_settings(scope)
        settings = {key: value for key, value in settings.items() if inherited.get(key) != value}
        if shares_palette or settings.keys() & {"size", "multiple_of", "partial_alpha"}:
            yield Table(scope, settings | {"inferred": True}, shares_palette)
        elif settings:
            yield Table(scope, settings)
        inherited |= settings
        if is_character or shares_palette:
            may_share_palette = False
    for child in scope.children:
        yield from tables(child, inherited, may_share_palette)


def _file_count(pieces: Sequence[Piece]) -> int:
    return sum(len(piece.paths) for piece in pieces)


def _alpha_settings(scope: Scope) -> dict[str, Any]:
    """Forbid half-transparent pixels, if the whole game has none."""
    if scope.glob != "**" or _file_count(scope.pieces) < _FEWEST_PIECES:
        return {}
    alphas = (unpacked(color)[3] for piece in scope.pieces for color in piece.colors)
    return {"partial_alpha": False} if all(alpha == 255 for alpha in alphas) else {}


def _reading_settings(scope: Scope) -> dict[str, Any]:
    """Return the settings for cutting and playing that suit every piece of the scope."""
    pieces = scope.pieces
    if not scope.may_be_character:  # A wide glob would also apply them to unrelated files that are added later.
        return {}
    if all(piece.reading == pieces[0].reading for piece in pieces):
        return dict(pieces[0].reading)
    # `sequence = true` has no effect on a still that is neither numbered nor a sheet.
    stills = [piece for piece in pieces if "sequence" not in piece.reading]
    is_harmless = not any(piece.is_numbered or piece.is_sheet or piece.reading for piece in stills)
    return {"sequence": True} if is_harmless and len(stills) <= len(pieces) / 2 else {}


def _size_settings(scope: Scope, is_character: bool, inherited: Mapping[str, Any]) -> dict[str, Any]:
    """Return a `size` if enough pieces have the same size, or a `multiple_of` if their sizes fit one tile size."""
    pieces = scope.pieces
    if "size" in inherited or not (scope.is_folder or is_character) or any(piece.is_sheet for piece in pieces):
        return {}
    sizes = {size for piece in pieces for size in piece.sizes}
    if len(sizes) == 1:
        fewest = _FEWEST_OF_A_KIND if scope.may_be_character else _FEWEST_PIECES
        has_enough = len(pieces) >= fewest or (is_character and _file_count(pieces) > 1)
        width, height = sizes.pop()
        return {"size": f"{width}x{height}"} if has_enough else {}
    if sizes and "multiple_of" not in inherited and len(pieces) >= _FEWEST_PIECES:
        for side in _TILE_SIDES:
            if all(width % side == 0 and height % side == 0 for width, height in sizes):
                return {"multiple_of": side}
    return {}


def _share_a_palette(scope: Scope) -> bool:
    """Whether few characters have a colour of their own, so that new art would probably add no colour either."""
    characters = _colors_by_character(scope.pieces)
    uses = Counter(color for colors in characters for color in colors)
    if len(characters) < _FEWEST_PIECES or not 0 < len(uses) <= _MOST_SHARED_COLORS:
        return False
    with_own_color = [colors for colors in characters if any(uses[color] == 1 for color in colors)]
    return len(with_own_color) <= _MOST_WITH_OWN_COLOR * len(characters)


def _colors_by_character(pieces: Sequence[Piece]) -> list[set[int]]:
    """Return the colours of each character. Its animations are merged, since they share their colours anyway."""
    colors: dict[object, set[int]] = {}
    for piece in pieces:
        colors.setdefault(piece.character, set()).update(piece.colors)
    return list(colors.values())


def _colors(pieces: Sequence[Piece]) -> list[RGBA]:
    """Return the pieces' colours, the most used first."""
    counts = sum((piece.colors for piece in pieces), Counter[int]())
    return [unpacked(color) for color, _ in counts.most_common()]


def shared_palette(pieces: Sequence[Piece]) -> Palette:
    """Return a palette whose tokens are named by their hex values, so that each image's parts are still inferred."""
    return Palette("", {hex_name(color): color for color in _colors(pieces)})


def file_with_colors(pieces: Sequence[Piece], palette_files: Sequence[Path]) -> Path | None:
    """Return the first of these palette files that has all the colours of this art."""
    colors = set(_colors(pieces))
    for path in palette_files:
        with suppress(PxlError):
            if colors.issubset(read_palette_file(path).colors.values()):
                return path
    return None
