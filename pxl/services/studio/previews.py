"""A character at the sizes and in the colours that a build will give it. The build's own code makes every pixel."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pxl.color.pixels import Pixels
from pxl.diagnostics import PxlError, quoted
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.build.reader import resized
from pxl.services.build.targets import Sizing, sizings
from pxl.services.build.variants import Variant, recolored
from pxl.services.sprite_sets import named_drawings, sprites_of
from pxl.services.studio.open_character import OpenCharacter
from pxl.services.touchup.record import Touchup
from pxl.workspace.discovery import touchup_paths
from pxl.workspace.project_art import tables_taking
from pxl.workspace.workspace import Workspace

_MAX_SCALED_PIXELS = 1 << 16  # Scaling more would keep the page waiting.
_SUGGESTED_SIZES = (0.5, 0.75, 1.5)
_MAX_PIXELS_FOR_SUGGESTIONS = 1 << 13  # Sizes that nobody has asked for must not slow a correction down.


def sizes_of(workspace: Workspace, character: OpenCharacter) -> list[tuple[Sizing, bool]]:
    """Return the sizes to show, and whether each is built. Small art with only its full size gets suggestions."""
    config = workspace.config(character.path)
    # A table's `key_path` is its name in the settings, such as ("atlases", "heroes").
    atlases = [table for table in tables_taking(character.path, config) if table.key_path[0] == "atlases"]
    built = {sizing for atlas in atlases for sizing in sizings(config, atlas)}
    full_size = Sizing()
    shown = built | {full_size}
    if shown == {full_size} and all(_area(asset) <= _MAX_PIXELS_FOR_SUGGESTIONS for asset in character.assets):
        if atlases:
            shown.update(sizings(config, atlases[0], _SUGGESTED_SIZES))
        else:
            shown.update(Sizing(factor) for factor in _SUGGESTED_SIZES)
    return [(sizing, sizing in built) for sizing in sorted(shown)]


def built_pictures(
    workspace: Workspace, character: OpenCharacter, numbers: Sequence[int], sizing: Sizing, variant: Variant | None
) -> tuple[list[Pixels], list[str]]:
    """Return the numbered drawings as a build would make them, and messages about what is lost on the way."""
    drawings = [character.numbered(number) for number in numbers]
    wanted = set(drawings)
    pictures: dict[Drawing, Pixels] = {}
    losses: list[str] = []
    for asset in character.assets:
        names = {drawing: name for name, drawing in named_drawings(asset).items()}
        if wanted.isdisjoint(names):
            continue
        scaled = _scaled(workspace, character, asset, sizing)
        in_variant = recolored(workspace, asset, variant) if variant else None
        sprite_set = in_variant.sprites(scaled) if in_variant else sprites_of(scaled)
        pixels = {sprite.name: sprite.pixels for sprite in sprite_set.sprites}
        pictures |= {drawing: pixels[name] for drawing, name in names.items()}
        losses += [finding.message for finding in scaled.findings if finding.rule == "lost_promise"]
        if in_variant:
            prefix = f"in the variant {quoted(in_variant.variant.name)}, "
            losses += [finding.message.removeprefix(prefix) for finding in in_variant.findings]
    return [pictures[drawing] for drawing in drawings], list(dict.fromkeys(losses))


def _scaled(workspace: Workspace, character: OpenCharacter, asset: Asset, sizing: Sizing) -> Asset:
    """Return the asset at this size. The result is cached, unless it has touch-ups, which may change at any time."""
    scale_factor = sizing.by
    if scale_factor != 1 and _area(asset) > _MAX_SCALED_PIXELS:
        raise PxlError("this is too large to scale as you watch", "`pxl build` makes its sizes")
    touchups = list(_touchups_of(workspace, asset))
    if touchups:
        return resized(workspace, asset, sizing, touchups)
    if (asset, sizing) not in character.scaled:
        character.scaled[asset, sizing] = resized(workspace, asset, sizing, touchups=())
    return character.scaled[asset, sizing]


def _area(asset: Asset) -> int:
    return sum(drawing.size[0] * drawing.size[1] for drawing in asset.drawings)


def _touchups_of(workspace: Workspace, asset: Asset) -> Iterator[Touchup]:
    files = {asset.path, *asset.layout.files}
    for path in touchup_paths(workspace.files, asset.path.parent):
        with suppress(PxlError):  # A build skips a misnamed touch-up too.
            touchup = Touchup.at(path)
            if files.intersection(touchup.originals(workspace)):
                yield touchup
