"""`pxl replay`. Its commands are loaded only when it is called, so that the others start no slower."""

from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from pxl.cli.help import with_plain_help
from pxl.cli.output import example

# Each of these modules has an `app`, whose commands are listed in this order.
_MODULES = ("inspection", "convert", "scan", "record", "bundle")


class _Deferred(TyperGroup):
    def _load(self) -> None:
        if not self.commands:
            group = typer.Typer(rich_markup_mode=None)
            for name in _MODULES:
                group.add_typer(import_module(f"pxl.cli.replay.{name}").app)
            with_plain_help(group)
            self.commands = typer.main.get_group(group).commands

    def list_commands(self, ctx: Any) -> list[str]:
        self._load()
        return super().list_commands(ctx)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        self._load()
        return super().get_command(ctx, cmd_name)


app = typer.Typer(
    cls=_Deferred,
    short_help="Record, watch and check how a picture was drawn.",
    help="Record, watch, render, verify and scan the history of how a picture was drawn.",
    epilog=example("replay render replay.json -o timelapse.gif --scale 8"),
    no_args_is_help=True,
)
