# SPDX-License-Identifier: MIT
"""`diff`, and its use as a gate."""

import csv
import io
import itertools
import lzma
import os
import unittest
from collections.abc import Mapping
from pathlib import Path

import harness
import reading
from harness import radv
from reading import Work, pick
from test_info import TRACES, needs_traces

Times = Mapping[str, float | None]
GATE = ("--threshold", 10, "--min-share", 2)
CAPTURES = os.environ.get("SQTT_TEST_CAPTURES", "")


class Diff(reading.Case):
    def frames(self, name: str, *frames: Times, method: str = "submitted") -> Path:
        """Each frame gives the time of each label, whose pipeline has that name in capitals."""
        rows = []
        for frame, times in enumerate(frames):
            for place, (label, time) in enumerate(times.items()):
                start = frame * 100_000 + place * 10_000
                end = None if time is None else start + time
                rows.append(Work(start, end, label, label.upper(), frame))
        return self.timing_file(name, rows, method)

    def unjudged(self, a: Path, b: Path, reason: str) -> None:
        self.fails("diff", a, b, *GATE, saying=f"cannot be judged: {reason}")
        diff = self.json("diff", a, b)
        self.assertEqual(diff["verdict"], "cannot be judged")
        self.assertRegex(diff["reason"], reason)
        self.assertFalse({row["verdict"] for row in diff["labels"]} & {"slower", "faster"})

    def test_the_figures(self) -> None:
        a = self.frames("a", *({"sky": t, "ui": 10, "old": 1} for t in (100, 102, 98, 101, 99)))
        b = self.frames("b", *({"new": 2, "ui": 5, "sky": t} for t in (120, 122, 118)))
        diff = self.json("diff", a, b)
        keys = "name a_time_us a_spread_us b_time_us b_spread_us change_percent verdict"
        self.assertEqual(pick(diff["total"], keys), [(None, 111, 1, 127, 2, 14.4, "slower")])
        self.assertEqual(
            pick(diff["labels"], keys),
            [
                ("sky", 100, 1, 120, 2, 20, "slower"),
                ("ui", 10, 0, 5, 0, -50, "faster"),
                ("new", None, None, 2, 0, None, "new"),
                ("old", 1, 0, None, None, None, "gone"),
            ],
        )
        self.assertEqual(pick(diff["pipelines"], "name a_frames b_frames")[0], ("SKY", 5, 3))
        output = self.tool("diff", a, b, "--format=csv").stdout
        self.assertRegex(output, "^kind,a_time_us,a_spread_us,a_frames,b_time_us,b_spread_us,")
        rows = csv.DictReader(io.StringIO(output))
        self.assertIn(("label", "ui", "-5.000"), pick(rows, "kind name per_frame_change_us"))
        text = self.tool("diff", a, b).stdout
        self.assertRegex(text, r"100 us +120 us +20\.0 us +20\.0 +20\.0 +slower .* sky\n")

    def test_the_threshold_sets_the_exit_status(self) -> None:
        a = self.frames("a", *[{"big": 1000, "small": 10}] * 5)
        b = self.frames("b", *[{"big": 900, "small": 12}] * 5)
        self.tool("diff", a, b)
        self.tool("diff", a, a, "--threshold", 0)
        self.tool("diff", a, b, "--threshold", "20%")
        self.tool("diff", a, b, "--threshold", 5, "--min-share", 1)
        self.fails("diff", a, b, "--threshold", "19,5", saying="2 rows are slower by .* 19.5%")
        for bad in ("-1", "five", "", "5%5"):
            self.fails("diff", a, b, f"--threshold={bad}", saying="--threshold", status=2)

    def test_a_pass_that_is_sometimes_cached_is_judged_by_its_cost_per_frame(self) -> None:
        a, b = (
            self.frames(name, *[{"x": 5, "y": 1000}] * 6, *[{"x": time, "y": 1000}] * 94)
            for name, time in (("a", 1000), ("b", 10_000))
        )
        (total,) = self.json("diff", a, b, *GATE, status=1)["total"]
        self.assertEqual(pick([total], "per_frame_change_percent verdict"), [(436, "slower")])
        self.assertEqual(self.json("diff", b, a, *GATE)["total"][0]["verdict"], "faster")

    def test_work_that_runs_more_often_is_slower_and_work_that_is_spread_out_is_not(self) -> None:
        def every(name: str, stride: int, time: float) -> Path:
            frames = ({"x": time} if i % stride == 0 else {} for i in range(100))
            return self.frames(name, *({"y": 100.0} | frame for frame in frames))

        seldom = every("a", 10, 1000)
        self.fails("diff", seldom, every("b", 2, 1000), *GATE, saying="3 rows are slower")
        self.tool("diff", seldom, every("c", 1, 100), *GATE)
        self.tool("diff", every("c", 1, 100), seldom, *GATE)

    def test_a_few_spikes_do_not_fail_the_gate(self) -> None:
        quiet = self.frames("a", *[{"x": 100}] * 100)
        spiky = self.frames("b", *[{"x": 100}] * 98, *[{"x": 9000}] * 2)
        self.assertEqual(self.json("diff", quiet, spiky, *GATE)["total"][0]["verdict"], "unclear")

    def test_too_little_data_is_never_a_pass(self) -> None:
        many = self.frames("many", *[{"x": 100}] * 100)
        for time in 50, 100, 200:
            one = self.frames("one", {"x": time})
            self.unjudged(many, one, "B has only 1 frame")
            self.unjudged(one, one, "A has only 1 frame")
            self.assertEqual(self.json("diff", one, one)["total"][0]["verdict"], "unjudged")
        a = self.frames("a", *({"x": time} for time in (100, 130, 70)))
        b = self.frames("b", *({"x": time} for time in (150, 90, 120)))
        self.unjudged(a, b, "3 rows grew beyond the threshold, in too few frames")

        def with_one_load(time: float) -> Path:
            return self.frames(str(time), {"x": 100, "load": time}, *[{"x": 100}] * 99)

        diff = self.json("diff", with_one_load(10), with_one_load(20), "--threshold", 10)
        self.assertIn(("load", "unjudged"), pick(diff["labels"], "name verdict"))
        self.unjudged(with_one_load(10), with_one_load(9000), "2 rows grew beyond")

    def test_a_rare_row_that_grew_in_one_run_is_shown_and_does_not_pass(self) -> None:
        def capture(name: str, big: float, *runs: float) -> Path:
            frames = [{"x": big, "rare": time} for time in runs] + [{"x": big}] * 95
            return self.frames(name, *frames)

        a, b = capture("a", 1000, *[100] * 5), capture("b", 950, *[70] * 4, 400)
        diff = self.json("diff", a, b, "--threshold", 10, "--top", 1, status=1)
        self.assertEqual(diff["verdict"], "cannot be judged")
        self.assertEqual(pick(diff["labels"], "name verdict"), [("rare", "unjudged")])
        self.tool("diff", a, b, *GATE)

    def test_a_row_that_took_no_time(self) -> None:
        a, b = (self.frames(str(time), *[{"x": 1000, "y": time}] * 9) for time in (0, 5))
        self.tool("diff", a, a, "--threshold", 10)
        self.tool("diff", b, a, "--threshold", 10)
        self.fails("diff", a, b, "--threshold", 10, saying="2 rows are slower")

    def test_missing_work_is_no_gain(self) -> None:
        whole: Times = {"x": 10, "y": 10}
        holed: Times = {"x": 10, "y": None}
        a = self.frames("a", *[whole] * 100)
        diff = self.json("diff", a, self.frames("b", holed, *[whole] * 99), *GATE)
        self.assertEqual(pick(diff["total"], "b_per_frame_us b_frames"), [(20, 99)])
        self.unjudged(a, self.frames("b", whole, *[holed] * 99), "B has unmeasured work in 99 of")
        self.unjudged(a, self.frames("b", *[holed] * 9), "work is missing from B")
        self.fails("diff", a, self.frames("d", {"x": None}), saying="no event has a time")

    def test_a_capture_that_was_cut_off_is_refused(self) -> None:
        a = self.frames("a.csv", *[{"x": 10, "y": 10}] * 50)
        b = self.frames("b.csv", *[{"x": 10, "y": 10}] * 49, {"x": 10})
        for outcome in None, "program ended":
            self.context_file(b, [], outcome)
            self.unjudged(a, b, "B was cut off")
            diff = self.json("diff", a, b)
            self.assertEqual((diff["incomplete"], diff["total"][0]["b_per_frame_us"]), (True, 20))
        b.with_suffix(".jsonl").unlink()
        b.write_bytes(b.read_bytes()[:-40])
        self.unjudged(b, a, "A was cut off")
        for frame, is_incomplete in (7, False), (48, True):
            events = self.json("export", b, "--frame", frame)["events"]
            self.assertEqual(events[-1]["incomplete"], is_incomplete)

    def test_unlike_captures_are_refused(self) -> None:
        frames = [{"x": 10.0}] * 5
        a, b = self.frames("a.csv", *frames), self.frames("b.csv", *frames, method="isolated")
        self.unjudged(a, b, "A .* were not measured alike")
        b.write_text(a.read_text().replace(",1,draw,", ",2,draw,"))
        self.unjudged(a, b, ".* only the rows of B merge commands")
        b.write_text(a.read_text())
        self.context_file(a, [])
        context = a.with_suffix(".jsonl").read_text()
        b.with_suffix(".jsonl").write_text(context.replace("A GPU", "X"))
        self.unjudged(a, b, "A ran on A GPU, and B on X")

    def test_every_slower_row_is_shown(self) -> None:
        a = self.frames("a", *[{"gain": 500, "x": 1, "y": 1}] * 5)
        b = self.frames("b", *[{"gain": 5, "x": 3, "y": 2}] * 5)
        diff = self.json("diff", a, b, "--top", 1)
        self.assertEqual(pick(diff["labels"], "name"), [("x",), ("y",)])
        text = self.tool("diff", self.frames("a", *[{"": 1}] * 5), self.frames("b", *[{"": 2}] * 5))
        self.assertRegex(text.stdout, r"Slower rows: +3\n(.|\n)*slower +\(no label\)")

    def test_a_renamed_label_still_counts_in_the_whole_frame(self) -> None:
        a, b = self.frames("a", *[{"old": 10}] * 5), self.frames("b", *[{"new": 20}] * 5)
        self.assertEqual(self.json("diff", a, b, *GATE, status=1)["total"][0]["verdict"], "slower")

    def test_passes_and_edited_shaders_are_followed(self) -> None:
        def capture(name: str, *passes: tuple[int, str, float]) -> Path:
            """Each pass is a size, and the pipeline and time of its second draw."""
            rows: list[Work] = []
            records: list[reading.Record] = []
            for frame, (size, pipeline, time) in itertools.product(range(5), passes):
                run, start = len(rows) + 1, len(rows) * 100
                records.append({"type": "pass", "id": run, "width": size, "height": size})
                records.append({"type": "pass_run", "pass": run, "renderpass": run})
                rows.append(Work(start, start + 1, "", "sky", frame, renderpass=run))
                rows.append(Work(start + 1, start + 1 + time, "", pipeline, frame, renderpass=run))
            path = self.timing_file(name, rows)
            self.context_file(path, records)
            return path

        a = capture("a.csv", (64, "0xa", 9))
        b = capture("b.csv", (8, "0xc", 1), (64, "0xb", 19))
        diff = self.json("diff", a, b)
        keys = "name b_name per_frame_change_us verdict"
        self.assertEqual(
            pick(diff["passes"], keys),
            [("pass 1: 64x64", "pass 2: 64x64", 10, "slower"), ("pass 1: 8x8", None, 2, "new")],
        )
        self.assertEqual(pick(diff["pipelines"], keys)[0], ("0xa", "0xb", 10, "slower"))
        self.assertIn(("0xc", None, 1, "new"), pick(diff["pipelines"], keys))

    def test_changes_in_shaders_are_in_each_format(self) -> None:
        def capture(name: str, registers: int, size: int, other_time: float) -> Path:
            rows = [Work(0, 1, "", "0x00000000000000aa"), Work(1, 1 + other_time, "", "other")]
            values = {"VGPRs": registers, "SGPRs": 8, "Code size": size}
            statistics = [{"name": key, "value": value} for key, value in values.items()]
            hashes = dict.fromkeys(("hash", "trace_hash"), rows[0].pipeline)
            executables = [{"name": "compute", "statistics": statistics}]
            path = self.timing_file(name, rows)
            self.context_file(path, [{"type": "pipeline", "executables": executables} | hashes])
            return path

        a, b = capture("a.csv", 24, 100, 1), capture("b.csv", 32, 90, 5)
        diff = self.json("diff", a, b, "--top", 1)
        self.assertEqual(pick(diff["pipelines"], "name"), [("other",)])
        self.assertEqual(
            pick(diff["shader_changes"], "statistic a_value b_value"),
            [("VGPRs", 24, 32), ("Code size", 100, 90)],
        )
        rows = csv.DictReader(io.StringIO(self.tool("diff", a, b, "--format=csv").stdout))
        self.assertEqual(
            [row["shader_changes"] for row in rows if row["kind"] == "pipeline"],
            ["", "compute VGPRs: 24 -> 32; compute Code size: 100 -> 90"],
        )

    def test_traces_are_compared_per_frame(self) -> None:
        script = "repeat=12 begin=once compute dispatch=5000 end submit wait present done"
        command = [harness.program("vkscript"), *script.split()]
        result = self.run_on(radv(25, "navi21"), command, settings={"frame": "1,3-5,7-10"})
        one, three, four = sorted(result.files())
        (total,) = self.json("diff", one, three)["total"]
        self.assertEqual(pick([total], "a_frames b_frames verdict"), [(1, 3, "same")])
        self.fails("diff", one, three, *GATE, saying="A has only 1 frame")
        self.assertEqual(self.json("diff", three, four, *GATE)["verdict"], "not slower")

    @unittest.skipUnless(CAPTURES, "SQTT_TEST_CAPTURES is not set")
    def test_two_real_runs_of_one_build_pass(self) -> None:
        for run in "ab":
            packed = Path(CAPTURES, f"llama-h200-{run}.csv.xz")
            (self.folder / run).write_bytes(lzma.decompress(packed.read_bytes()))
        self.tool("diff", "a", "b", "--threshold", 5)
        self.tool("diff", "b", "a", "--threshold", 5)

    @needs_traces
    def test_hardware_streams(self) -> None:
        a, b = TRACES / "gfx1100/gemm64.se0.sqtt", TRACES / "gfx1200/gemm64.se0.sqtt"
        diff = self.json("diff", a, b, "--threshold", 50, status=1)
        self.assertEqual(pick(diff["total"], "a_time_cycles b_time_cycles"), [(15173, 29325)])
        self.fails("diff", a, self.frames("t", {"x": 1}), saying="gives no clock")
