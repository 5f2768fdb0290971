"""Reading `pxl.toml`."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pxl.diagnostics import Finding, PxlError, Source, Span, mistyped
from pxl.rules.selection import Selection, rule_names
from pxl.workspace.discovery import alternatives, matches
from pxl.workspace.files import Files
from pxl.workspace.image_options import LAYER_KEYS
from pxl.workspace.layer_names import check_layer_names, layered_files

FILE_NAME = "pxl.toml"
# A command that saves a setting outside a project begins pxl.toml with this text, which selects the default checks.
FIRST_SETTINGS = '# `pxl init` completes these settings.\n[validate]\nselect = ["recommended"]\n'
_LONGEST_CAUSE = 200


@dataclass
class Config:
    """A project's settings. Only values that passed their checks are in `tables`."""

    root: Path | None = None  # None outside a project.
    src: Path = Path()
    out: Path = Path()
    source: Source = field(default_factory=lambda: Source(FILE_NAME))
    tables: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    _tables_by_image: dict[Path, list[dict[str, Any]]] = field(default_factory=dict, init=False, compare=False)

    def get(self, *keys: str, default: Any = None) -> Any:
        value: Any = self.tables
        for key in keys:
            if key not in value:
                return default
            value = value[key]
        return value

    @property
    def compat(self) -> bool:
        return bool(self.get("project", "compat"))

    @cached_property
    def selection(self) -> Selection:
        select = rule_names(self.get("validate", "select", default=()))
        ignore = rule_names(self.get("validate", "ignore", default=()))
        error = rule_names(self.get("validate", "error", default=()))
        return Selection(select, ignore, error, self.get("validate", "strict", default=False))

    def matches(self, path: Path, globs: list[str]) -> bool:
        """Whether a glob names `path`, counted from the project's root or from its source folder."""
        bases = {self.root, self.src} if self.root and globs else ()  # Outside a project, nothing matches.
        return any(matches(glob, path, base) for base in bases for glob in globs)

    def artwork(self, path: Path) -> dict[str, Any]:
        """Return the `[artwork]` settings of an image. Where several globs match it, later ones win key by key."""
        return {key: value for table in self._tables_naming(path) for key, value in table.items()}

    def demands(self, path: Path) -> dict[str, Any]:
        """Return the `[artwork]` settings of an image, without those that `pxl init` only inferred from the art."""
        tables = (table for table in self._tables_naming(path) if not table.get("inferred"))
        return {key: value for table in tables for key, value in table.items()}

    def _tables_naming(self, path: Path) -> list[dict[str, Any]]:
        if path not in self._tables_by_image:
            # Only the globs whose plain words are all in the path need the slower, full match.
            path_text = _searchable(os.path.abspath(path))
            candidates = [(glob, table) for glob, words, table in self._artwork_tables if _has_all(path_text, words)]
            self._tables_by_image[path] = [table for glob, table in candidates if self.matches(path, [glob])]
        return self._tables_by_image[path]

    def unused_globs(self, images: Sequence[Path]) -> Iterator[tuple[str, str]]:
        """Yield each key of `[artwork]` with each of its globs that matches no image. Braces give several globs."""
        path_texts = [_searchable(os.path.abspath(path)) for path in images] if self._artwork_tables else []
        for key in self.get("artwork", default={}):
            for glob in alternatives(key):
                words = _plain_words(glob)
                candidates = (path for path, text in zip(images, path_texts) if _has_all(text, words))
                if not any(self.matches(path, [glob]) for path in candidates):
                    yield key, glob

    @cached_property
    def _artwork_tables(self) -> list[tuple[str, list[str], dict[str, Any]]]:
        """Each glob, its plain words, and its table. Looking for those words is quicker than matching."""
        tables = self.get("artwork", default={}).items()
        return [(glob, _plain_words(glob), table) for key, table in tables for glob in alternatives(key)]

    def excludes(self, path: Path) -> bool:
        return self.matches(path, self.get("validate", "exclude", default=[]))

    def span_of_artwork(self, path: Path, *keys: str) -> Span:
        """Return where the `[artwork]` key that applies to this image is written. The last table with it wins."""
        tables = self.get("artwork", default={})
        outer_key = keys[0]
        globs = [glob for glob, table in tables.items() if outer_key in table and self.matches(path, [glob])]
        return self.span_of("artwork", globs[-1], *keys) if globs else Span.of_file(path)

    def span_of(self, *keys: str) -> Span:
        """Return where a key is written. tomllib keeps no positions, so each key is sought after its parent."""
        start = end = 0
        for key in keys:
            outside_comment = r"(?m)^[^#\n]*?"
            whole_key = rf"(?<![\w-])({re.escape(key)})"
            end_of_key = r"""["']?\s*[=.\]]"""  # An optional quote, and then "=", "." or "]".
            pattern = re.compile(outside_comment + whole_key + end_of_key)
            parent_line_start = self.source.text.rfind("\n", 0, start) + 1
            if match := pattern.search(self.source.text, parent_line_start):
                start, end = match.span(1)
        return Span(self.source, start, end)


def _searchable(text: str) -> str:
    return normalize("NFC", text).casefold()


def _plain_words(glob: str) -> list[str]:
    """Return words that are in every path which the glob matches: those before its first bracket or brace."""
    before_bracket, *_ = re.split(r"[\[{]", _searchable(glob))
    return re.findall(r"[-\w ]+", before_bracket)


def _has_all(text: str, words: list[str]) -> bool:
    return all(word in text for word in words)


def find_config(folder: Path, files: Files) -> Path | None:
    """Return the nearest `pxl.toml` in or above `folder`. The path is relative if `folder` is."""
    absolute = Path(os.path.abspath(folder))  # Links are not followed: a linked folder stays in its project.
    for above in (absolute, *absolute.parents):
        path = above / FILE_NAME
        if files.is_file(path):
            return path if folder.anchor else Path(os.path.relpath(path))  # A relative path has no anchor.
    return None


def read_config(path: Path, files: Files) -> Config:
    """Read a `pxl.toml`. Its errors are not raised, but kept in the result's findings."""
    from pxl.workspace.settings_schema import valid_settings

    config = Config(root=path.parent)

    def refuse(keys: tuple[str, ...], error: PxlError) -> None:
        config.findings.append(error.finding(fallback=config.span_of(*keys)))

    try:
        config.source = Source(str(path), files.text(path))
        tables = tomllib.loads(config.source.text)
    except PxlError as error:
        config.findings.append(error.finding(Span.of_file(path)))
    except (ValueError, RecursionError) as error:
        config.findings.append(_syntax_error(str(error), config.source))
    else:
        config.tables = valid_settings(tables, refuse)
    # The source folder defaults to Pixelsrc's if that exists, and else to the whole project.
    default_src = "src/pxl" if files.is_folder(path.parent / "src/pxl") else "."
    config.src = Path(files.as_stored(path.parent / config.get("project", "src", default=default_src)))
    config.out = path.parent / config.get("project", "out", default="build")
    config.findings += _unknown_layers(config, files)
    return config


def _unknown_layers(config: Config, files: Files) -> Iterator[Finding]:
    """Yield an error for each misspelt layer, since a command could otherwise draw a guide layer into the art."""
    for kind in ("artwork", "atlases"):
        for name, table in config.get(kind, default={}).items():
            globs = [name] if kind == "artwork" else table.get("sources", [])
            stated_keys = [key for key in LAYER_KEYS if table.get(key)]
            for key in stated_keys:
                folders = dict.fromkeys([config.src, config.root or Path()])  # The two may be the same folder.
                paths = (path for path in layered_files(folders, files) if config.matches(path, globs))
                try:
                    check_layer_names(table[key], paths, files)
                except PxlError as error:
                    yield error.finding(config.span_of(kind, name, key))


def _syntax_error(message: str, source: Source) -> Finding:
    """Turn tomllib's message, such as "Invalid value (at line 2, column 7)", into a finding."""
    cause, _, where = message.partition(" (at ")
    if position := re.match(r"line (\d+), column (\d+)", where):
        line, column = map(int, position.groups())
        offset = source.line_starts[line - 1] + column - 1
    else:  # The message says "at end of document".
        offset = len(source.text.rstrip())
    span = Span(source, offset, offset + 1)
    if message_and_advice := mistyped(source.text[offset : offset + 1]):
        return Finding("invalid_value", span, *message_and_advice)
    if "\\" in source.line_text(span.line):
        advice = "write paths with / in place of \\"
    else:
        advice = 'write key = "value", with text in straight quotes'
    cause = cause[:1].lower() + cause[1:_LONGEST_CAUSE]  # It goes in the middle of a sentence.
    return Finding("invalid_value", span, f"this is not TOML: {cause}", advice)
