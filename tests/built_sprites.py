"""Reading what a build of the folder `game` has made."""

import json
from pathlib import Path

from helpers import rgba


def built(sprite, atlas="atlas"):
    frame = json.loads(Path(f"game/build/{atlas}.json").read_text())["frames"][sprite]
    return rgba(f"game/build/{atlas}.png")[frame["y"] :, frame["x"] :][: frame["h"], : frame["w"]]
