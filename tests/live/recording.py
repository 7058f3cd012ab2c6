"""Finds programs, runs them, and records them with perf."""

import functools
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("JD2FF_BIN", ROOT / "build/bin"))
PROGRAMS = ROOT / "testdata/programs"
DUMP = "python.jit.dump"


def run(
    *command: str | Path, folder: Path | None = None, environment: Mapping[str, str] | None = None
) -> str:
    """The command's output. Raises, with its messages, if it fails."""
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, "DEBUGINFOD_URLS": "", **(environment or {})},
        capture_output=True,
        errors="replace",
        timeout=600,
    )
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


@functools.cache
def peer(environment: str) -> Path:
    """The folder of programs of one of .ci/peer's environments."""
    return Path(run(ROOT / ".ci/peer", environment).strip())


def record(folder: Path, options: str, *command: str | Path, event: str = "cpu-clock") -> int:
    """Leaves perf.data in the folder, with the process's dump as DUMP if it wrote one. Returns its pid."""
    perf = ["perf", "record", "-q", "-N", "-e", event, "-o", "perf.data", *options.split()]
    pid = int(run(*perf, "--", "sh", "-c", 'echo $$; exec "$@"', "sh", *command, folder=folder))
    for left_behind, name in ((f"jit-{pid}.dump", DUMP), (f"perf-{pid}.map", f"perf-{pid}.map")):
        if Path("/tmp", left_behind).exists():
            shutil.move(Path("/tmp", left_behind), folder / name)
    return pid


def record_tree(folder: Path, version: str, options: str, arguments: str, mode: str = "perf_jit") -> int:
    """Records call_tree.py. `mode` is the interpreter's -X option, or empty for none."""
    python = [str(peer(f"python-{version}") / "python"), "-I", *(["-X", mode] if mode else [])]
    return record(folder, options, *python, PROGRAMS / "call_tree.py", *arguments.split())


def perf_sample_count(folder: Path) -> int:
    return len(run("perf", "script", "-i", "perf.data", "-G", "-F", "tid", folder=folder).splitlines())
