"""The parts of a character, and the names of tokens. A token's part is the first word of its name."""

from collections import Counter
from collections.abc import Iterable

# An inference that is less sure than this is left out. It is under a half because an eye that is lost, or a part
# left unnamed, costs more than one too many.
DEFAULT_CONFIDENCE = 0.35
# In the order in which an import lists them.
MATERIALS = ("skin", "hair", "hat", "shirt", "legs", "shoes", "cloak", "item")
_PARTS = {word: word for word in (*MATERIALS, "outline", "eye", "mouth")} | {"eyes": "eye", "pupil": "eye"}
SECOND_RAMP = "(-detail)?(-[0-9]+)?"  # A pattern for what may follow a part's name, as in `hair-2` or `hair-detail`.


def part_of(token: str) -> str | None:
    """One of MATERIALS, `outline`, `eye` or `mouth`; or None. A pupil is part of an eye.

    >>> [part_of(name) for name in ("shirt-2-shadow", "pupil-left", "left-eye", "teal")]
    ['shirt', 'eye', 'eye', None]
    """
    without_side = token.removeprefix("left-").removeprefix("right-")
    first_word, _, _ = without_side.partition("-")
    return _PARTS.get(first_word)


def other_side(token: str) -> str:
    """
    >>> [other_side(name) for name in ("eye-left", "right-eye", "bright")]
    ['eye-right', 'left-eye', 'bright']
    """
    opposites = {"left": "right", "right": "left"}
    return "-".join(opposites.get(word, word) for word in token.split("-"))


class Namer:
    """Hands out each name once: green, green-2, green-3."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self._counts: Counter[str] = Counter()

    def claim(self, stem: str, *endings: str) -> str:
        """Return `stem`, numbered if need be, so that it is unused with each of these endings. Reserve those names."""
        endings = endings or ("",)
        counter_key = stem + endings[0]  # A later call with the same key continues from the last number tried.
        while True:
            self._counts[counter_key] += 1
            count = self._counts[counter_key]
            name = stem if count == 1 else f"{stem}-{count}"
            if self.taken.isdisjoint(name + ending for ending in endings):
                self.taken.update(name + ending for ending in endings)
                return name
