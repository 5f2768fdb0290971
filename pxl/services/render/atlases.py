"""Source to an atlas, with no project: the work of `pxl render --format atlas`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pxl import limits
from pxl.diagnostics import Finding, Span
from pxl.formats.atlas.godot import godot_json_files
from pxl.formats.atlas.json_data import aseprite_files, generic_files, pixi_files
from pxl.formats.atlas.libgdx import libgdx_files
from pxl.formats.atlas.model import Atlas, File
from pxl.formats.atlas.packer import Packing, pack
from pxl.formats.atlas.unity import UnityOptions, unity_files
from pxl.formats.files import errors_located_in
from pxl.services.check.checker import Checker
from pxl.services.check.inspection import Inspection, distinct_findings
from pxl.services.render.renderer import RenderOptions
from pxl.services.report import Output, Report
from pxl.services.sprite_sets import SpriteSet, joined, sprites_of
from pxl.workspace.discovery import Input
from pxl.workspace.image_options import parse_size
from pxl.workspace.loader import pictures, source_asset

_DEFAULT_PAGE_SIZE = (4096, 4096)
# Each function takes the atlas, and a function to call with a warning.
_DATA_FILE_MAKERS: dict[str, Callable[[Atlas, Callable[[str], None]], Iterator[File]]] = {
    "atlas": lambda atlas, _: generic_files(atlas),
    "atlas-aseprite": aseprite_files,
    "atlas-pixi": pixi_files,
    "atlas-godot": lambda atlas, _: godot_json_files(atlas),
    "atlas-unity": lambda atlas, _: unity_files(atlas, UnityOptions(generate_meta=False)),
    "atlas-libgdx": lambda atlas, _: libgdx_files(atlas),
}


def packing_of(options: RenderOptions) -> Packing:
    size = _DEFAULT_PAGE_SIZE if options.max_size is None else parse_size(options.max_size)
    limits.check_size("a page", *size, limits.IMAGE_SIDE, "give a smaller size")
    return Packing(size, options.padding, power_of_two=options.power_of_two)


@dataclass
class AtlasRenderer:
    checker: Checker
    options: RenderOptions
    packing: Packing
    together: Sequence[Input] = ()  # If this is not empty, all these inputs go into a single atlas.

    def __call__(self, first_file: Input) -> Report[None]:
        report = Report(None, is_one_whole=True)
        with report.catching(first_file.path):
            files = self.together or [first_file]
            by_file = {str(file.path): self._sprites_in(file.path, report.findings) for file in files}
            all_sprites = joined(by_file, report.findings)
            report.findings = distinct_findings(report.findings)
            # After an error nothing is written, since an engine would load the incomplete atlas and fail less clearly.
            if all_sprites.sprites and not report.failed:
                warnings: list[str] = []  # Each names something that the atlas's format cannot hold.
                outputs = self._outputs(first_file, all_sprites, warn=warnings.append)
                findings = [Finding("lost_promise", Span.of_file(first_file.path), warning) for warning in warnings]
                report.findings += self.checker.selection_for(first_file.path).findings_to_report(findings)
                report.outputs = [] if report.failed else outputs  # The settings may turn a warning into an error.
        return report

    def _sprites_in(self, path: Path, findings: list[Finding]) -> SpriteSet:
        """Draw and check a source, and return its sprites and animations, without the sprites that fit no page."""
        selection = self.checker.selection_for(path)
        with errors_located_in(path):
            module = self.checker.workspace.open(path)
            drawn = list(pictures(module))
            sprite_set = sprites_of(source_asset(module, drawn))
            inspection = Inspection(selection)
            inspection.check_source(module, drawn)
            findings += inspection.report().findings
            if self.options.names:
                sprite_set = sprite_set.only(self.options.names)
            sprite_set = sprite_set.enlarged(self.options.scale)
        misfit_messages = {sprite.name: self.packing.misfit(sprite) for sprite in sprite_set.sprites}
        advice = "raise --max-size; until then it is left out, with any animation that shows it"
        span = Span.of_file(path)
        losses = [Finding("lost_promise", span, message, advice) for message in misfit_messages.values() if message]
        findings += selection.findings_to_report(losses)
        return sprite_set.only({name for name, message in misfit_messages.items() if not message})

    def _outputs(self, first_file: Input, all_sprites: SpriteSet, warn: Callable[[str], None]) -> list[Output]:
        name = f"{first_file.path.stem}_atlas"
        image = self.options.destination.path(first_file, name, ".png")
        atlas = pack(image.stem, all_sprites.sprites, all_sprites.clips, self.packing)
        for loss in atlas.losses():
            warn(loss)
        make_data_files = _DATA_FILE_MAKERS[self.options.atlas or "atlas"]
        files = [*atlas.images(), *make_data_files(atlas, warn)]
        return [Output(image.with_name(file), data, f"the atlas of {first_file.path}") for file, data in files]
