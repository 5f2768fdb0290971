"""The text of a new `pxl.toml`, and of the hooks for pre-commit."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import Item

HOOKS = r"""repos:
  - repo: local
    hooks:
      - id: pxl-validate
        name: pxl validate
        entry: pxl validate --strict --staged
        language: system
        always_run: true
        pass_filenames: false
        verbose: true
"""
_ENGINES = ("aseprite", "pixi", "godot", "unity", "libgdx")
_MOST_PLAIN_TABLES, _MOST_PLAIN_GLOBS = 30, 8  # Beyond these, globs are joined with braces.
_MOST_TABLES = 60
_WIDTH = 120
_WORDS = re.compile(r"[^\W_]+|.", re.DOTALL)  # A word, or any other single character.
_HABITS = ("size", "multiple_of")


class Atlas(NamedTuple):
    exclude: Sequence[str] = ()
    names_clash: bool = False
    max_side: int | None = None


class Line(NamedTuple):
    """One line under `[artwork]`."""

    glob: str
    settings: dict[str, Any]
    file_count: int


def settings_text(
    project: Mapping[str, str],
    select: Sequence[str],
    left_alone: Mapping[str, Sequence[str]],
    tables: Sequence[Line],
    atlas: Atlas,
    preset: str,
) -> str:
    document = tomlkit.document()
    document["project"] = {key: _writable(text) for key, text in project.items()}
    document["validate"] = {"select": select} | ({"exclude": _glob_list(left_alone)} if left_alone else {})
    if tables:
        artwork = tomlkit.table()
        artwork.add(tomlkit.comment("What the art keeps to. Where several globs name a file, the later one wins."))
        for table in _few_tables(tables):
            artwork[_writable(table.glob)] = _inline(table.settings)
        document["artwork"] = artwork
    document["atlases"] = {"sprites": _atlas_table(atlas)}
    if preset != "minimal":
        exclude = {"exclude": _glob_list({"": atlas.exclude})} if atlas.exclude else {}
        document["animations"] = {"sources": ["**"], **exclude, "preview": True, "preview_scale": 8}
    exports = {name: tomlkit.item({"enabled": preset == "game"}) for name in _ENGINES}
    exports["aseprite"].comment("for Phaser")
    document["export"] = exports
    return tomlkit.dumps(document)


def _writable(text: str) -> str:
    """A byte that is not UTF-8 cannot be written in TOML, but in a glob "?" stands for it."""
    return text.encode(errors="replace").decode()


def _inline(settings: Mapping[str, Any]) -> Item:
    table = tomlkit.inline_table()
    table.update(settings)
    return tomlkit.value(f"{{ {table.as_string()[1:-1]} }}")  # With the spaces that the manual writes.


def _atlas_table(atlas: Atlas) -> Item:
    table = tomlkit.table()

    def add(key: str, value: Any, comment: str) -> None:
        table[key] = tomlkit.item(value).comment(comment)

    add("sources", ["**"], ".pxl, images and Aseprite files, counted from src")
    if atlas.exclude:
        table["exclude"] = _glob_list({"": atlas.exclude})
    add("extrude", 1, "repeat each frame's edge, so that engines show no seams")
    add("sizes", [1], "add 0.75 or 0.5 for smaller atlases that keep outlines and details")
    if atlas.names_clash:
        add("names", "path", '"hero/idle" for hero/idle.png; "sprite" gives plain "idle"')
    if atlas.max_side:
        table["max_size"] = [atlas.max_side, atlas.max_side]
    return table


def _glob_list(groups: Mapping[str, Sequence[str]]) -> Item:
    """The globs under each reason, several to a line."""
    array = tomlkit.array()
    for reason, globs in groups.items():
        if reason:
            array.add_line(comment=_writable(" ".join(reason.split())), indent="  ")
        lines: list[list[str]] = []
        for glob in globs if len(globs) <= _MOST_PLAIN_GLOBS else _joined(globs, _WIDTH - len('  "",')):
            if not lines or len(str([*lines[-1], glob])) >= _WIDTH:
                lines.append([])
            lines[-1].append(_writable(glob))
        if not reason and len(lines) == 1:
            return tomlkit.item(lines[0])
        for line in lines:
            array.add_line(*line, indent="  ")
    array.add_line(indent="")
    return array


def _few_tables(tables: Sequence[Line]) -> Sequence[Line]:
    """Those that say the same share a line. If that is not enough, the sizes that fewest files keep to are left out."""
    if len(tables) <= _MOST_PLAIN_TABLES:
        return tables
    fewest_files = 1
    while True:
        joined = _joined_tables([table if table.file_count >= fewest_files else _bare(table) for table in tables])
        if len(joined) <= _MOST_TABLES or all(table.file_count < fewest_files for table in tables):
            return joined
        fewest_files *= 2


def _bare(table: Line) -> Line:
    settings = {key: value for key, value in table.settings.items() if key not in _HABITS}
    if not settings.keys() & {"palette", "partial_alpha"}:
        settings.pop("inferred", None)
    return table._replace(settings=settings)


def _joined_tables(tables: Sequence[Line]) -> list[Line]:
    """No table overrides another's value for a file, so their order does not matter."""
    groups: dict[str, list[Line]] = {}
    for table in tables:
        if table.settings:
            groups.setdefault(str(table.settings), []).append(table)
    joined = []
    for settings, group in groups.items():
        room = max(_WIDTH // 2, _WIDTH - len(settings) - len('"" =   '))
        joined += [group[0]._replace(glob=glob) for glob in _joined([table.glob for table in group], room)]
    return joined


def _joined(globs: Sequence[str], width: int) -> list[str]:
    """Fewer globs that name the same files, each at most this wide where that can be.

    >>> _joined(["art/bat_*.png", "art/rat_*.png", "a,b.png"], 80)
    ['a,b.png', 'art/{bat,rat}_*.png']
    """
    kept, runs = [], list[list[str]]()
    for glob in sorted(globs):
        if re.search("[{},]", glob):
            kept.append(glob)
        elif runs and len(_in_braces([*runs[-1], glob])) <= width:
            runs[-1].append(glob)
        else:
            runs.append([glob])
    return kept + [_in_braces(run) for run in runs]


def _in_braces(globs: Sequence[str]) -> str:
    """What they share stays outside the braces, in whole words."""
    if len(globs) == 1:
        return globs[0]
    start = "".join(_shared_start([_WORDS.findall(glob) for glob in globs]))
    rests = [glob[len(start) :] for glob in globs]
    end = "".join(reversed(_shared_start([_WORDS.findall(rest)[::-1] for rest in rests])))
    middles = [rest[: len(rest) - len(end)] for rest in rests]
    return f"{start}{{{','.join(middles)}}}{end}"


def _shared_start(lists: Sequence[Sequence[str]]) -> list[str]:
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, zip(*lists))]
