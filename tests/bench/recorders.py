"""Records one job with jdrec and with perf, and compares their bytes, their CPU and the job's slowdown."""

import argparse
import json
import os
import resource
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.live.recording import PROGRAMS, TOOLS, peer, run

RECORDERS = {
    "jdrec": f"{TOOLS}/jdrec -q -o perf.data --",
    "perf": "perf record -q -N --no-bpf-event -e cpu-clock -k 1 -F 999 "
    "--call-graph dwarf,65528 -o perf.data --",
}
ROUNDS = 70


@dataclass(frozen=True)
class Turn:
    job_seconds: float
    recorder_seconds: float


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def take_turn(recorder: str, job: list[str], folder: Path) -> Turn:
    """The recorder's CPU is that of the whole command, less what the shell inside it counts for the job."""
    (folder / "perf.data").unlink(missing_ok=True)
    os.sync()
    timed = 'TIMEFORMAT="%R %U %S"; { time "$@" 2>&1; } 2>times'
    before = children_seconds()
    run(*recorder.split(), "bash", "-c", timed, "bash", *job, folder=folder)
    total = children_seconds() - before
    wall, user, system = map(float, (folder / "times").read_text().split())
    return Turn(wall, total - user - system)


def recorders(name: str, folder: Path, options: argparse.Namespace) -> None:
    job = [str(peer("python-3.13") / "python"), "-X", "perf"]
    if options.reference:
        job += [str(options.reference / "workloads/stdlib_job.py"), str(ROUNDS)]
    else:
        work = "for _ in range(20): library_job.analyse(inspect.getsource(inspect))"
        job += ["-B", "-c", f"import inspect, sys; sys.path[0] = '{PROGRAMS}'; import library_job\n{work}"]
    rows: dict[str, list[tuple[float, ...]]] = {recorder: [] for recorder in RECORDERS}
    for _ in range(options.runs):
        maps = set(Path("/tmp").glob("perf-*.map"))
        alone = take_turn("", job, folder)
        for recorder, command in RECORDERS.items():
            turn = take_turn(command, job, folder)
            run(TOOLS / "jd2fold", "-o", "stacks", "--report", "report.json", folder=folder)
            report = json.loads((folder / "report.json").read_text())
            samples, size = report["samples"], (folder / "perf.data").stat().st_size
            cut = 100 * report["stacks"]["truncated"] / samples
            slowdown = turn.job_seconds / alone.job_seconds
            rows[recorder].append(
                (size / samples, 1e6 * turn.recorder_seconds / samples, slowdown, cut, report["lost"])
            )
        for made in set(Path("/tmp").glob("perf-*.map")) - maps:
            made.unlink()
    print(f"{name}: a job of {alone.job_seconds:.1f} s at 999 Hz")
    medians = {}
    for recorder, turns in rows.items():
        size, cost, slowdown, cut, _ = medians[recorder] = [*map(statistics.median, zip(*turns, strict=True))]
        print(
            f"  {recorder:6} {size:7.0f} bytes and {cost:5.1f} us a sample, job {slowdown:.2f}x as long, "
            f"{cut:.1f}% cut, at most {max(turn[-1] for turn in turns):.0f} lost"
        )
    ours, theirs = medians.values()
    print(f"  perf takes {theirs[0] / ours[0]:.0f}x the bytes and {theirs[1] / ours[1]:.1f}x the CPU")
    if ours[3] > theirs[3] + 2:
        sys.exit("jdrec cut more stacks than perf")
