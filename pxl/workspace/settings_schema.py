"""The tables and keys of `pxl.toml`, and checking a file against them. A "*" stands for any name."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from pxl import limits
from pxl.diagnostics import PxlError, did_you_mean, quoted
from pxl.rules.selection import rule_names
from pxl.workspace.image_options import ImageOptions, parse_size

Keys = tuple[str, ...]


class Setting(NamedTuple):
    type: Any
    expected: str  # The type, in words.
    check: Callable[[Any], object] | None = None  # Raises a PxlError that says more.


def _whole_type(least: int, most: int) -> Any:
    return Annotated[int, Meta(ge=least, le=most)]


def _whole(least: int, most: int) -> Setting:
    return Setting(_whole_type(least, most), f"a whole number from {least} to {most}")


def _one_of(*options: str) -> Setting:
    return Setting(Literal[options], " or ".join(f'"{option}"' for option in options))


def _image_option(name: str, expected: str) -> Setting:
    return Setting(str | int, expected, lambda value: ImageOptions(**{name: value}))


def _check_sizes(value: Any) -> None:
    for size in value if isinstance(value, list) else [value]:
        parse_size(str(size))


def _check_ignored(names: Any) -> None:
    rule_names(names, to_ignore=True)


_Text = Annotated[str, Meta(pattern=r"\A[^\x00]*\Z")]
_Side = Annotated[int, Meta(ge=1, le=limits.IMAGE_SIDE)]
_Factor = Annotated[float, Meta(ge=0.01, le=128)]
_Frame = Annotated[int, Meta(ge=0, le=limits.FRAMES)]
_Frames = Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1, max_length=limits.FRAMES)]
_Duration = Annotated[int, Meta(ge=1, le=65_535)]

TEXT = Setting(_Text, "text in quotes")
TEXTS = Setting(list[_Text], 'a list of text, such as ["old/**"]')
FLAG = Setting(bool, "true or false")
RULES = Setting(list[_Text], "a list of rule names", rule_names)
UNUSED = Setting(Any, "")  # Pixelsrc's settings for things that pxl does not do.

_SIZE = Setting(str | int, 'a size, as "8x8"', _check_sizes)
_COLORS = _whole(1, 65_536)
_REQUIREMENTS = {
    "size": Setting(str | int | list[str], 'a size or a list of them, as ["16x16", "32x32"]', _check_sizes),
    "multiple_of": _SIZE,
    "max_colors": _COLORS,
    "max_cell_colors": _COLORS,
    "max_tile_colors": _COLORS,
    "tile": _SIZE,
    "partial_alpha": FLAG,
    "indexed": FLAG,
    "frames": _whole(1, limits.FRAMES),
    "required_tokens": Setting(list[_Text], 'a list of tokens, as ["eye"]'),
    "seamless": _one_of("x", "y", "xy"),
    "credit": Setting(bool | str, "true, false, or text that the credit must hold"),
}
_TIMING = {
    "duration": Setting(_Duration | list[_Duration], "milliseconds from 1 to 65535, or a list with one for each frame"),
    "loop": FLAG,
}
_PACKING = {
    "max_size": Setting(tuple[_Side, _Side], f"[width, height], each from 1 to {limits.IMAGE_SIDE}"),
    "padding": _whole(0, 256),
    "extrude": _whole(0, 256),
    "power_of_two": FLAG,
    "trim": FLAG,
    "method": _one_of("roles", "nearest", "smooth", "thin"),
    "outline": FLAG,
    "variants": _one_of("copies", "indexed", "none"),
    "sizes": Setting(
        Annotated[list[_Factor], Meta(min_length=1)], "a list of factors from 0.01 to 128, such as [1, 0.5]"
    ),
}
_FILES = {"sources": TEXTS, "exclude": TEXTS}
_EXPORT = {"enabled": FLAG, "atlas_format": UNUSED}

SCHEMA: dict[str, Any] = {
    "project": {"name": TEXT, "version": TEXT, "src": TEXT, "out": TEXT, "compat": _one_of("pixelsrc")},
    "validate": {
        "strict": FLAG,
        "select": RULES,
        "ignore": RULES._replace(check=_check_ignored),
        "error": RULES,
        "exclude": TEXTS,
        "unused_palettes": UNUSED,
        "missing_refs": UNUSED,
    },
    "artwork": {
        "*": {
            "palette": TEXT,
            "grid": _image_option("grid", '"16x16" or "auto"'),
            "margin": _whole(0, limits.IMAGE_SIDE),
            "spacing": _whole(0, limits.IMAGE_SIDE),
            "split": FLAG,
            "key": _image_option("key", 'a colour or "auto"'),
            "pixel_size": _image_option("pixel_size", 'a whole number or "auto"'),
            "sequence": FLAG,
            **_TIMING,
            "animations": {
                "*": {
                    "row": _whole(0, limits.IMAGE_SIDE),
                    "column": _whole(0, limits.IMAGE_SIDE),
                    "cells": Setting(_Text | _Frames, 'ranges in quotes, as "0-3, 7", or a list of numbers'),
                    **_TIMING,
                }
            },
            **_REQUIREMENTS,
            "ignore": Setting(
                dict[str, Literal["all"] | list[_Frame]],
                'a table of rules, each with frames or "all", as { not_paired = [3, 7] }',
                _check_ignored,
            ),
        }
    },
    "defaults": {"scale": _whole(1, 128), **_PACKING},
    "atlases": {"*": {**_FILES, **_PACKING, "names": _one_of("sprite", "path"), "nine_slice": UNUSED}},
    "variants": {
        "*": {
            **_FILES,
            "set": Setting(dict[str, _Text], 'a table of parts or colours, as { hair = "#c33", "#5a3" = "#a00" }'),
            "hue": Setting(Annotated[float, Meta(ge=-360, le=360)], "degrees from -360 to 360"),
            "tokens": Setting(list[_Text], 'a list of tokens, as ["shirt"]'),
            "palette": TEXT,
        }
    },
    "animations": {
        **_FILES,
        "preview": FLAG,
        "preview_scale": _whole(1, 128),
        "sheet_layout": _one_of("horizontal", "vertical", "grid"),
    },
    "export": {
        **dict.fromkeys(("generic", "aseprite", "pixi", "libgdx"), _EXPORT),
        "godot": {**_EXPORT, "resource_path": TEXT, "sprite_frames": FLAG, "animation_player": FLAG},
        "unity": {
            **_EXPORT,
            "pixels_per_unit": Setting(Annotated[float, Meta(ge=0.001, le=100_000)], "a number from 0.001 to 100000"),
            "filter_mode": _one_of("point", "bilinear"),
            **dict.fromkeys(("generate_meta", "generate_anim", "generate_json"), FLAG),
        },
    },
    "watch": {"debounce_ms": _whole(0, 60_000), "clear_screen": FLAG},
    **dict.fromkeys(("dependencies", "format", "import", "telemetry", "antialias"), UNUSED),
}


def sound_tables(
    table: dict[str, Any], refuse: Callable[[Keys, PxlError], None], schema: dict[str, Any] = SCHEMA, path: Keys = ()
) -> dict[str, Any]:
    """The values that pass. Each key is checked by itself, so that one run tells of every fault."""
    sound = {}
    for key, value in table.items():
        keys, wanted = (*path, key), schema.get(key, schema.get("*"))
        try:
            if wanted is None:
                where = f"[{'.'.join(path)}]" if path else "pxl.toml"
                advice = did_you_mean(key, schema) or f"it takes {', '.join(schema)}"
                raise PxlError(f"{where} has no key {quoted(key)}", advice, rule="unknown_field")
            _check_texts([key, *(value if isinstance(value, list) else [value])])
            if isinstance(wanted, Setting):
                _check_value(value, wanted, keys)
                sound[key] = value
            elif isinstance(value, dict):
                sound[key] = sound_tables(value, refuse, wanted, keys)
            else:
                raise PxlError(f"{quoted(key)} must be a table", f"write [{'.'.join(keys)}] on a line of its own")
        except PxlError as error:
            refuse(keys, error)
    return sound


def _check_value(value: Any, setting: Setting, keys: Keys) -> None:
    try:
        msgspec.convert(value, setting.type)
    except msgspec.ValidationError:
        raise PxlError(f"{'.'.join(keys)} must be {setting.expected}") from None
    if setting.check:
        setting.check(value)


def _check_texts(values: list[Any]) -> None:
    """TOML lets both of these through, and each would name another file than was meant."""
    for text in (value for value in values if isinstance(value, str)):
        if re.search("[\udc80-\udcff]", text):
            raise PxlError("a byte here is not UTF-8", "save the file as UTF-8")
        if escape := re.search("[\b\t\n\f\r]", text):
            letter = "btnfr"["\b\t\n\f\r".index(escape[0])]
            raise PxlError(f"\\{letter} in this text is a control character", "write paths with / in place of \\")
