"""The page, its files, and a route for each request."""

import asyncio
import inspect
import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from pxl.diagnostics import PxlError
from pxl.services.studio.project import NotOfProject
from pxl.services.studio.session import Session
from pxl.services.studio.variants import NeedsConsent
from pxl.services.writer import Outdated
from pxl.studio.guard import Guard

# The page may call these methods of the Session. Their annotations say what a request's body must hold.
_QUERIES = ("overview", "thumbnails", "counts", "view", "pictures", "preview", "reach")
_COMMANDS = ("edit", "name_outlined", "fix", "accept", "keep", "undo", "redo")
# The `mimetypes` module is not used, because it uses Windows' registry, which often lists ".js" as plain text.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUS_BY_ERROR: dict[type, int] = {NotOfProject: 404, Outdated: 409, NeedsConsent: 428}
_STATUS_OF_OTHER_ERRORS = 422
_MAX_BODY_BYTES = 1 << 20
_POLL_SECONDS = 0.025
_MAX_WAIT_SECONDS = 20


def make_app(session: Session, token: str, port: int, is_stopping: Callable[[], bool] = lambda: False) -> Starlette:
    static_files = {file.name: file for file in (files("pxl.studio") / "static").iterdir()}
    session_lock = asyncio.Lock()

    async def page(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        media_type = _MEDIA_TYPES.get(PurePath(name).suffix)
        if name not in static_files or not media_type:
            raise HTTPException(404, "the studio has no such file")
        return Response(static_files[name].read_bytes(), media_type=media_type)

    async def answer(request: Request) -> Response:
        """Call the Session's method that the path names, with the body's fields as its arguments."""
        name = request.path_params["name"]
        if name not in _QUERIES + _COMMANDS:
            raise HTTPException(404, "the studio has no such request")
        method = getattr(session, name)
        arguments = await _arguments_for(method, request)
        async with session_lock:
            return _json(await run_in_threadpool(method, **arguments))

    async def changes(request: Request) -> Response:
        """Answer as soon as there is a change of a file that the page does not know of, or else after a wait."""
        arguments = await _arguments_for(session.changes.since, request)
        known_count = arguments["count"]  # How many changes there had been when the page last asked.
        for _ in range(round(_MAX_WAIT_SECONDS / _POLL_SECONDS)):
            if session.changes.count != known_count or is_stopping():
                break
            await asyncio.sleep(_POLL_SECONDS)
        return _json({"count": session.changes.count, "names": session.changes.since(known_count)})

    def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return _json({"error": error.detail}, error.status_code)
        message = session.project.shortened(error)  # Its paths then count from the project's root.
        return _json({"error": message}, _STATUS_BY_ERROR.get(type(error), _STATUS_OF_OTHER_ERRORS))

    return Starlette(
        routes=[
            Route("/", page),
            Route("/static/{name}", page),
            Route("/api/changes", changes, methods=["POST"]),
            Route("/api/{name}", answer, methods=["POST"]),
        ],
        middleware=[Middleware(Guard, token, port)],
        exception_handlers={HTTPException: refuse, PxlError: refuse, OSError: refuse},
    )


async def _arguments_for(method: Callable[..., object], request: Request) -> dict[str, Any]:
    """Read a request's JSON body, and check its fields against the parameters of the method."""
    fields = []
    for name, parameter in inspect.signature(method).parameters.items():
        default = msgspec.NODEFAULT if parameter.default is parameter.empty else parameter.default
        fields.append((name, parameter.annotation, default))
    body_type = msgspec.defstruct("Body", fields, forbid_unknown_fields=True)
    data = b""
    try:
        async for chunk in request.stream():
            data += chunk
            if len(data) > _MAX_BODY_BYTES:
                raise HTTPException(413, f"a request may have at most {_MAX_BODY_BYTES:,} bytes")
        # Python's json is used because it accepts file names that are not valid UTF-8, which msgspec's refuses.
        return msgspec.structs.asdict(msgspec.convert(json.loads(data), body_type))
    except (ValueError, RecursionError, ClientDisconnect, msgspec.ValidationError) as error:
        raise HTTPException(400, f"cannot read this request: {error}") from None


def _json(data: Any, status: int = 200) -> Response:
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")
