"""Checking one source file, object by object."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from pxl.diagnostics import Finding, PxlError, Severity, counted
from pxl.language.sprites import SpriteDef
from pxl.resolve.animations import animate
from pxl.resolve.module import Module
from pxl.resolve.pictures import NO_PALETTE
from pxl.rules.derived import new_faults
from pxl.rules.selection import Selection, rule_names
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    files: int = 0
    sprites: int = 0
    relationships: int = 0
    # For `unused_token`: each palette, by where it is written, and the tokens drawn with it.
    usage: dict[tuple[str, int], tuple[Palette, set[str]]] = field(default_factory=dict)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is Severity.ERROR]

    def add(self, other: "Report") -> None:
        self.findings += other.findings
        self.remarks += other.remarks
        self.files += other.files
        self.sprites += other.sprites
        self.relationships += other.relationships
        for place, (palette, drawn) in other.usage.items():
            self.usage.setdefault(place, (palette, set()))[1].update(drawn)

    def summary(self) -> str:
        errors = len(self.errors)
        counts = [counted(n, noun) for n, noun in ((errors, "error"), (len(self.findings) - errors, "warning")) if n]
        checked = f"{counted(self.files, 'file')}, {counted(self.sprites, 'sprite')}"
        return (
            f"Checked {checked} and {counted(self.relationships, 'relationship')}: {', '.join(counts) or 'all sound'}."
        )


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once: a fault in a shared palette comes up for every file that uses it."""
    kept: dict[object, Finding] = {}
    for finding in findings:
        kept.setdefault((finding.file, finding.span.start, finding.rule, finding.message), finding)
    return list(kept.values())


class Inspection:
    """Draws a file's objects for its caller, and gathers what is wrong with them on the way."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.findings: list[Finding] = []
        self._report = Report(files=1)
        self.remarks = self._report.remarks
        self._palettes: set[Palette] = set()

    def begin(self, module: Module) -> None:
        """Take in what reading the file found, and check its palettes."""
        self.findings += [*module.document.findings, *module.names.check_imports()]
        for name, span in module.document.ignored_rules:
            try:
                rule_names([name], to_ignore=True)
            except PxlError as error:
                advice = error.suggestion if name else "name the rule, as in ignore[not_paired]"
                self.findings.append(
                    Finding("unknown_field", span, f"this comment has no effect: {error.message}", advice)
                )
        for palette in module.document.palettes.values():
            self.check_palette(palette)

    def check_palette(self, palette: Palette) -> None:
        if palette not in self._palettes:
            self._palettes.add(palette)
            self.findings += self.selection.run("palette", palette)
            self._report.relationships += len(palette.derivations)

    def picture(self, module: Module, name: str) -> Drawing | None:
        """Draw and check one of the file's sprites, variants and compositions."""
        drawn = module.drawn(name)
        self.findings += drawn.findings
        self.check_palette(drawn.palette)
        if not (drawn.drawing and drawn.is_whole):
            return drawn.drawing
        written = module.document.pictures[name]
        if isinstance(written, SpriteDef) and not written.source:
            self._check_own_meaning(drawn.made_from or drawn.drawing, drawn.palette)
            self.check_drawing(drawn.made_from or drawn.drawing)
        else:
            self._count(drawn.drawing, 0 if drawn.palette is NO_PALETTE else len(drawn.drawing.relationships))
        if drawn.made_from:
            self.findings += new_faults(self.selection, drawn.made_from, drawn.drawing)
        return drawn.drawing

    def _check_own_meaning(self, drawing: Drawing, written: Palette) -> None:
        """A sprite's own roles and relationships, and its regions' roles, can break what held in the palette."""
        palette = drawing.palette
        if roles := {region.token: region.role for region in drawing.regions if region.role}:
            palette = replace(palette, roles={**palette.roles, **roles})
        if palette is not written:
            self.findings += [replace(f, sprite=drawing.name) for f in self.selection.run("palette", palette)]

    def check_drawing(self, drawing: Drawing) -> None:
        findings, relationships = self.selection.check_drawing(drawing)
        self.findings += findings
        self._count(drawing, relationships)

    def _count(self, drawing: Drawing, relationships: int) -> None:
        self._report.sprites += 1
        self._report.relationships += relationships
        span = drawing.palette.span
        if self.selection.is_on("unused_token") and not span.source.name.startswith("@"):
            self._report.usage.setdefault((span.source.name, span.start), (drawing.palette, set()))[1].update(
                drawing.drawn
            )

    def drawings(self, module: Module) -> Iterator[Drawing]:
        """Each picture in turn. The animations are checked after the last."""
        for name in module.document.pictures:
            if drawing := self.picture(module, name):
                yield drawing
        for animation in module.document.animations.values():
            self.findings += self.selection.run("animation", animate(module, animation, self.findings, poses=False))

    def report(self) -> Report:
        findings = distinct(self.selection.sifted(self.findings))
        order = {name: index for index, name in enumerate(dict.fromkeys(finding.file for finding in findings))}
        return replace(self._report, findings=sorted(findings, key=lambda f: (order[f.file], f.span.start)))
