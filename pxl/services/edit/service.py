"""The edit service, which the command, the studio, the language server and MCP all call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import unified_diff
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Point, PxlError, did_you_mean, json_path, listed, quoted
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.semantics.palette import Relationship
from pxl.semantics.relations import fails
from pxl.services.edit import edits as ops
from pxl.services.edit.draft import PICTURES, Changed, Draft, Object
from pxl.services.edit.frames import Frames, frame_at, image_frames, source_frames, sprite_with_shapes
from pxl.services.edit.label_draft import LabelDraft, joined_character
from pxl.services.edit.parts import name_pixels
from pxl.services.edit.proof import check_no_worse, check_pixels, snapshot
from pxl.services.edit.settings import check_unnamed, follow_rename, keep_cutting, note_parted, note_renamed
from pxl.services.edit.tokens import TokenEditor
from pxl.services.report import Report
from pxl.workspace.discovery import is_label_file, is_source, walk
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.label_files import identity
from pxl.workspace.workspace import Workspace

Texts = dict[Path, str]  # The new text of each file that changes.


class Edited(NamedTuple):
    texts: Texts
    pixels: list[Changed]


def edit(
    workspace: Workspace,
    path: Path,
    edits: Sequence[ops.Edit],
    *,
    sprite: str | None = None,
    kinds: Sequence[str] = (*PICTURES, "animation", "palette"),
    also: Sequence[Path] = (),
    options: ImageOptions | None = None,
) -> Report[Edited]:
    """Make all the edits, in order, or none. Nothing is written.

    `sprite` names the picture, frame or palette that is meant; where several have the name, the earliest of `kinds`.
    `also` are more frames of an image's character, or source files that draw on this one and lie where they would not
    be sought.
    """
    report = Report(Edited({}, []), is_one_whole=True)
    with drafting(workspace, path, report) as draft:
        workspace.checked_config(path)
        sources = [file for file in also if is_source(file)]
        if is_source(path) and not is_label_file(path):
            draft.gather([path, *sources])
            _apply_all(draft, edits, _SourceTarget(draft, path, sprite, kinds))
        else:
            target = _ImageTarget(draft, [path, *(file for file in also if file not in sources)], sprite, options)
            draft.gather([target.labels.path, *sources])
            _apply_all(draft, edits, target)
            target.labels.confirm([edit.part for edit in edits if isinstance(edit, ops.NamePiece | ops.PaintPart)])
            target.labels.shrink()
    return report


class _SourceTarget:
    """What the edits of a source file are about."""

    def __init__(self, draft: Draft, path: Path, name: str | None, kinds: Sequence[str]) -> None:
        self._draft, self._path, self._name, self._kinds = draft, path, name, kinds

    @property
    def files(self) -> list[Path]:
        """Those whose tokens the edits may rename."""
        return [self._path, *self._draft.texts]

    def pointed_at(self, point: Point) -> tuple[Object, Point]:
        return sprite_with_shapes(self._draft, chosen_object(self._draft, self._path, self._name, PICTURES)), (0, 0)

    def subjects(self, pointed: Object | None) -> tuple[TokenEditor, Frames]:
        draft, chosen = self._draft, pointed
        if not pointed and self._name is not None:
            chosen = chosen_object(draft, self._path, self._name, self._kinds)
        objects = [chosen] if chosen else draft.objects([self._path])
        is_sprite = chosen is not None and chosen.kind == "sprite"
        if chosen and is_sprite:
            # A sprite that names a palette is about that one, and not about its source's too.
            objects = [one for one in draft.made_from(chosen) if one.kind == "palette"] or objects
        palettes = list(dict.fromkeys(palette for one in objects for palette in draft.palettes_of(one)))
        overriding_sprite = chosen if is_sprite and not pointed else None
        return TokenEditor(draft, palettes, overriding_sprite), source_frames(draft, palettes)


class _ImageTarget:
    """What the edits of an image are about: its character's label file, with a sprite for every frame."""

    def __init__(self, draft: Draft, paths: Sequence[Path], name: str | None, options: ImageOptions | None) -> None:
        options = options or ImageOptions()
        character = joined_character(draft.saved, paths, options)
        self._draft, self._name = draft, name
        self._path = character.images[0] if is_label_file(paths[0]) else paths[0]
        self.labels = LabelDraft(draft, character, options)
        self.labels.write(every_frame=True)
        self.files = list(dict.fromkeys(frame.path for frame in self.labels.frames))
        keep_cutting(draft, character.images, options)
        if not character.label_file:
            draft.note(f"{self.labels.path} now says what the pixels of {listed(character.images, 3)} mean")

    def pointed_at(self, point: Point) -> tuple[Object, Point]:
        return frame_at(self.labels, self._path, self._name, point)

    def subjects(self, pointed: Object | None) -> tuple[TokenEditor, Frames]:
        palette = self._draft.made_from(self.labels.labels)[0]
        is_shared = palette.path != self.labels.path and self._has_other_users(palette)
        return TokenEditor(self._draft, [palette]), image_frames(self._draft, self.labels, is_palette_shared=is_shared)

    def _has_other_users(self, palette: Object) -> bool:
        """Whether other art may draw with a palette file. Outside a project, that cannot be known."""
        draft, workspace = self._draft, self._draft.workspace
        config = workspace.config(self._path)
        setting = config.artwork(self._path).get("palette")
        if not (config.root and setting) or set(draft.paths) != {palette.path, self.labels.path}:
            return True
        images = walk(config.root, IMAGE_SUFFIXES, [], workspace.is_output, workspace.files)
        own = set(map(identity, self.files))
        others = [image for image in images if identity(image) not in own]
        has_sprites = any(one.kind != "palette" for one in draft.objects([palette.path]))
        return has_sprites or any(config.artwork(image).get("palette") == setting for image in others)


def _apply_all(draft: Draft, edits: Sequence[ops.Edit], target: _SourceTarget | _ImageTarget) -> None:
    before = snapshot(draft)
    for edit in edits:
        _apply(edit, target)
        after = snapshot(draft)
        check_no_worse(before, after)
        if not isinstance(edit, ops.SetColor):
            draft.remarks += check_pixels(before, after, may_follow=not isinstance(edit, ops.Rename))
        before = after


def differences(workspace: Workspace, texts: Texts) -> dict[Path, list[str]]:
    """The lines of a unified diff for each file, against what it holds now."""
    found = {}
    for path, text in texts.items():
        old = workspace.files.text(path) if workspace.files.is_file(path) else ""
        name = json_path(path)
        found[path] = list(unified_diff(old.split("\n"), text.split("\n"), name, name, n=0, lineterm=""))
    return found


@contextmanager
def drafting(workspace: Workspace, path: Path, report: Report[Edited]) -> Iterator[Draft]:
    """The report gets the draft's changes, or else the error that ended the block."""
    workspace.refresh()
    draft = Draft(workspace)
    try:
        yield draft
        report.outputs, report.remarks = draft.outputs(), list(dict.fromkeys(draft.remarks))
        report.data = Edited({output.path: draft.texts[output.path] for output in report.outputs}, draft.changed)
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


def _apply(edit: ops.Edit, target: _SourceTarget | _ImageTarget) -> None:
    if isinstance(edit, ops.NamePiece | ops.PaintPart):
        x, y = (edit.x, edit.y) if isinstance(edit, ops.NamePiece) else edit.places[0][:2]
        sprite, origin = target.pointed_at((x, y))
        tokens, frames = target.subjects(sprite)
        with _keeping_relationships(tokens, frames) as heirs:
            heirs |= name_pixels(tokens, frames, edit, sprite, origin)
        left = tokens.draft.palette(tokens.palettes[0]).colors
        note_renamed(tokens.draft, target.files, [name for name in heirs if name not in left])
        return
    tokens, frames = target.subjects(None)
    match edit:
        case ops.Rename(token, to):
            since = len(tokens.draft.renames)
            tokens.rename_all({token: to})
            for old, new in (pair for names in tokens.draft.renames[since:] for pair in names.items()):
                follow_rename(tokens.draft, target.files, old, new)
            note_parted(tokens.draft, target.files, token, tokens.draft.palette(tokens.palettes[0]))
        case ops.SetRole(token, role):
            tokens.set_role(token, role)
            tokens.note_overrides("roles", token)
        case ops.SetColor(token, color) if isinstance(target, _ImageTarget):
            advice = f"run pxl recolor with --set {quoted(f'{token}={color}')}"
            raise PxlError("an image keeps its own colours, so its palette cannot change them", advice)
        case ops.SetColor(token, color):
            tokens.set_color(token, color)
        case ops.SetParent(token, parent):
            tokens.set_parent(token, parent)
            tokens.note_overrides("relationships", token)
        case ops.Relate(token, kind, other, match, optional):
            tokens.relate(Relationship(token, kind, other, match, optional))
            tokens.note_overrides("relationships", token)
        case ops.Unrelate(token, kind, other):
            tokens.unrelate(token, kind, other)
        case ops.Merge(token, into):
            with _keeping_relationships(tokens, frames):
                tokens.merge(token, into)
            check_unnamed(tokens.draft, target.files, token)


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
        holds = turned.target != link.subject and not any(fails(drawing, turned) for drawing in frames.drawings())
        tokens.change_links(link.subject, partial(_replaced, link, [turned] if holds else []))
        draft.note(f"{link} no longer held, and " + (f"now names {quoted(turned.target)}" if holds else "was dropped"))


def _replaced(old: Relationship, new: list[Relationship], links: Sequence[Relationship]) -> list[Relationship]:
    return [link for link in links if str(link) != str(old)] + new


def _failing(frames: Frames) -> list[Relationship]:
    links = ((drawing, link) for drawing in frames.drawings() for link in drawing.relationships if not link.of_region)
    return list(dict.fromkeys(link for drawing, link in links if fails(drawing, link)))
