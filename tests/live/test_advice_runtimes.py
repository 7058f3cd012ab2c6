"""Each runtime's hot function has no name until it is recorded with the command in the manual's table."""

from pathlib import Path

from tests.live.advice import commands_of
from tests.live.following import RECORD, AdviceCase, follows
from tests.live.recording import ROOT, peer, run

FIXTURES = ROOT / "testdata/runtimes"
(JVM,) = commands_of("JVM")
(DOTNET,) = commands_of(".NET")
(PHP,) = commands_of("PHP")
(RUBY,) = commands_of("Ruby")
(ERLANG,) = commands_of("Erlang")
(JULIA,) = commands_of("Julia")
(BUN,) = commands_of("Bun")
(NUMBA,) = commands_of("numba")
(JITLINK,) = commands_of("LLVM's JITLink")
TURN_IT_ON = "If there is none, record with the runtime's perf support on."


class RuntimeAdvice(AdviceCase):
    def record_hot(self, command, rate=499):
        """Returns which of a dump and a map it wrote in /tmp. They stay there until the test ends."""
        try:
            self.shell(
                f"""{RECORD} -k 1 -F {rate} -g sh -c 'echo $$ >pid; exec ./launch "$@"' sh {command}"""
            )
        finally:
            pid = int((self.folder / "pid").read_text())
            files = {"dump": Path(f"/tmp/jit-{pid}.dump"), "map": Path(f"/tmp/perf-{pid}.map")}
            for path in files.values():
                self.addCleanup(path.unlink, missing_ok=True)
        return {kind for kind, path in files.items() if path.exists()}

    def check(self, runtime, plain, advised, hot, in_tmp):
        """`plain` runs JIT code without perf support. The tools must find the files of `advised` unaided."""
        run(FIXTURES / "prepare", runtime, folder=self.folder)
        self.record_hot(plain)
        self.problem("jit-file-missing")
        self.assertNotIn(hot, {frame for stack in self.convert() for frame in stack})

        self.assertEqual(self.record_hot(advised), in_tmp)
        stacks = self.convert()
        self.assertEqual([code for code in self.warnings if code.startswith("jit-")], [])
        # The rest of the samples are the runtime's start.
        self.assert_share(stacks, lambda stack: stack[-1] == hot, at_least=0.5)
        return stacks

    def assert_called_by(self, stacks, caller):
        self.assert_share(stacks, lambda stack: caller in stack[:-1], at_least=0.5)

    @follows(TURN_IT_ON, JVM)
    def test_jvm(self):
        stacks = self.check("jvm", "java Hot", f"{JVM} Hot", "Hot.hotLoop(int)", {"map"})
        self.assert_called_by(stacks, "JavaMain")

    @follows(TURN_IT_ON, DOTNET, "record with DOTNET_ReadyToRun=0")
    def test_dotnet(self):
        plain = "dotnet Hot.dll"
        self.check("dotnet", plain, f"{DOTNET} {plain}", "Hot::HotLoop(int32)", {"dump", "map"})
        # Only the runtime's start runs precompiled code, so it takes many samples to be sure of one there.
        self.record_hot(f"{DOTNET} {plain}", rate=9999)
        self.assertIn("is a PE file", self.problem("binary-missing"))
        self.record_hot(f"DOTNET_ReadyToRun=0 {DOTNET} {plain}", rate=9999)
        self.convert()
        self.assertNotIn("binary-missing", self.warnings)

    @follows(TURN_IT_ON, PHP)
    def test_php(self):
        plain = PHP.partition(" -d opcache.jit_debug")[0]
        self.check("php", f"{plain} hot.php", f"{PHP} hot.php", "hot_loop", {"dump", "map"})

    @follows(TURN_IT_ON, RUBY)
    def test_ruby(self):
        self.check("ruby", "ruby --yjit hot.rb", f"{RUBY} hot.rb", "hot_loop", {"map"})

    @follows(TURN_IT_ON, ERLANG)
    def test_erlang(self):
        # Idle schedulers spin, and there is one for each core.
        rest = "+S 1 -noshell -s hot main"
        stacks = self.check("erlang", f"erl {rest}", f"{ERLANG} {rest}", "hot:hot_loop/2", {"dump", "map"})
        self.assert_called_by(stacks, "hot:main/0")

    @follows(TURN_IT_ON, JULIA)
    def test_julia(self):
        self.check("julia", "julia hot.jl", f"{JULIA} julia hot.jl", "hot_loop", set())
        self.assertEqual(len(list(self.folder.glob(".debug/jit/*/jit-*.dump"))), 1)

    @follows(TURN_IT_ON, BUN)
    def test_bun(self):
        run(FIXTURES / "prepare", "bun", folder=self.folder)
        self.record_hot("bun hot.js")
        self.problem("jit-file-missing")
        self.record_hot(f"{BUN} bun hot.js")
        self.assert_share(self.convert("--script-only"), lambda stack: stack[-1] == "hotLoop", at_least=0.5)

    @follows(NUMBA)
    def test_numba_with_and_without_its_cache(self):
        run(FIXTURES / "prepare", "numpy", folder=self.folder)
        self.shell(f"cp {ROOT}/docs/numba_map.py .; sed -i '/^import numba/a {NUMBA}' hot_numba.py")
        for _ in range(2):
            self.assertEqual(self.record_hot("python hot_numba.py"), {"map"})
            self.assert_share(self.convert(), lambda stack: stack[-1] == "__main__.hot_loop", at_least=0.4)

    @follows(JITLINK)
    def test_jitlink_which_logs_a_whole_module_at_once(self):
        self.shell(f"""clang -O1 -g -fPIC -c $P/native_work.c -o work.o
            JITDUMPDIR=$PWD {RECORD} -k 1 --call-graph dwarf {peer("llvm")}/{JITLINK} work.o""")
        self.assert_share(
            self.stacks(), lambda stack: stack[1] == "_start" and stack[-1] == "burn", at_least=0.5
        )
        self.assertRegex(self.shell("jdtop --lines"), r"burn +native_work.c:\d+")
