"""Saving, undoing and redoing, none of which replaces a file that has changed meanwhile."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pxl.diagnostics import PxlError
from pxl.services.report import Output
from pxl.services.studio.project import NotOfProject, Reading
from pxl.services.writer import Contents, Outdated, Writer

_STEPS_KEPT = 200


class Step(NamedTuple):
    title: str
    name: str  # The name of the file that was open.
    before: Contents
    after: Contents


class History:
    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []  # These have `before` and `after` swapped, so a redo works like an undo.

    def save(self, title: str, name: str, outputs: Sequence[Output], reading: Reading) -> None:
        """Write the outputs as one step that can be undone. `reading` has the files that they were made from."""
        before = {output.path: reading.contents.get(os.path.realpath(output.path)) for output in outputs}
        after = {output.path: output.data for output in outputs}
        _replace(before, after, reading)
        self.done = [*self.done, Step(title, name, before, after)][-_STEPS_KEPT:]
        self.undone.clear()

    def undo(self, reading: Reading) -> tuple[Step, list[Outdated]]:
        return _revert_latest(self.done, self.undone, reading, "undo")

    def redo(self, reading: Reading) -> tuple[Step, list[Outdated]]:
        return _revert_latest(self.undone, self.done, reading, "redo")


def _revert_latest(steps: list[Step], reverted: list[Step], reading: Reading, verb: str) -> tuple[Step, list[Outdated]]:
    """Revert the latest step whose files have not changed since, and move it from `steps` to `reverted`.

    Return that step, and the reason why each later step was skipped.
    """
    refusals = []
    for index, step in reversed(list(enumerate(steps))):
        try:
            _replace(step.after, step.before, reading)
        except Outdated as refusal:
            refusals.append(refusal)
            continue
        del steps[index]
        reverted.append(step._replace(before=step.after, after=step.before))
        return step, refusals
    raise refusals[0] if refusals else PxlError(f"there is nothing to {verb}")


def _replace(expected: Contents, wanted: Contents, reading: Reading) -> None:
    for path in expected:
        if not reading.admits(path):
            raise NotOfProject(f"{path} leads outside the project, so nothing was saved")
    Writer.exchange(expected, wanted)
