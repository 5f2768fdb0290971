"""Everything that a program may rely on, as lines of text. Running this file adds new ones to released.txt."""

import contextlib
import enum
import inspect
import json
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import get_args

import typer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import pxl
from pxl.api.arguments import ImageSettings
from pxl.cli import app
from pxl.workspace.settings_schema import SCHEMA

from helpers import ROOT, write
from helpers import pxl as command

RELEASED = Path(__file__).with_name("released.txt")
STORED = ROOT / "tests" / "stored" / "v1"
# What an exception has beyond these is internal.
ATTRIBUTES = {"PxlError": ("rule", "message", "suggestion", "file", "line", "column"), "PxlWarning": ("finding",)}
OLD = """{ type: "palette", name: "p", colors: { eye: "#fff", pupil: "#000" }, roles: { pupil: "anchor" },
  relationships: { pupil: { type: "contained-within", target: "eye" } } }
{ type: "sprite", name: "s", size: [4, 2], palette: "p",
  metadata: { origin: [1, 1], boxes: { b: { x: 0, y: 0, w: 1, h: 1 } } },
  regions: { eye: { rect: [0, 0, 2, 2] }, pupil: { points: [[1, 1]] } } }
{ type: "animation", name: "a", frames: ["s", "s"], tags: { t: { start: 0, end: 1 } } }
{ type: "state-rules", name: "r", rules: [] }"""
NEW = OLD.replace("[[1, 1]]", "[[2, 1]]").replace("#fff", "#eee").replace("anchor", "fill").replace("w: 1", "w: 2")
# Each is a call that prints JSON, or else a call and the JSON file that it writes.
CALLS = [
    "validate new.pxl --json",
    "validate new.pxl --json --strict",
    "rules --json",
    "show old.pxl --json",
    "show project/palettes/world.pxl --json",
    "show missing.pxl --json",
    "diff old.pxl new.pxl --json",
    "explain old.pxl --json",
    "palettes list --json",
    "palettes show pico8 --json",
    *(
        f"render old.pxl --format {form} -o x.png > x.json"
        for form in ("atlas", "atlas-aseprite", "atlas-godot", "atlas-unity")
    ),
    "build project > project/build/land.json",
    "replay list . --json",
    *(f"replay {name} slime.pxlr --json" for name in ("info", "play", "verify", "verify-checkpoints", "benchmark")),
    "replay verify slime.pxlr --trace --max-ops 1 --json",
    "replay verify missing.pxlr --json",
    "replay render slime.pxlr -o x.png --json",
    "replay render slime.pxlr --at 3 -o x.gif --json",
    "replay convert slime.pxlr -o copy.pxlr --checkpoints 500 --json",
    "replay merge slime.pxlr -o merged.pxlr --json",
    "replay scan slime.pxlr blank.json bad.json --format jsonl",
    "replay bundle create slime.pxlr -o bundles/ --project p --secret p.key --json",
    "replay bundle verify bundle --json",
    "replay bundle extract bundle -o extracted/ --json",
]


def python_api():
    for name in pxl.__all__:
        thing = getattr(pxl, name)
        yield f"api {name}"
        if inspect.isfunction(thing):
            yield from _parameters(name, thing)
        elif issubclass(thing, enum.Enum):
            yield from (f"api {name}.{member.name} = {member.value}" for member in thing)
        else:
            own = {key for key in (*vars(thing), *getattr(thing, "__annotations__", ())) if not key.startswith("_")}
            instance = thing(None) if name in ATTRIBUTES else None
            yield from (
                f"api {name}.{key}" for key in ATTRIBUTES.get(name, own) if not instance or hasattr(instance, key)
            )


def _parameters(name, function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind is one.VAR_KEYWORD:
            yield from (f"api {name}(*, {key})" for key in ImageSettings.__annotations__)
        else:
            where = {one.KEYWORD_ONLY: "*", one.VAR_POSITIONAL: f"{place}..."}.get(one.kind, place)
            yield f"api {name}({where}, {one.name}{'' if one.default is one.empty else f'={one.default!r}'})"


def flags(group=None, path="pxl"):
    group = group or typer.main.get_command(app)
    parameters = inspect.signature(group.callback).parameters if group.callback else {}
    hints = {name: one.annotation for name, one in parameters.items()}
    yield f"cli {path}"
    for one in group.params:
        if one.param_type_name == "option":
            kind = "" if one.is_flag else " VALUE" + "..." * one.multiple
            yield from (f"cli {path} {flag}{kind}" for flag in (*one.opts, *one.secondary_opts))
            yield from (f"cli {path} {one.opts[0]}={choice}" for choice in _choices(hints.get(one.name)))
    for name in group.list_commands(None) if hasattr(group, "list_commands") else ():
        yield from flags(group.get_command(None, name), f"{path} {name}")


def _choices(hint):
    if isinstance(hint, enum.EnumType):
        return [member.value for member in hint]
    return [choice for inner in get_args(hint) for choice in _choices(inner)]


def settings(table=SCHEMA, path=""):
    for key, value in table.items():
        yield from settings(value, f"{path}{key}.") if isinstance(value, dict) else [f"pxl.toml {path}{key}"]


def names():
    yield from (f"rule {rule['name']}" for rule in command("rules", "--json").json["rules"])
    yield from (f"hook {name}" for name in re.findall(r"- id: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text()))


def _keys(value, path):
    if isinstance(value, dict):
        yield from (line for key, inner in value.items() for line in _keys(inner, f"{path}.{key}"))
    elif isinstance(value, list):
        yield f"{path}: list"
        yield from (line for inner in value for line in _keys(inner, f"{path}[]"))
    else:
        yield path + {str: ": text", bool: ": flag", int: ": number", float: ": number"}.get(type(value), "")


def json_keys():
    """Run in an empty folder."""
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    for name, text in {"old.pxl": OLD, "new.pxl": NEW, "blank.json": "[]", "bad.json": "[1"}.items():
        write(name, text)
    for call in CALLS:
        words, _, file = call.partition(" > ")
        printed = command(*shlex.split(words)).out
        title = re.match(r"(replay bundle|replay|palettes)? ?[\w-]+( old.pxl --format [\w-]+)?", call)[0]
        for text in [Path(file).read_text()] if file else printed.splitlines():
            yield from _keys(json.loads(text), f"json {title.replace(' old.pxl', '')} ")


def surface():
    return {*python_api(), *flags(), *settings(), *names(), *json_keys()}


def released():
    return set(RELEASED.read_text().splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        lines = released() | surface()
    RELEASED.write_text("".join(f"{line}\n" for line in sorted(lines)), newline="\n")
