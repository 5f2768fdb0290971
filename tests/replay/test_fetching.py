"""Scans by id. Every one is pointed at a server that the test starts on the loopback address."""

import gzip
import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from replay_files import put, v1_text

from helpers import ROOT, pxl, save, write

REPLAY = v1_text([put(0, 0, "r"), put(1, 0, "g")]).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        _, shard, number, name = self.path.split("/")
        key = int(number) if name == "replay.json" else (int(number), name)
        self.server.asked[key] += 1
        self.server.seen.append((int(shard), self.client_address, time.monotonic()))
        script = self.server.answers.get(key, [REPLAY])
        answer = script[min(self.server.asked[key], len(script)) - 1]
        with suppress(OSError):
            answer(self) if callable(answer) else self.send(answer) if isinstance(answer, int) else self.send(
                200, answer
            )

    def send(self, status, body=b"no", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def cut(handler):
    handler.send(200, REPLAY[:20], Content_Length=len(REPLAY))
    handler.close_connection = True


def silent(handler):
    handler.server.closing.wait(30)
    handler.close_connection = True


def trickle(handler):
    handler.send(200, b"", Content_Length=10_000)
    while not handler.server.closing.wait(0.02):
        handler.wfile.write(b" ")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("pxl.replay.scan.fetcher.FIRST_PAUSE", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked, server.seen, server.closing = {}, Counter(), [], threading.Event()
        server.handle_error = lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}/{{shard}}/{{id}}/replay.json"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def scan(server, ids, *flags):
    return pxl("replay", "scan", "--base-url", server.url, "--ids", ids, *flags)


def records(server, ids, *flags):
    return scan(server, ids, "--json", *flags).json["replays"]


def logged(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_ids_come_in_order_over_few_connections(server):
    server.answers[5] = [404]
    found = records(server, "1-60")
    assert [record["id"] for record in found] == list(range(1, 61))
    assert (found[6]["source"], found[6]["ops"]) == (server.url.format(shard=3, id=7), 2)
    assert len({client for _, client, _ in server.seen}) <= 4


def test_a_404_is_a_signal_only_from_110000(server):
    server.answers = {109_999: [404], 110_000: [404]}
    run = scan(server, "109999-110000", "--json")
    early, late = run.json["replays"]
    assert (run.status, early["missing"], early["signals"], late["signals"][0]["name"]) == (0, True, [], "no-replay")


@pytest.mark.parametrize(
    ("answer", "cause", "tries"),
    [
        (403, "HTTP 403", 1),
        (429, "HTTP 429", 3),
        (500, "HTTP 500", 3),
        (cut, "cut short", 3),
        (b"<html>", "not a replay", 1),
        (lambda handler: handler.send(302, Location="/0/1/replay.json"), "follows no redirect", 1),
        (lambda handler: handler.send(200, Content_Length=1 << 40), "larger than the limit", 1),
    ],
)
def test_a_failure_is_an_error_and_not_a_signal(server, answer, cause, tries):
    server.answers[110_000] = [answer]
    failed, following = records(server, "110000-110001", "--retries", 2)
    assert (cause in failed["error"], failed["signals"], following["ops"]) == (True, [], 2)
    assert server.asked == {110_000: tries, 110_001: 1}


@pytest.mark.parametrize("answer", [silent, trickle])
def test_a_slow_server_times_out(server, answer):
    server.answers[1] = [answer]
    assert "timed out" in records(server, 1, "--timeout", 0.15, "--retries", 0)[0]["error"]


def test_a_compressed_answer_is_capped_by_what_it_inflates_to(server, monkeypatch):
    monkeypatch.setattr("pxl.limits.FETCH_BYTES", 1 << 20)
    for number, body in enumerate([REPLAY, bytes(3 << 20)]):
        server.answers[number] = [lambda h, body=body: h.send(200, gzip.compress(body), Content_Encoding="gzip")]
    small, large = records(server, "0-1")
    assert small["ops"] == 2 and "larger than the limit of 1 MiB" in large["error"]


def test_retries_recover_and_wait_as_long_as_asked(server):
    server.answers[1] = [503, cut, lambda handler: handler.send(429, Retry_After=1), REPLAY]
    assert records(server, 1)[0]["ops"] == 2
    assert server.seen[3][2] - server.seen[2][2] > 0.9


def test_v0_takes_its_size_from_the_picture_beside_it(server):
    strokes = b'[[{"x": 1, "y": 0, "color": "rgba(1, 2, 3, 1)"}]]'
    originals = [save("a.png", "... ...").read_bytes(), 404, 500]
    for number, original in enumerate(originals):
        server.answers |= {number: [strokes], (number, "original.png"): [original]}
    known, guessed, failed = records(server, "0-2")
    assert [(one["size"], one["size_guessed"]) for one in (known, guessed)] == [([3, 2], False), ([2, 1], True)]
    assert failed["error"].startswith("original.png: HTTP 500")


def test_only_errors_are_fetched_again(server):
    server.answers = {2: [403, REPLAY], 3: [404], 5: [403]}
    assert scan(server, "1-5", "-o", "out.jsonl").status == 1
    assert scan(server, "1-4", "-o", "out.jsonl").status == 0
    assert server.asked == {1: 1, 2: 2, 3: 1, 4: 1, 5: 1}
    assert sorted((r["id"], "error" in r) for r in logged()) == [(n, n == 5) for n in range(1, 6)]


def test_other_options_or_another_address_fetch_again(server):
    scan(server, "1-2", "-o", "out.jsonl", "--no-pixels")
    scan(server, "2-3", "-o", "out.jsonl")
    assert [(record["id"], record["pixels"]) for record in logged()] == [(2, 2), (3, 2)]
    server.url = server.url.replace("{shard}", "9")
    scan(server, "3-4", "-o", "out.jsonl")
    assert server.asked == {1: 1, 2: 2, 3: 2, 4: 1}
    assert [record["id"] for record in logged()] == [2, 3, 4]


def test_reviewed_ids_are_not_fetched(server):
    write("seen.txt", f"1\n{server.url.format(shard=3, id=3)}\n")
    scan(server, "1-3", "--reviewed", "seen.txt")
    assert server.asked == {2: 1}


def test_a_scan_gives_up_on_a_server_that_is_down(server):
    server.answers = {number: [500] for number in range(1000)}
    run = scan(server, "0-999", "--retries", 0, "-o", "out.jsonl")
    assert (run.status, "50 ids in a row" in run.err, len(logged())) == (1, True, 50)
    assert len(server.asked) < 100
    printed = scan(server, "1-1000", "--json", "--retries", 0).json
    assert len(printed["replays"]) == 50 and "50 ids in a row" in printed["errors"][0]["message"]


def test_a_killed_scan_resumes_with_no_id_lost_or_doubled(server):
    command = [sys.executable, "-m", "pxl", "replay", "scan", "--base-url", server.url, "--ids", "1-150"]
    for stuck in (40, 95):
        server.answers[stuck] = [silent, REPLAY]
        with subprocess.Popen([*command, "-o", "out.jsonl"], env=os.environ | {"PYTHONPATH": str(ROOT)}) as process:
            try:
                deadline = time.monotonic() + 30
                while not (server.asked[stuck] and Path("out.jsonl").read_bytes().count(b"\n") >= stuck - 20):
                    assert time.monotonic() < deadline
                    time.sleep(0.002)
            finally:
                process.kill()
        assert Path("out.jsonl").read_bytes().count(b"\n") < stuck
    assert scan(server, "1-150", "-o", "out.jsonl").status == 0
    assert [record["id"] for record in logged()] == list(range(1, 151))
    assert server.asked[1] == 1


def test_wrong_calls_fetch_nothing(server):
    for ids in ("5-3", "x", "1-99999999999"):
        assert scan(server, ids).status == 2
    for url in (server.url.replace("{id}", "1"), server.url + "{other}", server.url.replace("http", "ftp")):
        assert pxl("replay", "scan", "--ids", 1, "--base-url", url).status == 2
    assert not server.asked
