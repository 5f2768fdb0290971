"""Every command that writes, on a disk that refuses: one message, and every file as it was."""

import os
import pickle
import shlex
import shutil
import signal
import sys
import tempfile
import traceback
from importlib.util import find_spec
from pathlib import Path

import pytest
from bundle_files import INKER, NOON, create, record

from pxl.formats import atomic
from pxl.formats.files import safe_name

from helpers import EXAMPLES, needs_posix, pxl, save, write

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")

# Each command, and one of the files that it writes.
WRITERS = {
    "render hero.pxl -o out/a.png": "out/a.png",
    "render walk.pxl -o out/a.gif": "out/a.gif",
    "render hero.pxl --format atlas -o out/a.png": "out/a.png",
    "import dot.png -o out/a.pxl --force": "out/a.pxl",
    "import dot.png --update -o kept/dot.pxl": "kept/dot.pxl",
    "fmt kept/untidy.pxl": "kept/untidy.pxl",
    "scale dot.png --by 2 -o out/a.png": "out/a.png",
    "rotate dot.png --degrees 90 -o out/a.png": "out/a.png",
    "recolor hero.pxl --set skin=#8d5524 -o out/a.png": "out/a.png",
    "build game -o out --force": "out/sprites.json",
    "init out": "out/pxl.toml",
    "diff hero.pxl walk.pxl -o out/a.png --force": "out/a.png",
    "show hero.pxl -o out/a.png --force": "out/a.png",
    "palettes export pico8 -o out/a.gpl": "out/a.gpl",
    "palettes import red.hex -o out/a.pxl --force": "out/a.pxl",
    "replay render a.pxlr -o out/a.png": "out/a.png",
    "replay render a.pxlr -o out/a.webp": "out/a.webp",
    **({"replay render a.pxlr --seconds 0.1 --scale 2 -o out/a.mp4": "out/a.mp4"} if find_spec("av") else {}),
    "replay convert a.pxlr -o out/a.json --force": "out/a.json",
    "replay merge a.pxlr b.pxlr -o out/a.pxlr --force": "out/a.pxlr",
    "replay scan a.pxlr -o out/a.csv --force": "out/a.csv",
    "replay bundle create a.pxlr -o out --project quest --secret key": "out/quest-2026-03-01",
    "replay bundle create a.pxlr -o shared --project quest --secret out/key": "out/key",
    "replay bundle extract bundles/quest-2026-03-01 -o out": "out",
}
every_writer = pytest.mark.parametrize("command", WRITERS)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("studio"))
        shutil.copytree(EXAMPLES / "palettes", "palettes")
        for name in ("hero.pxl", "walk.pxl"):
            shutil.copy(EXAMPLES / name, name)
        pxl("import", save("dot.png", "#g# ggg"), "-o", "kept/dot.pxl")
        save("dot.png", "#g# g#g")
        write("kept/untidy.pxl", '{type:"palette",name:"p",colors:{a:"#fff"}}')
        write("red.hex", "ff0000\n")
        record("a.pxlr", [(INKER, "#. .."), (INKER, "## ..")])
        record("b.pxlr", [(INKER, "## #.")], start="## ..", started=NOON + 9000)
        assert create("a.pxlr", output="bundles").status == pxl("init", "game").status == 0
        for command, output in WRITERS.items():  # This also loads every module that a child without rights needs.
            patch.chdir(shutil.copytree(folder, tmp_path_factory.mktemp("trial"), dirs_exist_ok=True))
            run = pxl(*shlex.split(command))
            assert Path(output).exists() and run.status == 0, (command, run.said)
    return folder


@pytest.fixture
def studio(originals, monkeypatch):
    """Not under pytest's own folder, which other users cannot enter."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(shutil.copytree(originals, folder, dirs_exist_ok=True))
        yield
        monkeypatch.undo()


def everything():
    return {path: os.path.isfile(path) and path.read_bytes() for path in Path().rglob("*")}


def in_child(prepare, command):
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(60)
            sys.dont_write_bytecode = True
            prepare()
            answer = pxl(*shlex.split(command))
        except BaseException:
            answer = (None, "", traceback.format_exc())
        finally:
            os.write(writer, pickle.dumps(tuple(answer)))
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        answer = pickle.load(pipe)
    os.waitpid(child, 0)
    return answer


def assert_refused(command, causes, prepare=lambda: None):
    before = everything()
    status, out, err = in_child(prepare, command)
    assert status == 1, err
    assert any(cause in err for cause in causes.split("|")) and "Saved" not in out, err
    assert {path: data for path, data in everything().items() if ".pxl-build" not in path.parts} == {
        path: data for path, data in before.items() if ".pxl-build" not in path.parts
    }


def fill_disk(room=20):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def drop_rights():
    if not os.getuid():
        os.setuid(65534)


def set_modes(folders, files):
    for path in [Path(), *Path().rglob("*")]:
        path.chmod(folders if path.is_dir() else files)


@needs_posix
@every_writer
def test_a_full_disk(studio, command):
    if command.startswith("build"):
        Path("out").mkdir()  # It would stay, with the build's hidden folder in it.
    assert_refused(command, "File too large", fill_disk)


@needs_posix
def test_a_scan_that_fills_the_disk_keeps_its_whole_lines(studio):
    first = pxl("replay", "scan", "a.pxlr", "--format", "jsonl").out.encode()
    status, _, err = in_child(lambda: fill_disk(len(first) + 9), "replay scan a.pxlr b.pxlr -o scan.jsonl")
    assert status == 1 and "run the scan again" in err and Path("scan.jsonl").read_bytes() == first


@needs_posix
@every_writer
def test_a_read_only_folder(studio, command):
    set_modes(0o555, 0o666)
    assert_refused(command, "Permission denied", drop_rights)


@needs_posix
@pytest.mark.parametrize("command", [one for one in WRITERS if "bundle" not in one and "init" not in one])
def test_a_read_only_file_is_not_replaced(studio, command):
    if not Path(WRITERS[command]).exists():
        write(WRITERS[command], "")
    set_modes(0o777, 0o666)
    Path(WRITERS[command]).chmod(0o444)
    assert_refused(command, "it is read-only", drop_rights)


@needs_posix
def test_recording_into_a_read_only_folder_is_refused_at_once(studio):
    pxl("replay", "record", "dot.png", "--author", "inker", "--base-dir", "dot.png")  # Loads what the child needs.
    set_modes(0o555, 0o666)
    assert_refused("replay record dot.png --author inker --base-dir kept", "Permission denied", drop_rights)


OBSTACLES = {
    "a loop of links": lambda path: path.symlink_to(path.name),
    "a pipe": lambda path: os.mkfifo(path),
}


@needs_posix
@every_writer
@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_something_else_is_in_the_outputs_place(studio, command, obstacle):
    (path := Path(WRITERS[command])).parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    OBSTACLES[obstacle](path)
    assert_refused(command, str(path))


@needs_posix
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (OBSTACLES["a pipe"], "not an ordinary file"),
        (OBSTACLES["a loop of links"], "symbolic links"),
        (Path.mkdir, "not an ordinary file"),
        (lambda path: path.touch(0o000), "Permission denied"),
    ],
    ids=["pipe", "loop", "folder", "no rights"],
)
def test_init_says_why_it_cannot_read_the_settings(studio, make, cause):
    set_modes(0o777, 0o666)
    make(Path("pxl.toml"))
    status, _, err = in_child(drop_rights, "init")
    assert status == 1 and cause in err and "a project already" not in err, err


@needs_posix
@pytest.mark.parametrize("command", [one for one in WRITERS if " out" in one])
def test_a_file_is_in_a_folders_place_or_a_name_is_too_long(studio, command):
    assert_refused(command.replace(" out", " new/" + "n" * 300), "File name too long")
    write("out", "mine")
    assert_refused(command, '"out" is not a folder')


@needs_posix
def test_a_link_is_written_through_even_if_it_dangles(studio):
    Path("a.png").symlink_to("elsewhere.png")
    assert pxl("render", "hero.pxl", "-o", "a.png").status == 0
    assert Path("a.png").is_symlink() and Path("elsewhere.png").is_file()


@needs_posix
@pytest.mark.parametrize("command", ["validate", "render", "fmt", "scale --by 2", "import", "show", "replay info"])
def test_an_input_that_is_no_file(studio, command):
    suffix = {"import": ".png", "replay info": ".pxlr"}.get(command, ".pxl")
    os.mkfifo(f"pipe{suffix}")
    Path(f"loop{suffix}").symlink_to(f"loop{suffix}")
    Path(f"dangling{suffix}").symlink_to("nowhere")
    for stem, cause in {"pipe": "ordinary", "loop": "links", "dangling": "no such", "n" * 300: "too long"}.items():
        status, out, err = in_child(lambda: None, f"{command} {stem}{suffix}")
        assert status == 1 and cause in out + err and f"{stem}{suffix}" in out + err, err


@needs_posix
def test_a_folder_that_links_to_itself_is_searched_once(studio):
    Path("game/src/pxl/again").symlink_to("..")
    assert pxl("validate", "game", "--json").json["checked"]["files"] == 1
    assert "Read 1 of 1 source" in pxl("build", "game").err


def hold_open(monkeypatch, name, tries):
    """As on Windows, where a file that a program has open cannot be replaced."""
    replace, refusals = Path.replace, iter(range(tries))

    def refusing(file, target):
        if target.name == name and next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied", str(file), None, str(target))
        return replace(file, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(atomic, "_RETRY_DELAYS", (0, 0))


@pytest.mark.parametrize("held", ["sprites.png", "sprites.json"])
def test_a_build_is_undone_if_one_output_is_held_open(studio, monkeypatch, held):
    assert pxl("build", "game").status == 0
    save("game/src/pxl/new.png", "#g")
    before = {path: path.read_bytes() for path in Path("game/build").glob("*.*") if path.is_file()}
    hold_open(monkeypatch, held, tries=3)
    run = pxl("build", "game")
    assert run.status == 1 and "close it in the program" in run.err
    assert {path: path.read_bytes() for path in Path("game/build").glob("*.*") if path.is_file()} == before
    hold_open(monkeypatch, held, tries=2)
    assert pxl("build", "game").status == 0


def test_a_build_that_cannot_keep_its_notes_has_still_built(studio):
    Path("game/build/.pxl-build/record.json").mkdir(parents=True)
    run = pxl("build", "game")
    assert run.status == 0 and "will do this work again" in run.err and Path("game/build/sprites.png").exists()


@pytest.mark.parametrize("name", ["CON", "nul.tar", "aux .x", "COM¹", "conout$", "a:b", "a.", "x" * 199 + ".y"])
def test_a_name_that_windows_reserves_is_changed(name):
    safe = safe_name(name)
    assert "_" in safe and safe == safe_name(safe) and not safe.endswith(".")
