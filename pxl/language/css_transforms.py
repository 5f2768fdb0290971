"""Transforms as CSS spells them: `translate(2, 0) rotate(45deg) flip-x`."""

import re
from typing import NamedTuple

from pxl import limits
from pxl.color.css import ANGLE_UNITS, NUMBER, function_calls
from pxl.diagnostics import PxlError, did_you_mean, quoted

_CALL = re.compile(r"\s*(?P<name>[a-z-]+)\s*(?:\((?P<arguments>[^()]*)\))?[\s,]*")
_QUANTITY = re.compile(rf"(?P<number>{NUMBER})(?P<unit>[a-z%]*)", re.ASCII)
_UNITS: dict[str, dict[str, float]] = {
    "translate": {"": 1, "px": 1},
    "scale": {"": 1, "%": 0.01},
    "rotate": ANGLE_UNITS,
    "skew": ANGLE_UNITS,
}
_FLIPS = {"x": (-1, 1), "h": (-1, 1), "horizontal": (-1, 1), "y": (1, -1), "v": (1, -1), "vertical": (1, -1)}


class Step(NamedTuple):
    """A translate, rotate (degrees in `x`), scale, skew or flip (-1 on the axis that it reverses)."""

    kind: str
    x: float
    y: float


def read_steps(text: str) -> list[Step]:
    """
    >>> read_steps("translateY(4px) flip-x")
    [Step(kind='translate', x=0, y=4.0), Step(kind='flip', x=-1, y=1)]
    """
    calls = function_calls(text, _CALL, "transform", example="rotate(90deg)")
    return [_step(name, arguments.replace(",", " ").split()) for name, arguments in calls]


def _step(name: str, arguments: list[str]) -> Step:
    kind, axis = name, ""
    if name[-1] in "xyhv":  # The name ends in an axis, as "translatex" and "flip-h" do.
        kind, axis = name[:-1].rstrip("-"), name[-1]
    if kind == "flip":
        direction = axis + "".join(arguments)  # The axis is either in the name, or an argument, as in "flip(x)".
        if direction not in _FLIPS:
            raise PxlError("flip needs an axis", 'write "flip(x)" or "flip(y)"')
        return Step(kind, *_FLIPS[direction])
    allowed_axes = ("",) if kind == "rotate" else ("", "x", "y")
    if kind not in _UNITS or axis not in allowed_axes:
        advice = did_you_mean(name, [*_UNITS, "flip"]) or "use translate, rotate, scale, skew or flip"
        raise PxlError(f"there is no transform {quoted(name)}", advice)
    max_arguments = 1 if axis or kind == "rotate" else 2
    if not 1 <= len(arguments) <= max_arguments:
        raise PxlError(f"{name}() takes {'one number' if max_arguments == 1 else 'one or two numbers'}")
    numbers = [_quantity(argument, kind) for argument in arguments]
    if len(numbers) == 2:
        return Step(kind, *numbers)
    amount = numbers[0]
    if kind == "scale" and not axis:
        return Step(kind, amount, amount)
    unchanged = 1 if kind == "scale" else 0  # This amount leaves the other axis as it is.
    return Step(kind, unchanged, amount) if axis == "y" else Step(kind, amount, unchanged)


def _quantity(text: str, kind: str) -> float:
    """Read a number with an optional unit that suits this kind of transform."""
    match = _QUANTITY.fullmatch(text)
    if not match or match["unit"] not in _UNITS[kind]:
        raise PxlError(f"{kind} cannot take {quoted(text)}", "give it a plain number")
    value = float(match["number"]) * _UNITS[kind][match["unit"]]
    if abs(value) > limits.COORDINATE:
        raise limits.exceeded(f"{quoted(text)} is past the limit of ±{limits.COORDINATE:,}")
    if kind == "skew" and abs(value) >= 89:
        raise PxlError(f"a skew must be less than 89 degrees, not {quoted(text)}")
    return value
