"""Playing a replay in time: its pace, and what each key does."""

from pxl.replay.model import Replay
from pxl.replay.seeker import Seeker

SLOWEST, FASTEST = 0.01, 10_000
_UNTIMED_GAP = 0.1  # Seconds between ops that have no times.
_LONGEST_GAP = 1.0  # An artist's breaks are cut short.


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
