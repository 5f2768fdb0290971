"""Text to values, through the Lark grammar, with recovery at the next object.

The grammar's terminals are joined into one pattern and fed to its LALR parser from here. That is
twice as quick as Lark's own lexer, and lets reading resume at any offset after a mistake.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

from pxl import limits
from pxl.diagnostics import Finding, PxlError, Source, Span, counted, quoted
from pxl.language import scalars
from pxl.language.nodes import Items, Member, Node, Syntax
from pxl.language.syntax_errors import CONTEXT_LENGTH, explain, next_object, unbalanced

if TYPE_CHECKING:
    from lark import Lark

# For speed, the grammar has PLAIN_ terminals that match many simple members at once. This pattern splits them up.
_PLAIN_MEMBER = re.compile(
    r'(?P<key>"[^"]*+"|[\w$]++) *+: *+(?:(?P<string>"[^"]*+")|(?P<integer>-?\d++)'
    r'|(?P<integers>\[[-\d\s,\[\]]*\])|(?P<object>\{(?:[^"}]++|"[^"]*+")*+\}))'
)
# These terminals each match several members, or several words, at once.
_MULTI_MEMBER_TERMINALS = ("PLAIN_MEMBERS",)
_MULTI_WORD_TERMINALS = (*_MULTI_MEMBER_TERMINALS, "PLAIN_OBJECT", "PLAIN_KEY", "INTEGERS")


@dataclass(slots=True)
class Lexeme:
    """A terminal, or a value built from several. Brackets carry the file's `Syntax` as their value."""

    type: str
    value: Any
    start: int
    end: int

    def span(self, source: Source) -> Span:
        return Span(source, self.start, self.end)


class _Builder:
    """Builds values as the parser reduces, so that no tree is kept."""

    def start(self, values: list[Lexeme]) -> list[Lexeme]:
        return values

    def member(self, parts: list[Lexeme]) -> list[Member]:
        if len(parts) == 1:  # A PLAIN_MEMBERS terminal, whose value is already a list of members.
            return parts[0].value  # type: ignore[no-any-return]
        key, value = parts
        return [(key.value, value.value, (key.start, key.end, value.start, value.end))]

    def word(self, parts: list[Lexeme]) -> Lexeme:
        word = parts[0]
        if word.value not in scalars.WORDS:
            raise scalars.BadScalar(word, f"{quoted(word.value)} is not a value", "put text in quotes")
        return Lexeme("word", scalars.WORDS[word.value], word.start, word.end)

    def object(self, parts: list[Any]) -> Lexeme:
        opening, *member_lists, closing = parts
        syntax = opening.value
        node = _node(syntax, opening.start, closing.end, chain.from_iterable(member_lists))
        return Lexeme("object", node, node.start, node.end)

    def array(self, parts: list[Lexeme]) -> Lexeme:
        opening, *lexemes, closing = parts
        syntax = opening.value
        items = Items([lexeme.value for lexeme in lexemes])
        items.spans = [Span(syntax.source, lexeme.start, lexeme.end) for lexeme in lexemes]
        return Lexeme("array", items, opening.start, closing.end)


def _node(syntax: Syntax, start: int, end: int, members: Iterable[Member]) -> Node:
    """Make an object of these members. A key that is written twice is recorded in `syntax.repeats`."""
    node = Node()
    node.source, node.start, node.end = syntax.source, start, end
    places = node.places = {}
    for key, value, place in members:
        if key in node:
            earlier = key, node.pop(key), places[key]  # The key is removed so that it moves to the end of the order.
            later = key, value, place
            syntax.repeats.append((node, earlier, later))
        node[key] = value
        places[key] = place
    return node


def _plain_members(syntax: Syntax, start: int, end: int) -> list[Member]:
    """Read the members that a PLAIN_MEMBERS or PLAIN_OBJECT terminal matched between `start` and `end`."""
    members = []
    for member in _PLAIN_MEMBER.finditer(syntax.source.text, start, end):
        kind: Any = member.lastgroup  # The name of the group that holds the value.
        place: Any = member.span("key") + member.span(kind)  # The two pairs join into the four offsets of a Place.
        value: Any
        if kind == "string":
            value = member[kind].strip('"')
        elif kind == "integer":
            value = int(member[kind])
        elif kind == "integers":
            value = scalars.integers_value(member[kind])
        else:
            inner_start, inner_end = member.span(kind)
            value = _node(syntax, inner_start, inner_end, _plain_members(syntax, inner_start, inner_end))
        members.append((member["key"].strip('"'), value, place))
    return members


@cache
def _parser() -> "Lark":
    from lark import Lark
    from lark.lexer import Lexer

    class NoLexer(Lexer):
        """`_read` feeds the parser itself. Lark's own lexer would compile every terminal again, at each start."""

        def __init__(self, _settings: object) -> None: ...

        def lex(self, *_states: Any) -> Iterator[Any]:
            return iter(())

    grammar = files("pxl_grammar").joinpath("pxl.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer=NoLexer, transformer=_Builder(), maybe_placeholders=False)


@cache
def _scanner(without: tuple[str, ...] = ()) -> re.Pattern[str]:
    """Join the grammar's terminals, except those in `without`, into one pattern with a named group for each."""
    terminals = sorted(_parser().terminals, key=lambda terminal: -terminal.priority)  # The first that matches wins.
    terminals.sort(key=lambda terminal: terminal.name == "PLAIN_MEMBERS", reverse=True)  # This one goes to the front.
    patterns = {terminal.name: terminal.pattern.to_regexp() for terminal in terminals if terminal.name not in without}
    space = patterns.pop("SPACE")
    choices = "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())
    # END matches at the end of the text, and UNKNOWN matches any character that begins no terminal.
    return re.compile(rf"(?:{space})?(?:{choices}|(?P<END>\Z)|(?P<UNKNOWN>[\s\S]))")


def _careful_scanner() -> re.Pattern[str]:
    """Return a slower scanner that reads one member at a time, so that an error is found at its exact place."""
    return _scanner(without=_MULTI_MEMBER_TERMINALS)


def terminals(text: str) -> Iterator[tuple[str, str, int]]:
    """Yield the name, the text and the offset of each terminal. The text need not parse."""
    for match in _scanner(without=_MULTI_WORD_TERMINALS).finditer(text):
        kind = match.lastgroup
        if kind and kind != "END":
            yield kind, match[kind], match.start(kind)


def words(text: str) -> Iterator[tuple[str, int]]:
    """Each key, scalar, bracket and comment as it is spelt, with its offset."""
    return ((word.rstrip(), start) for kind, word, start in terminals(text) if kind not in ("_COMMA", "_COLON"))


def _read(syntax: Syntax, position: int, scanner: re.Pattern[str], *, one_value: bool = False) -> list[Lexeme]:
    """Parse from `position` to the end of the text, or to the end of one value."""
    from lark import UnexpectedToken

    parser_state: Any = _parser().parse_interactive("").parser_state  # Lark gets no text, only the lexemes fed below.
    feed = parser_state.feed_token
    source = syntax.source
    opened = []  # The offsets of the brackets that are still open.
    start = position
    previous = lexeme = Lexeme("", None, position, position)  # The last two lexemes are kept to explain an error.
    try:
        for match in scanner.finditer(source.text, position):
            kind: Any = match.lastgroup
            start, end = match.span(kind)
            value: Any = syntax  # Only punctuation keeps this value. `_Builder` gets the Syntax from a bracket.
            if kind == "PLAIN_MEMBERS":
                value = _plain_members(syntax, start, end)
            elif kind == "PLAIN_KEY":
                key_text = match[kind].removesuffix(":").rstrip()
                value = key_text.strip('"')
                end = start + len(key_text)
            elif kind == "PLAIN_OBJECT":
                value = _node(syntax, start, end, _plain_members(syntax, start, end))
            elif kind in _SCALARS:
                value = _SCALARS[kind](match[kind])
            elif kind in ("OPEN_OBJECT", "OPEN_ARRAY"):
                opened.append(start)
                if len(opened) > limits.NESTING:
                    message = f"brackets nest deeper than the limit of {limits.NESTING} levels"
                    raise PxlError(message, rule="limit_exceeded", span=Span(source, start, end))
            elif kind == "COMMENT":
                syntax.comments.append(Span(source, start, end))
                continue
            elif kind == "END":
                break
            previous, lexeme = lexeme, Lexeme(kind, value, start, end)
            feed(lexeme)
            if kind in ("CLOSE_OBJECT", "CLOSE_ARRAY"):
                opened.pop()
            if one_value and not opened:  # The value is complete once its last bracket is closed.
                break
        previous, lexeme = lexeme, Lexeme("$END", None, lexeme.end, lexeme.end)
        return cast("list[Lexeme]", feed(lexeme, is_end=True))
    except UnexpectedToken:
        if lexeme.type in ("OPEN_OBJECT", "OPEN_ARRAY"):  # The parser refused this bracket, so it is not open.
            opened.pop()
        raise explain(lexeme.span(source), previous.span(source), opened) from None
    except scalars.BadScalar as bad:
        where, message, suggestion = bad.args  # `where` is a whole lexeme, or an offset into the current one.
        span = where.span(source) if isinstance(where, Lexeme) else Span(source, start + where, start + where + 1)
        raise PxlError(message, suggestion, rule="json_syntax", span=span) from None


_SCALARS = {
    "STRING": scalars.string_value,
    "NAME": scalars.name_value,
    "NUMBER": scalars.number_value,
    "INTEGERS": scalars.integers_value,
}


def parse(source: Source) -> Syntax:
    """Read a stream of JSON5 values. After a syntax error, only the object that holds it is lost."""
    syntax = Syntax(source)
    try:
        values = _read(syntax, position=0, scanner=_scanner())
    except PxlError:
        syntax = Syntax(source)  # Forget what the failed attempt recorded.
        values = _recover(syntax)
        if not syntax.errors:  # Each object is sound, so the mistake is between them. Read them together to find it.
            try:
                _read(Syntax(source), position=0, scanner=_careful_scanner())  # Only its error is wanted.
            except PxlError as error:
                syntax.errors = [error.finding(fallback=Span(source))]
    syntax.values = [(lexeme.value, lexeme.span(source)) for lexeme in values]
    return syntax


def _recover(syntax: Syntax) -> list[Lexeme]:
    """Read the objects one at a time. Each object that has an error is reported and skipped."""
    source = syntax.source
    values: list[Lexeme] = []
    is_in_list = False  # The objects of a file may be wrapped in one list.
    position = 0
    while match := _careful_scanner().match(source.text, position):
        kind: Any = match.lastgroup
        if kind == "END":
            break
        found = Span(source, *match.span(kind))
        previous_end, position = position, found.end
        is_first = not (is_in_list or values or syntax.errors)
        is_list_punctuation = is_in_list and kind in ("_COMMA", "CLOSE_ARRAY")
        if kind == "COMMENT":
            syntax.comments.append(found)
        elif kind == "OPEN_ARRAY" and is_first:
            is_in_list = True
        elif kind in ("OPEN_OBJECT", "PLAIN_OBJECT", "OPEN_ARRAY"):
            position = _read_or_skip(syntax, found.start, values)
        elif not is_list_punctuation:
            position = _skip_stray_text(syntax, found, previous_end, values)
    _summarize_errors(syntax)
    return values


def _read_or_skip(syntax: Syntax, start: int, values: list[Lexeme]) -> int:
    """Add the value at `start` to `values`, or report its error. Returns the offset at which to read on."""
    repeat_count = len(syntax.repeats)
    try:
        values += _read(syntax, start, _careful_scanner(), one_value=True)
    except PxlError as error:
        del syntax.repeats[repeat_count:]  # Forget the repeated keys of the object that is skipped.
        return _skip_object(syntax, start, error)
    return values[-1].end


def _skip_stray_text(syntax: Syntax, found: Span, previous_end: int, values: list[Lexeme]) -> int:
    """Report text that stands where an object should begin. Returns the offset at which to read on."""
    if values and values[-1].end == previous_end:  # The text comes straight after an object that was read.
        # The previous object may have been closed too early by an extra brace. Then that object is the faulty one.
        error = unbalanced(syntax.source, values[-1].start, found.start + CONTEXT_LENGTH)
        if error:
            faulty_object = values.pop()
            return _skip_object(syntax, faulty_object.start, error)
    # Between objects, there is no previous word to blame and no bracket is open.
    no_previous_word = Span(syntax.source, found.start, found.start)
    stray_error = explain(found, previous=no_previous_word, opened=[])
    return _skip_object(syntax, found.start, stray_error)


def _skip_object(syntax: Syntax, start: int, error: PxlError) -> int:
    """Record an error in the object at `start`, and return where the next object begins."""
    source = syntax.source
    syntax.errors.append(error.finding(fallback=Span(source)))
    gives_up = len(syntax.errors) == limits.SYNTAX_ERRORS_SURVIVED
    end = len(source.text) if gives_up else next_object(source.text, start)
    syntax.unread.append(Span(source, start, end))
    return end


def _summarize_errors(syntax: Syntax) -> None:
    """Replace all but the first few errors with one finding that counts them."""
    if rest := syntax.errors[limits.SYNTAX_ERRORS_SHOWN :]:
        message = f"{counted(len(rest), 'more syntax error')} from here on"
        if len(syntax.errors) == limits.SYNTAX_ERRORS_SURVIVED:
            message += f"; reading stopped at line {rest[-1].line}"
        syntax.errors[limits.SYNTAX_ERRORS_SHOWN :] = [Finding("json_syntax", rest[0].span, message)]
