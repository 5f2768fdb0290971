"""The flags of every command that reads images."""

from collections.abc import Callable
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
}
_REPLAY_FLAGS = {"at": At, "size": SizeOption, "parent": Parent}


def _image_options(**flags: Any) -> dict[str, Any]:
    from pxl.services.requests import ImageOptions

    for name in (name for name in ("grid", "key", "pixel_size", "size") if name in flags):
        with checking(f"--{name.replace('_', '-')}"):
            ImageOptions(**{name: flags[name]})
    with checking("--split"):
        return {"images": ImageOptions(**flags)}


def _with_flags(flags: dict[str, Any]) -> Callable[[Command], Command]:
    return flag_group(["images"], {name: (flag, None) for name, flag in flags.items()}, _image_options)


# Each gives a command its flags in place of its parameter `images`.
reads_images = _with_flags(_FLAGS | _REPLAY_FLAGS)
reads_image_files = _with_flags(_FLAGS)
