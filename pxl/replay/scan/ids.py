"""A scan's work when it is given a range of an archive's ids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pxl import limits
from pxl.diagnostics import PxlError, quoted
from pxl.replay.scan.fetcher import Archive
from pxl.replay.scan.log import Key
from pxl.replay.scan.reviewed import Reviewed
from pxl.replay.scan.scanner import Record


def parse_ids(text: str) -> range:
    """
    >>> parse_ids("3-5"), parse_ids("7")
    (range(3, 6), range(7, 8))
    """
    match = re.fullmatch(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", text.strip())
    if not match or not (ids := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise PxlError(f"{quoted(text)} is not a range of ids", "write the first and the last, as 110000-110500")
    if len(ids) > limits.SCAN_IDS:
        raise limits.exceeded(f"these are {len(ids):,} ids; the limit is {limits.SCAN_IDS:,}")
    return ids


@dataclass
class Ids:
    ids: range
    reviewed: Reviewed
    archive: Archive

    def is_due(self, key: Key) -> bool:
        is_in_range = isinstance(key, int) and key in self.ids
        return is_in_range and not self.reviewed.holds(self.archive.address(int(key)), int(key))

    def scan(self, done: set[Key]) -> tuple[int, Iterator[Record]]:
        def left() -> Iterator[int]:
            return (sprite_id for sprite_id in self.ids if sprite_id not in done and self.is_due(sprite_id))

        return sum(1 for _ in left()), self.archive.scan(left())
