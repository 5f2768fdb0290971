"""Source that is written to another folder, with paths that still lead to the same files."""

import os
from contextlib import suppress
from pathlib import Path

from pxl.diagnostics import PxlError, quoted
from pxl.language.nodes import text_of
from pxl.language.references import INCLUDE, Name, split_include, uses
from pxl.language.scalars import string_value
from pxl.language.text_edits import Editor
from pxl.resolve.module import Module
from pxl.workspace.discovery import is_label_file, is_same_place, path_from
from pxl.workspace.index import locate
from pxl.workspace.workspace import Workspace


def moved_text(workspace: Workspace, text: str, path: Path, target: Path) -> str:
    """Return the source `text` of the file `path` as it must be at `target`. Raises PxlError if it cannot go there."""
    if is_same_place(path.parent, target.parent):
        return text
    if is_label_file(path):
        raise PxlError("a label file must stay with its images", "choose an -o in its own folder")
    config = workspace.config(path)
    new_root = workspace.config(target).root
    stays_in_project = config.root and new_root and is_same_place(config.root, new_root)
    leaves_project = config.root and not stays_in_project
    module = workspace.open(path, text)
    editor = Editor(text, module.document.comments)
    for name in uses(module.document):
        written = name.text.replace("\\", "/")
        if name.kind == "include":
            if not Path(written).is_absolute():
                editor.put_text(name.span, _moved_include(workspace, name, path, target))
        elif name.kind == "import":
            if written.startswith(("./", "../")):
                editor.put_text(name.span, _moved_import(written, path.parent, target))
            elif leaves_project:  # The path counts from the project's source folder.
                editor.put_text(name.span, _moved_import(written, config.src, target))
        elif name.file:  # It is taken from an include or an import, whose path is moved above.
            continue
        elif leaves_project:
            _refuse_if_from_project(module, name, target)
    return editor.result()


def include_text(palette_file: Path, palette_name: str, source: Path) -> str:
    """Return the text by which the file `source` includes a palette. With no name, that is the file's first."""
    ending = f"#{palette_name}" if palette_name else ""
    return INCLUDE + _path_from(source.parent, palette_file) + ending


def _moved_include(workspace: Workspace, include: Name, path: Path, target: Path) -> str:
    _, palette_name = split_include(string_value(text_of(include.span)))
    palette_file = path.parent / include.text
    with suppress(PxlError):  # An include that finds nothing is moved as it is written.
        palette_file = locate(include.text, path.parent, workspace.files)
    return include_text(palette_file, palette_name, target)


def _moved_import(written: str, folder: Path, target: Path) -> str:
    """Return the path for an import in `target`, of what `written` names when it is counted from `folder`."""
    moved = _path_from(target.parent, folder / written)
    if written.endswith("/"):  # The slash marks a folder.
        moved += "/"
    return moved if moved.startswith(("./", "../")) or Path(moved).is_absolute() else f"./{moved}"


def _refuse_if_from_project(module: Module, name: Name, target: Path) -> None:
    """Raise PxlError if only the module's project supplies this name."""
    is_own = name.text in module.document.defined(name.kind)
    if is_own or (name.kind, name.text) in module.names.imported:
        return
    if found := module.definition(name):
        message = f"{quoted(name.text)} is defined in {found.module.path}, and {target} would be outside that project"
        raise PxlError(message, "import it, or choose an -o in the project", span=name.span)


def _path_from(folder: Path, path: Path) -> str:
    """Return the path that leads from `folder` to `path`, with forward slashes."""
    relative = path_from(folder, path)
    if not is_same_place(folder / relative, path):  # A ".." has crossed a link.
        relative = path_from(Path(os.path.realpath(folder)), os.path.realpath(path))
    return relative.as_posix()
