"""A review as one page that needs no other file, and no script: each character before and after, enlarged."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from pxl.color.pixels import Pixels, size_of
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Finding, Severity, counted, json_path, listed
from pxl.formats.png import data_url
from pxl.geometry.mask import Box, Mask
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.services.check.html_report import Articles, html_text, outline, page
from pxl.services.diff.pixel_changes import MARK_COLORS, Mark, compare_pixels
from pxl.services.diff.review import CharacterChange, FramePair, Motion, Review
from pxl.services.diff.review_text import preface
from pxl.services.diff.words import Sentence
from pxl.services.report import Report
from pxl.workspace.workspace import Workspace

_Changed = tuple[str, Drawing, Drawing]  # A frame's name, and the frame before and after.

_SHOWN, _SHOWN_ALONE = 256, 160  # Pixels of the page, for each of a pair and for a frame that has no other version.
_LARGEST_WHOLE = 128  # Of a larger frame, only the surroundings of the change are shown.
_LARGEST_SHOWN = 1024
_MOST_FRAMES, _MOST_MOTIONS, _MOST_FINDINGS = 48, 16, 8  # Of one character.
_FEW_FRAMES, _MOST_NAMED = 3, 6
_MOST_MOTION_PIXELS = 1 << 22
_MOST_OUTLINED = 40  # A line round more pixels would hide the art.
_KINDS = (Mark.ADDED, Mark.REMOVED, Mark.RECOLORED)
_STYLE = """
body { max-width: 1280px }
label { margin-right: 16px; white-space: nowrap }
section { margin-top: 16px; padding: 16px 20px; background: var(--card); border: 1px solid var(--line);
  border-radius: 10px }
section h2 { margin: 0; font: 600 20px system-ui, sans-serif } h2 small, nav small, .files { color: var(--dim) }
ul { margin: 4px 0 0; padding-left: 20px; font-size: 17px }
i { display: inline-block; width: 14px; height: 14px; border: 1px solid var(--dim); vertical-align: -2px }
li span { margin-left: 10px; white-space: nowrap }
.sides, .row { display: flex; flex-wrap: wrap; gap: 4px 12px; align-items: flex-start }
.pictures { display: flex; flex-wrap: wrap; gap: 0 40px; flex: 1 1 800px; min-width: 0 }
.pictures > * { max-width: 100% } .pictures > :is(p, details) { width: 100% } .pictures h3 { margin-top: 14px }
summary { margin-top: 14px; cursor: pointer }
figcaption { width: 0; min-width: max(100%, 96px) }
figure { max-width: 100%; overflow-x: auto } svg { border-radius: 0 }
aside { flex: 1 1 320px; margin-top: 14px } aside article { gap: 4px; padding: 12px; content-visibility: visible }
body:has(#outlines:not(:checked)) .pictures :is(path, circle) { display: none }
body:has(#play:not(:checked)) image { animation-play-state: paused !important }
"""


def review_page(workspace: Workspace, report: Report[Review]) -> str:
    review, articles = report.data, Articles(workspace)
    legend = ", ".join(f"{_swatch(MARK_COLORS[mark])} {_verb(mark)}" for mark in _KINDS)
    links = [
        f'<a href="#c{index}">{html_text(character.name)} <small>{_verdict(character)}</small></a>'
        for index, character in enumerate(review.characters)
    ]
    header = [
        *(f"<p>{html_text(line)}</p>" for line in preface(report)),
        *(f'<p><b class="warning">{html_text(str(remark))}</b></p>' for remark in report.remarks),
        '<p><label><input type="checkbox" id="play" checked> Play animations</label>',
        '<label><input type="checkbox" id="outlines" checked> Outline small changes</label>',
        f"Changed pixels: {legend}; the others are faded.</p><nav>{''.join(links)}</nav>",
    ]
    body = [_section(character, f"c{index}", articles) for index, character in enumerate(review.characters)]
    if review.other_findings:
        body.append(f"<section><h2>Other findings</h2>{_findings(review.other_findings, articles)}</section>")
    return page("Art changes", header, body, _STYLE)


def _verb(mark: Mark) -> str:
    return {Mark.REMOVED: "erased", Mark.RECOLORED: "repainted"}.get(mark, "added")


def _verdict(character: CharacterChange) -> str:
    worst = next((level for level in Severity if any(found.severity is level for found in character.findings)), None)
    return character.status + (f', <b class="{worst}">{worst}</b>' if worst else "")


def _swatch(color: RGBA) -> str:
    return f'<i style="background: {to_hex(color)}" title="{to_hex(color)}"></i>'


def _sentence(sentence: Sentence) -> str:
    swatches = "".join(f"<span>{_swatch(old)} &rarr; {_swatch(new)}</span> " for old, new in sentence.swatches)
    return f"<li>{html_text(sentence.text)} {swatches}</li>"


def _section(character: CharacterChange, anchor: str, articles: Articles) -> str:
    files = json_path(character.files[0].path)
    if len(character.files) > 1:
        files += f" and {counted(len(character.files) - 1, 'other file')}"
    aside = f"<aside>{_findings(character.findings, articles)}</aside>" if character.findings else ""
    return (
        f'<section id="{anchor}"><h2>{html_text(character.name)} <small>{_verdict(character)}</small></h2>'
        f'<p class="files">{html_text(files)}</p><ul>{"".join(map(_sentence, character.sentences))}</ul>'
        f'<div class="sides"><div class="pictures">{"".join(_pictures(character, anchor))}</div>{aside}</div></section>'
    )


def _findings(findings: Sequence[Finding], articles: Articles) -> str:
    worst_first = sorted(findings, key=lambda finding: list(Severity).index(finding.severity))
    shown = "".join(articles.of(finding, names_file=True) for finding in worst_first[:_MOST_FINDINGS])
    return shown + _left_out(len(findings) - _MOST_FINDINGS, "finding")


def _left_out(count: int, noun: str) -> str:
    return f'<p class="help">Not shown: {counted(count, f"more {noun}")}.</p>' if count > 0 else ""


def _pictures(character: CharacterChange, anchor: str) -> Iterator[str]:
    for index, motion in enumerate(character.motions[:_MOST_MOTIONS]):
        yield _motion(motion, f"{anchor}m{index}")
    yield _left_out(len(character.motions) - _MOST_MOTIONS, "animation") or "<p></p>"  # The stills start a row.
    frames = [pair for file in character.files for pair in file.frames]
    pairs = [(name, old, new) for name, old, new in frames if old and new]
    shown, alike = _without_repeats(pairs)
    yield _pairs(shown)
    if alike:
        names = listed([name for name, _, _ in alike], _MOST_NAMED)
        summary = f"{counted(len(alike), 'more frame')} changed alike: {names}"
        yield f'<details><summary>{html_text(summary)}</summary><div class="pictures">{_pairs(alike)}</div></details>'
    alone: dict[str, list[FramePair]] = {}
    for file in character.files:
        for pair in file.frames:
            if not pair.old:
                alone.setdefault("As it is now" if file.problem else "Added", []).append(pair)
            elif not pair.new:
                alone.setdefault("As it was" if file.problem else "Removed", []).append(pair)
        if file.status == "renamed" and file.new:
            alone.setdefault("Renamed, with the same pixels", []).append(
                FramePair(file.path.stem, None, file.new.asset.drawings[0])
            )
    for title, own in alone.items():
        figures = []
        for name, old, new in own[:_MOST_FRAMES]:
            if drawing := new or old:
                figures.append(_still(drawing.pixels, f"{name}, {_size(drawing)}", _SHOWN_ALONE))
        yield _row(title, figures) + _left_out(len(own) - _MOST_FRAMES, "frame")


def _without_repeats(pairs: Sequence[_Changed]) -> tuple[list[_Changed], list[_Changed]]:
    """The frames that show something new, and those whose changes of colour and size the former all show."""
    shown, alike = list[_Changed](), list[_Changed]()
    seen: set[object] = set()
    for name, old, new in pairs:
        changes: set[object] = {(before, after) for before, after, _ in compare_pixels(old, new, {}).moves}
        if old.size != new.size:
            changes.add((old.size, new.size))
        is_repeat = changes <= seen and len(pairs) > _FEW_FRAMES
        (alike if is_repeat else shown).append((name, old, new))
        seen |= changes
    return shown, alike


def _pairs(pairs: Sequence[_Changed]) -> str:
    rows = "".join(_pair(*pair) for pair in pairs[:_MOST_FRAMES])
    return rows + _left_out(len(pairs) - _MOST_FRAMES, "changed frame")


def _size(drawing: Drawing) -> str:
    return "{}x{}".format(*drawing.size)


def _row(title: str, figures: Sequence[str]) -> str:
    return f'<div><h3>{html_text(title)}</h3><div class="row">{"".join(figures)}</div></div>'


def _pair(name: str, old: Drawing, new: Drawing) -> str:
    changes = compare_pixels(old, new, {})
    view, panels = Box(0, 0, *changes.marks.shape[::-1]), changes.panels()
    if max(view.width, view.height) > _LARGEST_WHOLE and changes.total:
        view &= changes.box.grown(max(8, (_LARGEST_WHOLE // 2 - min(changes.box.width, changes.box.height)) // 2))
        name += f", from ({view.left}, {view.top})"
    changed = Mask.of(changes.marks[view.slices] > 0)
    points = changed.points(_MOST_OUTLINED) if len(changed) <= _MOST_OUTLINED else []
    # The line keeps a pixel away, so that it hides none of the change.
    marks = outline(sorted({(x + dx, y + dy) for x, y in points for dx in (-1, 0, 1) for dy in (-1, 0, 1)}))
    counts = ", ".join(f"{changes.counts[mark]:,} {_verb(mark)}" for mark in _KINDS if changes.counts[mark])
    zoom = _zoom(view.width, view.height, _SHOWN)
    figures = []
    for title, drawing, pixels in (("Before", old, panels[0]), ("After", new, panels[1])):
        own = pixels[(view & drawing.canvas).slices]
        figures.append(_still(own, f"{title}, {_size(drawing)}", _SHOWN, marks, zoom) if own.size else "")
    if changes.total:
        figures.append(_still(panels[2][view.slices], f"Changes: {counts}", _SHOWN, zoom=zoom))
    return _row(name, figures)


def _zoom(width: int, height: int, shown: int) -> int:
    """Always whole, so that every pixel is a crisp square."""
    side = max(width, height)
    return min(24, max(2 if side <= _LARGEST_SHOWN // 2 else 1, shown // side))


def _still(pixels: Pixels, caption: str, shown: int, marks: str = "", zoom: int | None = None) -> str:
    if max(size_of(pixels)) > _LARGEST_SHOWN:
        pixels, caption = pixels[:_LARGEST_SHOWN, :_LARGEST_SHOWN], f"{caption} (its top left)"
    width, height = size_of(pixels)
    return _figure(pixels, height, zoom or _zoom(width, height, shown), caption, marks=marks)


def _figure(strip: Pixels, height: int, zoom: int, caption: str, marks: str = "", style: str = "") -> str:
    """It shows the top `height` rows of the strip."""
    width = strip.shape[1]
    image = f'<image width="{width}" height="{len(strip)}" style="{style}" href="{data_url(strip)}"/>'
    svg = f'<svg width="{width * zoom}" height="{height * zoom}" viewBox="0 0 {width} {height}">{image}{marks}</svg>'
    return f"<figure>{svg}<figcaption>{html_text(caption)}</figcaption></figure>"


def _motion(motion: Motion, anchor: str) -> str:
    sides = [(title, side) for title, side in (("Before", motion.old), ("After", motion.new)) if side and side.frames]
    if not sides or any(len(side.frames) * side.size[0] * side.size[1] > _MOST_MOTION_PIXELS for _, side in sides):
        return f'<p class="help">The animation {html_text(motion.name)} is too large to play here.</p>' if sides else ""
    zoom = min(_zoom(*side.size, _SHOWN if len(sides) > 1 else _SHOWN_ALONE) for _, side in sides)
    figures = [_playing(side, title, zoom, anchor + title) for title, side in sides]
    return _row(f"{motion.name}, playing", figures)


def _playing(animation: Animation, title: str, zoom: int, name: str) -> str:
    """The frames lie one below the other, and a CSS animation steps through them, so that all stay in time."""
    pictures, durations = zip(*animation.pictures())
    total, height = max(1, sum(durations)), animation.size[1]
    starts = list(accumulate(durations, initial=0))[:-1]
    steps = "".join(
        f"{100 * start / total:.3f}% {{ transform: translateY(-{index * height}px) }}"
        for index, start in enumerate(starts)
    )
    caption = f"{title}: {counted(len(pictures), 'frame')} in {total:,} ms"
    style = f"animation: {name} {total}ms step-end infinite"
    figure = _figure(np.vstack(pictures), height, zoom, caption, style=style)
    return f"<style>@keyframes {name} {{ {steps} }}</style>{figure}"
