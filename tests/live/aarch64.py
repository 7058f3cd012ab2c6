"""Runs aarch64_snapshots.c under qemu-user, and writes its snapshots as the samples of a perf.data."""

import struct
import subprocess
import sys
from pathlib import Path

from tests.live.recording import PROGRAMS, run

COMPILER = "aarch64-linux-gnu-gcc"
EMULATOR = "qemu-aarch64"
SIGNED = "-mbranch-protection=standard"
FREESTANDING = "-ffreestanding -nostdlib -fasynchronous-unwind-tables -Wl,-z,max-page-size=4096"
BASE = 0x400000
PID = 5000001
PAGE = 4096
LOADED = 1
COMM, SAMPLE, MMAP = 3, 9, 1
USER_MODE = 2
IP_TID_TIME, CALL_CHAIN, REGISTERS_AND_STACK = 0x7, 0x20, 0x3000
USER_CONTEXT = 2**64 - 512
MMAP_COMM_SAMPLE_ID_ALL = 1 << 8 | 1 << 9 | 1 << 18
FEATURE_ARCHITECTURE = 6


Snapshot = tuple[tuple[int, ...], int, bytes]


def take_snapshots(folder: Path, flags: str) -> list[Snapshot]:
    """Builds `snapshots` in the folder. Gives the registers, signal trampoline and stack of each stop."""
    source = PROGRAMS / "aarch64_snapshots.c"
    run(COMPILER, "-O2", "-static", "-fno-pie", *flags.split(), source, "-o", folder / "snapshots")
    return run_snapshots(folder)


def run_snapshots(folder: Path) -> list[Snapshot]:
    command = [EMULATOR, "-cpu", "max", "./snapshots"]
    data = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True, timeout=60).stdout
    snapshots = []
    while data:
        *registers, trampoline, size = struct.unpack_from("<35Q", data)
        snapshots.append((tuple(registers), trampoline, data[280 : 280 + size]))
        data = data[280 + size :]
    return snapshots


def record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, USER_MODE, 8 + len(body)) + body


def side_record(kind: int, fields: bytes, name: bytes) -> bytes:
    ids = struct.pack("<II", PID, PID)
    return record(kind, ids + fields + name + bytes(8 - len(name) % 8) + ids + struct.pack("<Q", 1))


def sample(time: int, registers: tuple[int, ...], stack: bytes) -> bytes:
    head = struct.pack("<QIIQQ33QQ", registers[32], PID, PID, time, 2, *registers, len(stack) + 8)
    return record(SAMPLE, head + stack + struct.pack("<QQ", 0, len(stack)))


def chain_sample(time: int, registers: tuple[int, ...], stack: bytes) -> bytes:
    """Follows the frame records as a kernel does that leaves signatures in."""
    chain, pointer = [USER_CONTEXT, registers[32]], registers[29]
    while pointer:
        pointer, address = struct.unpack_from("<QQ", stack, pointer - registers[31])
        chain.append(address)
    return record(SAMPLE, struct.pack(f"<QIIQQ{len(chain)}Q", chain[1], PID, PID, time, len(chain), *chain))


def write_recording(output: Path, snapshots: list[Snapshot], as_chains: bool = False) -> None:
    """The recording is to be converted in its own folder, where the program is."""
    program = output.with_name("snapshots").read_bytes()
    segments = struct.iter_unpack("<I28xQ16x", program[64 : 64 + 56 * 8])
    # The first loaded segment holds the code.
    code_size = next(size for kind, size in segments if kind == LOADED)
    size = -(-code_size // PAGE) * PAGE
    data = side_record(COMM, b"", b"snapshots")
    data += side_record(MMAP, struct.pack("<3Q", BASE, size, 0), b"/proc/self/cwd/snapshots")
    # The emulator's trampoline starts a page, but the kernel's is in the middle of the vDSO.
    data += side_record(MMAP, struct.pack("<3Q", snapshots[0][1] - 16, PAGE, 0), b"[vdso]")
    for index, (registers, _, stack) in enumerate(snapshots):
        data += (chain_sample if as_chains else sample)((index + 1) * 1000000, registers, stack)
    sample_type = IP_TID_TIME | (CALL_CHAIN if as_chains else REGISTERS_AND_STACK)
    fields = (1, 96, 0, 1000000, sample_type, 0, MMAP_COMM_SAMPLE_ID_ALL)
    attribute = struct.pack("<II5Q32xQI4x16x", *fields, (1 << 33) - 1, 16384)
    start = 104 + len(attribute)
    sections = (104, len(attribute), start, len(data))
    header = struct.pack(
        "<8s6Q16xQ24x", b"PERFILE2", 104, len(attribute), *sections, 1 << FEATURE_ARCHITECTURE
    )
    features = struct.pack("<QQI64s", start + len(data) + 16, 68, 64, b"aarch64")
    output.write_bytes(header + attribute + data + features)


if __name__ == "__main__":
    fixture = Path(sys.argv[1])
    taken = take_snapshots(fixture, f"{SIGNED} {FREESTANDING}")
    write_recording(fixture / "perf.data", taken)
    write_recording(fixture / "chain.data", taken[1:2], as_chains=True)
