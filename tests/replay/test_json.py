"""What the replay commands print under --json, held against the page that documents it."""

import re
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest
from bundle_files import INKER, create, record
from recording_chunks import frames, header, track, unclosed
from replay_files import drawn, put, resize, v0, v1, v1_text

from pxl.replay.findings import Kind

from helpers import ROOT, pxl, write

PAGE = (ROOT / "docs" / "replay-formats.md").read_text(encoding="utf-8")
CALLS = {
    "list": "list .",
    "info": "info b.pxlr",
    "play": "play a.json",
    "render": "render a.json -o a.png",
    "verify": "verify a.json --trace",
    "verify-checkpoints": "verify-checkpoints c.pxlr",
    "benchmark": "benchmark a.json --runs 1",
    "scan": "scan b.pxlr",
    "convert": "convert a.json -o d.pxlr --checkpoints 1",
    "merge": "merge b.pxlr -o e.pxlr",
    "bundle create": "bundle create b.pxlr --vouch b.pxlr -o out --project quest --secret key",
    "bundle verify": "bundle verify out/quest-2026-03-01",
    "bundle extract": "bundle extract out/quest-2026-03-01 -o back",
}


def answer(call):
    return pxl("replay", *call.split(), "--json").json


def types(findings):
    return [finding["type"] for finding in findings]


def members(value):
    """Each key and value, at any depth."""
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield key, inner
        yield from members(inner)
    for inner in value if isinstance(value, list) else ():
        yield from members(inner)


def documented(name):
    (row,) = re.findall(rf"^\|[^|]*`{name}`[^|]*\|(.*)\|$", PAGE, re.MULTILINE)
    return set(re.findall(r"`(\w+)`", row))


@pytest.fixture
def answers():
    v1([resize(5, 5), put(0, 0, "ggggg " * 5), put(0, 0, ".."), resize(5, 5, "rbw")])
    record("b.pxlr", [(INKER, "#.", "begin")], start=".g")
    write("key", "k" * 32)
    answer("convert a.json -o c.pxlr --checkpoints 1")
    return {name: answer(call) for name, call in CALLS.items()}


def test_the_page_has_each_commands_keys(answers):
    inherited = {
        "info": documented("list") - {"folder", "replays"},
        "bundle verify": documented("bundle create") - {"bundles"},
    }
    for name, printed in answers.items():
        assert (printed.pop("errors"), printed.pop("warnings")) == ([], []), name
        printed |= dict.fromkeys({"info": ["events"], "scan": ["replays"]}.get(name, []))  # They have their own tables.
        assert {key for key, _ in members(printed)} == documented(name) | inherited.get(name, set()), name
    for event in answer("info a.json")["events"] + answer("info b.pxlr")["events"]:
        assert set(event) == {"op", "time", "author", "type", "text"} | documented(event["type"])


def test_the_page_has_each_type_of_finding():
    assert set(re.findall(r"^\| `(\w+)` \| (?:error|warning)", PAGE, re.MULTILINE)) == set(Kind)


def test_a_key_has_one_type(answers):
    kinds = defaultdict(set)
    for key, value in members([answers, answer("info a.json")]):
        if value is not None:
            kinds[key].add(int if type(value) is float else type(value))
    assert {key for key, found in kinds.items() if len(found) > 1} == set()


@pytest.mark.parametrize("name", CALLS)
def test_a_missing_input_is_an_error_in_the_object(name):
    call = re.sub(r" (\.|a\.json|[bc]\.pxlr|out/\S+)(?= |$)", " gone.pxlr", CALLS[name])
    run = pxl("replay", *call.split(), "--json")
    assert run.status == 1
    if name == "scan":
        assert run.json["replays"] == [{"source": "gone.pxlr", "error": "there is no such file", "signals": []}]
    else:
        assert types(run.json["errors"]) == ["unreadable_file"] and "gone.pxlr" in run.json["errors"][0]["file"]
        assert run.json.get("valid") is (False if "verify" in name else None)


@pytest.mark.parametrize("name", ["list", "info", "play", "render", "verify", "benchmark", "convert"])
def test_a_warning_is_a_finding(name):
    v0([[(1, 0, "#ff0000")]])
    (warning,) = answer(CALLS[name].replace("b.pxlr", "a.json"))["warnings"]
    assert (warning["file"], warning["type"], warning["suggestion"]) == ("a.json", "guessed_size", "give --size")


def test_so_is_a_warning_in_a_scans_line():
    v1([{"name": "Flip"}])
    assert types(answer("scan a.json")["replays"][0]["warnings"]) == ["partly_read"]
    assert 'a.json: warning: op 1: "Flip" is unknown' in pxl("replay", "scan", "a.json").out
    pxl("replay", "scan", "a.json", "-o", "a.html")
    assert "<small>op 1: &quot;Flip&quot; is unknown" in Path("a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("call", ["scan empty", "scan a.json --reviewed empty"])
def test_a_scan_that_cannot_start_says_why(call):
    Path("empty").mkdir()
    assert [one["file"] for one in answer(call)["errors"]] == ["empty"]


def test_an_open_end_fails_verify_and_warns_elsewhere():
    unclosed("a.pxlr", header(), track("inker"), frames(0, (1000, 0, 0, "###")))
    checked = answer("verify a.pxlr")
    assert (checked["valid"], types(checked["errors"]), checked["warnings"]) == (False, ["not_closed"], [])
    assert types(answer("info a.pxlr")["warnings"]) == ["not_closed"]
    assert types(answer("convert a.pxlr -o b.json")["warnings"]) == ["output_format"]


def test_a_bundles_warnings_name_their_files():
    record("a.pxlr", [({"author": "guest"}, "r."), (INKER, "rr")])
    write("b.pxlr", Path("a.pxlr").read_bytes()), write("agreed.txt", "nobody")
    found = create(
        "a.pxlr", "b.pxlr", record("c.pxlr", [(INKER, "g")], artwork="c.png"), "--consent", "agreed.txt", "--json"
    ).json["warnings"]
    assert [(one["file"], one["type"]) for one in found] == [
        ("b.pxlr", "duplicate_recording"),
        ("a.pxlr", "left_out"),
        ("agreed.txt", "unused_consent"),
    ]


@pytest.mark.parametrize("call", ["render a.json -o a.png --at 1", "verify a.json --max-ops 1"])
def test_op_is_the_position_and_ops_the_length(call):
    drawn("r..", "rr.", "rrr")
    assert (answer(call)["op"], answer(call)["ops"]) == (1, 3)


def test_a_colour_has_eight_digits():
    assert [event["color"] for event in answer(f"info {drawn('r..')}")["events"]] == ["#dc3232ff"]


@pytest.mark.parametrize("call", ["info", "play", "verify", "scan", "render -o in+b.png", "convert -o in+b.pxlr"])
def test_paths_have_forward_slashes(call, monkeypatch):
    monkeypatch.setattr("pxl.diagnostics.os", SimpleNamespace(sep="+"))  # As another system's separator.
    printed = members(answer(f"{call} {drawn('r..', name='in+a.json')}"))
    assert {path[:3] for key, path in printed if key in ("file", "source", "output")} == {"in/"}


@pytest.mark.parametrize("text", ['{"frames": {}}', '["a", "b"]', "[[1, 2]]", '[{"x": 1}]', "3"])
def test_list_passes_over_other_json(text):
    write("in/other.json", text), write("in/a.json", v1_text([]))
    listed = answer("list in")
    assert ([one["file"] for one in listed["replays"]], listed["errors"]) == (["in/a.json"], [])
    assert pxl("replay", "list", "in").status == 0 and pxl("replay", "info", "in/other.json").status == 1


@pytest.mark.parametrize("text", ['{"history": 1}', '{"initialState": {}}', '[[{"x": 1}]]', "[[], 1]", '{"hist'])
def test_list_reports_a_damaged_replay(text):
    write("in/a.json", text)
    run = pxl("replay", "list", "in", "--json")
    assert (run.status, [one["file"] for one in run.json["errors"]]) == (1, ["in/a.json"])
