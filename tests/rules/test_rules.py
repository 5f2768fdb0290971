"""What each rule finds, what it leaves alone, and that its advice works."""

import random
import re
import shutil
from pathlib import Path

import pytest
from sources import findings, rules, sprite

from helpers import pxl

CASES = Path(__file__).parent / "cases"
RULES = {rule["name"]: rule for rule in pxl("rules", "--json").json["rules"]}


@pytest.mark.parametrize("name", [name for name, rule in RULES.items() if rule["example"]])
def test_the_example_of_a_rule_triggers_it(name):
    example = RULES[name]["example"]
    assert set(rules(example, "--select", name)) == {name}
    assert f"[{name}]" in pxl("rules", name).out
    assert pxl("validate", "art.pxl").status == (RULES[name]["level"] == "error")
    assert pxl("validate", "--strict", "art.pxl").status == (RULES[name]["level"] not in ("optional", "note"))


def test_a_note_that_needs_no_selecting_is_listed_as_a_note():
    assert (RULES["stale_swap"]["level"], RULES["stale_swap"]["recommended"]) == ("note", False)
    assert pxl("rules", "stale_swap").out.startswith("stale_swap (note)\n")
    assert pxl("rules", "uneven_swap").out.startswith("uneven_swap (recommended note)\n")


@pytest.mark.parametrize("case", sorted(CASES.glob("*.pxl")), ids=lambda case: case.stem)
def test_exact_output(case):
    """To add a case, put NAME.pxl in cases/, and beside it NAME.txt from `pxl validate NAME.pxl`."""
    shutil.copy(case, case.name)
    assert pxl("validate", case.name).out == case.with_suffix(".txt").read_text("utf-8")


def related(kind, a, b, details="", size=(9, 9)):
    regions = ", ".join(f"{name}: {{{shape}}}" for name, shape in (("b", b), ("a", a)) if shape)
    return sprite(regions, size, f'relationships: {{a: {{type: "{kind}", target: "b", {details}}}}},')


ELL = "points: [[0, 0], [0, 1], [1, 1]]"


@pytest.mark.parametrize(
    ("kind", "a", "b", "details", "expected"),
    [
        ("contained-within", "points: [[1, 1]]", "rect: [1, 1, 1, 1]", "", None),
        ("contained-within", "points: [[1, 1]]", "points: [[1, 0], [0, 1], [2, 1], [1, 2]]", "", None),
        ("contained-within", "points: [[0, 0]]", 'rect: [0, 0, 2, 2], except: ["a"]', "", None),
        ("contained-within", "points: [[0, 0]]", "points: [[1, 0], [0, 1], [1, 1]]", "", "not_contained"),
        ("contained-within", "", "rect: [0, 0, 2, 2]", "", None),
        ("contained-within", "points: [[0, 0]]", "", "", "missing_partner"),
        ("contained-within", "points: [[0, 0]]", "", "optional: true", None),
        ("contained-within", "points: [[0, 0]]", "points: [[5, 5]]", "optional: true", "not_contained"),
        ("adjacent-to", "points: [[0, 0]]", "points: [[0, 1]]", "", None),
        ("adjacent-to", "points: [[0, 0]]", "points: [[0, 0]]", "", None),
        ("adjacent-to", "points: [[0, 0]]", "points: [[1, 1]]", "", "not_adjacent"),
        ("paired-with", ELL, "points: [[5, 0], [5, 1], [6, 1]]", "", None),
        ("paired-with", ELL, "points: [[6, 0], [5, 1], [6, 1]]", "", None),
        ("paired-with", ELL, "points: [[0, 5], [1, 5], [0, 6]]", "", None),
        ("paired-with", ELL, "points: [[5, 0], [6, 0], [5, 1]]", "", "not_paired"),
        ("paired-with", ELL, "points: [[5, 3], [6, 3], [6, 4]]", 'match: "shape"', None),
        ("paired-with", ELL, "rect: [4, 4, 2, 2]", 'match: "shape"', "not_paired"),
        ("paired-with", ELL, "rect: [4, 4, 2, 2]", 'match: "size"', None),
        ("paired-with", ELL, "rect: [4, 4, 5, 1]", 'match: "size"', "not_paired"),
        ("paired-with", ELL, "points: [[4, 4], [5, 4], [7, 4]]", 'match: "size"', "not_paired"),
        ("paired-with", "", ELL, "", "missing_partner"),
        ("derives-from", "points: [[0, 0]]", "", "", None),
    ],
)
def test_relationships(kind, a, b, details, expected):
    assert rules(related(kind, a, b, details)) == ([expected] if expected else [])


@pytest.mark.parametrize("kind", ["contained-within", "adjacent-to", "paired-with"])
def test_a_suggested_move_mends(kind):
    chance, moved = random.Random(kind), 0
    for _ in range(30):
        blob = [[chance.randrange(3), chance.randrange(3)] for _ in range(4)]
        a, b = ([[x + dx, y + dy] for x, y in blob] for dx, dy in (chance.choices(range(10), k=2) for _ in "ab"))
        target = f"rect: {[*b[0], 4, 4]}" if kind == "contained-within" else f"points: {b}"
        for finding in findings(related(kind, f"points: {a}", target, size=(16, 16))):
            advice = finding["suggestion"]
            if whole := re.match(r'moving "a" by \((-?\d+), (-?\d+)\)', advice):
                dx, dy = map(int, whole.groups())
                after = [[x + dx, y + dy] for x, y in a]
                assert rules(related(kind, f"points: {after}", target, size=(16, 16))) == [], (a, target, advice)
                moved += 1
    assert moved > 15


def test_the_suggested_pixels_close_an_outline():
    ring = [[x, y] for x in range(1, 7) for y in range(1, 6) if x in (1, 6) or y in (1, 5)]
    for gap in [[[3, 1]], [[1, 3]], [[6, 2]], [[3, 5], [4, 5]], [[1, 2], [1, 3]], [[1, 1], [2, 1]]]:
        wall = [point for point in ring if point not in gap]
        [finding] = findings(sprite(f'a: {{points: {wall}}}, b: {{fill: "inside(a)"}}', (8, 8)))
        assert rules(sprite(f'a: {{points: {wall + finding["pixels"]}}}, b: {{fill: "inside(a)"}}', (8, 8))) == []


@pytest.mark.parametrize("above", ["", "z: 3", 'role: "boundary"', "z: 1234561"])
def test_the_suggested_z_uncovers_an_anchor(above):
    def text(own):
        return sprite(
            f"a: {{points: [[1, 1]], {own}}}, b: {{rect: [0, 0, 3, 3], {above}}}", more='roles: {a: "anchor"},'
        )

    [finding] = findings(text(""))
    assert rules(text(re.search(r"z: \S+$", finding["suggestion"])[0])) == []


def test_a_pair_declared_from_both_sides_is_reported_once():
    both = 'relationships: {a: {type: "paired-with", target: "b"}, b: {type: "paired-with", target: "a"}},'
    assert rules(sprite("a: {points: [[0, 0]]}, b: {points: [[2, 2]]}", more=both)) == ["not_paired"]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", ["not_contained"]),
        ("relationships: {a: null},", []),
        ('relationships: {a: {type: "adjacent-to", target: "b"}},', []),
    ],
)
def test_a_sprite_overrides_its_palette(more, expected):
    palette = """{type: "palette", name: "p", colors: {a: "#000", b: "#fff"},
        relationships: {a: {type: "contained-within", target: "b"}}}"""
    assert rules(palette + sprite("a: {points: [[0, 0]]}, b: {points: [[1, 0]]}", more=more, palette='"p"')) == expected


@pytest.mark.parametrize(
    ("shade", "role", "holds"),
    [
        ("#444", "shadow", True),
        ("#ccc", "highlight", True),
        ("#ccc", "fill", True),
        ("#00000020", "shadow", True),
        ("#888", "shadow", False),
        ("#ffffff20", "shadow", False),
        ("#444", "highlight", False),
    ],
)
def test_shade_direction(shade, role, holds):
    text = f"""{{type: "palette", name: "p", colors: {{a: "{shade}", b: "#888"}}, roles: {{a: "{role}"}},
        relationships: {{a: {{type: "derives-from", target: "b"}}}}}}"""
    assert rules(text) == ([] if holds else ["shade_direction"])


def mapped(picture, more="", palette='{a: "#111", b: "#888"}'):
    rows = picture.split()
    return sprite("", (len(rows[0]), len(rows)), f'legend: {{a: "a", b: "b"}}, map: {rows}, {more}', palette)


@pytest.mark.parametrize(("picture", "expected"), [("bb. ba.", []), ("bba ...", ["not_contained"])])
def test_on_a_map_half_of_the_neighbours_are_enough(picture, expected):
    assert rules(mapped(picture, 'relationships: {a: {type: "contained-within", target: "b"}},')) == expected


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("hidden_anchor", sprite("a: {rect: [0, 0, 2, 1]}, b: {points: [[0, 0]]}", more='roles: {a: "anchor"},')),
        ("stray_pixel", mapped("a. .b")),
        ("stray_pixel", mapped("aa.a.a.a.b")),
        ("outline_gap", mapped("..... .aaa. .aba. .aaa. .....", 'roles: {a: "boundary"},')),
        ("outline_gap", mapped("..... .aaa. .aba. .aba.", 'roles: {a: "boundary"},')),
        ("low_contrast_anchor", mapped("bbb bab bbb", 'roles: {a: "anchor"},')),
        ("similar_colors", mapped("ab", palette='{a: "#111", b: "#111", c: "#141414"}')),
        ("unused_token", mapped("ab", palette='{a: "#111", b: "#888", clear: "transparent"}')),
        ("duplicate_name", '{type: "palette", name: "s", colors: {}}' + mapped("ab")),
        ("unknown_field", mapped("ab", "metadata: {author: {any: [1]}},")),
    ],
)
def test_sound_art_is_left_alone(rule, text):
    assert rules(text, "--select", rule) == []
