"""The services for bundles: checking the inputs, keeping the secret, and putting results in place once complete."""

import datetime
import filecmp
import json
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pxl.diagnostics import Finding, PxlError, counted, json_path, listed
from pxl.formats.atomic import draft_name, make_folders, remove_if_empty
from pxl.formats.files import errors_located_in, read_text, safe_name, unreadable
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.bundle.builder import Bundler
from pxl.replay.bundle.reader import Summary, extract_bundle, verify_bundle
from pxl.replay.bundle.records import INDEX
from pxl.replay.bundle.reference import json_schema, reference_page
from pxl.replay.bundle.scrubber import Pseudonyms
from pxl.replay.bundle.selection import Consent
from pxl.replay.findings import Kind
from pxl.services.record.inspection import Answer, verdict
from pxl.services.report import Report
from pxl.workspace.discovery import gather, is_inside, is_same_place

_SHORTEST_SECRET = 32


@contextmanager
def _draft_folder_in(folder: Path) -> Iterator[Path]:
    """Give a temporary folder inside `folder`, so that its contents can be renamed into place."""
    # `tempfile` is not used: on Windows, what is moved out of its folders stays closed to other users.
    draft = folder / draft_name()
    new_folders: list[Path] = []
    try:
        make_folders(draft, new_folders)
        yield draft
    except OSError as error:
        raise unreadable(folder, f"cannot write in it: {error.strerror or error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        remove_if_empty(new_folders)


def _is_same(draft: Path, target: Path) -> bool:
    if draft.is_file():
        return target.is_file() and filecmp.cmp(draft, target, shallow=False)
    names = sorted(path.name for path in draft.iterdir())
    has_same_names = target.is_dir() and names == sorted(path.name for path in target.iterdir())
    return has_same_names and all(_is_same(draft / name, target / name) for name in names)


def _put_in_place(moves: dict[Path, Path], force: bool) -> None:
    """Move each draft to its target, unless the target is the same already. Nothing moves if any target is refused."""
    moves = {draft: target for draft, target in moves.items() if not _is_same(draft, target)}
    occupied = {draft: target for draft, target in moves.items() if os.path.lexists(target)}
    for draft, target in occupied.items():
        # A bundle may only replace a bundle, and a file may only replace a file.
        is_same_kind = (target / INDEX).is_file() if draft.is_dir() else target.is_file()
        if not is_same_kind:
            raise unreadable(target, "this is in the way, and was left as it is", "choose another -o")
        if not force:
            advice = "choose another -o, or add --force"
            raise unreadable(target, "this exists with other contents, and was left as it is", advice)
    for draft, target in moves.items():
        if draft.is_dir() and draft in occupied:
            _replace_folder(draft, target)
        else:
            draft.replace(target)


def _replace_folder(draft: Path, target: Path) -> None:
    """Move the old folder aside and the draft into its place, as a folder cannot be renamed over another."""
    old = draft.with_suffix(".old")  # This is in the temporary folder, so it is deleted with that.
    target.rename(old)
    try:
        draft.replace(target)
    except BaseException:
        old.rename(target)
        raise


def _write_new_secret(path: Path) -> None:
    """Write a random secret that only its owner can read. On failure, remove whatever was created."""
    new_folders: list[Path] = []
    with ExitStack() as undo:
        undo.callback(remove_if_empty, new_folders)
        make_folders(path.parent, new_folders)
        path.touch(0o600, exist_ok=False)
        undo.callback(path.unlink)
        path.write_bytes(f"{secrets.token_hex(32)}\n".encode())
        undo.pop_all()  # It succeeded, so nothing is undone.


@dataclass
class Creation:
    output: Path
    project: str
    secret: Path
    consent: Path | None = None
    day: datetime.date | None = None
    vouched: Sequence[Path] = ()
    with_notes: bool = False
    force: bool = False
    warnings: list[Finding] = field(default_factory=list, init=False)
    is_secret_new: bool = field(default=False, init=False)

    def __call__(self, paths: Sequence[Path]) -> Report[Answer]:
        """Make a bundle for each day from the recordings in `paths`."""
        files = self._checked_inputs(paths)
        consent_lines = read_text(self.consent).split("\n") if self.consent else []
        consent = Consent(line.strip() for line in consent_lines if not line.lstrip().startswith("#"))
        pseudonyms = Pseudonyms(self._read_secret())
        vouched = {file for file in files if any(is_same_place(path, file) for path in self.vouched)}
        with _draft_folder_in(self.output) as draft:
            bundler = Bundler(draft, self.project, consent, pseudonyms, vouched, self.day, self.with_notes)
            bundler.add_all(files)
            self.warnings += bundler.warnings
            if non_authors := consent.unmatched():
                self.warnings.append(Kind.UNUSED_CONSENT.warning(self.consent, f"no op is by {listed(non_authors)}"))
            summaries = self._save_bundles(bundler)
        for path, summary in summaries.items():
            self.warnings += _warnings(path, summary)
        facts = {"bundles": [_facts(path, summary) for path, summary in summaries.items()]}
        lines = [f"Saved: {path} ({_in_words(summary)})" for path, summary in summaries.items()]
        return Report(Answer(facts, lines), self.warnings)

    def _checked_inputs(self, paths: Sequence[Path]) -> list[Path]:
        """Return the recordings in `paths`. Raise PxlError for a wrong path, or a private file in the output."""
        findings: list[Finding] = []
        files = [file.path for file in gather(paths, [RECORDING_SUFFIX], findings)]
        if findings:  # No recording may be skipped: it could be the one that shows whose work another copies.
            raise PxlError.of(findings[0])
        for path in self.vouched:
            if not any(is_same_place(path, file) for file in files):
                raise unreadable(path, "--vouch names this, but it is not one of the recordings", "name each file")
        for private in [self.secret, self.consent, *files]:
            if private and is_inside(private, self.output):
                raise unreadable(private, "this is private, and lies in the folder to be shared", "choose another -o")
        return files

    def _save_bundles(self, bundler: Bundler) -> dict[Path, Summary]:
        """Finish each day's bundle, and move them all into the output folder. Return their summaries by path."""
        summaries, moves = {}, {}
        days_with_ops = bundler.writers.keys() | bundler.ops_left_out.keys()
        for day in sorted(days_with_ops):
            target = self.output / f"{safe_name(self.project)}-{day}"
            if writer := bundler.writers.get(day):
                writer.close()
                summary = verify_bundle(writer.folder)
                # Only the user is told how much was left out. The bundle itself must not reveal that.
                summaries[target] = summary._replace(left_out=bundler.ops_left_out[day])
                moves[writer.folder] = target
            elif os.path.lexists(target):  # All the day's ops are left out, but an earlier run made a bundle of it.
                message = "nothing of this day may be shared now"
                self.warnings.append(Kind.STALE_BUNDLE.warning(target, message, "delete this bundle"))
        if not summaries:
            when = f" on {self.day}" if self.day else ""
            if not bundler.ops_left_out:
                raise PxlError(f"these recordings hold no op{when}")
            raise PxlError(f"there is nothing to share: every recording{when} is left out")
        _put_in_place(moves, self.force)
        return summaries

    def _read_secret(self) -> bytes:
        """Return the secret, after making its file if there is none."""
        if not os.path.lexists(self.secret):
            try:
                _write_new_secret(self.secret)
            except OSError as error:
                raise unreadable(self.secret, f"cannot write it: {error.strerror}") from None
            self.is_secret_new = True
        # It is read as text, so that an editor's line end or byte order mark changes nobody's pseudonym.
        secret = read_text(self.secret).strip().encode("utf-8", "surrogateescape")
        if len(secret) < _SHORTEST_SECRET:
            message = f"this secret has under {_SHORTEST_SECRET} characters, so it could be guessed"
            raise unreadable(self.secret, message, "name a file that does not exist, and pxl makes one")
        return secret


def _warnings(path: Path, summary: Summary) -> list[Finding]:
    message = "it is made from a recording that was not closed, so the day may have more ops"
    return [] if summary.closed else [Kind.NOT_CLOSED.warning(path, message)]


def _facts(path: Path, summary: Summary) -> dict[str, Any]:
    return {"bundle": json_path(path)} | summary._asdict() | {"day": summary.day.isoformat()}


def _in_words(summary: Summary) -> str:
    text = f"{counted(summary.ops, 'op')} by {counted(summary.author_count, 'author')}"
    text += f" in {counted(summary.recording_count, 'recording')}"
    return f"{text}, {counted(summary.left_out, 'op')} left out" if summary.left_out else text


def verify(bundle: Path) -> Report[Answer]:
    summary = verify_bundle(bundle)
    return verdict(bundle, _warnings(bundle, summary), _facts(bundle, summary), _in_words(summary))


def schema(as_json: bool) -> str:
    """Return the JSON Schema, or else the reference page."""
    return f"{json.dumps(json_schema(), indent=2)}\n" if as_json else reference_page()


def extract(bundle: Path, output: Path, force: bool) -> Report[Answer]:
    """Verify a bundle, and write its recordings into `output`. Nothing is written if it is damaged."""
    if is_inside(output, bundle):
        raise unreadable(output, "this lies in the bundle, which is left as it is", "choose another -o")
    with _draft_folder_in(output) as draft:
        with errors_located_in(bundle):
            extract_bundle(bundle, draft)
        moves = {recording: output / recording.name for recording in sorted(draft.iterdir(), key=str)}
        _put_in_place(moves, force)
    facts = {"bundle": json_path(bundle), "recordings": list(map(json_path, moves.values()))}
    return Report(Answer(facts, [f"Saved: {path}" for path in moves.values()]))
