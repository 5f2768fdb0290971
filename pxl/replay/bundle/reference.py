"""The JSON Schema of a bundle, and its reference page, both from the record types."""

from typing import Any, get_args

import msgspec

from pxl.replay.bundle.records import STREAMS, VERSION, Bundle, Census, Edit, Manifest, Note, Pin, Start

_OPENING = f"""\
# The bundle format

Version {VERSION}. `pxl replay bundle schema` prints this page, and with `--json` the JSON Schema.
docs/bundles.md says how to make one from recordings, and what it leaves out.

A tick numbers an op within the bundle, from 1: first all the day's ops of the recording that started first, then those
of the next. Every field is required, and no other is allowed. Hashes are in lower-case hex.

A blob is one zstd frame, named by the SHA-256 of what it unpacks to: rows of RGBA bytes from the top, not
premultiplied. A transparent pixel is `00 00 00 00`. The pixel `ff 00 ff 00` leaves the canvas as it is.

| Path | Holds |
|---|---|
| `bundle.json` | A [Bundle](#bundle) |
| `STREAM/manifest.json` | A [Manifest](#manifest) |
| `blobs/SHA256.zst` | The pixels of a [Patch](#patch) |
"""


def json_schema() -> dict[str, Any]:
    """Return a JSON Schema that accepts `bundle.json`, a manifest, or one line of any stream."""
    schema = msgspec.json.schema(Bundle | Manifest | Start | Edit | Census | Pin | Note)
    schema.pop("discriminator")  # This key belongs to OpenAPI, and strict validators refuse it.
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


def _link(name: str) -> str:
    return f"[{name}](#{name.lower()})"


def _type_of(field: dict[str, Any]) -> str:
    """Describe the type of a field of the JSON Schema, in Markdown."""
    match field:
        case {"$ref": reference}:
            return _link(reference.removeprefix("#/$defs/"))
        case {"anyOf": choices}:
            return " or ".join(sorted(map(_type_of, choices)))
        case {"enum": [value]}:
            return f"`{msgspec.json.encode(value).decode()}`"
        case {"items": item}:
            return f"list of {_type_of(item)}"
        case {"additionalProperties": value}:
            return f"map to {_type_of(value)}"
        case {"pattern": pattern}:
            return f"`{pattern.strip('^$')}`"
        case {"minimum": least, "maximum": most}:
            return f"integer, {least} to {most}"
        case {"minimum": least}:
            return f"integer from {least}"
    return str(field["type"])


def reference_page() -> str:
    """Return the format's Markdown page: a table of its files, and a table of fields for each kind of object."""
    lines = [_OPENING.rstrip()]
    for stream, record_type in STREAMS.items():
        members = get_args(record_type) or [record_type]  # The type may be a union.
        links = " and ".join(_link(member.__name__) for member in members)
        lines.append(f"| `{stream}/000000.jsonl.zst` and on | {links} records |")
    for name, definition in json_schema()["$defs"].items():
        lines += ["", f"## {name}", "", definition["description"], "", "| Field | Type | Meaning |", "|---|---|---|"]
        for key, field in definition["properties"].items():
            meaning = "What kind of object this is." if key == "schema" else field["description"]
            lines.append(f"| `{key}` | {_type_of(field)} | {meaning} |")
    return "\n".join(lines) + "\n"
