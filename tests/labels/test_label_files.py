"""Label files: what they hold, whom they name, and where they lie."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from characters import BACK, BOY_INKS, FRONT, GIRL_INKS, POTION, POTION_INKS, STEP, painted
from labelled import BLOND, SIDE, boy, crouching, errors, label_files, parts, tokens
from projects import built

import pxl as api
from pxl.analysis import analyzer

from helpers import pxl, rgba, save, write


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


def test_images_that_were_moved_without_their_labels_get_no_new_guess():
    Path("npc").mkdir()
    for image in boy():
        image.rename(Path("npc", image.name))
    assert "left behind" in pxl("label", ".").said
    assert label_files() == ["art/boy.labels.pxl"]
