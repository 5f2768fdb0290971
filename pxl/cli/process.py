"""What lies round every command: its streams, its arguments on Windows, its extras, and how it ends."""

import errno
import glob
import io
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from pxl import limits
from pxl.cli.findings import complain
from pxl.cli.output import drop_output, remark
from pxl.diagnostics import STDIN, PxlError

_INTERRUPTED = 128 + signal.SIGINT


def run(command: Callable[[list[str]], object]) -> NoReturn:
    """Whatever the machine does to a command, it ends with one line and a status."""
    _prepare_streams()
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        try:
            command(list(windows_arguments(sys.argv[1:])) if sys.platform == "win32" else sys.argv[1:])
        finally:
            signal.signal(signal.SIGTERM, before)
            sys.stdout.flush()
    except (SystemExit, KeyboardInterrupt) as stop:
        if getattr(stop, "code", _INTERRUPTED) != _INTERRUPTED:
            raise
        with suppress(OSError):
            remark("Interrupted.")
        sys.exit(_INTERRUPTED)
    except PxlError as error:
        _fail(error)
    except MemoryError:
        _fail(PxlError("there is not enough memory for this", "try fewer or smaller files, or --jobs 1"))
    except OSError as error:
        if error.filename is None:
            drop_output()
        if not is_closed_pipe(error):  # Its reader has seen enough, as `head` does.
            _fail(PxlError(f"{error.filename or 'cannot write the output'}: {error.strerror or error}"))
    sys.exit(1)


def piped_source() -> bytes:
    data = sys.stdin.buffer.read(limits.SOURCE_BYTES + 1) if sys.stdin else b""
    if len(data) > limits.SOURCE_BYTES:
        raise limits.exceeded(f"{STDIN} is larger than the limit of {limits.SOURCE_BYTES >> 20} MiB")
    return data


def is_closed_pipe(error: OSError) -> bool:
    is_windows_form = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or is_windows_form


def _fail(error: PxlError) -> None:
    with suppress(OSError):  # The full disk may be that of stderr.
        complain(error)


def _terminate(number: int, _: object) -> NoReturn:
    """By an exception, so that temporary files are removed and workers stopped."""
    sys.exit(128 + number)


def windows_arguments(arguments: Iterable[str]) -> Iterator[str]:
    """What a POSIX shell would have passed.

    Typer's own expansion would also take the file `hero[1].png` for `hero1.png`, and expand `$skin`.
    """
    for argument in arguments:
        if argument.endswith('"') and argument.count('"') == 1:  # "my art\" arrives as: my art"
            argument = argument[:-1] + os.sep
        if argument.startswith(("~/", "~\\")):
            argument = os.path.expanduser(argument)  # noqa: PTH111 (keeps a closing slash)
        is_pattern = "*" in argument or "?" in argument  # No name on Windows holds these.
        found = glob.glob(argument.replace("[", "[[]"), recursive=True) if is_pattern else []  # noqa: PTH207
        yield from sorted(found) or [argument]


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, or this is pythonw.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if stream.isatty():
                _allow_escapes(stream)
            else:  # Windows would write its code page, and "\r\n".
                stream.reconfigure(encoding=None if os.environ.get("PYTHONIOENCODING") else "utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")


def _allow_escapes(terminal: io.TextIOWrapper) -> None:
    """The older Windows console prints colour codes as text unless it is asked not to."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel, mode, virtual_terminal = ctypes.WinDLL("kernel32"), ctypes.c_ulong(), 0x4
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(terminal.fileno()))
        if kernel.GetConsoleMode(handle, ctypes.byref(mode)):
            kernel.SetConsoleMode(handle, mode.value | virtual_terminal)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Goes round the imports of the command of that name. They also fail if a library is too old."""
    try:
        yield
    except ImportError as error:
        if (error.name or "").partition(".")[0] == "pxl":
            raise
        raise PxlError(f'pxl {extra} needs the "{extra}" extra', f'run pip install "pxl-toolkit[{extra}]"') from None
