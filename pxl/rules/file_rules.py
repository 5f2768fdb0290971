"""Help for the rules whose findings come up while a file is read or drawn."""

from pxl.rules.registry import RULES, Rule

_HELP = {
    "json_syntax": """The text is not JSON5.

        The object with the mistake is skipped, and the rest of the file is still read.

        Example:
            { type: "palette", name: "p", colors: { skin: "#fdb" hair: "#631" } }
        """,
    "missing_type": """An object does not say what it is.

        Example:
            { name: "p", colors: { skin: "#fdb" } }
        """,
    "invalid_value": """A field is missing, or holds the wrong kind of value.

        Example:
            { type: "sprite", name: "s", size: [4, 4], palette: "@1bit",
              regions: { black: { rect: [0, 0, 4] } } }
        """,
    "invalid_color": """A colour cannot be read. It is drawn magenta.

        Example:
            { type: "palette", name: "p", colors: { skin: "#ffd5b" } }
        """,
    "missing_palette": """A sprite names no palette, or one that does not exist.

        Example:
            { type: "sprite", name: "s", size: [1, 1], palette: "@gamboy",
              regions: { dark: { points: [[0, 0]] } } }
        """,
    "unknown_reference": """A name leads nowhere.

        Example:
            { type: "sprite", name: "s", size: [4, 4], palette: "@1bit",
              regions: { black: { stroke: [0, 0, 4, 4] }, white: { fill: "inside(blakc)" } } }
        """,
    "unresolved_import": """A file that is included or imported cannot be found.

        The path is relative to the file that names it.

        Example:
            { type: "sprite", name: "s", size: [1, 1], palette: "@include:nowhere", regions: {} }
        """,
    "circular_dependency": """Regions or objects are made from each other.

        Example:
            { type: "sprite", name: "s", size: [4, 4], palette: "@1bit",
              regions: { black: { "auto-outline": "white" }, white: { fill: "inside(black)" } } }
        """,
    "limit_exceeded": """Something is larger than pxl's limits allow.

        Example:
            { type: "sprite", name: "s", size: [5000, 5000], palette: "@1bit", regions: {} }
        """,
    "unreadable_file": """A file is missing, damaged, or cannot be opened or written.""",
    "duplicate_name": """Two objects of one type have one name. The last counts.

        Example:
            { type: "palette", name: "p", colors: { skin: "#fdb" } }
            { type: "palette", name: "p", colors: { skin: "#853" } }
        """,
    "duplicate_key": """A key is written twice in one object. The last counts.

        To paint two regions with one token, name them apart and give each `token:`.

        Example:
            { type: "sprite", name: "s", size: [4, 1], palette: "@1bit",
              regions: { black: { points: [[0, 0]] }, black: { points: [[3, 0]] } } }
        """,
    "unknown_type": """An object has a type that pxl does not know, so it is skipped.

        Example:
            { type: "pallete", name: "p", colors: { skin: "#fdb" } }
        """,
    "unknown_field": """A field is misspelt, or has no effect where it stands.

        A misspelt `relationships` would switch every check off. Your own data belongs in `metadata`.

        Example:
            { type: "palette", name: "p", colors: { skin: "#fdb" }, role: { skin: "fill" } }
        """,
    "range_validation": """A tag, a `hold` or `frame_metadata` names a frame past the end. It is left out.

        Example:
            { type: "sprite", name: "s", palette: "@1bit", legend: { w: "white" }, map: ["w"] }
            { type: "animation", name: "a", frames: ["s", "s"], tags: { all: { start: 1, end: 2 } } }
        """,
    "cell_mismatch": """A composition's sprites, map or size do not fit its cells, or a nine-slice its borders.

        It is drawn all the same: a sprite spills over from the top left of its cell. On a sheet,
        art that lies between or beyond the cells of its `grid` is left out.

        Example:
            { type: "sprite", name: "s", size: [3, 3], palette: "@1bit", background: "black" }
            { type: "composition", name: "c", cell_size: [2, 2], sprites: { s: "s" }, layers: [{ map: ["s."] }] }
        """,
    "unsupported": """A feature of Pixelsrc that pxl knows and does not draw.

        Example:
            { type: "particle", name: "sparks", sprite: "spark", emitter: { rate: 2 } }
        """,
    "lost_palette": """A glob in `[artwork]` names no image, so its palette and other settings apply to nothing.

        If the art was renamed, rename the glob; if it was deleted, delete the line. Where the line
        demands nothing, this is only a note.
        """,
    "missing_art": """A label file, or a glob in `[artwork]` that gives no palette, names no image.

        Rename it with its art, or delete it. This is only a note, unless the glob's line demands something.
        """,
    "stale_source": """An image and the source beside it differ, and the project's build takes both.

        The build would fail. If the image was repainted, run `pxl import IMAGE --update`. If the
        source is the newer, list the image under `exclude` for its atlas, or delete it.
        """,
    "stale_swap": """A character has been redrawn, or has a new frame, and a swap of it has not. This is on by default.

        If the original is the newer, run the `pxl recolor --like` that comes with the note. If the
        swap is meant to differ, accept it.
        """,
    "stale_touchup": """A sprite has changed since its touch-up was painted, or the touch-up has lost its original.

        The build goes on using it. Paint the change into it, or leave it as it is, and then run
        `pxl touchup --confirm` on it.
        """,
    "lost_promise": """Scaling, rotating or recolouring could not keep something.

        There was no room for a detail, a relationship broke, two shades fell on one colour, or
        the output's format cannot hold the picture. Choose a larger size, palette or format,
        or mend the result by hand.
        """,
}
_NOTES = {"stale_swap"}
RULES.update((name, Rule(name, doc, is_note=name in _NOTES)) for name, doc in _HELP.items())
