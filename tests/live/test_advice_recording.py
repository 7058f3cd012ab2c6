"""The options of `perf record` that messages advise are accepted, and do what is claimed."""

import os
import subprocess

from tests.live.advice import command_in
from tests.live.following import PERF, RECORD, AdviceCase, follows, part_of
from tests.live.stacks import weight_of

# The last of a long line of children burns CPU until its input ends.


class RecordingAdvice(AdviceCase):
    def setUp(self):
        super().setUp()
        self.build_deep()

    @follows("Record with a lower -F, or with larger buffers (-m 16M, which may need root).")
    def test_lost_samples(self):
        """The workload suspends perf, its parent, so that the buffers have to hold all."""
        workload = "sh -c 'kill -STOP $PPID; ./deep 1 200; kill -CONT $PPID; ./deep 1 50'"
        self.shell(f"{RECORD} -F 2000 --call-graph dwarf {workload}")
        buffers = part_of(self.problem("samples-lost"), r"\((-m \w+)")
        self.shell(f"{RECORD} -F 99 --call-graph dwarf {workload}")
        self.assert_cured("samples-lost", "burn")
        if os.geteuid() != 0:
            self.skip_for_perf_rights("large buffers need root")
        self.shell(f"{RECORD} -F 2000 {buffers} --call-graph dwarf {workload}")
        self.assert_cured("samples-lost", "burn")

    @follows("record with larger buffers (-m), or with --tail-synthesize if the process outlives perf")
    def test_overwritten_mappings(self):
        wrapping = f"{RECORD} -F 5000 -g --overwrite"
        self.shell(f"{wrapping} -m 1 ./deep")
        self.problem("mappings-missing")
        self.shell(f"{wrapping} -m 64 ./deep")
        self.assert_cured("mappings-missing", "burn")
        attach = "./deep 1 20000 & trap 'kill $!' EXIT; {} -m 1 -p $! -- sleep 0.3"
        self.shell(attach.format(f"{wrapping} --tail-synthesize"))
        self.assert_cured("mappings-missing", "burn")

    @follows("Record for longer, or more often with -F.", "record for longer, or more often with -F")
    def test_no_samples(self):
        self.shell(f"{RECORD} -F 1 ./deep 1 30")
        self.shell("jd2fold", status=1)
        self.tool("jdinfo")
        self.assertIn("no-samples", self.warnings)
        self.shell(f"{RECORD} -F 2000 ./deep 1 30")
        self.assert_cured("no-samples", "burn")

    @follows("record with -T for true ones", "which --off-cpu needs; record with -T")
    def test_samples_without_times(self):
        self.shell(f"{RECORD} --per-thread ./deep")
        self.stacks()
        self.assertIn("no times", self.notes)
        option = part_of(self.shell("jd2fold --off-cpu", status=1), r"record with (\S+)")
        self.shell(f"{RECORD} --per-thread --switch-events {option} sh -c 'sleep 0.01; exec ./deep'")
        self.assertTrue(self.stacks("--off-cpu"))
        self.assertNotIn("no times", self.notes)

    @follows("is only the header of a `perf record --threads` directory; give the whole directory")
    def test_the_header_of_a_directory(self):
        self.shell(f"{RECORD} --threads ./deep; cp perf.data/data header")
        self.shell("jd2fold header", status=1)
        self.assert_cured("recording-truncated", "burn", "perf.data")


class BlockedTimeAdvice(AdviceCase):
    def setUp(self):
        super().setUp()
        self.shell("cc -O0 $P/naps.c -o naps")

    def record_switches(self, command):
        """perf mounts tracefs if it has to, so it gets mounts of its own."""
        probe = f"unshare -m {PERF} -o probe.data -e sched:sched_switch true"
        if subprocess.run(probe.split(), cwd=self.folder, capture_output=True).returncode:
            self.skip_for_perf_rights("tracepoints cannot be recorded here")
        self.shell("unshare -m " + command.replace("perf record", PERF))

    def assert_naps_have_stacks(self):
        stacks = self.stacks("--off-cpu --weight period")
        self.assertNotIn("record with", self.notes)
        self.assertGreater(
            weight_of(stacks, lambda stack: stack[-1] == "[off-cpu]" and "main" in stack), 0.29e9
        )

    @follows(
        "has no context switches for --off-cpu; record with ",
        "-e cpu-clock/freq=499/ -e sched:sched_switch --switch-events -g, and no -F or -c",
    )
    def test_the_advised_recipe(self):
        for options, status in (("", 1), ("--switch-events", 0)):
            self.shell(f"{RECORD} {options} -g ./naps")
            recipe = part_of(self.shell("jd2fold --off-cpu", status), "record with (.*), and no")
            self.record_switches(f"perf record {recipe} ./naps")
            self.assert_naps_have_stacks()

    @follows("perf record -e cpu-clock/freq=499/ -e sched:sched_switch --switch-events -g COMMAND")
    def test_the_manuals_recipe(self):
        self.record_switches(command_in("docs/recording.md", "perf record -e").replace("COMMAND", "./naps"))
        self.assert_naps_have_stacks()

    @follows("record with --switch-events for its true length")
    def test_waits_without_ends(self):
        record = "perf record -e cpu-clock/freq=499/ -e sched:sched_switch -g"
        self.record_switches(f"{record} ./naps")
        self.stacks("--off-cpu")
        self.record_switches(f"{record} {part_of(self.notes, r'record with (--[a-z-]+)')} ./naps")
        self.assert_naps_have_stacks()

    @follows(
        "--off-cpu to add to; choose one with --event", "--off-cpu cannot add to them; use --weight samples"
    )
    def test_an_event_that_is_not_time(self):
        self.shell(f"{PERF} -e page-faults:u -c 1 --switch-events ./naps")
        self.shell("jd2fold --off-cpu", status=1)
        chosen = "--off-cpu --event page-faults:u"
        option = part_of(self.shell(f"jd2fold {chosen} --weight period", status=1), "use (.*)")
        self.assertIn(("naps", "[off-cpu]"), self.stacks(f"{chosen} {option}"))
