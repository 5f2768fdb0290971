"""Values as a Python caller gives them, checked as a flag's text would be."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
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
    return parse_size("x".join(map(str, value)) if isinstance(value, tuple | list) else str(value))


def color_of(value: object) -> RGBA:
    if isinstance(value, str):
        return parse_color(value)
    channels = list(value) if isinstance(value, Iterable) else []
    if len(channels) not in (3, 4) or not all(isinstance(one, Integral) and 0 <= int(one) <= 255 for one in channels):
        advice = 'give text, as "#4169e1", or 3 or 4 whole numbers from 0 to 255'
        raise PxlError(f"{quoted(value)} is not a colour", advice, rule="invalid_color")
    red, green, blue, alpha, *_ = (*map(int, channels), 255)
    return red, green, blue, alpha


def names_of(value: Iterable[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def image_options(settings: Mapping[str, Any], sources: Iterable[object]) -> ImageOptions:
    for name in sorted(settings.keys() - (known := ImageSettings.__annotations__).keys()):
        raise TypeError(f"unexpected keyword argument {name!r}; {did_you_mean(name, known) or listed(known)}")
    given = {name: value for name, value in settings.items() if value is not None}
    for name, value in given.items():
        if name == "size" or (name == "grid" and str(value) != AUTO):
            given[name] = "{}x{}".format(*size_of(value))
        elif name == "key" and not isinstance(value, str):
            given[name] = to_hex(color_of(value))
        elif name in ("margin", "spacing", "at") and not (isinstance(value, Integral) and int(value) >= 0):
            raise PxlError(f"{name} must be a whole number, 0 or more, not {quoted(value)}")
        elif name in ("margin", "spacing", "at"):
            given[name] = int(value)  # A small NumPy integer would overflow.
        elif name == "pixel_size":
            given[name] = str(value)
        elif name in ("split", "sequence"):
            given[name] = bool(value)
        elif name in ("layers", "ignore_layers"):
            given[name] = tuple(names_of(value))
            paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
            check_layer_names(given[name], layered_files(paths))
        elif name == "palette":
            given[name] = os.fspath(value)
        elif name == "parent":
            given[name] = Path(value)
    return ImageOptions(**given)
