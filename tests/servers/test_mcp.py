"""`pxl mcp` with the SDK's client, over real standard input and output. The tests share one server and its folder."""

import base64
import io
import json
import re
import sys

import numpy as np
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from PIL import Image

from helpers import INKS, needs_posix, picture, save, write

SLIME = ".####. #gllg# #gggd# .####."
GEM = """// A gem.
{ type: "sprite", name: "gem", palette: { edge: "#203", stone: "#c2f" }, legend: { "#": "edge", s: "stone" },
  map: [".##.", "#ss#", ".##."] }
"""
SECRET = '{ type: "palette", name: "secret", colors: { password: "#123456" } }'


class Answer:
    def __init__(self, result):
        self.failed, self.text = result.is_error, result.content[0].text
        images = [Image.open(io.BytesIO(base64.b64decode(one.data))) for one in result.content[1:]]
        self.colors = {color for image in images for _, color in image.convert("RGBA").getcolors(1 << 20)}

    def __getitem__(self, key):
        return json.loads(self.text)[key]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    outer = tmp_path_factory.mktemp("outer")
    write(outer / "secret.pxl", SECRET)
    save(outer / "secret.png", SLIME)
    (outer / "art").mkdir()
    return outer / "art"


@pytest.fixture(scope="module")
def session(root):
    server = StdioServerParameters(command=sys.executable, args=["-m", "pxl", "mcp", str(root)])
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield portal, client


@pytest.fixture
def call(session, root, monkeypatch):
    monkeypatch.chdir(root)
    portal, client = session
    return lambda tool, **arguments: Answer(portal.call(client.call_tool, tool, arguments))


def test_the_tools_say_whether_they_write_and_describe_every_edit(session):
    portal, client = session
    tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}
    readers = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    assert readers == {"guide", "list_art", "read", "show", "check"}
    schema = json.dumps(tools["edit"].input_schema)
    assert "$ref" not in schema and all(word in schema for word in ('"piece"', '"anchor"', '"derives-from"'))
    assert portal.call(client.read_resource, "pxl://guide").contents[0].text.startswith("# The .pxl language")


def test_the_example_of_the_guide_is_sound(call):
    saved = call(
        "write", path="guide/frog.pxl", text=re.search(r"```json5\n(.*?)```", call("guide").text, re.DOTALL)[1]
    )
    assert (saved.failed, saved["errors"], saved["warnings"], saved["outputs"]) == (False, [], [], ["guide/frog.pxl"])
    assert (0x5C, 0xC0, 0x5A, 255) in saved.colors
    assert call("list_art", folder="guide").text == "guide/frog.pxl"
    assert call("show", path="guide")["sprites"] == saved["sprites"]


def test_source_with_errors_is_not_saved_and_nothing_is_replaced_unasked(call, root):
    assert not call("write", path="kept.pxl", text=GEM).failed
    broken = call("write", path="kept.pxl", text=GEM.replace("#c2f", "#c2"), overwrite=True)
    assert (broken.failed, broken["errors"][0]["type"], broken["outputs"]) == (True, "invalid_color", [])
    assert "set overwrite" in call("write", path="kept.pxl", text=GEM + "// More.").text
    save("kept.png", SLIME)
    assert "set overwrite" in call("scale", path="kept.pxl", by=2, output="kept.png").text
    assert not any(call("scale", path="kept.pxl", by=by, output="made.png").failed for by in (2, 3))
    assert "an input" in call("scale", path="made.png", by=2, output="made.png").text
    assert call("read", path="kept.pxl").text == GEM
    assert np.array_equal(Image.open("kept.png"), picture(SLIME))


def test_editing_and_drawing_answer_with_the_new_picture(call):
    path = write("gem.pxl", GEM)
    edits = [{"op": "rename", "token": "stone", "to": "ruby"}, {"op": "color", "token": "ruby", "color": "#e01030"}]
    edited = call("edit", path="gem.pxl", edits=edits)
    assert (0xE0, 0x10, 0x30, 255) in edited.colors and (0xCC, 0x22, 0xFF, 255) not in edited.colors
    assert {token["name"]: token["pixels"] for token in edited["sprites"][0]["tokens"]} == {"edge": 6, "ruby": 2}
    drawn = call(
        "draw", path="gem.pxl", sprite="gem", strokes=[{"kind": "rect", "numbers": [1, 1, 2, 1], "token": "_"}]
    )
    assert (0x22, 0, 0x33, 255) in drawn.colors and (0xE0, 0x10, 0x30, 255) not in drawn.colors
    assert path.read_text().startswith("// A gem.")
    assert '"e..e"' in call("read", path="gem.pxl", sprite="gem").text


def test_an_image_is_imported_scaled_and_recoloured(call):
    save("slime.png", SLIME)
    imported = call("import_image", path="slime.png", output="source/")
    assert imported["outputs"] == ["source/slime.pxl"] and INKS["g"] in imported.colors
    scaled = call("scale", path="slime.png", by=2)
    assert (scaled["outputs"], scaled["sprites"][0]["size"]) == (["slime@2x.png"], [12, 8])
    recolored = call("recolor", path="slime.png", colors={"#5ab450": "#c03040"}, output="red.png")
    assert (0xC0, 0x30, 0x40, 255) in recolored.colors and INKS["g"] not in recolored.colors
    assert call("recolor", path="slime@2x.png", like=["slime.png", "red.png"]).colors == recolored.colors


def test_a_finding_is_told_and_fixed(call):
    pixels = np.pad(picture(SLIME).repeat(2, 0).repeat(2, 1), ((4, 4), (4, 4), (0, 0)))
    pixels[0, 0] = 200, 0, 0, 3
    save("faint.png", pixels)
    checked = call("check", path="faint.png", select=["recommended"])
    assert (checked.failed, [one["pixels"] for one in checked["warnings"]]) == (False, [[[0, 0]]])
    fixed = call("fix", path="faint.png")
    assert (fixed["outputs"], fixed["warnings"], INKS["g"] in fixed.colors) == (["faint.png"], [], True)
    assert Image.open("faint.png").getpixel((0, 0))[3] == 0


@needs_posix
def test_nothing_outside_the_folder_is_read_or_written(call, root):
    outer = root.parent
    write("way/gem.pxl", GEM)
    write("way/includes.pxl", '{ type: "sprite", name: "a", size: [1, 1], palette: "@include:../../secret" }')
    write("way/imports.pxl", '{ type: "import", from: "../../secret.png" }')
    write("way/set/pxl.toml", '[artwork."*.png"]\npalette = "../../../secret.pxl"\n')
    save("way/set/slime.png", SLIME)
    (root / "way/link.pxl").symlink_to(outer / "secret.pxl")
    (root / "way/out").symlink_to(outer)
    (root / "way/gem@2x.pxl").symlink_to(outer / "made.pxl")
    before = {path: path.read_bytes() for path in outer.glob("*.*")}
    answers = [
        call("read", path="../secret.pxl"),
        call("read", path=str(outer / "secret.pxl")),
        call("read", path="way/link.pxl"),
        call("list_art", folder="way/out"),
        call("show", path="way/includes.pxl", roles=True),
        call("show", path="way/imports.pxl"),
        call("show", path="way/set/slime.png", roles=True),
        call("write", path="way/out/new.pxl", text=GEM),
        call("scale", path="way/gem.pxl", by=2, output="../"),
        call("scale", path="way/gem.pxl", by=2, overwrite=True),
        call("recolor", path="way/gem.pxl", to_palette="../secret.pxl"),
        call("recolor", path="way/gem.pxl", like=["way/gem.pxl", "../secret.pxl"]),
    ]
    assert [one.text for one in answers if not (one.failed and "outside the folder" in one.text)] == []
    assert "secret" not in call("list_art", folder="way").text and "link" not in call("list_art", folder="way").text
    assert {path: path.read_bytes() for path in outer.glob("*.*")} == before


@pytest.mark.parametrize(
    "tool, arguments, words",
    [
        ("read", {"path": "a\0b.pxl"}, "cannot be a path"),
        ("read", {"path": 3}, "valid string"),
        ("show", {"path": "gone.png"}, "no such file"),
        ("check", {"path": "gone.pxl"}, "no such file"),
        ("check", {"select": ["everything"]}, "everything"),
        ("write", {"path": ".git/a.pxl", "text": GEM}, "hidden"),
        ("write", {"path": "run.sh", "text": GEM}, "end it in .pxl"),
        ("scale", {"path": "a.png", "by": 2, "ouput": "b.png"}, 'no argument "ouput"'),
        ("guide", {"brief": True}, "it takes none"),
        ("scale", {"path": "a.png", "by": -1}, "above 0"),
        ("edit", {"path": "a.pxl", "edits": [{"op": "paint"}]}, "cannot read these edits"),
        (
            "draw",
            {"path": "a.pxl", "sprite": "a", "strokes": [{"kind": "rect", "numbers": [1], "token": "a"}]},
            "4 numbers",
        ),
    ],
)
def test_a_wrong_call_gets_its_cause(call, tool, arguments, words):
    answer = call(tool, **arguments)
    assert answer.failed and words in answer.text
