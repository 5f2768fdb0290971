import os
import random
import re
import subprocess
import sys

import pytest
from sources import findings, rules, shown, sprite

from helpers import EXAMPLES, pxl, write

SOUND = sprite('b: {rect: [0, 0, 2, 2]}, a: {points: [[1, 1]], within: "b"}')
SLIPPED = SOUND.replace("[[1, 1]]", "[[2, 1]]")


def python(*arguments, **environment):
    return subprocess.run([sys.executable, *arguments], capture_output=True, env=os.environ | environment, check=False)


def test_the_examples_pass():
    run = pxl("validate", "--strict", EXAMPLES)
    assert run.status == 0
    assert run.out.endswith("all sound.\n")


def test_json():
    finding = {
        "file": "art.pxl", "line": 2, "column": 36, "type": "not_contained", "sprite": "s", "pixels": [[2, 1]],
        "message": '1 pixel of "a" lies outside "b" in sprite "s"',
        "suggestion": 'moving "a" by (-1, 0) puts it inside',
    }  # fmt: skip
    checked = {"files": 1, "sprites": 1, "relationships": 1}
    write("art.pxl", SLIPPED)
    lenient, strict = pxl("validate", "--json"), pxl("validate", "--format", "json", "--strict")
    assert (lenient.status, strict.status) == (0, 1)
    assert lenient.json == {"valid": True, "errors": [], "warnings": [finding], "notes": [], "checked": checked}
    assert strict.json == {"valid": False, "errors": [finding], "warnings": [], "notes": [], "checked": checked}


def test_github_annotations_are_one_line_each():
    annotation, _ = pxl("validate", "--format", "github", write("a,100%.pxl", SLIPPED)).out.splitlines()
    assert annotation.startswith("::warning file=a%2C100%25.pxl,line=2,col=36,title=not_contained::1 pixel of")
    assert annotation.endswith('%0Ahelp: moving "a" by (-1, 0) puts it inside')


def test_stdin():
    run = pxl("validate", "--stdin", "--strict", stdin=SLIPPED.encode())
    assert run.status == 1
    assert run.out.startswith("<stdin>:2:36: error[not_contained]")


def test_jobs_change_nothing():
    for index in range(12):
        write(f"art/{index}.pxl", [SOUND, SLIPPED, "{oops"][index % 3])
    one, two = (pxl("validate", "art", "--select", "all", "--jobs", jobs) for jobs in (1, 2))
    assert one == two
    assert one.out.count("[not_contained]") == one.out.count("[json_syntax]") == 4


def test_one_bad_file_does_not_stop_the_others():
    report = pxl("validate", "--json", "gone.pxl", write("art.pxl", SLIPPED)).json
    assert [finding["type"] for finding in report["errors"] + report["warnings"]] == [
        "unreadable_file",
        "not_contained",
    ]


@pytest.mark.parametrize("flags", [["--select", "stray"], ["--ignore", "json_syntax"], ["--jobs", "0"], ["--nope"]])
def test_a_wrong_call_exits_with_2(flags):
    assert pxl("validate", write("art.pxl", SOUND), *flags).status == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, line_end):
    [finding] = findings(("// Á\n" + SLIPPED).replace("\n", line_end).encode(encoding))
    assert (finding["type"], finding["line"], finding["column"]) == ("not_contained", 3, 36)


def test_one_array_of_objects():
    other = SLIPPED.replace('"s"', '"t"')
    assert rules(f"[{SOUND}, {other},]") == ["not_contained"]


def test_a_stray_word_is_reported_where_it_is():
    """https://github.com/dpranke/pyjson5/issues/47"""
    colors = '  a: "#000",\n  b: "#111",\n  c: "#222" oops,\n  d: "#333",\n'
    text = '{\n type: "palette",\n name: "p",\n colors: {\n' + colors + " }\n}"
    assert pxl("validate", write("art.pxl", text)).out.startswith("art.pxl:7:13: error[json_syntax]")


def test_an_escaped_surrogate_pair_is_one_character():
    """https://github.com/dpranke/pyjson5/pull/110"""
    assert shown(sprite("a: {points: [[0, 0]]}", name="\\ud83d\\ude00"))["name"] == "😀"
    assert "😀".encode() in pxl("show", "art.pxl").out.encode()


def test_a_cp1252_pipe_and_an_ascii_locale():
    """https://github.com/scientific-python/cookie/issues/473
    https://github.com/pre-commit/pre-commit-hooks/issues/474
    """
    write("art.pxl", "// Á\n" + SOUND + SLIPPED.replace('"s"', '"水"'))
    run = python(
        "-m", "pxl", "validate", PYTHONIOENCODING="cp1252", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    )
    assert (run.returncode, run.stderr) == (0, b"")
    assert b'in sprite "\\u6c34"' in run.stdout


def test_the_hook_loads_no_heavy_library():
    run = python(
        "-X", "importtime", "-m", "pxl", "validate", str(EXAMPLES / "hero.pxl"), str(write("art.pxl", SLIPPED))
    )
    loaded = set(re.findall(r"\| +(\w+)", run.stderr.decode()))
    assert b"not_contained" in run.stdout
    assert "lark" in loaded
    assert loaded.isdisjoint({"skimage", "scipy", "PIL", "coloraide", "rich", "starlette", "uvicorn"})


def test_no_wrong_value_escapes_as_an_exception():
    chance, hero = random.Random(4), (EXAMPLES / "hero.pxl").read_text("utf-8")
    values = list(re.finditer(r'(?<=: )(?:"[^"]*"|\[[\d, ]+\]|\{[^{}]*\})|\b\d+\b', hero))
    odd = ["null", "true", "-1", "0", "0.5", "NaN", "1e99", "999999", '""', '"skin"', "[]", "[[]]", "{}", "[null]"]
    failed = 0
    for value in chance.choices(values, k=100):
        write("art.pxl", hero[: value.start()] + chance.choice(odd) + hero[value.end() :])
        run = pxl("validate", "--strict", "--select", "all")
        assert "Checked 1 file" in run.out
        failed += run.status
    assert failed > 50
