"""Writes and reads JSLB, from its specification and with none of the product's code.

As a program, it turns JSON on stdin into JSLB.
"""

import array
import json
import struct
import sys
from typing import Any

MAGIC = b"\xdc\xdfJSLB\x01\x00"
CODES = "bBhHiIfdqQ"
JSON = 10
# The keys whose values get a slab of JSON.
APART = {"threads", "stringArray", "funcTable"}


def narrowest(values: list[Any]) -> "array.array[Any] | None":
    """The array that a producer might choose, or None for values that are not all numbers."""
    if not values or not all(type(value) in (int, float) for value in values):
        return None
    for code in "BhiI" if all(type(value) is int for value in values) else "":
        try:
            return array.array(code, values)
        except OverflowError:
            continue
    return array.array("d", values)


def encode(profile: object) -> bytes:
    """Every column of numbers becomes a typed slab."""
    slabs: list[tuple[int, bytes]] = []

    def add(kind: int, contents: bytes) -> dict[str, int]:
        slabs.append((kind, contents))
        return {"$s": len(slabs) - 1}

    def split(value: Any, key: str = "", in_table: bool = False) -> Any:
        if isinstance(value, dict):
            value = {name: split(part, name, "length" in value) for name, part in value.items()}
        elif isinstance(value, list):
            if in_table and (typed := narrowest(value)):
                return add(CODES.index(typed.typecode), typed.tobytes())
            value = value if in_table else [split(part) for part in value]
        return add(JSON, json.dumps(value).encode()) if key in APART else value

    root = add(JSON, json.dumps(split(profile)).encode())["$s"]
    table, body = b"", bytearray()
    start = 20 + 12 * len(slabs)
    for kind, contents in slabs:
        body += bytes(-(start + len(body)) % 8)
        table += struct.pack("<III", kind, start + len(body), len(contents))
        body += contents
    return MAGIC + struct.pack("<III", 1, len(slabs), root) + table + bytes(body)


def decode(data: bytes) -> Any:
    assert data.startswith(MAGIC)

    def load(index: int) -> Any:
        kind, start, size = struct.unpack_from("<III", data, 20 + 12 * index)
        if kind == JSON:
            contents = data[start : start + size]
            return json.loads(contents, object_hook=lambda part: load(part["$s"]) if "$s" in part else part)
        assert start % struct.calcsize(CODES[kind]) == 0
        return array.array(CODES[kind], data[start : start + size]).tolist()

    return load(struct.unpack_from("<I", data, 16)[0])


if __name__ == "__main__":
    sys.stdout.buffer.write(encode(json.load(sys.stdin)))
