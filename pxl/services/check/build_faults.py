"""Settings that apply to nothing, and whatever would stop a build. The art is read only as far as that needs."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache, partial
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING

from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, PxlError, Span, has_error, json_path, quoted
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.rules.artwork import Requirements
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_label_file, is_source, path_from, walk
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for, read_image
from pxl.workspace.loader import load
from pxl.workspace.maps import art_with_map, map_of
from pxl.workspace.project_art import SourceTable, source_tables, tables_taking
from pxl.workspace.sequences import frame_number, join_sequences
from pxl.workspace.settings import Config
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pxl.services.build.variants import Variant

_DEMANDS = frozenset({"palette", *(field.name for field in fields(Requirements))})
# A project with none of these settings may be used only for checking, so its default atlas may never be built.
_SIGNS_OF_BUILDING = [("atlases",), ("defaults",), ("variants",), ("companions",), ("export",), ("project", "name")]
# This finds each `name` field without parsing. Its first group is set if the name is a palette's.
_NAME_IN_SOURCE = re.compile(r"""(palette["'],\s*)?["']?\bname["']?\s*:\s*["']([^"'\n]*)""")
Pair = tuple[Path, Path]  # An image, and its source.
_PAIRS_PER_WORKER = 100


def is_companion_map(workspace: Workspace, path: Path) -> bool:
    return bool(art_with_map(workspace, path))


def unmatched_settings(workspace: Workspace, config: Config, files: Sequence[Path]) -> Iterator[Finding]:
    """Compare the settings with `files`, which are all those of the project."""
    files = [path for path in files if not is_label_file(path)]
    art = [path for path in files if not is_companion_map(workspace, path)]
    for key, glob in config.unused_globs(files):
        table = config.get("artwork", key)
        is_guessed = table.get("inferred")  # pxl guessed such a table from the art, so nobody demanded it.
        is_demand = any(setting in _DEMANDS for setting in table) and not is_guessed
        message = f"in [artwork], {quoted(glob)} names no image"
        advice = "rename it with its art, or delete it"
        span = config.span_of("artwork", key)
        rule = "lost_palette" if "palette" in table else "missing_art"
        yield Finding(rule, span, message, advice, is_note=not is_demand, about=(glob,))
    for table in source_tables(config):
        yield from _unmatched_sources(config, table, art)
    try:
        if config.get("companions"):
            yield from _unmatched_companions(workspace, config, art)
        if config.get("variants"):
            from pxl.services.build.variants import read_variants

            for variant in read_variants(config, workspace, needs=set()):
                yield from _unmatched_sources(config, variant.table, art)
                yield from _unknown_subjects(workspace, config, variant, art)
    except PxlError as error:
        yield error.finding(Span.of_file(config.source.name))


def unused_label_files(workspace: Workspace, paths: Iterable[Path]) -> Iterator[Finding]:
    """Report each of these label files whose images are all gone, unless renamed images or a swap still use it."""
    label_files = workspace.label_files
    for path in dict.fromkeys(paths):
        listed_images = label_files.mentions(path.parent).get(path, [])
        if any(map(workspace.files.is_file, listed_images)) or label_files.swaps_of(path):
            continue
        with suppress(PxlError):  # A damaged label file gets its own finding.
            character = workspace.characters(ImageOptions()).labelled_by(label_files.open(path))
            renamed_images = character.images  # All the listed images are gone, so these have other names.
            if not renamed_images:
                message = "none of the images that this file labels exists"
                yield Finding("missing_art", Span.of_file(path), message, "move it to them, or delete it", is_note=True)


def _unmatched_companions(workspace: Workspace, config: Config, art: Sequence[Path]) -> Iterator[Finding]:
    """Report companions that match no art, or whose mask names a part that no art has."""
    from pxl.services.build.companions import read_companions, unknown_parts, unused_suffix

    for companion in read_companions(config):
        yield from _unmatched_sources(config, companion.table, art)
        yield from unused_suffix(workspace, config, companion, art)
        if not companion.mask:
            continue
        tokens: set[str] = set()
        art_of_companion = (path for path in art if companion.table.takes(path, config))
        for path in art_of_companion:
            is_built = bool(tables_taking(path, config))
            if is_built:
                with suppress(PxlError):  # The file gets its own finding.
                    for drawing in load(workspace, path).drawings:
                        tokens.update(token.name for token in drawing.tokens)
                if tokens and not any(unknown_parts(config, companion, tokens)):
                    break  # Every part has been seen, so no more files need be read.
        yield from unknown_parts(config, companion, tokens)


def misfit_maps(workspace: Workspace, paths: Iterable[Path]) -> Iterator[Finding]:
    """Report companion maps, such as normal maps, that do not fit their art. A path may name either of the two."""
    art: list[Path] = []
    for path in paths:
        if workspace.config(path).get("companions"):
            owners_of_map = art_with_map(workspace, path)  # This is empty unless the path is a companion map.
            art += owners_of_map or [path]
    for art_input in join_sequences(workspace, map(Input, dict.fromkeys(art))):
        from pxl.services.build.companions import read_companions, read_maps

        config = workspace.config(art_input.path)
        with suppress(PxlError):  # The settings and the art get their own findings.
            for companion in read_companions(config):
                if not companion.suffix or not companion.table.takes(art_input.path, config):
                    continue
                if any(map_of(workspace, file, companion.suffix) for file in art_input.files):
                    asset = load(workspace, art_input.path, analyze=False)
                    try:
                        read_maps(workspace, asset, companion.suffix)  # This raises if a map does not fit.
                    except PxlError as error:
                        yield error.finding(Span.of_file(art_input.path))


def _unmatched_sources(config: Config, table: SourceTable, art: Sequence[Path]) -> Iterator[Finding]:
    for glob in config.get(*table.key_path, "sources", default=[]):
        if not any(config.matches(path, [glob]) for path in art):
            message = f"in {table}, no art matches {quoted(glob)}"
            advice = "globs count from the source folder"
            yield Finding("unknown_field", config.span_of(*table.key_path, "sources"), message, advice, about=(glob,))


def _unknown_subjects(workspace: Workspace, config: Config, variant: "Variant", art: Sequence[Path]) -> list[Finding]:
    """Report the variant's parts and colours that occur in no art. Reading stops once all have been seen."""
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
    if not tokens:  # No art could be read, so nothing is known to be missing.
        return []
    return [unknown_subject(config, variant, subject, tokens) for subject in missing]


def broken_animations(workspace: Workspace, paths: Iterable[Path], options: ImageOptions) -> Iterator[Finding]:
    """Report each animation that fails to load as a whole. The rules miss this, as they read one file at a time."""
    images = [Input(path) for path in paths if not is_source(path)]
    for art_input in join_sequences(workspace, images, options):
        config = workspace.config(art_input.path)
        settings = config.artwork(art_input.path)
        try:
            if art_input.frames:  # It is a sequence, and reading it raises if its files do not fit together.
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
    first = json_path(path_from(config.root or Path(), frames[0].with_suffix("")))
    before_number = re.sub(r"[0-9]+[^0-9]*$", "", first)  # Remove the last number and all that follows it.
    return f"{escape(before_number)}[0-9]*{frames[0].suffix}"


def name_clashes(workspace: Workspace, config: Config, checked: Sequence[Path]) -> Iterator[Finding]:
    """Report names that an atlas would hold twice. Only files whose names resemble a checked file's are loaded."""
    is_built = any(config.get(*keys) for keys in _SIGNS_OF_BUILDING)
    if not checked or not is_built:
        return
    checked_paths = set(map(os.path.abspath, checked))
    checked_folders = set(map(os.path.dirname, checked_paths))
    found = list(walk(config.src, ART_SUFFIXES, findings=[], skips=workspace.is_output, files=workspace.files))
    source_bases = {path.with_suffix("") for path in found if is_source(path)}
    # The variant `red` may make `hero_red`, which is also the name of its example. That is not a clash.
    variants = config.get("variants", default={}).values()
    example_pairs = [variant["like"] for variant in variants if "like" in variant]
    examples = [(config.root or Path()) / recolored for _, recolored in example_pairs]
    art = [path for path in found if path not in examples]
    stems_of = cache(partial(_stems, workspace, config))
    *atlas_tables, _animations_table = source_tables(config)
    for table in atlas_tables:
        # If sprites are named by their paths, only files of the same folder can clash.
        is_named_by_path = config.get(*table.key_path, "names") == "path"
        by_folder_and_stem: dict[object, list[Path]] = {}
        for path in art:
            folder = os.path.dirname(os.path.abspath(path)) if is_named_by_path else None
            if not is_named_by_path or folder in checked_folders:
                for stem in stems_of(path):
                    by_folder_and_stem.setdefault((folder, stem), []).append(path)
        alike: set[Path] = set()
        for group in by_folder_and_stem.values():
            if len(group) > 1 and any(os.path.abspath(path) in checked_paths for path in group):
                distinct_assets = {_asset_id(path, source_bases) for path in group}
                if len(distinct_assets) > 1:
                    alike.update(group)
        suspects = [path for path in alike if table.takes(path, config) and not is_companion_map(workspace, path)]
        if len(suspects) > 1:
            with suppress(PxlError):  # The settings and the art get their own findings.
                yield from _clashes(workspace, config, table, sorted(suspects, key=json_path))


def _stems(workspace: Workspace, config: Config, path: Path) -> set[str]:
    """Return the names that the file's sprites may have in an atlas, without frame numbers or variants' names."""
    names = [path.stem, *config.artwork(path).get("animations", ())]
    if is_source(path):
        with suppress(PxlError):
            matches = _NAME_IN_SOURCE.findall(workspace.files.text(path))
            names += [name for is_palette, name in matches if not is_palette]
    for variant in config.get("variants", default={}):
        names = [name.removesuffix(f"_{variant}") for name in names]
    # A name that is only a number, as in `walk/1.png`, is replaced by the name of the folder.
    return {re.sub(r"[-_. ]*[0-9]+$", "", name) or path.parent.name for name in names}


def _asset_id(path: Path, source_bases: set[Path]) -> object:
    """Return a value that is the same for the numbered frames of an animation, and for an image and its source."""
    numbered = frame_number(path)
    base = path.parent / (numbered.stem if numbered else path.stem)  # The path without its number and suffix.
    return base if base in source_bases else (base, path.suffix, bool(numbered))


def _clashes(workspace: Workspace, config: Config, table: SourceTable, paths: Sequence[Path]) -> list[Finding]:
    """Join these files into an atlas as the build would, and return the problems that this finds."""
    from pxl.services.build.products import SizedAsset, join_assets, with_atlas_names
    from pxl.services.build.targets import AtlasTarget, targets
    from pxl.services.sprite_sets import sprites_of

    target = next(target for target in targets(config) if isinstance(target, AtlasTarget) and target.table == table)
    variant_tables = {name: SourceTable.of(config, "variants", name) for name in config.get("variants", default={})}
    inputs = join_sequences(workspace, map(Input, paths))
    sprite_sets = {file: sprites_of(load(workspace, file.path, analyze=False)) for file in inputs}
    source_bases = {
        file.path.with_suffix("")
        for file, sprite_set in sprite_sets.items()
        if is_source(file.path) and sprite_set.sprites
    }
    assets = []
    for file, sprite_set in sprite_sets.items():
        if not is_source(file.path) and file.path.parent / file.stem in source_bases:
            continue  # The build takes an image's source in place of the image.
        if file.frames:  # Of a sequence, keep only the frames that are among `paths`.
            sprite_set = sprite_set.only({frame.stem for frame in file.frames if frame in paths})
        # Only names matter here, so each variant is given the original sprites.
        variants = {name: sprite_set for name, variant in variant_tables.items() if variant.takes(file.path, config)}
        assets.append(SizedAsset(json_path(path_from(config.src, file.path)), file, sprite_set, variants))
    problems: list[Finding] = []
    join_assets(target, with_atlas_names(target, assets), problems)
    return problems


def stale_sources(workspace: Workspace, paths: Iterable[Path], jobs: int | None) -> Iterator[Finding]:
    """Compare each of these images with the source beside it, and each of these sources with its images."""
    scan_folder = cache(lambda folder: _pairs_by_file(workspace, folder))
    pairs: list[Pair] = []
    for path in paths:
        if workspace.config(path).root:  # A file outside any project is never built.
            pairs_by_file = scan_folder(os.path.dirname(path))
            pairs += pairs_by_file.get(path, [])
    pairs = list(dict.fromkeys(pairs))
    findings = parallel_map(partial(_stale_source, workspace), pairs, jobs, items_per_worker=_PAIRS_PER_WORKER)
    return filter(None, findings)


def _pairs_by_file(workspace: Workspace, folder: str) -> dict[Path, list[Pair]]:
    """Return the pairs that each file of the folder is in. `run_1.png` and `run_2.png` pair with `run.pxl`."""
    names = workspace.files.file_names(Path(folder))
    images = [Input(Path(folder, name)) for name in names if name.lower().endswith(IMAGE_SUFFIXES)]
    if not images:
        return {}
    paths = [Path(folder, name) for name in names]
    sources = {path.stem: path for path in paths if is_source(path)}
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
