"""Writes recordings of ever more forked processes with JIT code, and times the tools on each size."""

import argparse
import struct
import sys
from collections.abc import Callable
from pathlib import Path

from tests.bench.timing import compare
from tests.live.recording import TOOLS

FIRST_PID = 5_000_001  # past the kernel's highest
CODE = 0x7F00_0000_0000
REGION = 1 << 20
SLOT = 64
FUNCTIONS = 50  # of each process
SIZES = (1_000, 4_000, 16_000)

MMAP, COMM, FORK, SAMPLE = 1, 3, 7, 9
IN_USER_CODE = 2
ADDRESS_THREAD_AND_TIME = 0b111
IDS_IN_ALL_RECORDS = 1 << 18
SOFTWARE_EVENT = 1
X86_64 = 62


class Family:
    """Processes are numbered from 0, which is there from the start."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.time = 10**9
        self.records = bytearray()
        self.dumps: dict[int, bytearray] = {}
        self.expected: list[str] = []  # the name of each sample that should get one
        self.add(COMM, 0, struct.pack("<2I8s", FIRST_PID, FIRST_PID, b"app"))

    def tick(self) -> int:
        self.time += 1000
        return self.time

    def add(self, kind: int, process: int, fields: bytes) -> None:
        """A sample's fields are followed by its ids and time, like those of the other records."""
        fields += struct.pack("<2IQ", FIRST_PID + process, FIRST_PID + process, self.tick())
        self.records += struct.pack("<I2H", kind, IN_USER_CODE, 8 + len(fields)) + fields

    def fork(self, parent: int, child: int) -> None:
        pids = (FIRST_PID + child, FIRST_PID + parent)
        self.add(FORK, child, struct.pack("<4IQ", *pids, *pids, self.time + 1000))

    def map_region(self, process: int, region: int) -> None:
        pid = FIRST_PID + process
        self.add(
            MMAP, process, struct.pack("<2I3Q8s", pid, pid, CODE + region * REGION, REGION, 0, b"//anon")
        )

    def sample(self, process: int, region: int, name: str | None) -> None:
        self.add(SAMPLE, process, struct.pack("<Q", CODE + region * REGION))
        self.expected += [name] if name else []

    def write_map(self, pid: int, region: int, name: str) -> None:
        lines = (f"{CODE + region * REGION + SLOT * i:x} {SLOT:x} {name}\n" for i in range(FUNCTIONS))
        (self.folder / f"perf-{pid}.map").write_text("".join(lines))

    def log_code(self, owner: int, writer: int, region: int, name: str) -> None:
        header = struct.pack("<4s5I2Q", b"DTiJ", 1, 40, X86_64, 0, FIRST_PID + owner, self.time, 0)
        dump = self.dumps.setdefault(owner, bytearray(header))
        for i in range(FUNCTIONS):
            address, pid = CODE + region * REGION + SLOT * i, FIRST_PID + writer
            load = struct.pack("<2I4Q", pid, pid, address, address, SLOT, len(dump))
            load += name.encode() + bytes(1 + SLOT)
            dump += struct.pack("<2IQ", 0, 16 + len(load), self.tick()) + load

    def save(self) -> None:
        event = struct.pack(
            "<2I5Q", SOFTWARE_EVENT, 64, 0, 1000, ADDRESS_THREAD_AND_TIME, 0, IDS_IN_ALL_RECORDS
        )
        event = event.ljust(80, b"\0")
        header = struct.pack("<8s6Q", b"PERFILE2", 104, len(event), 104, len(event), 184, len(self.records))
        (self.folder / "perf.data").write_bytes(header.ljust(104, b"\0") + event + self.records)
        for owner, dump in self.dumps.items():
            (self.folder / f"jit-{FIRST_PID + owner}.dump").write_bytes(dump)


def foreign_maps(family: Family, size: int) -> None:
    """No map has a pid of the recording. A third of the children have a region of their own, a third all
    map one address, and a third have only a map from an earlier run."""
    for child in range(1, size):
        family.fork(0, child)
        region = 0 if child % 3 == 1 else child
        family.map_region(child, region)
        family.write_map(2 * FIRST_PID + child, size + child if child % 3 == 2 else region, f"f{child}")
        family.sample(child, region, None if child % 3 else f"f{child}")


def shared_dump(family: Family, size: int) -> None:
    family.map_region(0, 0)
    for child in range(1, size):
        family.fork(0, child)
        family.log_code(0, child, 0, f"f{child}")
        family.sample(child, 0, f"f{child}")


def fork_chain(family: Family, size: int) -> None:
    """Each generation adds a region, with a dump or a map, and runs code of near and distant ancestors."""
    for process in range(size):
        family.map_region(process, process)
        if process % 2:
            family.write_map(FIRST_PID + process, process, f"f{process}")
        else:
            family.log_code(process, process, process, f"f{process}")
        for ancestor in (0, process // 3, process // 2, process):
            family.sample(process, ancestor, f"f{ancestor}")
        family.sample(process, size, None)
        family.fork(process, process + 1)


def grow(shape: Callable[[Family, int], None], name: str, folder: Path, options: argparse.Namespace) -> None:
    commands = {
        "jd2fold": f"{TOOLS}/jd2fold perf.data -o found",
        "with files named": f"{TOOLS}/jd2fold perf.data $(ls | grep -E 'map$|dump$') -o named",
        "jdinfo": f"{TOOLS}/jdinfo perf.data >facts",
        "jdpack": f"{TOOLS}/jdpack perf.data -o bundle",
        "from the bundle": f"{TOOLS}/jd2fold bundle -o packed",
    }
    for size in SIZES:
        family = Family(folder / str(size))
        family.folder.mkdir()
        shape(family, size)
        family.save()
        compare(f"{name}: {size:,} processes", commands, family.folder, options.runs)
        for output in ("found", "named", "packed"):
            rows = (line.split(";")[-1].split() for line in (family.folder / output).read_text().splitlines())
            names = [row[0] for row in rows if row[0].startswith("f") for _ in range(int(row[1]))]
            if sorted(names) != sorted(family.expected):
                sys.exit(f"{name}: the stacks in `{output}` have the wrong names")
