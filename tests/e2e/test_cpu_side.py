# SPDX-License-Identifier: MIT
"""What the layer records of frames and of the program's calls, in both modes."""

import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import harness
from captures import MODES, VKSCRIPT
from harness import LAVAPIPE, TOOL, Gpu

FRAME = "begin=once compute dispatch end boundary submit wait"


def tool_json(command: str, path: Path, *options: str) -> Any:
    return json.loads(subprocess.check_output([TOOL, command, path, "--format", "json", *options]))


def records(path: Path, kind: str) -> list[Any]:
    lines = path.with_suffix(".jsonl").read_text().splitlines()
    return [record for record in map(json.loads, lines) if record["type"] == kind]


def calls(path: Path) -> list[Any]:
    return [call for record in records(path, "calls") for call in record["calls"]]


class CpuSide(harness.Case):
    def capture(self, gpu: Gpu, script: str, **settings: object) -> Path:
        command = [VKSCRIPT, *script.split(), "exit"]  # `allocate` frees nothing.
        (path,) = self.run_on(gpu, command, settings=settings, validation=True).files()
        return path

    def test_a_frame_has_its_time_and_its_calls_from_before_its_first_submit(self) -> None:
        slow = "sleep=300 allocate begin=once compute=2 dispatch end boundary submit wait"
        script = f"repeat=9 {FRAME} done {slow} {FRAME} {FRAME}"
        for gpu, extension in MODES.items():
            with self.subTest(str(gpu)):
                path = self.capture(gpu, script, frame="9-10")
                first, second = records(path, "frame")
                self.assertEqual((first["frame"], first["end_ns"]), (9, second["start_ns"]))
                kinds = Counter(call[0] for call in calls(path))
                self.assertEqual(
                    kinds, {"idle": 2, "allocate": 1, "pipeline": 1, "layer": 1, "submit": 2}
                )
                details = [(call[0], call[3]) for call in calls(path) if len(call) > 3]
                self.assertEqual(
                    details, [("allocate", 2 << 20), ("pipeline", 1), ("submit", 9), ("submit", 10)]
                )
                self.assertEqual([t["name"] for t in records(path, "thread")], ["vkscript"])
                mode = records(path, "capture")[0]["settings"]["mode"]
                self.assertEqual(mode, "sqtt" if extension == ".rgp" else "timing")
                self.assertGreater(tool_json("report", path)["frames"][0]["frame_time_us"], 300e3)

    def test_each_threads_calls_are_its_own(self) -> None:
        script = "threads=3 repeat=4 begin=once end submit wait allocate done done submit=none"
        path = self.capture(LAVAPIPE, script, submit="all")
        allocations: Counter[int] = Counter()
        for record in records(path, "calls"):
            allocations[record["tid"]] += sum(
                call[0] == "allocate" and call[3] == 2 << 20 for call in record["calls"]
            )
        self.assertEqual(sorted(allocations.values())[-3:], [4, 4, 4])

    def test_arrows_lead_from_each_submit_to_its_work(self) -> None:
        for gpu in MODES:
            with self.subTest(str(gpu)):
                frames = "9" if gpu.release else "9-11"
                path = self.capture(gpu, f"repeat=13 {FRAME} done", frame=frames)
                text = subprocess.check_output([TOOL, "export", path, "--perfetto", "-"])
                events = json.loads(text)["traceEvents"]
                starts, ends = ([e["ts"] for e in events if e["ph"] == ph] for ph in "sf")
                self.assertEqual(len(starts), 1 if gpu.release else 3)
                for start, end in zip(starts, ends, strict=True):
                    self.assertLessEqual(start, end)

    def test_a_real_program_presents_acquires_and_waits(self) -> None:
        for gpu in MODES:
            with self.subTest(str(gpu)):
                command = ["vkcube", "--c", "12"]
                (path,) = self.run_on(gpu, command, settings={"frame": "6-9"}).files()
                kinds = Counter(call[0] for call in calls(path))
                self.assertEqual([kinds[kind] for kind in ("acquire", "present", "fence")], [4] * 3)
                frames = tool_json("report", path)["frames"]
                self.assertEqual(sorted(frame["frame"] for frame in frames), [6, 7, 8, 9])
                self.assertNotIn(None, [frame["bound"] for frame in frames])
