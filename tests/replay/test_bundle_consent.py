"""Nothing of an author who did not opt in reaches a bundle, and nobody's name does."""

import json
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
    files_of,
    pictures,
    record,
    stream,
    unpacked,
)

from pxl.color.pixels import picture_hash
from pxl.replay.canvas import canvases, refitted
from pxl.replay.reader import open_replay

from helpers import INKS, picture, pxl, write

either_mode = pytest.mark.parametrize("mode", [(), ("--common-palette",)])


def everything():
    return b"\n".join(name.encode() + b"\n" + data for name, data in unpacked("out").items())


def assert_absent(colors):
    whole = everything()
    assert not re.search(rb"(?i)guest|colorist|inker|example\.org|hero", whole)
    for color in colors:
        assert bytes(color) not in whole and b"#" + bytes(color).hex().encode() not in whole


@either_mode
def test_two_authors_one_of_whom_did_not_opt_in(mode):
    saves = [
        (INKER, "##.. .... ...b", "Start hero.png"),
        (COLORIST, "#rr. .r.. ...b", "Blush"),
        (INKER, "#rr# #r.. ...b", "Ink round what Guest Colorist <guest.c@example.org> did in C:\\Users\\gc\\a.png"),
        (INKER, "#rr#g #r... ...b."),
    ]
    source = record("guest colorist.pxlr", saves, ".... .... ...b", artwork="guest-colorist-hero.png")
    assert create(source, *mode).status == 0
    assert_absent([INKS["r"], INKS["b"]])
    assert bytes(INKS["g"]) in everything() and b"Blush" not in everything()
    assert not any(picture_hash(real).encode() in everything() for _, real in canvases(open_replay(source)))
    assert json.loads((BUNDLE / "bundle.json").read_bytes())["gaps"] == [{"first_tick": 2, "last_tick": 2}]
    assert stream("census")[0]["colors"] == {"#181425ff": 4, "#5ab450ff": 1}
    assert stream("notes")[1]["text"] == "Ink round what <name> <address> did in <path>"
    assert pictures(*extracted()) == drawn(".... .... ....", "##.. .... ....", "##.# #... ....", "##.#g #.... .....")


def random_history(random):
    """The inker paints in reds, and moves, copies, scales and restores anything. All else is in blues."""
    own, others = ([(red, 7 + n, 255 - red, 255) for n in range(4)] for red in (250, 5))
    canvas = np.zeros((8, 8, 4), np.uint8)
    canvas[random.random((8, 8)) < 0.2] = others[0]
    start, saves = canvas, []
    for kind in [*random.integers(8, size=14), 2]:
        canvas = canvas.copy()
        if kind < 3:
            canvas[random.random(canvas.shape[:2]) < 0.2] = (others if kind < 2 else own)[random.integers(4)]
        elif kind == 3:
            canvas = np.roll(np.rot90(canvas), 2, axis=0)
        elif kind == 4:
            canvas[-3:, -3:] = canvas[:3, :3]
        elif kind == 5:
            canvas = refitted(canvas.repeat(2, 0).repeat(2, 1), *random.integers(4, 12, 2))
        elif kind == 6 and saves:
            canvas = saves[random.integers(len(saves))][1]
        else:
            canvas[:2] = 0
        saves.append((COLORIST if kind < 2 else INKER, canvas, "After guest_colorist, see art/hero.png"))
    saves[-1][1][0, 0] = 1, 2, 3, 255
    return start, saves, others


@pytest.mark.parametrize("seed", range(12))
def test_no_history_lets_their_pixels_through(seed):
    start, saves, others = random_history(np.random.default_rng(seed))
    first = record("a.pxlr", saves[:9], start, step=DAY // 8)
    second = record("b.pxlr", saves[9:], saves[8][1], NOON + 2 * DAY)
    run = create(first, second, "--json")
    assert_absent(others)
    made = run.json["bundles"]
    assert sum(bundle["ops"] for bundle in made) == sum(who is INKER for who, *_ in saves)
    last = [extracted(bundle["bundle"]) for bundle in made][-1]
    assert pictures(*last)[-1][0][0] == [1, 2, 3, 255]


@either_mode
def test_a_bundle_is_the_same_whatever_they_drew(mode):
    for name, theirs in [("one", "rr.. ...."), ("two", ".b.. bwb.")]:
        then = picture(theirs)
        then[:, 3] = INKS["g"]
        record("a.pxlr", [(INKER, "#... ...."), (COLORIST | {"author": name}, theirs, name), (INKER, then)])
        assert create("a.pxlr", *mode, output=name).status == 0
    assert files_of("one") == files_of("two")


@either_mode
@pytest.mark.parametrize("steps", [["..rb g..."], [".... ....", "..br g..."], [".... ....", "#... ....", "rb.. g..."]])
def test_moving_and_putting_back_are_held_back(mode, steps):
    run = create(record("a.pxlr", [(COLORIST, "rb.. ...."), *[(INKER, step) for step in steps]]), *mode)
    assert "held back 2 pixels" in run.err
    assert_absent([INKS["r"], INKS["b"]])
    assert stream("edits")[-1]["partial"] and pictures(*extracted())[-1][1][0] == list(INKS["g"])


def test_a_common_palette_keeps_their_colours_and_so_lets_a_copy_pass():
    record("a.pxlr", [(COLORIST, "rb.."), (INKER, "rbrb")])
    create("a.pxlr")
    assert pictures(*extracted())[-1:] == drawn("....")
    create("a.pxlr", "--common-palette", "--force")
    assert pictures(*extracted())[-1:] == drawn("..rb")


def test_their_colours_are_known_from_other_recordings():
    record("mine.pxlr", [(INKER, "r..."), (INKER, "rrb#")], step=5000)
    record("theirs.pxlr", [(COLORIST, "rb")], started=NOON + 1000, artwork="slime.png")
    assert create(".", "--json").json["bundles"][0]["left_out"] == 1
    assert pictures(*extracted()) == drawn("....", "r...", "r..#")


def test_a_start_is_kept_as_far_as_a_shared_track_drew_it():
    record("a.pxlr", [(INKER, "#..."), (COLORIST, "#r..")])
    record("b.pxlr", [(INKER, "#r#.")], "#r..", NOON + DAY)
    create("b.pxlr", "a.pxlr", "--day", "2026-03-02")
    assert [path.name for path in Path("out").iterdir()] == ["quest-2026-03-02"]
    assert pictures(*extracted("out/quest-2026-03-02")) == drawn("#...", "#.#.")
    create("b.pxlr", "--force")
    assert pictures(*extracted("out/quest-2026-03-02")) == drawn("....", "....")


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
    run = create(record("a.pxlr", [(INKER, "#."), (COLORIST, "#r")]), "--consent", "agreed.txt", "--json")
    assert run.json["bundles"][0]["author_count"] == authors
    assert ("no op is by" in run.err) == (authors == 1)


def test_a_co_author_must_agree_too():
    record("a.pxlr", [(INKER, "#."), (INKER, "#r", "Pair\n\nCo-authored-by: Guest Colorist <guest.c@example.org>")])
    create("a.pxlr")
    assert_absent([INKS["r"]])
    create("a.pxlr", "--consent", write("agreed.txt", "guest.c@example.org"), "--force")
    assert pictures(*extracted())[-1:] == drawn("#r")
    assert stream("notes")[0]["text"] == "Pair\n\nCo-authored-by: <name>"


def test_without_consent_nothing_is_written():
    run = create(record("a.pxlr", [(COLORIST, "r")]))
    assert run.status == 1 and "no op is by an author who opted in" in run.err and not Path("out").exists()


def test_withdrawn_consent_names_the_bundle_that_must_go():
    create(record("a.pxlr", [(COLORIST, "r."), (INKER, "r#")], step=DAY), "--consent", write("c", "Guest Colorist"))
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
    create(record("a.pxlr", [*others, *[(INKER, "#", note) for note in NOTES]], artwork="Old Friend portrait.png"))
    assert [note["text"] for note in stream("notes")] == list(NOTES.values())
