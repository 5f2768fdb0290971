"""Editing the text of `pxl.toml` without changing its comments or layout."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from pxl.diagnostics import PxlError, listed
from pxl.workspace.settings import FILE_NAME


def with_tables(text: str, group: str, names: Sequence[str], values: Mapping[str, Any]) -> str:
    """Return the settings with `values` merged into `[group.name]` for each name. A value of None removes its key."""
    expected = tomllib.loads(text)
    for name in names:
        table = expected.setdefault(group, {}).setdefault(name, {})
        _merge(table, values)
    # The first edited text that parses to the expected settings is used.
    for attempt in _attempts(text, group, names, values):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(attempt) == expected:
                return attempt
    message = f"{listed(names)} cannot be written into {FILE_NAME} as that is laid out"
    raise PxlError(message, f"give each entry of {group} a line [{group}.NAME] of its own")


def _attempts(text: str, group: str, names: Sequence[str], values: Mapping[str, Any]) -> Iterator[str]:
    """Yield two ways to make the edit: through tomlkit, and by appending the tables to the text.

    The second is needed because tomlkit may put a new table's heading above dotted keys, which then belong to it.
    """
    with suppress(TOMLKitError, ValueError):
        settings = tomlkit.parse(text)
        tables = settings.setdefault(group, tomlkit.table(is_super_table=True))  # It gets no heading of its own.
        for name in names:
            if name in tables:
                _merge(tables[name], values)
            else:
                tables[name] = _with_inline_tables(values)
        yield tomlkit.dumps(settings)
    with suppress(TOMLKitError):  # Appending cannot remove a key, so a value of None fails here.
        added = {group: {name: _with_inline_tables(values) for name in names}}
        yield f"{text.rstrip()}\n\n{tomlkit.dumps(added)}"


def _with_inline_tables(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _inline(value) for key, value in values.items()}


def _inline(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _merge(table: Any, values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            del table[key]
        elif isinstance(value, Mapping) and key in table:
            _merge(table[key], value)
        else:
            table[key] = _inline(value)


def with_token_renamed(text: str, keys: tuple[str, str], old: str, new: str, *, keeps_old: bool) -> str:
    """Rename a token in the variant or artwork table at `keys`. With `keeps_old`, the old name stays beside the new."""
    settings: Any = tomlkit.parse(text)
    group, name = keys
    table = settings[group][name]
    for names in (table.get("tokens", []), table.get("required_tokens", [])):
        if old in names:
            names.insert(names.index(old) + 1, new)
            if not keeps_old:
                names.remove(old)
    token_colors = table.get("set", {})
    if old in token_colors:
        token_colors[new] = str(token_colors[old])  # `str` leaves behind the comment that tomlkit attaches to a value.
        if not keeps_old:
            del token_colors[old]
    return tomlkit.dumps(settings)
