"""The number of jobs changes no byte of the output, and ThreadSanitizer finds no race between them."""

import os
import tempfile
from pathlib import Path

from tests.live.case import LiveCase
from tests.live.recording import ROOT, TOOLS, perf_sample_count, record_tree, run

# Enough for each job to get a stretch of the recording.
LEAST_SAMPLES = 5000


class Jobs(LiveCase):
    @classmethod
    def setUpClass(cls):
        build = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="jd2ff-races-")))
        cls.watched = build / "bin/jd2ff"
        flags = [f"-j{os.cpu_count()}", f"BUILD={build}", "CFLAGS=-O1 -g -fsanitize=thread"]
        run("make", *flags, cls.watched, folder=ROOT, environment={"MAKEFLAGS": ""})

    def output(self, program, jobs):
        arguments = ["--jobs", str(jobs), "-o", "out.json.gz", "--report", "report.json"]
        run(program, *arguments, folder=self.folder, environment={"TSAN_OPTIONS": "halt_on_error=1"})
        return [(self.folder / name).read_bytes() for name in ("out.json.gz", "report.json")]

    def check(self, options):
        record_tree(self.folder, "3.15", f"-k 1 -F 10000 {options}", "--seconds 1 --depth 6")
        self.assertGreater(perf_sample_count(self.folder), LEAST_SAMPLES)
        alone = self.output(TOOLS / "jd2ff", 1)
        for program, jobs in ((TOOLS / "jd2ff", 2), (TOOLS / "jd2ff", 5), (self.watched, 3)):
            self.assertTrue(self.output(program, jobs) == alone, f"{program} differs with {jobs} jobs")

    def test_call_chains(self):
        self.check("-g")

    def test_stack_copies(self):
        self.check("--call-graph dwarf,8192")

    def test_compressed_stack_copies(self):
        self.check("-z --call-graph dwarf,8192")
