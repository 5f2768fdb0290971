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
_MOST_PLAIN_TABLES = 30  # If there are more tables or globs than these two limits, globs are joined with braces.
_MOST_PLAIN_GLOBS = 8
_MOST_TABLES = 60
_WIDTH = 120
_WORDS = re.compile(r"[^\W_]+|.", re.DOTALL)  # A word, or any other single character.
_SIZE_KEYS = ("size", "multiple_of")
_NO_REASON = ""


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
    """Return the text of a new pxl.toml. `select` are the rules to switch on, and `left_alone` has globs by reason."""
    document = tomlkit.document()
    document["project"] = {key: _writable(text) for key, text in project.items()}
    validate: dict[str, Any] = {"select": select}
    if left_alone:
        validate["exclude"] = _glob_list(left_alone)
    document["validate"] = validate
    if tables:
        artwork = tomlkit.table()
        artwork.add(tomlkit.comment("What the art keeps to. Where several globs name a file, the later one wins."))
        for table in _few_tables(tables):
            artwork[_writable(table.glob)] = inline_table(table.settings)
        document["artwork"] = artwork
    document["atlases"] = {"sprites": _atlas_table(atlas)}
    if preset != "minimal":
        exclude = {"exclude": _glob_list({_NO_REASON: atlas.exclude})} if atlas.exclude else {}
        document["animations"] = {"sources": ["**"], **exclude, "preview": True, "preview_scale": 8}
    exports = {name: tomlkit.item({"enabled": preset == "game"}) for name in _ENGINES}
    exports["aseprite"].comment("for Phaser")
    document["export"] = exports
    return tomlkit.dumps(document)


def _writable(text: str) -> str:
    """Replace each byte that is not UTF-8 with "?". TOML cannot hold such a byte, and in a glob "?" matches it."""
    return text.encode(errors="replace").decode()


def inline_table(settings: Mapping[str, Any]) -> Item:
    table = tomlkit.inline_table()
    table.update(settings)
    without_braces = table.as_string()[1:-1]
    return tomlkit.value(f"{{ {without_braces} }}")  # Unlike tomlkit, pxl's manual has a space inside each brace.


def _atlas_table(atlas: Atlas) -> Item:
    table = tomlkit.table()

    def add(key: str, value: Any, comment: str) -> None:
        table[key] = tomlkit.item(value).comment(comment)

    add("sources", ["**"], ".pxl, images and Aseprite files, counted from src")
    if atlas.exclude:
        table["exclude"] = _glob_list({_NO_REASON: atlas.exclude})
    add("extrude", 1, "repeat each frame's edge, so that engines show no seams")
    add("sizes", [1], "add 0.75 or 0.5 for smaller atlases that keep outlines and details")
    if atlas.names_clash:
        add("names", "path", '"hero/idle" for hero/idle.png; "sprite" gives plain "idle"')
    if atlas.max_side:
        table["max_size"] = [atlas.max_side, atlas.max_side]
    return table


def _glob_list(groups: Mapping[str, Sequence[str]]) -> Item:
    """Return a TOML array of globs. Each group follows a comment that gives its reason, unless that is empty."""
    if groups.keys() == {_NO_REASON}:
        lines = _wrapped(groups[_NO_REASON])
        if len(lines) == 1:  # A short list with no comment fits on the line of its key.
            return tomlkit.item(lines[0])
    array = tomlkit.array()
    for reason, globs in groups.items():
        if reason:
            array.add_line(comment=_writable(" ".join(reason.split())), indent="  ")
        for line in _wrapped(globs):
            array.add_line(*line, indent="  ")
    array.add_line(indent="")
    return array


def _wrapped(globs: Sequence[str]) -> list[list[str]]:
    """Split globs into lines that fit the width. Many globs are first joined with braces."""
    if len(globs) > _MOST_PLAIN_GLOBS:
        globs = _joined(globs, _WIDTH - len('  "",'))  # A line also has an indent, quotes and a comma.
    lines: list[list[str]] = []
    for glob in globs:
        # Start a line if the last has no room for this glob. `str` of a list is as long as the list is in TOML.
        if not lines or len(str([*lines[-1], glob])) >= _WIDTH:
            lines.append([])
        lines[-1].append(_writable(glob))
    return lines


def _few_tables(tables: Sequence[Line]) -> Sequence[Line]:
    """Shorten a long list of tables by joining equal ones, and then by dropping the sizes that cover fewest files."""
    if len(tables) <= _MOST_PLAIN_TABLES:
        return tables
    fewest_files = 1
    while True:
        trimmed = [table if table.file_count >= fewest_files else _without_sizes(table) for table in tables]
        joined = _joined_tables(trimmed)
        are_all_trimmed = all(table.file_count < fewest_files for table in tables)
        if len(joined) <= _MOST_TABLES or are_all_trimmed:
            return joined
        fewest_files *= 2


def _without_sizes(table: Line) -> Line:
    settings = {key: value for key, value in table.settings.items() if key not in _SIZE_KEYS}
    if "palette" not in settings and "partial_alpha" not in settings:  # No demand is left for "inferred" to mark.
        settings.pop("inferred", None)
    return table._replace(settings=settings)


def _joined_tables(tables: Sequence[Line]) -> list[Line]:
    """Join the tables that have equal settings. This reorders them, which is safe because none overrides another."""
    groups: dict[str, list[Line]] = {}
    for table in tables:
        if table.settings:
            groups.setdefault(str(table.settings), []).append(table)
    joined = []
    for written_settings, group in groups.items():
        punctuation_width = len('"" = ') + len("  ")  # The two spaces are those inside the braces.
        room = max(_WIDTH // 2, _WIDTH - len(written_settings) - punctuation_width)
        globs = _joined([table.glob for table in group], room)
        joined += [group[0]._replace(glob=glob) for glob in globs]
    return joined


def _joined(globs: Sequence[str], width: int) -> list[str]:
    """Join globs with braces, into fewer that match the same files. Each result is at most `width` long if possible.

    >>> _joined(["art/bat_*.png", "art/rat_*.png", "a,b.png"], 80)
    ['a,b.png', 'art/{bat,rat}_*.png']
    """
    unjoinable = []
    groups: list[list[str]] = []
    for glob in sorted(globs):
        if re.search("[{},]", glob):
            unjoinable.append(glob)
        elif groups and len(_in_braces([*groups[-1], glob])) <= width:
            groups[-1].append(glob)
        else:
            groups.append([glob])
    return unjoinable + [_in_braces(group) for group in groups]


def _in_braces(globs: Sequence[str]) -> str:
    """Join globs into one. The whole words that they all begin and end with stay outside the braces."""
    if len(globs) == 1:
        return globs[0]
    start = "".join(_shared_start([_WORDS.findall(glob) for glob in globs]))
    rests = [glob[len(start) :] for glob in globs]
    words_backwards = [_WORDS.findall(rest)[::-1] for rest in rests]
    end = "".join(reversed(_shared_start(words_backwards)))
    middles = [rest[: len(rest) - len(end)] for rest in rests]
    return start + "{" + ",".join(middles) + "}" + end


def _shared_start(word_lists: Sequence[Sequence[str]]) -> list[str]:
    """Return the words that all the lists begin with."""
    equal_columns = takewhile(lambda column: len(set(column)) == 1, zip(*word_lists))
    return [column[0] for column in equal_columns]
