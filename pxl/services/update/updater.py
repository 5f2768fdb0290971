"""Bringing a source up to date with its edited artwork: the work of `pxl import --update`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from pxl.analysis.analyzer import apply_palette, infer_roles
from pxl.analysis.region_tracking import recolored
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, Remark, Span, counted, listed, quoted, raise_first_error
from pxl.formats.files import encoded_like
from pxl.language.animations import AnimationDef
from pxl.language.document import Document
from pxl.language.layout import object_text
from pxl.language.nodes import Node
from pxl.language.text_edits import Editor
from pxl.language.values import token_name
from pxl.language.writer import animation_fields, color_text, link_fields, sprite_text
from pxl.resolve.module import Module
from pxl.rules.selection import Selection
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.services.check.inspection import Inspection
from pxl.services.report import Output, Report
from pxl.services.update.cell_matching import look, number_in, paired
from pxl.services.update.import_comment import as_imported, with_import_comment
from pxl.services.update.merged_tokens import without_merged
from pxl.services.update.shapes import redraw
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load_images, options_for
from pxl.workspace.workspace import Workspace


def update_source(
    workspace: Workspace, path: Path, target: Path, options: ImageOptions, name: str | None, force: bool
) -> Report[None]:
    """Rewrite the shapes in `target`, and keep its names, roles, relationships and comments."""
    module, stem = workspace.open(target), name or path.stem
    document = module.document
    recorded = as_imported(options_for(workspace, path, options), document.source)
    asset = load_images(workspace, [path], replace(recorded, palette=None), analyze=False, name=name)[0]
    old = _own_pixels(module)
    # A sheet has no animation of its own: any that plays its cells was written by hand.
    animation = None if asset.layout.cells else _animation(module, stem, is_still=len(asset.drawings) == 1)
    played = [frame.name for frame in animation.frames] if animation else []
    names = _sprite_names(asset, module, stem, played)
    _refuse_computed(module, old, dict(zip(names, asset.drawings)))
    if old.keys().isdisjoint(names):
        advice = f"it has {listed(old) or 'none'}: say which with --name"
        raise PxlError(f"there is no sprite {quoted(names[0])} to update", advice, span=Span(document.source))
    lost = [other for other in old if other not in names and (other in played or number_in(other, stem) is not None)]
    if not force:
        _refuse_upheaval(asset, old, names, lost, target)
    elsewhere = {frame.name for one in document.animations.values() if one is not animation for frame in one.pictures}
    update = _Update(module, asset, names, old, [other for other in lost if other not in elsewhere], animation)
    text, changed, report = _verified(update, target, workspace)
    if text != document.source.text:
        report.outputs.append(
            Output(target, encoded_like(text, workspace.files.read(target)), str(path), replaces_source=True)
        )
    added = sum(one not in document.pictures for one in names)
    counts = f"{counted(changed, 'sprite')} changed, {added} added, {len(update.gone)} removed"
    report.remarks += asset.remarks
    if options.palette:
        report.remarks.append(Remark("it keeps its own palette, so --palette is not used", file=str(target)))
    if staying := [other for other in lost if other in elsewhere]:
        report.remarks.append(
            Remark(f"not in the picture, and kept for an animation: {listed(staying)}", file=str(target))
        )
    report.remarks.append(Remark(counts, file=str(target)))
    return report


@dataclass
class _Update:
    module: Module
    asset: Asset
    names: list[str]  # Of each cell or frame.
    old: dict[str, Drawing]
    gone: list[str]
    animation: AnimationDef | None

    def written(self, anew: Collection[str]) -> tuple[str, list[Drawing], int]:
        """The new text, what it must draw, and how many sprites changed. Those in `anew` keep none of their shapes."""
        document, asset, names, old = self.module.document, self.asset, self.names, self.old
        kept = [(old[name], new) for name, new in zip(names, asset.drawings) if name in old]
        editor, model = Editor(document.source.text, document.comments), document.nodes["sprite", kept[0][0].name]
        palette = _updated_palette(self.module, kept, asset, editor)
        analysis = apply_palette([drawing.pixels for drawing in asset.drawings], palette)
        drawings = [
            replace(new, name=name, palette=palette, flat=flat)
            for name, new, flat in zip(names, asset.drawings, analysis.flats)
        ]
        changed, last = 0, None
        for drawing in drawings:
            # A new sprite stands where its cell does, since the next update goes by their order.
            if not (node := document.nodes.get(("sprite", drawing.name))):
                text = sprite_text(drawing, model["palette"], as_map="map" in model).rstrip()
                editor.insert(*((last.end, f"\n\n{text}") if last else (_above(model, document), f"{text}\n\n")))
            elif before := old.get(drawing.name):
                changed += redraw(node, document.sprites[drawing.name], before, drawing, editor, drawing.name in anew)
            last = node or last
        for other in self.gone:
            editor.remove_stretch(document.nodes["sprite", other].start, document.nodes["sprite", other].end)
        playing = document.nodes["animation", self.animation.name] if self.animation else None
        _update_animation(playing, asset, names, editor)
        text = without_merged(editor.result(), self.module, [before for before, _ in kept])
        return with_import_comment(text, asset.layout), drawings, changed


def _above(node: Node, document: Document) -> int:
    """Where an object begins, with the comments on the lines just over it."""
    start = node.start
    for comment in sorted(document.comments, key=lambda one: -one.start):
        is_over = comment.end <= start and document.source.text[comment.end : start] == "\n"
        if is_over and document.source.text[comment.start - 1 : comment.start] == "\n":
            start = comment.start
    return start


def _own_pixels(module: Module) -> dict[str, Drawing]:
    """Derived and transformed sprites follow their source, and are left as they are."""
    document = module.document
    drawn = {name: module.drawn(name) for name, one in document.sprites.items() if not (one.source or one.operations)}
    findings = [*document.findings, *(finding for one in drawn.values() for finding in one.findings)]
    raise_first_error(findings)
    return {name: one.drawing for name, one in drawn.items() if one.drawing}


def _refuse_computed(module: Module, old: dict[str, Drawing], wanted: dict[str, Drawing]) -> None:
    for name, made in module.document.pictures.items():
        if name in wanted and name not in old:
            drawing = module.drawn(name).drawing
            if not (name in module.document.sprites and drawing and look(drawing.pixels) == look(wanted[name].pixels)):
                message = f"{quoted(name)} computes its pixels, so a picture cannot update it"
                raise PxlError(message, "update what it is made from, or import it anew with --force", span=made.span)


def _refuse_upheaval(asset: Asset, old: dict[str, Drawing], names: list[str], lost: list[str], target: Path) -> None:
    """That is far more often a sheet which was cut in another way than an edit. A lone sprite may change its size."""
    resized = [old[name].size != new.size for name, new in zip(names, asset.drawings) if name in old]
    total = len(resized) + len(lost)
    if 2 * (sum(resized) + len(lost)) > total and max(total, len(names)) > 1:
        message = (
            f"{asset.path} was read as {counted(len(names), 'sprite')}, which would remove {len(lost)} and resize"
            f" {sum(resized)} of the {total} here, so the file was left as it is"
        )
        advice = "cut it as its import did, with --grid, --key and the like; if the change is meant, add --force"
        raise PxlError(message, advice, span=Span.of_file(target))


def _animation(module: Module, stem: str, *, is_still: bool) -> AnimationDef | None:
    """The animation that came from the picture: the one of its name, or one that plays every sprite in turn."""
    document = module.document
    renamed = (one for one in document.animations.values() if [f.name for f in one.frames] == list(document.sprites))
    found = document.animations.get(stem) or (None if is_still else next(renamed, None))
    if found and _is_computed(found, module):
        message = f"animation {quoted(found.name)} computes its frames, so a picture cannot update it"
        raise PxlError(message, "import it anew with --force", span=found.span)
    return found


def _is_computed(animation: AnimationDef, module: Module) -> bool:
    """Whether any frame is other than a sprite that this file draws."""
    document = module.document
    if animation.operations or animation.cycles or "frames" not in document.nodes["animation", animation.name]:
        return True
    sprites = [document.sprites.get(frame.name) for frame in animation.frames]
    return not all(sprite and not (sprite.source or sprite.operations) for sprite in sprites)


def _sprite_names(asset: Asset, module: Module, stem: str, played: list[str]) -> list[str]:
    """The name in the source of each cell or frame. A new one gets a number past all the others."""
    document = module.document
    numbers = {name: number for name in document.pictures if (number := number_in(name, stem)) is not None}
    if len(asset.drawings) == 1 and not asset.layout.cells and not played:
        if stem in document.pictures or not (numbers or len(document.sprites) == 1):
            return [stem]
        if not numbers:
            return list(document.sprites)
    known = [(name, one) for name in dict.fromkeys(played or document.sprites) if (one := module.drawn(name).drawing)]
    # After the last of the picture's own, a sprite is more likely one that a person added than one renamed.
    own = [index for index, (name, _) in enumerate(known) if played or name in numbers or name == stem]
    doubtful = range(own[-1] + 1, len(known)) if own else ()
    pairs = paired([one.pixels for _, one in known], [one.pixels for one in asset.drawings], doubtful)
    fresh = count(max(len(pairs), max(numbers.values(), default=-1) + 1))
    cells = range(len(asset.drawings))
    return [known[pairs[index]][0] if index in pairs else f"{stem}-{next(fresh)}" for index in cells]


def _updated_palette(module: Module, kept: list[tuple[Drawing, Drawing]], asset: Asset, editor: Editor) -> Palette:
    """The palette with the colours that the artist changed or added, which are also written into the source."""
    before, sprite = kept[0][0], module.document.sprites[kept[0][0].name]
    palette, written = before.palette, module.document.nodes["sprite", sprite.name]["palette"]
    node = module.document.nodes.get(("palette", written)) if isinstance(written, str) else None
    colors = written if isinstance(written, Node) else node and node.get("colors")
    lacking = [color for color in asset.drawings[0].palette.colors.values() if color not in palette.colors.values()]
    if not lacking:
        return palette
    if not isinstance(colors, Node):
        message = f"{asset.path} has colours that the palette {quoted(written)} lacks: {listed(map(to_hex, lacking))}"
        raise PxlError(message, "add them to that palette; --update changes no other file", span=sprite.span)
    keys = {token_name(key): key for key in colors}
    changes = recolored([old for old, _ in kept], [new for _, new in kept])
    # A colour that other sprites of the file still use stays as it is.
    is_only_user = len(kept) == len(module.document.sprites)
    changed = {
        name: changes[color]
        for name, color in palette.colors.items()
        if color in changes and name in keys and is_only_user
    }
    palette = replace(palette, colors={**palette.colors, **changed})
    frames = [drawing.pixels for drawing in asset.drawings]
    grown = apply_palette(frames, palette)
    added = {name: grown.palette.colors[name] for name in grown.off_palette}
    for name, color in (changed | added).items():
        editor.put(colors, keys.get(name, name), color_text(color))
    roles, links = _inferred(frames, grown.palette, list(added)) if node and palette.roles and added else ({}, [])
    for field, entries in (("roles", roles), ("relationships", {link.subject: link_fields(link) for link in links})):
        for key, value in entries.items() if node and isinstance(node.get(field), Node) else ():
            assert node
            editor.put(node[field], key, value)
    return replace(grown.palette, roles={**palette.roles, **roles})


def _inferred(frames: list[Any], palette: Palette, added: list[str]) -> tuple[dict[str, Any], list[Relationship]]:
    """Roles and parents for the new tokens alone."""
    names = {color: name for name, color in reversed(list(palette.colors.items()))}
    found = infer_roles(frames, "", names=names).palette
    links = [link for link in found.relationships if link.type is Relation.DERIVES_FROM and link.subject in added]
    return {name: found.roles[name] for name in added if name in found.roles}, [
        link for link in links if link.target in palette.colors
    ]


def _update_animation(node: Node | None, asset: Asset, names: list[str], editor: Editor) -> None:
    if not asset.animations:
        if node and any(frame not in names for frame in node["frames"]):  # Its other frames are gone.
            editor.put(node, "frames", names)
            for key in node.keys() & {"durations", "tags"}:
                editor.remove(node, key)
        return
    fields: dict[str, Any] = animation_fields(asset.animations[0]) | {"frames": names}
    if node is None:
        editor.insert(len(editor.text), "\n" + object_text(fields))
        return
    # Tags that a person added stay, for as long as their frames do.
    own = {name: tag for name, tag in node.get("tags", {}).items() if tag["end"] < len(names)}
    if tags := own | fields.get("tags", {}):
        fields["tags"] = tags
    for key in ("frames", "duration", "durations", "tags"):
        if key in fields:
            editor.put(node, key, fields[key])
        elif key in node:
            editor.remove(node, key)


def _verified(update: _Update, target: Path, workspace: Workspace) -> tuple[str, int, Report[None]]:
    """Read the new text back. It is written only if it draws the picture exactly, at need with shapes traced anew."""
    wrong: list[str] = []
    for _ in range(2):
        text, drawings, changed = update.written(anew=wrong)
        module, inspection = workspace.open(target, text), Inspection(Selection())
        drawn = {drawing.name: look(drawing.pixels) for drawing in inspection.check_source(module)}
        if not (wrong := [drawing.name for drawing in drawings if drawn.get(drawing.name) != look(drawing.pixels)]):
            return text, changed, Report(None, inspection.report().findings)
    message = f"sprite {quoted(wrong[0])} cannot be updated to match its picture, so the file was left as it is"
    raise PxlError(message, "import it anew with --force", span=Span.of_file(target))
