"""The values of JSON5's strings, names and numbers."""

import json
import math
import re
from typing import Any

from pxl.diagnostics import mistyped

WORDS: dict[str, Any] = {"true": True, "false": False, "null": None, "Infinity": math.inf, "NaN": math.nan}

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(0(?![0-9])|[^ux0-9])|.)", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0"}
_ESCAPED |= dict.fromkeys("\n\u2028\u2029", "")  # An escaped line break stands for nothing.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # Bytes that are not UTF-8 are decoded to these characters.
_TRAILING_COMMA = re.compile(r",\s*\]")
_MAX_INTEGER_LENGTH = 200  # Longer numbers are read as floats, because huge integers are slow to convert.
_decode_json = json.JSONDecoder().raw_decode


class BadScalar(Exception):
    """Its arguments are the offset within the scalar, the cause and the remedy."""


def string_value(text: str) -> str:
    """Return the text inside the quotes of a string, with its escapes replaced."""
    return _unescaped(text)[1:-1]


def name_value(text: str) -> str:
    """Return a key that is written without quotes, with its escapes replaced."""
    name = _unescaped(text)
    # Python's test of names is used below. JSON5 also allows "$" and two zero-width joiners, so those become "_".
    python_name = re.sub("[$\u200c\u200d]", "_", name)
    for index, letter in enumerate(python_name):
        trial_name = letter if index == 0 else "_" + letter  # A digit is allowed only after another character.
        if not trial_name.isidentifier():
            message, advice = mistyped(name[index]) or (f"unexpected {name[index]!r}", "put text in quotes")
            raise BadScalar(index, message, advice)
    return name


def number_value(text: str) -> int | float:
    digits = text.lstrip("+-")
    is_hex = digits[:2] in ("0x", "0X")
    if len(text) < _MAX_INTEGER_LENGTH and (is_hex or digits.isdigit()):
        return int(text, 16 if is_hex else 10)
    return math.inf if is_hex else float(text)  # Only a hexadecimal number that is too long gets here.


def integers_value(text: str) -> Any:
    """Read a list of integers, or of lists of integers. Apart from trailing commas, that is JSON."""
    try:
        numbers, _ = _decode_json(text)
    except ValueError:
        numbers, _ = _decode_json(_TRAILING_COMMA.sub("]", text))
    return numbers


def _unescaped(text: str) -> str:
    stray = None if text.isascii() else _STRAY_BYTE.search(text)
    if stray:
        raise BadScalar(stray.start(), "this byte is not UTF-8", "save the file as UTF-8")
    if "\\" not in text:
        return text
    try:
        # Going through UTF-16 and back joins the two halves of a surrogate pair into one character.
        return _ESCAPE.sub(_character_of_escape, text).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise BadScalar(0, "this text escapes half of a surrogate pair", "write the character itself") from None


def _character_of_escape(match: re.Match[str]) -> str:
    four_digits, two_digits, letter = match.groups()
    if four_digits or two_digits:
        return chr(int(four_digits or two_digits, 16))
    if letter is None:  # This is a \u or \x without its digits, or a backslash before a number.
        raise BadScalar(match.start(), f"{match[0]} does not begin a valid escape", "write \\\\ for a backslash")
    return _ESCAPED.get(letter, letter)
