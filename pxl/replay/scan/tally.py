"""The totals of a scan."""

from collections import Counter
from dataclasses import dataclass, field

from pxl.diagnostics import counted
from pxl.replay.scan.scanner import Record


@dataclass
class Tally:
    replays: int = 0
    flagged: int = 0
    errors: int = 0
    signals: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record) -> None:
        self.replays += 1
        self.flagged += bool(record["signals"])
        self.errors += "error" in record
        self.signals.update(signal["name"] for signal in record["signals"])

    def __str__(self) -> str:
        kinds = ", ".join(f"{name} {count:,}" for name, count in self.signals.most_common())
        flagged = f"{self.flagged:,} with signals" + f" ({kinds})" * bool(kinds)
        return f"Scanned {counted(self.replays, 'replay')}: {flagged}, {counted(self.errors, 'error')}."
