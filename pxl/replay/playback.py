"""Playing a replay: seeking in both directions at a steady cost, its pace, and what each key does."""

import time
import zlib

import numpy as np

from pxl.diagnostics import PxlError
from pxl.replay.canvas import Canvas
from pxl.replay.model import Replay
from pxl.semantics.drawing import Pixels

_KEYFRAME_BYTES = 128 << 20
SLOWEST, FASTEST = 0.01, 10_000
_UNTIMED_GAP = 0.1  # Seconds between ops that have no times.
_LONGEST_GAP = 1.0  # Seconds. An artist's breaks are shortened to this.


class Seeker:
    """Moves to any op. It saves a keyframe every `stride` ops, and doubles `stride` if they exceed `most_bytes`."""

    def __init__(self, replay: Replay, stride: int = 64, most_bytes: int = _KEYFRAME_BYTES) -> None:
        self.replay = replay
        self.stride = stride
        self.position = 0
        self._most_bytes = most_bytes
        self._canvas = Canvas(replay.start)
        self._keyframes: dict[int, tuple[tuple[int, ...], bytes]] = {}  # By op: a shape and compressed pixels.
        self._keyframe_bytes = 0
        # If the file stores keyframes, `look_ahead` has nothing to do, so it starts at the end.
        self._lookahead_position = len(replay) if replay.keyframes else 0
        self._lookahead_canvas = Canvas(replay.start)

    @property
    def pixels(self) -> Pixels:
        return self._canvas.pixels

    def seek(self, target: int) -> None:
        """Go to the canvas after op `target`, which is clamped to the replay's length."""
        target = max(0, min(target, len(self.replay)))
        # Find the last keyframe up to the target, among those saved here and those that the file stores.
        last_saved = max((number for number in self._keyframes if number <= target), default=0)
        last_in_file = max((number for number in self.replay.keyframes if number <= target), default=0)
        nearest = max(last_saved, last_in_file)
        can_play_on = nearest <= self.position <= target  # That is quicker than starting from the keyframe.
        if not can_play_on:
            self.position = nearest
            if last_in_file > last_saved:
                load_from_file = self.replay.keyframes[nearest]
                self._canvas = Canvas(load_from_file())
            else:
                self._canvas = Canvas(self._load_keyframe(nearest))
        for op in self.replay.ops(after=self.position, until=target):
            self._canvas.play(self.replay, op)
            self.position = op.number
            self._save_keyframe(op.number, self._canvas.pixels)

    def look_ahead(self, seconds: float) -> bool:
        """Spend up to this long on saving keyframes ahead. Return whether any are still to be saved."""
        deadline = time.monotonic() + seconds
        try:
            for op in self.replay.ops(after=self._lookahead_position):
                self._lookahead_canvas.play(self.replay, op)
                self._lookahead_position = op.number
                self._save_keyframe(op.number, self._lookahead_canvas.pixels)
                if time.monotonic() > deadline:
                    return True
        except PxlError:
            self._lookahead_position = len(self.replay)  # `seek` reports the damage, if playback gets that far.
        return False

    def _load_keyframe(self, number: int) -> Pixels:
        if number == 0:
            return self.replay.start
        shape, data = self._keyframes[number]
        return np.frombuffer(zlib.decompress(data), np.uint8).reshape(shape)

    def _save_keyframe(self, number: int, pixels: Pixels) -> None:
        """Save the canvas after op `number` if a keyframe is due there. If memory runs short, drop every other one."""
        if number % self.stride != 0 or number in self._keyframes:
            return
        data = zlib.compress(pixels.data, level=1)
        self._keyframes[number] = pixels.shape, data
        self._keyframe_bytes += len(data)
        while self._keyframe_bytes > self._most_bytes:
            self.stride *= 2
            self._keyframes = {op: keyframe for op, keyframe in self._keyframes.items() if op % self.stride == 0}
            self._keyframe_bytes = sum(len(data) for _, data in self._keyframes.values())


class Player:
    def __init__(self, replay: Replay, speed: float) -> None:
        self.replay = replay
        self.seeker = Seeker(replay)
        self.speed = speed
        self.is_playing = True
        self._waited = 0.0  # Seconds of replay time since the last op was shown.

    def press(self, key: str) -> None:
        """Act on a key: space pauses or plays, + and - change the speed, and the other keys seek."""
        position, end = self.seeker.position, len(self.replay)
        tenth = max(1, end // 10)
        steps = {"right": 1, "left": -1, "up": 10, "down": -10, "page-up": tenth, "page-down": -tenth}
        targets = {name: position + step for name, step in steps.items()}
        targets |= {str(digit): end * digit // 10 for digit in range(10)}  # The key 3 goes to 30%.
        targets |= {"home": 0, "end": end}
        if key == " ":
            self.is_playing = not self.is_playing
            if self.is_playing and position == end:
                self.seeker.seek(0)
        elif key in ("+", "=", "-"):  # On many keyboards, "=" is "+" without Shift.
            factor = 0.5 if key == "-" else 2
            self.speed = min(FASTEST, max(SLOWEST, self.speed * factor))
        elif key in targets:
            if key in ("left", "right"):
                self.is_playing = False
            self._waited = 0
            self.seeker.seek(targets[key])

    def advance(self, seconds: float) -> None:
        """Play the ops whose time comes within this many seconds of real time."""
        if not self.is_playing:
            return
        self._waited += seconds * self.speed
        target, end = self.seeker.position, len(self.replay)
        while target < end:
            gap = self._seconds_before(target + 1)
            if self._waited < gap:
                break
            self._waited -= gap
            target += 1
        self.seeker.seek(target)
        if target == end:
            self.is_playing = False
            self._waited = 0

    def _seconds_before(self, number: int) -> float:
        op_time = self.replay.op(number).time
        previous_time = self.replay.op(number - 1).time if number > 1 else 0
        if op_time is None or previous_time is None:
            return _UNTIMED_GAP
        milliseconds = max(1, op_time - previous_time)  # Even ops of the same time are shown one after another.
        return min(_LONGEST_GAP, milliseconds / 1000)
