"""Names that an atlas would hold twice, which stop a build. Only files whose names are alike are read."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, json_path
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_source, walk
from pxl.workspace.loader import load
from pxl.workspace.maps import art_with_map
from pxl.workspace.project_art import SourceTable, source_tables
from pxl.workspace.sequences import frame_number, join_sequences
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace

# A project with none of these may only be there to be checked, and is then never packed into its one atlas.
_SIGNS_OF_BUILDING = [("atlases",), ("defaults",), ("variants",), ("companions",), ("export",), ("project", "name")]
# This finds each `name` field without parsing. Its first group is set if the name is a palette's.
_NAME_IN_SOURCE = re.compile(r"""(palette["'],\s*)?["']?\bname["']?\s*:\s*["']([^"'\n]*)""")


def name_clashes(workspace: Workspace, config: Config, checked: Sequence[Path]) -> Iterator[Finding]:
    """Yield the clashes of names that one of the checked files may take part in."""
    is_built = any(config.get(*keys) for keys in _SIGNS_OF_BUILDING)
    if not checked or not is_built:
        return
    checked_paths = set(map(os.path.abspath, checked))
    checked_folders = set(map(os.path.dirname, checked_paths))
    found = list(walk(config.src, ART_SUFFIXES, [], workspace.is_output, workspace.files))
    sources = {path.with_suffix("") for path in found if is_source(path)}
    # The build may make a variant's recoloured example again under the same name, and that is no clash.
    variants = config.get("variants", default={}).values()
    example_pairs = [variant["like"] for variant in variants if "like" in variant]
    examples = [(config.root or Path()) / recolored for _, recolored in example_pairs]
    art = [path for path in found if path not in examples]
    stems_of = cache(partial(_stems, workspace, config))
    *atlas_tables, _animations_table = source_tables(config)
    for table in atlas_tables:
        # If sprites are named by their paths, only files of the same folder can clash.
        is_named_by_path = config.get(*table.keys, "names") == "path"
        by_stem: dict[object, list[Path]] = {}
        for path in art:
            folder = os.path.dirname(os.path.abspath(path)) if is_named_by_path else None
            if folder is None or folder in checked_folders:
                for stem in stems_of(path):
                    by_stem.setdefault((folder, stem), []).append(path)
        suspects: set[Path] = set()
        for group in by_stem.values():
            involves_checked = len(group) > 1 and checked_paths.intersection(map(os.path.abspath, group))
            if involves_checked and len({_artwork_key(path, sources) for path in group}) > 1:
                suspects.update(
                    path for path in group if table.takes(path, config) and not art_with_map(workspace, path)
                )
        if len(suspects) > 1:
            with suppress(PxlError):  # The settings and the art get their own findings.
                yield from _clashes(workspace, config, table, sorted(suspects, key=json_path))


def _stems(workspace: Workspace, config: Config, path: Path) -> set[str]:
    """The names that a file may give to an atlas, without a frame's number or a variant's name."""
    names = [path.stem, *config.artwork(path).get("animations", ())]
    if is_source(path):
        with suppress(PxlError):
            names += [name for palette, name in _NAME_IN_SOURCE.findall(workspace.files.text(path)) if not palette]
    for variant in config.get("variants", default={}):
        names = [name.removesuffix(f"_{variant}") for name in names]
    return {re.sub(r"[-_. ]*[0-9]+$", "", name) or path.parent.name for name in names}


def _artwork_key(path: Path, sources: set[Path]) -> object:
    """Return a key that is the same for the numbered frames of an animation, and for an image and its source."""
    numbered = frame_number(path)
    base = path.parent / (numbered.stem if numbered else path.stem)
    return base if base in sources else (base, path.suffix, bool(numbered))


def _clashes(workspace: Workspace, config: Config, table: SourceTable, paths: Sequence[Path]) -> list[Finding]:
    """Join these files into an atlas as the build would, and return the problems that this finds."""
    from pxl.services.build.products import SizedAsset, join_assets, with_atlas_names
    from pxl.services.build.targets import AtlasTarget, targets
    from pxl.services.sprite_sets import sprites_of

    target = next(target for target in targets(config) if isinstance(target, AtlasTarget) and target.table == table)
    variants = {name: SourceTable.of(config, "variants", name) for name in config.get("variants", default={})}
    inputs = join_sequences(workspace, map(Input, paths))
    sprite_sets = {file: sprites_of(load(workspace, file.path, analyze=False)) for file in inputs}
    sources = {
        file.path.with_suffix("")
        for file, sprite_set in sprite_sets.items()
        if is_source(file.path) and sprite_set.sprites
    }
    assets = []
    for file, sprite_set in sprite_sets.items():
        if not is_source(file.path) and file.path.parent / file.stem in sources:
            continue  # The build takes an image's source in place of the image.
        if file.frames:
            sprite_set = sprite_set.only({frame.stem for frame in file.frames if frame in paths})
        copies = {name: sprite_set for name, variant in variants.items() if variant.takes(file.path, config)}
        assets.append(SizedAsset(json_path(os.path.relpath(file.path, config.src)), file, sprite_set, copies))
    problems: list[Finding] = []
    join_assets(target, with_atlas_names(target, assets), problems)
    return problems
