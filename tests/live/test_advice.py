"""The usual recording mistakes each bring their own cure, and no other."""

from tests.live.case import LiveCase
from tests.live.recording import DUMP, record_tree
from tests.live.stacks import score_tree


class Advice(LiveCase):
    def assert_only_advice(self, code, cure):
        self.assertEqual(self.warnings.keys() - {"kernel-symbols-missing"}, {code})
        self.assertIn(cure, self.warnings[code])

    def test_the_default_stack_copy_is_too_small(self):
        record_tree(self.folder, "3.14", "-k 1 -F 499 --call-graph dwarf", "--seconds 1 --chain 16")
        stacks = self.fold(DUMP)
        self.assert_only_advice("stack-copy-too-small", "--call-graph dwarf,")
        self.assert_share(stacks, lambda stack: stack[1:2] == ("[truncated]",), at_least=0.8)
        cut = sum(weight for stack, weight in stacks.items() if "[truncated]" in stack)
        self.assertEqual(self.report["stacks"]["truncated"], cut)
        self.assertEqual(score_tree(stacks, levels=20)["wrong"], 0)

    def test_call_chains_need_frame_pointers(self):
        record_tree(self.folder, "3.13", "-k 1 -F 499 -g", "--seconds 1")
        self.fold(DUMP)
        self.assert_only_advice("no-frame-pointers", "--call-graph dwarf")

    def test_call_chains_stop_at_the_kernels_limit(self):
        record_tree(self.folder, "3.15", "-k 1 -F 499 -g", "--seconds 1 --depth 1 --chain 80")
        self.assert_share(self.fold(DUMP), lambda stack: "[truncated]" in stack, at_least=0.8)
        self.assert_only_advice("call-chain-too-deep", "dwarf")

    def test_python_frames_need_the_trampoline(self):
        record_tree(self.folder, "3.14", "-k 1 -F 499 --call-graph dwarf,32768", "--seconds 1", mode="")
        self.fold()
        self.assert_only_advice("python-frames-missing", "-X perf")
