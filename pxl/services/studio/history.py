"""Saving, undoing and redoing, none of which replaces a file that has changed meanwhile."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pxl.diagnostics import PxlError
from pxl.services.report import Output
from pxl.services.studio.project import FilesRead, NotOfProject, Project
from pxl.services.writer import Contents, Outdated, Writer

_STEPS_KEPT = 200


class Step(NamedTuple):
    title: str
    name: str  # The name of the file that was open.
    before: Contents
    after: Contents


def in_turn(steps: Sequence[Step], open_files: Collection[str]) -> list[Step]:
    """Return the steps in the order in which they are taken back: the open character's first, and the latest first."""
    latest_first = steps[::-1]
    return sorted(latest_first, key=lambda step: step.name not in open_files)


class History:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.done: list[Step] = []
        self.undone: list[Step] = []  # These have `before` and `after` swapped, so a redo works like an undo.

    def save(self, title: str, name: str, outputs: Sequence[Output], files_read: FilesRead) -> None:
        """Write the outputs as one step that can be undone. `files_read` has the files that they were made from."""
        # A new file was never read, so its earlier content is None.
        before = {output.path: files_read.contents.get(os.path.realpath(output.path)) for output in outputs}
        after = {output.path: output.data for output in outputs}
        self._replace_files(before, after)
        self.done = [*self.done, Step(title, name, before, after)][-_STEPS_KEPT:]
        self.undone.clear()

    def undo(self, open_files: Collection[str]) -> tuple[Step, list[Outdated]]:
        return self._revert_latest(self.done, self.undone, "undo", open_files)

    def redo(self, open_files: Collection[str]) -> tuple[Step, list[Outdated]]:
        return self._revert_latest(self.undone, self.done, "redo", open_files)

    def _revert_latest(
        self, steps: list[Step], reverted: list[Step], verb: str, open_files: Collection[str]
    ) -> tuple[Step, list[Outdated]]:
        """Revert the first step in turn whose files have not changed since, and move it from `steps` to `reverted`.

        Return that step, and the reason why each step before it in turn was skipped.
        """
        refusals = []
        for step in in_turn(steps, open_files):
            try:
                self._replace_files(expected=step.after, wanted=step.before)
            except Outdated as refusal:
                refusals.append(refusal)
                continue
            steps[:] = [other for other in steps if other is not step]
            reverted.append(step._replace(before=step.after, after=step.before))
            return step, refusals
        raise refusals[0] if refusals else PxlError(f"there is nothing to {verb}")

    def _replace_files(self, expected: Contents, wanted: Contents) -> None:
        for path in expected:
            if not self._project.files.admits(path):
                raise NotOfProject(f"{path} leads outside the project, so nothing was saved")
        Writer.exchange(expected, wanted)
