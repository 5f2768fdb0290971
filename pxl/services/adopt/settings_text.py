"""The text of a new `pxl.toml`, and of the hooks for pre-commit."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

HOOKS = r"""repos:
  - repo: local
    hooks:
      - id: pxl-validate
        name: pxl validate
        entry: pxl validate --strict --staged
        language: system
        always_run: true
        pass_filenames: false
        verbose: true
"""
_PREVIEWS = """
[animations]
sources = ["**"]
{exclude}preview = true
preview_scale = 8
"""
_ENGINES = {"aseprite": "    # for Phaser", "pixi": "", "godot": "", "unity": "", "libgdx": ""}
_WIDTH = 116


class Atlas(NamedTuple):
    exclude: Sequence[str] = ()
    names_clash: bool = False
    max_side: int | None = None


def _value(value: Any) -> str:
    """What JSON writes for text, numbers and lists of them is TOML too, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f").encode(errors="replace").decode()


def _list(key: str, groups: Mapping[str, Sequence[str]]) -> str:
    """Each group of values under its comment."""
    lines = [f"{key} = ["]
    for comment, values in groups.items():
        lines += [f"  # {' '.join(comment.split())}"] if comment else []
        line = " "
        for text in map(_value, values):
            if line.strip() and len(line) + len(text) > _WIDTH:
                lines.append(line)
                line = " "
            line += f" {text},"
        lines.append(line)
    if len(lines) == 2:
        return f"{key} = [{lines[1].strip(' ,')}]\n"
    return "\n".join([*lines, "]\n"]) if groups else ""


def project_table(name: str, src: str, out: str) -> str:
    return f'[project]\nname = {_value(name)}\nsrc = "{src}"\nout = "{out}"\n'


def validate_table(select: Sequence[str], left_alone: Mapping[str, Sequence[str]]) -> str:
    return f"\n[validate]\nselect = {_value(list(select))}\n{_list('exclude', left_alone)}"


def artwork_table(tables: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    if not tables:
        return ""
    lines = ["\n# What the art keeps to. Where several globs name a file, the later one wins.", "[artwork]"]
    for glob, settings in tables:
        lines.append(f"{_value(glob)} = {{ {', '.join(f'{key} = {_value(settings[key])}' for key in settings)} }}")
    return "\n".join([*lines, ""])


def build_tables(atlas: Atlas, preset: str) -> str:
    exclude = _list("exclude", {"": atlas.exclude} if atlas.exclude else {})
    text = f"""
[atlases.sprites]
sources = ["**"]    # .pxl, images and Aseprite files, counted from src
{exclude}extrude = 1         # repeat each frame's edge, so that engines show no seams
sizes = [1]         # add 0.75 or 0.5 for smaller atlases that keep outlines and details
"""
    if atlas.names_clash:
        text += 'names = "path"      # "hero/idle" for hero/idle.png; "sprite" gives plain "idle"\n'
    if atlas.max_side:
        text += f"max_size = [{atlas.max_side}, {atlas.max_side}]\n"
    if preset != "minimal":
        text += _PREVIEWS.format(exclude=exclude)
    return text + "".join(
        f"\n[export.{name}]{note}\nenabled = {_value(preset == 'game')}\n" for name, note in _ENGINES.items()
    )
