"""Every limit. Each is set above what real art needs, and is checked before the memory is allocated."""

from pxl.diagnostics import PxlError

SOURCE_BYTES = 64 << 20
NESTING = 128
GLOBS = 4096  # The globs that the braces of one glob stand for.
COORDINATE = 1_000_000
SPRITE_SIDE = 4096
IMAGE_SIDE = 8192
COLORS = 65_535
EXAMPLE_COLORS = 1024
FRAMES = 10_000
IMAGE_BYTES = 512 << 20
# All the frames of one image file together.
PICTURE_PIXELS = 2 * IMAGE_SIDE**2
# The pixels touched in flattening one Aseprite file, and also the pixels on all the pages of one atlas.
LAYER_PIXELS = 4 * PICTURE_PIXELS
SLICE_KEYS = 1_000_000  # The number of Aseprite's slices, or of their keyframes, multiplied by the number of frames.
SHEET_DATA_BYTES = 16 << 20  # A file that says where the frames of a sheet lie.
CELLS = 1 << 18  # The cells of one sheet, empty ones included.
DERIVATIONS = 64  # The longest chain of shapes, pictures or animations in which each is made from the next.
VARIABLE_DEPTH = 100
COLOR_TEXT = 4096
# Pixels touched while drawing one sprite: 64 layers that each cover the largest canvas.
DRAWING_WORK = 64 * SPRITE_SIDE**2
REPLAY_OPS = 1_000_000
REPLAY_TRACKS = 10_000
REPLAY_BYTES = 256 << 20
FETCH_BYTES = 64 << 20
SCAN_IDS = 10_000_000
FETCH_CONNECTIONS = 8
# One chunk of a recording and one segment of a bundle, unpacked. Lowering these would refuse stored files.
CHUNK_EDIT_BYTES = 16 << 20
CHUNK_PIXEL_BYTES = 256 << 20
SEGMENT_BYTES = 16 << 20
BUNDLE_NOTE_LENGTH = 10_000
REPLAY_VALUES = 20_000_000  # The values in the JSON of one Pixie file.
# Pixels written by all the ops of one replay: 4096 for each op that it may have.
REPLAY_WORK = 1 << 32
# The pixels hashed for one bundle. The whole canvas is hashed after each op.
BUNDLE_WORK = 1 << 35
SYNTAX_ERRORS_SHOWN = 10
SYNTAX_ERRORS_SURVIVED = 200


def exceeded(message: str, suggestion: str | None = None) -> PxlError:
    return PxlError(message, suggestion, rule="limit_exceeded")


def check_size(what: str, width: int, height: int, side: int, suggestion: str | None = None) -> None:
    if width > side or height > side:
        raise exceeded(f"{what} is {width}x{height}; the limit is {side}x{side}", suggestion)


def check_frame_count(count: int, suggestion: str | None = None) -> None:
    if count > FRAMES:
        raise exceeded(f"this animation needs {count:,} frames or more; the limit is {FRAMES:,}", suggestion)


def check_frames(count: int, width: int, height: int) -> None:
    check_size("this image", width, height, IMAGE_SIDE, "cut it into smaller files")
    if count > FRAMES:
        raise exceeded(f"this image has {count:,} frames; the limit is {FRAMES:,}", "save it in several parts")
    if count * width * height > PICTURE_PIXELS:
        message = f"{count:,} frames of {width}x{height} are more than the limit of {PICTURE_PIXELS:,} pixels"
        raise exceeded(message, "save it smaller, or in several parts")


def check_replay_length(ops: int, tracks: int = 1) -> None:
    if ops > REPLAY_OPS:
        raise exceeded(f"it has {ops:,} ops; the limit is {REPLAY_OPS:,}")
    if tracks > REPLAY_TRACKS:
        raise exceeded(f"it has more than the limit of {REPLAY_TRACKS:,} tracks")


def check_replay_work(pixels: int) -> None:
    if pixels > REPLAY_WORK:
        raise exceeded(f"the ops up to here write more than the limit of {REPLAY_WORK:,} pixels")


def check_bundle_work(pixels: int) -> None:
    if pixels > BUNDLE_WORK:
        message = f"the canvases of one day's ops add up to more than the limit of {BUNDLE_WORK:,} pixels"
        raise exceeded(message, "bundle the recordings as several projects")


class Budget:
    """Counts the pixels that drawing one object touches, and raises an error once they pass the limit."""

    def __init__(self) -> None:
        self.left = DRAWING_WORK  # The pixels that may still be touched.

    def spend(self, pixels: int) -> None:
        self.left -= pixels
        if self.left < 0:
            raise exceeded(
                f"drawing this would touch more than the limit of {DRAWING_WORK:,} pixels",
                "use fewer or smaller shapes, or split it into several sprites",
            )

    def spend_steps(self, steps: int) -> None:
        """Charge for a loop in Python, each step of which costs about as much as 200 pixels."""
        self.spend(200 * steps)
