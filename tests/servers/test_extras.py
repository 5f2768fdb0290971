import subprocess
import sys

import pytest

from helpers import EXAMPLES, pxl


@pytest.mark.parametrize("extra, library", [("lsp", "lsprotocol"), ("mcp", "mcp.server")])
def test_an_absent_extra_is_named(extra, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"pxl.{extra}.server", raising=False)
    run = pxl(extra)
    assert run.status == 1 and f'pip install "pxl-toolkit[{extra}]"' in run.err


def test_a_hook_loads_neither_server():
    command = [sys.executable, "-X", "importtime", "-m", "pxl", "validate", "--no-project", EXAMPLES / "hero.pxl"]
    loaded = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert loaded & {"lark", "pygls", "lsprotocol", "mcp", "pxl.lsp", "pxl.mcp"} == {"lark"}
