"""Reading `pxl.toml`."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pxl.diagnostics import Finding, PxlError, Source, Span, did_you_mean, mistyped, quoted
from pxl.formats.files import read_text
from pxl.rules.selection import Selection, rule_names
from pxl.workspace.config_schema import SCHEMA, Value
from pxl.workspace.globs import matches

FILE_NAME = "pxl.toml"


@dataclass
class Config:
    """A project's settings. Only values that passed their checks are in `tables`."""

    root: Path | None = None
    source: Source = field(default_factory=lambda: Source(FILE_NAME))
    tables: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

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
        select, ignore, error = (
            rule_names(self.get("validate", key, default=())) for key in ("select", "ignore", "error")
        )
        return Selection(select, ignore, error, self.get("validate", "strict", default=False))

    @cached_property
    def src(self) -> Path:
        """The source folder: as given, else Pixelsrc's default if it is there, else the whole project."""
        assert self.root
        usual = "src/pxl" if (self.root / "src/pxl").is_dir() else "."
        return self.root / str(self.get("project", "src", default=usual))

    @cached_property
    def out(self) -> Path | None:
        return self.root and self.root / str(self.get("project", "out", default="build"))

    def matches(self, path: Path, globs: list[str]) -> bool:
        """Whether a glob names `path`, counted from the project's root or from its source folder."""
        return bool(globs) and any(
            matches(glob, path, base) for base in {self.root, self.src} if base for glob in globs
        )

    def artwork(self, path: Path) -> dict[str, Any]:
        """The `[artwork]` settings of an image. Where several globs name it, later ones win key by key."""
        tables = self.get("artwork", default={})
        return {
            key: value for glob, table in tables.items() if self.matches(path, [glob]) for key, value in table.items()
        }

    def excludes(self, path: Path) -> bool:
        return self.matches(path, self.get("validate", "exclude", default=[]))

    def span_of(self, *keys: str) -> Span:
        """Where a key is written. tomllib keeps no places, so each part of its path is sought after the last."""
        start = end = 0
        for key in keys:
            pattern = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-])({re.escape(key)})["']?\s*[=.\]]""")
            if found := pattern.search(self.source.text, self.source.text.rfind("\n", 0, start) + 1):
                start, end = found.span(1)
        return Span(self.source, start, end)


def find_config(folder: Path) -> Path | None:
    """The nearest `pxl.toml` in or above `folder`, spelt relative to the current folder if `folder` is."""
    absolute = Path(os.path.abspath(folder))  # noqa: PTH100 (links are not followed: a linked folder stays in its project)
    for above in (absolute, *absolute.parents):
        if os.path.isfile(above / FILE_NAME):  # noqa: PTH113 (never raises)
            return above / FILE_NAME if folder.anchor else Path(os.path.relpath(above / FILE_NAME))
    return None


def read_config(path: Path) -> Config:
    config = Config(path.parent)
    try:
        config.source = Source(str(path), read_text(path))
        tables = tomllib.loads(config.source.text)
    except PxlError as error:
        config.findings.append(error.finding(Span.of_file(path)))
    except (ValueError, RecursionError) as error:
        config.findings.append(_syntax_error(str(error), config.source))
    else:
        config.tables = _checked(tables, SCHEMA, (), config)
    return config


def _syntax_error(said: str, source: Source) -> Finding:
    cause, _, where = said.partition(" (at ")
    place = re.match(r"line (\d+), column (\d+)", where)
    at = source.line_starts[int(place[1]) - 1] + int(place[2]) - 1 if place else len(source.text.rstrip())
    line = source.line_text(source.line_at(at))
    if odd := mistyped(source.text[at : at + 1]):
        return Finding("invalid_value", Span(source, at, at + 1), *odd)
    advice = (
        "write paths with / in place of \\" if "\\" in line else 'write key = "value", with text in straight quotes'
    )
    return Finding(
        "invalid_value", Span(source, at, at + 1), f"this is not TOML: {cause[:1].lower()}{cause[1:200]}", advice
    )


def _checked(table: dict[str, Any], schema: dict[str, Any], path: tuple[str, ...], config: Config) -> dict[str, Any]:
    sound = {}
    for key, value in table.items():
        keys, wanted = (*path, key), schema.get(key, schema.get("*"))
        try:
            if wanted is None:
                where = f"[{'.'.join(path)}]" if path else FILE_NAME
                advice = did_you_mean(key, schema) or f"it takes {', '.join(schema)}"
                raise PxlError(f"{where} has no key {quoted(key)}", advice, rule="unknown_field")
            _check_texts([key, *(value if isinstance(value, list) else [value])])
            if isinstance(wanted, Value):
                if not wanted.accepts(value):
                    raise PxlError(f"{'.'.join(keys)} must be {wanted.description}")
                sound[key] = value
            elif isinstance(value, dict):
                sound[key] = _checked(value, wanted, keys, config)
            else:
                raise PxlError(f"{quoted(key)} must be a table", f"write [{'.'.join(keys)}] on a line of its own")
        except PxlError as error:
            config.findings.append(error.finding(config.span_of(*keys)))
    return sound


def _check_texts(values: list[Any]) -> None:
    """TOML lets both of these through, and each would name another file than was meant."""
    for text in (value for value in values if isinstance(value, str)):
        if re.search("[\udc80-\udcff]", text):
            raise PxlError("a byte here is not UTF-8", "save the file as UTF-8")
        if escape := re.search("[\b\t\n\f\r]", text):
            letter = "btnfr"["\b\t\n\f\r".index(escape[0])]
            raise PxlError(f"\\{letter} in this text is a control character", "write paths with / in place of \\")
