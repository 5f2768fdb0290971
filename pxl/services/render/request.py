"""`pxl render`: what its options ask for, and making it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pxl.diagnostics import PxlError, UsageError, checking
from pxl.formats.images import ANIMATION_SUFFIXES, LAYERED_SUFFIXES
from pxl.rules.selection import Selection
from pxl.services.batch import Batch, Run
from pxl.services.check.checker import Checker
from pxl.services.lookup import readable_assets, unknown_name
from pxl.services.render.renderer import Look, Product, Renderer, RenderOptions
from pxl.services.report import Report
from pxl.workspace.discovery import SOURCE_SUFFIXES
from pxl.workspace.image_options import ImageOptions, parse_size
from pxl.workspace.workspace import Workspace


def render_paths(workspace: Workspace, paths: Sequence[Path], options: RenderOptions, run: Run) -> Report[None]:
    """Render source files as images, or as atlases. Raises PxlError if there is nothing to draw."""
    _check_options(options)
    destination = options.destination
    # States may be listed in one flag, and written as in a rule: `--state .hurt,.wet`.
    words = " ".join(options.states).replace(",", " ").split()
    states = [word.removeprefix(".") for word in words]
    with checking("--nine-slice"):
        look = Look(states, parse_size(options.nine_slice) if options.nine_slice else None)
    if options.emoji:  # Emoji are printed, so no file is written.
        run = replace(run, dry_run=True)
    batch = Batch(workspace, paths, SOURCE_SUFFIXES, run)
    checker = Checker(workspace, Selection(strict=options.strict))
    run_batch = partial(batch.run, items_per_worker=50, named=destination.file, makes_copies=True)
    if options.atlas:
        from pxl.services.render.atlases import AtlasRenderer, packing_of

        with checking("--max-size"):
            packing = packing_of(options)
        together = batch.inputs if destination.file else []  # If `-o` names a file, all the inputs share one atlas.
        packer = AtlasRenderer(checker, options, packing, together)
        report = run_batch(packer, at_once=bool(together))
    else:
        report = run_batch(Renderer(checker, options, look, is_only_input=len(batch.inputs) == 1))
    if not (report.outputs or report.failed):
        raise _nothing_drawn(workspace, batch, paths, options)
    return report


def _check_options(options: RenderOptions) -> None:
    """Raise UsageError for options that do not go together."""
    if options.emoji and (options.destination.file or options.destination.folder):
        raise UsageError("--emoji prints, and writes no file", "--output")
    if options.atlas:
        options.destination.check([".png"])
        if any([options.gif, options.as_sheet, options.animation, options.emoji, options.states, options.nine_slice]):
            others = "--gif, --spritesheet, --animation, --emoji, --state and --nine-slice"
            raise UsageError(f"an atlas goes with none of {others}")
    elif options.max_size or options.padding or options.power_of_two:
        raise UsageError("--max-size, --padding and --power-of-two need --format atlas")
    options.destination.check([".gif"] if options.gif else (*ANIMATION_SUFFIXES, *LAYERED_SUFFIXES))
    if options.indexed and (options.atlas or options.emoji):
        raise UsageError("it does not go with an atlas or with --emoji", "--indexed")
    if options.as_sheet and options.destination.suffix in LAYERED_SUFFIXES:
        raise UsageError("an Aseprite file holds frames, not a sheet", "--spritesheet")
    wants_animation = options.gif or options.as_sheet or options.animation
    if wants_animation and options.pictures:  # `pictures` holds the names after --sprite and --composition.
        raise UsageError("choose an animation with --animation alone", "--sprite, --composition")


def _nothing_drawn(workspace: Workspace, batch: Batch, paths: Sequence[Path], options: RenderOptions) -> PxlError:
    """Return the error for a request that drew nothing."""
    is_sheet_or_layers = options.product in (Product.SHEET, Product.LAYERS)
    wants_animation = options.product is Product.MOTION or (is_sheet_or_layers and bool(options.animation))
    kind = "animation" if wants_animation else "sprite"
    known = []
    for asset in readable_assets(workspace, batch.inputs, ImageOptions()):
        candidates = asset.animations if wants_animation else asset.drawings
        known += [candidate.name for candidate in candidates]
    for name in options.names:
        if name not in known:
            return unknown_name(kind, name, known, paths)
    return unknown_name(f"{kind} to draw", name=None, known=known, inputs=paths)
