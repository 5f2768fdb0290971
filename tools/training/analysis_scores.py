"""How well a reading agrees with the labels. The views of one character are read together.

named      overlap (intersection over union) with the labelled skin, hair or hat, shirt and legs
pixels     labelled pixels of characters that have the right part;  clean: characters with 95% right in every view
eyes       labelled eyes that hold a token of an eye;  true eyes: the found eyes that are labelled so
whole eyes overlap with the labelled eyes
things     things with no token named for a part of a body
tidy       a character's colours over its tokens
roles      colours whose main role is the labelled one;  outline: F1 of the boundary role
parents    labelled shades that derive from a colour of their ramp
recall     labelled eyes, mouths and details that hold an anchor;  precision: anchor pieces that are such
sure 0.8   materials that were given their part with a confidence from 0.8 to 1: the share that is right
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import labels
import numpy as np
from labels import Sprite
from scipy import ndimage

from pxl.labels.labelling import Labelling
from pxl.semantics.parts import MATERIALS, part_of

Marks = Iterator[tuple[str, float]]
WORN = [*MATERIALS[:-1], "eye"]


def _pieces(mask: np.ndarray) -> list[np.ndarray]:
    numbers, count = ndimage.label(mask, np.ones((3, 3)))
    return [numbers == number + 1 for number in range(count)]


def _commonest(values: np.ndarray) -> str:
    return Counter(values.tolist()).most_common(1)[0][0]


def _labelled_parts(sprite: Sprite) -> np.ndarray:
    return np.array(["eye" if part == "pupil" else part for part in labels.PARTS])[sprite.parts]


def part_marks(views: Sequence[Sprite], found: Sequence[np.ndarray]) -> Marks:
    """`found` has the name of each pixel's part, for each view."""
    shares_right = []
    for sprite, parts in zip(views, found):
        truth = _labelled_parts(sprite)
        yield from (("true eyes", (truth[eye] == "eye").any()) for eye in _pieces(parts == "eye"))
        yield from ((f"eyes of a {sprite.kind}", (parts[eye] == "eye").any()) for eye in sprite.eyes)
        if sprite.eyes:
            is_eye, seems_eye = truth == "eye", parts == "eye"
            yield "whole eyes", (is_eye & seems_eye).sum() / (is_eye | seems_eye).sum()
        if sprite.kind == "thing":
            yield "things", not np.isin(parts, WORN).any()
        elif sprite.kind == "creature":
            yield "creatures with no parts", not np.isin(parts, MATERIALS).any()
        elif np.isin(truth, WORN).any():
            known = np.isin(truth, [*WORN, "item"])
            for group in (["skin"], ["hair", "hat"], ["shirt"], ["legs"]):
                wanted, given = np.isin(truth, group), np.isin(parts, group) & known
                if wanted.sum() >= 4:
                    yield f"named {group[0]}", (wanted & given).sum() / (wanted | given).sum()
            shares_right.append((parts == truth)[np.isin(truth, WORN)].mean())
    yield from (("pixels", share) for share in shares_right)
    if shares_right:
        yield "clean", min(shares_right) >= 0.95


def _role_marks(sprite: Sprite, names: np.ndarray, roles: np.ndarray, parents: dict[str, str]) -> Marks:
    truth = np.where(sprite.mask("outline"), "boundary", "").astype(object)
    for ramp in sprite.ramps:
        if not ramp.base and len(ramp.colors) > 1:
            continue
        base = ramp.colors.index(ramp.base or ramp.colors[0])
        for step, color in enumerate(ramp.colors):
            mask = ramp.mask & (sprite.pixels == color).all(axis=2)
            shade = "shadow" if step < base else "highlight" if step > base else "fill"
            truth[mask] = "boundary" if color in ramp.outlines else shade
            if step != base and color not in ramp.outlines:
                yield "parents", parents.get(_commonest(names[mask])) in names[ramp.mask].tolist()
    for detail in (*sprite.eyes, *_pieces(sprite.mask("mouth")), *sprite.details):
        truth[detail] = "anchor"
        yield "recall", (roles[detail] == "anchor").any()
    for piece in _pieces(roles == "anchor"):
        yield "precision", piece.sum() <= 4 * (truth[piece] == "anchor").sum()
    for color in labels.palette(sprite.pixels):
        mask = (sprite.pixels == color).all(axis=2)
        wanted, found = _commonest(truth[mask]), _commonest(roles[mask])
        if wanted:
            yield "roles", wanted == found
            yield from (("outline", wanted == found) for role in (wanted, found) if role == "boundary")


def import_marks(views: Sequence[Sprite], labelling: Labelling) -> Marks:
    palette = labelling.palette
    names = np.array([*palette.colors, ""])
    roles = np.array([str(palette.roles.get(name, "")) for name in names])
    parts = np.array([part_of(name) or "" for name in names])
    parents = {link.subject: link.target for link in palette.derivations}
    yield from part_marks(views, [parts[tokens] for tokens in labelling.maps])
    for sprite, tokens in zip(views, labelling.maps):
        yield from _role_marks(sprite, names[tokens], roles[tokens], parents)
    if views[0].kind != "character":
        return
    yield "tidy", len(set(palette.colors.values())) / len(palette.colors)
    truth = np.concatenate([_labelled_parts(sprite).ravel() for sprite in views])
    tokens = np.concatenate([tokens.ravel() for tokens in labelling.maps])
    for index in np.flatnonzero(np.isin(parts, MATERIALS) & (roles == "fill")):
        labelled = truth[(tokens == index) & np.isin(truth, MATERIALS)]
        if len(labelled):
            confidence, _ = labelling.reasons[names[index]]
            yield f"sure {min(4, int(5 * confidence)) / 5:.1f}", (labelled == parts[index]).mean()


def summary(marks: Iterable[tuple[str, float]]) -> dict[str, float]:
    by_name = defaultdict(list)
    for name, mark in marks:
        by_name[name].append(mark)
    figures = {name: float(np.mean(values)) for name, values in sorted(by_name.items())}
    named = [figure for name, figure in figures.items() if name.startswith("named")]
    return figures | ({"named": float(np.mean(named))} if named else {})
