"""Finding a misspelt name of an Aseprite layer. A name is accepted if at least one of the files has that layer."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pxl import limits
from pxl.diagnostics import PxlError, did_you_mean, listed, quoted
from pxl.formats.aseprite.chunks import read_sprite
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.workspace.discovery import walk
from pxl.workspace.files import DISK, Files

_LAYERS_LISTED = 20


def layered_files(paths: Iterable[Path], files: Files = DISK) -> Iterator[Path]:
    """Yield the Aseprite files among these files, and below these folders."""
    for path in paths:
        if files.is_folder(path):
            yield from walk(path, LAYERED_SUFFIXES, findings=[], files=files)
        elif path.suffix.lower() in LAYERED_SUFFIXES:
            yield path


def check_layer_names(names: Iterable[str], paths: Iterable[Path], files: Files = DISK) -> None:
    """Raise PxlError for a name that none of these Aseprite files has. Reading stops once all names are found."""
    missing = list(names)
    if not missing:
        return
    known: dict[str, None] = {}  # This is an ordered set of layer names, with and without their groups.
    for path in paths:
        try:
            layers = read_sprite(files.read(path, limits.IMAGE_BYTES)).layers
        except PxlError:  # The unreadable file may have the layers. Its error is reported when it is loaded.
            return
        known |= dict.fromkeys(name for layer in layers for name in (layer.name, layer.path))
        missing = [name for name in missing if name not in known]
        if not missing:
            return
    available = f"they have {listed(known, _LAYERS_LISTED)}" if known else "only Aseprite files have layers"
    advice = did_you_mean(missing[0], known) or available
    raise PxlError(f"none of these files has a layer {quoted(missing[0])}", advice)
