"""Small .pxl sources for tests, and what the command makes of them."""

from helpers import pxl, write

PALETTE = '{a: "#111", b: "#888", c: "#eee"}'


def sprite(regions, size=(5, 5), more="", palette=PALETTE, name="s"):
    return (
        f'{{type: "sprite", name: "{name}", size: {list(size)}, palette: {palette}, {more}\nregions: {{{regions}}}}}\n'
    )


def findings(text, *flags):
    report = pxl("validate", "--json", write("art.pxl", text), *flags).json
    return report["errors"] + report["warnings"] + report["notes"]


def rules(text, *flags):
    return [finding["type"] for finding in findings(text, *flags)]


def shown(text, *flags):
    """The first sprite, as `show --json` describes it."""
    return pxl("show", "--json", write("art.pxl", text), *flags).json["sprites"][0]


def rows(text, *flags):
    """The first sprite as rows parted by spaces, each pixel the first letter of its token."""
    found = shown(text, *flags)
    letters = [token["name"][0] for token in found["tokens"]] + ["."]
    return " ".join("".join(letters[index] for index in row) for row in found["map"])
