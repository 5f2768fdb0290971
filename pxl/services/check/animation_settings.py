"""What would stop a build from making the animations that `[artwork]` declares."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Span
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for, read_image
from pxl.workspace.loader import load
from pxl.workspace.sequences import as_pieces
from pxl.workspace.workspace import Workspace


def broken_animations(workspace: Workspace, paths: Iterable[Path], options: ImageOptions) -> Iterator[Finding]:
    """The rules read each file by itself, and so cannot miss a frame."""
    for piece in as_pieces(workspace, (Input(path) for path in paths if not is_source(path)), options):
        try:
            if piece.frames:
                read_image(workspace, piece.path, options_for(workspace, piece.path, options), hints=False)
            elif not workspace.config(piece.path).artwork(piece.path).keys().isdisjoint({"animations", "duration"}):
                load(workspace, piece.path, options, analyze=False)
        except PxlError as error:
            yield error.finding(Span.of_file(piece.path))
