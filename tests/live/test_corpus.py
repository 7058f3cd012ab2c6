"""Public recordings from many versions of perf and many machines give their known counts."""

import csv
import json
import tempfile
import unittest
from pathlib import Path

from tests.live import stacks
from tests.live.case import TABLE_CHECKER
from tests.live.recording import ROOT, TOOLS, run

CORPUS = ROOT.parent / "shared/corpus"


class Corpus(unittest.TestCase):
    def test_every_file_gives_its_counts(self):
        if not CORPUS.exists():
            self.skipTest("the public recordings are not beside the checkout")
        rows = list(csv.DictReader((CORPUS / "expected.tsv").read_text().splitlines(), delimiter="\t"))
        self.assertTrue(rows)
        profile = Path(
            self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")),
            "profile.json.gz",
        )
        for row in rows:
            with self.subTest(row["file"]):
                report = json.loads(run(TOOLS / "jdinfo", "--json", CORPUS / row["file"]))
                counts = ";".join(f"{event['name']}={event['samples']}" for event in report["events"])
                self.assertEqual(counts, row["per_event"])
                codes = {warning["code"] for warning in report["warnings"]}
                self.assertFalse(codes & {"records-damaged", "recording-truncated"})
                run(TOOLS / "jd2ff", CORPUS / row["file"], "-o", profile)
                run(TABLE_CHECKER, profile)
                self.assertEqual(stacks.from_firefox(profile).total(), int(row["samples"]))
