"""Art that is drawn anew is read anew, and what pxl writes passes its own rules."""

from pathlib import Path

import numpy as np
import pytest
from characters import BACK, BOY_INKS, FRONT, POTION, POTION_INKS, painted
from labelled import BLOND, boy, errors, parts, tokens
from PIL import Image

from helpers import pxl, rgba, save, write

SAME_OUTLINE = POTION_INKS | {"#": BOY_INKS["#"]}
BLUE_POTION = SAME_OUTLINE | {"R": "#2040e0", "r": "#102090"}


def as_never_labelled(inks):
    image = save("elsewhere/far/potion.png", painted(POTION, inks))
    assert pxl("label", image).status == 0
    return tokens(image).tolist()


def test_a_redrawn_character_is_read_as_if_it_had_never_been_labelled():
    image = save(boy(views=["front"])[0], painted(POTION, SAME_OUTLINE))
    assert "redrawn, so its labels no longer fit; pxl label reads it anew" in pxl("validate", image).err
    assert "any corrections of it are dropped" in pxl("label", image).err
    assert tokens(image).tolist() == as_never_labelled(SAME_OUTLINE)
    assert "redrawn" not in pxl("validate", image).err
    assert "No changes" in pxl("label", image).said


def test_the_other_frames_keep_their_corrections():
    front, *others = boy()
    before = [tokens(image).tolist() for image in others]
    save(front, painted(POTION, SAME_OUTLINE))
    run = pxl("edit", others[0], "--rename", "shoes=boots")
    assert (run.status, "run pxl label first" in run.said) == (1, True)
    assert '"boy_front" was redrawn' in pxl("label", "art").err
    assert [tokens(image).tolist() for image in others] == before
    assert tokens(front).tolist() == as_never_labelled(SAME_OUTLINE)
    assert errors("art") == []


def test_a_correction_informs_the_reading_of_a_redrawn_frame():
    front, back = boy(has_boots=False, views=["front", "back"])
    assert pxl("edit", back, "--piece", "8,4=hat", "--box", "0,0,18,24").status == 0
    # Only the outline and the shadow of what he wears on his head keep their colours.
    inks = {"H": "#b84430", "G": "#e07048", "S": "#e8b888", "s": "#c88860", "T": "#d0c040", "t": "#a09020"}
    inks = BOY_INKS | inks | {"L": "#504870", "l": "#383050"}
    larger = Image.fromarray(painted(FRONT, inks)).resize((27, 36), Image.Resampling.NEAREST)
    save(front, np.array(larger))
    assert '"boy_front" was redrawn' in pxl("label", "art").err
    head = rgba(front)[:9]
    for color in ((0xB8, 0x44, 0x30, 255), (0x8C, 0x30, 0x24, 255)):
        assert set(parts(front)[:9][(head == color).all(axis=-1)]) == {"hat"}
    assert errors("art") == []


def test_a_redrawn_frame_keeps_the_names_of_a_given_list_of_colours():
    front, _ = boy(views=["front", "back"])
    save(front, painted(POTION, SAME_OUTLINE))
    write("names.pxl", '{ type: "palette", name: "names", colors: { brew: "#e0405f" } }')
    assert '"boy_front" was redrawn' in pxl("label", "art", "--palette", "names.pxl").err
    assert tokens(front)[9, 5] == "brew"


@pytest.mark.parametrize("views", [["front"], ["front", "back"]])
@pytest.mark.parametrize("is_swap_redrawn", [True, False])
def test_a_swap_follows_its_redrawn_original_or_keeps_its_labels(views, is_swap_redrawn):
    front, *others = boy(views=views)
    swap = save("art/lad_front.png", painted(FRONT, BLOND))
    if others:
        save("art/lad_back.png", painted(BACK, BLOND))
    assert pxl("label", "art").status == 0
    before = tokens(swap).tolist()
    save(front, painted(POTION, SAME_OUTLINE))
    if is_swap_redrawn:
        save(swap, painted(POTION, BLUE_POTION))
    assert pxl("label", front).status == 0
    assert "swap_of" in Path("art/lad.labels.pxl" if others else "art/lad_front.labels.pxl").read_text()
    assert tokens(swap).tolist() == (tokens(front).tolist() if is_swap_redrawn else before)
    assert "redrawn, so" not in pxl("validate", "art").err


def test_a_large_effect_beside_the_figure_is_no_redrawing():
    front = boy()[0]
    pixels = rgba(front)
    save(front, np.concatenate([pixels, np.full_like(pixels, (32, 224, 208, 255))], axis=1))
    assert "unsure of the part" in pxl("validate", front).err


@pytest.mark.parametrize("seed", range(6))
def test_the_labels_of_any_repainting_pass_validation(seed):
    random = np.random.default_rng(seed)
    image = boy(views=["front"])[0]
    for _ in range(4):
        pixels = rgba(image)
        colors = np.unique(pixels[pixels[..., 3] > 0], axis=0)
        for color in random.permutation(colors)[:4]:
            # A colour, or a part of it, gets another alpha, and often another hue and lightness too.
            place = (pixels == color).all(axis=-1) & (random.random(pixels.shape[:2]) < random.choice([0.3, 1]))
            rgb = color[:3] if random.random() < 0.5 else random.integers(0, 256, 3)
            pixels[place] = *rgb, random.choice([64, 128, 255])
        save(image, pixels)
        assert pxl("label", image).status == 0
        assert errors("art/boy.labels.pxl", "--ignore", "recommended") == []
        if random.random() < 0.3:  # The model's first guess must pass too.
            Path("art/boy.labels.pxl").unlink()
            pxl("label", image)
            Path("art/boy_front.labels.pxl").rename("art/boy.labels.pxl")
            assert errors("art/boy.labels.pxl", "--ignore", "recommended") == []


@pytest.mark.parametrize(
    ("side", "alpha", "reason"),
    [(8, 0, "blank"), (10, 255, "48 or more colours"), (20, 255, "over 256 colours")],
)
def test_an_image_that_is_left_out_is_given_its_reason(side, alpha, reason):
    pixels = np.random.default_rng(0).integers(0, 256, (side, side, 4), np.uint8)
    pixels[..., 3] = alpha
    assert f'Did not label 1 image ("noise.png"): {reason}' in pxl("label", save("noise.png", pixels)).said


def test_a_recolouring_that_changes_no_pixel_says_so():
    back = boy()[1]
    assert "no pixel changes" in pxl("recolor", back, "--set", "pupil=#f00", "-o", "a.png").err
    assert "no pixel changes" not in pxl("recolor", back, "--set", "hair=#00f", "-o", "b.png").err


def test_a_build_has_one_line_for_all_unsure_images():
    for image in boy():
        pixels = rgba(image)
        pixels[15, 8] = 32, 224, 208, 255
        save(image, pixels)
    write("pxl.toml", '[project]\nname = "game"\nsrc = "art"\n[atlases.all]\nsources = ["**"]\nsizes = [0.5]\n')
    [line] = [line for line in pxl("build").err.splitlines() if "unsure" in line]
    assert "and 3 more" in line
