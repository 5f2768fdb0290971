"""Every shape and modifier, as rows of characters."""

import random

import pytest
from sources import findings, rows, rules, shown, sprite

RING = "a: {stroke: [0, 0, 5, 3]}"
ROOMS = 'a: {union: [{stroke: [0, 0, 5, 3]}, {points: [[2, 1]]}]}, b: {fill: "inside(a)"'
ELL = "a: {points: [[1, 0], [1, 1], [1, 2], [2, 2]], transform: "
CASES = {
    "points": ("a: {points: [[0, 0], [2.0, 1]]}", "a.. ..a"),
    "rect": ("a: {rect: [1, 0, 2, 2]}", ".aa. .aa. ...."),
    "rounded rect": ("a: {rect: [0, 0, 6, 5], round: 2}", ".aaaa. aaaaaa aaaaaa aaaaaa .aaaa."),
    "stroke": (RING, "aaaaa a...a aaaaa"),
    "thick stroke": ("a: {stroke: [0, 0, 6, 5], thickness: 2}", "aaaaaa aaaaaa aa..aa aaaaaa aaaaaa"),
    "rounded stroke": ("a: {stroke: [0, 0, 6, 5], round: 2}", ".aaaa. aa..aa a....a aa..aa .aaaa."),
    "line": ("a: {line: [[0, 0], [2, 1]]}", "a.. .aa"),
    "line backwards": ("a: {line: [[2, 1], [0, 0]]}", "aa. ..a"),
    "joined line": ("a: {line: [[0, 0], [2, 0], [2, 2]]}", "aaa ..a ..a"),
    "thick line": ("a: {line: [[1, 1], [2, 1]], thickness: 3}", "aaaa. aaaa. aaaa. ....."),
    "even line": ("a: {line: [[1, 1], [2, 1]], thickness: 2}", "..... .aaa. .aaa. ....."),
    "circle": ("a: {circle: [3, 2, 2]}", "..aaa.. .aaaaa. .aaaaa. .aaaaa. ..aaa.."),
    "ellipse": ("a: {ellipse: [2, 3, 2, 3]}", ".aaa. aaaaa aaaaa aaaaa aaaaa aaaaa .aaa."),
    "polygon": ("a: {polygon: [[0, 0], [5, 3], [0, 3]]}", "a..... aa.... aaaa.. aaaaaa"),
    "polygon backwards": ("a: {polygon: [[0, 3], [5, 3], [0, 0]]}", "a..... aaa... aaaaa. aaaaaa"),
    "path": ('a: {path: "M0,0 h2 v2 Z"}', "aaa .aa ..a"),
    "two subpaths": ('a: {path: "M0 0 H1 V1 H0 z m3 0 l1 0 0 1 -1 0 z"}', "aa.aa aa.aa"),
    "union": ("a: {union: [{points: [[0, 0]]}, {rect: [2, 0, 2, 1]}]}", "a.aa"),
    "intersect": ("a: {intersect: [{rect: [0, 0, 3, 1]}, {rect: [1, 0, 3, 1]}]}", ".aa."),
    "subtract": ("a: {base: {rect: [0, 0, 4, 1]}, subtract: [{points: [[1, 0]]}]}", "a.aa"),
    "fill": (f'b: {{fill: "inside(a)"}}, {RING}', "aaaaa abbba aaaaa"),
    "diagonal wall": ('a: {points: [[1, 0], [0, 1], [2, 1], [1, 2]]}, b: {fill: "inside(a)"}', ".a. aba .a."),
    "every room": (ROOMS + "}", "aaaaa ababa aaaaa"),
    "seed": (ROOMS + ", seed: [3, 1]}", "aaaaa a.aba aaaaa"),
    "auto-outline": ('a: {points: [[1, 1]]}, b: {"auto-outline": "a"}', ".b. bab .b."),
    "thick outline": ('a: {points: [[2, 1]]}, b: {"auto-outline": "a", thickness: 2}', ".bbb. bbabb .bbb. ..b.."),
    "outline at the edge": ('a: {points: [[0, 0]]}, b: {"auto-outline": "a"}', "ab b."),
    "auto-shadow": ('b: {"auto-shadow": "a"}, a: {rect: [0, 0, 2, 2]}', "aa. aab .bb"),
    "offset": ('a: {points: [[2, 0]]}, b: {"auto-shadow": "a", offset: [-2, 0]}', "b.a"),
    "background": ('b: "background", a: {points: [[1, 0]]}', "bab"),
    "x and y": ("a: {rect: [-9, -9, 99, 99], x: [1, 2], y: [1, 1]}", ".... .aa. ...."),
    "except": ('b: {points: [[1, 0]]}, a: {rect: [0, 0, 3, 1], except: ["b"]}', "aba"),
    "symmetric x": ('a: {points: [[0, 0]], symmetric: "x"}', "a...a"),
    "symmetric y": ('a: {points: [[0, 0]], symmetric: "y"}', "a. .. a."),
    "symmetric xy": ('a: {points: [[0, 0]], symmetric: "xy"}', "a..a .... a..a"),
    "mirror column": ("a: {points: [[0, 0]], symmetric: 1}", "a.a.."),
    "repeat": ("a: {rect: [0, 0, 2, 1], repeat: [2, 2], spacing: [1, 1]}", "aa.aa. ...... aa.aa."),
    "staggered": ('a: {points: [[0, 0]], repeat: [2, 3], spacing: [1, 0], "offset-alternate": true}', "a.a. .a.a a.a."),
    "translate": (ELL + '"translate(-1px, 1)"}', "... a.. a.. aa."),
    "flip-x": (ELL + '"flip-x"}', "..a ..a .aa"),
    "flip-y": (ELL + '"scaleY(-1)"}', ".aa .a. .a."),
    "half turn": (ELL + '"rotate(0.5turn)"}', ".aa ..a ..a"),
    "quarter turn": ('a: {points: [[0, 0], [1, 0], [2, 0], [0, 2]], transform: "rotate(90deg)"}', "a.a ..a ..a"),
    "scale": ('a: {rect: [1, 1, 2, 2], transform: "scale(2, 1)"}', ".... aaaa aaaa ...."),
    "from off the canvas": ('a: {points: [[90, 0]], transform: "translate(-89)"}', ".a."),
    "fixed jitter": ("a: {points: [[0, 0]], jitter: {x: [2, 2], y: [1, 1]}}", "... ..a"),
    "order written": ("a: {rect: [0, 0, 2, 1]}, b: {rect: [1, 0, 2, 1]}", "abb"),
    "z": ("a: {rect: [0, 0, 2, 1], z: 1}, b: {rect: [1, 0, 2, 1]}", "aab"),
    "role height": ('a: {rect: [0, 0, 2, 1], role: "anchor"}, b: {rect: [1, 0, 2, 1], z: 99}', "aab"),
    "token": ('left: {token: "a", points: [[0, 0]]}, right: {token: "a", points: [[2, 0]]}', "a.a"),
    "underscore erases": ("a: {rect: [0, 0, 3, 1]}, _: {points: [[1, 0]]}", "a.a"),
}


def size_of(picture):
    return len(picture.split()[0]), len(picture.split())


@pytest.mark.parametrize(("regions", "picture"), CASES.values(), ids=CASES)
def test_shape(regions, picture):
    text = sprite(regions, size_of(picture))
    assert rows(text) == picture
    assert rules(text) == []


@pytest.mark.parametrize(
    ("regions", "picture"),
    [
        ("a: {circle: [3, 2, 2]}", "..aaa.. .aaaaa. aaaaaaa .aaaaa. ..aaa.."),
        ('a: {points: [[0, 0]], symmetric: "x"}', "a..a."),
    ],
)
def test_compat(regions, picture):
    assert rows(sprite(regions, size_of(picture)), "--compat", "pixelsrc") == picture


@pytest.mark.parametrize(
    ("regions", "picture"),
    [
        ('a: {stroke: [0, 0, 4, 9]}, b: {fill: "inside(a)"}', "aaaa. abba. abba."),
        ('a: {stroke: [-2, -2, 5, 5]}, b: {fill: "inside(a)"}', "bba. bba. aaa. ...."),
        ("a: {line: [[-1000000, -1000000], [1000000, 1000000]]}", "a.. .a. ..a"),
        ("a: {points: [[0, 0]], repeat: [1000000, 1000000], spacing: [1, 1]}", "a.a ... a.a"),
        ("a: {polygon: [[-999999, -999999], [999999, -999999], [0, 999999]]}", "aa aa"),
        ("a: {rect: [0, 0, 999999, 999999], jitter: {x: [1, 1]}}", ".aa .aa"),
        ('a: {stroke: [0, 0, 999999, 999999], transform: "rotate(90deg) translate(1, 0)"}', ".aa .a."),
        ("a: {rect: [-999999, 0, 999999, 999999], repeat: [2, 1], spacing: [1, 0]}", ".aa .aa"),
        ('a: {points: [[-1, 0]]}, b: {"auto-shadow": "a"}', "... b.."),
        ('a: {points: [[-1, 1]]}, b: {"auto-outline": "a", thickness: 2}', "b.. bb. b.."),
        ('a: {rect: [-999999, 0, 999999, 1]}, b: {"auto-outline": "a"}, c: {"auto-shadow": "b"}', "c.. .c. c.."),
        ('a: {points: [[-1, 0]]}, b: {rect: [-2, 0, 2, 1], except: "a", symmetric: 0}', "..b"),
    ],
)
def test_shapes_cut_off_by_the_canvas(regions, picture):
    text = sprite(regions, size_of(picture))
    assert rows(text) == picture
    assert set(rules(text)) == {"out_of_canvas"}


def test_an_outline_leaves_the_canvas_without_a_warning_and_still_casts_a_shadow():
    text = sprite('a: {points: [[1, 0]]}, b: {"auto-outline": "a"}, c: {"auto-shadow": "b", offset: [2, 1]}', (5, 3))
    assert rows(text) == "babc. .bc.c ...c."
    assert rules(text) == []


def test_shapes_that_must_be_drawn_whole_count_towards_the_limit():
    huge = '{token: "a", union: [{rect: [0, 0, 8000, 8000]}], transform: "translate(1, 0)"}'
    found = findings(sprite(", ".join(f"r{n}: {huge}" for n in range(500))))
    assert found[0]["type"] == "limit_exceeded" and "would touch" in found[0]["message"]


@pytest.mark.parametrize(("depth", "expected"), [(64, []), (65, ["limit_exceeded"])])
def test_nested_shapes(depth, expected):
    shape = (
        '{jitter: {x: [0, 0]}, transform: "rotate(0)", base: ' * (depth - 1) + "{points: [[2, 2]]}" + "}" * (depth - 1)
    )
    assert rules(sprite(f"a: {shape}")) == expected


def test_the_canvas_edge_is_no_wall_for_a_shape_that_only_reaches_it():
    text = sprite('a: {line: [[0, 2], [0, 0], [3, 0], [3, 2]]}, b: {fill: "inside(a)"}', (4, 3))
    assert rows(text) == "aaaa a..a a..a"
    assert rules(text) == ["open_boundary"]


def test_jitter_never_changes():
    dots = "a: {points: [[1, 1]], repeat: [4, 1], spacing: [2, 0], jitter: {x: [-1, 1], y: [-1, 1]}, seed: "
    assert rows(sprite(dots + "7}", (12, 3))) == "............ ..aa....a..a ............"
    assert rows(sprite(dots + "8}", (12, 3))) == "..........a. ............ ..aa...a...."


def test_a_rounded_stroke_always_encloses():
    regions = 'a: {{stroke: [0, 0, 18, 13], round: {}}}, b: {{fill: "inside(a)"}}'
    assert rules("".join(sprite(regions.format(r), (18, 13), name=f"r{r}") for r in range(12))) == []


def test_a_small_canvas_shows_the_corner_of_a_large_one():
    chance = random.Random(5)

    def spots(count):
        return [[chance.randint(-6, 14), chance.randint(-6, 14)] for _ in range(count)]

    for _ in range(60):
        box = [*spots(1)[0], chance.randint(1, 12), chance.randint(1, 12)]
        shape = chance.choice([
            f"rect: {box}, round: 3", f"stroke: {box}, round: 4, thickness: 2", f"ellipse: {box}",
            f"line: {spots(3)}, thickness: {chance.randint(1, 4)}", f"polygon: {spots(5)}",
        ])  # fmt: skip
        modifier = chance.choice([
            "", 'transform: "rotate(30)"', "repeat: [3, 2], spacing: [1, 1]", "jitter: {x: [-2, 1]}", "symmetric: 6",
        ])  # fmt: skip
        regions = f'a: {{{shape}, {modifier}}}, b: {{"auto-outline": "a"}}, c: {{"auto-shadow": "b", offset: [-2, -1]}}'
        small, large = (rows(sprite(regions, (side, side))).split() for side in (7, 30))
        assert small == [row[:7] for row in large[:7]], regions


def test_background_of_a_sprite():
    assert rows(sprite("a: {points: [[1, 0]]}", (3, 1), 'background: "c",')) == "cac"


def test_regions_are_painted_over_a_map_and_may_refer_to_it():
    more = 'legend: {"#": "a"}, map: ["###.", "#.#.", "###."],'
    text = sprite('b: {fill: "inside(a)"}, c: {points: [[0, 0]]}', (4, 3), more)
    assert (rows(text), rules(text)) == ("caa. aba. aaa.", [])


def test_a_map_needs_no_size_and_its_keys_may_be_longer():
    text = '{type: "sprite", name: "s", palette: "@1bit", legend: {k1: "black", k2: "white"}, map: ["k1..k2"]}'
    assert (shown(text)["size"], rows(text)) == ([3, 1], "b.w")


@pytest.mark.parametrize(
    ("regions", "more", "rule", "said"),
    [
        ("a: {rect: [0, 0, 1.5, 1]}", "", "invalid_value", "whole numbers"),
        ("a: {rect: [0, 0, -1, 1]}", "", "invalid_value", "no negative size"),
        ("a: {points: [0, 0]}", "", "invalid_value", "[x, y]"),
        ("a: {points: [[0, 2000000]]}", "", "limit_exceeded", "1,000,000"),
        ("a: {union: [{polygon: [[0, 0], [3, 0], [0, 999999]]}], repeat: [2, 1]}", "", "limit_exceeded", "8192x8192"),
        ('a: {union: [{line: [[0, 0], [0, 999999]]}], transform: "flip-x"}', "", "limit_exceeded", "8192x8192"),
        ('a: {path: "M0 0 C1 1 2 2 3 3"}', "", "invalid_value", "curves"),
        ('a: {fill: "red"}', "", "invalid_value", "inside(name)"),
        ('a: {points: [[0, 0]], transform: "rotat(9)"}', "", "invalid_value", '"rotate"'),
        ("a: {points: [[0, 0]], x: [3, 1]}", "", "invalid_value", "write [1, 3]"),
        ("a: {points: [[0, 0]], repeat: [2, 2], spacing: [-1, 0]}", "", "invalid_value", "no step"),
        ("a: {points: [[0, 0]], repeat: [0, 2]}", "", "empty_region", "draws nothing"),
        (ROOMS + ", seed: [4, 4]}", "", "invalid_value", "(1, 1)"),
        ("a: {rct: [0, 0, 1, 1]}", "", "unknown_field", '"rect"'),
        ("a: {points: [[0, 0]], round: 2}", "", "unknown_field", "no effect"),
        ("a: {points: [[0, 0]], rect: [0, 0, 1, 1]}", "", "unknown_field", "union"),
        ('a: {"auto-outline": "a"}', "", "circular_dependency", '"a" needs "a"'),
        ('a: {points: [[0, 0]], except: "z"}', "", "unknown_reference", '"z"'),
        ('x: {token: "a", points: [[0, 0]]}, b: {"auto-outline": "a"}', "", "unknown_reference", 'draws it: "x"'),
        ('"": {token: "a", points: [[0, 0]]}', 'background: "b",', "invalid_value", "cannot be empty"),
        ("", 'legend: {o: "a"}, map: ["oo", "o"],', "invalid_value", "this row has 1"),
        ("", 'legend: {o: "a"}, map: ["ox"],', "unknown_reference", '"x" is not in the legend'),
        ("", 'legend: {o: "a"}, map: ["oo"],', "invalid_value", "[2, 1]"),
    ],
)
def test_faulty_definitions(regions, more, rule, said):
    [finding] = findings(sprite(regions, more=more))
    assert finding["type"] == rule
    assert said in finding["message"] + finding.get("suggestion", "")
