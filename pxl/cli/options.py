"""Options that several commands share, so that they are spelt alike."""

from collections.abc import Callable, Collection, Mapping
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pxl.diagnostics import quoted

if TYPE_CHECKING:
    from pxl.services.requests import Workspace

Command = Callable[..., None]
Compat = Literal["pixelsrc"]


def format_flag(help: str) -> Any:
    """Return the `--format` option for a command that also has `--json`. Its parameter must be called `style`."""
    return typer.Option("--format", help=help, callback=_refuse_clash)


def _refuse_clash(call: typer.Context, style: str) -> str:
    asks_for_other_format = style != "json" and was_typed(call, "style")
    if call.params.get("json") and asks_for_other_format:
        raise typer.BadParameter(f"it cannot be used with --format {style}", param_hint="--json")
    return style


def was_typed(call: typer.Context, parameter: str) -> bool:
    """Whether a parameter's value comes from the command line, and is not its default."""
    origin = call.get_parameter_source(parameter)
    return origin is not None and origin.name == "COMMANDLINE"


def wants_json(style: str, json: bool) -> bool:
    return json or style == "json"


def factor(written: str) -> float:
    """Parse a factor such as "0.75", "3/4" or "75%"."""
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
# This is eager, which means that it is parsed before --format checks it for a clash.
Json = Annotated[bool, typer.Option("--json", is_eager=True, help="The same as --format json.")]
JsonReport = Annotated[bool, typer.Option("--json", help="Print the outputs and findings as JSON.")]
PictureOutput = Annotated[
    str | None, typer.Option("--output", "-o", metavar="PATH", help="Draw it into a PNG, or a folder ending in /.")
]
FormatOption = Annotated[Literal["text", "json"], format_flag("How to print the result.")]
Indexed = Annotated[
    bool, typer.Option("--indexed", help="Write an indexed image, with the input's palette in its order.")
]
VariantSheet = Annotated[
    Path | None,
    typer.Option(
        "--sheet", metavar="FILE.png", parser=_png, help="Also draw all on one picture, the most doubtful first."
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
    """Return a decorator that gives a command several flags in place of its `replaced` parameters.

    `flags` has each flag's annotation and default. A flag that the command declares itself is not added.
    When the command is called, `build` gets the values of the added flags, and of the command's own parameters that
    are named in `also`. It returns the values of the `replaced` parameters.
    """

    def decorate(command: Command) -> Command:
        own = {name: parameter for name, parameter in signature(command).parameters.items() if name not in replaced}
        added = {
            name: Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for name, (annotation, default) in flags.items()
            if name not in own
        }

        @wraps(command)
        def with_flags(**values: Any) -> None:
            for_build = {name: value for name, value in values.items() if name in added or name in also}
            own_values = {name: values[name] for name in own}
            command(**own_values, **build(**for_build))

        # Typer finds a command's flags in its signature and its annotations.
        parameters = own | added
        with_flags.__signature__ = Signature(list(parameters.values()))  # type: ignore[attr-defined]
        with_flags.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
        return with_flags

    return decorate
