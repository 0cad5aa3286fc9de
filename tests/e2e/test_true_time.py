# SPDX-License-Identifier: MIT
"""A trace's times are real ones, and the layer owns up to the gaps that it causes."""

import json
import subprocess
from pathlib import Path
from typing import Any

from harness import TOOL, radv
from rgp_file import RgpFile
from test_info import TRACES, needs_traces
from trace_case import TraceCase, script, submits

FRAMES = "repeat=3 begin=once compute dispatch=20000*4 end submit present wait done"


def read(command: str, path: Path, *options: str) -> Any:
    return json.loads(subprocess.check_output([TOOL, command, path, "--format", "json", *options]))


class FileClock(TraceCase):
    def clocks(self, level: str, **vgpu: object) -> tuple[float, float]:
        """As shares of the highest."""
        settings = {"submit": 0, "pstate": level}
        result = self.run_script(radv(), submits(1), settings=settings, vgpu=vgpu)
        asic = RgpFile(*result.files()).asic
        shader, memory = (
            asic[f"trace_{c}"] / asic[f"max_{c}"] for c in ("shader_clock", "memory_clock")
        )
        return round(shader, 2), round(memory, 2)

    def test_it_is_the_held_levels_though_the_sensor_lags(self) -> None:
        self.assertEqual(self.clocks("peak"), (1, 1))
        self.assertEqual(self.clocks("standard"), (0.75, 0.75))
        self.assertEqual(self.clocks("standard", pstate="held"), (1, 1))
        self.assertEqual(self.clocks("peak", drm_minor=50), (1, 1))


class TokenClock(TraceCase):
    def test_it_repairs_a_wrong_clock_in_radvs_file(self) -> None:
        for chip in "navi10", "navi31", "gfx1201":
            with self.subTest(chip):
                gpu, vgpu = radv(26, chip), {"real_time": 1}
                result = self.run_on(gpu, script(FRAMES), layer=False, radv_capture=1, vgpu=vgpu)
                (path,) = result.radv_files
                asic, info = RgpFile(path).asic, read("info", path)
                true_hz = asic["max_shader_clock"]
                self.assertLess(asic["trace_shader_clock"], true_hz / 2)
                self.assertEqual(info["shader_clock_source"], "tokens")
                self.assertAlmostEqual(info["shader_clock_mhz"], true_hz / 1e6, delta=2)

    @needs_traces
    def test_real_streams(self) -> None:
        """Expected: cycles between the first and the last reading, over their 100 MHz ticks."""
        for name, mhz in {
            "gfx1100/gemm32.se0": 2965,
            "gfx1100/gemm32.se2": 2960,
            "gfx1100/wave_sync.se0": 1640,
            "gfx1151/gemm64.se0": 686,
            "gfx1200/gemm_large.se0": 3328,
        }.items():
            with self.subTest(name):
                report = read("report", TRACES / f"{name}.sqtt")
                self.assertAlmostEqual(report["shader_clock_mhz"] / mhz, 1, delta=0.01)
                self.assertIn("time_cycles", report)
                self.assertNotIn("time_us", report)
        for name in "gfx1201/lds_sync.se1", "gfx1201/plus.se0", "gfx950/gemm64.se0":
            with self.subTest(name):  # Too few readings, or none.
                self.assertIsNone(read("info", TRACES / f"{name}.sqtt")["shader_clock_mhz"])


class Holds(TraceCase):
    def test_the_gap_before_a_large_submission_is_the_layers(self) -> None:
        words = (
            "cb=0 begin compute dispatch end cb=1 begin pass bind draw*20000 endpass end"
            " submit=0 wait submit=1 wait"
        )
        settings = {"submit": "all", "counters": "off"}
        # One bad sample of the clocks must not move the layer's holds away from their gaps.
        vgpu = {"real_time": 1, "preempt_ms": 100}
        result = self.run_script(radv(), words, settings=settings, vgpu=vgpu)
        (path,) = result.files()
        records = map(json.loads, path.with_suffix(".jsonl").read_text().splitlines())
        _, large = [record for record in records if record["type"] == "hold"]
        held_us = (large["end_ns"] - large["start_ns"]) / 1000
        self.assertGreater(held_us, 100)

        report = read("report", path, "--by", "gap", "--top", "1")
        (gap,) = report["gaps"]
        self.assertEqual((gap["after_event"], gap["before_event"]), (0, 1))
        self.assertAlmostEqual(gap["layer_idle_us"] / held_us, 1, delta=0.01)
        self.assertAlmostEqual(report["layer_idle_us"] / held_us, 1, delta=0.01)
