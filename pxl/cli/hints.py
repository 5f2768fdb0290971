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
    """Turn the flags of a hint into this call again, for that one input, such that it still gives what was asked."""
    from pxl.services.hints import command
    from pxl.services.requests import STILL_SUFFIXES

    source, name = report.input, str(call.info_name)
    if not (source and remark.flags) or remark.command not in ("", name):
        return str(remark)
    given = dict(given_options(call))
    hinted = dict(zip(remark.flags[::2], remark.flags[1::2]))
    if "--pixel-size" in hinted and name in ("rotate", "recolor"):
        return f"{remark.without_flags}; with {' '.join(remark.flags)}, the result has the art's own size"
    makes_cells = remark.flags[0] == "--grid"
    if makes_cells and "--to" in given:
        return f"{remark}, with the size of one cell for --to"
    typed = dict(given)
    if makes_cells:
        given.pop("--sprite", None)  # It named the whole picture.
    if "--pixel-size" in hinted and "--by" in given:  # The factor will count from the art's own size.
        given["--by"] = ["--by", _written(call.params["by"] * int(hinted["--pixel-size"]))]
    if given != typed and len(report.outputs) == 1:  # Those two flags are part of the name that pxl chooses.
        given.setdefault("--output", ["--output", report.outputs[0].path.as_posix()])
    if call.params["output"] and source.subfolder.parts and not call.params.get("palette_out"):
        given["--output"] = ["--output", f"{Path(call.params['output'], source.subfolder).as_posix()}/"]
    # Only a source that this very call made may be replaced: an older one can hold a person's corrections.
    made = [output.path for output in report.outputs if not output.replaces_source]
    if any(path.suffix.lower() not in STILL_SUFFIXES for path in made):
        given.pop("--update", None)
        given["--force"] = ["--force"]
    words = [word for flag, written in given.items() if flag not in hinted for word in written]
    return f"{remark.without_flags}; try: {command([name, source.path, *remark.flags, *words])}"


def given_options(call: typer.Context) -> Iterator[tuple[str, list[str]]]:
    """Each option that was typed, with the words that give it again."""
    for option in call.command.params:
        flag, name = max(option.opts, key=len), str(option.name)
        origin, value = call.get_parameter_source(name), call.params.get(name)
        if not (flag.startswith("--") and origin and origin.name == "COMMANDLINE"):
            continue
        if isinstance(value, bool):
            yield flag, [flag if value else option.secondary_opts[0]]
        elif option.nargs > 1:
            yield flag, [flag, *map(str, value or ())]
        else:
            values = value if isinstance(value, list | tuple) else [value]
            yield flag, [word for each in values for word in (flag, _written(each))]


def _written(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
