"""`pxl replay list` and `info`."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pxl.cli.findings import failing_in_json, print_findings
from pxl.cli.options import Format, FormatOption, Json, wants_json
from pxl.cli.output import example, plain, print_json, remark, say
from pxl.cli.replay.options import BaseDir, clock, print_warnings, reads_replay
from pxl.cli.reports import with_progress
from pxl.diagnostics import Severity, counted, finding_lists
from pxl.services.record.folder import replay_folder

if TYPE_CHECKING:
    from pxl.services.record.inspection import ReplayFile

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
