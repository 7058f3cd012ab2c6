"""The advice on binaries that cannot be checked here does what it claims."""

import os

from tests.live.following import RECORD, AdviceCase, follows, part_of


class OriginAdvice(AdviceCase):
    @follows("if it is the same build, pass --sysroot /")
    def test_a_pipe_form_recording_from_another_host(self):
        self.build_deep()
        self.shell(f"{RECORD} -g -o - ./deep >here.data; cp deep copy; mv copy deep")
        host = os.uname().nodename.encode()
        recording = (self.folder / "here.data").read_bytes()
        (self.folder / "perf.data").write_bytes(recording.replace(host + b"\0\0", b"z" * len(host) + b"\0\0"))
        self.assertFalse(any("burn" in stack for stack in self.stacks()))
        stacks = self.stacks(part_of(self.warnings["binary-missing"], r"pass (\S+ /)"))
        self.assert_share(stacks, lambda stack: "burn" in stack, 0.6)
