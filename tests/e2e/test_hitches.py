# SPDX-License-Identifier: MIT
"""The recorder of --slow-frame."""

import signal
import time
from pathlib import Path
from typing import Any

import harness
from captures import VKSCRIPT
from harness import LAVAPIPE, Gpu, Result, radv
from test_cpu_side import records, tool_json
from timing_csv import columns, read_rows

NAVI21 = radv(25, "navi21")
FRAME = "begin=once compute push dispatch end boundary submit wait"
STALL = "sleep=700"
LIMIT = "600ms"
# For the tests that count files, where a busy machine must not add a hitch of its own.
LONG_STALL, HIGH_LIMIT = "sleep=2600", "2500ms"


def frames(count: int) -> str:
    return f"repeat={count} {FRAME} done"


class Hitches(harness.Case):
    def record(self, script: str, gpu: Gpu = LAVAPIPE, **settings: object) -> Result:
        command = [VKSCRIPT, *script.split()]
        return self.run_on(gpu, command, settings={"slow_frame": LIMIT} | settings)

    def file_for(self, result: Result, frame: int) -> Path:
        for path in result.files("*.csv"):
            if frame in [record["frame"] for record in records(path, "hitch")]:
                return path
        self.fail(f"no file for frame {frame}: {result.stderr}")

    def hitch(self, path: Path, frame: int) -> Any:
        return next(h for h in tool_json("report", path)["hitches"] if h["frame"] == frame)

    def test_each_hitch_has_a_file_with_the_frames_around_it_until_the_limit(self) -> None:
        script = frames(20) + f" {LONG_STALL} {frames(6)}" * 3
        result = self.record(script, NAVI21, slow_frame=HIGH_LIMIT, max_hitches=2, pstate="peak")
        names = [path.name.split("_")[-1] for path in result.files()]
        self.assertEqual(names, ["frame20.csv", "frame26.csv"])
        for frame in 20, 26:
            path, around = self.file_for(result, frame), list(range(frame - 8, frame + 5))
            self.assertEqual(columns(read_rows(path), "frame gap"), [f"{n}|" for n in around])
            self.assertEqual([record["frame"] for record in records(path, "frame")], around)
            self.assertIn("on thread vkscript", self.hitch(path, frame)["cause"])
            self.assertFalse(tool_json("report", path)["incomplete"])
        self.assertRegex(result.messages[0], r"frames 12-24.* frame 20 took \d+ ms.*report")
        self.assertRegex(result.messages[1], "at peak clocks.*--max-hitches is 2")
        self.assertEqual(len(result.vgpu.of("pstate")), 2, "set once, and given back once")

    def test_the_guilty_frame_is_there_with_frames_in_flight(self) -> None:
        # Frame 50's work waits for the host, and the CPU waits for it two frames later.
        def frame(buffer: int, before: str = "") -> str:
            return f"cb={buffer} begin=once compute push dispatch end {before} boundary submit"

        guilty = frame(1, "await=1").replace("dispatch", "label=guilty dispatch endlabel")
        script = f"{frames(50)} {guilty} {frame(2)} {STALL} hostsignal=1 wait cb=0 {frames(8)}"
        rows = read_rows(self.file_for(self.record(script), 52))
        self.assertIn("50|guilty|", columns(rows, "frame label gap"))

    def test_slow_work_on_the_gpu_is_blamed_on_its_own_frame(self) -> None:
        # It takes the virtual GPU 2.6 s, which outweighs any time that a busy machine adds.
        heavy = "cb=1 begin=once compute push dispatch=65535*10000 end boundary submit"
        light = "cb=2 begin=once compute push dispatch end boundary submit"
        script = f"{frames(50)} {heavy} {light} wait cb=0 {frames(8)}"
        result = self.record(script, NAVI21)
        reports = [tool_json("report", path) for path in result.files()]
        causes = [hitch["cause"] or "" for report in reports for hitch in report["hitches"]]
        self.assertRegex("\n".join(causes), "of GPU work, .* of it for frame 50")

    def test_a_stopped_program_has_a_long_frame_and_an_idle_gpu(self) -> None:
        frame = "begin=once compute push dispatch end submit present wait"
        script = f"repeat=20 {frame} done say=ready read repeat=6 {frame} done"
        process = self.launch(LAVAPIPE, [VKSCRIPT, *script.split()], settings={"slow_frame": LIMIT})
        process.wait_until(lambda: "ready" in process.stdout)
        process.popen.send_signal(signal.SIGSTOP)
        time.sleep(0.7)
        process.popen.send_signal(signal.SIGCONT)
        report = tool_json("report", self.file_for(process.finish(), 20))
        self.assertGreater(report["frame_time_worst_us"], 700e3)
        self.assertLess(report["busy_percent"], 50)
        self.assertEqual(next(f for f in report["frames"] if f["frame"] == 20)["bound"], "cpu")

    def test_it_times_passes_and_not_draws_unless_asked(self) -> None:
        draws = "begin=once pass bind draw*100 endpass end boundary submit wait"
        script = f"--size=8 repeat=3 {draws} done {STALL} {draws}"
        for granularity, row_count in ("", 3), ("draw", 300):
            result = self.record(script, granularity=granularity)
            self.assertEqual(len(read_rows(self.file_for(result, 3))), row_count)
            self.assertEqual("slows every frame" in result.stderr, bool(granularity))

    def test_a_run_without_a_hitch_leaves_nothing(self) -> None:
        result = self.record(frames(30), slow_frame="100s")
        self.assertEqual(result.files(), [])
        self.assertRegex(result.messages[0], "no trigger fired.*the slowest frame")

    def test_other_triggers_and_the_programs_end_cut_a_file_short(self) -> None:
        script = f"begin label=open end submit wait {frames(12)} {LONG_STALL} {frames(4)}"
        result = self.record(f"{script} {LONG_STALL} {FRAME} exit", slow_frame=HIGH_LIMIT, frame=14)
        found = {path.name.split("_")[-1]: read_rows(path) for path in result.files()}
        self.assertEqual(
            {name: (rows[0]["frame"], rows[-1]["frame"]) for name, rows in found.items()},
            {"frame12.csv": ("4", "13"), "frame14.csv": ("14", "14"), "frame16.csv": ("15", "16")},
        )
        self.assertEqual(set(columns(found["frame12.csv"], "label")), {"open"})

    def test_frames_that_are_too_large_to_keep_are_gaps(self) -> None:
        work = "begin=simultaneous compute*20000 push dispatch end"
        script = f"{work} boundary submit submit*200 {STALL} boundary submit wait"
        result = self.record(script, NAVI21)
        self.assertEqual(read_rows(self.file_for(result, 1))[0]["gap"], "not kept")
