"""A build replaces and removes only what it made."""

import shutil
import time
from pathlib import Path

import pytest
from projects import INK, block, built, data, outputs, project

import pxl as api
from pxl.formats import atomic

from helpers import pxl, save, write


def sharing(folder, name, out="../assets"):
    write(f"{folder}/pxl.toml", f'[project]\nname = "{name}"\nsrc = "art"\nout = "{out}"\n')
    write(f"{folder}/art/ink.pxl", INK)
    write(f"{folder}/art/all/all.pxl", block(folder))


@pytest.mark.parametrize(("own", "other"), [("../assets", "../assets"), ("build", "../cast/build")])
def test_projects_that_share_a_folder_keep_their_own_outputs(own, other):
    sharing("cast", "cast", own)
    sharing("ui", "ui", other)
    built("cast")
    built("ui")
    assert "Read 0 of" in built("cast").err
    sharing("ui", "menus", other)
    built("ui")
    assert set(outputs(f"cast/{own}")) == {"cast.png", "cast.json", "menus.png", "menus.json"}


def test_two_projects_cannot_make_one_file():
    sharing("cast", "game")
    sharing("ui", "game")
    built("cast")
    run = pxl("build", "ui")
    assert run.status == 1 and 'the project in "cast" builds this file too' in run.err
    assert list(data("assets/game.json")["frames"]) == ["cast"]


def test_a_project_that_was_renamed_takes_its_outputs_over():
    sharing("cast", "game")
    built("cast")
    Path("cast").rename("crew")
    sharing("crew", "game")
    built("crew")
    assert list(data("assets/game.json")["frames"]) == ["crew"]


@pytest.mark.parametrize("name", ["game.png", "game.json", "libgdx/game.atlas"])
def test_a_file_that_was_made_by_hand_needs_force(name):
    project(items=block("coin"))
    if "/" in name:
        built()
    project("[export.libgdx]\nenabled = true")
    write(f"build/{name}", "mine")
    before = outputs()
    for flags in ((), ("--dry-run",)):
        run = pxl("build", *flags)
        assert run.status == 1 and f"{Path('build', name)}: error" in run.err and outputs() == before
    built("--force")
    assert Path("build", name).read_bytes() != b"mine"


def test_a_fresh_clone_knows_its_committed_outputs():
    project(items=block("coin"))
    built()
    shutil.rmtree("build/.pxl-build")
    project(items=block("gem", "red"))
    built()
    assert list(data("build/game.json")["frames"]) == ["gem"]


def test_any_command_removes_temporary_files_that_are_old(monkeypatch):
    save("bat.png", "r")
    now = time.time()
    for folder, hours in (("new", 0), ("old", 2)):
        write(f"{folder}/{atomic.draft_name()}", "half")
        monkeypatch.setattr(time, "time", lambda then=now + hours * 3600: then)
        pxl("scale", "bat.png", "--by", 2, "-o", f"{folder}/")
    assert (len(outputs("new")), len(outputs("old"))) == (2, 1)


@pytest.mark.parametrize("read", [api.load, api.analyze, lambda path: api.scale(api.load(path), 2)])
def test_save_knows_its_input_after_a_change_of_folder(read, monkeypatch):
    save("art/bat.png", "r")
    save("other/bat.png", "g")
    monkeypatch.chdir("art")
    art = read("bat.png")
    monkeypatch.chdir("../other")
    with pytest.raises(api.PxlError, match="an input"):
        api.save(art, "../art/bat.png")
    assert api.save(art, "bat.png") == [Path("bat.png")]
