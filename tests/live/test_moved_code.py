"""Native code that runs from memory, and not from the file that it came from."""

from tests.live.following import RECORD, AdviceCase, follows


class MovedCode(AdviceCase):
    def setUp(self):
        super().setUp()
        self.shell("""cc -O1 -fno-toplevel-reorder $P/moved_code.c -o app
            cc -O1 -DLIBRARY -shared -fPIC -Wl,--build-id $P/moved_code.c -o libspin.so""")

    def record(self, mode, options=""):
        self.shell(f"{RECORD} --call-graph dwarf {options} ./app {mode}")

    def test_a_copy_of_the_programs_code(self):
        self.record("program")
        self.assert_share(
            self.stacks(), lambda stack: "main" in stack and stack[-1] == "spin_in_program", 0.9
        )
        self.assertEqual(self.warnings, {})
        self.assertIn("moved to other memory", self.notes)

    def test_a_copy_of_a_librarys_code(self):
        self.record("library")
        self.assert_share(self.stacks(), lambda stack: "main" in stack and stack[-1].startswith("spin_"), 0.9)

    def test_code_in_the_place_of_an_unloaded_library_gets_none_of_its_names(self):
        self.record("unloaded")
        stacks = self.stacks()
        self.assert_share(stacks, lambda stack: "spin_in_library" not in stack, 1)
        self.assert_share(stacks, lambda stack: stack[-1] == "[unknown]", 0.9)

    @follows("was loaded from memory; record with --buildid-mmap, and put the file in a --symbol-dir")
    def test_a_library_in_a_memfd(self):
        self.record("memfd")
        self.assertIn("/memfd:spin", self.problem("binary-missing"))
        self.record("memfd", "--buildid-mmap")
        self.assert_cured("binary-missing", "spin_in_library", "--symbol-dir .")
