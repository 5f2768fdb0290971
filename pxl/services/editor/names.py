"""The token or the object that is named at an offset: where it is defined and used, and renaming it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import PxlError, Span, quoted
from pxl.language.nodes import text_of
from pxl.language.references import Name, definitions, uses
from pxl.language.scalars import string_value
from pxl.resolve.module import Found
from pxl.semantics.palette import Palette
from pxl.services.edit.draft import Draft, Object
from pxl.services.edit.edits import Rename
from pxl.services.edit.proof import check_no_worse, snapshot
from pxl.services.edit.service import Edited, drafting, edit
from pxl.services.editor.findings import neighbors
from pxl.services.report import Report
from pxl.workspace.discovery import is_source
from pxl.workspace.workspace import Workspace


class TokenUse(NamedTuple):
    name: str
    span: Span
    owner: Object  # The object in which it is written.
    palette: Palette | None  # The one that defines it.


class ObjectUse(NamedTuple):
    name: str
    span: Span
    group: str  # "palette", "picture", "animation" or "state-rules".
    target: Found


def use_at(workspace: Workspace, path: Path, offset: int) -> TokenUse | ObjectUse | None:
    draft = Draft(workspace)
    draft.paths = [draft.spelt(path)]
    module = draft.module(path)
    for name in definitions(module.document):
        if name.text and name.span.start <= offset < name.span.end:
            return ObjectUse(name.text, _name_span(name, name.text), name.kind, Found(module, name.text))
    for name in uses(module.document):
        if name.span.start <= offset < name.span.end and (target := module.definition(name)):
            return ObjectUse(target.name, _name_span(name, target.name), _group(name), target)
    for owner in (one for one in draft.objects() if draft.node(one).start <= offset < draft.node(one).end):
        for mention in draft.mentions(owner):
            if mention.span.start <= offset <= mention.span.end and mention.token not in ("*", "_"):
                palettes = (palette_of(draft, one) for one in draft.palettes_of(owner))
                palette = next((one for one in palettes if mention.token in one.colors), None)
                return TokenUse(mention.token, mention.name_span, owner, palette)
    return None


def palette_of(draft: Draft, one: Object) -> Palette:
    """Also of a sprite that cannot be drawn."""
    return draft.palette(one) if one.kind == "palette" else draft.module(one.path).drawn(one.name).palette


def definition(use: TokenUse | ObjectUse) -> Span | None:
    """None for a built-in palette's token, and for one that nothing defines."""
    if isinstance(use, ObjectUse):
        span: Span | None = use.target.module.document.defined(use.group)[use.name].span
    else:
        span = use.palette.color_spans.get(use.name) if use.palette else None
    return span if span and not span.source.name.startswith("@") else None


def references(workspace: Workspace, use: TokenUse | ObjectUse, folders: Sequence[Path]) -> list[Span]:
    """With the definition. `folders` are the editor's, in which files that are in no project are sought."""
    draft, path = Draft(workspace), Path(use.span.source.name)
    draft.gather([path, *_linked(workspace, path, folders)])
    if isinstance(use, TokenUse):
        owners = draft.sharing(draft.palettes_of(use.owner), use.name) or [use.owner]
        spans = [one.name_span for owner in owners for one in draft.mentions(owner) if one.token == use.name]
    else:
        spans = [_name_span(name, use.name) for name in _names_of(draft, use)]
    return list({(span.source.name, span.start): span for span in spans}.values())


def rename(workspace: Workspace, use: TokenUse | ObjectUse, new: str, folders: Sequence[Path]) -> Report[Edited]:
    path = Path(use.span.source.name)
    also = _linked(workspace, path, folders)
    if isinstance(use, TokenUse):
        return edit(workspace, path, [Rename(use.name, new)], sprite=use.owner.name, kinds=[use.owner.kind], also=also)
    report = Report(Edited({}, []), is_one_whole=True)
    with drafting(workspace, path, report) as draft:
        workspace.sound_config(path)
        draft.gather([path, *also])
        _rename_object(draft, use, new)
    return report


def _rename_object(draft: Draft, use: ObjectUse, new: str) -> None:
    home = use.target.module
    if not is_source(home.path):
        raise PxlError(f"{quoted(use.name)} is named after its image", "rename that file")
    if not new.strip() or not new.isprintable() or new.startswith("@") or ":" in new or "#" in new:
        raise PxlError(f"{quoted(new)} cannot be a name", 'use letters, digits, "_" and "-"')
    if new == use.name:
        return
    if new in home.document.defined(use.group) or draft.workspace.index(home.path).homes((use.group, new), home.path):
        raise PxlError(f"the name {quoted(new)} is taken", "choose another")
    before, old_key = snapshot(draft), _key(use.group, use.target)
    expected = [(*key[:2], new) if key == old_key else key for key in _targets(draft)]
    for name in {name.span: name for name in _names_of(draft, use) if name.kind != "include"}.values():
        written = string_value(text_of(name.span))  # Before the name there may be a prefix or a path.
        draft.editor(draft.spelt(Path(name.span.source.name))).put_text(name.span, written.removesuffix(use.name) + new)
    draft.commit()
    check_no_worse(before, snapshot(draft))
    if list(_targets(draft)) != expected:
        raise PxlError(f"{quoted(new)} means something else in a file that uses this one", "choose another name")


def _linked(workspace: Workspace, path: Path, folders: Sequence[Path]) -> list[Path]:
    """Outside a project: the files that draw on this one, or on any that it draws on."""
    if workspace.config(path).root:
        return []
    own = {os.path.realpath(path), *workspace.index(path).needs(path)}
    return [other for other in neighbors(workspace, path, folders) if own & workspace.index(other).needs(other)]


def _group(name: Name) -> str:
    return "palette" if name.kind == "include" else name.kind


def _key(group: str, target: Found) -> tuple[str, str, str]:
    return group, os.path.realpath(target.module.path), target.name


def _resolved(draft: Draft) -> Iterator[tuple[Name, tuple[str, str, str]]]:
    """Each name in the draft's files, with the object that it defines or leads to."""
    for module in map(draft.module, draft.paths):
        yield from ((name, _key(name.kind, Found(module, name.text))) for name in definitions(module.document))
        for name in uses(module.document):
            if target := module.definition(name):
                yield name, _key(_group(name), target)


def _targets(draft: Draft) -> Iterator[tuple[str, str, str]]:
    return (key for _, key in _resolved(draft))


def _names_of(draft: Draft, use: ObjectUse) -> list[Name]:
    wanted = _key(use.group, use.target)
    return [name for name, key in _resolved(draft) if key == wanted]


def _name_span(name: Name, text: str) -> Span:
    """Of the name alone. Where it is not spelt out, as in an include, of all that is in the quotes."""
    source, start, end = name.span
    written = text_of(name.span)[1:-1]
    is_spelt = written == text or written.endswith((f"#{text}", f":{text}"))
    return Span(source, end - 1 - len(text) if is_spelt else start + 1, end - 1)
