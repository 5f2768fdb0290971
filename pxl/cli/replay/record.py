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
from pxl.cli.options import FormatOption, Json, wants_json
from pxl.cli.output import example, print_json, remark, say
from pxl.cli.replay.options import BaseDir
from pxl.diagnostics import counted, json_path

if TYPE_CHECKING:
    from pxl.services.record.record import News, Track

app = typer.Typer()


@contextmanager
def _stopping_on_signals(stop: Event) -> Iterator[None]:
    """On a signal such as Ctrl-C, set `stop` instead of raising, which could cut short the recording of a save."""
    signals = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    old_handlers = {}
    for number in signals:
        is_under_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            old_handlers[number] = signal.signal(number, lambda *_: stop.set())
    try:
        yield
    finally:
        for number, handler in old_handlers.items():
            signal.signal(number, handler)


def _print_news(news: "News", track: "Track", folder: Path, as_json: bool) -> None:
    from pxl.services.record.record import Closed, Recorded, Trouble, Watching

    match news:
        case Trouble(text):
            remark(f"warning: {text}")
        case Watching(files) if as_json:
            path_facts = {"files": list(map(json_path, files)), "folder": json_path(folder)}
            author_facts = {"author": track.author, "address": track.address, "shared": track.is_shared}
            print_json({"event": "watching", **path_facts, **author_facts})
        case Watching(files):
            what = str(files[0]) if len(files) == 1 else counted(len(files), "file")
            author = f"{track.author} <{track.address}>" if track.address else f"{track.author}"
            if track.is_shared:
                author += ", shared,"
            for file in files:
                if not file.exists():
                    remark(f"{file} is not there yet. Its first save will be recorded.")
            remark(f"Recording {what} as {author} into {folder}. Ctrl-C stops.")
        case Recorded(file, output) | Closed(file, output) if as_json:
            event = "recorded" if isinstance(news, Recorded) else "closed"
            fields = news._asdict() | {"file": json_path(file), "output": json_path(output)}
            print_json({"event": event} | fields)
        case Recorded(file, output, op):
            say(f"{file}: op {op:,}" + (f", in {output}" if op == 1 else ""))  # The recording is named only once.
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
    style: FormatOption = "text",
    json: Json = False,
) -> None:
    """Record every save, while you draw in any editor."""
    from pxl.services.record.folder import replay_folder
    from pxl.services.record.record import Closed, Recorder, author_track

    if author is not None and not author.strip():
        raise typer.BadParameter("the name is empty", param_hint="--author")
    folder = replay_folder(base_dir)
    track = author_track(author, share, paths[0])
    kinds_of_news: set[type] = set()

    def notify(news: "News") -> None:
        kinds_of_news.add(type(news))
        _print_news(news, track, folder, wants_json(style, json))

    recorder = Recorder(paths, folder, track, notify)
    with _stopping_on_signals(recorder.stop):
        errors = recorder.run()
    for error in errors:
        complain(error)
    has_saved_recording = Closed in kinds_of_news
    if not errors and not has_saved_recording:
        remark("No save changed a pixel, so there is no recording.")
    raise typer.Exit(bool(errors))
