"""The public functions."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack, overload

from numpy.typing import NDArray

from pxl import diagnostics
from pxl.api.arguments import AnyPath, Color, ImageSettings, color_of, image_options, names_of, number_of, size_of
from pxl.api.results import Art, Drawing, Finding, PxlWarning, public_finding
from pxl.diagnostics import PxlError, listed, raise_first_error
from pxl.semantics.asset import Asset
from pxl.services import requests
from pxl.services.check.checker import Checker, check_asset, check_paths, check_pixels
from pxl.services.export import export, with_sprites
from pxl.services.lookup import only
from pxl.services.report import all_findings
from pxl.services.requests import Run, Selection, Workspace, rule_names
from pxl.services.transform.resize import Method, Rotation, Scaling
from pxl.services.transform.transformer import Change
from pxl.services.writer import Writer

if TYPE_CHECKING:
    from PIL.Image import Image

    from pxl.services.transform.examples import Example

# Everything that the functions accept, apart from a single Drawing.
AnyArt: TypeAlias = "AnyPath | Sequence[AnyPath] | Image | NDArray[Any] | Art"
Pair: TypeAlias = "tuple[AnyArt | Drawing, AnyArt | Drawing]"
_USER_LEVEL = 3  # The stack's levels are `_raise_or_warn`, then a public function, then the user's code.


def load(source: "AnyArt | Drawing", name: str | None = None, **settings: Unpack[ImageSettings]) -> Drawing:
    """The sprite, frame or cell called `name`, or else the first. Raises PxlError if the file has an error."""
    asset = _open(source, settings)
    if name is None and asset.layout.files:  # A numbered file was loaded with all its sequence. Pick its own frame.
        name = asset.path.stem
    if name is not None:
        asset = only(asset, name)
    raise_first_error(asset.findings)
    drawings = with_sprites(asset).drawings  # This raises PxlError if there are none.
    return Drawing(drawings[0], asset)


def analyze(source: "AnyArt | Drawing", **settings: Unpack[ImageSettings]) -> Art:
    """Everything in `source`, with roles: labelled or inferred for an image, and as declared for source.

    A list of images is read as one character, whose frames share their tokens.
    """
    asset = _open(source, settings)
    _raise_or_warn(all_findings(asset), strict=False, stacklevel=_USER_LEVEL)
    return Art(asset)


def validate(
    *paths: "AnyArt | Drawing",
    strict: bool = False,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    **settings: Unpack[ImageSettings],
) -> list[Finding]:
    """The findings of `pxl validate` on these files, folders, images or drawings, or else the current folder."""
    selected = rule_names(names_of(select))
    ignored = rule_names(names_of(ignore), to_ignore=True)
    selection = Selection(selected, ignored, strict=strict)
    if any(isinstance(path, list | tuple) for path in paths):
        raise TypeError("give each path as an argument of its own, as in validate(*paths)")
    paths = paths or (Path(),)
    files = [Path(source) for source in paths if isinstance(source, str | os.PathLike)]
    options = image_options(settings, files)
    reports = []
    if files:
        reports.append(check_paths(Checker(Workspace(), selection, options), files))
    for source in paths:
        if isinstance(source, Art | Drawing):
            reports.append(check_asset(_open(source, settings), selection))
        elif not isinstance(source, str | os.PathLike):  # It is a Pillow image or an array.
            reports.append(check_pixels(source, selection, options))
    return [public_finding(finding) for report in reports for finding in report.findings]


# fmt: off
@overload
def scale(source: Drawing, by: float | None = None, *, to: str | int | tuple[int, int] | None = None,
          method: Method = "roles", strict: bool = False, outline: bool = True) -> Drawing: ...
@overload
def scale(source: AnyArt, by: float | None = None, *, to: str | int | tuple[int, int] | None = None,
          method: Method = "roles", strict: bool = False, outline: bool = True,
          **settings: Unpack[ImageSettings]) -> Art: ...
# fmt: on
def scale(
    source: "AnyArt | Drawing",
    by: float | None = None,
    *,
    to: str | int | tuple[int, int] | None = None,
    method: Method = "roles",
    strict: bool = False,
    outline: bool = True,
    **settings: Unpack[ImageSettings],
) -> Art | Drawing:
    """Resize each sprite, frame or cell `by` a factor or `to` a size, as `pxl scale` does."""
    factor = None if by is None else number_of(by, "by")
    size = None if to is None else size_of(to)
    return _transformed(source, Scaling(factor, size, method, outline), strict, settings)


@overload
def rotate(source: Drawing, degrees: float, *, strict: bool = False) -> Drawing: ...
@overload
def rotate(source: AnyArt, degrees: float, *, strict: bool = False, **settings: Unpack[ImageSettings]) -> Art: ...
def rotate(
    source: "AnyArt | Drawing", degrees: float, *, strict: bool = False, **settings: Unpack[ImageSettings]
) -> Art | Drawing:
    """Turn each sprite, frame or cell clockwise, as `pxl rotate` does."""
    return _transformed(source, Rotation(number_of(degrees, "degrees")), strict, settings)


# fmt: off
@overload
def recolor(source: Drawing, colors: Mapping[str, Color] | None = None, *, hue: float | None = None,
            tokens: Iterable[str] = (), to_palette: AnyPath | None = None, like: "Pair | None" = None,
            strict: bool = False) -> Drawing: ...
@overload
def recolor(source: AnyArt, colors: Mapping[str, Color] | None = None, *, hue: float | None = None,
            tokens: Iterable[str] = (), to_palette: AnyPath | None = None, like: "Pair | None" = None,
            strict: bool = False, **settings: Unpack[ImageSettings]) -> Art: ...
# fmt: on
def recolor(
    source: "AnyArt | Drawing",
    colors: Mapping[str, Color] | None = None,
    *,
    hue: float | None = None,
    tokens: Iterable[str] = (),
    to_palette: AnyPath | None = None,
    like: "Pair | None" = None,
    strict: bool = False,
    **settings: Unpack[ImageSettings],
) -> Art | Drawing:
    """Follow an example, set tokens' `colors`, turn the `hue` (of `tokens`, or of all), then map onto a palette.

    The example is `like=(before, after)`: a frame, and the same frame recoloured.
    """
    from pxl.services.transform.recolor import Recoloring

    if colors is None and hue is None and to_palette is None and like is None:
        raise PxlError("there is nothing to recolour by", "give colors, like, hue or to_palette")
    token_names = names_of(tokens)
    if token_names and hue is None:
        raise PxlError("tokens only limits which colours hue changes", "give hue too")
    workspace = Workspace()
    change = Recoloring(
        workspace,
        colors={token: color_of(color) for token, color in (colors or {}).items()},
        hue=None if hue is None else number_of(hue, "hue"),
        tokens=token_names,
        onto=None if to_palette is None else list(workspace.palette(os.fspath(to_palette)).colors.values()),
        like=None if like is None else _example(workspace, like, source, settings),
    )
    return _transformed(source, change, strict, settings)


def _example(workspace: Workspace, like: "Pair", source: "AnyArt | Drawing", settings: Mapping[str, Any]) -> "Example":
    from pxl.services.transform.examples import example_of, read_example

    if not isinstance(like, list | tuple) or len(like) != 2:
        raise PxlError("like must be a pair", "give (before, after)")
    before, after = like
    if isinstance(before, str | os.PathLike) and isinstance(after, str | os.PathLike):
        return read_example(workspace, Path(before), Path(after), image_options(settings, [source, before, after]))
    # The settings say how to read an image, so they do not apply to art that is loaded already.
    before_asset = _open(before, {} if isinstance(before, Art | Drawing) else settings)
    after_asset = _open(after, {} if isinstance(after, Art | Drawing) else settings)
    return example_of(before_asset, after_asset)


def save(
    source: "AnyArt | Drawing", path: AnyPath, *, force: bool = False, strict: bool = False, indexed: bool = False
) -> list[Path]:
    """Write in the format that the suffix names, and return the files written: one, or one for each sprite.

    Only `force` replaces the input, a source, an Aseprite file, or a hand-made file that has a sprite's name. An
    `indexed` image keeps the input's palette, in its order.
    """
    asset = _open(source, settings={})
    report = export(asset, Path(path), indexed=indexed)
    _raise_or_warn(report.findings, strict=strict, stacklevel=_USER_LEVEL)
    Writer(inputs=asset.inputs, force=force, named=Path(path)).write(*report.outputs)
    return [output.path for output in report.outputs]


def build(folder: AnyPath = ".", *, out: AnyPath | None = None, force: bool = False) -> list[Path]:
    """Build the project that `folder` is in, as `pxl build` does, and return all its outputs, changed or not."""
    from pxl.services.build import builder

    project = builder.open_project(Path(folder), out=None if out is None else Path(out))
    report = builder.build(project, Run(force=force))
    _raise_or_warn(report.findings, strict=False, stacklevel=_USER_LEVEL)
    written = [output.path for output in report.outputs]
    return sorted(written + report.data.unchanged, key=Path.as_posix)


def _open(source: "AnyArt | Drawing", settings: Mapping[str, Any]) -> Asset:
    """Return the Asset for anything that the public functions accept."""
    options = image_options(settings, source if isinstance(source, list | tuple) else [source])
    if isinstance(source, Art | Drawing):
        if settings:
            raise PxlError(f"{listed(settings)} can only be given where an image is read")
        return source._asset
    if isinstance(source, str | os.PathLike):
        asset = requests.load(Workspace(), Path(source), options)
        files_read = [asset.path, *asset.layout.files]
    elif isinstance(source, list | tuple) and all(isinstance(path, str | os.PathLike) for path in source):
        files_read = list(map(Path, source))
        asset = requests.load_as_one(Workspace(), files_read, options)
    else:
        asset = requests.load_pixels(source, options)
        files_read = []
    # `save` will not replace these files. The paths are absolute, as a script may change directory before it saves.
    inputs = [Path(path).absolute() for path in [*files_read, options.parent, options.palette] if path]
    return replace(asset, inputs=inputs)


def _transformed(
    source: "AnyArt | Drawing", change: Change, strict: bool, settings: Mapping[str, Any]
) -> Art | Drawing:
    asset = _open(source, settings)
    raise_first_error(asset.findings)
    result = change(asset)
    _raise_or_warn(all_findings(result), strict=strict, stacklevel=_USER_LEVEL + 1)  # This helper adds a level.
    art = Art(result)
    return art.drawings[0] if isinstance(source, Drawing) else art


def _raise_or_warn(findings: Iterable[diagnostics.Finding], *, strict: bool, stacklevel: int) -> None:
    """Raise the first error, or else warn of each finding. `stacklevel` makes a warning point at the user's line."""
    kept = list(Selection(strict=strict).findings_to_report(dict.fromkeys(findings)))  # Repeats are dropped.
    raise_first_error(kept)
    for finding in kept:
        warnings.warn(PxlWarning(public_finding(finding)), stacklevel=stacklevel)
