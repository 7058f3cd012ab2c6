"""Gives a Linux jitdump the faults of CPython 3.15 pre-releases on macOS."""

import struct

CODE_LOAD = 0


def widen_and_shift(dump: bytes, shift_ns: int) -> bytes:
    """The dump with 64-bit thread ids after uninitialised padding, and its times moved."""
    position = int.from_bytes(dump[8:12], "little")
    pieces = [dump[:position]]
    while position < len(dump):
        kind, size, time = struct.unpack_from("<IIQ", dump, position)
        body = dump[position + 16 : position + size]
        if kind == CODE_LOAD:
            body = body[:4] + b"\x5a\xa5\x5a\xa5" + body[4:8] + bytes(4) + body[8:]
        pieces += [struct.pack("<IIQ", kind, 16 + len(body), time + shift_ns), body]
        position += size
    return b"".join(pieces)
