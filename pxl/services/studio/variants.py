"""Trying colours on the open art, and keeping them as a variant in `pxl.toml`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pxl.color.css import parse_color
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import PxlError, json_path, quoted
from pxl.formats.files import encoded_like
from pxl.services.build.variants import Variant, read_variants
from pxl.services.report import Output
from pxl.services.studio.subject import Subject
from pxl.services.transform.recolor import Recoloring
from pxl.workspace.discovery import escape_glob
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.settings_edits import with_tables
from pxl.workspace.workspace import Workspace


def variants_of(workspace: Workspace, path: Path) -> dict[str, Variant]:
    config = workspace.config(path)
    return {one.name: one for one in read_variants(config, workspace, set()) if one.table.takes(path, config)}


def tried_colors(
    workspace: Workspace, subject: Subject, colors: Mapping[str, str], variant: str | None
) -> list[dict[str, str]]:
    """For each drawing, the tokens that change. `colors` go on top of those of the variant."""
    recoloring = Recoloring(workspace, _parsed(colors), allows_missing=True)
    if variant and (known := variants_of(workspace, subject.path).get(variant)):
        both = {**known.colors, **recoloring.colors}
        recoloring = replace(recoloring, colors=both, hue=known.hue, tokens=known.tokens, onto=known.onto)
    old = subject.whole
    new = recoloring(old)
    made = dict(zip([*old.drawings, *old.frames()], [*new.drawings, *new.frames()], strict=True))
    return [
        {now.name: to_hex(now.color, always_alpha=True) for was, now in zip(one.tokens, made[one].tokens) if was != now}
        for one in subject.drawings
    ]


def with_variant(workspace: Workspace, root: Path, subject: Subject, name: str, colors: Mapping[str, str]) -> Output:
    """The settings with a new variant of this art, or with these colours added to one that it has."""
    if not re.fullmatch(r"\w[-\w]{0,63}", name):
        raise PxlError(f"{quoted(name)} cannot be the name of a variant", 'use letters, digits and "-", as in red-team')
    if not colors:
        raise PxlError("this variant would change nothing", "choose a colour for a part first")
    chosen = _parsed(colors)
    Recoloring(workspace, chosen).check_names([subject.whole])
    config = workspace.sound_config(subject.path)
    path = (config.root or root) / FILE_NAME
    is_new = name not in config.get("variants", default={})
    if not is_new and name not in variants_of(workspace, subject.path):
        raise PxlError(f"other art has a variant {quoted(name)}", "choose another name")
    values: dict[str, object] = {"set": {key: to_hex(color) for key, color in chosen.items()}}
    if is_new:
        sources = [escape_glob(json_path(file.relative_to(path.parent))) for file in sorted(subject.files)]
        values = {"sources": sources} | values
    text = with_tables(config.source.text, "variants", [name], values)
    return Output(path, encoded_like(text, workspace.files.read(path) if config.root else b""), "the variant")


def _parsed(colors: Mapping[str, str]) -> dict[str, RGBA]:
    return {token: parse_color(color) for token, color in colors.items()}
