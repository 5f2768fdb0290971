"""Timing functions: how far a change has come when some share of its time has passed."""

import math
from collections.abc import Callable
from dataclasses import dataclass

Easing = Callable[[float], float]


@dataclass(frozen=True)
class Bezier:
    x1: float
    y1: float
    x2: float
    y2: float

    def __call__(self, time: float) -> float:
        """Find by bisection the point of the curve whose x is `time`, and return its y.

        >>> round(Bezier(0.25, 0.1, 0.25, 1)(0.5), 4)
        0.8024
        """
        low, high = 0.0, 1.0
        for _ in range(40):
            middle = (low + high) / 2
            if _cubic(self.x1, self.x2, middle) < time:
                low = middle
            else:
                high = middle
        return _cubic(self.y1, self.y2, low)


def _cubic(first: float, second: float, t: float) -> float:
    """One coordinate, at `t`, of the Bezier curve whose control values are 0, `first`, `second` and 1."""
    return 3 * t * (1 - t) * ((1 - t) * first + t * second) + t**3


@dataclass(frozen=True)
class Steps:
    stops: int
    jumps_at_start: bool = False
    jumps_at_end: bool = True

    def __call__(self, time: float) -> float:
        """
        >>> [Steps(4)(time) for time in (0, 0.3, 0.99)]
        [0.0, 0.25, 0.75]
        """
        first_jump = 1 if self.jumps_at_start else 0
        last_jump = 1 if self.jumps_at_end else 0
        jumps = first_jump + (self.stops - 1) + last_jump
        return min(jumps, first_jump + math.floor(time * self.stops)) / jumps


def linear(time: float) -> float:
    return time


def bounce(time: float) -> float:
    """A fall, and three hops that are each a quarter as high as the last."""
    time *= 2.75  # The fall takes 1 unit of time, and the hops take 1, 0.5 and 0.25.
    if time < 1:
        return time**2
    if time < 2:
        peak_time, height = 1.5, 1 / 4
    elif time < 2.5:
        peak_time, height = 2.25, 1 / 16
    else:
        peak_time, height = 2.625, 1 / 64
    return 1 - height + (time - peak_time) ** 2


def elastic(time: float) -> float:
    """Overshoot the end, and then swing about it less and less."""
    amplitude, period = math.pow(2, -10 * time), 0.3
    return 1 - amplitude * math.cos(2 * math.pi * time / period)


NAMED: dict[str, Easing] = {
    "linear": linear,
    "ease": Bezier(0.25, 0.1, 0.25, 1),
    "ease-in": Bezier(0.42, 0, 1, 1),
    "ease-out": Bezier(0, 0, 0.58, 1),
    "ease-in-out": Bezier(0.42, 0, 0.58, 1),
    "step-start": Steps(1, jumps_at_start=True, jumps_at_end=False),
    "step-end": Steps(1),
    "bounce": bounce,
    "elastic": elastic,
}
