"""The `pxl replay` commands that only look at a replay: `list`, `info`, `play`, the checks and `benchmark`."""

import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pxl.cli.findings import failing_in_json, print_findings
from pxl.cli.options import Format, FormatOption, Json, wants_json
from pxl.cli.output import example, plain, print_json, remark, say
from pxl.cli.replay.options import BaseDir, clock, present, print_warnings, reads_replay
from pxl.cli.reports import with_progress
from pxl.diagnostics import Severity, counted, finding_lists, json_path
from pxl.services.record.folder import replay_folder

if TYPE_CHECKING:
    from pxl.services.record.inspection import Answer, ReplayFile
    from pxl.services.report import Report

app = typer.Typer()
_EVENTS_SHOWN = 30


def _date(milliseconds: int | None) -> str | None:
    try:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds or 0)
    except OverflowError:
        return None
    return None if milliseconds is None else moment.isoformat(timespec="seconds")


def _print_table(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> None:
    from rich.cells import cell_len

    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells)]
    for row in cells:
        padded = [(cell, " " * (width - cell_len(cell))) for cell, width in zip(row, widths)]
        print("  ".join(pad + cell if at in right else cell + pad for at, (cell, pad) in enumerate(padded)).rstrip())


@app.command("list", epilog=example("replay list archive/"))
def list_(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", readable=False, help="The folder to search. [default: the replay folder]"),
    ] = None,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """List the replays in a folder."""
    from pxl.services.record.inspection import list_replays

    root, json = folder or replay_folder(base_dir), wants_json(style, json)
    with failing_in_json(json, root):
        report = list_replays(root, partial(with_progress, description="Reading"), may_be_missing=not folder)
    print_findings(one for one in report.findings if one.severity is Severity.ERROR)
    if json:
        print_json(report.data.facts | finding_lists(report.findings))
    elif rows := [_row(one, root) for one in report.data.facts["replays"]]:
        _print_table([("NAME", "FORMAT", "SIZE", "OPS", "AUTHORS", "LENGTH"), *rows], right=(3, 5))
    elif not report.failed:
        remark(f"There are no replays in {root}")
    raise typer.Exit(report.failed)


def _row(one: dict[str, Any], root: Path) -> tuple[str, ...]:
    name = Path(one["file"]).relative_to(root).as_posix()
    size = "{}x{}".format(*one["size"]) + ("?" if one["size_guessed"] else "")
    length = "-" if one["duration"] is None else clock(one["duration"])
    return name, one["format"], size, f"{one['ops']:,}", ", ".join(one["authors"]) or "-", length


@app.command(epilog=example("replay info replay.json --verbose"))
@reads_replay
def info(
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help=f"Every event, not the first {_EVENTS_SHOWN}, and whole notes.")
    ] = False,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Print who drew how much, and a timeline.

    The timeline has resizes, pastes, new colours, large fills, erasures and notes.
    """
    from pxl.services.record.inspection import describe_replay

    with failing_in_json(as_json, source.path):
        report = describe_replay(source, None if verbose or as_json else _EVENTS_SHOWN)
    print_warnings(report.findings)
    header, more, is_blank = report.data
    if as_json:
        print_json(header | finding_lists(report.findings))
        return
    _print_header(header, is_blank=is_blank)
    if header["contributions"]:
        print()
        _print_table([("AUTHOR", "OPS", "PIXELS", "SHARED"), *map(_author_row, header["contributions"])], right=(1, 2))
    if header["events"]:
        print()
        _print_table([row for event in header["events"] for row in _event_rows(event, verbose)], right=(0,))
    if more:
        say(f"and {counted(more, 'more event')}; --verbose shows all")


def _print_header(header: dict[str, Any], *, is_blank: bool) -> None:
    size = "{}x{}".format(*header["size"]) + (" (the drawn extent)" if header["size_guessed"] else "")
    lines = {
        "File": header["file"],
        "Format": header["format"] + ("" if header["closed"] else ", not closed"),
        "Artwork": header["artwork"],
        "Ops": f"{header['ops']:,}",
        "Started": _date(header["started"]),
        "Length": header["duration"] is not None and clock(header["duration"]),
        "Start": "{}x{}, {}".format(*header["start_size"], "blank" if is_blank else "with a picture"),
        "End": f"{size}, {counted(header['pixel_count'], 'pixel')} in {counted(header['color_count'], 'colour')}",
        "SHA-256": header["picture_sha256"],
    }
    rows = [(label, value) for label, value in lines.items() if value]
    for source in header["sources"] or ():
        rows.append(("Source", source["reason"] + (f", by {source['person']}" if source["person"] else "")))
    _print_table(rows)


def _author_row(one: dict[str, Any]) -> tuple[str, ...]:
    return one["author"] or "(nobody)", f"{one['ops']:,}", f"{one['pixel_count']:,}", "yes" if one["shared"] else "no"


def _event_rows(event: dict[str, Any], verbose: bool) -> list[tuple[str, ...]]:
    when = " ".join(filter(None, ["" if event["time"] is None else clock(event["time"]), event["author"]]))
    further_lines = event.get("note", "").strip().split("\n")[1:] if verbose else []
    return [(f"{event['op']:,}", when, event["type"], event["text"]), *(("", "", "", line) for line in further_lines)]


@app.command(epilog=example("replay play replay.json --speed 4"))
@reads_replay
def play(
    speed: Annotated[float, typer.Option(metavar="X", help="1 is the recorded pace, or ten ops a second.")] = 1,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Watch a replay in the terminal.

    You can pause, step, and seek both ways.
    """
    from rich.segment import SegmentLines

    from pxl.cli import pictures
    from pxl.cli.replay.screen import canvas_lines, watch
    from pxl.services.record.inspection import player_facts, start_player

    console = pictures.console()
    is_live = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)) and not console.is_dumb_terminal
    with failing_in_json(as_json, source.path):
        report = start_player(source, speed)
        print_warnings(report.findings)
        player = report.data
        if is_live:
            watch(player, console)
        else:
            player.seeker.seek(len(player.replay))
    if as_json:
        print_json(player_facts(player) | finding_lists(report.findings))
    elif is_live:
        remark(f"Stopped at op {player.seeker.position:,} of {len(player.replay):,}")
    else:
        remark("This is not a terminal to play in, so here is the last canvas.")
        lines, _ = canvas_lines(console, player.seeker.pixels, console.width, console.width)
        console.print(SegmentLines(lines, new_lines=True))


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
