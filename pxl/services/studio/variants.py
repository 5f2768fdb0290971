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
from pxl.services.studio.subject import Subject
from pxl.workspace.discovery import escape_glob, is_source, matches
from pxl.workspace.settings import Config
from pxl.workspace.settings_edits import with_tables
from pxl.workspace.subjects import subject_of, words_of
from pxl.workspace.workspace import Workspace

Recipe = dict[str, Any]  # A variant's table, without the keys that choose its files.


class NeedsConsent(PxlError):
    """The request would replace something. Its message is the question to ask."""


def variants_of(workspace: Workspace, subject: Subject) -> dict[str, bool]:
    """The project's variants, each with whether this character has it."""
    config = workspace.config(subject.path)
    variants = read_variants(config, workspace, set())
    return {variant.name: any(variant.table.takes(file, config) for file in subject.files) for variant in variants}


def recipe_of(config: Config, name: str | None, colors: Mapping[str, str]) -> Recipe:
    """All that the variant of this name does, with these colours on top."""
    table = config.get("variants", name, default={}) if name else {}
    recipe = {key: value for key, value in table.items() if key not in ("sources", "exclude")}
    if colors:
        recipe["set"] = recipe.get("set", {}) | {token: to_hex(parse_color(color)) for token, color in colors.items()}
    return recipe


def as_variant(workspace: Workspace, config: Config, recipe: Recipe) -> Variant:
    """The recipe as a build will read it, once it is kept."""
    kept = replace(config, tables=config.tables | {"variants": {"being tried": recipe}})
    return next(read_variants(kept, workspace, set()))


def recipe_to_keep(
    workspace: Workspace, subject: Subject, name: str, based_on: str | None, colors: Mapping[str, str]
) -> Recipe:
    """A variant that names a part which none of its art has stops the build, so a copy leaves such parts out."""
    config = workspace.config(subject.path)
    recipe = recipe_of(config, based_on, colors)
    if not recipe:
        return recipe
    variant = as_variant(workspace, config, recipe)
    found = {token for asset in subject.assets for token in recolored(workspace, asset, variant).found}
    missing = [token for token in colors if token not in found]
    if missing:
        raise PxlError(f"this character has no {listed(missing)}")
    if name == based_on:
        return recipe
    fitting = {
        "set": {token: color for token, color in recipe.get("set", {}).items() if token in found},
        "tokens": [token for token in variant.tokens if token in found],
    }
    if variant.tokens and not fitting["tokens"]:  # Without its tokens, the hue would turn everywhere.
        del recipe["hue"]
    return {key: value for key, value in (recipe | fitting).items() if value not in ({}, [])}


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
    """The settings, with a variant that follows the recipe and takes these files, but no further art."""
    if not re.fullmatch(r"\w[-\w]{0,63}", name):
        raise PxlError(f"{quoted(name)} cannot be the name of a variant", 'use letters, digits and "-", as in red-team')
    if not recipe:
        raise PxlError("this variant would change nothing", "choose a colour for a part first")
    config = workspace.sound_config(files[0])
    assert config.root
    old = config.get("variants", name, default={})
    sources = old.get("sources", ["**"]) if old else []
    if config.matches(files[0], old.get("exclude", [])):
        raise PxlError(f"the variant {quoted(name)} excludes this character", "choose another name")

    old_recipe = recipe_of(config, name, {})
    if old and recipe != old_recipe and not may_replace:
        others = [path for path in other_art if config.matches(path, sources)]
        also = f", here and in {counted(len(others), 'other file')}" if others else ""
        raise NeedsConsent(f"There is a variant {quoted(name)} already. Replace its colours{also}?")

    values = _changes(old_recipe, recipe)
    lacking = [file for file in files if not config.matches(file, sources)]
    if lacking:
        values = {"sources": [*sources, *_globs(lacking, other_art, config.root, is_for_many)]} | values
    path = Path(config.source.name)
    text = with_tables(config.source.text, "variants", [name], values)
    return Output(path, encoded_like(text, workspace.files.read(path)), "the variant")


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """The values that turn one table into the other. None takes a key out."""
    changes: dict[str, Any] = {key: None for key in old if key not in new}
    for key, value in new.items():
        if isinstance(value, Mapping) and key in old:
            changes[key] = _changes(old[key], value)
        elif value != old.get(key):
            changes[key] = value
    return changes


def _globs(files: Sequence[Path], others: set[Path], root: Path, is_for_many: bool) -> list[str]:
    """For each file, the widest glob that names none of the others, so that a frame drawn later is taken too."""

    @cache
    def names_other_art(glob: str) -> bool:
        return any(matches(glob, other, root) for other in others)

    globs = set()
    for file in files:
        # A folder may stand for many characters. It may not for one, who is only its first.
        folders = reversed(file.relative_to(root).parents) if is_for_many else ()
        candidates = [*(_all_below(root / folder, root) for folder in folders), *_wide_globs(file, root)]
        fitting = (glob for glob in candidates if matches(glob, file, root) and not names_other_art(glob))
        globs.add(next(fitting, _glob_of(file, root)))
    return sorted(globs)


def _wide_globs(file: Path, root: Path) -> Iterator[str]:
    """For `elf/elf_walk_1.png`: `elf/**`, then `elf/elf_*`, then `elf/elf_walk_[0-9]*.png`."""
    if is_source(file):
        return
    subject = subject_of(file, root)
    if subject.folder != root and subject.words in ((), tuple(words_of(subject.folder.name))):
        yield _all_below(subject.folder, root)
    name_and_separator = re.match("[-_. ]*".join(map(re.escape, subject.words)) + "[-_. ]", file.stem, re.IGNORECASE)
    if subject.words and name_and_separator:
        yield f"{_glob_of(file.parent / name_and_separator[0], root)}*"
    numbered = re.fullmatch(r"(.*?[^0-9])[0-9]+", file.stem)
    if numbered:
        yield f"{_glob_of(file.parent / numbered[1], root)}[0-9]*{file.suffix}"


def _all_below(folder: Path, root: Path) -> str:
    return "**" if folder == root else f"{_glob_of(folder, root)}/**"


def _glob_of(path: Path, root: Path) -> str:
    return escape_glob(json_path(path.relative_to(root)))
