# SPDX-License-Identifier: MIT
"""A trace's times are real ones, and the layer owns up to the gaps that it causes."""

import json
import struct
import subprocess
from pathlib import Path
from typing import Any

from harness import TOOL, radv
from rgp_file import ChunkType, RgpFile
from test_info import TRACES, needs_traces
from trace_case import TraceCase, script

FRAMES = "repeat=3 begin=once compute dispatch=20000*4 end submit present wait done"


def read(command: str, path: Path, *options: str) -> Any:
    return json.loads(subprocess.check_output([TOOL, command, path, "--format", "json", *options]))


class TokenClock(TraceCase):
    def test_it_repairs_a_wrong_clock_in_radvs_file(self) -> None:
        for chip in "navi10", "navi31", "gfx1201":
            with self.subTest(chip):
                gpu, vgpu = radv(26, chip), {"real_time": 1}
                result = self.run_on(gpu, script(FRAMES), layer=False, radv_capture=1, vgpu=vgpu)
                (path,) = result.radv_files
                true_mhz = read("info", path)["shader_clock_mhz"]
                self.assertAlmostEqual(true_mhz, RgpFile(path).asic["max_shader_clock"] / 1e6, delta=2)
                true_time = read("report", path)["time_us"]

                data = bytearray(path.read_bytes())
                (asic,) = RgpFile(path).of_type(ChunkType.ASIC)
                struct.pack_into("<Q", data, asic.offset + 24, 1_300_000_000)
                path.write_bytes(data)
                info = read("info", path)
                self.assertEqual(info["shader_clock_source"], "tokens")
                self.assertAlmostEqual(info["shader_clock_mhz"], true_mhz, delta=2)
                self.assertAlmostEqual(read("report", path)["time_us"] / true_time, 1, delta=0.002)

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
