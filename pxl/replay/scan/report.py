"""Writing a scan's log as static, paged HTML. Only each record's offset in the log is held in memory."""

import json
import math
import os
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
    """Return the path of the log, which lies with the later pages in a folder beside the front page."""
    return front_page.with_name(f"{front_page.stem}_files") / "scan.jsonl"


def write_report(front_page: Path, is_reviewed: Callable[[str, int | None], bool]) -> None:
    """Write every page of the report from its log, and delete pages that an earlier report left."""
    with open_input(log_path(front_page)) as log:
        report = _Report(front_page, log, is_reviewed)
        written = {file_name for filter_name in report.offsets for file_name in report.write_pages(filter_name)}
    for old in report.folder.iterdir():
        if _OUR_PAGE.fullmatch(old.name) and old.name not in written:
            old.unlink()


def _html_text(value: object) -> str:
    return escape(printable(str(value)))


def _picture_key(record: Record) -> int:
    """Return 60 bits of the picture's hash, by which to count duplicates, or 0 if the picture is blank or unread."""
    return int(record["picture_sha256"][:15], 16) if record.get("pixels") else 0


class _Report:
    def __init__(self, front_page: Path, log: IO[bytes], is_reviewed: Callable[[str, int | None], bool]) -> None:
        """Index the log: for each filter, the offsets of its records, with the most severe first."""
        self.front_page = front_page
        self.folder = log_path(front_page).parent
        self.log = log
        # Offsets are grouped by filter, severity and number of signals. Arrays of "q" (int64) are smaller than lists.
        groups: dict[tuple[str, int, int], array[int]] = defaultdict(lambda: array("q"))
        picture_keys = array("q")
        offset = 0
        for line in log:
            record = json.loads(line)
            picture_keys.append(_picture_key(record))
            if not is_reviewed(record["source"], record.get("id")):
                signal_names = [signal["name"] for signal in record["signals"]]
                if "error" in record:
                    signal_names.append(_ERRORS)
                for name in (_ALL, *signal_names):
                    groups[name, severity(record), len(signal_names)].append(offset)
            offset += len(line)
        self.picture_keys = np.sort(picture_keys)
        # Each filter joins its groups, with the highest severity first, and then with the most signals first.
        offsets = {name: array("q") for name in _FILTERS}
        for name, level, signal_count in sorted(groups, reverse=True):
            if name in offsets:
                offsets[name] += groups[name, level, signal_count]
        # A filter without records gets no pages, except that the front page is always written.
        self.offsets = {name: offsets[name] for name in _FILTERS if offsets[name] or name == _ALL}

    def _path(self, name: str, page: int) -> Path:
        return self.front_page if (name, page) == (_ALL, 1) else self.folder / f"{name}-{page}.html"

    def write_pages(self, name: str) -> Iterator[str]:
        """Write the pages of the filter `name`, and yield their file names."""
        pages = max(1, math.ceil(len(self.offsets[name]) / PAGE_SIZE))
        for page in range(1, pages + 1):
            path = self._path(name, page)
            html = self._page(name, page, pages).encode(errors="replace")
            write_bytes(path, with_stamp(html, Stamp("report")))
            yield path.name

    def _link(self, from_page: Path, to_page: Path, text: str, is_current: bool) -> str:
        address = os.path.relpath(to_page, from_page.parent).replace(os.sep, "/")
        current = " aria-current=page" if is_current else ""
        return f'<a href="{quote(address, errors="surrogateescape")}"{current}>{text}</a>'

    def _pager(self, name: str, page: int, pages: int) -> str:
        """Return links to the first page, the last page and some pages round this one."""
        if pages == 1:
            return ""
        numbers = {1, pages} | {page + step for step in (-100, -10, -2, -1, 0, 1, 2, 10, 100)}
        links = [
            self._link(self._path(name, page), self._path(name, number), f"{number:,}", is_current=number == page)
            for number in sorted(numbers)
            if 1 <= number <= pages
        ]
        return f'<nav aria-label="Pages">Page {" ".join(links)}</nav>'

    def _page(self, name: str, page: int, pages: int) -> str:
        """Return the HTML of one page of the filter `name`."""
        this_page = self._path(name, page)
        filters = [
            self._link(this_page, self._path(target, page=1), f"{target} {len(offsets):,}", is_current=target == name)
            for target, offsets in self.offsets.items()
        ]
        pager = self._pager(name, page, pages)
        first = (page - 1) * PAGE_SIZE
        cards = "\n".join(map(self._card, self.offsets[name][first : first + PAGE_SIZE]))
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
        """Return the HTML for the record at this offset in the log."""
        self.log.seek(offset)
        record = json.loads(self.log.readline())
        picture = "<span>no picture</span>"
        if "thumbnail" in record:
            picture = f'<img alt="The last canvas" src="data:image/png;base64,{_html_text(record["thumbnail"])}">'
        lines = [f"<small>{_html_text(' · '.join(self._facts(record)))}</small>"]
        for signal in record["signals"]:
            badge = f'<b class="s{int(signal["severity"])}">{_html_text(signal["name"])}</b>'
            lines.append(f"{badge} {_html_text(signal['reason'])}")
        if "error" in record:
            lines.append(f"<b>error</b> {_html_text(record['error'])}")
        lines += [f"<small>{_html_text(warning['message'])}</small>" for warning in record.get("warnings", ())]
        body = "".join(f"<p>{line}</p>" for line in lines)
        return f"<article>{picture}<div><h2>{_html_text(record['source'])}</h2>{body}</div></article>"

    def _facts(self, record: Record) -> Iterator[str]:
        """Yield the short phrases that describe a record under its heading."""
        if "ops" not in record:
            yield "no replay" if record.get("missing") else "not scanned"
            return
        yield f"v{record['version']}"
        yield counted(record["ops"], "op")
        if record["size"]:
            size = "{}×{}".format(*record["size"])
            yield f"{size} (drawn extent)" if record["size_guessed"] else size
        for kind in ("pasted", "inherited"):
            if share := record[f"{kind}_share"]:
                yield f"{share:.0%} {kind}"
        if key := _picture_key(record):
            first, end = self.picture_keys.searchsorted([key, key + 1])  # Equal keys are adjacent, as they are sorted.
            duplicates = int(end - first) - 1  # The record itself is not counted.
            if duplicates:
                yield f"the same picture as {counted(duplicates, 'other')} ({record['picture_sha256'][:8]})"
