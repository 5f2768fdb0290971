"""A character in other colours inherits the labels of its original."""

from pathlib import Path

import pytest
from characters import BACK, BOY_INKS, FRONT, painted
from labelled import BLOND, VIEWS, boy, label_files, parts, tokens

from helpers import pxl, rgba, save, write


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


def test_a_swap_never_refers_to_another_project():
    write("one/pxl.toml", ""), write("two/pxl.toml", "")
    boy("one")
    save("two/boy.png", painted(FRONT, BLOND))
    assert pxl("label", "one", "two").status == 0
    assert "swap_of" not in Path("two/boy.labels.pxl").read_text()


@pytest.mark.parametrize("legs", [(BOY_INKS["T"], BOY_INKS["t"]), (BOY_INKS["t"], "#203878")], ids=["suit", "darker"])
def test_what_a_swap_changes_apart_from_the_shirt_is_read_as_another_material(legs):
    for name, (base, shadow) in {"boy": legs, "boy_red": ("#a03030", "#702020")}.items():
        save(f"art/{name}.png", painted(FRONT, BOY_INKS | {"L": base, "l": shadow}))
    pxl("label", "art")
    found = tokens("art/boy.png")
    assert [found[15, 7], found[17, 7], found[19, 5], found[19, 7]] == ["shirt", "shirt-shadow", "legs", "legs-shadow"]
    assert tokens("art/boy_red.png").tolist() == found.tolist()


@pytest.mark.parametrize("kind", ["merged colours", "a colour of its own"])
def test_nothing_of_a_swap_is_unsure_once_it_is_labelled(kind):
    boy()
    # Only its colour says that the shirt is longer in this frame.
    views = VIEWS | {"front_idle": FRONT.replace("###LLLLLLll###", "##TTTTTTTTttt#")}
    original = save("art/boy_front_idle.png", painted(views["front_idle"]))
    inks = BOY_INKS | {"T": BOY_INKS["L"], "t": BOY_INKS["l"]} if kind == "merged colours" else BLOND
    frames = {view: painted(rows, inks) for view, rows in views.items()}
    if kind == "a colour of its own":
        frames["front"][0, 0:3] = (32, 224, 208, 255)
    swaps = [save(f"art/lad_{view}.png", pixels) for view, pixels in frames.items()]
    assert pxl("label", "art").status == 0
    assert "swap_of" in Path("art/lad.labels.pxl").read_text()
    assert "unsure" not in pxl("validate", "art").said
    assert tokens(swaps[-1]).tolist() == tokens(original).tolist()
