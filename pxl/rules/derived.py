"""Checking a picture that is made from another. Faults that the source picture has too are not repeated."""

from dataclasses import replace

from pxl.diagnostics import Finding, quoted
from pxl.rules.selection import Selection
from pxl.semantics.drawing import Drawing

# A crop, a turn or a new colour breaks these rules on purpose.
_SHAPE_RULES = frozenset({"empty_region", "out_of_canvas", "open_boundary", "stray_pixel", "unchecked"})


def new_faults(selection: Selection, source: Drawing, result: Drawing) -> list[Finding]:
    faults = _faults(selection, result)
    known = {_identity(finding) for finding in _faults(selection, source)} if faults else set()
    return [_relocated(finding, source, result) for finding in faults if _identity(finding) not in known]


def _faults(selection: Selection, drawing: Drawing) -> list[Finding]:
    findings = [*selection.run("palette", drawing.palette), *selection.check_drawing(drawing)[0]]
    return [finding for finding in findings if finding.rule not in _SHAPE_RULES]


def _identity(finding: Finding) -> tuple[object, ...]:
    """The rule, and the declaration that it is about."""
    return finding.rule, str(finding.notes[0][0] if finding.notes else finding.span)


def _relocated(finding: Finding, source: Drawing, result: Drawing) -> Finding:
    """Point the finding at the derived picture, because the source's lines are not at fault."""
    if not finding.pixels:
        return replace(finding, span=result.span, sprite=result.name, notes=(*finding.notes, (finding.span, "")))
    where = "before the transform" if source.name == result.name else f"in {quoted(source.name)}"
    advice = f"all is well {where}; change what is done to it, or allow it with // pxl: ignore[{finding.rule}]"
    return replace(finding, span=result.span, suggestion=advice, sprite=result.name)
