"""Flame graphs of known stacks, read as XML and used in headless Chromium."""

import json
import os
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from tests.live.recording import TOOLS, run

SVG = "{http://www.w3.org/2000/svg}"
ODD_NAME = "</text>]]><b>&größe"
STACKS = f"app;main;parse;parse;read 30\napp;main;draw;read 20\napp;main;{ODD_NAME} 50\n"

# Runs after the graph's own script, and reaches it only through the document and its events.
DRIVER = """<script><![CDATA[{
const byId = (id) => document.getElementById(id);
const texts = () => [...document.querySelectorAll("#frames text")];
const names = () => texts().map((text) => text.textContent);
const box = (name) => texts().find((text) => text.textContent === name).previousSibling;
const send = (target, type) => target.dispatchEvent(new MouseEvent(type, {bubbles: true}));
const hover = (name) => (send(box(name), "mousemove"), byId("tooltip").textContent);
const find = (text) => {
    byId("search").value = text;
    send(byId("search"), "input");
    return byId("matched").textContent;
};
const seen = [];
STEPS
document.documentElement.replaceChildren(JSON.stringify(seen));
}]]></script></svg>"""


class FlameGraph(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))

    def draw(self, stacks, *options):
        (self.folder / "stacks").write_text(stacks)
        run(TOOLS / "jd2svg", *options, "stacks", folder=self.folder)
        return ElementTree.parse(self.folder / "flamegraph.svg").getroot()

    def browse(self, steps):
        page = self.folder / "driven.svg"
        graph = (self.folder / "flamegraph.svg").read_text()
        page.write_text(graph.replace("</svg>", DRIVER.replace("STEPS", steps)))
        flags = [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1200,800",
            "--dump-dom",
        ]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        dom = run(
            "chromium", *flags, f"--user-data-dir={self.folder}/browser", page.as_uri(), folder=self.folder
        )
        return json.loads(ElementTree.fromstring(dom).text)

    def frames(self, graph):
        boxes = graph.find(f"{SVG}g").findall(f"{SVG}rect")
        return [(box[0].text, box.get("class").split()[0]) for box in boxes]

    def test_names_stay_text_without_scripts(self):
        graph = self.draw(STACKS + "app;a\x1b\uffffb 100\n", "--title", ODD_NAME)
        texts = [text.text for text in graph.iter(f"{SVG}text")]
        self.assertEqual(texts.count(ODD_NAME), 2)
        self.assertIn("a\ufffd\ufffdb", texts)

    def test_reverse_merges_leaves(self):
        self.assertIn("read: 50.00%", dict(self.frames(self.draw(STACKS, "--reverse"))))

    def test_difference_is_by_share(self):
        (self.folder / "old").write_text("app;grew 100\napp;same 500\napp;gone 400\n")
        frames = dict(self.frames(self.draw("app;grew 0.5\napp;same 0.5\n", "--base", "old")))
        self.assertEqual(frames["grew: 50.00%, was 10.00%"], "p18")
        self.assertEqual(frames["same: 50.00%, was 50.00%"], "p14")
        self.assertEqual(frames["gone: 0.00%, was 40.00%"], "p10")

    def test_difference_matches_functions_across_builds(self):
        (self.folder / "old").write_text("app;py::work:/old/app.py 3\n")
        frames = dict(self.frames(self.draw("app;py::work:/new/app.py 7\n", "--base", "old")))
        self.assertEqual(frames["work: 100.00%, was 100.00%\n/new/app.py"], "p14")

    def test_zoom_search_and_tooltip(self):
        self.draw(STACKS)
        first, zoomed, again, recursive, spread, tooltip = self.browse("""
            seen.push(names());
            send(box("draw"), "click");
            seen.push(names());
            send(byId("reset"), "click");
            seen.push(names(), find("parse"), find("^rea"), hover("draw"));""")
        self.assertEqual(first, ["all", "app", "main", ODD_NAME, "draw", "read", "parse", "parse", "read"])
        self.assertEqual(zoomed, ["all", "app", "main", "draw", "read"])
        self.assertEqual(again, first)
        self.assertEqual((recursive, spread), ("30.00% matched", "50.00% matched"))
        self.assertIn("20.00% (20 ", tooltip)

    def test_one_of_100000_stacks_can_be_found_and_reached(self):
        self.draw("".join(f"app;main;f{number:05} 1\n" for number in range(100_000)))
        elements, share, names = self.browse("""
            seen.push(byId("frames").children.length, find("f7"));
            find("f76543");
            for (let click = 0; click < 3; click++) send(document.querySelector(".match"), "click");
            seen.push(names());""")
        self.assertLess(elements, 200)
        self.assertEqual(share, "10.00% matched")
        self.assertEqual(names, ["all", "app", "main", "f76543"])
