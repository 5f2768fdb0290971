"""One reading of a girl in three views. Her hair hides her back, and her boots share its colours."""

import numpy as np
import pytest
from characters import painted

from pxl.analysis.analyzer import infer_roles, interpret
from pxl.analysis.mosaic import index_colors
from pxl.analysis.network import shipped_network
from pxl.analysis.structure import Structure
from pxl.networks import ExactArithmetic
from pxl.semantics.parts import part_of

from helpers import pxl, rgba, save

INKS = {
    "#": "#201828", "H": "#8858b8", "h": "#5c3888", "G": "#b088d8", "S": "#f8cca0", "s": "#dc9870", "W": "#ffffff",
    "E": "#285888", "T": "#48a058", "t": "#2c7044", "L": "#a07848", "l": "#705030", "F": "#8858b8", "f": "#5c3888",
}  # fmt: skip
PARTS = {"#": "outline", "HhG": "hair", "Ss": "skin", "WE": "eye", "Tt": "shirt", "Ll": "legs", "Ff": "shoes"}
# From the front, from behind and from the side.
DRAWING = """
    .....######.....  .....######.....  .....######.....
    ...##HGGHHH##...  ...##HGGHHH##...  ...##HGGHHH##...
    ..#HHGGHHHHHh#..  ..#HHGGHHHHHh#..  ..#HHGGHHHHHH#..
    .#HHHHHHHHHHhh#.  .#HHHHHHHHHHhh#.  .#hHHHHHHHHHHH#.
    .#HHHhHHHhHHhh#.  .#HHHHHHHHHHhh#.  .#hHHHHHHhHHhH#.
    .#HHhShHhSShhh#.  .#HHHHHHHHHHhh#.  .#hHHHHHhShhSh#.
    .#HhSSSSSSSShh#.  .#HHHhHHHhHHhh#.  .#hHHHHhSSSSS#..
    .#HhWESSSSEWhh#.  .#HHHhHHHhHHhh#.  .#hHHHhSSWESS#..
    .#HhWESSSSEWhh#.  .#HHHhHHHhHHhh#.  .#hHHHhsSWESS#..
    .#HhSSSSSSSshh#.  .#hHHhHHHhHHhh#.  .#hHHHhsSSSSS#..
    .#Hh#sSSSSs#hh#.  .#hHHhHHHhHhhh#.  .#hHHHh#sSSS#...
    .#Hhh##ss##hhh#.  .#hHHhHHHhHhhh#.  .#hHHhh##ss#....
    .#Hh#TTTTTt#hh#.  ..#hHHHHHHHhh#..  .#hHHh#TTTTt#...
    ..#TTTTTTTttt#..  ..#ThHHHHHHht#..  ..#hHh#TTTTt#...
    .#TT#TTTTTt#tt#.  .#TT#hHHHHh#tt#.  ..#hh#tTTtTt#...
    .#TT#TTTTTt#tt#.  .#TT#ThHHht#tt#.  ...###tTTtTt#...
    .#SS#TTTTtt#Ss#.  .#SS#TThhtt#Ss#.  .....#tSStTt#...
    ..###ttttttt##..  ..###ttttttt##..  .....#tSsttt#...
    ....#LLLLLl#....  ....#LLLLLl#....  .....#LLLLll#...
    ....#LL##Ll#....  ....#LL##Ll#....  ......#LLLl#....
    ....#Ll##Ll#....  ....#Ll##Ll#....  ......#LLLl#....
    ....#Ff##Ff#....  ....#Ff##Ff#....  ......#FFFf#....
    ...#FFf##FFf#...  ...#FFf##FFf#...  ......#FFFFf#...
    ...##########...  ...##########...  ......#######...
"""
ROWS = {view: " ".join(DRAWING.split()[number::3]) for number, view in enumerate(("front", "back", "side"))}
FRONT, BACK, SIDE = VIEWS = [painted(rows, INKS) for rows in ROWS.values()]


def drawn_parts(rows):
    parts = {letter: part for letters, part in PARTS.items() for letter in letters}
    return np.array([[parts.get(letter, "") for letter in row] for row in rows.split()])


def misread(labelling):
    """The views and parts in which over a tenth of the pixels are wrong."""
    parts = np.array([part_of(name) or "" for name in labelling.palette.colors] + [""])
    wrong = []
    for (view, rows), tokens in zip(ROWS.items(), labelling.maps):
        wanted = drawn_parts(rows)
        for part in PARTS.values():
            if 10 * (parts[tokens][wanted == part] != part).sum() > (wanted == part).sum():
                wrong.append((view, part))
    return wrong


@pytest.mark.parametrize("is_known", [True, False])
def test_every_part_is_right_in_three_views(is_known):
    labelling = infer_roles(VIEWS, "", is_one_character=is_known)
    assert misread(labelling) == []
    bases = [name for name, role in labelling.palette.roles.items() if role == "fill"]
    assert bases == ["skin", "hair", "shirt", "legs", "shoes"]


@pytest.mark.parametrize("layer", ["pixel", "share2.out", "layout2.up16", "parts"])
def test_a_damaged_network_gets_her_parts_wrong(layer):
    weights = dict(shipped_network().weights)
    weights[f"{layer}.weight"] = -weights[f"{layer}.weight"]
    assert misread(interpret(Structure(*index_colors(VIEWS), network=ExactArithmetic(weights)), "", {}))


def test_a_long_animation_is_read_in_helpings_with_one_result():
    """Each frame has a gap at another place of its outline."""
    frames = []
    for view in VIEWS:
        for y, x in np.argwhere((view == FRONT[0, 5]).all(axis=2))[:20]:
            frames.append(view.copy())
            frames[-1][y, x] = 0
    labelling = infer_roles([*VIEWS, *frames], "", is_one_character=True)
    assert misread(labelling) == []
    assert set(labelling.palette.colors) == set(infer_roles(VIEWS, "").palette.colors)


def test_a_see_through_ground_shadow_is_not_the_outline():
    frame = np.pad(FRONT, ((0, 2), (0, 0), (0, 0)))
    ground = frame[-4:, 1:-1]
    ground[ground[..., 3] == 0] = 0, 0, 0, 96
    labelling = infer_roles([frame], "")
    name = list(labelling.palette.colors)[labelling.maps[0][-1, 8]]
    assert (name, labelling.palette.roles[name], labelling.palette.colors["outline"][3]) == ("shadow", "fill", 255)


def test_frames_that_differ_in_how_much_lies_in_shadow_are_recoloured_alike():
    shaded = painted(ROWS["front"].replace("TTTTTt", "TTtttt").replace("TTTTtt", "Tttttt"), INKS)
    save("lit/girl.png", FRONT)
    save("shaded/girl.png", shaded)
    results = []
    for folder in ("lit", "shaded"):
        pxl("recolor", f"{folder}/girl.png", "--set", "shirt=#c04040", "-o", f"{folder}.png")
        results.append(rgba(f"{folder}.png")[[14, 17], [5, 8]].tolist())
    assert results[0] == results[1]
    assert results[0][0] == [0xC0, 0x40, 0x40, 255]


def test_the_doubt_of_each_part_is_stored_until_somebody_names_it():
    for view, frame in zip(ROWS, VIEWS):
        save(f"girl_{view}.png", frame)

    def confidence():
        return pxl("show", "girl_back.png", "--json").json["sprites"][0]["confidence"]

    guessed = confidence()
    assert set(guessed) == {"skin", "hair", "shirt", "legs", "shoes"}
    assert list(guessed.values()) == sorted(guessed.values())
    pxl("label", ".")
    assert confidence() == guessed
    pxl("edit", "girl_front.png", "--piece", "6,18=legs")
    pxl("edit", "girl_front.png", "--rename", "shirt=tunic")
    assert confidence() == {part: guessed[part] for part in ("skin", "hair", "shoes")}
