"""The public functions and types. Import them from `pxl`."""

from pxl.api.functions import analyze, build, load, recolor, rotate, save, scale, validate
from pxl.api.results import Art, Drawing, Finding, PxlWarning, Relationship
from pxl.diagnostics import PxlError, Severity
from pxl.semantics.palette import Role, Token

__all__ = [
    "Art", "Drawing", "Finding", "PxlError", "PxlWarning", "Relationship", "Role", "Severity", "Token",
    "analyze", "build", "load", "recolor", "rotate", "save", "scale", "validate",
]  # fmt: skip
