import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pxl.services.diff.pixel_changes import MARK_COLORS, Mark

from helpers import ROOT, needs_posix, pxl, rgba, save, write

FACE = """\
{ type: "palette", name: "p", colors: { eye: "#fff", white: "#fff", pupil: "#000" }, roles: { eye: "fill" },
  relationships: { pupil: { type: "contained-within", target: "eye" } } }
{ type: "sprite", name: "face", size: [4, 2], palette: "p", regions: {
  eye: { rect: [0, 0, 2, 2] }, pupil: { points: [[1, 1]] }, dot: { token: "eye", points: [[3, 0]] } } }
{ type: "sprite", name: "blank", size: [4, 2], palette: { a: "#00f", b: "#0f0" }, regions: { a: { points: [[0, 0]] } } }
{ type: "animation", name: "blink", frames: ["face", "blank"], duration: 100 }
"""
LINK = "pupil contained-within eye"
INSIDE = {"subject": "pupil", "type": "contained-within", "target": "eye"}
BREAKS = ("relationship", None, INSIDE | {"holds": True}, INSIDE | {"holds": False})
FASTER = ("durations", None, {"durations": [100, 100]}, {"durations": [50, 50]})
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def differences(old, new, *flags):
    run = pxl("diff", old, new, "--json", *flags)
    assert run.status == 0, run.err
    return {one["name"]: one for one in run.json["differences"]}


def edited(before, after, text=FACE):
    assert before in text
    return differences(write("old.pxl", text), write("new.pxl", text.replace(before, after)))


def changes(difference):
    return [(change["type"], change.get("name"), change["old"], change["new"]) for change in difference["changes"]]


def counts(difference):
    return [difference["pixel_changes"][f"{key}_count"] for key in ("added", "removed", "recolored", "reassigned")]


def test_layout_and_equal_shapes_make_no_difference():
    assert edited("{ rect: [0, 0, 2, 2] }", "{ // A ring.\n stroke: [0, 0, 2, 2] }") == {}
    assert pxl("diff", "old.pxl", "new.pxl", "--exit-code")[:2] == (0, "No differences.\n")


@pytest.mark.parametrize(
    ("before", "after", "name", "change"),
    [
        ('pupil: "#000"', 'pupil: "#00f"', "p", ("token", "pupil", {"color": "#000000ff"}, {"color": "#0000ffff"})),
        ('b: "#0f0"', 'b: "#f00"', "blank", ("token", "b", {"color": "#00ff00ff"}, {"color": "#ff0000ff"})),
        ('eye: "fill"', 'eye: "anchor"', "p", ("role", "eye", {"roles": ["fill"]}, {"roles": ["anchor"]})),
        ("[[1, 1]] }", '[[1, 1]], role: "anchor" }', "face", ("role", "pupil", None, {"roles": ["anchor"]})),
        ("contained-within", "adjacent-to", "p", ("relationship", None, INSIDE | {"holds": None}, None)),
        ("[[1, 1]]", "[[2, 1]]", "face", BREAKS),
        ('[4, 2], palette: "p"', '[4, 3], palette: "p"', "face", ("size", None, {"size": [4, 2]}, {"size": [4, 3]})),
        ('"blank"', '"shut"', "shut", ("name", None, {"name": "blank"}, {"name": "shut"})),
        ("duration: 100", "duration: 50", "blink", FASTER),
        ("[[0, 0]]", "[[1, 0]]", "blink", ("redrawn_frames", None, None, {"indexes": [1]})),
        ('["face", "blank"]', '["face"]', "blink", ("frames", None, {"names": ["face", "blank"]}, {"names": ["face"]})),
        (
            '"eye" } }',
            '"eye", optional: true } }',
            "p",
            ("relationship", None, None, INSIDE | {"holds": None, "optional": True}),
        ),
        (
            'name: "face",',
            'name: "face", metadata: { boxes: { hit: { x: 1, y: 0, w: 3, h: 2 } } },',
            "face",
            ("box", "hit", None, {"box": {"x": 1, "y": 0, "w": 3, "h": 2}}),
        ),
    ],
)
def test_each_kind_of_change(before, after, name, change):
    assert change in changes(edited(before, after)[name])


def test_pixels_are_counted_by_what_happened_to_them():
    face = edited("[[1, 1]]", "[[2, 1]]")["face"]
    assert (counts(face), face["pixel_changes"]["box"]) == ([1, 0, 1, 0], {"x": 1, "y": 1, "w": 2, "h": 1})
    assert {"old_token": "pupil", "new_token": "eye", "pixel_count": 1} in face["pixel_changes"]["moves"]
    assert counts(differences("new.pxl", "old.pxl")["face"]) == [0, 1, 1, 0]
    assert counts(edited('token: "eye"', 'token: "white"')["face"]) == [0, 0, 0, 1]


def test_an_object_that_is_not_drawn_is_compared_as_written():
    text = FACE + '{ type: "particle", name: "dust", sprite: "face", emitter: { rate: 5 } }'
    assert changes(edited("rate: 5", "rate: 6", text)["dust"]) == [
        ("field", "emitter", {"value": {"rate": 5}}, {"value": {"rate": 6}})
    ]
    dust = pxl("explain", "new.pxl", "--json").json["objects"][-1]
    assert (dust["uses"], dust["fields"]["emitter"]) == (["face"], {"rate": 6})


@pytest.mark.parametrize(
    ("kind", "fields", "before", "after"),
    [
        ("variant", 'base: "face", palette: { eye: "#f00" }', "#f00", "#ff0"),
        ("sprite", 'source: "face", transform: ["mirror-h"]', "mirror-h", "mirror-v"),
        ("composition", 'size: [8, 2], layers: [{ sprite: "face", x: 3 }]', "x: 3", "x: 4"),
        ("animation", 'keyframes: { from: { sprite: "face" }, to: { opacity: 0.5 } }, duration: 400', "0.5", "0.1"),
        ("state-rules", 'rules: [{ selector: "[token=eye]", apply: { color: "#f00" } }]', "#f00", "#ff0"),
    ],
)
def test_a_change_to_any_kind_of_object_is_told(kind, fields, before, after):
    found = edited(before, after, FACE + f'{{ type: "{kind}", name: "it", {fields} }}')
    assert [(one["type"], one["name"], one["status"]) for one in found.values()] == [(kind, "it", "changed")]


def test_an_import_is_known_by_its_file_wherever_it_stands():
    write("ink.pxl", '{ type: "palette", name: "ink", colors: { a: "#000" } }')
    text = FACE + '{ type: "import", from: "./ink", as: "one" }'
    assert edited("duration: 100", "duration:    100", text) == {}
    assert changes(edited('"one"', '"two"', text)["./ink"]) == [("field", "as", {"value": "one"}, {"value": "two"})]


def test_exit_code_and_choice_of_sprite():
    edited("[[1, 1]]", "[[2, 1]]")
    assert pxl("diff", "old.pxl", "new.pxl", "--exit-code").status == 1
    assert pxl("diff", "old.pxl", "new.pxl", "--exit-code", "--sprite", "blank").status == 0
    run = pxl("diff", "old.pxl", "new.pxl", "--sprite", "fase")
    assert run.status == 1
    assert '"face"' in run.err


def test_an_image_goes_with_its_sprite_on_either_side():
    edited("[[1, 1]]", "[[2, 1]]")
    pxl("render", "old.pxl", "-o", "out/")
    assert differences("old.pxl", "out/face.png") == differences("out/blank.png", "old.pxl") == {}
    assert counts(differences("out/face.png", "new.pxl")["face"]) == [1, 0, 1, 0]
    shutil.copy("out/face.png", "other.png")
    run = pxl("diff", "old.pxl", "other.png")
    assert run.status == 1
    assert "--sprite" in run.err
    assert differences("old.pxl", "other.png", "--sprite", "face") == {}


def test_an_animation_equals_its_export():
    pxl("render", write("a.pxl", FACE), "--gif", "-o", "blink.gif")
    assert differences("a.pxl", "blink.gif") == {}
    found = differences("blink.gif", write("b.pxl", FACE.replace("[[0, 0]]", "[[1, 0]]").replace("100", "50")))
    assert list(found) == ["blank", "blink"]
    assert counts(found["blank"]) == [1, 1, 0, 0]
    assert changes(found["blink"]) == [FASTER]


def test_images_are_judged_by_their_palette():
    save("a.png", "www.. wbw.. www..")
    save("b.png", "www.. www.b www..")
    assert counts(differences("a.png", "b.png")["b"]) == [1, 0, 1, 0]
    plain = save("c.png", "www.. www.. www..")
    assert changes(differences("a.png", plain)["c"]) == [("color", None, {"color": "#2850dcff"}, None)]
    write("p.pxl", FACE.replace('white: "#fff", pupil: "#000"', 'pupil: "#2850dc"').split('{ type: "sprite"')[0])
    assert BREAKS in changes(differences("a.png", "b.png", "--palette", "p.pxl")["b"])


def test_the_picture_marks_each_changed_pixel():
    save("a.png", "gg.. gggg")
    save("b.png", "grgg ggg.")
    assert pxl("diff", "a.png", "b.png", "-o", "d.png").status == 0
    sheet = rgba("d.png")
    cells = {mark: (sheet == color).all(-1).sum() // 64**2 for mark, color in MARK_COLORS.items()}
    assert cells == {Mark.ADDED: 2, Mark.REMOVED: 1, Mark.RECOLORED: 1, Mark.REASSIGNED: 0}
    kept = Path("a.png").read_bytes()
    assert pxl("diff", "a.png", "b.png", "-o", "a.png").status == 1
    assert Path("a.png").read_bytes() == kept
    assert pxl("diff", "b.png", "b.png", "--parent", "a.png", "-o", "a.png").status == 1
    assert Path("a.png").read_bytes() == kept
    assert pxl("diff", "a.png", "b.png", "-o", "out/").status == 0
    assert pxl("diff", "a.png", "b.png", "-o", "a.png", "--force").status == 0
    assert Path("out/b_diff.png").read_bytes() == Path("a.png").read_bytes() == Path("d.png").read_bytes()


@pytest.mark.parametrize(("name", "content"), [("b.pxl", FACE[:-9]), ("b.png", "text"), ("absent.pxl", None)])
def test_a_bad_file_is_no_difference(name, content):
    run = pxl("diff", write("a.pxl", FACE), write(name, content) if content else name)
    assert run[:2] == (1, "")
    assert name in run.err


@pytest.mark.parametrize("call", ["a.pxl", "a.pxl a.pxl a.pxl", "a.pxl a.pxl -o d.gif", "--git a.pxl a.pxl"])
def test_wrong_calls(call):
    write("a.pxl", FACE)
    assert pxl("diff", *call.split()).status == 2


def test_names_cannot_drive_the_terminal():
    edited('"blank"', '"\\u001b[2J[red]"')
    assert "\\x1b[2J[red]" in pxl("diff", "old.pxl", "new.pxl").out


def git(*arguments, **options):
    driver = f"{shlex.quote(Path(sys.executable).as_posix())} -m pxl diff --git --"
    settings = ["user.name=test", "user.email=test@example.com", f"diff.pxl.command={driver}"]
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env |= {"PYTHONPATH": str(ROOT), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    call = ["git", *(part for one in settings for part in ("-c", one)), *arguments]
    return subprocess.run(call, env=env, text=True, check=True, **{"stdout": subprocess.PIPE, **options}).stdout


def commit_art():
    write(".gitattributes", "*.pxl diff=pxl\n*.png diff=pxl\n")
    write("-a face.pxl", FACE)
    save("art/dot.png", "gg gg")
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "Add art")


@needs_git
def test_as_a_git_driver():
    commit_art()
    Path("-a face.pxl").unlink()
    write("art/face.pxl", FACE.replace("[[1, 1]]", "[[2, 1]]"))
    write("art/bad.png", "text")
    save("art/dot.png", "gg gr")
    git("add", "-A")
    bad, dot, face = git("diff", "--cached", cwd="art").split("diff --pxl ")[1:]
    assert f"new file\ncannot read the new version: {Path('art/bad.png')}" in bad
    assert "1 recolored, within 1x1 at (1, 1)" in dot
    assert face.startswith("a/-a face.pxl b/art/face.pxl\n")
    assert f"{LINK}: holds -> broken" in face
    assert "\n+  eye: { rect: [0, 0, 2, 2] }, pupil: { points: [[2, 1]] }" in face


@needs_git
def test_an_old_version_is_drawn_with_the_palette_that_it_had():
    write("p.pxl", '{type: "palette", name: "p", colors: {a: "#f00"}}')
    write("s.pxl", '{type: "sprite", name: "s", palette: "@include:p.pxl", legend: {x: "a"}, map: ["x"]}')
    commit_art()
    assert pxl("edit", "s.pxl", "--rename", "a=b").status == 0
    assert "pixels: 1 reassigned" in git("diff", "s.pxl")


@needs_git
@needs_posix
def test_leaving_the_pager_does_not_stop_git():
    commit_art()
    save("art/dot.png", "gg gr")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed, Path("errors").open("w") as errors:
        git("diff", stdout=closed, stderr=errors)
    assert not Path("errors").read_text()
