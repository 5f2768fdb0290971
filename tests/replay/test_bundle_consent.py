"""Nothing of an author who did not opt in reaches a bundle, and nobody's name does."""

import re
from pathlib import Path

import numpy as np
import pytest
from bundle_files import (
    BUNDLE,
    COLORIST,
    DAY,
    INKER,
    NOON,
    create,
    drawn,
    extracted,
    figure,
    files_of,
    pictures,
    recolored,
    record,
    stream,
    touched,
    unpacked,
)

from helpers import INKS, ROOT, pxl, write


def everything():
    return b"\n".join(name.encode() + b"\n" + data for name, data in unpacked("out").items())


def left_out(*arguments):
    """The reason for each recording that is left out."""
    run = create(*arguments, "--force")
    return dict(re.findall(r"^(\S+): warning.*?: left out: ([^;]*)", run.err, re.MULTILINE))


def test_a_recording_is_left_out_whole_and_leaves_no_trace():
    record("mine.pxlr", [(INKER, figure(1), "A note")], artwork="mine.png")
    record("ours.pxlr", [(INKER, figure(2)), (COLORIST, touched(figure(2)))])
    run = create("mine.pxlr", "ours.pxlr")
    assert "ours.pxlr: warning: left out: Guest Colorist <guest.c@example.org> has not opted in" in run.err
    assert "(1 op by 1 author in 1 recording, 2 ops left out)" in run.out
    create("mine.pxlr", output="alone")
    assert files_of("out") == files_of("alone")
    assert not re.search(rb"(?i)inker|example\.org|mine|a note", everything())
    assert pictures(*extracted())[-1] == figure(1).tolist()


def on_a_backdrop(pixels):
    sheet = np.full((40, 50, 4), INKS["b"], np.uint8)
    np.copyto(sheet[9:25, 21:37], pixels, where=pixels[..., 3:] > 0)
    return sheet


COPIES = {
    "same": lambda pixels: pixels,
    "moved": lambda pixels: np.roll(pixels, 2, axis=1),
    "mirrored and recoloured": lambda pixels: recolored(pixels[:, ::-1]),
    "turned": np.rot90,
    "enlarged": lambda pixels: recolored(pixels.repeat(3, 0).repeat(3, 1)),
    "cropped": lambda pixels: pixels[:11],
    "pasted": on_a_backdrop,
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_of_a_recording_that_is_left_out_is_left_out_and_its_original_is_not(copy):
    record("theirs.pxlr", [(COLORIST, figure(1))], started=NOON + 10)
    record("later.pxlr", [(INKER, touched(COPIES[copy](figure(1))))], started=NOON + 20)
    record("own.pxlr", [(INKER, figure(2))], started=NOON)
    record("remix.pxlr", [(COLORIST, touched(COPIES[copy](figure(2))))], started=NOON + 30)
    record("more.pxlr", [(INKER, touched(figure(2), 15))], figure(2), started=NOON + 40)
    reasons = left_out(".")
    assert set(reasons) == {"theirs.pxlr", "later.pxlr", "remix.pxlr"}
    assert reasons["later.pxlr"] == "it resembles earlier work in theirs.pxlr, which is left out"


def test_a_start_is_shared_only_if_a_shared_recording_drew_it():
    record("a.pxlr", [(INKER, "#...")])
    record("b.pxlr", [(INKER, "#g..")], "#...", NOON + DAY)
    record("c.pxlr", [(INKER, "#gg.")], "#g..", NOON + 2 * DAY)
    assert not left_out("c.pxlr", "b.pxlr", "a.pxlr", "--day", "2026-03-03")
    assert [path.name for path in Path("out").iterdir()] == ["quest-2026-03-03"]
    assert pictures(*extracted("out/quest-2026-03-03")) == drawn("#g..", "#gg.")
    assert set(left_out("b.pxlr", "c.pxlr")) == {"b.pxlr", "c.pxlr"}
    assert not left_out("b.pxlr", "c.pxlr", "--vouch", "b.pxlr")
    record("a.pxlr", [(COLORIST, "#...")])
    assert len(left_out("a.pxlr", "b.pxlr", "c.pxlr")) == 3


def test_returning_to_a_start_does_not_explain_it():
    record("a.pxlr", [(INKER, "rb#")], "rb.")
    record("b.pxlr", [(INKER, "rb.")], "rb#", NOON + 10)
    assert len(left_out("a.pxlr", "b.pxlr")) == 2


def test_converting_and_merging_keep_the_origin():
    record("a.pxlr", [(INKER, "#...")])
    record("b.pxlr", [(INKER, "#g..")], "#...", NOON + 10)
    record("c.pxlr", [(INKER, "#grb")], "#gr.", NOON + 20)
    record("d.pxlr", [(COLORIST, "r."), (INKER, ".r")])
    for call, reason in {
        "convert a.pxlr": None,
        "merge a.pxlr b.pxlr": None,
        "convert b.pxlr": "it starts on a picture that is neither committed nor the end of a shared recording",
        "merge a.pxlr b.pxlr c.pxlr": "it holds changes by an unknown author",
    }.items():
        pxl("replay", *call.split(), "-fo", "new.pxlr")
        assert left_out("new.pxlr").get("new.pxlr") == reason
    pxl("replay", "convert", "d.pxlr", "--track", "Head Inker", "-fo", "new.pxlr")
    assert left_out("new.pxlr") == {"new.pxlr": "it is one author's part of a recording by several"}


def test_a_recording_that_does_not_state_its_origin_needs_vouching_and_still_needs_consent():
    old = write("old.pxlr", (ROOT / "tests/stored/v1/slime.pxlr").read_bytes())
    agreed = write("agreed.txt", "painter")
    assert "does not say where its pixels came from" in left_out(old, "--consent", agreed)["old.pxlr"]
    assert left_out(old, "--vouch", old) == {"old.pxlr": "painter has not opted in"}
    assert "not one of the recordings" in create(old, "--vouch", ".").err
    assert create(old, "--consent", agreed, "--vouch", old, "--json").json["bundles"][0]["ops"] == 1034


@pytest.mark.parametrize(
    ("line", "authors"),
    [
        ("guest  colorist", 2),
        ("GUEST.C@example.org", 2),
        ("G. C. <guest.c@example.org>", 2),
        ("Guest Colorist <namesake@example.org>", 1),
        ("Guest", 1),
    ],
)
def test_the_consent_list(line, authors):
    write("agreed.txt", f"\ufeff# Asked in March\r\n\r\n{line}\r\n")
    record("a.pxlr", [(INKER, "#.")]), record("b.pxlr", [(COLORIST, ".r")])
    run = create("a.pxlr", "b.pxlr", "--consent", "agreed.txt", "--json")
    assert run.json["bundles"][0]["author_count"] == authors
    assert ("no op is by" in run.err) == (authors == 1)


def test_a_co_author_must_agree_too():
    record("a.pxlr", [(INKER, "#."), (INKER, "#r", "Pair\n\nCo-authored-by: Guest Colorist <guest.c@example.org>")])
    assert "its co-author Guest Colorist" in left_out("a.pxlr", "--vouch", "a.pxlr")["a.pxlr"]
    create("a.pxlr", "--consent", write("agreed.txt", "guest.c@example.org"), "--notes")
    assert pictures(*extracted())[-1:] == drawn("#r")
    assert stream("notes")[0]["text"] == "Pair\n\nCo-authored-by: <name>"


def test_without_consent_nothing_is_written():
    run = create(record("a.pxlr", [(COLORIST, "r")]))
    assert run.status == 1 and "nothing to share" in run.err and not Path("out").exists()


def test_withdrawn_consent_names_the_bundle_that_must_go():
    create(record("a.pxlr", [(COLORIST, "r.")]), "--consent", write("c", "Guest Colorist"))
    assert f"{BUNDLE}: warning: nothing of this day may be shared now" in create("a.pxlr", "--force").err


def test_pseudonyms_hold_across_days_and_depend_on_the_secret():
    record("a.pxlr", [(INKER, "#."), (INKER | {"address": None}, "##")], step=DAY)
    create("a.pxlr")
    create("a.pxlr", output="other", secret="another")
    first, second, other = (
        stream("edits", Path(name))[1]["author"] for name in (BUNDLE, "out/quest-2026-03-02", "other/quest-2026-03-01")
    )
    assert first == second != other
    assert (
        first == "p:3754c5fc563cbe42b3c3b2ffc83ee762"
    )  # Later releases must give the same, or an author would become two.
    assert b"keykey" not in everything()


def test_a_missing_secret_is_made_once_and_a_weak_or_exposed_one_refused():
    call = "replay", "bundle", "create", record("a.pxlr", [(INKER, "#")]), "-o", "out", "--project", "quest", "--secret"
    assert "this secret is new" in pxl(*call, "new.key").err
    again = pxl(*call, "new.key")
    assert (again.status, again.err) == (0, "")
    assert "could be guessed" in pxl(*call, write("weak.key", "quest")).err
    assert "lies in the folder to be shared" in pxl(*call, "out/new.key").err and not Path("out/new.key").exists()


NOTES = {
    "Shade the cape and/or hat": "Shade the cape <path> hat",
    "Darker #1a2b3c, 2.5 times, e.g. the 1000 px wide sky.": "Darker #1a2b3c, 2.5 times, e.g. the 1000 px wide sky.",
    "COLORIST's idea; thanks guestColorist and guest_2": "<name>'s idea; thanks <name> and <name>",
    "Ask lettrice or Le\u0301ttrice or Let\u200btrice": "Ask <name> or <name> or <name>",
    "描き手さんの案 by r2": "<name> by <name>",
    "Mail (who+x@example.org), or ping @someone.": "Mail (<address>), or ping <name>.",
    r"From C:\Users\The Other One\art\x.png now": "From <path> now",
    "From /home/the other one/x and 'my own art/y z' too": "From <path> and <path> too",
    "See https://example.org/~one and sketch.aseprite.": "See <path> and <path>.",
    "Redo Old Friend portrait.png, as old friend portrait was": "Redo <path>, as <path> was",
    "This reverts commit 3f2a9c1d0b.": "This reverts commit <hash>.",
    "As Proofreader said\nReviewed-by: Proofreader <p@example.org>": "As <name> said\nReviewed-by: <name>",
    "x" * 50_000: "x" * 10_000,
}


def test_notes_are_scrubbed():
    others = [(who, "#") for who in (COLORIST, {"author": "Léttrice"}, {"author": "描き手"}, {"author": "R2"})]
    record("a.pxlr", [(INKER, "g", note) for note in NOTES], artwork="Old Friend portrait.png")
    create("a.pxlr", record("b.pxlr", others), "--notes")
    assert [note["text"] for note in stream("notes")] == list(NOTES.values())


def test_shared_notes_can_be_read_in_full():
    create(record("a.pxlr", [(INKER, "#", "Draw\n\nCall 555 0134\x1b[2J\nand more")]), "--notes")
    shown = pxl("replay", "info", extracted()[0].name, "-v").out
    assert "Call 555 0134" in shown and "and more" in shown and "\x1b" not in shown
