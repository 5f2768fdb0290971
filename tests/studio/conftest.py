import re
import shutil
from pathlib import Path
from threading import Thread

import httpx
import pytest

from pxl.studio.server import Studio

from helpers import write

# A request that is refused, and the tests' own reading of a canvas.
HARMLESS = re.compile("Failed to load|willReadFrequently")
ELF = """// An elf, with a comment.
{
  type: "palette", name: "elf",
  colors: { skin: "#eb9", hair: "#c43", "hair-shadow": "#822", shirt: "#37b", eye: "#223" },
  roles: { skin: "fill", hair: "fill", "hair-shadow": "shadow", shirt: "fill", eye: "anchor" },
  relationships: { "hair-shadow": { type: "derives-from", target: "hair" } },
}
{
  type: "sprite", name: "elf", palette: "elf",
  legend: { s: "skin", h: "hair", d: "hair-shadow", t: "shirt", e: "eye" },
  map: [".hhhd.", "ssssss", "sesses", ".ssss.", ".tttt.", ".h..h."],
}
"""


@pytest.fixture
def elf():
    """A project of one sprite, whose shoes are taken for hair."""
    write("game/pxl.toml", '# Our settings.\n[project]\nname = "game"\n')
    return write("game/elf.pxl", ELF)


@pytest.fixture
def serve():
    """Starts a studio on a free port, and gives its address."""
    running = []

    def start(path="game"):
        studio = Studio(Path(path))
        running.append((studio, thread := Thread(target=studio.run)))
        thread.start()
        return studio.address

    yield start
    for studio, thread in running:
        studio.stop()
        thread.join()


@pytest.fixture
def client(elf, serve):
    """Sends what the page would."""
    address = httpx.URL(serve())
    origin, headers = address.copy_with(query=None), {"X-Pxl-Token": address.params["token"]}
    with httpx.Client(base_url=origin, headers=headers, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def page():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)  # A busy machine is no fault.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])  # Emulating one is slow.
        yield browser.new_page(viewport={"width": 1366, "height": 650}, reduced_motion="reduce")


@pytest.fixture
def visit(page, serve):
    """Opens a studio's page. A script's error, a breach of its policy or a request elsewhere fails the test."""
    faults, own = [], ["data:"]
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: HARMLESS.search(message.text) or faults.append(message.text),
        "request": lambda request: request.url.startswith(tuple(own)) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)

    def start(path="game"):
        address = serve(path)
        own.append(address.partition("?")[0])
        page.goto(address)
        page.wait_for_selector("#ramps li, #findings li")
        page.wait_for_selector("body:not(.loading) #prompt:not(:empty)")
        return page

    yield start
    page.goto("about:blank")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not faults
