"""Checking one source file, object by object."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, quoted
from pxl.language.sprites import SpriteDef
from pxl.resolve.animations import animate
from pxl.resolve.module import Module
from pxl.resolve.pictures import NO_PALETTE, Drawn
from pxl.rules.bitmap import Bitmap, with_other_frames
from pxl.rules.selection import Selection, rule_names
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.report import Report
from pxl.workspace.loader import NamedPictures, pictures

# A crop, a turn or a new colour breaks these rules on purpose.
_SHAPE_RULES = frozenset({"empty_region", "out_of_canvas", "open_boundary", "stray_pixel", "unchecked"})


class PalettePlace(NamedTuple):
    defining_file: str
    offset: int


class PaletteUse(NamedTuple):
    palette: Palette
    drawn_tokens: set[str]


@dataclass
class Checked:
    """What a check has looked at."""

    files: int = 0
    sprites: int = 0
    relationships: int = 0
    no_rules: int = 0  # The number of images that were left out because no rule applies to them.
    excluded: int = 0  # The number of images that the project excludes.
    accepted: list[Finding] = field(default_factory=list)  # Left out of the report, as a baseline holds them.
    repeats: list[Finding] = field(default_factory=list)  # Left out, as another finding reports the same mistake.
    usage: dict[PalettePlace, PaletteUse] = field(default_factory=dict)  # The rule `unused_token` reads this.

    def add(self, other: "Checked") -> None:
        self.files += other.files
        self.sprites += other.sprites
        self.relationships += other.relationships
        self.no_rules += other.no_rules
        self.excluded += other.excluded
        for palette, drawn in other.usage.values():
            self.add_usage(palette, drawn)

    def add_usage(self, palette: Palette, drawn: Iterable[str]) -> None:
        place = PalettePlace(palette.span.source.name, palette.span.start)
        use = self.usage.setdefault(place, PaletteUse(palette, drawn_tokens=set()))
        use.drawn_tokens.update(drawn)


def distinct_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Drop repeated findings. A fault in a shared palette comes up for every file that uses it."""
    kept: dict[object, Finding] = {}
    for finding in findings:
        kept.setdefault((finding.file, finding.span.start, finding.rule, finding.message), finding)
    return list(kept.values())


class Inspection:
    """Draws a file's objects for its caller, and gathers what is wrong with them on the way."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.findings: list[Finding] = []
        self.remarks: list[Remark] = []
        self.checked = Checked(files=1)
        self._palettes: set[Palette] = set()

    def check_document(self, module: Module) -> None:
        """Collect the findings of parsing the file, and check its ignore comments and its palettes."""
        self.findings += [*module.document.findings, *module.names.check_imports()]
        for name, span in module.document.ignored_rules:
            try:
                rule_names([name], to_ignore=True)  # This raises if no such rule can be ignored.
            except PxlError as error:
                advice = error.suggestion if name else "name the rule, as in ignore[not_paired]"
                message = f"this comment has no effect: {error.message}"
                self.findings.append(Finding("unknown_field", span, message, advice))
        for palette in module.document.palettes.values():
            self.check_palette(palette)

    def check_labels(self, module: Module) -> None:
        """Check a label file, but not its sprites: they are copies of images, which are checked themselves."""
        self.check_document(module)
        self.checked.files = 0  # The summary counts only art.
        for labels in module.document.objects["labels"].values():
            if not any(os.path.isfile(module.path.parent / image) for image in labels.images):
                text = "none of its images is there; if they were moved, move it to them; if renamed, run pxl label"
                self.remarks.append(Remark(text, "warning", file=str(module.path)))

    def check_palette(self, palette: Palette) -> None:
        if palette not in self._palettes:
            self._palettes.add(palette)
            self.findings += self.selection.run("palette", palette)
            self.checked.relationships += len(palette.derivations)  # A derived colour counts as a relationship.

    def check_picture(self, module: Module, name: str, drawn: Drawn | None = None) -> Drawing | None:
        """Draw and check one of the file's sprites, variants and compositions."""
        drawn = drawn or module.drawn(name)
        self.findings += drawn.findings
        self.check_palette(drawn.palette)
        if not (drawn.drawing and drawn.is_valid):  # The rules would only repeat the errors that left it incomplete.
            return drawn.drawing
        definition = module.document.pictures[name]
        has_own_shapes = isinstance(definition, SpriteDef) and not definition.source  # It copies no other sprite.
        if has_own_shapes:
            untransformed = drawn.made_from or drawn.drawing
            self._check_own_palette(untransformed, drawn.palette)
            self.check_drawing(untransformed)
        else:
            # A composition has no palette of its own, so it has no relationships of its own to count.
            relationship_count = 0 if drawn.palette is NO_PALETTE else len(drawn.drawing.relationships)
            self._count(drawn.drawing, relationship_count)
        if drawn.made_from:
            self._check_derived(drawn.made_from, drawn.drawing)
        return drawn.drawing

    def _check_derived(self, original: Drawing, derived: Drawing) -> None:
        """Check a picture that is made from another. Faults that the original has too are not repeated."""
        faults = self._meaning_faults(derived)
        if not faults:
            return
        known = set(map(_declaration, self._meaning_faults(original)))
        self.findings += [_pointed_at(derived, fault, original) for fault in faults if _declaration(fault) not in known]

    def _meaning_faults(self, drawing: Drawing) -> list[Finding]:
        """Return the findings about a drawing and its palette, apart from those about its shapes."""
        findings, _ = self.selection.check_drawing(drawing)
        findings = self.selection.run("palette", drawing.palette) + findings
        return [finding for finding in findings if finding.rule not in _SHAPE_RULES]

    def _check_own_palette(self, drawing: Drawing, written: Palette) -> None:
        """Check the palette again if the sprite or its regions add roles or relationships to the `written` one."""
        palette = drawing.palette
        if roles := {region.token: region.role for region in drawing.regions if region.role}:
            palette = replace(palette, roles={**palette.roles, **roles})
        if palette is not written:
            findings = self.selection.run("palette", palette)
            self.findings += [replace(finding, sprite=drawing.name) for finding in findings]

    def check_drawing(self, drawing: Drawing) -> None:
        self.findings += self.drawing_findings(drawing)
        if self.selection.has_rules_for("pixels"):
            self.findings += self.selection.check_pixels(Bitmap.of(drawing))

    def drawing_findings(self, drawing: Drawing) -> list[Finding]:
        """Return the findings of the rules about tokens and regions."""
        findings, relationships = self.selection.check_drawing(drawing)
        self._count(drawing, relationships)
        return findings

    def check_animation(self, animation: Animation) -> None:
        self.findings += self.selection.run("animation", animation)
        if self.selection.has_rules_for("frames"):
            bitmap_of = {frame.drawing: Bitmap.of(frame.drawing) for frame in animation.frames}
            bitmaps = [bitmap_of[frame.drawing] for frame in animation.frames]
            for bitmap in with_other_frames(bitmaps, is_animation=True):
                self.findings += self.selection.check_pixels(bitmap, only_between_frames=True)

    def _count(self, drawing: Drawing, relationships: int) -> None:
        self.checked.sprites += 1
        self.checked.relationships += relationships
        is_built_in = drawing.palette.span.source.name.startswith("@")  # Only built-in names begin with "@".
        if self.selection.is_on("unused_token") and not is_built_in:
            self.checked.add_usage(drawing.palette, drawing.drawn)

    def check_source(self, module: Module, drawn: NamedPictures | None = None) -> None:
        """Check a whole file. A caller that has drawn its pictures already passes them as `drawn`."""
        self.check_document(module)
        for name, picture in drawn or pictures(module):
            self.check_picture(module, name, picture)
        for animation in module.document.animations.values():
            self.check_animation(animate(module, animation, self.findings, poses=False))
            if animation.keyframes:  # Draw the poses too: one that exceeds a limit would stop a build.
                animate(module, animation, self.findings)

    def report(self) -> Report[Checked]:
        findings = distinct_findings(self.selection.findings_to_report(self.findings))
        files = list(dict.fromkeys(finding.file for finding in findings))
        findings.sort(key=lambda finding: (files.index(finding.file), finding.span.start))
        return Report(self.checked, findings, self.remarks)


def _declaration(finding: Finding) -> tuple[str, str]:
    """Return the finding's rule, and the place of the declaration that it is about."""
    if not finding.notes:
        return finding.rule, str(finding.span)
    related_span, _ = finding.notes[0]
    return finding.rule, str(related_span)


def _pointed_at(derived: Drawing, finding: Finding, original: Drawing) -> Finding:
    """Point the finding at the derived picture, because the lines of the original are not at fault."""
    if not finding.pixels:
        hidden_note = (finding.span, "")  # This lets an ignore comment at the old place still silence the finding.
        return replace(finding, span=derived.span, sprite=derived.name, notes=(*finding.notes, hidden_note))
    where = "before the transform" if original.name == derived.name else f"in {quoted(original.name)}"
    advice = f"all is well {where}; change what is done to it, or allow it with // pxl: ignore[{finding.rule}]"
    return replace(finding, span=derived.span, suggestion=advice, sprite=derived.name)
