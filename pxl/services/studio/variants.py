"""Trying colours on a character, and keeping them as a variant in `pxl.toml`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pxl.color.css import parse_color
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, counted, json_path, listed, quoted
from pxl.formats.files import encoded_like
from pxl.services.build.variants import Variant, read_variants, recolored
from pxl.services.report import Output
from pxl.services.studio.open_character import OpenCharacter
from pxl.workspace.discovery import escape_glob, is_source, matches
from pxl.workspace.settings import Config
from pxl.workspace.settings_edits import with_tables
from pxl.workspace.subjects import subject_of, words_of
from pxl.workspace.workspace import Workspace

Recipe = dict[str, Any]  # A variant's table, without the keys that choose its files.


class NeedsConsent(PxlError):
    """The request would replace something. Its message is the question to ask."""


def variants_of(workspace: Workspace, character: OpenCharacter) -> dict[str, bool]:
    """Return the name of each of the project's variants, and whether it applies to this character."""
    config = workspace.config(character.path)
    variants = read_variants(config, workspace, needs=set())
    return {variant.name: any(variant.table.takes(file, config) for file in character.files) for variant in variants}


def recipe_of(config: Config, name: str | None, colors: Mapping[str, str]) -> Recipe:
    """Return the recipe of the variant `name`, with `colors` added to the colours that it sets."""
    table = config.get("variants", name, default={}) if name else {}
    recipe = {key: value for key, value in table.items() if key not in ("sources", "exclude")}
    if colors:
        recipe["set"] = recipe.get("set", {}) | {token: to_hex(parse_color(color)) for token, color in colors.items()}
    return recipe


def as_variant(workspace: Workspace, config: Config, recipe: Recipe) -> Variant:
    """Turn a recipe into a Variant, by reading it as if it were in the settings."""
    trial_config = replace(config, tables=config.tables | {"variants": {"being tried": recipe}})
    return next(read_variants(trial_config, workspace, needs=set()))


def recipe_to_keep(
    workspace: Workspace, character: OpenCharacter, name: str, based_on: str | None, colors: Mapping[str, str]
) -> Recipe:
    """Return the recipe to save as `name`: that of the variant `based_on`, with `colors` added.

    A copy under a new name leaves out the parts that this character lacks, because those would stop the build.
    """
    config = workspace.config(character.path)
    recipe = recipe_of(config, based_on, colors)
    if not recipe:
        return recipe
    variant = as_variant(workspace, config, recipe)
    found = {token for asset in character.assets for token in recolored(workspace, asset, variant).found}
    missing = [token for token in colors if token not in found]
    if missing:
        raise PxlError(f"this character has no {listed(missing)}")
    if name == based_on:
        return recipe
    applicable = {
        "set": {token: color for token, color in recipe.get("set", {}).items() if token in found},
        "tokens": [token for token in variant.tokens if token in found],
    }
    # A recipe lists `tokens` only to limit its `hue`. If none of them is left, the hue would turn every token.
    if variant.tokens and not applicable["tokens"]:
        del recipe["hue"]
    return {key: value for key, value in (recipe | applicable).items() if value not in ({}, [])}


def with_variant(
    workspace: Workspace,
    name: str,
    recipe: Recipe,
    files: Sequence[Path],
    other_art: set[Path],
    *,
    may_replace: bool,
    is_for_many: bool,
) -> Output:
    """Return the new pxl.toml, in which the variant follows `recipe` and gains `files`, but none of `other_art`."""
    if not re.fullmatch(r"\w[-\w]{0,63}", name):  # A name has at most 64 characters, and does not start with "-".
        raise PxlError(f"{quoted(name)} cannot be the name of a variant", 'use letters, digits and "-", as in red-team')
    if not recipe:
        raise PxlError("this variant would change nothing", "choose a colour for a part first")
    config = workspace.checked_config(files[0])
    assert config.root
    old_table = config.get("variants", name, default={})
    sources = old_table.get("sources", ["**"]) if old_table else []  # Without `sources`, a variant takes all files.
    if config.matches(files[0], old_table.get("exclude", [])):
        raise PxlError(f"the variant {quoted(name)} excludes this character", "choose another name")

    old_recipe = recipe_of(config, name, colors={})
    if old_table and recipe != old_recipe and not may_replace:
        affected = [path for path in other_art if config.matches(path, sources)]
        elsewhere = f", here and in {counted(len(affected), 'other file')}" if affected else ""
        raise NeedsConsent(f"There is a variant {quoted(name)} already. Replace its colours{elsewhere}?")

    changes = _table_changes(old_recipe, recipe)
    new_files = [file for file in files if not config.matches(file, sources)]
    if new_files:
        new_globs = _globs(new_files, other_art, config.root, is_for_many)
        changes = {"sources": [*sources, *new_globs]} | changes
    path = Path(config.source.name)
    text = with_tables(config.source.text, "variants", [name], changes)
    return Output(path, encoded_like(text, workspace.files.read(path)), "the variant")


def _table_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that turn the old table into the new one. A value of None removes its key."""
    changes: dict[str, Any] = {key: None for key in old if key not in new}
    for key, value in new.items():
        if isinstance(value, Mapping) and key in old:
            changes[key] = _table_changes(old[key], value)
        elif value != old.get(key):
            changes[key] = value
    return changes


def _globs(files: Sequence[Path], other_art: set[Path], root: Path, is_for_many: bool) -> list[str]:
    """Return the widest glob for each file that matches no other art, so that frames drawn later are matched too."""

    @cache
    def matches_other_art(glob: str) -> bool:
        return any(matches(glob, path, root) for path in other_art)

    globs = set()
    for file in files:
        candidates = []
        # A variant for one character must not match a shared folder, where other characters may be added later.
        if is_for_many:
            outermost_first = reversed(file.relative_to(root).parents)
            candidates += [_all_below(root / folder, root) for folder in outermost_first]
        candidates += _wide_globs(file, root)
        usable = (glob for glob in candidates if matches(glob, file, root) and not matches_other_art(glob))
        globs.add(next(usable, _glob_of(file, root)))
    return sorted(globs)


def _wide_globs(file: Path, root: Path) -> Iterator[str]:
    """Yield globs for an image's character, widest first: `elf/**`, `elf/elf_*`, `elf/elf_walk_[0-9]*.png`."""
    if is_source(file):
        return
    subject = subject_of(file, root)
    is_named_by_folder = not subject.words or subject.words == tuple(words_of(subject.folder.name))
    if subject.folder != root and is_named_by_folder:
        yield _all_below(subject.folder, root)
    # Match the character's name at the start of the stem, and the separator after it.
    name_pattern = "[-_. ]*".join(map(re.escape, subject.words))
    prefix = re.match(name_pattern + "[-_. ]", file.stem, re.IGNORECASE)
    if subject.words and prefix:
        yield f"{_glob_of(file.parent / prefix.group(), root)}*"
    if numbered := re.fullmatch(r"(?P<before_number>.*?[^0-9])[0-9]+", file.stem):
        yield f"{_glob_of(file.parent / numbered['before_number'], root)}[0-9]*{file.suffix}"


def _all_below(folder: Path, root: Path) -> str:
    return "**" if folder == root else f"{_glob_of(folder, root)}/**"


def _glob_of(path: Path, root: Path) -> str:
    return escape_glob(json_path(path.relative_to(root)))
