"""`pxl validate --staged` and `--since`: what they look at, and what stops a commit."""

import shlex
import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter
from repositories import commit, git, needs_git

from helpers import INKS, needs_posix, picture, pxl, rgba, save, write

pytestmark = needs_git

SETTINGS = '[validate]\nselect = ["recommended"]\n'
BLOB = np.pad(picture(".########. " + "#ggggggdd# " * 4 + "#gllgggdd# " * 4 + ".########."), ((3, 3), (3, 3), (0, 0)))
DUST, CLEAR = (0, 0, 0, 3), (0, 0, 0, 0)
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 120\n"


def painted(color, *points, on=BLOB):
    pixels = on.copy()
    for x, y in points:
        pixels[y, x] = color
    return pixels


def recolored(pixels):
    return pixels[..., [1, 0, 2, 3]]


def found(*flags, level="errors"):
    report = pxl("validate", "--strict", "--json", *flags).json
    return sorted((finding["file"], finding["type"]) for finding in report[level])


def staged(level="errors"):
    git("add", "-A")
    return found("--staged", level=level)


def run_offered(output):
    (line,) = [line for line in output.splitlines() if line.startswith("    pxl ")]
    return pxl(*shlex.split(line)[1:])


@pytest.fixture(autouse=True)
def game(in_scratch_folder, monkeypatch):
    for name in ("GIT_INDEX_FILE", "GIT_DIR", "PRE_COMMIT"):
        monkeypatch.delenv(name, raising=False)
    git("init", "-q", "-b", "main")
    write("pxl.toml", SETTINGS)
    for name in ("ant", "bat", "cat"):
        save(f"art/{name}.png", BLOB)
    commit("art")


def blurred(pixels):
    image = Image.fromarray(pixels)
    return np.array(image.resize((32, 32), Image.Resampling.BILINEAR).resize(image.size, Image.Resampling.BILINEAR))


FLAWS = {
    "hole": painted(CLEAR, (7, 6)),
    "speck": painted(INKS["g"], (0, 0)),
    "broken_outline": painted(INKS["g"], (3, 6)),
    "near_color": painted((91, 180, 80, 255), (7, 6)),
    "stray_alpha": painted((60, 40, 40, 90), (2, 6)),
    "resampled": blurred(BLOB),
}


@pytest.mark.parametrize("rule", FLAWS)
def test_a_flaw_stops_a_commit_only_in_an_image_that_lacked_it(rule):
    save("art/bat.png", FLAWS[rule]), save("art/new.png", FLAWS[rule])
    assert staged() == [("art/bat.png", rule)]
    assert {file for file, _ in staged("notes")} >= {"art/new.png"}
    assert found() == []
    commit("flawed")
    save("art/bat.png", painted(INKS["d"], (9, 10), on=FLAWS[rule]))
    assert staged() == []


def shaded(pixels):
    """Every green pixel gets a shade of its own."""
    pixels = pixels.copy()
    is_green = (pixels == INKS["g"]).all(axis=-1)
    pixels[is_green, 0] += np.arange(is_green.sum(), dtype=np.uint8)
    return pixels


REDRAWN = np.where(BLOB[..., 3:], [220, 40, 230, 255], 0).astype(np.uint8)
REDRAWN[5:11, 5:11, 1] += np.arange(36, dtype=np.uint8).reshape(6, 6) * 5  # A glow.


@pytest.mark.parametrize(
    "pixels",
    [REDRAWN, np.pad(REDRAWN, ((0, 0), (0, 1), (0, 0))), shaded(BLOB)],
    ids=["redrawn", "redrawn on a wider canvas", "shaded"],
)
def test_a_redraw_of_like_size_stops_no_commit(pixels):
    save("art/bat.png", pixels)
    assert staged() == []


@pytest.mark.parametrize(
    "resample",
    [
        lambda image: image.filter(ImageFilter.GaussianBlur(1)),
        lambda image: image.resize((24, 24), Image.Resampling.BILINEAR),
        lambda image: image.resize((14, 14), Image.Resampling.BICUBIC).crop((0, 0, 16, 16)),
    ],
    ids=["blurred", "enlarged", "shrunk on its canvas"],
)
def test_the_same_picture_resampled_stops_a_commit(resample):
    save("art/bat.png", np.array(resample(Image.fromarray(BLOB))))
    assert ("art/bat.png", "resampled") in staged()


def test_the_advice_of_a_note_allows_that_it_is_meant():
    save("art/new.png", FLAWS["hole"])
    assert "help: if it is not meant, paint it in" in pxl("validate").out


def test_the_summary_counts_only_the_accepted_findings_that_it_left_out():
    save("art/ant.png", painted(DUST, (0, 0))), save("art/bat.png", painted(DUST, (1, 0)))
    assert "accepted 2 findings" in pxl("validate", "--accept").said
    assert "(not counting 1 finding that the baseline accepts)" in pxl("validate", "art/bat.png").out


PLAIN = np.pad(picture(".########. " + "#gggggggg# " * 8 + ".########."), ((3, 3), (3, 3), (0, 0)))
OLD_FLAWS = {
    "hole": painted(CLEAR, (6, 6), on=PLAIN),
    "broken_outline": painted(INKS["g"], (3, 6), on=PLAIN),
    "speck": painted(INKS["g"], (0, 7), on=PLAIN),
}


@pytest.mark.parametrize("rule", OLD_FLAWS)
@pytest.mark.parametrize("is_edited", [False, True], ids=["as it was", "edited"])
@pytest.mark.parametrize("change", ["mirrored", "moved", "renumbered"])
def test_an_old_flaw_stops_no_commit_that_only_puts_it_elsewhere(change, is_edited, rule):
    flawed = OLD_FLAWS[rule]
    save("art/slime_1.png", PLAIN), save("art/slime_2.png", flawed), commit("slime")
    if is_edited:
        flawed = painted(INKS["#"], (10, 11), (11, 11), on=flawed)
    if change == "renumbered":
        save("art/slime_1.png", flawed), Path("art/slime_2.png").unlink()
    else:
        save("art/slime_2.png", flawed[:, ::-1] if change == "mirrored" else np.roll(flawed, 1, axis=0))
    assert staged() == []
    assert rule in [noted for _, noted in staged("notes")]


def test_cells_may_change_places_but_gain_no_flaw():
    write("pxl.toml", SETTINGS + '[artwork."art/sheet.png"]\ngrid = "16x16"\n')
    save("art/sheet.png", np.hstack([PLAIN, OLD_FLAWS["hole"]])), commit("sheet")
    save("art/sheet.png", np.hstack([OLD_FLAWS["hole"], PLAIN]))
    assert staged() == []
    save("art/sheet.png", np.hstack([OLD_FLAWS["hole"], painted(CLEAR, (9, 9), on=PLAIN)]))
    assert staged().count(("art/sheet.png", "hole")) == 1


def test_a_blank_frame_that_changes_too_excuses_no_flaw():
    save("art/bat_1.png", np.zeros_like(BLOB)), commit("blank")
    save("art/bat_1.png", BLOB), save("art/bat.png", FLAWS["hole"])
    assert staged() == [("art/bat.png", "hole")]


def test_frames_of_several_sizes_may_be_renumbered():
    wider = np.pad(BLOB, ((0, 0), (0, 1), (0, 0)))
    save("art/bee_1.png", BLOB), save("art/bee_2.png", wider), commit("bee")
    save("art/bee_1.png", wider), save("art/bee_2.png", BLOB)
    assert staged() == []


def test_an_accepted_flaw_stays_accepted_in_the_mirror_and_hides_no_other():
    dusty = painted(DUST, (1, 5), on=PLAIN)
    save("art/bat.png", dusty), pxl("validate", "--accept"), commit("accepted")
    save("art/bat.png", np.roll(dusty[:, ::-1], 1, axis=1))
    assert staged() == found() == []
    save("art/bat.png", painted(DUST, (14, 5), on=dusty))
    assert staged() == [("art/bat.png", "faint_pixel")]


def test_a_flaw_in_a_redrawn_image_is_a_note():
    save("art/bat.png", recolored(FLAWS["hole"]))
    assert (staged(), staged("notes")) == ([], [("art/bat.png", "hole")])


def test_repainting_a_small_detail_in_one_frame_is_a_note():
    for number in (1, 2, 3):
        save(f"art/walk_{number}.png", painted(INKS["w"], (6, 5)))
    commit("walk"), save("art/walk_2.png", BLOB)
    assert (staged(), staged("notes")) == ([], [("art/walk_2.png", "lost_detail")])


def test_the_settings_can_make_a_note_fail():
    write("pxl.toml", SETTINGS + 'error = ["hole"]\n'), save("art/new.png", FLAWS["hole"])
    assert staged() == [("art/new.png", "hole")]


def test_a_blanked_image_stops_a_commit():
    save("art/bat.png", np.zeros_like(BLOB))
    assert staged() == [("art/bat.png", "blank_frame")]


def test_another_canvas_stops_a_commit_unless_those_beside_it_have_it_too():
    wider = np.pad(BLOB, ((0, 0), (0, 1), (0, 0)))
    save("art/bat.png", wider)
    assert staged() == [("art/bat.png", "frame_size")]
    save("art/ant.png", wider), save("art/cat.png", wider)
    assert staged() == []


def test_what_was_only_inferred_is_no_demand():
    table = '[artwork."art/**"]\nsize = "16x16"\npalette = "p.hex"\n'
    write("p.hex", "181425\n5ab450\n327846\na0dc78\n"), write("pxl.toml", SETTINGS + table + "inferred = true\n")
    save("art/new.png", painted(INKS["r"], (6, 6), (7, 6), (8, 6), (9, 6))[1:])
    broken = [("art/new.png", "off_palette"), ("art/new.png", "wrong_size")]
    assert (staged(), staged("notes")) == ([], broken)
    write("pxl.toml", SETTINGS + table)
    assert staged() == broken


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
