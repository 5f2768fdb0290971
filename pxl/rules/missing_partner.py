from collections.abc import Iterator

from pxl.diagnostics import Finding
from pxl.rules.registry import rule
from pxl.rules.sketch import relationship_finding, side_span
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import Status, Verdict


@rule("relationship")
def missing_partner(sprite: Drawing, verdict: Verdict) -> Iterator[Finding]:
    """A sprite draws one end of a relationship and not the other.

    Where that is meant, as in a side view with one eye, declare the relationship
    `optional: true`. It is then checked only where both ends are drawn.

    Example:
        { type: "palette", name: "p", colors: { eye: "#fff", pupil: "#000" },
          relationships: { pupil: { type: "contained-within", target: "eye" } } }
        { type: "sprite", name: "s", size: [3, 3], palette: "p", regions: { pupil: { points: [[1, 1]] } } }
    """
    if verdict.status is not Status.MISSING_PARTNER:
        return
    drawn, absent = (verdict.subject, verdict.target) if verdict.subject.shape else (verdict.target, verdict.subject)
    if absent.name not in sprite.palette.colors and not absent.regions:
        return  # The name is misspelt, and another rule reports that.
    if verdict.link.of_region:  # It is declared on a region, and not in the palette.
        alternative = "remove the declaration"
    else:
        alternative = "add optional: true to the relationship, if some frames show only one of them"
    advice = f'draw "{absent.name}", or {alternative}'
    message = f'"{drawn.name}" is drawn without "{absent.name}"'
    span = side_span(sprite, drawn, drawn.shape.first_point)
    yield relationship_finding("missing_partner", sprite, verdict, span, message, advice, drawn.shape)
