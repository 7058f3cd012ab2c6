"""The commands of the guide, the README, the page on CI and each tool's help do what those say."""

import re
import shlex
import subprocess
import textwrap
import unittest

from tests.live.advice import lines_of
from tests.live.following import PERF, AdviceCase
from tests.live.pythons import python
from tests.live.recording import ROOT, TOOLS, peer, run

JOB = "import time\ndef hot():\n    while time.process_time() < 0.3: pass\nhot()\n"
BENCHMARK = "def work():\n    for number in range({}): number * number\nwork()\n"


def sections_of_guide():
    """The commands of each section that has any."""
    sections = {}
    for section in re.split(r"^#+ ", (ROOT / "docs/guide.md").read_text(), flags=re.MULTILINE):
        blocks = re.findall(r"^```sh\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
        sections[section.partition("\n")[0]] = "".join(blocks)
    return {title: commands for title, commands in sections.items() if commands}


def ci_steps():
    page = (ROOT / "docs/ci.md").read_text()
    steps = re.findall(r"- name: (.*)\n +run: \|\n((?: {10}.*\n)+)", page)
    return [(name, textwrap.dedent(script)) for name, script in steps]


class ManualCase(AdviceCase):
    def record_app(self, name):
        self.shell(f"{PERF} -e cpu-clock:u -F 499 --buildid-mmap --call-graph dwarf -o {name} ./deep 3")

    def capture_app(self, name):
        self.record_app("captured")
        self.shell(f"{peer('samply')}/samply import --save-only -o {name} captured")


class Guide(ManualCase):
    def test_from_the_first_recording_to_the_proof_and_on(self):
        sections = sections_of_guide()
        self.shell(f"ln -s {ROOT}/docs docs; {sections.pop('Guide')}")
        self.folder /= "tour"
        self.build_deep()
        self.capture_app("profile.json.gz")
        self.shell("mkdir symbols; mv deep symbols/app")
        expected = {
            "Record it": r"100.0% of user-space frames named",
            "Find the hot line": r"Text\n.*count_visitors +visitors.py:20 +if visitor not in seen:",
            "Fix it": r"^$",
            "Prove that it is faster": r"runs\): -[6-9]\d\.\d%.*\n.*\n.* down count_visitors +visitors.py",
            "When the time is in C": r"(?i)compare",
            "A service that waits": r"(?s) 2\d\.\d+s +charge_card.* [5-7]\.\d+s +look_up_stock.*\[idle\]",
            "A capture from a Mac": r"Module\n.* burn ",
        }
        self.assertEqual(list(sections), list(expected))
        for title, commands in sections.items():
            self.assertRegex(self.shell(commands), expected[title], title)


class Examples(ManualCase):
    def prepare(self):
        (self.folder / "app.py").write_text(JOB)
        self.build_deep()
        self.capture_app("capture.json.gz")
        self.record_runtime(
            f"{PERF} -e cpu-clock:u -k 1 -F 499 --call-graph dwarf,32768", "python -X perf_jit app.py"
        )
        self.shell("""mv jit/*.dump python.jit.dump; cp python.jit.dump "jit-$(cat pid).dump"
            cp perf.data old.data; cp perf.data new.data; cp deep app; mkdir debug; echo x >crash.log""")

    def test_the_readmes_jobs(self):
        self.prepare()
        jobs = [line for line in lines_of("README.md") if line.startswith("    jd")]
        self.assertEqual(len(jobs), 4)
        for job in jobs:
            self.assertRegex(self.shell(job), r"(100|9\d)\.\d% of user-space frames named", job)

    def test_each_tools_help_starts_with_examples_that_run(self):
        self.prepare()
        self.shell("jd2ff perf.data")
        with subprocess.Popen([python(), "-c", "while True: pass"]) as target:
            try:
                for tool in sorted(ROOT.glob("cmd/*.c")):
                    heading, *examples = run(TOOLS / tool.stem, "--help").split("\n\n")[1].splitlines()
                    self.assertEqual(heading, "Examples:")
                    self.assertIn(len(examples), (2, 3))
                    for example in examples:
                        own = example.replace("4711", str(target.pid)).replace("-d 30", "-d 0.2")
                        self.shell(own.replace("jdpy top", "jdpy top -d 0.2"))
            finally:
                target.kill()


class Jobs(ManualCase):
    def test_the_gate(self):
        steps = dict(ci_steps())
        compare = f"GITHUB_STEP_SUMMARY=summary; {steps['Compare']}"
        for side, rounds in (("old", 4_000_000), ("new", 16_000_000)):
            (self.folder / side).mkdir()
            (self.folder / side / "benchmark.py").write_text(BENCHMARK.format(rounds))
        self.shell(steps["Record both sides"])
        self.assertIn("of that is in work", self.shell(compare, status=3))
        self.assertIn("| ", (self.folder / "summary").read_text())
        self.shell(
            "for n in 1 2 3; do mv old$n.* held; mv new$n.* old$n.json.gz; mv held new$n.json.gz; done"
        )
        self.shell(compare)

    def test_symbolicating_in_bulk(self):
        self.build_deep()
        self.shell("mkdir recordings debug")
        self.record_app("recordings/first.data")
        self.capture_app("recordings/second.json.gz")
        name = dict(ci_steps())["Name the frames"]
        self.shell("mv deep elsewhere")
        self.shell(name, status=3)
        self.shell(f"mv elsewhere debug; {name}")
        self.assertTrue(list(self.folder.glob("symbol-cache/*.gsym")))
        for profile in ("first", "second"):
            self.assert_cured("binary-missing", "burn", f"profiles/{profile}.json.gz")

    def test_installing_from_a_git_url(self):
        """It builds without optimisation, which is far quicker."""
        if not (ROOT / ".git").exists():
            self.skipTest("the sources are not a git checkout")
        (install,) = {script for name, script in ci_steps() if name == "Install jd2ff"}
        settings = f"JD2FF_URL=file://{shlex.quote(str(ROOT))} PREFIX=$PWD/prefix CFLAGS=-O0"
        self.shell(f"unset MAKEFLAGS BUILD; export {settings}; {install}")
        demo = self.shell("unset MAKEFLAGS BUILD; make -C jd2ff demo; rm -rf jd2ff")
        self.assertIn("100.0% of user-space frames named", demo)
        (self.folder / "app.py").write_text(JOB)
        self.shell("prefix/bin/jdrec -- python app.py; prefix/bin/jd2ff profile.json.gz -o again.json.gz")
        self.assert_cured("python-frames-missing", "hot", "again.json.gz")


class Links(unittest.TestCase):
    def test_each_link_leads_to_a_page_and_a_heading(self):
        broken = []
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
            for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / name if name else page
                headings = (
                    re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if target.exists() else None
                )
                anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings or ()]
                if headings is None or (anchor and anchor not in anchors):
                    broken.append(f"{page.name}: {name}#{anchor}")
        self.assertEqual(broken, [])
