"""Rewrites a core file with only the blocks of memory that a command needs to print what it does now."""

import struct
import subprocess
import sys
from pathlib import Path

HEADER_SIZE = 64
SEGMENT = struct.Struct("<IIQQQQQQ")
LOAD, NOTE = 1, 4
READ_WRITE = 6
BLOCK_SIZE = 1024

Blocks = list[tuple[int, bytes]]  # each with its address


def general_notes(notes: bytes) -> bytes:
    """Leaves out the notes that describe the processor."""
    kept = b""
    while notes:
        owner_size, value_size, kind = struct.unpack_from("<III", notes)
        size = 12 + (owner_size + 3 & ~3) + (value_size + 3 & ~3)
        kept += notes[:size] if notes[12:16] == b"CORE" and kind != 2 else b""
        notes = notes[size:]
    return kept


def read_core(core: bytes) -> tuple[bytes, Blocks]:
    (table,), (count,) = struct.unpack_from("<Q", core, 32), struct.unpack_from("<H", core, 56)
    notes, blocks = b"", []
    for kind, _, offset, address, _, size, _, _ in SEGMENT.iter_unpack(core[table:][: count * SEGMENT.size]):
        held = core[offset : offset + size]
        if kind == NOTE:
            notes += general_notes(held)
        elif kind == LOAD:
            blocks += [(address + at, held[at : at + BLOCK_SIZE]) for at in range(0, size, BLOCK_SIZE)]
    return notes, blocks


def write_core(header: bytes, notes: bytes, blocks: Blocks) -> bytes:
    parts = [(NOTE, 0, bytearray(notes))]
    for address, data in blocks:
        if address != parts[-1][1] + len(parts[-1][2]):
            parts.append((LOAD, address, bytearray()))
        parts[-1][2].extend(data)
    core = bytearray(
        header[:32] + struct.pack("<QQIHHH6x", HEADER_SIZE, 0, 0, HEADER_SIZE, SEGMENT.size, len(parts))
    )
    offset = HEADER_SIZE + len(parts) * SEGMENT.size
    for kind, address, contents in parts:
        core += SEGMENT.pack(kind, READ_WRITE, offset, address, 0, len(contents), len(contents), 1)
        offset += len(contents)
    return bytes(core + b"".join(contents for _, _, contents in parts))


def main() -> None:
    path, command = Path(sys.argv[1]), sys.argv[2:]
    original = path.read_bytes()
    notes, blocks = read_core(original)

    def output_with(kept: Blocks) -> bytes:
        path.write_bytes(write_core(original, notes, kept))
        return subprocess.run([*command, path], stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    wanted = output_with(blocks)
    step = len(blocks)
    while step > 1:
        step = (step + 1) // 2
        for start in reversed(range(0, len(blocks), step)):
            fewer = blocks[:start] + blocks[start + step :]
            blocks = fewer if output_with(fewer) == wanted else blocks
    output_with(blocks)


if __name__ == "__main__":
    main()
