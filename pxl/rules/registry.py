"""The table of rules."""

import inspect
from collections.abc import Callable, Iterator
from textwrap import dedent
from typing import Any, Literal, NamedTuple, TypeVar

from pxl.diagnostics import ERROR_RULES, Finding

Check = TypeVar("Check", bound=Callable[..., Iterator[Finding]])
# What a check is handed: a palette, a drawing, a drawing and one of its verdicts, an animation, a bitmap, a bitmap
# that has other frames, or an image file and what the project requires of it.
# `Selection.run` never calls a rule whose scope is "reading". Its findings come from the code that reads a file.
Scope = Literal["palette", "sprite", "relationship", "animation", "pixels", "frames", "artwork", "reading"]


class Rule(NamedTuple):
    name: str
    doc: str
    scope: Scope = "reading"
    check: Any = None
    optional: bool = False
    recommended: bool = False  # An optional rule that needs no set-up, and is quiet on good art.
    is_note: bool = False  # Its findings never fail, as artists often mean them. docs/checking.md has the rates.

    @property
    def level(self) -> str:
        if self.name in ERROR_RULES:
            return "error"
        if self.is_note:
            return "note"
        return "optional" if self.optional else "warning"

    @property
    def summary(self) -> str:
        return inspect.cleandoc(self.doc).partition("\n")[0]

    @property
    def explanation(self) -> str:
        return inspect.cleandoc(self.doc).partition("Example:\n")[0].strip()

    @property
    def example(self) -> str:
        return dedent(inspect.cleandoc(self.doc).partition("Example:\n")[2])


RULES: dict[str, Rule] = {}


def rule(
    scope: Scope, *, optional: bool = False, recommended: bool = False, note: bool = False
) -> Callable[[Check], Check]:
    """Register a check. Its name is the rule's, and its docstring the user's help."""

    def register(check: Check) -> Check:
        name = check.__name__
        is_optional = optional or recommended
        RULES[name] = Rule(name, check.__doc__ or "", scope, check, is_optional, recommended, is_note=note)
        return check

    return register
