"""Settings that apply to nothing, and those that would stop a build."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING

from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, PxlError, Span, json_path, quoted
from pxl.rules.artwork import Requirements
from pxl.workspace.discovery import Input, is_label_file, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import read_image
from pxl.workspace.loader import load
from pxl.workspace.maps import art_with_map, map_of
from pxl.workspace.project_art import SourceTable, source_tables, tables_taking
from pxl.workspace.sequences import join_sequences
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pxl.services.build.variants import Variant

_DEMANDS = frozenset({"palette", *(field.name for field in fields(Requirements))})


def unmatched_settings(workspace: Workspace, config: Config, files: Sequence[Path]) -> Iterator[Finding]:
    """Compare the settings with `files`, which are all those of the project."""
    files = [path for path in files if not is_label_file(path)]
    art = [path for path in files if not art_with_map(workspace, path)]  # Companion maps are left out.
    for key, glob in config.unused_globs(files):
        table = config.get("artwork", key)
        is_demand = not table.get("inferred") and not _DEMANDS.isdisjoint(table)
        message = f"in [artwork], {quoted(glob)} names no image"
        advice = "rename it with its art, or delete it"
        span = config.span_of("artwork", key)
        yield Finding("lost_palette", span, message, advice, is_note=not is_demand, about=(glob,))
    for table in source_tables(config):
        yield from _unmatched_sources(config, table, art)
    try:
        if config.get("companions"):
            yield from _unmatched_companions(workspace, config, art)
        if config.get("variants"):
            from pxl.services.build.variants import read_variants

            for variant in read_variants(config, workspace, set()):
                yield from _unmatched_sources(config, variant.table, art)
                yield from _unknown_subjects(workspace, config, variant, art)
    except PxlError as error:
        yield error.finding(Span.of_file(config.source.name))


def _unmatched_companions(workspace: Workspace, config: Config, art: Sequence[Path]) -> Iterator[Finding]:
    """Report companions that match no art, or whose mask names a part that no art has."""
    from pxl.services.build.companions import read_companions, unknown_parts, unused_suffix

    for companion in read_companions(config):
        yield from _unmatched_sources(config, companion.table, art)
        yield from unused_suffix(workspace, config, companion, art)
        tokens: set[str] = set()
        for path in art if companion.mask else ():
            if companion.table.takes(path, config) and tables_taking(path, config):
                with suppress(PxlError):  # The file gets its own finding.
                    for drawing in load(workspace, path).drawings:
                        tokens.update(token.name for token in drawing.tokens)
                if tokens and not any(unknown_parts(config, companion, tokens)):
                    break  # Every part has been seen, so no more files need be read.
        yield from unknown_parts(config, companion, tokens)


def misfit_maps(workspace: Workspace, paths: Iterable[Path]) -> Iterator[Finding]:
    """Report companion maps, such as normal maps, that do not fit their art. A path may name either of the two."""
    with_maps = [path for path in paths if workspace.config(path).get("companions")]
    art: list[Path] = []
    for path in with_maps:
        art += art_with_map(workspace, path) or [path]
    for art_input in join_sequences(workspace, map(Input, dict.fromkeys(art))):
        from pxl.services.build.companions import read_companions, read_maps

        config = workspace.config(art_input.path)
        with suppress(PxlError):  # The settings and the art get their own findings.
            for companion in read_companions(config):
                if not (companion.suffix and companion.table.takes(art_input.path, config)):
                    continue
                if any(map_of(workspace, file, companion.suffix) for file in art_input.files):
                    asset = load(workspace, art_input.path, analyze=False)
                    try:
                        read_maps(workspace, asset, companion.suffix)
                    except PxlError as error:
                        yield error.finding(Span.of_file(art_input.path))


def _unmatched_sources(config: Config, table: SourceTable, art: Sequence[Path]) -> Iterator[Finding]:
    for glob in config.get(*table.keys, "sources", default=[]):
        if not any(config.matches(path, [glob]) for path in art):
            message = f"in {table}, no art matches {quoted(glob)}"
            advice = "globs count from the source folder"
            yield Finding("unknown_field", config.span_of(*table.keys, "sources"), message, advice, about=(glob,))


def _unknown_subjects(workspace: Workspace, config: Config, variant: "Variant", art: Sequence[Path]) -> list[Finding]:
    """Report the parts and colours that the variant names and no art has. Reading stops once all have been seen."""
    from pxl.services.build.variants import recolored, unknown_subject

    missing = variant.subjects
    tokens: dict[str, RGBA] = {}
    for path in art:
        if missing and variant.table.takes(path, config):
            with suppress(PxlError):  # The file gets its own finding.
                asset = load(workspace, path)
                found = recolored(workspace, asset, variant).found if asset.drawings else []
                missing = [subject for subject in missing if subject not in found]
                tokens |= {token.name: token.color for drawing in asset.drawings for token in drawing.tokens}
    return [unknown_subject(config, variant, subject, tokens) for subject in missing if tokens]


def broken_animations(workspace: Workspace, paths: Iterable[Path], options: ImageOptions) -> Iterator[Finding]:
    """Load each animation whole, and report what stops that. The rules read one file at a time, and would miss it."""
    images = [Input(path) for path in paths if not is_source(path)]
    for art_input in join_sequences(workspace, images, options):
        config = workspace.config(art_input.path)
        settings = config.artwork(art_input.path)
        try:
            if art_input.frames:
                read_image(workspace, art_input.path, options)
            elif "animations" in settings or "duration" in settings:
                asset = load(workspace, art_input.path, options, analyze=False)
                if settings.get("animations") and not asset.layout.cells:
                    message = f"these animations are not made, as {art_input.path} is not cut into cells"
                    span = config.span_of_artwork(art_input.path, "animations")
                    yield Finding("unknown_field", span, message, 'give it a grid, as in grid = "16x16"')
        except PxlError as error:
            finding = error.finding(Span.of_file(art_input.path))
            is_misfit = finding.rule == "invalid_value" and Path(finding.file) in art_input.frames
            if is_misfit and config.root:  # `--accept` needs the glob to set `sequence = false` for these files.
                finding = replace(finding, about=(_glob_of(art_input.frames, config),))
            yield finding


def is_broken_sequence(finding: Finding) -> bool:
    """Return whether the finding is about numbered files that make no animation. Its `about` holds their glob."""
    return finding.rule == "invalid_value" and bool(finding.about)


def _glob_of(frames: Sequence[Path], config: Config) -> str:
    """Return a glob, counted from the project's root, for these numbered files, such as `art/run_[0-9]*.png`."""
    first = json_path(os.path.relpath(frames[0].with_suffix(""), config.root))
    before_number = re.sub(r"[0-9]+[^0-9]*$", "", first)
    return f"{escape(before_number)}[0-9]*{frames[0].suffix}"
