"""lz-string's `compressToBase64`. No published decoder bounds its output, which can grow quadratically."""

import binascii
from collections.abc import Iterator
from itertools import chain

from pxl.replay.pixie.values import damage_error

_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))  # Each byte with its bits in reverse order.
# Codes 0 and 1 announce a new character of 8 or 16 bits. Code 2 ends the data. Higher codes are words of the table.
_END = 2
_LAST_ASCII = 127
_LONGEST_STEP = 48  # This many bits can hold the widest code and a character.
_READ_BYTES = 16


def _bit_stream(text: str) -> bytes:
    """Decode the base64, and mirror each byte: lz-string writes values low bit first, from a byte's high end."""
    digits = text.rstrip("=")
    padding = "A" * (-len(digits) % 4)  # Base64 needs a multiple of four digits, and "A" is its zero.
    try:
        return binascii.a2b_base64(digits + padding, strict_mode=True).translate(_MIRRORED)
    except ValueError:
        raise damage_error("its data is not base64") from None


def decompress(text: str, most: int) -> bytes:
    """Return the ASCII text that was packed. Raises PxlError as soon as it is longer than `most`.

    >>> decompress("IZA=", 2)
    b'a'
    """
    stream = _bit_stream(text)
    table = [b"", b"", b""]  # The first three codes are reserved.
    previous = b""
    parts: list[bytes] = []
    bits = 0  # The bits that have been read but not yet used, with the next one lowest.
    bit_count = offset = output_length = 0
    while True:
        if bit_count < _LONGEST_STEP:
            more = stream[offset : offset + _READ_BYTES]
            bits |= int.from_bytes(more, "little") << bit_count
            bit_count += 8 * len(more)
            offset += _READ_BYTES
        table_size = len(table)
        width = table_size.bit_length()
        if width > bit_count:
            raise damage_error("its data is cut short")
        code = bits & ((1 << width) - 1)  # These are the lowest `width` bits.
        if code == _END:
            return b"".join(parts)
        if code < _END:  # A new character follows the code.
            character_width = 16 if code == 1 else 8
            character = (bits >> width) & ((1 << character_width) - 1)
            width += character_width
            if width > bit_count:
                raise damage_error("its data is cut short")
            if character > _LAST_ASCII:
                raise damage_error("its data does not unpack to pixels")
            entry = bytes([character])
            table.append(entry)
        elif code < table_size:
            entry = table[code]
        elif code == table_size and previous:  # As in LZW, a code may name the word that this very step adds.
            entry = previous + previous[:1]
        else:
            raise damage_error("its data cannot be unpacked")
        bits >>= width
        bit_count -= width
        output_length += len(entry)
        if output_length > most:
            raise damage_error("its data unpacks to more than its size holds")
        parts.append(entry)
        if previous:
            table.append(previous + entry[:1])
        previous = entry


def _word_codes(text: bytes) -> Iterator[int]:
    """Yield the code of each longest known word. For a character's first use, yield its negated value instead."""
    character_codes: dict[int, int] = {}
    extended_codes: dict[int, int] = {}  # The codes of longer words, each by its prefix's code and last character.
    next_code = _END + 1
    word = 0  # The code of the word that is being matched, or 0 at the start.
    unsent_character = 0  # If that word is a character that was never yielded, this is it. Otherwise it is 0.
    for character in text:
        is_new = character not in character_codes
        if is_new:
            character_codes[character] = next_code
            next_code += 1
        if word:
            key = word << 8 | character  # One number is quicker to look up than a pair.
            if longer_word := extended_codes.get(key):
                word = longer_word
                continue
            yield -unsent_character if unsent_character else word
            extended_codes[key] = next_code
            next_code += 1
        word = character_codes[character]
        unsent_character = character if is_new else 0
    if word:
        yield -unsent_character if unsent_character else word


def compress(text: bytes) -> str:
    """Pack ASCII text without NUL, exactly as lz-string packs it.

    >>> compress(b"a")
    'IZA='
    """
    stream = bytearray()
    bits = bit_count = 0  # These are the bits that do not yet fill a byte.
    table_size = _END + 1
    for index, code in enumerate(chain(_word_codes(text), [_END])):
        width = table_size.bit_length()
        if code < 0:  # A new character is written as the code 0, followed by its 8 bits.
            character = -code
            code = character << width
            width += 8
            table_size += 1
        bits |= code << bit_count
        byte_count, bit_count = divmod(bit_count + width, 8)
        full_bytes = bits & ((1 << 8 * byte_count) - 1)
        stream += full_bytes.to_bytes(byte_count, "little")
        bits >>= 8 * byte_count
        if index > 0:  # Every code after the first adds a word to the decoder's table.
            table_size += 1
    # A base64 digit holds 6 bits. lz-string always ends with a partly filled or empty digit.
    digit_count = (8 * len(stream) + bit_count) // 6 + 1
    stream += bytes([bits, 0, 0])  # Add the last bits, and enough zeros to fill the last digit.
    digits = binascii.b2a_base64(stream.translate(_MIRRORED), newline=False)[:digit_count].decode()
    return digits + "=" * (-digit_count % 4)  # Pad it to a multiple of four digits.
