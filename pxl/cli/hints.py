"""Turning a hint such as "try --grid 16x16" into a whole command that can be pasted."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from pxl.cli.options import was_typed
from pxl.diagnostics import Remark

if TYPE_CHECKING:
    from pxl.services.report import Report


def with_command(remark: Remark, call: typer.Context, report: "Report[Any]") -> str:
    """Return a remark's text. If it suggests flags, append a command that repeats this call with those flags."""
    from pxl.services.hints import command

    name = str(call.info_name)
    suits_command = not remark.command or remark.command == name
    if not (report.input and remark.flags and suits_command):
        return str(remark)
    hinted = dict(zip(remark.flags[::2], remark.flags[1::2]))  # Flags and their values alternate.
    if "--pixel-size" in hinted and name in ("rotate", "recolor"):
        return f"{remark.without_flags}; with {' '.join(remark.flags)}, the result has the art's own size"
    if remark.flags[0] == "--grid" and call.params.get("to"):
        return f"{remark}, with the size of one cell for --to"
    options = _options_to_repeat(call, hinted, report, report.input.subfolder)
    words: list[str | Path] = [name, report.input.path, *remark.flags]
    for flag, option_words in options.items():
        if flag not in hinted:
            words += option_words
    return f"{remark.without_flags}; try: {command(words)}"


def _options_to_repeat(
    call: typer.Context, hinted: dict[str, str], report: "Report[Any]", subfolder: Path
) -> dict[str, list[str]]:
    """Return the typed options, changed so that with the `hinted` flags they still give what was asked for."""
    from pxl.services.requests import STILL_SUFFIXES

    typed = typed_options(call)
    options = dict(typed)
    first_hinted_flag = next(iter(hinted))
    if first_hinted_flag == "--grid":  # --sprite named the whole sheet, which is no longer a sprite once it is cut.
        options.pop("--sprite", None)
    if "--pixel-size" in hinted and "--by" in options:  # The art will first be shrunk, so the factor must grow.
        factor = call.params["by"] * int(hinted["--pixel-size"])
        options["--by"] = ["--by", _as_word(factor)]
    # The output's default name contains the sprite and the factor. If either has changed, keep the old name.
    if options != typed and len(report.outputs) == 1:
        options.setdefault("--output", ["--output", report.outputs[0].path.as_posix()])
    # A search of a folder mirrors its subfolders in the output. A call that names the one file must spell that out.
    if call.params["output"] and subfolder.parts and not call.params.get("palette_out"):
        folder = Path(call.params["output"], subfolder)
        options["--output"] = ["--output", f"{folder.as_posix()}/"]
    # Running again needs --force to replace a source that this call has created. It is not suggested for a source that
    # existed before, which may hold a person's corrections.
    new_files = [output.path for output in report.outputs if not output.replaces_source]
    has_created_source = any(path.suffix.lower() not in STILL_SUFFIXES for path in new_files)
    if has_created_source:
        options.pop("--update", None)
        options["--force"] = ["--force"]
    return options


def typed_options(call: typer.Context) -> dict[str, list[str]]:
    """Return the long name of each option that the user typed, with the words that would give it again."""
    typed = {}
    for option in call.command.params:
        flag = max(option.opts, key=len)  # Of "-o" and "--output", this is the second.
        if not (flag.startswith("--") and was_typed(call, str(option.name))):
            continue
        value = call.params[str(option.name)]
        if value is True:
            typed[flag] = [flag]
        elif value is False:  # The user typed the opposite flag, such as --no-sequence.
            typed[flag] = option.secondary_opts[:1]
        elif option.nargs > 1:
            typed[flag] = [flag, *map(str, value)]
        else:
            values = value if isinstance(value, list | tuple) else [value]  # A repeated flag has several values.
            typed[flag] = [word for each in values for word in (flag, _as_word(each))]
    return typed


def _as_word(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
