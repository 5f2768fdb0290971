"""A project's source files: which there are, which have changed, and their pixels."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Remark, Span, has_error
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.release import version
from pxl.services.atlas_parts import Part
from pxl.services.batch import Run
from pxl.services.build.companions import Companion, mapped_files, read_companions
from pxl.services.build.reader import PLAIN, Loaded, Request, needed_files, read_sources
from pxl.services.build.state import STATE_FOLDER, Characters, SourceRecord, State, file_digest, key_of
from pxl.services.build.targets import Sizing
from pxl.services.build.variants import Variant, read_variants
from pxl.services.hints import as_setting
from pxl.services.touchup.record import Touchup, touchup_paths
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_source, walk
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.maps import art_of, map_of
from pxl.workspace.project_art import SourceTable
from pxl.workspace.sequences import as_pieces
from pxl.workspace.settings import Config
from pxl.workspace.stated_frames import sheet_data_files
from pxl.workspace.workers import in_order
from pxl.workspace.workspace import Workspace


class Sources:
    """Files are known by their path from the source folder, so a project can be moved.

    Numbered frames are one piece of art, which is known by one of its files.
    """

    def __init__(self, config: Config, state: State, findings: list[Finding], needs: set[Path]) -> None:
        self.config, self.state, self.findings = config, state, findings
        self.record = state.record
        self.remarks: list[Remark] = []
        self.workspace = Workspace(compat=config.compat, project=config)
        self.folders = [config.src]
        found = walk(config.src, ART_SUFFIXES, findings, self._skips)
        self.paths = {self._name(path): path for path in found if not art_of(self.workspace, path)}
        self.pieces = {self._name(one.path): one for one in as_pieces(self.workspace, map(Input, self.paths.values()))}
        self.piece_of = {self._name(path): name for name, piece in self.pieces.items() for path in piece.files}
        self.touchup_paths = [path for folder in self.folders for path in touchup_paths(self.workspace.files, folder)]
        self._touchups = self._touchups_by_piece()
        self.digest = cache(lambda name: file_digest(config.src / name))
        self._name_of = cache(self._relative_name)
        self.own_key = cache(self._own_key)
        self.needs = needs  # It gains the files that are referred to, also by what then fails.
        self._settings = version(), config.compat, config.get("validate")
        self._parts: dict[tuple[str, Sizing, str], Part] = {}
        self._matching = cache(lambda glob: {name for name, path in self.paths.items() if config.matches(path, [glob])})
        self.variants = [(one, self._pieces_of(one)) for one in read_variants(config, self.workspace, self.needs)]
        self.companions = [(companion, self._taken_by(companion.table)) for companion in read_companions(config)]
        self._characters: dict[str, list[str]] = {}

    def _name(self, path: Path) -> str:
        return "/".join(path.parts[len(self.config.src.parts) :])

    def _skips(self, folder: Path) -> bool:
        if not (is_output := self._is_output(folder)):
            self.folders.append(folder)
        return is_output

    def _is_output(self, folder: Path) -> bool:
        is_out = os.path.realpath(folder) == os.path.realpath(self.config.out)
        return is_out or self.workspace.is_output(folder) or os.path.isdir(folder / STATE_FOLDER)

    def _touchups_by_piece(self) -> dict[str, list[Touchup]]:
        found: dict[str, list[Touchup]] = {}
        for path in self.touchup_paths:
            with suppress(PxlError):  # The check for stale ones tells of it.
                touchup = Touchup.at(path)
                for original in touchup.originals(self.workspace):
                    if piece := self.piece_of.get(self._name(original)):  # A map is no piece.
                        found.setdefault(piece, []).append(touchup)
        return found

    def _taken_by(self, table: SourceTable) -> set[str]:
        """A glob that names an image also names the source that has taken its place."""
        pieces = {self.piece_of[name] for name in self.matching(table.sources)}
        pieces |= {source for image, source in self.imported_images(list(self.pieces)).items() if image in pieces}
        return pieces - {self.piece_of[name] for name in self.matching(table.exclude)}

    def _pieces_of(self, variant: Variant) -> set[str]:
        pieces = self._taken_by(variant.table)
        if variant.like:  # The recoloured example has the variant's colours already.
            pieces.discard(self._name_of(variant.like.files[1]))
        return pieces

    def companions_of(self, name: str) -> list[Companion]:
        return [companion for companion, pieces in self.companions if name in pieces]

    def names_parts(self, name: str) -> bool:
        """Whether a variant or a mask needs the parts of this piece."""
        return bool(self.variants_of(name)) or any(companion.mask for companion in self.companions_of(name))

    def remade_examples(self) -> Iterator[str]:
        """The recoloured examples that their variant makes anew under the same name, as `hero_red` from `hero`."""
        for variant, pieces in self.variants:
            if variant.like:
                before, after = variant.like.files
                if self.piece_of.get(self._name_of(before)) in pieces and after.stem == f"{before.stem}_{variant.name}":
                    yield self._name_of(after)

    def variants_of(self, name: str) -> list[Variant]:
        return [variant for variant, pieces in self.variants if name in pieces]

    def matching(self, globs: Iterable[str]) -> list[str]:
        return sorted({name for glob in globs for name in self._matching(glob)})

    def imported_images(self, names: Sequence[str]) -> dict[str, str]:
        """Each of these images that has a source of its stem beside it, with that source."""
        stems = {name.rpartition(".")[0]: name for name in names if is_source(self.paths[name])}
        found = {}
        for name in (name for name in names if stems and not is_source(self.paths[name])):
            if source := stems.get(name[: name.rfind("/") + 1] + self.pieces[name].stem):
                found[name] = source
        return found

    def compare(self, image: str, source: str, tables: Iterable[str]) -> None:
        """Report an image that its source, which is loaded, does not draw. Agreement holds until either changes."""
        from pxl.services.source_match import difference

        known, mark, path = self.record.sources[source], self.own_key(image), self.paths[image]
        if known.draws.get(image) == mark:
            return
        try:
            options = options_for(self.workspace, path, self._options(image))
            fault = difference(self.workspace, path, options, self.paths[source], self.part(source, Sizing()), tables)
        except PxlError as error:
            fault = error
        if fault:
            self.findings.append(fault.finding(Span.of_file(path)))
        else:
            known.draws[image] = mark

    def review(self) -> bool:
        """Forget each source whose names now lead to other files. Returns whether any source text is new."""
        texts = {name: self.digest(name) for name, path in self.paths.items() if is_source(path)}
        survey = key_of(texts)
        is_new, self.record.survey = survey != self.record.survey, survey
        for name in texts.keys() & self.record.sources.keys():
            needs = self.record.sources[name].needs.keys()
            # The survey does not see a file that is added to an imported folder outside the project's own.
            if is_new or not needs <= texts.keys():
                found = needed_files(self.workspace, self.paths[name])
                if needs != set(map(self._name_of, found)) - {name}:
                    del self.record.sources[name]
        return is_new

    def find_characters(self, names: Iterable[str]) -> bool:
        """Find the files that each of these images is read with. Returns whether that may have changed."""
        images = sorted(name for name in names if not is_source(self.paths[name]))
        beside = [name for name, piece in self.pieces.items() if images and not is_source(piece.path)]
        folders = dict.fromkeys(
            above for name in images for above in self.workspace.label_files.folders_for(self.paths[name])
        )
        label_files = [
            self._name_of(path) for folder in folders for path in self.workspace.label_files.mentions(folder)
        ]
        key = key_of(images, list(map(self.own_key, beside)), [(name, self.digest(name)) for name in label_files])
        is_new = key != self.record.characters.key
        if is_new:
            characters, groups, seen = self.workspace.characters(ImageOptions()), [], set[str]()
            for name in (name for name in images if name not in seen):
                groups.append(list(dict.fromkeys([name, *map(self._name_of, characters.inputs(self.paths[name]))])))
                seen.update(groups[-1])
            self.record.characters = Characters(key, groups)
        self._characters = {name: group for group in self.record.characters.groups for name in group}
        return is_new

    def _own_key(self, name: str) -> str:
        """All that its pixels depend on, but for the files that it names and the others of its character."""
        files = [*self.pieces[name].files]
        files += [data for file in self.pieces[name].files for data in self._sheet_data(file)]
        for touchup in self._touchups.get(name, ()):
            files += [touchup.path, touchup.record_path]
        marks = [(file, self.digest(file)) for file in map(self._name, files)]
        path = self.paths[name]
        nearest = self.workspace.config(path)
        images = () if is_source(path) else self.pieces[name].files
        artwork = [(self.config.artwork(image), nearest.artwork(image)) for image in images]
        made = self.variants_of(name), self.companions_of(name), self._map_marks(name)
        return key_of(name, self.pieces[name].title, marks, self._settings, nearest.compat, artwork, made)

    def _map_marks(self, name: str) -> list[str]:
        """For each of its maps, and for the image that the map belongs to."""
        suffixes = [companion.suffix for companion in self.companions_of(name) if companion.suffix]
        marks = []
        for file in mapped_files(self.workspace, self.paths[name]) if suffixes else ():
            for path in (file, *(map_of(self.workspace, file, suffix) for suffix in suffixes)):
                marks.append(self._need_mark(self._name(path)) if path else "")
        return marks

    def _reading_key(self, name: str) -> str:
        return key_of(self.own_key(name), sorted(map(self._need_mark, self._characters.get(name, ()))))

    def _need_mark(self, need: str) -> str:
        """An image that a source names is cut as the settings say."""
        path = self.config.src / need
        artwork = None if is_source(path) else self.workspace.config(path).artwork(path)
        stated = [self.digest(self._name(data)) for data in self._sheet_data(path)]
        return key_of(self.digest(need), artwork, stated) if artwork or stated else str(self.digest(need))

    def _sheet_data(self, path: Path) -> list[Path]:
        """The files that may say where an image's frames lie."""
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            return []
        config = self.workspace.config(path)
        options = ImageOptions().under(config.artwork(path), config.root or Path())
        return sheet_data_files(self.workspace.files, path, options)

    def key(self, name: str) -> str | None:
        """What stands for the file's pixels, or None if it or a file that it needs has changed."""
        known = self.record.sources.get(name)
        if known and known.key == self._reading_key(name):
            is_fresh = all(self._need_mark(need) == mark for need, mark in known.needs.items())
            return key_of(known.key, known.needs) if is_fresh else None
        return None

    def part_keys(self, name: str, sizing: Sizing) -> dict[str, str]:
        """By variant. Empty for a file that must be read again."""
        variants = [PLAIN, *(variant.name for variant in self.variants_of(name))]
        return {one: key_of(key, sizing, one) for one in variants} if (key := self.key(name)) else {}

    def part(self, name: str, sizing: Sizing, variant: str = PLAIN) -> Part:
        return self._parts[name, sizing, variant]

    def load(self, wanted: Mapping[str, set[Sizing]], run: Run) -> int:
        """Get these pieces' pixels at these sizes, from the last build if it can. Returns how many files were read."""
        missing = dict(self._not_kept(wanted))
        if not missing:
            return 0
        groups: dict[str, list[str]] = {}
        for name in missing:
            self._reading_key(name)  # Before anything is read: a save during the build must show in the next one.
            groups.setdefault(self._characters.get(name, [name])[0], []).append(name)
        if not run.dry_run:
            self.state.prepare()
        requests = [[self._request(name, missing[name]) for name in group] for group in groups.values()]
        is_slow = any(request.needs_roles for group in requests for request in group)
        results = in_order(partial(read_sources, self.workspace), requests, run.jobs, worth=8 if is_slow else 100)
        each = run.progress(chain.from_iterable(results), len(missing))
        for name, loaded in zip(chain.from_iterable(groups.values()), each, strict=True):
            self._take(name, loaded, keep=not run.dry_run)
        return sum(len(self.pieces[name].files) for name in missing)

    def _not_kept(self, wanted: Mapping[str, set[Sizing]]) -> Iterator[tuple[str, list[Sizing]]]:
        for name, sizings in wanted.items():
            for sizing in sizings:
                parts = {variant: self.state.part(key) for variant, key in self.part_keys(name, sizing).items()}
                if None not in parts.values():
                    self._parts |= {(name, sizing, variant): part for variant, part in parts.items() if part}
            if lacking := sorted(sizing for sizing in sizings if (name, sizing, PLAIN) not in self._parts):
                yield name, lacking

    def _request(self, name: str, sizings: list[Sizing]) -> Request:
        touchups = self._touchups.get(name, [])
        path, variants, companions = self.paths[name], self.variants_of(name), self.companions_of(name)
        return Request(path, sizings, self._options(name), variants, touchups, companions, self.names_parts(name))

    def _options(self, name: str) -> ImageOptions:
        assert self.config.root
        path = self.paths[name]
        return ImageOptions() if is_source(path) else ImageOptions().under(self.config.artwork(path), self.config.root)

    def _take(self, name: str, loaded: Loaded, keep: bool) -> None:
        findings = list(self.config.selection.sifted(loaded.findings))
        self.findings += findings
        self.remarks += [Remark(as_setting(remark, name)) for remark in loaded.remarks]
        self.needs |= loaded.needs
        self.record.sources.pop(name, None)
        if has_error(findings):
            return
        needs = sorted({self._name_of(path) for path in loaded.needs} - {name})
        marks = {need: self._need_mark(need) for need in needs}
        self.record.sources[name] = SourceRecord(self._reading_key(name), marks, loaded.subjects, loaded.tokens)
        for (sizing, variant), part in loaded.parts.items():
            self._parts[name, sizing, variant] = part
            if keep:
                self.state.keep_part(self.part_keys(name, sizing)[variant], part)

    def _relative_name(self, path: Path) -> str:
        try:
            relative = Path(os.path.relpath(path, self.config.src)).as_posix()
        except ValueError:  # On another drive.
            return os.path.realpath(path)
        # ".." from a linked folder leads somewhere else.
        is_same = os.path.realpath(self.config.src / relative) == os.path.realpath(path)
        return relative if is_same else os.path.realpath(path)
