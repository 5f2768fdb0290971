"""The edit service, which the command, the studio, the language server and MCP all call."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import PxlError, json_path, quoted
from pxl.semantics.palette import Relationship
from pxl.semantics.relations import fails
from pxl.services.edit import edits as ops
from pxl.services.edit import settings
from pxl.services.edit.draft import PICTURES, Changed, Draft
from pxl.services.edit.parts import give_to_part
from pxl.services.edit.proof import check_no_worse, check_pixels, snapshot
from pxl.services.edit.targets import ImageTarget, Scope, SourceTarget
from pxl.services.report import Report
from pxl.workspace.discovery import is_label_file, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

Texts = dict[Path, str]  # The new text of each file that changes.


class Edited(NamedTuple):
    texts: Texts
    pixels: list[Changed]


def edit(
    workspace: Workspace,
    path: Path,
    edits: Sequence[ops.Edit | ops.NameOutlined],
    *,
    sprite: str | None = None,
    kinds: Sequence[str] = (*PICTURES, "animation", "palette"),
    also: Sequence[Path] = (),
    options: ImageOptions | None = None,
) -> Report[Edited]:
    """Make all the edits, in order, or none. Nothing is written.

    `sprite` names the picture, frame or palette that is meant. If several objects have that name, `kinds` ranks them.
    `also` lists more images of the same character, and source files that use this one from outside its project.
    """
    report = Report(Edited({}, []), is_one_whole=True)
    with drafting(workspace, path, report) as draft:
        workspace.checked_config(path)  # This raises an error if the project's settings are faulty.
        other_sources = [file for file in also if is_source(file)]
        other_images = [file for file in also if not is_source(file)]
        if is_source(path) and not is_label_file(path):
            draft.gather([path, *other_sources])
            _apply_all(edits, SourceTarget(draft, path, sprite, kinds))
        else:
            target = ImageTarget(draft, [path, *other_images], sprite, options or ImageOptions())
            draft.gather([target.labels.path, *other_sources])
            _apply_all(edits, target)
            target.labels.finish(named_parts=[edit.part for edit in edits if isinstance(edit, ops.Pointing)])
    return report


def differences(workspace: Workspace, texts: Texts) -> dict[Path, list[str]]:
    """Return the lines of a unified diff for each file, against what it holds now."""
    diffs = {}
    for path, text in texts.items():
        old = workspace.files.text(path) if workspace.files.is_file(path) else ""
        name = json_path(path)
        diffs[path] = list(unified_diff(old.split("\n"), text.split("\n"), name, name, n=0, lineterm=""))
    return diffs


@contextmanager
def drafting(workspace: Workspace, path: Path, report: Report[Edited]) -> Iterator[Draft]:
    """Yield a new draft. After the block, put its changes into the report, or else the error that the block raised."""
    workspace.refresh()
    draft = Draft(workspace)
    with report.catching(path):
        yield draft
        report.outputs = draft.outputs()
        report.remarks = list(dict.fromkeys(draft.remarks))
        report.data = Edited({output.path: draft.texts[output.path] for output in report.outputs}, draft.changed)


def _apply_all(edits: Sequence[ops.Edit | ops.NameOutlined], target: SourceTarget | ImageTarget) -> None:
    """Make each edit, and prove that it broke nothing."""
    draft = target.draft
    before = snapshot(draft)
    for edit in edits:
        if isinstance(edit, ops.Pointing):
            _edit_pixels(edit, target)
        else:
            _edit_token(edit, target)
        after = snapshot(draft)
        check_no_worse(before, after)
        if isinstance(edit, ops.Rename):
            check_pixels(draft, before, after, allow_transformed=False)
        elif not isinstance(edit, ops.SetColor):  # A new colour is meant to change pixels.
            # The other edits change what pixels mean and keep their colours, but that may change how a sprite scales.
            check_pixels(draft, before, after, allow_transformed=True)
        before = after


def _edit_pixels(edit: ops.Pointing, target: SourceTarget | ImageTarget) -> None:
    sprite, origin = target.sprite_at(edit.point)
    scope = target.scope(sprite)
    before = _Failures.of(scope)
    heirs = give_to_part(scope, edit, sprite, origin)  # For each old token, this has the token that took its pixels.
    _mend_relationships(scope, before, heirs)
    gone = [token for token in heirs if token not in scope.tokens.palette.colors]
    settings.warn_of_lost_tokens(target.draft, target.files, gone)


def _edit_token(edit: ops.Edit, target: SourceTarget | ImageTarget) -> None:
    draft = target.draft
    scope = target.scope(pointed_at=None)
    tokens = scope.tokens
    match edit:
        case ops.Rename(token, to):
            renamed = tokens.rename_all({token: to})  # The token's computed shades are renamed with it.
            for old, new in renamed.items():
                settings.rename_token(draft, target.files, old, new)
            settings.warn_of_split_part(draft, target.files, token, tokens.palette)
        case ops.SetRole(token, role):
            tokens.set_role(token, role)
            tokens.warn_of_overrides("roles", token)
        case ops.SetColor(token, color) if isinstance(target, ImageTarget):
            advice = f"run pxl recolor with --set {quoted(f'{token}={color}')}"
            raise PxlError("an image keeps its own colours, so its palette cannot change them", advice)
        case ops.SetColor(token, color):
            tokens.set_color(token, color)
        case ops.SetParent(token, parent):
            tokens.set_parent(token, parent)
            tokens.warn_of_overrides("relationships", token)
        case ops.Relate(token, kind, other, match, optional):
            tokens.relate(Relationship(token, kind, other, match, optional))
            tokens.warn_of_overrides("relationships", token)
        case ops.Unrelate(token, kind, other):
            tokens.unrelate(token, kind, other)
        case ops.Merge(token, into):
            before = _Failures.of(scope)
            tokens.merge(token, into)
            _mend_relationships(scope, before, heirs={})
            settings.refuse_merge_if_named(draft, target.files, token)


class _Failures(NamedTuple):
    """The relationships between tokens that fail in some sprite, at one moment of an edit."""

    links: list[Relationship]
    rename_count: int  # The length that `Draft.renames` had at that moment.

    @classmethod
    def of(cls, scope: Scope) -> "_Failures":
        links = []
        for drawing in scope.drawings():
            links += [link for link in drawing.relationships if not link.of_region and fails(drawing, link)]
        return cls(list(dict.fromkeys(links)), len(scope.tokens.draft.renames))


def _mend_relationships(scope: Scope, before: _Failures, heirs: Mapping[str, str]) -> None:
    """Point each newly failing relationship at the token that took its target's pixels. If it still fails, drop it."""
    draft = scope.tokens.draft
    failed_before = set()
    for link in before.links:
        subject = draft.current_name(link.subject, since=before.rename_count)
        target = draft.current_name(link.target, since=before.rename_count)
        failed_before.add((subject, link.type, target))
    for link in _Failures.of(scope).links:
        if (link.subject, link.type, link.target) in failed_before:
            continue
        mended = link._replace(target=heirs.get(link.target, link.target))
        names_itself = mended.target == link.subject
        holds = not names_itself and not any(fails(drawing, mended) for drawing in scope.drawings())
        scope.tokens.replace_link(link, mended if holds else None)
        outcome = f"now names {quoted(mended.target)}" if holds else "was dropped"
        draft.note(f"{link} no longer held, and {outcome}")
