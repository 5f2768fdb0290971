"""Reading each asset, and making its sprites at each size and in each variant. Worker processes run this."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, PxlError, Remark, Span, counted, deduplicate_findings, has_error, quoted
from pxl.formats.images import IMAGE_SUFFIXES, LAYERED_SUFFIXES
from pxl.semantics.asset import Asset
from pxl.semantics.metadata import AS_SAVED, LayerChoice
from pxl.services.atlas_parts import Part, part_of
from pxl.services.build.companions import Companion, companion_pixels, read_maps
from pxl.services.build.targets import Sizing
from pxl.services.build.variants import Variant, recolored
from pxl.services.hints import command
from pxl.services.touchup.record import Touchup
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.index import locate
from pxl.workspace.loader import load
from pxl.workspace.sequences import sequence_of
from pxl.workspace.stated_frames import sheet_data_files
from pxl.workspace.workspace import Workspace

NO_VARIANT = ""  # Used as a variant's name, this stands for the art in its own colours.


class Request(NamedTuple):
    """One asset, and all that is to be made of it."""

    path: Path
    sizings: list[Sizing]
    options: ImageOptions
    variants: Sequence[Variant]
    touchups: Sequence[Touchup]
    companions: Sequence[Companion]
    needs_parts: bool  # Whether a variant or a mask refers to the asset's parts.

    @property
    def needs_roles(self) -> bool:
        return self.needs_parts or any(sizing.needs_roles for sizing in self.sizings)


@dataclass
class Loaded:
    """What was made of one asset."""

    parts: dict[tuple[Sizing, str], Part] = field(default_factory=dict)  # The sprites, by size and variant.
    needs: set[Path] = field(default_factory=set)  # The other files that the pixels depend on.
    subjects: dict[str, list[str]] = field(default_factory=dict)  # The parts and colours that each variant found.
    tokens: dict[str, RGBA] = field(default_factory=dict)  # This is empty unless the request needs parts.
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def read_sources(workspace: Workspace, requests: Sequence[Request]) -> list[Loaded]:
    """Read one asset, or several assets of one character. An error becomes a finding of its asset."""
    results = [Loaded() for _ in requests]
    for request, loaded in zip(requests, results):
        try:
            _read_asset(workspace, request, loaded)
        except PxlError as error:
            loaded.findings.append(error.finding(Span.of_file(request.path)))
    return results


def _read_asset(workspace: Workspace, request: Request, loaded: Loaded) -> None:
    """Fill in `loaded`: first from the whole picture, and then from each choice of layers that an atlas makes."""
    loaded.needs = _dependencies(workspace, request)
    asset = load(workspace, request.path, request.options, analyze=request.needs_roles)
    sizings_by_layers = _sizings_by_layers(request)
    whole_picture_sizings = sizings_by_layers.pop(AS_SAVED, [])
    _make_sprites(workspace, request._replace(sizings=whole_picture_sizings), asset, loaded)
    for choice, sizings in sizings_by_layers.items():
        ignored = (*request.options.layer_choice.ignored, *choice.ignored)
        options = replace(request.options, layers=choice.only or request.options.layers, ignore_layers=ignored)
        asset = load(workspace, request.path, options, analyze=request.needs_roles)
        # Touch-ups and the variants' subjects belong to the whole picture, so only sprites and findings are kept.
        from_layers = Loaded()
        _make_sprites(workspace, request._replace(sizings=sizings, touchups=()), asset, from_layers)
        loaded.parts |= from_layers.parts
        loaded.findings += from_layers.findings


def _sizings_by_layers(request: Request) -> dict[LayerChoice, list[Sizing]]:
    """Group the requested sizes by the layers that their atlases choose."""
    is_layered = request.path.suffix.lower() in LAYERED_SUFFIXES
    groups: dict[LayerChoice, list[Sizing]] = {}
    for sizing in request.sizings:
        groups.setdefault(sizing.layers if is_layered else AS_SAVED, []).append(sizing)
    return groups


def _make_sprites(workspace: Workspace, request: Request, asset: Asset, loaded: Loaded) -> None:
    """Add the asset's sprites to `loaded`, at each requested size and in each variant."""
    from pxl.services.transform.transformer import all_findings, other_remarks

    loaded.findings = all_findings(asset)
    loaded.remarks = other_remarks(asset)
    asset = replace(asset, findings=())
    variants = []
    maps = {}
    touchups: Sequence[Touchup] = ()
    if asset.drawings and not has_error(loaded.findings):
        variants = [recolored(workspace, asset, variant) for variant in request.variants]
        for result in variants:
            loaded.findings += result.findings
            loaded.subjects[result.variant.name] = result.found
        if request.needs_parts:
            loaded.tokens = {token.name: token.color for drawing in asset.drawings for token in drawing.tokens}
        suffixes = [companion.suffix for companion in request.companions if companion.suffix]
        maps = {suffix: read_maps(workspace, asset, suffix) for suffix in suffixes}
        touchups = request.touchups
    for sizing in request.sizings:
        scaled = resized(workspace, asset, sizing, touchups)
        loaded.findings += _scaling_losses(scaled, sizing)
        versions = {NO_VARIANT: part_of(scaled)}
        # A variant stays empty if the asset had nothing to recolour.
        versions |= {variant.name: Part([], []) for variant in request.variants}
        versions |= {result.variant.name: result.part(scaled) for result in variants}
        companions = companion_pixels(request.companions, maps, asset, scaled)
        for variant_name, sprites in versions.items():
            loaded.parts[sizing, variant_name] = sprites.with_companions(companions)


def resized(workspace: Workspace, asset: Asset, sizing: Sizing, touchups: Sequence[Touchup]) -> Asset:
    """The asset at one size, with the touch-ups that were painted for that size."""
    scaled = asset if sizing.by == 1 else sizing.scaling()(asset)
    fitting = [touchup for touchup in touchups if touchup.is_at(sizing.by)]
    if not fitting:
        return scaled
    from pxl.services.touchup.matching import retouched

    return retouched(workspace.files, fitting, asset, scaled)


def _scaling_losses(scaled: Asset, sizing: Sizing) -> Iterator[Finding]:
    """Return what scaling lost, with advice. An image's losses are summed up in one finding.

    Source files keep a finding for each loss, because a comment in the source can ignore each separately.
    """

    def message_without_frame(loss: Finding) -> str | None:
        return loss.message.replace(quoted(loss.sprite), "") if scaled.layout.is_image and loss.sprite else None

    factor = str(sizing.by).removesuffix(".0")
    advice = f"choose another size, or paint over it: `{command(['touchup', scaled.path, '--by', factor])}`"
    losses = deduplicate_findings(scaled.findings, message_without_frame)
    if scaled.layout.is_image and len(losses) > 1:
        others = counted(len(losses) - 1, "other promise")
        losses = [replace(losses[0], message=f"{losses[0].message}; `pxl scale` lists {others} lost at this size")]
    return (replace(loss, suggestion=advice) for loss in losses)


def needed_files(workspace: Workspace, source: Path) -> set[Path]:
    """Return the files that a source file refers to. For an image, add its character's other frames and labels."""
    needs = set(map(Path, workspace.index(source).needs(source)))
    images = [path for path in needs if path.suffix.lower() in IMAGE_SUFFIXES]
    for image in images:
        needs.update(sequence_of(workspace, image), workspace.characters(ImageOptions()).inputs(image))
    return needs


def _dependencies(workspace: Workspace, request: Request) -> set[Path]:
    """Return the other files that the asset's pixels depend on."""
    if is_source(request.path):
        return needed_files(workspace, request.path)
    options = options_for(workspace, request.path, request.options)
    needs = set(sheet_data_files(workspace.files, request.path, options))
    if options.palette:
        # A "#" may be part of the file's name, or may come before the name of a palette in that file.
        for file_name in {options.palette, options.palette.rpartition("#")[0]}:
            with suppress(PxlError):
                needs.add(locate(file_name, options.palette_folder, workspace.files))
    return needs
