"""Changing the output folder, which other projects may share."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pxl.diagnostics import PxlError, Span, quoted
from pxl.services.build.state import State, file_digest
from pxl.services.report import Output
from pxl.services.writer import Writer
from pxl.workspace.discovery import is_inside

_ADVICE = "move it, or add --force to replace it; `pxl touchup` gives you a copy to paint on that builds keep"


class Delivery:
    """Paths count from the output folder."""

    def __init__(self, out: Path, state: State, force: bool) -> None:
        self._out, self._state = out, state
        self._writer = Writer(force=force, advice=_ADVICE)
        self._own = state.record.outputs
        self._taken = state.outputs_of_other_projects()

    def checked(self, changed: Mapping[str, bytes]) -> list[Output]:
        """Raises PxlError if one of these would replace a file that must stay."""
        outputs = []
        for name, data in changed.items():
            path, project = self._out / name, self._taken.get(name.casefold())
            if project and os.path.isfile(path) and not self._writer.force:
                message = f"the project in {quoted(project)} builds this file too, so it was left as it is"
                advice = "give the two atlases different names or output folders, or add --force"
                raise PxlError(message, advice, span=Span.of_file(path))
            outputs.append(Output(path, data, "the build", replaces_source=self._is_as_built(name)))
        self._writer.check(*outputs)
        return outputs

    def _is_as_built(self, name: str) -> bool:
        return name in self._own and file_digest(self._out / name) == self._own[name]

    def outdated(self, wanted: Iterable[str]) -> list[str]:
        """Its own earlier outputs that are no longer made, unless they were edited since."""
        kept = set(wanted)
        unwanted = (name for name in self._own if name not in kept and name.casefold() not in self._taken)
        return [name for name in unwanted if self._is_inside(name) and self._is_as_built(name)]

    def _is_inside(self, name: str) -> bool:
        path = self._out / name
        return not (Path(name).anchor or ".." in Path(name).parts or path.is_symlink()) and is_inside(path, self._out)

    def write(self, outputs: Sequence[Output], outdated: Sequence[str]) -> None:
        with self.locked():
            self._writer.write(*outputs)
            self._remove(outdated, outputs)

    def _remove(self, outdated: Sequence[str], new: Sequence[Output]) -> None:
        written = {str(output.path).casefold(): output.path for output in new}
        for name in outdated:
            path = self._out / name
            twin = written.get(str(path).casefold())
            with suppress(OSError):
                # Where case is ignored, an output that changed only its case is still this file.
                if twin and path.samefile(twin):
                    continue
                path.unlink()
                for folder in Path(name).parents[:-1]:
                    (self._out / folder).rmdir()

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
