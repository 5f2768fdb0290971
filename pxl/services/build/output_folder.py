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


class OutputFolder:
    """Writes and removes the build's files. Every name is a path relative to the output folder."""

    def __init__(self, out: Path, state: State, force: bool) -> None:
        self._out, self._state = out, state
        self._writer = Writer(force=force, advice=_ADVICE)
        self._own_digests = state.record.outputs
        self._other_projects_outputs = state.outputs_of_other_projects()

    def checked_outputs(self, changed: Mapping[str, bytes]) -> list[Output]:
        """Return an Output for each changed file. Raise PxlError if one would replace a file that must stay."""
        outputs = []
        for name, data in changed.items():
            path = self._out / name
            project = self._other_projects_outputs.get(name.casefold())
            if project and os.path.isfile(path) and not self._writer.force:
                message = f"the project in {quoted(project)} builds this file too, so it was left as it is"
                advice = "give the two atlases different names or output folders, or add --force"
                raise PxlError(message, advice, span=Span.of_file(path))
            outputs.append(Output(path, data, "the build", replaces_source=self._is_as_built(name)))
        self._writer.check(*outputs)
        return outputs

    def _is_as_built(self, name: str) -> bool:
        return name in self._own_digests and file_digest(self._out / name) == self._own_digests[name]

    def obsolete_files(self, current: Iterable[str]) -> list[str]:
        """Return this project's earlier outputs that are no longer made, unless they were edited since."""
        kept = set(current)
        obsolete = []
        for name in self._own_digests:
            is_needed = name in kept or name.casefold() in self._other_projects_outputs
            if not is_needed and self._is_inside(name) and self._is_as_built(name):
                obsolete.append(name)
        return obsolete

    def _is_inside(self, name: str) -> bool:
        path = self._out / name
        return not (Path(name).anchor or ".." in Path(name).parts or path.is_symlink()) and is_inside(path, self._out)

    def write(self, outputs: Sequence[Output], obsolete: Sequence[str]) -> None:
        with self.locked():
            self._writer.write(*outputs)
            self._remove(obsolete, outputs)

    def _remove(self, obsolete: Sequence[str], new: Sequence[Output]) -> None:
        """Delete the obsolete files, and the folders that this leaves empty."""
        written = {str(output.path).casefold(): output.path for output in new}
        for name in obsolete:
            path = self._out / name
            same_name = written.get(str(path).casefold())
            with suppress(OSError):
                # On a file system that ignores case, a new output whose name differs only in case is this same file.
                if same_name and path.samefile(same_name):
                    continue
                path.unlink()
                for folder in Path(name).parents[:-1]:
                    (self._out / folder).rmdir()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the output folder. If locking is not possible, as on some shared drives, go on without the lock."""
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
