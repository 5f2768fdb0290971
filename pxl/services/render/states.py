"""How `render` is asked to show a picture: in some states, or stretched by its nine-slice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pxl.diagnostics import Finding, Point, PxlError, Span, did_you_mean, listed, quoted
from pxl.language.states import StateRule
from pxl.resolve.module import Module
from pxl.resolve.operations import nine_sliced
from pxl.resolve.pictures import Drawn
from pxl.resolve.states import in_state
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing


@dataclass(frozen=True)
class Look:
    states: Sequence[str] = ()
    stretched_to: Point | None = None

    def check(self, module: Module, findings: list[Finding]) -> None:
        """A flag that would change nothing in the only input is a mistake."""
        known = dict.fromkeys(state for rule in _all_rules(module) for state in rule.states)
        for state in (state for state in self.states if state not in known):
            advice = did_you_mean(state, known) or f"its state rules have {listed(known) or 'none'}"
            findings.append(
                Finding("unknown_reference", Span.of_file(module.path), f"there is no state {quoted(state)}", advice)
            )
        if self.stretched_to and not any(module.drawn(name).borders for name in module.document.pictures):
            message, advice = "no sprite here has a nine-slice", "add nine_slice: { left, right, top, bottom }"
            findings.append(Finding("invalid_value", Span.of_file(module.path), message, advice))

    def picture(self, module: Module, drawing: Drawing, findings: list[Finding]) -> Drawing:
        if not (self.states or self.stretched_to):
            return drawing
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
        shown = {one: self.picture(module, one, findings) for one in dict.fromkeys(f.drawing for f in animation.frames)}
        return replace(animation, frames=[frame._replace(drawing=shown[frame.drawing]) for frame in animation.frames])


def _all_rules(module: Module) -> list[StateRule]:
    return [rule for rules in module.document.state_rules.values() for rule in rules.rules]
