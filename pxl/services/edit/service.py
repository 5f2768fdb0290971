"""The edit service, which the command, the studio, the language server and MCP all call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import unified_diff
from functools import partial
from pathlib import Path

from pxl.diagnostics import PxlError, Remark, did_you_mean, json_path, listed, quoted
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relationship
from pxl.semantics.relations import Status, judge
from pxl.services.edit import edits as ops
from pxl.services.edit.artwork import ArtworkFrames
from pxl.services.edit.draft import PICTURES, Draft, Object
from pxl.services.edit.frames import Frames, SpriteFrames, sprite_with_shapes
from pxl.services.edit.parts import name_piece
from pxl.services.edit.proof import check_no_worse, check_pixels, snapshot
from pxl.services.edit.tokens import TokenEditor
from pxl.services.report import Report
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

Texts = dict[Path, str]  # The new text of each file that changes.


def edit(
    workspace: Workspace,
    path: Path,
    edits: Sequence[ops.Edit],
    *,
    sprite: str | None = None,
    kinds: Sequence[str] = (*PICTURES, "animation", "palette"),
    also: Sequence[Path] = (),
    options: ImageOptions | None = None,
) -> Report[Texts]:
    """Make all the edits, in order, or none. Nothing is written.

    `sprite` names the picture, frame or palette that is meant; where several have the name, the earliest of `kinds`.
    `also` are more frames of an image's character, or source files that draw on this one and lie where they would not
    be sought.
    """
    report = Report[Texts]({}, is_one_whole=True)
    with drafting(workspace, path, report) as draft:
        workspace.sound_config(path)
        images = None
        if is_source(path):
            draft.gather([path, *filter(is_source, also)])
        else:
            images = ArtworkFrames(
                draft, [path, *(one for one in also if not is_source(one))], options or ImageOptions(), sprite
            )
            draft.gather([images.palette.path, *filter(is_source, also)])
        before = snapshot(draft)
        for one in edits:
            _apply(one, *_subjects(draft, path, sprite, kinds, images, isinstance(one, ops.NamePiece)))
            after = snapshot(draft)
            check_no_worse(before, after)
            if not isinstance(one, ops.SetColor):
                draft.remarks += check_pixels(before, after, may_follow=not isinstance(one, ops.Rename))
            before = after
        if images:
            images.save_marks()
        _note_settings(draft, path)
    return report


def _note_settings(draft: Draft, path: Path) -> None:
    """A setting may name the tokens of many palettes at once, so it is not changed with one of them."""
    config, gone = draft.saved.config(path), [old for names in draft.renames for old in names]
    if named := [old for old in gone if draft.renamed(old, 0) != old and old in config.named_tokens]:
        draft.remarks.append(Remark(f"{config.source.name} still names {listed(named)}", "warning"))


def differences(workspace: Workspace, texts: Texts) -> dict[Path, list[str]]:
    """The lines of a unified diff for each file, against what it holds now."""
    found = {}
    for path, text in texts.items():
        old = workspace.files.text(path) if workspace.files.is_file(path) else ""
        name = json_path(path)
        found[path] = list(unified_diff(old.split("\n"), text.split("\n"), name, name, n=0, lineterm=""))
    return found


@contextmanager
def drafting(workspace: Workspace, path: Path, report: Report[Texts]) -> Iterator[Draft]:
    """The report gets the draft's changes, or else the error that ended the block."""
    workspace.refresh()
    draft = Draft(workspace)
    try:
        yield draft
        report.outputs, report.remarks = draft.outputs(), list(dict.fromkeys(draft.remarks))
        report.data = {output.path: draft.texts[output.path] for output in report.outputs}
    except PxlError as error:
        report.fail(error, path)


def chosen_object(draft: Draft, path: Path, name: str | None, kinds: Sequence[str]) -> Object:
    """The object of this name, or the first. Where several have the name, the earlier kind counts."""
    objects = [one for one in draft.objects([path]) if one.kind in kinds]
    if named := [one for one in objects if name in (None, one.name)]:
        return named[0] if name is None else min(named, key=lambda one: kinds.index(one.kind))
    if name in (document := draft.module(path).document).lost and document.findings:
        raise PxlError.of(document.findings[0])
    names = list(dict.fromkeys(one.name for one in objects))
    advice = did_you_mean(name or "", names) or (f"there are {listed(names)}" if names else None)
    raise PxlError(f"there is no sprite {quoted(name) if name else 'in this file'}", advice, rule="unknown_reference")


def _subjects(
    draft: Draft, path: Path, name: str | None, kinds: Sequence[str], images: ArtworkFrames | None, points: bool
) -> tuple[TokenEditor, Frames]:
    if images:
        return TokenEditor(draft, [images.palette]), images
    chosen = None
    if points:
        chosen = sprite_with_shapes(draft, chosen_object(draft, path, name, PICTURES))
    elif name is not None:
        chosen = chosen_object(draft, path, name, kinds)
    objects = [chosen] if chosen else draft.objects([path])
    if (
        chosen
        and chosen.kind == "sprite"
        and (named := [one for one in draft.made_from(chosen) if one.kind == "palette"])
    ):
        objects = named  # And not that of its source too.
    palettes = list(dict.fromkeys(palette for one in objects for palette in draft.palettes_of(one)))
    sprite = chosen if chosen and chosen.kind == "sprite" and not points else None
    return TokenEditor(draft, palettes, sprite), SpriteFrames(draft, palettes, chosen)


def _apply(edit: ops.Edit, tokens: TokenEditor, frames: Frames) -> None:
    match edit:
        case ops.Rename(token, to):
            tokens.rename(token, to)
        case ops.SetRole(token, role):
            tokens.set_role(token, role)
            tokens.note_overrides("roles", token)
        case ops.SetColor(token, color) if isinstance(frames, ArtworkFrames):
            advice = f"run pxl recolor with --set {quoted(f'{token}={color}')}"
            raise PxlError("an image keeps its own colours, so its palette cannot change them", advice)
        case ops.SetColor(token, color):
            tokens.set_color(token, color)
        case ops.SetParent(token, parent):
            tokens.set_parent(token, parent)
            tokens.note_overrides("relationships", token)
        case ops.Relate(token, kind, target, match, optional):
            tokens.relate(Relationship(token, kind, target, match, optional))
            tokens.note_overrides("relationships", token)
        case ops.Unrelate(token, kind, target):
            tokens.unrelate(token, kind, target)
        case ops.Merge(token, into):
            with _keeping_relationships(tokens, frames):
                tokens.merge(token, into)
        case ops.NamePiece():
            with _keeping_relationships(tokens, frames) as heirs:
                heirs |= name_piece(tokens, frames, edit)


@contextmanager
def _keeping_relationships(tokens: TokenEditor, frames: Frames) -> Iterator[dict[str, str]]:
    """A relationship that the block breaks is turned to the token that took its target's pixels, or else dropped."""
    draft, since, heirs = tokens.draft, len(tokens.draft.renames), dict[str, str]()
    before = _failing(frames)
    yield heirs
    known = {(draft.renamed(link.subject, since), link.type, draft.renamed(link.target, since)) for link in before}
    for link in _failing(frames):
        if (link.subject, link.type, link.target) in known:
            continue
        turned = link._replace(target=heirs.get(link.target, link.target))
        holds = turned.target != link.subject and not any(_fails(drawing, turned) for drawing in frames.drawings())
        tokens.change_links(link.subject, partial(_replaced, link, [turned] if holds else []))
        draft.note(f"{link} no longer held, and " + (f"now names {quoted(turned.target)}" if holds else "was dropped"))


def _replaced(old: Relationship, new: list[Relationship], links: Sequence[Relationship]) -> list[Relationship]:
    return [link for link in links if str(link) != str(old)] + new


def _fails(drawing: Drawing, link: Relationship) -> bool:
    return judge(drawing, link).status in (Status.BROKEN, Status.MISSING_PARTNER)


def _failing(frames: Frames) -> list[Relationship]:
    links = ((drawing, link) for drawing in frames.drawings() for link in drawing.relationships if not link.of_region)
    return list(dict.fromkeys(link for drawing, link in links if _fails(drawing, link)))
