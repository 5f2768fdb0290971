"""Running a fuzzer: a function that makes one input from a `Random`, feeds it to pxl and asserts what must hold.

A case is known by its number, which is its seed. Anything raised but a PxlError is a fault.
"""

import gc
import logging
import signal
import sys
import warnings
from contextlib import chdir, contextmanager, suppress
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest import mock

import typer

from pxl.cli import app
from pxl.diagnostics import PxlError

from helpers import pxl

log = logging.getLogger(__name__)
MEMORY = 2 << 30
SAMPLE_BYTES = 20_000
sample_folders = [Path(__file__).with_name("seeds")]
_EDGES = [0, 1, 2, 3, 8, 16, 127, 128, 255, 256, 4096, 8193, 0x7FFF, 0x8000, 0xFFFF, 2**31 - 1, 2**31, 2**32 - 1]


class TooSlow(BaseException):
    """Not an Exception, so that no reader can take it for bad input."""


@contextmanager
def capped(seconds):
    """Caps CPU time and memory. Only on Linux do both work."""
    if sys.platform != "linux":
        yield
        return
    import resource

    def stop(*_):
        raise TooSlow(f"more than {seconds} s")

    memory, handler = resource.getrlimit(resource.RLIMIT_DATA), signal.signal(signal.SIGPROF, stop)
    gc.collect(0)
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (min(in_use + MEMORY, memory[1] % 2**64), memory[1]))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_DATA, memory)


def run_case(fuzzer, number, seconds, folder=None):
    """Whether pxl accepted the input. Its files are left in `folder`, if one is given."""
    with TemporaryDirectory() as scratch, chdir(folder or scratch), warnings.catch_warnings(), capped(seconds):
        warnings.simplefilter("error", RuntimeWarning)
        try:
            return fuzzer(Random(number)) is not False
        except PxlError as error:
            assert error.message and len(str(error)) < 1000, str(error)
            return False


_built = cache(lambda: typer.main.get_command(app))  # Building it takes longer than most cases.


def command(*arguments, statuses=(0, 1)):
    log.info("pxl %s", " ".join(map(str, arguments)))
    with mock.patch("pxl.cli.app", _built()):
        run = pxl(*arguments)
    assert run.status in statuses, run.said
    assert run.status == 0 or run.said, "it failed in silence"
    assert "not enough memory" not in run.err and "a fault in pxl" not in run.said, run.said
    return run


@cache
def samples(*suffixes):
    """The (suffix, bytes) of each small file in the folders of samples."""
    paths = (path for folder in sample_folders for path in sorted(folder.rglob("*")) if path.suffix in suffixes)
    return [
        (path.suffix, path.read_bytes()) for path in paths if path.is_file() and path.stat().st_size <= SAMPLE_BYTES
    ]


def damaged(data, chance, order="little"):
    """Bytes with a few changes: bits, numbers at their edges, and stretches cut, copied or added."""
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        at, other, size = chance.randint(0, len(data)), chance.randint(0, len(data)), chance.choice([1, 1, 2, 4])
        match chance.randrange(12):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + chance.choice([1, 4, 30])]
            case 2:
                data[at:at] = data[other : other + chance.randrange(60)]
            case 3:
                data[at:at] = chance.randbytes(size)
            case 4 | 5 | 6:
                with suppress(IndexError):
                    data[at] ^= 1 << chance.randrange(8)
            case _:
                data[at : at + size] = (chance.choice(_EDGES) % 256**size).to_bytes(size, order)
    return bytes(data)


def reworded(words, vocabulary, chance):
    """Text from `words`, a few of which are dropped, repeated, moved or replaced."""
    words = list(words) or [""]
    for _ in range(chance.choice([1, 1, 2, 4])):
        at, new = chance.randrange(len(words)), chance.choice(chance.choice([vocabulary, vocabulary, words]))
        many = (words[at] + new)[:8] * 2000 if chance.random() < 0.1 else words[at] * 2
        words[at] = chance.choice(["", new, new, new + words[at], words[at] + new, many])
    return "".join(words)
