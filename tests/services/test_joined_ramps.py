import pytest

from helpers import pxl, save, write

PALETTE = """{ type: "palette", name: "cap", colors: { hair: "#5ab450", "hair-highlight": "#a0dc78", skin: "#f6c9a0" },
  roles: { hair: "fill", "hair-highlight": "highlight", skin: "fill" },
  relationships: { "hair-highlight": { type: "derives-from", target: "hair" } } }"""


@pytest.mark.parametrize("points", [["1,0", "0,0"], ["0,0"], ["1,0 ramp"]])
def test_a_part_gets_the_same_base_whichever_shade_is_pointed_at_first(points):
    write("pxl.toml", '[artwork]\n"**/cast/**" = { palette = "cap.pxl" }\n')
    palette, image = write("cap.pxl", PALETTE), save("cast/pirate.png", "glgg gggg ssss")
    for point, _, extent in (one.partition(" ") for one in points):
        assert pxl("edit", image, "--piece", f"{point}=hat", "--extent", extent or "piece").status == 0
    assert pxl("mask", image, "--json").json["grid"][0] == ["hat", "hat-highlight", "hat", "hat"]
    assert "hair" not in palette.read_text()
