import csv
import json
import os
import re
import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from replay_files import put, resize, v0, v1

from helpers import pxl, save, write

DOT = [(0, 0, "rgba(1, 2, 3, 1)")]
TWO = [put(0, 0, "r"), put(1, 0, "g")]


def scanned(*arguments):
    return [json.loads(line) for line in pxl("replay", "scan", *arguments, "--format", "jsonl").out.splitlines()]


def names(*arguments):
    (record,) = scanned(*arguments)
    return {signal["name"] for signal in record["signals"]}


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        (TWO, set()),
        ([], {"no-edits", "blank-result"}),
        ([put(0, 0, "r")], {"single-op"}),
        ([{"name": "Composite", "commands": [resize(300, 3), *TWO]}], {"single-op"}),
        ([{"name": "Flip"}, put(0, 0, "r")], set()),
        ([resize(3, 1, "rgb")], {"single-op", "single-resize-upload", "mostly-pasted"}),
        ([resize(256, 256), *TWO], set()),
        ([resize(3, 257), resize(3, 3), *TWO], {"large-canvas"}),
        ([put(0, 0, "r"), put(0, 0, ".")], {"blank-result"}),
        ([resize(10, 1), put(0, 0, "rgbrgbrgb"), put(9, 0, "w")], {"mostly-pasted"}),
        ([resize(10, 1), put(0, 0, "rgbrgbrg"), put(8, 0, "ww")], set()),
        ([resize(10, 1), put(0, 0, "rgrgrgrgrg")], set()),
        # The last op's rectangle holds three colours, but it changed only one.
        ([put(1, 0, "r"), put(2, 0, "g"), put(0, 0, "brg b..")], set()),
    ],
)
def test_v1_signals(history, expected):
    assert names(v1(history)) == expected
    assert names("a.json", "--no-pixels") == expected - {"blank-result", "mostly-pasted"}


def test_v0_signals_and_sizes():
    assert names(v0([])) == {"empty", "blank-result"}
    assert names(v0([DOT])) == {"single-stroke"}
    (guessed,) = scanned(v0([DOT, DOT], "7/replay.json"))
    save("7/original.png", "... ...")
    (known,) = scanned("7")
    assert [(r["size"], r["size_guessed"], r["signals"]) for r in (guessed, known)] == [
        ([1, 1], True, []),
        ([3, 2], False, []),
    ]


def test_a_large_start_and_the_shares():
    assert names(v1(TWO, np.zeros((1, 257, 4), np.uint8))) == {"large-start"}
    (record,) = scanned(v1([put(0, 0, "rgb"), put(3, 0, "#")], "..ww wwww"))
    assert (record["pixels"], record["pasted_share"], record["inherited_share"]) == (8, 0.375, 0.5)


def test_a_canvas_too_large_to_play_still_has_a_structure():
    assert "the limit is 4096x4096" in scanned(v1([resize(9000, 9000), *TWO]))[0]["error"]
    assert names("a.json", "--no-pixels") == {"large-canvas"}


def test_signals_leave_the_exit_status_and_errors_do_not_stop_the_scan():
    v1([], name="in/a.json"), v1(TWO, name="in/c.json"), v1(TWO[::-1], name="in/d.json")
    run = pxl("replay", "scan", "in")
    assert (run.status, "None is a verdict" in run.err) == (0, True)
    write("in/b.json", '[[{"x": 1}]]')
    _, bad, one, other = scanned("in", "--jobs", 2)
    del bad["stamp"]
    assert bad == {"source": "in/b.json", "error": 'op 1: "color" is missing', "signals": []}
    assert one["picture_sha256"] == other["picture_sha256"]
    run = pxl("replay", "scan", "in", "--json")
    assert (run.status, len(run.json["replays"])) == (1, 4)


def test_reviewed_sources_are_left_out():
    v1([], name="in/a.json"), v1([], name="in/b.json"), write("seen.txt", "\ufeff./in/a.json\r\n\r\n")
    assert [Path(record["source"]).name for record in scanned("in", "--reviewed", "seen.txt")] == ["b.json"]


@pytest.mark.parametrize("log", ["out.jsonl", "out.csv"])
def test_a_log_cut_anywhere_is_completed_to_the_same_bytes(log):
    files = [v1(TWO, name=name) for name in ("=é.json", "'b,c.json")]
    pxl("replay", "scan", *files, "-o", log)
    whole = Path(log).read_bytes()
    for end in [*range(0, len(whole), 41), len(whole) - 1, len(whole)]:
        write(log, whole[:end])
        assert pxl("replay", "scan", *files, "-o", log).status == 0
        assert Path(log).read_bytes() == whole


@pytest.mark.parametrize("log", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("change", ["options", "content", "original", "deleted", "no stamps"])
def test_a_resumed_scan_gives_what_a_fresh_one_does(log, change):
    v0([DOT], "in/7/replay.json"), v1([put(0, 0, "r")], name="in/a.json")
    pxl("replay", "scan", "in", "-o", log, *["--no-pixels"] * (change == "options"))
    if change == "content":
        before = Path("in/a.json").stat()
        write("in/a.json", Path("in/a.json").read_text().replace('"x": 0', '"x": 1'))
        os.utime("in/a.json", ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "original":
        save("in/7/original.png", "... ...")
    elif change == "deleted":
        Path("in/a.json").unlink()
    elif change == "no stamps":
        write(log, re.sub(r',stamp|,( "stamp": )?"[0-9a-f]{16}"', "", Path(log).read_text()))
    stale = sorted(Path(log).read_text().splitlines())
    assert pxl("replay", "scan", "in", "-o", log).status == 0
    pxl("replay", "scan", "in", "-o", f"fresh-{log}")
    assert sorted(Path(log).read_text().splitlines()) == sorted(Path(f"fresh-{log}").read_text().splitlines()) != stale
    assert "Scanned 0 replays" in pxl("replay", "scan", "in", "-o", log).err


@pytest.mark.parametrize("text", ["my notes", '{"source": "x"}\n', '{"type": "sprite"}\n'])
def test_another_file_is_not_taken_for_a_log(text):
    v1([]), write("out.jsonl", text)
    assert pxl("replay", "scan", "a.json", "-o", "out.jsonl").status == 1
    assert Path("out.jsonl").read_text() == text
    is_damaged_log = "source" in text
    assert pxl("replay", "scan", "a.json", "-o", "out.jsonl", "--force").status == (0 if is_damaged_log else 1)


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("a.json", "--format", "html"),
        ("a.json", "-o", "a.json"),
        ("a.json", "-o", "a.csv", "--format", "jsonl"),
        ("a.json", "--base-url", "http://127.0.0.1/{id}"),
    ],
)
def test_wrong_calls(flags):
    assert pxl("replay", "scan", *flags).status == 2


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text, self.path = [], [], "", path
        self.feed(path.read_text("utf-8"))
        self.sources = re.findall(r"\w+(?=\.json)", self.text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [(self.path.parent / unquote(value)).resolve() for key, value in attributes if key == "href"]

    def handle_data(self, data):
        self.text += data


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names")
def test_file_names_stay_text():
    files = [v1([], name=name) for name in ("<script>alert(1)<.json", "=1+1;=2.json", "a\n\x1b[2J\u202e.json")]
    rows = list(csv.DictReader(pxl("replay", "scan", *files, "--format", "csv").out.splitlines()))
    assert [row["source"] for row in rows[1:]] == ["'=1+1;=2.json", "a\\n\\x1b[2J\\u202e.json"]
    assert "\x1b" not in pxl("replay", "scan", *files).said
    pxl("replay", "scan", *files, "-o", "r.html")
    page = Page(Path("r.html"))
    assert "script" not in page.tags and "<script>alert(1)<.json" in page.text and "\u202e" not in page.text


def test_the_report_is_paged_filtered_and_in_order_of_severity(monkeypatch):
    monkeypatch.setattr("pxl.replay.scan.report.PAGE_SIZE", 2)
    v1(TWO, name="in/fine.json"), v1(TWO, name="in/twin.json"), v1(TWO[:1], name="in/one.json")
    v0([], "in/zero.json"), write("in/bad.json", "")
    pxl("replay", "scan", "in", "-o", "my #1.html")
    front = Page(Path("my #1.html"))
    pages = {path.name: Page(path) for path in Path("my #1_files").glob("*.html")}
    assert (front.sources, front.tags.count("img"), "None is a verdict" in front.text) == (["zero", "one"], 2, True)
    assert pages["all-2.html"].sources + pages["all-3.html"].sources == ["bad", "fine", "twin"]
    assert (pages["single-op-1.html"].sources, pages["errors-1.html"].sources) == (["one"], ["bad"])
    assert "the same picture as 1 other" in pages["all-3.html"].text
    linked = {link for page in [front, *pages.values()] for link in page.links}
    assert linked == {page.path.resolve() for page in [front, *pages.values()]}

    pxl("replay", "scan", "in", "-o", "my #1.html", "--reviewed", write("seen.txt", "in/zero.json"))
    assert Page(Path("my #1.html")).sources == ["one", "bad"]
    assert not Path("my #1_files/empty-1.html").exists()
