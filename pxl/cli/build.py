"""`pxl init` and `pxl build`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import print_findings
from pxl.cli.output import complain, example, remark, say, wants_color
from pxl.diagnostics import PxlError, Severity, counted

if TYPE_CHECKING:
    from pxl.services.build.builder import BuildReport
    from pxl.workspace.settings import Config

app = typer.Typer()

_FILES_LISTED = 20


class Preset(StrEnum):
    MINIMAL = "minimal"
    ARTIST = "artist"
    ANIMATOR = "animator"
    GAME = "game"


@app.command(epilog=example("init my-game"))
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or one with art in it. [default: .]")
    ] = Path(),
    name: Annotated[
        str | None, typer.Option("--name", "-n", metavar="NAME", help="The project's name. [default: the folder's]")
    ] = None,
    preset: Annotated[
        Preset, typer.Option(help="artist and animator add GIF previews; game adds every engine's files too.")
    ] = Preset.MINIMAL,
) -> None:
    """Start a project. It gets a pxl.toml, and a first sprite if there is no art yet."""
    from pxl.services.adopt import start_project

    for path in start_project(folder, name, preset.value):
        say(f"Saved: {path}")
    remark("Next, run `pxl build`" + ("." if folder == Path() else f" in {folder}."))


@app.command(epilog=example("build", "build --watch"))
def build(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A folder of the project. [default: .]", exists=True)
    ] = Path(),
    out: Annotated[
        Path | None, typer.Option("--output", "--out", "-o", metavar="DIR", help="Another output folder.")
    ] = None,
    src: Annotated[Path | None, typer.Option("--src", metavar="DIR", help="Another source folder.")] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Build again after every save.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    force: Annotated[bool, typer.Option("--force", "-f", help="Make everything anew.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List every output, changed or not.")] = False,
    jobs: options.Jobs = None,
) -> None:
    """Pack a project's art into atlases for game engines. Only what has changed is redone."""
    from pxl.cli.batches import with_progress
    from pxl.services.build import builder
    from pxl.services.build.settings import open_project

    reopen = partial(open_project, folder, src, out)
    progress = partial(with_progress, description="Building")
    run = partial(builder.build, dry_run=dry_run, jobs=jobs, progress=progress)
    show = partial(_print_report, dry_run=dry_run, verbose=verbose)
    if watch:
        with suppress(KeyboardInterrupt):
            _watch(reopen, run, show, force)
    else:
        show(report := run(reopen(), force=force))
        raise typer.Exit(int(report.failed))


def _watch(
    reopen: Callable[[], "Config"],
    run: Callable[..., "BuildReport"],
    show: Callable[["BuildReport"], None],
    force: bool,
) -> None:
    from pxl.services.build.watching import Watcher

    watcher, errors = Watcher(reopen()), None
    for has_changed in watcher.changes():
        try:
            config = reopen()
        except PxlError as error:
            complain(error)
            continue
        report = run(config, force=force and errors is None)
        watcher.follow(config, report)
        before, errors = errors, [str(one) for one in report.findings if one.severity is Severity.ERROR]
        # A build that was only a precaution, and found nothing new, leaves the last one's words on the screen.
        has_worked = bool(report.written or report.removed)
        if has_changed or has_worked or errors != before:
            if config.get("watch", "clear_screen", default=True) and wants_color(sys.stderr):
                print("\x1b[2J\x1b[H", end="", file=sys.stderr, flush=True)
            show(report)
            remark("Watching for changes. Ctrl-C stops.")


def _print_report(report: "BuildReport", dry_run: bool, verbose: bool) -> None:
    print_findings(report.findings)
    for text in report.remarks:
        remark(text)
    if report.failed:
        remark("The build failed. The output is as it was.")
        return
    saved, removed = ("Would save", "Would remove") if dry_run else ("Saved", "Removed")
    for verb, paths in ((saved, report.written), (removed, report.removed), ("Unchanged", report.unchanged * verbose)):
        shown = paths if verbose or dry_run else paths[:_FILES_LISTED]
        for path in shown:
            say(f"{verb}: {path}")
        if len(shown) < len(paths):
            remark(f"... and {len(paths) - len(shown):,} more, which --verbose lists.")
    sys.stdout.flush()
    changes = f"{len(report.written):,} {'to save' if dry_run else 'saved'}, {len(report.unchanged):,} up to date"
    remark(f"Read {report.read:,} of {counted(report.sources, 'source')}. Outputs: {changes}.")
