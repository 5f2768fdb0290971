"""The JSON of a Pixie Engine file, and the checks on its values that both versions share."""

import json
from typing import Any

from pxl import limits
from pxl.diagnostics import PxlError, mistyped, quoted
from pxl.formats.files import decode


class NoReplayError(PxlError):
    """The file is something else, and not a replay that is damaged. A folder of replays may hold such JSON."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, rule="unreadable_file")


def damage_error(cause: str, suggestion: str | None = None) -> PxlError:
    return PxlError(cause, suggestion, rule="unreadable_file")


def parse_json(data: bytes, name: str) -> Any:
    """Return the file's JSON. Raises NoReplayError if it is not JSON at all, and PxlError if it is damaged."""
    # Count the values by their brackets and commas first, as each becomes an object many times the size of its text.
    could_exceed = len(data) > limits.REPLAY_VALUES
    if could_exceed and data.count(b"[") + data.count(b"{") + data.count(b",") > limits.REPLAY_VALUES:
        raise limits.exceeded(f"this file holds more than the limit of {limits.REPLAY_VALUES:,} values")
    text = decode(data, name)
    first_character = text.lstrip()[:1]
    if not first_character:
        raise damage_error("this file is empty")
    if first_character not in "[{\u200b":  # A zero-width space is let through, so that the error below can name it.
        raise NoReplayError("this is not a replay")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise damage_error("its JSON is cut short", "copy or fetch it again") from None
        typo_explanation = mistyped(text[error.pos])  # It explains a character such as a curly quote, or is None.
        cause, remedy = typo_explanation or (error.msg.lower(), None)
        message = f"its JSON is damaged at line {error.lineno}, column {error.colno}: {cause}"
        raise damage_error(message, remedy) from None
    except RecursionError:
        raise limits.exceeded(f"this is nested deeper than the limit of {limits.NESTING} levels") from None
    except ValueError:  # Python refuses to read an integer of thousands of digits.
        raise damage_error("its JSON holds a number that is too long") from None


def describe_value(value: Any) -> str:
    """Return a short description of a JSON value, for a message."""
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, list):
        return "a list"
    return "an object" if isinstance(value, dict) else json.dumps(value)[:30]


def checked_value(owner: dict[str, Any], key: str, kind: type, what: str) -> Any:
    """Return `owner[key]`, which must be of the type `kind`. `what` names that type in the error."""
    value = owner.get(key)
    if type(value) is not kind:
        raise damage_error(f'"{key}" is {describe_value(value)}, not {what}' if key in owner else f'"{key}" is missing')
    return value


def whole_number(owner: dict[str, Any], key: str, least: int = -limits.COORDINATE) -> int:
    value = owner.get(key)
    is_whole_float = type(value) is float and value.is_integer()
    number: int = int(owner[key]) if is_whole_float else checked_value(owner, key, int, "a whole number")
    if abs(number) > limits.COORDINATE:
        raise limits.exceeded(f'"{key}" is {describe_value(value)}; the limit is {limits.COORDINATE:,} either way')
    if number < least:
        raise damage_error(f'"{key}" is {number}, and must be {least} or more')
    return number
