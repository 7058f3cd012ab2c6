"""From real recordings to the line to change, and to the proof that a change is faster."""

import json

from tests.live.following import RECORD, AdviceCase, follows
from tests.live.pythons import python
from tests.live.recording import peer


class Answers(AdviceCase):
    def test_the_gate_fails_a_slowdown_with_its_cause_and_passes_its_reversal(self):
        self.shell("""for run in 1 2 3; do
            jdrec -o good$run.json -- python $P/billing.py 40000
            jdrec -r 499 -o bad$run.json -- python $P/billing.py 40000 slow
        done""")
        gate = "jdtop -q -o table --max-slowdown 20 $(printf -- '--base %s ' {}*) {}*"
        self.assertIn("is in fee, ", self.shell(gate.format("good", "bad"), status=3))
        self.shell(gate.format("bad", "good"))

    def test_tidy_stacks_are_short_and_have_every_script_call(self):
        for command in (
            f"{python('3.12')} $P/library_job.py 0.4",
            f"{python('3.14')} $P/library_job.py 0.4",
            f"{peer('node')}/node $P/call_tree.js 0.4",
        ):
            self.shell(f"jdrec --no-tidy -o whole.json -- {command}; jd2ff --tidy whole.json -o tidy.json")
            whole, tidy = self.stacks("whole.json"), self.stacks("tidy.json")
            self.assertEqual(tidy.total(), whole.total())
            self.assertEqual(self.stacks("--script-only tidy.json"), self.stacks("--script-only whole.json"))
            frames = [sum(len(stack) * weight for stack, weight in view.items()) for view in (whole, tidy)]
            self.assertLess(frames[1], 0.65 * frames[0], command)

    @follows(
        "`jdpy record` gives those",
        "-v lists them, and --source-prefix OLD=NEW maps the folders of another machine",
    )
    def test_the_hot_line_of_a_python_program(self):
        self.shell(
            "mkdir a; cp $P/billing.py a; jdrec -- python a/billing.py 20000; jdtop --lines profile.json.gz"
        )
        self.shell("jdpy record -r 1000 -- python $PWD/a/billing.py 40000; mv a b")
        self.shell("jdtop -v --lines --sources b profile.json.gz")
        self.shell("jdtop --lines --sources b --source-prefix $PWD/a=b --json -o top profile.json.gz")
        hottest = json.loads((self.folder / "top").read_text())["functions"][0]
        self.assertEqual((hottest["name"], hottest["text"]), ("score", "total += order * step % 11"))

    @follows("for native code, compile with -g")
    def test_the_hot_line_of_a_c_program(self):
        top = "jdrec -- ./naps; jdtop --focus burn --lines --sources . profile.json.gz"
        self.shell("cp $P/naps.c .; echo 'a;b 1' | jdtop --sources . -")
        self.assertIn("sink++", self.shell(f"cc -g naps.c -o naps; {top}"))

    @follows("compare recordings with --weight period")
    def test_events_that_are_sampled_at_a_rate(self):
        for name, size in (("small", 50), ("large", 400)):
            program = f"import mmap; m = mmap.mmap(-1, {size} << 20); m[::4096] = bytes({size} << 8)"
            self.shell(
                f"{RECORD.replace('cpu-clock', 'page-faults')} -F 2000 -o {name} python -c '{program}'"
            )
        self.shell("jdtop --base small large --max-slowdown 50", status=1)
        self.shell("jdtop --base small large --max-slowdown 50 --weight period", status=3)

    @follows("without -k 1, their times may be off")
    def test_a_programs_markers(self):
        source = """import os, time
start = time.monotonic_ns(); sum(range(9_000_000))
open(f"marker-{os.getpid()}.txt", "w").write(f"{start} {time.monotonic_ns()} adding up\\n")"""
        self.shell(f"{RECORD} python -c '{source}'; jd2ff")
        for recorder in (
            f"{RECORD} -k 1 python -c '{source}'; jd2ff -o p.json",
            f"jdrec -o p.json -- python -c '{source}'",
        ):
            self.assertNotIn("may be off", self.shell(recorder))
            profile = json.loads((self.folder / "p.json").read_text())
            (markers,) = (thread["markers"] for thread in profile["threads"] if thread["markers"]["length"])
            self.assertEqual(profile["shared"]["stringArray"][markers["name"][0]], "adding up")
            self.assertGreater(markers["endTime"][0] - markers["startTime"][0], 20)
