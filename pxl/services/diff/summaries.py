"""Differences as lines of text, as plain data, and as rows of a picture."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap
from typing import Any

from pxl.diagnostics import xy
from pxl.formats.role_sheet import Caption, Row, draw_sheet
from pxl.semantics.palette import Relationship
from pxl.services.describe.explain import field_value
from pxl.services.describe.plain_data import describe_box, describe_link
from pxl.services.describe.role_graph import link_text
from pxl.services.diff.differences import Difference, FactChange
from pxl.services.diff.pixel_changes import MARK_COLORS, PixelChanges
from pxl.services.report import Output
from pxl.services.writer import Destination
from pxl.workspace.discovery import Input

_MOST_OF_A_KIND = 24
_MOST_MOVES = 6
_CAPTION_LENGTH = 64
_LONGEST_VALUE = 200
# These values only say that a thing exists. They are not printed, because the + or - before the line says that.
_MERELY_THERE = ("declared", "used")
_HOLDS = {"holds": True, "broken": False, "declared": None}  # Only a drawing shows if a declared relationship holds.
# The JSON key for the value of each kind of change, where it is not the kind itself.
_VALUE_KEYS = {"token": "color", "role": "roles", "frames": "names", "redrawn_frames": "indexes"}


def _value_text(what: str, value: Any) -> str:
    if what == "size":
        return "{}x{}".format(*value)
    if what == "origin":
        return xy(value)
    if what == "box":
        return "{w}x{h} at ({x}, {y})".format_map(value)
    if what == "role":
        return ", ".join(value)
    if what == "token":
        return str(value).removesuffix("ff")  # An opaque colour is written without its alpha.
    if what in ("relationship", "name", "field"):
        return str(value)
    if isinstance(value, dict):
        return ", ".join(f"{key} {item}" for key, item in value.items())
    text = ", ".join(map(str, value)) if isinstance(value, list) else json.dumps(value)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - len("...")] + "..."


def change_text(change: FactChange) -> str:
    """
    >>> change_text(FactChange("role", "eye", ("fill",), ("anchor",)))
    '~ role eye: fill -> anchor'
    """
    what, name, old, new = change
    if isinstance(name, Relationship):
        name = link_text(name)
    elif name and what == "color":
        name = name.removesuffix("ff")  # An opaque colour is written without its alpha.
    if old is None and what != "redrawn_frames":  # Redrawn frames have no old value, but are not an addition.
        sign = "+"
    elif new is None:
        sign = "-"
    else:
        sign = "~"
    text = f"{sign} {what.replace('_', ' ')}"
    if name is not None:
        text += f" {name}"
    values = [_value_text(what, value) for value in (old, new) if value is not None and value not in _MERELY_THERE]
    return f"{text}: {' -> '.join(values)}" if values else text


def change_lines(difference: Difference) -> Iterator[Caption]:
    counts: Counter[str] = Counter()
    for change in difference.changes:
        counts[change.what] += 1
        if counts[change.what] <= _MOST_OF_A_KIND or change.new == "broken":
            yield Caption(change_text(change), is_alarm=change.what == "relationship" and change.new == "broken")
    for what, count in counts.items():
        if count > _MOST_OF_A_KIND:
            yield Caption(f"  ({count:,} {what} changes in all; --json lists them)")


def pixel_lines(pixels: PixelChanges) -> Iterator[str]:
    counts = ", ".join(f"{count:,} {mark.name.lower()}" for mark, count in pixels.counts.items() if count)
    yield f"~ pixels: {counts}, within {_value_text('box', _box_data(pixels))}"
    for old, new, count in pixels.moves[:_MOST_MOVES]:
        is_same_token = old == new  # Only the token's colour has changed.
        move = old if is_same_token else f"{old or '(empty)'} -> {new or '(empty)'}"
        yield f"{count:>7,}  {move}"
    if rest := pixels.moves[_MOST_MOVES:]:
        yield f"{sum(count for _, _, count in rest):>7,}  others"


def _box_data(pixels: PixelChanges) -> dict[str, int]:
    box = pixels.box
    return describe_box([box.left, box.top, box.width, box.height])


def as_data(difference: Difference) -> dict[str, Any]:
    data: dict[str, Any] = {"type": difference.type, "name": difference.name, "status": difference.status}
    data["changes"] = [_change_data(change) for change in difference.changes]
    if pixels := difference.pixels:
        counts = {f"{mark.name.lower()}_count": count for mark, count in pixels.counts.items()}
        moves = [{"old_token": old, "new_token": new, "pixel_count": count} for old, new, count in pixels.moves]
        data["pixel_changes"] = {**counts, "box": _box_data(pixels), "moves": moves}
    return data


def _change_data(change: FactChange) -> dict[str, Any]:
    data: dict[str, Any] = {"type": change.what}
    if isinstance(change.name, str) and change.what != "color":  # A colour's name is given as its value instead.
        data["name"] = change.name
    for side, value in (("old", change.old), ("new", change.new)):
        data[side] = None if value is None else _side_data(change, value)
    return data


def _side_data(change: FactChange, value: Any) -> dict[str, Any]:
    """Return the old or new value of a change as a JSON object, so that `old` and `new` always have one type."""
    if isinstance(change.name, Relationship):
        return describe_link(change.name, _HOLDS[value])
    if change.what == "color":
        return {"color": change.name}
    if change.what == "field":
        return {"value": field_value(value)}
    if change.what == "tag":
        return dict(value)
    return {_VALUE_KEYS.get(change.what, change.what): value}


def picture_of(differences: Sequence[Difference], new: Path, destination: Destination) -> Output:
    from pxl.formats.png import encode_png

    rows = [as_row(difference) for difference in differences] or [Row("", [], [Caption("No differences.")])]
    path = destination.path(Input(new), f"{new.stem}_diff", ".png")
    return Output(path, encode_png(draw_sheet(rows)), str(new))


def as_row(difference: Difference) -> Row:
    captions, panels = [], []
    title = f"{difference.type} {difference.name}: {difference.status}"
    if pixels := difference.pixels:
        title += "  (before, after, changes)"
        panels = pixels.panels()
        for mark, count in pixels.counts.items():
            if count:
                captions.append(Caption(f"{count:,} {mark.name.lower()}", [MARK_COLORS[mark]]))
    for line in change_lines(difference):
        captions += [line._replace(text=part) for part in wrap(line.text, _CAPTION_LENGTH, subsequent_indent="  ")]
    return Row(title, panels, captions)
