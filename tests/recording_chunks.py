"""Recordings for the tests, put together from docs/replay-formats.md and not by pxl's writer."""

import hashlib
import struct
import zlib

import msgspec
import numpy as np

from pxl.formats.zstd import compress

from helpers import picture, write

OPENING = b"\x89PXLR\r\n\x1a\x01\x00"


def chunk(kind, record):
    payload = record if isinstance(record, bytes) else msgspec.msgpack.encode(record)
    head = kind.encode() + struct.pack("<I", len(payload))
    return head + struct.pack("<I", zlib.crc32(head)) + payload + struct.pack("<I", zlib.crc32(payload))


def image(rows):
    pixels = picture(rows)
    return {"width": pixels.shape[1], "height": pixels.shape[0], "pixels": compress(pixels.tobytes())}


def header(rows="... ... ...", **more):
    return chunk("H", {"canvas": image(rows)} | more)


def track(author, started=0):
    return chunk("T", {"author": author, "started": started})


def frames(number, *puts):
    """A frame for each (delay, x, y, rows)."""
    pictures = [picture(rows) for *_, rows in puts]
    shapes = [[["put", x, y, *pixels.shape[1::-1]]] for (_, x, y, _), pixels in zip(puts, pictures)]
    return block(number, shapes, b"".join(map(np.ndarray.tobytes, pictures)), delays=[put[0] for put in puts])


def block(number, shapes, pixels=b"", **more):
    packed = {"edits": compress(msgspec.msgpack.encode(shapes)), "pixels": compress(pixels)}
    return chunk("F", {"track": number, "count": len(shapes)} | packed | more)


def claims(ops, rows, **lies):
    pixels = picture(rows)
    height, width = pixels.shape[:2]
    digest = hashlib.sha256(f"{width}x{height}\n".encode() + pixels.tobytes()).digest()
    colors = len(set(rows) - set(". "))
    return chunk("C", {"ops": ops, "width": width, "height": height, "colors": colors, "picture_sha256": digest} | lies)


def unclosed(name, *chunks):
    return write(name, OPENING + b"".join(chunks))


def closed(name, *chunks):
    body = OPENING + b"".join(chunks)
    return write(name, body + chunk("S", hashlib.sha256(body).digest()))
