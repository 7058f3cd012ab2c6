"""Indexes beside LLVM's tools, and the symbol cache on real recordings."""

import gzip
import stat
from pathlib import Path

from tests.live import lookups
from tests.live.case import LiveCase
from tests.live.recording import DUMP, TOOLS, peer, record, record_tree, run


class Indexes(LiveCase):
    def index(self, binary):
        run(TOOLS / "jdsym", "--index", "-e", binary, "-o", "ours.gsym", folder=self.folder)

    def ask(self, command):
        return run("sh", "-c", f"{command} <in", folder=self.folder)

    def test_llvm_reads_our_index_and_we_read_its_own(self):
        (self.folder / "app").symlink_to((peer("python-3.14") / "python").resolve())
        self.index("app")
        run(lookups.gsymutil(), "--convert", "app", "-o", "llvm.gsym", folder=self.folder)
        addresses = lookups.write_addresses(self.folder / "app", self.folder / "in", 500)
        truth = lookups.places(self.ask(f"{lookups.LLVM} -e app"))
        self.assertGreater(sum(len(frames) > 1 for frames in truth), 100)
        options = [f"--address={address:#x}" for address in addresses]
        read_by_llvm = lookups.gsymutil_places(
            run(lookups.gsymutil(), "ours.gsym", *options, folder=self.folder)
        )
        self.assertGreaterEqual(lookups.agreement(self.folder / "app", addresses, read_by_llvm, truth), 0.995)
        # Of several rows at one address, LLVM 14 may take the first, where DWARF and LLVM 22 take the last.
        newest = peer("llvm") / "llvm-gsymutil"
        theirs = lookups.gsymutil_places(run(newest, "llvm.gsym", *options, folder=self.folder))
        ours = lookups.places(self.ask(f"{TOOLS}/jdsym {lookups.FLAGS} -e llvm.gsym"))
        self.assertEqual(lookups.agreement(self.folder / "app", addresses, ours, theirs), 1)

    def test_index_of_a_vmlinux_agrees_with_llvm(self):
        vmlinux = lookups.vmlinux()
        if not vmlinux:
            self.skipTest("there is no vmlinux in /usr/lib/debug/boot")
        self.index(vmlinux)
        addresses = lookups.write_addresses(vmlinux, self.folder / "in", 20_000)
        ours = lookups.places(self.ask(f"{TOOLS}/jdsym {lookups.FLAGS} -e ours.gsym"))
        theirs = lookups.places(self.ask(f"{lookups.LLVM} -e {vmlinux}"))
        self.assertGreaterEqual(lookups.agreement(vmlinux, addresses, ours, theirs), 0.995)

    def profile_with(self, *options):
        run(TOOLS / "jd2ff", "perf.data", *options, folder=self.folder)
        return gzip.decompress((self.folder / "profile.json.gz").read_bytes())

    def check_cache(self, *inputs):
        plain = self.profile_with(*inputs)
        for state in ("cold", "warm"):
            self.assertTrue(self.profile_with(*inputs, "--symbol-cache", "cache") == plain, state)
        self.assertTrue(list(self.folder.glob("cache/*.gsym")))
        return plain

    def test_cache_changes_no_byte_of_a_python_profile(self):
        record_tree(self.folder, "3.14", "-k 1 --call-graph dwarf,16384", "--seconds 0.3")
        self.check_cache(DUMP)

    def test_kernel_symbols_are_private_and_made_anew_when_damaged(self):
        if not int(Path("/proc/kallsyms").read_text().rsplit("\n", 2)[1].split()[0], 16):
            self.skip_for_perf_rights("the kernel's addresses are hidden")
        python = peer("python-3.14") / "python"
        record(self.folder, "-g", python, "-c", "import os\nfor _ in range(3000): os.urandom(65536)")
        plain = self.check_cache()
        self.assertIn(b"get_random_bytes_user", plain)
        (entry,) = self.folder.glob("cache/*.kallsyms")
        self.assertEqual(stat.S_IMODE(entry.stat().st_mode), 0o600)
        sound = entry.read_bytes()
        entry.write_bytes(sound.replace(b"get_random", b"bad_random"))
        self.assertTrue(self.profile_with("--symbol-cache", "cache") == plain)
        self.assertTrue(entry.read_bytes() == sound)
