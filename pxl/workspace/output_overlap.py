"""Results that land where a project would take them for its own art."""

import os
from collections.abc import Iterable
from pathlib import Path

from pxl.diagnostics import counted, quoted
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.discovery import is_source
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace


def stray_warning(paths: Iterable[Path], workspace: Workspace) -> str | None:
    """One line for a whole run."""
    strays = [(path, use) for path in paths if (use := _use(path, workspace.config(path)))]
    if not strays:
        return None
    (path, use), config = strays[0], workspace.config(strays[0][0])
    more = f" (and {counted(len(strays) - 1, 'more result')})" * (len(strays) > 1)
    remedy = f"unless you mean that, delete it and write to -o {config.out}{os.sep} or outside the project"
    return f"{path}{more}: warning: {config.source.name} takes this for art, {use}; {remedy}"


def _use(path: Path, config: Config) -> str | None:
    is_image = path.suffix.lower() in IMAGE_SUFFIXES
    if not (config.root and config.out and (is_image or is_source(path))) or _is_searched(path, config.out):
        return None
    if is_image and _is_searched(path, config.root):
        for glob in reversed(config.get("artwork", default={})):
            if config.matches(path, [glob]):
                return f"to be cut and checked as [artwork.{quoted(glob)}] says"
    for name, atlas in config.get("atlases", default={}).items() if _is_searched(path, config.src) else ():
        if config.matches(path, atlas.get("sources", [])) and not config.matches(path, atlas.get("exclude", [])):
            return f"to be packed into the atlas {quoted(name)}"
    return None


def _is_searched(path: Path, folder: Path) -> bool:
    """Whether a search of the folder comes to this file."""
    file, top = Path(os.path.realpath(path)), os.path.realpath(folder)
    return file.is_relative_to(top) and not any(part.startswith(".") for part in file.relative_to(top).parts)
