"""Asks symbolizers about random addresses, and compares their answers."""

import bisect
import random
import re
from pathlib import Path

from tests.live.recording import run

FLAGS = "-a -f -i"
LLVM = f"llvm-symbolizer --output-style=GNU --no-demangle {FLAGS}"

Places = list[list[tuple[str, str]]]


def gsymutil() -> Path:
    return max(Path("/usr/lib").glob("llvm-*/bin/llvm-gsymutil"))


def vmlinux() -> Path | None:
    return max(Path("/usr/lib/debug/boot").glob("vmlinux-*"), default=None)


def write_addresses(binary: Path, output: Path, count: int) -> list[int]:
    text = re.findall(r" \.text +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", binary))[0]
    start, size = (int(field, 16) for field in text)
    generator = random.Random(1)
    addresses = [start + generator.randrange(size) for _ in range(count)]
    output.write_text("".join(f"{address:#x}\n" for address in addresses))
    return addresses


def places(output: str) -> Places:
    """Each address's frames, as name and FILE:LINE. The outermost has no name, since it may have several."""
    answers = []
    for answer in re.split(r"^0x[0-9a-f]+\n", output, flags=re.MULTILINE)[1:]:
        lines = re.sub(r" \(discriminator \d+\)", "", answer).splitlines()
        answers.append(list(zip([*lines[:-2:2], ""], lines[1::2], strict=True)))
    return answers


def gsymutil_places(output: str) -> Places:
    answers = []
    for answer in re.split(r"^0x[0-9a-f]+: ", output, flags=re.MULTILINE)[1:]:
        frames = re.findall(r"(\S+)(?: \+ \d+)? @ (\S+)", answer) or [("", "??:0")]
        answers.append([*frames[:-1], ("", frames[-1][1])])
    return answers


def agreement(binary: Path, addresses: list[int], ours: Places, truth: Places) -> float:
    """Over the addresses that lie in a function. LLVM also gives lines to the padding between them."""
    rows = re.findall(r"^(\w+) (\w+) [tTwW] ", run("nm", "-S", binary), flags=re.MULTILINE)
    functions = sorted((int(start, 16), int(start, 16) + int(size, 16)) for start, size in rows)
    verdicts = [
        one == other
        for address, one, other in zip(addresses, ours, truth, strict=True)
        if address < functions[bisect.bisect_right(functions, (address, 1 << 64)) - 1][1]
    ]
    return sum(verdicts) / len(verdicts)
