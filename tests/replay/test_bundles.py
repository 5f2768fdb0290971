"""Bundles: the round trip, the stored format, and damage."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from bundle_files import (
    BUNDLE,
    COLORIST,
    DAY,
    INKER,
    NOON,
    change_records,
    change_segment,
    create,
    drawn,
    extracted,
    files_of,
    pictures,
    record,
    reseal,
    stream,
)

from pxl import limits
from pxl.diagnostics import PxlError
from pxl.formats import zstd
from pxl.replay.bundle import writer
from pxl.replay.bundle.reader import Reader
from pxl.replay.model import Put, Replay, Track
from pxl.replay.reader import open_replay
from pxl.replay.recording.writer import write_recording

from helpers import ROOT, needs_posix, picture, pxl, write

STORED = ROOT / "tests" / "stored" / "v1" / "bundle"
SHARING = COLORIST | {"is_shared": True}


def verify(path=BUNDLE, *flags):
    return pxl("replay", "bundle", "verify", path, *flags)


@pytest.fixture
def bundle():
    return Path(shutil.copytree(STORED, "bundle"))


def refusal(bundle):
    """Both commands give the same single line, and nothing is extracted."""
    run = verify(bundle)
    assert (run.status, run.out, run.err.count("error")) == (1, "", 1), run.said
    assert pxl("replay", "bundle", "extract", bundle, "-o", "nowhere") == run and not Path("nowhere").exists()
    return run.err


def test_version_1_opens():
    facts = {"project": "quest", "day": "2026-03-01", "recording_count": 2, "author_count": 2, "ops": 4, "left_out": 1}
    expected = {"bundle": STORED.as_posix(), "closed": True, "valid": True, "errors": [], "warnings": []} | facts
    assert verify(STORED, "--json").json == expected
    hero, coin = extracted(STORED)
    assert pictures(hero) == drawn("... ...", "##. #..", "##. #.g", ".#.l #.g.")
    assert pictures(coin) == drawn("..", "ww")
    assert [(op.time, op.note) for op in hero.ops()] == [(0, "Outline <path>"), (2000, "For <name>"), (3000, None)]


def test_round_trip_over_several_segments(monkeypatch):
    monkeypatch.setattr(writer, "_FULL_SEGMENT", 4000)
    dice, saves = np.random.default_rng(1), []
    for index in range(130):
        pixels = dice.integers(1, 256, (4 + index // 50, 6 - index // 40, 4), np.uint8)
        pixels[dice.random(pixels.shape[:2]) < 0.3] = 0
        saves.append((SHARING if index % 3 else INKER, pixels, f"Step {index}"))
    before = record("a.pxlr", saves).read_bytes()
    run = create("a.pxlr", "--notes")
    assert run == (0, f"Saved: {BUNDLE} (130 ops by 2 authors in 1 recording)\n", "")
    assert len(files_of(BUNDLE / "edits")) > 3 and [one["tick"] for one in stream("census")] == [100, 130]
    (back,), original = extracted(), open_replay(Path("a.pxlr"))
    assert pictures(back) == pictures(original) and back.started == NOON
    assert [(op.time, op.track, op.note) for op in back.ops()] == [
        (op.time, op.track, op.note) for op in original.ops()
    ]
    assert pxl("replay", "verify", back.name).status == 0
    assert Path("a.pxlr").read_bytes() == before


def test_ops_of_one_moment_keep_their_order():
    def track(who, ink, time):
        return Track([[Put(0, 0, picture(ink))]], times=[time], started=NOON, **who)

    tracks = [track(INKER, "#", 0), track(SHARING, "r", 5), track(INKER, "g", 5)]
    write_recording(Replay("a", "test", picture("."), tracks, sources=[]), Path("a.pxlr"))
    create("a.pxlr")
    assert pictures(*extracted()) == drawn(".", "#", "r", "g")


def test_midnight_parts_a_recording():
    create(record("a.pxlr", [(INKER, "#."), (INKER, "#g")], started=NOON + DAY // 2 - 1, step=1))
    following = Path("out/quest-2026-03-02")
    assert pictures(*extracted()) == drawn("..", "#.") and pictures(*extracted(following)) == drawn("#.", "#g")
    assert stream("edits")[0]["recording"] == stream("edits", following)[0]["recording"]


def test_the_census_has_roles_and_equal_pixels_are_stored_once():
    slime = ".#####. #ggggg# #glggg# #ggggg# #ggddd# .#####."
    create(record("a.pxlr", [(INKER, slime)]), record("b.pxlr", [(INKER, slime)], artwork="b.png"))
    assert len(files_of(BUNDLE / "blobs")) == 1 and len(extracted()) == 2
    assert stream("census")[0]["roles"]["boundary"] == slime.count("#")


def test_the_same_recordings_give_the_same_bytes():
    create(record("a.pxlr", [(INKER, "#.")]), record("b.pxlr", [(SHARING, ".r")]))
    run = create("b.pxlr", shutil.copy("a.pxlr", "copy.pxlr"), "a.pxlr", output="again")
    assert files_of("out") == files_of("again") and "is taken once" in run.err


def test_a_merged_recording_and_its_parts_are_shared_once():
    parts = record("a.pxlr", [(INKER, "#.")]), record("b.pxlr", [(SHARING, ".r")], started=NOON + 5)
    pxl("replay", "merge", *parts, "-o", "both.pxlr")
    assert [one["ops"] for one in create(*parts, "both.pxlr", "--json").json["bundles"]] == [2]
    assert "quest-" in verify("out").said


def test_nothing_is_replaced_unasked_or_half_written():
    create(record("a.pxlr", [(INKER, "#.")]))
    before = files_of("out")
    assert create("a.pxlr").status == 0
    record("a.pxlr", [(INKER, "g."), (INKER, "gg")], step=DAY)
    assert "add --force" in create("a.pxlr").err
    assert "bad.pxlr" in create("a.pxlr", write("bad.pxlr", "no"), "--force").err
    write("out/quest-2026-03-02/mine.txt", "")
    assert "is in the way" in create("a.pxlr", "--force").err
    assert files_of("out") == before | {"quest-2026-03-02/mine.txt": b""}
    assert create("a.pxlr", "--force", "--day", "2026-03-01").status == 0
    name = write(extracted()[0].name, "mine")
    assert "add --force" in pxl("replay", "bundle", "extract", BUNDLE, "-o", "back").err and name.read_text() == "mine"
    assert "lies in the bundle" in pxl("replay", "bundle", "extract", BUNDLE, "-o", BUNDLE / "x").err


def test_a_recording_that_is_not_closed_leaves_the_streams_open():
    write("a.pxlr", record("a.pxlr", [(INKER, "#")]).read_bytes()[:-50])
    assert "never closed" in create("a.pxlr").err
    assert "was not closed" in create("a.pxlr", "--vouch", "a.pxlr").err
    run = verify(BUNDLE, "--json")
    assert run.json["valid"] and not run.json["closed"] and "was not closed" in run.err


def test_a_recording_needs_times_in_the_calendar():
    write_recording(Replay("a", "test", picture("."), [Track([[]], is_shared=True)]), Path("a.pxlr"))
    assert "it has no times" in create("a.pxlr").err
    assert (
        "b.pxlr: error[invalid_value]: its time lies outside"
        in create(record("b.pxlr", [(INKER, "#")], started=-(1 << 47))).err
    )


def test_work_is_bounded(bundle, monkeypatch):
    monkeypatch.setattr(limits, "BUNDLE_WORK", 10)
    assert "the limit of 10 pixels" in refusal(bundle)
    assert "the limit of 10 pixels" in create(record("a.pxlr", [(INKER, "### ###")])).err


def test_every_mutation_is_refused_or_changes_nothing(bundle):
    def contents():
        return [(step.record, step.canvas.tolist(), step.note) for step in Reader(bundle).steps()]

    dice, files, whole, refused = random.Random(7), files_of(bundle), contents(), 0
    for name, data in files.items():
        for at in dice.choices(range(len(data)), k=12):
            flipped = data[:at] + bytes([data[at] ^ 1 << dice.randrange(8)]) + data[at + 1 :]
            write(bundle / name, dice.choice([flipped, flipped, data[:at], data[:at] + data[at + 1 :], data + b"x"]))
            try:
                # White space in bundle.json may change, and so may a bit that zstd does not use.
                assert contents() == whole and name.startswith(("bundle.json", "blobs/"))
            except PxlError as error:
                refused += 1
                assert str(error).startswith(str(bundle / name))
        (bundle / name).unlink()
        with pytest.raises(PxlError, match=Path(name).name):
            contents()
        write(bundle / name, data)
    assert refused > 10 * len(files)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("pins", lambda all: all[1].update(picture_sha256="0" * 64), "at tick 3, the picture or the authors"),
        ("pins", lambda all: all[0].update(authors=[]), "at tick 1, the picture or the authors"),
        ("pins", lambda all: all.pop(), "has no pin"),
        ("pins", lambda all: all.append(all[-1]), "belongs to no edit"),
        ("census", lambda all: all[0].update(visible=99), "the counts"),
        ("census", lambda all: all[0].update(roles={"fill": 99}), "the counts"),
        ("census", lambda all: all.pop(0), "a census is missing"),
        ("notes", lambda all: all[1].update(tick=9), "at tick 9, a record belongs to no edit"),
        ("notes", lambda all: all[0].update(name="Inker"), "line 1 is malformed"),
        ("notes", lambda all: all[0].update(version=2), "version 2 bundle"),
        ("edits", lambda all: all.pop(0), "out of order"),
        ("edits", lambda all: all.insert(2, all[1]), "out of order"),
        ("edits", lambda all: all[2].update(time=NOON + DAY), "not on 2026-03-01"),
        ("edits", lambda all: all[1].update(author="Inker"), "line 2 is malformed"),
        ("edits", lambda all: all[1].update(width=5000), "line 2 is malformed"),
        ("edits", lambda all: all[1]["patch"].update(x=2), "off the canvas"),
        ("edits", lambda all: all[1]["patch"].update(width=3), "does not hold 3x2 pixels"),
        ("edits", lambda all: all[1]["patch"].update(blob="../../key"), "line 2 is malformed"),
        ("edits", lambda all: all[1]["patch"].update(blob="0" * 64), "is missing"),
        ("edits", lambda all: all[4].update(recording=all[0]["recording"]), "for the second time"),
        ("edits", lambda all: all.pop(), "does not end with an edit"),
    ],
)
def test_false_records_under_true_hashes(bundle, name, change, cause):
    change_records(bundle, name, change)
    assert cause in refusal(bundle)


@pytest.mark.parametrize("field", [{"records": 9}, {"bytes": 9}, {"first_tick": 2}, {"last_tick": 9}, {"gaps": []}])
def test_false_manifests_under_true_hashes(bundle, field):
    change_segment(bundle, "pins", **field)
    assert "is damaged" in refusal(bundle)


def test_false_gaps_and_a_newer_version(bundle):
    reseal(bundle, lambda index: index.update(ticks=6))
    assert "its gaps are not the ticks" in refusal(bundle)
    write(bundle / "bundle.json", '{"novelty": 1, "version": 2}')
    assert "a version 2 bundle, and this pxl reads up to version 1\n  help: upgrade pxl" in refusal(bundle)
    assert verify(bundle, "--json").json["valid"] is False


@pytest.mark.parametrize("path", ["../../moved", "..", "..\\..\\moved", "C:moved", "", "{}"])
def test_a_path_that_leads_outside(bundle, path):
    moved = (bundle / "edits/000000.jsonl.zst").rename("moved")
    change_segment(bundle, "edits", path=path.format(moved.resolve()))
    assert "may lead outside the bundle" in refusal(bundle)


@pytest.mark.parametrize("name", ["bundle.json", "blobs", "pins", "pins/manifest.json", "edits/000000.jsonl.zst"])
@needs_posix
def test_a_link_that_leads_outside(bundle, name):
    (bundle / name).symlink_to((bundle / name).rename("moved").resolve())
    assert "may lead outside the bundle" in refusal(bundle)


def test_unpacking_is_bounded(bundle):
    for blob in (bundle / "blobs").iterdir():
        write(blob, zstd.compress(bytes(1 << 20)))
    assert "unpacks to more than 16 bytes" in refusal(bundle)
    change_segment(bundle, "edits", zstd.compress(bytes(17 << 20)))
    assert "unpacks to more than 16,777,216 bytes" in refusal(bundle)


def test_strays_and_converted_line_ends(bundle):
    write(bundle / ".DS_Store", "")
    assert verify(bundle).status == 0
    write(bundle / "blobs/names.txt", "")
    assert "names.txt: error[unreadable_file]: nothing in the bundle refers to this" in refusal(bundle)
    write(manifest := bundle / "pins/manifest.json", manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert "line ends were converted" in refusal(bundle)
    assert "not a bundle" in refusal(bundle / "pins") and "no such folder" in refusal("absent")


def test_the_reference_page_describes_each_record():
    page = pxl("replay", "bundle", "schema").out
    assert all(f"\n## {name}\n" in page for name in ("Bundle", "Manifest", "Start", "Edit", "Patch", "Census", "Note"))


def test_the_schema_has_the_fields_that_are_stored():
    kinds = pxl("replay", "bundle", "schema", "--json").json["$defs"].values()
    fields = {one["properties"]["schema"]["enum"][0]: one["required"] for one in kinds if "schema" in one["properties"]}
    stored = [one for name in ("edits", "census", "pins", "notes") for one in stream(name, STORED)]
    stored += [json.loads(path.read_bytes()) for path in STORED.rglob("*.json")]
    assert {one["schema"]: list(one) for one in stored} == fields
