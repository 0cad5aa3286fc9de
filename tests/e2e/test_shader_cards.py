# SPDX-License-Identifier: MIT
"""What --shader-details adds to `report` and `diff`: statistics, their changes, invocations."""

from __future__ import annotations

import csv
import json
import subprocess
from pathlib import Path
from typing import Any

import harness
from harness import LAVAPIPE, TOOL, Gpu
from test_pipeline_records import NAVI21, records, tool
from timing_case import vkscript

AREA = 32 * 32


def report(path: Path, by: str) -> Any:
    return json.loads(tool("report", path, "--by", by, "--format", "json", "--top", "all"))


class Case(harness.Case):
    def capture(self, gpu: Gpu, mode: str, words: str, details: str = "on") -> Path:
        self.result = self.run_on(
            gpu,
            vkscript(f"--size=32 {words}"),
            settings={"mode": mode, "submit": "all", "shader_details": details},
            validation=mode == "timing",
        )
        (path,) = self.result.files()
        return path


class Statistics(Case):
    def test_each_statistic_stands_under_its_pipeline(self) -> None:
        work = "compute name=blur dispatch compute=1 dispatch computedebug dispatch"
        for mode in "timing", "sqtt":
            with self.subTest(mode):
                path = self.capture(NAVI21, mode, f"begin=once {work} end submit wait")
                shown = report(path, "stage")["statistics"]
                pipelines = records(path, "pipeline")
                self.assertEqual(len(pipelines), 3)
                for record in pipelines:
                    name = record.get("name") or record["trace_hash" if mode == "sqtt" else "hash"]
                    (executable,) = record["executables"]
                    expected = {s["name"]: s["value"] for s in executable["statistics"]}
                    expected["subgroup size"] = executable["subgroup_size"]
                    rows = [row for row in shown if name in row["pipeline"]]
                    self.assertEqual({row["statistic"]: row["value"] for row in rows}, expected)

                text = tool("report", path, "--by", "statistic", "--format", "csv", "--top", "all")
                self.assertEqual(len(list(csv.DictReader(text.splitlines()))), len(shown))
                self.assertRegex(tool("report", path, "--by", "stage"), r"\n +blur .*, VGPRs \d+,")
        text = tool("report", path, "--by", "stage", "--pipeline", "blur", "--format", "json")
        self.assertEqual({row["pipeline"] for row in json.loads(text)["statistics"]}, {"blur"})

    def test_pipelines_that_are_equal_in_all_that_is_shown_stand_once(self) -> None:
        path = self.capture(NAVI21, "timing", "begin compute dispatch end submit wait")
        before = report(path, "statistic")["statistics"]
        with path.with_suffix(".jsonl").open("a") as context:
            print(json.dumps(*records(path, "pipeline")), file=context)
        self.assertEqual(report(path, "statistic")["statistics"], before)

    def test_a_timing_file_without_them_says_how_to_get_them(self) -> None:
        path = self.capture(LAVAPIPE, "timing", "begin compute dispatch end submit wait", "off")
        command = [str(TOOL), "report", str(path), "--by", "stage"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("--shader-details on", done.stderr)

    def test_diff_follows_an_edited_shader_and_leaves_the_others_out(self) -> None:
        for mode, details, size in ("timing", "on", "Code size"), ("sqtt", "off", "code_bytes"):
            with self.subTest(mode):
                words = "begin=once compute=1 name=same dispatch {} dispatch end submit wait"
                a, b = (
                    self.capture(NAVI21, mode, words.format(shader), details)
                    for shader in ("compute=2 push", "computememory push")
                )
                changes = json.loads(tool("diff", a, b, "--format", "json"))["shader_changes"]
                (row,) = [row for row in changes if row["statistic"] == size]
                self.assertNotIn("same", {change["name"] for change in changes})
                self.assertNotEqual(row["name"], row["b_name"])
                for path, name, value in (a, "name", "a_value"), (b, "b_name", "b_value"):
                    cards = report(path, "stage")
                    sizes = [(s["pipeline"], s[size]) for s in cards.get("shaders", [])] or [
                        (s["pipeline"], s["value"])
                        for s in cards["statistics"]
                        if s["statistic"] == size
                    ]
                    self.assertEqual(dict(sizes)[row[name]], row[value])
                self.assertNotIn("Changes in shaders", tool("diff", a, a))


def counted(record: dict[str, int]) -> tuple[int | None, int | None]:
    """Vertices, and pixels in whole targets: lavapipe counts some along an edge twice."""
    pixels = record.get("pixel_invocations")
    return record.get("vertex_invocations"), None if pixels is None else round(pixels / AREA)


class Invocations(Case):
    def counts(self, words: str) -> list[tuple[int | None, int | None]]:
        self.path = self.capture(LAVAPIPE, "timing", words)
        return [counted(run) for run in records(self.path, "pass_run")]

    def test_each_pass_has_its_own_in_every_execution(self) -> None:
        counts = self.counts(
            "begin pass bind draw endpass rendering bind draw=3,2 draw endrendering end "
            "repeat=3 submit wait done"
        )
        self.assertEqual(counts, [(3, 1), (9, 3)] * 3)
        rows = report(self.path, "pass")["passes"]
        self.assertEqual({counted(row) for row in rows}, set(counts))

    def test_more_passes_than_one_pool_holds(self) -> None:
        counts = self.counts("begin=once repeat=70 pass bind draw=3,i endpass done end submit wait")
        self.assertEqual([vertices for vertices, _ in counts], [3 * i for i in range(70)])

    def test_a_pass_that_cannot_be_counted_whole_has_none(self) -> None:
        counts = self.counts(
            "cb=1 secondary=pass bind draw end cb=0 begin pass=secondaries execute=1 endpass "
            "rendering=suspend bind draw endrendering rendering=resume bind draw endrendering "
            "pass bind draw endpass end submit wait"
        )
        self.assertEqual(counts, [(None, None), (None, None), (3, 1)])

    def test_the_programs_own_query_comes_first(self) -> None:
        counts = self.counts(
            "begin pass bind draw endpass pass bind draw statistics draw=6 endstatistics endpass "
            "pass bind draw endpass end submit wait vertices"
        )
        self.assertEqual(counts, [(3, 1), (None, None), (None, None)])
        self.assertEqual(self.result.stdout, "vertices 6\n")
        self.assertIn("queries of its own", self.result.stderr)

    def test_reading_them_does_not_wait_for_later_work(self) -> None:
        # Lavapipe waits for an idle device when the host reads a query.
        draw = "begin pass bind draw endpass end"
        counts = self.counts(
            f"{draw} submit wait cb=1 {draw} await=1 submit cb=0 submit hostsignal=1 wait"
        )
        self.assertEqual(counts, [(3, 1)] * 3)

    def test_a_pass_after_a_compute_bind_and_one_without_draws(self) -> None:
        # Lavapipe 22.3 crashes if a query begins there before a graphics pipeline is bound.
        words = "begin compute push pass endpass pass bind draw endpass end submit wait"
        self.assertEqual(self.counts(words), [(0, 0), (3, 1)])

    def test_the_host_reads_them_where_it_reads_timestamps(self) -> None:
        # The virtual GPU counts nothing, but it does signal each query.
        words = "begin pass bind draw endpass end repeat=3 submit wait done"
        runs = records(self.capture(NAVI21, "timing", words), "pass_run")
        self.assertEqual([counted(run) for run in runs], [(0, 0)] * 3)

    def test_the_layer_enables_the_feature(self) -> None:
        settings = {"mode": "timing", "frame": "2-9", "shader_details": "on"}
        result = self.run_on(LAVAPIPE, ["vkcube", "--c", 12], settings=settings, validation=True)
        runs = records(result.files()[0], "pass_run")
        self.assertEqual(len(runs), 8)
