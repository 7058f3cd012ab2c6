"""Symbol files from Breakpad's own dump_syms, beside the DWARF that they were made from."""

import platform
from pathlib import Path

from tests.live.following import RECORD, AdviceCase, follows
from tests.live.recording import TOOLS, peer
from tests.live.test_symbolizer import answers, random_addresses

ADDRESSES = 100_000


def lines_at(command, binary, addresses):
    return [[Path(place).name for place in lines[1::2]] for lines in answers(command, binary, addresses)]


def agree(ours, theirs):
    """This dump_syms writes no record of a call that is inlined in a block, nor of those inside that call."""
    return ours[0] == theirs[0] and ours[1:] == theirs[len(theirs) - len(ours) + 1 :]


class Breakpad(AdviceCase):
    def setUp(self):
        super().setUp()
        if platform.machine() != "x86_64":
            self.skipTest("dump_syms is at hand only for x86-64")
        self.dump_syms = peer("breakpad").parent / "lib/node_modules/minidump/bin/linux-x64/dump_syms"

    def test_lines_and_inlined_calls_agree_with_dwarf(self):
        self.shell(f"clang++ -O2 -g -gdwarf-4 $P/containers.cc -o app; {self.dump_syms} -d app >app.sym")
        addresses = random_addresses(self.folder / "app", ADDRESSES)
        ours = lines_at([TOOLS / "jdsym"], self.folder / "app.sym", addresses)
        theirs = lines_at(["llvm-symbolizer", "--output-style=GNU"], self.folder / "app", addresses)
        # dump_syms leaves out the code that has no line.
        pairs = [pair for pair in zip(ours, theirs, strict=True) if not pair[1][0].endswith(":0")]
        differences = [pair for pair in pairs if not agree(*pair)]
        self.assertLessEqual(len(differences), 0.01 * len(pairs), differences[:3])
        self.assertGreater(sum(len(lines) > 1 for lines in ours), 0.1 * ADDRESSES)

    @follows("is a Breakpad symbol file, not a recording; give its folder with --symbol-dir")
    def test_a_store_names_a_stripped_binary_and_a_missing_one(self):
        for linker in ("bfd", "lld"):
            self.build_deep(f"-gdwarf-4 -Wl,--build-id -fuse-ld={linker}")
            self.shell(f"""{self.dump_syms} -d deep >deep.sym; strip deep; {RECORD} -g ./deep
                place=store/deep/$(head -n 1 deep.sym | cut -d ' ' -f 4)
                mkdir -p $place; cp deep.sym $place""")
            self.shell("jd2fold deep.sym", status=1)
            self.assert_cured("symbols-missing", "burn", "--symbol-dir store")
            self.shell("rm deep")
            self.assert_cured("binary-missing", "burn", "--symbol-dir store")
