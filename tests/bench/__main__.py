"""Records each workload, converts it with our tools and their peers, and checks the outputs."""

import argparse
import functools
import gzip
import json
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from tests.bench.captures import large_captures, slab_captures
from tests.bench.families import foreign_maps, fork_chain, grow, shared_dump
from tests.bench.lookups import kernel_index, lookups
from tests.bench.recorders import recorders
from tests.bench.samplers import samplers
from tests.bench.texts import script_text
from tests.bench.timing import compare, require
from tests.live.recording import DUMP, PROGRAMS, TOOLS, peer, perf_sample_count, record, record_tree, run
from tests.live.stacks import Stacks, from_collapsed, from_firefox, score_tree, verdict

JD2FF = f"{TOOLS}/jd2ff"
# The least that a collapse script does: join each sample's lines, and count equal ones.
COLLAPSE = """awk 'NF == 0 { n[s]++; s = ""; next } { s = $2 ";" s } END { for (s in n) print s, n[s] }'"""
PERF_PIPELINE = (
    "perf inject --jit -i perf.data -o injected.data && "
    f"perf script -i injected.data --no-inline -F ip,sym | {COLLAPSE} >perf.folded"
)
STORED_FILES = 20_000


def samply_import() -> str:
    return f"{peer('samply')}/samply import --save-only -o samply.json.gz perf.data"


def samples_kept_by_samply(folder: Path) -> int:
    threads = json.loads(gzip.decompress((folder / "samply.json.gz").read_bytes()))["threads"]
    return sum(thread["samples"]["length"] for thread in threads)


def compare_converters(name: str, folder: Path, pid: int, options: argparse.Namespace) -> int:
    """Returns the number of samples."""
    dump = Path(f"/tmp/jit-{pid}.dump")  # where the recording says it is, which perf inject needs
    if (folder / DUMP).exists():
        dump.write_bytes((folder / DUMP).read_bytes())
    commands = {
        "warm cache": f"{JD2FF} --symbol-cache warm perf.data -o warm.json.gz",
        "cold cache": f"rm -rf cold; {JD2FF} --symbol-cache cold perf.data -o cold.json.gz",
        "no cache": f"{JD2FF} perf.data",
        "samply": samply_import(),
        "reading": "cat perf.data >/dev/null",
    }
    if not options.no_perf:
        commands["perf pipeline"] = PERF_PIPELINE
    samples = perf_sample_count(folder)
    title = f"{name}: {(folder / 'perf.data').stat().st_size / 1e6:.0f} MB, {samples:,} samples"
    try:
        compare(title, commands, folder, options.runs)
    finally:
        for made in (dump, *Path("/tmp").glob(f"jitted-{pid}-*.so")):
            made.unlink(missing_ok=True)
    profiles = {(folder / f"{cache}.json.gz").read_bytes() for cache in ("warm", "cold", "profile")}
    require(len(profiles) == 1, "the cache changed the profile")
    if (kept := samples_kept_by_samply(folder)) < 0.99 * samples:
        print(f"  samply kept only {kept:,} samples")
    return samples


def check_tree(stacks: Stacks, samples: int, levels: int) -> None:
    score = score_tree(stacks, levels)
    # A large tree spends a third of its time outside itself, in being compiled.
    is_whole = score["complete"] >= max(0.5 * samples, 0.9 * (samples - score["outside"]))
    is_right = score.total() == samples and not score["wrong"] and is_whole
    wrong = [stack for stack in stacks if verdict(stack, levels) == "wrong"]
    require(is_right, f"jd2ff's profile of {samples} samples is wrong: {dict(score)} {wrong[:3]}")


def reference_tree(
    version: str, perf: str, shape: str, name: str, folder: Path, options: argparse.Namespace
) -> None:
    """That program always warms up, and comes with its own judge."""
    python = [str(peer(f"python-{version}") / "python"), "-X", "perf_jit"]
    arguments = shape.replace("--warm-up", "").split()
    pid = record(folder, f"-k 1 {perf}", *python, options.reference / "workloads/tree.py", *arguments)
    samples = compare_converters(name, folder, pid, options)
    stacks = folder / "stacks"
    run(TOOLS / "jd2fold", folder / "profile.json.gz", "-o", stacks)
    score = run(options.reference / "tools/score-stacks", "--min-complete", "50", "--max-wrong", "0", stacks)
    require(score.startswith(f"{samples} samples"), f"of {samples} samples, jd2ff kept {score}")
    print(f"  {score}", end="")


def tree(
    version: str, perf: str, shape: str, levels: int, name: str, folder: Path, options: argparse.Namespace
) -> None:
    if options.reference:
        reference_tree(version, perf, shape, name, folder, options)
        return
    pid = record_tree(folder, version, f"-k 1 {perf}", shape)
    samples = compare_converters(name, folder, pid, options)
    check_tree(from_firefox(folder / "profile.json.gz"), samples, levels)
    if name == "call-chains":
        commands = {"jd2ff": f"{JD2FF} samply.json.gz -o named.json.gz", "gzip -d": "gzip -t samply.json.gz"}
        compare("samply's capture of that", commands, folder, options.runs)
        named = from_collapsed(run(TOOLS / "jd2fold", folder / "named.json.gz"))
        check_tree(named, samples_kept_by_samply(folder), levels)


def check_share(folder: Path, samples: int, function: str) -> None:
    stacks = from_firefox(folder / "profile.json.gz")
    named = sum(weight for stack, weight in stacks.items() if function in stack)
    require(stacks.total() == samples and named >= 0.8 * samples, f"only {named} samples are in {function}")


def record_library_job(folder: Path, perf: str) -> int:
    command = [str(peer("python-3.14") / "python"), "-X", "perf_jit", str(PROGRAMS / "library_job.py"), "4"]
    return record(folder, f"-k 1 -F 999 --call-graph dwarf,65528 {perf}", *command)


def library_job(name: str, folder: Path, options: argparse.Namespace) -> None:
    check_share(folder, compare_converters(name, folder, record_library_job(folder, ""), options), "analyse")


def compressed_job(name: str, folder: Path, options: argparse.Namespace) -> None:
    """perf cannot write a recording out decompressed, so the plain file is of another run of the same job."""
    plain = folder / "plain"
    plain.mkdir()
    record_library_job(plain, "")
    record_library_job(folder, "-z")
    commands = {
        "plain": f"{JD2FF} plain/{DUMP} plain/perf.data -o plain/profile.json.gz",
        "compressed": f"{JD2FF} {DUMP} perf.data",
    }
    samples = {place: perf_sample_count(place) for place in (plain, folder)}
    size = (folder / "perf.data").stat().st_size / 1e6
    title = f"{name}: {size:.0f} MB, {samples[folder]:,} samples against {samples[plain]:,}"
    compare(title, commands, folder, options.runs)
    for place, count in samples.items():
        check_share(place, count, "analyse")


def compiler(name: str, folder: Path, options: argparse.Namespace) -> None:
    """clang is a large C++ program that is at hand; Debian ships it with symbols but without DWARF."""
    source = PROGRAMS / "containers.cc"
    loop = f"for i in 1 2 3; do clang++ -O2 -c {source} -o object; done"
    pid = record(folder, "-k 1 -F 1999 --call-graph dwarf,32768", "sh", "-c", loop)
    check_share(folder, compare_converters(name, folder, pid, options), "main")


def linker(name: str, folder: Path, options: argparse.Namespace) -> None:
    """gold is a large C++ program whose DWARF Debian ships: 25 MB of entries, compressed."""
    run("g++", "-c", PROGRAMS / "containers.cc", "-o", folder / "object.o")
    link = "g++ -fuse-ld=gold -static -Wl,--icf=all,--gc-sections object.o -o program"
    pid = record(
        folder, "-k 1 -F 1999 --call-graph dwarf,16384", "sh", "-c", f"for i in $(seq 15); do {link}; done"
    )
    check_share(folder, compare_converters(name, folder, pid, options), "gold::Workqueue::process(int)")
    tables = json.loads(gzip.decompress((folder / "profile.json.gz").read_bytes()))["shared"]
    inlined = sum(map(bool, tables["frameTable"]["inlineDepth"]))
    require(inlined > tables["frameTable"]["length"] / 4, f"only {inlined} frames are inlined ones")


def symbol_folder(name: str, folder: Path, options: argparse.Namespace) -> None:
    """--each indexes a folder once, so twenty captures should take under five times as long as one."""
    source = "int main(void) { for (volatile int i = 0; i < 100000000; i++); }"
    (folder / "spin.c").write_text(source)
    run("cc", "-Wl,--build-id", folder / "spin.c", "-o", folder / "spin")
    record(folder, "-g", str(folder / "spin"))
    program = (folder / "spin").read_bytes()
    build_id = bytes.fromhex(re.findall(r"Build ID: (\w+)", run("readelf", "-n", folder / "spin"))[0])
    for number in range(STORED_FILES):
        other = folder / f"store/{number // 100}/lib{number}.so"
        other.parent.mkdir(parents=True, exist_ok=True)
        other.write_bytes(program.replace(build_id, random.Random(number).randbytes(len(build_id))))
    (folder / "spin").rename(folder / "store/renamed")
    for number in range(20):
        (folder / f"{number}.capture").hardlink_to(folder / "perf.data")
    each = f"{JD2FF} --symbol-dir store --out-dir out --each"
    commands = {"one capture": f"{each} 0.capture", "twenty": f"{each} *.capture"}
    compare(f"{name}: {STORED_FILES:,} binaries", commands, folder, options.runs)
    stacks = from_firefox(folder / "out/9.capture.json.gz")
    require(any("main" in stack for stack in stacks), "the program was not found in the folder")


def growth(shapes: tuple[tuple[str, str], ...], name: str, folder: Path, options: argparse.Namespace) -> None:
    """Times jd2ff alone. Each shape is the options of perf and the arguments of call_tree.py."""
    for perf, shape in shapes:
        record_tree(folder, "3.15", f"-k 1 {perf}", shape)
        size = sum(path.stat().st_size for path in (folder / "perf.data", folder / DUMP))
        samples = perf_sample_count(folder)
        title = f"{name}, {shape}: {size / 1e6:.0f} MB, {samples:,} samples"
        compare(title, {"jd2ff": f"{JD2FF} perf.data"}, folder, options.runs)
        kept = from_firefox(folder / "profile.json.gz").total()
        require(kept == samples, f"jd2ff kept {kept} of {samples} samples")
        (folder / "perf.data").unlink()


def tenfold(perf: str, small: str, large: str) -> Callable[[str, Path, argparse.Namespace], None]:
    return functools.partial(growth, ((perf, small), (perf, large)))


WORKLOADS: dict[str, Callable[[str, Path, argparse.Namespace], None]] = {
    "dwarf": functools.partial(tree, "3.14", "-F 5000 --call-graph dwarf,16384", "--seconds 6", 4),
    "call-chains": functools.partial(tree, "3.15", "-F 20000 -g", "--seconds 15 --depth 6 --chain 4", 10),
    "many-functions": functools.partial(tree, "3.15", "-F 5000 -g", "--warm-up --depth 9", 9),
    "library-job": library_job,
    "library-job-z": compressed_job,
    "compiler": compiler,
    "linker": linker,
    "lookups": lookups,
    "vmlinux": kernel_index,
    "symbol-folder": symbol_folder,
    "large-captures": large_captures,
    "slabs": slab_captures,
    "script-text": script_text,
    "samplers": samplers,
    "recorders": recorders,
    "more-samples": tenfold("-F 20000 -g", "--seconds 1", "--seconds 10"),
    "more-processes": tenfold("-F 2000 -g", "--seconds 0.02 --forks 20", "--seconds 0.02 --forks 200"),
    "more-functions": tenfold("-F 5000 -g", "--fanout 10 --depth 3", "--fanout 10 --depth 4"),
    "more-foreign-maps": functools.partial(grow, foreign_maps),
    "more-dump-writers": functools.partial(grow, shared_dump),
    "more-generations": functools.partial(grow, fork_chain),
    "huge": functools.partial(growth, (("-F 4000 -m 4096 --call-graph dwarf,65528", "--seconds 21"),)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--no-perf", action="store_true", help="leave out the perf pipeline, which is slow")
    parser.add_argument(
        "--reference",
        type=lambda path: Path(path).resolve(),
        metavar="DIR",
        help="record DIR/workloads/tree.py, not call_tree.py, and judge it with DIR/tools/score-stacks",
    )
    options = parser.parse_args()
    for name in options.only:
        with tempfile.TemporaryDirectory(prefix="jd2ff-bench-") as folder:
            WORKLOADS[name](name, Path(folder), options)


if __name__ == "__main__":
    main()
