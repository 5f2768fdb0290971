"""Serving the studio on this computer alone."""

import secrets
import socket
from pathlib import Path
from threading import Event, Thread

import uvicorn

from pxl.diagnostics import PxlError
from pxl.services.studio.session import Session
from pxl.studio.app import make_app

_LOOPBACK = "127.0.0.1"


class Studio:
    """The studio's server. It listens as soon as it is created, so `address` may be opened before `run` is called."""

    def __init__(self, path: Path, port: int = 0) -> None:
        self._session = Session(path)
        token = secrets.token_urlsafe(nbytes=24)
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError:
            raise PxlError(f"port {port} is taken or not allowed", "leave out --port, and a free one is used") from None
        _, port = self._socket.getsockname()  # If `port` was 0, the system has chosen a free one.
        self.address = f"http://{_LOOPBACK}:{port}/?token={token}"
        app = make_app(self._session, token, port, is_stopping=lambda: self._server.should_exit)
        config = uvicorn.Config(app, log_level="error", ws="none", lifespan="off", proxy_headers=False)
        self._server: uvicorn.Server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop` is called or a signal arrives."""
        ended = Event()
        changes = self._session.changes
        watcher = Thread(target=changes.watch, args=[ended], daemon=True)
        watcher.start()
        try:
            changes.is_watching.wait(timeout=2)  # Wait for the watcher, or it could miss the user's first save.
            self._server.run([self._socket])
        finally:
            ended.set()
            watcher.join()
            self._socket.close()

    def stop(self) -> None:
        self._server.should_exit = True
