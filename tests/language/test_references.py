from pxl.diagnostics import Source
from pxl.language.document import read_document
from pxl.language.references import definitions, uses

TEXT = """
{ type: "import", from: "./items", sprites: ["sword"] }
{ type: "palette", name: "hero", colors: { skin: "#fc9" } } // palette: "in a comment"
{ type: "sprite", name: "hero", size: [1, 1], palette: "@include:shared#night", background: "skin" }
{ type: "sprite", name: "left", source: "hero", palette: "@pico8", "state-rules": "hurt" }
{ type: "variant", name: "red", base: "left", palette: "reds" }
{ type: "composition", name: "scene", sprites: { s: "sword" }, layers: [{ sprite: "red", fill: "#000" }] }
{ type: "animation", name: "walk", keyframes: { from: { sprite: "step" } } }
"""


def test_definitions_and_uses_have_their_kinds_and_places():
    document = read_document(Source("a.pxl", TEXT))
    assert [f"{name.kind} {name.text}" for name in definitions(document)] == [
        "palette hero", "picture hero", "picture left", "picture red", "picture scene", "animation walk",
    ]  # fmt: skip
    assert [(name.kind, name.text, name.file, name.span.line) for name in uses(document)] == [
        ("include", "shared", "", 4),
        ("palette", "night", "shared", 4),
        ("picture", "hero", "", 5),
        ("state-rules", "hurt", "", 5),
        ("picture", "left", "", 6),
        ("palette", "reds", "", 6),
        ("picture", "sword", "", 7),
        ("picture", "red", "", 7),
        ("picture", "step", "", 8),
        ("import", "./items", "", 2),
        ("picture", "sword", "./items", 2),
    ]
