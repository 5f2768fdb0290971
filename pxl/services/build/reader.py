"""Source files to their pixels at each size and in each variant. Workers run this."""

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

PLAIN = ""  # In place of a variant's name: the art in its own colours.


class Request(NamedTuple):
    path: Path
    sizings: list[Sizing]
    options: ImageOptions
    variants: Sequence[Variant]
    touchups: Sequence[Touchup]
    companions: Sequence[Companion]
    names_parts: bool  # Whether a variant or a mask does.

    @property
    def needs_roles(self) -> bool:
        return self.names_parts or any(sizing.needs_roles for sizing in self.sizings)


@dataclass
class Loaded:
    parts: dict[tuple[Sizing, str], Part] = field(default_factory=dict)
    needs: set[Path] = field(default_factory=set)
    subjects: dict[str, list[str]] = field(default_factory=dict)  # For each variant: what the file has of them.
    tokens: dict[str, RGBA] = field(default_factory=dict)  # Only where a variant or a mask names parts.
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def read_sources(workspace: Workspace, requests: Sequence[Request]) -> list[Loaded]:
    """The requests are for one file, or for files of one character."""
    results = [Loaded() for _ in requests]
    for request, loaded in zip(requests, results):
        try:
            loaded.needs = _needs(workspace, request)
            asset = load(workspace, request.path, request.options, analyze=request.needs_roles)
            doll_pieces = _by_layers(request)
            _draw(workspace, request._replace(sizings=doll_pieces.pop(AS_SAVED, [])), asset, loaded)
            for choice, sizings in doll_pieces.items():
                ignored = (*request.options.layer_choice.ignored, *choice.ignored)
                options = replace(request.options, layers=choice.only or request.options.layers, ignore_layers=ignored)
                asset = load(workspace, request.path, options, analyze=request.needs_roles)
                # A touch-up shows the whole picture. What variants find is also judged by the whole.
                piece = Loaded(loaded.parts)
                _draw(workspace, request._replace(sizings=sizings, touchups=()), asset, piece)
                loaded.findings += piece.findings
        except PxlError as error:
            loaded.findings.append(error.finding(Span.of_file(request.path)))
    return results


def _by_layers(request: Request) -> dict[LayerChoice, list[Sizing]]:
    """The sizes, by the layers that their atlases choose."""
    is_layered = request.path.suffix.lower() in LAYERED_SUFFIXES
    groups: dict[LayerChoice, list[Sizing]] = {}
    for sizing in request.sizings:
        groups.setdefault(sizing.layers if is_layered else AS_SAVED, []).append(sizing)
    return groups


def _draw(workspace: Workspace, request: Request, asset: Asset, loaded: Loaded) -> None:
    from pxl.services.transform.transformer import all_findings, other_remarks

    loaded.findings, loaded.remarks = all_findings(asset), other_remarks(asset)
    asset = replace(asset, findings=())
    is_drawn = asset.drawings and not has_error(loaded.findings)
    variants = [recolored(workspace, asset, variant) for variant in request.variants] if is_drawn else []
    for one in variants:
        loaded.findings += one.findings
        loaded.subjects[one.variant.name] = one.found
    if is_drawn and request.names_parts:
        loaded.tokens = {token.name: token.color for drawing in asset.drawings for token in drawing.tokens}
    suffixes = [companion.suffix for companion in request.companions if companion.suffix and is_drawn]
    maps = {suffix: read_maps(workspace, asset, suffix) for suffix in suffixes}
    for sizing in request.sizings:
        scaled = resized(workspace, asset, sizing, request.touchups if is_drawn else ())
        loaded.findings += _losses(scaled, sizing)
        parts = {PLAIN: part_of(scaled)} | {variant.name: Part([], []) for variant in request.variants}
        parts |= {one.variant.name: one.part(scaled) for one in variants}
        companions = companion_pixels(request.companions, maps, asset, scaled)
        loaded.parts |= {(sizing, name): part.with_companions(companions) for name, part in parts.items()}


def resized(workspace: Workspace, asset: Asset, sizing: Sizing, touchups: Sequence[Touchup]) -> Asset:
    """The asset at one size, with the touch-ups that were painted for that size."""
    scaled = asset if sizing.by == 1 else sizing.scaling()(asset)
    fitting = [touchup for touchup in touchups if touchup.is_at(sizing.by)]
    if not fitting:
        return scaled
    from pxl.services.touchup.matching import retouched

    return retouched(workspace.files, fitting, asset, scaled)


def _losses(scaled: Asset, sizing: Sizing) -> Iterator[Finding]:
    """An image gets one finding at each size, with the way to mend it. Source may ignore each loss."""

    def without_frame(loss: Finding) -> str | None:
        return loss.message.replace(quoted(loss.sprite), "") if scaled.layout.is_image and loss.sprite else None

    factor = str(sizing.by).removesuffix(".0")
    advice = f"choose another size, or paint over it: `{command(['touchup', scaled.path, '--by', factor])}`"
    losses = deduplicate_findings(scaled.findings, without_frame)
    if scaled.layout.is_image and len(losses) > 1:
        others = counted(len(losses) - 1, "other promise")
        losses = [replace(losses[0], message=f"{losses[0].message}; `pxl scale` lists {others} lost at this size")]
    return (replace(loss, suggestion=advice) for loss in losses)


def needed_files(workspace: Workspace, source: Path) -> set[Path]:
    """What a source draws on. An image brings the other frames of its character, and their labels."""
    needs = set(map(Path, workspace.index(source).needs(source)))
    return needs | {
        file for need in needs if need.suffix.lower() in IMAGE_SUFFIXES for file in _inputs(workspace, need)
    }


def _inputs(workspace: Workspace, image: Path) -> list[Path]:
    return [*sequence_of(workspace, image), *workspace.characters(ImageOptions()).inputs(image)]


def _needs(workspace: Workspace, request: Request) -> set[Path]:
    """The other files that its pixels depend on."""
    if is_source(request.path):
        return needed_files(workspace, request.path)
    options, needs = options_for(workspace, request.path, request.options), set[Path]()
    needs.update(sheet_data_files(workspace.files, request.path, options))
    if options.palette:
        for written in {options.palette, options.palette.rpartition("#")[0]}:
            with suppress(PxlError):
                needs.add(locate(written, options.palette_folder, workspace.files))
    return needs
