"""One source file to images."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from pxl import limits
from pxl.diagnostics import Finding, Point, PxlError, Remark, Span, counted, did_you_mean, listed, quoted
from pxl.formats.cells import cell_size, sheet_of_cells
from pxl.formats.emoji import emoji_text
from pxl.formats.images import LAYERED_SUFFIXES, describe_losses, encode_picture
from pxl.formats.picture import Picture
from pxl.formats.png import enlarged
from pxl.language.states import StateRule
from pxl.resolve.animations import animate
from pxl.resolve.module import Module
from pxl.resolve.operations import nine_sliced
from pxl.resolve.pictures import Drawn
from pxl.resolve.states import in_state
from pxl.semantics.animation import Animation
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing, Pixels
from pxl.services.check.checker import Checker
from pxl.services.check.inspection import Inspection
from pxl.services.export import animated_picture, layered_picture, still_picture
from pxl.services.lookup import unknown_name
from pxl.services.report import Output, Report
from pxl.services.writer import Destination
from pxl.workspace.discovery import Input
from pxl.workspace.loader import source_metadata

# With these errors the whole picture can still be drawn, although its colours may be wrong.
_TOLERATED_ERRORS = {"invalid_color", "missing_palette", "circular_relationship"}


@dataclass(frozen=True)
class Look:
    """How a picture is to be shown: in some states, or stretched by its nine-slice."""

    states: Sequence[str] = ()
    stretched_to: Point | None = None

    def check(self, module: Module, findings: list[Finding]) -> None:
        """Add a finding for each state, or a nine-slice size, that would change nothing in this module."""
        known = dict.fromkeys(state for rule in _all_rules(module) for state in rule.states)
        for state in self.states:
            if state not in known:
                message = f"there is no state {quoted(state)}"
                advice = did_you_mean(state, known) or f"its state rules have {listed(known) or 'none'}"
                findings.append(Finding("unknown_reference", Span.of_file(module.path), message, advice))
        if self.stretched_to and not any(module.drawn(name).borders for name in module.document.pictures):
            message, advice = "no sprite here has a nine-slice", "add nine_slice: { left, right, top, bottom }"
            findings.append(Finding("invalid_value", Span.of_file(module.path), message, advice))

    def picture(self, module: Module, drawing: Drawing, findings: list[Finding]) -> Drawing:
        """Return the drawing in these states, and stretched if it has a nine-slice."""
        if not (self.states or self.stretched_to):
            return drawing
        # A frame that an animation computed is not among the file's pictures, so it has no rules or borders of its own.
        drawn = module.drawn(drawing.name) if drawing.name in module.document.pictures else Drawn()
        if self.states:
            rules = _all_rules(module) if drawn.state_rules is None else drawn.state_rules
            drawing = in_state(drawing, rules, self.states, findings)
        if self.stretched_to and drawn.borders:
            try:
                return nine_sliced(drawing, drawn.borders, self.stretched_to)
            except PxlError as error:
                findings.append(error.finding(drawing.span, drawing.name))
        return drawing

    def animation(self, module: Module, animation: Animation, findings: list[Finding]) -> Animation:
        distinct = dict.fromkeys(frame.drawing for frame in animation.frames)
        shown = {drawing: self.picture(module, drawing, findings) for drawing in distinct}
        return replace(animation, frames=[frame._replace(drawing=shown[frame.drawing]) for frame in animation.frames])


def _all_rules(module: Module) -> list[StateRule]:
    return [rule for group in module.document.state_rules.values() for rule in group.rules]


class Product(Enum):
    STILLS = "stills"
    MOTION = "motion"
    SHEET = "sheet"
    LAYERS = "layers"  # Everything goes into one Aseprite file.


@dataclass(frozen=True)
class RenderOptions:
    destination: Destination = field(default_factory=Destination)
    pictures: Sequence[str] = ()
    animation: str | None = None
    gif: bool = False
    as_sheet: bool = False
    atlas: str | None = None  # If an atlas is wanted, this is the format of its data file.
    max_size: str | None = None
    padding: int = 0
    power_of_two: bool = False
    states: Sequence[str] = ()
    nine_slice: str | None = None
    emoji: bool = False  # Each output is text for the terminal, and is not written.
    scale: int = 1
    strict: bool = False
    indexed: bool = False

    @property
    def names(self) -> Sequence[str]:
        return [self.animation] if self.animation else self.pictures

    @property
    def product(self) -> Product:
        """What to make. The flags decide this, and where they do not, the suffix of `-o` does."""
        suffix = self.destination.suffix
        if suffix in LAYERED_SUFFIXES:
            return Product.LAYERS
        if self.gif:
            return Product.MOTION
        if self.as_sheet or (self.animation and suffix == ".png"):
            return Product.SHEET
        if self.pictures:
            return Product.STILLS
        has_animation_suffix = suffix not in (None, ".png")  # The other image formats that `-o` allows are animated.
        return Product.MOTION if self.animation or has_animation_suffix else Product.STILLS


class Renderer:
    def __init__(self, checker: Checker, options: RenderOptions, look: Look, is_only_input: bool) -> None:
        self.checker = checker
        self.options = options
        self.look = look
        self.is_only_input = is_only_input
        self.names = options.names  # If this is empty, every picture is drawn, or the first animation.
        self.product = options.product
        self.suffix = options.destination.suffix or (".gif" if self.product is Product.MOTION else ".png")

    def __call__(self, file: Input) -> Report[None]:
        """Draw what the options choose from one source file."""
        path = file.path
        report = Report(None, tolerated=_TOLERATED_ERRORS)
        inspection = Inspection(self.checker.selection_for(path))
        try:
            module = self.checker.workspace.open(path)
        except PxlError as error:
            return report.fail(error, path)
        inspection.check_document(module)
        flag_errors: list[Finding] = []
        if self.is_only_input:  # In a batch, a state or a nine-slice may be meant for another file.
            self.look.check(module, flag_errors)
        inspection.findings += flag_errors
        chosen = {} if flag_errors else self._chosen(module, inspection, report)
        # An output that is alone gets exactly the name after `-o`. Otherwise its own name is added to that.
        # A sprite or an animation that the user named is expected in only one of the inputs.
        is_only_file_drawn = self.is_only_input or bool(self.names)
        is_alone = is_only_file_drawn and len(chosen) == 1
        for name, span in chosen.items():
            if data := self._file_data(module, name, span, inspection, report):
                stem = f"{path.stem}_sheet" if self._makes_sheet_of_sprites(module) else f"{path.stem}_{name}"
                target = self.options.destination.path(file, name, self.suffix, default_stem=stem, is_alone=is_alone)
                report.outputs.append(Output(target, data, f"{quoted(name)} of {path}"))
        report.findings = inspection.report().findings
        report.stopped = bool(module.document.lost)  # Some objects could not be parsed.
        # Under --strict any finding stops the writing, and so does one that the settings have made an error.
        if any(finding.promoted or inspection.selection.strict for finding in report.findings):
            report.outputs = []
            report.stopped = True
        return report

    def _file_data(
        self, module: Module, name: str, span: Span, inspection: Inspection, report: Report[None]
    ) -> bytes | None:
        """Draw and encode one output, and report what its format loses. Return None if it cannot be drawn."""
        losses: list[str] = []
        try:
            picture = self._picture(module, name, inspection)
            if not picture:
                return None
            data = self._encoded(picture, losses.append)
        except PxlError as error:
            inspection.findings.append(error.finding(span, name))
            return None
        for loss in losses:
            message = f"{quoted(name)}: {loss}"
            inspection.findings.append(Finding("lost_promise", span, message, "choose another format", name))
        # The source still holds its origin, boxes and tags, so an image without them gets only a remark.
        omission = None if self.options.emoji else describe_losses(picture, self.suffix)
        if omission:
            report.remarks.append(Remark(f"{quoted(name)}: {omission}", file=str(module.path)))
        return data

    def _makes_sheet_of_sprites(self, module: Module) -> bool:
        """Whether to make a sheet of all the sprites, as happens when there is no animation to make it from."""
        document = module.document
        return self.product is Product.SHEET and bool(document.pictures) and not (self.names or document.animations)

    def _chosen(self, module: Module, inspection: Inspection, report: Report[None]) -> dict[str, Span]:
        """Return the name of each output to make, with the place in the source that its findings point at."""
        if self._makes_sheet_of_sprites(module) or self.product is Product.LAYERS:
            return {module.path.stem: Span.of_file(module.path)}
        objects = module.document.pictures if self.product is Product.STILLS else module.document.animations
        unparsed_names = module.document.lost  # These have an error already.
        for name in self.names:
            if self.is_only_input and name not in objects and name not in unparsed_names:
                kind = "sprite" if self.product is Product.STILLS else "animation"
                error = unknown_name(kind, name, objects, [module.path])
                inspection.findings.append(error.finding(Span.of_file(module.path)))
        names = self._wanted(objects)
        if self.product is not Product.STILLS and len(names) > 1:
            count = counted(len(names), "animation")
            text = f"drew the first of {count}; --animation chooses from {listed(names)}"
            report.remarks.append(Remark(text, file=str(module.path)))
            names = names[:1]
        return {name: objects[name].span for name in names}

    def _wanted(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.names or name in self.names]

    def _picture(self, module: Module, name: str, inspection: Inspection) -> Picture | None:
        """Draw the picture of one output. Return None if nothing could be drawn, which a finding then explains."""
        metadata = source_metadata(module.document)
        if self.product is Product.STILLS:
            drawings = self._drawings(module, [name], inspection)
            return still_picture(drawings[0], metadata) if drawings else None
        if self.product is Product.LAYERS:
            return self._layered(module, inspection)
        if self._makes_sheet_of_sprites(module):
            drawings = self._drawings(module, module.document.pictures, inspection)
            if not drawings:
                return None
            widest = limits.IMAGE_SIDE // self.options.scale  # The sheet must still fit once it is enlarged.
            sheet = _wrapped_sheet([drawing.pixels for drawing in drawings], widest)
            return still_picture(drawings[0], metadata, sheet)
        animation = self._animation(module, name, inspection)
        if not animation.frames:
            return None
        if self.product is Product.SHEET or self.options.emoji:
            cells = [frame.drawing.pixels for frame in animation.frames]
            advice_if_too_large = "write a GIF, APNG or WebP, or an atlas"
            sheet = sheet_of_cells(cells, len(cells), advice_if_too_large)
            return still_picture(animation.frames[0].drawing, metadata, sheet)
        width, height = animation.size
        limits.check_frames(len(animation.frames), width * self.options.scale, height * self.options.scale)
        return animated_picture(animation, metadata)

    def _drawings(self, module: Module, names: Iterable[str], inspection: Inspection) -> list[Drawing]:
        """Draw and check these pictures. Any that cannot be drawn is left out."""
        drawings = (inspection.check_picture(module, name) for name in names)
        return [self.look.picture(module, drawing, inspection.findings) for drawing in drawings if drawing]

    def _encoded(self, picture: Picture, warn: Callable[[str], None]) -> bytes:
        scale = 1 if self.product is Product.LAYERS else self.options.scale  # `_layered` has enlarged its own picture.
        # A frame that is repeated is enlarged only once.
        distinct = {id(pixels): pixels for pixels in picture.frames}
        enlarged_by_id = {key: enlarged(pixels, scale) for key, pixels in distinct.items()}
        frames = [enlarged_by_id[id(pixels)] for pixels in picture.frames]
        if self.options.emoji:
            return emoji_text(frames[0]).encode()
        return encode_picture(replace(picture, frames=frames), self.suffix, indexed=self.options.indexed, warn=warn)

    def _layered(self, module: Module, inspection: Inspection) -> Picture | None:
        """Draw the chosen sprites and animations into one picture with layers, for an Aseprite file."""
        from pxl.services.transform.resize import Scaling

        document = module.document
        drawings = self._drawings(module, self._wanted(document.pictures), inspection)
        animations = [self._animation(module, name, inspection) for name in self._wanted(document.animations)]
        animations = [animation for animation in animations if animation.frames]
        asset = Asset(module.path, drawings, animations, metadata=source_metadata(document))
        if not asset.names:
            return None
        if self.options.scale != 1:
            asset = Scaling(self.options.scale, method="nearest")(asset)
        return layered_picture(asset)

    def _animation(self, module: Module, name: str, inspection: Inspection) -> Animation:
        """Check the pictures that an animation uses, and then draw it."""
        definition = module.document.animations[name]
        for picture_name in dict.fromkeys(reference.name for reference in definition.pictures):
            if picture_name in module.document.pictures:
                inspection.check_picture(module, picture_name)
        animation = animate(module, definition, inspection.findings)
        return self.look.animation(module, animation, inspection.findings)


def _wrapped_sheet(cells: list[Pixels], widest: int) -> Pixels:
    """Lay out the cells in one row, or in as many rows as it takes to stay within `widest` pixels."""
    cell_width, _ = cell_size(cells)
    columns = min(len(cells), max(1, widest // cell_width))
    return sheet_of_cells(cells, columns, "write an atlas")
