"""The advice on binaries, inputs and the tools' own options does what it claims."""

import re
from pathlib import Path

from tests.live.following import PERF, RECORD, AdviceCase, follows, part_of


class BinaryAdvice(AdviceCase):
    def record_deep(self, options=""):
        self.shell(f"{RECORD} -g {options} ./deep")

    @follows("; give its debug file%s%s with --symbol-dir")
    def test_a_stripped_binary(self):
        self.build_deep()
        self.shell("mkdir store; objcopy --only-keep-debug deep store/deep.debug; strip deep")
        self.record_deep()
        self.assertIn(
            part_of(self.problem("symbols-missing"), r"build id (\w+)"), self.shell("readelf -n deep")
        )
        self.assertLess(self.report["innermost_frames"]["resolved"], 0.2 * self.report["samples"])
        self.shell("jd2fold --strict", status=3)
        self.assert_cured("symbols-missing", "burn", "--symbol-dir store")
        self.assertGreater(self.report["innermost_frames"]["resolved"], 0.8 * self.report["samples"])

    @follows(
        "Supply a missing file with --symbol-dir or --sysroot, or pack the recording with jdpack where",
        "Supply the right build's file, as with --symbol-dir.",
    )
    def test_a_binary_that_is_gone_or_rebuilt(self):
        self.build_deep()
        self.record_deep()
        self.shell('jdpack -o run.tar; mkdir -p "root$PWD"; mv deep "root$PWD"')
        self.problem("binary-missing")
        for cure in ("--symbol-dir root", "--sysroot root", "run.tar"):
            self.assert_cured("binary-missing", "burn", cure)
        self.build_deep("-O0")
        self.problem("build-id-mismatch")
        self.assert_cured("build-id-mismatch", "burn", "--symbol-dir root")

    @follows("Link with --build-id and record with --buildid-mmap.")
    def test_a_binary_without_a_build_id(self):
        self.build_deep("-Wl,--build-id=none")
        self.record_deep("-z")
        self.shell("mkdir store; mv deep store")
        message = self.problem("binary-unverified", "--symbol-dir store")
        self.build_deep("-Wl,--build-id=none -Wl," + part_of(message, r"Link with (\S+)"))
        self.record_deep("-z " + part_of(message, r"record with (\S+)\."))
        self.shell("mv deep store")
        self.assert_cured("binary-unverified", "burn", "--symbol-dir store")

    @follows("Some symbols may have been missed; -v lists what was tried.")
    def test_an_incomplete_search(self):
        self.build_deep("-s")
        self.record_deep()
        self.problem("symbol-search-incomplete", "--debuginfod")
        self.assertRegex(self.tool("jd2fold --debuginfod -v"), r"\.build-id/\w\w/\w+\.debug")

    @follows("Copy /proc/kallsyms as root on the machine that recorded, and pass it with --kallsyms.")
    def test_hidden_kernel_addresses(self):
        self.shell(f"{PERF} -e cpu-clock dd if=/dev/urandom of=/dev/null bs=1M count=40")
        if not re.search("^f", Path("/proc/kallsyms").read_text(), re.MULTILINE):
            self.skip_for_perf_rights("the kernel's addresses are hidden")
        self.shell("cat /proc/kallsyms >copy; sed 's/^[0-9a-f]*/0000000000000000/' copy >hidden")
        self.problem("kernel-symbols-missing", "--kallsyms hidden")
        stacks = self.stacks("--kallsyms copy")
        self.assertNotIn("kernel-symbols-missing", self.warnings)
        self.assert_share(stacks, lambda stack: not stack[-1].startswith("["), at_least=0.8)


class OptionAdvice(AdviceCase):
    def record_deep(self, options=""):
        self.build_deep()
        self.shell(f"{RECORD} -g {options} ./deep 1 40")

    @follows(
        "Shrink it with --time, --only-pid, --only-tid, --only-comm or --event. "
        "If it has frames of Python or another runtime, --script-only keeps those alone."
    )
    def test_a_profile_that_is_too_large(self):
        self.shell(f"""cc -O1 $P/many_loops.c -o loops
            {RECORD} -e page-faults:u -F 4000 sh -c 'echo $$ >pid; for i in $(seq 30000); do :; done
                ./loops >names & echo $! >child; wait'
            mv names perf-$(cat child).map""")
        convert = "jd2ff --jit-dir . -o /dev/null"
        self.tool(convert)
        values = {"--time": "0,0.05", "--only-comm": "sh", "--event": "page-faults:u"}
        *filters, script_only = re.findall("--[a-z-]+", self.warnings["profile-too-large"])
        for option in filters:
            self.tool(f"{convert} {option} {values.get(option, '$(cat pid)')}")
            self.assertNotIn("profile-too-large", self.warnings, option)

        # That option shrinks stacks, where the profile above is all names.
        self.record_runtime(f"{RECORD} -k 1 -g", "python -X perf_jit $P/call_tree.py --seconds 0.2")
        self.shell(f"jd2ff --jit-dir jit -o whole.json; jd2ff --jit-dir jit {script_only} -o script.json")
        whole, script = ((self.folder / name).stat().st_size for name in ("whole.json", "script.json"))
        self.assertLess(script, whole / 2)

    @follows("take them as one with --merge, or convert one at a time with jd2ff --each --out-dir DIR")
    def test_two_recordings(self):
        self.record_deep()
        command = part_of(
            self.shell("cp perf.data b.data; jd2ff perf.data b.data", status=2), r"at a time with (.*) \(see"
        )
        self.shell(f"{command} perf.data b.data".replace("DIR", "profiles"))
        self.assertEqual(len(list((self.folder / "profiles").iterdir())), 2)

    @follows("the event with the most samples; --event chooses")
    def test_two_events(self):
        self.record_deep("-e page-faults:u")
        self.stacks()
        other = part_of(self.notes, r"--event chooses (\S+)")
        total = self.stacks(f"--event {other}").total()
        self.assertIn({"name": other, "samples": total}, self.report["events"])

    @follows("there were warnings under --strict; to accept them, add --allow ")
    def test_warnings_under_strict(self):
        self.record_deep()
        option = part_of(self.shell("rm deep; jd2fold --strict", status=3), "add (--allow .*)")
        self.shell(f"jd2fold --strict {option}")

    @follows("name the output with -o FILE", "(see %s --help)")
    def test_a_missing_output(self):
        self.record_deep()
        message = self.shell("jdpack", status=2)
        self.assertIn("--output", self.shell(part_of(message, r"\(see (.*)\)")))
        self.shell("jdpack " + part_of(message, "with (-o FILE)").replace("FILE", "run.tar"))
        self.assert_cured("binary-missing", "burn", "run.tar")

    @follows(
        "events for --event and --off-cpu; --only-comm chooses tracks",
        "ids for --only-pid and --only-tid; --only-comm matches a line's first field",
        "jdtop and the converters read them as they are",
        "use iconv -f UTF-16 -t UTF-8",
    )
    def test_inputs_that_are_no_recordings(self):
        self.record_deep()
        self.shell("jd2ff; jd2fold -o folded; echo 'other;f 1000' >>folded; iconv -t UTF-16 folded >wide")
        for refused in ("profile.json.gz --event cycles", "folded --only-pid 1"):
            option = part_of(self.shell(f"jd2fold {refused}", status=1), r"; (--\S+)")
            self.assert_cured("stacks-damaged", "burn", f"{refused.split()[0]} {option} deep")
        tool = part_of(self.shell("jdinfo folded", status=1), r"; (\w+) and the converters")
        self.assertIn("burn", self.shell(f"{tool} folded"))
        command = part_of(self.shell("jd2fold wide", status=1), "or use (.*)")
        self.assertIn("burn", self.shell(f"{command} wide | jd2fold -"))

    @follows("more; --limit 0 shows all)", "give the whole name, as jdtop shows it")
    def test_rows_and_names_of_jdtop(self):
        self.shell('for i in $(seq 100); do echo "app;caller;function_$i $((1000 - i))"; done >folded')
        self.assertNotIn("function_100", table := self.shell("jdtop folded --limit 5"))
        self.assertIn("function_100", self.shell("jdtop folded " + part_of(table, "more; (.*) shows all")))
        self.shell("jdtop folded --callers function", status=1)
        self.assertIn("caller", self.shell("jdtop folded --callers " + part_of(table, r"(function_\d+)")))

    @follows(
        "more such notes, which -v shows", "more%s, which -v shows", "Long lists are cut, and whole with -v."
    )
    def test_long_lists(self):
        self.shell("echo 'app;f 1' >folded; for i in $(seq 12); do echo '1000 10 f' >perf-$i.map; done")
        self.assertLess(self.shell("jd2fold folded *.map").count("is not used"), 12)
        self.assertEqual(self.shell("jd2fold -v folded *.map").count("is not used"), 12)
        self.build_deep()
        self.shell(f"{RECORD} sh -c 'for i in $(seq 30); do ./deep 1 3; done'; jdinfo --help")
        self.assertRegex(self.shell("jdinfo"), r"and \d+ more.*, which -v shows")
        self.assertGreaterEqual(len(re.findall(r"\d+ +deep", self.shell("jdinfo -v"))), 30)
