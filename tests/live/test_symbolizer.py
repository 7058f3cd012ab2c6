"""jdsym's files and lines beside llvm-symbolizer's, at random addresses in real programs."""

import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.live.recording import PROGRAMS, TOOLS, peer, run

ADDRESSES = 3000


def random_addresses(binary, count):
    text = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", binary))
    start, size = int(text[1], 16), int(text[2], 16)
    generator = random.Random(1)
    return "".join(f"{start + generator.randrange(size):#x}\n" for _ in range(count))


def answers(command, binary, addresses):
    """For each address, the lines of its answer: a function and a place for each frame."""
    arguments = [*command, "-a", "-f", "-i", "-e", binary]
    output = subprocess.run(arguments, input=addresses, capture_output=True, text=True, check=True).stdout
    return [answer.splitlines() for answer in re.split(r"^0x[0-9a-f]+\n", output, flags=re.MULTILINE)[1:]]


def places(command, binary, addresses):
    """For each address, the file and line of each frame."""
    return [[normalised(line) for line in lines[1::2]] for lines in answers(command, binary, addresses)]


def normalised(place):
    # Versions of LLVM differ on whether a relative build folder comes twice.
    return re.sub(r"^(\./.+/)\1", r"\1", place)


class Symbolizer(unittest.TestCase):
    def compare(self, binary):
        addresses = random_addresses(binary, ADDRESSES)
        ours = places([TOOLS / "jdsym"], binary, addresses)
        theirs = places(["llvm-symbolizer", "--output-style=GNU"], binary, addresses)
        rows = zip(addresses.split(), ours, theirs, strict=True)
        differences = [row for row in rows if row[1] != row[2]]
        self.assertLessEqual(len(differences), 0.005 * ADDRESSES, differences[:3])
        self.assertGreater(sum(len(frames) > 1 for frames in ours), 0.1 * ADDRESSES)

    def compare_build(self, *command):
        with tempfile.TemporaryDirectory(prefix="jd2ff-live-") as folder:
            run(*command, "-g", "-o", "program", folder=Path(folder))
            self.compare(Path(folder, "program"))

    def test_python(self):
        self.compare(peer("python-3.15") / "python")

    def test_libc(self):
        self.compare(Path(run("gcc", "-print-file-name=libc.so.6").strip()).resolve())

    def test_cxx_from_gcc(self):
        self.compare_build("g++", "-O2", PROGRAMS / "containers.cc")

    def test_cxx_from_clang(self):
        self.compare_build("clang++", "-O2", "-ffunction-sections", PROGRAMS / "containers.cc")

    def test_rust(self):
        self.compare_build("rustc", "-O", PROGRAMS / "containers.rs")
