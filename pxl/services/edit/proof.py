"""Proving that an edit or an update left the pictures as they should be, and made no file worse."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Severity, listed, quoted, raise_first_error
from pxl.resolve.animations import animate
from pxl.services.edit.draft import PICTURES, Draft, Object

_UNDONE = "so nothing was changed"


class Snapshot(NamedTuple):
    shapes: dict[Object, int]  # A hash of the pixels of each sprite that has shapes or a map, before its transforms.
    results: dict[Object, int]  # A hash of the pixels of each picture and computed animation, as it is rendered.
    faults: list[Finding]


def snapshot(draft: Draft) -> Snapshot:
    """Draw everything in the draft. A syntax error is raised, since an edit would miss the tokens in unread text."""
    findings = [finding for path in draft.paths for finding in draft.module(path).document.findings]
    raise_first_error(finding for finding in findings if finding.rule == "json_syntax")
    shapes, results = {}, {}
    for item in draft.objects():
        module, definition = draft.module(item.path), draft.definition(item)
        # An animation has pixels of its own only if it cycles its palette or has a transform.
        if item.kind == "animation" and (definition.cycles or definition.operations):
            frames = animate(module, definition, findings, poses=False).frames
            results[item] = hash(tuple(frame.drawing.pixels.tobytes() for frame in frames))
        if item.kind not in PICTURES:
            continue
        if module.document.pictures[item.name].span != definition.span:
            continue  # A picture of another kind has the same name, and is drawn instead.
        drawn = draft.drawn(item)
        findings += drawn.findings
        if not drawn.drawing:
            continue
        results[item] = hash(drawn.drawing.pixels.tobytes())
        if item.kind == "sprite":
            is_derived = definition.source  # This field names the sprite that it is made from.
            adds_shapes = definition.regions and drawn.shapes  # `shapes` is None after a transform.
            if not is_derived or adds_shapes:
                before_transforms = draft.drawing(item)
                shapes[item] = hash(before_transforms.pixels.tobytes())
    faults = [fault for fault in findings if fault.severity is Severity.ERROR or fault.rule == "undefined_token"]
    return Snapshot(shapes, results, list(dict.fromkeys(faults)))


def new_faults(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Return the findings of each rule that has more of them than before. Those with a new message come first."""
    increases = Counter(fault.rule for fault in after) - Counter(fault.rule for fault in before)
    old_messages = {fault.message for fault in before}
    faults = [fault for fault in after if fault.rule in increases]
    return sorted(faults, key=lambda fault: fault.message in old_messages)  # False sorts before True.


def check_no_worse(before: Snapshot, after: Snapshot, advice: str = "make it by hand") -> None:
    if faults := new_faults(before.faults, after.faults):
        raise PxlError(f"this edit would break {faults[0].file} ({faults[0].message}), {_UNDONE}", advice)


def check_pixels(draft: Draft, before: Snapshot, after: Snapshot, *, allow_transformed: bool) -> None:
    """Refuse an edit that changed pixels. With `allow_transformed`, only warn if, say, a scaled copy changed."""
    changed_results = _changed(before.results, after.results)
    forbidden = _changed(before.shapes, after.shapes)
    if not allow_transformed:
        forbidden += changed_results
    if forbidden:
        message = f"this edit would change the pixels of {quoted(forbidden[0].name)} in {forbidden[0].path}, {_UNDONE}"
        raise PxlError(message, "another shape or picture there is made from this token; make the edit by hand")
    if changed_results:
        names = listed(item.name for item in changed_results)
        draft.warn(f"the pixels of {names} are computed from what was edited, and have changed")


def _changed(before: dict[Object, int], after: dict[Object, int]) -> list[Object]:
    return [item for item, old_hash in before.items() if after.get(item) != old_hash]
