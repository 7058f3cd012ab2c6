"""Mozilla's own loader reads jd2ff's profile, and finds in it what jd2fold prints."""

import re
from collections import Counter

from tests.live import profiler_cli
from tests.live.case import LiveCase
from tests.live.recording import DUMP, record_tree

# Frames without names merge in collapsed stacks, so their totals cannot be compared.
UNNAMED = re.compile(r"\[.*\]|(.*\+)?0x[0-9a-f]+")


def function_totals(stacks):
    """(self, total) pairs under the names that a Firefox profile has, sorted. Names may repeat."""
    own, total = Counter(), Counter()
    for stack, weight in stacks.items():
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack[1:], weight))
    return sorted(
        (re.sub(r"^py::([^:]*):.*", r"\1", name), own[name], total[name])
        for name in total
        if not UNNAMED.fullmatch(name)
    )


def own_by_name(rows):
    sums = Counter()
    for name, own, _ in rows:
        sums[name] += own
    return sums


class ProfilerCli(LiveCase):
    def loaded_totals(self):
        functions = profiler_cli.functions(self.folder / "profile.json.gz")
        return sorted(
            (function["name"], function["selfSamples"], function["totalSamples"])
            for function in functions
            if function["totalSamples"] and not UNNAMED.fullmatch(function["name"])
        )

    def test_function_totals_equal_jd2folds(self):
        record_tree(self.folder, "3.15", "-k 1 -F 999 -g", "--seconds 1")
        selection = (DUMP, "--only-comm", "python", "--time", "0.3,0.9")
        expected = function_totals(self.fold(*selection))
        self.convert(*selection)
        self.assertIn("node", [name for name, _, _ in expected])
        loaded = self.loaded_totals()
        self.assertEqual(own_by_name(loaded), own_by_name(expected))
        # Collapsed stacks merge native functions of one name, such as libc's and the vDSO's clock_gettime.
        merged = Counter(row[0] for row in loaded) - Counter(row[0] for row in expected)
        self.assertLess(len(merged), 0.05 * len(expected), merged)
        self.assertEqual(
            [row for row in loaded if row[0] not in merged], [row for row in expected if row[0] not in merged]
        )
