"""Recordings in which a careless look-up gives the name of code that never ran."""

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, record, run

SPIN = "volatile long n; void NAME(void) { while (n++ < 100000000); } int main(void) { NAME(); }"


def names_in(stacks):
    return {frame for stack in stacks for frame in stack}


class WrongNames(LiveCase):
    def build(self, source, output, *flags):
        run("cc", *flags, source, "-o", output, folder=self.folder)

    def test_a_binary_replaced_during_the_recording_is_refused(self):
        (self.folder / "spin.c").write_text(SPIN)
        for replace in ("cp second work", "mv second work"):
            with self.subTest(replace):
                self.build("spin.c", "work", "-DNAME=ran", "-Wl,--build-id")
                self.build("spin.c", "second", "-DNAME=never_ran", "-Wl,--build-id")
                record(
                    self.folder,
                    "-k 1 -g",
                    "sh",
                    "-c",
                    f"./work; {replace}; awk 'BEGIN {{ while (n++ < 2e6); }}'",
                )
                self.assertNotIn("never_ran", names_in(self.fold()))
                self.assertIn("binary-changed", self.warnings)

    def test_samples_within_exec_are_not_named_from_the_new_program(self):
        self.build(PROGRAMS / "exec_chain.c", "plain", "-static")
        self.build(PROGRAMS / "exec_chain.c", "padded", "-static", "-DPADDED")
        record(self.folder, "-F 5000 -g", "./plain", "300", "./padded", "./plain")
        stacks = self.fold()
        self.assertEqual({stack[0] for stack in stacks} - {"sh"}, {"plain", "padded"})
        self.assertNotIn("never_called", names_in(stacks))
