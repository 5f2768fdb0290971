from collections.abc import Iterator

from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.rules.registry import rule
from pxl.semantics.palette import Palette, Role
from pxl.semantics.relations import shade_runs_right, shade_step


@rule("palette")
def shade_direction(palette: Palette) -> Iterator[Finding]:
    """A shadow is not darker than its parent, or a highlight not lighter.

    Lightness is OKLab's. A see-through shade is first blended over its parent.

    Example:
        { type: "palette", name: "p", colors: { skin: "#d4a574", shade: "#ffd5b4" },
          roles: { shade: "shadow" }, relationships: { shade: { type: "derives-from", target: "skin" } } }
    """
    for link in palette.derivations:
        role = palette.roles.get(link.subject)
        if shade_runs_right(palette, link, role):
            continue
        lightness_step = shade_step(palette, link)
        wanted = "darker" if role is Role.SHADOW else "lighter"
        advice = f'make "{link.subject}" {wanted} than "{link.target}"'
        if lightness_step > 0:
            comparison = "lighter than"
            advice += f', or give it the role "{Role.HIGHLIGHT}"'
        elif lightness_step < 0:
            comparison = "darker than"
            advice += f', or give it the role "{Role.SHADOW}"'
        else:
            comparison = "as light as"
        shade = f'"{link.subject}" ({to_hex(palette.colors[link.subject])})'
        parent = f'"{link.target}" ({to_hex(palette.colors[link.target])})'
        message = f"the {role} {shade} is {comparison} its parent {parent}"
        notes = ((link.span, f'"{link.subject}" is declared derives-from "{link.target}"'),)
        span = palette.color_spans.get(link.subject, link.span)
        yield Finding("shade_direction", span, message, advice, notes=notes)
