"""What an edit changes in `pxl.toml`: how an image is cut, and the names of tokens that were renamed."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import PxlError, json_path, listed, quoted
from pxl.semantics.palette import Palette
from pxl.semantics.parts import SECOND_RAMP
from pxl.services.edit.draft import Draft
from pxl.workspace.discovery import ART_SUFFIXES, escape_glob, is_inside, walk
from pxl.workspace.image_options import LAYER_KEYS, ImageOptions
from pxl.workspace.label_files import path_key
from pxl.workspace.loader import load
from pxl.workspace.project_art import SourceTable
from pxl.workspace.settings import FILE_NAME, FIRST_SETTINGS, Config
from pxl.workspace.workspace import Workspace

_CUTTING_KEYS = ("grid", "margin", "spacing", "split", "key", "pixel_size")


def save_cutting_flags(draft: Draft, images: Sequence[Path], options: ImageOptions) -> None:
    """Save in pxl.toml the flags that cut these images into frames, as labels fit only frames that are cut that way."""
    flags = {key: getattr(options, key) for key in _CUTTING_KEYS if getattr(options, key) is not None}
    flags |= {key: list(getattr(options, key)) for key in LAYER_KEYS if getattr(options, key)}

    def lacks_flags(image: Path) -> bool:
        settings = draft.workspace.config(image).artwork(image)
        return any(settings.get(key) != value for key, value in flags.items())

    images_by_root: dict[Path, list[Path]] = {}
    for image in filter(lacks_flags, images):
        # Outside a project, a settings file is begun in the current folder, or else beside the image.
        is_relative = not image.drive and not image.root
        is_below_current_folder = is_relative and is_inside(image, Path())
        new_root = Path() if is_below_current_folder else image.parent
        images_by_root.setdefault(draft.workspace.config(image).root or new_root, []).append(image)
    for root, paths in images_by_root.items():
        from pxl.workspace.settings_edits import with_tables

        patterns = [escape_glob(json_path(os.path.relpath(path, root))) for path in paths]
        config = draft.workspace.config(paths[0])
        text = config.source.text if config.root else FIRST_SETTINGS  # Outside a project there is no root.
        draft.write_all({root / FILE_NAME: with_tables(text, "artwork", patterns, flags)})
    # The draft now has the new settings, so an image can only lack the flags if another table overrides them.
    if overridden := next(filter(lacks_flags, images), None):
        message = f"a later [artwork] table of {FILE_NAME} cuts {overridden} in another way"
        raise PxlError(message, "move the table that names only this image below it")


class _Table(NamedTuple):
    """A table of the settings, such as `[variants.red]` or `[artwork."*.png"]`."""

    config: Config
    group: str
    name: str

    def __str__(self) -> str:
        return f"[{self.group}.{quoted(self.name)}]"

    def covers(self, path: Path) -> bool:
        if self.group == "artwork":
            return self.config.matches(path, [self.name])
        return SourceTable.of(self.config, "variants", self.name).takes(path, self.config)


def _tables_naming(workspace: Workspace, edited: Sequence[Path], token: str) -> list[_Table]:
    """Return the tables that name the token and cover any of the edited files."""
    config = workspace.config(edited[0])
    tables = []
    for pattern, artwork in config.get("artwork", default={}).items():
        if token in artwork.get("required_tokens", ()):
            tables.append(_Table(config, "artwork", pattern))
    for name, variant in config.get("variants", default={}).items():
        if token in variant.get("set", ()) or token in variant.get("tokens", ()):
            tables.append(_Table(config, "variants", name))
    return [table for table in tables if any(map(table.covers, edited))]


def rename_token(draft: Draft, edited: Sequence[Path], old: str, new: str) -> None:
    """Rename a token in the variants and `required_tokens` that cover the edited files.

    A variant that also covers other art with the old name gets both names. A rename that affects other art is refused.
    """
    from pxl.workspace.settings_edits import with_token_renamed

    for table in _tables_naming(draft.workspace, edited, old):
        other_tokens = _tokens_of_other_art(draft, table, edited)
        # Other art with the old name would lack a required token. Other art with the new name would be recoloured.
        requires_token = table.group == "artwork"  # Any other table is a variant, which recolours the token.
        clash = old if requires_token else new
        if clash in other_tokens:
            message = f"{table} names {quoted(old)}, and covers other art that has {quoted(clash)}"
            raise PxlError(f"{message}, so nothing was changed", "give this art a table of its own first")
        settings = draft.workspace.config(edited[0]).source  # It is read anew, since each pass changes its text.
        text = with_token_renamed(settings.text, (table.group, table.name), old, new, keeps_old=old in other_tokens)
        draft.write_all({Path(settings.name): text})


def _tokens_of_other_art(draft: Draft, table: _Table, edited: Sequence[Path]) -> set[str]:
    workspace = draft.workspace
    edited_keys = set(map(path_key, edited))
    tokens: set[str] = set()
    root = table.config.root or Path()
    for path in walk(root, ART_SUFFIXES, findings=[], skips=workspace.is_output, files=workspace.files):
        if path_key(path) not in edited_keys and table.covers(path):
            with suppress(PxlError):  # The build reports a file that cannot be read.
                tokens.update(name for drawing in load(workspace, path).drawings for name in drawing.palette.colors)
    return tokens


def warn_of_split_part(draft: Draft, edited: Sequence[Path], old: str, palette: Palette) -> None:
    """A variant that names `shirt` recolours `shirt-2` too. Warn if renaming the token `old` has ended that."""
    suffix_pattern = SECOND_RAMP  # It matches the suffix of any further ramp, such as "-2" or "-detail".
    part = re.sub(suffix_pattern + "$", "", old)
    ramps_of_part = [name for name in palette.colors if re.fullmatch(re.escape(part) + suffix_pattern, name)]
    # Renaming `shirt` parts it from all its other ramps. Renaming `shirt-2` parts only that ramp from `shirt`.
    left_out = ramps_of_part if old == part else [old]
    # The tables are read as they were saved, since the rename has changed them in the draft.
    for table in _tables_naming(draft.saved, edited, part):
        if left_out and table.group == "variants":
            variant = f"the variant {quoted(table.name)}"
            draft.warn(f"{variant} dyed {listed(left_out)} as {quoted(part)}, and no longer does")


def refuse_merge_if_named(draft: Draft, edited: Sequence[Path], token: str) -> None:
    """Refuse to merge a token away if a table names it, because that table would then have no pixels to apply to."""
    if tables := _tables_naming(draft.workspace, edited, token):
        message = f"{tables[0]} in {FILE_NAME} names {quoted(token)}, so nothing was changed"
        raise PxlError(message, "name the other token there first")


def warn_of_lost_tokens(draft: Draft, edited: Sequence[Path], tokens: Sequence[str]) -> None:
    """Warn if a table names a token that a correction removed. The table is kept, as it was meant for other pixels."""
    if named := [token for token in tokens if _tables_naming(draft.workspace, edited, token)]:
        settings_file = draft.workspace.config(edited[0]).source.name
        draft.warn(f"{settings_file} names {listed(named)}, which this art no longer has")
