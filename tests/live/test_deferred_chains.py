"""Call chains that the kernel defers are joined to their samples."""

import os
import re
from unittest import mock

from tests.live.case import LiveCase
from tests.live.recording import DUMP, PROGRAMS, peer, record_tree, run
from tests.live.stacks import score_tree

DEFERRED_MARKER = (-640).to_bytes(8, "little", signed=True)


class DeferredChains(LiveCase):
    def test_deferred_chains_give_the_true_stacks(self):
        system = os.uname()
        version = tuple(map(int, re.findall(r"\d+", system.release)[:2]))
        if version < (6, 19) or system.machine != "x86_64":
            self.skipTest("deferred call chains need Linux 6.19 on x86-64")
        library = self.folder / "defer_chains.so"
        run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", PROGRAMS / "defer_chains.c", "-o", library)
        peer("python-3.15")
        # With -B, perf does not read its own file, whose new records an old one would reject.
        with mock.patch.dict(os.environ, LD_PRELOAD=str(library)):
            record_tree(self.folder, "3.15", "-k 1 -F 499 -g -B", "--seconds 2")
        stacks = self.fold(DUMP)
        deferred = (self.folder / "perf.data").read_bytes().count(DEFERRED_MARKER)
        self.assertGreater(deferred, 0.9 * stacks.total())
        score = score_tree(stacks)
        self.assertEqual(score["wrong"], 0, score)
        self.assertGreaterEqual(score["complete"], 0.85 * stacks.total(), score)
        self.assertNotIn("deferred-chains-missing", self.warnings)
