"""Options that several commands share, so that they are spelt alike."""

import inspect
from collections.abc import Callable, Collection, Mapping
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pxl.diagnostics import quoted

if TYPE_CHECKING:
    from pxl.services.requests import Workspace

Command = Callable[..., None]
Compat = Literal["pixelsrc"]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def format_flag(help: str) -> Any:
    """The `--format` of a command that also has `--json`."""
    return typer.Option("--format", help=help, callback=_refuse_clash)


def _refuse_clash(call: typer.Context, flag: typer.CallbackParam, style: str) -> str:
    source = call.get_parameter_source(flag.name or "")
    if call.params.get("json") and style != "json" and source and source.name == "COMMANDLINE":
        raise typer.BadParameter(f"it cannot be used with --format {style}", param_hint="--json")
    return style


def factor(written: str) -> float:
    number, _, divisor = written.replace("%", "/100").partition("/")
    try:
        return float(number) / float(divisor or 1)
    except (ValueError, ZeroDivisionError):
        raise typer.BadParameter(f"{quoted(written)} is not a factor; write it as 0.75, 3/4 or 75%") from None


def _png(written: str) -> Path:
    if Path(written).suffix.lower() != ".png":
        raise typer.BadParameter("it must end in .png")
    return Path(written)


def workspace(compat: Compat | None = None, no_project: bool = False) -> "Workspace":
    from pxl.services.requests import Workspace

    return Workspace(compat=bool(compat), use_project=not no_project)


def wants_json(style: str, json: bool) -> bool:
    """A clash between the two flags has been refused by now."""
    return json or style == "json"


# `parser=Path` skips Typer's own checks. They are slow, and a file that cannot be read must not end the batch.
Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Files, or folders to search.", parser=Path, show_default=False)
]
PathsOrHere = Annotated[
    list[Path] | None, typer.Argument(metavar="PATH...", help="Files, or folders to search. [default: .]", parser=Path)
]
Output = Annotated[str | None, typer.Option("--output", "-o", metavar="PATH", help="A file, or a folder ending in /.")]
CompatOption = Annotated[
    Compat | None, typer.Option("--compat", help="Draw ellipses, mirrors and transforms as Pixelsrc does.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", min=1, help="Processes to use. [default: all cores, for a large batch]"),
]
Json = Annotated[bool, typer.Option("--json", is_eager=True, help="The same as --format json.")]
JsonReport = Annotated[bool, typer.Option("--json", help="Print the outputs and findings as JSON.")]
PictureOutput = Annotated[
    str | None, typer.Option("--output", "-o", metavar="PATH", help="Draw it into a PNG, or a folder ending in /.")
]
FormatOption = Annotated[Format, format_flag("How to print the result.")]
Indexed = Annotated[
    bool, typer.Option("--indexed", help="Write an indexed image, with the input's palette in its order.")
]
VariantSheet = Annotated[
    Path | None,
    typer.Option(
        "--sheet",
        metavar="FILE.png",
        parser=_png,
        help="Also draw all on one picture, the most doubtful first.",
    ),
]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace an input, a source or a hand-made file.")]
NoProject = Annotated[bool, typer.Option("--no-project", help="Ignore pxl.toml.")]
SpriteName = Annotated[str | None, typer.Option("--sprite", "-s", metavar="NAME", help="Only this sprite.")]
At = Annotated[int | None, typer.Option("--at", metavar="K", min=0, help="Stop a replay after K ops. [default: all]")]
SizeOption = Annotated[str | None, typer.Option("--size", metavar="WxH", help="The canvas of a Pixie v0 replay.")]
Parent = Annotated[
    Path | None, typer.Option("--parent", metavar="PNG", readable=False, help="What a Pixie v0 replay starts from.")
]
AnimationName = Annotated[
    str | None, typer.Option("--animation", metavar="NAME", help="This animation. [default: the first]")
]


def flag_group(
    replaced: Collection[str],
    flags: Mapping[str, tuple[Any, Any]],
    build: Callable[..., dict[str, Any]],
    also: Collection[str] = (),
) -> Callable[[Command], Command]:
    """A decorator that gives a command `flags`, each with its type and default, unless it has one of that name.

    `build` is given their values, and those of the command's own flags in `also`. It returns the `replaced` arguments.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = {name: one for name, one in signature.parameters.items() if name not in replaced}
        added = [name for name in flags if name not in own]

        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            built = build(**{name: arguments[name] for name in (*added, *also) if name in arguments})
            command(**{name: arguments[name] for name in own}, **built)

        parameters = list(own.values())
        for name in added:
            annotation, default = flags[name]
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )
        with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {one.name: one.annotation for one in parameters}
        return with_flags

    return decorate
