"""Findings as one HTML page that needs no other file. Each finding is shown enlarged, beside its fix."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from html import escape
from pathlib import Path

from pxl.color.pixels import Pixels, size_of
from pxl.diagnostics import Finding, Point, PxlError, by_file, json_path, printable
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.formats.png import data_url
from pxl.geometry.mask import Box
from pxl.rules.sketch import PIXELS_LISTED
from pxl.workspace.discovery import is_source
from pxl.workspace.image_reading import whole_frames
from pxl.workspace.workspace import Workspace

_SMALLEST_VIEW = 40  # The view, which is the part of a picture that is shown, is this many pixels across or more.
_LARGEST_VIEW = 512
_LARGEST_ON_PAGE = 280  # A picture is enlarged to at most this many pixels of the page.
LARGEST_ZOOM = 24
_MARGIN = 2
_FEW_PIXELS = 40
_EXCERPT_LEAD = 60  # An excerpt of source begins this many characters before the finding.
_EXCERPT_LENGTH = 160
_STYLE = """
:root { color-scheme: light dark; --page: #f4f3f7; --card: #fff; --ink: #22203a; --dim: #69677d; --line: #dddbe6;
  --error: #c4213f; --warning: #96600a; --fix: #17794b; --tile: #e4e3ea; --other-tile: #f3f2f6 }
@media (prefers-color-scheme: dark) { :root { --page: #17161f; --card: #22212e; --ink: #eceaf4; --dim: #a09eb4;
  --line: #383648; --error: #ff7b90; --warning: #f0bb5c; --fix: #62d69c; --tile: #716f80; --other-tile: #7d7b8c } }
body { margin: 0 auto; padding: 32px 24px; max-width: 1080px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 26px }
h2 { margin: 28px 0 8px; font: 600 15px ui-monospace, monospace }
p { margin: 0 0 8px }
header p, figcaption, .help { color: var(--dim) }
nav a { display: inline-block; margin: 4px 6px 0 0; padding: 2px 12px; border: 1px solid var(--line);
  border-radius: 99px; background: var(--card); color: inherit; text-decoration: none }
article { display: flex; flex-wrap: wrap; gap: 20px; margin-bottom: 10px; padding: 16px; background: var(--card);
  border: 1px solid var(--line); border-radius: 10px; content-visibility: auto; contain-intrinsic-size: auto 320px }
article div { flex: 1 1 280px; min-width: 0 }
h3 { margin: 0 0 4px; font: 600 14px ui-monospace, monospace }
.error { color: var(--error) } .warning { color: var(--warning) } .note { color: var(--dim) } .fix { color: var(--fix) }
figure { margin: 0 } figcaption { font-size: 13px }
svg { display: block; margin-bottom: 4px; border-radius: 4px;
  background: repeating-conic-gradient(var(--tile) 0 25%, var(--other-tile) 0 50%) 0 0 / 16px 16px }
image { image-rendering: pixelated }
path, circle { fill: none; stroke: #ff1f5a; stroke-width: 2px; vector-effect: non-scaling-stroke }
.halo { stroke: #fff; stroke-width: 4px; stroke-linecap: square }
pre { margin: 0 0 8px; padding: 8px; overflow-x: auto; background: var(--page); border-radius: 4px }
"""


def html_page(workspace: Workspace, findings: Sequence[Finding], summary: str) -> str:
    body = []
    seen_rules: set[str] = set()  # The header links to the first finding of each rule.
    for file, file_findings in by_file(findings).items():
        body.append(f"<h2>{html_text(json_path(file))}</h2>")
        for finding in file_findings:
            body.append(finding_article(workspace, finding, is_link_target=finding.rule not in seen_rules))
            seen_rules.add(finding.rule)
    rule_counts = Counter(finding.rule for finding in findings).most_common()
    links = "".join(f'<a href="#{rule}">{rule} <b>{count:,}</b></a>' for rule, count in rule_counts)
    header = [*(f"<p>{html_text(line)}</p>" for line in summary.splitlines()), f"<nav>{links}</nav>"]
    return page("pxl validate", header, body)


def page(title: str, header: Sequence[str], body: Sequence[str], style: str = "") -> str:
    """Return a whole page. It is all ASCII, so that it survives any shell's redirection."""
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>{_STYLE}{style}</style>\n<header><h1>{title}</h1>",
        *header,
        "</header>",
        *body,
        "</html>",
    ]
    return "\n".join(lines).encode("ascii", "xmlcharrefreplace").decode()


def finding_article(
    workspace: Workspace, finding: Finding, *, is_link_target: bool = False, names_file: bool = False
) -> str:
    element_id = f' id="{finding.rule}"' if is_link_target else ""
    file = f'<p class="help">{html_text(json_path(finding.file))}</p>' if names_file else ""
    return f"<article{element_id}>{_figures(workspace, finding)}<div>{_description(finding)}{file}</div></article>"


def html_text(text: str) -> str:
    """Escape a user's text for a browser, and also for a terminal, because the page is printed."""
    return escape(printable(text.expandtabs(4)))


def _description(finding: Finding) -> str:
    parts = [f'<h3 class="{finding.severity}">{finding.severity}: {finding.rule}</h3>']
    parts.append(f"<p>{html_text(finding.message)}</p>")
    if finding.span.source.text:  # A finding in an image has no text to quote.
        start = max(0, finding.column - _EXCERPT_LEAD)
        excerpt = finding.span.source.line_text(finding.line)[start : start + _EXCERPT_LENGTH]
        parts.append(f"<pre>{finding.line}: {html_text(excerpt)}</pre>")
    parts += [f'<p class="help">{html_text(words)}</p>' for _, words in finding.notes if words]
    if finding.fix:
        parts.append(f'<p class="fix">Fix: {html_text(finding.fix.title)} (<code>pxl validate --fix</code>)</p>')
    elif finding.suggestion:
        parts.append(f'<p class="help">Help: {html_text(finding.suggestion)}</p>')
    return "".join(parts)


@lru_cache(4)  # A file often has many findings in a row.
def _frames(workspace: Workspace, file: str, sprite: str | None) -> Sequence[Pixels]:
    """Return the frames of an image, or the one frame of a source's sprite. There are none if it cannot be drawn."""
    path = Path(file)
    with suppress(PxlError):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            return whole_frames(workspace, path)
        if is_source(path) and sprite:
            module = workspace.open(path)
            drawing = module.drawn(sprite).drawing if sprite in module.document.pictures else None
            return [drawing.pixels] if drawing else []
    return []


def _figures(workspace: Workspace, finding: Finding) -> str:
    """Return a figure of the finding's surroundings, and a second one with its fix if it has one."""
    is_in_source = bool(finding.span.source.text)
    sprite = finding.sprite if is_in_source else None  # An image is read whole, so its sprites share one cached result.
    frames = _frames(workspace, finding.file, sprite)
    number = finding.frame or 0
    if number >= len(frames):
        return ""
    pixels = frames[number]
    may_be_cut_short = len(finding.pixels) >= PIXELS_LISTED
    points = () if may_be_cut_short else finding.pixels  # Outlining only some of the pixels would mislead.
    view = _view(pixels, points)
    in_view = [(x - view.left, y - view.top) for x, y in points if view.holds(Box(x, y, x + 1, y + 1))]
    width, height = size_of(pixels)
    caption = f"{width}x{height}"
    if len(frames) > 1:
        caption += f", frame {number}"
    if (view.width, view.height) != (width, height):
        caption += f", from ({view.left}, {view.top})"
    zoom = min(LARGEST_ZOOM, max(1, _LARGEST_ON_PAGE // max(view.width, view.height)))
    figures = figure(pixels[view.slices], zoom, caption, marks=outline(in_view))
    if finding.fix and finding.fix.pixels:
        mended = pixels.copy()
        for x, y, color in finding.fix.pixels:
            mended[y, x] = color
        figures += figure(mended[view.slices], zoom, "After the fix")
    return figures


def _view(pixels: Pixels, points: Sequence[Point]) -> Box:
    """Return a box round the finding. If its pixels are spread too widely, the box is round the first of them."""
    canvas = Box(0, 0, *size_of(pixels))
    if not points:
        return canvas & Box(0, 0, _LARGEST_VIEW, _LARGEST_VIEW)
    box = Box.around(points).grown(_MARGIN)
    # A few pixels are hard to see, so their view must be small enough to be enlarged twice.
    widest = _LARGEST_VIEW if len(points) > _FEW_PIXELS else _LARGEST_ON_PAGE // 2
    if max(box.width, box.height) > widest:
        box = Box.around([points[0]])
    width, height = max(_SMALLEST_VIEW, box.width), max(_SMALLEST_VIEW, box.height)
    # Centre the view on the box, and then push it back onto the canvas.
    left = max(0, min(box.left - (width - box.width) // 2, canvas.width - width))
    top = max(0, min(box.top - (height - box.height) // 2, canvas.height - height))
    return canvas & Box(left, top, left + width, top + height)


def outline(points: Sequence[Point]) -> str:
    """Return SVG for a line round the pixels. A single pixel gets a ring, which hides less of it."""
    if len(points) == 1:
        x, y = points[0]
        shape = f'circle cx="{x + 0.5}" cy="{y + 0.5}" r="1.6"'
    else:
        inside = set(points)
        edges = []
        for x, y in points:
            edge_towards = {  # In an SVG path, "M" moves to a corner, and "h1" or "v1" draws one pixel's edge.
                (x, y - 1): f"M{x} {y}h1",
                (x, y + 1): f"M{x} {y + 1}h1",
                (x - 1, y): f"M{x} {y}v1",
                (x + 1, y): f"M{x + 1} {y}v1",
            }
            edges += [edge for neighbor, edge in edge_towards.items() if neighbor not in inside]
        shape = f'path d="{"".join(edges)}"'
    return f'<{shape} class="halo"/><{shape}/>'


def figure(pixels: Pixels, zoom: int, caption: str, marks: str = "", style: str = "", rows: int | None = None) -> str:
    """Return a figure of the pixels, with the SVG `marks` on top. With `rows`, only that many rows are visible."""
    width, height = size_of(pixels)
    rows = rows or height
    image = f'<image width="{width}" height="{height}" style="{style}" href="{data_url(pixels)}"/>'
    svg = f'<svg width="{width * zoom}" height="{rows * zoom}" viewBox="0 0 {width} {rows}">{image}{marks}</svg>'
    return f"<figure>{svg}<figcaption>{html_text(caption)}</figcaption></figure>"
