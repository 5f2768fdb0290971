"""Credit in source: comments such as `// Author: Ada` at the top of a file."""

import re
from collections.abc import Mapping

_KEYS = ("Author", "Artist", "Copyright", "License", "Licence", "Credit")
_TOP = re.compile(r"(?:\s*+//.*)*+")
_LINE = re.compile(rf"^[ \t]*// *({'|'.join(_KEYS)}): *(\S.*)", re.MULTILINE)


def read_credit(text: str) -> dict[str, str]:
    """
    >>> read_credit("// A knight.\\n// Author: Ada\\n{}\\n// License: none")
    {'Author': 'Ada'}
    """
    lines: dict[str, list[str]] = {}
    for key, value in _LINE.findall(top[0] if (top := _TOP.match(text)) else ""):
        lines.setdefault(key, []).append(value.rstrip())
    return {key: "\n".join(values) for key, values in lines.items()}


def credit_comment(credit: Mapping[str, str]) -> str:
    lines = []
    for key, value in credit.items():
        for line in filter(str.strip, value.splitlines()):
            text = f"{key}: {line}" if key in _KEYS else f"Credit: {key}: {line}"
            text = re.sub(r"(?i)(pxl)\s*:", r"\1 -", text)  # Or it could be read as a comment that ignores a rule.
            lines.append("// " + "".join(letter if letter.isprintable() else " " for letter in text).rstrip() + "\n")
    return "".join(lines)
