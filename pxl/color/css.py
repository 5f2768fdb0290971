"""Colours as CSS spells them, with `var()` and `color-mix()`."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from pxl import limits
from pxl.color.rgba import RGBA, TRANSPARENT, from_hex, to_byte
from pxl.diagnostics import PxlError, did_you_mean, quoted

if TYPE_CHECKING:
    from coloraide import Color

_VAR = re.compile(r"\bvar\(", re.IGNORECASE)
_DEPTH_CHANGE = {"(": 1, ")": -1}
DECIMAL = r"[+-]?(?:\d+\.?\d*|\.\d+)"  # The pattern of a CSS number without an exponent.
NUMBER = rf"{DECIMAL}(?:[eE][+-]?\d+)?"
ANGLE_UNITS = {"": 1, "deg": 1, "rad": 180 / math.pi, "turn": 360, "grad": 0.9}  # The degrees in each CSS unit.
_SHARE = f"{DECIMAL}%"
_STOP = re.compile(rf"(?:(?P<before>{_SHARE})\s+)?(?P<color>.+?)(?:(?<=[\s)])(?P<after>{_SHARE}))?", re.DOTALL)
_METHOD = re.compile(r"in\s+(?P<space>[a-z0-9-]+)(?:\s+(?P<hue>shorter|longer|increasing|decreasing)\s+hue)?")


def parse_color(text: str) -> RGBA:
    """
    >>> parse_color("#f80"), parse_color("rgb(1 2 3 / 50%)")
    ((255, 136, 0, 255), (1, 2, 3, 128))
    """
    return from_hex(text) or _parse_css(text.strip().lower())


def function_calls(text: str, pattern: re.Pattern[str], noun: str, example: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the arguments of each call in a CSS value such as a filter. `pattern` matches one call."""
    text = text.strip().lower()
    position = 0
    while position < len(text) and text != "none":
        call = pattern.match(text, position)
        if not call:
            raise PxlError(f"cannot read the {noun} {quoted(text[position:])}", f'write it as "{example}"')
        yield call["name"], call["arguments"] or ""
        position = call.end()


def _invalid(message: str, suggestion: str | None = None) -> PxlError:
    return PxlError(message, suggestion, rule="invalid_color")


@lru_cache(maxsize=1024)
def _parse_css(text: str) -> RGBA:
    if text == "transparent":
        return TRANSPARENT
    if len(text) > limits.COLOR_TEXT or text.count("(") > limits.NESTING:
        raise limits.exceeded(f"a colour may be {limits.COLOR_TEXT:,} characters and {limits.NESTING} functions long")
    try:
        color = _css_color(text).convert("srgb").fit(method="oklch-chroma")  # Chroma drops until sRGB can show it.
        red, green, blue = map(to_byte, color.coords(nans=False))
        return red, green, blue, to_byte(color.alpha(nans=False))
    except (ValueError, ArithmeticError):
        raise _invalid(f"{quoted(text)} is not a colour", _advice(text)) from None


def _advice(text: str) -> str:
    from coloraide.css.color_names import name2val_map

    if from_hex(f"#{text}"):
        return f'write "#{text}"'
    if text.startswith("#"):
        return "a hex colour has 3, 4, 6 or 8 digits from 0-9 and a-f"
    return did_you_mean(text, name2val_map) or 'write it as in CSS, such as "#4169e1", "tomato" or "hsl(30 80% 50%)"'


def _css_color(text: str) -> "Color":
    from coloraide import Color

    if text.startswith("color-mix(") and text.endswith(")"):
        return _mix(_arguments(text.removeprefix("color-mix(").removesuffix(")")))
    return Color(text)


def _mix(arguments: list[str]) -> "Color":
    """Evaluate the arguments of `color-mix(in oklch, red 70%, black)`."""
    method_text, *stop_texts = map(str.strip, arguments)
    method = _METHOD.fullmatch(method_text)
    stops = [stop for stop in map(_STOP.fullmatch, stop_texts) if stop]  # A stop is a colour with an optional share.
    if not method or len(stop_texts) != 2 or len(stops) != 2:
        raise _invalid("color-mix() needs a space and two colours", 'write "color-mix(in oklch, red 70%, black)"')
    space = "xyz-d65" if method["space"] == "xyz" else method["space"]
    first, second = [_css_color(stop["color"].strip()) for stop in stops]
    if space not in first.CS_MAP:  # This is coloraide's table of all colour spaces.
        advice = did_you_mean(space, ("srgb", "oklch", "oklab", "hsl", "hwb")) or "use srgb, oklch, oklab, hsl or hwb"
        raise _invalid(f"there is no colour space {quoted(space)}", advice)
    first_share, second_share = map(_share, stops)
    if first_share is None:
        first_share = 0.5 if second_share is None else 1 - second_share
    if second_share is None:
        second_share = 1 - first_share
    total = first_share + second_share
    if not (0 <= first_share <= 1 and 0 <= second_share <= 1 and total > 0):
        raise _invalid("the shares of color-mix() must lie from 0% to 100%, and not both be 0%")
    if space == "oklch":
        first, second = _oklch_for_mixing(first), _oklch_for_mixing(second)
    mixed = first.mix(second, second_share / total, space=space, hue=method["hue"] or "shorter")
    # In CSS, shares that add up to less than 100% make the mix that much more transparent.
    return mixed.set("alpha", mixed.alpha(nans=False) * min(1, total))


def _share(stop: re.Match[str]) -> float | None:
    """Return the percentage that is written before or after a colour, as a fraction."""
    percentage = stop["before"] or stop["after"]
    return float(percentage.removesuffix("%")) / 100 if percentage else None


def _oklch_for_mixing(color: "Color") -> "Color":
    """Convert to OKLCH. As in Pixelsrc, black gets NaN for its chroma and hue, so a mix takes the other colour's."""
    polar = color.convert("oklch")
    return polar.set("c", math.nan).set("h", math.nan) if polar["l"] == 0 else polar


def _arguments(text: str) -> list[str]:
    """Split the text at the commas that are outside all brackets."""
    parts = []
    depth = start = 0
    for index, character in enumerate(text):
        depth += _DEPTH_CHANGE.get(character, 0)
        if character == "," and depth == 0:
            parts.append(text[start:index])
            start = index + 1
    return [*parts, text[start:]]


class Variables:
    """A palette's `--name` entries. Each is expanded only once, however often it is used."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self._expanded: dict[str, str] = {}

    def color(self, text: str) -> RGBA:
        return from_hex(text) or parse_color(self.expand(text))

    def expand(self, text: str, chain: tuple[str, ...] = ()) -> str:
        """Replace each `var()` with its value. `chain` holds the variables that are being expanded.

        >>> Variables({"--h": "150"}).expand("hsl(var(--h) var(--s, 40%) 35%)")
        'hsl(150 40% 35%)'
        """
        if len(chain) > limits.VARIABLE_DEPTH:
            raise limits.exceeded(f"variables refer to each other more than {limits.VARIABLE_DEPTH} deep")
        expanded = ""  # The text moves here piece by piece, and `text` keeps what is still to be read.
        while len(expanded) + len(text) <= limits.COLOR_TEXT:
            call = _VAR.search(text)
            if not call:
                return expanded + text
            end = _closing_bracket(text, start=call.end())
            arguments = text[call.end() : end]
            expanded += text[: call.start()] + self._value(arguments, chain)
            text = text[end + 1 :]
        raise limits.exceeded(f"this colour grows past the limit of {limits.COLOR_TEXT:,} characters")

    def _value(self, arguments: str, chain: tuple[str, ...]) -> str:
        """Return the value of a `var()`, whose arguments are a name and an optional fallback."""
        name, comma, fallback = arguments.partition(",")
        name = "--" + name.strip().removeprefix("--")  # The dashes may be left out.
        if name not in self._values:
            if comma:
                return self.expand(fallback.strip(), (*chain, ""))  # The empty name counts towards the depth limit.
            advice = did_you_mean(name, self._values) or f"add {quoted(name)} to this palette's colors"
            raise _invalid(f"the variable {quoted(name)} is not defined", advice)
        if name in chain:
            names = [earlier for earlier in chain[chain.index(name) :] if earlier]  # Fallbacks have no name.
            circle = " -> ".join([*names, name])
            raise _invalid(f"variables refer to each other in a circle: {circle[:200]}", "give one of them a value")
        if name not in self._expanded:
            self._expanded[name] = self.expand(self._values[name], (*chain, name))
        return self._expanded[name]


def _closing_bracket(text: str, start: int) -> int:
    depth = 1
    for index in range(start, len(text)):
        depth += _DEPTH_CHANGE.get(text[index], 0)
        if not depth:
            return index
    raise _invalid(f'var( in {quoted(text)} has no closing ")"')
