"""A scan's log to static, paged HTML. Only each record's place in the log is held in memory."""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import IO
from urllib.parse import quote

import numpy as np

from pxl.diagnostics import counted
from pxl.formats.files import open_input, write_bytes
from pxl.formats.stamp import Stamp, with_stamp
from pxl.replay.scan.log import printable, severity
from pxl.replay.scan.scanner import DISCLAIMER, SEVERITIES, Record

PAGE_SIZE = 100
_ALL, _ERRORS = "all", "errors"
_FILTERS = (_ALL, *sorted(SEVERITIES, key=lambda name: -SEVERITIES[name]), _ERRORS)
_OUR_PAGE = re.compile(rf"(?:{'|'.join(_FILTERS)})-[0-9]+\.html")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 72rem; margin: 0 auto; padding: 1rem }
h1 { font-size: 1.4rem; margin: 0 }
nav { display: flex; flex-wrap: wrap; gap: .4rem; margin: .8rem 0; align-items: center }
nav a { border: 1px solid #8888; border-radius: 1rem; padding: .1rem .7rem; color: inherit; text-decoration: none }
nav a[aria-current] { background: CanvasText; color: Canvas }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: .7rem }
article { display: flex; gap: .8rem; border: 1px solid #8886; border-radius: .4rem; padding: .7rem }
article > :first-child { flex: none; width: 96px; height: 96px; object-fit: contain; image-rendering: pixelated;
  background: repeating-conic-gradient(#ccc 0 25%, #eee 0 50%) 0 0 / 12px 12px }
article > span:first-child { display: grid; place-items: center; background: #8882; font-size: .8rem }
h2 { font-size: 1rem; margin: 0 }
h2, article p { overflow-wrap: anywhere }
article p { margin: .2rem 0 }
small { opacity: .75 }
b { padding: 0 .4rem; border-radius: .25rem; background: #8884; white-space: nowrap }
b.s1 { background: #fde9b0; color: #4d3800 }
b.s2 { background: #fbc9b4; color: #5e1a00 }
"""


def log_path(front_page: Path) -> Path:
    """The log lies with the further pages, in a folder beside the first."""
    return front_page.with_name(f"{front_page.stem}_files") / "scan.jsonl"


def write_report(front_page: Path, is_reviewed: Callable[[str, int | None], bool]) -> None:
    with open_input(log_path(front_page)) as log:
        report = _Report(front_page, log, is_reviewed)
        written = {page for name in report.places for page in report.write_pages(name)}
    for old in report.folder.iterdir():
        if _OUR_PAGE.fullmatch(old.name) and old.name not in written:
            old.unlink()


def _text(value: object) -> str:
    return escape(printable(str(value)))


def _fingerprint(record: Record) -> int:
    return int(record["picture_sha256"][:15], 16) if record.get("pixels") else 0


class _Report:
    def __init__(self, front_page: Path, log: IO[bytes], is_reviewed: Callable[[str, int | None], bool]) -> None:
        self.front_page, self.folder, self.log = front_page, log_path(front_page).parent, log
        ranked: dict[str, dict[tuple[int, ...], array[int]]] = defaultdict(lambda: defaultdict(lambda: array("q")))
        fingerprints, offset = array("q"), 0
        for line in log:
            record = json.loads(line)
            fingerprints.append(_fingerprint(record))
            if not is_reviewed(record["source"], record.get("id")):
                names = [signal["name"] for signal in record["signals"]] + [_ERRORS] * ("error" in record)
                for name in (_ALL, *names):
                    ranked[name][severity(record), len(names)].append(offset)
            offset += len(line)
        self.fingerprints = np.sort(fingerprints)
        self.places = {
            name: sum((ranked[name][rank] for rank in sorted(ranked[name], reverse=True)), array("q"))
            for name in _FILTERS
            if name == _ALL or name in ranked
        }

    def _path(self, name: str, page: int) -> Path:
        return self.front_page if (name, page) == (_ALL, 1) else self.folder / f"{name}-{page}.html"

    def write_pages(self, name: str) -> Iterator[str]:
        pages = max(1, -(-len(self.places[name]) // PAGE_SIZE))
        for page in range(1, pages + 1):
            path = self._path(name, page)
            write_bytes(path, with_stamp(self._page(name, page, pages).encode(errors="replace"), Stamp("report")))
            yield path.name

    def _page(self, name: str, page: int, pages: int) -> str:
        def link(label: str, to_name: str, to_page: int, is_current: bool) -> str:
            here, there = self._path(name, page).parent, self._path(to_name, to_page)
            step = "" if there.parent == here else ".." if here == self.folder else self.folder.name
            href = quote(f"{step}/{there.name}".lstrip("/"), errors="surrogateescape")
            return f'<a href="{href}"{" aria-current=page" * is_current}>{label}</a>'

        filters = [link(f"{one} {len(places):,}", one, 1, one == name) for one, places in self.places.items()]
        near = {1, pages, *(page + sign * step for step in (0, 1, 2, 10, 100) for sign in (1, -1))}
        numbers = [link(f"{number:,}", name, number, number == page) for number in sorted(near) if 0 < number <= pages]
        pager = f'<nav aria-label="Pages">Page {" ".join(numbers)}</nav>' if pages > 1 else ""
        cards = "\n".join(map(self._card, self.places[name][(page - 1) * PAGE_SIZE : page * PAGE_SIZE]))
        return (
            f'<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            f'<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>Replay review: {name}, page {page}</title><style>{_STYLE}</style>\n"
            f"<h1>Replay review</h1><p>{escape(DISCLAIMER)} The most severe come first.</p>\n"
            f'<nav aria-label="Filter by signal">{" ".join(filters)}</nav>{pager}\n'
            f"<main>\n{cards or '<p>Nothing is left to review.</p>'}\n</main>{pager}</html>\n"
        )

    def _card(self, offset: int) -> str:
        self.log.seek(offset)
        record = json.loads(self.log.readline())
        picture = "<span>no picture</span>"
        if "thumbnail" in record:
            picture = f'<img alt="The last canvas" src="data:image/png;base64,{_text(record["thumbnail"])}">'
        lines = [f"<small>{_text(' · '.join(self._facts(record)))}</small>"]
        for signal in record["signals"]:
            lines.append(f'<b class="s{int(signal["severity"])}">{_text(signal["name"])}</b> {_text(signal["reason"])}')
        lines += [f"<b>error</b> {_text(record['error'])}"] if "error" in record else []
        lines += [f"<small>{_text(warning['message'])}</small>" for warning in record.get("warnings", ())]
        body = "".join(f"<p>{line}</p>" for line in lines)
        return f"<article>{picture}<div><h2>{_text(record['source'])}</h2>{body}</div></article>"

    def _facts(self, record: Record) -> Iterator[str]:
        if "ops" not in record:
            yield "no replay" if record.get("missing") else "not scanned"
            return
        yield f"v{record['version']}" if isinstance(record["version"], int) else record["version"]
        yield counted(record["ops"], "op")
        if record["size"]:
            yield "{}×{}".format(*record["size"]) + " (drawn extent)" * record["size_guessed"]
        yield from (f"{share:.0%} {kind}" for kind in ("pasted", "inherited") if (share := record[f"{kind}_share"]))
        if mark := _fingerprint(record):
            first, end = self.fingerprints.searchsorted([mark, mark + 1])
            if others := int(end - first) - 1:
                yield f"the same picture as {counted(others, 'other')} ({record['picture_sha256'][:8]})"
