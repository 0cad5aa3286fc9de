# SPDX-License-Identifier: MIT
"""Cache counters in `report` and `export`. The virtual GPU invents the counts, at known rates."""

import csv
import json
from pathlib import Path
from typing import Any

import reading
from harness import radv
from reading import Work, pick
from test_counters import WORK, overflow_ring, rate
from trace_case import TraceCase, script

L0_HITS = 100 * (1 - rate(0x11) / rate(0x9))
L2_HITS = 100 * (1 - rate(0x2B) / rate(0x3))
# By Navi 31's 24 slices of L2.
FETCHED_PER_CYCLE = 24 * sum(32 * (i + 1) * rate(0x63 + i) for i in range(4)) / 4096
SCENE = (
    "begin=once label=all label=long compute name=big dispatch=20000 barrier dispatch=10000"
    " endlabel barrier label=short computememory name=small push dispatch=1 endlabel endlabel"
    " barrier pass bind draw endpass end submit wait"
)


class Views(reading.Case, TraceCase):
    def capture(self, **settings: object) -> Path:
        settings["submit"] = 0
        (path,) = self.run_script(radv(25, "navi31"), SCENE, settings=settings).files()
        return path

    def assert_known_counts(self, row: dict[str, Any], mhz: float) -> None:
        self.assertAlmostEqual(row["l0_hit_percent"], L0_HITS, delta=0.15)
        self.assertAlmostEqual(row["l2_hit_percent"], L2_HITS, delta=0.15)
        expected = FETCHED_PER_CYCLE * mhz * row["time_us"]
        self.assertAlmostEqual(row["fetched_bytes"] / expected, 1, delta=0.08)

    def test_rows_have_the_counts_of_their_time_in_every_format(self) -> None:
        path = self.capture()
        report = self.json("report", path)
        first, second = report["events"][:2]
        labels = {row["label"]: row for row in report["labels"]}
        pipelines = {row["pipeline"]: row for row in report["pipelines"]}
        for row in report, first, second, labels["all"], labels["all > long"], pipelines["big"]:
            self.assert_known_counts(row, report["shader_clock_mhz"])
        both = first["fetched_bytes"] + second["fetched_bytes"]
        self.assertAlmostEqual(pipelines["big"]["fetched_bytes"], both, delta=2)
        both += pipelines["small"]["fetched_bytes"]
        self.assertAlmostEqual(labels["all"]["fetched_bytes"], both, delta=2)
        in_pass = next(row for row in report["passes"] if row["pass"])
        rows = first, labels["all > long"], labels["all > short"], in_pass
        self.assertEqual([row["counters_rough"] for row in rows], [False, False, True, True])
        self.assertIsNone(first["write_stalled_percent"])

        for words in ("export",), ("report", "--by", "event"):
            line = next(csv.DictReader(self.tool(*words, path, "--format=csv").stdout.splitlines()))
            self.assertEqual(int(line["fetched_bytes"]), first["fetched_bytes"])

        text = self.tool("report", path).stdout
        self.assertRegex(text, rf"L2 hits, %: +{report['l2_hit_percent']}\n")
        self.assertNotIn("L2 %", text)
        text = self.tool("report", path, "--counters", "--by", "pipeline").stdout
        self.assertRegex(text, rf"big [^?\n]* {pipelines['big']['fetched_bytes'] / 1e6:.0f} MB")
        self.assertRegex(text, r"small .* \? ")
        self.assertNotIn("occupancy %", text)

        entries = json.loads(self.tool("export", path, "--perfetto", "-").stdout)["traceEvents"]
        event = next(each for each in entries if each.get("cat") == "event")
        self.assertEqual(event["args"]["fetched_bytes"], first["fetched_bytes"])
        middle = event["ts"] + event["dur"] / 2
        values = {e["name"]: e["args"] for e in entries if e["ph"] == "C" and e["ts"] < middle}
        self.assertAlmostEqual(values["L2 hits"]["%"], L2_HITS, delta=0.2)
        expected = FETCHED_PER_CYCLE * report["shader_clock_mhz"] / 1000
        self.assertAlmostEqual(values["Fetched"]["GB/s"] / expected, 1, delta=0.02)
        self.assertNotIn("Writes stalled", values)

    def test_missing_counters_are_explained(self) -> None:
        path = self.capture(counters="off")
        self.assertNotIn("l2_hit_percent", self.json("report", path)["events"][0])
        self.fails("report", path, "--counters", saying="no cache counters: they need GFX10")
        path = self.timing_file("a.csv", [Work(0, 1)])
        self.fails("report", path, "--counters", saying="only a thread trace")

    def test_an_overflowed_ring_is_reported(self) -> None:
        result = overflow_ring(self, "navi10")
        report = self.json("report", *result.files())
        self.assertRegex(" ".join(report["notes"]), r"counters cover only \d+% of the GPU time")
        self.assertEqual(pick(report["events"][:1], "event fetched_bytes"), [(0, None)])

    def test_counts_that_reach_their_limit_are_reported(self) -> None:
        for scale, is_reported in (1, False), (300, True):
            result = self.run_script(
                radv(), f"{WORK} submit wait", settings={"submit": 0}, vgpu={"counter_scale": scale}
            )
            notes = " ".join(self.json("report", *result.files())["notes"])
            self.assertEqual("counters reached their limit" in notes, is_reported)

    def test_radvs_wrong_sizes_are_left_out(self) -> None:
        # A slow frame overflows RADV's ring, and then it tries again with the next.
        result = self.run_on(
            radv(26, "vangogh"),
            script(f"repeat=10 {WORK} submit present wait done"),
            layer=False,
            radv_capture=2,
            vgpu={"real_time": 1},
            env={"RADV_THREAD_TRACE_CACHE_COUNTERS": 1},
        )
        report = self.json("report", *result.radv_files)
        self.assertAlmostEqual(report["l2_hit_percent"], L2_HITS, delta=0.15)
        self.assertEqual(pick([report], "fetched_bytes written_bytes"), [(None, None)])
        self.assertIn("fetched and written are left out", " ".join(report["notes"]))
