"""The rule `stale_source`: what a build would find on comparing an image with the source beside it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Span, has_error
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.loader import load
from pxl.workspace.project_art import tables_taking
from pxl.workspace.sequences import join_sequences
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

Pair = tuple[Path, Path]  # An image, and its source.
_PAIRS_WORTH_WORKERS = 100


def stale_sources(workspace: Workspace, paths: Iterable[Path], jobs: int | None) -> Iterator[Finding]:
    """Compare each of these images with the source beside it, and each of these sources with its images."""
    pairs_in = cache(partial(_pairs_in, workspace))
    pairs: list[Pair] = []
    for path in paths:
        if workspace.config(path).root:
            pairs += pairs_in(os.path.dirname(path)).get(path, [])
    pairs = list(dict.fromkeys(pairs))
    findings = parallel_map(partial(_stale_source, workspace), pairs, jobs, items_per_worker=_PAIRS_WORTH_WORKERS)
    return filter(None, findings)


def _pairs_in(workspace: Workspace, folder: str) -> dict[Path, list[Pair]]:
    """Return the pairs that each file of the folder is in. `run_1.png` and `run_2.png` pair with `run.pxl`."""
    names = workspace.files.file_names(Path(folder))
    images = [Input(Path(folder, name)) for name in names if name.lower().endswith(IMAGE_SUFFIXES)]
    if not images:
        return {}
    sources = {path.stem: path for path in map(Path(folder).joinpath, names) if is_source(path)}
    if not sources:
        return {}
    pairs: dict[Path, list[Pair]] = {}
    for image in join_sequences(workspace, images):
        if source := sources.get(image.stem):
            for path in (*image.files, source):
                pairs.setdefault(path, []).append((image.path, source))
    return pairs


def _stale_source(workspace: Workspace, pair: Pair) -> Finding | None:
    """Return a finding if the build takes both the image and its source, and they differ."""
    from pxl.services.source_match import difference
    from pxl.services.sprite_sets import sprites_of

    image, source = pair
    config = workspace.config(image)
    try:
        tables = [table for table in tables_taking(image, config) if table.takes(source, config)]
        if not tables:
            return None
        asset = load(workspace, source)
        options = options_for(workspace, image, ImageOptions())
        if has_error(asset.findings):
            return None
        sprite_set = sprites_of(asset)
    except PxlError:  # Other checks report settings or a source that cannot be read.
        return None
    if not sprite_set.sprites:  # The source holds only a palette.
        return None
    try:
        fault = difference(workspace, image, options, source, sprite_set, tables)
    except PxlError as error:
        fault = PxlError(f"this cannot be compared with {source}: {error.message}", error.suggestion)
    return replace(fault.finding(Span.of_file(image)), rule="stale_source") if fault else None
