"""Following the advice on cut stacks makes them whole, or ends at a message that says that nothing will."""

import platform

from tests.live.advice import command_in
from tests.live.following import RECORD, AdviceCase, follows, part_of
from tests.live.test_derived_rules import without_capstone

LARGEST_COPY = "--call-graph dwarf,65528"
CODES = {"stack-copy-too-small", "call-chain-too-deep", "no-frame-pointers", "unwind-failed"}


class StackAdvice(AdviceCase):
    def record_deep(self, call_graph, depth):
        self.shell(f"{RECORD} -F 499 {call_graph} ./deep {depth}")

    def run_command_of(self, message):
        self.shell(part_of(message, "with: (perf record .*)"))

    def assert_whole(self, depth):
        stacks = self.stacks()
        self.assertEqual(self.warnings.keys() & CODES, set())
        # A leaf without a frame pointer hides its caller from -g.
        self.assert_share(stacks, lambda stack: "main" in stack and stack.count("descend") >= depth - 1, 0.8)

    def require_x86_64(self):
        if platform.machine() != "x86_64":
            self.skipTest("this needs x86-64")

    @follows(LARGEST_COPY)
    def test_a_larger_copy(self):
        self.build_deep(frame_size=500)
        self.record_deep("--call-graph dwarf", 60)
        self.run_command_of(self.problem("stack-copy-too-small"))
        self.assert_whole(60)

    @follows("perf record -k 1 %s COMMAND")
    def test_a_recording_that_lost_its_command(self):
        self.build_deep(frame_size=500)
        self.record_deep("--call-graph dwarf", 60)
        self.shell("truncate -s 200000 perf.data")
        message = self.problem("stack-copy-too-small")
        self.run_command_of(
            message.replace("COMMAND", RECORD.removeprefix("perf record") + " -F 499 ./deep 60")
        )
        self.assert_whole(60)

    @follows("--call-graph fp")
    def test_few_large_frames_need_frame_pointers(self):
        self.build_deep(frame_size=1000)
        self.record_deep(LARGEST_COPY, 100)
        self.run_command_of(self.problem("stack-copy-too-small"))
        self.assert_whole(100)

    def test_many_small_frames_need_a_copy(self):
        self.build_deep()
        self.record_deep("-g", 500)
        self.run_command_of(self.problem("call-chain-too-deep"))
        self.assert_whole(500)

    @follows("because -g needs frame pointers", "Built with -fno-omit-frame-pointer")
    def test_large_frames_without_frame_pointers_need_another_build(self):
        self.build_deep("-fomit-frame-pointer", frame_size=1000)
        self.record_deep("-g", 20)
        self.run_command_of(self.problem("no-frame-pointers"))
        self.assert_whole(20)

        self.record_deep(LARGEST_COPY, 100)
        message = self.problem("stack-copy-too-small")
        self.assertIn("/deep keeps no frame pointers", message)
        self.build_deep("-fomit-frame-pointer " + part_of(message, r"Built with (\S+),"), frame_size=1000)
        self.run_command_of(message)
        self.assert_whole(100)

    def test_stacks_past_both_limits_lead_in_no_circle(self):
        self.require_x86_64()
        for frame_size, depth in ((1000, 300), (16, 5000), (480, 300), (500, 300)):
            self.build_deep(frame_size=frame_size)
            for call_graph in ("-g", LARGEST_COPY):
                with self.subTest(frame_size=frame_size, call_graph=call_graph):
                    self.record_deep(call_graph, f"{depth} 60")
                    if "with: perf" in (message := self.message_on_cuts()):
                        self.run_command_of(message)
                        message = self.message_on_cuts()
                    self.assertIn("No option of perf reaches further", message)
                    self.assertNotIn("with: perf", message)

    def message_on_cuts(self):
        self.stacks()
        (code,) = self.warnings.keys() & CODES
        return self.warnings[code]

    @follows("-fasynchronous-unwind-tables", "-fno-omit-frame-pointer")
    def test_code_without_rules_is_named(self):
        self.require_x86_64()
        self.enterContext(without_capstone(self.folder))
        bare = "-g0 -fomit-frame-pointer -fno-asynchronous-unwind-tables"
        for call_graph, code in (("--call-graph dwarf", "unwind-failed"), ("-g", "no-frame-pointers")):
            self.build_deep(bare)
            self.record_deep(call_graph, 5)
            message = self.problem(code)
            self.assertIn(f"in {self.folder}/deep, at code with neither", message)
            self.build_deep(f"{bare} " + part_of(message, r"compile that code with (\S+),"))
            self.record_deep(call_graph, 5)
            self.assert_whole(5)

    def test_jit_code_without_rules_is_named(self):
        self.require_x86_64()
        self.shell(f"cc -O1 $P/tiny_jit.c -o jit; {RECORD} -k 1 -F 199 --call-graph dwarf ./jit")
        self.assertRegex(
            self.problem("unwind-failed"), r"JIT code of \S*jit-\d+\.dump.*No option of perf helps"
        )

    def test_another_processor_needs_frame_pointers(self):
        self.require_x86_64()
        self.build_deep("-fno-omit-frame-pointer")
        self.record_deep("--call-graph dwarf", 5)
        recording = self.folder / "perf.data"
        recording.write_bytes(recording.read_bytes().replace(b"x86_64\0\0", b"s390x\0\0\0"))
        self.shell("mv deep elsewhere")
        message = self.problem("unwind-failed")
        self.shell("mv elsewhere deep")
        self.run_command_of(message)
        self.assert_whole(5)

    @follows("record with -g or --call-graph dwarf to see callers", "--call-graph dwarf records it")
    def test_missing_callers(self):
        self.require_x86_64()
        self.build_deep("-momit-leaf-frame-pointer")
        self.record_deep("", 3)
        self.assertNotIn("cut short", self.tool("jd2fold"))
        self.record_deep(part_of(self.notes, r"record with (\S+) or"), 3)
        self.assert_whole(3)
        self.record_deep(part_of(self.notes, "; (--call-graph .*) records it"), 3)
        self.assert_share(self.stacks(), lambda stack: stack[-5:] == ("main", *["descend"] * 3, "burn"), 0.8)
        self.assertNotIn("caller", self.notes)

    @follows("perf record -k 1 --call-graph dwarf,65528 -o startup.data ./run-benchmark startup")
    def test_recording_in_one_job_and_converting_in_another(self):
        self.build_deep()
        self.shell("mv deep run-benchmark")
        record = command_in("docs/ci.md", "perf record").replace("perf record", f"{RECORD} -F 499")
        self.shell(f"{record}; {command_in('docs/ci.md', 'jdpack')}; rm run-benchmark startup.data")
        self.shell(command_in("docs/ci.md", "jd2ff --each"))
        self.assert_cured("binary-missing", "burn", "profiles/*")
