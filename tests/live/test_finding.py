"""Finding the files of a recorded program after it was moved, stripped or rebuilt."""

import re
import subprocess

from tests.live.case import LiveCase
from tests.live.following import follows
from tests.live.recording import PROGRAMS, TOOLS, record, run

# Runs in a network namespace with only loopback, since debuginfod listens on every interface.
WITH_SERVER = """
ip link set lo up
debuginfod -v -p 8002 -d :memory: -F store >log 2>&1 &
trap "kill $!" EXIT
for _ in $(seq 100); do grep -q 'work.debug.*debuginfo=1' log && break; sleep 0.1; done
sleep 0.5
export DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
"$0" perf.data >unasked
cp log log-unasked
"$0" --debuginfod perf.data >asked
"""


class Finding(LiveCase):
    def shell(self, script):
        return run("sh", "-ec", script, PROGRAMS / "native_work.c", folder=self.folder)

    def record_stripped(self, flags=""):
        self.shell(f"""cc -g -O0 {flags} "$0" -o work; mkdir -p store/deep
            objcopy --only-keep-debug work store/deep/work.debug; cp work whole; strip work""")
        record(self.folder, "-F 999 -g", "./work", "calls", event="cpu-clock:u")

    def assert_named(self, *arguments):
        self.assert_share(
            self.fold(*arguments),
            lambda stack: "burn" in stack and "main" in stack,
            0.8,
        )
        self.assertNotIn("build-id-mismatch", self.warnings)

    def test_a_rebuilt_binary_is_refused_and_the_right_one_found(self):
        self.record_stripped()
        self.assert_named("--symbol-dir", "store")
        self.shell('cc -O1 "$0" -o work; mkdir -p "root$PWD"; cp whole "root$PWD/work"')
        self.assertFalse(any("burn" in stack for stack in self.fold()))
        self.assertIn("build-id-mismatch", self.warnings)
        with self.assertRaisesRegex(RuntimeError, "exited with 3"):
            self.fold("--min-resolved", "90")
        self.assert_named("--sysroot", "root")
        self.assert_named("--symbol-dir", "store")

    def test_a_debug_file_stands_in_for_what_lld_linked(self):
        self.record_stripped("-fuse-ld=lld")
        self.shell("rm work")
        self.assert_named("--symbol-dir", "store")

    def test_a_debuglink_needs_its_checksum(self):
        self.shell("""cc -g -Wl,--build-id=none "$0" -o work; objcopy --only-keep-debug work work.debug
            objcopy -S --add-gnu-debuglink=work.debug work""")
        record(self.folder, "-F 999 -g", "./work", "calls", event="cpu-clock:u")
        self.assert_named()
        self.shell("echo >>work.debug")
        self.assertFalse(any("burn" in stack for stack in self.fold()))
        self.assertIn("checksum", self.warnings["build-id-mismatch"])

    def test_mini_debug_info_gives_names(self):
        self.record_stripped()
        self.shell("objcopy -g whole mini; xz mini; objcopy --add-section .gnu_debugdata=mini.xz work")
        self.assert_named()

    @follows("ask the servers in DEBUGINFOD_URLS")
    def test_debuginfod_is_asked_only_with_the_flag(self):
        if subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode:
            self.skipTest("network namespaces are not permitted")
        self.record_stripped()
        run(
            "unshare",
            "-rn",
            "sh",
            "-ec",
            WITH_SERVER,
            TOOLS / "jd2fold",
            folder=self.folder,
        )
        self.assertNotIn("burn", (self.folder / "unasked").read_text())
        self.assertNotIn("GET /", (self.folder / "log-unasked").read_text())
        self.assertIn("GET /buildid", (self.folder / "log").read_text())
        self.assertRegex((self.folder / "asked").read_text(), ";main;.*burn")

    def test_plt_stubs_are_where_objdump_finds_them(self):
        builds = [("cc", "objdump", flags) for flags in ("", "-fuse-ld=lld", "-Wl,-z,ibtplt")]
        builds += [("cc -m32", "objdump", flags) for flags in ("", "-Wl,-z,now", "-no-pie -Wl,-z,ibtplt")]
        builds.append(("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump", ""))
        for compiler, objdump, flags in builds:
            listing = self.shell(f'{compiler} {flags} "$0" -o work; {objdump} -d work')
            stubs = dict(re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.MULTILINE))
            answers = run(
                TOOLS / "jdsym",
                "-f",
                "-e",
                "work",
                *(f"0x{at}" for at in stubs),
                folder=self.folder,
            )
            self.assertTrue(stubs)
            self.assertEqual(answers.splitlines()[::2], list(stubs.values()))
