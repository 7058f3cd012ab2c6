"""The advice on runtimes, dumps and maps does what it claims."""

import re
import struct

from tests.live.advice import command_in, commands_of
from tests.live.following import RECORD, AdviceCase, follows, part_of
from tests.live.recording import peer
from tests.live.stacks import weight_of

CHAINS = f"{RECORD} -k 1 -F 999 -g"
APP = """
import os, sys, time
def hot():
    total = 0
    for i in range(50000):
        total += i * i % 7
while time.process_time() < 0.3:
    hot()
with open("jit-is-on", "w") as file:
    print(sys._jit.is_enabled(), end="", file=file)
if sys.argv[1:]:
    os.kill(os.getpid(), 9)
"""
SCRIPT = """
function hot() { let total = 0; for (let i = 0; i < 1e6; i++) total += i % 7; return total; }
while (process.cpuUsage().user < 400000) hot();
"""
HOT = "py::hot"


class PythonAdvice(AdviceCase):
    def setUp(self):
        super().setUp()
        (self.folder / "app.py").write_text(APP)

    def jit_was_on(self):
        return (self.folder / "jit-is-on").read_text() == "True"

    def check_way(self, way, code, environment="PYTHON_JIT=1"):
        """`way` is a command or a variable that turns perf support on."""
        command = way if way.startswith("python") else f"{way} python"
        self.record_runtime(CHAINS, f"{environment} {command} app.py")
        self.assert_cured(code, HOT, "--jit-dir jit")
        self.assertFalse(self.jit_was_on(), way)

    def check_jdpy(self, message):
        command = part_of(message, "`(jdpy record)`")
        self.tool(f"PYTHON_JIT=1 {command} --report report.json -r 500 -- python app.py")
        self.assertEqual(
            self.report["innermost_frames"], dict.fromkeys(("total", "resolved"), self.report["samples"])
        )
        self.assert_cured("python-frames-missing", HOT, "profile.json.gz")
        self.assertTrue(self.jit_was_on())

    @follows(
        "record `python -X perf_jit` (3.13 on) or `python -X perf` (3.12 on), or set "
        "PYTHON_PERF_JIT_SUPPORT=1 or PYTHONPERFSUPPORT=1. Each turns CPython's own JIT (PYTHON_JIT=1) off; "
        "`jdpy record` does not."
    )
    def test_no_perf_support(self):
        self.record_runtime(CHAINS, "PYTHON_JIT=0 python app.py")
        message = self.problem("python-frames-missing")
        ways = re.findall(r"python -X \w+|PYTHON\w*SUPPORT=1", message)
        self.assertEqual({*ways}, {*commands_of("CPython 3.13 on"), *commands_of("CPython 3.12 on")})
        for way in ways:
            self.check_way(way, "python-frames-missing")
        self.check_jdpy(message)

    @follows(
        "CPython's own JIT (PYTHON_JIT=1) writes neither, and -X perf and -X perf_jit turn it off: "
        "`jdpy record` names the Python functions with it on"
    )
    def test_cpythons_own_jit(self):
        self.record_runtime(CHAINS, "PYTHON_JIT=1 python app.py")
        self.assertTrue(self.jit_was_on())
        self.assertEqual(list((self.folder / "jit").iterdir()), [])
        message = self.problem("jit-file-missing")
        self.check_jdpy(message)
        self.check_way("python " + part_of(message, r"(-X \w+)"), "jit-file-missing")

    @follows("perf record -k 1 --call-graph dwarf,65528 python -X perf_jit app.py")
    def test_the_recipe_for_python(self):
        perf, python, rest = command_in("docs/recording.md", "perf record -k 1").partition("python")
        self.record_runtime(perf.replace("perf record", f"{RECORD} -F 499"), python + rest)
        self.shell(command_in("docs/recording.md", "jd2ff perf.data") + " jit/*")
        self.assert_cured("stack-copy-too-small", HOT, "profile.json.gz --script-only")

    @follows(
        "Name the jitdump or perf map as an input, or its folder with --jit-dir.",
        "Name this run's file as an input, or its folder with --jit-dir.",
        "Every whole record was kept; jdfix writes a clean copy.",
    )
    def test_a_dump_that_is_moved_stale_or_damaged(self):
        self.record_runtime(CHAINS, "python -X perf_jit -c pass")
        self.shell("mv jit/*.dump earlier.dump")
        pid = self.record_runtime(CHAINS, "python -X perf_jit app.py")
        self.problem("jit-file-missing")
        for cure in ("perf.data jit/*", "--jit-dir jit"):
            self.assert_cured("jit-file-missing", HOT, cure)

        self.shell(f"mv earlier.dump jit-{pid}.dump; touch -d yesterday jit-{pid}.dump")
        self.problem("jit-file-stale")
        for cure in ("perf.data jit/*", "--jit-dir jit"):
            self.assert_cured("jit-file-stale", HOT, cure)

        self.shell("(head -c 5000 jit/*; echo rubbish; tail -c +5001 jit/*) >damaged")
        self.problem("jitdump-damaged", "perf.data damaged")
        self.shell("jdfix damaged -o clean")
        self.assert_cured("jitdump-damaged", HOT, "perf.data clean")

    @follows("record a map, which survives a kill (`python -X perf`)")
    def test_a_killed_process(self):
        surviving = f"sh -c '\"$@\" || true' sh {CHAINS}"
        self.record_runtime(surviving, "python -X perf_jit app.py kill")
        command = part_of(self.problem("jitdump-truncated", "--jit-dir jit"), "`(.*)`")
        self.record_runtime(surviving, f"{command} app.py kill")
        self.assert_cured("jitdump-truncated", HOT, "--jit-dir jit")

    @follows(
        "Record a jitdump, which has times (`node --perf-prof`, `python -X perf_jit`)",
        "`node --perf-prof --interpreted-frames-native-stack`, or `--perf-basic-prof` for a map",
    )
    def test_maps_with_reused_addresses(self):
        """A runtime reuses addresses only after long, so each line of the map is repeated with a new name."""
        (self.folder / "app.js").write_text(SCRIPT)
        node = f"PATH={peer('node')}:$PATH"
        with_dump, map_option = commands_of("Node")
        for command, runtime, frame in (
            ("python -X perf app.py", "python", HOT),
            (f"{node} node {map_option} app.js", "node", "JS:"),
        ):
            self.record_runtime(CHAINS, command)
            self.assert_cured("jit-file-missing", frame, "--jit-dir jit")
            self.shell("sed 's/$/2/' jit/* >again; cat again >>jit/perf-$(cat pid).map")
            cure = part_of(self.problem("jit-address-ambiguous", "--jit-dir jit"), f"`({runtime} [^`]*)`")
            self.record_runtime(CHAINS, f"{node} {cure} {command.split()[-1]}")
            self.assert_cured("jit-address-ambiguous", frame, "--jit-dir jit")
        self.record_runtime(CHAINS, f"{node} {with_dump} app.js")
        self.assert_cured("jit-file-missing", "app.js")


class DumpAdvice(AdviceCase):
    def setUp(self):
        super().setUp()
        self.shell("cc -O1 $P/tiny_jit.c -o jit")

    def assert_true_shares(self, code, arguments=""):
        stacks = self.stacks(arguments)
        self.assertNotIn(code, self.warnings)
        for name, share in map(str.split, (self.folder / "truth.txt").read_text().splitlines()):
            weight = weight_of(stacks, lambda stack, name=name: name in stack)
            self.assertAlmostEqual(weight / stacks.total(), float(share), delta=0.1, msg=name)

    @follows("Leave out --map to keep the times.")
    def test_a_map_of_reused_addresses(self):
        self.shell(f"{RECORD} -k 1 -F 999 ./jit; mv jit-*.dump original")
        self.tool("jdfix original --map -o fixed")
        self.assertIn("map-loses-times", self.warnings)
        self.tool("jdfix original -o fixed")
        self.assertEqual(self.warnings, {})
        self.assert_true_shares("jit-address-ambiguous", "perf.data fixed")

    @follows("Pass --clock-offset, or record the process from its start.")
    def test_an_uncertain_clock(self):
        """perf attaches long after the last load, so no sample shows when that was."""
        shift = 5 * 86400 * 10**9
        self.shell(f"""./jit {shift} steady & until grep -qs beta jit-$!.dump; do sleep 0.002; done
            kill -STOP $!; sleep 0.3
            {RECORD} -k 1 -F 999 -p $! -- sh -c "kill -CONT $!; exec sleep 60" || [ $? = 143 ]""")
        self.problem("jit-clock-uncertain", "perf.data jit-*.dump")
        self.assert_true_shares("jit-clock-uncertain", f"perf.data jit-*.dump --clock-offset=-{shift}")
        self.shell(f"rm jit-*.dump; {RECORD} -k 1 -F 999 ./jit {shift} steady")
        self.assert_true_shares("jit-clock-uncertain")

    @follows("counts processor ticks, so --clock-offset needs its recording too")
    def test_ticks_without_their_recording(self):
        self.shell(f"{RECORD} -k 1 -F 999 ./jit 0 ticks; mv jit-*.dump original")
        self.shell("jdfix original --clock-offset 0 -o fixed", status=1)
        self.assertNotIn("still counts", self.shell("jdfix original perf.data --clock-offset 0 -o fixed"))
        self.assertIn("gamma", self.shell("jdfix fixed --map -o -"))

    @follows("which is too many to fill in; try --map")
    def test_code_that_a_dump_lacks(self):
        header = struct.pack("<6I2Q", 0x4A695444, 1, 40, 0, 0, 1, 1, 0)
        load = struct.pack("<2IQ2I4Q", 0, 61, 2, 1, 1, 0x1000, 0x1000, 0x8000000, 0) + b"huge\0"
        (self.folder / "dump").write_bytes(header + load)
        option = part_of(self.shell("jdfix dump -o fixed", status=1), "try (.*)")
        self.assertIn("1000 8000000 huge", self.shell(f"jdfix dump {option} -o -"))
