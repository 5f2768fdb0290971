"""Reading each asset, and making its sprites at each size and in each variant. Worker processes run this."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, PxlError, Remark, Span, counted, deduplicate_findings, has_error, quoted
from pxl.formats.images import IMAGE_SUFFIXES, LAYERED_SUFFIXES
from pxl.semantics.asset import Asset
from pxl.semantics.metadata import AS_SAVED, LayerChoice
from pxl.services.build.companions import Companion, companion_pixels, read_maps
from pxl.services.build.targets import Sizing
from pxl.services.build.variants import Variant, recolored
from pxl.services.hints import command
from pxl.services.report import all_findings, other_remarks
from pxl.services.sprite_sets import SpriteSet, sprites_of
from pxl.services.touchup.record import Touchup
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_assets import unsure_remarks
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.index import locate_palette
from pxl.workspace.loader import load
from pxl.workspace.sequences import sequence_of
from pxl.workspace.stated_frames import sheet_data_files
from pxl.workspace.workspace import Workspace

_UNSURE = "changed since labelling, so some parts are unsure; pxl label brings the labels up to date"
NO_VARIANT = ""  # Used as a variant's name, this stands for the art in its own colours.


@dataclass
class ProjectAsset:
    """One file of art, or one sequence of numbered files, with all that the project makes of it."""

    file: Input
    variants: list[Variant] = field(default_factory=list)
    companions: list[Companion] = field(default_factory=list)
    touchups: list[Touchup] = field(default_factory=list)

    @property
    def needs_parts(self) -> bool:
        return bool(self.variants) or any(companion.mask for companion in self.companions)

    @property
    def map_suffixes(self) -> list[str]:
        return [companion.suffix for companion in self.companions if companion.suffix]


class Request(NamedTuple):
    asset: ProjectAsset
    sizings: list[Sizing]
    options: ImageOptions

    @property
    def needs_roles(self) -> bool:
        return self.asset.needs_parts or any(sizing.needs_roles for sizing in self.sizings)


@dataclass
class Loaded:
    """What was made of one asset."""

    sprites: dict[tuple[Sizing, str], SpriteSet] = field(default_factory=dict)  # By size and variant.
    needs: set[Path] = field(default_factory=set)  # The other files that the pixels depend on.
    found: dict[str, list[str]] = field(default_factory=dict)  # The parts and colours that each variant found.
    tokens: dict[str, RGBA] = field(default_factory=dict)  # This is empty unless the asset needs parts.
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def read_assets(workspace: Workspace, requests: Sequence[Request]) -> list[Loaded]:
    """Read one asset, or several assets of one character. An error becomes a finding of its asset."""
    results = [Loaded() for _ in requests]
    for request, loaded in zip(requests, results):
        try:
            _read_asset(workspace, request, loaded)
        except PxlError as error:
            loaded.findings.append(error.finding(Span.of_file(request.asset.file.path)))
    return results


def _read_asset(workspace: Workspace, request: Request, loaded: Loaded) -> None:
    """Fill in `loaded`. An atlas may take only some layers of an image, which is then read again for that atlas."""
    path = request.asset.file.path
    loaded.needs = _dependencies(workspace, path, request.options)
    is_layered = path.suffix.lower() in LAYERED_SUFFIXES
    sizings_by_layers: dict[LayerChoice, list[Sizing]] = {}
    for sizing in request.sizings:
        choice = sizing.layers if is_layered else AS_SAVED  # AS_SAVED is the whole picture, with no layers chosen.
        sizings_by_layers.setdefault(choice, []).append(sizing)
    whole_picture_sizings = sizings_by_layers.pop(AS_SAVED, [])

    asset = load(workspace, path, request.options, analyze=request.needs_roles)
    _make_sprites(workspace, asset, request.asset, whole_picture_sizings, loaded)
    for choice, sizings in sizings_by_layers.items():
        ignored = (*request.options.layer_choice.ignored, *choice.ignored)
        options = replace(request.options, layers=choice.only or request.options.layers, ignore_layers=ignored)
        asset = load(workspace, path, options, analyze=request.needs_roles)
        # Touch-ups apply only to the whole picture. Of the result, only the sprites and the findings are kept.
        from_layers = Loaded()
        _make_sprites(workspace, asset, replace(request.asset, touchups=[]), sizings, from_layers)
        loaded.sprites |= from_layers.sprites
        loaded.findings += from_layers.findings


def _make_sprites(
    workspace: Workspace, asset: Asset, wanted: ProjectAsset, sizings: Sequence[Sizing], loaded: Loaded
) -> None:
    """Add the asset's sprites to `loaded`, at each of these sizes and in each variant."""
    loaded.findings += all_findings(asset)
    unsure = unsure_remarks(asset)
    loaded.remarks += [remark for remark in other_remarks(asset) if remark not in unsure]
    loaded.remarks += [remark._replace(text=_UNSURE) for remark in unsure]  # Equal remarks are shown as one line.
    asset = replace(asset, findings=())  # Otherwise scaling and recolouring would report them again.
    if has_error(loaded.findings) or not asset.drawings:
        # Nothing can be recoloured or touched up, so each variant is empty.
        for sizing, variant in product(sizings, wanted.variants):
            loaded.sprites[sizing, variant.name] = SpriteSet([], [])
        wanted = replace(wanted, variants=[], companions=[], touchups=[])  # Only the plain sprites are made below.
    recolorings = {variant.name: recolored(workspace, asset, variant) for variant in wanted.variants}
    for variant_name, recoloring in recolorings.items():
        loaded.findings += recoloring.findings
        loaded.found[variant_name] = recoloring.found
    if wanted.needs_parts:
        loaded.tokens = {token.name: token.color for drawing in asset.drawings for token in drawing.tokens}
    maps = {suffix: read_maps(workspace, asset, suffix) for suffix in wanted.map_suffixes}
    for sizing in sizings:
        scaled = resized(workspace, asset, sizing, wanted.touchups)
        loaded.findings += _scaling_losses(scaled, sizing)
        companions = companion_pixels(wanted.companions, maps, asset, scaled)
        loaded.sprites[sizing, NO_VARIANT] = sprites_of(scaled).with_companions(companions)
        for variant_name, recoloring in recolorings.items():
            loaded.sprites[sizing, variant_name] = recoloring.sprites(scaled).with_companions(companions)


def resized(workspace: Workspace, asset: Asset, sizing: Sizing, touchups: Sequence[Touchup]) -> Asset:
    """The asset at one size, with the touch-ups that were painted for that size."""
    scaled = asset if sizing.by == 1 else sizing.scaling()(asset)  # A Scaling is applied by calling it.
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
        """Return the text by which equal losses are merged, or None to keep this loss separate."""
        return loss.message.replace(quoted(loss.sprite), "") if scaled.layout.is_image and loss.sprite else None

    factor = str(sizing.by).removesuffix(".0")
    touchup_command = command(["touchup", scaled.path, "--by", factor])
    advice = f"choose another size, or paint over it: `{touchup_command}`"
    losses = deduplicate_findings(scaled.findings, message_without_frame)
    if scaled.layout.is_image and len(losses) > 1:
        first = losses[0]
        count_text = counted(len(losses) - 1, "other promise")  # To users, a loss is a promise that scaling broke.
        losses = [replace(first, message=f"{first.message}; `pxl scale` lists {count_text} lost at this size")]
    return (replace(loss, suggestion=advice) for loss in losses)


def needed_files(workspace: Workspace, source: Path) -> set[Path]:
    """Return the files that a source refers to, with the other frames and label files of each image among them."""
    needs = set(map(Path, workspace.index(source).dependencies(source)))
    images = [path for path in needs if path.suffix.lower() in IMAGE_SUFFIXES]
    for image in images:
        needs.update(sequence_of(workspace, image), workspace.characters(ImageOptions()).inputs(image))
    return needs


def _dependencies(workspace: Workspace, path: Path, options: ImageOptions) -> set[Path]:
    """Return the other files that the asset's pixels depend on."""
    if is_source(path):
        return needed_files(workspace, path)
    options = options_for(workspace, path, options)
    needs = set(sheet_data_files(workspace.files, path, options))
    if options.palette:
        with suppress(PxlError):  # Loading the image reports a palette that cannot be found.
            palette_file, _ = locate_palette(options.palette, options.palette_folder, workspace.files)
            if palette_file:
                needs.add(palette_file)
    return needs
