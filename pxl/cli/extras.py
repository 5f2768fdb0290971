"""Commands that need more than a plain install."""

from collections.abc import Iterator
from contextlib import contextmanager

from pxl.diagnostics import PxlError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Goes round the imports of the command of that name. They also fail if a library is too old."""
    try:
        yield
    except ImportError as error:
        if (error.name or "").partition(".")[0] == "pxl":
            raise
        raise PxlError(f'pxl {extra} needs the "{extra}" extra', f'run pip install "pxl-toolkit[{extra}]"') from None
