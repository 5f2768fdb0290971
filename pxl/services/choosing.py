"""The one error for a name on the command line that no input has."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from pxl.diagnostics import PxlError, Span, did_you_mean, listed, quoted
from pxl.workspace.art import Art, open_artwork, open_source
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace


def unknown_name(kind: str, name: str | None, known: Iterable[str], inputs: Sequence[object]) -> PxlError:
    """`known` are the names that could have been chosen. With no `name`, any one would have done."""
    names, span = dict.fromkeys(known), Span.of_file(inputs[0])
    where = " here or in any other input" * (len(inputs) > 1)
    if name is None:
        return PxlError(f"there is no {kind}{where}", "name another file or folder", span=span)
    advice = did_you_mean(name, names) or (f"choose from {listed(names)}" if names else "name another file or folder")
    return PxlError(f"there is no {kind} {quoted(name)}{where}", advice, rule="unknown_reference", span=span)


def opened(inputs: Iterable[Input], workspace: Workspace, options: ImageOptions) -> Iterator[Art]:
    """The inputs once more, for their names, after a batch has found nothing to do."""
    for path in (source.path for source in inputs):
        with suppress(PxlError):
            yield (
                open_source(path, workspace)
                if is_source(path)
                else open_artwork([path], workspace, options, analyze=False)[0]
            )
