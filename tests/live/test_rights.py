"""A run that may not record is skipped at a desk, and fails under CI."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.live.recording import ROOT

REFUSING_PERF = "#!/bin/sh\necho 'Consider adjusting perf_event_paranoid' >&2\nexit 255\n"


class Rights(unittest.TestCase):
    def test_a_lack_of_rights_fails_only_under_ci(self):
        perf = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")), "perf")
        perf.write_text(REFUSING_PERF)
        perf.chmod(0o755)
        for ci, status, totals in (("", 0, "0 failed, 1 skipped"), ("true", 1, "1 failed, 0 skipped")):
            done = subprocess.run(
                [sys.executable, "-B", "-m", "tests.live", "test_node_with_a_map"],
                cwd=ROOT,
                env={**os.environ, "CI": ci, "PATH": f"{perf.parent}:{os.environ['PATH']}"},
                capture_output=True,
                text=True,
            )
            self.assertEqual((done.returncode, done.stdout.splitlines()[-1]), (status, f"0 passed, {totals}"))
