"""Runs jdpy, Tachyon and py-spy in turns on one running program, and judges the stacks of each."""

import argparse
import contextlib
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tests.live.recording import PROGRAMS, TOOLS, peer
from tests.live.stacks import Stacks, chain_of, from_collapsed

SECONDS = 3
# CPU use is taken between these moments, which leaves out a profiler's start and its output.
WINDOW = (1.0, 2.8)
TOP_RATE = 1_000_000
PEER_FUNCTION = re.compile(r"(?:[\w.]+:)?([\w<>.]+)(?::-?\d+| \(.*\))")


def command_of(profiler: str, pid: int, rate: int) -> list[str]:
    """Each keeps all threads, running or not, which is Tachyon's default mode."""
    tachyon = f"{peer('python-3.15')}/python -m profiling.sampling attach --all-threads --no-gc --collapsed"
    commands = {
        "jdpy": f"{TOOLS}/jdpy record --idle --format collapsed --report report.json -p {pid}",
        "Tachyon": f"{tachyon} {pid}",
        "py-spy": f"{peer('py-spy')}/py-spy record --idle --threads --format raw -p {pid}",
    }
    return f"{commands[profiler]} -r {rate} -d {SECONDS} -o stacks".split()


def busy_stacks(text: str) -> Stacks:
    stacks: Stacks = Counter()
    for stack, weight in from_collapsed(text).items():
        if not any("threading.py" in frame for frame in stack):
            stacks[
                tuple(match[1] if (match := PEER_FUNCTION.fullmatch(frame)) else frame for frame in stack)
            ] += weight
    return stacks


def cpu_seconds(pid: int) -> float:
    counts = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in counts) / 1e9


def cpu_share(command: list[str], folder: Path) -> float:
    """Runs the command to its end."""
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as profiler:
        time.sleep(WINDOW[0])
        start, used = time.monotonic(), cpu_seconds(profiler.pid)
        time.sleep(WINDOW[1] - WINDOW[0])
        share = (cpu_seconds(profiler.pid) - used) / (time.monotonic() - start)
    if profiler.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return share


def share_taken(folder: Path) -> float:
    """Where jdpy lowers its rate, a sample weighs more than 1."""
    taken: int = json.loads((folder / "report.json").read_text())["samples"]
    return taken / from_collapsed((folder / "stacks").read_text()).total()


def measure(profiler: str, pid: int, rate: int, folder: Path) -> tuple[float, float, float]:
    """Microseconds of CPU a sample, samples a second, and the percentage of them that is wrong."""
    share = cpu_share(command_of(profiler, pid, rate), folder)
    stacks = busy_stacks((folder / "stacks").read_text())
    samples = stacks.total()
    taken = samples * share_taken(folder) if profiler == "jdpy" else samples
    wrong = sum(weight for stack, weight in stacks.items() if chain_of(stack) is None)
    if profiler == "jdpy" and wrong >= 0.001 * samples:
        sys.exit(f"{wrong} of jdpy's {samples} samples are wrong")
    return 1e6 * share * SECONDS / taken, taken / SECONDS, 100 * wrong / samples


@contextlib.contextmanager
def running(version: str, arguments: str) -> Iterator[int]:
    command = [str(peer(f"python-{version}") / "python"), str(PROGRAMS / "restless.py"), *arguments.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as target:
        try:
            assert target.stdout
            target.stdout.readline()
            yield target.pid
        finally:
            target.kill()


def compare(rival: str, version: str, arguments: str, rate: int, folder: Path, runs: int) -> None:
    results: dict[str, list[tuple[float, float, float]]] = {"jdpy": [], rival: []}
    with running(version, arguments) as pid:
        for _ in range(runs):
            for profiler, rows in results.items():
                rows.append(measure(profiler, pid, rate, folder))
    print(f"sampling CPython {version}, {arguments}, at {rate:,} Hz")
    medians = {
        name: [statistics.median(column) for column in zip(*rows, strict=True)]
        for name, rows in results.items()
    }
    for name, (cost, reached, wrong) in medians.items():
        print(
            f"  {name:8} {cost:7.1f} µs a sample {cost / medians['jdpy'][0]:5.1f}x {reached:9,.0f} Hz "
            f"{reached / medians['jdpy'][1]:5.2f}x {wrong:7.3f}% wrong",
            flush=True,
        )


def samplers(name: str, folder: Path, options: argparse.Namespace) -> None:
    """Tachyon reads only 3.15, and py-spy only up to 3.14."""
    for rival, version, arguments, rate in (
        ("Tachyon", "3.15", "steady", 1000),
        ("py-spy", "3.14", "steady", 1000),
        ("py-spy", "3.11", "steady", 1000),
        ("Tachyon", "3.15", "alternating", 1000),
        ("py-spy", "3.14", "alternating", 1000),
        ("Tachyon", "3.15", "steady --idle-threads 100", 1000),
        ("Tachyon", "3.15", "steady", TOP_RATE),
        ("Tachyon", "3.15", "alternating", TOP_RATE),
    ):
        compare(rival, version, arguments, rate, folder, options.runs)
