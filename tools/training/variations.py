"""An endless supply of varied examples, drawn from finished sprites and from dolls."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import reshapings
from canvases import ALPHA, DETAIL, MATERIAL, MOST_MATERIALS, NO, PART, Canvas, Example, cropped, part_bits
from colorings import SKIN, Colorist, forget_tones, merge_colors, repaint
from dolls import Wardrobe, turntables
from numpy.random import Generator
from props import prop
from turning import turned

# How often each source is drawn from.
MIX = {
    "character": 0.42,
    "doll": 0.07,
    "turned doll": 0.11,
    "creature": 0.135,
    "thing": 0.14,
    "garment": 0.02,
    "prop": 0.05,
    "scrap": 0.045,
    "tile": 0.01,
}
# Resampled, rendered or headless art is unlike most pixel art, so these packs are drawn from less.
PACK_WEIGHTS = {"clam-jrpg": 0.3, "cdogs": 0.4, "nouns": 0.4, "urizen-1bit": 0.5, "8biticon": 0.5, "dicebear": 0.5}
SMALLEST = 12  # A figure of fewer pixels is not varied further.
MOST_VIEWS = 3


def _shares(packs: Sequence[str], power: float) -> np.ndarray:
    """Chances that hold back the larger packs: with a power of 1, every pack is as likely as any other."""
    sizes = Counter(packs)
    weights = np.array([PACK_WEIGHTS.get(pack, 1) * sizes[pack] ** -power for pack in packs])
    return weights / weights.sum()


class Supply:
    def __init__(self, finished: Sequence[Example], wardrobes: Sequence[Wardrobe], rng: Generator) -> None:
        self.rng = rng
        self.colorist = Colorist(finished)
        self.stock: dict[str, Sequence] = {}
        self.shares: dict[str, np.ndarray] = {}
        for kind in sorted({example.kind for example in finished}):
            # A character counts once for each view that is labelled.
            self.stock[kind] = [example for example in finished if example.kind == kind for _ in example.canvas]
            self.shares[kind] = _shares([example.pack for example in self.stock[kind]], 0.35)
        self.kinds = list(self.stock)
        for source, makers in {"doll": wardrobes, "garment": wardrobes, "turned doll": turntables(wardrobes)}.items():
            if makers:
                self.stock[source], self.shares[source] = makers, _shares([maker.style for maker in makers], 1)
        self.sources = [*self.stock, *(["prop", "scrap", "tile"] if "thing" in self.kinds else [])]
        weights = np.array([MIX[source] for source in self.sources])
        self.source_shares = weights / weights.sum()

    def draw(self) -> Example:
        rng = self.rng
        source = self.sources[rng.choice(len(self.sources), p=self.source_shares)]
        example, is_doll = self._pick(source), source.endswith("doll")
        canvas = example.canvas.copy()
        if example.kind == "character":
            canvas = self._as_another_character(canvas, source)
        elif source == "thing" and self._maybe(0.25):
            canvas = self._with_other_top(canvas)
        if source != "tile":
            canvas = self._reshaped(canvas, example.kind, 0.7 if is_doll else 0.45)
        if not canvas[..., ALPHA].any():
            return self.draw()
        canvas = cropped(canvas).copy()
        if self._maybe(0.95 if is_doll else 0.75 if example.kind == "character" else 0.5):
            self.colorist.recolor(canvas, 0.8, rng)
        if self._maybe(0.45 if is_doll else 0.15):
            merge_colors(canvas, rng.integers(6, 18))
            forget_tones(canvas)
        return replace(example, canvas=canvas)

    def _maybe(self, chance: float) -> bool:
        return self.rng.random() < chance

    def _pick(self, source: str) -> Example:
        rng = self.rng
        if source == "prop":
            canvas = prop(rng)
            self.colorist.recolor(canvas, 1, rng)
            return Example("props", "thing", reshapings.outlined(canvas, rng) if self._maybe(0.6) else canvas)
        if source == "scrap":
            whole = self._pick(rng.choice(self.kinds))
            canvas = reshapings.scrap_of(whole.canvas, rng)
            return Example(whole.pack, "thing", reshapings.outlined(canvas, rng) if self._maybe(0.5) else canvas)
        if source == "tile":
            thing = self._pick("thing")
            return Example(thing.pack, "thing", reshapings.tile_of(thing.canvas, rng))
        chosen = self.stock[source][rng.choice(len(self.shares[source]), p=self.shares[source])]
        if source == "garment":
            return chosen.garment(rng)
        if source in self.kinds:
            return replace(chosen, canvas=cropped(chosen.canvas[rng.permutation(len(chosen.canvas))[:MOST_VIEWS]]))
        doll = chosen.doll(rng)
        return replace(doll, canvas=doll.canvas[:MOST_VIEWS])

    def _as_another_character(self, canvas: Canvas, source: str) -> Canvas:
        if source == "turned doll" and self._maybe(0.35):
            canvas = self._with_other_head(canvas, self._pick(source).canvas)
        elif len(canvas) == 1 and self._maybe(0.4):
            donors = "character" if "character" in self.kinds else "doll"
            canvas = self._with_other_head(canvas, self._pick(donors).canvas[:1])
        if self._maybe(0.15 if source == "character" else 0.3):
            reshapings.simplify_eyes(canvas, self.rng)
        if len(canvas) == 1 and self._maybe(0.5):
            canvas = turned(canvas, self.rng)
        return self._redressed(canvas)

    def _with_other_head(self, canvas: Canvas, other: Canvas) -> Canvas:
        neck, other_neck = reshapings.neck_row(canvas), reshapings.neck_row(other)
        if not neck or not other_neck or not 0.6 < other_neck / neck < 2.2 or len(other) != len(canvas):
            return canvas
        factor = min(1, neck * self.rng.uniform(1, 1.5) / other_neck)
        head = reshapings.resized(other[:, :other_neck], factor, factor, self.rng)
        head[..., MATERIAL] += MOST_MATERIALS * (head[..., MATERIAL] > 0)
        repaint(head, SKIN, canvas, SKIN)
        body = canvas[:, neck:]
        repaint(body, part_bits("hair"), head, part_bits("hair"))
        return reshapings.joined(head, body)

    def _with_other_top(self, canvas: Canvas) -> Canvas:
        other = self._pick("thing").canvas[:1]
        height = canvas.shape[1]
        factor = min(1, height / max(other.shape[1:3]))
        top = reshapings.resized(other[:, : other.shape[1] * 2 // 3 + 1], factor, factor, self.rng)
        top[..., MATERIAL] += MOST_MATERIALS * (top[..., MATERIAL] > 0)
        return reshapings.joined(top, canvas[:, height // 3 :])

    def _redressed(self, canvas: Canvas) -> Canvas:
        """Now and then bare in part, as monsters are, or in a suit of one colour."""
        if self._maybe(0.08):
            for part in ("hair", "shirt", "legs", "shoes"):
                if self._maybe(0.6):
                    bare = repaint(canvas, part_bits(part), canvas, SKIN)
                    canvas[bare, PART], canvas[bare, DETAIL] = SKIN, NO
        elif self._maybe(0.15):
            for part in ("hat", "legs", "shoes"):
                if self._maybe(0.7):
                    repaint(canvas, part_bits(part), canvas, part_bits("shirt"))
        elif self._maybe(0.15):
            repaint(canvas, part_bits(self.rng.choice(["shoes", "legs"])), canvas, part_bits("hair"))
        return canvas

    def _reshaped(self, canvas: Canvas, kind: str, resize_chance: float) -> Canvas:
        rng = self.rng
        if kind == "thing" and self._maybe(0.3):
            canvas = np.rot90(canvas, rng.integers(1, 4), axes=(1, 2))
        stripped = self._maybe(0.22)
        if stripped:
            canvas = cropped(reshapings.without_outline(canvas))
        side = max(canvas.shape[1:3])
        if side > 64 or self._maybe(0.85 if side > 36 else resize_chance):
            new_side = np.clip(side * rng.uniform(0.5, 1.15 if side > 18 else 1.5), min(side, 12), 40)
            canvas = reshapings.reproportioned(canvas, canvas.shape[1] * new_side / side, rng)
        if np.count_nonzero(canvas[..., ALPHA]) < SMALLEST:
            return canvas
        if kind == "character" and "thing" in self.kinds and self._maybe(0.1):
            canvas = cropped(reshapings.holding(canvas, self._pick("thing").canvas, rng))
        if min(canvas.shape[1:3]) > 6:
            canvas = self._posed(canvas)
        if np.count_nonzero(canvas[..., ALPHA]) < SMALLEST:
            return canvas
        if self._maybe(0.4 if stripped else 0.25):
            canvas = reshapings.outlined(canvas, rng)
        return reshapings.with_shadow(canvas, rng) if self._maybe(0.06) else canvas

    def _posed(self, canvas: Canvas) -> Canvas:
        rng, transposed = self.rng, reshapings.transposed
        if self._maybe(0.4):
            canvas = reshapings.stretched(canvas, rng)
        if self._maybe(0.25):
            canvas = transposed(reshapings.stretched(transposed(canvas), rng))
        if self._maybe(0.22):
            # Things have animations too, so several frames must not be a sign of a character.
            canvas = reshapings.leaning(canvas.repeat(2, axis=0) if len(canvas) == 1 else canvas, rng)
        if self._maybe(0.08):
            canvas = transposed(reshapings.leaning(transposed(canvas), rng))
        return canvas
