"""jd2ff --open serves its one profile to a loopback client, and nothing else."""

import gzip
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.live.recording import ROOT, TOOLS

ORIGIN = "https://profiler.firefox.com"
INPUTS = [ROOT / "testdata/cpython-3.15" / name for name in ("python.jit.dump", "perf.data")]


class Open(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))
        self.browser = self.folder / "my browser"
        self.browser.write_text('#!/bin/sh\necho "$@" > opening && mv opening opened\n')
        self.browser.chmod(0o755)

    def start(self, *arguments, browser=None):
        self.server = self.enterContext(
            subprocess.Popen(
                [TOOLS / "jd2ff", "--open", *arguments, *INPUTS],
                cwd=self.folder,
                env={**os.environ, "BROWSER": browser or str(self.browser)},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        self.addCleanup(self.server.kill)
        self.link = self.server.stdout.readline().strip()
        self.address = urlsplit(unquote(self.link.removeprefix(f"{ORIGIN}/from-url/").rstrip("/")))

    def ask(self, path, method="GET"):
        self.assertEqual(self.address.hostname, "127.0.0.1")
        connection = http.client.HTTPConnection("127.0.0.1", self.address.port, timeout=30)
        self.addCleanup(connection.close)
        connection.request(method, path, headers={"Origin": ORIGIN})
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read()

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
        self.start()
        first = self.address
        self.start()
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
