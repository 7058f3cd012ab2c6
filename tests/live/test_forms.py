"""Each form in which perf can leave a recording gives perf's own count of samples."""

import json
import struct

from tests.live.case import LiveCase
from tests.live.recording import TOOLS, perf_sample_count, record, run

WORK = "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done"
DWARF = "--call-graph dwarf"
RECORDS_SECTION_OFFSET = 40


class Forms(LiveCase):
    def expect_all_samples(self):
        count = perf_sample_count(self.folder)
        self.assertGreater(count, 20)
        self.assertEqual(self.convert().total(), count)
        self.assertFalse(self.warnings.keys() & {"records-damaged", "recording-truncated"})
        return count

    def check_mode(self, options):
        record(self.folder, options, "sh", "-c", WORK)
        return self.expect_all_samples()

    def pipe_to_jdinfo(self, options, prefix=""):
        command = f"{prefix} perf record -q -N {options} -o - -- sh -c '{WORK}; sleep 0.01' | tee perf.data"
        return json.loads(
            run(
                "sh",
                "-c",
                f'{command} | "$0" --json -',
                TOOLS / "jdinfo",
                folder=self.folder,
            )
        )

    def test_compressed(self):
        self.check_mode(f"-z {DWARF}")

    def test_overwrite(self):
        self.check_mode("--overwrite -g")

    def test_build_ids_in_mappings(self):
        self.check_mode("--buildid-mmap -g")

    def test_threads_directory(self):
        count = self.check_mode("--threads -g")
        report = json.loads(run(TOOLS / "jdinfo", "--json", "data", folder=self.folder / "perf.data"))
        self.assertEqual(report["samples"], count)

    def test_compressed_threads_directory(self):
        self.check_mode("--threads -z -g")

    def test_live_pipe(self):
        report = self.pipe_to_jdinfo("-e cpu-clock -g")
        self.assertEqual(report["samples"], self.expect_all_samples())

    def test_compressed_live_pipe(self):
        report = self.pipe_to_jdinfo("-e cpu-clock -z -g")
        self.assertEqual(report["samples"], self.expect_all_samples())

    def test_tracepoints_are_named_from_tracing_data(self):
        try:
            self.pipe_to_jdinfo("-e sched:sched_switch", prefix="unshare -m")
        except RuntimeError as error:
            if (self.folder / "perf.data").stat().st_size > 1000:
                raise
            self.skip_for_perf_rights(f"tracepoints cannot be recorded here: {error}")
        count = perf_sample_count(self.folder)
        data = (self.folder / "perf.data").read_bytes()
        # Only the tracing data has the name in two parts.
        (self.folder / "perf.data").write_bytes(data.replace(b"sched:sched_switch", bytes(18)))
        self.run_tool("jd2ff")
        self.assertEqual(self.report["events"], [{"name": "sched:sched_switch", "samples": count}])

    def test_unfinished_recording_still_unwinds(self):
        self.check_mode(DWARF)
        whole = self.fold()
        data = bytearray((self.folder / "perf.data").read_bytes())
        offset, size = struct.unpack_from("QQ", data, RECORDS_SECTION_OFFSET)
        struct.pack_into("QQ", data, RECORDS_SECTION_OFFSET, offset, 0)
        (self.folder / "perf.data").write_bytes(data[: offset + size])
        salvaged = self.fold()
        self.assertIn("recording-truncated", self.warnings)
        self.assertEqual(salvaged.total(), whole.total())
        self.assert_share(salvaged, lambda stack: "[truncated]" not in stack and len(stack) > 3, 0.8)

    def test_killed_perf(self):
        command = f"perf record -q -N -e cpu-clock {DWARF} -o perf.data -- sh -c '{WORK}; kill -9 $PPID'"
        run("sh", "-c", f"{command}; true", folder=self.folder)
        self.assertGreater(self.convert().total(), 20)
        self.assertIn("is unfinished", self.warnings["recording-truncated"])
