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
from pxl.workspace.maps import art_of
from pxl.workspace.project_art import SourceTable, source_tables
from pxl.workspace.sequences import as_pieces, frame_number
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace

# A project with none of these may only be there to be checked, and is then never packed into its one atlas.
_SIGNS_OF_BUILDING = [("atlases",), ("defaults",), ("variants",), ("companions",), ("export",), ("project", "name")]
_NAME_IN_SOURCE = re.compile(r"""(palette["'],\s*)?["']?\bname["']?\s*:\s*["']([^"'\n]*)""")


def name_clashes(workspace: Workspace, config: Config, checked: Sequence[Path]) -> Iterator[Finding]:
    """Those that one of the checked files may have a part in."""
    if not (checked and any(config.get(*keys) for keys in _SIGNS_OF_BUILDING)):
        return
    variants = config.get("variants", default={})
    # A variant's recoloured example may be made anew under its own name.
    examples = [(config.root or Path()) / table["like"][1] for table in variants.values() if "like" in table]
    own = set(map(os.path.abspath, checked))
    folders = set(map(os.path.dirname, own))
    found = list(walk(config.src, ART_SUFFIXES, [], workspace.is_output, workspace.files))
    sources = {path.with_suffix("") for path in found if is_source(path)}
    stems_of = cache(partial(_stems, workspace, config))
    for table in source_tables(config)[:-1]:
        by_paths = config.get(*table.keys, "names") == "path"
        groups: dict[object, list[Path]] = {}
        for path in found:
            folder = os.path.dirname(os.path.abspath(path)) if by_paths else None
            if (folder is None or folder in folders) and path not in examples:
                for stem in stems_of(path):
                    groups.setdefault((folder, stem), []).append(path)
        suspects: set[Path] = set()
        for group in groups.values():
            is_concerned = len(group) > 1 and own.intersection(map(os.path.abspath, group))
            if is_concerned and len({_owner(path, sources) for path in group}) > 1:
                suspects.update(path for path in group if table.takes(path, config) and not art_of(workspace, path))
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


def _owner(path: Path, sources: set[Path]) -> object:
    """The same for files that differ only in their numbers, and for an image and the source beside it."""
    numbered = frame_number(path)
    piece = path.parent / (numbered[0] if numbered else path.stem)
    return piece if piece in sources else (piece, path.suffix, bool(numbered))


def _clashes(workspace: Workspace, config: Config, table: SourceTable, paths: Sequence[Path]) -> list[Finding]:
    """The build's own code joins these files."""
    from pxl.services.atlas_parts import part_of
    from pxl.services.build.products import Piece, joined_pieces, named
    from pxl.services.build.targets import AtlasTarget, targets

    target = next(target for target in targets(config) if isinstance(target, AtlasTarget) and target.table == table)
    variants = [SourceTable.of(config, "variants", name) for name in config.get("variants", default={})]
    inputs = as_pieces(workspace, map(Input, paths))
    parts = {piece: part_of(load(workspace, piece.path, analyze=False)) for piece in inputs}
    imported = {piece.path.with_suffix("") for piece, part in parts.items() if is_source(piece.path) and part.sprites}
    pieces = []
    for piece, part in parts.items():
        if is_source(piece.path) or piece.path.parent / piece.stem not in imported:
            taken = part.only({file.stem for file in piece.frames if file in paths}) if piece.frames else part
            copies = {variant.keys[1]: taken for variant in variants if variant.takes(piece.path, config)}
            pieces.append(Piece(json_path(os.path.relpath(piece.path, config.src)), piece, taken, copies))
    problems: list[Finding] = []
    joined_pieces(target, named(target, pieces), problems)
    return problems
