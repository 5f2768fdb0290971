"""`pxl lsp` and `pxl mcp`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from pxl.cli.output import example
from pxl.cli.process import needing

app = typer.Typer()


def _end_on_signals() -> None:
    """Let signals end the process at once. After an exception, Python would wait for the thread that reads stdin."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


@app.command(epilog=example("lsp"))
def lsp(stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True) -> None:  # Editors may pass --stdio.
    """Serve an editor: findings as you type, completion, renaming and pictures.

    The editor starts it, and speaks the Language Server Protocol on standard input and output.
    """
    with needing("lsp"):
        from pxl.lsp.server import serve

    _end_on_signals()
    serve()


@app.command(epilog=example("mcp art/"))
def mcp(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="Nothing outside it is read or written. [default: .]")
    ] = Path(),
) -> None:
    """Serve an assistant: tools to look at, check and change the art in one folder.

    The assistant starts it, and speaks the Model Context Protocol on standard input and output.
    """
    with needing("mcp"):
        from pxl.mcp.server import serve

    _end_on_signals()
    serve(folder)
