"""Moving about a replay in both directions, at a cost that does not grow with its length."""

import time
import zlib

import numpy as np

from pxl.diagnostics import PxlError
from pxl.replay.canvas import Canvas
from pxl.replay.model import Replay
from pxl.semantics.drawing import Pixels

_KEPT_BYTES = 128 << 20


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
            self._canvas = Canvas(self.replay.keyframes[stored] if stored > own else self._keyframe(own))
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
