"""jdpy finds the runtime in any build and any state of its files, and refuses what it cannot know."""

import os
import re
import shutil
import struct

from tests.live.pythons import VERSIONS_WITH_GIL, PythonCase, functions, on_each, python
from tests.live.recording import ROOT, run

SOME_VERSIONS = ("3.8", "3.10", "3.12", "3.14")
LAUNCHER = "int Py_BytesMain(int, char **);\nint main(int n, char **words) { return Py_BytesMain(n, words); }"


def home_of(version):
    return python(version).parents[1]


def library_of(version):
    return next(home_of(version).glob("lib/libpython3.*.so.1.0"))


class Builds(PythonCase):
    def at_home(self, version, program):
        libraries = f"LD_LIBRARY_PATH={self.folder}:{home_of(version)}/lib"
        return ["env", f"PYTHONHOME={home_of(version)}", libraries, program]

    def copy_of(self, version):
        return shutil.copy(python(version), self.folder / "copy")

    def launcher_of(self, version):
        """A program that has CPython as a shared library. Returns it, and its copy of that."""
        library = shutil.copy(library_of(version), self.folder)
        (self.folder / "launcher.c").write_text(LAUNCHER)
        run("cc", "launcher.c", library, "-o", "launcher", folder=self.folder)
        return self.folder / "launcher", library

    @on_each(SOME_VERSIONS)
    def test_a_shared_library_that_is_stripped_and_deleted(self, version):
        launcher, library = self.launcher_of(version)
        run("strip", library)
        pid, truths = self.start_scene(self.at_home(version, launcher), "sorting")
        self.assert_true_stacks(self.dump("-p", pid), truths)
        os.unlink(library)
        self.assert_true_stacks(self.dump("-p", pid), truths)
        dump = self.dump("-p", pid, "--native")
        self.assert_true_stacks(dump, truths)
        self.assertIn("Py_BytesMain", functions(dump["threads"][0]))

    @on_each(SOME_VERSIONS)
    def test_a_program_that_is_stripped_and_replaced(self, version):
        copy = self.copy_of(version)
        run("strip", copy)
        pid, truths = self.start_scene(self.at_home(version, copy), "sorting")
        copy.unlink()
        self.copy_of("3.11")
        for options in ([], ["--native"]):
            self.assert_true_stacks(self.dump("-p", pid, *options), truths)
            self.assertEqual(self.warnings, set())
        copy.unlink()

    @on_each(("3.9", "3.14"))
    def test_a_second_library_that_is_not_in_use(self, version):
        for unused in (library_of(version), library_of("3.12")):
            load = f"import ctypes, runpy, sys; ctypes.CDLL('{unused}'); del sys.argv[0]; "
            command = [python(version), "-c", load + "runpy.run_path(sys.argv[0], run_name='__main__')"]
            pid, truths = self.start_scene(command, "plain")
            self.assert_true_stacks(self.dump("-p", pid), truths)

    def test_a_core_whose_binary_has_moved(self):
        copy = self.copy_of("3.11")
        run("objcopy", "--strip-debug", copy)
        pid, truths = self.start_scene(self.at_home("3.11", copy), "plain")
        core = self.core_of(pid)
        (self.folder / "root" / self.folder.relative_to("/")).mkdir(parents=True)
        copy.rename(self.folder / "root" / copy.relative_to("/"))
        self.assertIn("--sysroot", self.refusal("dump", "-q", "--core", core))
        self.assert_true_stacks(self.dump("--core", core, "--sysroot", "root"), truths)

    def test_a_core_whose_binary_is_now_another(self):
        """From 3.13, a core holds all that the Python frames need."""
        copy = self.copy_of("3.14")
        pid, truths = self.start_scene(self.at_home("3.14", copy), "sorting")
        core = self.core_of(pid)
        self.end_children()
        self.copy_of("3.13")
        dump = self.dump("--core", core, "--native")
        self.assert_true_stacks(dump, truths)
        self.assertIn("binary-changed", self.warnings)
        ours = [frame["function"] for frame in dump["threads"][0]["frames"] if frame.get("module") == "copy"]
        self.assertEqual({name[:7] for name in ours}, {"copy+0x"})

    def test_an_unknown_version_is_refused_by_name(self):
        """The number in _Py_DebugOffsets is changed, which the interpreter itself never reads."""
        program = python("3.15").read_bytes()
        number = int(run(python("3.15"), "-c", "import sys; print(sys.hexversion)"))
        start = b"xdebugpy" + struct.pack("<Q", number)
        self.assertEqual(program.count(start), 1)
        for other, name in ((0x031000F0, "3.16.0"), (0x030F00A3, "3.15.0a3")):
            copy = self.copy_of("3.15")
            copy.write_bytes(program.replace(start, b"xdebugpy" + struct.pack("<Q", other)))
            pid, _ = self.start_scene(self.at_home("3.15", copy), "plain")
            for job in ("dump", "record"):
                self.assertIn(f"process {pid}: runs CPython {name}, and ", self.refusal(job, "-p", pid))
            self.assertFalse((self.folder / "profile.json.gz").exists())
            self.end_children()

    def test_the_tables_are_those_of_the_headers(self):
        interpreters = [python(version) for version in VERSIONS_WITH_GIL if version != "3.13.0"]
        tables = run("python3", "-B", ROOT / "libsym/python/generate_layouts.py", *interpreters)
        committed = (ROOT / "libsym/python/layout_tables.c").read_text()
        # From 3.13 a patch release may move a field, and then publishes its place.
        columns_to_3_12 = re.compile(r"FIELD\((\w+)\)\] *= \{\{((?: *-?\d+,){5})")
        self.assertIn("frame_owner", dict(columns_to_3_12.findall(tables)))
        self.assertEqual(columns_to_3_12.findall(tables), columns_to_3_12.findall(committed))
