"""Checking an image against a palette, cell by cell and frame by frame."""

from dataclasses import replace
from pathlib import Path

from pxl.diagnostics import Finding, Span, counted, xy
from pxl.rules.off_palette import off_palette
from pxl.rules.unchecked import unchecked
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.check.inspection import Inspection
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load, options_for
from pxl.workspace.workspace import Workspace


def check_artwork(path: Path, workspace: Workspace, options: ImageOptions, inspection: Inspection) -> None:
    has_palette = bool(options_for(workspace, path, options).palette)
    asset = load(workspace, path, options, analyze=not has_palette)
    given = asset.origins.given
    inspection.remarks += [remark for remark in asset.remarks if remark.kind in ("hint", "loss")]
    if given:
        inspection.check_palette(given)
    elif not inspection.selection.select:  # The optional rules have inferred roles to go by.
        advice = (
            "give --palette FILE, or an [artwork] table in pxl.toml; `pxl import --analyze --palette-out` makes one"
        )
        inspection.findings.append(
            Finding("unchecked", Span.of_file(path), "this image has no palette to check it against", advice)
        )
    start = len(inspection.findings)
    for index, drawing in enumerate(asset.drawings):
        inspection.check_drawing(_checkable(asset, given, index, inspection) if given else drawing)
    for animation in asset.animations:
        inspection.findings += inspection.selection.run("animation", animation)
    ignored = workspace.config(path).artwork(path).get("ignore", {})
    inspection.findings[start:] = _told_once(_placed(asset, inspection.findings[start:], ignored))


def _checkable(asset: Asset, given: Palette, index: int, inspection: Inspection) -> Drawing:
    """A frame without the relationships that cannot be checked on it, which are reported."""
    drawing, unsettled = asset.drawings[index], asset.origins.unsettled[index]
    inspection.findings += off_palette(drawing, given, asset.origins.off_palette)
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


def _placed(asset: Asset, findings: list[Finding], ignored: dict[str, str | list[int]]) -> list[Finding]:
    """Drop what `pxl.toml` ignores, and say where on its sheet each cell is."""
    numbers, kept = {drawing.name: index for index, drawing in enumerate(asset.drawings)}, []
    for finding in findings:
        number, frames = numbers.get(finding.sprite or "", 0), ignored.get(finding.rule, [])
        if isinstance(frames, list) and number not in frames:
            where = [
                (finding.span, f"this cell begins at {xy(box[:2])} of the sheet")
                for box in asset.layout.cells[number : number + 1]
            ]
            kept.append(replace(finding, notes=(*where, *finding.notes)))
    return kept
