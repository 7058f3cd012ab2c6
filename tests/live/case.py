"""What every live test starts from: an empty folder, and ways to convert what it records there."""

import functools
import json
import os
import tempfile
import unittest
from pathlib import Path

from tests.live import stacks
from tests.live.recording import ROOT, TOOLS, record, run

# A second, independent check of the tables, where the reference material is beside the checkout.
TABLE_CHECKER = ROOT.parent / "shared/tools/profile-stacks"


@functools.cache
def why_perf_cannot_record():
    with tempfile.TemporaryDirectory(prefix="jd2ff-live-") as folder:
        try:
            record(Path(folder), "", "true")
        except RuntimeError as error:
            if any(word in str(error) for word in ("paranoid", "ermission", "not supported")):
                return str(error)
            raise
    return None


class LiveCase(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        if reason := why_perf_cannot_record():
            self.skip_for_perf_rights(f"perf cannot record here: {reason}")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))

    def skip_for_perf_rights(self, reason):
        """A CI that may not record would pass without having tested anything."""
        if os.environ.get("CI"):
            self.fail(f"CI is set, and this test lacks the rights that it needs: {reason}")
        self.skipTest(reason)

    def run_tool(self, tool, *arguments):
        output = run(TOOLS / tool, "--report", "report.json", *arguments, "perf.data", folder=self.folder)
        self.report = json.loads((self.folder / "report.json").read_text())
        self.warnings = {warning["code"]: warning["message"] for warning in self.report["warnings"]}
        self.warnings.pop("samples-lost", None)  # That depends on the machine's load.
        return output

    def fold(self, *arguments):
        return stacks.from_collapsed(self.run_tool("jd2fold", *arguments))

    def convert(self, *arguments):
        self.run_tool("jd2ff", *arguments)
        if TABLE_CHECKER.exists():
            run(TABLE_CHECKER, self.folder / "profile.json.gz")
        return stacks.from_firefox(self.folder / "profile.json.gz")

    def assert_share(self, all_stacks, accepts, at_least):
        rejected = {
            ";".join(stack): weight for stack, weight in all_stacks.most_common() if not accepts(stack)
        }
        share = 1 - sum(rejected.values()) / all_stacks.total()
        self.assertGreaterEqual(share, at_least, f"the commonest others: {list(rejected.items())[:3]}")
