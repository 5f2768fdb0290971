"""A correction changes what it says, in every view, and nothing else."""

import random
import tomllib
from pathlib import Path

import numpy as np
import pytest
from characters import BACK, BOY_INKS, FRONT, STEP, painted
from labelled import BLOND, VIEWS, boy, crouching, errors, parts, redrawn, tokens
from projects import built

from helpers import pxl, rgba, save, write


def edit(*arguments):
    run = pxl("edit", *arguments)
    assert run.status == 0, run.said
    return run


def test_a_boot_is_named_with_its_twin_in_every_view_and_the_hair_stays():
    right = [parts(image).tolist() for image in boy("right")]
    images = boy(has_boots=False)
    assert "not found" not in edit(images[0], "--piece", "5,22=shoes").err
    assert [parts(image).tolist() for image in images] == right


@pytest.mark.parametrize("point", ["8,3", "8,2", "15,4"], ids=["base", "highlight", "shadow"])
def test_pointing_at_any_shade_corrects_the_material(point):
    images = boy()
    expected = [np.where(parts(image) == "hair", "hat", parts(image)).tolist() for image in images]
    edit(images[0], "--piece", f"{point}=hat")
    assert [parts(image).tolist() for image in images] == expected
    assert tokens(images[1])[3, 8] == "hat"


def suit(shirt_rows):
    """A head over ten rows of one colour, of which the first are called shirt and the rest legs."""
    rows = ["hhhh"] * 3 + ["ssss"] * 3 + ["tttt"] * shirt_rows + ["llll"] * (10 - shirt_rows)
    colors = {"hair": "#c43", "skin": "#eb9", "shirt": "#46a", "legs": "#46a"}
    legend = {"h": "hair", "s": "skin", "t": "shirt", "l": "legs"}
    return write("suit.pxl", f'{{ type: "sprite", name: "suit", palette: {colors}, legend: {legend}, map: {rows} }}')


@pytest.mark.parametrize(
    ("before", "piece", "after"),
    [(10, "1,12=legs", 6), (10, "1,15=legs", 8), (4, "1,10=shirt", 5), (4, "1,11=shirt", 6), (4, "1,15=shirt", 10)],
)
def test_where_one_colour_covers_two_parts_the_border_moves_as_far_as_the_point(before, piece, after):
    edit(suit(before), "--piece", piece)
    assert parts("suit.pxl")[6:].tolist() == [["shirt"] * 4] * after + [["legs"] * 4] * (10 - after)


@pytest.mark.parametrize("point", ["8,1", "8,3", "15,7"])
def test_a_piece_away_from_its_wrong_part_is_corrected_whole(point):
    images = boy()
    expected = [parts(image).tolist() for image in images]
    names = ["hair=shirt-2", "hair-shadow=shirt-2-shadow", "hair-highlight=shirt-2-highlight"]
    edit(images[0], *(flag for name in names for flag in ("--rename", name)))
    edit(images[0], "--piece", f"{point}=hair")
    assert [parts(image).tolist() for image in images] == expected


def test_a_frame_that_lacks_the_piece_is_named():
    run = edit(boy()[0], "--piece", "5,8=mouth")
    assert 'that piece was not found in "boy_back"' in run.err


def test_a_frame_that_lacks_painted_pixels_is_named_without_a_warning():
    run = edit(boy()[0], "--paint", "5,8=mouth")
    assert 'left unchanged, with no pixels like these: "boy_back"' in run.err
    assert "warning: that piece" not in run.err


@pytest.mark.parametrize(
    "flags", [["--piece", "8,2=hat", "--box", "0,0,18,4"], ["--paint", "3,2,12,1 5,1,8,1 2,3,14,1=hat"]]
)
def test_a_piece_can_be_cut(flags):
    images = boy()
    expected = [parts(image) for image in images]
    edit(images[0], *flags)
    for image, before in zip(images, expected):
        before[:4][before[:4] == "hair"] = "hat"
        assert parts(image).tolist() == before.tolist()
    assert parts(save(images[0], crouching(rgba(images[0])))).tolist() == crouching(expected[0]).tolist()


def test_a_second_ramp_is_dyed_with_its_part_and_can_be_joined_to_it():
    front = boy()[0]
    edit(front, "--rename", "legs-shadow=shirt-2-shadow", "--rename", "legs=shirt-2")
    pxl("recolor", front, "--set", "shirt=#c02020", "-o", "red.png")
    red, is_shirt = rgba("red.png").astype(int), parts(front) == "shirt"
    assert np.array_equal((red != rgba(front)).any(-1), is_shirt)
    assert (red[is_shirt, 0] > red[is_shirt, 1]).all() and len(np.unique(red[is_shirt], axis=0)) == 4
    edit(front, "--piece", "5,19=shirt")
    assert "shirt-2" not in Path("art/boy.labels.pxl").read_text()
    assert np.array_equal(parts(front) == "shirt", is_shirt)


@pytest.mark.parametrize(("main", "second"), [("#222", "#fff"), ("#ddd", "#000")])
def test_a_white_or_black_second_ramp_takes_the_dye(main, second):
    colors = f'{{ shirt: "{main}", "shirt-2": "{second}" }}'
    legend = '{ a: "shirt", b: "shirt-2" }'
    write("a.pxl", f'{{ type: "sprite", name: "a", palette: {colors}, legend: {legend}, map: ["aab"] }}')
    assert pxl("recolor", "a.pxl", "--set", "shirt=#e02020", "-o", "a.png").status == 0
    red, green, blue, _ = rgba("a.png")[0, 2].tolist()
    assert red > max(green, blue) + 40


def test_on_a_sheet_of_several_people_only_one_is_corrected():
    others = [BOY_INKS | {"T": color, "t": color, "L": "#eee", "l": "#eee"} for color in ("#a040c0", "#40a040")]
    sheet = save("people.png", np.hstack([painted(FRONT, inks) for inks in (BOY_INKS, BOY_INKS, *others)]))
    changed = edit(sheet, "--grid", "18x24", "--paint", "8,3=feather", "--json").json["changed"]
    assert [(one["sprite"], one["pixels"]) for one in changed] == [("people-0", [[8, 3]]), ("people-1", [[8, 3]])]
    assert tokens(sheet)[3, 8] == "feather"


@pytest.mark.parametrize("seed", range(8))
def test_random_corrections_and_redraws_change_only_the_reported_pixels(seed):
    rng, images = random.Random(seed), boy(has_boots=seed % 2)
    for _ in range(6):
        image = rng.choice(images)
        pixels = rgba(image)
        spots = np.argwhere(pixels[..., 3]).tolist()
        (y, x), (row, column) = rng.choice(spots), rng.choice(spots)
        if rng.random() < 0.5:
            pixels[row : row + 2, column : column + 2] = rng.choice(
                [pixels[y, x].copy(), (rng.randrange(256), 9, 99, 255)]
            )
            save(image, rng.choice([pixels, pixels[:, ::-1].copy(), np.pad(pixels, ((2, 0), (1, 0), (0, 0)))]))
            y, x = rng.choice(np.argwhere(rgba(image)[..., 3]).tolist())
        part = rng.choice(["hair", "hat", "shirt", "skin", "shoes", "eye", "outline"])
        box = f"{max(0, x - 2)},{max(0, y - 2)},5,4"
        flags = rng.choice([[], ["--box", box], ["--extent", "token"], ["--extent", "ramp"]])
        flags = ["--paint", f"{box}={part}"] if rng.random() < 0.2 else ["--piece", f"{x},{y}={part}", *flags]
        expected = {other.as_posix(): (parts(other), other.read_bytes()) for other in images}
        for change in edit(image, *flags, "--json").json["changed"]:
            columns, rows = np.transpose(change["pixels"])
            expected[change["file"]][0][rows, columns] = part
        for other in images:
            assert parts(other).tolist() == expected[other.as_posix()][0].tolist(), flags
            assert other.read_bytes() == expected[other.as_posix()][1]
        assert (parts(image)[y, x], errors("art/boy.labels.pxl", "--ignore", "recommended")) == (part, [])


def variant():
    return tomllib.loads(Path("pxl.toml").read_text())["variants"]["blue"]


def test_a_rename_reaches_the_variants_and_the_required_tokens():
    front = boy()[0]
    tables = '[variants.blue] # Ours.\nset = { shirt = "#00f" }\nhue = 9\ntokens = ["shirt"]\n'
    write("pxl.toml", f'{tables}[artwork."art/*.png"]\nrequired_tokens = ["shirt"]\n')
    edit(front, "--rename", "shirt=robe")
    assert variant() == {"set": {"robe": "#00f"}, "hue": 9, "tokens": ["robe"]}
    assert (errors(), "# Ours." in Path("pxl.toml").read_text()) == ([], True)
    built()


def test_a_variant_keeps_the_old_name_for_other_art_and_never_reaches_more():
    front = boy()[0]
    write("pxl.toml", '[variants.blue]\nset = { shirt = "#00f" }\n')
    write(
        "girl.pxl",
        '{type: "sprite", name: "girl", palette: {shirt: "red", cape: "tan"}, legend: {s: "shirt"}, map: ["s"]}',
    )
    run = pxl("edit", front, "--rename", "shirt=cape")
    assert (run.status, 'other art that has "cape"' in run.err) == (1, True)
    edit(front, "--rename", "shirt=robe")
    assert variant() == {"set": {"shirt": "#00f", "robe": "#00f"}}


def test_a_merge_does_not_take_a_token_from_under_a_variant():
    front = boy()[0]
    write("pxl.toml", '[variants.blue]\nset = { shoes = "#00f" }\n')
    run = pxl("edit", front, "--merge", "shoes=hair")
    assert (run.status, 'names "shoes"' in run.err) == (1, True)


def test_the_outline_in_a_painted_box_does_not_become_the_base():
    front = boy(has_boots=False)[0]
    assert pxl("edit", front, "--paint", "0,19,18,5=shoes").status == 0
    assert pxl("recolor", front, "--set", "shoes=#00ffff", "-o", "cyan.png").status == 0
    was_base = (rgba(front) == rgba(front)[3, 4]).all(-1) & (parts(front) == "shoes")
    assert (rgba("cyan.png")[was_base] == (0, 255, 255, 255)).all()
    assert was_base.any()


def test_a_piece_larger_than_its_new_part_takes_the_colour_that_is_asked_for():
    front, *_ = boy()
    edit(front, "--piece", "7,14=legs")
    assert pxl("recolor", front, "--set", "legs=#00e020", "-o", "out.png").status == 0
    assert rgba("out.png")[14, 7].tolist() == [0, 224, 32, 255]
    assert (rgba("out.png")[19, 5] != rgba(front)[19, 5]).any()
    links = pxl("show", front, "--json").json["sprites"][0]["relationships"]
    assert {link["target"] for link in links if link["subject"].startswith("legs")} == {"legs"}
    assert errors("art") == []


def test_a_folder_is_recoloured_again_without_its_last_results():
    boy()
    assert pxl("recolor", "art", "--set", "hair=blue").status == 0
    assert pxl("recolor", "art", "--set", "hair=#00ff00").status == 0
    assert not list(Path("art").glob("*recolored_recolored*"))
    assert (rgba("art/boy_back_recolored.png") == (0, 255, 0, 255)).all(-1).any()


def test_a_rename_names_the_ramp_that_a_variant_stops_dyeing():
    front = boy()[0]
    assert pxl("edit", front, "--rename", "legs=shirt-2").status == 0
    write("pxl.toml", '[variants.red]\nset = { shirt = "#f00" }\n')
    assert 'dyed "shirt-2" as "shirt", and no longer does' in pxl("edit", front, "--rename", "shirt=coat").said


def test_a_beard_is_not_put_on_the_back_of_the_head():
    front, back = boy(views=["front", "back"])
    beard = [(x, y) for y in (10, 11) for x in range(4, 14)]
    save(front, redrawn(FRONT, {"h": [*beard, (2, 9), (3, 10)]}))  # It is joined to the hair.
    assert pxl("label", "art").status == 0
    before = parts(back).tolist()
    assert 'not found in "boy_back"' in edit(front, "--piece", "8,10=beard", "--box", "4,10,10,2").err
    assert (parts(front)[11, 8], parts(back).tolist()) == ("beard", before)


def test_a_piece_that_is_in_its_place_leaves_a_like_piece_above_it():
    front, back = boy(views=["front", "back"])
    cuff = [(2, 15), (3, 15)]
    save(back, redrawn(BACK, {"L": cuff}))
    edit(front, "--piece", "5,19=trousers")
    assert (parts(back)[19, 5], parts(back)[15, 3]) == ("trousers", "legs")


def test_a_badge_is_found_where_a_step_is_mirrored_and_the_badge_is_not():
    front, step = boy(views=["front", "front_walk"])
    other_step = Path("art/boy_front_walk_2.png")
    frames = {front: painted(FRONT), step: painted(STEP), other_step: painted(STEP)[:, ::-1].copy()}
    for path, pixels in frames.items():
        pixels[15, 11] = (32, 224, 208, 255)
        save(path, pixels)
    edit(front, "--piece", "11,15=badge")
    assert [parts(path)[15, 11] for path in frames] == ["badge"] * 3


def test_only_the_characters_own_frames_are_named_and_in_order():
    front = boy()[0]
    for number in (10, 2, 1):
        save(f"art/boy_back_{number}.png", np.pad(painted(BACK), ((number, 0), (0, 0), (0, 0))))
    for view, rows in VIEWS.items():
        save(f"art/blond_{view}.png", painted(rows, BLOND))
    assert pxl("label", "art").status == 0
    said = edit(front, "--piece", "5,8=mouth").err
    assert 'not found in "boy_back" to "boy_back_10"' in said
    assert (said.count("its swaps follow"), "blond" in said) == (1, False)
