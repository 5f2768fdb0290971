"""The network's layers, written once for both NumPy and the training tool."""

from pxl.analysis.network_inputs import GRID, Inputs
from pxl.networks import Arithmetic, Tensor

PARTS = ("outline", "skin", "hair", "hat", "eye", "mouth", "shirt", "legs", "shoes", "cloak", "item", "other")
TONES = ("outline", "shadow", "base", "highlight")
KINDS = ("character", "creature", "thing")

_PIXEL_WIDTH = 64  # The channels of each pixel.
_COLOR_WIDTH = 128
_PAIR_WIDTH = 96
_POOLED_WIDTH = 32


def scores(do: Arithmetic, inputs: Inputs) -> dict[str, Tensor]:
    """Log-odds: of each pixel's part, tone and being a detail; of each pair of colours being one ramp; of each kind.

    Pixels are read at their own resolution, so that an eye of one pixel is not lost. Only the layout is read coarsely.
    It is read twice: the second time, a back view knows what the front has shown of its colours.
    """
    pixels = do.relu(do.dense("pixel", inputs.pixels, _PIXEL_WIDTH))
    colors = do.relu(do.dense("color", inputs.colors, _COLOR_WIDTH))

    pixels = pixels + _look_around(do, "around0", pixels, inputs)
    layout, _ = _read_layout(do, "layout1", pixels, inputs)
    pixels, colors = _share(do, "share1", pixels + layout, colors, inputs)

    layout, whole = _read_layout(do, "layout2", pixels, inputs)
    pixels = pixels + layout
    pixels = pixels + _look_around(do, "around1", pixels, inputs)
    pixels, colors = _share(do, "share2", pixels, colors, inputs)

    whole = do.relu(whole + do.dense("summary", do.means(pixels, inputs.figure), whole.shape[-1]))
    return {
        "parts": do.dense("parts", pixels, len(PARTS)),
        "tones": do.dense("tones", pixels, len(TONES)),
        "detail": do.dense("detail", pixels, 2),
        "ramp": do.dense("ramp", _pair_up(do, "ramp_pairs", colors, inputs), 2),
        "kind": do.dense("kind", whole, len(KINDS)),
    }


def _look_around(do: Arithmetic, name: str, pixels: Tensor, inputs: Inputs) -> Tensor:
    """What each pixel learns from the eight around it."""
    narrow = do.dense(f"{name}.in", pixels, 16)
    hidden = do.relu(do.dense(f"{name}.window", do.windows(narrow, inputs.window), _PIXEL_WIDTH))
    return do.dense(f"{name}.out", hidden, _PIXEL_WIDTH)


def _read_layout(do: Arithmetic, name: str, pixels: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """A U-Net on each figure. Returns what each pixel learns from it, and what it makes of each figure as a whole."""
    cells = do.means(do.dense(f"{name}.in", pixels, _POOLED_WIDTH), inputs.cell)
    fine = do.relu(do.convolve(f"{name}.down16", cells.reshape(-1, GRID, GRID, _POOLED_WIDTH), 32))
    middle = do.relu(do.convolve(f"{name}.down8", do.shrink(fine, 2), 64))
    coarse = do.relu(do.convolve(f"{name}.down4", do.shrink(middle, 2), 96))
    whole = do.relu(do.dense(f"{name}.whole", do.shrink(coarse, GRID // 4), 96))
    coarse = coarse + do.relu(do.convolve(f"{name}.again4", coarse, 96) + do.dense(f"{name}.from_whole", whole, 96))
    middle = middle + do.enlarge(do.dense(f"{name}.from4", coarse, 64), 2)
    middle = do.relu(do.convolve(f"{name}.up8", middle, 64))
    fine = fine + do.enlarge(do.dense(f"{name}.from8", middle, 32), 2)
    fine = do.relu(do.convolve(f"{name}.up16", fine, 32))
    layout = do.dense(f"{name}.out", fine.reshape(-1, 32), _PIXEL_WIDTH)
    return do.spread(layout, inputs.cell), whole.reshape(len(whole), -1)


def _share(do: Arithmetic, name: str, pixels: Tensor, colors: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Colours learn from their pixels in every figure, and from each other. Then each pixel learns from its colour.

    Returns the pixels and the colours. This is the only way in which one view tells about another.
    """
    own = do.dense(f"{name}.in", pixels, _PIXEL_WIDTH)
    told = do.relu(do.dense(f"{name}.told", pixels, _POOLED_WIDTH))
    pieces, bands, uses = (do.means(told, groups) for groups in (inputs.piece, inputs.band, inputs.use))
    uses = do.relu(do.dense(f"{name}.use", uses, _COLOR_WIDTH) + do.spread(colors, inputs.color_of_use))
    colors = colors + do.dense(f"{name}.uses.out", do.means(uses, inputs.color_of_use), _COLOR_WIDTH)
    colors = colors + _compare(do, f"{name}.compare", colors, inputs)

    of_color = do.spread(do.dense(f"{name}.from_color", colors, _PIXEL_WIDTH), inputs.color_of_use)
    of_use = of_color + do.dense(f"{name}.from_use", uses, _PIXEL_WIDTH)
    of_piece = do.spread(of_use, inputs.use_of_piece) + do.dense(f"{name}.from_piece", pieces, _PIXEL_WIDTH)
    of_band = do.dense(f"{name}.from_band", bands, _PIXEL_WIDTH)
    hidden = do.relu(own + do.spread(of_piece, inputs.piece) + do.spread(of_band, inputs.band))
    return pixels + do.dense(f"{name}.out", hidden, _PIXEL_WIDTH), colors


def _compare(do: Arithmetic, name: str, colors: Tensor, inputs: Inputs) -> Tensor:
    """What each colour learns from the others: the large ones, those that it touches, and those that are like it."""
    pairs = _pair_up(do, name, colors, inputs)
    hidden = do.dense(f"{name}.own", colors, _COLOR_WIDTH)
    for number, partners in enumerate(inputs.partners):
        hidden = hidden + do.dense(f"{name}.partners{number}", do.means(pairs, partners), _COLOR_WIDTH)
    return do.dense(f"{name}.out", do.relu(hidden), _COLOR_WIDTH)


def _pair_up(do: Arithmetic, name: str, colors: Tensor, inputs: Inputs) -> Tensor:
    first = do.spread(do.dense(f"{name}.first", colors, _PAIR_WIDTH), inputs.first)
    second = do.spread(do.dense(f"{name}.second", colors, _PAIR_WIDTH), inputs.second)
    return do.relu(first + second + do.dense(f"{name}.pair", inputs.pairs, _PAIR_WIDTH))
