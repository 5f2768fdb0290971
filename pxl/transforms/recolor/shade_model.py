"""Where artists put a shade when they give its material another colour: a linear model in OKLab.

`tools/training/fit_shades.py` fits its weights to palette swaps.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from pxl.color.oklab import Floats

NEUTRAL = 0.02  # With less chroma, a colour has no hue to speak of.
_FULL_CHANGE = 0.1  # After a smaller change of colour, shades partly keep their old offsets.
_FULL_STEP = 0.05  # A shade that is nearer than this to its base partly moves with it.


@cache
def fitted_weights() -> Floats:
    return np.array(json.loads(files(__package__).joinpath("shade_weights.json").read_bytes()))


def followed(shades: Floats, old: Floats, new: Floats, weights: Floats) -> Floats:
    """The new OKLab colours of `shades`, when their base goes from `old` to `new`."""
    start, terms = shade_terms(shades, old, new)
    return (start + terms @ weights).round(7)


def shade_terms(shades: Floats, old: Floats, new: Floats) -> tuple[Floats, Floats]:
    """A first guess for each shade, `[shade, channel]`, and the corrections to weigh, `[shade, channel, term]`."""
    change = min(1.0, float(np.linalg.norm(new - old)) / _FULL_CHANGE)
    steps = shades[:, 0] - old[0]
    darker, lighter, rise = np.minimum(steps, 0), np.maximum(steps, 0), new[0] - old[0]
    # Hue and chroma are complex numbers here, so that a product turns and scales.
    tints, old_tint, new_tint = shades[:, 1] + 1j * shades[:, 2], complex(*old[1:]), complex(*new[1:])
    offsets, is_tinted = tints - old_tint, min(1.0, abs(new_tint) / NEUTRAL)
    direction, old_direction = (tint / max(abs(tint), NEUTRAL) for tint in (new_tint, old_tint))
    relative = offsets * old_direction.conjugate()  # Real: a step in chroma. Imaginary: one in hue.
    proportion = abs(new_tint) / max(abs(old_tint), abs(new_tint), NEUTRAL)
    same_hue = max(0.0, (direction * old_direction.conjugate()).real)

    light_terms = [side * factor for side in (darker, lighter) for factor in (1, rise, new[0], abs(new_tint))]
    light_terms.append(rise * np.minimum(1, abs(steps) / _FULL_STEP))
    tint_terms = [direction * proportion * part for part in (relative.real, 1j * relative.imag)]
    tint_terms += [offsets * is_tinted * share for share in (1, same_hue)]
    for side in (darker, lighter):
        tint_terms += [side * new_tint, side * new_tint * new[0]]
        tint_terms += [side * is_tinted * axis for axis in (1, 1j)]  # Shadows lean to one hue, and lights to another.
        tint_terms += [side * 1j * new_tint * part for part in (direction.real, direction.imag)]

    guess = new_tint + (1 - change) * offsets * is_tinted
    terms = np.zeros((len(shades), 3, len(light_terms) + len(tint_terms)))
    terms[:, 0, : len(light_terms)] = np.transpose(light_terms)
    terms[:, 1, len(light_terms) :] = np.transpose(tint_terms).real
    terms[:, 2, len(light_terms) :] = np.transpose(tint_terms).imag
    return np.column_stack([new[0] + steps, guess.real, guess.imag]), change * terms
