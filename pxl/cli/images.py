"""The flags of every command that reads images."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from pxl.cli.options import At, Command, Parent, SizeOption, flag_group
from pxl.diagnostics import checking


def _flag(kind: Any, *names: str, **details: Any) -> Any:
    return Annotated[kind | None, typer.Option(*names, **details)]


_FLAGS = {
    "grid": _flag(str, metavar="WxH|auto", help="Cut an image into cells of this size."),
    "margin": _flag(int, metavar="N", min=0, help="Pixels before the first cell."),
    "spacing": _flag(int, metavar="N", min=0, help="Pixels between cells."),
    "split": _flag(bool, "--split", help="Cut an irregular sheet into its separate pieces."),
    "sequence": _flag(
        bool, "--sequence/--no-sequence", help="Take numbered files, or each row of a sheet, as one animation."
    ),
    "key": _flag(str, metavar="COLOR|auto", help="Take this colour of an image as transparent."),
    "pixel_size": _flag(str, metavar="N|auto", help="Bring art that was enlarged N times back to its own size."),
    "palette": _flag(str, metavar="FILE", help="Take an image's tokens and roles from this palette."),
    "layers": _flag(list[str], "--layer", metavar="NAME", help="Show only this Aseprite layer or group. Repeatable."),
    "ignore_layers": _flag(list[str], "--ignore-layer", metavar="NAME", help="Leave out this one. Repeatable."),
}
_REPLAY_FLAGS = {"at": At, "size": SizeOption, "parent": Parent}
_INPUTS = ("paths", "path", "files", "file")  # What the commands call their inputs.


def _image_options(**flags: Any) -> dict[str, Any]:
    from pxl.services.requests import ImageOptions, check_layer_names, layered_files

    given = next(flags.pop(name) for name in _INPUTS if name in flags) or [Path()]
    inputs = [given] if isinstance(given, Path) else list(map(Path, given))
    for name, flag in (("layers", "--layer"), ("ignore_layers", "--ignore-layer")):
        flags[name] = tuple(flags[name] or ()) or None
        with checking(flag):
            check_layer_names(flags[name] or (), layered_files(inputs))
    for name in (name for name in ("grid", "key", "pixel_size", "size") if name in flags):
        with checking(f"--{name.replace('_', '-')}"):
            ImageOptions(**{name: flags[name]})
    with checking("--split"):
        return {"images": ImageOptions(**flags)}


def _with_flags(flags: dict[str, Any]) -> Callable[[Command], Command]:
    return flag_group(["images"], {name: (flag, None) for name, flag in flags.items()}, _image_options, _INPUTS)


# Each gives a command its flags in place of its parameter `images`.
reads_images = _with_flags(_FLAGS | _REPLAY_FLAGS)
reads_image_files = _with_flags(_FLAGS)
