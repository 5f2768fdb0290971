"""Derived sprites, variants and the transform list."""

import random

import numpy as np
import pytest
from sources import findings, rules

from helpers import pxl, rgba, write

BASE = """{type: "palette", name: "p", colors: {"--dim": "#333", a: "#c00", b: "#0c0", c: "#00c"}}
{type: "sprite", name: "base", palette: "p", legend: {a: "a", b: "b", c: "c"}, map: ["ab.", "cca"],
 metadata: {origin: [1, 2], boxes: {hit: {x: 0, y: 0, w: 2, h: 1}}}}
"""
FACE = """{type: "palette", name: "p", colors: {ink: "#112", skin: "#e9b", shade: "#b68", left: "#03f", right: "#03f"},
 roles: {ink: "boundary", skin: "fill", shade: "shadow", left: "anchor", right: "anchor"},
 relationships: {shade: {type: "derives-from", target: "skin"}, left: {type: "paired-with", target: "right"}}}
{type: "sprite", name: "base", size: [12, 12], palette: "p", regions: {
  ink: {stroke: [0, 0, 12, 12]}, skin: {fill: "inside(ink)"}, shade: {rect: [1, 9, 10, 2]},
  left: {points: [[3, 4]]}, right: {points: [[8, 4]]}}}
"""


def derived(fields, base=BASE, kind="sprite"):
    return f'{base}{{type: "{kind}", name: "it", {"base" if kind == "variant" else "source"}: "base", {fields}}}\n'


def described(text, *flags, name="it"):
    return pxl("show", "--json", "--sprite", name, write("art.pxl", text), *flags).json["sprites"][0]


def rows(text, *flags):
    found = described(text, *flags)
    letters = [token["name"][0] for token in found["tokens"]] + ["."]
    return " ".join("".join(letters[index] for index in row) for row in found["map"])


def colors(text):
    return {token["name"]: token["color"] for token in described(text)["tokens"]}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ('"mirror-h"', ".ba acc"),
        ('"flip:h"', ".ba acc"),
        ('"FLIP-V"', "cca ab."),
        ('"rotate:90"', "ca cb a."),
        ('{op: "rot", degrees: -90}', ".a bc ac"),
        ('"scale:2,1"', "aabb.. ccccaa"),
        ('"scale:0.67,1"', "a. ca"),
        ('"shift:1,-1"', ".cc ..."),
        ('"skew-x:45deg"', "..ab. .cca."),
        ('"skew-x:-45"', "ab... .cca."),
        ('"skew-y:-45"', "a.. cb. .c. ..a ..."),
        ('"tile:2x1"', "ab.ab. ccacca"),
        ('"pad:1"', "..... .ab.. .cca. ....."),
        ('"crop:1,1,9,9"', "ca"),
        ('"crop:5,5,1,1"', "."),
        ('"outline"', "####. #ab## #cca# #####"),
        ('"crop:0,0,1,1", "outline:b,2"', "bbbbb bbbbb bbabb bbbbb bbbbb"),
        ('"shadow:1,1:b"', "ab.. cca. .bbb"),
        ('"shadow:-1,0"', "#ab. #cca"),
        ('"mirror-h", "rotate:90"', "a. cb ca"),
        ('"reverse"', "ab. cca"),
    ],
)
def test_operation(steps, expected):
    text = derived(f"transform: [{steps}]")
    assert (rows(text), rules(text)) == (expected, [])


def test_sel_out_darkens_the_fill_beside_each_outline_pixel():
    pxl("render", write("art.pxl", derived('transform: ["sel-out"]', FACE)), "-s", "it", "-o", "it.png")
    assert rgba("it.png")[[0, 11, 5], 5, :3].tolist() == [[167, 107, 131], [131, 71, 95], [238, 153, 187]]
    mapped = rows(derived('transform: [{op: "sel-out", mapping: {skin: "left", "*": "right"}}]', FACE)).split()
    assert (mapped[0], mapped[-1]) == ("l" * 12, "r" * 12)


@pytest.mark.parametrize(
    ("step", "rule", "words"),
    [
        ('"miror-h"', "invalid_value", 'did you mean "mirror-h"'),
        ('"scale:0"', "invalid_value", "above 0"),
        ('"shift:1"', "invalid_value", '"shift:X,Y"'),
        ('"pad:1,2"', "invalid_value", "too many"),
        ('"skew-x:89"', "invalid_value", "less than 89"),
        ('"outline:inc"', "unknown_reference", 'no token "inc"'),
        ('"tile:9999x9999"', "limit_exceeded", "4096x4096"),
        ('"dither:checker:a,b"', "unsupported", "does not draw"),
        ("7", "invalid_value", "must be text"),
    ],
)
def test_a_wrong_step_is_named_and_skipped(step, rule, words):
    text = derived(f'transform: [{step}, "mirror-h"]')
    (found,) = findings(text)
    assert (found["type"], found["line"]) == (rule, 4)
    assert words in f"{found['message']} {found.get('suggestion')}"
    pxl("render", "art.pxl", "-o", "out/")
    assert np.array_equal(rgba("out/it.png"), rgba("out/base.png")[:, ::-1])


def test_a_transform_of_the_files_own_is_unsupported():
    text = derived('transform: ["wobble"]') + '{type: "transform", name: "wobble", ops: []}'
    assert rules(text) == ["unsupported", "unsupported"]


def test_a_chain_inherits_transforms_in_any_order():
    text = '{type: "sprite", name: "it", source: "mid", transform: ["mirror-v"]}\n' + BASE
    assert rows(text + '{type: "variant", name: "mid", base: "base", transform: ["mirror-h"]}') == "acc .ba"


def test_size_is_the_canvas_before_unless_it_is_the_result():
    assert rows(derived('size: [2, 3], transform: ["rotate:90"]')) == "ca cb a."
    assert rows(derived('size: [2, 2], transform: ["rotate:90"]')) == "ca cb"
    assert rows(derived("size: [4, 1]")) == "ab.."


def test_another_palette_repaints_and_keeps_roles():
    text = derived('palette: {c: "#123", a: "#456"}')
    assert (rows(text), rules(text)) == ("ab. cca", ["undefined_token"])
    assert colors(text) == {"c": "#112233ff", "a": "#445566ff", "b": "#ff00ffff"}
    grey = derived('palette: {ink: "#000", skin: "#ccc", shade: "#888", left: "#111", right: "#111"}', FACE)
    assert described(grey)["tokens"][3] == {"name": "left", "color": "#111111ff", "role": "anchor"}


def test_scaling_keeps_the_promises_unless_compat():
    text = derived('transform: ["scale:0.5"]', FACE)
    kept, plain = rows(text), rows(text, "--compat", "pixelsrc")
    assert ("l" in kept, "r" in kept, kept.split()[0], rules(text)) == (True, True, "iiiiii", [])
    assert ("l" in plain, plain.split()[0]) == (False, "sssssi")


def test_what_a_transform_breaks_is_reported_on_the_derived_sprite():
    (found,) = findings(derived('transform: ["crop:0,0,6,12"]', FACE))
    assert (found["type"], found["sprite"], found["line"]) == ("missing_partner", "it", 7)
    assert rules(derived('transform: ["crop:0,0,6,12"], relationships: {left: []}', FACE)) == []


def test_a_fault_of_the_source_is_reported_once():
    text = derived('transform: ["mirror-h"]', FACE.replace("[[8, 4]]", "[[8, 5]]"))
    assert [(found["type"], found["sprite"]) for found in findings(text)] == [("not_paired", "base")]


@pytest.mark.parametrize("seed", range(6))
def test_flips_turns_and_margins_break_no_relationship(seed):
    steps = ["mirror-h", "mirror-v", "rotate:90", "pad:2", "tile:2x1", "outline", "shadow:1,1", "scale:2", "sel-out"]
    assert rules(derived(f"transform: {random.Random(seed).sample(steps, 4)}", FACE)) == []


def test_origin_and_boxes_move_with_the_picture():
    import pxl as api

    drawing = api.load(write("art.pxl", derived('transform: ["mirror-h", "pad:1"]')), "it")
    assert (drawing.origin, drawing.boxes) == ((3, 3), {"hit": (2, 1, 2, 1)})


def test_variant_colours():
    assert colors(derived('palette: {"{a}": "var(--dim)"}', kind="variant"))["a"] == "#333333ff"
    named = derived('palette: "q"', kind="variant") + '{type: "palette", name: "q", colors: {b: "#fff", z: "#000"}}'
    assert (colors(named)["b"], colors(named)["a"], rules(named)) == ("#ffffffff", "#cc0000ff", [])
    assert rules(derived('palette: {aa: "#fff"}', kind="variant")) == ["undefined_token"]


def test_with_derive_shades_follow_as_they_did_in_the_first_release():
    plain, following = (
        derived(f'palette: {{skin: "#532"}}, derive: {on}', FACE, "variant") for on in ("false", "true")
    )
    assert (colors(plain)["shade"], rules(plain), rules(following)) == ("#bb6688ff", ["shade_direction"], [])
    assert colors(following)["shade"] == "#280c00ff"


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ('{type: "variant", name: "v", base: "bass", palette: {}}', "unknown_reference"),
        ('{type: "sprite", name: "v", source: "v"}', "circular_dependency"),
        ('{type: "sprite", name: "v", source: "w"} {type: "sprite", name: "w", source: "v"}', "circular_dependency"),
        ('{type: "sprite", name: "v", source: "base", background: "a"}', "invalid_value"),
        ('{type: "variant", name: "base", base: "base", palette: {}}', "duplicate_name"),
    ],
)  # fmt: skip
def test_wrong_references(text, rule):
    assert rules(BASE + text) == [rule]


def test_a_chain_past_the_limit_is_refused():
    chain = "".join(f'{{type: "sprite", name: "s{n}", source: "s{n + 1}"}}\n' for n in range(500))
    assert set(rules(BASE + chain + '{type: "sprite", name: "s500", source: "base"}')) == {"limit_exceeded"}


def test_scale_and_recolor_take_every_kind_of_picture():
    source = write("art.pxl", derived('palette: {skin: "#9be"}, derive: true', FACE, "variant"))
    assert pxl("scale", source, "--by", "0.75", "-o", "small.pxl").status == 0
    assert pxl("recolor", source, "--set", "ink=#400", "-o", "red.pxl").status == 0
    assert pxl("validate", "--strict", "small.pxl", "red.pxl").status == 0
    pxl("render", "red.pxl", "-o", "red/")
    assert rgba("red/it.png")[[0, 2], 2, :3].tolist() == [[68, 0, 0], [153, 187, 238]]


FIGURE = """{type: "palette", name: "p", colors: {a: "#c00", b: "#0c0", c: "#00c"}}
{type: "sprite", name: "base", size: [5, 4], palette: "p", regions: {
  c: {"auto-outline": "*"}, arm: {points: [[1, 1]], token: "b", z: 1}, a: {rect: [2, 1, 1, 2]}}}
"""


@pytest.mark.parametrize(
    ("regions", "expected"),
    [
        ("", ".cc.. cbac. .cac. ..c.."),
        ("arm: {move: [2, 1]}", "..c.. .cac. .cabc ..cc."),
        ("arm: {points: [[2, 2]]}", "..c.. .cac. .cbc. ..c.."),
        ("arm: null", "..c.. .cac. .cac. ..c.."),
        ('arm: {token: "a"}', ".cc.. caac. .cac. ..c.."),
        ('arm: {symmetric: "x"}', ".ccc. cbabc .cac. ..c.."),
        ("b: {points: [[4, 3]]}", ".cc.. cbac. .cacc ..ccb"),
        ('c: {"auto-outline": ["arm", "a"], y: [0, 1]}', ".cc.. cbac. ..a.. ....."),
    ],
)
def test_regions_of_a_source_are_changed_and_the_outline_follows(regions, expected):
    text = derived(f"regions: {{{regions}}}", FIGURE)
    assert rows(text) == expected
    assert rules(text) == []


def test_changes_add_up_along_a_chain_and_reach_a_map():
    first = derived("regions: {b: {move: [1, 0]}}")
    assert rows(first) == "a.b cca"
    second = described(
        first + '{type: "sprite", name: "next", source: "it", regions: {b: {move: [0, 1]}}}', name="next"
    )
    assert second["map"][0][1:] == [-1, -1]
    assert second["tokens"][second["map"][1][2]]["name"] == "b"


def test_a_change_that_cannot_be_made_says_why():
    (misspelt,) = findings(derived("regions: {armm: {move: [1, 0]}}", FIGURE))
    assert misspelt["suggestion"] == 'did you mean "arm"?'
    turned = FIGURE.replace("size:", 'transform: ["mirror-h"], size:')
    assert "transformed" in findings(derived("regions: {arm: null}", turned))[0]["message"]
    assert rules(derived("regions: {left: {move: [0, 1]}}", FACE)) == ["not_paired"]


def test_the_whole_figure_leaves_out_what_is_erased_and_the_background():
    regions = 'a: {rect: [1, 0, 3, 1]}, _: {points: [[3, 0]]}, b: "background", c: {"auto-outline": "*"}'
    assert rows(f'{BASE}{{type: "sprite", name: "it", size: [5, 1], palette: "p", regions: {{{regions}}}}}') == "caacb"
