# SPDX-License-Identifier: MIT
"""The cost of timestamps is taken out of what the reading commands show.

The virtual GPU's costs are invented, and so known: 400 ns for a draw or dispatch, 4 ns for each
vertex or workgroup, and here 2 us for a timestamp.
"""

import csv
import json
import random
import shutil
from pathlib import Path
from typing import Any

import reading
from harness import LAVAPIPE
from reading import pick
from timing_case import NAVI21, vkscript
from timing_csv import columns, read_rows

TIMESTAMP_US = 2.0
NAMES = "begin=once compute=0 name=small compute=1 name=medium compute=2 name=large end"
LAYER = "compute=0 dispatch=50 barrier compute=1 dispatch=400 dispatch=400 compute=2 dispatch=2400"
TRUE_US = {"small": 0.6, "medium": 2 * 2.0, "large": 10.0}  # in a layer
LAYERS = 10
FRAME = f"begin=once repeat={LAYERS} {LAYER} barrier done end submit wait qinsert=AmdFrameEnd"


class Case(reading.Case):
    def capture(self, script: str, timestamp_us: float = TIMESTAMP_US, **settings: object) -> Path:
        result = self.run_on(
            NAVI21,
            vkscript(script),
            settings={"mode": "timing", "frame": "all"} | settings,
            vgpu={"timestamp_ns": round(1000 * timestamp_us), "latency_us": 0},
            validation="timing" not in settings,
        )
        (path,) = result.files()
        return path

    def assert_true_costs(self, report: Any, tolerance: float) -> None:
        """A command buffer keeps one timestamp, which may fall to any row."""
        frame_us = LAYERS * sum(TRUE_US.values())
        self.assertAlmostEqual(report["time_per_frame_us"], frame_us + TIMESTAMP_US, delta=0.2)
        found = {row["pipeline"]: row["time_per_frame_us"] for row in report["pipelines"]}
        self.assertEqual(found.keys(), TRUE_US.keys())
        for name, true_us in TRUE_US.items():
            self.assertAlmostEqual(
                found[name], LAYERS * true_us + TIMESTAMP_US / 2, delta=tolerance, msg=name
            )


class Calibrated(Case):
    def test_one_frame_and_all_get_their_true_times(self) -> None:
        for frames in ("all", 5):
            with self.subTest(frames=frames):
                path = self.capture(f"{NAMES} repeat=8 {FRAME} done", frame=frames)
                self.assertEqual(columns(read_rows(path), "time_us")[:2], ["2.600", "4.000"])
                report = self.json("report", path)
                self.assert_true_costs(report, TIMESTAMP_US / 2 + 0.05)
                self.assertEqual(report["correction"], "calibrated")
                self.assertRegex(report["disturbance"], r"^added 53% \(up to 2.00 us a dispatch")
                self.assertEqual(report["measured_time_us"], 226 * report["frame_count"])
                self.assertRegex(report["notes"][0], "^81% of the time .* no barrier before them")
                large = report["pipelines"][0]
                self.assertAlmostEqual(large["measured_time_us"] / large["time_us"], 1.2, 2)
                batches = report["frame_count"]
                self.assertLess(sum(gap["time_us"] > 0.02 for gap in report["gaps"]), batches)

    def test_timestamps_are_not_taken_for_the_cpus_time(self) -> None:
        path = self.capture(f"{NAMES} repeat=6 sleep=10 {FRAME} done", timestamp_us=100)
        frames = self.json("report", path)["frames"]
        self.assertEqual(len(frames), 6)
        for frame in frames:
            removed_us = frame["measured_time_us"] - frame["time_us"]
            self.assertGreater(removed_us, 3000)
            if removed_us > frame["frame_time_us"] / 10:
                self.assertNotEqual(frame["bound"], "cpu")

    def test_every_view_shows_it(self) -> None:
        script = f"{NAMES} repeat=30 {FRAME} done"
        costly, free = self.capture(script), self.capture(script, timestamp_us=0)
        self.assertRegex(self.tool("report", costly).stdout, r"Timestamps: +added 53%")
        self.tool("report", costly, "--html", "page.html")
        self.assertIn("added 53%", (self.folder / "page.html").read_text())
        events = list(csv.DictReader(self.tool("export", costly).stdout.splitlines()))
        self.assertAlmostEqual(float(events[1]["time_us"]), 2, delta=0.02)
        self.assertEqual(events[1]["measured_time_us"], "4.000")
        self.tool("diff", free, costly, "--threshold", 10, "--min-share", 10)

    def test_free_timestamps_and_other_commands_stay_as_measured(self) -> None:
        report = self.json("report", self.capture(f"{NAMES} {FRAME}", timestamp_us=0))
        self.assertEqual(report["measured_time_us"], 146)
        self.assertAlmostEqual(report["time_us"], 146, delta=0.1)

        draws = "pass bind draw*2 endpass"
        report = self.json("report", self.capture(f"begin {draws} compute dispatch end submit"))
        self.assertEqual(
            [round(row["measured_time_us"] - row["time_us"], 1) for row in report["types"]], [0, 2]
        )
        self.assertIn("other commands are as measured", report["disturbance"])

    def test_what_cannot_be_corrected_says_why(self) -> None:
        script = "begin compute dispatch*2 end submit"
        on_cpu = self.run_on(LAVAPIPE, vkscript(script), settings={"mode": "timing", "submit": 0})
        alone = Path(shutil.copy(self.capture(script), self.folder))
        for path, reason in (
            (on_cpu.files()[0], "software renderer"),
            (alone, "this capture has none"),
            (self.capture(script, granularity="pass"), "merged rows"),
            (self.capture(script, timing="isolated"), "ran alone"),
            (self.capture("begin pass bind draw endpass end submit"), "only for dispatches"),
        ):
            report = self.json("report", path)
            self.assertRegex(report["disturbance"], f"^are left in: .*{reason}")
            self.assertEqual(report["time_us"], report["measured_time_us"])

    def test_another_captures_context_is_ignored(self) -> None:
        path, other = (self.capture(f"{NAMES} {FRAME}") for _ in range(2))
        shutil.copy(other.with_suffix(".jsonl"), path.with_suffix(".jsonl"))
        report = self.json("report", path)
        self.assertEqual(pick([report], "correction time_us program"), [("none", 226, None)])
        self.assertIn("belongs to another capture", report["notes"][0])

    def test_a_sorted_file_gives_the_same_times(self) -> None:
        for timing in ("submitted", "sampled"):
            path = self.capture(f"{NAMES} repeat=10 {FRAME} done", timing=timing)
            before = self.json("report", path)
            heading, *lines = path.read_text().splitlines(keepends=True)
            random.Random(1).shuffle(lines)
            path.write_text("".join([heading, *lines]))
            after = self.json("report", path)
            self.assertEqual(*(pick(x["pipelines"], "pipeline time_us") for x in (before, after)))
            self.assertEqual(after["time_us"], before["time_us"])


class Sampled(Case):
    def test_few_timestamps_give_the_true_costs(self) -> None:
        path = self.capture(f"{NAMES} repeat=60 {FRAME} done", timing="sampled")
        rows = read_rows(path)
        self.assertEqual(set(columns(rows, "method gap")), {"sampled|"})
        self.assertEqual(sum(int(row["event_count"]) for row in rows), 60 * 40)
        self.assertLess(len(rows), 60 * 4)

        report = self.json("report", path)
        self.assertEqual(pick([report], "correction event_count"), [("fitted", 2400)])
        self.assertNotRegex(" ".join(report["notes"]), "split by command|the fit misses")
        self.assertIn("2.00 us each", report["disturbance"])
        self.assertLess(report["fit_residual_percent"], 0.1)
        self.assert_true_costs(report, TIMESTAMP_US / 2)
        self.assert_true_costs(self.json("report", path, "--frame", 7), TIMESTAMP_US / 2)
        for row in report["pipelines"]:
            self.assertLess(row["uncertainty_us"], 0.001 * row["time_us"])

    def test_draws_by_label_and_size(self) -> None:
        draws = "label=scene label=near draw=3000 draw=600 endlabel label=far draw=600 endlabel"
        frame = f"begin=once pass bind repeat=20 {draws} endlabel done endpass end submit wait"
        path = self.capture(f"repeat=40 {frame} done", timing="sampled")
        found = {row["label"]: row["time_us"] for row in self.json("report", path)["labels"]}
        for label, true_us in (("scene > near", 12.4 + 2.8), ("scene > far", 2.8)):
            self.assertAlmostEqual(found[label] / 800, true_us, delta=0.1)
        groups = self.json("report", path, "--by", "label=far")["labels"]
        self.assertEqual({row.get("uncertainty_us") for row in groups}, {None})

    def test_commands_that_are_never_parted_are_shown_together(self) -> None:
        work = "label=all label=a compute=0 dispatch endlabel compute=2 dispatch=100 endlabel"
        path = self.capture(
            f"{NAMES} begin {work} end repeat=20 submit wait done", timing="sampled", interval=10**6
        )
        report = self.json("report", path)
        self.assertEqual(pick(report["pipelines"], "pipeline commands"), [("small + large", 40)])
        self.assertEqual(pick(report["labels"], "label"), [("all",)])
        self.assertIn("100% of the time could not be split", report["notes"][0])

    def test_a_command_that_never_repeats_gets_what_the_others_leave(self) -> None:
        odd = f"begin=once {LAYER} compute=3 name=odd dispatch=9900 {LAYER} end submit wait"
        path = self.capture(f"{NAMES} repeat=40 {FRAME} done {odd}", timing="sampled")
        found = {row["pipeline"]: row for row in self.json("report", path)["pipelines"]}
        self.assertAlmostEqual(found["odd"]["time_us"], 40, delta=TIMESTAMP_US + 0.1)
        self.assertIsNone(found["odd"]["uncertainty_us"])

    def test_the_residual_shows_work_that_changes(self) -> None:
        """No work varies on the virtual GPU, so the times of the rows are changed."""
        path = self.capture(f"{NAMES} repeat=60 {FRAME} done", timing="sampled")
        context, generator = path.with_suffix(".jsonl"), random.Random(1)
        records = [json.loads(line) for line in context.read_text().splitlines()]
        for record in records:
            if record["type"] == "sampled_row":
                record["time_ns"] = round(record["time_ns"] * generator.uniform(0.4, 1.6))
        context.write_text("".join(json.dumps(record) + "\n" for record in records))
        report = self.json("report", path)
        self.assertGreater(report["fit_residual_percent"], 20)
        self.assertIn("do not cost the same each time", report["notes"][0])

    def test_the_csv_alone_gives_its_rows_as_measured(self) -> None:
        path = self.capture(f"{NAMES} repeat=5 {FRAME} done", timing="sampled")
        path.with_suffix(".jsonl").unlink()
        report = self.json("report", path)
        self.assertEqual(report["event_count"], len(read_rows(path)))
        self.assertIn("the fit needs the capture's context file", report["disturbance"])
