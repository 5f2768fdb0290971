"""Animations through an update: the picture's own gets its frames, and whatever refers to a frame follows it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from pxl.diagnostics import PxlError, Remark, quoted
from pxl.language.animations import AnimationDef
from pxl.language.layout import object_text
from pxl.language.nodes import Node
from pxl.language.operations import FRAME_OPERATIONS
from pxl.language.text_edits import Editor
from pxl.language.writer import animation_fields
from pxl.resolve.animations import animate
from pxl.resolve.module import Module
from pxl.semantics.asset import Asset
from pxl.services.pairing import look

IMPORT_ANEW = "import it anew, with --force in place of --update, which drops all that you wrote in the source"


def imported_animation(module: Module, stem: str, *, is_still: bool) -> AnimationDef | None:
    """The animation that came from the picture: the one of its name, or one that plays every sprite in turn."""
    document = module.document
    renamed = (one for one in document.animations.values() if [f.name for f in one.frames] == list(document.sprites))
    found = document.animations.get(stem) or (None if is_still else next(renamed, None))
    if found and _is_computed(found, module):
        message = f"animation {quoted(found.name)} computes its frames, so a picture cannot update it"
        raise PxlError(message, IMPORT_ANEW, span=found.span)
    return found


def _is_computed(animation: AnimationDef, module: Module) -> bool:
    """Whether any frame is other than a sprite that this file draws."""
    document = module.document
    if animation.operations or animation.cycles or "frames" not in document.nodes["animation", animation.name]:
        return True
    sprites = [document.sprites.get(frame.name) for frame in animation.frames]
    return not all(sprite and not (sprite.source or sprite.operations) for sprite in sprites)


def update_animation(node: Node | None, asset: Asset, names: list[str], editor: Editor) -> None:
    """Give it the picture's frames, timing and tags. A person's own tags, and what they added to a tag, stay."""
    if not asset.animations:
        if node and any(frame not in names for frame in node["frames"]):  # Its other frames are gone.
            editor.put(node, "frames", names)
            if "durations" in node:
                editor.remove(node, "durations")
        return
    fields: dict[str, Any] = animation_fields(asset.animations[0]) | {"frames": names}
    if node is None:
        editor.insert(len(editor.text), "\n" + object_text(fields))
        return
    for key in ("frames", "duration", "durations"):
        if key in fields:
            editor.put(node, key, fields[key])
        elif key in node:
            editor.remove(node, key)
    if not isinstance(written := node.get("tags"), Node):
        if "tags" in fields:
            editor.put(node, "tags", fields["tags"])
        return
    for name, tag in fields.get("tags", {}).items():
        if not isinstance(written.get(name), Node):
            editor.put(written, name, tag)
            continue
        for key, value in tag.items():
            editor.put(written[name], key, value)
        if "direction" in written[name] and "direction" not in tag:
            editor.remove(written[name], "direction")


def following_frames(old: Module, new: Module, placed: Collection[tuple[str, str]], remarks: list[Remark]) -> str:
    """The text of `new`, with each tag and each frame's boxes on the frames that they were on in `old`.

    `placed` are the tags, each after its animation's name, that the picture has put in place itself.
    """
    document = new.document
    editor = Editor(document.source.text, document.comments)
    for name in (name for name in document.animations if name in old.document.animations):
        node = document.nodes["animation", name]
        if node.keys().isdisjoint(("tags", "frame_metadata")):
            continue
        before, after = _frame_names(old, name), _frame_names(new, name)
        if before == after:
            continue
        places = _new_places(before, after)
        for tag in [tag for tag in node.get("tags") or () if (name, tag) not in placed]:
            ends = node["tags"][tag]
            if frames := [places[at] for at in places if ends["start"] <= at <= ends["end"]]:
                editor.put(ends, "start", min(frames))
                editor.put(ends, "end", max(frames))
            else:
                editor.remove(node["tags"], tag)
                text = f"the tag {quoted(tag)} of {quoted(name)} went with its frames"
                remarks.append(Remark(text, "warning", file=str(new.path)))
        if entries := node.get("frame_metadata"):
            moved = {places[at]: entry for at, entry in enumerate(entries) if at in places}
            editor.put(node, "frame_metadata", [moved.get(at, {}) for at in range(len(after))])
    return editor.result()


def _frame_names(module: Module, name: str) -> list[str]:
    """The picture that each frame shows. One that was given boxes is a copy, and is known by its pixels."""
    written = module.document.animations[name]
    reordering = [one for one in written.operations if one.name in FRAME_OPERATIONS]
    animation = animate(module, replace(written, operations=reordering, boxes=()), [])
    originals = {look(one.pixels): one.name for one in animation.made_from}
    drawings, named = [frame.drawing for frame in animation.frames], set(animation.made_from)
    return [one.name if one in named else originals.get(look(one.pixels), one.name) for one in drawings]


def _new_places(before: Sequence[str], after: Sequence[str]) -> dict[int, int]:
    """For each frame that is still there, its new index. Those that kept their order are matched first."""
    runs = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    places = {old + step: new + step for old, new, length in runs for step in range(length)}
    free: dict[str, list[int]] = {}
    for index in sorted(set(range(len(after))) - set(places.values())):
        free.setdefault(after[index], []).append(index)
    for index, name in enumerate(before):
        if index not in places and free.get(name):
            places[index] = free[name].pop(0)
    return places
