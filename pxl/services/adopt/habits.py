"""What a game's art already keeps to, as few settings as will say it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import gcd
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

# A few pieces can agree by chance.
_FEWEST_OF_A_SIZE, _FEWEST_FOR_A_HABIT = 4, 8
_MOST_SHARED_COLORS = 256
_OWN_COLOR = 0.2  # In a shared palette, at most this share of the things has a colour that no other has.


@dataclass
class Table:
    """One line under `[artwork]`. A palette that is shared is yet to be made."""

    scope: Scope
    settings: dict[str, Any]
    shares_palette: bool = False


def tables(scope: Scope, above: Mapping[str, Any] | None = None) -> Iterator[Table]:
    """Each habit is stated for the widest glob that keeps to it."""
    above, pieces = dict(above or {}), scope.pieces
    if scope.glob and not any(piece.has_source for piece in pieces):
        is_character = scope.may_be_character and len({piece.character for piece in pieces}) == 1
        is_shared = not (is_character or above.keys() & {"character", "shared"}) and scope.is_folder
        is_shared = is_shared and _share_a_palette(scope)
        settings = _reading(scope) | _sizes(scope, is_character, above)
        if scope.glob == "**" and _file_count(pieces) >= _FEWEST_FOR_A_HABIT and not _has_partial_alpha(pieces):
            settings["partial_alpha"] = False
        settings = {key: value for key, value in settings.items() if above.get(key) != value}
        if is_shared or settings.keys() & {"size", "multiple_of", "partial_alpha"}:
            yield Table(scope, settings | {"inferred": True}, is_shared)
        elif settings:
            yield Table(scope, settings)
        above |= settings | ({"character": True} if is_character else {"shared": True} if is_shared else {})
    for child in scope.children:
        yield from tables(child, above)


def _file_count(pieces: Sequence[Piece]) -> int:
    return sum(len(piece.paths) for piece in pieces)


def _has_partial_alpha(pieces: Sequence[Piece]) -> bool:
    return any(color >> 24 < 255 for piece in pieces for color in piece.colors)


def _reading(scope: Scope) -> dict[str, Any]:
    """A wide glob would also claim the files that are added later, so it must be one character's or one kind's."""
    pieces = scope.pieces
    if not scope.may_be_character:
        return {}
    if all(piece.reading == pieces[0].reading for piece in pieces):
        return dict(pieces[0].reading)
    # A still that is neither numbered nor a sheet stays a still.
    others = [piece for piece in pieces if "sequence" not in piece.reading]
    is_harmless = not any(piece.is_numbered or piece.is_sheet or piece.reading for piece in others)
    return {"sequence": True} if is_harmless and 2 * len(others) <= len(pieces) else {}


def _sizes(scope: Scope, is_character: bool, above: Mapping[str, Any]) -> dict[str, Any]:
    pieces = scope.pieces
    sizes = set().union(*(piece.sizes for piece in pieces))
    if "size" in above or not (scope.is_folder or is_character) or any(piece.is_sheet for piece in pieces):
        return {}
    fewest = _FEWEST_OF_A_SIZE if scope.may_be_character else _FEWEST_FOR_A_HABIT
    if len(sizes) == 1 and (len(pieces) >= fewest or (is_character and _file_count(pieces) > 1)):
        return {"size": "{}x{}".format(*sizes.pop())}
    step = gcd(16, *(side for size in sizes for side in size))
    is_habit = "multiple_of" not in above and step >= 8 and len(sizes) > 1 and len(pieces) >= _FEWEST_FOR_A_HABIT
    return {"multiple_of": step} if is_habit else {}


def _share_a_palette(scope: Scope) -> bool:
    """Whether a new thing would most likely bring no new colour, as few of the old ones did."""
    things = _colors_by_character(scope.pieces)
    uses = Counter(color for colors in things for color in colors)
    with_own = sum(any(uses[color] == 1 for color in colors) for colors in things)
    is_habit = len(things) >= _FEWEST_FOR_A_HABIT and with_own <= _OWN_COLOR * len(things)
    return is_habit and 0 < len(uses) <= _MOST_SHARED_COLORS


def _colors_by_character(pieces: Sequence[Piece]) -> list[set[int]]:
    """All the animations of a character count once: of course those share their colours."""
    colors: dict[object, set[int]] = {}
    for piece in pieces:
        colors.setdefault(piece.character, set()).update(piece.colors)
    return list(colors.values())


def _colors(pieces: Sequence[Piece]) -> list[RGBA]:
    """The most used first."""
    counts = sum((piece.colors for piece in pieces), Counter[int]())
    return [unpacked(color) for color, _ in counts.most_common()]


def shared_palette(pieces: Sequence[Piece]) -> Palette:
    """Its tokens have no names of their own, so that each image's parts are still inferred."""
    return Palette("", {hex_name(color): color for color in _colors(pieces)})


def file_with_colors(pieces: Sequence[Piece], palette_files: Sequence[Path]) -> Path | None:
    """The team's own palette file, if one has all the colours of this art."""
    colors = set(_colors(pieces))
    for path in palette_files:
        with suppress(PxlError):
            if colors.issubset(read_palette_file(path).colors.values()):
                return path
    return None
