"""The class of every command: its help, and its messages for a wrong call."""

from typing import Any

import typer
from typer.core import TyperCommand

from pxl.diagnostics import UsageError, printable

# For each command: flags that other tools have, and pxl's flag for the same thing.
# Typer suggests flags that are spelt alike, which would be the wrong ones here.
_FLAGS_OF_OTHER_TOOLS = {
    "scale": {"--scale": "--by", "--factor": "--by", "--width": "--to", "--height": "--to"},
    "rotate": {"--rotate": "--degrees", "--angle": "--degrees", "--by": "--degrees"},
}
_WORDS = "pxl.words"  # The key, in a context's `meta`, of the words that follow the command's name.


class Command(TyperCommand):
    """A command whose help names arguments as the manual does. Typer would write `{paths}...` and `<list[Path]>`."""

    def __init__(self, *arguments: Any, **details: Any) -> None:
        super().__init__(*arguments, **details)
        self.short_help = self.short_help or _first_sentence(self.help)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pxl_flags = _FLAGS_OF_OTHER_TOOLS.get(self.name or "", {})
        for word in args:
            if word == "--":  # Only paths follow.
                break
            flag, _, _ = word.partition("=")
            if flag in pxl_flags:
                ctx.fail(f"No such option: {flag}. Did you mean {pxl_flags[flag]}?")
        ctx.meta[_WORDS] = list(args)  # The parser empties the list that it is given.
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Report a service's UsageError as Typer reports a wrong flag, which exits with 2."""
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise typer.BadParameter(printable(error), ctx, param_hint=error.option) from None

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *map(_usage_name, self._arguments())]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        argument_rows = [(_usage_name(argument), argument.help or "") for argument in self._arguments()]
        flags = [parameter for parameter in self.get_params(ctx) if parameter.param_type_name == "option"]
        flag_rows = [flag.get_help_record(ctx) for flag in flags]  # A hidden flag gives None.
        if argument_rows:
            with formatter.section("Arguments"):
                formatter.write_dl(argument_rows)  # "dl" is a definition list, in two columns.
        with formatter.section("Options"):
            formatter.write_dl([row for row in flag_rows if row])

    def _arguments(self) -> list[Any]:
        return [parameter for parameter in self.params if parameter.param_type_name == "argument"]


def names_in_typed_order(call: typer.Context) -> list[str]:
    """Return the parameter's name for each flag as it was typed, with repeats. `call.params` groups them by flag."""
    _, _, parameters = call.command.make_parser(call).parse_args(list(call.meta[_WORDS]))
    return [parameter.name for parameter in parameters if parameter.name]


def _usage_name(argument: Any) -> str:
    """Return a name such as `FILE`, with dots if it takes many values, and in brackets if it is optional."""
    dots = "..." if argument.nargs < 0 else ""  # A negative count means any number of values.
    name: str = argument.metavar or (argument.name.upper() + dots)
    return name if argument.required or name.startswith("[") else f"[{name}]"


def _first_sentence(text: str | None) -> str:
    paragraph, _, _ = (text or "").partition("\n\n")
    sentence, _, _ = paragraph.partition(". ")
    return sentence.removesuffix(".") + "."


def with_plain_help(app: typer.Typer) -> None:
    """Make every command below `app` a `Command`, and give each group its first sentence as its summary."""
    for command in app.registered_commands:
        command.cls = Command
    for group in app.registered_groups:
        if inner := group.typer_instance:
            if isinstance(inner.info.help, str):
                group.short_help = _first_sentence(inner.info.help)
            with_plain_help(inner)
