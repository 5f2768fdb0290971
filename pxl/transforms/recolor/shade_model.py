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
    """Return a first guess for each shade, as `[shade, channel]`, and the model's terms, as `[shade, channel, term]`.

    The base goes from `old` to `new`. The fitted weights turn the terms into a correction of the guess.
    """
    change = min(1.0, float(np.linalg.norm(new - old)) / _FULL_CHANGE)  # This goes from 0, for no change, to 1.
    shade_lightnesses, shade_a, shade_b = shades.T
    old_lightness, *old_ab = old
    new_lightness, *new_ab = new
    steps = shade_lightnesses - old_lightness
    # A tint is OKLab's a and b as one complex number, so that multiplying turns the hue and scales the chroma.
    old_tint = complex(*old_ab)
    new_tint = complex(*new_ab)
    tint_offsets = shade_a + 1j * shade_b - old_tint
    colorfulness = min(1.0, abs(new_tint) / NEUTRAL)  # This is 0 for a grey, and 1 for any clear hue.
    # The old offsets suit the new base less the more it has changed, and the shades of a grey should be grey too.
    kept_offsets = (1 - change) * tint_offsets * colorfulness
    guessed_tints = new_tint + kept_offsets
    guess = np.column_stack([new_lightness + steps, guessed_tints.real, guessed_tints.imag])

    light_terms = _lightness_terms(steps, old_lightness, new_lightness, abs(new_tint))
    tint_terms = _tint_terms(steps, tint_offsets, old_tint, new_tint, new_lightness, colorfulness)
    first_tint_term = len(light_terms)
    # The lightness terms act only on channel 0, and the tint terms only on channels 1 and 2, which are a and b.
    terms = np.zeros((len(shades), 3, len(light_terms) + len(tint_terms)))
    terms[:, 0, :first_tint_term] = np.transpose(light_terms)
    terms[:, 1, first_tint_term:] = np.transpose(tint_terms).real
    terms[:, 2, first_tint_term:] = np.transpose(tint_terms).imag
    return guess, change * terms


def _lightness_terms(steps: Floats, old_lightness: float, new_lightness: float, new_chroma: float) -> list[Floats]:
    """Return the terms that correct a shade's lightness. Darker and lighter shades have separate terms."""
    rise = new_lightness - old_lightness
    terms = []
    for side_steps in (np.minimum(steps, 0), np.maximum(steps, 0)):
        terms += [side_steps * factor for factor in (1, rise, new_lightness, new_chroma)]
    apartness = np.minimum(1, abs(steps) / _FULL_STEP)  # This is 0 for a shade that is as light as its base.
    terms.append(rise * apartness)
    return terms


def _tint_terms(
    steps: Floats, offsets: np.ndarray, old_tint: complex, new_tint: complex, new_lightness: float, colorfulness: float
) -> list[np.ndarray]:
    """Return the complex terms that correct a shade's tint. `offsets` are the shades' tints less the old base's."""
    # A hue is a tint of length 1, or shorter if the colour is nearly grey.
    old_hue = old_tint / max(abs(old_tint), NEUTRAL)
    new_hue = new_tint / max(abs(new_tint), NEUTRAL)
    # With the old hue turned to zero, an offset's real part is a step in chroma, and its imaginary part a step in hue.
    turned_offsets = offsets * old_hue.conjugate()
    chroma_ratio = abs(new_tint) / max(abs(old_tint), abs(new_tint), NEUTRAL)
    hue_similarity = max(0.0, (new_hue * old_hue.conjugate()).real)  # This is the cosine of the angle between them.
    terms = [
        new_hue * chroma_ratio * turned_offsets.real,
        new_hue * chroma_ratio * (1j * turned_offsets.imag),
        offsets * colorfulness,
        offsets * colorfulness * hue_similarity,
    ]
    for side_steps in (np.minimum(steps, 0), np.maximum(steps, 0)):
        # Chroma changes with the step in lightness.
        terms += [side_steps * new_tint, side_steps * new_tint * new_lightness]
        # The tint moves along a and along b. The weights of these two terms pick the hue that this side leans towards.
        along_a = side_steps * colorfulness
        along_b = along_a * 1j
        terms += [along_a, along_b]
        # A move at right angles to the tint turns the hue. How far it turns depends on the new hue.
        hue_turns = side_steps * 1j * new_tint
        hue_cosine, hue_sine = new_hue.real, new_hue.imag
        terms += [hue_turns * hue_cosine, hue_turns * hue_sine]
    return terms
