"""`pxl validate --staged` and `--since`: which files they read from git, and how a block is settled."""

import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from repositories import commit, git, needs_git
from staged_game import BLOB, DUST, FLAWS, SETTINGS, found, painted, recolored, run_offered, staged, start_game

from helpers import INKS, needs_posix, pxl, rgba, save, write

pytestmark = needs_git
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 120\n"


@pytest.fixture(autouse=True)
def game(in_scratch_folder, monkeypatch):
    start_game(monkeypatch)


def test_the_index_is_checked_and_not_the_disk():
    save("art/bat.png", painted(DUST, (0, 0))), git("add", "-A")
    save("art/bat.png", BLOB), save("art/cat.png", painted(DUST, (0, 0))), save("art/new.png", painted(DUST, (0, 0)))
    git("add", "-N", "art/new.png")
    assert found("--staged") == [("art/bat.png", "faint_pixel")]
    assert found("--since", "HEAD") == [("art/cat.png", "faint_pixel"), ("art/new.png", "faint_pixel")]


def test_a_palette_that_was_never_added_is_missing():
    write("p.hex", "181425\n5ab450\n327846\na0dc78\n")
    write("pxl.toml", '[artwork."art/bat.png"]\npalette = "p.hex"\n'), git("add", "pxl.toml")
    run = pxl("validate", "--strict", "--staged")
    assert run.status == 1 and 'git add: "p.hex"' in run.err
    assert staged() == []


@pytest.mark.parametrize(
    ("name", "rule"),
    [("p.hex", "missing_palette"), ("art/run_2.png", "invalid_value"), ("art/bat.png", "lost_palette")],
)
def test_a_deleted_file_is_missed(name, rule):
    write("p.hex", "181425\n5ab450\n327846\na0dc78\n")
    write("pxl.toml", '[artwork]\n"art/bat.png".palette = "p.hex"\n"art/run_*".sequence = true\n')
    for number in (1, 2, 3):
        save(f"art/run_{number}.png", BLOB)
    commit("more")
    Path(name).unlink()
    assert [rule for _, rule in staged()] == [rule] == [rule for _, rule in found()]


def test_only_what_the_change_affects_and_a_plain_check_sees_is_checked():
    save("art/old.png", painted(DUST, (0, 0))), commit("unchecked")
    save(".github/logo.png", painted(DUST, (0, 0))), save("build/atlas.png", painted(DUST, (0, 0)))
    save("art/-1.png", BLOB), write("notes.txt", "Hello"), git("add", "-A")
    report = pxl("validate", "--strict", "--staged", "--json").json
    assert (report["valid"], report["checked"]["files"]) == (True, 1)


def test_a_line_that_leaves_the_baseline_has_its_file_checked():
    save("art/old.png", painted(DUST, (0, 0))), pxl("validate", "--accept"), commit("accepted")
    write("pxl-baseline.txt", "")
    assert staged() == [("art/old.png", "faint_pixel")]


@needs_posix
def test_a_linked_folder_is_checked_by_the_name_that_the_build_uses():
    save("lib/big.png", BLOB), Path("art/shared").symlink_to("../lib")
    write("pxl.toml", '[project]\nsrc = "art"\n[artwork."shared/*"]\nsize = "16x16"\n'), commit("linked")
    save("lib/big.png", BLOB[1:])
    assert staged() == found() == [("art/shared/big.png", "wrong_size")]


def test_a_label_file_costs_its_own_images_and_swaps():
    shutil.copytree(Path(__file__).parent.parent / "stored/labels-1", "cast"), commit("cast")
    for name, images in (("blond", 2), ("boy", 8)):
        labels = Path(f"cast/{name}.labels.pxl")
        write(labels, labels.read_text("utf-8") + "// Looked over.\n"), git("add", "-A")
        assert pxl("validate", "--staged", "--json").json["checked"]["files"] == images
    Path("cast/boy.labels.pxl").unlink()
    assert staged() == [("cast/blond.labels.pxl", "unresolved_import")]


def test_a_long_report_is_grouped_and_one_command_settles_it():
    for number in range(30):
        save(f"art/dusty{'x' * number}.png", painted(DUST, (0, 0)))
    save("art/bat.png", FLAWS["hole"]), save("art/cat.png", FLAWS["speck"]), save("art/new.png", FLAWS["speck"])
    git("add", "-A")
    run = pxl("validate", "--strict", "--staged")
    assert run.status == 1 and len(run.said.splitlines()) <= 33 and "and 29 more in" in run.out
    assert run_offered(run.out).status == 0
    assert (found("--staged"), found("--staged", level="notes")) == ([], [("art/new.png", "speck")])
    assert np.array_equal(rgba("art/dusty.png"), BLOB)


def test_accepting_a_gap_in_numbered_files_makes_stills_of_just_those():
    write("pxl.toml", SETTINGS + '[artwork]\n"**" = { sequence = true }\n')
    for name in ("rock_1", "rock_3", "rock_roll_1", "rock_roll_2"):
        save(f"art/{name}.png", BLOB)
    git("add", "-A")
    assert run_offered(pxl("validate", "--strict", "--staged").out).status == 0 and found("--staged") == []
    Path("art/rock_roll_2.png").rename("art/rock_roll_3.png")
    assert staged() == [("art/rock_roll_3.png", "invalid_value")]


def test_the_command_that_commit_all_is_offered_needs_nothing_staged(monkeypatch):
    save("art/bat.png", FLAWS["hole"]), git("add", "-A")
    shutil.copy(".git/index", "temporary.lock"), git("reset", "-q")
    with monkeypatch.context() as hook:
        hook.setenv("GIT_INDEX_FILE", "temporary.lock")
        output = pxl("validate", "--strict", "--staged").out
    assert run_offered(output).status == 0 and staged() == []


def test_one_command_settles_partly_staged_files_and_loses_no_unstaged_work():
    save("art/bat.png", painted(DUST, (0, 0))), save("art/cat.png", FLAWS["hole"]), git("add", "-A")
    later = save("art/bat.png", painted(INKS["r"], (6, 6))).read_bytes()
    write("pxl-baseline.txt", "# Not added yet.\n")
    run = run_offered(pxl("validate", "--strict", "--staged").out)
    assert run.status == 0 and run.err.count("only its staged version was changed") == 2
    assert found("--staged") == []
    assert Path("art/bat.png").read_bytes() == later
    assert Path("pxl-baseline.txt").read_text() == "# Not added yet.\n"
    git("checkout", "--", "art")
    assert np.array_equal(rgba("art/bat.png"), BLOB)


def test_mending_a_file_outside_a_sparse_checkout_does_not_delete_it():
    save("art/bat.png", painted(DUST, (0, 0))), git("add", "-A")
    git("update-index", "--skip-worktree", "art/bat.png"), Path("art/bat.png").unlink()
    assert pxl("validate", "--strict", "--staged", "--fix").status == 0
    git("add", "-u"), git("checkout-index", "--ignore-skip-worktree-bits", "art/bat.png")
    assert np.array_equal(rgba("art/bat.png"), BLOB)


def test_since_counts_from_where_the_branch_left():
    git("checkout", "-qb", "topic"), save("art/bat.png", FLAWS["hole"]), commit("hole")
    git("checkout", "-q", "main"), save("art/cat.png", recolored(BLOB)), commit("cat"), git("checkout", "-q", "topic")
    run = pxl("validate", "--strict", "--since", "main", "--json")
    assert [(finding["type"], finding["file"]) for finding in run.json["errors"]] == [("hole", "art/bat.png")]
    assert "Checked 1 file," in pxl("validate", "--strict", "--since", "main").said
    assert pxl("validate", "--since", "nowhere").status == 2


def test_a_merge_is_not_blamed_for_the_other_branch():
    git("checkout", "-qb", "topic"), save("art/bat.png", FLAWS["hole"]), commit("hole")
    git("checkout", "-q", "main"), save("art/new.png", BLOB), commit("new"), git("merge", "-q", "--no-commit", "topic")
    assert found("--staged") == []


def test_an_unsettled_conflict_is_named():
    git("checkout", "-qb", "topic"), save("art/bat.png", FLAWS["hole"]), commit("hole")
    (
        git("checkout", "-q", "main"),
        save("art/bat.png", recolored(BLOB)),
        commit("red"),
        git("merge", "topic", check=False),
    )
    assert 'read from the disk: "art/bat.png"' in pxl("validate", "--staged").err


@pytest.mark.parametrize(
    ("state", "flags", "said"),
    [
        ("no git", ["--staged"], "not a git repository"),
        ("no commit", ["--staged"], ""),
        ("no commit", ["--since", "HEAD"], "no commit yet"),
        ("shallow", ["--since", "HEAD~1"], "shallow clone lacks"),
        ("all files", ["--staged"], "nothing is staged"),
    ],
)
def test_without_history_every_file_is_checked(state, flags, said, monkeypatch):
    save("art/bat.png", painted(DUST, (0, 0))), commit("dust")
    if state == "shallow":
        git("clone", "-q", "--depth", "1", Path.cwd().as_uri(), "clone"), monkeypatch.chdir("clone")
    elif state == "all files":
        monkeypatch.setenv("PRE_COMMIT", "1")
    else:
        Path(".git").rename(".old")
    if state == "no commit":
        git("init", "-q"), git("add", "art", "pxl.toml")
    assert found(*flags) == [("art/bat.png", "faint_pixel")] and said in pxl("validate", *flags).err


def test_a_version_that_git_lfs_has_not_fetched_is_named():
    write("art/bat.png", POINTER), commit("pointer"), save("art/bat.png", BLOB), git("add", "-A")
    run = pxl("validate", "--strict", "--staged")
    assert run.status == 0 and "not compared with its last version" in run.err and "git lfs fetch" in run.err


def test_a_staged_pointer_on_the_disk_is_read_from_the_store_of_git_lfs():
    data = save("art/bat.png", painted(DUST, (0, 0))).read_bytes()
    name = sha256(data).hexdigest()
    write("art/bat.png", POINTER.replace("a" * 64, name)), git("add", "-A")
    run = pxl("validate", "--strict", "--staged")
    assert run.status == 1 and "git lfs fetch" in run.said
    write(f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}", data)
    assert found("--staged") == [("art/bat.png", "faint_pixel")]


def test_a_palette_outside_the_project_is_followed():
    git("mv", "pxl.toml", "art/pxl.toml")
    write("art/pxl.toml", '[artwork."*.png"]\npalette = "../team.hex"\n')
    colors = [bytes(color[:3]).hex() for color in np.unique(BLOB[BLOB[..., 3] > 0], axis=0)]
    write("team.hex", "\n".join(colors))
    commit("Demand a palette")
    write("team.hex", "\n".join(colors[1:]))
    assert ("art/ant.png", "off_palette") in staged()


def test_moving_the_baseline_has_every_file_checked():
    save("art/ant.png", painted(DUST, (0, 0)))
    assert pxl("validate", "--accept").status == 0
    commit("Accept")
    git("mv", "pxl-baseline.txt", "art/")
    assert ("art/ant.png", "faint_pixel") in staged()


def test_a_swap_keeps_what_it_inherited_when_its_original_is_mended():
    save("art/ant.png", painted(DUST, (0, 0)))
    assert pxl("validate", "--accept").status == 0
    save("art/ant_blue.png", recolored(painted(DUST, (0, 0))))
    save("art/ant.png", BLOB)
    assert found() == []


def test_an_image_that_is_moved_and_edited_is_compared():
    Path("art/ant.png").unlink()
    save("other/ant.png", FLAWS["hole"])
    assert staged() == [("other/ant.png", "hole")]


def test_the_command_for_a_commit_of_one_file_leaves_other_work_alone(monkeypatch):
    save("art/ant.png", painted(DUST, (0, 0)))
    git("add", "-A")
    unfinished = save("art/bat.png", painted(DUST, (0, 0))).read_bytes()
    shutil.copy(".git/index", ".git/next-index-1.lock")
    with monkeypatch.context() as hook:
        hook.setenv("GIT_INDEX_FILE", str(Path(".git/next-index-1.lock").resolve()))
        said = pxl("validate", "--strict", "--staged").said
    assert run_offered(said).status == 0
    assert np.array_equal(rgba("art/ant.png"), BLOB)
    assert Path("art/bat.png").read_bytes() == unfinished
