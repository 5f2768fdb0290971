"""Drawings, palettes and animations as plain data, the same for every command."""

from collections.abc import Sequence
from typing import Any

from pxl.color.rgba import to_hex
from pxl.formats.role_sheet import BACKDROP as BACKDROP
from pxl.formats.role_sheet import ROLE_COLORS as ROLE_COLORS
from pxl.formats.role_sheet import Caption, Row, role_pixels
from pxl.semantics.animation import Animation, Tag
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Palette, Relationship, Token
from pxl.semantics.relations import Status, judge, shade_runs_right


def derivation_verdicts(palette: Palette) -> list[tuple[Relationship, bool]]:
    """Return each derives-from relationship of a palette, and whether it holds."""
    circular = {link for cycle in palette.cycles() for link in cycle}
    judged = []
    for link in palette.derivations:
        if link.subject in palette.colors and link.target in palette.colors:
            role = palette.roles.get(link.subject)  # A shadow must be darker than its base, and a highlight lighter.
            holds = link not in circular and shade_runs_right(palette, link, role)
            judged.append((link, holds))
    return judged


def verdicts(drawing: Drawing) -> list[tuple[Relationship, bool]]:
    """Return each relationship that applies to a drawing, and whether it holds."""
    drawn = set(drawing.drawn)
    judged = [(link, judge(drawing, link).status) for link in drawing.relationships]
    about_colors = [(link, holds) for link, holds in derivation_verdicts(drawing.palette) if link.subject in drawn]
    about_shapes = [(link, status is Status.HOLDS) for link, status in judged if status is not Status.NOT_DRAWN]
    return about_colors + about_shapes


def describe(drawing: Drawing) -> dict[str, Any]:
    return {
        "name": drawing.name,
        "size": list(drawing.size),
        "tokens": [describe_token(token) for token in drawing.tokens],
        "map": drawing.token_map.tolist(),
        "relationships": [describe_link(link, holds) for link, holds in verdicts(drawing)],
    }


def sheet_row(drawing: Drawing, *, roles: bool) -> Row:
    """Return a drawing's row of the `pxl show` picture. With `roles`, it also has the roles and their captions."""
    title = f"{drawing.name}  {drawing.size[0]}x{drawing.size[1]}"
    if not roles:
        return Row(title, [drawing.pixels])
    counts = drawing.pixel_counts
    captions = [_token_caption(token, f"{count:>5} px") for token, count in zip(drawing.tokens, counts) if count]
    for link, holds in verdicts(drawing):
        verdict = "holds " if holds else "BROKEN"
        captions.append(Caption(f"{verdict} {link}", is_alarm=not holds))
    return Row(title, [drawing.pixels, role_pixels(drawing)], captions)


def palette_row(palette: Palette) -> Row:
    tokens = [_token_caption(token, to_hex(token.color)) for token in palette.tokens]
    links = [Caption(str(link)) for link in palette.relationships]
    return Row(palette.name, panels=[], captions=tokens + links)


def _token_caption(token: Token, detail: str) -> Caption:
    return Caption(f"{token.name:<22} {token.role or '':<10} {detail}", swatches=(token.color, ROLE_COLORS[token.role]))


def describe_palette(palette: Palette) -> dict[str, Any]:
    judged = dict(derivation_verdicts(palette))
    return {
        "name": palette.name,
        "tokens": [describe_token(token) for token in palette.tokens],
        "relationships": [describe_link(link, judged.get(link)) for link in palette.relationships],
    }


def describe_token(token: Token) -> dict[str, Any]:
    return {"name": token.name, "color": to_hex(token.color, always_alpha=True), "role": token.role}


def describe_link(link: Relationship, holds: bool | None) -> dict[str, Any]:
    """Describe a relationship. `holds` is None if that cannot be judged without pixels."""
    data: dict[str, Any] = {"subject": link.subject, "type": link.type, "target": link.target, "holds": holds}
    if link.match is not Match.SYMMETRIC:
        data["match"] = link.match
    if link.optional:
        data["optional"] = True
    return data


def describe_box(box: Sequence[int]) -> dict[str, int]:
    x, y, width, height = map(int, box)
    return {"x": x, "y": y, "w": width, "h": height}


def describe_tag(tag: Tag) -> dict[str, Any]:
    return {key: value for key, value in tag._asdict().items() if value is not None}


def describe_animation(animation: Animation) -> dict[str, Any]:
    frames = [{"sprite": drawing.name, "duration": duration} for drawing, duration in animation.frames]
    tags = {name: describe_tag(tag) for name, tag in animation.tags.items()}
    return {"name": animation.name, "frames": frames, "loop": animation.loop, "tags": tags}
