"""Animations through `render`, `show` and `validate`."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

from helpers import CORPUS, INKS, needs_corpus, picture, pxl, rgba, write

COLORS = {ink: "#{:02x}{:02x}{:02x}".format(*color) for ink, color in INKS.items() if ink.isalpha()}
SPRITES = {"a": "r", "b": "g", "c": "b", "arrow": "rg", "stripe": "rgb", "ell": "r. rr", "empty": "."}


def source(*others, sprites=SPRITES, **fields):
    objects = [{"type": "palette", "name": "p", "colors": COLORS}]
    for name, rows in sprites.items():
        legend = {ink: ink for ink in rows if ink.isalpha()}
        objects.append({"type": "sprite", "name": name, "palette": "p", "legend": legend, "map": rows.split()})
    objects += [{"type": "animation", "name": "it", **fields}, *({"type": "animation", **one} for one in others)]
    return write("s.pxl", "\n".join(map(json.dumps, objects)))


def decoded(path):
    with Image.open(path) as image:
        return [(np.array(one.convert("RGBA")), round(one.info["duration"])) for one in ImageSequence.Iterator(image)]


def spelt(pixels):
    inks = {color: ink for ink, color in INKS.items()}
    return " ".join("".join(inks[tuple(pixel)] if pixel[3] else "." for pixel in row) for row in pixels.tolist())


def frames(*others, **fields):
    run = pxl("render", source(*others, **fields), "-o", "it.webp", "--strict")
    assert run.status == 0, run.said
    return decoded("it.webp")


def played(*others, **fields):
    return [(spelt(pixels), duration) for pixels, duration in frames(*others, **fields)]


def shown(*others, **fields):
    return [rows for rows, _ in played(*others, **fields)]


def described(*others, **fields):
    return pxl("show", source(*others, **fields), "--animation", "it", "--json").json


@pytest.mark.parametrize("suffix", ["gif", "apng", "webp"])
def test_the_suffix_chooses_the_format(suffix):
    assert (
        pxl("render", source(frames=["a", {"sprite": "arrow"}], durations=[50, "0.2s"]), "-o", f"x.{suffix}").status
        == 0
    )
    assert [(spelt(pixels), time) for pixels, time in decoded(f"x.{suffix}")] == [("r.", 50), ("rg", 200)]


@pytest.mark.parametrize(
    ("flags", "path"),
    [
        (["--spritesheet"], "s_it.png"),
        (["--format", "spritesheet", "-o", "d/"], "d/it.png"),
        (["--animation", "it", "-o", "x.png"], "x.png"),
    ],
)
def test_a_sheet_is_one_row_of_equal_cells(flags, path):
    assert pxl("render", source(frames=["b", "ell"]), *flags).status == 0
    assert (rgba(path) == picture("g.r. ..rr")).all()


def test_the_first_animation_is_the_default_and_gif_wins():
    path = source({"name": "other", "frames": ["b", "c"]}, frames=["a", "b"])
    assert '"other"' in pxl("render", path, "--gif", "--spritesheet", "--scale", 2).err
    assert spelt(decoded("s_it.gif")[0][0]) == "rr rr"
    assert pxl("render", path, "--animation", "other").out == "Saved: s_other.gif\n"
    assert 'did you mean "other"' in pxl("render", path, "--animation", "othr").err
    assert pxl("render", path, "--gif", "-o", "x.png").status == 2


def test_emoji():
    assert pxl("render", source(frames=["a", "b"]), "--animation", "it", "--emoji").out.endswith("\n🟥🟩\n")


def test_a_gif_does_not_show_earlier_frames_through_later_ones():
    """github.com/SixLabors/ImageSharp/issues/1369"""
    moving = {"x": "r... .... .... ....", "y": ".... .r.. .... ....", "z": ".... .... ..r. ...."}
    pxl("render", source(sprites=moving, frames=list(moving)), "--gif")
    assert [spelt(pixels) for pixels, _ in decoded("s_it.gif")] == list(moving.values())


def test_a_gif_keeps_equal_neighbours():
    """github.com/python-pillow/Pillow/issues/8397"""
    pxl("render", source(frames=["a", "a", "empty", "empty", "b"]), "--gif")
    assert [(spelt(pixels), time) for pixels, time in decoded("s_it.gif")] == [(ink, 100) for ink in "rr..g"]
    assert [frame["duration"] for frame in pxl("show", "s_it.gif", "--json").json["animations"][0]["frames"]] == [
        100
    ] * 5


def test_four_keys_are_four_frames():
    keys = {"75%": {"sprite": "c"}, "from": {"sprite": "a"}, "25%": {"sprite": "b"}, "50%": {}}
    assert played(keyframes=keys, duration=400) == [(ink, 100) for ink in "rggb"]


@pytest.mark.parametrize(
    ("easing", "places"),
    [
        ("linear", [0, 25, 50, 75]),
        ("ease", [0, 41, 80, 96]),
        ("ease-in", [0, 9, 32, 62]),
        ("ease-out", [0, 38, 68, 91]),
        ("EASE-IN-OUT", [0, 13, 50, 87]),
        ("cubic-bezier(0, 0, 1, 1)", [0, 25, 50, 75]),
        ("steps(2)", [0, 50]),
        ("steps(2, start)", [50, 100]),
        ("steps(3, jump-none)", [0, 50, 100]),
        ("steps(3, jump-both)", [25, 50, 75]),
        ("bounce", [0, 47, 77, 97]),
        ("elastic", [0, 91, 102, 101]),
    ],
)
def test_timing_functions(easing, places):
    keys = {"from": {"sprite": "a"}, "to": {"offset": [100, 0]}}
    made = played(keyframes=keys, duration=200, timing_function=easing)
    assert [rows.index("r") for rows, _ in made] == places
    assert sum(time for _, time in made) == 200


@pytest.mark.parametrize(
    ("transform", "rows"),
    [
        ("scale(-1, 1)", ".r rr"),
        ("flip(y)", "rr r."),
        ("rotate(90deg)", "rr r."),
        ("rotate(0.5turn)", "rr .r"),
        ("scale(2)", "rr.. rr.. rrrr rrrr"),
        ("flip(x) translate(1px)", "..r .rr"),
        ("scale(0)", ".. .."),
    ],
)
def test_css_transforms(transform, rows):
    keys = {"0%": {"sprite": "ell", "transform": transform}, "50%": {"transform": transform}}
    assert shown(keyframes=keys) == [rows, rows]


def test_a_free_turn_keeps_the_middle_in_place():
    keys = {"from": {"sprite": "x"}, "to": {"transform": "rotate(360deg)"}}
    made = frames(sprites={"x": "rrrrr rrrrr rrgrr rrrrr rrrrr"}, keyframes=keys, duration=600)
    assert [spelt(pixels[3:4, 3:4]) for pixels, _ in made] == ["g"] * 12
    assert {pixels.shape for pixels, _ in made} == {(7, 7, 4)}


def test_a_property_is_eased_past_keys_that_leave_it_out():
    keys = {"from": {"sprite": "a", "opacity": 0}, "50%": {"sprite": "b"}, "to": {"opacity": 1}}
    assert [pixels[0, 0, 3] for pixels, _ in frames(keyframes=keys, duration=200)] == [0, 64, 128, 191]


def test_the_last_key_is_seen_where_no_loop_brings_it_round():
    keys = {"from": {"sprite": "a"}, "to": {"offset": [4, 0]}}
    assert played(keyframes=keys, duration=100, loop=False) == [("r....", 50), ("....r", 50)]
    assert played(keyframes={"from": {"sprite": "a"}, "to": {"sprite": "b"}}, duration=400) == [("r", 350), ("g", 50)]


def test_cycles():
    assert played(sprite="stripe", palette_cycle=[{"tokens": ["{r}", "g", "b"], "duration": 70}]) == [
        ("rgb", 70), ("gbr", 70), ("brg", 70),
    ]  # fmt: skip
    backwards = {"tokens": list("rgb"), "fps": 5, "direction": "reverse"}
    assert played(frames=["stripe"], palette_cycle=backwards) == [("rgb", 200), ("brg", 200), ("gbr", 200)]
    assert shown(sprite="arrow", palette_cycle={"tokens": list("rgbg")}) == ["rg", "gr", "bg", "gb"]


def test_each_cycle_keeps_its_own_pace():
    cycles = [{"tokens": ["r", "g"], "duration": 200}, {"tokens": ["b", "w"]}]
    assert played(sprite="stripe", palette_cycle=cycles) == [(rows, 100) for rows in ("rgb", "rgw", "grb", "grw")]


def test_a_cycle_runs_through_several_frames_and_tags_follow():
    fields = {"frames": ["a", "b"], "duration": 200, "palette_cycle": {"tokens": ["r", "w"], "duration": 100}}
    assert shown(**fields) == list("rwgg")
    assert described(**fields, tags={"t": {"start": 1, "end": 1}})["animations"][0]["tags"] == {
        "t": {"start": 2, "end": 3, "direction": "forward"}
    }


@pytest.mark.parametrize(
    ("operations", "inks"),
    [
        (["reverse"], "bgr"),
        (["pingpong"], "rgbbgr"),
        (["pingpong:true"], "rgbg"),
        ([{"op": "frame-offset", "offset": 1}], "gbr"),
        (["hold:1,3"], "rgggb"),
        (["hold:1,0", "reverse"], "br"),
    ],
)
def test_frame_operations(operations, inks):
    base = {"name": "base", "frames": list("abc"), "duration": 30}
    assert played(base, source="base", transform=operations) == [(ink, 30) for ink in inks]


def test_a_source_is_mirrored_and_retimed():
    base = {"name": "base", "frames": ["arrow", "arrow"]}
    assert played(base, source="base", transform=["mirror-h"], duration=40) == [("gr", 40)] * 2
    base = {"name": "base", "keyframes": {"0%": {"sprite": "a"}, "25%": {"sprite": "b"}}}
    assert played(base, source="base", duration="1s") == [("r", 250), ("g", 750)]


def test_boxes_of_frames_move_with_the_picture():
    keys = {"0%": {"sprite": "a"}, "50%": {"offset": [3, 0]}}
    entries = [{"boxes": {"hit": None}}, {"boxes": {"hit": {"x": 0, "y": 0, "w": 1, "h": 1}}}]
    art = load(Workspace(), source(keyframes=keys, frame_metadata=entries))
    assert [frame.drawing.boxes for frame in art.animations[0].frames] == [{}, {"hit": (3, 0, 1, 1)}]


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        ({"frames": ["a", "nobody"]}, "unknown_reference"),
        ({"keyframes": {"to": {"sprite": "nobody"}}}, "unknown_reference"),
        ({"source": "nobody"}, "unknown_reference"),
        ({"source": "it"}, "circular_dependency"),
        ({"sprite": "a", "palette_cycle": {"tokens": ["r", "rust"]}}, "undefined_token"),
        ({"frames": ["a"], "tags": {"t": {"start": 0, "end": 1}}}, "range_validation"),
        ({"frames": ["a"], "transform": ["hold:1,2"]}, "range_validation"),
        ({"frames": ["a"], "frame_metadata": [{}, {}]}, "range_validation"),
        ({"frames": ["a"], "attachments": []}, "unsupported"),
        ({"frames": ["a"], "timing_function": "ease"}, "unknown_field"),
        ({"frames": ["a"], "source": "it"}, "invalid_value"),
        ({"frames": ["a"], "transform": ["hold:0,0"]}, "invalid_value"),
        ({"keyframes": {"from": {"sprite": "a"}, "half": {}}}, "invalid_value"),
        ({"keyframes": {"from": {"sprite": "a"}}, "timing_function": "steps(1, jump-none)"}, "invalid_value"),
        ({"frames": ["a"], "transform": ["pingpong"] * 40}, "limit_exceeded"),
        ({"keyframes": {"from": {"sprite": "a"}, "to": {"opacity": 0}}, "duration": "9999s"}, "limit_exceeded"),
        ({"sprite": "a", "palette_cycle": [{"tokens": ["r"], "duration": n} for n in (1, 99991)]}, "limit_exceeded"),
    ],
)
def test_validate_finds(fields, rule):
    report = pxl("validate", source(**fields), "--json").json
    assert [finding["type"] for finding in report["errors"] + report["warnings"]] == [rule]


@pytest.mark.parametrize("transform", ["scale(99999)", "translate(999999px)"])
def test_a_pose_past_the_limits_is_refused(transform):
    run = pxl("render", source(keyframes={"from": {"sprite": "a"}, "to": {"transform": transform}}), "--gif")
    assert (run.status, run.out) == (1, "")
    assert "limit_exceeded" in run.err


def test_made_frames_survive_a_change_of_size():
    source(sprite="stripe", palette_cycle={"tokens": list("rgb")})
    assert pxl("scale", "s.pxl", "--by", 2, "-o", "big.pxl").status == 0
    assert pxl("render", "big.pxl", "--spritesheet", "--strict").status == 0
    assert spelt(rgba("big_it.png")[:1]) == "rrggbbggbbrrbbrrgg"


def test_onion_skins():
    path = source(sprites={"x": "r..", "y": ".g.", "z": "..b"}, frames=list("xyz"), loop=False)
    assert "f g F" in pxl("show", path, "--onion", 1, "--frame", 1).out
    assert "r f ." in pxl("show", path, "--onion", 1).out
    assert "has 3 frames" in pxl("show", path, "--frame", 3).err


@needs_corpus
def test_pixelsrc_keyframes_render():
    count = 0
    for path in sorted(path for path in (CORPUS / "pixelsrc/files").rglob("*.*") if b"keyframes" in path.read_bytes()):
        animations = pxl("show", path, "--json").json["animations"]
        assert all(animation["frames"] for animation in animations), path
        count += len(animations)
    assert count >= 42


@pytest.mark.parametrize(("color", "duration"), [("#ff000060", 100), ("#ff0000", 33)])
def test_strict_writes_no_gif_that_would_lose_something(color, duration):
    sprite = f'{{type: "sprite", name: "a", size: [1, 1], palette: {{a: "{color}"}}, legend: {{a: "a"}}, map: ["a"]}}'
    write("lossy.pxl", sprite + f'{{type: "animation", name: "x", frames: ["a", "a"], duration: {duration}}}')
    run = pxl("render", "lossy.pxl", "--strict", "-o", "lossy.gif")
    assert run.status == 1 and "lost_promise" in run.said and not Path("lossy.gif").exists()
    assert pxl("render", "lossy.pxl", "--strict", "-o", "whole.apng").status == 0
    assert pxl("render", "lossy.pxl", "-o", "lossy.gif").status == 0
