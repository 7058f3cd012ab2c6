"""Builds a release from its commit, and keeps what it wrote and accepted: remake.py COMMIT

It needs x86-64 and root, for a host name and pids that say nothing of this machine. CONTRIBUTING.md describes
the files.
"""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDING_FOLDER = Path("/tmp/jd2ff-fixtures")

# The short processes before perf make the program's pid 7. Its stack copies end well below its environment.
RECORD = """
cc -g -O0 -static -nostdlib -fno-stack-protector -Wl,--build-id app.c -o app
record() {
    env -i PATH=/usr/bin:/bin unshare --uts --pid --fork --mount-proc sh -ec '
        hostname fixture
        for pid in 3 4 5; do env true; done
        perf record -q -N -e cpu-clock:u -k 1 --buildid-mmap --no-bpf-event "$@" ./app
        exit' sh "$@"
}
record -c 50000000 --call-graph dwarf,8 -o copies.data
gzip -n copies.data
record -F 99 -g -o perf.data
for ending in gz zst; do jdpack --strict perf.data -o bundle.tar.$ending; done
jd2ff --strict perf.data
jd2fold --strict perf.data >stacks
jd2fold --strict profile.json.gz >profile-stacks
"""

# What a command needs besides the option that it tries.
CONVERTERS = ("jd2ff", "jd2fold", "jd2pprof", "jd2svg", "jdtop", "jdinfo")
COMMANDS = {
    **{tool: f"{tool} {{}} bundle.tar.gz -o out" for tool in CONVERTERS},
    "jdpack": "jdpack {} bundle.tar.gz -o out",
    "jdfix": "jdfix {} jit-7.dump -o out",
    "jdsym": "jdsym {} -e app 401000",
    "jdpy dump": "jdpy dump {} --core core",
    "jdpy record": "jdpy record {} -- true",
}
SPECIAL_COMMANDS = {
    "--each": "jd2ff {} --out-dir all bundle.tar.gz",
    "--out-dir": "jd2ff --each {} bundle.tar.gz",
    "--open": "mkfifo link; BROWSER=true jd2ff {} bundle.tar.gz -o out >link & "
    'read -r url <link; kill $!; wait; test -n "$url"',
    "--max-increase": "jdtop {} --base profile.json.gz bundle.tar.gz",
    "--exe": "jdsym {} 401000",
    "--request": "jdsym {} -e app",
    "jdpy dump --pid": "jdpy dump {}",
    "jdpy record --pid": "jdpy record {}",
}
VALUES = {
    **dict.fromkeys(("--jit-dir", "--symbol-dir", "--sysroot"), "empty"),
    **dict.fromkeys(("--jobs", "--limit", "--max-increase", "--min-resolved", "--rate"), "2"),
    **dict.fromkeys(("--only-pid", "--only-tid"), "7"),
    **dict.fromkeys(("--event", "--event-filter"), "cpu-clock"),
    **dict.fromkeys(("--exe", "--only-comm", "--title"), "app"),
    "--allow": "binary-missing",
    "--arch": "x86_64",
    "--base": "profile.json.gz",
    "--callers": "spin",
    "--clock-offset": "0",
    "--core": "core",
    "--duration": "5 unlimited",
    "--format": "firefox collapsed raw",
    "--jit-layout": "standard wide-tid",
    "--kallsyms": "kallsyms",
    "--out-dir": "all",
    "--output": "out",
    "--pid": "2147483647",
    "--report": "report.json",
    "--request": "request.json",
    "--time": "0,9",
    "--weight": "samples period",
}
OTHER_JOBS_SECTION = {"jdpy dump": "Record:", "jdpy record": "Dump:"}

# Each prints JSON.
REPORTS = {
    "bundle": "jd2ff bundle.tar.gz -o out --report -",
    "warnings": "jd2fold perf.data damaged.dump damaged.map -o out --report -",
    "each": "jd2ff --each bundle.tar.gz absent --out-dir all --report -",
    "jdinfo": "jdinfo --json --records perf.data jit-7.dump perf-7.map --symbol-dir .",
    "jdinfo-damage": "jdinfo --json perf.data cut.dump damaged.dump damaged.map absent",
    "jdinfo-copies": "jdinfo --json copies.data.gz --symbol-dir .",
    "jdinfo-ticks": "jdinfo --json perf.data ticks.dump stranger.dump --symbol-dir .",
    "jdtop": "jdtop --json bundle.tar.gz",
    "jdtop-base": "jdtop --json bundle.tar.gz --base profile.json.gz",
    "jdsym": "jdsym --json -afi -e app 401000",
    "jdpy": "jdpy dump --json --core core",
}
JSON_TYPES: dict[type, str] = {bool: "boolean", str: "string", int: "number", float: "number"}


def shell(script: str, folder: Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["sh", "-ec" if check else "-c", script],
        cwd=folder,
        check=check,
        text=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=None if check else subprocess.DEVNULL,
    )


def run_on_fixtures(command: str, release: Path) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        shell(f"'{release}/setup'", Path(folder))
        return shell(command, Path(folder), check=False)


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines))


def in_ticks(dump: bytes) -> bytes:
    """The dump of app.c with the flag for ticks, and a second load that is too late to be in nanoseconds."""
    load = bytearray(dump[40:])
    struct.pack_into("<Q", load, 8, struct.unpack_from("<Q", load, 8)[0] + 10**10)
    struct.pack_into("<QQQQ", load, 24, 0x10000100, 0x10000100, 16, 2)
    return dump[:32] + b"\1" + dump[33:] + load


def record(release: Path) -> None:
    RECORDING_FOLDER.mkdir()
    try:
        shutil.copy(HERE / "app.c", RECORDING_FOLDER)
        shell(RECORD, RECORDING_FOLDER)
        for name in (
            "bundle.tar.gz",
            "bundle.tar.zst",
            "profile.json.gz",
            "stacks",
            "profile-stacks",
            "copies.data.gz",
        ):
            shutil.copyfile(RECORDING_FOLDER / name, release / name)
        (release / "ticks.dump").write_bytes(in_ticks((RECORDING_FOLDER / "jit-7.dump").read_bytes()))
    finally:
        shutil.rmtree(RECORDING_FOLDER)


def option_commands(tool: str) -> Iterator[str]:
    """One for each spelling of each option in the tool's help, and for each of its keywords."""
    section = ""
    for line in shell(f"{tool} --help", HERE).stdout.splitlines():
        section = line if line.endswith(":") else section
        found = re.match(r" +(?:(-\w), )?(--[a-z-]+)( \S+)?", line)
        if not found or section == OTHER_JOBS_SECTION.get(tool):
            continue
        letter, name, takes_value = found.groups()
        command = SPECIAL_COMMANDS.get(f"{tool} {name}") or SPECIAL_COMMANDS.get(name) or COMMANDS[tool]
        for spelling in filter(None, (name, letter)):
            for value in VALUES[name].split() if takes_value else [""]:
                yield command.format(f"{spelling} {value}".strip())


def keep_options(release: Path, tools: list[str]) -> None:
    if {tool.split()[0] for tool in COMMANDS} != set(tools):
        sys.exit("COMMANDS does not list this release's tools")
    (release / "options").mkdir()
    for tool in COMMANDS:
        lines = [f"{run_on_fixtures(line, release).returncode} {line}" for line in option_commands(tool)]
        if refused := [line for line in lines if line.startswith("2 ")]:
            sys.exit(f"the release itself refuses {refused}")
        write_lines(release / "options" / tool.replace(" ", "-"), lines)


def fields_of(value: object, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from fields_of(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields_of(item, f"{path}[]")
    elif value is not None:
        yield f"{path} {JSON_TYPES[type(value)]}"


def keep_reports(release: Path) -> None:
    (release / "reports").mkdir()
    fields: set[str] = set()
    for name, command in REPORTS.items():
        text = run_on_fixtures(command, release).stdout
        (release / "reports" / f"{name}.json").write_text(text)
        fields.update(fields_of(json.loads(text), name))
    write_lines(release / "reports" / "commands", [f"{name} {command}" for name, command in REPORTS.items()])
    write_lines(release / "fields", sorted(fields))


def keep_library(release: Path, source: Path) -> None:
    library = source / "build/lib" / f"libsym.so.{release.name}"
    shutil.copy(source / "libsym/include/sym.h", release)
    symbols = shell(f"nm -D --defined-only {library}", source).stdout
    write_lines(release / "exports", [" ".join(pair) for pair in re.findall(r" T (\w+)@@?(\w+)", symbols)])
    soname = re.findall(r"SONAME +(\S+)", shell(f"objdump -p {library}", source).stdout)[0]
    write_lines(release / "soname", [soname])
    shell(f"cc -I '{release}' '{release}/client.c' {library} -o client; ln -s {library} {soname}", source)
    code = run_on_fixtures("objdump -d app", release).stdout
    address = re.findall(r"(\w+):.*call.*<spin>", code)[0]
    answers = run_on_fixtures(f"LD_LIBRARY_PATH={source} {source}/client {address}", release)
    answers.check_returncode()
    (release / "client.txt").write_text(f"{address}\n{answers.stdout}")


def keep_release(commit: str, source: Path) -> None:
    shell(
        f"git archive {commit} | tar x -C {source}; make -j{os.cpu_count()} -C {source} >&2",
        HERE.parent.parent,
    )
    os.environ["PATH"] = f"{source}/build/bin:{os.environ['PATH']}"
    os.environ.pop("DEBUGINFOD_URLS", None)
    release = HERE / shell("jd2ff --version", HERE).stdout.split()[1]
    release.mkdir()
    write_lines(release / "commit", [commit])
    shutil.copy(HERE / "setup", release)
    shutil.copy(HERE / "client.c", release)
    shutil.copy(source / "testdata/python/3.11.core.gz", release / "core.gz")
    record(release)
    keep_options(release, os.listdir(source / "build/bin"))
    keep_reports(release)
    keep_library(release, source)
    warnings = (source / "docs/report.md").read_text().partition("## Warnings")[2].partition("\n## ")[0]
    write_lines(release / "warnings", re.findall(r"^\| `([a-z-]+)` \|", warnings, re.MULTILINE))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        keep_release(shell(f"git rev-parse {sys.argv[1]}", HERE).stdout.strip(), Path(scratch))
