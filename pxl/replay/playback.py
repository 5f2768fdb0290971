"""Playing a replay: seeking in both directions at a steady cost, its pace, and what each key does."""

import time
import zlib

import numpy as np

from pxl.diagnostics import PxlError
from pxl.replay.canvas import Canvas
from pxl.replay.model import Replay
from pxl.semantics.drawing import Pixels

_KEPT_BYTES = 128 << 20
SLOWEST, FASTEST = 0.01, 10_000
_UNTIMED_GAP = 0.1  # Seconds between ops that have no times.
_LONGEST_GAP = 1.0  # An artist's breaks are cut short.


class Seeker:
    """Keeps a packed keyframe every `stride` ops. When they outgrow `most_bytes`, every other one is dropped."""

    def __init__(self, replay: Replay, stride: int = 64, most_bytes: int = _KEPT_BYTES) -> None:
        self.replay, self.stride, self._most_bytes = replay, stride, most_bytes
        self.position, self._canvas = 0, Canvas(replay.start)
        self._keyframes: dict[int, tuple[tuple[int, ...], bytes]] = {}
        self._bytes = 0
        # A file that stores keyframes needs none made ahead.
        self._scouted, self._scout = len(replay) if replay.keyframes else 0, Canvas(replay.start)

    @property
    def pixels(self) -> Pixels:
        return self._canvas.pixels

    def seek(self, target: int) -> None:
        """Go to the canvas after `target` ops, or to the nearer end."""
        target = max(0, min(target, len(self.replay)))
        own = target - target % self.stride
        while own and own not in self._keyframes:
            own -= self.stride
        stored = max((number for number in self.replay.keyframes if number <= target), default=0)
        if not max(own, stored) <= self.position <= target:
            self.position = max(own, stored)
            self._canvas = Canvas(self.replay.keyframes[stored]() if stored > own else self._keyframe(own))
        for op in self.replay.ops(self.position, target):
            self._canvas.play(self.replay, op)
            self.position = op.number
            self._keep(op.number, self._canvas.pixels)

    def look_ahead(self, seconds: float) -> bool:
        """Spend idle time on making keyframes. Returns whether any are still to be made."""
        deadline = time.monotonic() + seconds
        try:
            for op in self.replay.ops(self._scouted):
                self._scout.play(self.replay, op)
                self._scouted = op.number
                self._keep(op.number, self._scout.pixels)
                if time.monotonic() > deadline:
                    return True
        except PxlError:
            self._scouted = len(self.replay)  # `seek` reports the damage, if playback gets that far.
        return False

    def _keyframe(self, number: int) -> Pixels:
        if not number:
            return self.replay.start
        shape, data = self._keyframes[number]
        return np.frombuffer(zlib.decompress(data), np.uint8).reshape(shape)

    def _keep(self, number: int, pixels: Pixels) -> None:
        if number % self.stride or number in self._keyframes:
            return
        self._keyframes[number] = pixels.shape, (data := zlib.compress(pixels.data, 1))
        self._bytes += len(data)
        while self._bytes > self._most_bytes:
            self.stride *= 2
            self._keyframes = {at: frame for at, frame in self._keyframes.items() if not at % self.stride}
            self._bytes = sum(len(data) for _, data in self._keyframes.values())


class Player:
    def __init__(self, replay: Replay, speed: float) -> None:
        self.replay, self.seeker, self.speed = replay, Seeker(replay), speed
        self.is_playing = True
        self._banked = 0.0  # Replay time that has passed towards the next op.

    def press(self, key: str) -> None:
        at, end = self.seeker.position, len(self.replay)
        tenth = max(1, end // 10)
        steps = {"right": 1, "left": -1, "up": 10, "down": -10, "page-up": tenth, "page-down": -tenth}
        places = {"home": 0, "end": end} | {str(digit): end * digit // 10 for digit in range(10)}
        if key == " ":
            self.is_playing = not self.is_playing
            self.seeker.seek(0 if self.is_playing and at == end else at)
        elif key in ("+", "=", "-"):
            self.speed = min(FASTEST, max(SLOWEST, self.speed * (0.5 if key == "-" else 2)))
        elif key in steps or key in places:
            self.is_playing &= key not in ("left", "right")
            self._banked = 0
            self.seeker.seek(places[key] if key in places else at + steps[key])

    def advance(self, seconds: float) -> None:
        if not self.is_playing:
            return
        self._banked += seconds * self.speed
        target, end = self.seeker.position, len(self.replay)
        while target < end and self._banked >= (gap := self._gap_before(target + 1)):
            target, self._banked = target + 1, self._banked - gap
        self.seeker.seek(target)
        if target == end:
            self.is_playing, self._banked = False, 0

    def _gap_before(self, number: int) -> float:
        now, before = self.replay.op(number).time, self.replay.op(number - 1).time if number > 1 else 0
        return _UNTIMED_GAP if now is None or before is None else min(_LONGEST_GAP, max(1, now - before) / 1000)
