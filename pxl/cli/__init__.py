"""The `pxl` command. Only this package prints or exits; each command defers its imports, to start quickly."""

import gc
import os
from importlib import import_module
from typing import Annotated

import typer

from pxl.cli.help import with_plain_help
from pxl.cli.output import example
from pxl.cli.process import run

# Each of these modules has an `app`, whose commands are listed in this order.
_MODULES = (
    "validate",
    "importer",
    "transform",
    "render",
    "show",
    "init",
    "label",
    "build",
    "edit",
    "studio",
    "fmt",
    "diff",
    "explain",
    "servers",
)

app = typer.Typer(
    help="Pixel art with meaning: check, import and scale sprites by what each colour is for.",
    epilog=example("validate --strict art/"),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for name in _MODULES:
    app.add_typer(import_module(f"pxl.cli.{name}").app)
for name in ("palettes", "replay"):
    app.add_typer(import_module(f"pxl.cli.{name}").app, name=name)
with_plain_help(app)


def _print_version(asked: bool) -> None:
    if asked:
        from pxl.release import version

        print(f"pxl {version()}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None: ...


def main() -> None:
    # pxl's arrays are small, and its batches use processes: a thread pool would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Importing and parsing make many objects and little garbage, so it is seldom collected.
    # Once a block of 4 MiB has been allocated and freed, glibc reuses the memory of smaller arrays, which is quicker.
    block = bytes(4 * 1024 * 1024)
    del block
    try:
        run(lambda arguments: app(arguments, prog_name="pxl"))
    finally:
        gc.freeze()  # The process is ending: searching it for garbage would only delay that.
