"""pygls's server, extended to answer requests that are malformed or that pxl refuses."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from pxl.diagnostics import PxlError
from pxl.lsp.places import Places
from pxl.release import version
from pxl.services.requests import Workspace

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "method" in data and isinstance(data.get("id"), int | str):  # A request must get an answer.
                error = JsonRpcInvalidParams(f"these are not the parameters of {data['method']}")
                self._send_response(data["id"], error=error.to_response_error())
            raise

    def refuse_unreadable(self, error: Exception) -> None:
        failure = types.ResponseError(types.ErrorCodes.ParseError, f"this message is not JSON: {error}")
        self._send_data({"jsonrpc": self.VERSION, "id": None, "error": failure})


class Server(LanguageServer):
    protocol: Protocol
    client_name = ""

    def __init__(self) -> None:
        # The editor must send whole texts. pygls misplaces partial changes, as it splits lines at more characters.
        super().__init__("pxl", version(), types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self._base = Workspace()
        self._latest: Places | None = None

    def places(self, *, search_again: bool = False) -> Places:
        """Return the files as they are now. The slow search for a project's names is redone only if asked."""
        self._latest = Places(self.workspace, self._base, None if search_again else self._latest)
        return self._latest

    def report_server_error(self, error: Exception, source: Any) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            self.protocol.refuse_unreadable(error)
        else:
            super().report_server_error(error, source)


def refusing(handler: Handler) -> Handler:
    """Wrap a handler so that a PxlError becomes the request's error, which an editor shows."""

    @wraps(handler)
    def answer(*arguments: Any) -> Any:
        try:
            return handler(*arguments)
        except PxlError as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None

    return answer  # type: ignore[return-value]
