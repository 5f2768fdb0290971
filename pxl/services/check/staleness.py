"""The rule `stale_source`: what a build would find on comparing an image with the source beside it."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Severity, Span
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.rules.selection import Selection
from pxl.workspace.batch import in_order
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace


def stale_sources(
    paths: Iterable[Path], workspace: Workspace, selection_for: Callable[[Path], Selection], jobs: int | None
) -> Iterator[Finding]:
    """For each pair that one of these files belongs to."""
    pairs_in = cache(_pairs_in)
    pairs = {
        pair: None
        for path in paths
        if workspace.config(path).root
        for pair in pairs_in(os.path.dirname(path)).get(path.stem, ())  # noqa: PTH120 (text is quicker than a Path)
        if path in pair and selection_for(path).is_on("stale_source") and not workspace.config(path).excludes(path)
    }
    for (image, _), finding in zip(pairs, in_order(_Comparer(workspace), list(pairs), jobs, worth=100), strict=True):
        yield from selection_for(image).sifted([finding] if finding else [])


def _pairs_in(folder: str) -> dict[str, list[tuple[Path, Path]]]:
    """By stem, each image with its source."""
    names: list[str] = []
    with suppress(OSError):
        names = sorted(name for name in os.listdir(folder or ".") if not name.startswith("."))  # noqa: PTH208
    pairs: dict[str, list[tuple[Path, Path]]] = {}
    if images := [Path(folder, name) for name in names if name.lower().endswith(tuple(IMAGE_SUFFIXES))]:
        sources = {path.stem: path for name in names if is_source(path := Path(folder, name))}
        for image in (image for image in images if image.stem in sources):
            pairs.setdefault(image.stem, []).append((image, sources[image.stem]))
    return pairs


@dataclass
class _Comparer:
    workspace: Workspace

    def __call__(self, pair: tuple[Path, Path]) -> Finding | None:
        # Settings, a source or an image that cannot be read are for other checks to report.
        with suppress(PxlError):
            if tables := _tables_taking(pair, self.workspace.config(pair[0])):
                return self._compare(*pair, tables)
        return None

    def _compare(self, image: Path, source: Path, tables: list[str]) -> Finding | None:
        from pxl.services.atlas_parts import part_of
        from pxl.services.build.twins import difference
        from pxl.workspace.art import open_source, options_for

        art, options = open_source(source, self.workspace), options_for(image, self.workspace, ImageOptions())
        if any(finding.severity is Severity.ERROR for finding in art.findings) or not (part := part_of(art)).sprites:
            return None
        try:
            fault = difference(image, options, source, part, tables)
        except PxlError as error:
            fault = PxlError(f"this cannot be compared with {source}: {error.message}", error.suggestion)
        return replace(fault.finding(Span.of_file(image)), rule="stale_source") if fault else None


def _tables_taking(pair: tuple[Path, Path], config: Config) -> list[str]:
    from pxl.services.build.settings import targets

    folder = Path(os.path.abspath(pair[0].parent))  # noqa: PTH100 (links are not followed, as in a build)
    is_output = config.out and folder.is_relative_to(os.path.abspath(config.out))  # noqa: PTH100
    if is_output or not folder.is_relative_to(os.path.abspath(config.src)):  # noqa: PTH100
        return []
    taking = (
        target
        for target in targets(config)
        if all(config.matches(path, target.sources) for path in pair)
        and not any(config.matches(path, config.get(*target.keys, "exclude", default=[])) for path in pair)
    )
    return list(dict.fromkeys(f"[{'.'.join(target.keys)}]" for target in taking))
