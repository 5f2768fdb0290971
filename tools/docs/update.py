"""Remakes all that is generated in the manual: the example art, the reference, pasted output and pictures.

python tools/docs/update.py [PAGE.md ...]
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from make_game import make_game  # noqa: E402
from make_pictures import PICTURES_OF  # noqa: E402
from make_replay import make_replay  # noqa: E402
from page_examples import PAGES, run_page  # noqa: E402
from reference import reference_pages  # noqa: E402


def update(names: list[str]) -> None:
    make_game()
    make_replay()
    for name, text in reference_pages().items():
        (ROOT / "docs" / name).write_text(text, "utf-8", newline="\n")
    for page in PAGES:
        if page.name in names or not names:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                page.write_text(run_page(page.read_text("utf-8")), "utf-8", newline="\n")
                if draw := PICTURES_OF.get(page.name):
                    draw()


if __name__ == "__main__":
    update([Path(name).name for name in sys.argv[1:]])
