"""`pxl replay verify`, `verify-checkpoints` and `benchmark`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli.output import example
from pxl.cli.replay.options import present, reads_replay
from pxl.diagnostics import json_path

if TYPE_CHECKING:
    from pxl.services.record.inspection import Answer, ReplayFile
    from pxl.services.report import Report

app = typer.Typer()


@app.command(epilog=example("replay verify replay.json --image original.png"))
@reads_replay
def verify(
    image: Annotated[
        Path | None, typer.Option(metavar="FILE", readable=False, help="The artwork or source that it should end in.")
    ] = None,
    max_ops: Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop after N ops.")] = None,
    trace: Annotated[bool, typer.Option("--trace", help="Print the canvas's hash after each op.")] = False,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Check a replay, and the picture that it ends in.

    It is played through, and a recording's hash and claimed figures are checked.
    """
    from pxl.services.record.inspection import verify_replay

    def service() -> "Report[Answer]":
        hashes: list[str] = []
        note: Callable[[int, str], object] = (lambda op, mark: hashes.append(mark)) if as_json else print
        report = verify_replay(source, max_ops, note if trace else None)
        report.data.facts.update({"trace": hashes} if trace else {})
        return report

    present(service, as_json, source.path, valid=False, file=json_path(source.path))


@app.command("verify-checkpoints", epilog=example("replay verify-checkpoints hero.pxlr --checkpoints kept.chk"))
@reads_replay
def verify_checkpoints(
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="PATH", readable=False, help="The sidecar. [default: FILE.chk]")
    ] = None,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Compare a replay with a sidecar of hashes.

    The first place where they part is named.
    """
    from pxl.services.record import inspection

    service = partial(inspection.verify_checkpoints, source, checkpoints)
    present(service, as_json, source.path, valid=False, file=json_path(source.path))


@app.command(epilog=example("replay benchmark replay.json --runs 10"))
@reads_replay
def benchmark(
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="The best of this many runs is given.")] = 5,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Measure ops a second, to decode and to apply."""
    from pxl.services.record.inspection import time_replay

    present(partial(time_replay, source, runs), as_json, source.path)
