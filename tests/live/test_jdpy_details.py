"""What jdpy adds to stacks: variables, children, threads without Python, and generated code."""

import json
import re
from pathlib import Path

from tests.live.following import follows, part_of
from tests.live.pythons import (
    JDPY,
    VERSIONS,
    PythonCase,
    functions,
    on_each,
    python,
    wait_until,
    wait_until_asleep,
)
from tests.live.recording import PROGRAMS, run
from tests.live.stacks import weight_of

SLEEPER = "import time\ndef nap(): print(flush=True); time.sleep(1000)\nnap()"
C_THREAD = """#include <pthread.h>
static void *churn(void *nothing) { for (;;) __asm__ volatile(""); return nothing; }
__attribute__((constructor)) static void start(void) { pthread_t id; pthread_create(&id, 0, churn, 0); }
"""
# The code counts its argument down, in a frame of its own.
GENERATOR = """
import ctypes, mmap, os, struct, sys
code = mmap.mmap(-1, 4096, flags=mmap.MAP_PRIVATE, prot=7)
body = bytes.fromhex("554889e548ffcf75fb5dc3")
code.write(body)
at, pid = ctypes.addressof(ctypes.c_char.from_buffer(code)), os.getpid()
if sys.argv[1] == "map":
    open(f"perf-{pid}.map", "w").writelines(f"{at:x} b {name}\\n" for name in sys.argv[2:])
else:
    load = struct.pack("<IIQQQQ", pid, pid, at, at, len(body), 0) + sys.argv[2].encode() + b"\\0" + body
    os.mkdir("dumps")
    dump = open(f"dumps/jit-{pid}.dump", "w+b", 0)
    dump.write(struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, pid, 1, 0))
    dump.write(struct.pack("<IIQ", 0, 16 + len(load), 2) + load)
    announcement = mmap.mmap(dump.fileno(), 0, prot=mmap.PROT_READ)
print(flush=True)
ctypes.CFUNCTYPE(None, ctypes.c_long)(at)(10**13)
"""


class Locals(PythonCase):
    @on_each(VERSIONS)
    def test_values_are_as_repr_gives_them_and_bounded(self, version):
        target = self.start(python(version), PROGRAMS / "variables.py")
        truth = json.loads(target.stdout.readline())
        wait_until_asleep(target.pid)
        sources = [["-p", target.pid], ["-p", target.pid, "--nonblocking"]]
        if version in ("3.8", "3.12", "3.14t"):
            sources.append(["--core", self.core_of(target.pid)])
        for source in sources:
            found = self.dump(*source, "--locals")["threads"][0]["frames"][0]["locals"]
            values = {local["name"]: local["value"] for local in found}
            arguments = {local["name"] for local in found if local["argument"]}
            self.assertEqual(arguments, {"number", "captured", "rest", "flag", "named"})
            self.assertRegex(values.pop("touchy"), r"^<Touchy at 0x\w+>$")
            bounded = {
                "long_text": f"{'x' * 100!r}...",
                "long_list": "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ... 99990 more]",
                "huge": "<int of over 990 bits>",
                "loop": "[[[[... 1 item]]]]",
            }
            self.assertEqual(values, truth | bounded)
        self.assertIn(
            "        Arguments:\n            number: 42\n", self.jdpy("dump", "-p", target.pid, "-l")
        )
        self.assertIsNone(target.poll())

    def test_a_suspended_tasks_locals(self):
        pid, _ = self.start_scene("3.14", "tasks")
        (task,) = (
            task for task in self.dump("-p", pid, "--tasks", "--locals")["tasks"] if task["name"] == "fetcher"
        )
        self.assertEqual([local["name"] for local in task["frames"][0]["locals"]][:2], ["delay", "result"])


class Children(PythonCase):
    def test_dump_includes_descendants_of_any_version(self):
        script = '"$0" -c "$2" & sleep 1000 & sh -c \'"$0" -c "$1"; true\' "$1" "$2"; true'
        shell = self.start("sh", "-c", script, python("3.9"), python("3.14"), SLEEPER)
        shell.stdout.readline()
        shell.stdout.readline()
        children = self.dump("-p", shell.pid, "-s", "--native")["children"]
        self.assertEqual({child["python"].rpartition(".")[0] for child in children}, {"3.9", "3.14"})
        self.assertTrue(all("nap" in functions(child["threads"][0]) for child in children))
        self.assertEqual(
            len(re.findall("^Process ", self.jdpy("dump", "-p", shell.pid, "-s"), re.MULTILINE)), 3
        )
        self.assertIn("descendants", self.refusal("dump", "-s", "-p", self.start("sleep", "1000").pid))

    @follows("add --subprocesses to follow them")
    def test_children_that_did_the_work_are_mentioned(self):
        work = "import time\ndef toil():\n    while time.process_time() < 0.4: pass\ntoil()"
        parent = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]])"
        command = ("-r", 1000, "--", python(), "-c", parent, work)
        self.record(*command)
        stacks = self.record(part_of(self.notes, r"add (\S+)"), *command)
        self.assertGreater(weight_of(stacks, lambda stack: "toil" in stack[-1]), 100)
        self.record("--", python(), "-c", work)
        self.assertNotIn("--subprocesses", self.notes)
        running = self.start(python(), "-c", parent, "print(flush=True)\nwhile True: pass")
        running.stdout.readline()
        self.assertIn("--subprocesses", self.refusal("record", "-p", running.pid, "-d", 0.4))


class Native(PythonCase):
    def test_a_thread_without_a_python_state(self):
        (self.folder / "churn.c").write_text(C_THREAD)
        library = self.build_library(self.folder / "churn.c")
        target = self.start(python(), "-c", f"import ctypes; ctypes.CDLL('{library}')\n{SLEEPER}")
        target.stdout.readline()
        self.assertEqual(len(self.dump("-p", target.pid)["threads"]), 1)
        wait_until(lambda: "churn" in self.jdpy("dump", "-p", target.pid, "--native"), "the thread ran")
        self.assertIn("churn", self.jdpy("dump", "--core", self.core_of(target.pid), "--native"))
        stacks = self.record("-p", target.pid, "--native", "-d", 0.2)
        self.assertGreater(weight_of(stacks, lambda stack: stack[-1] == "churn"), 5)

    def stacks_in_generated_code(self, *arguments):
        target = self.start(python(), "-c", GENERATOR, *arguments)
        target.stdout.readline()
        stacks = self.record("-p", target.pid, "--native", "-d", 0.2)
        return stacks.most_common(1)[0][0], self.dump("-p", target.pid, "--native")["threads"][0]

    def test_generated_code_is_named_from_a_map_or_a_dump(self):
        for kind in ("map", "dump"):
            stack, thread = self.stacks_in_generated_code(kind, "toy_kernel")
            self.assertEqual((stack[-1], functions(thread)[0]), ("toy_kernel", "toy_kernel"))
            self.assertIn("<module>", functions(thread))

    def test_an_address_with_two_names_gets_neither(self):
        stack, _ = self.stacks_in_generated_code("map", "first", "second")
        self.assertNotIn(stack[-1], ("first", "second"))


class Descriptors(PythonCase):
    def test_threads_keep_their_ids_with_few_descriptors(self):
        pid = self.start_restless("3.14", "steady", "--idle-threads", "400")
        dump = json.loads(run("sh", "-c", f"ulimit -n 256; {JDPY} dump --json -p {pid}"))
        tids = {int(path.name) for path in Path(f"/proc/{pid}/task").iterdir()}
        self.assertEqual({thread["tid"] for thread in dump["threads"]}, tids)
