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
    name: str  # Of the file that was open.
    before: Contents
    after: Contents


class History:
    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []  # Each is turned round, so that a redo is made just like an undo.

    def save(self, title: str, name: str, outputs: Sequence[Output], reading: Reading) -> None:
        """`reading` has the files that the outputs were made from."""
        before = {output.path: reading.contents.get(os.path.realpath(output.path)) for output in outputs}
        after = {output.path: output.data for output in outputs}
        _replace(before, after, reading)
        self.done = [*self.done, Step(title, name, before, after)][-_STEPS_KEPT:]
        self.undone.clear()

    def undo(self, reading: Reading) -> tuple[Step, list[Outdated]]:
        return _take_back(self.done, self.undone, reading, "undo")

    def redo(self, reading: Reading) -> tuple[Step, list[Outdated]]:
        return _take_back(self.undone, self.done, reading, "redo")


def _take_back(steps: list[Step], taken: list[Step], reading: Reading, verb: str) -> tuple[Step, list[Outdated]]:
    """Take back the latest step whose files are as it left them. Also returns why later ones were passed over."""
    refusals = []
    for index, step in reversed(list(enumerate(steps))):
        try:
            _replace(step.after, step.before, reading)
        except Outdated as refusal:
            refusals.append(refusal)
            continue
        del steps[index]
        taken.append(step._replace(before=step.after, after=step.before))
        return step, refusals
    raise refusals[0] if refusals else PxlError(f"there is nothing to {verb}")


def _replace(expected: Contents, wanted: Contents, reading: Reading) -> None:
    for path in expected:
        if not reading.admits(path):
            raise NotOfProject(f"{path} leads outside the project, so nothing was saved")
    Writer.exchange(expected, wanted)
