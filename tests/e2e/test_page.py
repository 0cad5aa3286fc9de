# SPDX-License-Identifier: MIT
"""The HTML report, in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

import harness
import reading
from harness import radv
from reading import HOSTILE_LABELS, Work

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or ""

# Goes before and after the page. Frames are drawn on demand, so no test waits for one.
BEFORE = """<!DOCTYPE html><script>
const errors = [], frames = [];
onerror = (text) => errors.push(text);
requestAnimationFrame = (draw) => frames.push(draw);
const find = (selector) => document.querySelector(selector);
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const openTab = (name) => find("#tabs").children[texts("#tabs button").findIndex(
  (text) => text.startsWith(name))].click();
const drawn = () => {
  const seen = {texts: [], boxes: 0}, pen = find("canvas").getContext("2d");
  pen.fillText = (text) => seen.texts.push(text);
  pen.fillRect = () => seen.boxes++;
  frames.splice(0).forEach((draw) => draw());
  return seen;
};
</script>"""
AFTER = """<script>addEventListener("load", () => {
  const result = (() => { %s })();
  document.documentElement.innerHTML = "<pre></pre>";
  find("pre").textContent = JSON.stringify([errors, result]);
});</script>"""


@unittest.skipUnless(CHROMIUM, "needs chromium")
class Page(reading.Case):
    def browse(self, capture: Path, script: str) -> Any:
        """What the script returns in the capture's page."""
        text = self.tool("report", capture, "--html", "-").stdout
        self.assertNotRegex(text[: text.index('<script id="data"')], r"(src|href)=|url\(")
        page = self.folder / "page.html"
        page.write_text(BEFORE + text + AFTER % script, encoding="utf-8")
        options = (
            "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom "
            "--disable-background-networking --disable-component-update --window-size=1200,900"
        ).split()
        options += ["--no-sandbox"] if os.geteuid() == 0 else []
        browser = subprocess.run(
            [CHROMIUM, *options, f"--user-data-dir={self.folder}/browser", page.as_uri()],
            capture_output=True,
            encoding="utf-8",
            timeout=harness.TIMEOUT_SECONDS,
        )
        found = re.search(r"<pre>(.*)</pre>", browser.stdout, re.DOTALL)
        assert found, browser.stderr[-2000:]
        errors, result = json.loads(html.unescape(found[1]))
        self.assertEqual(errors, [])
        return result

    def test_labels_stay_text(self) -> None:
        rows = [Work(i, i + 1, text, text, queue=text) for i, text in enumerate(HOSTILE_LABELS)]
        labels, images, canvas = self.browse(
            self.timing_file("<img src=x>.csv", rows),
            'return [texts("tbody td:first-child"), document.images.length, drawn().texts];',
        )
        self.assertEqual(labels, HOSTILE_LABELS)
        self.assertEqual(images, 0)
        self.assertLess(set(HOSTILE_LABELS), set(canvas))

    def test_a_hundred_thousand_events_cost_only_what_is_seen(self) -> None:
        rows = [Work(2 * i, 2 * i + 1, f"pass {i // 1000}", "plain") for i in range(100_000)]
        rows[77_777] = Work(155_554, 155_555.5, "pass 77", "needle")
        boxes, first, shown, filtered, zoomed = self.browse(
            self.timing_file("a.csv", rows),
            """const {boxes} = drawn();
            openTab("Events");
            const first = texts("tbody td")[0], shown = texts("tbody tr").length;
            find("#filter").value = "NEEDLE";
            find("#filter").oninput();
            find("tbody tr").click();
            return [boxes, first, shown, texts("tbody tr").length, drawn().texts];""",
        )
        self.assertTrue(500 < boxes < 2500, boxes)
        self.assertEqual((first, shown, filtered), ("77,777", 20, 1))
        self.assertLess({"pass 77", "draw \u00b7 needle"}, set(zoomed))

    def test_a_trace_shows_occupancy_and_every_table(self) -> None:
        script = "begin=once label=L pass bind draw endpass endlabel barrier compute dispatch end"
        command = [harness.program("vkscript"), *script.split(), "submit", "wait"]
        (path,) = self.run_on(radv(25, "navi21"), command, settings={"submit": 0}).files("*.rgp")
        canvas, tiles, row_counts = self.browse(
            path,
            """const canvas = drawn().texts;
            return [canvas, texts("#totals dt"), [...find("#tabs").children].map((tab) => {
              tab.click();
              find("tbody tr").click();
              drawn();
              return [tab.firstChild.data, texts("tbody tr").length];
            })];""",
        )
        self.assertLess({"waves in flight", "graphics", "L", "barriers"}, set(canvas))
        self.assertIn("Occupancy", tiles)
        self.assertEqual(row_counts[:3], [["Labels", 2], ["Pipelines", 2], ["Events", 2]])
