"""What an edit changes in `pxl.toml`: how an image is cut, and the names of tokens that were renamed."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pxl.diagnostics import PxlError, Remark, json_path, listed, quoted
from pxl.semantics.palette import Palette
from pxl.semantics.parts import SECOND_RAMP
from pxl.services.edit.draft import Draft
from pxl.workspace.discovery import ART_SUFFIXES, escape_glob, is_inside, walk
from pxl.workspace.image_options import LAYER_KEYS, ImageOptions
from pxl.workspace.label_files import identity
from pxl.workspace.loader import load
from pxl.workspace.project_art import SourceTable
from pxl.workspace.settings import FILE_NAME, FIRST_SETTINGS, Config

_CUTTING = ("grid", "margin", "spacing", "split", "key", "pixel_size")


def keep_cutting(draft: Draft, images: Sequence[Path], options: ImageOptions) -> None:
    """Labels belong to the frames as they were cut, so the flags that cut them go into the settings."""
    cutting = {key: getattr(options, key) for key in _CUTTING if getattr(options, key) is not None}
    cutting |= {key: list(getattr(options, key)) for key in LAYER_KEYS if getattr(options, key)}

    def cut_otherwise() -> list[Path]:
        return [path for path in images if not cutting.items() <= draft.workspace.config(path).artwork(path).items()]

    by_root: dict[Path, list[Path]] = {}
    for path in cut_otherwise():
        root = draft.workspace.config(path).root
        by_root.setdefault(root or (Path() if not path.anchor and is_inside(path, Path()) else path.parent), []).append(
            path
        )
    for root, paths in by_root.items():
        from pxl.workspace.settings_edits import with_tables

        patterns = [escape_glob(json_path(os.path.relpath(path, root))) for path in paths]
        config = draft.workspace.config(paths[0])
        text = config.source.text if config.root else FIRST_SETTINGS
        draft.write(root / FILE_NAME, with_tables(text, "artwork", patterns, cutting))
    if by_root and (left := cut_otherwise()):
        message = f"a later [artwork] table of {FILE_NAME} cuts {left[0]} in another way"
        raise PxlError(message, "move the table that names only this image below it")


def follow_rename(draft: Draft, edited: Collection[Path], old: str, new: str) -> None:
    """Variants and `required_tokens` that name the token in the edited files get its new name.

    A table may cover other art too. A variant then names both tokens; where that would change other art, the edit is
    refused.
    """
    from pxl.workspace.settings_edits import with_token_renamed

    config = draft.workspace.config(next(iter(edited)))
    text, own = config.source.text, set(map(identity, edited))
    for keys, takes in _tables_naming(config, old):
        if not any(map(takes, edited)):
            continue
        art = walk(config.root or Path(), ART_SUFFIXES, [], draft.workspace.is_output, draft.workspace.files)
        others = _tokens_in(draft, [path for path in art if identity(path) not in own and takes(path)])
        # Other art would fail `required_tokens` with its old name, or be dyed by a variant for having the new one.
        name = old if keys[0] == "artwork" else new
        if name in others:
            message = f"[{keys[0]}.{quoted(keys[1])}] names {quoted(old)}, and covers other art that has {quoted(name)}"
            raise PxlError(f"{message}, so nothing was changed", "give this art a table of its own first")
        text = with_token_renamed(text, keys, old, new, keeps_old=old in others)
    if text != config.source.text:
        draft.write(Path(config.source.name), text)


def note_parted(draft: Draft, edited: Collection[Path], old: str, palette: Palette) -> None:
    """`shirt` dyes `shirt-2` too. After a rename of either, a variant dyes only one of them."""
    part = re.sub(SECOND_RAMP + "$", "", old)
    others = [name for name in palette.colors if re.fullmatch(re.escape(part) + SECOND_RAMP, name)]
    left_out = others if part == old else [old]
    for (group, name), takes in _tables_naming(draft.saved.config(next(iter(edited))), part):
        if left_out and group == "variants" and any(map(takes, edited)):
            text = f"the variant {quoted(name)} dyed {listed(left_out)} as {quoted(part)}, and no longer does"
            draft.remarks.append(Remark(text, "warning"))


def check_unnamed(draft: Draft, edited: Collection[Path], token: str) -> None:
    """A merge would leave a table that names the token without its pixels."""
    for keys, takes in _tables_naming(draft.workspace.config(next(iter(edited))), token):
        if any(map(takes, edited)):
            message = f"[{keys[0]}.{quoted(keys[1])}] in {FILE_NAME} names {quoted(token)}, so nothing was changed"
            raise PxlError(message, "name the other token there first")


def note_renamed(draft: Draft, edited: Collection[Path], tokens: Collection[str]) -> None:
    """A correction says that these tokens were misnamed, so a table that names one is not meant for its pixels."""
    config = draft.workspace.config(next(iter(edited)))
    named = []
    for token in dict.fromkeys(tokens):
        if any(takes(path) for _, takes in _tables_naming(config, token) for path in edited):
            named.append(token)
    if named:
        text = f"{config.source.name} names {listed(named)}, which this art no longer has"
        draft.remarks.append(Remark(text, "warning"))


def _tables_naming(config: Config, token: str) -> Iterator[tuple[tuple[str, str], Callable[[Path], bool]]]:
    """The keys of each table, and whether it covers a file."""
    for pattern, table in config.get("artwork", default={}).items():
        if token in table.get("required_tokens", ()):
            yield ("artwork", pattern), lambda path, pattern=pattern: config.matches(path, [pattern])  # type: ignore[misc]
    for name, table in config.get("variants", default={}).items():
        if token in (*table.get("set", ()), *table.get("tokens", ())):
            sources = SourceTable((), table.get("sources", ["**"]), table.get("exclude", []))
            yield ("variants", name), lambda path, sources=sources: sources.takes(path, config)  # type: ignore[misc]


def _tokens_in(draft: Draft, paths: Sequence[Path]) -> set[str]:
    tokens: set[str] = set()
    for path in paths:
        with suppress(PxlError):  # The build reports a file that cannot be read.
            tokens.update(name for drawing in load(draft.workspace, path).drawings for name in drawing.palette.colors)
    return tokens
