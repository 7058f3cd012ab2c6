"""Fresh recordings of Node give the call tree's true stacks."""

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, peer, perf_sample_count, record
from tests.live.stacks import score_tree

OWN_FRAMES = ("--interpreted-frames-native-stack", "--no-turbo-inlining", "--no-maglev-inlining")


class Node(LiveCase):
    def check(self, flag):
        node = peer("node") / "node"
        record(self.folder, "-k 1 -F 999 -g", node, flag, *OWN_FRAMES, PROGRAMS / "call_tree.js", "3")
        for stacks in (self.fold(), self.convert()):
            score = score_tree(stacks)
            self.assertEqual(stacks.total(), perf_sample_count(self.folder))
            self.assertGreaterEqual(score["complete"], 0.8 * stacks.total(), score)
            # A frame pointer skips the caller of a function that is sampled in its prologue.
            self.assertLessEqual(score["wrong"], 0.005 * stacks.total(), score)

    def test_node_with_a_dump(self):
        self.check("--perf-prof")

    def test_node_with_a_map(self):
        self.check("--perf-basic-prof")
