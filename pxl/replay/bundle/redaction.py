"""Playing a recording on two canvases: the real one, and one that gets only what may be shared.

Nothing but the second is handed on, so no hash or count can tell of the first.
"""

from collections.abc import Mapping
from copy import copy

import numpy as np

from pxl.color.pixels import packed, size_of
from pxl.geometry.mask import Bits
from pxl.replay.canvas import Canvas, refitted
from pxl.replay.changes import Colors
from pxl.replay.model import Op, Replay
from pxl.semantics.drawing import Pixels


class Redactor:
    """A recording does not say where a pixel was copied from, but a copy keeps its colour.

    So a colour is held back once someone who is left out has used it. `withheld_since` says when they first did.
    With a common palette that would leave little, and only what looks moved or put back is held back.
    """

    def __init__(self, start: Pixels, withheld_since: Mapping[int, int], common_palette: bool) -> None:
        self._withheld_since, self._common_palette = withheld_since, common_palette
        self._real = Canvas(start)
        self.shared: Pixels = np.zeros_like(self._real.pixels)  # Nobody is known to have drawn the start.
        self._start_colors = set(np.unique(packed(start)).tolist())
        self._theirs = self._real.pixels.copy()  # What was last withheld at each place.
        self._lifted: Colors = np.zeros(0, np.uint32)  # The withheld colours that the last op took off the canvas.

    @property
    def real(self) -> Pixels:
        return self._real.pixels

    def continued(self) -> "Redactor":
        """A copy, for a recording that starts where this one has ended."""
        other = copy(self)
        other._real, other._theirs = Canvas(self.real), self._theirs.copy()
        return other

    def _play(self, replay: Replay, op: Op) -> tuple[Pixels, Bits]:
        """The canvas before, and where the op changed it."""
        before = self.real.copy()
        self._real.play(replay, op)
        if self._theirs.shape != self.real.shape:
            self._theirs = refitted(self._theirs, *size_of(self.real))
        return before, packed(refitted(before, *size_of(self.real))) != packed(self.real)

    def withhold(self, replay: Replay, op: Op) -> None:
        """What it covers or rubs out stays on the shared canvas, or the hole would show its shape."""
        painted = self._play(replay, op)[1] & (packed(self.real) != 0)
        self._theirs[painted] = self.real[painted]

    def share(self, replay: Replay, op: Op, time: int) -> int:
        """Replaces `shared`, and returns how many of the op's pixels were held back."""
        before, changed = self._play(replay, op)
        colors = packed(self.real)[changed]
        if self._common_palette:
            lifted = self._lifted_from(before)
            suspect = (colors == packed(self._theirs)[changed]) | np.isin(colors, np.append(lifted, self._lifted))
            self._lifted = lifted
        else:
            suspect = np.isin(colors, [color for color in np.unique(colors).tolist() if self._is_theirs(color, time)])
        held = np.zeros_like(changed)
        held[changed] = suspect & (colors != 0)
        self._theirs[held] = self.real[held]
        self.shared = refitted(self.shared, *size_of(self.real))
        np.copyto(packed(self.shared), packed(self.real), where=changed & ~held)
        return int(held.sum())

    def _is_theirs(self, color: int, time: int) -> bool:
        return color in self._start_colors or self._withheld_since.get(color, time + 1) <= time

    def _lifted_from(self, before: Pixels) -> Colors:
        was, now, shared = (packed(refitted(one, *size_of(before))) for one in (before, self.real, self.shared))
        return np.unique(was[(was != now) & (was != shared)])
