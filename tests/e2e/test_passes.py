# SPDX-License-Identifier: MIT
"""What the layer says of render passes, as the reading commands show it, in both modes."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import harness
from harness import LAVAPIPE, Gpu
from test_pipeline_records import MODES, records, tool
from timing_case import vkscript

PLAIN = "32x32 RGBA8"


def draws(path: Path, *keys: str) -> list[Any]:
    events = json.loads(tool("export", path, "--format", "json"))["events"]
    found = [e for e in events if re.match("(?i)(vkCmd)?draw", e["type"])]
    return [tuple(e[key] for key in keys) if keys else e["pass"] for e in found]


class Passes(harness.Case):
    def capture(self, gpu: Gpu, mode: str, words: str, **settings: object) -> Path:
        result = self.run_on(
            gpu,
            vkscript(f"--size=32 {words} wait"),
            settings={"mode": mode, "submit": "all"} | settings,
            validation=gpu == LAVAPIPE,
        )
        (path,) = result.files()
        return path

    def check(self, words: str, expected: list[str], **settings: object) -> None:
        for gpu, mode in MODES:
            with self.subTest(mode):
                self.assertEqual(draws(self.capture(gpu, mode, words, **settings)), expected)

    def test_each_kind_of_pass_is_described(self) -> None:
        self.check(
            "begin=once pass bind draw*2 endpass compute dispatch imageless=8,4 bind draw endpass "
            "rendering=multiview bind draw endrendering pass=multiview bind draw endpass "
            "end submit",
            [f"pass 1: {PLAIN}"] * 2
            + ["pass 2: 8x4 RGBA8", f"pass 3: {PLAIN}, 2 layers", f"pass 4: {PLAIN}, 2 layers"],
        )

    def test_a_label_comes_before_a_views_name_and_that_before_its_images(self) -> None:
        work = "pass bind draw endpass"
        self.check(
            f"begin=once imagename=image {work} viewname=view {work} copyname=copy "
            f"imageless bind draw endpass label=outer label=inner {work} endlabel endlabel "
            "end submit",
            ["image", "view", "copy", "inner"],
        )

    def test_a_pass_goes_on_through_secondaries_and_suspensions(self) -> None:
        self.check(
            "viewname=target cb=2 secondary=pass bind draw*2 end "
            "cb=0 begin pass=secondaries execute=2 endpass rendering=suspend bind draw "
            "endrendering end "
            "cb=1 begin rendering=resume bind draw endrendering pass bind draw endpass end "
            "submit=0,1",
            ["target"] * 2 + ["target #2"] * 2 + ["target #3"],
        )

    def test_a_buffer_recorded_long_before_keeps_its_description(self) -> None:
        self.check(
            "viewname=then begin pass bind draw endpass end "
            "viewname=now repeat=30 submit wait done",
            ["then"],
            submit=25,
        )

    def test_merged_rows_keep_their_pass(self) -> None:
        words = "begin=once pass bind draw*3 endpass imageless=8,4 bind draw*2 endpass end submit"
        path = self.capture(LAVAPIPE, "timing", words, granularity="pass")
        self.assertEqual(draws(path), [f"pass 1: {PLAIN}", "pass 2: 8x4 RGBA8"])

    def test_a_resolve_lends_its_name_and_equal_passes_share_a_record(self) -> None:
        words = "copyname=resolved begin=once repeat=3 rendering=resolve endrendering "
        for gpu, mode in MODES:
            with self.subTest(mode):
                path = self.capture(gpu, mode, words + "compute dispatch done end submit")
                (record,) = records(path, "pass")
                self.assertEqual(record["samples"], 4)
                self.assertEqual(record["targets"], [{"format": 37, "name": "resolved"}])

    def test_the_drivers_work_is_given_to_a_pass_only_where_that_is_certain(self) -> None:
        words = "begin=once pass=clear bind draw endpass "
        words += "repeat=2 rendering=resolve endrendering done end submit"
        (run,) = records(self.capture(*MODES[1], words), "pass_run")
        self.assertEqual((run["renderpass"], run["first_event"], run["event_count"]), (1, 0, 2))

    def test_a_draw_shows_the_same_size_in_both_modes(self) -> None:
        words = (
            "begin=once pass=clear bind draw=3 draw=6 draw=9,2 label=a indexed=12 endlabel "
            "indirect=2 clearattachment draw=15 endpass pass=multiview bind draw=21 endpass "
            "end submit"
        )
        for gpu, mode in MODES:
            with self.subTest(mode):
                sizes = [int(size) for size, in draws(self.capture(gpu, mode, words), "size")]
                self.assertEqual(sizes, [3, 6, 18, 12, 2, 15, 42])

    def test_a_swapchain_and_a_depth_buffer(self) -> None:
        for gpu, mode in MODES:
            with self.subTest(mode):
                settings = {"mode": mode, "frame": "3-4"}
                (path,) = self.run_on(gpu, ["vkcube", "--c", 6], settings=settings).files()
                first, second = draws(path)
                self.assertRegex(first, r"^pass 1: 500x500 BGRA8\w* swapchain \+ D16$")
                self.assertEqual(second, first)
                if mode == "timing":
                    self.assertRegex(tool("report", path), "Top passes: .*\nTop pipelines: ")
