"""Replacing what points to a person: authors and files by pseudonyms, and the names in a note by placeholders."""

import hmac
import json
import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

from pxl.replay.model import Track
from pxl.replay.people import folded

_TRAILER = r"^[ \t]*(?:[a-z-]{1,30}-(?:by|to)|cc|author|from):"
_CREDITED = re.compile(_TRAILER + "(.*)", re.IGNORECASE | re.MULTILINE)
_QUOTED_PATH = re.compile(r"""(?<!\w)(["'`])(?=[^"'`\n]{0,300}[/\\])[^"'`\n]{1,300}\1""")
# A folder's name may hold spaces, as in C:\Users\The Head Inker\art.
_ROOTED_PATH = re.compile(r"(?<![^\s(])(?:[A-Za-z]:|~|\\)?[/\\](?:[^\s/\\][^\n/\\]{0,60}[/\\])+\S*")
_KINDS = {
    "<address>": re.compile(r"\w@\w"),
    "<name>": re.compile(r"@\w"),
    "<path>": re.compile(r"[/\\]|[\w)]\.[^\W\d_]\w"),
    "<hash>": re.compile(r"(?<![#\w])(?=[a-f]{0,63}\d)[0-9a-f]{7,64}\b", re.IGNORECASE),
}
_PLACEHOLDER = re.compile(f"({'|'.join(_KINDS)})")
_WORD = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FOUND_ANYWHERE = 5  # A shorter name is too often a part of some other word.


def _plain(text: str) -> str:
    """Without case and accents, which people drop when they type a name."""
    return "".join(part for part in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(part))


def _visible(text: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFKC", text) if unicodedata.category(part) != "Cf")


def credited(note: str) -> list[str]:
    """Those whom lines such as "Reviewed-by:" name."""
    return _CREDITED.findall(note)


class Scrubber:
    def __init__(self, people: Iterable[str], files: Iterable[str]) -> None:
        """`people` are names and addresses. `files` are names of artwork, which may hold spaces."""
        local_parts = [_plain(re.sub(r"@\S*", "", _visible(person))) for person in people]
        self._words = {word for part in local_parts for word in _WORD.findall(part) if len(word) > 1}
        # A name such as "R2" or "4711" has no word to be known by.
        self._handles = {handle for part in local_parts for handle in re.findall(r"\w+", part) if not handle.isalpha()}
        # Scripts without case are often written without spaces.
        self._anywhere = [word for word in self._words if len(word) >= _FOUND_ANYWHERE or word == word.upper()]
        # A file is also called by its stem. One of a single word, such as "hero", is left as the word that it is.
        names = {_visible(name) for file in files for name in (file, file.rpartition(".")[0])}
        compound = sorted((name for name in names if len(_WORD.findall(name)) > 1), key=lambda name: (-len(name), name))
        self._files = re.compile(rf"(?<![^\s(\"'`])(?:{'|'.join(map(re.escape, compound)) or '(?!)'})(?!\w)", re.I)

    def __call__(self, note: str) -> str:
        r"""
        >>> Scrubber(["Head Inker"], [])("Head Inker's fix of art/hero.png\nCc: Letterer <l@example.org>")
        "<name>'s fix of <path>\nCc: <name>"
        """
        text = _CREDITED.sub(lambda line: line[0].partition(":")[0] + ": <name>", _visible(note))
        for path in (_QUOTED_PATH, _ROOTED_PATH, self._files):
            text = path.sub("<path>", text)
        text = re.sub(r"\S+", self._token, text)
        return re.sub(r"<name>(?: <name>)+", "<name>", text)

    def _token(self, token: re.Match[str]) -> str:
        text = token[0]
        if placeholder := next((name for name, sign in _KINDS.items() if sign.search(text)), None):
            return text[: len(text) - len(text.lstrip("(["))] + placeholder + text[len(text.rstrip(".,;:!?)]")) :]
        parts = _PLACEHOLDER.split(text)
        return "".join(part if part in _KINDS else self._without_names(part) for part in parts)

    def _without_names(self, text: str) -> str:
        # Not \w, which ends a word at each vowel sign of an Indic script.
        runs = groupby(text, lambda part: part == "_" or unicodedata.category(part)[0] in "LMN")
        return "".join("<name>" if self._is_name(word) else word for word in ("".join(run) for _, run in runs))

    def _is_name(self, word: str) -> bool:
        plain = _plain(word)
        pieces = _WORD.findall(f"{plain} {_plain(_HUMP.sub(' ', word))}")
        is_known = plain in self._handles or not self._words.isdisjoint(pieces)
        return is_known or any(name in plain for name in self._anywhere)


class Pseudonyms:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def _of(self, kind: str, *facts: object) -> str:
        return f"{kind}:{hmac.digest(self._secret, json.dumps([kind, *facts]).encode(), 'sha256')[:16].hex()}"

    def author(self, track: Track) -> str:
        # By the name first: git knows an address, and a recorder may not.
        return self._of("p", folded(track.author) or folded(track.address))

    def artwork(self, name: str | None) -> str:
        return self._of("a", unicodedata.normalize("NFC", name or ""))

    def recording(self, *facts: object) -> str:
        return self._of("r", *facts)
