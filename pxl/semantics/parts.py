"""The parts of a character. A token's part is the first word of its name."""

# An inference that is less sure than this is left out. It is under a half because an eye that is lost, or a part
# left unnamed, costs more than one too many.
DEFAULT_CONFIDENCE = 0.35
# In the order in which an import lists them.
MATERIALS = ("skin", "hair", "hat", "shirt", "legs", "shoes", "cloak", "item")
_PARTS = {word: word for word in (*MATERIALS, "outline", "eye", "mouth")} | {"eyes": "eye", "pupil": "eye"}


def part_of(token: str) -> str | None:
    """One of MATERIALS, `outline`, `eye` or `mouth`; or None. A pupil is part of an eye.

    >>> [part_of(name) for name in ("shirt-2-shadow", "pupil-left", "left-eye", "teal")]
    ['shirt', 'eye', 'eye', None]
    """
    return _PARTS.get(token.removeprefix("left-").removeprefix("right-").partition("-")[0])
