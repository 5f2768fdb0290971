"""CSS filters on one colour, by the matrices of Filter Effects Level 1, in sRGB."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pxl.color.css import ANGLE_UNITS, function_calls, parse_color
from pxl.color.oklab import Floats
from pxl.color.rgba import RGBA, to_byte
from pxl.diagnostics import PxlError, did_you_mean, listed, quoted

_CALL = re.compile(r"\s*(?P<name>[a-z-]+)\((?P<arguments>(?:[^()]|\([^()]*\))*)\)\s*")
_AMOUNT = re.compile(r"(?P<number>[+-]?(?:\d{1,6}(?:\.\d*)?|\.\d+))(?P<unit>[a-z%]*)", re.ASCII)
# A length in pixels that is not inside the brackets of a colour.
_OFFSET = re.compile(r"(?<!\S)([+-]?\d{1,6})(?:px)?(?!\S)(?![^(]*\))", re.ASCII)
_NAMES = ("brightness", "contrast", "saturate", "hue-rotate", "invert", "grayscale", "sepia", "opacity", "drop-shadow")
_GREY = np.tile([0.213, 0.715, 0.072], (3, 1))
_SEPIA = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
_HUE_SINE = np.array([[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]])


class Filter(NamedTuple):
    name: str
    amount: float


class DropShadow(NamedTuple):
    x: int
    y: int
    color: RGBA


def read_filters(text: str) -> list[Filter | DropShadow]:
    """Read a CSS `filter` value.

    >>> read_filters("brightness(150%) drop-shadow(1px 2px #f00)")
    [Filter(name='brightness', amount=1.5), DropShadow(x=1, y=2, color=(255, 0, 0, 255))]
    """
    calls = function_calls(text, _CALL, "filter", example="brightness(1.5)")
    return [_drop_shadow(given) if name == "drop-shadow" else _filter(name, given.strip()) for name, given in calls]


def _filter(name: str, argument: str) -> Filter:
    if name not in _NAMES:
        advice = did_you_mean(name, _NAMES) or f"use one of {listed(_NAMES, 9)}"
        raise PxlError(f"there is no filter {quoted(name)}", advice)
    is_angle = name == "hue-rotate"
    units = ANGLE_UNITS if is_angle else {"": 1, "%": 0.01}
    default = "0" if is_angle else "1"
    amount = _AMOUNT.fullmatch(argument or default)
    is_negative = amount and float(amount["number"]) < 0
    if not amount or amount["unit"] not in units or (is_negative and not is_angle):
        advice = "give it an angle, such as 90deg" if is_angle else "give it a number of 0 or more, or a percentage"
        raise PxlError(f"{name} cannot take {quoted(argument)}", advice)
    return Filter(name, float(amount["number"]) * units[amount["unit"]])


def _drop_shadow(arguments: str) -> DropShadow:
    """Read two offsets and a colour. A third length, the blur, is ignored, because pixel art has hard edges."""
    offsets = _OFFSET.findall(arguments)
    if len(offsets) not in (2, 3):
        raise PxlError(f"drop-shadow cannot take {quoted(arguments)}", 'write "drop-shadow(1px 1px black)"')
    x, y, *_ = map(int, offsets)
    color_text = _OFFSET.sub("", arguments).strip()
    return DropShadow(x, y, parse_color(color_text or "black"))


def filtered(color: RGBA, filters: Sequence[Filter]) -> RGBA:
    rgb, alpha = np.array(color[:3]) / 255, color[3] / 255
    for name, amount in filters:
        if name == "opacity":
            alpha *= min(1, amount)
        else:
            rgb = _applied(rgb, name, amount).round(9).clip(0, 1)  # It is rounded so that platforms agree.
    red, green, blue = map(to_byte, rgb.tolist())
    return red, green, blue, to_byte(alpha)


def _applied(rgb: Floats, name: str, amount: float) -> Floats:
    if name == "brightness":
        return rgb * amount
    if name == "contrast":
        return (rgb - 0.5) * amount + 0.5
    if name == "hue-rotate":
        angle = math.radians(amount)
        return np.asarray((_GREY + math.cos(angle) * (np.eye(3) - _GREY) + math.sin(angle) * _HUE_SINE) @ rgb)
    # The other filters move the colour some share of the way to its inverse, its sepia or its grey.
    matrix = _SEPIA if name == "sepia" else _GREY
    goal = 1 - rgb if name == "invert" else matrix @ rgb
    share = 1 - amount if name == "saturate" else min(1, amount)  # A negative share moves away from the grey.
    return np.asarray(rgb + (goal - rgb) * share)
