"""`import --update` touches only what it imported, carries along what refers to a frame, and breaks nothing."""

import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pxl as api

from helpers import INKS, picture, pxl, save, write

RELATIONSHIPS = {"not_contained", "not_adjacent", "not_paired", "missing_partner", "shade_direction"}
BODY = picture(".####. #gggg# #gwgw# #gggg# #dddd# .####.")
WRITTEN = '{ type: "sprite", name: "%s", palette: "a", legend: { o: "green" }, map: [%s] } // Mine.\n\n'
LOOKALIKE = ", ".join(['".oooo."', *['"oooooo"'] * 4, '".oooo."'])


def pose(number):
    """The same character each time, with a mark of its own."""
    pixels = BODY.copy()
    pixels[1, 1:5] = [INKS["r" if number >> bit & 1 else "b"] for bit in range(4)]
    pixels[3, 1:5] = pixels[1, 1:5]
    return pixels


def draw(kind, frames):
    if kind == "sheet":
        return save("a.png", np.hstack(frames))
    first, *rest = map(Image.fromarray, frames)
    first.save("a.apng", save_all=True, append_images=rest, duration=100, loop=0)
    return Path("a.apng")


def start(kind, frames):
    write("pxl.toml", "")
    assert pxl("import", draw(kind, frames), *(["--grid", "6x6"] if kind == "sheet" else [])).status == 0


def text():
    return Path("a.pxl").read_text()


def animation(name, file="a.pxl"):
    return next(one for one in pxl("show", file, "--json").json["animations"] if one["name"] == name)


def tagged(name, tag, file="a.pxl"):
    ends = animation(name, file)["tags"].get(tag)
    return ends and list(range(ends["start"], ends["end"] + 1))


@pytest.mark.parametrize("name", ["mine", "a-2"])
@pytest.mark.parametrize("place", [1, 2])
def test_a_written_sprite_that_resembles_a_new_cell_in_its_place_is_spared(name, place):
    start("sheet", [pose(1), pose(2)])
    mine, at = WRITTEN % (name, LOOKALIKE), text().rindex('{\n  type: "sprite"') if place == 1 else len(text())
    write("a.pxl", text()[:at] + mine + text()[at:])
    frames = [pose(1), pose(2)]
    frames.insert(place, pose(3))
    assert pxl("import", draw("sheet", frames), "--update").status == 0
    assert mine.strip() in text() and len(api.analyze("a.pxl").drawings) == 4
    assert pxl("build").status == 0


def test_the_last_sprite_is_still_known_after_a_rename():
    start("sheet", [pose(1), pose(2)])
    write("a.pxl", text().replace('"a-1"', '"duck"'))
    for number in (3, 7):
        assert pxl("import", draw("sheet", [pose(1), pose(number)]), "--update").status == 0
        assert [one.name for one in api.analyze("a.pxl").drawings] == ["a-0", "duck"]
        assert np.array_equal(api.load("a.pxl", "duck").pixels, pose(number))


def test_tags_and_boxes_follow_their_frames_in_every_file():
    start("animation", [pose(1), pose(2), pose(3)])
    box = "{ boxes: { hit: { x: 0, y: 0, w: 1, h: 1 } } }"
    own = "tags: { hit: { start: 1, end: 2 /* Mine. */ }, first: { start: 0, end: 0 } },"
    own += f" frame_metadata: [{{}}, {box}, {{}}],"
    write("a.pxl", text().replace('type: "animation",', f'type: "animation", {own}'))
    write(
        "b.pxl",
        '{ type: "animation", name: "b", source: "a", transform: ["reverse"], tags: { t: { start: 1, end: 1 } } }',
    )
    run = pxl("import", draw("animation", [pose(1), pose(5), pose(2), pose(3), pose(6), pose(9)]), "--update")
    assert run.status == 0 and "/* Mine. */" in text()
    assert (tagged("a", "hit"), tagged("b", "t", "b.pxl")) == ([2, 3], [3])
    run = pxl("import", draw("animation", [pose(2), pose(3), pose(6), pose(9)]), "--update")
    assert 'the tag "first" of "a" went with its frames' in run.err
    assert (tagged("a", "hit"), tagged("a", "first")) == ([0, 1], None)
    assert f"[{box}, {{}}, {{}}, {{}}]".replace(" ", "") in "".join(text().split()).replace(",]", "]")


@pytest.mark.parametrize("file", ["a.pxl", "elsewhere/b.pxl"])
@pytest.mark.parametrize(
    "user",
    [
        '{ type: "variant", name: "u", base: "a-1", palette: { green: "#00f" } }',
        '{ type: "sprite", name: "u", source: "a-1", transform: ["mirror-h"] }',
        '{ type: "composition", name: "u", size: [6, 6], base: "a-1" }',
        '{ type: "animation", name: "u", frames: ["a-0", "a-1"] }',
    ],
)
def test_an_erased_sprite_stays_for_what_uses_it(file, user):
    start("sheet", [pose(1), pose(2), pose(3)])
    write(file, (text() if file == "a.pxl" else "") + user)
    run = pxl("import", draw("sheet", [pose(1), pose(3)]), "--update")
    assert run.status == 0 and 'kept for what uses it: "a-1"' in run.err
    assert api.validate(strict=True) == []


def test_an_update_that_would_break_another_file_changes_nothing():
    write("pxl.toml", "")
    assert pxl("import", save("a.png", BODY)).status == 0
    write(
        "b.pxl", '{ type: "composition", name: "b", cell_size: [6, 6], sprites: { x: "a" }, layers: [{ map: ["x"] }] }'
    )
    before = text()
    run = pxl("import", save("a.png", np.pad(BODY, ((2, 0), (2, 0), (0, 0)))), "--update")
    assert (run.status, "would break b.pxl" in run.err, text()) == (1, True, before)


def give_box(name):
    box = "metadata: { boxes: { hit: { x: 1, y: 1, w: 2, h: 2 } } },"
    write("a.pxl", text().replace(f'name: "{name}",', f'name: "{name}", {box}'))


def with_dot(pixels):
    pixels = pixels.copy()
    pixels[4, 2] = INKS["l"]
    return pixels


def shifted(pixels):
    return np.roll(with_dot(pixels), 1, axis=0)


def with_hat(pixels):
    pixels = pixels.copy()
    pixels[0, 1:5] = INKS["s"]
    return pixels


@pytest.mark.parametrize("kind", ["sheet", "animation"])
@pytest.mark.parametrize("repaint", [with_dot, shifted, with_hat])
@pytest.mark.parametrize("order", [(1, 0, 2), (2, 0, 1), (2, 1, 0), (0, 1, 2), (2, 0)])
def test_a_box_stays_with_its_figure_when_cells_are_moved_and_repainted(kind, repaint, order):
    poses = [pose(number) for number in (1, 3, 12)]
    if repaint is shifted:
        poses = [pixels * (np.arange(6) < 5)[:, None, None] for pixels in poses]
    start(kind, poses)
    give_box("a-0")
    run = pxl("import", draw(kind, [repaint(poses[index]) for index in order]), "--update")
    assert run.status == 0, run.said
    for index in order:
        assert np.array_equal(api.load("a.pxl", f"a-{index}").pixels, repaint(poses[index]))


def test_frames_that_look_the_same_keep_their_places():
    start("sheet", [pose(1)] * 3)
    assert pxl("import", draw("sheet", [with_dot(pose(1)), pose(1), pose(1)]), "--update").status == 0
    assert np.array_equal(api.load("a.pxl", "a-0").pixels, with_dot(pose(1)))


@pytest.mark.parametrize("has_box", [True, False])
def test_a_guess_is_refused_only_where_something_depends_on_it(has_box):
    start("sheet", [pose(0), pose(15)])
    if has_box:
        give_box("a-0")
    before = text()
    image = draw("sheet", [pose(1), pose(2), pose(15)])  # Either of the first two may be the old first.
    run = pxl("import", image, "--update")
    assert (run.status, text() == before, 'where in this picture "a-0" went' in run.err) == (has_box,) * 3
    assert pxl("import", image, "--update", "--force").status == 0


def hand_edit(rng, step, kind, kept):
    """Changes the project as a person might, and lists in `kept` the text that must survive."""
    names = [one.name for one in api.analyze("a.pxl").drawings if one.name.startswith(("a-", "renamed"))]
    name, choice = rng.choice(names), rng.choice(["sprite", "variant", "elsewhere", "rename", "comment", "tag"])
    starts = [at for at in range(len(text())) if text().startswith('{\n  type: "sprite"', at)]
    at, added = rng.choice([*starts, len(text())]), ""
    if choice == "sprite":
        added = WRITTEN % (f"mine{step}", LOOKALIKE)
    elif choice == "variant":
        added = f'{{ type: "variant", name: "v{step}", base: "{name}", palette: {{ green: "#00f" }} }}\n'
    elif choice == "comment":
        added = f"// Note {step}.\n"
    elif choice == "elsewhere":
        write(f"user{step}.pxl", f'{{ type: "animation", name: "u{step}", frames: ["{name}"] }}')
    elif choice == "tag" and kind == "animation" and "tags" not in text():
        write("a.pxl", text().replace('type: "animation",', 'type: "animation", tags: { t: { start: 1, end: 1 } },'))
    elif choice == "rename" and not any(f'"{name}"' in one for one in kept):
        for file in Path().glob("*.pxl"):
            write(file, file.read_text().replace(f'"{name}"', f'"renamed{step}"'))
    if added:
        write("a.pxl", text()[:at] + added + text()[at:])
        kept.append(added.strip())


@pytest.mark.parametrize("kind", ["sheet", "animation"])
@pytest.mark.parametrize("seed", range(4))
def test_random_picture_edits_over_random_hand_edits(seed, kind):
    rng, unused, kept = random.Random(seed), list(range(5, 16)), []
    poses = [1, 2, 3, 4]
    start(kind, [pose(number) for number in poses])
    for step in range(0, 6, 2):
        hand_edit(rng, step, kind, kept)
        hand_edit(rng, step + 1, kind, kept)
        was_tagged = kind == "animation" and (at := tagged("a", "t")) and animation("a")["frames"][at[0]]["sprite"]
        at, change = rng.randrange(len(poses)), rng.choice(["add", "erase", "repaint", "move"])
        moved = poses.pop(at) if change != "add" and len(poses) > 2 else unused.pop()
        if change != "erase":
            poses.insert(
                rng.randrange(len(poses) + 1) if change == "move" else at,
                unused.pop() if change == "repaint" else moved,
            )
        run = pxl("import", draw(kind, [pose(number) for number in poses]), "--update")
        assert run.status == 0, run.said
        assert all(one in text() for one in kept)
        assert {finding.rule for finding in api.validate("a.pxl", *Path().glob("user*"))} <= RELATIONSHIPS
        drawn = {one.name: one.pixels.tobytes() for one in api.analyze("a.pxl").drawings}
        assert {pose(number).tobytes() for number in poses} <= set(drawn.values())
        if kind == "animation":
            played = [frame["sprite"] for frame in animation("a")["frames"]]
            assert [drawn[name] for name in played] == [pose(number).tobytes() for number in poses]
            assert not was_tagged or tagged("a", "t") == ([played.index(was_tagged)] if was_tagged in played else None)
