"""jdpy shows why Python waits, in the shares that the program itself measured."""

import gzip
import json
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.live.following import follows
from tests.live.pythons import VERSIONS, VERSIONS_WITH_GIL, PythonCase, on_each, python, wait_until_asleep
from tests.live.recording import PROGRAMS, TOOLS, peer, run
from tests.live.stacks import from_collapsed, weight_of

WAITS = PROGRAMS / "waits.py"
WITH_TASKS = ("3.14", "3.14t", "3.15")
COLLECTING, GIL, IDLE = "[collecting garbage]", "[waiting for the GIL]", "[idle]"


def names_of(stacks, file=None):
    """The stacks as plain names, without their thread, and perhaps with only one file's functions."""
    named = Counter()
    for stack, weight in stacks.items():
        frames = [frame for frame in stack[1:] if not file or frame.endswith(file)]
        named[tuple(frame.removeprefix("py::").partition(":")[0] for frame in frames)] += weight
    return named


def share_of(stacks, name, among):
    chosen = {stack: weight for stack, weight in stacks.items() if among in stack}
    return 100 * weight_of(chosen, lambda stack: name in stack) / sum(chosen.values())


class WaitsCase(PythonCase):
    def scene(self, version, name, seconds, *options):
        stacks = self.record(*options, "--", python(version), WAITS, name, seconds)
        self.timing = Counter(json.loads((self.folder / "timing.json").read_text()))
        return stacks

    def true_share(self, name):
        return 100 * self.timing[name] / self.timing.total()


class Tasks(WaitsCase):
    @on_each(WITH_TASKS)
    def test_a_handlers_time_is_split_between_its_awaits(self, version):
        stacks = names_of(self.scene(version, "split", 1, "--tasks", "-r", 300))
        self.assertAlmostEqual(share_of(stacks, "query", "handler"), self.true_share("query"), delta=5)
        self.assertEqual(stacks.most_common(1)[0][0], ("split", "client", "handler", "query", "sleep"))

    def test_fastapi_under_uvicorn(self):
        server = self.start(peer("fastapi") / "python", PROGRAMS / "service.py")
        address = f"http://127.0.0.1:{int(server.stdout.readline())}/order"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def order(_):
            with opener.open(address) as answer:
                return json.load(answer)

        order(None)
        recorder = self.start_recording("-p", server.pid, "--tasks", "-r", 200, "-f", "collapsed")
        with ThreadPoolExecutor(6) as clients:
            self.timing = Counter(list(clients.map(order, range(200)))[-1])
        recorder.terminate()
        stacks = names_of(from_collapsed(recorder.communicate()[0]))
        self.assertAlmostEqual(share_of(stacks, "query", "order"), self.true_share("query"), delta=5)
        self.assertGreater(share_of(stacks, "RequestResponseCycle.run_asgi", "order"), 99)

    @on_each(WITH_TASKS)
    def test_each_innermost_task_counts_once_below_what_awaits_it(self, version):
        target = self.start(python(version), WAITS, "shapes", "1000")
        has_completions = target.stdout.readline() == "True\n"
        wait_until_asleep(target.pid)
        stacks = names_of(self.record("-p", target.pid, "--tasks", "-d", 0.2), "waits.py")
        counts = {stack: weight / stacks["shapes", "by_await", "leaf"] for stack, weight in stacks.items()}
        expected = {
            ("shapes", "by_gather", "leaf"): 3,
            **{("shapes", f"by_{way}", "leaf"): 1 for way in ("group", "wait", "shield", "await", "many")},
            **({("shapes", "by_completion", "leaf"): 2} if has_completions else {}),
            ("shapes", "busy_owner", "leaf"): 1,
            ("shapes", "busy_owner", "own_wait"): 1,
            ("shapes", "procrastinator", "own_wait"): 1,
            ("not_yet_awaited",): 1,
        }
        self.assertEqual(counts, expected)

    @on_each(WITH_TASKS)
    def test_tasks_that_come_and_go_give_only_true_stacks(self, version):
        """A task is a root until its parent begins to wait, and an eager one runs within its maker."""
        stacks = names_of(self.scene(version, "churn", 1, "--tasks", "-r", 2000), "waits.py")
        paths = ("churn left left_child", "churn right right_child spin")
        wrong = [stack for stack in stacks if not any(" ".join(stack) in path for path in paths)]
        self.assertEqual(wrong, [])
        self.assertGreater(stacks["churn", "left", "left_child"], 20)
        self.assertGreater(stacks["churn", "right", "right_child", "spin"], 5)

    def test_a_thousand_tasks_are_sampled_at_the_rate_or_the_shortfall_is_said(self):
        stacks = names_of(self.scene("3.14", "crowd", 1.5, "--tasks"))
        self.assertAlmostEqual(share_of(stacks, "query", "handler"), self.true_share("query"), delta=5)
        seconds = weight_of(stacks, lambda stack: "handler" in stack) / 100
        is_said = any(warning["code"] == "rate-not-reached" for warning in self.report["warnings"])
        self.assertTrue(is_said or abs(seconds * 1e9 / self.timing.total() - 1) < 0.15, seconds)

    def test_an_older_version_is_refused(self):
        message = self.refusal("record", "-q", "--tasks", "--", python("3.13"), WAITS, "split", 0.5)
        self.assertIn("3.14 or later", message)

    @follows("; leave out --tasks to sample its threads")
    def test_a_program_without_tasks(self):
        command = ("--", python(), WAITS, "spinners", 0.2)
        self.assertIn("no asyncio task", self.refusal("record", "--tasks", *command))
        self.assertTrue(self.record(*command))


class States(WaitsCase):
    def assert_collectors_share(self, version, scene):
        stacks = names_of(self.scene(version, scene, 0.8, "--states", "-r", 500))
        measured = {stack: weight for stack, weight in stacks.items() if "<listcomp>" not in stack}
        self.assertAlmostEqual(
            share_of(measured, COLLECTING, "collector"), self.true_share("collecting"), delta=10
        )
        self.assertEqual([stack for stack in stacks if "spin" in stack and COLLECTING in stack], [])

    @on_each(VERSIONS)
    def test_the_collectors_share(self, version):
        self.assert_collectors_share(version, "collector")

    @on_each(("3.9", "3.13", "3.14t", "3.15"))
    def test_the_collectors_share_among_threads(self, version):
        self.assert_collectors_share(version, "collector_beside_a_sleeper")

    @on_each(("3.8", "3.12", "3.14", "3.14t", "3.15"))
    def test_a_thread_that_runs_during_anothers_collection_is_not_collecting(self, version):
        for scene in ("parked", "calling_back"):
            stacks = names_of(self.scene(version, scene, 0.4, "--states", "-r", 1000))
            self.assertGreater(weight_of(stacks, lambda stack: "bystander" in stack), 20)
            self.assertEqual(share_of(stacks, COLLECTING, "bystander"), 0)

    @on_each(VERSIONS_WITH_GIL)
    def test_four_spinning_threads_wait_for_the_gil(self, version):
        stacks = names_of(self.scene(version, "spinners", 0.5, "--states", "--idle", "-r", 300))
        # On a busy machine, part of the three quarters is spent waiting for a processor.
        self.assertGreater(share_of(stacks, GIL, "spin"), max(self.true_share("asleep") - 10, 45))
        self.assertLess(share_of(stacks, GIL, "spin"), 82)
        self.assertEqual(share_of(stacks, IDLE, "spin"), 0)
        self.assertGreater(weight_of(stacks, lambda stack: stack[-1] == IDLE and "in_threads" in stack), 50)

    def test_states_with_native_frames_and_with_tasks(self):
        native = names_of(self.scene("3.14", "spinners", 0.5, "--states", "--idle", "--native"))
        self.assertGreater(share_of(native, GIL, "spin"), 50)
        tasks = names_of(self.scene("3.14", "split", 0.3, "--states", "--idle", "--tasks"))
        self.assertGreater(share_of(tasks, IDLE, "query"), 90)

    def test_each_state_has_a_category_and_is_read_back(self):
        self.jdpy("record", "--states", "--idle", "--", python(), WAITS, "spinners", 0.3)
        profile = json.loads(gzip.decompress((self.folder / "profile.json.gz").read_bytes()))
        tables = profile["shared"]
        categories = {
            tables["stringArray"][tables["funcTable"]["name"][function]]: profile["meta"]["categories"][
                category
            ]["name"]
            for function, category in zip(
                tables["frameTable"]["func"], tables["frameTable"]["category"], strict=True
            )
        }
        self.assertEqual(len({categories[name] for name in (GIL, IDLE, "spin")}), 3)
        self.assertIn(GIL, run(TOOLS / "jd2fold", "--script-only", self.folder / "profile.json.gz"))


class Harm(WaitsCase):
    def test_a_deep_stack_at_any_rate_is_stopped_for_under_five_percent(self):
        """Time that a hypervisor takes away looks like a stop too, so a run may be repeated."""
        for _ in range(3):
            stacks = self.scene("3.14", "held", 1.5, "--native", "--no-inline", "-r", 100_000)
            if self.timing["stopped"] / self.timing["all"] < 0.05:
                break
        self.assertLess(self.timing["stopped"] / self.timing["all"], 0.05)
        self.assertIn("rate was lowered", self.notes)
        seconds = weight_of(names_of(stacks), lambda stack: "spin" in stack) / 100_000
        self.assertAlmostEqual(seconds, 1.5, delta=0.4)
