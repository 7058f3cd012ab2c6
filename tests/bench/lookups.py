"""Times jdsym beside LLVM's tools."""

import argparse
from pathlib import Path

from tests.bench.timing import compare, require
from tests.live.lookups import FLAGS, LLVM, agreement, gsymutil, places, vmlinux, write_addresses
from tests.live.recording import PROGRAMS, TOOLS, peer, run

LOOKUPS = 100_000


def lookups(name: str, folder: Path, options: argparse.Namespace) -> None:
    run("g++", "-O2", "-g", PROGRAMS / "containers.cc", "-o", folder / "c++")
    run("rustc", "-O", "-g", PROGRAMS / "containers.rs", "-o", folder / "rust")
    python = (peer("python-3.15") / "python").resolve()
    libc = Path(run("gcc", "-print-file-name=libc.so.6").strip()).resolve()
    for binary in (python, libc, folder / "c++", folder / "rust"):
        write_addresses(binary, folder / "in", LOOKUPS)
        commands = {
            "jdsym": f"{TOOLS}/jdsym {FLAGS} -e {binary} <in >ours",
            "llvm-symbolizer": f"{LLVM} -e {binary} <in >theirs",
        }
        compare(f"{name}: {LOOKUPS:,} addresses in {binary.name}", commands, folder, options.runs)
        ours, theirs = ((folder / output).read_text().count("\n") for output in ("ours", "theirs"))
        require(abs(ours - theirs) <= 0.005 * theirs, f"jdsym gave {ours} lines, and its peer {theirs}")


def kernel_index(name: str, folder: Path, options: argparse.Namespace) -> None:
    kernel = vmlinux()
    if not kernel:
        print(f"{name}: skipped, since there is no vmlinux in /usr/lib/debug/boot")
        return
    commands = {
        "jdsym": f"{TOOLS}/jdsym --index -e {kernel} -o ours.gsym",
        "llvm-gsymutil": f"{gsymutil()} --quiet --convert {kernel} -o llvm.gsym",
    }
    compare(f"{name}: indexing {kernel.name}", commands, folder, options.runs)
    sizes = [(folder / f"{maker}.gsym").stat().st_size / 1e6 for maker in ("ours", "llvm")]
    print(f"  our index has {sizes[0]:.1f} MB, and LLVM's {sizes[1]:.1f} MB")
    addresses = write_addresses(kernel, folder / "in", LOOKUPS)
    commands = {
        "jdsym, index": f"{TOOLS}/jdsym {FLAGS} -e ours.gsym <in >ours",
        "jdsym, DWARF": f"{TOOLS}/jdsym {FLAGS} -e {kernel} <in >direct",
        "llvm-symbolizer": f"{LLVM} -e {kernel} <in >theirs",
    }
    compare(f"{name}: {LOOKUPS:,} addresses", commands, folder, options.runs)
    ours, theirs = (places((folder / output).read_text()) for output in ("ours", "theirs"))
    share = agreement(kernel, addresses, ours, theirs)
    print(f"  the index agrees with llvm-symbolizer at {share:.3%} of the addresses in functions")
    require(share >= 0.995, "that is too few")
