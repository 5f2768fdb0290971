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


def scores(ops: Arithmetic, inputs: Inputs) -> dict[str, Tensor]:
    """Run the network. Return log-odds for each pixel's part, tone and detail, for ramps, and for each figure's kind.

    Pixels are read at their own resolution, so that an eye of one pixel is not lost. Only the layout is read coarsely.
    It is read twice, so that the second reading of a back view can use what the front view has shown of its colours.
    The strings name each layer's stored weights.
    """
    pixels = ops.relu(ops.dense("pixel", inputs.pixels, _PIXEL_WIDTH))
    colors = ops.relu(ops.dense("color", inputs.colors, _COLOR_WIDTH))

    pixels = pixels + _read_neighbours(ops, "around0", pixels, inputs)
    layout, _ = _read_layout(ops, "layout1", pixels, inputs)
    pixels, colors = _exchange_with_colors(ops, "share1", pixels + layout, colors, inputs)

    layout, figures = _read_layout(ops, "layout2", pixels, inputs)
    pixels = pixels + layout
    pixels = pixels + _read_neighbours(ops, "around1", pixels, inputs)
    pixels, colors = _exchange_with_colors(ops, "share2", pixels, colors, inputs)

    figure_means = ops.means(pixels, inputs.figure)
    figures = ops.relu(figures + ops.dense("summary", figure_means, width=figures.shape[-1]))
    return {
        "parts": ops.dense("parts", pixels, len(PARTS)),
        "tones": ops.dense("tones", pixels, len(TONES)),
        "detail": ops.dense("detail", pixels, width=2),  # The two channels are no and yes, as for "ramp".
        "ramp": ops.dense("ramp", _pair_features(ops, "ramp_pairs", colors, inputs), width=2),
        "kind": ops.dense("kind", figures, len(KINDS)),
    }


def _read_neighbours(ops: Arithmetic, name: str, pixels: Tensor, inputs: Inputs) -> Tensor:
    """Return the features that each pixel gets from the eight pixels around it."""
    narrow = ops.dense(f"{name}.in", pixels, width=16)
    hidden = ops.relu(ops.dense(f"{name}.window", ops.windows(narrow, inputs.window), _PIXEL_WIDTH))
    return ops.dense(f"{name}.out", hidden, _PIXEL_WIDTH)


def _read_layout(ops: Arithmetic, name: str, pixels: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Run a U-Net on each figure. Return its features for each pixel, and for each figure as a whole.

    The number in a layer's name is the side of its grid. A layer's last argument is its number of channels.
    """
    cells = ops.means(ops.dense(f"{name}.in", pixels, _POOLED_WIDTH), inputs.cell)
    fine = ops.relu(ops.convolve(f"{name}.down16", cells.reshape(-1, GRID, GRID, _POOLED_WIDTH), 32))
    middle = ops.relu(ops.convolve(f"{name}.down8", ops.shrink(fine, 2), 64))
    coarse = ops.relu(ops.convolve(f"{name}.down4", ops.shrink(middle, 2), 96))
    whole = ops.relu(ops.dense(f"{name}.whole", ops.shrink(coarse, GRID // 4), 96))
    coarse = coarse + ops.relu(ops.convolve(f"{name}.again4", coarse, 96) + ops.dense(f"{name}.from_whole", whole, 96))
    middle = middle + ops.enlarge(ops.dense(f"{name}.from4", coarse, 64), 2)
    middle = ops.relu(ops.convolve(f"{name}.up8", middle, 64))
    fine = fine + ops.enlarge(ops.dense(f"{name}.from8", middle, 32), 2)
    fine = ops.relu(ops.convolve(f"{name}.up16", fine, 32))
    layout = ops.dense(f"{name}.out", fine.reshape(-1, 32), _PIXEL_WIDTH)
    return ops.spread(layout, inputs.cell), whole.reshape(len(whole), -1)


def _exchange_with_colors(
    ops: Arithmetic, name: str, pixels: Tensor, colors: Tensor, inputs: Inputs
) -> tuple[Tensor, Tensor]:
    """Update each colour from its pixels and from the other colours, and then each pixel from its colour.

    Return the new features of the pixels and of the colours. Only this layer passes anything between views.
    A use is one colour in one figure, and a band is one colour at one height in all the figures.
    """
    direct = ops.dense(f"{name}.in", pixels, _PIXEL_WIDTH)
    told = ops.relu(ops.dense(f"{name}.told", pixels, _POOLED_WIDTH))  # What a pixel tells the groups that it is in.
    pieces = ops.means(told, inputs.piece)
    bands = ops.means(told, inputs.band)
    uses = ops.means(told, inputs.use)
    uses = ops.relu(ops.dense(f"{name}.use", uses, _COLOR_WIDTH) + ops.spread(colors, inputs.color_of_use))
    colors = colors + ops.dense(f"{name}.uses.out", ops.means(uses, inputs.color_of_use), _COLOR_WIDTH)
    colors = colors + _compare_colors(ops, f"{name}.compare", colors, inputs)

    # A reply passes from colours to uses, to pieces, to pixels. `spread` copies each group's row to all its members.
    color_reply = ops.dense(f"{name}.from_color", colors, _PIXEL_WIDTH)
    use_reply = ops.dense(f"{name}.from_use", uses, _PIXEL_WIDTH)
    use_reply = ops.spread(color_reply, inputs.color_of_use) + use_reply
    piece_reply = ops.dense(f"{name}.from_piece", pieces, _PIXEL_WIDTH)
    piece_reply = ops.spread(use_reply, inputs.use_of_piece) + piece_reply
    band_reply = ops.dense(f"{name}.from_band", bands, _PIXEL_WIDTH)
    hidden = ops.relu(direct + ops.spread(piece_reply, inputs.piece) + ops.spread(band_reply, inputs.band))
    return pixels + ops.dense(f"{name}.out", hidden, _PIXEL_WIDTH), colors


def _compare_colors(ops: Arithmetic, name: str, colors: Tensor, inputs: Inputs) -> Tensor:
    """Return the features that each colour gets from other colours: the large, the touching and the similar ones."""
    pairs = _pair_features(ops, name, colors, inputs)
    hidden = ops.dense(f"{name}.own", colors, _COLOR_WIDTH)
    for number, partners in enumerate(inputs.partners):
        hidden = hidden + ops.dense(f"{name}.partners{number}", ops.means(pairs, partners), _COLOR_WIDTH)
    return ops.dense(f"{name}.out", ops.relu(hidden), _COLOR_WIDTH)


def _pair_features(ops: Arithmetic, name: str, colors: Tensor, inputs: Inputs) -> Tensor:
    """Return features for each ordered pair of one character's colours."""
    first = ops.spread(ops.dense(f"{name}.first", colors, _PAIR_WIDTH), inputs.first)
    second = ops.spread(ops.dense(f"{name}.second", colors, _PAIR_WIDTH), inputs.second)
    return ops.relu(first + second + ops.dense(f"{name}.pair", inputs.pairs, _PAIR_WIDTH))
