"""An endless supply of varied examples, drawn from finished sprites and from dolls."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import reshapings
from canvases import ALPHA, DETAIL, MATERIAL, NO, PART, Canvas, Example, cropped, part_bits
from colorings import SKIN, Colorist, forget_tones, grade, merge_colors, repaint
from dolls import Wardrobe
from numpy.random import Generator
from props import prop

# How often each source is drawn from.
MIX = {
    "character": 0.43,
    "doll": 0.15,
    "creature": 0.14,
    "thing": 0.14,
    "garment": 0.02,
    "prop": 0.05,
    "scrap": 0.055,
    "tile": 0.015,
}
SMALLEST = 12  # A figure of fewer pixels is not varied further.


def _shares(groups: Sequence[str], power: float) -> list[float]:
    """Chances that hold back the larger groups: with a power of 1, every group is as likely as any other."""
    sizes = Counter(groups)
    weights = np.array([sizes[group] ** -power for group in groups])
    return list(weights / weights.sum())


class Supply:
    def __init__(self, finished: Sequence[Example], wardrobes: Sequence[Wardrobe], rng: Generator) -> None:
        self.rng = rng
        self.colorist = Colorist(finished)
        self.wardrobes = wardrobes
        self.wardrobe_shares = _shares([wardrobe.style for wardrobe in wardrobes], 1)
        kinds = sorted({example.kind for example in finished})
        self.finished = {kind: [example for example in finished if example.kind == kind] for kind in kinds}
        self.shares = {kind: _shares([example.pack for example in self.finished[kind]], 0.35) for kind in kinds}
        self.sources = [
            *kinds,
            *(["doll", "garment"] if wardrobes else []),
            *(["prop", "scrap", "tile"] if "thing" in kinds else []),
        ]
        weights = np.array([MIX[source] for source in self.sources])
        self.source_shares = weights / weights.sum()

    def draw(self) -> Example:
        rng = self.rng
        source = rng.choice(self.sources, p=self.source_shares)
        example = self._pick(source)
        canvas = example.canvas.copy()
        if example.kind == "character":
            canvas = self._redressed(self._with_other_head(canvas) if self._maybe(0.45) else canvas)
        if source == "thing" and self._maybe(0.25):
            canvas = self._with_other_top(canvas)
        if example.kind == "character" and self._maybe(0.35 if source == "doll" else 0.15):
            reshapings.simplify_eyes(canvas, rng)
        if self._maybe(0.95 if source == "doll" else 0.8):
            self.colorist.recolor(canvas, 0.8, rng)
        if source != "tile":
            canvas = self._reshaped(canvas, example.kind, 0.75 if source == "doll" else 0.5)
        if not canvas[..., ALPHA].any():
            return self.draw()
        canvas = cropped(canvas).copy()
        if self._maybe(0.6 if source == "doll" else 0.25):
            merge_colors(canvas, rng.integers(6, 16))
            forget_tones(canvas)
        grade(canvas, 0.12 if example.kind == "character" else 0.7, rng)
        return Example(example.pack, example.kind, canvas[:, ::-1] if self._maybe(0.5) else canvas)

    def _maybe(self, chance: float) -> bool:
        return self.rng.random() < chance

    def _pick(self, source: str) -> Example:
        rng = self.rng
        if source == "prop":
            canvas = prop(rng)
            self.colorist.recolor(canvas, 1, rng)
            return Example("props", "thing", reshapings.outlined(canvas, rng) if self._maybe(0.6) else canvas)
        if source == "scrap":
            whole = self._pick(rng.choice(list(self.finished)))
            canvas = reshapings.scrap_of(whole.canvas, rng)
            return Example(whole.pack, "thing", reshapings.outlined(canvas, rng) if self._maybe(0.5) else canvas)
        if source == "tile":
            thing = self._pick("thing")
            return Example(thing.pack, "thing", reshapings.tile_of(thing.canvas, rng))
        if source in self.finished:
            return self.finished[source][rng.choice(len(self.shares[source]), p=self.shares[source])]
        wardrobe = self.wardrobes[rng.choice(len(self.wardrobes), p=self.wardrobe_shares)]
        return wardrobe.doll(rng) if source == "doll" else wardrobe.garment(rng)

    def _with_other_head(self, canvas: Canvas) -> Canvas:
        other = self._pick("character" if "character" in self.finished else "doll").canvas
        neck, other_neck = reshapings.neck_row(canvas), reshapings.neck_row(other)
        if not neck or not other_neck or not 0.6 < other_neck / neck < 2.2:
            return canvas
        factor = min(1, neck * self.rng.uniform(1, 1.5) / other_neck)
        head = reshapings.resized(other[:other_neck], factor, factor, self.rng)
        head[..., MATERIAL] += canvas[..., MATERIAL].max() * (head[..., MATERIAL] > 0)
        repaint(head, SKIN, canvas, SKIN)
        return reshapings.joined(head, canvas[neck:])

    def _with_other_top(self, canvas: Canvas) -> Canvas:
        other = self._pick("thing").canvas
        factor = min(1, len(canvas) / max(other.shape[:2]))
        top = reshapings.resized(other[: len(other) * 2 // 3 + 1], factor, factor, self.rng)
        return reshapings.joined(top, canvas[len(canvas) // 3 :])

    def _redressed(self, canvas: Canvas) -> Canvas:
        """Now and then bare in part, as monsters are, or in a suit of one colour."""
        if self._maybe(0.1):
            for part in ("hair", "shirt", "legs", "shoes"):
                if self._maybe(0.6):
                    bare = repaint(canvas, part_bits(part), canvas, SKIN)
                    canvas[bare, PART], canvas[bare, DETAIL] = SKIN, NO
        elif self._maybe(0.15):
            for part in ("hat", "legs", "shoes"):
                if self._maybe(0.7):
                    repaint(canvas, part_bits(part), canvas, part_bits("shirt"))
        return canvas

    def _reshaped(self, canvas: Canvas, kind: str, resize_chance: float) -> Canvas:
        rng = self.rng
        if kind == "thing" and self._maybe(0.3):
            canvas = np.rot90(canvas, rng.integers(1, 4))
        stripped = self._maybe(0.25)
        if stripped:
            canvas = cropped(reshapings.without_outline(canvas))
        side = max(canvas.shape[:2])
        if side > 64 or self._maybe(0.85 if side > 36 else resize_chance):
            new_side = np.clip(side * rng.uniform(0.5, 1.15 if side > 18 else 1.5), min(side, 12), 44)
            canvas = reshapings.reproportioned(canvas, len(canvas) * new_side / side, rng)
        if np.count_nonzero(canvas[..., ALPHA]) < SMALLEST:
            return canvas
        if kind == "character" and "thing" in self.finished and self._maybe(0.1):
            canvas = cropped(reshapings.holding(canvas, self._pick("thing").canvas, rng))
        if min(canvas.shape[:2]) > 6:
            if self._maybe(0.5):
                canvas = reshapings.stretched(canvas, rng)
            if self._maybe(0.3):
                canvas = reshapings.stretched(canvas.swapaxes(0, 1), rng).swapaxes(0, 1)
            if self._maybe(0.25):
                canvas = reshapings.leaning(canvas, rng)
            if self._maybe(0.1):
                canvas = reshapings.leaning(canvas.swapaxes(0, 1), rng).swapaxes(0, 1)
        if np.count_nonzero(canvas[..., ALPHA]) < SMALLEST:
            return canvas
        if self._maybe(0.4 if stripped else 0.3):
            canvas = reshapings.outlined(canvas, rng)
        return reshapings.with_shadow(canvas, rng) if self._maybe(0.06) else canvas
