"""A frame is compared with its character's other views, and a swap with its original."""

import pytest
from characters import BACK, BOY_INKS, FRONT, painted
from labelled import BLOND, boy
from repositories import commit, git, needs_git

from helpers import pxl, rgba, save, write

OFF_BLUE = BOY_INKS | {"T": "#3e7ad4"}
HAIR, BESIDE_THE_ARM = (8, 3), (0, 15)


@pytest.fixture(autouse=True)
def project(in_scratch_folder):
    write("pxl.toml", '[validate]\nselect = ["recommended"]\nignore = ["stale_swap"]\n')
    boy()
    save("art/blond_front.png", painted(FRONT, BLOND))
    save("art/blond_back.png", painted(BACK, BLOND))
    pxl("label", "art")


def found(image, *flags, level="notes"):
    report = pxl("validate", "--strict", "--json", image, *flags).json
    return [(finding["type"], tuple(finding["pixels"][0])) for finding in report[level] if finding["file"] == image]


def with_pixel(path, point, color):
    pixels = rgba(path)
    pixels[point[1], point[0]] = color
    return save(path, pixels)


def test_a_colour_that_is_slightly_off_in_one_view_is_a_note_on_that_view():
    save("art/boy_back.png", painted(BACK, OFF_BLUE))
    for _ in range(2):
        assert found("art/boy_back.png") == [("view_color", (4, 13))]
        assert found("art/boy_front.png") == []
        pxl("label", "art")


def test_a_view_in_plainly_other_colours_is_left_alone():
    save("art/boy_back.png", painted(BACK, BOY_INKS | {"T": "#50a0e0"}))
    assert found("art/boy_back.png") == []


def test_boots_that_a_swap_leaves_alone_are_not_missed():
    blond = painted(FRONT, BLOND)
    blond[19:] = painted(FRONT)[19:]
    save("art/blond_front.png", blond)
    assert found("art/blond_front.png") == found("art/blond_back.png") == []


@pytest.mark.parametrize("view", ["front", "back"])
def test_a_pixel_that_a_swap_missed_is_a_note(view):
    with_pixel(f"art/blond_{view}.png", HAIR, rgba(f"art/boy_{view}.png")[HAIR[1], HAIR[0]])
    assert found(f"art/blond_{view}.png") == [("uneven_swap", HAIR)]


def test_a_silhouette_that_differs_by_a_pixel_is_a_note_and_a_new_pose_is_not():
    with_pixel("art/blond_front.png", BESIDE_THE_ARM, rgba("art/boy_front.png")[15, 1])
    assert found("art/blond_front.png") == [("uneven_swap", BESIDE_THE_ARM)]
    for y in (16, 17, 18):
        with_pixel("art/blond_front.png", (0, y), rgba("art/boy_front.png")[15, 1])
    assert found("art/blond_front.png") == []


@needs_git
def test_they_stop_the_commit_that_brings_them_in():
    git("init", "-q")
    commit("art")
    save("art/boy_back.png", painted(BACK, OFF_BLUE))
    with_pixel("art/blond_front.png", HAIR, rgba("art/boy_front.png")[HAIR[1], HAIR[0]])
    git("add", "-A")
    assert found("art/boy_back.png", "--staged", level="errors") == [("view_color", (4, 13))]
    assert found("art/blond_front.png", "--staged", level="errors") == [("uneven_swap", HAIR)]
