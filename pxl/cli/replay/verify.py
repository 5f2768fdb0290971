"""`pxl replay verify`, `verify-checkpoints` and `benchmark`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pxl.cli.options import Format, FormatOption, Json, Parent, SizeOption
from pxl.cli.output import example
from pxl.cli.replay.options import BaseDir, File, SizeImage, TrackName, opened
from pxl.cli.replay.reporting import reporting
from pxl.diagnostics import counted, json_path
from pxl.replay.findings import Kind
from pxl.replay.folder import located

if TYPE_CHECKING:
    from pxl.semantics.drawing import Pixels

app = typer.Typer()


@app.command(epilog=example("replay verify replay.json --image original.png"))
def verify(
    file: File,
    image: Annotated[
        Path | None, typer.Option(metavar="FILE", readable=False, help="The artwork or source that it should end in.")
    ] = None,
    max_ops: Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop after N ops.")] = None,
    trace: Annotated[bool, typer.Option("--trace", help="Print the canvas's hash after each op.")] = False,
    track: TrackName = None,
    size: SizeOption = None,
    parent: Parent = None,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Check a replay, and the picture that it ends in.

    It is played through, and a recording's hash and claimed figures are checked.
    """
    from pxl.replay import verifier
    from pxl.replay.canvas import picture_hash
    from pxl.services.record.canvas import final_picture

    file, hashes = located(file, base_dir), list[str]()

    def note_hash(number: int, pixels: "Pixels") -> None:
        if report.is_json:
            hashes.append(picture_hash(pixels))
        else:
            print(number, picture_hash(pixels))

    with reporting(style, json, file, valid=False, file=json_path(file)) as report:
        replay = opened(report, file, size, parent, image, track, closing=True)
        expected = final_picture(image, is_recorded=bool(replay.artwork)) if image else None
        played, errors = verifier.verify(replay, expected, max_ops, note_hash if trace else None)
    facts = {
        "file": json_path(file),
        "op": played.ops,
        "ops": len(replay),
        "size": played.size,
        "color_count": played.colors,
        "picture_sha256": played.picture_sha256,
    }
    is_whole = played.ops == len(replay)
    summary = counted(played.ops, "op") + f" of {len(replay):,}" * (not is_whole) + ", {}x{}".format(*played.size)
    summary += ", as it claims" * bool(replay.claims and is_whole) + f", the same as {image}" * bool(image)
    report.verdict(file, errors, facts | ({"trace": hashes} if trace else {}), summary)


@app.command("verify-checkpoints", epilog=example("replay verify-checkpoints hero.pxlr --checkpoints kept.chk"))
def verify_checkpoints(
    file: File,
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="PATH", readable=False, help="The sidecar. [default: FILE.chk]")
    ] = None,
    track: TrackName = None,
    size: SizeOption = None,
    parent: Parent = None,
    image: SizeImage = None,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Compare a replay with a sidecar of hashes.

    The first place where they part is named.
    """
    from pxl.replay.checkpoints import first_parting, read_checkpoints, sidecar_of

    file = located(file, base_dir)
    sidecar = checkpoints or sidecar_of(file)
    with reporting(style, json, file, valid=False, file=json_path(file)) as report:
        replay = opened(report, file, size, parent, image, track)
        marks = read_checkpoints(sidecar)
        parting = first_parting(replay, marks)
    facts = {
        "file": json_path(file),
        "sidecar": json_path(sidecar),
        "ops": len(replay),
        "checkpoint_count": len(marks),
        "last_match": parting.last_match if parting else marks[-1].op,
        "first_mismatch": parting and parting.first_mismatch,
    }
    summary = f"{counted(len(replay), 'op')}, the same at {counted(len(marks), 'checkpoint')}"
    report.verdict(file, [Kind.CHECKPOINT_MISMATCH.error(file, parting.text)] if parting else [], facts, summary)


@app.command(epilog=example("replay benchmark replay.json --runs 10"))
def benchmark(
    file: File,
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="The best of this many runs is given.")] = 5,
    track: TrackName = None,
    size: SizeOption = None,
    parent: Parent = None,
    image: SizeImage = None,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Measure ops a second, to decode and to apply."""
    from pxl.replay.benchmark import best_timing

    file = located(file, base_dir)
    with reporting(style, json, file) as report:
        ops = len(opened(report, file, size, parent, image, track))
        best = best_timing(lambda: opened(None, file, size, parent, image, track), runs)
    facts: dict[str, Any] = {"file": json_path(file), "ops": ops, "runs": runs}
    lines = [f"{file}: {counted(ops, 'op')}, the best of {counted(runs, 'run')}"]
    for stage, seconds in best._asdict().items():
        rate = round(ops / seconds) if seconds else 0
        facts[stage] = {"duration": round(1000 * seconds, 3), "ops_per_second": rate}
        lines.append(f"{stage:<6} {rate:>12,} ops/s {1000 * seconds:>10,.1f} ms")
    report.result(facts, *lines)
