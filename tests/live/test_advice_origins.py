"""The advice on binaries that cannot be checked here does what it claims."""

import os

from tests.live.following import RECORD, AdviceCase, follows, part_of
from tests.live.recording import ROOT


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

    @follows(
        "put the objects and archives in a --symbol-dir, or run dsymutil where they are",
        "link again, or put the object that was linked in a --symbol-dir",
    )
    def test_the_objects_of_a_debug_map(self):
        build = "clang -target arm64-apple-macos11 -O1 -g -c one/util.c"
        self.shell(f"""cp -r {ROOT}/testdata/macho/map/one .; {build}; mkdir moved
            ld.lld -flavor darwin -arch arm64 -platform_version macos 11.0 11.0 -dylib util.o -o lib
            mv util.o moved""")
        look_up = "jdsym -e lib $(llvm-nm lib | awk '/util_one/ { print $1 }')"
        self.assertIn("was not found", self.shell(look_up))
        self.shell(f"{build} -O0; touch -d tomorrow util.o")
        self.assertIn("has changed since it was linked", self.shell(look_up))
        self.assertRegex(self.shell(f"{look_up} --symbol-dir moved"), r"\A\S*one/util.c:\d+\n\Z")
