"""Replacing what points to a person: authors and files by pseudonyms, and the names in a note by placeholders."""

import hmac
import json
import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

from pxl.replay.model import Track
from pxl.replay.people import comparable

_TRAILER = r"^[ \t]*(?:[a-z-]{1,30}-(?:by|to)|cc|author|from):"
_CREDITED = re.compile(_TRAILER + "(.*)", re.IGNORECASE | re.MULTILINE)  # It matches a line such as "Cc: Inker".
_QUOTED_PATH = re.compile(r"""(?<!\w)(["'`])(?=[^"'`\n]{0,300}[/\\])[^"'`\n]{1,300}\1""")
# A folder's name may hold spaces, as in C:\Users\The Head Inker\art.
_ROOTED_PATH = re.compile(r"(?<![^\s(])(?:[A-Za-z]:|~|\\)?[/\\](?:[^\s/\\][^\n/\\]{0,60}[/\\])+\S*")
_PLACEHOLDER_PATTERNS = {
    "<address>": re.compile(r"\w@\w"),
    "<name>": re.compile(r"@\w"),
    "<path>": re.compile(r"[/\\]|[\w)]\.[^\W\d_]\w"),
    "<hash>": re.compile(r"(?<![#\w])(?=[a-f]{0,63}\d)[0-9a-f]{7,64}\b", re.IGNORECASE),
}
_PLACEHOLDER = re.compile(f"({'|'.join(_PLACEHOLDER_PATTERNS)})")
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SHORTEST_EMBEDDED_NAME = 5  # A shorter name is too often a part of some other word.
_MATCHES_NOTHING = "(?!)"


def _without_case_or_accents(text: str) -> str:
    """Return the text without case and accents, which people drop when they type a name."""
    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))


def _without_invisibles(text: str) -> str:
    """Return the text in normal form, without format characters such as a zero-width space."""
    return "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")


def credited(note: str) -> list[str]:
    """Return the people whom lines such as "Reviewed-by:" name."""
    return _CREDITED.findall(note)


def _file_name_pattern(files: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for these file names and their stems, except those of a single word, such as "hero"."""
    names = set()
    for file in files:
        stem, _, _ = file.rpartition(".")
        names |= {_without_invisibles(file), _without_invisibles(stem)}
    compound_names = [name for name in names if len(_WORD.findall(name)) > 1]
    compound_names.sort(key=lambda name: (-len(name), name))  # Longest first, as a pattern tries them in order.
    alternatives = "|".join(map(re.escape, compound_names)) or _MATCHES_NOTHING
    # A name must start the text, or follow a space, a bracket or a quote. It must not run on into a word.
    return re.compile(rf"(?<![^\s(\"'`])(?:{alternatives})(?!\w)", re.IGNORECASE)


def _is_word_character(char: str) -> bool:
    r"""Return whether it is a letter (L), a mark (M), a number (N) or "_". `\w` would miss Indic vowel signs."""
    return char == "_" or unicodedata.category(char).startswith(("L", "M", "N"))


class Scrubber:
    def __init__(self, people: Iterable[str], files: Iterable[str]) -> None:
        """`people` are names and addresses. `files` are names of artwork, which may hold spaces."""
        self._words: set[str] = set()
        self._handles: set[str] = set()  # These are names such as "R2" or "4711", which are not only letters.
        for person in people:
            without_domain = re.sub(r"@\S*", "", _without_invisibles(person))
            name = _without_case_or_accents(without_domain)
            self._words.update(word for word in _WORD.findall(name) if len(word) > 1)  # Initials are skipped.
            self._handles.update(handle for handle in re.findall(r"\w+", name) if not handle.isalpha())
        # Long names are found even inside other words. So are names in scripts without case, which often lack spaces.
        long_words = {word for word in self._words if len(word) >= _SHORTEST_EMBEDDED_NAME}
        # The words were put in lower case above, so `upper` changes every word whose script has case.
        caseless_words = {word for word in self._words if word == word.upper()}
        self._embedded_names = long_words | caseless_words
        self._files = _file_name_pattern(files)

    def __call__(self, note: str) -> str:
        r"""Return the note with placeholders for names, addresses, paths and commit ids.
        >>> Scrubber(["Head Inker"], [])("Head Inker's fix of art/hero.png\nCc: Letterer <l@example.org>")
        "<name>'s fix of <path>\nCc: <name>"
        """
        # A line that credits someone keeps only its label, which is the part before the colon.
        text = _CREDITED.sub(lambda match: match.group().split(":")[0] + ": <name>", _without_invisibles(note))
        for path_pattern in (_QUOTED_PATH, _ROOTED_PATH, self._files):
            text = path_pattern.sub("<path>", text)
        text = re.sub(r"\S+", lambda match: self._scrub_run(match.group()), text)
        return re.sub(r"<name>(?: <name>)+", "<name>", text)  # A full name becomes one placeholder.

    def _scrub_run(self, text: str) -> str:
        """Scrub a run of text without spaces. An address, path or hash is replaced whole, except for punctuation."""
        for placeholder, pattern in _PLACEHOLDER_PATTERNS.items():
            if pattern.search(text):
                start = len(text) - len(text.lstrip("(["))
                end = len(text.rstrip(".,;:!?)]"))
                return text[:start] + placeholder + text[end:]
        # A placeholder that an earlier step put in is left alone, even if someone is called "Path".
        parts = _PLACEHOLDER.split(text)  # The placeholders are among the parts, as the pattern captures them.
        return "".join(part if part in _PLACEHOLDER_PATTERNS else self._without_names(part) for part in parts)

    def _without_names(self, text: str) -> str:
        runs = ["".join(chars) for _, chars in groupby(text, _is_word_character)]
        return "".join("<name>" if self._is_name(run) else run for run in runs)

    def _is_name(self, word: str) -> bool:
        plain = _without_case_or_accents(word)
        split_at_capitals = _without_case_or_accents(_CAMEL_CASE_BOUNDARY.sub(" ", word))
        parts = _WORD.findall(plain) + _WORD.findall(split_at_capitals)
        if plain in self._handles or any(part in self._words for part in parts):
            return True
        return any(name in plain for name in self._embedded_names)


class Pseudonyms:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def _pseudonym(self, kind: str, *facts: object) -> str:
        digest = hmac.digest(self._secret, json.dumps([kind, *facts]).encode(), "sha256")
        return f"{kind}:{digest[:16].hex()}"  # The format has room for 32 hex digits.

    def author(self, track: Track) -> str:
        # The name is preferred, as the same person's recordings may have an address or lack one.
        return self._pseudonym("p", comparable(track.author) or comparable(track.address))

    def artwork(self, name: str | None) -> str:
        return self._pseudonym("a", unicodedata.normalize("NFC", name or ""))

    def recording(self, *facts: object) -> str:
        return self._pseudonym("r", *facts)
