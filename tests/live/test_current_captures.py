"""One capture as format 49, as the newest format from Mozilla's own upgraders, and as JSLB."""

import gzip
import json
import re
import struct
import subprocess

from tests.live import capture_layouts as layouts
from tests.live import profiler_cli, slabs
from tests.live.following import RECORD, AdviceCase
from tests.live.recording import TOOLS, peer

FORMS = {"old.json": "old-named.json", "new.json": "new-named.json", "new.jslb.gz": "new-named.jslb.gz"}


class CurrentCaptures(AdviceCase):
    def write_forms(self):
        newest = profiler_cli.upgrade(self.folder / "old.json")
        self.assertEqual(newest["meta"]["preprocessedProfileVersion"], 75)
        (self.folder / "new.json").write_text(json.dumps(newest))
        (self.folder / "new.jslb.gz").write_bytes(gzip.compress(slabs.encode(newest)))

    def check_forms(self, hot, extra="", thread=None):
        self.write_forms()
        truth = self.stacks(f"old.json {extra}")
        loaded = []
        for capture, named in FORMS.items():
            self.assertEqual(self.stacks(f"{capture} {extra}"), truth)
            self.shell(f"jd2ff {capture} {extra} -o {named}")
            rows = profiler_cli.functions(self.folder / named, thread)
            loaded.append({(row["name"], row["selfSamples"], row["totalSamples"]) for row in rows})
            self.assertIn(hot, {row["name"] for row in rows})
        self.assertEqual(loaded, loaded[:1] * len(FORMS))

        self.shell(f"jd2ff new.jslb.gz {extra} -o from-slabs.json; rm app")
        for named in FORMS.values():
            self.assertEqual(self.stacks(named), truth)
        expected = json.loads((self.folder / "new-named.json").read_text())
        self.assertEqual(json.loads((self.folder / "from-slabs.json").read_text()), expected)
        in_slabs = gzip.decompress((self.folder / "new-named.jslb.gz").read_bytes())
        self.assertEqual(slabs.decode(in_slabs), expected)
        return truth

    def test_samplys_own_capture(self):
        self.shell(f"""cc -O2 -g -Wl,--build-id $P/native_work.c -o app
            {RECORD} --call-graph dwarf ./app signal
            {peer("samply")}/samply import --save-only perf.data -o old.json""")
        self.assert_share(self.check_forms("burn"), lambda stack: "burn" in stack, 0.8)

    def write_made_up_capture(self):
        address = self.shell(f"cc -O2 -g -Wl,--build-id=0x{'ab' * 20} $P/inlined.c -o app; ./app").split()[0]
        capture = layouts.make_capture(49, self.folder / "app", "ab" * 20, int(address, 16))
        # JavaScript and JSLB's floats would round this number, each in its own way.
        (self.folder / "old.json").write_text(json.dumps(capture).replace(str(2**63), "7"))

    def test_markers_allocations_python_frames_and_a_map(self):
        self.write_made_up_capture()
        (self.folder / "jit.map").write_text(layouts.PERF_MAP)
        self.check_forms("mapped", "jit.map", "t-0")

    def test_damaged_slabs_are_refused_with_the_cause(self):
        self.write_made_up_capture()
        whole = bytes(slabs.encode(profiler_cli.upgrade(self.folder / "old.json")))
        (root,) = struct.unpack_from("<I", whole, 16)
        last = list(re.finditer(rb'\{"\$s": (\d+)\}', whole))[-1]
        damages = {
            "cut short": whole[:-1],
            "version 2": whole[:8] + b"\2" + whole[9:],
            "unknown type": whole[:20] + b"\x0b" + whole[21:],
            "used twice": whole[: last.start()]
            + (b'{"$s":%d}' % root).ljust(len(last[0]))
            + whole[last.end() :],
        }
        for cause, contents in damages.items():
            done = subprocess.run([TOOLS / "jd2fold", "-"], input=contents, capture_output=True)
            self.assertEqual(done.returncode, 1)
            self.assertIn(cause.encode(), done.stderr)
