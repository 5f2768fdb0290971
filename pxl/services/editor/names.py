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
    owner: Object  # The object in which the token is mentioned.
    palette: Palette | None  # The palette that defines the token.


class ObjectUse(NamedTuple):
    name: str
    span: Span
    group: str  # "palette", "picture", "animation" or "state-rules".
    target: Found


def use_at(workspace: Workspace, path: Path, offset: int) -> TokenUse | ObjectUse | None:
    """Return the object or the token whose name is at this offset of the file, if any."""
    draft = Draft(workspace)
    draft.paths = [draft.first_spelling(path)]  # Nothing is edited. This makes the draft list this file's objects.
    module = draft.module(path)
    for name in definitions(module.document):
        if name.text and name.span.start <= offset < name.span.end:
            return ObjectUse(name.text, _name_span(name, name.text), name.kind, Found(module, name.text))
    for name in uses(module.document):
        target = module.definition(name) if name.span.start <= offset < name.span.end else None
        if target:
            return ObjectUse(target.name, _name_span(name, target.name), _group(name), target)
    return _token_use_at(draft, offset)


def _token_use_at(draft: Draft, offset: int) -> TokenUse | None:
    for owner in draft.objects():
        node = draft.node(owner)
        if not node.start <= offset < node.end:
            continue
        for mention in draft.mentions(owner):
            is_token = mention.token not in ("*", "_")  # These mean "everything" and "transparent".
            if is_token and mention.span.start <= offset <= mention.span.end:
                return TokenUse(mention.token, mention.name_span, owner, _defining_palette(draft, owner, mention.token))
    return None


def _defining_palette(draft: Draft, owner: Object, token: str) -> Palette | None:
    """Return the first of the object's palettes that has this token. This works even if a sprite cannot be drawn."""
    for item in draft.palettes_of(owner):
        if item.kind == "palette":
            palette = draft.palette(item)
        else:  # It is a sprite with its own colours.
            attempt = draft.module(item.path).drawn(item.name)  # If drawing fails, this raises no error.
            palette = attempt.palette
        if token in palette.colors:
            return palette
    return None


def definition(use: TokenUse | ObjectUse) -> Span | None:
    """Return where the name is defined, or None if it is undefined or belongs to a built-in palette, such as @pico8."""
    if isinstance(use, ObjectUse):
        objects_by_name = use.target.module.document.defined(use.group)
        span: Span | None = objects_by_name[use.name].span
    else:
        span = use.palette.color_spans.get(use.name) if use.palette else None
    return span if span and not span.source.name.startswith("@") else None


def references(workspace: Workspace, use: TokenUse | ObjectUse, folders: Sequence[Path]) -> list[Span]:
    """Return every place that has this name, including its definition. Outside a project, `folders` are searched."""
    path = Path(use.span.source.name)
    draft = Draft(workspace)
    draft.gather([path, *_related_files(workspace, path, folders)])
    spans = []
    if isinstance(use, TokenUse):
        owners = draft.objects_using(draft.palettes_of(use.owner), use.name) or [use.owner]
        for owner in owners:
            spans += [mention.name_span for mention in draft.mentions(owner) if mention.token == use.name]
    else:
        spans = [_name_span(name, use.name) for name in _names_of(draft, use)]
    distinct = {(span.source.name, span.start): span for span in spans}
    return list(distinct.values())


def rename(workspace: Workspace, use: TokenUse | ObjectUse, new: str, folders: Sequence[Path]) -> Report[Edited]:
    path = Path(use.span.source.name)
    also = _related_files(workspace, path, folders)
    if isinstance(use, TokenUse):
        return edit(workspace, path, [Rename(use.name, new)], sprite=use.owner.name, kinds=[use.owner.kind], also=also)
    report = Report(Edited({}, []), is_one_whole=True)
    with drafting(workspace, path, report) as draft:
        workspace.checked_config(path)  # This raises if the settings have an error.
        draft.gather([path, *also])
        _rename_object(draft, use, new)
    return report  # `drafting` has put the changed texts in it.


def _rename_object(draft: Draft, use: ObjectUse, new: str) -> None:
    """Rename an object in all the draft's files. Raise PxlError if any name would then refer to another object."""
    home = use.target.module
    if not is_source(home.path):
        raise PxlError(f"{quoted(use.name)} is named after its image", "rename that file")
    has_reserved_sign = new.startswith("@") or ":" in new or "#" in new  # These mark built-ins, aliases and paths.
    if not new.strip() or not new.isprintable() or has_reserved_sign:
        raise PxlError(f"{quoted(new)} cannot be a name", 'use letters, digits, "_" and "-"')
    if new == use.name:
        return
    other_files = draft.workspace.index(home.path).files_defining((use.group, new), home.path)
    if other_files or new in home.document.defined(use.group):
        raise PxlError(f"the name {quoted(new)} is taken", "choose another")

    before = snapshot(draft)
    old_id = _object_id(use.group, use.target)
    new_id = _object_id(use.group, Found(home, new))
    # After the renaming, each name in each file must still refer to the same object.
    expected_ids = [new_id if object_id == old_id else object_id for _, object_id in _resolved_names(draft)]
    spans = dict.fromkeys(name.span for name in _names_of(draft, use) if name.kind != "include")
    for span in spans:
        prefix = string_value(text_of(span)).removesuffix(use.name)  # An alias or a path may precede the name.
        file = draft.first_spelling(Path(span.source.name))
        draft.editor(file).put_text(span, prefix + new)
    draft.commit()
    check_no_worse(before, snapshot(draft))
    if [object_id for _, object_id in _resolved_names(draft)] != expected_ids:
        raise PxlError(f"{quoted(new)} means something else in a file that uses this one", "choose another name")


def _related_files(workspace: Workspace, path: Path, folders: Sequence[Path]) -> list[Path]:
    """For a file outside a project, return the files that use it, or that use any file that it uses."""
    if workspace.config(path).root:
        return []
    used = {os.path.realpath(path), *workspace.index(path).dependencies(path)}
    return [file for file in neighbors(workspace, path, folders) if used & workspace.index(file).dependencies(file)]


def _group(name: Name) -> str:
    return "palette" if name.kind == "include" else name.kind


def _object_id(group: str, target: Found) -> tuple[str, str, str]:
    return group, os.path.realpath(target.module.path), target.name


def _resolved_names(draft: Draft) -> Iterator[tuple[Name, tuple[str, str, str]]]:
    """Yield each name in the draft's files, with the identity of the object that it defines or refers to."""
    for module in map(draft.module, draft.paths):
        for name in definitions(module.document):
            yield name, _object_id(name.kind, Found(module, name.text))
        for name in uses(module.document):
            if target := module.definition(name):
                yield name, _object_id(_group(name), target)


def _names_of(draft: Draft, use: ObjectUse) -> list[Name]:
    wanted = _object_id(use.group, use.target)
    return [name for name, object_id in _resolved_names(draft) if object_id == wanted]


def _name_span(name: Name, text: str) -> Span:
    """Return the span of `text` inside the quoted name. If it is not there, as in an include, span the whole string."""
    source, start, end = name.span
    written = text_of(name.span)[1:-1]  # Without its quotes.
    ends_with_name = written == text or written.endswith((f"#{text}", f":{text}"))
    closing_quote = end - 1
    name_start = closing_quote - len(text) if ends_with_name else start + 1
    return Span(source, name_start, closing_quote)
