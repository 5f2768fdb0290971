"""Credit in source: comments such as `// Author: Ada` at the top of a file."""

import re
from collections.abc import Mapping

_KEYS = ("Author", "Artist", "Copyright", "License", "Licence", "Credit")
_TOP = re.compile(r"(?:\s*+//.*)*+")
_LINE = re.compile(rf"^[ \t]*// *({'|'.join(_KEYS)}): *(\S.*)", re.MULTILINE)


def read_credit(text: str) -> dict[str, str]:
    """Read the credit from the comments at the top of a file.

    >>> read_credit("// A knight.\\n// Author: Ada\\n{}\\n// License: none")
    {'Author': 'Ada'}
    """
    lines: dict[str, list[str]] = {}
    top_comments = _TOP.match(text)
    assert top_comments  # The pattern also matches empty text.
    for key, value in _LINE.findall(top_comments[0]):
        lines.setdefault(key, []).append(value.rstrip())
    return {key: "\n".join(values) for key, values in lines.items()}


def credit_comment(credit: Mapping[str, str]) -> str:
    """Write credit as comments that `read_credit` reads."""
    lines = []
    for key, value in credit.items():
        non_blank_lines = [line for line in value.splitlines() if line.strip()]
        for line in non_blank_lines:
            text = f"{key}: {line}" if key in _KEYS else f"Credit: {key}: {line}"
            text = re.sub(r"(?i)(pxl)\s*:", r"\1 -", text)  # "pxl:" could be taken for an ignore comment.
            text = "".join(letter if letter.isprintable() else " " for letter in text)
            lines.append(f"// {text.rstrip()}\n")
    return "".join(lines)
