"""What a transform gives."""

from typing import NamedTuple

from pxl.diagnostics import Finding
from pxl.semantics.drawing import Drawing


class Transformed(NamedTuple):
    drawing: Drawing
    losses: list[Finding]  # The details and relationships that the result had no room for.
