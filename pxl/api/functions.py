"""The public functions."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack, overload

from numpy.typing import NDArray

from pxl import diagnostics
from pxl.api.arguments import AnyPath, Color, ImageSettings, color_of, image_options, names_of, number_of, size_of
from pxl.api.results import Art, Drawing, Finding, PxlWarning, public
from pxl.diagnostics import PxlError, listed, quoted, raise_first_error
from pxl.rules.selection import Selection, rule_names
from pxl.services.art_files import OUTPUT_SUFFIXES, art_files, only, with_sprites
from pxl.services.check.checker import Checker, check_paths
from pxl.services.outputs import Destination, Result, Writer
from pxl.services.transform.reshaping import Method, Rotation, Scaling
from pxl.services.transform.transformer import Change, split_remarks
from pxl.workspace import art as arts
from pxl.workspace.discovery import Input
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from PIL.Image import Image

Whole: TypeAlias = "AnyPath | Image | NDArray[Any] | Art"


def load(source: "Whole | Drawing", name: str | None = None, **settings: Unpack[ImageSettings]) -> Drawing:
    """The sprite, frame or cell called `name`, or else the first. Raises PxlError if the file has an error."""
    art = _open(source, settings)
    if name is not None:
        art = only(art, name)
    raise_first_error(art.findings)
    return Drawing(with_sprites(art).drawings[0], art.path)


def analyze(source: "Whole | Drawing", **settings: Unpack[ImageSettings]) -> Art:
    """Everything in `source`, with roles: inferred for an image, and as declared for source."""
    art = _open(source, settings)
    _report([*art.findings, *split_remarks(art)[0]], strict=False, depth=3)
    return Art(art)


def validate(
    *paths: AnyPath,
    strict: bool = False,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    **settings: Unpack[ImageSettings],
) -> list[Finding]:
    """The findings of `pxl validate` on these files or folders, or else the current one."""
    selection = Selection(rule_names(names_of(select)), rule_names(names_of(ignore), to_ignore=True), strict=strict)
    if any(isinstance(path, list | tuple) for path in paths):
        raise TypeError("give each path as an argument of its own, as in validate(*paths)")
    checker = Checker(Workspace(), selection, image_options(settings))
    return [public(finding) for finding in check_paths([Path(path) for path in paths or ["."]], checker).findings]


# fmt: off
@overload
def scale(source: Drawing, by: float | None = None, *, to: str | int | tuple[int, int] | None = None,
          method: Method = "roles", strict: bool = False) -> Drawing: ...
@overload
def scale(source: Whole, by: float | None = None, *, to: str | int | tuple[int, int] | None = None,
          method: Method = "roles", strict: bool = False, **settings: Unpack[ImageSettings]) -> Art: ...
# fmt: on
def scale(
    source: "Whole | Drawing",
    by: float | None = None,
    *,
    to: str | int | tuple[int, int] | None = None,
    method: Method = "roles",
    strict: bool = False,
    **settings: Unpack[ImageSettings],
) -> Art | Drawing:
    """Resize each sprite, frame or cell `by` a factor or `to` a size, as `pxl scale` does."""
    scaling = Scaling(None if by is None else number_of(by, "by"), None if to is None else size_of(to), method)
    return _changed(source, scaling, strict, settings)


@overload
def rotate(source: Drawing, degrees: float, *, strict: bool = False) -> Drawing: ...
@overload
def rotate(source: Whole, degrees: float, *, strict: bool = False, **settings: Unpack[ImageSettings]) -> Art: ...
def rotate(
    source: "Whole | Drawing", degrees: float, *, strict: bool = False, **settings: Unpack[ImageSettings]
) -> Art | Drawing:
    """Turn each sprite, frame or cell clockwise, as `pxl rotate` does."""
    return _changed(source, Rotation(number_of(degrees, "degrees")), strict, settings)


# fmt: off
@overload
def recolor(source: Drawing, colors: Mapping[str, Color] | None = None, *, hue: float | None = None,
            tokens: Iterable[str] = (), to_palette: AnyPath | None = None, strict: bool = False) -> Drawing: ...
@overload
def recolor(source: Whole, colors: Mapping[str, Color] | None = None, *, hue: float | None = None,
            tokens: Iterable[str] = (), to_palette: AnyPath | None = None, strict: bool = False,
            **settings: Unpack[ImageSettings]) -> Art: ...
# fmt: on
def recolor(
    source: "Whole | Drawing",
    colors: Mapping[str, Color] | None = None,
    *,
    hue: float | None = None,
    tokens: Iterable[str] = (),
    to_palette: AnyPath | None = None,
    strict: bool = False,
    **settings: Unpack[ImageSettings],
) -> Art | Drawing:
    """Set tokens' `colors`, then turn the `hue` (of `tokens`, or of all) by degrees, then map onto a palette."""
    from pxl.services.transform.recoloring import Recoloring
    from pxl.workspace.palette_lookup import find_palette

    if colors is None and hue is None and to_palette is None:
        raise PxlError("there is nothing to recolour by", "give colors, hue or to_palette")
    if (names := names_of(tokens)) and hue is None:
        raise PxlError("tokens are those whose hue turns", "give hue too")
    workspace = Workspace()
    change = Recoloring(
        workspace,
        {token: color_of(color) for token, color in (colors or {}).items()},
        None if hue is None else number_of(hue, "hue"),
        names,
        None if to_palette is None else list(find_palette(os.fspath(to_palette), workspace).colors.values()),
    )
    return _changed(source, change, strict, settings)


def save(source: "Whole | Drawing", path: AnyPath, *, force: bool = False, strict: bool = False) -> list[Path]:
    """Write in the format that the suffix names, and return the files written: one, or one for each sprite.

    The input, or an existing source file, is replaced only with `force`.
    """
    destination, art = Destination(file=Path(path)), _open(source, {})
    if (suffix := destination.suffix) is None or suffix not in OUTPUT_SUFFIXES:
        raise PxlError(f"cannot tell a format from the name {quoted(path)}", f"end it in {', '.join(OUTPUT_SUFFIXES)}")
    findings = list(art.findings)
    files = art_files(art if art.palettes and suffix == ".pxl" else with_sprites(art), suffix, findings)
    _report(findings, strict=strict, depth=3)
    writer, written = Writer([art.path], force), []
    for name, data in files:
        written.append(destination.path(Input(art.path), name, suffix, beside=name, is_alone=len(files) == 1))
        writer.write(Result(written[-1], data, quoted(name)))
    return written


def _open(source: "Whole | Drawing", settings: Mapping[str, Any]) -> arts.Art:
    options = image_options(settings)
    if isinstance(source, Art | Drawing):
        if settings:
            raise PxlError(f"{listed(settings)} can only be given where an image is read")
        return source._held if isinstance(source, Art) else arts.Art(source._path, [source._held])
    if isinstance(source, str | os.PathLike):
        return arts.open_art(Path(source), Workspace(), options)
    return arts.open_pixels(source, options)


def _changed(source: "Whole | Drawing", change: Change, strict: bool, settings: Mapping[str, Any]) -> Art | Drawing:
    art = _open(source, settings)
    raise_first_error(art.findings)
    made = change(art)
    _report([*made.findings, *split_remarks(made)[0]], strict=strict, depth=4)
    return Art(made).drawings[0] if isinstance(source, Drawing) else Art(made)


def _report(findings: Iterable[diagnostics.Finding], *, strict: bool, depth: int) -> None:
    """`depth` makes a warning point at the caller's own line."""
    kept = list(Selection(strict=strict).sifted(dict.fromkeys(findings)))
    raise_first_error(kept)
    for finding in kept:
        warnings.warn(PxlWarning(public(finding)), stacklevel=depth)
