"""Pixel art with meaning. The names in `__all__` are the public API; all else is internal."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pxl.api import *  # noqa: F403

# ruff: noqa: F405
__all__ = [
    "Art", "Drawing", "Finding", "PxlError", "PxlWarning", "Relationship", "Role", "Severity", "Token",
    "analyze", "build", "load", "recolor", "rotate", "save", "scale", "validate",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    # The API is imported on first use, so that the command starts without NumPy.
    if name == "__version__":
        from pxl.release import version

        return version()
    if name not in __all__:
        raise AttributeError(f"module 'pxl' has no attribute {name!r}")
    from pxl import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
