"""Telling people apart. A person is written as a name, an address, or "name <address>"."""

import re
import unicodedata

from pxl.replay.model import Track

# The message of a squash merge names the author of each commit in it.
_CO_AUTHOR = re.compile(r"^[ \t]*(?:co-authored-by|co-developed-by|author):[ \t]*(\S.*)", re.IGNORECASE | re.MULTILINE)


def comparable(text: str | None) -> str:
    """Return the text in a form for comparing, without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text or "").casefold().split())


def person_text(name: str | None, address: str | None) -> str:
    """Return "name <address>", without whichever part is missing."""
    bracketed = f"<{address}>" if address else None
    return " ".join(filter(None, [name, bracketed]))


def name_of(person: str) -> str:
    name, _, _ = person.partition("<")
    return comparable(name)


def person_key(person: str) -> str:
    """Return the person's address, or else their name. Two people may have the same name.

    >>> person_key("The  Inker"), person_key("The Inker <Inker@example.org>")
    ('the inker', 'inker@example.org')
    """
    _, _, after_bracket = person.rpartition("<")  # Without a bracket, this is the whole text.
    address_or_name, _, _ = after_bracket.partition(">")
    return comparable(address_or_name)


def is_author(person: str, track: Track) -> bool:
    """Return whether the person is the track's author. If the track has an address, only that is compared."""
    if track.address:
        return person_key(person) == comparable(track.address)
    return bool(track.author) and name_of(person) == comparable(track.author)


def co_authors(note: str) -> list[str]:
    return [person.strip() for person in _CO_AUTHOR.findall(note)]
