"""Several events, group reads, samples without times, context switches and blocked time."""

import gzip
import json
import subprocess
from collections import Counter

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, record, run

DWARF = "--call-graph dwarf,2048"


class SampleKinds(LiveCase):
    def setUp(self):
        super().setUp()
        run("cc", "-O0", PROGRAMS / "naps.c", "-o", self.folder / "naps")

    def record_tracepoint(self, options):
        """perf mounts tracefs if it has to, so it gets mounts of its own."""
        command = (
            f"unshare -m perf record -q -N -o perf.data -e cpu-clock -e sched:sched_switch {options} ./naps"
        )
        done = subprocess.run(command.split(), cwd=self.folder, capture_output=True, text=True)
        if done.returncode != 0:
            self.skip_for_perf_rights(f"cannot record a tracepoint here: {done.stderr.strip()[:80]}")

    def check_counts(self):
        events = run("perf", "script", "-G", "-F", "event", folder=self.folder).split()
        self.assertEqual(self.convert().total(), len(events))
        ours = {event["name"]: event["samples"] for event in self.report["events"] if event["samples"]}
        self.assertEqual(ours, Counter(event.removesuffix(":") for event in events))

    def test_several_events(self):
        record(self.folder, "-e page-faults -g -d --sample-cpu", "./naps")
        self.check_counts()

    def test_a_group_read(self):
        record(self.folder, "-g", "./naps", event="{cpu-clock,page-faults}:S")
        self.check_counts()
        lines = run("perf", "script", "-G", "-F", "event,period", folder=self.folder).splitlines()
        faults = sum(int(line.split()[0]) for line in lines if "page-faults" in line)
        self.assertEqual(self.fold("--event", "page-faults", "--weight", "period").total(), faults)

    def test_per_thread_without_times(self):
        record(self.folder, f"--per-thread {DWARF}", "./naps")
        self.check_counts()
        self.assert_share(self.fold(), lambda stack: "burn" in stack, at_least=0.8)

    def test_a_tracepoint(self):
        self.record_tracepoint("-g")
        self.check_counts()

    def test_switches_give_the_cpu_time(self):
        record(self.folder, "--switch-events -c 1", "./naps", event="context-switches")
        self.convert()
        threads = json.loads(gzip.decompress((self.folder / "profile.json.gz").read_bytes()))["threads"]
        microseconds = sum(sum(thread["samples"]["threadCPUDelta"]) for thread in threads)
        self.assertAlmostEqual(microseconds, 110_000, delta=25_000)

    def test_blocked_time(self):
        self.record_tracepoint(f"--switch-events {DWARF}")
        stacks = self.fold("--off-cpu", "--weight", "period")
        blocked = sum(weight for stack, weight in stacks.items() if {"nap", "[off-cpu]"} <= {*stack})
        self.assertGreaterEqual(blocked, 0.29e9)
        self.assertLess(blocked, 0.6e9)  # A woken thread may wait for a busy processor.
        self.assertFalse(any({"burn", "[off-cpu]"} <= {*stack} for stack in stacks))
        self.assertEqual(self.convert("--off-cpu").total(), self.fold("--off-cpu").total())
