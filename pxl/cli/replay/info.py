"""`pxl replay list` and `info`."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from pxl.cli.findings import print_findings
from pxl.cli.options import Format, FormatOption, Json, Parent, SizeOption
from pxl.cli.output import example, plain, remark, say
from pxl.cli.replay.options import BaseDir, File, SizeImage, TrackName, clock, opened
from pxl.cli.replay.reporting import reporting
from pxl.diagnostics import Severity, counted, json_path
from pxl.replay.folder import located, replay_folder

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
    from pxl.cli.reports import with_progress
    from pxl.services.record.listing import candidates, summaries

    root = folder or replay_folder(base_dir)
    with reporting(style, json, root) as report:
        paths = candidates(root, report.findings, may_be_missing=not folder)
    found = list(summaries(with_progress(paths, len(paths), "Reading"), report.findings))
    print_findings(errors := [one for one in report.findings if one.severity is Severity.ERROR])
    if report.is_json:
        report.result({"folder": json_path(root), "replays": found})
    elif found:
        rows = [_row(one, root) for one in found]
        _print_table([("NAME", "FORMAT", "SIZE", "OPS", "AUTHORS", "LENGTH"), *rows], right=(3, 5))
    elif not errors:
        remark(f"There are no replays in {root}")
    raise typer.Exit(bool(errors))


def _row(one: dict[str, Any], root: Path) -> tuple[str, ...]:
    name = Path(one["file"]).relative_to(root).as_posix()
    size = "{}x{}".format(*one["size"]) + "?" * one["size_guessed"]
    length = "-" if one["duration"] is None else clock(one["duration"])
    return name, one["format"], size, f"{one['ops']:,}", ", ".join(one["authors"]) or "-", length


@app.command(epilog=example("replay info replay.json --verbose"))
def info(
    file: File,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help=f"Every event, not the first {_EVENTS_SHOWN}.")
    ] = False,
    track: TrackName = None,
    size: SizeOption = None,
    parent: Parent = None,
    image: SizeImage = None,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Print who drew how much, and a timeline.

    The timeline has resizes, pastes, new colours, large fills, erasures and notes.
    """
    from pxl.replay.summary import describe

    file = located(file, base_dir)
    with reporting(style, json, file) as report:
        replay = opened(report, file, size, parent, image, track)
        header, more = describe(replay, None if verbose or report.is_json else _EVENTS_SHOWN)
    if report.is_json:
        report.result(header)
        return
    _print_header(header, is_blank=not replay.start.any())
    if header["contributions"]:
        print()
        _print_table([("AUTHOR", "OPS", "PIXELS", "SHARED"), *map(_author_row, header["contributions"])], right=(1, 2))
    if header["events"]:
        print()
        _print_table([_event_row(event) for event in header["events"]], right=(0,))
    if more:
        say(f"and {counted(more, 'more event')}; --verbose shows all")


def _print_header(header: dict[str, Any], *, is_blank: bool) -> None:
    size = "{}x{}".format(*header["size"]) + " (the drawn extent)" * header["size_guessed"]
    lines = {
        "File": header["file"],
        "Format": header["format"] + ", not closed" * (not header["closed"]),
        "Artwork": header["artwork"],
        "Ops": f"{header['ops']:,}",
        "Started": _date(header["started"]),
        "Length": header["duration"] is not None and clock(header["duration"]),
        "Start": "{}x{}, {}".format(*header["start_size"], "blank" if is_blank else "with a picture"),
        "End": f"{size}, {counted(header['pixel_count'], 'pixel')} in {counted(header['color_count'], 'colour')}",
        "SHA-256": header["picture_sha256"],
    }
    _print_table([(label, value) for label, value in lines.items() if value])


def _author_row(one: dict[str, Any]) -> tuple[str, ...]:
    return one["author"] or "(nobody)", f"{one['ops']:,}", f"{one['pixel_count']:,}", "yes" if one["shared"] else "no"


def _event_row(event: dict[str, Any]) -> tuple[str, ...]:
    when = " ".join(filter(None, ["" if event["time"] is None else clock(event["time"]), event["author"]]))
    return f"{event['op']:,}", when, event["type"], event["text"]
