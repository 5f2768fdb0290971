"""The tables and keys of `pxl.toml`, and checking a file against them. A "*" stands for any name."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from pxl import limits
from pxl.color.css import parse_color
from pxl.diagnostics import PxlError, did_you_mean, quoted
from pxl.rules.selection import rule_names
from pxl.workspace.image_options import ImageOptions, parse_size

Keys = tuple[str, ...]


class Setting(NamedTuple):
    type: Any
    expected: str  # The type, in words.
    check: Callable[[Any], object] | None = None  # A further check of the value, which raises PxlError.
    help: str = ""  # Its line in docs/settings.md.

    def meaning(self, help: str) -> "Setting":
        return self._replace(help=help)


def _whole(least: int, most: int) -> Setting:
    return Setting(Annotated[int, Meta(ge=least, le=most)], f"a whole number from {least} to {most}")


def _one_of(*options: str) -> Setting:
    return Setting(Literal[options], " or ".join(f'"{option}"' for option in options))


def _image_option(name: str, expected: str) -> Setting:
    """Return a setting that is checked by ImageOptions, whose constructor raises PxlError for a bad value."""
    return Setting(str | int, expected, check=lambda value: ImageOptions(**{name: value}))


def _check_sizes(value: Any) -> None:
    sizes = value if isinstance(value, list) else [value]
    for size in sizes:
        parse_size(str(size))  # This raises PxlError for a bad size.


def _check_cell_count(cells: Any) -> None:
    if isinstance(cells, list) and not 1 <= len(cells) <= limits.FRAMES:
        raise PxlError(f"cells must list from 1 to {limits.FRAMES:,} numbers")


def _check_ignored(names: Any) -> None:
    rule_names(names, to_ignore=True)  # This raises PxlError for a name that cannot be ignored.


_Text = Annotated[str, Meta(pattern=r"\A[^\x00]*\Z")]
_Side = Annotated[int, Meta(ge=1, le=limits.IMAGE_SIDE)]
_Factor = Annotated[float, Meta(ge=0.01, le=128)]
_Frame = Annotated[int, Meta(ge=0, le=limits.FRAMES)]
_Duration = Annotated[int, Meta(ge=1, le=65_535)]

TEXT = Setting(_Text, "text in quotes")
TEXTS = Setting(list[_Text], 'a list of text, such as ["old/**"]')
FLAG = Setting(bool, "true or false")
RULES = Setting(list[_Text], "a list of rule names", rule_names)
UNUSED = Setting(Any, "")  # Pixelsrc's settings for things that pxl does not do.

_SIZE = Setting(str | int, 'a size, as "8x8"', _check_sizes)
# The text and the list get no Meta of their own: msgspec before 0.23 mixes those up in a union, and can crash.
_CELLS = Setting(
    str | list[Annotated[int, Meta(ge=0)]], 'ranges in quotes, as "0-3, 7", or a list of numbers', _check_cell_count
)
_COLORS = _whole(1, 65_536)
_REQUIREMENTS = {
    "size": Setting(str | int | list[str], 'a size or a list of them, as ["16x16", "32x32"]', _check_sizes).meaning(
        'Requires this size, as `"16x16"`, or one of a list.'
    ),
    "multiple_of": _SIZE.meaning('Requires sides that divide by `8`, or by `"16x24"`.'),
    "max_colors": _COLORS.meaning("The most colours in a file. Transparent is not counted."),
    "max_cell_colors": _COLORS.meaning("The most in a cell or frame."),
    "max_tile_colors": _COLORS.meaning("The most in a tile."),
    "tile": _SIZE.meaning('That tile\'s size (`"8x8"`).'),
    "partial_alpha": FLAG.meaning("`false` forbids half-transparent pixels."),
    "indexed": FLAG.meaning("`true` requires an indexed file."),
    "frames": _whole(1, limits.FRAMES).meaning("Requires this many frames, filled cells or numbered files."),
    "required_tokens": Setting(list[_Text], 'a list of tokens, as ["eye"]').meaning(
        "Tokens of the `palette` that every frame must show."
    ),
    "seamless": _one_of("x", "y", "xy").meaning('Requires edges that join, along `"x"`, `"y"` or `"xy"`.'),
    "credit": Setting(bool | str, "true, false, or text that the credit must hold").meaning(
        "Requires an author or licence in the file: `true`, or text that it must hold."
    ),
}
_TIMING = {
    "duration": Setting(
        _Duration | list[_Duration], "milliseconds from 1 to 65535, or a list with one for each frame"
    ).meaning("Milliseconds a frame (100), or a list with one for each."),
    "loop": FLAG.meaning("`false` plays the animation once."),
}
_PACKING = {
    "sizes": Setting(
        Annotated[list[_Factor], Meta(min_length=1)], "a list of factors from 0.01 to 128, such as [1, 0.5]"
    ).meaning("An atlas is made for each factor (`[1]`)."),
    "method": _one_of("roles", "nearest", "smooth", "thin").meaning('As `pxl scale --method` (`"roles"`).'),
    "outline": FLAG.meaning("`false` is `pxl scale --no-outline`."),
    "variants": _one_of("copies", "indexed", "none").meaning(
        '`"copies"` (the default), `"indexed"` for a shader, or `"none"`.'
    ),
    "max_size": Setting(tuple[_Side, _Side], f"[width, height], each from 1 to {limits.IMAGE_SIDE}").meaning(
        "The largest page (`[1024, 1024]`)."
    ),
    "padding": _whole(0, 256).meaning("Empty pixels between frames (1)."),
    "extrude": _whole(0, 256).meaning("Repeats each frame's edge this far, which stops seams between tiles (0)."),
    "power_of_two": FLAG.meaning("`true` rounds each side of a page up."),
    "trim": FLAG.meaning("`true` cuts off empty margins."),
}
_NAMES = Setting(list[_Text], 'a list of names, as ["guide"]')
_LAYERS = {
    "layers": _NAMES.meaning("The only [Aseprite layers](formats.md#layers-and-events) to show, even if hidden."),
    "ignore_layers": _NAMES.meaning("Layers to leave out."),
}
_FILES = {
    "sources": TEXTS.meaning("Globs of the files to take, counted from `src`."),
    "exclude": TEXTS.meaning("Globs to leave out."),
}
_EXPORT = {"enabled": FLAG.meaning("`true` writes it. Only `generic` is on by default."), "atlas_format": UNUSED}

SCHEMA: dict[str, Any] = {
    "project": {
        "name": TEXT.meaning("Names the one atlas of a project that lists none."),
        "version": TEXT.meaning("For your own use."),
        "src": TEXT.meaning("The art's folder (`src/pxl` if it exists, or else the whole project)."),
        "out": TEXT.meaning("The build's folder (`build`)."),
        "compat": _one_of("pixelsrc").meaning('`"pixelsrc"` draws as Pixelsrc does.'),
    },
    "validate": {
        "strict": FLAG.meaning("`true` makes every warning fail."),
        "select": RULES.meaning('Optional rules to switch on, or the groups `"recommended"` and `"all"`.'),
        "ignore": RULES._replace(check=_check_ignored).meaning("Warnings to switch off."),
        "error": RULES.meaning("Warnings that fail even without `--strict`."),
        "exclude": TEXTS.meaning("Globs of files to skip, even if the call names them."),
        "unused_palettes": UNUSED,
        "missing_refs": UNUSED,
    },
    "artwork": {
        "*": {
            "palette": TEXT.meaning("The file that gives these images their tokens and relationships."),
            "grid": _image_option("grid", '"16x16" or "auto"').meaning('Cuts a sheet: `"16x16"` or `"auto"`.'),
            "margin": _whole(0, limits.IMAGE_SIDE).meaning("Pixels before the first cell."),
            "spacing": _whole(0, limits.IMAGE_SIDE).meaning("Pixels between cells."),
            "split": FLAG.meaning("`true` cuts a sheet into its separate pieces."),
            "frames_from": Setting(str | bool, "a path or false").meaning(
                "The [file that gives a sheet's frames](formats.md#frames-beside-a-sheet). `false`: read none."
            ),
            "key": _image_option("key", 'a colour or "auto"').meaning('The transparent colour, or `"auto"`.'),
            "pixel_size": _image_option("pixel_size", 'a whole number or "auto"').meaning(
                'How many times the art was enlarged, or `"auto"`.'
            ),
            **_LAYERS,
            "sequence": FLAG.meaning("`true` makes numbered files, or each row, an animation. `false`: never frames."),
            **_TIMING,
            "animations": {
                "*": {
                    "row": _whole(0, limits.IMAGE_SIDE).meaning("A row of the sheet, counted from 0."),
                    "column": _whole(0, limits.IMAGE_SIDE).meaning("A column."),
                    "cells": _CELLS.meaning('Cells of the sheet or the row, as `"0-3, 7"` or `[0, 1, 0]`.'),
                    **_TIMING,
                }
            },
            **_REQUIREMENTS,
            "inferred": FLAG.meaning("`true` makes this table's palette and demands habits: breaking one is a note."),
            "ignore": Setting(
                dict[str, Literal["all"] | list[_Frame]],
                'a table of rules, each with frames or "all", as { not_paired = [3, 7] }',
                _check_ignored,
            ).meaning('Rules to excuse, in frames counted from 0 or in `"all"`: `{ not_paired = [3, 7] }`.'),
        }
    },
    "atlases": {
        "*": {
            **_FILES,
            **_PACKING,
            **_LAYERS,
            "names": _one_of("sprite", "path").meaning('`"path"` puts the file\'s path before each name (`"sprite"`).'),
            "nine_slice": UNUSED,
        }
    },
    "defaults": {"scale": _whole(1, 128).meaning("Repeats each pixel of every output (1)."), **_PACKING},
    "variants": {
        "*": {
            **_FILES,
            "set": Setting(
                dict[str, _Text], 'a table of parts or colours, as { hair = "#c33", "#5a3" = "#a00" }'
            ).meaning('As `pxl recolor --set`: `{ hair = "#c33", "#5a3" = "#a00" }`.'),
            "like": Setting(tuple[_Text, _Text], 'two files, as ["art/hero.png", "red.png"]').meaning(
                "As `pxl recolor --like`: `[BEFORE, AFTER]`, counted from the folder of `pxl.toml`."
            ),
            "hue": Setting(Annotated[float, Meta(ge=-360, le=360)], "degrees from -360 to 360").meaning(
                "Degrees to turn the hues."
            ),
            "tokens": Setting(list[_Text], 'a list of tokens, as ["shirt"]').meaning("`hue` turns only these."),
            "to_palette": TEXT.meaning("As `pxl recolor --to-palette`."),
        }
    },
    "companions": {
        "*": {
            **_FILES,
            "suffix": Setting(Annotated[str, Meta(pattern=r"\A[^\x00/\\]+\Z")], 'the end of a name, as "_n"').meaning(
                '`"_n"` packs `hero_n.png` as the [map](building.md#maps-and-masks) of `hero.png`.'
            ),
            "mask": Setting(list[_Text], 'a list of parts or tokens, as ["hair"]').meaning(
                "Instead of a map: the parts or tokens to show."
            ),
            "fill": TEXT._replace(check=parse_color).meaning("The colour wherever the page would be clear."),
        }
    },
    "animations": {
        **_FILES,
        "preview": FLAG.meaning("`true` writes a GIF beside each animation's sheet."),
        "preview_scale": _whole(1, 128).meaning("Enlarges that GIF (1)."),
        "sheet_layout": _one_of("horizontal", "vertical", "grid").meaning(
            '`"horizontal"` (the default), `"vertical"` or `"grid"`.'
        ),
    },
    "export": {
        **dict.fromkeys(("generic", "aseprite", "libgdx"), _EXPORT),
        "pixi": {"enabled": _EXPORT["enabled"]},
        "godot": {
            **_EXPORT,
            "resource_path": TEXT.meaning('The images\' folder, as `"res://art"`. Without it, paths are relative.'),
            "sprite_frames": FLAG.meaning("`false` leaves out `ATLAS_frames.tres`."),
            "animation_player": FLAG.meaning("`false` leaves out `ATLAS_animations.tres`."),
        },
        "unity": {
            **_EXPORT,
            "pixels_per_unit": Setting(
                Annotated[float, Meta(ge=0.001, le=100_000)], "a number from 0.001 to 100000"
            ).meaning("The sprites' scale (16)."),
            "filter_mode": _one_of("point", "bilinear").meaning('`"point"` (the default) or `"bilinear"`.'),
            **dict.fromkeys(
                ("generate_meta", "generate_anim", "generate_json"), FLAG.meaning("`false` leaves out those files.")
            ),
        },
    },
    "watch": {
        "debounce_ms": _whole(0, 60_000).meaning("How long `build --watch` waits for further saves (100)."),
        "clear_screen": FLAG.meaning("`false` keeps the last build's messages."),
    },
    **dict.fromkeys(("dependencies", "format", "import", "telemetry", "antialias"), UNUSED),
}


def valid_settings(
    table: dict[str, Any], refuse: Callable[[Keys, PxlError], None], schema: dict[str, Any] = SCHEMA, path: Keys = ()
) -> dict[str, Any]:
    """Return the values that pass their checks. `refuse` is called for each other key, so one run reports them all."""
    valid = {}
    for key, value in table.items():
        keys = (*path, key)
        expected = schema.get(key, schema.get("*"))  # This is a Setting, a table's schema, or None for an unknown key.
        try:
            if expected is None:
                where = f"[{'.'.join(path)}]" if path else "pxl.toml"
                advice = did_you_mean(key, schema) or f"it takes {', '.join(schema)}"
                raise PxlError(f"{where} has no key {quoted(key)}", advice, rule="unknown_field")
            items = value if isinstance(value, list) else [value]
            _check_texts([key, *items])
            if isinstance(expected, Setting):
                _check_value(value, expected, keys)
                valid[key] = value
            elif isinstance(value, dict):
                valid[key] = valid_settings(value, refuse, expected, keys)
            else:
                raise PxlError(f"{quoted(key)} must be a table", f"write [{'.'.join(keys)}] on a line of its own")
        except PxlError as error:
            refuse(keys, error)
    return valid


def _check_value(value: Any, setting: Setting, keys: Keys) -> None:
    try:
        msgspec.convert(value, setting.type)
    except msgspec.ValidationError:
        raise PxlError(f"{'.'.join(keys)} must be {setting.expected}") from None
    if setting.check:
        setting.check(value)


def _check_texts(values: list[Any]) -> None:
    """Refuse bytes that are not UTF-8, and control characters. TOML accepts both, but they would spoil a path."""
    for text in (value for value in values if isinstance(value, str)):
        if re.search("[\udc80-\udcff]", text):
            raise PxlError("a byte here is not UTF-8", "save the file as UTF-8")
        if control := re.search("[\b\t\n\f\r]", text):  # These usually come from a Windows path, such as "art\new".
            written = json.dumps(control[0]).strip('"')  # JSON escapes these characters as TOML does.
            raise PxlError(f"{written} in this text is a control character", "write paths with / in place of \\")
