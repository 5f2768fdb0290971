"""Saving, undoing and redoing, none of which replaces a file that has changed meanwhile."""

import os
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from pxl.diagnostics import PxlError
from pxl.services.report import Output
from pxl.services.studio.project import NotOfProject, Reading
from pxl.services.writer import Contents, Writer

_STEPS_KEPT = 200


class Step(NamedTuple):
    title: str
    before: Contents
    after: Contents


class History:
    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=_STEPS_KEPT)
        self.undone: list[Step] = []

    def save(self, title: str, outputs: Sequence[Output], reading: Reading) -> None:
        """`reading` has the files that the outputs were made from."""
        before = {one.path: reading.contents.get(os.path.realpath(one.path)) for one in outputs}
        step = Step(title, before, {one.path: one.data for one in outputs})
        _replace(step.before, step.after, reading)
        self.done.append(step)
        self.undone.clear()

    def undo(self, reading: Reading) -> Step:
        if not self.done:
            raise PxlError("there is nothing to undo")
        step = self.done[-1]
        _replace(step.after, step.before, reading)
        self.undone.append(self.done.pop())
        return step

    def redo(self, reading: Reading) -> Step:
        if not self.undone:
            raise PxlError("there is nothing to redo")
        step = self.undone[-1]
        _replace(step.before, step.after, reading)
        self.done.append(self.undone.pop())
        return step


def _replace(expected: Contents, wanted: Contents, reading: Reading) -> None:
    for path in expected:
        if not reading.admits(path):
            raise NotOfProject(f"{path} leads outside the project, so nothing was saved")
    Writer.exchange(expected, wanted)
