"""One source file to its pixels at each size. Workers run this."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, Span
from pxl.workspace.loader import load, options_for
from pxl.services.atlas_parts import Part, part_of
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.discovery import is_source
from pxl.workspace.index import locate
from pxl.workspace.workspace import Workspace


class Request(NamedTuple):
    path: Path
    sizes: list[float]
    options: ImageOptions


@dataclass
class Loaded:
    parts: dict[float, Part] = field(default_factory=dict)
    needs: set[Path] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def read_source(workspace: Workspace, request: Request) -> Loaded:
    from pxl.services.transform.resize import Scaling
    from pxl.services.transform.transformer import all_findings, other_remarks

    loaded = Loaded()
    try:
        loaded.needs = _needs(workspace, request)
        needs_roles = any(Scaling(size).needs_roles for size in request.sizes)
        asset = load(workspace, request.path, request.options, analyze=needs_roles)
        loaded.findings, loaded.remarks = all_findings(asset), other_remarks(asset)
        asset = replace(asset, findings=())
        for size in request.sizes:
            scaled = asset if size == 1 else Scaling(size)(asset)
            loaded.findings += scaled.findings
            loaded.parts[size] = part_of(scaled)
    except PxlError as error:
        loaded.findings.append(error.finding(Span.of_file(request.path)))
    return loaded


def _needs(workspace: Workspace, request: Request) -> set[Path]:
    """The other files that its pixels depend on."""
    if is_source(request.path):
        return set(map(Path, workspace.index(request.path).needs(request.path)))
    options, needs = options_for(workspace, request.path, request.options), set()
    if options.palette:
        for written in {options.palette, options.palette.rpartition("#")[0]}:
            with suppress(PxlError):
                needs.add(locate(written, options.palette_folder, workspace.files))
    return needs
