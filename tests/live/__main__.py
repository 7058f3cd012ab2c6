"""Runs the live tests, or those whose names contain one of the arguments."""

import sys
import unittest

from tests.live.recording import ROOT


def count_tests(outcomes):
    """A test counts once, however many of its subtests are among the outcomes."""
    return len({getattr(test, "test_case", test).id() for test, _ in outcomes})


loader = unittest.TestLoader()
loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
suite = loader.discover(str(ROOT / "tests/live"), top_level_dir=str(ROOT))
total = suite.countTestCases()
result = unittest.TestResult()
suite.run(result)

for test, reason in result.skipped:
    print(f"skipped {test.id()}: {reason}")
for test, trace in result.failures + result.errors:
    print(f"FAILED {test.id()}\n{trace}")
failed = count_tests(result.failures + result.errors)
skipped = count_tests(result.skipped)
print(f"{total - failed - skipped} passed, {failed} failed, {skipped} skipped")
sys.exit(1 if failed or not total else 0)
