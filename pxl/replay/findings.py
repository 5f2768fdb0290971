"""The types of finding that replays add. They are public, and docs/replay-formats.md lists them."""

from enum import StrEnum

from pxl.diagnostics import Finding, Span


class Kind(StrEnum):
    NOT_CLOSED = "not_closed"
    FALSE_CLAIM = "false_claim"
    PICTURE_MISMATCH = "picture_mismatch"
    CHECKPOINT_MISMATCH = "checkpoint_mismatch"
    GUESSED_SIZE = "guessed_size"
    UNUSED_FLAG = "unused_flag"
    PARTLY_READ = "partly_read"
    UNRECORDED_CHANGE = "unrecorded_change"
    MIXED_ARTWORK = "mixed_artwork"
    OUTPUT_FORMAT = "output_format"
    DUPLICATE_RECORDING = "duplicate_recording"
    UNUSED_CONSENT = "unused_consent"
    STALE_BUNDLE = "stale_bundle"
    LEFT_OUT = "left_out"

    def warning(self, file: object, message: str, suggestion: str | None = None) -> Finding:
        return Finding(self.value, Span.of_file(file), message, suggestion)

    def error(self, file: object, message: str) -> Finding:
        return Finding(self.value, Span.of_file(file), message, promoted=True)


def not_closed(file: object) -> Finding:
    message = "it is not closed: it is still being recorded, or was cut short"
    return Kind.NOT_CLOSED.warning(file, message, "pxl replay convert makes a closed copy")
