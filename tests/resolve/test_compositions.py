import pytest
from sources import findings, rules

from helpers import pxl, rgba, write

PARTS = """{type: "palette", name: "p", colors: {"--mode": "multiply", "--half": "0.5", a: "#c04000", b: "#4080ff"},
 roles: {a: "anchor"}}
{type: "sprite", name: "A", palette: "p", legend: {a: "a"}, map: ["aa", "a."]}
{type: "sprite", name: "B", palette: "p", legend: {b: "b"}, map: ["b"]}
"""


def scene(fields, name="it"):
    return f'{{type: "composition", name: "{name}", sprites: {{A: "A", B: "B", "-": null}}, {fields}}}\n'


def described(text):
    return pxl("show", "--json", "-s", "it", write("art.pxl", PARTS + text)).json["sprites"][0]


def rows(text):
    found = described(text)
    letters = [token["name"][0] for token in found["tokens"]] + ["."]
    return " ".join("".join(letters[index] for index in row) for row in found["map"])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ('cell_size: [2, 2], layers: [{map: ["AB", "-A"]}]', "aab. a... ..aa ..a."),
        ('cell_size: [2, 1], layers: [{map: ["B", ". B"]}]', "b..... ....b."),
        ('size: [3, 2], layers: [{map: ["AB", "B"]}]', "ab. b.."),
        ('base: "A", layers: [{sprite: "B", position: [1, 1]}]', "aa ab"),
        ('layers: [{sprite: "A", x: -1}, {sprite: "B", x: 2, y: 1}]', "a.. ..b"),
        ('size: [4, 2], cell_size: [2, 2], layers: [{fill: "B"}]', "b.b. ...."),
        ('size: [3, 1], layers: [{fill: "#123"}, {sprite: "A"}]', "aa#"),
        ('layers: [{sprite: "A", transform: ["mirror-h"]}]', "aa .a"),
    ],
)
def test_layers(fields, expected):
    assert (rows(scene(fields)), rules(PARTS + scene(fields))) == (expected, [])


def test_nesting_keeps_roles_and_tells_tokens_apart():
    text = scene('layers: [{sprite: "inner"}, {sprite: "green", x: 2}]') + scene('base: "A"', "inner")
    found = described(text + '{type: "variant", name: "green", base: "A", palette: {a: "#0f0"}}')
    assert found["map"] == [[0, 0, 1, 1], [0, -1, 1, -1]]
    assert [(token["name"], token["role"]) for token in found["tokens"]] == [("a", "anchor"), ("a_2", "anchor")]


@pytest.mark.parametrize(
    ("style", "over_a", "over_nothing"),
    [
        ('blend: "var(--mode)"', [48, 32, 0, 255], 255),
        ('blend: "Screen"', [208, 160, 255, 255], 255),
        ('blend: "additive"', [255, 192, 255, 255], 255),
        ('blend: "difference"', [128, 64, 255, 255], 255),
        ('opacity: "var(--half)"', [128, 96, 128, 255], 128),
        ('blend: "darken", opacity: 0.5', [128, 64, 0, 255], 128),
    ],
)
def test_blending(style, over_a, over_nothing):
    text = PARTS + scene(f'base: "A", layers: [{{fill: "B", {style}}}]')
    assert pxl("render", write("art.pxl", text), "-c", "it", "-o", "it.png", "--strict").status == 0
    assert rgba("it.png")[1].tolist() == [over_a, [64, 128, 255, over_nothing]]


@pytest.mark.parametrize(
    ("fields", "rule", "words"),
    [
        ('layers: [{map: ["BZ"]}]', "unknown_reference", '"Z" is not in "sprites"'),
        ('size: [1, 1], layers: [{sprite: "AA"}]', "unknown_reference", 'no sprite "AA"'),
        ('size: [1, 1], layers: [{sprite: "it"}]', "circular_dependency", '"it" is made from "it"'),
        ('cell_size: [2, 1], layers: [{map: ["A"]}]', "cell_mismatch", "spills out"),
        ('size: [3, 2], cell_size: [2, 2], layers: [{map: ["A"]}]', "cell_mismatch", "no whole number"),
        ('size: [2, 2], cell_size: [2, 2], layers: [{map: ["AA"]}]', "cell_mismatch", "2x1 cells"),
        ('layers: [{sprite: "A", blend: "multiplie"}]', "invalid_value", "no blend mode"),
        ('layers: [{sprite: "A", opacity: "nan"}]', "invalid_value", "no opacity"),
        ('size: [1, 1], layers: [{fill: "Q"}]', "invalid_color", "a fill must be"),
        ('layers: [{sprite: "A", x: 5000}]', "limit_exceeded", "4096x4096"),
        ("layers: []", "empty_region", "size"),
    ],
)
def test_mistakes(fields, rule, words):
    (found,) = findings(PARTS + scene(fields))
    assert (found["type"], found["line"]) == (rule, 5)
    assert words in found["message"]


def test_nesting_that_doubles_at_each_level_is_drawn_once_a_level():
    levels = [scene(f'layers: [{{sprite: "n{n}"}}, {{sprite: "n{n}"}}]', f"n{n + 1}") for n in range(50)]
    assert rows("".join(levels) + scene('base: "A"', "n0") + scene('base: "n50"')) == "aa a."
