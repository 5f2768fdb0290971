"""Changing the output folder, in which a build replaces and removes only what it made itself."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from pxl import limits
from pxl.diagnostics import PxlError, Remark, Span, counted, quoted
from pxl.formats.atomic import is_draft
from pxl.formats.files import read_bytes
from pxl.formats.images import decode_image
from pxl.formats.png import text_chunk, with_chunk
from pxl.services.build.state import State, digest, file_digest
from pxl.services.report import Output
from pxl.services.writer import Writer
from pxl.workspace.discovery import is_inside
from pxl.workspace.files import DISK

_SIGNATURE = text_chunk("Software", "pxl build")
_PENDING = ""  # In the record, in place of a target's name: the new files of a build that may not have ended.


def signed(path: str, data: bytes) -> bytes:
    """An image tells that a build made it, for when the record is lost, as in a fresh clone."""
    return with_chunk(data, _SIGNATURE) if path.endswith(".png") else data


class Delivery:
    """Paths count from the output folder, which other projects may share."""

    def __init__(self, out: Path, state: State) -> None:
        self._out, self._state = out, state
        self._own = state.outputs
        self._taken: dict[str, str] = {}  # The files of other projects, each with that project's folder.
        self._left: set[str] = set()  # Those of projects that were moved or deleted.
        for other in state.neighbours():
            if other.is_alive:
                self._taken |= {path.casefold(): os.path.normpath(out / other.project) for path in other.outputs}
            else:
                self._left |= other.outputs.keys()

    def check(self, files: Mapping[str, bytes], remarks: list[Remark]) -> None:
        """Raises PxlError if one target's files would replace anyone else's."""
        there = [path for path in files if os.path.isfile(self._out / path)]
        for path in there:
            if project := self._taken.get(path.casefold()):
                message = f"the project in {quoted(project)} builds this file too, so it was left as it is"
                advice = "give the two atlases different names or output folders, or add --force"
                raise PxlError(message, advice, span=Span.of_file(self._out / path))
        marks = {path: mark for path in there if (mark := file_digest(self._out / path)) != digest(files[path])}
        known = {path.casefold() for path in (*self._own, *self._left)}
        unknown = [path for path in marks if path.casefold() not in known]
        # With no record, images that a build made vouch for the files that come with them.
        images = [path for path in there if path.endswith(".png")]
        if unknown and (self._own or not images or not self._were_built(images, files)):
            unknown = [path for path in unknown if not self._is_signed(path)]
            more = f" (and {counted(len(unknown) - 1, 'more file')})" if len(unknown) > 1 else ""
            if unknown:
                message = f"the build would replace this file{more}, but no build wrote it, so it was left as it is"
                advice = "move it, choose another output folder, or add --force"
                raise PxlError(message, advice, span=Span.of_file(self._out / unknown[0]))
        for path, mark in marks.items():
            if self._own.get(path, mark) != mark:
                text = "this output was edited, and is made anew; to keep what you paint, use `pxl touchup`"
                remarks.append(Remark(text, "warning", file=str(self._out / path)))

    def _were_built(self, images: Sequence[str], files: Mapping[str, bytes]) -> bool:
        """pxl 0.1 signed no image. Its own are known by their pixels, or by the atlas data beside a copy of them."""
        unsigned = [path for path in images if not (self._is_signed(path) or self._has_pixels(path, files[path]))]
        described = {file_digest(self._out / path) for path in unsigned if self._has_atlas_data(path)}
        return all(file_digest(self._out / path) in described for path in unsigned)

    def _has_pixels(self, path: str, data: bytes) -> bool:
        with suppress(PxlError):
            old, new = (decode_image(one, path) for one in (read_bytes(self._out / path, limits.IMAGE_BYTES), data))
            return np.array_equal(old.frames, new.frames)
        return False

    def _has_atlas_data(self, path: str) -> bool:
        with suppress(PxlError, ValueError, TypeError, KeyError, RecursionError):
            data = json.loads(read_bytes((self._out / path).with_suffix(".json")))
            return bool(data["image"] == Path(path).name and data["size"] and data["frames"])
        return False

    def _is_signed(self, path: str) -> bool:
        with suppress(PxlError):
            return _SIGNATURE in read_bytes(self._out / path, limits.IMAGE_BYTES) and path.endswith(".png")
        return False

    def outdated(self, wanted: Iterable[str]) -> list[str]:
        """Its own earlier outputs that are no longer made, unless they were edited since."""
        kept = set(wanted)
        unwanted = (path for path in self._own if path not in kept and path.casefold() not in self._taken)
        return [path for path in unwanted if self._is_inside(path) and file_digest(self._out / path) == self._own[path]]

    def _is_inside(self, name: str) -> bool:
        path = self._out / name
        return not (Path(name).anchor or ".." in Path(name).parts or path.is_symlink()) and is_inside(path, self._out)

    def write(self, changed: Mapping[str, bytes], outdated: Sequence[str]) -> None:
        """New files are recorded first, so that they are known even if the build is killed."""
        earlier = self._state.targets
        with self.locked():
            if new := {path: digest(data) for path, data in changed.items() if path not in self._own}:
                pending = earlier.get(_PENDING, {}).get("files", {}) | new
                self._state.targets = earlier | {_PENDING: {"key": "", "files": pending}}
                with suppress(PxlError):  # Told when the record is saved for good.
                    self._state.save_record()
            try:
                Writer(force=True).write(
                    *(Output(self._out / path, data, "the build") for path, data in changed.items())
                )
            except PxlError:
                self._state.targets = earlier
                with suppress(PxlError):
                    self._state.save_record()
                raise
            self._remove(outdated, changed)

    def _remove(self, outdated: Sequence[str], new: Iterable[str]) -> None:
        written = {name.casefold(): self._out / name for name in new}
        for name in outdated:
            path = self._out / name
            with suppress(OSError):
                # Where case is ignored, an output that changed only its case is still this file.
                if name.casefold() in written and path.samefile(written[name.casefold()]):
                    continue
                path.unlink()
                for folder in Path(name).parents[:-1]:
                    (self._out / folder).rmdir()

    def sweep(self) -> None:
        """Remove the temporary files of a build that was killed. One that is still writing holds the lock."""
        places = {name.rpartition("/")[0] for name in [*self._own, *self._state.outputs]}
        folders = {self._out, self._state.folder, *(self._out / place for place in places if self._is_inside(place))}
        drafts = []
        for folder in folders:
            with suppress(OSError, ValueError):
                drafts += [folder / name for name in DISK.entries(folder)[1] if is_draft(name)]
        if drafts:
            with self.locked():
                for draft in drafts:
                    with suppress(OSError):
                        draft.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Where no lock can be had, as on some shared drives, the build goes on without."""
        from filelock import FileLock

        lock = FileLock(self._state.lock_path)
        self._state.prepare()
        with suppress(OSError, NotImplementedError):
            if os.path.isdir(self._state.folder):
                lock.acquire()
        try:
            yield
        finally:
            lock.release()
