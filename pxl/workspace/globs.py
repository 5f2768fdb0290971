"""Globs in `pxl.toml`: `*` and `?` stay within a folder, `**` crosses folders, and a folder names all below it."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from unicodedata import normalize


def matches(glob: str, path: Path, base: Path) -> bool:
    """
    >>> [matches(glob, Path("art/old/a.pxl"), Path("art")) for glob in ("old/**", "old", "*.pxl", "**/*.pxl")]
    [True, True, False, True]
    """
    try:
        names = [normalize("NFC", name) for name in _steps(base, path)]  # macOS may store "é" as two characters.
    except ValueError:  # On another drive.
        return False
    reached = {0}
    for part in normalize("NFC", glob).replace("\\", "/").split("/"):
        if part == "**":
            reached = {end for start in reached for end in range(start, len(names) + 1) if ".." not in names[start:end]}
        elif part not in ("", "."):
            fitting = (at for at in reached if at < len(names) and fnmatchcase(names[at], part))
            reached = {at + 1 for at in fitting if (names[at] == "..") == (part == "..")}
    is_plain = not any(wild in glob.rstrip("/").rpartition("/")[2] for wild in "*?[")
    return len(names) in reached or (is_plain and any(".." not in names[at:] for at in reached))


def _steps(base: Path, path: Path) -> tuple[str, ...]:
    depth, parts = len(base.parts), path.parts
    if path.anchor == base.anchor and parts[:depth] == base.parts and ".." not in parts[depth:]:
        return parts[depth:]  # What `relpath` would give, in a tenth of its time.
    return Path(os.path.relpath(path, base)).parts
