"""How a command starts and ends: its streams, signals and workers."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from projects import block, outputs, project
from replay_files import drawn

from pxl.cli.process import windows_arguments
from pxl.diagnostics import PxlError
from pxl.workspace.workers import parallel_map

from helpers import EXAMPLES, needs_posix, pxl, save, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
PXL = [sys.executable, "-m", "pxl"]

# A batch under the real wrapper, whose jobs say where they run and then take an hour.
ENDLESS = """
import multiprocessing, os, sys, time
from pathlib import Path
from pxl.cli.process import run
from pxl.formats.atomic import drafting
from pxl.workspace.workers import parallel_map

def job(_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(3600)

def command(_):
    with drafting() as drafts, drafts.open(Path("out/a.png")):
        list(parallel_map(job, range(8), 2, 1))

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    run(command)
"""


@needs_posix
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize(
    ("victim", "how", "status", "said"),
    [
        ("all", "SIGINT", 130, "Interrupted.\n"),
        ("parent", "SIGTERM", 143, ""),
        ("parent", "SIGKILL", -9, ""),
        ("worker", "SIGKILL", 1, "error: a worker process was killed, perhaps for want of memory; try --jobs 1\n"),
    ],
)
def test_a_batch_ends_at_once_and_leaves_nothing(method, victim, how, status, said):
    command = [sys.executable, write("endless.py", ENDLESS), method]
    # A shell has its background jobs ignore Ctrl-C, and a child would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    batch = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
    signal.signal(signal.SIGINT, before)
    try:
        workers = [int(batch.stdout.readline()) for _ in range(2)]
        os.kill({"all": -batch.pid, "parent": batch.pid, "worker": workers[1]}[victim], getattr(signal, how))
        _, err = batch.communicate(timeout=30)  # The pipes end only when every process that holds them has.
    except BaseException:
        with suppress(ProcessLookupError):
            os.killpg(batch.pid, signal.SIGKILL)
        raise
    assert (batch.returncode, err.decode()) == (status, said)
    assert status < 0 or not Path("out").exists()


@pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")
def test_workers_keep_the_order_and_pass_on_errors():
    assert list(parallel_map(abs, range(0, -500, -1), 3, 8)) == list(range(500))
    with pytest.raises(ValueError, match="non-negative"):
        list(parallel_map(time.sleep, [0, 0, -1, 0], 2, 1))
    with pytest.raises(PxlError, match="worker process was killed"):
        list(parallel_map(os._exit, [1, 1], 2, 1))


SPAWNING = "import multiprocessing, pxl.cli; multiprocessing.set_start_method('spawn'); pxl.cli.main()"


@pytest.mark.parametrize(
    "command",
    [
        "validate art --select all",
        "render art -o out/",
        "import art --analyze -o out/",
        "scale art --by 0.5 -o out/",
        "recolor art --to-palette pico8 -o out/",
        "fmt --check art",
        "build --force -o out",
        "replay scan replays --json",
    ],
)
def test_workers_that_start_afresh_as_on_windows_give_the_same(command):
    project("[atlases.all]\nsources = ['**']", a=block("a"), b=block("b", "red"))
    for name in "cd":
        save(f"art/{name}.png", "#### #gg# ####")
        drawn("#. ..", "## ..", name=f"replays/{name}.json")
    run = subprocess.run([sys.executable, "-c", SPAWNING, *command.split(), "-j2"], capture_output=True, text=True)
    written = {name: data for name, (_, data) in outputs("out").items()}
    for name in written:
        Path("out", name).unlink()
    assert tuple(pxl(*command.split(), "-j1")) == (run.returncode, run.stdout, run.stderr)
    assert {name: data for name, (_, data) in outputs("out").items()} == written
    assert bool(written) == ("out" in command)


PRINTERS = [["show", EXAMPLES / "hero.pxl"], ["fmt", "--stdout", EXAMPLES / "hero.pxl"], ["rules"]]


@linux
@pytest.mark.parametrize("arguments", PRINTERS)
def test_output_to_a_full_disk(arguments):
    with Path("/dev/full").open("wb") as full:
        run = subprocess.run([*PXL, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (1, "error: cannot write the output: No space left on device\n")


@needs_posix
@pytest.mark.parametrize("arguments", PRINTERS)
def test_output_that_nobody_reads(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*PXL, *arguments], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (run.returncode, run.stderr) == (1, "")


@needs_posix
def test_a_command_works_with_its_streams_closed():
    pxl("init")
    assert subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *PXL, "build"]).returncode == 0
    assert Path("build/sprites.png").exists()


def test_redirected_output_is_utf8_whatever_the_code_page():
    write(
        "a.pxl", '{type: "sprite", name: "勇者", size: [1, 1], palette: {a: "#f00"}, regions: {a: {rect: [0,0,1,1]}}}'
    )
    as_on_windows = "import sys, pxl.cli; sys.stdout.reconfigure(encoding='cp1252', newline='\\r\\n'); pxl.cli.main()"
    out = subprocess.run([sys.executable, "-c", as_on_windows, "show", "a.pxl"], capture_output=True, check=True).stdout
    assert out.startswith("勇者  1x1\n".encode())


def test_wildcards_are_expanded_for_windows_and_nothing_else_is(monkeypatch):
    monkeypatch.setenv("skin", "wrong")
    for name in ("b.png", "a.png", "hero1.png", "hero[1].png"):
        write(name, "")
    given = ["?.png", "hero[1].png", "hero[1].*", "*.gif", "$skin=%skin%", 'my art"']
    expected = ["a.png", "b.png", "hero[1].png", "hero[1].png", "*.gif", "$skin=%skin%", f"my art{os.sep}"]
    assert list(windows_arguments(given)) == expected
