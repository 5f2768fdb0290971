"""A Report as the answer to a tool call."""

import json
from base64 import b64encode
from typing import Any

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from pxl.services.folder import Seen
from pxl.services.report import Report

MOST_CHARACTERS = 100_000  # More would crowd out all else that an assistant has read.
_MOST_LISTED = 50


def text_result(text: str, *, failed: bool = False) -> CallToolResult:
    sendable = text.encode(errors="replace").decode()  # A byte of a file may be no UTF-8.
    return CallToolResult(content=[TextContent(text=sendable)], is_error=failed)


def report_result(report: Report[Any], *, failed: bool | None = None, **more: Any) -> CallToolResult:
    """The JSON of the commands, with long lists cut, and the picture if there is one."""
    seen = report.data if isinstance(report.data, Seen) else Seen()
    data = more | report.as_json() | ({"sprites": seen.sprites} if seen.sprites else {})
    for key, value in list(data.items()):
        if isinstance(value, list) and len(value) > _MOST_LISTED:
            data |= {key: value[:_MOST_LISTED], f"{key}_left_out": len(value) - _MOST_LISTED}
    result = text_result(json.dumps(data, ensure_ascii=False), failed=report.failed if failed is None else failed)
    if seen.picture:
        picture: ContentBlock = ImageContent(data=b64encode(seen.picture).decode(), mime_type="image/png")
        result.content.append(picture)
    return result
