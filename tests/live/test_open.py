"""jd2ff --open serves its profile, and the source and code that it names, to a loopback client alone."""

import gzip
import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.live.following import follows
from tests.live.profiler_cli import QUERY, loaded
from tests.live.recording import PROGRAMS, ROOT, TOOLS, record, run

ORIGIN = "https://profiler.firefox.com"
INPUTS = [ROOT / "testdata/cpython-3.15" / name for name in ("python.jit.dump", "perf.data")]


class Open(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))
        self.browser = self.folder / "my browser"
        self.browser.write_text('#!/bin/sh\necho "$@" > opening && mv opening opened\n')
        self.browser.chmod(0o755)

    def start(self, *arguments, browser=None, inputs=INPUTS):
        self.server = self.enterContext(
            subprocess.Popen(
                [TOOLS / "jd2ff", "--open", *arguments, *inputs],
                cwd=self.folder,
                env={**os.environ, "BROWSER": browser or str(self.browser)},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        self.addCleanup(self.server.kill)
        self.link = self.server.stdout.readline().strip()
        address, _, server = self.link.removeprefix(f"{ORIGIN}/from-url/").partition("/?symbolServer=")
        self.address, self.symbol_server = urlsplit(unquote(address)), unquote(server)

    def ask(self, path, method="GET", body=None, origin=ORIGIN):
        self.assertEqual(self.address.hostname, "127.0.0.1")
        connection = http.client.HTTPConnection("127.0.0.1", self.address.port, timeout=30)
        self.addCleanup(connection.close)
        connection.request(method, path, body, headers={"Origin": origin})
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read()

    def post(self, kind, **request):
        return json.loads(
            self.ask(f"{urlsplit(self.symbol_server).path}/{kind}", "POST", json.dumps(request))[2]
        )

    def record_program(self):
        (self.folder / "src").mkdir()
        shutil.copy(PROGRAMS / "naps.c", self.folder / "src")
        run("cc", "-O1", "-g", "-fno-inline", "src/naps.c", "-o", "naps", folder=self.folder)
        record(self.folder, "--call-graph dwarf", "./naps")

    def opened(self):
        deadline = time.monotonic() + 30
        while not (self.folder / "opened").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return (self.folder / "opened").read_text().strip()

    def test_serves_the_profile_until_ctrl_c(self):
        self.start()
        self.assertEqual(self.opened(), self.link)
        for _ in range(2):
            status, headers, body = self.ask(self.address.path)
            self.assertEqual((status, headers["Access-Control-Allow-Origin"]), (200, ORIGIN))
            self.assertEqual(headers["Content-Encoding"], "gzip")
            self.assertEqual(body, (self.folder / "profile.json.gz").read_bytes())
        self.assertIn("threads", json.loads(gzip.decompress(body)))
        status, headers, _ = self.ask(self.address.path, "OPTIONS")
        self.assertEqual((status, headers["Access-Control-Allow-Private-Network"]), (204, "true"))
        self.server.send_signal(signal.SIGINT)
        self.assertEqual(self.server.wait(30), 0)

    def test_serves_nothing_else(self):
        self.start()
        path = self.address.path
        folder = path.rpartition("/")[0]
        others = ["/", "/profile.json", "/profile.json.gz", f"{folder}/", f"{folder}/../opened", f"{path}x"]
        for method, other in [*(("GET", other) for other in others), ("POST", path), ("OPTIONS", "/")]:
            status, headers, body = self.ask(other, method)
            self.assertEqual((status, headers["Access-Control-Allow-Origin"], body), (404, None, b""), other)

    def test_listens_on_loopback_under_a_new_path_each_time(self):
        self.start(browser="true")
        first = self.address
        self.start(browser="true")
        self.assertTrue(re.fullmatch(r"/[0-9a-f]{32}/profile\.json", first.path))
        self.assertNotEqual(first.path, self.address.path)
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        bound = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{first.port:04X}")]
        self.assertEqual(bound, [f"0100007F:{first.port:04X}"])

    def test_silent_connections_hold_nobody_up(self):
        self.start("-o", "plain.json")
        for _ in range(20):
            self.enterContext(socket.create_connection(("127.0.0.1", self.address.port)))
        _, headers, body = self.ask(self.address.path)
        self.assertEqual(
            (headers["Content-Encoding"], body), (None, (self.folder / "plain.json").read_bytes())
        )

    def test_browser_is_the_first_of_a_list_that_exists(self):
        self.start(browser=f"no-such-browser:'{self.browser}' --tab %s --end")
        self.assertEqual(self.opened(), f"--tab {self.link} --end")

    def test_serves_without_a_browser(self):
        self.start(browser="no-such-browser")
        self.assertEqual(self.ask(self.address.path)[0], 200)
        self.server.terminate()
        self.assertIn("cannot start the browser 'no-such-browser'", self.server.communicate()[1])

    def test_needs_one_file(self):
        for arguments in (["-o", "-"], ["-o", "/dev/null"], ["--each", "--out-dir", "out"]):
            self.start(*arguments)
            self.assertEqual((self.link, self.server.wait(30)), ("", 2))

    def test_another_page_gets_nothing(self):
        self.start()
        status, headers, body = self.ask(self.address.path, origin="https://example.org")
        self.assertEqual((status, headers["Access-Control-Allow-Origin"], body), (403, None, b""))

    def annotate_burn(self, profile, mode):
        with loaded(self.folder / profile) as ask:
            rows = json.loads(ask(*QUERY.split()))["functions"]
            handle = next(row["functionHandle"] for row in rows if row["name"] == "burn")
            return ask("function", "annotate", handle, "--mode", mode, "--symbol-server", self.symbol_server)

    @follows("no source is served unless its folder is given with --sources DIR")
    def test_mozillas_client_shows_source_and_assembly(self):
        self.record_program()
        self.start("-o", "plain.json", inputs=["perf.data"])
        self.assertIn("--sources DIR", self.post("source/v1", file=f"{self.folder}/src/naps.c")["error"])
        self.assertNotIn("sink++", self.annotate_burn("plain.json", "src"))
        run(TOOLS / "jd2ff", "--sources", "src", "-o", "whole.json", folder=self.folder)
        self.assertIn("sink++", self.annotate_burn("whole.json", "src"))
        self.start("--sources", "src", inputs=["perf.data"])
        shown = self.annotate_burn("plain.json", "all")
        self.assertIn("sink++", shown)
        listing = run("objdump", "--disassemble=burn", "naps", folder=self.folder)
        for address in re.findall(r"^ +([0-9a-f]+):\t.*\t", listing, re.MULTILINE):
            self.assertIn(f"0x{address}", shown)

    def test_symbols_are_answered_for_the_profiles_libraries(self):
        self.record_program()
        self.start("-o", "plain.json", inputs=["perf.data"])
        libraries = json.loads((self.folder / "plain.json").read_text())["libs"]
        build = next(library["breakpadId"] for library in libraries if library["name"] == "naps")
        address = int(re.findall(r"(\w+) t burn", run("nm", self.folder / "naps"))[0], 16)
        answer = self.post("symbolicate/v5", memoryMap=[["naps", build]], stacks=[[[0, address]]])
        self.assertEqual(answer["results"][0]["stacks"][0][0]["function"], "burn")
        request = {"debugName": "naps", "debugId": build, "startAddress": hex(address), "size": "0x1"}
        self.assertGreater(
            len(self.post("asm/v1", **request, continueUntilFunctionEnd=True)["instructions"]), 9
        )
        for change in ({"debugId": "1" * 33}, {"startAddress": "0x0"}, {"size": 1}, {"debugName": None}):
            self.assertEqual(list(self.post("asm/v1", **request | change)), ["error"], change)

    def test_dots_links_and_unnamed_files_get_nothing(self):
        (self.folder / "src").mkdir()
        for name in ("src/named.py", "src/unnamed.py", "outside.py"):
            (self.folder / name).write_text("text")
        (self.folder / "src/link.py").symlink_to("../outside.py")
        named = [
            f"{self.folder}/{name}"
            for name in ("src/named.py", "src/../outside.py", "src/link.py", "outside.py")
        ]
        (self.folder / "stacks").write_text("".join(f"app;py::f:{name} 1\n" for name in named))
        self.start("--sources", "src", inputs=["stacks"])
        self.assertEqual(self.post("source/v1", file=named[0])["source"], "text")
        for name in (*named[1:], f"{self.folder}/src/unnamed.py", "unnamed.py", ""):
            self.assertEqual(list(self.post("source/v1", file=name)), ["error"], name)
