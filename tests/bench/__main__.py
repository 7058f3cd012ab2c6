"""Records each workload, converts it with jd2ff and samply in turns, and prints the medians."""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.live.recording import DUMP, TOOLS, peer, perf_sample_count, record_tree
from tests.live.stacks import from_firefox, score_tree


@dataclass(frozen=True)
class Workload:
    name: str
    python: str
    perf_options: str
    tree_options: str
    levels: int


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


WORKLOADS = [
    Workload("dwarf", "3.14", "-k 1 -F 5000 --call-graph dwarf,16384", "--seconds 6", 4),
    Workload("call-chains", "3.15", "-k 1 -F 20000 -g", "--seconds 15 --depth 6 --chain 4", 10),
]


def measure(command: list[str], folder: Path) -> Cost:
    """GNU time starts the tool, because a child of this process would inherit its peak memory."""
    start = time.perf_counter()
    timed = ["time", "-f", "%M", "-o", "peak.txt", *command]
    done = subprocess.run(timed, cwd=folder, capture_output=True, errors="replace")
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return Cost(seconds, int((folder / "peak.txt").read_text()) * 1024 / 1e6)


def median_costs(commands: list[list[str]], folder: Path, runs: int) -> list[Cost]:
    """The first turn warms the page cache and does not count."""
    turns = [[measure(command, folder) for command in commands] for _ in range(runs + 1)][1:]
    return [
        Cost(statistics.median(c.seconds for c in costs), statistics.median(c.megabytes for c in costs))
        for costs in zip(*turns, strict=True)
    ]


def check_outputs(workload: Workload, folder: Path) -> int:
    """Returns the number of samples."""
    samples = perf_sample_count(folder)
    score = score_tree(from_firefox(folder / "profile.json.gz"), workload.levels)
    if score.total() != samples or score["wrong"] or score["complete"] < 0.9 * samples:
        sys.exit(f"jd2ff's profile of {samples} samples is wrong: {dict(score)}")
    threads = json.loads(gzip.decompress((folder / "samply.json.gz").read_bytes()))["threads"]
    if sum(thread["samples"]["length"] for thread in threads) < 0.99 * samples:
        sys.exit("samply dropped samples, so the times cannot be compared")
    return samples


def compare(workload: Workload, folder: Path, runs: int) -> None:
    pid = record_tree(folder, workload.python, workload.perf_options, workload.tree_options)
    (folder / DUMP).rename(folder / f"jit-{pid}.dump")  # both tools look for it beside the recording
    os.sync()
    jd2ff = [str(TOOLS / "jd2ff"), "perf.data"]
    samply = [str(peer("samply") / "samply"), "import", "--save-only", "-o", "samply.json.gz", "perf.data"]
    ours, theirs = median_costs([jd2ff, samply], folder, runs)
    samples = check_outputs(workload, folder)
    print(f"{workload.name}: {(folder / 'perf.data').stat().st_size / 1e6:.0f} MB, {samples:,} samples")
    print(f"  jd2ff   {ours.seconds:7.3f} s {ours.megabytes:5.0f} MB")
    print(f"  samply  {theirs.seconds:7.3f} s {theirs.megabytes:5.0f} MB")
    print(f"  jd2ff is {theirs.seconds / ours.seconds:.1f} times as fast", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=[workload.name for workload in WORKLOADS])
    options = parser.parse_args()
    for workload in WORKLOADS:
        if options.only in (None, workload.name):
            with tempfile.TemporaryDirectory(prefix="jd2ff-bench-") as folder:
                compare(workload, Path(folder), options.runs)


if __name__ == "__main__":
    main()
