"""A review as one page that needs no other file, and no script: each character before and after, enlarged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from pxl.color.pixels import Pixels, size_of
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Finding, counted, json_path, listed
from pxl.geometry.mask import Mask
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.services.check.html_report import LARGEST_ZOOM, figure, finding_article, html_text, outline, page
from pxl.services.diff.pixel_changes import MARK_COLORS, Mark, compare_colors
from pxl.services.diff.review import AnimationPair, CharacterChange, Review
from pxl.services.diff.review_text import preface
from pxl.services.diff.words import Sentence
from pxl.services.report import Report
from pxl.workspace.workspace import Workspace

_Changed = tuple[str, Drawing, Drawing]  # A frame's name, and the frame before and after.

_SHOWN = 256  # Each frame of a pair is enlarged to about this many pixels of the page.
_SHOWN_ALONE = 160  # The same for a frame that has no other version.
_LARGEST_WHOLE = 128  # Of a larger frame, only the surroundings of the change are shown.
_SMALLEST_MARGIN = 8
_LARGEST_SHOWN = 1024  # A picture is cropped to this width and height.
_MOST_FRAMES, _MOST_ANIMATIONS, _MOST_FINDINGS = 48, 16, 8  # At most this many are shown for one character.
_FEW_FRAMES = 3  # Up to this many changed frames are all shown, even if they changed alike.
_MOST_NAMED = 6
_MOST_ANIMATION_PIXELS = 1 << 22
_MOST_OUTLINED = 40  # If more pixels than this have changed, they get no outline, as it would hide the art.
_VERBS = {Mark.ADDED: "added", Mark.REMOVED: "erased", Mark.RECOLORED: "repainted"}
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
    review = report.data
    legend = ", ".join(f"{_swatch(MARK_COLORS[mark])} {verb}" for mark, verb in _VERBS.items())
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
    body = [_section(character, f"c{index}", workspace) for index, character in enumerate(review.characters)]
    if review.other_findings:
        body.append(f"<section><h2>Other findings</h2>{_findings(review.other_findings, workspace)}</section>")
    return page("Art changes", header, body, _STYLE)


def _verdict(character: CharacterChange) -> str:
    if not character.findings:
        return character.status
    gravest = character.findings[0].severity
    return f'{character.status}, <b class="{gravest}">{gravest}</b>'


def _swatch(color: RGBA) -> str:
    return f'<i style="background: {to_hex(color)}" title="{to_hex(color)}"></i>'


def _sentence(sentence: Sentence) -> str:
    swatches = "".join(f"<span>{_swatch(old)} &rarr; {_swatch(new)}</span> " for old, new in sentence.swatches)
    return f"<li>{html_text(sentence.text)} {swatches}</li>"


def _section(character: CharacterChange, element_id: str, workspace: Workspace) -> str:
    files = json_path(character.files[0].path)
    if len(character.files) > 1:
        files += f" and {counted(len(character.files) - 1, 'other file')}"
    sentences = "".join(map(_sentence, character.sentences))
    pictures = "".join(_pictures(character, element_id))
    aside = f"<aside>{_findings(character.findings, workspace)}</aside>" if character.findings else ""
    return (
        f'<section id="{element_id}"><h2>{html_text(character.name)} <small>{_verdict(character)}</small></h2>'
        f'<p class="files">{html_text(files)}</p><ul>{sentences}</ul>'
        f'<div class="sides"><div class="pictures">{pictures}</div>{aside}</div></section>'
    )


def _findings(findings: Sequence[Finding], workspace: Workspace) -> str:
    shown = "".join(finding_article(workspace, finding, names_file=True) for finding in findings[:_MOST_FINDINGS])
    return shown + _left_out(len(findings) - _MOST_FINDINGS, "finding")


def _left_out(count: int, noun: str) -> str:
    return f'<p class="help">Not shown: {counted(count, f"more {noun}")}.</p>' if count > 0 else ""


def _pictures(character: CharacterChange, element_id: str) -> Iterator[str]:
    """Yield the HTML of a character's animations, then its changed frames, then its frames that have one version."""
    for index, pair in enumerate(character.animations[:_MOST_ANIMATIONS]):
        yield _animation_row(pair, element_id=f"{element_id}m{index}")
    # Even an empty paragraph is needed here, so that the still frames start on a new row.
    yield _left_out(len(character.animations) - _MOST_ANIMATIONS, "animation") or "<p></p>"
    frames = [pair for file in character.files for pair in file.frames]
    shown, repeats = _without_repeats([(name, old, new) for name, old, new in frames if old and new])
    yield _pairs(shown)
    if repeats:
        names = listed([name for name, _, _ in repeats], _MOST_NAMED)
        summary = f"{counted(len(repeats), 'more frame')} changed alike: {names}"
        yield f'<details><summary>{html_text(summary)}</summary><div class="pictures">{_pairs(repeats)}</div></details>'
    for title, drawings in _unpaired_frames(character).items():
        figures = []
        for name, drawing in drawings[:_MOST_FRAMES]:
            zoom = _zoom(drawing.size, _SHOWN_ALONE)
            figures.append(_still(drawing.pixels, zoom, caption=f"{name}, {_size(drawing)}"))
        yield _row(title, figures) + _left_out(len(drawings) - _MOST_FRAMES, "frame")


def _unpaired_frames(character: CharacterChange) -> dict[str, list[tuple[str, Drawing]]]:
    """Return the names and drawings of the frames that have only one version to show, by the title of their row."""
    rows: dict[str, list[tuple[str, Drawing]]] = defaultdict(list)
    for file in character.files:
        for name, old, new in file.frames:
            if new and not old:
                rows["As it is now" if file.problem else "Added"].append((name, new))
            elif old and not new:
                rows["As it was" if file.problem else "Removed"].append((name, old))
        if file.status == "renamed" and file.new:
            rows["Renamed, with the same pixels"].append((file.path.stem, file.new.asset.drawings[0]))
    return rows


def _without_repeats(pairs: Sequence[_Changed]) -> tuple[list[_Changed], list[_Changed]]:
    """Split the frames into those that show a new change of colour or size, and those that only repeat earlier ones."""
    if len(pairs) <= _FEW_FRAMES:
        return list(pairs), []
    shown, repeats = [], []
    seen: set[object] = set()
    for name, old, new in pairs:
        changes: set[object] = {(before, after) for before, after, _ in compare_colors(old, new).moves}
        if old.size != new.size:
            changes.add((old.size, new.size))
        if changes.issubset(seen):
            repeats.append((name, old, new))
        else:
            shown.append((name, old, new))
        seen |= changes
    return shown, repeats


def _pairs(pairs: Sequence[_Changed]) -> str:
    rows = "".join(_pair(*pair) for pair in pairs[:_MOST_FRAMES])
    return rows + _left_out(len(pairs) - _MOST_FRAMES, "changed frame")


def _size(drawing: Drawing) -> str:
    return "{}x{}".format(*drawing.size)


def _row(title: str, figures: Sequence[str]) -> str:
    return f'<div><h3>{html_text(title)}</h3><div class="row">{"".join(figures)}</div></div>'


def _pair(name: str, old: Drawing, new: Drawing) -> str:
    """Return a row that shows a frame before and after, and its changed pixels."""
    changes = compare_colors(old, new)
    crop = old.canvas | new.canvas  # This is the box that encloses both.
    if max(crop.width, crop.height) > _LARGEST_WHOLE and changes.total:
        # The margin brings the shorter side of the change up to half the size of a frame that is shown whole.
        shorter_side = min(changes.box.width, changes.box.height)
        shortfall = _LARGEST_WHOLE // 2 - shorter_side
        margin = max(_SMALLEST_MARGIN, shortfall // 2)
        crop &= changes.box.grown(margin)
        name += f", from ({crop.left}, {crop.top})"
    changed = Mask.of(changes.marks[crop.slices] != Mark.SAME)
    points = changed.points() if len(changed) <= _MOST_OUTLINED else []
    # The outline is drawn one pixel away from the change, so that it hides none of it.
    grown = {(x + dx, y + dy) for x, y in points for dx, dy in product((-1, 0, 1), repeat=2)}
    outline_svg = outline(sorted(grown))
    zoom = _zoom((crop.width, crop.height), _SHOWN)
    before, after, marked = changes.panels()
    figures = []
    for title, drawing, panel in (("Before", old, before), ("After", new, after)):
        pixels = panel[(crop & drawing.canvas).slices]
        if pixels.size:
            figures.append(_still(pixels, zoom, f"{title}, {_size(drawing)}", outline_svg))
    if changes.total:
        counts = ", ".join(f"{changes.counts[mark]:,} {verb}" for mark, verb in _VERBS.items() if changes.counts[mark])
        figures.append(_still(marked[crop.slices], zoom, f"Changes: {counts}"))
    return _row(name, figures)


def _zoom(size: tuple[int, int], shown: int) -> int:
    """Return a whole zoom factor that makes the longer side about `shown` pixels of the page."""
    side = max(size)
    smallest_zoom = 2 if 2 * side <= _LARGEST_SHOWN else 1  # A picture is at least doubled, if it then fits.
    return min(LARGEST_ZOOM, max(smallest_zoom, shown // side))


def _still(pixels: Pixels, zoom: int, caption: str, outline_svg: str = "") -> str:
    if max(size_of(pixels)) > _LARGEST_SHOWN:
        caption += " (its top left)"
    return figure(pixels[:_LARGEST_SHOWN, :_LARGEST_SHOWN], zoom, caption, outline_svg)


def _animation_row(pair: AnimationPair, element_id: str) -> str:
    versions = {"Before": pair.old, "After": pair.new}
    animations = {title: animation for title, animation in versions.items() if animation and animation.frames}
    if not animations:
        return ""
    for animation in animations.values():
        width, height = animation.size
        if len(animation.frames) * width * height > _MOST_ANIMATION_PIXELS:
            return f'<p class="help">The animation {html_text(pair.name)} is too large to play here.</p>'
    shown = _SHOWN if len(animations) > 1 else _SHOWN_ALONE
    zoom = min(_zoom(animation.size, shown) for animation in animations.values())
    figures = [_playing(animation, title, zoom, element_id + title) for title, animation in animations.items()]
    return _row(f"{pair.name}, playing", figures)


def _playing(animation: Animation, title: str, zoom: int, css_name: str) -> str:
    """Return HTML that plays a vertical strip of the frames. It uses CSS, so that all animations stay in time."""
    pictures, durations = zip(*animation.pictures())
    total = max(1, sum(durations))
    _, height = animation.size
    steps = ""
    start = 0
    for index, duration in enumerate(durations):
        steps += f"{100 * start / total:.3f}% {{ transform: translateY(-{index * height}px) }}"
        start += duration
    caption = f"{title}: {counted(len(pictures), 'frame')} in {total:,} ms"
    style = f"animation: {css_name} {total}ms step-end infinite"
    strip = figure(np.vstack(pictures), zoom, caption, style=style, rows=height)
    return f"<style>@keyframes {css_name} {{ {steps} }}</style>{strip}"
