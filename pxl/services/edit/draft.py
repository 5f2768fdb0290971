"""The files that an edit concerns, with the changes made so far."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pxl.diagnostics import Remark
from pxl.formats.files import encoded_like
from pxl.geometry.mask import Mask
from pxl.language.formatter import formatted_like
from pxl.language.nodes import Node, Syntax
from pxl.language.references import uses_by
from pxl.language.sprite_edits import SpriteEditor
from pxl.language.text_edits import Editor
from pxl.language.token_mentions import Mention, object_field, token_mentions
from pxl.language.values import token_name
from pxl.resolve.module import Module
from pxl.resolve.pictures import Drawn
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.report import Output
from pxl.workspace.discovery import LABELS_SUFFIX, SOURCE_SUFFIXES, is_label_file, is_source, path_from, walk
from pxl.workspace.files import Unsaved
from pxl.workspace.workspace import Workspace

T = TypeVar("T")
PICTURES = ("sprite", "variant", "composition")
# The kinds of object that these kinds of reference may name. Any other reference names an object of its own kind.
_KINDS_BY_REFERENCE: dict[str, Sequence[str]] = {"picture": PICTURES, "include": ("palette",)}


class Object(NamedTuple):
    """An object of a source file, such as a sprite. Unlike its parsed node, this stays valid when the file changes."""

    path: Path
    kind: str
    name: str


class Changed(NamedTuple):
    """Pixels of one frame or sprite that an edit gave to another token."""

    path: Path
    name: str
    pixels: Mask


class Draft:
    """Unsaved changes to source files. Make them through `editor`, then call `commit` to have the files parsed anew."""

    def __init__(self, workspace: Workspace) -> None:
        self.saved = workspace  # It shows the files without the changes.
        self.workspace = workspace  # It shows the files with the committed changes.
        self.texts: dict[Path, str] = {}
        self.remarks: list[Remark] = []
        self.renames: list[Mapping[str, str]] = []  # Each rename or merge so far maps old names to new ones.
        self.changed: list[Changed] = []
        self.paths: list[Path] = []  # The source files that an edit may change, or could break.
        self._drawn: dict[Object, Drawn] = {}
        self._spellings: dict[str, Path] = {}
        self._editors: dict[Path, Editor] = {}
        self._palettes: dict[Object, list[Object]] = {}  # This caches the results of `palettes_of`.
        self._last_parsed: dict[Path, Syntax] = {}

    def first_spelling(self, path: Path) -> Path:
        """Return the first path by which this file was named, so that one file is never taken for two."""
        return self._spellings.setdefault(os.path.realpath(path), path)

    def gather(self, paths: Sequence[Path]) -> None:
        """Set `self.paths` to these source files, and to all that use them or are used by them, even indirectly."""
        first = paths[0]
        is_given_as_absolute = bool(first.drive or first.root)
        groups = []  # Each group is a file and the files that it needs.
        for path in dict.fromkeys([*paths, *self._sources_near(first)]):
            self.first_spelling(path)  # This records the spelling, if the file is new to the draft.
            groups.append({os.path.realpath(path), *self.workspace.index(path).dependencies(path)})
        for real_path in sorted(_connected(set(map(os.path.realpath, paths)), groups)):
            path = Path(real_path) if is_given_as_absolute else path_from(Path(os.curdir), real_path)
            path = self.first_spelling(path)
            if is_source(path):
                self.paths.append(path)

    def _sources_near(self, path: Path) -> Iterable[Path]:
        """Return the sources of the file's project, or else of the current folder, or else of the file's folder."""
        is_below_current_folder = not path.drive and not path.root and ".." not in path.parts
        top = self.workspace.config(path).root or (Path() if is_below_current_folder else path.parent)
        # Label files never use each other's palettes. So if this one has its own, other label files can be skipped.
        has_own_palette = is_label_file(path) and self.module(path).document.palettes
        suffixes = SOURCE_SUFFIXES if has_own_palette else (*SOURCE_SUFFIXES, LABELS_SUFFIX)
        return walk(top, suffixes, findings=[], skips=self.workspace.is_output, files=self.workspace.files)

    def module(self, path: Path) -> Module:
        module = self.workspace.open_cached(path)
        self._last_parsed[path] = module.document.syntax
        return module

    def node(self, item: Object) -> Node:
        return self.module(item.path).document.nodes[item.kind, item.name]

    def definition(self, item: Object) -> Any:
        return self.module(item.path).document.objects[item.kind][item.name]

    def objects(self, file: Path | None = None) -> list[Object]:
        """Return the objects of one file, or by default of all `self.paths`. Imports are left out."""
        paths = [file] if file else self.paths
        objects = [Object(path, kind, name) for path in paths for kind, name in self.module(path).document.nodes]
        return [item for item in objects if item.kind != "import"]

    def palette(self, item: Object) -> Palette:
        """Return the palette of a palette object, or that of a sprite with the sprite's own roles and relationships."""
        palette: Palette = self.definition(item) if item.kind == "palette" else self.drawing(item).palette
        return palette

    def drawing(self, sprite: Object) -> Drawing:
        """Return a sprite that has shapes of its own, as it is before its transforms."""
        drawn = self.drawn(sprite)
        # `made_from` is the drawing before its transforms, unless a `source` field derives it from another sprite.
        is_transformed = drawn.made_from and not self.definition(sprite).source
        drawing = drawn.made_from if is_transformed else drawn.drawing
        assert drawing
        return drawing

    def drawn(self, picture: Object) -> Drawn:
        if picture not in self._drawn:
            self._drawn[picture] = self.module(picture.path).drawn(picture.name)
        return self._drawn[picture]

    def dependencies(self, item: Object) -> list[Object]:
        """Return the objects that this object names, such as its palette."""
        objects = []
        for reference in uses_by(self.definition(item)):
            target = self.module(item.path).definition(reference)
            if not target:
                continue
            document = target.module.document
            if is_source(target.module.path):
                possible_kinds = _KINDS_BY_REFERENCE.get(reference.kind, [reference.kind])
                kind = next(kind for kind in possible_kinds if (kind, target.name) in document.nodes)
                objects.append(Object(self.first_spelling(target.module.path), kind, target.name))
                continue
            # An imported image has no objects to edit, but its palette may be written in a source file.
            for palette in document.palettes.values():
                palette_file = Path(palette.span.source.name)
                if is_source(palette_file):
                    objects.append(Object(self.first_spelling(palette_file), "palette", palette.name))
        return objects

    def palettes_of(self, item: Object) -> list[Object]:
        """Return the objects that define the tokens which this object may name.

        Those are palettes, and sprites that list their own colours or whose palette is not in a source file.
        """
        if item in self._palettes:
            return self._palettes[item]
        self._palettes[item] = []  # This ends the recursion if objects name each other in a circle.
        if item.kind == "state-rules":  # State rules name the tokens of the sprites to which they apply.
            sprites = [other for other in self.objects() if other.kind == "sprite"]
            others = [sprite for sprite in sprites if sprite.path == item.path or item in self.dependencies(sprite)]
        else:
            others = [other for other in self.dependencies(item) if other.kind != "state-rules"]
        palettes = [palette for other in others for palette in self.palettes_of(other)]
        defines_tokens = item.kind == "palette"
        if item.kind == "sprite":
            has_inline_colors = isinstance(self.definition(item).palette, Palette)  # Otherwise it names a palette.
            has_palette_in_source = bool(palettes)
            defines_tokens = has_inline_colors or not has_palette_in_source
        if defines_tokens:
            palettes.insert(0, item)
        self._palettes[item] = list(dict.fromkeys(palettes))
        return self._palettes[item]

    def objects_using(self, palettes: Iterable[Object], token: str) -> list[Object]:
        """Return every object in which this name means the token of these palettes.

        If one object takes the token from two palettes, as a repainted sprite does, both must keep one name for it.
        """
        objects = self.objects()
        ties = []  # Each is a set of palettes that must keep one name for the token.
        for item in objects:
            own_palettes = self.palettes_of(item)
            if len(own_palettes) < 2:
                continue
            inherits_tokens = item.kind in ("sprite", "variant")  # These draw tokens that they may never mention.
            if inherits_tokens or any(mention.token == token for mention in self.mentions(item)):
                ties.append({palette for palette in own_palettes if token in self.palette(palette).colors})
        tied_palettes = _connected(set(palettes), ties)
        return [item for item in objects if tied_palettes.intersection(self.palettes_of(item))]

    def mentions(self, item: Object) -> list[Mention]:
        """Return each place where the object names a token."""
        # A sprite may name a region of a picture that it is made from. A region's name is also a token's name,
        # unless the region has a `token` field. The names that are not tokens are collected here.
        region_names = set()
        for picture in self.made_from(item):
            regions = object_field(self.node(picture), "regions")
            region_names |= {token_name(key) for key in regions if "token" in object_field(regions, key)}
        return list(token_mentions(item.kind, self.node(item), region_names))

    def made_from(self, item: Object) -> list[Object]:
        """Return the picture that a sprite or a variant is made from, then the picture behind that, and so on."""
        chain: list[Object] = []
        current = item
        while current.kind in ("sprite", "variant"):
            picture = next((other for other in self.dependencies(current) if other.kind in PICTURES), None)
            if not picture or picture == item or picture in chain:
                break
            chain.append(picture)
            current = picture
        return chain

    @cached_property
    def has_inherited_regions(self) -> bool:
        """Whether a sprite names regions of the sprite that it is made from. If so, no region can be renamed alone."""
        sprites = [self.definition(item) for item in self.objects() if item.kind == "sprite"]
        return any(sprite.source and sprite.regions for sprite in sprites)

    def editor(self, path: Path) -> Editor:
        if path not in self._editors:
            document = self.module(path).document
            self._editors[path] = Editor(document.source.text, document.comments)
        return self._editors[path]

    def editor_and_node(self, item: Object) -> tuple[Editor, Node]:
        return self.editor(item.path), self.node(item)

    def sprite_editor(self, sprite: Object) -> SpriteEditor:
        return SpriteEditor(self.editor(sprite.path), self.node(sprite), self.definition(sprite), self.drawing(sprite))

    def write_all(self, texts: Mapping[Path, str]) -> None:
        """Give these files a new text in the draft."""
        self.texts |= {self.first_spelling(path): text for path, text in texts.items()}
        self.workspace = self.saved.with_files(Unsaved(self.texts, self.saved.files))
        self._palettes, self._drawn = {}, {}  # These caches are now out of date.

    def commit(self) -> None:
        """Apply the changes that the editors have gathered."""
        for path, editor in self._editors.items():
            text = editor.edited()
            if text != editor.text:
                self.write_all({path: text})
        self._editors = {}

    def current_name(self, token: str, since: int) -> str:
        """Return what a token is called now. `since` is the length that `renames` had when it was called `token`."""
        for new_names in self.renames[since:]:
            token = new_names.get(token, token)
        return token

    def note(self, text: str) -> None:
        self.remarks.append(Remark(text))

    def warn(self, text: str, file: Path | None = None) -> None:
        self.remarks.append(Remark(text, "warning", file=str(file) if file else ""))

    def outputs(self) -> list[Output]:
        """Return each changed file, in the layout and encoding that it had. `texts` gets that layout too."""
        outputs = []
        files = self.saved.files
        for path, text in self.texts.items():
            if not files.is_file(path):
                outputs.append(Output(path, text.encode(), origin=str(path)))
            elif text != files.text(path):
                if is_source(path):
                    self.texts[path] = formatted_like(text, files.text(path), self._last_parsed.get(path))
                data = encoded_like(self.texts[path], files.read(path))
                outputs.append(Output(path, data, origin=str(path), replaces_source=True))
        return outputs


def _connected(start: set[T], groups: Sequence[set[T]]) -> set[T]:
    """Return `start` with every group that shares a member with it, directly or through other groups."""
    found = set(start)
    while touching := [group for group in groups if group & found and not group.issubset(found)]:
        found.update(*touching)
    return found
