"""Reads 500 MB of the text of `perf script`, beside an awk script that does the same."""

import argparse
import sys
from pathlib import Path

from tests.bench.timing import compare
from tests.live.recording import PROGRAMS, TOOLS, peer, record, run
from tests.live.stacks import from_collapsed

TEXT_BYTES = 500_000_000


def script_text(name: str, folder: Path, options: argparse.Namespace) -> None:
    record(folder, "-F 15000 -g", peer("python-3.15") / "python", PROGRAMS / "library_job.py", "5")
    run("sh", "-c", "perf script --no-inline >part.txt", folder=folder)
    part = (folder / "part.txt").read_bytes()
    copies = max(1, round(TEXT_BYTES / len(part)))
    (folder / "text").write_bytes(part * copies)
    commands = {
        "jd2fold": f"{TOOLS}/jd2fold --weight period text >ours",
        "awk": f"awk -f {Path(__file__).with_name('collapse.awk')} text >theirs",
    }
    compare(
        f"{name}: {len(part) * copies / 1e6:.0f} MB, one recording {copies} times",
        commands,
        folder,
        options.runs,
    )
    ours, theirs = (from_collapsed((folder / output).read_text()) for output in ("ours", "theirs"))
    if ours.total() != theirs.total() or (ours & theirs).total() < 0.99 * ours.total():
        sys.exit("the stacks differ from awk's")
