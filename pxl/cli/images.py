"""The flags of every command that reads images."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from pxl.cli.options import At, Parent, SizeOption
from pxl.diagnostics import checking


def _flag(kind: Any, *names: str, **details: Any) -> Any:
    return Annotated[kind | None, typer.Option(*names, **details)]


_FLAGS = {
    "grid": _flag(str, metavar="WxH|auto", help="Cut an image into cells of this size."),
    "margin": _flag(int, metavar="N", min=0, help="Pixels before the first cell."),
    "spacing": _flag(int, metavar="N", min=0, help="Pixels between cells."),
    "split": _flag(bool, "--split", help="Cut an irregular sheet into its separate pieces."),
    "key": _flag(str, metavar="COLOR|auto", help="Take this colour of an image as transparent."),
    "pixel_size": _flag(str, metavar="N|auto", help="Bring art that was enlarged N times back to its own size."),
    "palette": _flag(str, metavar="FILE", help="Take an image's tokens and roles from this palette."),
    "at": At,
    "size": SizeOption,
    "parent": Parent,
}


def reads_images(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these flags in place of its parameter `images`, which gets them as ImageOptions."""

    signature = inspect.signature(command)
    flags = {name: flag for name, flag in _FLAGS.items() if name not in signature.parameters}

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        from pxl.services.requests import ImageOptions

        given = {name: arguments.pop(name) for name in flags}
        for name in ("grid", "key", "pixel_size", "size"):
            with checking(f"--{name.replace('_', '-')}"):
                ImageOptions(**{name: given[name]})
        with checking("--split"):
            images = ImageOptions(**given)
        command(**arguments, images=images)

    own = [parameter for name, parameter in signature.parameters.items() if name != "images"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in flags.items()
    ]
    with_flags.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return with_flags
