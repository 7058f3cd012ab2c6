"""Cuts a jitdump or a perf map down to the code that a recording sampled: trim.py PERF_DATA FILE >OUTPUT"""

import bisect
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LOAD, LINES, UNWIND = 0, 2, 4
RAW_ADDRESS = re.compile(rb"^\.{5} +\d+: ([0-9a-f]{16})", re.MULTILINE)


def sampled_addresses(recording: str) -> list[int]:
    raw = subprocess.run(["perf", "script", "-D", "-i", recording], capture_output=True, check=True).stdout
    return sorted({int(address, 16) for address in RAW_ADDRESS.findall(raw)})


def is_sampled(addresses: list[int], start: int, size: int) -> bool:
    """The end counts, since a return address can lie there."""
    return bisect.bisect_left(addresses, start) < bisect.bisect_right(addresses, start + size)


def trim_map(content: bytes, addresses: list[int]) -> Iterator[bytes]:
    for line in content.splitlines(keepends=True):
        fields = re.match(rb"((?:0x)?[0-9a-fA-F]+) ((?:0x)?[0-9a-fA-F]+) ", line)
        if fields and is_sampled(addresses, int(fields[1], 16), int(fields[2], 16)):
            yield line


def trim_dump(content: bytes, addresses: list[int]) -> Iterator[bytes]:
    """The first load always stays: it ties the dump to the recording's clock."""
    (offset,) = struct.unpack_from("<I", content, 8)
    yield content[:offset]
    before_load = b""
    is_first = True
    while offset + 16 <= len(content):
        kind, size = struct.unpack_from("<II", content, offset)
        record = content[offset : offset + size]
        if size < 16 or len(record) < size:
            return
        offset += size
        if kind in (LINES, UNWIND):
            before_load += record
        elif kind == LOAD:
            if is_first or is_sampled(addresses, *struct.unpack_from("<QQ", record, 32)):
                yield before_load + record
            before_load = b""
            is_first = False
        else:
            yield record


def main() -> None:
    content = Path(sys.argv[2]).read_bytes()
    trim = trim_dump if content.startswith(b"DTiJ") else trim_map
    sys.stdout.buffer.writelines(trim(content, sampled_addresses(sys.argv[1])))


if __name__ == "__main__":
    main()
