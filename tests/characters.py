"""A boy from three sides, a girl and a potion, drawn for these tests. His hair and boots share their colours."""

import numpy as np
from PIL import ImageColor

BOY_INKS = {
    "#": "#241a2e", "H": "#c8502c", "h": "#8c3024", "G": "#ec8040", "S": "#f8cca0", "s": "#dc9870",
    "T": "#3c78d0", "t": "#28509c", "L": "#607048", "l": "#404c34", "W": "#ffffff", "E": "#2c7048",
}  # fmt: skip
# Her dress has the colours of his hair.
GIRL_INKS = BOY_INKS | {"H": "#f0d060", "h": "#c89838", "G": "#fff0a8", "T": "#c8502c", "t": "#8c3024", "E": "#4060c0"}

FRONT = """
.....########.....
...##HHGGGHHH##...
..#HHHGGGHHHHHh#..
.#HHHHHHHHHHHHhh#.
.#HHHHHHhHHHHHhh#.
.#HHhHHhShHHhHhh#.
.#HhSShSSSShSShh#.
.#hSSSSSSSSSSSsh#.
.#hSSWESSSSEWSsh#.
.#sSSWESSSSEWSss#.
..#SSSSSSSSSSSs#..
...#sSSSSSSSss#...
....##ssssss##....
...#TTTTTTTTtt#...
..#TTTTTTTTTttt#..
.#TT#TTTTTTtt#tt#.
.#SS#TTTTTTtt#Ss#.
.#Ss#tttttttt#ss#.
..###LLLLLLll###..
....#LLl##LLl#....
....#LLl##LLl#....
....#HHh##HHh#....
...#HHHh##HHhh#...
...############...
"""
_ROWS = FRONT.split()
_BACK_OF_HEAD = [".#HHHHHHHHHHHHhh#."] * 4 + [".#hHHHHHHHHHHhhh#.", "..#hhHHhHHhHhhh#..", "...#hhhhhhhhhh#..."]
BACK = " ".join([*_ROWS[:5], *_BACK_OF_HEAD, *_ROWS[12:]])
_STEPPING = [
    "....#LLl##LLl#....",
    "....#LLl##HHh#....",
    "....#HHh##HHhh#...",
    "...#HHHh#######...",
    "...######.........",
]
STEP = " ".join([*_ROWS[:19], *_STEPPING])

POTION_INKS = {
    "#": "#241a2e",
    "C": "#b07848",
    "c": "#805030",
    "g": "#b8d8e8",
    "R": "#e0405f",
    "r": "#a82450",
    "W": "#fff",
}
POTION = """
....####....
....#CC#....
...##Cc##...
...#gggg#...
....#gg#....
...#gggg#...
..#gggggg#..
.#RRRRRRRr#.
#RWWRRRRRrr#
#RWRRRRRRrr#
#RRRRRRRrrr#
.#rRRRRrrr#.
..#rrrrrr#..
...######...
"""


def painted(rows, inks=BOY_INKS):
    colors = {ink: ImageColor.getcolor(color, "RGBA") for ink, color in inks.items()} | {".": (0, 0, 0, 0)}
    return np.array([[colors[ink] for ink in row] for row in rows.split()], np.uint8)
