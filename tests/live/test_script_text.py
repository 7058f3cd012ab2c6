"""What the real `perf script` prints, and the public files that are beside the checkout."""

import re
from collections import Counter

from tests.live.following import RECORD, AdviceCase, follows
from tests.live.stacks import from_collapsed
from tests.live.test_corpus import CORPUS

FIELDS = (
    "",
    "--header --ns",
    "-F +pid,+misc",
    "-F +srcline",
    "-F comm,tid,event,ip,sym,dso",
    "-F comm,pid,tid,period,event,ip,sym,symoff",
    "-F comm,time,ip,sym",
    "-F comm,ip,sym",
    "--show-task-events --show-mmap-events",
)


def respelt(stack):
    """Without V8's tier marks, and without the regular expressions that stackcollapse-perf.pl cuts."""
    return tuple(re.sub(r"^(LazyCompile:)[*~]|^(RegExp:).*", r"\1\2", name) for name in stack)


def respell(stacks):
    return Counter({respelt(stack): weight for stack, weight in stacks.items()})


class ScriptText(AdviceCase):
    def leaves(self, arguments):
        """The counts of the program's own functions."""
        leaves = Counter()
        for stack, weight in self.stacks(f"--no-inline {arguments}").items():
            leaves[tuple(name for name in stack if name in ("my_app_2", "main", "burn"))] += weight
        return leaves

    def test_each_choice_of_fields_gives_the_recordings_stacks(self):
        self.build_deep()
        for chains in ("-g", ""):
            self.shell(f"cp deep 'my app 2'; {RECORD} --sample-cpu {chains} './my app 2'")
            truth = self.leaves("")
            for fields in FIELDS:
                with self.subTest(chains=chains, fields=fields):
                    self.shell(f"perf script {fields} >text")
                    self.assertEqual(self.leaves("text"), truth)
                    self.assertEqual(self.warnings, {})

    def test_a_dump_names_what_perf_left_unknown(self):
        command = "python -X perf_jit $P/call_tree.py --seconds 0.3"
        pid = self.record_runtime(f"{RECORD} -k 1 -g", command)
        self.shell("rm -f jit/*.map; perf script >text")
        dump = f"--script-only jit/jit-{pid}.dump"
        truth = Counter()
        for stack, weight in self.stacks(f"{dump} perf.data").items():
            truth[tuple(name for name in stack if name.startswith("py::"))] += weight
        ours = Counter()
        for stack, weight in self.stacks(f"{dump} text").items():
            ours[stack[1:]] += weight
        self.assertGreater(len(truth), 5)
        self.assertEqual(ours, truth)

    def require_corpus(self):
        if not CORPUS.exists():
            self.skipTest("the public files are not beside the checkout")

    def test_flame_graphs_files(self):
        self.require_corpus()
        texts = list(CORPUS.glob("perf-script/*.txt"))
        self.assertTrue(texts)
        for text in texts:
            expected = from_collapsed(text.with_suffix(".pid.folded").read_text())
            self.assertEqual(respell(self.stacks(f"--pid --weight period {text}")), respell(expected))

    @follows("and used no CPU; --on-cpu leaves that out")
    def test_a_capture_from_a_mac(self):
        self.require_corpus()
        capture = CORPUS / "captures/macos-unsymbolicated.json"
        self.assertEqual(self.stacks(capture).total(), 236)
        self.assertEqual(self.notes.count("dyld cache"), 1)
        self.assertNotIn("/usr/lib", self.warnings["binary-missing"])
        self.assertEqual(self.stacks(f"--on-cpu {capture}").total(), 22)
        self.assertNotIn("--on-cpu", self.notes)

    @follows("for recordings, --weight period adds up what they stand for")
    def test_recordings_at_two_rates(self):
        self.build_deep()
        self.shell(f"{RECORD} -F 200 -g -o slow ./deep; {RECORD} -F 1000 -g -o fast ./deep")
        self.shell("jd2fold slow fast", status=2)
        self.shell("jd2fold --merge slow fast", status=1)
        parts = self.stacks("--weight period slow") + self.stacks("--weight period fast")
        self.assertEqual(self.stacks("--merge --weight period slow fast"), parts)
