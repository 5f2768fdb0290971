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
from pxl.workspace.sequences import join_sequences
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

Pair = tuple[Path, Path]  # An image, and its source.
_PAIRS_WORTH_WORKERS = 100


def stale_sources(
    paths: Iterable[Path], workspace: Workspace, selection_for: Callable[[Path], Selection], jobs: int | None
) -> Iterator[Finding]:
    """Compare each of these images with its source, and each of these sources with its images."""
    pairs_in = cache(partial(_pairs_in, workspace))
    found: list[Pair] = []
    for path in paths:
        config = workspace.config(path)
        own_pairs = pairs_in(os.path.dirname(path)).get(path) if config.root else None
        if own_pairs and selection_for(path).is_on("stale_source") and not config.excludes(path):
            found += own_pairs
    pairs = list(dict.fromkeys(found))
    findings = parallel_map(partial(_check, workspace), pairs, jobs, items_per_worker=_PAIRS_WORTH_WORKERS)
    for (image, _), finding in zip(pairs, findings):
        if finding:
            yield from selection_for(image).findings_to_report([finding])


def _pairs_in(workspace: Workspace, folder: str) -> dict[Path, list[Pair]]:
    """Return the pairs that each file of the folder is in. `run_1.png` and `run_2.png` pair with `run.pxl`."""
    names = workspace.files.file_names(Path(folder))
    images = [Path(folder, name) for name in names if name.lower().endswith(IMAGE_SUFFIXES)]
    if not images:
        return {}
    paths = [Path(folder, name) for name in names]
    sources = {path.stem: path for path in paths if is_source(path)}
    if not sources:
        return {}
    pairs: dict[Path, list[Pair]] = {}
    for image in join_sequences(workspace, map(Input, images)):
        if source := sources.get(image.stem):
            for path in (*image.files, source):
                pairs.setdefault(path, []).append((image.path, source))
    return pairs


def _check(workspace: Workspace, pair: Pair) -> Finding | None:
    image, source = pair
    config = workspace.config(image)
    # Settings, a source or an image that cannot be read are for other checks to report.
    with suppress(PxlError):
        tables = [table for table in tables_taking(image, config) if table.takes(source, config)]
        if tables:
            return _compare(workspace, image, source, tables)
    return None


def _compare(workspace: Workspace, image: Path, source: Path, tables: list[SourceTable]) -> Finding | None:
    from pxl.services.source_match import difference
    from pxl.services.sprite_sets import sprites_of

    asset = load(workspace, source)
    options = options_for(workspace, image, ImageOptions())
    if has_error(asset.findings):
        return None
    part = sprites_of(asset)
    if not part.sprites:
        return None
    try:
        fault = difference(workspace, image, options, source, part, tables)
    except PxlError as error:
        fault = PxlError(f"this cannot be compared with {source}: {error.message}", error.suggestion)
    return replace(fault.finding(Span.of_file(image)), rule="stale_source") if fault else None
