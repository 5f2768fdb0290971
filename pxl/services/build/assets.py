"""A project's art: which files there are, which have changed, and their sprites.

An asset is one file of art, or one sequence of numbered files. A file's name is its path from the source folder, so
that a project can be moved, and an asset has the name of its file. A fingerprint is a hash of all that a result
depends on.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from pxl.diagnostics import PxlError, Remark, Span, has_error
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.release import version
from pxl.services.batch import Run
from pxl.services.build.companions import original_images, read_companions
from pxl.services.build.reader import NO_VARIANT, Loaded, ProjectAsset, Request, needed_files, read_assets
from pxl.services.build.state import STATE_FOLDER, AssetRecord, State, file_digest, fingerprint
from pxl.services.build.targets import FULL_SIZE, Sizing
from pxl.services.build.variants import Variant, read_variants
from pxl.services.hints import as_setting as flags_as_settings
from pxl.services.report import Report
from pxl.services.sprite_sets import SpriteSet
from pxl.services.touchup.record import Touchup
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_source, touchup_paths, walk
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.maps import art_with_map, map_of
from pxl.workspace.project_art import SourceTable
from pxl.workspace.sequences import join_sequences
from pxl.workspace.settings import Config
from pxl.workspace.stated_frames import sheet_data_files
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

# Reading this many batches of assets takes about as long as starting a worker. A batch is slow if it needs roles.
_SLOW_BATCHES_PER_WORKER = 8
_QUICK_BATCHES_PER_WORKER = 100


class Assets:
    """The art of one project, with the sprites that have been loaded from it."""

    def __init__(self, config: Config, state: State, report: Report[Any], needs: set[Path]) -> None:
        """List the project's art. Add problems to `report`. Add the other files that the art depends on to `needs`."""
        self.config = config
        self.state = state
        self.record = state.record
        self.report = report
        self.needs = needs
        self.workspace = Workspace(compat=config.compat, project=config)
        self.sprites: dict[tuple[str, Sizing, str], SpriteSet] = {}  # By asset, size and variant.
        self._character_files: dict[str, list[str]] = {}  # For each image, all the files of its character.
        self._settings = version(), config.compat, config.get("validate")  # These go into every asset's fingerprint.

        # These answers are cached for the length of one build.
        self.name_of = cache(self._name_of)
        self.own_fingerprint = cache(self._own_fingerprint)
        self._file_fingerprint = cache(self._read_file_fingerprint)
        self._matching = cache(self._names_matching)

        self.folders = [config.src]  # The walk adds each subfolder that it enters.
        found = walk(config.src, ART_SUFFIXES, report.findings, skips=self._skip_or_record_folder)
        # A map, such as a normal map, belongs to another file and is not art itself.
        self.paths = {self.name_of(path): path for path in found if not art_with_map(self.workspace, path)}
        inputs = join_sequences(self.workspace, map(Input, self.paths.values()))  # A whole sequence is one Input.
        self.by_name = {self.name_of(art_input.path): ProjectAsset(art_input) for art_input in inputs}
        # This leads from the name of any file of an asset to the name of the asset.
        self.asset_of = {self.name_of(path): name for name, asset in self.by_name.items() for path in asset.file.files}
        self.touchup_paths = [path for folder in self.folders for path in touchup_paths(self.workspace.files, folder)]
        self.variants = list(read_variants(config, self.workspace, needs))
        self.companions = list(read_companions(config))
        self._assign_to_assets()

    def _assign_to_assets(self) -> None:
        """Give each asset the variants, companions and touch-ups that apply to it."""
        for variant in self.variants:
            for name in self.in_variant(variant):
                self.by_name[name].variants.append(variant)
        for companion in self.companions:
            for name in self.in_table(companion.table):
                self.by_name[name].companions.append(companion)
        for path in self.touchup_paths:
            with suppress(PxlError):  # `stale_touchups` reports a touch-up that cannot be read.
                touchup = Touchup.at(path)
                for original in touchup.originals(self.workspace):
                    if owner := self.asset_of.get(self.name_of(original)):  # The original may be a map, not an asset.
                        self.by_name[owner].touchups.append(touchup)

    def _name_of(self, path: Path) -> str:
        """Return the path from the source folder, or the absolute path if no relative path leads to the file."""
        depth = len(self.config.src.parts)
        leading, rest = path.parts[:depth], path.parts[depth:]
        starts_in_src = leading == self.config.src.parts and path.anchor == self.config.src.anchor
        if starts_in_src and ".." not in rest:  # This usual case needs no access to the disk.
            return "/".join(rest)
        try:
            relative = Path(os.path.relpath(path, self.config.src)).as_posix()
        except ValueError:  # The file is on another drive.
            return os.path.realpath(path)
        # If the source folder is a symbolic link, a path that starts with ".." may lead to another file.
        is_same = os.path.realpath(self.config.src / relative) == os.path.realpath(path)
        return relative if is_same else os.path.realpath(path)

    def _skip_or_record_folder(self, folder: Path) -> bool:
        """Return True for a folder of outputs, which the search skips. Add any other folder to `folders`."""
        is_own_output = os.path.realpath(folder) == os.path.realpath(self.config.out)
        # A folder that holds a build's state is an output folder too, even if no settings name it.
        if is_own_output or self.workspace.is_output(folder) or os.path.isdir(folder / STATE_FOLDER):
            return True
        self.folders.append(folder)
        return False

    def all_inputs(self) -> set[Path]:
        """Return the art, the files that it refers to, and the records of its touch-ups."""
        recorded_needs = {self.config.src / need for record in self.record.assets.values() for need in record.needs}
        touchup_records = {path.with_suffix(".json") for path in self.touchup_paths}
        return {*self.paths.values(), *self.needs, *recorded_needs, *touchup_records}

    def _names_matching(self, glob: str) -> set[str]:
        return {name for name, path in self.paths.items() if self.config.matches(path, [glob])}

    def matching(self, globs: Iterable[str]) -> list[str]:
        return sorted({name for glob in globs for name in self._matching(glob)})

    def in_table(self, table: SourceTable) -> set[str]:
        """Return the assets that a table of pxl.toml selects. Selecting an image also selects the source beside it."""
        names = {self.asset_of[name] for name in self.matching(table.sources)}
        names |= {source for image, source in self.imported_images(self.by_name).items() if image in names}
        return names - {self.asset_of[name] for name in self.matching(table.exclude)}

    def in_variant(self, variant: Variant) -> set[str]:
        names = self.in_table(variant.table)
        if variant.like:  # The variant follows an example, which is a frame before and after recolouring.
            _, recolored_example = variant.like.files
            names.discard(self.name_of(recolored_example))  # It has the variant's colours already.
        return names

    def examples_remade_by_variants(self) -> Iterator[str]:
        """Yield each example that a variant makes again, such as `hero_red` if the variant `red` applies to `hero`."""
        for variant in self.variants:
            if variant.like:
                before, after = variant.like.files
                before_asset = self.asset_of.get(self.name_of(before))
                if before_asset in self.in_variant(variant) and after.stem == f"{before.stem}_{variant.name}":
                    yield self.name_of(after)

    def imported_images(self, names: Collection[str]) -> dict[str, str]:
        """Among these assets, map each image to the source file with the same stem in the same folder, if any."""
        sources = {}
        images = []
        for name in names:
            file = self.by_name[name].file
            folder_and_stem = file.path.parent, file.stem
            if is_source(file.path):
                sources[folder_and_stem] = name
            else:
                images.append((name, folder_and_stem))
        return {name: sources[folder_and_stem] for name, folder_and_stem in images if folder_and_stem in sources}

    def check_source_draws_image(self, source: str, image: str, tables: Iterable[str]) -> None:
        """Report `image` if it differs from `source`, which must be loaded.

        `tables` names the tables of pxl.toml that pack the source instead of the image. The advice lists them.
        A match is recorded, so the two are compared again only after one of them changes.
        """
        from pxl.services.source_match import difference

        matched_images = self.record.assets[source].matched_images
        if matched_images.get(image) == self.own_fingerprint(image):
            return
        path = self.paths[image]
        sprites = self.sprites[source, FULL_SIZE, NO_VARIANT]
        try:
            options = options_for(self.workspace, path, _image_options(self.config, path))
            fault = difference(self.workspace, path, options, self.paths[source], sprites, tables)
        except PxlError as error:
            fault = error
        if fault:
            self.report.findings.append(fault.finding(Span.of_file(path)))
        else:
            matched_images[image] = self.own_fingerprint(image)

    def forget_changed_references(self) -> None:
        """Delete the record of each source file whose references now lead to other files, so that it is read again."""
        sources = {name: self._file_fingerprint(name) for name, path in self.paths.items() if is_source(path)}
        has_any_source_changed = fingerprint(sources) != self.record.text_fingerprint
        self.record.text_fingerprint = fingerprint(sources)
        for name in sources.keys() & self.record.assets.keys():
            old_needs = self.record.assets[name].needs.keys()
            # The fingerprint covers only the project's sources. If this one needs any other file, it is always checked.
            needs_other_files = any(needed not in sources for needed in old_needs)
            if has_any_source_changed or needs_other_files:
                new_needs = {self.name_of(path) for path in needed_files(self.workspace, self.paths[name])} - {name}
                if old_needs != new_needs:
                    del self.record.assets[name]

    def find_characters(self, names: Iterable[str]) -> None:
        """Group the images among these assets by character. The recorded groups are reused if nothing has changed."""
        images = sorted(name for name in names if not is_source(self.paths[name]))
        # Characters are decided by every image of the project, and by the label files.
        all_images = [name for name in self.by_name if not is_source(self.paths[name])] if images else []
        labels = self.workspace.label_files
        folders = dict.fromkeys(folder for name in images for folder in labels.folders_for(self.paths[name]))
        label_paths = [path for folder in folders for path in labels.mentions(folder)]
        image_fingerprints = [self.own_fingerprint(name) for name in all_images]
        new_fingerprint = fingerprint(images, image_fingerprints, self._fingerprints_of(label_paths))
        if new_fingerprint != self.record.characters_fingerprint:
            self.record.character_files = list(self._group_by_character(images))
            self.record.characters_fingerprint = new_fingerprint
        self._character_files = {name: group for group in self.record.character_files for name in group}

    def _group_by_character(self, images: Sequence[str]) -> Iterator[list[str]]:
        characters = self.workspace.characters(ImageOptions())
        seen: set[str] = set()
        for name in images:
            if name not in seen:
                other_files = map(self.name_of, characters.inputs(self.paths[name]))  # Images and label files.
                group = list(dict.fromkeys([name, *other_files]))
                seen.update(group)
                yield group

    def _read_file_fingerprint(self, name: str) -> str:
        """Hash a file's content. For an image, include the settings and the data files that say how it is cut."""
        path = self.config.src / name
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            return file_digest(path)
        config = self.workspace.config(path)  # A subfolder may have a pxl.toml of its own.
        data_files = sheet_data_files(self.workspace.files, path, _image_options(config, path))
        return fingerprint(file_digest(path), config.artwork(path), list(map(file_digest, data_files)))

    def _fingerprints_of(self, paths: Iterable[Path]) -> dict[str, str]:
        return {name: self._file_fingerprint(name) for name in map(self.name_of, paths)}

    def _own_fingerprint(self, name: str) -> str:
        """Hash an asset's own files and settings, without the files that it refers to or the rest of its character."""
        asset = self.by_name[name]
        path = asset.file.path
        files = list(asset.file.files)
        image_settings = [self.config.artwork(file) for file in files if not is_source(file)]
        for touchup in asset.touchups:
            files += [touchup.path, touchup.record_path]
        if asset.map_suffixes:
            for image in original_images(self.workspace, path):
                maps = [map_of(self.workspace, image, suffix) for suffix in asset.map_suffixes]
                files += [image] + [map_path for map_path in maps if map_path]
        settings = self._settings, self.workspace.config(path).compat, image_settings, asset.variants, asset.companions
        return fingerprint(name, asset.file.title, self._fingerprints_of(files), settings)

    def _fingerprint_with_character(self, name: str) -> str:
        character_files = self._character_files.get(name, ())
        return fingerprint(self.own_fingerprint(name), sorted(map(self._file_fingerprint, character_files)))

    def current_record(self, name: str) -> AssetRecord | None:
        """Return an asset's record, or None if the asset or a file that it needs has changed since it was read."""
        record = self.record.assets.get(name)
        if not record or record.fingerprint != self._fingerprint_with_character(name):
            return None
        are_needs_unchanged = all(self._file_fingerprint(need) == old for need, old in record.needs.items())
        return record if are_needs_unchanged else None

    def cache_names(self, name: str, sizing: Sizing) -> dict[str, str]:
        """Map each variant of an asset at one size to its name in the cache. Return {} if the asset is out of date."""
        record = self.current_record(name)
        if not record:
            return {}
        variant_names = [NO_VARIANT, *(variant.name for variant in self.by_name[name].variants)]
        return {variant: fingerprint(record.fingerprint, record.needs, sizing, variant) for variant in variant_names}

    def load(self, wanted: Iterable[tuple[str, Sizing]], run: Run) -> int:
        """Load each asset at the given size, from the cache if possible. Return how many files had to be read."""
        missing: dict[str, list[Sizing]] = {}
        for name, sizing in dict.fromkeys(wanted):
            if not self._load_from_cache(name, sizing):
                missing.setdefault(name, []).append(sizing)
        if not missing:
            return 0
        if not run.dry_run:
            self.state.create_folder()
        # The assets of one character go to the same worker, which then analyses the character only once.
        batches: dict[str, list[Request]] = {}
        for name, sizings in missing.items():
            # This call only caches the files' hashes. If a file is saved while it is read, the next build then notices.
            self._fingerprint_with_character(name)
            request = Request(self.by_name[name], sorted(sizings), _image_options(self.config, self.paths[name]))
            character_id = self._character_files.get(name, [name])[0]  # A character is identified by its first file.
            batches.setdefault(character_id, []).append(request)
        requests = list(chain.from_iterable(batches.values()))
        is_slow = any(request.needs_roles for request in requests)
        batches_per_worker = _SLOW_BATCHES_PER_WORKER if is_slow else _QUICK_BATCHES_PER_WORKER
        read_batch = partial(read_assets, self.workspace)
        batch_results = parallel_map(read_batch, list(batches.values()), run.jobs, batches_per_worker)
        results = run.progress(chain.from_iterable(batch_results), len(requests))
        files_by_text: dict[str, list[str]] = {}
        for request, loaded in zip(requests, results, strict=True):
            name = self.name_of(request.asset.file.path)
            self._store(name, loaded, write_cache=not run.dry_run)
            for remark in loaded.remarks:
                remark_without_file = remark._replace(file="")
                text = flags_as_settings(remark_without_file, name)  # It names settings in place of command-line flags.
                files_by_text.setdefault(text, []).append(remark.file)
        for text, files in files_by_text.items():
            where = f"{files[0]} and {len(files) - 1:,} more" if len(files) > 1 else files[0]
            self.report.remarks.append(Remark(text, file=where))
        return sum(len(request.asset.file.files) for request in requests)

    def _load_from_cache(self, name: str, sizing: Sizing) -> bool:
        """Load every variant of an asset at one size. Return False if the cache lacks any of them."""
        cache_names = self.cache_names(name, sizing)
        for variant, cache_name in cache_names.items():
            sprites = self.sprites.get((name, sizing, variant)) or self.state.cached_sprites(cache_name)
            if not sprites:
                return False
            self.sprites[name, sizing, variant] = sprites
        return bool(cache_names)  # There are no names if the asset is new or has changed.

    def _store(self, name: str, loaded: Loaded, write_cache: bool) -> None:
        """Report what reading an asset found. Unless that is an error, record the asset and keep its sprites."""
        findings = list(self.config.selection.findings_to_report(loaded.findings))
        self.report.findings += findings
        self.needs |= loaded.needs
        self.record.assets.pop(name, None)
        if has_error(findings):
            return
        needs = self._fingerprints_of(sorted(loaded.needs, key=self.name_of))
        needs.pop(name, None)  # The asset's own file is not one of its needs.
        self.record.assets[name] = AssetRecord(
            self._fingerprint_with_character(name), needs, loaded.found, loaded.tokens
        )
        for (sizing, variant), sprites in loaded.sprites.items():
            self.sprites[name, sizing, variant] = sprites
            if write_cache:
                self.state.cache_sprites(self.cache_names(name, sizing)[variant], sprites)


def _image_options(config: Config, path: Path) -> ImageOptions:
    settings = {} if is_source(path) else config.artwork(path)
    return ImageOptions().with_settings(settings, config.root or Path())
