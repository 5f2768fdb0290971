"""Proving that an edit or an update left the pictures as they should be, and made no file worse."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, Severity, listed, quoted, raise_first_error
from pxl.resolve.animations import animate
from pxl.semantics.drawing import Drawing
from pxl.services.edit.draft import PICTURES, Draft, Object

_UNDONE = "so nothing was changed"


class Snapshot(NamedTuple):
    shapes: dict[Object, int]  # A hash of each sprite that has shapes or a map, before its transforms.
    results: dict[Object, int]  # And of each picture and animation, as it is rendered.
    faults: list[Finding]


def snapshot(draft: Draft) -> Snapshot:
    """Raises the first syntax error: a token that is named in what cannot be read would be missed."""
    taken = Snapshot({}, {}, [])
    findings = [finding for path in draft.paths for finding in draft.module(path).document.findings]
    raise_first_error(finding for finding in findings if finding.rule == "json_syntax")
    for one in draft.objects():
        module, definition = draft.module(one.path), draft.definition(one)
        if one.kind == "animation" and (definition.cycles or definition.operations):
            frames = animate(module, definition, findings, poses=False).frames
            taken.results[one] = hash(tuple(frame.drawing.pixels.tobytes() for frame in frames))
        elif one.kind in PICTURES and module.document.pictures[one.name].span == definition.span:
            findings += (drawn := draft.drawn(one)).findings
            if drawn.drawing:
                taken.results[one] = hash(drawn.drawing.pixels.tobytes())
            if (
                drawn.drawing
                and one.kind == "sprite"
                and (not definition.source or (definition.regions and drawn.shapes))
            ):
                taken.shapes[one] = hash(draft.drawing(one).pixels.tobytes())
    faults = (one for one in dict.fromkeys(findings) if one.severity is Severity.ERROR or one.rule == "undefined_token")
    return taken._replace(faults=list(faults))


def new_faults(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Those of each rule that has more findings than it had. Any whose message is new come first."""
    more = Counter(fault.rule for fault in after) - Counter(fault.rule for fault in before)
    known = {fault.message for fault in before}
    return sorted((fault for fault in after if fault.rule in more), key=lambda fault: fault.message in known)


def check_no_worse(before: Snapshot, after: Snapshot, advice: str = "make it by hand") -> None:
    faults = new_faults(before.faults, after.faults)
    if faults:
        raise PxlError(f"this edit would break {faults[0].file} ({faults[0].message}), {_UNDONE}", advice)


def misdrawn(taken: Snapshot, path: Path, wanted: Iterable[Drawing]) -> list[str]:
    """The names of those that the sprites of this file do not draw."""
    drawn = {sprite.name: pixels for sprite, pixels in taken.results.items() if sprite[:2] == (path, "sprite")}
    return [drawing.name for drawing in wanted if drawn.get(drawing.name) != hash(drawing.pixels.tobytes())]


def check_pixels(before: Snapshot, after: Snapshot, *, may_follow: bool) -> list[Remark]:
    """What is computed from roles and ramps, such as a scaled sprite, `may_follow` an edit of those. It is named."""
    followers = _changed(before.results, after.results)
    if wrong := _changed(before.shapes, after.shapes) or ([] if may_follow else followers):
        message = f"this edit would change the pixels of {quoted(wrong[0].name)} in {wrong[0].path}, {_UNDONE}"
        raise PxlError(message, "another shape or picture there is made from this token; make the edit by hand")
    if followers:
        names = listed(one.name for one in followers)
        return [Remark(f"the pixels of {names} are computed from what was edited, and have changed", "warning")]
    return []


def _changed(before: dict[Object, int], after: dict[Object, int]) -> list[Object]:
    return [one for one, pixels in before.items() if after.get(one) != pixels]
