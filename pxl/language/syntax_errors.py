"""Saying what is wrong with text that does not parse, and finding where to read on."""

import re
from typing import NamedTuple

from pxl.diagnostics import PxlError, Source, Span, mistyped, quoted
from pxl.language.nodes import text_of

CONTEXT_LENGTH = 200  # How many characters before or after an error are looked at to explain it.
_MAX_INDENT = 40
_CLOSER = {"{": "}", "[": "]"}
_KINDS = "palette|sprite|variant|animation|composition|transform|particle|import|labels|state[-_]rules"
_TYPED_OBJECT = re.compile(rf"""\{{\s*["']?type["']?\s*:\s*["'](?:{_KINDS})["']""")
# These two patterns also match comments and strings, so that the braces inside those are skipped.
_BRACE = re.compile(r"""//.*|/\*(?:[\s\S]*?\*/|[\s\S]*)|"(?:[^"\\\n]|\\.)*+"?|(?P<brace>\{)""")
_LAYOUT = re.compile(r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|(["'])(?:\\.|(?!\1).)*+\1?|[{}]|\n(?P<indent>[ \t]*+)(?=[^\s/])""")
_UNQUOTED_KEY = re.compile(r"[-+.\w ]*+(?=:)")


def _error(span: Span, message: str, suggestion: str | None = None) -> PxlError:
    return PxlError(message, suggestion, rule="json_syntax", span=span)


def explain(found: Span, previous: Span, opened: list[int]) -> PxlError:
    """Make the error for meeting `found` after `previous`. `opened` holds the offsets of the open brackets."""
    if error := _stray_text(found):
        return error
    source = found.source
    word = text_of(found)
    if not opened:
        advice = "objects follow one another without commas" if word == "," else 'is there a "}" too many before it?'
        if source.text.find("}", 0, found.start) == -1:  # No object comes before it.
            advice = "remove it, or make it a comment with //"
        return _error(found, f'expected an object, which begins with "{{", but found {_shown(word)}', advice)
    outermost, innermost = opened[0], opened[-1]
    bracket = Span(source, innermost, innermost + 1)
    opener = text_of(bracket)
    closer = _CLOSER[opener]
    is_new_object = _TYPED_OBJECT.match(source.text, found.start, found.start + CONTEXT_LENGTH)
    is_end_of_file = not word
    if is_new_object or is_end_of_file:
        likely_cause = unbalanced(source, outermost, found.start) if opener == "{" else None
        until = "the file ends" if is_end_of_file else f"the object on line {found.line} begins"
        message = f'this "{opener}" is still open when {until}'
        return likely_cause or _error(bracket, message, f'add the missing "{closer}"')
    if word in ("}", "]") and word != closer:
        message = f'found "{word}", but the "{opener}" on line {bracket.line} is still open'
        return _error(found, message, f'add "{closer}"')
    return _misplaced_word(found, previous, opener)


def _shown(word: str) -> str:
    """Quote a terminal for a message. Of a whole object or list, only the opening bracket is shown."""
    return quoted(word[0] if word.startswith(("{", "[")) else word.strip('"'))


def _stray_text(found: Span) -> PxlError | None:
    """Make the error for text that is wrong wherever it stands, or return None."""
    word = text_of(found)
    ahead = found.source.text[found.start : found.start + CONTEXT_LENGTH]
    if ahead.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
        return _error(found, "a merge conflict is marked here", "keep one side, and delete the marker lines")
    if ahead.startswith("```"):
        return _error(found, "this is a Markdown fence", "delete the line")
    if ahead.startswith("/*"):
        return _error(found, "this comment is never closed", "end it with */")
    if word in ('"', "'"):  # The scanner gives a quote alone only if it is never closed.
        return _error(found, "this text has no closing quote on its line", f"end it with {word}")
    typing_mistake = mistyped(word[:1])
    if typing_mistake and "\x00" not in ahead:  # A null byte means that the file is not text at all.
        message, suggestion = typing_mistake
        return _error(found, message, suggestion)
    if word and not word[0].isprintable():
        return _error(found, f"unexpected character {word[0]!a}", "a .pxl file is text; for an image, use `pxl import`")
    if word == "#":
        return _error(found, 'unexpected "#"', 'a colour goes in quotes, as "#4169e1"; a comment begins with //')
    return None


def _misplaced_word(found: Span, previous: Span, opener: str) -> PxlError:
    """Make the error for a word that stands where a value, a key, a colon or a comma should."""
    source, text = found.source, found.source.text
    word, previous_word = text_of(found), text_of(previous)
    shown = _shown(word)
    gap = text[previous.end : found.start]  # The colon is in this gap if the scanner took it together with its key.
    after_colon = previous_word == ":" or gap.lstrip().startswith(":")
    expects_list_item = opener == "[" and previous_word in ("[", ",")
    if after_colon or expects_list_item:
        advice = "write the number without leading zeros or letters" if word.isdigit() else None
        return _error(found, f"expected a value, but found {shown}", advice)
    earlier_text = text[max(0, previous.start - CONTEXT_LENGTH) : previous.start]
    previous_is_value = earlier_text.rstrip().endswith(":")
    previous_is_scalar = previous_word[:1] not in "{}[],"
    previous_is_key = opener == "{" and previous_is_scalar and not previous_is_value
    expects_key = previous_word in ("{", ",")
    # A key such as adjacent-to that lacks its quotes is scanned as several words, and `found` is one of them.
    if previous_is_key or expects_key:
        match = _UNQUOTED_KEY.match(text, previous.start if previous_is_key else found.start)
        if match and found.start < match.end():
            key = match.group()
            return _error(Span(source, *match.span()), f"the key {key[:60]} needs quotes", f"write {quoted(key)}")
    if previous_is_key:
        key_name = previous_word.strip('"')
        return _error(found, f'expected ":" after {quoted(key_name)}, but found {shown}', "write key: value")
    if expects_key:
        advice = "remove it" if word == "," else "write key: value"
        return _error(found, f'expected a key or "}}", but found {shown}', advice)
    advice = f"add a comma after the value on line {source.line_at(previous.end - 1)}, or remove this"
    return _error(found, f'expected "," or "{_CLOSER[opener]}", but found {shown}', advice)


def next_object(text: str, start: int) -> int:
    """Find the next object after the damaged one at `start`: a "{" that is no more indented, or that has a `type`."""
    damaged_indent = _indent(text, start) or 0
    for match in _BRACE.finditer(text, start):
        at = match.start()
        if match["brace"] and at > start:
            brace_indent = _indent(text, at)
            is_at_top_level = brace_indent is not None and brace_indent <= damaged_indent
            if is_at_top_level or _TYPED_OBJECT.match(text, at):
                return at
    return len(text)


def _indent(text: str, at: int) -> int | None:
    """Return the width of the space before `at` on its line, or None if there is other text before it."""
    _, _, before_on_line = text[max(0, at - _MAX_INDENT) : at].rpartition("\n")
    return None if before_on_line.strip() else len(before_on_line)


class _Brace(NamedTuple):
    span: Span
    line: int
    object_indent: int  # The indent of the line on which its object opens.


def unbalanced(source: Source, start: int, end: int) -> PxlError | None:
    """Use the indentation to find a missing or extra "}" between `start` and `end`.

    The parser itself notices such a mistake only many lines later.
    """
    opened: list[_Brace] = []
    suspect: _Brace | None = None  # A "}" that is indented deeper than the "{" which it closes.
    line = 0
    indent = _indent(source.text, start) or 0
    for match in _LAYOUT.finditer(source.text, start, end):  # This finds each brace, and each line's indent.
        span = Span(source, *match.span())
        if match["indent"] is not None:  # A new line begins.
            line += 1
            indent = len(match["indent"])
            if suspect and indent > suspect.object_indent:  # This line is indented as if the object were still open.
                return _error(suspect.span, 'this "}" is one too many', "remove it")
            suspect = None
            # A line inside an object is indented deeper than the object. Only its closing brace may be level with it.
            begins_with_closer = source.text[match.end()] == "}"
            min_extra_indent = 0 if begins_with_closer else 1
            if opened and indent < opened[-1].object_indent + min_extra_indent:
                advice = f'add a "}}" before line {source.line_at(match.end())}'
                return _error(opened[-1].span, 'this "{" is never closed', advice)
        elif match.group() == "{":
            opened.append(_Brace(span, line, indent))
        elif match.group() == "}" and opened:
            opening = opened.pop()
            is_too_deep = opening.line < line and indent > opening.object_indent
            suspect = _Brace(span, line, opening.object_indent) if is_too_deep else None
    return None
