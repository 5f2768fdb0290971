"""`pxl replay convert` and `merge`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli.options import Format, FormatOption, Json, Parent, SizeOption
from pxl.cli.output import example
from pxl.cli.replay.options import BaseDir, File, SizeImage, TrackName, opened
from pxl.cli.replay.reporting import Report, reporting
from pxl.diagnostics import counted, json_path
from pxl.replay.folder import located

if TYPE_CHECKING:
    from pxl.replay.model import Replay

app = typer.Typer()
Target = Annotated[str, typer.Option("--output", "-o", metavar="PATH", help="A .pxlr recording, or a Pixie v1 .json.")]
Every = Annotated[
    int | None,
    typer.Option("--checkpoints", metavar="N", min=1, help="Also write PATH.chk, with a canvas hash every N ops."),
]
Replace = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output, but never an input.")]


def _target(output: str, inputs: Sequence[Path], checkpoints: int | None, force: bool) -> Path:
    from pxl.replay import REPLAY_SUFFIXES
    from pxl.services.record.targets import replay_target
    from pxl.services.requests import Destination

    (destination := Destination.of(output)).check(REPLAY_SUFFIXES)
    return replay_target(destination, inputs, bool(checkpoints), force)


def _save(report: Report, replay: "Replay", path: Path, checkpoints: int | None) -> None:
    from pxl.replay.checkpoints import sidecar_of
    from pxl.replay.converter import save_replay

    report.warn(save_replay(replay, path, checkpoints))
    size, by = path.stat().st_size, f" by {', '.join(replay.authors)}" if replay.authors else ""
    facts = {"output": json_path(path), "ops": len(replay), "authors": replay.authors, "bytes": size, "sidecar": None}
    lines = [f"Saved: {path} ({counted(len(replay), 'op')}{by}, {counted(size, 'byte')})"]
    if checkpoints:
        facts["sidecar"] = json_path(sidecar_of(path))
        lines.append(f"Saved: {sidecar_of(path)}")
    report.result(facts, *lines)


def _history(report: Report, file: Path, track: str | None) -> "Replay":
    from pxl.formats.files import about
    from pxl.services.record.commits import replay_from_git

    replay = replay_from_git(file)
    report.warn(replay.warnings)
    with about(file):
        return replay if track is None else replay.only(track)


@app.command(
    epilog=example(
        "replay convert replay.json -o slime.pxlr --checkpoints 100", "replay convert hero.png --git -o hero.pxlr"
    )
)
def convert(
    file: File,
    output: Target,
    git: Annotated[bool, typer.Option("--git", help="FILE is artwork or source: convert its history in git.")] = False,
    checkpoints: Every = None,
    track: TrackName = None,
    size: SizeOption = None,
    parent: Parent = None,
    image: SizeImage = None,
    force: Replace = False,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Convert a replay, or a file's history in git.

    The result is a closed recording, or a Pixie file.
    """
    file = file if git else located(file, base_dir)
    if git and (size or parent or image):
        raise typer.BadParameter("--size, --parent and --image are for Pixie files", param_hint="--git")
    with reporting(style, json, file) as report:
        path = _target(output, [file], checkpoints, force)
        if git:
            replay = _history(report, file, track)
        else:
            replay = opened(report, file, size, parent, image, track, closing=True)
        _save(report, replay, path, checkpoints)


@app.command(epilog=example("replay merge hero-1.pxlr hero-2.pxlr -o hero.pxlr"))
def merge(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Recordings of one picture.", readable=False, show_default=False),
    ],
    output: Target,
    checkpoints: Every = None,
    force: Replace = False,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Join recordings as the tracks of one.

    Ops play in the order in which they were drawn.
    """
    from pxl.replay import merger

    files = [located(file, base_dir) for file in files]
    with reporting(style, json, output) as report:
        path = _target(output, files, checkpoints, force)
        replay = merger.merge([opened(report, file, closing=True) for file in files], str(path))
        report.warn(replay.warnings)
        _save(report, replay, path, checkpoints)
