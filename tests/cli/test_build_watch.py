import subprocess
import sys
from pathlib import Path
from threading import Timer

from projects import INK, block, data, frame, outputs, project

from helpers import save, write


def test_watching_survives_broken_saves_and_follows_what_the_build_reads():
    project(items=block("coin").replace("../ink", "../../shared/ink"))
    write("shared/ink.pxl", INK)
    command = [sys.executable, "-m", "pxl", "build", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as watcher:
        patience = Timer(120, watcher.kill)
        patience.start()

        def until(words):
            assert any(words in line for line in watcher.stderr), words
            assert any("Watching" in line for line in watcher.stderr)

        try:
            until("2 saved")
            good = outputs()
            write("shared/ink.pxl", INK[:-9])
            until("The build failed")
            assert outputs() == good
            write("draft", INK.replace("#ffd700", "#010203")).replace("shared/ink.pxl")
            until("1 saved")
            assert tuple(frame("build/game", "coin")[0, 0]) == (1, 2, 3, 255)
            settings = Path("pxl.toml").read_text()
            write("pxl.toml", "[project")
            until("not TOML")
            write("pxl.toml", settings + "[defaults]\nscale = 2")
            until("2 saved")
            save("outside/v1.0/bat.png", "r").parent.rename("art/v1.0")
            until("2 saved")
            assert data("build/game.json")["frames"]["bat"]["w"] == 2
            Path("art/v1.0").rename("outside/v1.0")
            until("2 saved")
            assert list(data("build/game.json")["frames"]) == ["coin"]
            save("model/before.png", "r"), save("painted/after.png", "rr")
            write("pxl.toml", settings + '[variants.new]\nlike = ["model/before.png", "painted/after.png"]')
            until("this example is 2x1")
            save("draft.png", "b").replace("painted/after.png")
            until("2 saved")
        finally:
            patience.cancel()
            watcher.kill()
