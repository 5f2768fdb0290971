"""Scanning an archive by id over HTTP, politely: few connections, time-outs, back-off and a cap on size."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from http import HTTPStatus
from urllib.parse import urljoin

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, NewConnectionError, ProtocolError, SSLError

from pxl import limits
from pxl.color.pixels import Size
from pxl.diagnostics import PxlError, quoted
from pxl.formats.files import unreadable
from pxl.replay.scan.scanner import ORIGINAL, Record, Scanner, failure, missing_record, png_size

PIXIE_URL = "https://{shard}.pixiecdn.com/sprites/{id}/replay.json"
FIRST_PAUSE = 0.5  # Seconds. It doubles with each retry.
_LONGEST_PAUSE = 120
_TIMEOUTS_FOR_A_BODY = 4  # A body that keeps trickling in is given up after this many times the time-out.
_FAILURES_IN_A_ROW = 50
_SHARDS = 4
_QUEUED_PER_CONNECTION = 8
_READ_BYTES = 1 << 16


class _NotFound(PxlError):
    """The server has no such file."""


class _Unavailable(PxlError):
    """Trying again may help."""


def checked_template(template: str) -> str:
    """Check a template of addresses, and add `replay.json` if it names a folder.
    >>> checked_template("http://localhost/{shard}/{id}/")
    'http://localhost/{shard}/{id}/replay.json'
    """
    sample = _address_of(template, sprite_id=1)
    has_unknown_placeholder = "{" in sample or "}" in sample
    if "{id}" not in template or has_unknown_placeholder:
        raise PxlError(f"{quoted(template)} must hold {{id}}, and may hold {{shard}}")
    try:
        url = urllib3.util.parse_url(sample)
    except HTTPError:
        url = urllib3.util.Url()  # This empty address is refused below.
    if url.scheme not in ("http", "https") or not url.host or url.auth:
        raise PxlError("this is not an http or https address without a user name")
    names_folder = template.endswith(("/", "/{id}"))
    return f"{template.rstrip('/')}/replay.json" if names_folder else template


def _address_of(template: str, sprite_id: int) -> str:
    return template.replace("{shard}", str(sprite_id % _SHARDS)).replace("{id}", str(sprite_id))


class Archive:
    def __init__(self, template: str, scanner: Scanner, *, connections: int, timeout: float, retries: int) -> None:
        self.template = template
        self.scanner = scanner
        self.connections = connections
        self.timeout = timeout
        self.retries = retries
        self._http = urllib3.PoolManager(
            maxsize=connections, timeout=timeout, retries=False, headers={"User-Agent": "pxl replay scan"}
        )
        self._stopping = threading.Event()
        self._paused_until = 0.0  # When the server asks one request to slow down, every request waits.

    def address(self, sprite_id: int) -> str:
        return _address_of(self.template, sprite_id)

    def scan(self, ids: Iterable[int]) -> Iterator[Record]:
        """Yield a record for each id, in order. Raises PxlError if the server fails for many ids in a row."""
        failures = 0
        with closing(self._scan_in_parallel(ids)) as results:
            for record, is_unavailable in results:
                yield record | {"stamp": self.scanner.stamp(record["source"])}
                failures = failures + 1 if is_unavailable else 0
                if failures == _FAILURES_IN_A_ROW:
                    message = f"the server failed for {failures} ids in a row"
                    raise unreadable(record["source"], message, "run the scan again later")

    def _scan_in_parallel(self, ids: Iterable[int]) -> Generator[tuple[Record, bool], None, None]:
        """Yield the results of `_scan_one` in order, while fetching a limited number of ids ahead."""
        pool = ThreadPoolExecutor(self.connections)
        waiting: deque[Future[tuple[Record, bool]]] = deque()
        try:
            for sprite_id in ids:
                waiting.append(pool.submit(self._scan_one, sprite_id))
                if len(waiting) > _QUEUED_PER_CONNECTION * self.connections:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            self._stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            self._http.clear()

    def _scan_one(self, sprite_id: int) -> tuple[Record, bool]:
        """Return the sprite's record, and whether the server was unavailable."""
        url = self.address(sprite_id)
        origin_fields = {"source": url, "id": sprite_id}
        try:
            record = self.scanner.pixie(url, self._get(url), size_of_original=lambda: self._original_size(url))
        except _NotFound:
            return origin_fields | missing_record(sprite_id), False
        except PxlError as error:
            return origin_fields | failure(url, error), isinstance(error, _Unavailable)
        return origin_fields | record, False

    def _original_size(self, url: str) -> Size | None:
        try:
            return png_size(self._get(urljoin(url, ORIGINAL)))
        except _Unavailable as error:
            raise _Unavailable(f"{ORIGINAL}: {error.message}") from None
        except PxlError:  # The original may be a JPEG or a GIF, which has another name.
            return None

    def _get(self, url: str) -> bytes:
        """Return the body, trying again while the server is unavailable. The last attempt's error is raised."""
        for attempt in range(self.retries):
            with suppress(_Unavailable):
                return self._attempt(url)
            self._stopping.wait(min(_LONGEST_PAUSE, FIRST_PAUSE * 2**attempt))  # Sleep, unless the scan is stopped.
        return self._attempt(url)

    def _attempt(self, url: str) -> bytes:
        """Request the address once, after any pause that the server asked for, and return the body."""
        pause = max(0, self._paused_until - time.monotonic())
        was_stopped = self._stopping.wait(timeout=pause)
        if was_stopped:
            raise PxlError("the scan was stopped")
        try:
            response = self._http.request("GET", url, preload_content=False, redirect=False)
            try:
                return self._read_answer(response)
            finally:
                response.close()  # This drops the connection only if some of the body is unread.
                response.release_conn()
        except NewConnectionError as error:
            cause = getattr(error.__cause__, "strerror", None) or "no route"  # The cause is usually an OSError.
            raise _Unavailable(f"cannot connect: {cause}") from None
        except urllib3.exceptions.TimeoutError:
            raise _Unavailable(f"timed out after {self.timeout:g} s") from None
        except ProtocolError:
            raise _Unavailable("the answer was cut short") from None
        except SSLError as error:
            raise _Unavailable(f"no secure connection: {error}") from None
        except (HTTPError, OSError) as error:
            raise _Unavailable(f"the answer cannot be read: {type(error).__name__}") from None

    def _read_answer(self, response: urllib3.BaseHTTPResponse) -> bytes:
        """Return the body of a successful answer. Otherwise raise PxlError, or `_Unavailable` if a retry may help."""
        status = response.status
        if status == HTTPStatus.OK:
            return self._read_body(response)
        with suppress(HTTPError):
            response.read1(_READ_BYTES)  # Once the short error page is read, the connection can be used again.
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            self._pause_all(response, default_seconds=FIRST_PAUSE)
            raise _Unavailable(f"HTTP {status}: the server asks for fewer requests")
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            self._pause_all(response, default_seconds=0)
            raise _Unavailable(f"HTTP {status}: the server failed")
        if status == HTTPStatus.NOT_FOUND:
            raise _NotFound("HTTP 404")
        if status == HTTPStatus.FORBIDDEN:
            raise PxlError("HTTP 403: forbidden, which some stores also answer for a missing file")
        if location := response.get_redirect_location():
            raise PxlError(f"HTTP {status}: moved to {quoted(location)}, and a scan follows no redirect")
        raise PxlError(f"HTTP {status}")

    def _pause_all(self, response: urllib3.BaseHTTPResponse, default_seconds: float) -> None:
        """Hold back every request for as long as the answer's Retry-After header asks."""
        asked_seconds = None
        with suppress(InvalidHeader, ValueError, OverflowError):
            asked_seconds = urllib3.Retry().get_retry_after(response)
        pause = min(_LONGEST_PAUSE, asked_seconds or default_seconds)
        self._paused_until = max(self._paused_until, time.monotonic() + pause)

    def _read_body(self, response: urllib3.BaseHTTPResponse) -> bytes:
        """Return the body, unless it exceeds the size limit or takes too long to arrive."""
        body = bytearray()
        allowed_seconds = _TIMEOUTS_FOR_A_BODY * self.timeout
        deadline = time.monotonic() + allowed_seconds
        # The length that the server announces is counted too, so that too large an answer is refused unread.
        while len(body) + (response.length_remaining or 0) <= limits.FETCH_BYTES:
            more = response.read1(_READ_BYTES)
            if not more:
                return bytes(body)
            body += more
            if time.monotonic() > deadline or self._stopping.is_set():
                raise _Unavailable(f"timed out: the answer was still arriving after {allowed_seconds:g} s")
        raise limits.exceeded(f"the answer is larger than the limit of {limits.FETCH_BYTES >> 20} MiB")
