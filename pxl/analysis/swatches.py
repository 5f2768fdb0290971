"""Swatches: the pixels of one colour in one part of one character. Each becomes a token, or joins one."""

import numpy as np

from pxl.analysis.mosaic import Indexes, means, number_rows, sums
from pxl.analysis.network import PARTS
from pxl.analysis.pieces import DETAIL, OTHER, OUTLINE, PART_COLUMNS, SKIN, TONE_COLUMNS, Patches
from pxl.analysis.scorers import Features, log_odds
from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits


class Splits:
    """For each colour of each character, the parts that its pixels lean to. Each but the main one may split off."""

    def __init__(self, pieces: Patches, parts: Floats, colors: Indexes, is_plain: Bits) -> None:
        """`parts` and `colors` have a row for each pixel: its probabilities, and its character's colour."""
        self.pieces, self.parts, self.colors = pieces, parts, colors
        self.main: Indexes = sums(colors, parts * (is_plain + 1e-3)[:, None]).round(6).argmax(1)
        self.leaning = np.where(is_plain, parts.argmax(1), self.main[colors])
        self.of_pixel = number_rows(colors, self.leaning)
        first = np.unique(self.of_pixel, return_index=True)[1]
        self.color, self.part = colors[first], self.leaning[first]
        self.is_minor = self.part != self.main[self.color]

    def features(self, characters: Indexes) -> Features:
        """A row for each colour and part. `characters` has a row for each pixel."""
        pieces, mosaic, split = self.pieces, self.pieces.mosaic, self.of_pixel
        size, rows = np.bincount(split), np.arange(len(self.part))
        main = np.flatnonzero(~self.is_minor)
        of_main = np.zeros(len(self.main), np.intp)
        of_main[self.color[main]] = main
        probabilities = means(split, self.parts)
        own, rival = probabilities[rows, self.part], probabilities[rows, self.main[self.color]]
        character = means(split, characters).round().astype(np.intp)
        in_piece = number_rows(split, pieces.of_pixel)
        down = means(split, mosaic.down)
        return {
            "own part": log_odds(own),
            "main part": log_odds(rival),
            "main part, elsewhere": log_odds(own[of_main[self.color]]),
            "pixels a figure": np.log(size / np.bincount(characters[np.unique(mosaic.figure, True)[1]])[character]) / 2,
            "share of the figure": np.log(100 * size / np.bincount(characters)[character]) / 2,
            "share of the colour": size / np.bincount(self.colors)[self.color],
            "share of the part": size / (1 + sums(characters, self.parts)[character, self.part]),
            "whole pieces": means(split, np.bincount(in_piece)[in_piece] / pieces.size[pieces.of_pixel]),
            "rows apart": np.abs(down - down[of_main[self.color]]),
            "on the rim": means(split, mosaic.on_rim),
            "which part": self.part[:, None] == [OUTLINE, SKIN, OTHER],
            "which main part": self.main[self.color, None] == [OUTLINE, SKIN, OTHER],
        }

    def parts_with(self, is_kept: Bits) -> Indexes:
        """Each pixel's part, when only these splits are made."""
        if not is_kept.any():
            return self.main[self.colors]
        is_open = np.zeros((len(self.main), len(PARTS)), bool)
        is_open[np.arange(len(self.main)), self.main] = True
        is_open[self.color[is_kept], self.part[is_kept]] = True
        parts: Indexes = ((self.parts + 1e-6) * is_open[self.colors]).argmax(1)
        return parts


def outline_features(swatches: Patches, characters: Indexes) -> Features:
    """For whether a swatch is an outline, and whether materials share it. `characters` has a row for each swatch."""
    mosaic, beliefs, (swatch, other, _) = swatches.mosaic, swatches.beliefs, swatches.contacts
    light, rim = swatches.lab[:, 0], sums(swatches.of_pixel, mosaic.on_rim)
    darkest = np.ones(characters.max() + 1)
    np.minimum.at(darkest, characters, light)
    rim_share = rim / np.maximum(1, sums(characters, rim))[characters]
    widest = np.zeros(len(darkest))
    np.maximum.at(widest, characters, rim_share)
    tint = swatches.lab[:, 1:]
    return {
        "shared outline": log_odds(beliefs[:, OUTLINE]),
        "tones": log_odds(beliefs[:, TONE_COLUMNS]),
        "detail": beliefs[:, DETAIL],
        "on the rim": rim / swatches.size,
        "share of the rim": rim_share,
        "widest share of the rim": widest[characters],
        "share of the figure": np.log(100 * swatches.share_of_figures) / 2,
        "thinness": swatches.border / swatches.size / 2,
        "lightness": light,
        "above the darkest": light - darkest[characters],
        "is the darkest": light == darkest[characters],
        "chroma": np.hypot(*tint.T) / 0.1,
        "darker than its surround": swatches.around(light[swatch] < light[other]),
        "by how much": swatches.around(light[other] - light[swatch]),
        "tint against its surround": swatches.around(np.hypot(*(tint[swatch] - tint[other]).T)) / 0.1,
        "outline beside it": swatches.around(beliefs[other, OUTLINE]),
        "parts beside it": 1 - swatches.around(beliefs[other, PART_COLUMNS]).max(1),
        "spread": np.sqrt(np.maximum(0, swatches.mean(mosaic.down**2) - swatches.mean(mosaic.down) ** 2)) * 3,
    }
