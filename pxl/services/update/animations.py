"""Updating animations: the imported one gets the picture's frames, and tags and boxes move with their frames."""

from collections.abc import Collection, Iterable, Mapping, Sequence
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
from pxl.services.pairing import look_key

IMPORT_ANEW = "import it anew, with --force in place of --update, which drops all that you wrote in the source"


def imported_animation(module: Module, stem: str, *, is_still: bool) -> AnimationDef | None:
    """Return the animation that came from the picture. It has the picture's name, or plays every sprite in turn."""
    document = module.document
    candidates = [document.animations[stem]] if stem in document.animations else []
    for animation in document.animations.values():
        if not is_still and [frame.name for frame in animation.frames] == list(document.sprites):
            candidates.append(animation)
    if not candidates:
        return None
    animation = candidates[0]
    if _is_computed(animation, module):
        message = f"animation {quoted(animation.name)} computes its frames, so a picture cannot update it"
        raise PxlError(message, IMPORT_ANEW, span=animation.span)
    return animation


def _is_computed(animation: AnimationDef, module: Module) -> bool:
    """Return whether any frame is something other than a plain sprite of this file."""
    document = module.document
    if animation.operations or animation.cycles or "frames" not in document.nodes["animation", animation.name]:
        return True
    sprites = [document.sprites.get(frame.name) for frame in animation.frames]
    # A sprite's `source` is another sprite that it is made from.
    return any(not sprite or sprite.source or sprite.operations for sprite in sprites)


def update_animation(node: Node | None, asset: Asset, names: list[str], editor: Editor) -> None:
    """Give the animation at `node`, or a new animation, the picture's timing and tags, and `names` as its frames.

    Tags that a person wrote are kept, and so are fields that they added to the picture's tags.
    """
    if not asset.animations:
        if node and any(frame not in names for frame in node["frames"]):  # The picture has become a single frame.
            editor.put(node, "frames", names)
            if "durations" in node:
                editor.remove(node, "durations")
        return
    fields: dict[str, Any] = animation_fields(asset.animations[0]) | {"frames": names}
    if node is None:
        editor.insert(len(editor.text), "\n" + object_text(fields))
        return
    _copy_fields(fields, ["frames", "duration", "durations"], node, editor)
    written_tags = node.get("tags")
    if isinstance(written_tags, Node):
        for name, tag in fields.get("tags", {}).items():
            if isinstance(written_tags.get(name), Node):
                # "direction" is always listed, because `_copy_fields` removes a listed key that `tag` lacks.
                keys = dict.fromkeys([*tag, "direction"])
                _copy_fields(tag, keys, written_tags[name], editor)
            else:
                editor.put(written_tags, name, tag)
    elif "tags" in fields:
        editor.put(node, "tags", fields["tags"])


def _copy_fields(fields: Mapping[str, Any], keys: Iterable[str], node: Node, editor: Editor) -> None:
    """Give each of these keys of `node` its value in `fields`. A key that `fields` lacks is removed."""
    for key in keys:
        if key in fields:
            editor.put(node, key, fields[key])
        elif key in node:
            editor.remove(node, key)


def with_moved_tags(old: Module, new: Module, placed: Collection[tuple[str, str]], remarks: list[Remark]) -> str:
    """Return the text of `new`, with each tag and each frame's boxes on the frames that they were on in `old`.

    `placed` holds (animation, tag) for each tag that the picture itself has put in place, and that must not move.
    """
    document = new.document
    editor = Editor(document.source.text, document.comments)
    for name in document.animations:
        node = document.nodes["animation", name]
        if name not in old.document.animations or not ("tags" in node or "frame_metadata" in node):
            continue
        before, after = _frame_names(old, name), _frame_names(new, name)
        if before == after:
            continue
        new_index = _new_indexes(before, after)
        for tag_name, tag in (node.get("tags") or {}).items():
            if (name, tag_name) in placed:
                continue
            frames = [moved_to for index, moved_to in new_index.items() if tag["start"] <= index <= tag["end"]]
            if frames:
                editor.put(tag, "start", min(frames))
                editor.put(tag, "end", max(frames))
            else:
                editor.remove(node["tags"], tag_name)
                text = f"the tag {quoted(tag_name)} of {quoted(name)} went with its frames"
                remarks.append(Remark(text, "warning", file=str(new.path)))
        if entries := node.get("frame_metadata"):
            moved = {new_index[index]: entry for index, entry in enumerate(entries) if index in new_index}
            editor.put(node, "frame_metadata", [moved.get(index, {}) for index in range(len(after))])
    return editor.result()


def _frame_names(module: Module, name: str) -> list[str]:
    """Return the name of the picture that each frame of this animation shows."""
    written = module.document.animations[name]
    reorderings = [operation for operation in written.operations if operation.name in FRAME_OPERATIONS]
    animation = animate(module, replace(written, operations=reorderings, boxes=()), findings=[])
    pictures = set(animation.made_from)
    name_by_look = {look_key(picture.pixels): picture.name for picture in animation.made_from}
    names = []
    for frame in animation.frames:
        drawing = frame.drawing
        if drawing in pictures:
            names.append(drawing.name)
        else:  # Another animation added boxes to a copy of the picture, so the picture is found by its pixels.
            names.append(name_by_look.get(look_key(drawing.pixels), drawing.name))
    return names


def _new_indexes(before: Sequence[str], after: Sequence[str]) -> dict[int, int]:
    """Map the old index of each remaining frame to its new index. Frames that kept their order are matched first."""
    runs = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    new_index = {old_start + step: new_start + step for old_start, new_start, length in runs for step in range(length)}
    unmatched: dict[str, list[int]] = {}  # The new indexes that are left, by the name of their picture.
    for index in sorted(set(range(len(after))) - set(new_index.values())):
        unmatched.setdefault(after[index], []).append(index)
    for index, name in enumerate(before):
        if index not in new_index and unmatched.get(name):
            new_index[index] = unmatched[name].pop(0)
    return new_index
