"""`pxl studio`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pxl.cli.output import example, remark, say
from pxl.cli.process import needing

app = typer.Typer()


@app.command(epilog=example("studio", "studio art/hero.png --no-browser"))
def studio(
    path: Annotated[Path, typer.Argument(metavar="[PATH]", help="A folder of art, or one file. [default: .]")] = Path(),
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default=False, help="The port. [default: a free one]")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Look at a project's art in the browser, and correct it by pointing.

    The page shows each character with its views, parts, findings, sizes and variants, and follows every save. Only this
    computer can open it, and only with the token in its address.
    """
    import webbrowser
    from threading import Thread

    with needing("studio"):
        from pxl.studio.server import Studio

    server = Studio(path, port)
    say(server.address)
    sys.stdout.flush()
    remark("The studio is open at that address. Ctrl-C stops it.")
    if not no_browser:  # A thread is needed, because with some browsers `open` blocks until they are closed.
        Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
