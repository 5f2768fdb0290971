"""Help that names arguments as the manual does, and cuts no summary short."""

from typing import Any

import typer
from typer.core import TyperCommand

from pxl.cli.output import printable
from pxl.diagnostics import UsageError


class Command(TyperCommand):
    """Typer would write `{paths}...` and `<list[Path]>`. Here a metavar stands as it is written."""

    def __init__(self, *arguments: Any, **details: Any) -> None:
        super().__init__(*arguments, **details)
        self.short_help = self.short_help or _summary(self.help)

    def invoke(self, ctx: Any) -> Any:
        """A wrong call exits with 2, also where only a service can tell."""
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise typer.BadParameter(printable(error), ctx, param_hint=error.option) from None

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_name(one) for one in self.params if _is_argument(one))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        flags = [row for one in self.get_params(ctx) if not _is_argument(one) and (row := one.get_help_record(ctx))]
        named = [(_name(one), getattr(one, "help", None) or "") for one in self.params if _is_argument(one)]
        for title, rows in (("Arguments", named), ("Options", flags)):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def _name(argument: Any) -> str:
    name: str = argument.metavar or argument.name.upper() + "..." * (argument.nargs < 0)
    return name if argument.required or name.startswith("[") else f"[{name}]"


def _summary(text: str | None) -> str:
    """The first sentence."""
    return (text or "").partition("\n\n")[0].partition(". ")[0].removesuffix(".") + "."


def with_plain_help(app: typer.Typer) -> None:
    """Give this help to every command below `app`."""
    for command in app.registered_commands:
        if command.cls is TyperCommand:
            command.cls = Command
    for group in app.registered_groups:
        if inner := group.typer_instance:
            if isinstance(inner.info.help, str):
                group.short_help = _summary(inner.info.help)
            with_plain_help(inner)
