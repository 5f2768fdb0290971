"""`pxl replay record`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli.findings import complain
from pxl.cli.options import Format, FormatOption, Json, wants_json
from pxl.cli.output import example, print_json, remark, say
from pxl.cli.replay.options import BaseDir
from pxl.diagnostics import counted, json_path

if TYPE_CHECKING:
    from pxl.replay.model import Track
    from pxl.services.record.record import News

app = typer.Typer()


@contextmanager
def _stopping_on_signals(stop: Event) -> Iterator[None]:
    """Not by an exception, which could part a save in the middle. `nohup` keeps its effect."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    heeded = [one for one in numbers if one.name != "SIGHUP" or signal.getsignal(one) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _print_news(news: "News", track: "Track", folder: Path, as_json: bool) -> None:
    from pxl.services.record.record import Closed, Recorded, Trouble, Watching

    match news:
        case Trouble(text):
            remark(f"warning: {text}")
        case Watching(files) if as_json:
            who = {"author": track.author, "address": track.address, "shared": track.is_shared}
            print_json({"event": "watching", "files": list(map(json_path, files)), "folder": json_path(folder)} | who)
        case Watching(files):
            what = str(files[0]) if len(files) == 1 else counted(len(files), "file")
            who_is = f"{track.author}" + f" <{track.address}>" * bool(track.address) + ", shared," * track.is_shared
            for missing in (file for file in files if not file.exists()):
                remark(f"{missing} is not there yet. Its first save will be recorded.")
            remark(f"Recording {what} as {who_is} into {folder}. Ctrl-C stops.")
        case Recorded(file, output) | Closed(file, output) if as_json:
            event = "recorded" if isinstance(news, Recorded) else "closed"
            print_json({"event": event} | news._asdict() | {"file": json_path(file), "output": json_path(output)})
        case Recorded(file, output, op):
            say(f"{file}: op {op:,}" + f", in {output}" * (op == 1))
        case Closed(_, output, ops):
            say(f"Saved: {output} ({counted(ops, 'op')})")
    sys.stdout.flush()


@app.command(epilog=example("replay record hero.aseprite", "replay record art/ --author inker --base-dir replays"))
def record(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="Artwork, source, or folders of them.", readable=False, show_default=False
        ),
    ],
    author: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who is drawing. [default: as in git, else your login]")
    ] = None,
    share: Annotated[bool, typer.Option("--share", help="Allow this work to go into bundles.")] = False,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Record every save, while you draw in any editor."""
    from pxl.replay.folder import replay_folder
    from pxl.services.record.record import Closed, Recorder, author_track

    if author is not None and not author.strip():
        raise typer.BadParameter("the name is empty", param_hint="--author")
    folder, track, kinds = replay_folder(base_dir), author_track(author, share, paths[0]), set[type]()

    def tell(news: "News") -> None:
        kinds.add(type(news))
        _print_news(news, track, folder, wants_json(style, json))

    recorder = Recorder(paths, folder, track, tell)
    with _stopping_on_signals(recorder.stop):
        losses = recorder.run()
    for loss in losses:
        complain(loss)
    if not losses and Closed not in kinds:
        remark("No save changed a pixel, so there is no recording.")
    raise typer.Exit(bool(losses))
