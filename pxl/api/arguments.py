"""Checking and converting the arguments of the public functions, by the same rules as for command-line flags."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from pxl.color.css import parse_color
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import PxlError, did_you_mean, listed, quoted
from pxl.services.requests import AUTO, ImageOptions, check_layer_names, layered_files, parse_size

AnyPath = str | os.PathLike[str]
Color = str | Sequence[int]

_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "pixel_size": str,
    "split": bool,
    "sequence": bool,
    "palette": os.fspath,
    "parent": Path,
}


class ImageSettings(TypedDict, total=False):
    """How to read an image: the flags of the same names."""

    grid: str | int | tuple[int, int]
    margin: int
    spacing: int
    split: bool
    sequence: bool
    key: Color
    pixel_size: str | int
    palette: AnyPath
    layers: Iterable[str]
    ignore_layers: Iterable[str]
    at: int
    size: str | int | tuple[int, int]
    parent: AnyPath


def number_of(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise PxlError(f"{name} must be a finite number, not {quoted(value)}")
    return float(value)


def size_of(value: object) -> tuple[int, int]:
    """
    >>> size_of((16, 24)), size_of("16x24"), size_of(8)
    ((16, 24), (16, 24), (8, 8))
    """
    value = value.tolist() if isinstance(value, np.ndarray) else value
    text = "x".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    return parse_size(text)


def color_of(value: object) -> RGBA:
    """Accept CSS text, or three or four channels from 0 to 255."""
    if isinstance(value, str):
        return parse_color(value)
    channels = list(value) if isinstance(value, Iterable) else []
    are_bytes = all(isinstance(channel, Integral) and 0 <= int(channel) <= 255 for channel in channels)
    if len(channels) not in (3, 4) or not are_bytes:
        advice = 'give text, as "#4169e1", or 3 or 4 whole numbers from 0 to 255'
        raise PxlError(f"{quoted(value)} is not a colour", advice, rule="invalid_color")
    if len(channels) == 3:
        channels.append(255)
    red, green, blue, alpha = map(int, channels)
    return red, green, blue, alpha


def names_of(value: Iterable[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def image_options(settings: Mapping[str, Any], sources: Iterable[object]) -> ImageOptions:
    """Check a function's keyword arguments for reading images, and convert them. A value of None is left out."""
    known = ImageSettings.__annotations__
    if unknown := settings.keys() - known.keys():
        name = min(unknown)  # Only the alphabetically first is reported.
        raise TypeError(f"unexpected keyword argument {name!r}; {did_you_mean(name, known) or listed(known)}")
    options = {name: _option_value(name, value, sources) for name, value in settings.items() if value is not None}
    return ImageOptions(**options)


def _option_value(name: str, value: Any, sources: Iterable[object]) -> Any:
    """Convert one setting to the form that ImageOptions has. Layer names must exist in the files among `sources`."""
    if name == "size" or (name == "grid" and str(value) != AUTO):
        width, height = size_of(value)
        return f"{width}x{height}"
    if name == "key" and not isinstance(value, str):
        return to_hex(color_of(value))
    if name in ("margin", "spacing", "at"):
        if not (isinstance(value, Integral) and int(value) >= 0):
            raise PxlError(f"{name} must be a whole number, 0 or more, not {quoted(value)}")
        return int(value)  # If it stayed a NumPy type such as uint8, later sums could overflow.
    if name in ("layers", "ignore_layers"):
        layer_names = tuple(names_of(value))
        paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
        check_layer_names(layer_names, layered_files(paths))
        return layer_names
    convert = _CONVERTERS.get(name)
    return convert(value) if convert else value
