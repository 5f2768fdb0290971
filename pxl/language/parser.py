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
from pxl.language.syntax_errors import explain, next_object, unbalanced

if TYPE_CHECKING:
    from lark import Lark

# Takes apart what the grammar's short cuts have matched: a key, and a string, an integer, integers or an object.
_PLAIN_MEMBER = re.compile(
    r'("[^"]*+"|[\w$]++) *+: *+(?:("[^"]*+")|(-?\d++)|(\[[-\d\s,\[\]]*\])|(\{(?:[^"}]++|"[^"]*+")*+\}))'
)
_STRING, _INTEGER, _INTEGERS = 2, 3, 4
# Short cuts to leave out. Taking members one at a time pins a mistake to the word that makes it.
_STEPWISE = ("PLAIN_MEMBERS",)
_WORDWISE = (*_STEPWISE, "PLAIN_OBJECT", "PLAIN_KEY", "INTEGERS")


@dataclass(slots=True)
class Lexeme:
    """A terminal, or a value built from several. Brackets carry the file's `Syntax` as their value."""

    type: str
    value: Any
    start: int
    end: int


class _Builder:
    """Builds values as the parser reduces, so that no tree is kept."""

    def start(self, values: list[Lexeme]) -> list[Lexeme]:
        return values

    def member(self, parts: list[Lexeme]) -> list[Member]:
        if len(parts) == 1:
            return parts[0].value  # type: ignore[no-any-return]
        key, value = parts
        return [(key.value, value.value, (key.start, key.end, value.start, value.end))]

    def word(self, parts: list[Lexeme]) -> Lexeme:
        word = parts[0]
        if word.value not in scalars.WORDS:
            raise scalars.BadScalar(word, f"{quoted(word.value)} is not a value", "put text in quotes")
        return Lexeme("word", scalars.WORDS[word.value], word.start, word.end)

    def object(self, parts: list[Any]) -> Lexeme:
        opening, *runs, closing = parts
        node = _node(opening.value, opening.start, closing.end, chain.from_iterable(runs))
        return Lexeme("object", node, node.start, node.end)

    def array(self, parts: list[Lexeme]) -> Lexeme:
        opening, *values, closing = parts
        items = Items([value.value for value in values])
        items.spans = [Span(opening.value.source, value.start, value.end) for value in values]
        return Lexeme("array", items, opening.start, closing.end)


def _node(syntax: Syntax, start: int, end: int, members: Iterable[Member]) -> Node:
    node = Node()
    node.source, node.start, node.end = syntax.source, start, end
    places = node.places = {}
    for key, value, place in members:
        if key in node:
            syntax.repeats.append((node, (key, node.pop(key), places[key]), (key, value, place)))
        node[key] = value
        places[key] = place
    return node


def _plain_members(syntax: Syntax, start: int, end: int) -> list[Member]:
    members = []
    for member in _PLAIN_MEMBER.finditer(syntax.source.text, start, end):
        kind: Any = member.lastindex
        place: Any = member.span(1) + member.span(kind)
        if kind == _STRING:
            value = member[kind][1:-1]
        elif kind == _INTEGER:
            value = int(member[kind])
        elif kind == _INTEGERS:
            value = scalars.integers_value(member[kind])
        else:
            value = _node(syntax, place[2], place[3], _plain_members(syntax, place[2], place[3]))
        members.append((member[1].strip('"'), value, place))
    return members


@cache
def _parser() -> "Lark":
    from lark import Lark

    grammar = files("pxl_grammar").joinpath("pxl.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=_Builder(), maybe_placeholders=False)


@cache
def _scanner(without: tuple[str, ...] = ()) -> re.Pattern[str]:
    terminals = sorted(_parser().terminals, key=lambda one: (one.name != "PLAIN_MEMBERS", -one.priority))
    patterns = {one.name: one.pattern.to_regexp() for one in terminals if one.name not in without}
    space = patterns.pop("SPACE")
    choices = "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())
    return re.compile(rf"(?:{space})?(?:{choices}|(?P<END>\Z)|(?P<UNKNOWN>[\s\S]))")


def terminals(text: str) -> Iterator[tuple[str, str, int]]:
    """Each one's name in the grammar, spelling and offset, also in text that does not parse."""
    for match in _scanner(_WORDWISE).finditer(text):
        if (kind := match.lastgroup) and kind != "END":
            yield kind, match[kind], match.start(kind)


def words(text: str) -> Iterator[tuple[str, int]]:
    """Each key, scalar, bracket and comment as it is spelt, with its offset."""
    return ((word.rstrip(), start) for kind, word, start in terminals(text) if kind not in ("_COMMA", "_COLON"))


def _read(syntax: Syntax, position: int, scanner: re.Pattern[str], *, just_one: bool = False) -> list[Lexeme]:
    """Parse from `position` to the end of the text, or to the end of one value."""
    from lark import UnexpectedToken

    feed = cast(Any, _parser().parse_interactive("").parser_state).feed_token
    source, opened, start = syntax.source, [], position
    previous = lexeme = Lexeme("", None, position, position)
    try:
        for match in scanner.finditer(source.text, position):
            kind: Any = match.lastgroup
            start, end = match.span(kind)
            value: Any = syntax
            if kind == "PLAIN_MEMBERS":
                value = _plain_members(syntax, start, end)
            elif kind == "PLAIN_KEY":
                text = match[kind][:-1].rstrip()
                value, end = text.strip('"'), start + len(text)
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
            if just_one and not opened:
                break
        previous, lexeme = lexeme, Lexeme("$END", None, lexeme.end, lexeme.end)
        return cast("list[Lexeme]", feed(lexeme, True))
    except UnexpectedToken:
        if lexeme.type in ("OPEN_OBJECT", "OPEN_ARRAY"):
            opened.pop()
        found, before = Span(source, lexeme.start, lexeme.end), Span(source, previous.start, previous.end)
        raise explain(found, before, opened) from None
    except scalars.BadScalar as bad:
        at, message, suggestion = bad.args
        span = Span(source, at.start, at.end) if isinstance(at, Lexeme) else Span(source, start + at, start + at + 1)
        raise PxlError(message, suggestion, rule="json_syntax", span=span) from None


_SCALARS = {
    "STRING": scalars.string_value,
    "NAME": scalars.name_value,
    "NUMBER": scalars.number_value,
    "INTEGERS": scalars.integers_value,
}


def parse(source: Source) -> Syntax:
    """Read a stream of JSON5 values. A mistake costs only the object that it is in."""
    syntax = Syntax(source)
    try:
        values = _read(syntax, 0, _scanner())
    except PxlError:
        syntax = Syntax(source)
        values = _recover(syntax)
        if not syntax.errors:  # The mistake lies between the objects.
            try:
                _read(Syntax(source), 0, _scanner(_STEPWISE))
            except PxlError as error:
                syntax.errors = [error.finding(Span(source))]
    syntax.values = [(value.value, Span(source, value.start, value.end)) for value in values]
    return syntax


def _recover(syntax: Syntax) -> list[Lexeme]:
    """Read the objects one at a time, stepping over each that is damaged."""
    source, scanner = syntax.source, _scanner(_STEPWISE)
    values: list[Lexeme] = []
    between = {"COMMENT"}
    position = 0
    while (match := scanner.match(source.text, position)) and (kind := match.lastgroup) and kind != "END":
        start = match.start(kind)
        if kind == "OPEN_ARRAY" and len(between) == 1 and not (values or syntax.errors):
            between |= {"_COMMA", "CLOSE_ARRAY"}
            position = match.end()
        elif kind in between:
            if kind == "COMMENT":
                syntax.comments.append(Span(source, start, match.end()))
            position = match.end()
        else:
            repeats = len(syntax.repeats)
            try:
                if kind not in ("OPEN_OBJECT", "PLAIN_OBJECT", "OPEN_ARRAY"):
                    follows_object = values and values[-1].end == position
                    if follows_object and (early := unbalanced(source, values[-1].start, start + 200)):
                        start = values.pop().start  # It ended too soon, so it is not what its author meant.
                        raise early
                    raise explain(Span(source, start, match.end()), Span(source, start, start), [])
                values += _read(syntax, start, scanner, just_one=True)
                position = values[-1].end
            except PxlError as error:
                del syntax.repeats[repeats:]
                syntax.errors.append(error.finding(Span(source)))
                gives_up = len(syntax.errors) == limits.SYNTAX_ERRORS_SURVIVED
                position = len(source.text) if gives_up else next_object(source.text, start)
                syntax.unread.append(Span(source, start, position))
    if rest := syntax.errors[limits.SYNTAX_ERRORS_SHOWN :]:
        message = f"{counted(len(rest), 'more syntax error')} from here on"
        if len(syntax.errors) == limits.SYNTAX_ERRORS_SURVIVED:
            message += f"; reading stopped at line {rest[-1].line}"
        syntax.errors[limits.SYNTAX_ERRORS_SHOWN :] = [Finding("json_syntax", rest[0].span, message)]
    return values
