# SPDX-License-Identifier: MIT
"""`diff`, and its use as a gate."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

import reading
from reading import Work, pick
from test_info import TRACES, needs_traces

Times = Mapping[str, float | None]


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

    def test_medians_and_spread(self) -> None:
        a = self.frames("a", *({"sky": t, "ui": 10, "old": 1} for t in (100, 9000, 98, 101, 99)))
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
        rows = csv.DictReader(io.StringIO(self.tool("diff", a, b, "--format=csv").stdout))
        self.assertIn(("label", "ui", "-5.000"), pick(rows, "kind name change_us"))
        self.assertRegex(self.tool("diff", a, b).stdout, r" 20\.0 us +20\.0 +slower +sky\n")

    def test_the_threshold_sets_the_exit_status(self) -> None:
        a = self.frames("a", {"big": 1000, "small": 10})
        b = self.frames("b", {"big": 900, "small": 12})
        self.tool("diff", a, b)
        self.tool("diff", a, a, "--threshold", 0)
        self.tool("diff", a, b, "--threshold", "20%")
        self.tool("diff", a, b, "--threshold", 5, "--min-share", 1)
        self.fails("diff", a, b, "--threshold", "19,5", saying="2 rows are slower by .* 19.5%")
        for bad in ("-1", "five", "", "5%5"):
            self.fails("diff", a, b, f"--threshold={bad}", saying="--threshold", status=2)

    def test_frames_delayed_by_other_load_do_not_fail_the_gate(self) -> None:
        quiet = self.frames("a", *[{"x": 100}] * 40)
        loaded = self.frames("b", *[{"x": 101}] * 4, *[{"x": 300}] * 36)
        for a, b in (quiet, loaded), (loaded, quiet):
            diff = self.json("diff", a, b, "--threshold", 10)
            self.assertEqual(pick(diff["total"], "verdict"), [("unclear",)])
        one_light_frame = self.frames("c", {"x": 1}, *[{"x": 300}] * 39)
        self.fails("diff", quiet, one_light_frame, "--threshold", 10, saying="slower")

    def test_top_hides_no_slower_row(self) -> None:
        a = self.frames("a", {"gain": 500, "x": 1, "y": 1})
        b = self.frames("b", {"gain": 5, "x": 3, "y": 2})
        diff = self.json("diff", a, b, "--top", 1)
        self.assertEqual(pick(diff["labels"], "name"), [("x",), ("y",)])

    def test_a_renamed_label_still_counts_in_the_whole_frame(self) -> None:
        a, b = self.frames("a", {"old": 10}), self.frames("b", {"new": 20})
        self.fails("diff", a, b, "--threshold", 5, saying="1 row is slower")

    def test_missing_work_is_no_gain(self) -> None:
        a = self.frames("a", {"x": 10, "y": 10})
        partly = self.frames("b", {"x": 10, "y": None}, {"x": 10, "y": None}, {"x": 10, "y": 10})
        diff = self.json("diff", a, partly, "--threshold", 5)
        self.assertEqual(pick(diff["total"], "b_time_us b_frames"), [(20, 1)])
        always = self.frames("c", {"x": 10, "y": None})
        self.fails("diff", a, always, "--threshold", 5, saying="cannot judge .*/c, as work is miss")
        self.fails("diff", a, self.frames("d", {"x": None}), saying="no event has a time")

    def test_a_gate_needs_one_method(self) -> None:
        a, b = self.frames("a", {"x": 10}), self.frames("b", {"x": 10}, method="isolated")
        self.assertIn("not measured alike", self.tool("diff", a, b).stdout)
        self.fails("diff", a, b, "--threshold", 5, saying="not measured alike")

    @needs_traces
    def test_hardware_streams(self) -> None:
        a, b = TRACES / "gfx1100/gemm64.se0.sqtt", TRACES / "gfx1200/gemm64.se0.sqtt"
        diff = self.json("diff", a, b, "--threshold", 50, status=1)
        self.assertEqual(pick(diff["total"], "a_time_cycles b_time_cycles"), [(15173, 29325)])
        self.fails("diff", a, self.frames("t", {"x": 1}), saying="gives no clock")
