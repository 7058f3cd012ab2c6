"""Times shell commands in turns, and prints their medians and ratios."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

# A command that takes longer is run once, and not warmed up.
SLOW_SECONDS = 5


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def require(is_right: bool, complaint: str) -> None:
    if not is_right:
        sys.exit(complaint)


def measure(command: str, folder: Path) -> Cost:
    """GNU time starts the command, because a child of this process would inherit its peak memory."""
    os.sync()  # or the disk would still be busy with the last command's output
    start = time.perf_counter()
    timed = ["time", "-f", "%M", "-o", "peak.txt", "sh", "-c", command]
    environment = {**os.environ, "HOME": str(folder), "DEBUGINFOD_URLS": ""}
    done = subprocess.run(timed, cwd=folder, env=environment, capture_output=True, errors="replace")
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Cost(seconds, int((folder / "peak.txt").read_text()) * 1024 / 1e6)


def compare(title: str, commands: dict[str, str], folder: Path, runs: int) -> None:
    """Ratios are to the first command. The first turn warms the page cache, and does not count."""
    warm_ups = {name: measure(command, folder) for name, command in commands.items()}
    costs = {name: [cost] if cost.seconds > SLOW_SECONDS else [] for name, cost in warm_ups.items()}
    for _ in range(runs):
        for name, command in commands.items():
            if warm_ups[name].seconds <= SLOW_SECONDS:
                costs[name].append(measure(command, folder))
    print(title)
    seconds = {name: statistics.median(cost.seconds for cost in costs[name]) for name in commands}
    ours = next(iter(seconds.values()))
    for name in commands:
        megabytes = statistics.median(cost.megabytes for cost in costs[name])
        print(
            f"  {name:16} {seconds[name]:8.3f} s {megabytes:6.0f} MB {seconds[name] / ours:7.1f}x", flush=True
        )
