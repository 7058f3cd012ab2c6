"""jdsym's frames against llvm-symbolizer's, at every address of an optimised program's functions."""

import json
import tempfile
import unittest
from pathlib import Path

from tests.live.recording import ROOT, TOOLS, run


class Jdsym(unittest.TestCase):
    def test_agrees_with_llvm_symbolizer(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))
        sources = [ROOT / "formats/base" / name for name in ("text.c", "json.c", "arena.c")]
        flags = ["-O2", "-g", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}"]
        flags += run("pkg-config", "--cflags", "libcjson").split()
        run("cc", *flags, *sources, "-o", "lib.so", folder=folder)
        symbols = [line.split() for line in run("nm", "-S", "lib.so", folder=folder).splitlines()]
        functions = [
            (int(row[0], 16), int(row[1], 16)) for row in symbols if len(row) == 4 and row[2] in "Tt"
        ]
        addresses = [hex(start + offset) for start, size in functions for offset in range(size)]

        ours = run(TOOLS / "jdsym", "--json", "-e", "lib.so", *addresses, folder=folder).splitlines()
        theirs = run(
            "llvm-symbolizer",
            "--output-style=JSON",
            "-e",
            "lib.so",
            *addresses,
            folder=folder,
        )
        expected = [
            [
                (frame["FunctionName"], Path(frame["FileName"]).name, frame["Line"])
                for frame in answer["Symbol"]
            ]
            for answer in json.loads(theirs)
        ]
        self.assertGreater(max(map(len, expected)), 2)
        for address, line, frames in zip(addresses, ours, expected, strict=True):
            actual = [
                (
                    frame.get("function"),
                    Path(frame.get("file", "")).name,
                    frame.get("line", 0),
                )
                for frame in json.loads(line)["frames"]
            ]
            self.assertEqual(actual, frames, address)
