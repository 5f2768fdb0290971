"""A project's art: which files there are, which have changed, and their sprites.

An asset is one file of art, or one sequence of numbered files. A key is a hash of all that a result depends on.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Remark, Span, has_error
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.release import version
from pxl.services.atlas_parts import Part
from pxl.services.batch import Run
from pxl.services.build.companions import Companion, files_with_maps, read_companions
from pxl.services.build.reader import NO_VARIANT, Loaded, Request, needed_files, read_sources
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
from pxl.workspace.sequences import join_sequences
from pxl.workspace.settings import Config
from pxl.workspace.stated_frames import sheet_data_files
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

# This many batches take about as long as starting a worker process. A batch is slow if it needs roles.
_SLOW_BATCHES_PER_WORKER = 8
_QUICK_BATCHES_PER_WORKER = 100


def sibling_name(name: str, file_name: str) -> str:
    """Return the name of the file `file_name` in the same folder as `name`."""
    return posixpath.join(posixpath.dirname(name), file_name)


class Sources:
    """The art of one project, with the sprites that have been loaded from it.

    A file's name is its path from the source folder, so a project can be moved. An asset is named after its file.
    """

    def __init__(self, config: Config, state: State, findings: list[Finding], needs: set[Path]) -> None:
        """List the project's art. Problems are added to `findings`, and files that the art refers to, to `needs`."""
        self.config = config
        self.state = state
        self.record = state.record
        self.findings = findings
        self.needs = needs
        self.remarks: list[Remark] = []
        self.workspace = Workspace(compat=config.compat, project=config)

        self.folders = [config.src]
        found = walk(config.src, ART_SUFFIXES, findings, self._skip_or_record_folder)
        # A map, such as a normal map, belongs to another file and is not art itself.
        self.paths = {self._name(path): path for path in found if not art_of(self.workspace, path)}
        assets = join_sequences(self.workspace, map(Input, self.paths.values()))
        self.assets = {self._name(asset.path): asset for asset in assets}
        self.asset_of = {self._name(path): name for name, asset in self.assets.items() for path in asset.files}
        self.touchup_paths = [path for folder in self.folders for path in touchup_paths(self.workspace.files, folder)]
        self._touchups = self._touchups_by_asset()

        # These answers are cached for the length of one build.
        self.digest = cache(lambda name: file_digest(config.src / name))
        self.own_key = cache(self._own_key)
        self._name_of_any_path = cache(self._relative_name)
        self._matching = cache(lambda glob: {name for name, path in self.paths.items() if config.matches(path, [glob])})

        self._settings = version(), config.compat, config.get("validate")
        self._sprites: dict[tuple[str, Sizing, str], Part] = {}  # By asset, size and variant.
        self._characters: dict[str, list[str]] = {}  # For each image, the files of its character.
        variants = read_variants(config, self.workspace, self.needs)
        self.variants = [(variant, self._assets_of_variant(variant)) for variant in variants]
        self.companions = [(companion, self._assets_in(companion.table)) for companion in read_companions(config)]

    def all_inputs(self) -> set[Path]:
        """Return the art, the files that it refers to, and the records of its touch-ups."""
        recorded_needs = {self.config.src / need for source in self.record.sources.values() for need in source.needs}
        touchup_records = {path.with_suffix(".json") for path in self.touchup_paths}
        return {*self.paths.values(), *self.needs, *recorded_needs, *touchup_records}

    def _name(self, path: Path) -> str:
        return "/".join(path.parts[len(self.config.src.parts) :])

    def _skip_or_record_folder(self, folder: Path) -> bool:
        """Return True for a folder of outputs, which the search skips. Add any other folder to `folders`."""
        is_own_output = os.path.realpath(folder) == os.path.realpath(self.config.out)
        if is_own_output or self.workspace.is_output(folder) or os.path.isdir(folder / STATE_FOLDER):
            return True
        self.folders.append(folder)
        return False

    def _touchups_by_asset(self) -> dict[str, list[Touchup]]:
        found: dict[str, list[Touchup]] = {}
        for path in self.touchup_paths:
            with suppress(PxlError):  # The check for stale touch-ups reports this error.
                touchup = Touchup.at(path)
                for original in touchup.originals(self.workspace):
                    if asset := self.asset_of.get(self._name(original)):  # The original may be a map, not an asset.
                        found.setdefault(asset, []).append(touchup)
        return found

    def _assets_in(self, table: SourceTable) -> set[str]:
        """Return the assets that a table takes. A glob that matches an image also takes the source imported from it."""
        assets = {self.asset_of[name] for name in self.matching(table.sources)}
        assets |= {source for image, source in self.imported_images(list(self.assets)).items() if image in assets}
        return assets - {self.asset_of[name] for name in self.matching(table.exclude)}

    def _assets_of_variant(self, variant: Variant) -> set[str]:
        assets = self._assets_in(variant.table)
        if variant.like:  # The recoloured example has the variant's colours already.
            assets.discard(self._name_of_any_path(variant.like.files[1]))
        return assets

    def companions_of(self, name: str) -> list[Companion]:
        return [companion for companion, assets in self.companions if name in assets]

    def needs_parts(self, name: str) -> bool:
        """Return whether a variant or a mask needs the parts of this asset."""
        return bool(self.variants_of(name)) or any(companion.mask for companion in self.companions_of(name))

    def examples_remade_by_variants(self) -> Iterator[str]:
        """Yield each recoloured example whose name its variant also makes, as `hero_red` is made from `hero`."""
        for variant, assets in self.variants:
            if variant.like:
                before, after = variant.like.files
                original = self.asset_of.get(self._name_of_any_path(before))
                if original in assets and after.stem == f"{before.stem}_{variant.name}":
                    yield self._name_of_any_path(after)

    def variants_of(self, name: str) -> list[Variant]:
        return [variant for variant, assets in self.variants if name in assets]

    def matching(self, globs: Iterable[str]) -> list[str]:
        return sorted({name for glob in globs for name in self._matching(glob)})

    def imported_images(self, names: Sequence[str]) -> dict[str, str]:
        """Among these assets, map each image to the source file with the same stem in the same folder, if any."""
        sources_by_stem = {name.rpartition(".")[0]: name for name in names if is_source(self.paths[name])}
        imported = {}
        for name in names:
            if sources_by_stem and not is_source(self.paths[name]):
                stem = sibling_name(name, self.assets[name].stem)
                if stem in sources_by_stem:
                    imported[name] = sources_by_stem[stem]
        return imported

    def check_source_draws_image(self, source: str, image: str, tables: Iterable[str]) -> None:
        """Report an image that differs from the loaded source file that replaces it in these tables of settings.

        A match is recorded, so the two are compared again only after one of them changes.
        """
        from pxl.services.source_match import difference

        matched_images = self.record.sources[source].draws
        image_key = self.own_key(image)
        if matched_images.get(image) == image_key:
            return
        path = self.paths[image]
        try:
            options = options_for(self.workspace, path, self._options(image))
            fault = difference(self.workspace, path, options, self.paths[source], self.part(source, Sizing()), tables)
        except PxlError as error:
            fault = error
        if fault:
            self.findings.append(fault.finding(Span.of_file(path)))
        else:
            matched_images[image] = image_key

    def forget_changed_references(self) -> bool:
        """Forget each source file whose references now lead to other files. Return whether any source text changed."""
        digests = {name: self.digest(name) for name, path in self.paths.items() if is_source(path)}
        key_of_all_text = key_of(digests)
        text_changed = key_of_all_text != self.record.survey
        self.record.survey = key_of_all_text
        for name in digests.keys() & self.record.sources.keys():
            old_needs = self.record.sources[name].needs.keys()
            # The digests miss a file that was added to an imported folder outside the project.
            needs_other_files = not old_needs <= digests.keys()
            if text_changed or needs_other_files:
                new_needs = {self._name_of_any_path(path) for path in needed_files(self.workspace, self.paths[name])}
                if old_needs != new_needs - {name}:
                    del self.record.sources[name]
        return text_changed

    def find_characters(self, names: Iterable[str]) -> bool:
        """Find the character of each of these images. Return whether that may differ from the last build."""
        images = sorted(name for name in names if not is_source(self.paths[name]))
        key = self._characters_key(images)
        has_changed = key != self.record.characters.key
        if has_changed:
            self.record.characters = Characters(key, self._group_by_character(images))
        self._characters = {name: group for group in self.record.characters.groups for name in group}
        return has_changed

    def _characters_key(self, images: Sequence[str]) -> str:
        """Hash all that decides the characters of these images: every image of the project, and the label files."""
        all_images = [name for name, asset in self.assets.items() if not is_source(asset.path)] if images else []
        labels = self.workspace.label_files
        folders = dict.fromkeys(folder for name in images for folder in labels.folders_for(self.paths[name]))
        label_names = [self._name_of_any_path(path) for folder in folders for path in labels.mentions(folder)]
        image_keys = [self.own_key(name) for name in all_images]
        return key_of(images, image_keys, [(name, self.digest(name)) for name in label_names])

    def _group_by_character(self, images: Sequence[str]) -> list[list[str]]:
        """Return the names of the files of each character that these images show."""
        characters = self.workspace.characters(ImageOptions())
        groups = []
        seen: set[str] = set()
        for name in images:
            if name not in seen:
                file_names = [self._name_of_any_path(path) for path in characters.inputs(self.paths[name])]
                group = list(dict.fromkeys([name, *file_names]))
                groups.append(group)
                seen.update(group)
        return groups

    def _own_key(self, name: str) -> str:
        """Hash an asset's own files and settings, without the files that it refers to or the rest of its character."""
        asset = self.assets[name]
        files = list(asset.files)
        files += [data_file for file in asset.files for data_file in self._sheet_data(file)]
        for touchup in self._touchups.get(name, ()):
            files += [touchup.path, touchup.record_path]
        digests = [(file_name, self.digest(file_name)) for file_name in map(self._name, files)]
        path = self.paths[name]
        nearest_config = self.workspace.config(path)  # A subfolder may have a pxl.toml of its own.
        images = () if is_source(path) else asset.files
        image_settings = [(self.config.artwork(image), nearest_config.artwork(image)) for image in images]
        extras = self.variants_of(name), self.companions_of(name), self._map_keys(name)
        return key_of(name, asset.title, digests, self._settings, nearest_config.compat, image_settings, extras)

    def _map_keys(self, name: str) -> list[str]:
        """Return a key for each of an asset's maps, and for each image that the maps belong to."""
        suffixes = [companion.suffix for companion in self.companions_of(name) if companion.suffix]
        if not suffixes:
            return []
        keys = []
        for file in files_with_maps(self.workspace, self.paths[name]):
            map_paths = [map_of(self.workspace, file, suffix) for suffix in suffixes]
            keys += [self._file_key(self._name(path)) if path else "" for path in (file, *map_paths)]
        return keys

    def _key_with_character(self, name: str) -> str:
        return key_of(self.own_key(name), sorted(map(self._file_key, self._characters.get(name, ()))))

    def _file_key(self, name: str) -> str:
        """Hash a file's content. For an image, include the settings and the data files that say how it is cut."""
        path = self.config.src / name
        image_settings = None if is_source(path) else self.workspace.config(path).artwork(path)
        data_digests = [self.digest(self._name(data_file)) for data_file in self._sheet_data(path)]
        if image_settings or data_digests:
            return key_of(self.digest(name), image_settings, data_digests)
        return self.digest(name)

    def _sheet_data(self, path: Path) -> list[Path]:
        """The files that may say where an image's frames lie."""
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            return []
        config = self.workspace.config(path)
        options = ImageOptions().with_settings(config.artwork(path), config.root or Path())
        return sheet_data_files(self.workspace.files, path, options)

    def key(self, name: str) -> str | None:
        """Return the key of an asset's cached sprites, or None if the asset or a file that it needs has changed."""
        record = self.record.sources.get(name)
        if not record or record.key != self._key_with_character(name):
            return None
        if any(self._file_key(need) != old_key for need, old_key in record.needs.items()):
            return None
        return key_of(record.key, record.needs)

    def cache_keys(self, name: str, sizing: Sizing) -> dict[str, str]:
        """Return the cache key for each variant of an asset at one size, or nothing if it must be read again."""
        key = self.key(name)
        if not key:
            return {}
        variant_names = [NO_VARIANT, *(variant.name for variant in self.variants_of(name))]
        return {variant: key_of(key, sizing, variant) for variant in variant_names}

    def part(self, name: str, sizing: Sizing, variant: str = NO_VARIANT) -> Part:
        return self._sprites[name, sizing, variant]

    def load(self, wanted: Iterable[tuple[str, Sizing]], run: Run) -> int:
        """Load each asset at the given size, from the cache if possible. Return how many files had to be read."""
        missing = self._load_cached(wanted)
        if not missing:
            return 0
        # The assets of one character go to the same worker, which then analyses the character only once.
        by_character: dict[str, list[str]] = {}
        for name in missing:
            # Cache the key before reading, so that the next build notices a file that is saved during this one.
            self._key_with_character(name)
            first_file = self._characters.get(name, [name])[0]
            by_character.setdefault(first_file, []).append(name)
        if not run.dry_run:
            self.state.prepare()
        batches = [[self._request(name, missing[name]) for name in names] for names in by_character.values()]
        needs_roles = any(request.needs_roles for request in chain.from_iterable(batches))
        batches_per_worker = _SLOW_BATCHES_PER_WORKER if needs_roles else _QUICK_BATCHES_PER_WORKER
        batch_results = parallel_map(
            partial(read_sources, self.workspace), batches, run.jobs, items_per_worker=batches_per_worker
        )
        results = run.progress(chain.from_iterable(batch_results), len(missing))
        for name, loaded in zip(chain.from_iterable(by_character.values()), results, strict=True):
            self._store(name, loaded, write_cache=not run.dry_run)
        return sum(len(self.assets[name].files) for name in missing)

    def _load_cached(self, wanted: Iterable[tuple[str, Sizing]]) -> dict[str, list[Sizing]]:
        """Load what the cache has of these assets. Return the sizes that each asset still lacks."""
        missing: dict[str, list[Sizing]] = {}
        for name, sizing in dict.fromkeys(wanted):
            missing.setdefault(name, [])
            cached = {variant: self.state.part(key) for variant, key in self.cache_keys(name, sizing).items()}
            if None not in cached.values():
                self._sprites |= {(name, sizing, variant): sprites for variant, sprites in cached.items() if sprites}
            if (name, sizing, NO_VARIANT) not in self._sprites:
                missing[name].append(sizing)
        return {name: sorted(sizings) for name, sizings in missing.items() if sizings}

    def _request(self, name: str, sizings: list[Sizing]) -> Request:
        touchups = self._touchups.get(name, [])
        variants = self.variants_of(name)
        companions = self.companions_of(name)
        return Request(
            self.paths[name], sizings, self._options(name), variants, touchups, companions, self.needs_parts(name)
        )

    def _options(self, name: str) -> ImageOptions:
        assert self.config.root
        path = self.paths[name]
        return (
            ImageOptions()
            if is_source(path)
            else ImageOptions().with_settings(self.config.artwork(path), self.config.root)
        )

    def _store(self, name: str, loaded: Loaded, write_cache: bool) -> None:
        """Report what reading an asset found. Unless that is an error, record the asset and keep its sprites."""
        findings = list(self.config.selection.findings_to_report(loaded.findings))
        self.findings += findings
        self.remarks += [Remark(as_setting(remark, name)) for remark in loaded.remarks]
        self.needs |= loaded.needs
        self.record.sources.pop(name, None)
        if has_error(findings):
            return
        needs = sorted({self._name_of_any_path(path) for path in loaded.needs} - {name})
        need_keys = {need: self._file_key(need) for need in needs}
        self.record.sources[name] = SourceRecord(
            self._key_with_character(name), need_keys, loaded.subjects, loaded.tokens
        )
        for (sizing, variant), sprites in loaded.parts.items():
            self._sprites[name, sizing, variant] = sprites
            if write_cache:
                self.state.keep_part(self.cache_keys(name, sizing)[variant], sprites)

    def _relative_name(self, path: Path) -> str:
        """Return the path from the source folder, or the absolute path if no relative path leads to the file."""
        try:
            relative = Path(os.path.relpath(path, self.config.src)).as_posix()
        except ValueError:  # On another drive.
            return os.path.realpath(path)
        # If the source folder is a symbolic link, a path that starts with ".." may lead to another file.
        is_same = os.path.realpath(self.config.src / relative) == os.path.realpath(path)
        return relative if is_same else os.path.realpath(path)
