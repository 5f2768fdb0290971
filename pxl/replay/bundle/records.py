"""What a bundle holds. The docstrings and descriptions here are what `pxl replay bundle schema` prints."""

import datetime
from bisect import bisect
from collections.abc import Sequence
from hashlib import sha256
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from pxl import limits
from pxl.diagnostics import PxlError

VERSION: Literal[1] = 1
INDEX, MANIFEST, BLOBS = "bundle.json", "manifest.json", "blobs"
CENSUS_COLORS = 256
CENSUS_OPS = 100
_DAY_MILLISECONDS = 86_400_000
# The valid times run from the year 1 (719,162 days before 1970) to the latest start that a recording can store.
_CALENDAR = range(-719_162 * _DAY_MILLISECONDS, 1 << 47)

# Each has a `max_length`, because the $ of a pattern would also accept a trailing line feed.
Hash = Annotated[str, Meta(pattern="^[0-9a-f]{64}$", max_length=64)]
Author = Annotated[str, Meta(pattern="^p:[0-9a-f]{32}$", max_length=34)]
Artwork = Annotated[str, Meta(pattern="^a:[0-9a-f]{32}$", max_length=34)]
Recording = Annotated[str, Meta(pattern="^r:[0-9a-f]{32}$", max_length=34)]
Count = Annotated[int, Meta(ge=0)]
Tick = Annotated[int, Meta(ge=1)]
Side = Annotated[int, Meta(ge=1, le=limits.SPRITE_SIDE)]


class _Object(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Versioned(_Object, tag_field="schema"):
    version: Annotated[Literal[1], Meta(description="The version of the format.")]


class Record(_Versioned):
    tick: Annotated[Tick, Meta(description="The op that it belongs to.")]
    time: Annotated[int, Meta(description="When that op was saved, in milliseconds since 1970, UTC.")]


class Patch(_Object):
    """A rectangle of pixels, which lies within the canvas."""

    x: Annotated[Count, Meta(description="Its left column.")]
    y: Annotated[Count, Meta(description="Its top row.")]
    width: Annotated[Side, Meta(description="In pixels.")]
    height: Annotated[Side, Meta(description="In pixels.")]
    blob: Annotated[Hash, Meta(description="The blob that holds its pixels.")]


class Start(Record, tag="pxl.start"):
    """The canvas of a recording before its first edit of the day, whose tick and time this has."""

    recording: Annotated[Recording, Meta(description="Stands for the recording, on every day.")]
    artwork: Annotated[Artwork, Meta(description="Stands for the name of the file that was recorded.")]
    width: Annotated[Side, Meta(description="Of the canvas.")]
    height: Annotated[Side, Meta(description="Of the canvas.")]
    patch: Annotated[Patch | None, Meta(description="Its pixels. Null if it is blank.")]
    partial: Annotated[bool, Meta(description="Whether it lacks pixels of the real canvas. pxl writes false.")]


class Edit(Record, tag="pxl.edit"):
    """One op of the recording that started last. The canvas is cut or padded to its size, and then patched."""

    author: Annotated[Author, Meta(description="A pseudonym.")]
    width: Annotated[Side, Meta(description="Of the canvas. Its top left stays in place.")]
    height: Annotated[Side, Meta(description="Of the canvas.")]
    patch: Annotated[Patch | None, Meta(description="What changed. Null if nothing did.")]
    partial: Annotated[bool, Meta(description="Whether it lacks pixels of the real op. pxl writes false.")]


class Census(Record, tag="pxl.census"):
    """Counts of the canvas after every 100th edit of a recording, and after its last of the day."""

    visible: Annotated[Count, Meta(description="Pixels that are not fully transparent.")]
    colors: Annotated[
        dict[str, Count], Meta(description="Pixels by `#rrggbbaa`, for the 256 commonest colours, the lower on a tie.")
    ]
    roles: Annotated[dict[str, Count], Meta(description="Pixels by role, as inferred from this canvas alone.")]


class Pin(Record, tag="pxl.pin"):
    """The canvas after an edit. Every edit has one."""

    picture_sha256: Annotated[Hash, Meta(description="Of the size, as `16x16` and a line feed, then the RGBA bytes.")]
    authors: Annotated[list[Author], Meta(description="Those of the edits since the start record, sorted.")]


class Note(Record, tag="pxl.note"):
    """What the author of an edit wrote about it, such as a commit message."""

    text: Annotated[
        str, Meta(max_length=limits.BUNDLE_NOTE_LENGTH, description="With placeholders, and cut at 10,000 characters.")
    ]


class Gap(_Object):
    """A run of ops that were left out. pxl reads these, and writes none."""

    first_tick: Annotated[Tick, Meta(description="The first of them.")]
    last_tick: Annotated[Tick, Meta(description="The last of them.")]


class Segment(_Object):
    """One zstd frame of up to 16 MiB of UTF-8, with a record on each line."""

    path: Annotated[str, Meta(description="Its file name, beside the manifest.")]
    sha256: Annotated[Hash, Meta(description="Of the file.")]
    bytes: Annotated[Count, Meta(description="The size of the file.")]
    records: Annotated[Tick, Meta(description="How many lines it holds.")]
    first_tick: Annotated[Tick, Meta(description="Of its first record.")]
    last_tick: Annotated[Tick, Meta(description="Of its last record.")]
    gaps: Annotated[list[Gap], Meta(description="The bundle's gaps that lie between these two.")]


class Manifest(_Versioned, tag="pxl.manifest"):
    """The `manifest.json` of a stream."""

    stream: Annotated[str, Meta(description="The name of its folder.")]
    closed: Annotated[bool, Meta(description="False if a recording that ends on this day was not closed.")]
    segments: Annotated[list[Segment], Meta(description="In the order of their ticks.")]


class Bundle(_Versioned, tag="pxl.bundle"):
    """The file `bundle.json`."""

    project: Annotated[str, Meta(description="As it was given.")]
    day: Annotated[datetime.date, Meta(description="In UTC, as `2026-03-01`.")]
    ticks: Annotated[Tick, Meta(description="The ops of the day, with those in gaps.")]
    gaps: Annotated[list[Gap], Meta(description="Every tick that has no edit, in order.")]
    manifests: Annotated[dict[str, Hash], Meta(description="The SHA-256 of each stream's manifest.")]
    sha256: Annotated[
        str, Meta(description="Of this object as JSON with no white space, with an empty string in this place.")
    ]

    def own_hash(self) -> str:
        return sha256(msgspec.json.encode(msgspec.structs.replace(self, sha256=""))).hexdigest()


STREAMS: dict[str, Any] = {"edits": Start | Edit, "census": Census, "pins": Pin, "notes": Note}


def day_of(time: int) -> datetime.date:
    """Return the day, in UTC, of a time in milliseconds since 1970.
    >>> day_of(86_399_999).isoformat(), day_of(86_400_000).isoformat()
    ('1970-01-01', '1970-01-02')
    """
    if time not in _CALENDAR:
        raise PxlError("its time lies outside the calendar")
    return datetime.date(1970, 1, 1) + datetime.timedelta(days=time // _DAY_MILLISECONDS)


def times_of(day: datetime.date) -> range:
    first = (day - datetime.date(1970, 1, 1)).days * _DAY_MILLISECONDS
    return range(first, min(first + _DAY_MILLISECONDS, _CALENDAR.stop))


def gaps_between(gaps: Sequence[Gap], first: int, last: int) -> list[Gap]:
    """Return those of the sorted gaps that begin after tick `first`, and no later than tick `last`."""
    start = bisect(gaps, first, key=lambda gap: gap.first_tick)
    end = bisect(gaps, last, key=lambda gap: gap.first_tick)
    return list(gaps[start:end])
