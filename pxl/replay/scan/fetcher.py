"""Scanning an archive by id over HTTP, politely: few connections, time-outs, back-off and a cap on size."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urljoin

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, NewConnectionError, ProtocolError, SSLError

from pxl import limits
from pxl.color.pixels import Size
from pxl.diagnostics import PxlError, quoted
from pxl.formats.files import unreadable
from pxl.replay.scan.scanner import ORIGINAL, Record, Scanner, absence_signals, failure, listed_signals, png_size

PIXIE_URL = "https://{shard}.pixiecdn.com/sprites/{id}/replay.json"
FIRST_PAUSE = 0.5  # Seconds. It doubles with each retry.
_LONGEST_PAUSE = 120
_TIMEOUTS_FOR_A_BODY = 4  # A body that keeps trickling in is given up after this many time-outs' worth.
_FAILURES_IN_A_ROW = 50
_SHARDS = 4


class _Refused(PxlError):
    """The server gave a firm answer that is not the file."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Unavailable(PxlError):
    """Trying again may help."""


def checked_template(template: str) -> str:
    """
    >>> checked_template("http://localhost/{shard}/{id}/")
    'http://localhost/{shard}/{id}/replay.json'
    """
    if "{id}" not in template or {"{", "}"} & set(_filled(template, 1)):
        raise PxlError(f"{quoted(template)} must hold {{id}}, and may hold {{shard}}")
    try:
        url = urllib3.util.parse_url(_filled(template, 1))
    except HTTPError:
        url = urllib3.util.Url()
    if url.scheme not in ("http", "https") or not url.host or url.auth:
        raise PxlError("this is not an http or https address without a user name")
    return f"{template.rstrip('/')}/replay.json" if template.endswith(("/", "/{id}")) else template


def _filled(template: str, sprite_id: int) -> str:
    return template.replace("{shard}", str(sprite_id % _SHARDS)).replace("{id}", str(sprite_id))


class Archive:
    def __init__(self, template: str, scanner: Scanner, *, connections: int, timeout: float, retries: int) -> None:
        self.template, self.scanner = template, scanner
        self.connections, self.timeout, self.retries = connections, timeout, retries
        self._http = urllib3.PoolManager(
            maxsize=connections, timeout=timeout, retries=False, headers={"User-Agent": "pxl replay scan"}
        )
        self._stopping = threading.Event()
        self._quiet_until = 0.0  # When one request is told to slow down, all do.

    def address(self, sprite_id: int) -> str:
        return _filled(self.template, sprite_id)

    def scan(self, ids: Iterable[int]) -> Iterator[Record]:
        """A record for each id, in their order."""
        failures = 0
        with closing(self._in_order(ids)) as results:
            for record, is_unavailable in results:
                yield record | {"stamp": self.scanner.stamp(record["source"])}
                failures = failures + 1 if is_unavailable else 0
                if failures == _FAILURES_IN_A_ROW:
                    message = f"the server failed for {failures} ids in a row"
                    raise unreadable(record["source"], message, "run the scan again later")

    def _in_order(self, ids: Iterable[int]) -> Generator[tuple[Record, bool], None, None]:
        pool = ThreadPoolExecutor(self.connections)
        waiting: deque[Future[tuple[Record, bool]]] = deque()
        try:
            for sprite_id in ids:
                waiting.append(pool.submit(self._scan_one, sprite_id))
                if len(waiting) > 8 * self.connections:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            self._stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            self._http.clear()

    def _scan_one(self, sprite_id: int) -> tuple[Record, bool]:
        url = self.address(sprite_id)
        head = {"source": url, "id": sprite_id}
        try:
            return head | self.scanner.pixie(url, self._get(url), lambda: self._size_beside(url)), False
        except PxlError as error:
            if isinstance(error, _Refused) and error.status == 404:
                return head | {"missing": True, "signals": listed_signals(absence_signals(sprite_id))}, False
            return head | failure(url, error), isinstance(error, _Unavailable)

    def _size_beside(self, url: str) -> Size | None:
        try:
            return png_size(self._get(urljoin(url, ORIGINAL)))
        except _Unavailable as error:
            raise _Unavailable(f"{ORIGINAL}: {error.message}") from None
        except PxlError:  # A JPEG or a GIF has another name.
            return None

    def _get(self, url: str) -> bytes:
        for attempt in range(self.retries):
            with suppress(_Unavailable):
                return self._attempt(url)
            self._stopping.wait(min(_LONGEST_PAUSE, FIRST_PAUSE * 2**attempt))
        return self._attempt(url)

    def _attempt(self, url: str) -> bytes:
        if self._stopping.wait(max(0, self._quiet_until - time.monotonic())):
            raise PxlError("the scan was stopped")
        try:
            response = self._http.request("GET", url, preload_content=False, redirect=False)
            try:
                return self._answer(response)
            finally:
                response.close()  # This drops the connection only if some of the body is unread.
                response.release_conn()
        except NewConnectionError as error:
            cause = getattr(error.__cause__, "strerror", None) or "no route"
            raise _Unavailable(f"cannot connect: {cause}") from None
        except urllib3.exceptions.TimeoutError:
            raise _Unavailable(f"timed out after {self.timeout:g} s") from None
        except ProtocolError:
            raise _Unavailable("the answer was cut short") from None
        except SSLError as error:
            raise _Unavailable(f"no secure connection: {error}") from None
        except (HTTPError, OSError) as error:
            raise _Unavailable(f"the answer cannot be read: {type(error).__name__}") from None

    def _answer(self, response: urllib3.BaseHTTPResponse) -> bytes:
        status = response.status
        if status == 200:
            return self._body(response)
        with suppress(HTTPError):
            response.read1(1 << 16)  # A short page of excuses; once it is read, the connection can be used again.
        if status == 429 or status >= 500:
            asked = None
            with suppress(InvalidHeader, ValueError, OverflowError):
                asked = urllib3.Retry().get_retry_after(response)
            pause = min(_LONGEST_PAUSE, asked or FIRST_PAUSE * (status == 429))
            self._quiet_until = max(self._quiet_until, time.monotonic() + pause)
            raise _Unavailable(f"HTTP {status}: the server {'asks for fewer requests' if status == 429 else 'failed'}")
        if status == 403:
            raise _Refused(status, "HTTP 403: forbidden, which some stores also answer for a missing file")
        if place := response.get_redirect_location():
            raise _Refused(status, f"HTTP {status}: moved to {quoted(place)}, and a scan follows no redirect")
        raise _Refused(status, f"HTTP {status}")

    def _body(self, response: urllib3.BaseHTTPResponse) -> bytes:
        body, allowed = bytearray(), _TIMEOUTS_FOR_A_BODY * self.timeout
        deadline = time.monotonic() + allowed
        while len(body) + (response.length_remaining or 0) <= limits.FETCH_BYTES:
            if not (more := response.read1(1 << 16)):
                return bytes(body)
            body += more
            if time.monotonic() > deadline or self._stopping.is_set():
                raise _Unavailable(f"timed out: the answer was still arriving after {allowed:g} s")
        raise limits.exceeded(f"the answer is larger than the limit of {limits.FETCH_BYTES >> 20} MiB")
