"""Whose work may go into a bundle, and what stands for them there."""

import hmac
import json
import unicodedata
from collections.abc import Iterable, Sequence

from pxl.replay.model import Track
from pxl.replay.people import folded, identity, is_author, name_of


class Consent:
    def __init__(self, people: Iterable[str] = ()) -> None:
        """Each is a name, an address, or "name <address>"."""
        self.people = {identity(person): person for person in people if identity(person)}
        self._met: set[str] = set()

    def _lists(self, *identities: str) -> bool:
        found = self.people.keys() & identities
        self._met |= found
        return bool(found)

    def covers_track(self, track: Track) -> bool:
        return self._lists(folded(track.author), folded(track.address)) or track.is_shared

    def covers_person(self, person: str, tracks: Sequence[Track]) -> bool:
        """Whether they are on the list, or shared one of this recording's tracks."""
        is_listed = self._lists(identity(person), name_of(person))
        return is_listed or any(is_author(person, track) and self.covers_track(track) for track in tracks)

    def unmet(self) -> list[str]:
        """Those on the list who have matched nobody so far."""
        return [person for key, person in self.people.items() if key not in self._met]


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
