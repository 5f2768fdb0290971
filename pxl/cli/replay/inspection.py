"""The `pxl replay` commands that only look at a replay: `list`, `info`, `play`, the checks and `benchmark`."""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pxl.cli.findings import failing_in_json, print_findings
from pxl.cli.options import FormatOption, Json, wants_json
from pxl.cli.output import example, print_json, printable, remark, say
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
    if milliseconds is None:
        return None
    try:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)
    except OverflowError:
        return None
    return moment.isoformat(timespec="seconds")


def _print_table(rows: Sequence[Sequence[str]], right_aligned: Sequence[int] = ()) -> None:
    """Print rows in aligned columns. `right_aligned` holds indexes of columns."""
    from rich.cells import cell_len as display_width

    rows = [[printable(text) for text in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*rows)]
    for row in rows:
        padded = []
        for column, text in enumerate(row):
            padding = " " * (widths[column] - display_width(text))
            padded.append(padding + text if column in right_aligned else text + padding)
        print("  ".join(padded).rstrip())


@app.command("list", epilog=example("replay list archive/"))
def list_(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", readable=False, help="The folder to search. [default: the replay folder]"),
    ] = None,
    base_dir: BaseDir = None,
    style: FormatOption = "text",
    json: Json = False,
) -> None:
    """List the replays in a folder."""
    from pxl.services.record.inspection import list_replays

    root = folder or replay_folder(base_dir)
    json = wants_json(style, json)
    with failing_in_json(json, root):
        report = list_replays(root, partial(with_progress, description="Reading"), may_be_missing=not folder)
    print_findings(finding for finding in report.findings if finding.severity is Severity.ERROR)
    if json:
        print_json(report.data.facts | finding_lists(report.findings))
    elif replays := report.data.facts["replays"]:
        rows = [_replay_row(replay, root) for replay in replays]
        _print_table([("NAME", "FORMAT", "SIZE", "OPS", "AUTHORS", "LENGTH"), *rows], right_aligned=(3, 5))
    elif not report.failed:
        remark(f"There are no replays in {root}")
    raise typer.Exit(report.failed)


def _replay_row(replay: dict[str, Any], root: Path) -> tuple[str, ...]:
    name = Path(replay["file"]).relative_to(root).as_posix()
    size = "{}x{}".format(*replay["size"]) + ("?" if replay["size_guessed"] else "")
    length = "-" if replay["duration"] is None else clock(replay["duration"])
    return name, replay["format"], size, f"{replay['ops']:,}", ", ".join(replay["authors"]) or "-", length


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
        report = describe_replay(source, most_events=None if verbose or as_json else _EVENTS_SHOWN)
    print_warnings(report.findings)
    facts, omitted_events, starts_blank = report.data
    if as_json:
        print_json(facts | finding_lists(report.findings))
        return
    _print_header(facts, starts_blank=starts_blank)
    if facts["contributions"]:
        print()
        author_rows = map(_author_row, facts["contributions"])
        _print_table([("AUTHOR", "OPS", "PIXELS", "SHARED"), *author_rows], right_aligned=(1, 2))
    if facts["events"]:
        print()
        _print_table([row for event in facts["events"] for row in _event_rows(event, verbose)], right_aligned=(0,))
    if omitted_events:
        say(f"and {counted(omitted_events, 'more event')}; --verbose shows all")


def _print_header(facts: dict[str, Any], *, starts_blank: bool) -> None:
    size = "{}x{}".format(*facts["size"]) + (" (the drawn extent)" if facts["size_guessed"] else "")
    values = {
        "File": facts["file"],
        "Format": facts["format"] + ("" if facts["closed"] else ", not closed"),
        "Artwork": facts["artwork"],
        "Ops": f"{facts['ops']:,}",
        "Started": _date(facts["started"]),
        "Length": None if facts["duration"] is None else clock(facts["duration"]),
        "Start": "{}x{}, {}".format(*facts["start_size"], "blank" if starts_blank else "with a picture"),
        "End": f"{size}, {counted(facts['pixel_count'], 'pixel')} in {counted(facts['color_count'], 'colour')}",
        "SHA-256": facts["picture_sha256"],
    }
    rows = [(label, value) for label, value in values.items() if value]
    for source in facts["sources"] or ():
        rows.append(("Source", source["reason"] + (f", by {source['person']}" if source["person"] else "")))
    _print_table(rows)


def _author_row(contribution: dict[str, Any]) -> tuple[str, ...]:
    return (
        contribution["author"] or "(nobody)",
        f"{contribution['ops']:,}",
        f"{contribution['pixel_count']:,}",
        "yes" if contribution["shared"] else "no",
    )


def _event_rows(event: dict[str, Any], verbose: bool) -> list[tuple[str, ...]]:
    """Return the event's row of the timeline. With `verbose`, each further line of a note gets a row too."""
    time = None if event["time"] is None else clock(event["time"])
    time_and_author = " ".join(filter(None, [time, event["author"]]))
    rows: list[tuple[str, ...]] = [(f"{event['op']:,}", time_and_author, event["type"], event["text"])]
    if verbose:
        _, *further_lines = event.get("note", "").strip().split("\n")
        rows += [("", "", "", line) for line in further_lines]
    return rows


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
            player.seeker.seek(len(player.replay))  # Go straight to the last op.
    if as_json:
        print_json(player_facts(player) | finding_lists(report.findings))
    elif is_live:
        remark(f"Stopped at op {player.seeker.position:,} of {len(player.replay):,}")
    else:
        remark("This is not a terminal to play in, so here is the last canvas.")
        # Output that scrolls has no height, so the width limits the rows too.
        lines, _ = canvas_lines(console, player.seeker.pixels, columns=console.width, rows=console.width)
        console.print(SegmentLines(lines, new_lines=True))


@app.command(epilog=example("replay verify replay.json --image original.png"))
@reads_replay
def verify(
    # The decorator `reads_replay` puts this flag's value into `source`.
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
        if not trace:
            return verify_replay(source, max_ops, trace=None)
        if not as_json:
            return verify_replay(source, max_ops, trace=print)
        hashes: list[str] = []
        report = verify_replay(source, max_ops, trace=lambda op, canvas_hash: hashes.append(canvas_hash))
        report.data.facts["trace"] = hashes
        return report

    json_if_failed = {"valid": False, "file": json_path(source.path)}
    present(service, as_json, source.path, **json_if_failed)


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
    json_if_failed = {"valid": False, "file": json_path(source.path)}
    present(service, as_json, source.path, **json_if_failed)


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
