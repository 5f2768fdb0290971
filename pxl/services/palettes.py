"""`pxl palettes`: the built-in palettes, and the palette files of paint programs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pxl.diagnostics import PxlError, Remark, UsageError
from pxl.formats.files import errors_located_in
from pxl.formats.palette_files import PALETTE_SUFFIXES, decode_palette, palette_file_text, read_palette_file
from pxl.language.writer import palette_text
from pxl.resolve.builtins import builtin_names, builtin_palette
from pxl.semantics.palette import Palette
from pxl.services.batch import Batch, Run
from pxl.services.report import Output, Report
from pxl.services.writer import Destination, Writer
from pxl.workspace.discovery import Input
from pxl.workspace.workspace import Workspace

# Most .txt files are not palettes, so a search of a folder skips them. The user can still name one.
_SEARCHED_SUFFIXES = tuple(suffix for suffix in PALETTE_SUFFIXES if suffix != ".txt")


def builtin_palettes() -> list[Palette]:
    return [builtin_palette(name) for name in builtin_names()]


def find_palette(workspace: Workspace, written: str) -> Palette:
    with errors_located_in(written):
        return workspace.palette(written)


def import_palettes(
    workspace: Workspace, paths: Sequence[Path], destination: Destination, name: str | None, run: Run
) -> Report[None]:
    """Convert the palette files of paint programs to source."""
    destination.check([".pxl"])
    batch = Batch(workspace, paths, _SEARCHED_SUFFIXES, run)
    if name is not None and len(batch.inputs) > 1:
        raise UsageError("it can name only one file", "--name")
    if name is not None and (not name.strip() or name.startswith("@")):
        raise UsageError("a name cannot be blank or begin with @", "--name")

    def as_source(file: Input) -> Report[None]:
        try:
            palette = decode_palette(workspace.files.read(file.path), file.path)
        except PxlError as error:
            return Report(None).fail(error, file.path)
        text = palette_text(replace(palette, name=name or palette.name)).rstrip("\n") + "\n"
        path = destination.path(file, file.path.stem, ".pxl", is_alone=len(batch.inputs) == 1)
        return Report(None, outputs=[Output(path, text.encode(errors="replace"), str(file.path))])

    return batch.run(as_source)


def export_palette(workspace: Workspace, name_or_path: str, destination: Destination, force: bool) -> Report[None]:
    """Write a palette as a paint program's file, with a remark on what that format cannot hold."""
    destination.check(PALETTE_SUFFIXES)
    palette = find_palette(workspace, name_or_path)
    file = Input(Path(name_or_path))
    suffix = destination.suffix or ".gpl"
    path = destination.path(file, palette.name or file.path.stem, suffix)
    data = palette_file_text(palette, suffix).encode()
    report = Report(None, outputs=[Output(path, data, origin=name_or_path)])
    alphas = [color[3] for name, color in palette.colors.items() if name != "_"]  # "_" is the token for empty pixels.
    omissions = {
        "the names": suffix != ".gpl",
        "the roles": bool(palette.roles),
        "the relationships": bool(palette.relationships),
        "the transparent tokens": 0 in alphas,
    }
    if left_out := [what for what, is_lost in omissions.items() if is_lost]:
        report.remarks.append(Remark(f"the {suffix} file leaves out {', '.join(left_out)}"))
    # Naming the output allows an old palette to be replaced, but not some other text file.
    replaceable = destination.file if _is_palette(path) else None
    Writer([file.path], force, replaceable).commit(report)
    return report


def _is_palette(path: Path) -> bool:
    """Whether a file is a palette. Only a `.txt` file has to be read for this, since it may hold anything."""
    try:
        return path.suffix.lower() != ".txt" or bool(read_palette_file(path).colors)
    except PxlError:
        return False
