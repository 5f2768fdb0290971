"""`pxl diff --since`: the review of a whole project."""

import json
import re
import shutil
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from repositories import commit, git

from helpers import picture, pxl, rgba, save, write

ELF = "........ ..rrrr.. ..rrrr.. ..wwww.. ..wwww.. .gggggg. ..gggg.. ..gggg.. ..g..g.. ........"
LABELS = """{ type: "labels", name: "elf", version: 1, images: ["elf_walk_1.png", "elf_walk_2.png"], palette: "elf" }
{ type: "palette", name: "elf", colors: { hair: "#dc3232", skin: "#ffffff", shirt: "#5ab450" } }
{ type: "sprite", name: "elf_walk_1", palette: "elf", legend: { r: "hair", w: "skin", g: "shirt" }, map: %s }
"""
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 99\n"


def walk(art=ELF):
    for number in (1, 2):
        save(f"art/elf_walk_{number}.png", np.roll(picture(art), number - 1, 1))


def start():
    git("init", "-q", "-b", "main")
    write("pxl.toml", '[validate]\nselect = ["recommended"]\n')
    walk(), save("art/gem.png", ELF), write("art/elf.labels.pxl", LABELS % json.dumps(ELF.split()))
    commit("Start")


def review(*flags, since="main"):
    run = pxl("diff", "--since", since, *flags)
    assert run.status == 0, run.said
    return run


def summaries(*flags, since="main"):
    return {entry["name"]: entry["summary"] for entry in review("--json", *flags, since=since).json["characters"]}


def test_a_recoloured_part_is_named_once_for_all_frames():
    start(), walk(ELF.replace("r", "b"))
    expected = "The hair was recoloured from red to blue in elf_walk_1 and elf_walk_2 (16 pixels)."
    assert summaries() == {"elf": [expected]}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda art: np.roll(art, (-1, 1), (0, 1)), "The art moved 1 pixel right and 1 pixel up."),
        (lambda art: np.pad(art, ((0, 2), (0, 0), (0, 0))), "The canvas went from 8x10 to 8x12."),
        (lambda art: art * 0, "All the art was erased."),
        (lambda art: picture(ELF.replace("w", "b")), "Some of the art was recoloured from white to blue (8 pixels)."),
        (lambda art: picture(ELF.replace("..g..g..", "..g.....")), "Pixels were erased at the bottom right (1 pixel)."),
        (lambda art: art - (art == 220).astype(np.uint8), "Colours changed too slightly to see (8 pixels)."),
        (lambda art: np.where(art[..., 3:], art, np.uint8([9, 9, 9, 0])), "No pixel changed in gem.png."),
    ],
)
def test_what_happened_to_art_with_no_labels(change, words):
    start(), save("art/gem.png", change(picture(ELF)))
    assert summaries() == {"gem": [words]}


def test_a_frame_that_takes_the_place_of_another_is_not_called_redrawn():
    start(), Path("art/elf_walk_2.png").replace("art/elf_walk_1.png")
    assert summaries() == {
        "elf": ["Earlier art was renumbered or copied, with nothing redrawn, in elf_walk_1.", "Removed elf_walk_2.png."]
    }


def test_files_that_come_go_and_move():
    start(), save("art/gem.png", "ll ld"), commit("Cut the gem")
    shutil.move("art/gem.png", "art/ruby.png")
    save("art/key.png", "bb b."), Path("art/elf_walk_2.png").unlink()
    assert summaries() == {
        "elf": ["Removed elf_walk_2.png."],
        "key": ["Added key.png."],
        "ruby": ["Renamed art/gem.png to art/ruby.png."],
    }
    assert list(summaries("art/key.png")) == ["key"]


def test_what_the_other_branch_did_since_is_left_out():
    start(), git("branch", "mine"), save("art/key.png", "bb b."), commit("Add a key"), git("checkout", "-q", "mine")
    assert review("--exit-code").out.startswith("No art has changed since main.")
    walk(ELF.replace("r", "b"))
    assert pxl("diff", "--since", "main", "--exit-code").status == 1


def test_a_sprite_is_shown_when_only_its_palette_changed():
    start()
    write("ink.pxl", '{type: "palette", name: "ink", colors: {hair: "#f00"}}')
    write("wig.pxl", '{type: "sprite", name: "wig", size: [2, 2], palette: "ink", regions: {hair: {rect: [0,0,2,2]}}}')
    commit("Add a wig"), write("ink.pxl", Path("ink.pxl").read_text().replace("#f00", "#00f"))
    found = summaries()
    assert found["wig"][0] == "The hair was recoloured from red to blue (4 pixels)."
    assert found["ink"] == ["In palette ink: token hair: #ff0000 -> #0000ff"]


def test_starting_a_project_changes_no_art():
    git("init", "-q", "-b", "main")
    save("art/elf (8x10).png", np.hstack([picture(ELF)] * 6)), commit("Draw"), pxl("init")
    save("art/elf (8x10).png", np.hstack([picture(ELF)] * 5 + [picture(ELF.replace("w", "b"))]))
    (words,) = summaries().values()
    assert words == ["Some of the art was recoloured from white to blue in elf (8x10)-5 (8 pixels)."]


def test_the_page_holds_both_versions_and_the_findings():
    start()
    flawed = picture(ELF)
    flawed[0, 0] = 0, 0, 0, 3
    save("art/elf_walk_1.png", flawed)
    page = review("--format", "html").out
    shown = [rgba(BytesIO(b64decode(text))) for text in re.findall(r'href="data:image/png;base64,(.*?)"', page)]
    second = rgba("art/elf_walk_2.png")
    for actual, expected in zip(shown, [[picture(ELF), second], [flawed, second], [picture(ELF)], [flawed]]):
        assert_array_equal(actual, np.vstack(expected))
    assert np.argwhere(shown[4][..., 3] == 255).tolist() == [[0, 0]]
    assert "faint_pixel" in page.partition("<aside>")[2]
    assert page.count("@keyframes") == 2
    assert not re.search(r'<script|<link|(href|src)="(?!data:|#)', page)


def test_frames_that_changed_alike_are_folded_away():
    git("init", "-q", "-b", "main")
    for number in range(1, 7):
        save(f"elf_run_{number}.png", np.roll(picture(ELF), number % 2, 1))
    commit("Start")
    for number in range(1, 7):
        art = ELF.replace("r", "b").replace("w", "s" if number == 5 else "w")
        save(f"elf_run_{number}.png", np.roll(picture(art), number % 2, 1))
    shown, _, folded = review("--format", "html").out.partition("<details>")
    assert re.findall(r"<h3>elf_run_(\d)</h3>", shown) == ["1", "5"]
    assert re.findall(r"<h3>elf_run_(\d)</h3>", folded) == ["2", "3", "4", "6"]
    assert "4 more frames changed alike" in folded


def test_names_stay_text():
    start(), save("art/[é](x) @all &amp; `_'.png", "bb b.")
    markdown, page = (review("--format", style).out for style in ("markdown", "html"))
    assert r"| **\[&#233;\](x) @&#8203;all \&amp; \`\_'** |" in markdown
    assert "[&#233;](x) @all &amp;amp; `_&#x27;" in page


@pytest.mark.parametrize("cause", ["not a git repository", "no commit yet", "shallow clone lacks"])
@pytest.mark.parametrize("style", ["text", "markdown", "html"])
def test_without_an_earlier_version_the_art_is_shown_as_it_is(cause, style, monkeypatch):
    if "shallow" in cause:
        start(), walk(ELF.replace("r", "b")), commit("Dye")
        git("clone", "-q", "--depth=1", Path.cwd().as_uri(), "clone")
        monkeypatch.chdir("clone")
    else:
        walk()
    if "commit" in cause:
        git("init", "-q")
    run = review("--format", style, since="HEAD~1")
    assert cause in run.err and (style == "text" or cause in run.out)
    assert "no earlier version" in run.out and "Added" not in run.out
    assert style != "html" or "As it is now" in run.out


@pytest.mark.parametrize("side", ["old", "new"])
def test_of_a_missing_lfs_file_the_other_version_is_shown(side):
    start(), write("art/gem.png", POINTER)
    if side == "old":
        commit("Move it to LFS"), save("art/gem.png", ELF)
    page = review("--format", "html").out
    assert re.search(f"the {side} version cannot be read: [^<]*git lfs", page)
    assert ("As it is now" if side == "old" else "As it was") in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "nowhere"], 'no commit "nowhere"'),
        (["--since", "main", "nothing"], "nothing"),
        (["--since", "main", "-o", "a.html"], "prints its result"),
        (["art/gem.png", "art/gem.png", "--format", "html"], "needs --since"),
        ([], "name two files"),
    ],
)
def test_a_wrong_call_is_refused(arguments, message):
    start()
    run = pxl("diff", *arguments)
    assert run.status and message in run.err
