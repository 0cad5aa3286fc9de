# SPDX-License-Identifier: MIT
"""What the reader makes of a context file: passes, frames, their bounds, and hitches."""

import json
import os
import random
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import harness
import reading
from harness import radv
from reading import Record, Work, pick

RGBA16F, BGRA8, D32 = 97, 44, 126
MAIN, LOADER = 100, 101
# CLOCK_MONOTONIC when the GPU's clock reads 0.
EPOCH_NS = 5_000_000_000_000


def ns(milliseconds: float) -> int:
    return round(milliseconds * 1e6)


def pass_record(number: int, size: int, *formats: int, **more: object) -> Record:
    targets = [{"format": each} for each in formats]
    return {"type": "pass", "id": number, "width": size, "height": size, "targets": targets} | more


class Passes(reading.Case):
    def capture(self, name: str, records: list[Record], *frames: Sequence[int]) -> Path:
        """Each frame lists its passes' ids. A pass has one draw, of as many microseconds."""
        rows: list[Work] = []
        for frame, ids in enumerate(frames):
            for number in ids:
                start, renderpass = len(rows) * 100, len(rows) + 1
                rows.append(Work(start, start + number, frame=frame, renderpass=renderpass))
                records = [*records, {"type": "pass_run", "pass": number, "renderpass": renderpass}]
        path = self.timing_file(name, rows)
        self.context_file(path, records)
        return path

    def passes(self, path: Path) -> dict[str, float]:
        rows = self.json("report", path, "--by", "pass")["passes"]
        return {row["pass"]: row["time_us"] for row in rows}

    def test_a_pass_is_named_by_label_then_targets_then_description(self) -> None:
        named = [{"format": BGRA8, "name": "albedo"}, {"format": D32, "name": "depth"}]
        records = [
            pass_record(1, 2048, D32, label="Shadows"),
            pass_record(2, 64, targets=named, label="Frame"),
            pass_record(3, 1080, RGBA16F, D32, width=1920, label="Frame"),
            pass_record(4, 8, 1000, samples=4, layers=2),
        ]
        self.assertEqual(
            self.passes(self.capture("a.csv", records, [1, 2, 3, 4, 1], [1, 2, 3, 4])),
            {
                "Shadows": 2,
                "albedo + depth": 4,
                "pass 3: 1920x1080 RGBA16F + D32": 6,
                "pass 4: 8x8 VkFormat 1000, 2 layers, 4x MSAA": 8,
                "Shadows #2": 1,
            },
        )

    def test_a_pass_that_runs_in_some_frames_does_not_rename_the_others(self) -> None:
        records = [pass_record(1, 512, D32), pass_record(10, 64, BGRA8)]
        path = self.capture("a.csv", records, [10], [1, 10], [10])
        self.assertEqual(self.passes(path), {"pass 1: 512x512 D32": 1, "pass 2: 64x64 BGRA8": 30})
        text = self.tool("report", path).stdout
        self.assertRegex(text, "Top passes: +97%, 10.0 us a frame: pass 2")

    def test_without_records_a_pass_has_its_label_or_its_place(self) -> None:
        rows = [
            Work(frame * 100 + start, frame * 100 + start + time, label, "", frame, renderpass=n)
            for frame in range(2)
            for start, time, label, n in [
                (0, 1, "sky > sun", 2 * frame + 1),
                (10, 2, "sky > moon", 2 * frame + 1),
                (20, 4, "", 2 * frame + 2),
                (30, 8, "", 0),
            ]
        ]
        path = self.timing_file("a.csv", rows)
        self.assertEqual(self.passes(path), {"sky": 6, "pass 2": 8, None: 16})
        report = self.json("report", path)
        self.assertEqual(pick(report["frames"], "frame_time_us bound"), [(None, None)] * 2)
        self.assertEqual(pick([report], "bound hitch_count"), [(None, None)])


class Frame(NamedTuple):
    """Milliseconds from the frame's start."""

    time: float
    gpu: tuple[float, float] = (1, 2)
    # Each is a kind, start, duration, detail and thread.
    calls: Sequence[tuple[str, float, float, int, int]] = (("present", 9.9, 0.1, 0, MAIN),)


class Frames(reading.Case):
    def capture(self, *frames: Frame, calibrated: bool = True, more: Sequence[Record] = ()) -> Path:
        records: list[Record] = [{"type": "thread", "tid": LOADER, "name": "loader"}, *more]
        if calibrated:
            records.append({"type": "calibration", "cpu_ns": EPOCH_NS + 7, "gpu_ns": 7})
        rows, start = [], 1000.0
        for number, frame in enumerate(frames, 10):
            begin = EPOCH_NS + ns(start)
            bounds = {"start_ns": begin, "end_ns": begin + ns(frame.time)}
            records.append({"type": "frame", "frame": number, "tid": MAIN} | bounds)
            for kind, at, duration, detail, tid in frame.calls:
                calls = [[kind, ns(at), ns(duration), detail], ["of a later release", 0, 0]]
                records.append({"type": "calls", "tid": tid, "start_ns": begin, "calls": calls})
            first, last = ((start + time) * 1000 for time in frame.gpu)
            rows.append(Work(first, last, "scene", frame=number, renderpass=number))
            start += frame.time
        path = self.timing_file("a.csv", rows)
        self.context_file(path, records)
        return path

    def test_what_bounds_a_frame(self) -> None:
        present = ("present", 9.9, 0.1, 0, MAIN)
        cases = [
            ("cpu", Frame(10)),
            ("gpu", Frame(10, (0, 9.5))),
            ("gpu", Frame(10, (2, 9), [("fence", 2, 7, 0, MAIN), present])),
            ("gpu", Frame(10, (2, 9), [("acquire", 2, 7, 0, MAIN)])),
            ("present", Frame(10, (1, 2), [("acquire", 1, 8, 0, MAIN)])),
            ("present", Frame(10, (1, 2), [("fence", 1, 8, 0, MAIN), present])),
            ("gpu", Frame(10, (1, 2), [("fence", 1, 8, 0, MAIN)])),
            ("cpu", Frame(10, (1, 2), [("fence", 0, 10, 0, LOADER), present])),
            (None, Frame(10, calls=[])),
        ]
        for bound, frame in cases:
            for calibrated in True, False:
                with self.subTest(frame, calibrated=calibrated):
                    report = self.json("report", self.capture(frame, calibrated=calibrated))
                    self.assertEqual(pick(report["frames"], "frame_time_us bound"), [(1e4, bound)])

    def test_frames_after_a_cut_or_without_times_are_not_taken_for_idle(self) -> None:
        waiting = Frame(10, (1, 2), [("acquire", 1, 8, 0, MAIN)])
        path = self.capture(waiting, waiting, waiting)
        heading, first, *_ = path.read_text().splitlines(keepends=True)
        path.write_text(heading + first)
        context = path.with_suffix(".jsonl")
        context.write_text(context.read_text().replace('"complete"', '"program ended"'))
        self.assertEqual(pick(self.json("report", path)["frames"], "frame"), [(10,)])

        path = self.capture(waiting, waiting)
        self.timing_file("a.csv", [Work(1_001_000, 1_002_000, frame=10), Work(0, None, frame=11)])
        bounds = {row["frame"]: row["bound"] for row in self.json("report", path)["frames"]}
        self.assertEqual(bounds, {10: "present", 11: None})

    def test_a_row_of_one_frame_is_not_divided_by_the_others(self) -> None:
        rows = self.json("report", self.capture(Frame(10), Frame(10)), "--by=label,frame")["groups"]
        self.assertEqual(pick(rows, "time_us time_per_frame_us"), [(1000, 1000)] * 2)

    def test_a_pipe_in_place_of_the_context_file_is_left_alone(self) -> None:
        path = self.timing_file("a.csv", [Work(0, 1)])
        os.mkfifo(path.with_suffix(".jsonl"))
        self.assertEqual(self.json("report", path)["time_us"], 1)

    def test_a_stall_on_the_cpu_is_no_busy_gpu(self) -> None:
        path = self.capture(Frame(304, (303, 303.2)), more=[{"type": "hitch", "frame": 10}])
        report = self.json("report", path)
        self.assertEqual(pick([report], "span_us busy_percent bound"), [(304_000, 0.07, "cpu")])
        self.assertEqual(report["events"][0]["start_us"], 303_000)
        self.assertIn("frame 10, 304 ms: 304 ms on the CPU, ", self.tool("report", path).stdout)

    def test_frame_picks_frames_of_a_trace(self) -> None:
        frames = [
            f"begin=once label=all label=f{i} compute dispatch={i + 1}000 barrier endlabel endlabel"
            f" pass bind draw*{i + 1} endpass end boundary submit wait"
            for i in range(5)
        ]
        command = [harness.program("vkscript"), *" ".join(frames).split()]
        result = self.run_on(radv(), command, settings={"frame": "1-3"}, vgpu={"real_time": 1})
        (path,) = result.files("*.rgp")
        whole, part = self.json("report", path), self.json("report", path, "--frame", 2)
        keys = "event frame label pipeline size time_us waves fetched_bytes"
        wanted = [event for event in whole["events"] if event["frame"] == 2]
        self.assertEqual((len(wanted), pick(part["events"], keys)), (4, pick(wanted, keys)))
        keys = "frame frame_time_us time_us bound"
        (row,) = pick(part["frames"], keys)
        self.assertIn(row, pick(whole["frames"], keys))
        self.assertEqual({row["label"] for row in part["labels"]}, {None, "all", "all > f2"})
        self.assertEqual(3 * part["barrier_count"], whole["barrier_count"])
        self.assertEqual(pick(part["queue_events"], "frame"), [(2,)])
        # Times count from the frame's start, which is the end of the frame before.
        before = next(row for row in whole["frames"] if row["frame"] == 1)["frame_time_us"]
        skipped = wanted[0]["start_us"] - part["events"][0]["start_us"]
        self.assertAlmostEqual(skipped / before, 1, delta=0.05)

        export = self.tool("export", path, "--frame", 2, "--perfetto", "-").stdout
        times = [entry["ts"] for entry in json.loads(export)["traceEvents"] if entry["ph"] == "C"]
        self.assertLess(max(times) - min(times), part["span_us"] + 1000)
        words = "report", path, "--by=instruction", "--top=all"
        hits = [
            sum(each["hits"] for each in self.json(*words, "--frame", some)["instructions"])
            for some in ("1", "2-3", "1-3")
        ]
        self.assertEqual((hits[0] > 0, hits[0] + hits[1]), (True, hits[2]))
        self.fails("report", path, "--frame=2", "--event=0", saying="no event 0 in the frames")

    def test_the_layers_holds_are_not_the_programs_fault(self) -> None:
        hold = {"type": "hold", "start_ns": EPOCH_NS + ns(1025), "end_ns": EPOCH_NS + ns(1115)}
        usual = [Frame(10), Frame(10)]
        submit, fence = ("submit", 4, 92, 7, MAIN), ("fence", 4, 92, 0, MAIN)
        cases = {
            Frame(100, calls=(submit,)): [],
            Frame(100, calls=(fence,)): [],
            Frame(140, calls=(("submit", 4, 130, 7, MAIN),)): ["40.0 ms in 1 submit on thread 100"],
        }
        for frame, causes in cases.items():
            report = self.json("report", self.capture(*usual, frame, *usual, more=[hold]))
            self.assertEqual([hitch["cause"] for hitch in report["hitches"]], causes)
            self.assertEqual(report["frames"][0]["bound"], "cpu")
            self.assertAlmostEqual(report["busy_percent"], 500 / (frame.time - 50), delta=0.05)

    def test_a_hitch_is_named_by_its_cause(self) -> None:
        compiles = [("pipeline", 1, 200, 2, LOADER), ("pipeline", 202, 91, 1, LOADER)]
        allocates = [("allocate", 1, 250, 2 << 20, MAIN)]
        presents = [("present", 3, 299, 0, MAIN)]
        elsewhere = "304 ms on the CPU, mostly outside the Vulkan calls that are recorded"
        causes = {
            f"{elsewhere}; 91.0 ms creating 1 pipeline on thread loader": compiles[1:],
            elsewhere: [("pipeline", 1, 305, 1, LOADER)],  # The frame did not wait for it.
            "291 ms creating 3 pipelines on thread loader": compiles,
            "250 ms allocating 2.0 MiB in 1 call on thread 100": allocates,
            "299 ms waiting while the GPU was idle, as for the display": presents,
        }
        for cause, calls in causes.items():
            path = self.capture(Frame(10), Frame(11), Frame(304, calls=calls), Frame(10), Frame(10))
            text = self.tool("report", path).stdout
            self.assertRegex(text, r"\AFrame time: +median 10.0 ms, 99th percentile 304 ms, worst")
            self.assertRegex(text, f"\nHitches: +frame 12, 304 ms: {cause}\n\n")
            hitches = self.json("report", path)["hitches"]
            self.assertEqual(pick(hitches, "frame cause"), [(12, cause)])

    def test_a_wait_for_a_frame_in_flight_names_that_frame(self) -> None:
        waits = Frame(100, (99, 100), [("fence", 1, 98, 0, MAIN)])
        path = self.capture(Frame(10), Frame(10, (9, 108)), waits, Frame(10))
        cause = "99.0 ms of GPU work, 98.0 ms of it for frame 11"
        for options, expected in ("", cause + " in scene"), ("--frame 12", cause):
            hitches = self.json("report", path, *options.split())["hitches"]
            self.assertEqual(pick(hitches, "frame bound cause"), [(12, "gpu", expected)])

    def test_clocks_that_disagree_are_not_joined(self) -> None:
        early = {"type": "calibration", "cpu_ns": EPOCH_NS - ns(1000), "gpu_ns": 0}
        report = self.json("report", self.capture(Frame(10, (3, 4)), more=[early]))
        self.assertEqual(pick(report["events"], "start_us"), [(0,)])
        self.assertEqual(pick(report["frames"], "frame_time_us bound"), [(1e4, "cpu")])
        self.assertIn("did not keep pace", report["notes"][0])

    def test_any_calls_leave_the_parts_of_a_frame_within_it(self) -> None:
        kinds = "submit acquire present fence semaphore query idle pipeline allocate".split()
        for seed in range(16):
            rng = random.Random(seed)

            def call() -> tuple[str, float, float, int, int]:
                length = rng.choice([0, rng.uniform(0, 30), 1e11])
                return rng.choice(kinds), rng.uniform(0, 20), length, 1, rng.choice([MAIN, LOADER])

            times = [rng.choice([0, 10, 10, 50]) for _ in range(12)]
            frames = [Frame(t, (0, rng.uniform(0, 60)), [call(), call()]) for t in times]
            path = self.capture(*frames, calibrated=seed % 2 == 0)
            with self.subTest(seed):
                rows = sorted(self.json("report", path)["frames"], key=itemgetter("frame"))
                self.assertEqual([row["frame_time_us"] / 1000 for row in rows], times)
                for gpu, present, time in pick(rows, "gpu_wait_us present_wait_us frame_time_us"):
                    self.assertLessEqual(0, min(gpu, present))
                    self.assertLessEqual(gpu + present, time + 0.001)

    def test_calls_add_up_by_thread_and_kind(self) -> None:
        frame = Frame(10, calls=[("submit", 0, 1, 0, MAIN), ("submit", 2, 2, 0, LOADER)])
        calls = self.json("report", self.capture(frame, frame), "--by", "call")["calls"]
        self.assertEqual(
            pick(calls, "thread call calls time_per_frame_us"),
            [("loader", "submit", 2, 2000), ("100", "submit", 2, 1000)],
        )

    def test_info_names_the_program_the_device_and_the_frames(self) -> None:
        text = self.tool("info", self.capture(Frame(10), Frame(10))).stdout
        self.assertRegex(text, r"Program: +game\nDevice: +A GPU\nFrames: +2 \(10 to 11\)\n")

    def test_records_that_cannot_be_true_are_refused(self) -> None:
        records: list[Record] = [
            {"type": "frame", "frame": 1, "start_ns": 5, "end_ns": 4},
            {"type": "frame", "frame": 99, "start_ns": 0, "end_ns": 4},
            {"type": "calls", "start_ns": 0, "calls": [["fence", 0, -1]]},
            {"type": "calls", "start_ns": 0, "calls": [7]},
            {"type": "pass_run", "pass": 1},
        ]
        for record in records:
            path = self.capture(Frame(10), more=[record])
            self.fails("report", path, saying=r"a\.jsonl, line \d+: the record is damaged")

    def test_every_reader_marks_a_capture_that_was_cut_off(self) -> None:
        path = self.timing_file("a.csv", [Work(0, 1)])
        for outcome in "complete", None, "program ended", "failed", "cut off":
            self.context_file(path, [], outcome)
            for command in "info", "report", "export":
                with self.subTest(outcome, command=command):
                    cut = outcome != "complete"
                    self.assertEqual(self.json(command, path)["incomplete"], cut)
                    result = self.tool(command, path)
                    self.assertEqual("was cut off" in result.stdout + result.stderr, cut)


class Traces(reading.Case):
    def test_a_draw_has_the_same_shaders_in_both_modes(self) -> None:
        script = "begin=once pass bind draw endpass compute dispatch end submit wait"
        found = []
        for mode in "sqtt", "timing":
            command = [harness.program("vkscript"), *script.split()]
            settings = {"mode": mode, "submit": "0"}
            (path,) = self.run_on(radv(25, "navi21"), command, settings=settings).files()
            rows = self.json("report", path, "--by", "shaders")["shader_sets"]
            found.append(sorted(row["shaders"] for row in rows if row["shaders"]))
        self.assertEqual(found[0], found[1])
        self.assertRegex(",".join(found[0]), r"^cs 0x\w{8},vs 0x\w{8} fs 0x\w{8}$")

    def test_a_submit_lies_around_its_events(self) -> None:
        script = "begin=once compute dispatch=5000*3 end submit wait"
        command = [harness.program("vkscript"), *script.split()]
        (path,) = self.run_on(radv(25, "navi21"), command, settings={"submit": 0}).files()
        report = self.json("report", path)
        (submit,) = (e for e in report["queue_events"] if e["type"] == "submit")
        self.assertLess(submit["called_us"], submit["start_us"])
        for event in report["events"]:
            self.assertTrue(0 <= event["start_us"] - submit["start_us"] <= submit["time_us"], event)

    def test_a_trace_has_frames_queue_events_and_passes(self) -> None:
        script = "repeat=9 begin=once pass bind draw*2 endpass compute dispatch end submit wait"
        command = [harness.program("vkscript"), *script.split(), "present", "done"]
        (path,) = self.run_on(radv(25, "navi21"), command, settings={"frame": "5-7"}).files()
        first, *_ = map(json.loads, path.with_suffix(".jsonl").read_text().splitlines())
        info = self.json("info", path)
        self.assertEqual(
            pick([info], "program device first_frame last_frame incomplete"),
            [("vkscript", first["device"], 5, 7, False)],
        )

        # Without frame records, a frame lasts from one present to the next.
        self.context_file(path, [])
        report = self.json("report", path, "--top", "all")
        dispatches = sorted(
            pick((e for e in report["events"] if e["type"] == "vkCmdDispatch"), "start_us frame")
        )
        self.assertEqual([frame for _, frame in dispatches], [5, 6, 7])
        queue_events = report["queue_events"]
        presents = [e["called_us"] for e in queue_events if e["type"] == "present"]
        times = {row["frame"]: row["frame_time_us"] for row in report["frames"]}
        self.assertIsNone(times[5])
        self.assertGreater(times[6], 0)
        self.assertEqual(len(presents), 3)
        self.assertAlmostEqual(times[7], presents[2] - presents[1], delta=50 + times[7] / 50)
        submits = [e for e in queue_events if e["type"] == "submit"]
        self.assertEqual({submit["frame"] for submit in submits}, {5, 6, 7})

        # The first command buffer has the id 2.
        run = {"pass": 1, "renderpass": 1, "command_buffer": 2, "first_event": 0, "event_count": 2}
        self.context_file(path, [pass_record(1, 64, BGRA8), {"type": "pass_run"} | run])
        events = json.loads(self.tool("export", path, "--format=json").stdout)["events"]
        named = [event["event"] for event in events if event["pass"] == "pass 1: 64x64 BGRA8"]
        self.assertEqual(named, [0, 1])
