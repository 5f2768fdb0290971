"""Checking an image against a palette, cell by cell and frame by frame."""

from dataclasses import replace
from pathlib import Path

from pxl.diagnostics import Finding, Span, counted, xy
from pxl.rules.off_palette import off_palette
from pxl.rules.unchecked import unchecked
from pxl.semantics.drawing import Drawing
from pxl.services.check.inspection import Inspection
from pxl.workspace.art import Art, open_artwork, options_for
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace


def check_artwork(path: Path, workspace: Workspace, options: ImageOptions, inspection: Inspection) -> None:
    has_palette = bool(options_for(path, workspace, options).palette)
    art = open_artwork([path], workspace, options, analyze=not has_palette)[0]
    inspection.remarks += [str(remark) for remark in art.remarks if remark.kind in ("hint", "loss")]
    if art.given:
        inspection.check_palette(art.given)
    elif not inspection.selection.select:  # The optional rules have inferred roles to go by.
        advice = (
            "give --palette FILE, or an [artwork] table in pxl.toml; `pxl import --analyze --palette-out` makes one"
        )
        inspection.findings.append(
            Finding("unchecked", Span.of_file(path), "this image has no palette to check it against", advice)
        )
    start = len(inspection.findings)
    for index, drawing in enumerate(art.drawings):
        inspection.check_drawing(_checkable(art, index, inspection) if art.given else drawing)
    for animation in art.animations:
        inspection.findings += inspection.selection.run("animation", animation)
    ignored = workspace.config(path).artwork(path).get("ignore", {})
    inspection.findings[start:] = _told_once(_placed(art, inspection.findings[start:], ignored))


def _checkable(art: Art, index: int, inspection: Inspection) -> Drawing:
    """A frame without the relationships that cannot be checked on it, which are reported."""
    assert art.given and art.analysis
    drawing, unsettled = art.drawings[index], art.analysis.unsettled[index]
    inspection.findings += off_palette(drawing, art.given, art.analysis.off_palette)
    if not unsettled:
        return drawing
    palette, present = drawing.palette, {*drawing.drawn, *unsettled}
    placed = dict.fromkeys(link for links in palette.placements.values() for link in links)
    unsure = [
        link for link in placed if link.subject in present and not unsettled.isdisjoint((link.subject, link.target))
    ]
    inspection.findings += unchecked(drawing, unsure, unsettled)
    return replace(
        drawing, palette=replace(palette, relationships=[link for link in palette.relationships if link not in unsure])
    )


def _told_once(findings: list[Finding]) -> list[Finding]:
    """A relationship that cannot be checked is the palette's fault, and not that of each frame."""
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        groups.setdefault(finding.notes[-1][0] if finding.rule == "unchecked" else index, []).append(finding)
    return [
        replace(first, message=f"{first.message}; likewise in {counted(len(others), 'other frame')}")
        if others
        else first
        for first, *others in groups.values()
    ]


def _placed(art: Art, findings: list[Finding], ignored: dict[str, str | list[int]]) -> list[Finding]:
    """Drop what `pxl.toml` ignores, and say where on its sheet each cell is."""
    assert art.cut
    numbers, kept = {drawing.name: index for index, drawing in enumerate(art.drawings)}, []
    for finding in findings:
        number, frames = numbers.get(finding.sprite or "", 0), ignored.get(finding.rule, [])
        if isinstance(frames, list) and number not in frames:
            where = [
                (finding.span, f"this cell begins at {xy(box[:2])} of the sheet")
                for box in art.cut.cells[number : number + 1]
            ]
            kept.append(replace(finding, notes=(*where, *finding.notes)))
    return kept
