"""inline_tree.c, built in each way that changes its DWARF or its layout, must give whole stacks."""

import shutil

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, record, run
from tests.live.stacks import score_tree

# Compiler flags, and a command to run afterwards.
BUILDS = {
    "dwarf_2": ("-gdwarf-2 -gstrict-dwarf -fuse-ld=bfd -fPIE -pie", ""),
    "dwarf_3_static": ("-gdwarf-3 -static", ""),
    "dwarf_4_mold": ("-gdwarf-4 -fuse-ld=mold", ""),
    "dwarf_5_lld": ("-gdwarf-5 -fuse-ld=lld -ffunction-sections", ""),
    "lto": ("-flto", ""),
    "segments": ("-no-pie -Wl,--section-start=.far=0x800000", ""),
    "zlib": ("-gz=zlib", ""),
    "zstd": ("", "objcopy --compress-debug-sections=zstd tree"),
    "dwo_4": ("-gdwarf-4 -gsplit-dwarf", ""),
    "dwo_5": ("-gdwarf-5 -gsplit-dwarf", ""),
    "dwp": ("-gdwarf-4 -gsplit-dwarf", "llvm-dwp tree.dwo -o tree.dwp && rm tree.dwo"),
    # dwz cannot read clang's DWARF 5.
    "dwz": (
        "-gdwarf-4",
        "cp tree twin && dwz -m common.debug tree twin && test -s common.debug",
    ),
}


class Inlines(LiveCase):
    def check_build(self, compiler, flags, afterwards):
        shutil.copy(PROGRAMS / "inline_tree.c", self.folder / "tree.c")
        command = [compiler, "-O2", "-g", *flags.split()]
        if compiler == "clang" and "-flto" in command:
            command.append("-fuse-ld=lld")
        run(*command, "-c", "tree.c", folder=self.folder)
        run(*command, "tree.o", "-o", "tree", folder=self.folder)
        run("sh", "-c", afterwards, folder=self.folder)
        record(
            self.folder,
            "-F 2999 --call-graph dwarf,2048 --no-bpf-event",
            "./tree",
            event="cpu-clock:u",
        )
        score = score_tree(self.fold(), levels=3)
        self.assertEqual(score["wrong"], 0)
        self.assertGreater(score["complete"], 30)
        self.assertGreaterEqual(score["complete"], 0.95 * (score["complete"] + score["partial"]), score)
        self.assertNotIn("dwarf-incomplete", self.warnings)


def add_test(compiler, name):
    setattr(
        Inlines,
        f"test_{compiler}_{name}",
        lambda self: self.check_build(compiler, *BUILDS[name]),
    )


for build in BUILDS:
    add_test("gcc", build)
    add_test("clang", build)
