"""Stacks of a cross-compiled program with its C library, saved under an emulator."""

import struct
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from tests.live import aarch64
from tests.live.recording import TOOLS, run
from tests.live.stacks import from_collapsed

OURS = "_start main nested variable_frame stages leaf send_signal on_signal use_library compare in_thread"
TRUTH = {
    "_start;main;nested;variable_frame;leaf": 1,
    "_start;main;nested;variable_frame": 1,
    "_start;main;stages": 6,
    "_start;main;stages;leaf": 1,
    "_start;main;send_signal;on_signal;leaf": 1,
    "_start;main;use_library;compare": 1,
    "thread_start;start_thread;in_thread;leaf": 1,
}


def count_signed(snapshots):
    words = (word for _, _, stack in snapshots for (word,) in struct.iter_unpack("<Q", stack))
    return sum(word >> 48 != 0 and 0 <= word % 2**48 - aarch64.BASE < 2**20 for word in words)


class Aarch64(unittest.TestCase):
    maxDiff = None

    def check(self, flags):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))
        snapshots = aarch64.take_snapshots(folder, flags)
        aarch64.write_recording(folder / "perf.data", snapshots)
        known = {*OURS.split(), "thread_start", "start_thread"}
        found = Counter()
        for stack, weight in from_collapsed(run(TOOLS / "jd2fold", "perf.data", folder=folder)).items():
            if "undescribed" not in stack:
                found[";".join(name for name in stack if name in known)] += weight
        self.assertEqual(dict(found), TRUTH)
        return snapshots

    def test_signed_return_addresses(self):
        self.assertGreater(count_signed(self.check(aarch64.SIGNED)), 20)

    def test_signed_leaves_with_the_b_key(self):
        self.assertGreater(count_signed(self.check("-mbranch-protection=pac-ret+leaf+b-key")), 20)

    def test_without_frame_pointers(self):
        self.check("-fomit-frame-pointer")
