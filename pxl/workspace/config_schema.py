"""The tables and keys of `pxl.toml`. A "*" stands for any name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pxl import limits
from pxl.rules.selection import rule_names
from pxl.workspace.image_options import ImageOptions


class Value(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]  # May also raise a PxlError that says more.


def one_of(*options: str) -> Value:
    return Value(" or ".join(f'"{option}"' for option in options), lambda value: value in options)


def whole(least: int, most: int) -> Value:
    return Value(f"a whole number from {least} to {most}", lambda value: type(value) is int and least <= value <= most)


def _number(least: float, most: float) -> Value:
    return Value(
        f"a number from {least} to {most}", lambda value: type(value) in (int, float) and least <= value <= most
    )


def list_of(item: Value, description: str, length: int | None = None) -> Value:
    return Value(
        description,
        lambda value: type(value) is list and all(map(item.accepts, value)) and length in (None, len(value)),
    )


def _rules(*, to_ignore: bool = False) -> Value:
    return Value(
        "a list of rule names",
        lambda value: TEXTS.accepts(value) and rule_names(value, to_ignore=to_ignore) is not None,
    )


def _image_option(name: str, description: str) -> Value:
    return Value(description, lambda value: type(value) in (str, int) and bool(ImageOptions(**{name: value})))


def _is_ignore_table(table: Any) -> bool:
    frames = list_of(whole(0, limits.FRAMES), "")
    is_table = type(table) is dict and all(value == "all" or frames.accepts(value) for value in table.values())
    return is_table and rule_names(table, to_ignore=True) is not None


TEXT = Value("text in quotes", lambda value: type(value) is str and "\0" not in value)
TEXTS = list_of(TEXT, 'a list of text, such as ["old/**"]')
FLAG = Value("true or false", lambda value: type(value) is bool)
# Pixelsrc's settings for things that pxl does not do.
UNUSED = Value("", lambda value: True)

_FACTORS = list_of(_number(0.01, 128), "a list of factors from 0.01 to 128, such as [1, 0.5]")
_PACKING = {
    "max_size": list_of(whole(1, limits.IMAGE_SIDE), f"[width, height], each from 1 to {limits.IMAGE_SIDE}", 2),
    "padding": whole(0, 256),
    "extrude": whole(0, 256),
    "power_of_two": FLAG,
    "sizes": Value(_FACTORS.description, lambda value: _FACTORS.accepts(value) and bool(value)),
}
_FILES = {"sources": TEXTS, "exclude": TEXTS}
_EXPORT = {"enabled": FLAG, "atlas_format": UNUSED}

SCHEMA: dict[str, Any] = {
    "project": {"name": TEXT, "version": TEXT, "src": TEXT, "out": TEXT, "compat": one_of("pixelsrc")},
    "validate": {
        "strict": FLAG,
        "select": _rules(),
        "ignore": _rules(to_ignore=True),
        "error": _rules(),
        "exclude": TEXTS,
        "unused_palettes": UNUSED,
        "missing_refs": UNUSED,
    },
    "artwork": {
        "*": {
            "palette": TEXT,
            "grid": _image_option("grid", '"16x16" or "auto"'),
            "margin": whole(0, limits.IMAGE_SIDE),
            "spacing": whole(0, limits.IMAGE_SIDE),
            "split": FLAG,
            "key": _image_option("key", 'a colour or "auto"'),
            "pixel_size": _image_option("pixel_size", 'a whole number or "auto"'),
            "ignore": Value(
                'a table of rules, each with frames or "all", as { not_paired = [3, 7] }', _is_ignore_table
            ),
        }
    },
    "defaults": {"scale": whole(1, 128), **_PACKING},
    "atlases": {"*": {**_FILES, **_PACKING, "names": one_of("sprite", "path"), "nine_slice": UNUSED}},
    "animations": {
        **_FILES,
        "preview": FLAG,
        "preview_scale": whole(1, 128),
        "sheet_layout": one_of("horizontal", "vertical", "grid"),
    },
    "export": {
        **dict.fromkeys(("generic", "aseprite", "libgdx"), _EXPORT),
        "godot": {**_EXPORT, "resource_path": TEXT, "sprite_frames": FLAG, "animation_player": FLAG},
        "unity": {
            **_EXPORT,
            "pixels_per_unit": _number(0.001, 100_000),
            "filter_mode": one_of("point", "bilinear"),
            **dict.fromkeys(("generate_meta", "generate_anim", "generate_json"), FLAG),
        },
    },
    "watch": {"debounce_ms": whole(0, 60_000), "clear_screen": FLAG},
    **dict.fromkeys(("dependencies", "format", "import", "telemetry", "antialias"), UNUSED),
}
