"""The parser, held against pyjson5."""

import math
import random
import re

import pyjson5
import pytest

from pxl.diagnostics import Source
from pxl.language.nodes import Node, item_spans
from pxl.language.parser import parse

from helpers import EXAMPLES

GAPS = ["", "", "", "", " ", " ", "\n", "\t", "/* } */", '// ] "\n', "/**/", "\xa0", "\ufeff", "\u2028", "\v"]
LETTERS = "abxyz019 _$-:,{}[]/*#'\"\\\n\t\0é水😀"
KEYS = ["a", "b", "rect", "_x", "$", "é", "true", "null", "Infinity", "x1", "two words", "", "a-b", "7", "a:b", '"']


def read(text):
    return parse(Source("t.pxl", text))


class Speller:
    """Writes random values in random spellings. A plain one keeps to those that the grammar has short cuts for."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.plain = seed % 3 == 0

    def gap(self):
        return self.random.choice(GAPS[:8] if self.plain else GAPS)

    def string(self, text):
        quote = '"' if self.plain else self.random.choice("'\"")
        return quote + "".join(self.letter(letter, quote) for letter in text) + quote

    def letter(self, letter, quote):
        units = letter.encode("utf-16-be").hex(" ", 2).split()
        escapes = ["".join(f"\\u{unit}" for unit in units)]
        escapes += [f"\\x{ord(letter):02X}"] * (ord(letter) < 256) + ["\\" + letter] * (letter in "az'\"\\/")
        if letter in quote + "\\\n\0":
            return self.random.choice(escapes)
        return letter if self.plain else self.random.choice([letter] * 6 + escapes + ["\\\n" + letter])

    def number(self):
        n = self.random.choice([0, 1, 7, 255, 999_999_999, 1_000_000_000, self.random.randrange(10**12)])
        if self.plain:
            return self.random.choice(["", "-"]) + str(n)
        forms = [f"{n}", f"0x{n:x}", f"0X{n:X}", f"{n}.", f".{n}", f"{n}.25", f"{n}e2", f"{n}.5E-3", "Infinity", "NaN"]
        return self.random.choice(["", "", "-", "+"]) + self.random.choice(forms)

    def key(self):
        key = self.random.choice(KEYS)
        return key if key.replace("$", "_").isidentifier() and self.random.random() < 0.7 else self.string(key)

    def joined(self, opening, parts, closing):
        comma = "," * (bool(parts) and self.random.random() < 0.3)
        return opening + ",".join(self.gap() + part + self.gap() for part in parts) + comma + self.gap() + closing

    def object(self, depth=0):
        members = [f"{self.key()}{self.gap()}:{self.gap()}{self.value(depth)}" for _ in range(self.random.randrange(5))]
        return self.joined("{", members, "}")

    def value(self, depth):
        kind, count = self.random.randrange(3 if depth > 2 else 7), self.random.randrange(4)
        if kind == 0:
            return self.number()
        if kind == 1:
            return self.string("".join(self.random.choices(LETTERS, k=2 * count)))
        if kind == 2:
            return self.random.choice(["true", "false", "null"])
        if kind == 3:
            return self.joined("[", [self.number() for _ in range(count)], "]")
        if kind == 4:
            return self.joined("[", [self.value(depth + 1) for _ in range(count)], "]")
        return self.object(depth + 1)


def same(one, other):
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, float):
        return math.isclose(one, other, rel_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def written(span):
    return span.source.text[span.start : span.end]


def check_places(value, span):
    assert same(value, pyjson5.decode(written(span)))
    assert written(span) == written(span).strip()
    before = span.source.text[: span.start].split("\n")
    assert (span.line, span.column) == (len(before), len(before[-1]) + 1)
    if isinstance(value, Node):
        for key in value:
            assert pyjson5.decode("{" + written(value.key_span(key)) + ":0}") == {key: 0}
            check_places(value[key], value.value_span(key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            check_places(item, item_spans(value, span)[index])


def test_values_and_their_places_agree_with_pyjson5():
    for seed in range(400):
        speller = Speller(seed)
        objects = [speller.object() for _ in range(3)]
        syntax = read("".join(speller.gap() + text for text in objects))
        assert not syntax.errors, seed
        assert [written(span) for _, span in syntax.values] == objects
        for value, span in syntax.values:
            check_places(value, span)


def mutated(text, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(["", *"{}[],:\"'\\/*\n 0x-.e#", "/*", "//"]) + text[at + chance.randrange(3) :]
    return text


def test_whatever_is_read_from_mutated_text_agrees_with_pyjson5():
    refused = 0
    for seed in range(1500):
        text = mutated(Speller(seed).object(), random.Random(seed))
        syntax = read(text)
        refused += bool(syntax.errors)
        assert all(0 <= error.span.start <= len(text) for error in syntax.errors)
        for value, span in syntax.values:
            if not re.search(r"[eE][+-]?\d{3}", written(span)):  # pyjson5 refuses a number that overflows.
                assert same(value, pyjson5.decode(written(span))), seed
    assert 500 < refused < 1500


def test_a_damaged_object_never_costs_an_earlier_one():
    first, hero = '{type: "palette", name: "first"}\n', (EXAMPLES / "hero.pxl").read_text("utf-8")
    for seed in range(100):
        syntax = read(first + "{\n" + mutated(hero.partition("{\n")[2], random.Random(seed)))
        assert syntax.values[0][0]["name"] == "first", seed


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("{a: 1 b: 2}", 7, 'expected "," or "}"'),
        ("{a: red}", 5, '"red" is not a value'),
        ("{a: #fff}", 5, 'unexpected "#"'),
        ("{left-eye: 1}", 2, "needs quotes"),
        ('{a: "x}', 5, "no closing quote"),
        ("{a: [1, 2}", 10, "still open"),
        ("{a: 1,, b: 2}", 7, "expected a key"),
        ("{a: 01}", 5, "expected a value"),
        ("{a 1}", 4, 'expected ":"'),
        ("{a: “x”}", 5, "curly quote"),
        ('{a: "\\u12"}', 6, "valid escape"),
        ('{a: "\\ud83d"}', 5, "half of a surrogate pair"),
        ("{a: 1} /* note", 8, "never closed"),
        ("{a: 1}, {b: 2}", 7, "expected an object"),
        ("```json5\n{a: 1}", 1, "Markdown fence"),
        ("<<<<<<< HEAD", 1, "merge conflict"),
        ("{a: " + "[" * 200, 132, "limit of 128"),
    ],
)
def test_a_mistake_is_named_where_it_is(text, column, cause):
    error = read(text).errors[0]
    assert cause in error.message
    assert (error.line, error.column) == (1, column)


def test_reading_resumes_at_the_next_object():
    syntax = read("{a: 1}\n{b: oops,\n  c: {d: 1}}\n{e: 2}")
    assert [value for value, _ in syntax.values] == [{"a": 1}, {"e": 2}]
    assert [error.line for error in syntax.errors] == [2]


def test_text_before_the_first_object_is_not_blamed_on_a_brace():
    assert "comment" in read("My sprites\n{a: 1}").errors[0].suggestion


def test_syntax_errors_are_capped():
    errors = read("{a: oops}\n" * 50).errors
    assert len(errors) == 11
    assert errors[-1].message.startswith("40 more")


def test_comments_are_kept():
    assert [written(span) for span in read('// one\n{a: /* two */ "// no"}').comments] == ["// one", "/* two */"]


def test_a_labels_object_is_read_after_an_object_that_is_never_closed():
    syntax = parse(Source("a", '{ type: "palette", name: "p", { type: "labels", name: "hero" }'))
    assert [value["name"] for value, _ in syntax.values] == ["hero"]
    assert "still open" in syntax.errors[0].message
