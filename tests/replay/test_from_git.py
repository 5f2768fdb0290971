import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
from bundle_files import figure, recolored, touched
from repositories import commit, git, needs_git

from pxl.replay.canvas import canvas_at, canvases
from pxl.replay.reader import open_replay

from helpers import picture, pxl, save, write

pytestmark = needs_git


@pytest.fixture(autouse=True)
def repository(in_scratch_folder):
    git("init", "-qb", "main")
    write(".git/info/exclude", "*.pxlr\n")


def converted(name, *flags):
    run = pxl("replay", "convert", name, "--git", "-fo", "out.pxlr", *flags)
    assert run.status == 0, run.said
    return open_replay(Path("out.pxlr")), run.err


def shows(replay, *rows):
    drawn = [pixels.tolist() for number, pixels in canvases(replay) if number]
    return drawn == [picture(one).tolist() for one in rows]


def drew(rows, message, name="hero.png", **who):
    save(name, rows)
    return commit(message, **who)


def test_two_authors_play_in_commit_order_through_a_rename_though_their_clocks_disagree():
    drew("#.. ...", "Outline\n\nOnly a start.", name="[a] sketch.png", at=2_000_000)
    drew("#g. ...", "Colour ✓", name="[a] sketch.png", by="colorist", at=1_000_000)
    drew("rr", "Something else", name="a sketch.png", by="animator")
    Path("art").mkdir()
    git("mv", "[a] sketch.png", "art/hero.png")
    commit("Move", by="animator")
    drew("#g.# ...#", "Widen", name="art/hero.png", at=2_000_000)
    drew("#g.# .d.#", "Shade", name="art/hero.png", by="colorist", at=2_000_060)
    replay, said = converted("art/hero.png")
    assert not said
    assert shows(replay, "#.. ...", "#g. ...", "#g.# ...#", "#g.# .d.#")
    assert [(op.author, op.time, op.note) for op in replay.ops()] == [
        ("inker", 0, "Outline\n\nOnly a start."),
        ("colorist", 1, "Colour ✓"),
        ("inker", 2, "Widen"),
        ("colorist", 60_000, "Shade"),
    ]
    assert [(one.address, one.is_shared) for one in replay.tracks] == [
        ("inker@example.org", False),
        ("colorist@example.org", False),
    ]
    assert pxl("replay", "verify", "out.pxlr", "--image", "art/hero.png").status == 0
    first = Path("out.pxlr").read_bytes()
    converted("art/hero.png")
    assert Path("out.pxlr").read_bytes() == first
    assert np.array_equal(canvas_at(converted("art/hero.png", "--track", "colorist")[0]), picture(".g.. .d.."))
    write(".mailmap", "inker <inker@example.org> <colorist@example.org>\n")
    assert len(converted("art/hero.png")[0].tracks) == 1


def test_an_image_that_was_moved_and_edited_at_once_keeps_its_history():
    drew("#.", "Start")
    Path("hero.png").unlink()
    drew("#g bb", "Move", name="art/hero.png", by="colorist")
    assert shows(converted("art/hero.png")[0], "#.", "#g bb")


def test_so_does_one_that_was_renamed_and_edited_at_once():
    save("other.png", figure(2))
    drew(figure(1), "Start", name="sketch.png")
    git("rm", "-q", "sketch.png", "other.png")
    drew(touched(recolored(figure(1))), "Rename", by="colorist")
    replay, _ = converted("hero.png")
    assert replay.authors == ["inker", "colorist"] and np.array_equal(canvas_at(replay, 1), figure(1))


def test_branches_do_not_undo_each_other_and_dropped_work_is_left_out():
    drew("#...", "Start")
    git("branch", "dropped")
    git("checkout", "-qb", "colour")
    drew("#g..", "Green", by="colorist")
    git("checkout", "-q", "dropped")
    drew("rrrr", "Red", by="animator")
    git("checkout", "-q", "main")
    drew("#.#.", "Line")
    git("merge", "-qs", "ours", "--no-edit", "dropped")
    git("merge", "-q", "colour", check=False)
    drew("#g#w", "Join", by="lead")
    replay, _ = converted("hero.png")
    assert shows(replay, "#...", "#.#.", "#g#.", "#g#w")
    assert np.array_equal(canvas_at(replay.only("lead")), picture("...w"))


def lfs_pointer(rows, is_fetched):
    data = save("hero.png", rows).read_bytes()
    name = hashlib.sha256(data).hexdigest()
    if is_fetched:
        write(f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}", data)
    write("hero.png", f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(data)}\n")
    return commit("Pointer")


def test_versions_that_cannot_be_read_are_named_and_left_out():
    pointer = lfs_pointer("r...", is_fetched=False)
    run = pxl("replay", "convert", "hero.png", "--git", "-o", "out.pxlr")
    assert (run.status, "git lfs fetch" in run.err, Path("out.pxlr").exists()) == (1, True, False)
    lfs_pointer("#...", is_fetched=True)
    write("hero.png", save("hero.png", "#b..").read_bytes()[:-30])
    damaged = commit("Cut short")
    Path("hero.png").unlink()
    deleted = commit("Delete")
    last = drew("#.g.", "Restore")
    save("hero.png", "#.gw")
    replay, said = converted("hero.png")
    assert shows(replay, "#...", "#.g.")
    assert f"commit {pointer} is left out: this clone holds only a Git LFS pointer" in said
    assert f"commit {damaged} is left out: this image is damaged" in said
    assert f"commit {deleted} is left out: the file was deleted" in said
    assert f"the picture has changed since commit {last}" in said


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
@pytest.mark.parametrize("storage", ["store", "../../beside", "~/store", "{}/far away", ""])
def test_git_lfs_objects_are_found_from_every_worktree(storage):
    git("init", "-q", "game")
    git("-C", "game", "lfs", "install", "--local")
    git("-C", "game", "config", "lfs.storage", storage.format(Path.cwd()))
    git("-C", "game", "lfs", "track", "*.png")
    for rows in ("#.", "#g"):
        save("game/art/hero.png", rows)
        git("-C", "game", "add", "-A")
        git("-C", "game", "commit", "-qm", "Draw")
    git("-C", "game", "worktree", "add", "-q", "../second")
    assert git("-C", "game", "show", "HEAD:art/hero.png").startswith("version https://git-lfs")
    for tree in ("game", "second"):
        assert shows(converted(f"{tree}/art/hero.png")[0], "#.", "#g")


def test_source_is_drawn_with_the_palette_of_its_own_commit():
    palette = '{type: "palette", name: "ink", colors: {a: "%s"}}'
    sprite = (
        '{type: "sprite", name: "s", size: [2, 1], palette: "@include:../ink", regions: {a: {rect: [0, 0, %d, 1]}}}'
    )
    write("ink.pxl", palette % "#dc3232")
    write("art/s.pxl", sprite % 1)
    commit("Dot")
    write("art/s.pxl", (sprite % 2)[:-5])
    broken = commit("Break")
    write("ink.pxl", palette % "#2850dc")
    write("art/s.pxl", sprite % 2)
    commit("Line")
    replay, said = converted("art/s.pxl")
    assert shows(replay, "r.", "bb")
    assert f"commit {broken} is left out: {Path('art/s.pxl')}:1:" in said
    assert pxl("replay", "verify", "out.pxlr", "--image", "art/s.pxl").status == 0


def test_a_shallow_clone_is_said_to_be_one():
    drew("#.", "One")
    drew("##", "Two", by="colorist")
    git("clone", "-q", "--depth=1", Path.cwd().as_uri(), "copy")
    replay, said = converted("copy/hero.png")
    assert shows(replay, "##") and replay.authors == []
    assert "git fetch --unshallow" in said


def test_a_file_without_a_history_gets_one_message(monkeypatch, tmp_path):
    def refusal(name):
        run = pxl("replay", "convert", name, "--git", "-o", "out.pxlr")
        assert (run.status, run.err.count("error"), Path("out.pxlr").exists()) == (1, 1, False)
        return run.err

    assert "commit it first" in refusal(save("art/hero.png", "#"))
    commit("Add")
    assert "check its name" in refusal("art/hreo.png")
    assert "this is a folder" in refusal("art")
    shutil.move(".git", "elsewhere")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "git cannot read its history" in refusal("art/hero.png")
    monkeypatch.setenv("PATH", "")
    assert "install git" in refusal("art/hero.png")
