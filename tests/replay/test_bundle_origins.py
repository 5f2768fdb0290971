"""In real repositories, the inker's work is shared unless it builds on the colorist's, who has not agreed."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from bundle_files import create, figure, recolored, touched
from PIL import Image
from repositories import commit, git, needs_git

from pxl.replay.model import Track
from pxl.replay.reader import open_replay
from pxl.services.record.record import Recorded, Recorder, Watching

from helpers import EXAMPLES, pxl, rgba, save, write

pytestmark = needs_git
THEIRS, OWN = figure(1), figure(2)
SPRITE = '{type: "sprite", name: "s", size: [2, 1], palette: "@include:ink", regions: {a: {rect: [0, 0, 1, 1]}}}'


@pytest.fixture(autouse=True)
def repository(in_scratch_folder):
    git("init", "-qb", "main")
    write(".git/info/exclude", "*.pxlr\nout\nkey\nagreed.txt\n")
    save("theirs.png", THEIRS)
    commit("Their figure", by="colorist")


def drew(pixels, name="hero.png", by="inker", message="Draw"):
    save(name, pixels)
    return commit(message, by=by)


def refusal(recordings, *agreed):
    """Nothing if all of them are shared."""
    write("agreed.txt", "\n".join(agreed))
    run = create(recordings, "--consent", "agreed.txt", "--force")
    assert run.status == 0 or "left out" in run.err, run.err
    return "\n".join(line for line in run.err.splitlines() if "left out" in line)


def converted(name="hero.png"):
    run = pxl("replay", "convert", name, "--git", "-fo", "hero.pxlr")
    assert run.status == 0, run.err
    return "hero.pxlr"


def recorded(*steps, path="hero.png", folder="kept"):
    """Each step changes one picture, and the next is taken once that is recorded."""
    waiting = list(steps)

    def tell(news):
        if isinstance(news, Watching | Recorded):
            (waiting.pop(0) if waiting else recorder.stop.set)()

    recorder = Recorder([Path(path)], Path(folder), Track([], "inker", is_shared=True), tell)
    assert recorder.run() == []
    return folder


def needs_the_colorist(recordings):
    return "colorist" in refusal(recordings, "inker") and not refusal(recordings, "inker", "colorist")


def their_branch(pixels=None):
    drew(OWN)
    git("switch", "-qc", "theirs")
    drew(touched(OWN) if pixels is None else pixels, by="colorist")
    git("switch", "-q", "main")


def test_own_work_is_shared_though_others_move_compress_and_copy_it():
    drew(OWN, "sketch.png")
    git("mv", "sketch.png", "hero.png")
    commit("Move", by="colorist")
    write("hero.png", Path("hero.png").read_bytes() + b"\0")
    commit("Encode again", by="colorist")
    drew(recolored(OWN), "villain.png", by="colorist")
    drew(touched(OWN))
    assert not refusal(converted(), "inker")


@pytest.mark.parametrize("pixels", [THEIRS, touched(THEIRS), touched(recolored(np.roll(THEIRS[:, ::-1], 1, 0)))])
def test_a_copy(pixels):
    drew(OWN)
    drew(pixels)
    assert needs_the_colorist(converted())
    assert "it resembles theirs.png of commit" in pxl("replay", "info", "hero.pxlr").out


def test_a_copy_of_a_tiny_picture_that_was_deleted_long_ago():
    drew("#g. .r.", "spark.png", by="colorist")
    Path("spark.png").unlink()
    commit("Tidy")
    drew("..... ..db. ...w.")
    assert needs_the_colorist(converted())


def test_a_rename_with_a_change_beyond_recognition():
    Path("theirs.png").unlink()
    drew(OWN)
    assert needs_the_colorist(converted())


@pytest.mark.parametrize("message", [("--no-edit",), ("-m", "Polish")])
def test_a_squash_merge_of_a_deleted_branch(message):
    their_branch()
    git("merge", "-q", "--squash", "theirs")
    git("commit", "-q", *message)
    git("branch", "-qD", "theirs")
    assert needs_the_colorist(converted())


def test_a_branch_that_was_never_merged_does_not_count():
    their_branch()
    drew(touched(OWN, 15))
    assert not refusal(converted(), "inker")


def test_source_that_draws_on_their_file():
    write("ink.pxl", '{type: "palette", name: "ink", colors: {a: "#f00"}}')
    commit("Palette", by="colorist")
    write("hero.pxl", SPRITE)
    commit("Sprite")
    assert needs_the_colorist(converted("hero.pxl"))


def test_a_shallow_clone():
    drew(touched(THEIRS), "theirs.png")
    git("clone", "-q", "--depth=1", Path.cwd().as_uri(), "copy")
    assert "shallow clone" in refusal(converted("copy/theirs.png"), "inker", "colorist")


@pytest.mark.parametrize("name", ["hero.png", "other.png"])
def test_a_version_that_git_lfs_has_not_fetched(name):
    data = save(name, OWN).read_bytes()
    write(name, f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(data).hexdigest()}\nsize 9\n")
    commit("Pointer", by="colorist")
    drew(touched(OWN))
    assert "colorist" in refusal(converted(), "inker")
    assert open_replay(Path("hero.pxlr")).authors == ([] if name == "hero.png" else ["inker"])


def test_recording_own_work_over_sessions_commits_and_stashes():
    drew(OWN)
    recorded(lambda: save("hero.png", touched(OWN)), lambda: git("stash", "-q"), lambda: git("stash", "pop", "-q"))
    recorded(lambda: drew(touched(OWN, 1)))
    assert not refusal("kept")


@pytest.mark.parametrize(
    "command",
    [
        "merge theirs",
        "switch theirs",
        "rebase theirs",
        "cherry-pick theirs",
        "merge --squash theirs",
        "checkout theirs -- hero.png",
    ],
)
def test_git_brings_their_work_during_a_recording(command):
    their_branch()
    recorded(lambda: git(*command.split()), lambda: save("hero.png", touched(touched(OWN), 9)))
    git("switch", "-qf", "main")
    assert needs_the_colorist("kept")


def test_their_stash_is_popped_during_a_recording():
    drew(OWN)
    save("hero.png", figure(3))
    git("stash", "-q", by="colorist")
    assert needs_the_colorist(recorded(lambda: git("stash", "pop", "-q")))


def test_a_pulled_version_is_the_work_of_its_author():
    their_branch()
    recorded(lambda: git("merge", "theirs"), lambda: save("hero.png", touched(touched(OWN), 9)))
    (file,) = Path("kept").iterdir()
    assert [op.author for op in open_replay(file).ops()] == ["colorist", "inker"]


def test_recording_on_their_picture_or_a_copy_of_it():
    assert needs_the_colorist(recorded(lambda: save("theirs.png", touched(THEIRS)), path="theirs.png"))
    assert needs_the_colorist(recorded(lambda: save("hero.png", recolored(THEIRS)), folder="copied"))


def test_recording_on_or_from_a_picture_that_was_never_committed():
    save("art/found.png", OWN)
    recorded(lambda: save("art/hero.png", touched(OWN[::-1])), path="art", folder="copied")
    assert "it resembles found.png" in refusal("copied")
    recorded(lambda: save("art/found.png", touched(OWN)), path="art/found.png")
    assert "it starts on a picture" in refusal("kept")


def test_recording_without_git_from_a_plain_canvas():
    Path(".git").rename("elsewhere")
    save("hero.png", np.full((16, 16, 4), 255, np.uint8))
    recorded(lambda: save("hero.png", OWN))
    recorded(lambda: save("hero.png", touched(OWN)), path=".")
    assert not refusal("kept")


def test_a_resized_copy():
    theirs = rgba(EXAMPLES / "game/art/cast/wizard.png")
    drew(theirs, "wizard.png", by="colorist")
    drew(np.array(Image.fromarray(theirs).resize((36, 36), Image.Resampling.NEAREST)))
    assert needs_the_colorist(converted())


def test_a_commit_that_they_amended():
    drew(OWN)
    save("hero.png", figure(3))
    git("commit", "-qa", "--amend", "--no-edit", by="colorist")
    assert needs_the_colorist(converted())


def test_a_copy_from_a_submodule():
    git("init", "-q", "vendor")
    save("vendor/a.png", figure(3))
    git("-C", "vendor", "add", "a.png")
    git("-C", "vendor", "commit", "-qm", "Draw", by="colorist")
    git("submodule", "add", "-q", "./vendor", "vendor")
    drew(figure(3))
    assert needs_the_colorist(converted())


def test_a_merge_that_replaces_a_file_which_only_one_parent_had():
    git("switch", "-qc", "theirs")
    drew(figure(3), "draft.png", by="colorist")
    git("switch", "-q", "main")
    git("merge", "-q", "--no-ff", "--no-commit", "theirs")
    Path("draft.png").unlink()
    drew(OWN)
    assert needs_the_colorist(converted())
