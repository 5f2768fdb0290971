"""How well the analyser's tokens agree with the labels.

named      overlap (intersection over union) with the labelled skin, hair or hat, shirt and legs
right      of the labelled pixels of characters that are given a part, those given the right one
eyes       labelled eyes that hold a token of an eye;  true eyes: the found eyes that are labelled so
things     things with no token named for a part of a body
tidy       a character's colours over its tokens
roles      colours whose main role is the labelled one;  outline: F1 of the boundary role
parents    labelled shades that derive from a colour of their ramp
ramps      overlap of each labelled ramp of a tenth of the sprite with the ramp that holds its base
recall     labelled eyes, mouths and details that hold an anchor;  precision: anchor pieces that are such
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import labels
import numpy as np
from scipy import ndimage

from pxl.analysis.structure import Structure
from pxl.analysis.tokens import Inferred, Naming
from pxl.semantics.palette import Role
from pxl.semantics.parts import MATERIALS, part_of

Marks = Iterator[tuple[str, float]]


def _overlap(one: np.ndarray, other: np.ndarray) -> float:
    return (one & other).sum() / max(1, (one | other).sum())


def _pieces(mask: np.ndarray) -> list[np.ndarray]:
    numbers, count = ndimage.label(mask, np.ones((3, 3)))
    return [numbers == number + 1 for number in range(count)]


def _part_marks(sprite: labels.Sprite, tokens: list[Inferred], flat: np.ndarray) -> Marks:
    parts = np.array([part_of(token.name) or "" for token in tokens] + [""])[flat]
    truth = np.array(labels.PARTS)[sprite.parts]
    truth[truth == "pupil"] = "eye"
    is_named = np.isin(parts, [*MATERIALS[:-1], "eye"])
    yield from (("true eyes", (truth[eye] == "eye").any()) for eye in _pieces(parts == "eye"))
    yield from ((f"eyes of a {sprite.kind}", (parts[eye] == "eye").any()) for eye in sprite.eyes)
    if sprite.kind == "thing":
        yield "things", not is_named.any()
    elif sprite.kind == "creature":
        yield "creatures with no parts", not np.isin(parts, MATERIALS).any()
    else:
        known = np.isin(truth, [*MATERIALS, "eye"])
        for group in (["skin"], ["hair", "hat"], ["shirt"], ["legs"]):
            if (wanted := np.isin(truth, group)).sum() >= 4:
                yield f"named {group[0]}", _overlap(np.isin(parts, group) & known, wanted)
        if (is_named & known).any():
            yield "right", (parts == truth)[is_named & known].mean()
        yield "tidy", len({token.color for token in tokens}) / len(tokens)
        for index, token in enumerate(tokens):
            if token.name in MATERIALS and token.role is Role.FILL:
                band = min(4, int(5 * token.why.confidence)) / 5
                yield f"right at confidence {band:.1f}+", (truth[flat == index] == token.name).mean()


def _role_marks(sprite: labels.Sprite, tokens: list[Inferred], flat: np.ndarray) -> Marks:
    roles = np.array([token.role.value for token in tokens] + [""])[flat]
    roots = np.array([token.parent or token.name for token in tokens] + [""])[flat]
    truth = np.where(sprite.mask("outline"), "boundary", "").astype(roles.dtype if roles.itemsize > 36 else "U9")
    for ramp in (ramp for ramp in sprite.ramps if ramp.base or len(ramp.colors) == 1):
        base = ramp.colors.index(ramp.base or ramp.colors[0])
        masks = [ramp.mask & (sprite.pixels == color).all(2) for color in ramp.colors]
        for step, (color, mask) in enumerate(zip(ramp.colors, masks)):
            shade = "shadow" if step < base else "highlight" if step > base else "fill"
            truth[mask] = "boundary" if color in ramp.outlines else shade
            if step != base:
                token = tokens[np.bincount(flat[mask]).argmax()]
                parents = [index for index, other in enumerate(tokens) if other.name == token.parent]
                yield "parents", bool((ramp.mask & np.isin(flat, parents)).any())
        if 10 * ramp.mask.sum() >= (flat >= 0).sum():
            yield "ramps", _overlap(roots == roots[flat == np.bincount(flat[masks[base]]).argmax()][0], ramp.mask)
    details = [*sprite.eyes, *_pieces(sprite.mask("mouth")), *sprite.details]
    for detail in details:
        truth[detail] = "anchor"
        yield "recall", (roles[detail] == "anchor").any()
    yield from (("recall of details", (roles[detail] == "anchor").any()) for detail in sprite.details)
    for piece in _pieces(roles == "anchor"):
        yield "precision", piece.sum() <= 4 * (truth[piece] == "anchor").sum()
    for color in labels.palette(sprite.pixels):
        mask = (sprite.pixels == color).all(2)
        wanted, found = (max(sorted(set(of[mask])), key=list(of[mask]).count) for of in (truth, roles))
        if wanted:
            yield "roles", wanted == found
            yield from (("outline", wanted == found) for role in (wanted, found) if role == "boundary")


def report(results: Iterable[tuple[labels.Sprite, Structure]]) -> None:
    marks = defaultdict(list)
    for sprite, structure in results:
        naming = Naming(structure, {})
        flat = naming.flats()[0]
        for name, mark in (*_part_marks(sprite, naming.tokens, flat), *_role_marks(sprite, naming.tokens, flat)):
            marks[name].append(mark)
    figures = {name: np.mean(values) for name, values in marks.items()}
    figures["named"] = np.mean([figure for name, figure in figures.items() if name.startswith("named")])
    print("; ".join(f"{name} {figure:.3f}" for name, figure in sorted(figures.items())))
