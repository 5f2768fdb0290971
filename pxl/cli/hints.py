"""Help towards the right call: a hint as a whole command, and the flag that was meant."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from pxl.cli.help import Command
from pxl.diagnostics import Remark

if TYPE_CHECKING:
    from pxl.services.report import Report


def suggesting(meant: dict[str, str]) -> type[Command]:
    """A command that knows what other tools call its flags. Likeness of spelling would suggest the wrong ones."""

    class Suggesting(Command):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            for word in args[: args.index("--")] if "--" in args else args:
                if (flag := word.partition("=")[0]) in meant:
                    ctx.fail(f"No such option: {flag}. Did you mean {meant[flag]}?")
            return super().parse_args(ctx, args)

    return Suggesting


def with_command(remark: Remark, call: typer.Context, report: "Report[Any]") -> str:
    """Turn the flags of a hint into this call again, for that one input."""
    from pxl.services.hints import command
    from pxl.services.requests import is_source

    source, flags = report.input, remark.flags
    if not (source and flags and any(flags[0] in option.opts for option in call.command.params)):
        return remark.without_flags
    given = dict(given_options(call))
    if (output := given.get("--output")) and source.subfolder.parts and not call.params.get("palette_out"):
        given["--output"] = [output[0], f"{Path(output[1], source.subfolder).as_posix()}/"]
    # Only a source that this very call made may be replaced: an older one can hold a person's corrections.
    if any(is_source(output.path) and not output.replaces_source for output in report.outputs):
        given.pop("--update", None)
        given["--force"] = ["--force"]
    words = [word for flag, written in given.items() if flag not in flags for word in written]
    return f"{remark.without_flags}; try: {command([str(call.info_name), source.path, *flags, *words])}"


def given_options(call: typer.Context) -> Iterator[tuple[str, list[str]]]:
    """Each option that was typed, with the words that give it again."""
    for option in call.command.params:
        flag, name = max(option.opts, key=len), str(option.name)
        origin, value = call.get_parameter_source(name), call.params.get(name)
        if flag.startswith("--") and origin and origin.name == "COMMANDLINE":
            values = value if isinstance(value, list | tuple) else [value]
            yield flag, [flag] if value is True else [word for one in values for word in (flag, str(one))]
