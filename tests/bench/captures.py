"""Makes captures of 200 MB in samply's layout, each nearly all one table, and measures the tools' memory."""

import argparse
import json
import random
import sys
from collections.abc import Callable
from pathlib import Path

from tests.bench.timing import measure
from tests.live.recording import TOOLS
from tests.live.slabs import encode

THREADS = 4
FUNCTIONS = 2000
COMMANDS = (
    "jd2ff capture.json -o out.json.gz",
    "jd2ff capture.json --only-comm worker -o out.json.gz",
    "jd2fold capture.json -o out.folded",
    "jdtop capture.json -o out.txt",
    "jd2svg capture.json -o out.svg",
    "jd2pprof capture.json -o out.pb.gz",
)

Table = dict[str, object]


def table(length: int, **columns: Callable[[int], object]) -> Table:
    return {"length": length} | {name: list(map(cell, range(length))) for name, cell in columns.items()}


def make_thread(index: int, samples: int, stacks: int, markers: int) -> Table:
    """A new stack adds ten rows below one of the first thousand."""
    generator = random.Random(index)

    def prefix(row: int) -> int | None:
        if row % 10:
            return row - 1
        return generator.randrange(min(row, 1000)) if row else None

    def leaf(row: int) -> int:
        return row * 10 % stacks + 9

    return {
        "name": f"worker {index}",
        "processName": "app",
        "pid": "5000001",
        "tid": 5000001 + index,
        "stringArray": [f"function_{row}" for row in range(FUNCTIONS)],
        "funcTable": table(FUNCTIONS, name=lambda row: row),
        "frameTable": table(FUNCTIONS, func=lambda row: row),
        "stackTable": table(
            stacks,
            prefix=prefix,
            frame=lambda _: generator.randrange(FUNCTIONS),
            category=lambda _: 0,
            subcategory=lambda _: 0,
        ),
        "samples": table(
            samples,
            stack=leaf,
            timeDeltas=lambda _: generator.randrange(990, 1010) / 1000,
            weight=lambda _: 1,
            threadCPUDelta=lambda _: generator.randrange(990, 1010),
        ),
        "markers": table(
            markers,
            name=lambda _: 0,
            startTime=lambda row: row + 0.125,
            endTime=lambda _: 0.0,
            phase=lambda _: 0,
            category=lambda _: 0,
            data=lambda row: {"type": "Other event", "cause": {"stack": leaf(row)}},
        ),
    }


def write_capture(path: Path, samples: int, stacks: int, markers: int) -> None:
    """The counts are each thread's."""
    meta = {
        "preprocessedProfileVersion": 49,
        "interval": 1,
        "startTime": 0,
        "categories": [],
    }
    with path.open("w") as out:
        out.write(f'{{"meta":{json.dumps(meta)},"libs":[],"threads":[')
        for index in range(THREADS):
            out.write("," if index else "")
            out.write(json.dumps(make_thread(index, samples, stacks, markers), separators=(",", ":")))
        out.write("]}")


def large_captures(name: str, folder: Path, _: argparse.Namespace) -> None:
    shapes = {
        "samples": (2_850_000, 10_000, 0),
        "stacks": (280_000, 2_800_000, 0),
        "markers": (10_000, 10_000, 800_000),
    }
    for shape, (samples, stacks, markers) in shapes.items():
        write_capture(folder / "capture.json", samples, stacks, markers)
        megabytes = (folder / "capture.json").stat().st_size / 1e6
        print(f"{name}, mostly {shape}: {megabytes:.0f} MB")
        for command in COMMANDS:
            cost = measure(f"{TOOLS}/{command}", folder)
            times = cost.megabytes / megabytes
            print(
                f"  {command:48} {cost.seconds:6.1f} s {cost.megabytes:5.0f} MB {times:4.1f}x its size",
                flush=True,
            )
        with (folder / "out.folded").open() as lines:
            kept = sum(int(line.rpartition(" ")[2]) for line in lines)
        if kept != samples * THREADS:
            sys.exit(f"jd2fold kept {kept} of {samples * THREADS} samples")


def slab_captures(name: str, folder: Path, _: argparse.Namespace) -> None:
    """JSLB is denser, so it needs more rows to be as large."""
    shapes = {"samples": ((2_850_000, 10_000), 1.35), "stacks": ((280_000, 2_800_000), 1.3)}
    for shape, ((samples, stacks), more) in shapes.items():
        write_capture(folder / "capture.json", int(samples * more), int(stacks * more / 10) * 10, 0)
        (folder / "capture.jslb").write_bytes(encode(json.loads((folder / "capture.json").read_text())))
        print(f"{name}, mostly {shape}, with the same rows")
        for kind in ("json", "jslb"):
            cost = measure(f"{TOOLS}/jd2ff capture.{kind} -o out.{kind}.gz", folder)
            size = (folder / f"capture.{kind}").stat().st_size / 1e6
            print(f"  {size:4.0f} MB of {kind}: {cost.seconds:6.1f} s {cost.megabytes:5.0f} MB", flush=True)
