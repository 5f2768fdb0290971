"""Changing the output folder: all the new files or none, and no file removed that the build did not write."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pxl.formats.files import replacing_all
from pxl.services.build.state import file_digest
from pxl.services.outputs import is_inside


def deliver(out: Path, files: Mapping[str, bytes], stale: Iterable[str]) -> None:
    replacing_all({out / name: data for name, data in files.items()})
    written = {name.casefold(): out / name for name in files}
    for name in stale:
        path = out / name
        with suppress(OSError):
            # Where case is ignored, an output that changed only its case is still this file.
            if name.casefold() in written and path.samefile(written[name.casefold()]):
                continue
            path.unlink()
            for folder in Path(name).parents[:-1]:
                (out / folder).rmdir()


def removable(out: Path, name: str, written: str) -> bool:
    """Whether this is still the very file that a build wrote, inside the output folder."""
    path = out / name
    if Path(name).anchor or ".." in Path(name).parts or not written or file_digest(path) != written:
        return False
    return is_inside(path, out) and not path.is_symlink()
