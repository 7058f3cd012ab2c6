"""What jdfix writes is read by samply and perf, and real forks cost it no function."""

import gzip
import json
import re
import shutil
from pathlib import Path

from tests.live.case import LiveCase
from tests.live.following import follows
from tests.live.macos_faults import widen_and_shift
from tests.live.recording import DUMP, PROGRAMS, TOOLS, peer, record_tree, run


class Jdfix(LiveCase):
    def python_names_in_samply(self):
        samply = peer("samply") / "samply"
        run(samply, "import", "--save-only", "-o", "samply.json.gz", "perf.data", folder=self.folder)
        threads = json.loads(gzip.decompress((self.folder / "samply.json.gz").read_bytes()))["threads"]
        names = (thread["stringArray"][name] for thread in threads for name in thread["funcTable"]["name"])
        return {name for name in names if name.startswith("py::") and "call_tree.py" in name}

    @follows("in the standard layout, for perf inject and samply")
    def test_samply_and_perf_read_a_wide_shifted_dump_after_it(self):
        pid = record_tree(self.folder, "3.15", "-k 1 -F 499 -g", "--seconds 1")
        place = Path(f"/tmp/jit-{pid}.dump")
        self.addCleanup(place.unlink, missing_ok=True)
        shutil.copy(self.folder / DUMP, place)
        truth = self.python_names_in_samply()
        self.assertGreater(len(truth), 2)

        faulty = widen_and_shift(place.read_bytes(), 3 * 86400 * 10**9)
        place.write_bytes(faulty)
        self.assertEqual(self.python_names_in_samply(), set())

        (self.folder / DUMP).write_bytes(faulty)
        self.run_tool("jdfix", DUMP, "-o", place)
        self.assertEqual(self.python_names_in_samply(), truth)

        self.addCleanup(lambda: [file.unlink() for file in Path("/tmp").glob(f"jitted-{pid}-*.so")])
        perf = ("perf", "--buildid-dir", self.folder / "build-ids")
        run(*perf, "inject", "--jit", "-i", "perf.data", "-o", "injected.data", folder=self.folder)
        script = run(*perf, "script", "-i", "injected.data", "-F", "ip,sym", folder=self.folder)
        self.assertEqual({name for name in truth if name not in script}, set())

    def test_every_function_survives_real_forks(self):
        expected = [f"py::step_{step}:{'x' * (step % 37)}.py" for step in range(2000)]
        for version in ("3.13.0", "3.14", "3.15"):
            with self.subTest(version):
                python = peer(f"python-{version}") / "python"
                pid = int(run(python, "-I", "-X", "perf_jit", PROGRAMS / "fork_often.py"))
                dump = shutil.move(f"/tmp/jit-{pid}.dump", self.folder / DUMP)
                lines = run(TOOLS / "jdfix", "--strict", "--map", dump, "-o", "-")
                self.assertEqual(re.findall(r"py::step_.*", lines), expected)
