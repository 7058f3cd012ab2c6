"""A JIT whose functions take turns at one address gets each one's true share, on any clock."""

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, record, run

SECOND = 10**9


class AddressReuse(LiveCase):
    def check_shares(self, shift, *mode, options="-k 1"):
        run("cc", "-O1", PROGRAMS / "tiny_jit.c", "-o", "jit", folder=self.folder)
        record(self.folder, f"{options} -F 2000", "./jit", str(shift), *mode, event="cpu-clock:u")
        stacks = self.fold()
        truth = dict(line.split() for line in (self.folder / "truth.txt").read_text().splitlines())
        for name, share in truth.items():
            self.assertAlmostEqual(stacks["jit", name] / stacks.total(), float(share), delta=0.03, msg=name)
        self.assertEqual(self.warnings, {})
        return int(self.report["jit"][0]["clock_offset_ns"])

    def test_the_same_clock(self):
        self.assertEqual(self.check_shares(0), 0)

    def test_shifted_clocks(self):
        for shift in (3 * SECOND // 10, -3 * SECOND // 10, 5 * 86400 * SECOND):
            with self.subTest(shift):
                self.assertAlmostEqual(self.check_shares(shift), -shift, delta=SECOND // 100)

    def test_perfs_own_clock(self):
        self.check_shares(0, options="")

    def test_ticks(self):
        for options in ("", "-k 1"):
            with self.subTest(options):
                self.check_shares(0, "ticks", options=options)

    def test_a_false_claim_of_ticks(self):
        for shift in (0, 5 * 86400 * SECOND):
            with self.subTest(shift):
                self.check_shares(shift, "false-ticks")
