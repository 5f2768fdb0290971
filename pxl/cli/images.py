"""The flags of every command that reads images."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from pxl.cli.options import At, Command, Parent, SizeOption, flag_group
from pxl.diagnostics import checking

if TYPE_CHECKING:
    from pxl.services.requests import ImageOptions

Images: TypeAlias = "ImageOptions"  # Importing the class itself would slow the start of every command.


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
_INPUTS = ("paths", "path", "files", "file")  # Each command has one of these parameters for its inputs.


def _image_options(**flags: Any) -> dict[str, Any]:
    """Check the values of the flags, and return them as the command's parameter `images`."""
    from pxl.services.requests import ImageOptions, check_layer_names, layered_files

    [inputs_name] = [name for name in _INPUTS if name in flags]
    given = flags.pop(inputs_name) or [Path()]
    inputs = [given] if isinstance(given, Path) else list(map(Path, given))
    for name, flag in (("layers", "--layer"), ("ignore_layers", "--ignore-layer")):
        layer_names = tuple(flags[name] or ())
        with checking(flag):
            check_layer_names(layer_names, layered_files(inputs))
        flags[name] = layer_names or None  # None leaves the choice to pxl.toml.
    # ImageOptions checks its values. Each is first tried alone, so that an error names the right flag.
    for name in ("grid", "key", "pixel_size", "size"):
        with checking(f"--{name.replace('_', '-')}"):
            ImageOptions(**{name: flags.get(name)})  # type: ignore[arg-type]
    with checking("--split"):  # The only error that is left is --split together with --grid.
        return {"images": ImageOptions(**flags)}


def _with_flags(annotations: dict[str, Any]) -> Callable[[Command], Command]:
    flags = {name: (annotation, None) for name, annotation in annotations.items()}  # Each flag's default is None.
    return flag_group(replaced=["images"], flags=flags, build=_image_options, also=_INPUTS)


# Each of these decorators gives a command the flags in place of its parameter `images`.
reads_images = _with_flags(_FLAGS | _REPLAY_FLAGS)
reads_image_files = _with_flags(_FLAGS)
