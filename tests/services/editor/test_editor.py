"""The services for an editor. In a text, "|" marks the cursor."""

import random
from pathlib import Path

import pytest

from pxl.language.nodes import Node
from pxl.language.vocabulary import Named, keys_at
from pxl.services.editor import contents, names, previews
from pxl.services.editor.completion import completions
from pxl.services.editor.findings import findings_of, quick_fixes
from pxl.services.requests import Unsaved, Workspace

from helpers import EXAMPLES, write

PALETTE = '{ type: "palette", name: "p", colors: { "--ink": "#123", skin: "var(--ink)", "eye-left": "red" } }\n'
DOT = '{ type: "sprite", name: "dot", size: [1, 1], palette: "p", regions: { skin: { points: [[0, 0]] } } }\n'
SPRITE = '{ type: "sprite", name: "s", size: [2, 2], palette: "p", '


def typed(text):
    path = Path("a.pxl").absolute()
    return Workspace(Unsaved({path: text.replace("|", "")})), path, text.find("|")


@pytest.mark.parametrize(
    "text, label, result",
    [
        ("{ |", "type", "{ type: "),
        ('{ type: "sp|" }', "sprite", '{ type: "sprite" }'),
        ('{ si|, type: "sprite" }', "size", '{ size: , type: "sprite" }'),
        ('[{ type: "variant", base: | }]', "dot", '[{ type: "variant", base: "dot" }]'),
        ("{ type: 'sprite', palette: '@pi|", "@pico8", "{ type: 'sprite', palette: '@pico8'"),
        (SPRITE + "regions: { ey|", "eye-left", SPRITE + 'regions: { "eye-left": '),
        (SPRITE + "regions: { skin: { union: [{ re|ct: 1", "rect", SPRITE + "regions: { skin: { union: [{ rect: 1"),
        (SPRITE + "regions: { a: { except: [|] }, b: {} }", "b", SPRITE + 'regions: { a: { except: ["b"] }, b: {} }'),
        (
            '{ type: "palette", roles: { | }, colors: { a: 1 }',
            "a",
            '{ type: "palette", roles: { a:  }, colors: { a: 1 }',
        ),
        (
            '{ a: [\n{ type: "animation", frames: ["dot", "|"]',
            "dot",
            '{ a: [\n{ type: "animation", frames: ["dot", "dot"]',
        ),
    ],
)
def test_completion(text, label, result):
    offered = {one.label: one for one in completions(*typed(PALETTE + DOT + text))}
    source, start, end = offered[label].span
    assert source.text[:start] + offered[label].text + source.text[end:] == PALETTE + DOT + result


@pytest.mark.parametrize("text", ["|", SPRITE + "// a|", SPRITE + "/* | */ }", SPRITE + "} |", SPRITE + 'map: ["|"] }'])
def test_nothing_is_offered_where_no_word_goes(text):
    assert completions(*typed(text)) == []


def test_completion_leaves_out_written_fields_and_knows_the_project():
    write("pxl.toml", "")
    write("other.pxl", PALETTE + DOT)
    assert {"size", "regions"} & {one.label for one in completions(*typed(SPRITE + "| }"))} == {"regions"}
    assert [one.label for one in completions(*typed('{ type: "variant", base: "|'))] == ["dot"]


def test_every_field_of_a_region_is_offered_with_its_meaning():
    details = {one.label: one.detail for one in completions(*typed(SPRITE + "regions: { skin: { |"))}
    assert "radius across" in details["ellipse"] and all(details.values())


def test_every_field_of_the_examples_is_offered():
    def check(value, place):
        for node in value if isinstance(value, list) else [value]:
            if isinstance(node, Node):
                offered = keys_at(place, node.get("op", ""))
                assert isinstance(offered, Named) or not offered or node.keys() <= set(offered), place
                places.update([place] if offered else [])
                for key in node:
                    check(node[key], (*place, key))

    places = set()
    for path in EXAMPLES.glob("*.pxl"):
        for (kind, _), node in Workspace().open(path).document.nodes.items():
            check(node, (kind,))
    assert len(places) > 20


@pytest.mark.parametrize(
    "right, wrong",
    [
        ('"sprite"', '"sprit"'),
        ("regions: { skin", "regions: { skn"),
        ("regions: { skin", "regions: { eyeleft"),
        ("points", "ponts"),
        ("]] }", ']], role: "ancor" }'),
        ('"red"', '"redd"'),
    ],
)
def test_the_word_that_was_meant_is_a_fix(right, wrong):
    workspace, path, _ = typed(text := (PALETTE + DOT).replace(right, wrong))
    fix = next(quick_fixes(workspace, findings_of(workspace, path)[0]))
    ((span, word),) = fix.edits
    assert fix.title.startswith("Change to")
    assert findings_of(*typed(text[: span.start] + word + text[span.end :])[:2]) == []


def test_a_token_that_only_another_file_draws_is_not_unused():
    write("pxl.toml", '[validate]\nselect = ["unused_token"]\n')
    write("b.pxl", DOT.replace("skin", '"eye-left"').replace("dot", "other"))
    workspace, path, _ = typed(PALETTE.replace("skin:", 'spare: "#000", skin:') + DOT)
    assert [finding.message.split('"')[1] for finding in findings_of(workspace, path)] == ["spare"]


def renamed(text, new):
    workspace, path, offset = typed(text)
    return names.rename(workspace, names.use_at(workspace, path, offset), new, [path.parent])


def test_a_sprite_is_renamed_behind_its_prefix_and_in_the_list_of_an_import():
    user = '{ type: "import", from: "./a", as: "x", sprites: ["dot"] }\n'
    user += '{ type: "variant", name: "v", base: "x:dot", palette: {} }'
    write("b.pxl", user)
    texts = {path.name: text for path, text in renamed(PALETTE + DOT.replace("dot", "d|ot"), "spot").data.texts.items()}
    assert texts == {"a.pxl": PALETTE + DOT.replace("dot", "spot"), "b.pxl": user.replace("dot", "spot")}


def test_a_rename_that_would_change_what_a_name_means_is_refused():
    write(
        "b.pxl",
        '{ type: "import", from: "./a" }\n'
        + DOT.replace("dot", "spot")
        + '{ type: "animation", name: "m", frames: ["dot"] }',
    )
    report = renamed(PALETTE + DOT.replace("dot", "d|ot"), "spot")
    assert report.data.texts == {} and "means something else" in report.findings[0].message


def test_a_token_is_renamed_in_its_palette_though_a_sprite_has_that_name():
    sprite = DOT.replace('"dot"', '"p"').replace('palette: "p"', 'palette: { skin: "red" }')
    (text,) = renamed(PALETTE.replace("skin", "sk|in") + sprite, "hide").data.texts.values()
    assert text == PALETTE.replace("skin", "hide") + sprite


def test_swatches_follow_variables():
    workspace, path, _ = typed(PALETTE)
    assert [color[:3] for _, color in contents.swatches(workspace, path)] == [(17, 34, 51), (17, 34, 51), (255, 0, 0)]


@pytest.mark.parametrize("seed", range(30))
def test_every_request_is_answered_in_damaged_text(seed):
    chance = random.Random(seed)
    text = (EXAMPLES / chance.choice(["hero.pxl", "slime.pxl", "items.pxl", "walk.pxl"])).read_text("utf-8")
    at = chance.randrange(len(text))
    workspace, path, _ = typed(text := text[:at] + chance.choice(['"', "{", "]", "x", "-9", ""]) + text[at + 1 :])
    for finding in findings_of(workspace, path)[:1]:
        list(quick_fixes(workspace, finding))
    for offset in chance.sample(range(len(text) + 1), 10):
        assert all(one.span.start <= offset <= one.span.end for one in completions(workspace, path, offset))
        if use := names.use_at(workspace, path, offset):
            assert use.name in previews.tip(workspace, use).title
            assert use.span in names.references(workspace, use, [])
    assert all(one.whole.start <= one.head.start < one.whole.end for one in contents.symbols(workspace, path))
