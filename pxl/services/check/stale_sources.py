"""The rule `stale_source`: what a build would find on comparing an image with the source beside it."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Span, has_error
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.rules.selection import Selection
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.loader import load
from pxl.workspace.project_art import SourceTable, tables_taking
from pxl.workspace.sequences import as_pieces
from pxl.workspace.workers import in_order
from pxl.workspace.workspace import Workspace

Pair = tuple[Path, Path]  # An image, and its source.


def stale_sources(
    paths: Iterable[Path], workspace: Workspace, selection_for: Callable[[Path], Selection], jobs: int | None
) -> Iterator[Finding]:
    """For each pair that one of these files belongs to."""
    pairs_in, pairs = cache(partial(_pairs_in, workspace)), dict[Pair, None]()
    for path in paths:
        config = workspace.config(path)
        for pair in pairs_in(os.path.dirname(path)).get(path, ()) if config.root else ():
            if selection_for(path).is_on("stale_source") and not config.excludes(path):
                pairs[pair] = None
    for (image, _), finding in zip(pairs, in_order(partial(_check, workspace), list(pairs), jobs, worth=100)):
        if finding:
            yield from selection_for(image).sifted([finding])


def _pairs_in(workspace: Workspace, folder: str) -> dict[Path, list[Pair]]:
    """By each of their files. Numbered frames pair with the source that has their name without a number."""
    names, pairs = workspace.files.file_names(Path(folder)), dict[Path, list[Pair]]()
    if images := [Path(folder, name) for name in names if name.lower().endswith(IMAGE_SUFFIXES)]:
        sources = {path.stem: path for name in names if is_source(path := Path(folder, name))}
        for piece in as_pieces(workspace, map(Input, images)) if sources else ():
            if source := sources.get(piece.stem):
                for path in (*piece.files, source):
                    pairs.setdefault(path, []).append((piece.path, source))
    return pairs


def _check(workspace: Workspace, pair: Pair) -> Finding | None:
    image, source = pair
    config = workspace.config(image)
    # Settings, a source or an image that cannot be read are for other checks to report.
    with suppress(PxlError):
        if tables := [table for table in tables_taking(image, config) if table.takes(source, config)]:
            return _compare(workspace, image, source, tables)
    return None


def _compare(workspace: Workspace, image: Path, source: Path, tables: list[SourceTable]) -> Finding | None:
    from pxl.services.atlas_parts import part_of
    from pxl.services.source_match import difference

    asset, options = load(workspace, source), options_for(workspace, image, ImageOptions())
    if has_error(asset.findings) or not (part := part_of(asset)).sprites:
        return None
    try:
        fault = difference(workspace, image, options, source, part, tables)
    except PxlError as error:
        fault = PxlError(f"this cannot be compared with {source}: {error.message}", error.suggestion)
    return replace(fault.finding(Span.of_file(image)), rule="stale_source") if fault else None
