"""A new project: the work of `pxl init`."""

import json
import os
from pathlib import Path

from pxl.diagnostics import PxlError, Span
from pxl.services.report import Output, Report
from pxl.services.writer import Writer
from pxl.workspace.discovery import ART_SUFFIXES, walk
from pxl.workspace.settings import FILE_NAME

_SETTINGS = """[project]
name = {name}
src = "{src}"
out = "{out}"

[atlases.sprites]
sources = ["**"]    # .pxl, images and Aseprite files, counted from src
extrude = 1         # repeat each frame's edge, so that engines show no seams
sizes = [1]         # add 0.75 or 0.5 for smaller atlases that keep outlines and details
{names}
[validate]
select = ["stray_pixel", "outline_gap"]
"""
_NAMES = 'names = "path"      # "hero/idle" for hero/idle.png; "sprite" gives plain "idle"\n'
_PREVIEWS = """
[animations]
sources = ["**"]
preview = true
preview_scale = 8
"""
_ENGINES = "".join(
    f"\n[export.{name}]{note}\nenabled = {{enabled}}\n"
    for name, note in (("aseprite", "    # for Phaser and PixiJS"), ("godot", ""), ("unity", ""), ("libgdx", ""))
)
_STARTER = """// Change a colour or a pixel, then run `pxl validate` and `pxl build`.
{
  type: "palette",
  name: "blob",
  colors: { outline: "#22203a", body: "#58b8d8", shade: "#3c7cb4", eye: "#ffffff" },
  roles: { outline: "boundary", body: "fill", shade: "shadow", eye: "anchor" },
  relationships: {
    shade: { type: "derives-from", target: "body" },
    eye: { type: "contained-within", target: "body" },
  },
}

{
  type: "sprite",
  name: "blob",
  size: [16, 16],
  palette: "blob",
  regions: {
    body: { rect: [2, 4, 12, 11], round: 3 },
    outline: { "auto-outline": "body" },
    shade: { rect: [2, 4, 12, 11], round: 3, y: [13, 14] },
    eye: { rect: [5, 7, 2, 3], symmetric: "x" },
  },
}

{
  type: "sprite",
  name: "blob-squashed",
  size: [16, 16],
  palette: "blob",
  regions: {
    body: { rect: [1, 6, 14, 9], round: 3 },
    outline: { "auto-outline": "body" },
    shade: { rect: [1, 6, 14, 9], round: 3, y: [13, 14] },
    eye: { rect: [5, 9, 2, 2], symmetric: "x" },
  },
}

{ type: "animation", name: "bounce", frames: ["blob", "blob-squashed"], duration: 300 }
"""


def start_project(folder: Path, name: str | None, preset: str) -> Report[None]:
    """Write `pxl.toml`, a `.gitignore`, and a first sprite if the folder has no art yet. No file is replaced."""
    if os.path.lexists(folder / FILE_NAME):
        raise PxlError(
            "this is a project already", "edit it, or run `pxl build`", span=Span.of_file(folder / FILE_NAME)
        )
    art = list(walk(folder, ART_SUFFIXES, []))
    title = (name or Path(os.path.realpath(folder)).name or "game").encode(errors="replace").decode()
    # What is called build already belongs to something else.
    out = "build/pxl" if (folder / "build").is_dir() else "pxl-build" if os.path.lexists(folder / "build") else "build"
    pieces = {path.with_suffix("") for path in art}  # An image and its source are one.
    text = _SETTINGS.format(
        name=json.dumps(title, ensure_ascii=False).replace("\x7f", "\\u007f"),
        src="." if art else "src/pxl",
        out=out,
        names=_NAMES if len({path.name for path in pieces}) < len(pieces) else "",
    )
    text += ("" if preset == "minimal" else _PREVIEWS) + _ENGINES.format(enabled=str(preset == "game").lower())
    files = {folder / FILE_NAME: text.encode()}
    if not art:
        files[folder / "src/pxl/blob.pxl"] = _STARTER.encode()
    if not os.path.lexists(folder / ".gitignore"):
        files[folder / ".gitignore"] = f"/{out}/\n".encode()
    elif not os.path.lexists(folder / out):
        files[folder / out / ".gitignore"] = b"*\n"
    report = Report(None, outputs=[Output(path, data, "init") for path, data in files.items()], is_one_whole=True)
    Writer().commit(report)
    return report
