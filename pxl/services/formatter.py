"""Formatting one source file: the work of `pxl fmt`."""

from pxl.diagnostics import PxlError, Source, Span
from pxl.formats.files import decode, encoded_like, read_bytes
from pxl.language.formatter import format_syntax
from pxl.language.parser import parse
from pxl.services.outputs import Outcome, Result
from pxl.workspace.discovery import SOURCE_SUFFIXES, Input, is_source


def format_file(source: Input, *, even_unchanged: bool = False, piped: bytes | None = None) -> Outcome:
    """The file's new bytes, if they differ. Nothing is written. `piped` stands in for its content."""
    path, outcome = source.path, Outcome()
    try:
        data = read_bytes(path) if piped is None else piped
        if piped is None and not is_source(path):
            advice = f"name a {' or '.join(SOURCE_SUFFIXES)} file"
            raise PxlError("this is not a source file", advice, rule="unreadable_file", span=Span.of_file(path))
        syntax = parse(Source(str(path), decode(data, path)))
        if syntax.errors:
            return Outcome(findings=syntax.errors, failed=True)
        formatted = format_syntax(syntax, one_line=path.suffix.lower() == ".jsonl")
    except PxlError as error:
        return outcome.fail(error, path)
    new = encoded_like(formatted.text, data)
    if new != data or even_unchanged:
        outcome.results.append(Result(path, new, str(path), replaces_source=True))
    outcome.remarks += [
        f"{span}: this object keeps its layout, so that the ignore comment covers the same things; "
        "to have it formatted, give each of them a line and a comment of its own"
        for span in formatted.held
    ]
    return outcome
