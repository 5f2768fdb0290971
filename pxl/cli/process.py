"""What every command needs from its process: streams, arguments on Windows, optional libraries and the exit."""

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

_SIGNAL_STATUS_BASE = 128  # By convention, a process that a signal ends exits with this plus the signal's number.
_INTERRUPTED = _SIGNAL_STATUS_BASE + signal.SIGINT
_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4


def run(command: Callable[[list[str]], object]) -> NoReturn:
    """Run the command on the process's arguments. An error or Ctrl-C ends it with one line and a status."""
    _prepare_streams()
    arguments = sys.argv[1:]
    if sys.platform == "win32":
        arguments = list(windows_arguments(arguments))
    old_handler = signal.signal(signal.SIGTERM, _terminate)
    try:
        try:
            command(arguments)  # Typer ends even a successful command by raising SystemExit.
        finally:
            signal.signal(signal.SIGTERM, old_handler)
            sys.stdout.flush()
    except (SystemExit, KeyboardInterrupt) as stop:
        is_ctrl_c = isinstance(stop, KeyboardInterrupt) or stop.code == _INTERRUPTED  # Typer makes Ctrl-C an exit.
        if not is_ctrl_c:
            raise
        with suppress(OSError):
            remark("Interrupted.")
        sys.exit(_INTERRUPTED)
    except PxlError as error:
        _try_to_complain(error)
    except MemoryError:
        _try_to_complain(PxlError("there is not enough memory for this", "try fewer or smaller files, or --jobs 1"))
    except OSError as error:
        if error.filename is None:  # An error that names no file comes from writing to stdout.
            drop_output()
        if not is_closed_pipe(error):  # A reader such as `head` closes the pipe on purpose.
            _try_to_complain(PxlError(f"{error.filename or 'cannot write the output'}: {error.strerror or error}"))
    sys.exit(1)  # Only the errors that were handled above come this far.


def piped_source() -> bytes:
    data = sys.stdin.buffer.read(limits.SOURCE_BYTES + 1) if sys.stdin else b""
    if len(data) > limits.SOURCE_BYTES:
        raise limits.exceeded(f"{STDIN} is larger than the limit of {limits.SOURCE_BYTES // 2**20} MiB")
    return data


def is_closed_pipe(error: OSError) -> bool:
    """Whether the reader of stdout has gone. Windows reports this as an invalid argument."""
    is_windows_form = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or is_windows_form


def _try_to_complain(error: PxlError) -> None:
    with suppress(OSError):  # Writing to stderr may fail too, if its disk is full.
        complain(error)


def _terminate(number: int, _: object) -> NoReturn:
    """Handle SIGTERM by raising SystemExit, so that temporary files are removed and workers are stopped."""
    sys.exit(_SIGNAL_STATUS_BASE + number)


def windows_arguments(arguments: Iterable[str]) -> Iterator[str]:
    """Expand `~` and wildcards as a POSIX shell would, because Windows shells do not.

    Typer's own expansion would also take the file `hero[1].png` for `hero1.png`, and expand `$skin`.
    """
    for argument in arguments:
        if argument.endswith('"') and argument.count('"') == 1:  # Windows turns a closing \" into a literal quote.
            argument = argument[:-1] + os.sep
        if argument.startswith(("~/", "~\\")):
            argument = os.path.expanduser(argument)  # noqa: PTH111 (keeps a closing slash)
        is_pattern = "*" in argument or "?" in argument  # No file's name on Windows contains these.
        pattern = argument.replace("[", "[[]")  # This escapes the bracket, which glob would take for a set.
        found = glob.glob(pattern, recursive=True) if is_pattern else []  # noqa: PTH207
        yield from sorted(found) or [argument]


def _prepare_streams() -> None:
    """Make sure that the standard streams exist, and that they can write any text."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, or this is pythonw.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if stream.isatty():
                _allow_escapes(stream)
            else:  # By default, Windows would write to a pipe in its code page, and end lines with "\r\n".
                encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"  # None keeps the user's choice.
                stream.reconfigure(encoding=encoding, newline="\n")
            stream.reconfigure(errors="backslashreplace")


def _allow_escapes(terminal: io.TextIOWrapper) -> None:
    """The older Windows console prints colour codes as text unless it is asked not to."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel = ctypes.WinDLL("kernel32")
        mode = ctypes.c_ulong()
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(terminal.fileno()))
        if kernel.GetConsoleMode(handle, ctypes.byref(mode)):
            kernel.SetConsoleMode(handle, mode.value | _ENABLE_VIRTUAL_TERMINAL_PROCESSING)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turn a failed import of a library into advice to install `extra`, which is also the name of the command."""
    try:
        yield
    except ImportError as error:
        package, _, _ = (error.name or "").partition(".")
        if package == "pxl":  # This is a fault in pxl itself, and not a missing library.
            raise
        raise PxlError(f'pxl {extra} needs the "{extra}" extra', f'run pip install "pxl-toolkit[{extra}]"') from None
