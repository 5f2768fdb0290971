"""Help, its examples, and completion in the shell."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

from pxl.cli import app

from helpers import EXAMPLES, ROOT, picture, pxl, save, write


def calls(command, words=()):
    yield " ".join(words)
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from calls(command.get_command(None, name), (*words, name))


COMMANDS = list(calls(get_command(app)))
SERVERS = ("studio", "lsp", "mcp")  # They run until they are stopped, and have tests of their own.
needs_bash = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("bash"), reason="it needs bash 4.4 or later"
)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_names_whole_summaries_and_an_example(command):
    text = pxl(*command.split(), "-h").out
    assert not re.findall(r"<(?:list|int|float|str|path)\b[^|]*?>|\{(?!id|shard)\w+\}|\[\[", text)
    assert "..." not in text.partition("Commands:")[2].partition("Example:")[0]
    assert re.search(r"Example:\n +pxl ", text)


@pytest.fixture
def art():
    for name in ("hero.pxl", "walk.pxl"):
        shutil.copy(EXAMPLES / name, name)
    for name in ("old.pxl", "art/hero.pxl"):
        write(name, Path("hero.pxl").read_bytes())
    slime = ".####. #gllg# #gggd# .####."
    for name in ("slime.png", "sword.png"):
        save(name, slime)
    for name in ("sheet.png", "cast.png"):
        save(name, np.tile(np.pad(picture(slime), ((6, 6), (5, 5), (0, 0))), (2, 4, 1)))
    write("pear36.gpl", "GIMP Palette\n94 49 91 plum\n")


@pytest.mark.parametrize("command", [one for one in COMMANDS if not one.startswith(("replay", *SERVERS))])
def test_the_examples_work(command, art):
    if command in ("import", "scale", "diff"):
        pxl("render", "hero.pxl", "-o", "hero.png")
    if command == "import":
        Path("hero.pxl").unlink()
    if command == "build":
        pxl("init")
        write("pxl.toml", Path("pxl.toml").read_text() + "\n[variants.dusk]\nhue = 40\n")
    if command == "recolor":
        save("hero/front.png", ".####. #gllg# #gggd# .####.")
        save("red.png", ".####. #rllr# #rrrd# .####.")
    examples = re.findall(r"^ +pxl ([^|\n]*)", pxl(*command.split(), "-h").out.partition("Example:")[2], re.MULTILINE)
    runs = {example: pxl(*shlex.split(example)) for example in examples if "--watch" not in example}
    assert runs
    assert {example: run.err for example, run in runs.items() if run.status} == {}


def in_bash(script):
    launcher = write("bin/pxl", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} $OPTIONS -m pxl "$@"\n')
    launcher.chmod(0o755)
    env = os.environ | {"PATH": f"{launcher.parent.resolve()}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
    setup = """eval "$(_PXL_COMPLETE=source_bash pxl)"
    tab() { COMP_WORDS=(pxl "$@"); COMP_CWORD=$#; _pxl_completion pxl; echo "${COMPREPLY[@]}"; }
    """
    return subprocess.run(["bash", "--norc", "-c", setup + script], env=env, capture_output=True, text=True, check=True)


@needs_bash
def test_bash_completes_commands_flags_and_choices_and_leaves_paths_to_itself():
    completed = {
        "vali": "validate",
        "palettes ex": "export",
        "show --rol": "--roles",
        "validate --json --format g": "github",
        "rules not_con": "not_contained",
        "show he": "",
    }
    *replies, registered = in_bash(
        "".join(f"tab {words}\n" for words in completed) + "complete -p pxl"
    ).stdout.splitlines()
    assert replies == list(completed.values())
    assert "-o default" in registered  # With no reply, bash offers file names.


@needs_bash
def test_completion_loads_no_heavy_library():
    run = in_bash('export OPTIONS="-X importtime"; tab scale --method sm')
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert (run.stdout, loaded & {"typer", "numpy", "lark", "PIL", "rich"}) == ("smooth\n", {"typer"})
