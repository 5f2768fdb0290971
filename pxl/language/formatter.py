"""Laying out a whole file anew, and proving that nothing but its layout changed."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pxl import limits
from pxl.diagnostics import PxlError, Source, Span
from pxl.language.ignores import apply_ignores
from pxl.language.layout import UNBROKEN_INTEGERS, Comment, Entry, Group
from pxl.language.nodes import Member, Node, Syntax, item_spans, key_and_value_spans, text_of
from pxl.language.parser import parse, words

_INTEGER = re.compile("-?[0-9]+")
# A few integers that are already written as pxl would write them. Most points are.
_FORMATTED_POINT = re.compile(rf"\[-?[0-9]+(?:, -?[0-9]+){{0,{UNBROKEN_INTEGERS - 1}}}\]")
_EMPTY_LINE = re.compile(r"\n[^\S\n]*\n")
_OBJECT_END = re.compile(r"(?<=\n}\n)\n")  # The empty line after an object that takes several lines.
_OBJECTS_SAMPLED = 16
_LAYOUT_REMOVED = str.maketrans("", "", " \t\r\n,")


class _Element(NamedTuple):
    """A value or a comment, with the space and punctuation before it."""

    value: Group | str
    space: str
    start: int
    end: int

    @property
    def comment(self) -> str:
        return self.value if isinstance(self.value, str) and self.value.startswith("/") else ""

    @property
    def after_gap(self) -> bool:
        return bool(_EMPTY_LINE.search(self.space))


def _read_elements(syntax: Syntax) -> list[_Element]:
    """The values and comments at the top of a file that has no syntax errors."""
    return _Walker(syntax).elements(syntax.values, 0, len(syntax.source.text))


class _Walker:
    """Turns parsed values into elements, in file order, with each comment in its place among them."""

    def __init__(self, syntax: Syntax) -> None:
        self.source, self.text, self.comments = syntax.source, syntax.source.text, deque(syntax.comments)
        self.overwritten: dict[int, list[Member]] = {}  # The members that a repeated key hid, by their object's offset.
        for node, earlier, _ in syntax.repeats:
            self.overwritten.setdefault(node.start, []).append(earlier)

    def elements(self, values: Iterable[tuple[Any, Span]], start: int, end: int) -> list[_Element]:
        """Return these values, and the comments among them, which all lie between `start` and `end`."""
        elements: list[_Element] = []

        def add(value: Group | str, span: Span) -> None:
            previous_end = elements[-1].end if elements else start
            elements.append(_Element(value, self.text[previous_end : span.start], span.start, span.end))

        def add_comments(until: int) -> None:
            while self.comments and self.comments[0].start < until:
                comment = self.comments.popleft()
                add(text_of(comment).rstrip(), comment)

        for value, span in values:
            add_comments(span.start)
            add(self._layout_of(value, span), span)
        add_comments(end)
        return elements

    def _layout_of(self, value: Any, span: Span) -> Group | str:
        """Return a Group for an object or a list, and the text itself for a value that is never broken."""
        has_comments = self.comments and self.comments[0].start < span.end
        file_repeats_keys = bool(self.overwritten)
        needs_care = has_comments or file_repeats_keys or _EMPTY_LINE.search(self.text, span.start, span.end)
        can_be_broken = isinstance(value, Node | list)
        if not (needs_care and can_be_broken):
            return self._plain_layout_of(value, span.start, span.end)
        after_bracket = span.start + 1
        if isinstance(value, Node):
            inside = self.elements(self._keys_and_values(value), after_bracket, span.end)
            return Group("{}", _parts(inside, self.text, has_keys=True))
        inside = self.elements(zip(value, item_spans(value, span)), after_bracket, span.end)
        unbroken = _unbroken([element.value for element in inside])
        return unbroken or Group("[]", _parts(inside, self.text, has_keys=False))

    def _plain_layout_of(self, value: Any, start: int, end: int) -> Group | str:
        """Do the same, but more quickly, for a value without comments, empty lines or repeated keys."""
        if isinstance(value, Node):
            members: list[Entry | Comment] = []
            for key, member in value.items():
                key_start, key_end, member_start, member_end = value.places[key]
                layout = self._plain_layout_of(member, member_start, member_end)
                members.append(Entry(layout, self.text[key_start:key_end]))
            return Group("{}", members)
        if not isinstance(value, list) or _FORMATTED_POINT.fullmatch(self.text, start, end):
            return self.text[start:end]
        spans = item_spans(value, Span(self.source, start, end))
        items = [self._plain_layout_of(item, span.start, span.end) for item, span in zip(value, spans)]
        return _unbroken(items) or Group("[]", [Entry(item) for item in items])

    def _keys_and_values(self, node: Node) -> Iterator[tuple[Any, Span]]:
        """Yield each key and then its value, in file order. Members that a repeated key overwrote are included."""
        members = [(key, node[key], place) for key, place in node.places.items()]
        members += self.overwritten.get(node.start, [])
        members.sort(key=lambda member: member[2])  # The third item is the member's offsets in the file.
        for member in members:
            key, value, _ = member
            key_span, value_span = key_and_value_spans(node.source, member)
            yield key, key_span
            yield value, value_span


def _unbroken(items: list[Group | str]) -> str | None:
    """Return the text of a list of a few integers, which is never broken. For any other list, return None."""
    if len(items) <= UNBROKEN_INTEGERS and all(isinstance(item, str) and _INTEGER.fullmatch(item) for item in items):
        return f"[{', '.join(map(str, items))}]"
    return None


def _keeps_line(element: _Element, following: _Element | None, text: str) -> bool:
    """Whether a value must stay on one line, because that line ends in an ignore comment that covers only it."""
    if not following or "pxl:" not in following.comment:
        return False
    return "\n" not in text[element.start : following.start]


def _parts(elements: list[_Element], text: str, *, has_keys: bool) -> list[Entry | Comment]:
    """Group the elements of an object or a list into entries and free-standing comments."""
    parts: list[Entry | Comment] = []
    key: _Element | None = None  # A key that is waiting for its value.
    comments: list[_Element] = []  # The comments since the last key or value.
    before = ""  # The comments in front of the current entry, on its line.
    after_gap = False  # Whether an empty line precedes the current entry.
    for element, following in zip(elements, [*elements[1:], None]):
        if element.comment:
            comments.append(element)
            continue
        if key is None:  # This element begins an entry.
            leading = _pop_leading(comments, element)
            parts += map(_comment, comments)  # The comments that were not taken stand on their own.
            before = "".join(f"{comment.comment} " for comment in leading)
            after_gap = leading[0].after_gap if leading else element.after_gap
            comments = []
            if has_keys:
                key = element
                continue
        key_text = str(key.value) if key else ""
        between = tuple(comment.comment for comment in comments)
        keeps_line = _keeps_line(element, following, text)
        parts.append(Entry(element.value, key_text, before, between, after_gap, keeps_line))
        key = None
        comments = []
    return [*parts, *map(_comment, comments)]


def _pop_leading(comments: list[_Element], entry: _Element) -> list[_Element]:
    """Remove and return the comments that stand in front of an entry, on its line and past the comma."""
    leading: list[_Element] = []
    space = entry.space  # The text between the last comment and what follows it.
    while comments and comments[-1].comment.startswith("/*") and "\n" not in space and "," not in space:
        comment = comments.pop()
        leading.append(comment)
        space = comment.space
    return leading[::-1]


def _comment(element: _Element) -> Comment:
    return Comment(element.comment, trails="\n" not in element.space, after_gap=element.after_gap)


class Formatted(NamedTuple):
    text: str
    # The ignore comments whose objects were left as written, because a new layout would change what they cover.
    held: list[Span]


class _IgnoreScope(NamedTuple):
    """An ignore comment, and the stretch of text that it covers."""

    comment: Span
    start: int
    end: int
    word_indexes: range  # The indexes of the keys and values in that stretch, which are the same in any layout.


def format_syntax(syntax: Syntax, *, one_line: bool = False) -> Formatted:
    """Lay out a file that has no syntax errors. With `one_line`, each object takes one line."""
    source = syntax.source
    result = _format_keeping_ignores(syntax, one_line)
    if result.text == source.text:
        return result
    if len(result.text) > limits.SOURCE_BYTES:
        raise limits.exceeded(f"laid out, this file would be larger than the limit of {limits.SOURCE_BYTES >> 20} MiB")
    # As a proof, the result must say the same as the original, and formatting it again must change nothing.
    again = parse(Source(source.name, result.text))
    if again.errors or _content(again) != _content(syntax):
        fault = "change what it says"
    elif _format_keeping_ignores(again, one_line).text != result.text:
        fault = "change it again on the next run"
    else:
        return result
    message = f"formatting would {fault}, so the file was left as it is"
    raise PxlError(message, "this is a fault in pxl: please report it, with the file", span=Span.of_file(source.name))


def formatted_like(edited: str, original: str, parsed: Syntax | None = None) -> str:
    """Format an edited file, but only if the original was in pxl's layout.

    A long file is judged by its first objects, and only the objects that have changed are formatted.
    An object whose text is also in `parsed` is not parsed again.
    """
    if edited == original:
        return edited
    old_objects = _OBJECT_END.split(original)
    sample = "\n".join(old_objects[:_OBJECTS_SAMPLED])
    syntax = parse(Source("", sample))
    if syntax.errors:
        return edited
    elements = _read_elements(syntax)
    if _file_text(elements, sample, held=[], one_line=False) == sample:
        one_line = False
    elif _file_text(elements, sample, held=[], one_line=True) == sample:
        one_line = True
    else:
        return edited  # The original is in neither of pxl's two layouts.
    if len(old_objects) <= _OBJECTS_SAMPLED:
        return _laid_out(edited, one_line)
    unchanged = set(old_objects)
    values = parsed.values if parsed and not (parsed.errors or parsed.repeats) else []
    objects = _OBJECT_END.split(edited)  # Each text keeps the line break after its closing brace.
    nodes = {text_of(span) + "\n": value for value, span in values if isinstance(value, Node)}
    return "\n".join(text if text in unchanged else _laid_out(text, one_line, nodes.get(text)) for text in objects)


def _laid_out(text: str, one_line: bool, node: Node | None = None) -> str:
    """Format the text, unless it does not parse or formatting would change more than spaces and commas."""
    if node and "/" not in text:  # The text is this one object, and has no comments.
        elements = _Walker(Syntax(node.source)).elements([(node, node.span)], node.start, node.end)
        laid_out = _file_text(elements, node.source.text, held=[], one_line=one_line)
    else:
        syntax = parse(Source("", text))
        laid_out = text if syntax.errors else _format_keeping_ignores(syntax, one_line).text
    return laid_out if laid_out.translate(_LAYOUT_REMOVED) == text.translate(_LAYOUT_REMOVED) else text


def _content(syntax: Syntax) -> tuple[list[str], str]:
    """Return all that formatting must keep: the words and comments in order, and the parsed values."""
    return [word for word, _ in words(syntax.source.text)], repr([value for value, _ in syntax.values])


def _format_keeping_ignores(syntax: Syntax, one_line: bool) -> Formatted:
    """Format a file. Where that changes what an ignore comment covers, keep that object as written and try again.

    The result lists the ignore comments whose objects were kept so.
    """
    original = syntax.source.text
    elements = _read_elements(syntax)
    scopes = _ignore_scopes(syntax)
    held: list[_IgnoreScope] = []  # The scopes whose objects are kept as written.
    while True:
        text = _file_text(elements, original, held, one_line)
        if text == original or not scopes:
            break
        new_scopes = _ignore_scopes(parse(Source(syntax.source.name, text)))
        changed = [old for old, new in zip(scopes, new_scopes) if old.word_indexes != new.word_indexes]
        if not changed:
            break
        newly_changed = set(changed).difference(held)
        if not newly_changed:  # Keeping those objects did not help, so the whole file stays as written.
            return Formatted(original, held=[scope.comment for scope in changed])
        held += [scope for scope in changed if scope in newly_changed]
    distinct_comments = dict.fromkeys(scope.comment for scope in held)  # A comment has a scope for each of its rules.
    return Formatted(text, held=list(distinct_comments))


def _ignore_scopes(syntax: Syntax) -> list[_IgnoreScope]:
    """Return a scope for each rule that an ignore comment names."""
    source = syntax.source
    source.ignored.clear()
    ignored_rules = apply_ignores(syntax)  # This also refills `source.ignored`, with one stretch of text for each rule.
    if not ignored_rules:
        return []
    # Comments and closing brackets are not counted as words.
    starts = [start for word, start in words(source.text) if not word.startswith(("/", "]", "}"))]
    scopes = []
    comments = [comment for _rule, comment in ignored_rules]
    for comment, (start, end, _rule) in zip(comments, source.ignored):
        word_indexes = range(bisect_left(starts, start), bisect_left(starts, end))
        scopes.append(_IgnoreScope(comment, start, end, word_indexes))
    return scopes


def _file_text(elements: list[_Element], original: str, held: list[_IgnoreScope], one_line: bool) -> str:
    """Lay out the top-level elements. Those that a `held` scope touches are copied from the original."""
    blocks: list[list[_Element]] = []  # The elements of a block share lines.
    for element in elements:
        if "\n" in element.space or not blocks:
            blocks.append([])
        blocks[-1].append(element)
    starts = [block[0].start for block in blocks]
    ends = [block[-1].end for block in blocks]
    copied_blocks: set[int] = set()
    for scope in held:
        start, end = min(scope.start, scope.comment.start), max(scope.end, scope.comment.end)
        first_block = bisect_left(ends, start)  # The blocks before this one end before the scope starts.
        stop_block = bisect_left(starts, end)  # From this one on, the blocks start after the scope ends.
        copied_blocks.update(range(first_block, stop_block))
    texts: list[str] = []
    follows_value = False
    for index, block in enumerate(blocks):
        needs_empty_line = block[0].after_gap or (follows_value and not one_line)
        if index > 0 and needs_empty_line:
            texts.append("")
        if index in copied_blocks:
            texts.append(original[starts[index] : ends[index]])
        else:
            texts.append(_block_text(block, original, one_line))
        follows_value = not all(element.comment for element in block)
    return "".join(f"{text}\n" for text in texts)


def _block_text(elements: list[_Element], original: str, one_line: bool) -> str:
    """Lay out top-level elements that shared a line. Each value starts a new line, and comments stay beside it."""
    text = ""
    break_after_value = "\n" if one_line else "\n\n"  # With `one_line`, each object is one line, and none is set apart.
    line_has_value = after_line_comment = False
    for element, following in zip(elements, [*elements[1:], None]):
        is_second_value = line_has_value and not element.comment
        if after_line_comment or is_second_value:
            text += break_after_value if line_has_value else "\n"
            line_has_value = False
        elif text:
            text += " "
        value = element.value
        if isinstance(value, str):
            text += value
        elif value.can_be_flat and (one_line or _keeps_line(element, following, original)):
            text += value.flat(padding="" if one_line else " ")
        else:
            text += value.text(indent="", is_top=True)
        line_has_value = line_has_value or not element.comment
        after_line_comment = element.comment.startswith("//")
    return text
