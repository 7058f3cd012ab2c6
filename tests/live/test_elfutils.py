"""One recording gives the same bytes whichever libelf the system has."""

import gzip
import json

from tests.live.case import LiveCase
from tests.live.recording import DUMP, PROGRAMS, TOOLS, peer, record, run

ENVIRONMENTS = ("elfutils-0.190", "elfutils-0.192", "newest")


class Elfutils(LiveCase):
    def convert_with(self, environment):
        run(TOOLS / "jd2ff", DUMP, "perf.data", folder=self.folder, environment=environment)
        return (self.folder / "profile.json.gz").read_bytes()

    def test_each_version_gives_the_same_lines_and_inline_frames(self):
        python = peer("python-3.14") / "python"
        options = "-k 1 -F 299 --call-graph dwarf,65528"
        record(self.folder, options, python, "-X", "perf_jit", PROGRAMS / "library_job.py", "1")
        expected = self.convert_with({})
        frames = json.loads(gzip.decompress(expected))["shared"]["frameTable"]
        self.assertGreater(sum(depth > 0 for depth in frames["inlineDepth"]), 100)
        self.assertGreater(sum(line is not None for line in frames["line"]), frames["length"] / 2)
        for name in ENVIRONMENTS:
            with self.subTest(name):
                libraries = peer(name).parent / "lib"
                environment = {"LD_LIBRARY_PATH": str(libraries)}
                self.assertIn(
                    f"{libraries}/libelf.so.1", run("ldd", TOOLS / "jd2ff", environment=environment)
                )
                self.assertTrue(self.convert_with(environment) == expected)
