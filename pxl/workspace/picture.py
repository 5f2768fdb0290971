"""A replay in the place of an image: its canvas at one op, with the history as evidence."""

from pathlib import Path

from pxl.diagnostics import Remark
from pxl.formats.files import about
from pxl.formats.images import read_image
from pxl.formats.picture import Picture
from pxl.replay.evidence import picture_with_evidence
from pxl.replay.findings import in_words
from pxl.replay.reader import is_replay, open_replay
from pxl.workspace.image_options import ImageOptions, parse_size


def read_picture(path: Path, options: ImageOptions) -> tuple[Picture, list[Remark]]:
    """An image or a replay, and what to tell the user about it."""
    if not is_replay(path):
        unused = [f"--{flag}" for flag in ("at", "size", "parent") if getattr(options, flag) is not None]
        return read_image(path), [Remark(f"this is not a replay, so {flag} is not used") for flag in unused]
    replay = open_replay(path, size=parse_size(options.size) if options.size else None, parent=options.parent)
    with about(path):
        pixels, evidence = picture_with_evidence(replay, options.at)
    return Picture([pixels], evidence=[evidence]), [Remark(in_words(one), "loss") for one in replay.warnings]
