"""The `.pxlr` format, which docs/replay-formats.md specifies."""
