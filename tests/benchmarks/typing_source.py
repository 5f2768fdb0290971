"""Time `pxl lsp` from a keystroke to its findings. Run `python tests/benchmarks/typing_source.py`. Needs Linux.

The file has 600 lines of sprites. It stands alone, and then in a project of 500 more, one of which has its palette.
Every other keystroke leaves a mistake. The target is 100 ms. What the server does in a pause is not timed.
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from lsprotocol import types
from pytest_lsp import make_test_lsp_client

HERO = Path(__file__).resolve().parents[2] / "examples" / "hero.pxl"
LINES, OTHERS, KEYSTROKES, TARGET = 600, 500, 30, 100
PALETTE, _, SPRITE = HERO.read_text().partition("\n\n")


def sprite(name):
    return SPRITE.replace('name: "hero"', f'name: "{name}"')


def processor_time(process):
    return (
        sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{process}/task").iterdir()) / 1e9
    )


async def measure(path, text):
    """Milliseconds on the clock and of the server's processor time, for each keystroke."""
    client, uri, times = make_test_lsp_client(), path.as_uri(), []
    await client.start_io(sys.executable, "-m", "pxl", "lsp")
    await client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "pxl", 0, text)))
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    for turn in range(1, KEYSTROKES + 1):
        typed = text.replace("rect:", ("rect:", "rec:", "rect:", "rect")[turn % 4], 1)
        change = types.TextDocumentContentChangeWholeDocument(typed)
        start, used = time.perf_counter(), processor_time(client._server.pid)
        document = types.VersionedTextDocumentIdentifier(turn, uri)
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        times.append((1000 * (time.perf_counter() - start), 1000 * (processor_time(client._server.pid) - used)))
        assert bool(client.diagnostics[uri]) == (typed != text)
    await client.shutdown_session()
    await client.stop()
    return zip(*times)


async def main():
    sprites = "".join(sprite(f"own-{index}") for index in range(LINES // SPRITE.count("\n") + 1))
    slowest = 0
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        (root / "game").mkdir()
        (root / "game/pxl.toml").write_text("")
        (root / "game/ink.pxl").write_text(PALETTE)
        for index in range(OTHERS):
            (root / f"game/{index}.pxl").write_text(sprite(index))
        for name, path, text in (("alone", "a.pxl", f"{PALETTE}\n{sprites}"), ("in a project", "game/a.pxl", sprites)):
            clock, processor = await measure(root / path, text)
            slowest = max(slowest, median(processor))
            print(
                f"{name:<14}{len(text.splitlines())} lines: {median(clock):4.0f} ms, "
                f"{median(processor):4.0f} ms of processor time (at most {max(processor):.0f})"
            )
    sys.exit(slowest > TARGET)


if __name__ == "__main__":
    asyncio.run(main())
