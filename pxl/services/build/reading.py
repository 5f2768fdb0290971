"""One source file to its pixels at each size. Workers run this."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, Span
from pxl.workspace.art import Art, open_artwork, open_source, options_for
from pxl.services.atlas_parts import Part, part_of
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.discovery import is_source
from pxl.workspace.index import locate
from pxl.services.transform.reshaping import Scaling
from pxl.services.transform.transformer import split_remarks
from pxl.workspace.workspace import Workspace


class Request(NamedTuple):
    path: Path
    sizes: list[float]
    options: ImageOptions


@dataclass
class Reading:
    parts: dict[float, Part] = field(default_factory=dict)
    needs: set[Path] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


@dataclass
class Reader:
    workspace: Workspace

    def __call__(self, request: Request) -> Reading:
        reading = Reading()
        try:
            art = self._open(request, reading)
            losses, reading.remarks = split_remarks(art)
            reading.findings += [*art.findings, *losses]
            art.findings = []
            for size in request.sizes:
                scaled = art if size == 1 else Scaling(size)(art)
                reading.findings += scaled.findings
                reading.parts[size] = part_of(scaled)
        except PxlError as error:
            reading.findings.append(error.finding(Span.of_file(request.path)))
        return reading

    def _open(self, request: Request, reading: Reading) -> Art:
        path = request.path
        if is_source(path):
            reading.needs |= set(map(Path, self.workspace.index(path).needs(path)))
            return open_source(path, self.workspace)
        options = options_for(path, self.workspace, request.options)
        for written in {options.palette, options.palette.rpartition("#")[0]} if options.palette else ():
            with suppress(PxlError):
                reading.needs.add(locate(written, options.palette_folder))
        needs_roles = any(Scaling(size).needs_roles for size in request.sizes)
        return open_artwork([path], self.workspace, options, analyze=needs_roles)[0]
