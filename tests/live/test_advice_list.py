"""No command, option or setting is advised without a test that follows the advice, or a reason here."""

import importlib
import unittest
from pathlib import Path

from tests.live import advice
from tests.live.following import FOLLOWED

# docs/testing.md gives these reasons too.
NOT_RUN = {
    "kernel.perf_event_max_stack": "changes a system setting",
    'sudo setcap cap_sys_ptrace,cap_dac_read_search+ep "$(command -v jdpy)"': "grants a privilege",
    "start the container with --cap-add SYS_PTRACE": "grants a privilege",
    "kernel.yama.ptrace_scope is 1, so reading any process but a child needs CAP_SYS_PTRACE; "
    "start it with jdpy record": "is said only under a system setting",
    "kernel.yama.ptrace_scope is 2": "is said only under a system setting",
    "kernel.yama.ptrace_scope is 3, which lets nobody read a process until the machine restarts with a "
    "lower value; jdpy dump --core still works": "is said only under a system setting",
    "or record with samply's --presymbolicate (--unstable-presymbolicate in 0.13)": "needs a Mac",
    "run jdrec with sudo": "grants a privilege",
    "kernel.perf_event_paranoid is %ld, which lets only root sample": "is said only under a system setting",
    ", or allow it with: sudo sysctl kernel.perf_event_paranoid=2": "changes a system setting",
    "start the container with --cap-add PERFMON": "grants a privilege",
    "For a Python program, `jdpy record` needs no perf events": "is said only where they are forbidden",
    "raise `ulimit -l`, or end this user's other recordings": "is said only past a system setting",
    "leave out -e to sample CPU time": "is said only where the processor's events are hidden",
    "use `perf record -g`": "is said only on another kind of processor",
    "`perf inject --itrace` makes samples of it": "needs a processor that traces",
    "Record with plain -g, which does not defer them.": "is said only of a newer perf and kernel",
    "and only zstd is read; record without -z": "is said only of a newer perf",
}

# These state a fact or a rule, or say how a picture in the manual was made.
NOT_ADVICE = (
    "where --each writes NAME",
    "the same as --event",
    "mark garbage collection, and with --idle",
    "in the schema of --report",
    "DUMP [perf.data] -o OUT",
    "[INPUT...] -o BUNDLE",
    "-e FILE [ADDRESS...]",
    "With --backtrace it copies the logs",
    "With --request it answers a batch across modules, which come from -e and --symbol-dir.",
    "from -p PID or --core FILE",
    "or with --base what changed",
    "and --min-resolved asks for",
    "which is more than --max-increase",
    "perf's own (no -k)",
    "times for --time",
    "have no ids for --pid and --tid",
    "only root sees them where kernel.kptr_restrict is set",
    "and --tasks needs 3.14 or later",
    "in the layout that --jit-layout gives",
    "cannot keep the stream in TMPDIR",
    "cannot keep the decompressed file in TMPDIR",
    "jdpack ",
    "an index in TMPDIR",
    "the call chains' file in TMPDIR",
    "--map rewrites a jitdump, and --unwind a recording",
    "wants either -p PID or -- COMMAND",
    "*-X?( )perf*",
    "--source-prefix needs --sources DIR",
    "which is more than --max-slowdown",
    "--open needs the output to be a file",
    "--open shows a Firefox profile",
    "--open shows one profile, and does not go with --each",
    "PYTHONHOME=$PWD/py perf record -e cpu-clock -N -k 1 -F 499 --call-graph dwarf,32768",
    "--records lists a jitdump or a perf map",
)


def untested_terms(text, quotes):
    """A quote vouches for one text: the one that it equals, or else the one that holds it."""
    own = [quote for quote in quotes if quote == text or (quote in text and quote not in advice.messages())]
    return advice.terms_of(text) - advice.terms_of("\n".join(own))


class AdviceList(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        for path in Path(__file__).parent.glob("test_*.py"):
            importlib.import_module(f"tests.live.{path.stem}")
        self.quotes = {*FOLLOWED, *NOT_RUN, *NOT_ADVICE}

    def test_each_message_and_recipe_is_followed(self):
        texts = sorted({*advice.messages(), *advice.recipes()})
        untested = {text: terms for text in texts if (terms := untested_terms(text, self.quotes))}
        self.assertEqual(untested, {}, "quote these in a test's @follows, or in this file with the reason")

    def test_each_quote_is_of_one_text(self):
        texts = {*advice.messages(), *advice.recipes(), *advice.lines_of("docs/recording.md")}
        for quote in self.quotes - texts:
            holders = [text for text in texts if quote in text]
            self.assertEqual(len(holders), 1, f"{quote}: {holders}")

    def test_the_manual_advises_nothing_else(self):
        known = advice.terms_of("\n".join((*FOLLOWED, *NOT_RUN)))
        self.assertEqual(advice.terms_of("\n".join(advice.manual_spans())) - known, set())

    def test_each_runtimes_command_is_followed(self):
        """Not every runtime spells its options in a way that terms_of knows."""
        lines = advice.lines_of("docs/recording.md")
        rows = lines[lines.index("| runtime | command | writes |") + 2 :]
        for row in rows[: rows.index("")]:
            for command in advice.commands_of(row.split("|")[1].strip()):
                self.assertTrue(any(command in quote for quote in FOLLOWED), command)

    def test_new_advice_is_noticed(self):
        known = next(text for text in advice.messages() if text.startswith("Supply a missing file"))
        self.assertEqual(untested_terms(known, self.quotes), set())
        self.assertLessEqual({"NEW=1", "--new"}, untested_terms(f"{known} Or NEW=1, or --new.", self.quotes))
        self.assertEqual(untested_terms("is new; try it with --map", self.quotes), {"--map"})
