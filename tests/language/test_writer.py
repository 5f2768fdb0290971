"""Drawings as source text."""

import string

import numpy as np

from pxl.language.writer import map_fields
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette


def test_a_new_token_gets_the_letter_of_one_that_is_gone_when_no_other_is_free():
    known = {f"old-{letter}": letter for letter in string.ascii_letters + string.digits}
    palette = Palette("p", {"old-a": (0, 0, 0, 255), "new": (9, 9, 9, 255)})
    drawing = Drawing("s", (2, 1), palette, flat=np.array([[0, 1]], np.int32))
    assert map_fields(drawing, known) == {"legend": {"a": "old-a", "n": "new"}, "map": ["an"]}
