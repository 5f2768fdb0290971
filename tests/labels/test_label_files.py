"""Label files: what they hold, whom they name, and how they follow art that changes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from characters import BACK, BOY_INKS, FRONT, GIRL_INKS, POTION, POTION_INKS, STEP, painted
from labelled import SIDE, boy, crouching, errors, parts, redrawn, tokens
from projects import built

import pxl as api
from pxl.analysis import analyzer

from helpers import pxl, rgba, save, write

LEFT_EYE, RIGHT_EYE = [(5, 8), (6, 8), (5, 9), (6, 9)], [(11, 8), (12, 8), (11, 9), (12, 9)]
BLOND = BOY_INKS | {key: GIRL_INKS[key] for key in "HhG"}


def label_files():
    return sorted(path.as_posix() for path in Path().rglob("*.labels.pxl"))


def test_labelling_stores_what_was_shown_and_changes_no_image():
    images = [save(f"boy_{view}.png", painted(rows)) for view, rows in (("front", FRONT), ("back", BACK))]
    before = [(image.read_bytes(), tokens(image).tolist()) for image in images]
    assert pxl("label", ".").status == 0
    assert label_files() == ["boy.labels.pxl"]
    assert [(image.read_bytes(), tokens(image).tolist()) for image in images] == before
    assert (pxl("label", ".").out, pxl("fmt", "--check", ".").status, errors(".")) == ("No changes.\n", 0, [])


def test_a_frame_that_can_be_derived_is_not_stored():
    boy(views=["front"])
    save("art/boy_front_2.png", np.pad(painted(FRONT), ((0, 0), (3, 0), (0, 0))))
    save("art/boy_left.png", painted(FRONT)[:, ::-1].copy())
    pxl("label", "art")
    text = Path("art/boy.labels.pxl").read_text()
    assert (text.count('type: "sprite"'), '"boy_left.png"' in text, '"boy_front_2.png"' in text) == (1, True, True)


def test_a_damaged_network_changes_nothing_in_a_labelled_project(monkeypatch):
    for view, rows in (("front", FRONT), ("back", BACK), ("walk", STEP)):
        save(f"art/boy_{view}.png", painted(rows))
        save(f"art/blond_{view}.png", painted(rows, BLOND))
    save("art/potion.png", painted(POTION, POTION_INKS))
    pxl("init")
    write(
        "pxl.toml", Path("pxl.toml").read_text().replace("sizes = [1]", "sizes = [1, 0.5]") + "[variants.v]\nhue = 90\n"
    )
    save("art/boy_crouch.png", np.roll(painted(FRONT), 1, 0))

    def results():
        shutil.rmtree("build", ignore_errors=True)
        built()
        pxl("import", "art", "--analyze", "-o", "build/source/")
        edit = pxl("edit", "art/boy_front.png", "--piece", "8,15=cloak", "--dry-run")
        files = {path: path.read_bytes() for path in Path("build").rglob("*") if path.suffix in (".png", ".pxl")}
        return files, pxl("show", "art", "--json"), pxl("validate", "--strict"), edit

    before = results()
    monkeypatch.setattr(analyzer, "infer_roles", lambda *_: 1 / 0)
    assert results() == before
    with pytest.raises(ZeroDivisionError):
        api.analyze(painted(FRONT, GIRL_INKS))


@pytest.mark.parametrize(
    "change",
    [
        crouching,
        lambda plane: plane[:, ::-1],
        lambda plane: crouching(plane, 1)[:, ::-1],
        lambda plane: np.roll(plane, 1, 1),
    ],
    ids=["crouching", "mirrored", "both", "moved"],
)
@pytest.mark.parametrize("name", ["boy_front.png", "boy_duck.png", "boy_victory.png"])
def test_a_redrawn_or_new_frame_keeps_its_labels_and_passes(change, name):
    front = boy()[0]
    expected = change(parts(front))
    image = save(f"art/{name}", change(rgba(front)).copy())
    assert parts(image).tolist() == expected.tolist()
    assert errors(image) == []


def test_a_new_colour_passes_and_its_pixels_are_named_as_unsure():
    image = save(boy()[0], redrawn(FRONT, {"X": [(8, 15), (9, 15)]}))
    run = pxl("validate", "--strict", "--ignore", "recommended", image)
    assert (run.status, "unsure of the part of 2 changed pixels: (8, 15), (9, 15)" in run.err) == (0, True)
    assert pxl("show", image, "--json").json["sprites"][0]["unsure"] == [[8, 15], [9, 15]]
    pxl("label", "art")
    assert "unsure" not in pxl("validate", image).err


def test_hair_that_is_repainted_in_new_colours_stays_hair():
    images = boy()
    before = [tokens(image).tolist() for image in images]
    for image, names in zip(images, map(np.array, before)):
        pixels = rgba(image)
        pixels[np.char.startswith(names, "hair")] ^= np.uint8([0, 64, 128, 0])
        save(image, pixels)
    assert [tokens(image).tolist() for image in images] == before
    pxl("label", "art")
    assert [tokens(image).tolist() for image in images] == before


def test_renamed_or_moved_images_keep_their_labels():
    front, back, *_ = boy()
    expected = tokens(front).tolist()
    front.rename("art/lad_front.png")
    back.unlink()
    assert (tokens("art/lad_front.png").tolist(), errors("art")) == (expected, [])
    pxl("label", "art")
    assert label_files() == ["art/boy.labels.pxl"]
    shutil.move("art", "people")
    assert tokens("people/lad_front.png").tolist() == expected


@pytest.mark.parametrize(
    ("view", "rows", "points"),
    [
        ("front", FRONT, LEFT_EYE),
        ("front", FRONT, LEFT_EYE + RIGHT_EYE),
        ("side", SIDE, RIGHT_EYE),
        ("front_walk", STEP, RIGHT_EYE),
    ],
)
def test_an_erased_eye_is_one_finding_in_any_view(view, rows, points):
    boy()
    write("pxl.toml", '[validate]\nselect = ["recommended"]\n')
    assert errors() == []
    image = save(f"art/boy_{view}.png", redrawn(rows, {"S": points}))
    assert errors() == errors(image) == errors("art/boy.labels.pxl") == ["lost_anchor"]
    assert pxl("validate", "--accept").status == 0
    assert errors() == []


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("boy_front.png", {"S": [(5, 8), (6, 8), (11, 8), (12, 8)], "#": [(5, 9), (6, 9), (11, 9), (12, 9)]}),
        ("boy_front.png", {"E": [(5, 8), (5, 9)], "W": [(6, 8), (6, 9)]}),
        ("boy_front.png", {"X": [(6, 8), (6, 9), (11, 8), (11, 9)]}),
        ("boy_blink.png", {"S": LEFT_EYE + RIGHT_EYE}),
    ],
    ids=["lids", "a glance", "another eye colour", "a new blink"],
)
def test_honest_changes_to_the_eyes_pass(name, changes):
    boy()
    assert errors(save(f"art/{name}", redrawn(FRONT, changes)), "--ignore", "recommended") == []


def test_views_that_are_added_later_need_no_refresh():
    boy(views=["front"])
    back, side = save("art/boy_back.png", painted(BACK)), save("art/boy_side.png", painted(SIDE))
    assert errors("art") == []
    assert (parts(back)[22, 5], parts(back)[10, 5], parts(side)[8, 12]) == ("shoes", "hair", "eye")


def test_a_swap_stores_only_its_colours_and_inherits_later_corrections():
    images = boy(has_boots=False)
    swaps = [save(f"art/blond_{view}.png", painted(rows, BLOND)) for view, rows in (("front", FRONT), ("back", BACK))]
    pxl("label", "art")
    text = Path("art/blond.labels.pxl").read_text()
    assert ('swap_of: "boy.labels.pxl"' in text, "map" in text) == (True, False)
    assert pxl("edit", images[0], "--piece", "5,22=shoes", "--rename", "shirt=tunic").status == 0
    assert Path("art/blond.labels.pxl").read_text() == text
    assert pxl("edit", swaps[1], "--piece", "5,19=skin").status == 0
    for image, swap in zip(images, swaps):
        assert tokens(swap).tolist() == tokens(image).tolist()
        assert (parts(swap)[22, 5], parts(swap)[15, 8], parts(image)[19, 5]) == ("shoes", "tunic", "skin")


@pytest.mark.parametrize("inks", [BLOND, BOY_INKS | {"T": BOY_INKS["L"], "t": BOY_INKS["l"]}], ids=["plain", "merging"])
def test_a_swap_with_a_like_name_is_recognised_and_not_claimed(inks):
    front = boy()[0]
    swap = save("art/boy_red_front.png", painted(FRONT, inks))
    assert tokens(swap).tolist() == tokens(front).tolist()
    pxl("label", "art")
    assert "boy_red" not in Path("art/boy.labels.pxl").read_text()
    assert tokens(swap).tolist() == tokens(front).tolist()
    pxl("recolor", swap, "--set", "shirt=#00f", "-o", "blue.png")
    assert ((rgba("blue.png") != rgba(swap)).any(-1) == (parts(front) == "shirt")).all()


def test_a_swap_keeps_its_labels_when_its_original_gets_other_colours():
    front = boy(views=["front"])[0]
    swap = save("art/blond.png", painted(FRONT, BLOND))
    pxl("label", "art")
    expected = tokens(swap).tolist()
    save(front, painted(FRONT, BOY_INKS | {"T": "#d03090", "t": "#902060"}))
    pxl("label", "art")
    assert tokens(swap).tolist() == tokens(front).tolist() == expected


DAMAGE = {
    "conflict": (
        lambda text: text.replace("  colors", "<<<<<<< HEAD\n=======\n>>>>>>> theirs\n  colors"),
        "merge conflict",
    ),
    "cut short": (lambda text: text[:-200], "cannot be used"),
    "empty": (lambda text: "", "damaged"),
    "unknown token": (lambda text: text.replace(': "pupil"', ': "pupul"'), "pupul"),
    "newer": (lambda text: text.replace("version: 1", "version: 2"), "upgrade pxl"),
    "no text": (lambda text: "\0\udcff", "boy.labels.pxl"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_label_file_gets_one_message_and_is_left_alone(kind):
    damage, said = DAMAGE[kind]
    front, labels = boy()[0], Path("art/boy.labels.pxl")
    data = write(labels, damage(labels.read_text()).encode(errors="surrogateescape")).read_bytes()
    for command in (["validate", "art"], ["label", "art"], ["edit", front, "--piece", "8,15=cloak"], ["show", front]):
        run = pxl(*command)
        assert (run.status, run.said.count("error["), said in run.said) == (1, 1, True), run.said
    assert (label_files(), labels.read_bytes()) == (["art/boy.labels.pxl"], data)


def test_two_label_files_cannot_name_one_image():
    front = boy()[0]
    shutil.copy("art/boy.labels.pxl", "art/lad.labels.pxl")
    assert "both this and" in pxl("show", front).err


def test_comments_and_line_ends_outlast_a_refresh_and_an_edit():
    front, labels = boy()[0], Path("art/boy.labels.pxl")
    text = labels.read_text().replace("    hair:", "    // Copper.\n    hair:", 1)
    write(labels, ("\ufeff// Ours.\n" + text).replace("\n", "\r\n"))
    save("art/boy_duck.png", crouching(rgba(front)))
    assert pxl("label", "art").status == pxl("edit", front, "--piece", "8,15=cloak").status == 0
    data = labels.read_bytes()
    assert (data.startswith(b"\xef\xbb\xbf// Ours.\r\n"), b"// Copper." in data, data.count(b"\n")) == (
        True,
        True,
        data.count(b"\r\n"),
    )


def test_a_build_follows_a_correction_and_packs_no_label_file():
    front = boy(has_boots=False)[0]
    write("pxl.toml", '[project]\nname = "game"\n[variants.v]\nset = { hair = "#0f0" }\n')

    def green():
        built()
        return int((rgba("build/game.png") == (0, 255, 0, 255)).all(-1).sum())

    before = green()
    pxl("edit", front, "--piece", "5,22=shoes")
    assert green() == sum(int((tokens(image) == "hair").sum()) for image in Path("art").glob("*.png")) < before


def test_a_fix_paints_over_no_colour_that_is_labelled():
    near = BOY_INKS | {"X": "#3c78d1"}
    image = save("boy.png", painted(FRONT.replace("..#TTTTTTTTTttt#..", "..#TTTTXTTTTttt#.."), near))
    pxl("label", image)
    before = image.read_bytes()
    assert "near_color" in pxl("validate", "--fix", image).out
    assert image.read_bytes() == before


def test_a_second_action_folder_joins_the_first():
    save("hero/run/1.png", painted(FRONT)), save("hero/run/2.png", painted(STEP))
    assert pxl("label", "hero").status == 0
    assert pxl("edit", "hero/run/1.png", "--paint", "5,14,3,2=bag").status == 0
    save("hero/idle/1.png", crouching(painted(FRONT), 1))
    assert pxl("label", "hero").status == 0
    assert label_files() == ["hero/hero.labels.pxl"]
    assert "bag" in parts("hero/idle/1.png")


def test_an_image_that_a_label_file_cannot_reach_is_refused():
    front = boy()[0]
    before = Path("art/boy.labels.pxl").read_text()
    run = pxl("edit", front, save("beside/other.png", painted(STEP)), "--rename", "hair=mane")
    assert run.status == 1
    assert "too far from this label file" in run.said
    assert Path("art/boy.labels.pxl").read_text() == before


def test_the_corrections_of_an_absent_image_outlast_an_edit():
    front, back, *_ = boy()
    assert pxl("edit", back, "--paint", "5,3,3,2=bow").status == 0
    corrected = tokens(back) == "bow"
    back.rename("away.bak")
    assert pxl("edit", front, "--rename", "hair=mane").status == 0
    Path("away.bak").rename(back)
    assert corrected.any()
    assert np.array_equal(tokens(back) == "bow", corrected)
    back.unlink()
    assert "no longer names" in pxl("label", "art").said
    assert "boy_back" not in Path("art/boy.labels.pxl").read_text()


def test_only_naming_its_image_accepts_an_erased_eye():
    front, back, *_ = boy()
    save(front, redrawn(FRONT, {"S": LEFT_EYE}))
    assert "keeps its old labels" in pxl("label", "art").said
    assert pxl("edit", back, "--rename", "shoes=boots").status == 0
    assert errors(front) == ["lost_anchor"]
    assert "boots" in parts(front)
    assert "pxl label" in pxl("edit", front, "--piece", "8,3=hat").said
    assert pxl("label", front).status == 0
    assert errors(front) == []


def test_a_stated_relationship_is_never_dropped_by_a_refresh():
    front = boy()[0]
    assert pxl("edit", front, "--relate", "pupil:adjacent-to:eye").status == 0
    save("art/boy_front_jump.png", crouching(redrawn(FRONT, {"S": LEFT_EYE + RIGHT_EYE, "E": [(8, 11)]})))
    assert pxl("label", "art").status == 0
    assert "adjacent-to" in Path("art/boy.labels.pxl").read_text()


@pytest.mark.parametrize("change", [{"T": "#3070d2", "t": "#2050a2"}, {}], ids=["retinted", "one new pixel"])
def test_a_swap_with_new_colours_still_takes_part_in_corrections(change):
    boy()
    swap = save("art/blond_front.png", painted(FRONT, BLOND))
    assert pxl("label", "art").status == 0
    pixels = painted(FRONT, BLOND | change)
    pixels[3, 8] = pixels[3, 8] if change else (32, 224, 208, 255)
    save(swap, pixels)
    run = pxl("edit", swap, "--piece", "8,15=coat")
    assert run.status == 0, run.said
    assert parts(swap)[15, 8] == parts("art/boy_front.png")[15, 8] == "coat"
    assert all(color in Path("art/blond_front.labels.pxl").read_text() for color in change.values())


@pytest.mark.parametrize("order", [["ann/ann.png", "bob/bob.png"], ["bob/bob.png", "ann/ann.png"]])
def test_the_original_does_not_depend_on_the_order_of_the_arguments(order):
    save("ann/ann.png", painted(FRONT)), save("bob/bob.png", painted(FRONT, BLOND))
    assert pxl("label", *order).status == 0
    assert "swap_of" in Path("bob/bob.labels.pxl").read_text()


def test_a_swap_that_is_added_later_beside_its_original_is_recognised():
    boy("blue")
    save("green/lad.png", painted(FRONT, BLOND))
    assert pxl("label", ".").status == 0
    assert "../blue/boy.labels.pxl" in Path("green/lad.labels.pxl").read_text()


def test_a_new_frame_is_corrected_among_many_label_files():
    for number in range(70):
        inks = {
            key: f"#{(37 * number + 11 * place) % 256:02x}{place * 20:02x}{number * 3:02x}"
            for place, key in enumerate(POTION_INKS)
            if key != "."
        }
        save(f"art/boy_{number:03}_icon.png", np.roll(painted(POTION, POTION_INKS | inks), number % 3, 0))
    front = boy(views=("front", "back"))[0]
    save("art/boy_side.png", painted(SIDE))
    assert "in 3 frames" in pxl("edit", front, "--piece", "8,15=coat").said


def test_labels_lie_beside_their_images_in_a_folder_that_is_named_like_an_action():
    save("art/cast/boy.png", painted(FRONT))
    assert pxl("label", "art").status == 0
    save("art/cast/boy_blond.png", painted(FRONT, BLOND))
    assert pxl("label", "art").status == 0
    assert label_files() == ["art/cast/boy.labels.pxl", "art/cast/boy_blond.labels.pxl"]


@pytest.mark.parametrize("is_renamed", [True, False], ids=["renamed", "deleted"])
def test_a_swap_outlives_the_images_of_its_original(is_renamed):
    images = boy()
    swap = save("art/blond_front.png", painted(FRONT, BLOND))
    assert pxl("label", "art").status == 0
    for image in images:
        image.rename(image.with_name(image.name.replace("boy", "lad")) if is_renamed else image.with_suffix(".bak"))
    assert pxl("label", "art").status == 0
    assert pxl("edit", swap, "--rename", "shoes=boots").status == 0
    assert "boots" in parts(swap)
    assert label_files() == ["art/blond_front.labels.pxl", "art/boy.labels.pxl"]


def test_images_that_were_moved_without_their_labels_get_no_new_guess():
    Path("npc").mkdir()
    for image in boy():
        image.rename(Path("npc", image.name))
    assert "left behind" in pxl("label", ".").said
    assert label_files() == ["art/boy.labels.pxl"]


def test_a_part_of_ones_own_is_dyed_in_a_view_where_it_was_repainted():
    front, back, *_ = boy()
    assert pxl("edit", front, "--rename", "hair=mane").status == 0
    save(back, painted(BACK, BLOND))
    assert pxl("recolor", back, "--set", "mane=#2040e0", "-o", "blue.png").status == 0
    mane = rgba("blue.png")[parts(back) == "mane"].astype(int)
    assert len(mane) > 50
    assert (mane[:, 2] > mane[:, 0]).all()


def test_a_swap_never_refers_to_another_project():
    write("one/pxl.toml", ""), write("two/pxl.toml", "")
    boy("one")
    save("two/boy.png", painted(FRONT, BLOND))
    assert pxl("label", "one", "two").status == 0
    assert "swap_of" not in Path("two/boy.labels.pxl").read_text()
