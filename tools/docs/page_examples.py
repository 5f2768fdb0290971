"""Runs the examples of a page in the current folder, which gets a copy of examples/ and docs/mistakes/.

The fenced blocks are taken in order.

json5    If it has a `type:` of an object, it must pass `pxl validate --strict`. Other blocks are fragments.
         A first line `// NAME.pxl` keeps it under that name for later blocks. With `triggers RULE` on that
         line, it must give that finding and no other.
toml     If its first line is `# pxl.toml`, it must be valid settings.
         `# Save as pxl.toml` and `# Add to pxl.toml` do as they say.
sh       Lines that begin with `pxl`, `cp`, `cd` or `git init`, `add` or `commit` are run, without a shell. `pxl` must
         exit with 0, or as `# exits N` says. Lines with `# not run`, `--watch` or a URL are left out.
console  Lines that begin with `$ ` are run likewise, each followed by what it prints. Output that ends in a line
         `...` is cut to the length that it has.
python   It is run.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from repositories import git

from helpers import ROOT, pxl, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OBJECT = re.compile(r"""\btype"?: *"(palette|sprite|variant|animation|composition|transform|particle|import)\"""")


def run_page(text: str) -> str:
    """The page, with what its commands print today."""
    for folder in ("examples", "docs/mistakes"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("build"))
    return FENCE.sub(lambda block: f"```{block[1]}\n{_run_block(block[1], block[2])}```", text)


def _run_block(language: str, text: str) -> str:
    if language == "console":
        return "".join(_transcript(one) for one in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:])
    if language == "json5" and OBJECT.search(text):
        _check_source(text)
    elif language == "toml":
        _use_settings(text)
    elif language == "sh":
        for line in text.replace("\\\n", " ").splitlines():
            _run_line(line)
    elif language == "python":
        exec(text, {})
    return text


def _check_source(text: str) -> None:
    name, rule = re.match(r"// ([\w/-]+\.pxl)", text), re.match(r"//.*triggers (\w+)", text)
    path = write(name[1] if name else "unnamed.pxl", text)
    errors = pxl("validate", "--strict", "--json", path, *(["--select", rule[1]] if rule else [])).json["errors"]
    assert {error["type"] for error in errors} == ({rule[1]} if rule else set()), (text, errors)
    if not name:
        path.unlink()


def _use_settings(text: str) -> None:
    if text.startswith("# Save as pxl.toml"):
        write("pxl.toml", text)
    elif text.startswith("# Add to pxl.toml"):
        write("pxl.toml", Path("pxl.toml").read_text("utf-8") + text)
    elif text.startswith("# pxl.toml"):
        path = write("settings/pxl.toml", text)
        errors = pxl("validate", "--strict", "--json", path).json["errors"]
        assert not [error for error in errors if error["type"] in ("invalid_value", "unknown_field")], text
        shutil.rmtree(path.parent)


def _run_line(line: str) -> str:
    """What it prints."""
    if re.search(r"# not run|--watch|://", line):
        return ""
    match shlex.split(line, comments=True):
        case ["git", "init" | "add" | "commit" as verb, *words]:
            git(verb, *words)
        case ["cd", folder]:
            os.chdir(folder)
        case ["cp", "-r", source, target]:
            shutil.copytree(source, target)
        case ["cp", source, target]:
            shutil.copy(source, target)
        case ["pxl", *arguments]:
            run, status = pxl(*arguments, one_stream=True), re.search(r"# exits (\d)", line)
            assert run.status == (int(status[1]) if status else 0), f"{line}\n{run.out}"
            return run.out.replace(os.sep, "/")
    return ""


def _transcript(text: str) -> str:
    command, *shown = text.splitlines()
    printed = _run_line(command).splitlines()
    if shown[-1:] == ["..."]:
        printed = [*printed[: len(shown) - 1], "..."]
    return "\n".join([f"$ {command}", *printed, ""])
