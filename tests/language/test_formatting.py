"""Random JSON5, with space and comments between any two tokens."""

import random

import pytest

from pxl.diagnostics import PxlError, Source
from pxl.language import formatter
from pxl.language.formatter import format_syntax
from pxl.language.ignores import apply_ignores
from pxl.language.layout import Noted, object_text
from pxl.language.parser import parse

KEYS = ["a", "a", "'b'", '"c d"', "type", "name", "map", "regions", "é", r"\u0061b", '"//"', "k" * 70]
SCALARS = ["0", "-0", "12", "+1", "0xFF", "1.50", ".5", "5.", "1E3", "NaN", "-Infinity", "null", "true", "''"]
SCALARS += ['"/* , */"', r"'it\'s ]'", '"a\\\n  b"', r'"\\"', '"é\u2028"', f'"{"x" * 60}"']
SPACES = ["", "", "", " ", " ", "\n", "\n\n\n", "\t", "\xa0", "\ufeff", "\n    ", "\u2028"]
COMMENTS = ["// N\n", "// N '{ \n", "/* N */", "/* N\n  * // \n*/", "// N /*\u2028", "/*N,*/"]
IGNORES = ["// pxl: ignore[rN]\n", "/* pxl: ignore[rN] */"]


def tokens_of(rng, depth=0):
    if depth and rng.random() < 0.15 + depth * 0.18:
        return [rng.choice(SCALARS[:3] if rng.random() < 0.4 else SCALARS)]
    is_object, count = rng.random() < (0.5 if depth else 0.9), rng.choice([0, 1, 2, 2, 3, 6])
    tokens = ["{" if is_object else "["]
    for index in range(count):
        tokens += [rng.choice(KEYS), ":"] * is_object + tokens_of(rng, depth + 1)
        tokens += [","] * (index < count - 1 or rng.random() < 0.3)
    return [*tokens, "}" if is_object else "]"]


def random_file(seed, comments):
    """The text, and its tokens and comments in order."""
    rng = random.Random(seed)
    text, written, rate = "", [], rng.choice([0, 0.02, 0.1, 0.5])
    for token in [*(token for _ in range(rng.randint(0, 3)) for token in tokens_of(rng)), ""]:
        while rng.random() < rate:
            comment = rng.choice(comments).replace("N", str(len(written)))
            text += rng.choice(SPACES) + comment
            written.append(comment.rstrip())
        text += rng.choice(SPACES) + token
        written += [token] * (token not in ",:")
    return text, written


def places(text, written):
    """Where each token is, given that only space and punctuation lie between them."""
    at, found = 0, []
    for token in written:
        start = text.index(token, at)
        assert not text[at:start].replace("\ufeff", "").replace(",", "").replace(":", "").strip()
        found.append(start)
        at = start + len(token)
    assert not text[at:].replace("\ufeff", "").strip()
    return found


def covered(text, written):
    syntax = parse(Source("a", text))
    assert not syntax.errors
    apply_ignores(syntax)
    starts = [(index, at) for index, at in enumerate(places(text, written)) if text[at] not in "/]}"]
    return [(rule, [index for index, at in starts if start <= at < end]) for start, end, rule in syntax.source.ignored]


@pytest.mark.parametrize("one_line", [False, True])
@pytest.mark.parametrize("comments", [COMMENTS, COMMENTS + IGNORES], ids=["plain", "ignores"])
def test_only_layout_changes_and_only_once(comments, one_line):
    for seed in range(150):
        text, written = random_file(seed, comments)
        new = format_syntax(parse(Source(f"seed {seed}", text)), one_line=one_line).text
        assert covered(new, written) == covered(text, written), seed
        assert format_syntax(parse(Source("a", new)), one_line=one_line).text == new, seed


def random_data(rng, depth=0):
    if rng.random() < depth * 0.25:
        return rng.choice([1, -20, 0.5, None, "é", "x" * rng.randint(0, 90), (1, 2), [1, 2, 3, 4], [[0, 1]] * 30])
    values = [random_data(rng, depth + 1) for _ in range(rng.choice([0, 1, 2, 5]))]
    if depth and rng.random() < 0.5:
        return values
    keys = ["map", "colors", "a-b", "c", "k" * rng.randint(1, 90)]
    return {rng.choice(keys): Noted(value, "why") if rng.random() < 0.1 else value for value in values}


def test_what_pxl_writes_is_formatted():
    for seed in range(200):
        text = object_text(random_data(random.Random(seed)))
        assert format_syntax(parse(Source("a", text))).text == text, seed


@pytest.mark.parametrize(
    "damage",
    [("0x10", "16"), ("// why", ""), ("a: 1,", ""), ("a: 1,", "a: 1"), ("{\n", "{\n// new\n")],
    ids=["spelling", "comment", "repeated key", "comma", "addition"],
)
def test_a_fault_in_the_layout_is_caught(monkeypatch, damage):
    real = formatter._file_text
    monkeypatch.setattr(formatter, "_file_text", lambda *arguments: real(*arguments).replace(*damage))
    with pytest.raises(PxlError, match="change what it says"):
        format_syntax(parse(Source("a", "{a:1,a:0x10} // why")))


def test_a_layout_that_does_not_settle_is_caught(monkeypatch):
    monkeypatch.setattr(formatter, "_file_text", lambda elements, original, *rest: original + "\n")
    with pytest.raises(PxlError, match="again"):
        format_syntax(parse(Source("a", "{}")))
