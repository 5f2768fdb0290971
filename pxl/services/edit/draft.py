"""The files that an edit concerns, with the changes made so far."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pxl.diagnostics import Remark
from pxl.formats.files import encoded_like
from pxl.geometry.mask import Mask
from pxl.language.formatter import formatted_like
from pxl.language.nodes import Node
from pxl.language.references import uses_by
from pxl.language.sprites import SpriteDef
from pxl.language.text_edits import Editor
from pxl.language.token_mentions import Mention, object_field, token_mentions
from pxl.language.values import token_name
from pxl.resolve.module import Module
from pxl.resolve.pictures import Drawn
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.report import Output
from pxl.workspace.discovery import LABELS_SUFFIX, SOURCE_SUFFIXES, is_label_file, is_source, walk
from pxl.workspace.files import Unsaved
from pxl.workspace.workspace import Workspace

T = TypeVar("T")
PICTURES = ("sprite", "variant", "composition")


class Object(NamedTuple):
    """An object of a source file. Unlike its node, this outlasts a change to the file."""

    path: Path
    kind: str
    name: str


class Changed(NamedTuple):
    """Pixels of one frame or sprite that an edit gave to another token."""

    path: Path
    name: str
    pixels: Mask


class Draft:
    """A step reads the files, changes them through `editor`, and calls `commit`, after which they are read anew."""

    def __init__(self, workspace: Workspace) -> None:
        self.saved = self.workspace = workspace
        self.texts: dict[Path, str] = {}
        self.remarks: list[Remark] = []
        self.renames: list[Mapping[str, str]] = []  # Each rename and merge so far.
        self.changed: list[Changed] = []
        self.paths: list[Path] = []
        self._drawings: dict[Object, Drawn] = {}
        self._spellings: dict[str, Path] = {}
        self._editors: dict[Path, Editor] = {}
        self._palettes: dict[Object, list[Object]] = {}

    def spelt(self, path: Path) -> Path:
        """One spelling for each file."""
        return self._spellings.setdefault(os.path.realpath(path), path)

    def gather(self, paths: Sequence[Path]) -> None:
        """Take in these source files, those that they draw on, and all that draw on any of them."""
        known = {os.path.realpath(self.spelt(path)) for path in paths}
        candidates = list(dict.fromkeys([*paths, *self._near(paths[0])]))
        groups = [{os.path.realpath(path), *self.workspace.index(path).dependencies(path)} for path in candidates]
        known = _joined(known, groups)
        for path in candidates:
            self.spelt(path)
        spell = str if paths[0].anchor else os.path.relpath
        self.paths = [path for real in sorted(known) if is_source(path := self.spelt(Path(spell(real))))]

    def _near(self, path: Path) -> Iterator[Path]:
        """The source files of its project. Outside one, those below the current folder, or else its own."""
        is_below = not path.anchor and ".." not in path.parts
        top = self.workspace.config(path).root or (Path() if is_below else path.parent)
        # No label file uses the palette of another, so those are read only if the palette is written elsewhere.
        has_own_palette = is_label_file(path) and self.module(path).document.palettes
        suffixes = SOURCE_SUFFIXES if has_own_palette else (*SOURCE_SUFFIXES, LABELS_SUFFIX)
        return walk(top, suffixes, [], self.workspace.is_output, self.workspace.files)

    def module(self, path: Path) -> Module:
        return self.workspace.open_cached(path)

    def node(self, one: Object) -> Node:
        return self.module(one.path).document.nodes[one.kind, one.name]

    def definition(self, one: Object) -> Any:
        return self.module(one.path).document.objects[one.kind][one.name]

    def objects(self, paths: Iterable[Path] | None = None) -> list[Object]:
        found = ((path, *key) for path in paths or self.paths for key in self.module(path).document.nodes)
        return [Object(path, kind, name) for path, kind, name in found if kind != "import"]

    def palette(self, one: Object) -> Palette:
        """That of a palette object, or a sprite's with its own roles and relationships."""
        if one.kind == "palette":
            return self.module(one.path).document.palettes[one.name]
        return self.drawing(one).palette

    def drawing(self, sprite: Object) -> Drawing:
        """A sprite that has shapes of its own, before its transforms."""
        drawn = self.drawn(sprite)
        drawing = drawn.drawing if self.definition(sprite).source else drawn.made_from or drawn.drawing
        assert drawing
        return drawing

    def drawn(self, picture: Object) -> Drawn:
        if picture not in self._drawings:
            self._drawings[picture] = self.module(picture.path).drawn(picture.name)
        return self._drawings[picture]

    def made_from(self, one: Object) -> list[Object]:
        """The objects that it names."""
        found = []
        for name in uses_by(self.definition(one)):
            if not (target := self.module(one.path).definition(name)):
                continue
            if not is_source(target.module.path):  # An image stands for its palette, if that is written in source.
                for palette in target.module.document.palettes.values():
                    if is_source(path := Path(palette.span.source.name)):
                        found.append(Object(self.spelt(path), "palette", palette.name))
            else:
                nodes = target.module.document.nodes
                kinds = {"picture": PICTURES, "include": ("palette",)}.get(name.kind, (name.kind,))
                kind = next(kind for kind in kinds if (kind, target.name) in nodes)
                found.append(Object(self.spelt(target.module.path), kind, target.name))
        return found

    def palettes_of(self, one: Object) -> list[Object]:
        """Where the tokens that an object may name are defined: in palettes, or in sprites that have none in a file."""
        if one not in self._palettes:
            self._palettes[one] = []  # A circle ends here.
            others = [other for other in self.made_from(one) if other.kind != "state-rules"]
            if one.kind == "state-rules":
                others = [other for other in self.objects() if other.kind == "sprite"]
                others = [other for other in others if other.path == one.path or one in self.made_from(other)]
            found = [palette for other in others for palette in self.palettes_of(other)]
            has_own = one.kind == "sprite" and (not found or isinstance(self.definition(one).palette, Palette))
            self._palettes[one] = list(dict.fromkeys([one, *found] if one.kind == "palette" or has_own else found))
        return self._palettes[one]

    def sharing(self, palettes: Iterable[Object], token: str) -> list[Object]:
        """Every object in which this name means the token of these palettes.

        A sprite that is repainted in a second palette, or a variant that takes one, ties that palette in.
        """
        objects = self.objects()
        ties = [
            {palette for palette in self.palettes_of(one) if token in self.palette(palette).colors}
            for one in objects
            if len(self.palettes_of(one)) > 1
            and (one.kind in ("sprite", "variant") or any(mention.token == token for mention in self.mentions(one)))
        ]
        tied = _joined(set(palettes), ties)
        return [one for one in objects if tied.intersection(self.palettes_of(one))]

    def mentions(self, one: Object) -> list[Mention]:
        inherited = set()
        for source in self.sources_of(one):
            regions = object_field(self.node(source), "regions")
            inherited |= {token_name(key) for key in regions if "token" in object_field(regions, key)}
        return list(token_mentions(one.kind, self.node(one), inherited))

    def sources_of(self, one: Object) -> list[Object]:
        """The picture that a sprite or a variant is made from, the one that that is made from, and so on."""
        chain = [one]
        while chain[-1].kind in ("sprite", "variant"):
            source = next((other for other in self.made_from(chain[-1]) if other.kind in PICTURES), None)
            if not source or source in chain:
                break
            chain.append(source)
        return chain[1:]

    @cached_property
    def changes_regions(self) -> bool:
        """Whether some sprite names the regions of its source, so that they are not free to be renamed one by one."""
        definitions = map(self.definition, self.objects())
        return any(isinstance(one, SpriteDef) and one.source and one.regions for one in definitions)

    def editor(self, path: Path) -> Editor:
        if path not in self._editors:
            document = self.module(path).document
            self._editors[path] = Editor(document.source.text, document.comments)
        return self._editors[path]

    def write(self, path: Path, text: str) -> None:
        self.write_all({path: text})

    def write_all(self, texts: Mapping[Path, str]) -> None:
        self.texts |= {self.spelt(path): text for path, text in texts.items()}
        self.workspace = self.saved.with_files(Unsaved(self.texts, self.saved.files))
        self._palettes, self._drawings = {}, {}

    def commit(self) -> None:
        editors, self._editors = self._editors, {}
        for path, editor in editors.items():
            if (text := editor.edited()) != editor.text:
                self.write(path, text)

    def renamed(self, token: str, since: int) -> str:
        """What a token is called now, given how many `renames` there were when it had this name."""
        for names in self.renames[since:]:
            token = names.get(token, token)
        return token

    def note(self, text: str) -> None:
        self.remarks.append(Remark(text))

    def outputs(self) -> list[Output]:
        """Each changed file, in the encoding and with the line ends that it had."""
        outputs, files = [], self.saved.files
        for path, text in self.texts.items():
            if not files.is_file(path):
                outputs.append(Output(path, text.encode(), str(path)))
            elif text != files.text(path):
                self.texts[path] = formatted_like(text, files.text(path)) if is_source(path) else text
                data = encoded_like(self.texts[path], files.read(path))
                outputs.append(Output(path, data, str(path), replaces_source=True))
        return outputs


def _joined(start: set[T], groups: Sequence[set[T]]) -> set[T]:
    """These, with each group that shares a member with them, directly or through other groups."""
    found = set(start)
    while touching := [group for group in groups if group & found and not group <= found]:
        found.update(*touching)
    return found
