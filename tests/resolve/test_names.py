"""Import objects, and the names of a project."""

import pytest

from helpers import pxl, rgba, write


def dot(name, color="#f00"):
    return f'{{type: "sprite", name: "{name}", palette: {{a: "{color}"}}, legend: {{a: "a"}}, map: ["a"]}}\n'


def user(source, *imports):
    return (
        "".join(f'{{type: "import", {one}}}\n' for one in imports)
        + f'{{type: "sprite", name: "it", source: "{source}"}}'
    )


def color(text, path="art/main.pxl"):
    run = pxl("render", write(path, text), "-s", "it", "-o", "it.png")
    assert run.status == 0, run.said
    return bytes(rgba("it.png")[0, 0, :3]).hex()


def found(*paths):
    report = pxl("validate", "--json", *paths).json
    return [(one["file"].replace("\\", "/"), one["type"]) for one in report["errors"] + report["warnings"]]


@pytest.fixture(autouse=True)
def library(in_scratch_folder):
    write("art/lib/red.pxl", dot("dot") + dot("spot", "#800"))
    write("art/lib/blue.jsonl", dot("dot", "#00f"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (user("dot", 'from: "./lib/red"'), "ff0000"),
        (user("b:dot", 'from: "./lib/red.pxl"', 'from: "../art/lib/blue", as: "b"'), "0000ff"),
        (user("blue:dot", 'from: "./lib/"'), "0000ff"),
        (user("l:red:spot", 'from: "./lib/", as: "l", sprites: ["spot"]'), "880000"),
        (user("dot", 'from: "./lib/red", sprites: ["spot"]', 'from: "./lib/blue"'), "0000ff"),
        (user("dot", 'from: "./lib/red"') + dot("dot", "#0f0"), "00ff00"),
    ],
)
def test_imports(text, expected):
    assert (color(text), found("art/main.pxl")) == (expected, [])


def test_the_first_import_wins_with_a_warning():
    assert color(user("dot", 'from: "./lib/blue"', 'from: "./lib/red"')) == "0000ff"
    assert found("art/main.pxl") == [("art/main.pxl", "duplicate_name")]


@pytest.mark.parametrize(
    ("written", "rule"),
    [
        ('from: "./lib/green"', "unresolved_import"),
        ('from: "./nowhere/"', "unresolved_import"),
        ('from: "lib/red"', "unresolved_import"),
        ('from: "./lib/red", sprites: ["dots"]', "unresolved_import"),
        ('from: "./lib/red", as: "a:b"', "invalid_value"),
        ('from: "./lib/red", as: "own"', "duplicate_name"),
        ('from: "./main"', "circular_dependency"),
    ],
)
def test_wrong_imports(written, rule):
    assert found(write("art/main.pxl", user("own", written) + dot("own"))) == [("art/main.pxl", rule)]


def test_a_circle_across_files():
    write("a.pxl", '{type: "import", from: "./b"} {type: "sprite", name: "a", source: "b"}')
    write("b.pxl", '{type: "import", from: "./a"} {type: "sprite", name: "b", source: "a"}')
    assert {rule for _, rule in found("a.pxl", "b.pxl")} == {"circular_dependency"}


def test_a_fault_in_an_imported_sprite_is_reported_where_it_is():
    write("art/lib/red.pxl", dot("dot", "#f0") + dot("unused", "#f1"))
    assert found(write("art/main.pxl", user("dot", 'from: "./lib/red"'))) == [("art/lib/red.pxl", "invalid_color")]


def test_names_of_a_project():
    assert found(write("art/main.pxl", user("spot"))) == [("art/main.pxl", "unknown_reference")]
    write("pxl.toml", '[project]\nsrc = "art"')
    assert color(user("spot")) == color(user("spot"), "outside.pxl") == "880000"
    assert color(user("dot", 'from: "lib/red"')) == "ff0000"
    assert (color(user("dot")), found("art/main.pxl")) == ("0000ff", [("art/main.pxl", "duplicate_name")])


def test_committing_a_file_rechecks_those_that_draw_on_it():
    write("pxl.toml", "")
    palette = '{type: "palette", name: "hero", colors: {skin: "#fdb"}}'
    write("hero.pxl", '{type: "sprite", name: "hero", palette: "hero", legend: {s: "skin"}, map: ["s"]}')
    write("far.pxl", '{type: "variant", name: "far", base: "hero", palette: {skin: "#853"}}')
    assert pxl("validate", "--json", write("colors.pxl", palette)).json["checked"]["files"] == 3
    assert found(write("colors.pxl", palette.replace("skin", "fur"))) == [("hero.pxl", "undefined_token")]
    write("colors.pxl", palette)
    assert found(write("hero.pxl", dot("renamed"))) == [("far.pxl", "unknown_reference")]


def test_a_misspelt_name_is_found_among_thousands():
    sprites = "".join(f'{{type: "sprite", name: "monster-{k}", source: "monster-0"}}' for k in range(1, 700))
    text = '{type: "sprite", name: "monster-0", size: [1, 1], palette: {a: "red"}, background: "a"}' + sprites
    run = pxl("validate", write("a.pxl", text + '{type: "animation", name: "a", frames: ["monstre-678"]}'))
    assert 'did you mean "monster-678"?' in run.said
