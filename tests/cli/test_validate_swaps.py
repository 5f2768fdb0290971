"""The note on a swap that its original has left behind, and the command that comes with it."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from characters import BOY_INKS, FRONT, STEP, painted
from labelled import BLOND, VIEWS, boy
from repositories import commit, git, needs_git

from helpers import pxl, rgba, save, write

CAPPED = FRONT.replace(".....########.....", "....##########....")
PATCHED = FRONT.replace("..#TTTTTTTTTttt#..", "..#TTTHHLLTTttt#..")


def swapped(pattern="art/blond_{}.png", views=tuple(VIEWS)):
    boy(has_boots=False, views=views)
    swaps = [save(pattern.format(view), painted(VIEWS[view], BLOND)) for view in views]
    assert pxl("label", ".").status == 0
    return swaps


def notes(*flags):
    run = pxl("validate", "--json", *flags)
    return [note for note in run.json.get("notes", []) if note["type"] == "stale_swap"]


def remake(note):
    run = pxl(*shlex.split(note["suggestion"].split("`")[1])[1:])
    assert run.status == 0, run.said


@pytest.mark.parametrize("rows", [CAPPED, PATCHED, f"{FRONT} {'.' * 18}"], ids=["shape", "inside", "canvas"])
@pytest.mark.parametrize(
    "pattern, views",
    [("art/blond_{}.png", VIEWS), ("pale one/boy_{}.png", VIEWS), ("art/boy_{}_blond.png", ["front"])],
    ids=["beside it", "in another folder", "one frame"],
)
def test_the_command_of_the_note_remakes_the_swap(rows, pattern, views):
    swaps = swapped(pattern, views)
    assert notes() == []
    save("art/boy_front.png", painted(rows))
    [note] = notes()
    assert Path(note["file"]) == Path("art/boy_front.png")
    remake(note)
    assert np.array_equal(rgba(swaps[0]), painted(rows, BLOND)) and notes() == []


def test_a_new_frame_is_made_for_the_swap_but_one_that_it_never_had_is_not_asked_for():
    swapped(views=["front", "back", "side"])
    Path("art/blond_side.png").unlink()
    save("art/boy_front_walk.png", painted(STEP))
    [note] = notes()
    remake(note)
    assert np.array_equal(rgba("art/blond_front_walk.png"), painted(STEP, BLOND)) and notes() == []


def test_a_new_colour_counts_only_where_the_swap_shares_it():
    swaps = swapped(views=["front"])
    save("art/boy_front.png", painted(FRONT, BOY_INKS | {"H": "#d04060"}))
    assert notes() == []
    save("art/boy_front.png", painted(FRONT, BOY_INKS | {"T": "#d04060"}))
    remake(*notes())
    assert np.array_equal(rgba(swaps[0]), painted(FRONT, BLOND | {"T": "#d04060"}))


def test_one_frame_of_a_sequence_is_remade_alone():
    write("pxl.toml", '[artwork."*/walk_*.png"]\nsequence = true')
    for folder, inks in (("boy", BOY_INKS), ("blond", BLOND)):
        save(f"{folder}/walk_1.png", painted(FRONT, inks))
        save(f"{folder}/walk_2.png", painted(STEP, inks))
    pxl("label", ".")
    original, inks = (
        ("boy", BOY_INKS) if "swap_of" in next(Path("blond").glob("*.pxl")).read_text() else ("blond", BLOND)
    )
    save(f"{original}/walk_1.png", painted(CAPPED, inks))
    remake(*notes())
    assert np.array_equal(rgba("blond/walk_1.png"), painted(CAPPED, BLOND))
    assert np.array_equal(rgba("boy/walk_1.png"), painted(CAPPED))
    assert len(list(Path().rglob("*.png"))) == 4


def test_a_swap_that_always_differed_is_accepted_by_init_until_more_changes():
    boy(has_boots=False, views=["front"])
    save("art/blond.png", painted(FRONT.replace("#TTTTTTTTTttt#", "#TTTTLTTTTttt#"), BLOND))
    pxl("label", "art")
    assert len(notes()) == 1
    assert pxl("init").status == 0 and notes() == []
    save("art/boy_front.png", painted(CAPPED))
    assert len(notes()) == 1


def swap_rules(*flags):
    report = pxl("validate", "--json", *flags).json
    return [finding["type"] for finding in report["errors"] + report["notes"] if finding["type"].endswith("_swap")]


@pytest.mark.parametrize("image", ["art/boy_front.png", "art/blond_front.png"])
@pytest.mark.parametrize("settle", [["validate", "--accept"], ["init"]], ids=["accept", "init"])
def test_a_pixel_added_to_either_of_the_two_gives_one_finding_and_is_accepted_at_once(image, settle):
    swapped(views=["front"])
    pixels = rgba(image)
    pixels[15, 0] = pixels[15, 1]
    save(image, pixels)
    assert swap_rules("--select", "recommended") == ["stale_swap"]
    assert swap_rules("--select", "recommended", "art/blond_front.png") == ["uneven_swap"]
    if settle != ["init"]:
        write("pxl.toml", '[validate]\nselect = ["recommended"]\nerror = ["uneven_swap"]')
        assert swap_rules() == ["uneven_swap"]
    assert pxl(*settle).status == 0
    assert swap_rules() == swap_rules("art/blond_front.png") == swap_rules("art/boy_front.png") == []


@needs_git
def test_a_commit_is_told_and_not_stopped_unless_it_changes_the_swap_too():
    swapped()
    git("init", "-q")
    commit("Art")
    save("art/boy_front.png", painted(PATCHED))
    git("add", "-A")
    assert len(notes("--staged")) == 1 and pxl("validate", "--staged", "--strict").status == 0
    save("art/blond_front.png", painted(CAPPED, BLOND))
    git("add", "-A")
    assert notes("--staged") == []


@needs_git
def test_the_review_says_whose_swap_a_new_character_is():
    boy(has_boots=False), git("init", "-q"), commit("Art")
    for view, rows in VIEWS.items():
        save(f"art/boy_blond_{view}.png", painted(rows, BLOND))
    [character] = pxl("diff", "--since", "HEAD", "--json").json["characters"]
    assert character["summary"][0].endswith(".png: boy with other hair colours.")


def unused_labels(*flags):
    report = pxl("validate", "--json", *flags).json
    return [Path(note["file"]).name for note in report["notes"] if note["type"] == "missing_art"]


@needs_git
def test_a_label_file_is_noted_once_no_image_or_swap_uses_it():
    swaps = swapped(views=["front"])
    git("init", "-q"), commit("Art")
    Path("art/boy_front.png").rename("art/lad_front.png")
    assert unused_labels() == []
    Path("art/lad_front.png").unlink()
    assert unused_labels() == []
    commit("Only the swap is left")
    swaps[0].unlink(), git("add", "-A")
    assert unused_labels() == unused_labels("--staged") == ["blond_front.labels.pxl"]
