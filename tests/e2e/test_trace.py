# SPDX-License-Identifier: MIT
"""Thread traces of real RADV on the virtual GPU, from start to file."""

import json
import subprocess

from harness import RELEASES, TOOL, Result, radv
from rgp_file import RgpFile
from trace_case import COPY, DISPATCH, READBACK_BUFFER, TRANSFER_QUEUE, VIDEO_DECODE_QUEUE
from trace_case import TraceCase, names, press_enter, script, second_family_as, submits, traced_work
from vgpu_log import PEAK

MIB = 1 << 20
GRAPHICS_RING = 0

# One chip of each generation, and each release on cards and on APUs.
CHIPS = [
    (radv(22, "polaris10"), [0, 1, 2, 3]),
    (radv(22, "renoir"), [0]),
    (radv(25, "navi10"), [0, 1]),
    (radv(25, "navi21"), [0, 2, 3]),
    (radv(26, "navi31"), [0, 1, 2, 3, 4, 5]),
    (radv(26, "strix1"), [0]),
    (radv(26, "gfx1201"), [0, 1, 2, 3]),
]


def buffer_sizes(result: Result) -> list[int]:
    """Of each trace, in order."""
    return [record["size"] for record in result.vgpu.of("trace") if record["engine"] == 0]


class Generations(TraceCase):
    def test_the_file_holds_what_each_engine_wrote_on_either_kind_of_queue(self) -> None:
        words = f"{submits(1)} sleep=1 queue=compute {submits(1)}"
        for gpu, engines in CHIPS:
            with self.subTest(gpu=str(gpu)):
                result = self.run_script(
                    gpu,
                    words,
                    settings={"submit": "0,1"},
                    vgpu={"log_payload": 1, "log_work": 1, "work_bytes": "40K"},
                )
                self.assertEqual(names(result), ["submit0.rgp", "submit1.rgp"])
                self.assertEqual([ring == GRAPHICS_RING for ring in traced_work(result)], [1, 0])

                written = result.vgpu.of("trace")
                self.assertEqual([record["engine"] for record in written], engines * 2)
                self.assertEqual({record["address"] % 4096 for record in written}, {0})
                stored = [trace for path in result.files() for trace in RgpFile(path).traces]
                self.assertTrue(
                    [(trace.engine, trace.data.hex()) for trace in stored]
                    == [(record["engine"], record["bytes"]) for record in written]
                )
                self.assert_gpu_given_back(result)

    def test_vkcube_gives_a_whole_file_under_validation(self) -> None:
        for release in RELEASES:
            with self.subTest(release=release):
                result = self.run_on(
                    radv(release),
                    ["vkcube", "--c", 6],
                    settings={"frame": 3},
                    validation=release == 25,
                )
                self.assertEqual(names(result), ["frame3.rgp"])
                self.assertEqual(len(result.messages), 1)
                subprocess.run([TOOL, "info", *result.files()], check=True, capture_output=True)
                self.assert_gpu_given_back(result, captures=1)

    def test_a_chip_with_a_broken_finish_flag_is_not_polled_for_it(self) -> None:
        result = self.run_script(
            radv(25, "vangogh"), submits(1), settings={"submit": 0}, vgpu={"harvest_rb": 1}
        )
        self.assertEqual(names(result), ["submit0.rgp"])
        self.assertEqual(len(result.vgpu.of("poll")), 1)


class Memory(TraceCase):
    def test_buffers_are_mapped_as_radv_maps_its_own(self) -> None:
        log = self.run_script(radv(26), submits(1), settings={"submit": 0}).vgpu
        plain = self.run_script(radv(26), submits(1), layer=False).vgpu
        self.assertLessEqual(
            {record["flags"] for record in log.of("map")},
            {record["flags"] for record in plain.of("map")},
        )
        writable, uncached = 0x4, 0x80
        during = log.records[log.records.index(log.of("vmid")[0]) :]
        access = {r["flags"] & (writable | uncached) for r in during if r["type"] == "map"}
        self.assertNotIn(0, access, "commands must bypass the L2 cache")

    def test_the_copy_out_of_vram_is_no_part_of_the_programs_jobs(self) -> None:
        result = self.run_script(
            radv(), submits(1), settings={"submit": 0}, vgpu={"pad_bytes": "1M"}
        )
        copies = [record for record in result.vgpu.of("buffer") if record["size"] // MIB == 3]
        self.assertEqual([record["flags"] for record in copies], [READBACK_BUFFER])


class Settings(TraceCase):
    def test_instruction_timing_off_leaves_waves_but_no_instructions(self) -> None:
        for gpu in radv(25, "vega10"), radv(25, "navi21"), radv(26, "gfx1201"):
            for timing in "on", "off":
                with self.subTest(gpu=str(gpu), timing=timing):
                    result = self.run_script(
                        gpu, submits(1), settings={"submit": 0, "instruction_timing": timing}
                    )
                    info = subprocess.check_output([TOOL, "info", "--format=json", *result.files()])
                    engine = json.loads(info)["engines"][0]
                    self.assertGreater(engine["wave_starts"], 0)
                    self.assertEqual(engine["insts"] > 0, timing == "on")

    def test_the_chosen_pstate_and_an_odd_size_are_used(self) -> None:
        result = self.run_script(
            radv(), submits(1), settings={"submit": 0, "pstate": "min_mclk", "buffer_size": 70000}
        )
        self.assertEqual(result.vgpu.pstates, [3, 0])
        self.assertEqual(buffer_sizes(result), [18 * 4096])

    def test_a_gibibyte_for_each_of_four_engines_is_lowered_with_a_message(self) -> None:
        result = self.run_script(
            radv(25, "polaris10"), submits(1), settings={"submit": 0, "buffer_size": "1G"}
        )
        self.assertEqual(buffer_sizes(result), [504 * MIB])
        self.assertRegex(result.messages[0], "lowered to 504M.* 2 GiB")
        self.assertEqual(len(RgpFile(*result.files()).traces), 4)

    def test_another_owners_profiling_level_will_do(self) -> None:
        result = self.run_script(
            radv(),
            submits(1),
            settings={"submit": 0, "pstate": "standard"},
            vgpu={"pstate": "held"},
        )
        self.assertEqual(names(result), ["submit0.rgp"])
        self.assertIn("peak clocks that another owner had set", result.messages[0])
        self.assertEqual(result.vgpu.pstates, [])


class Overflow(TraceCase):
    def retry(self, chip: str, **settings: object) -> Result:
        """Captures frames of about 80K an engine until one fits."""
        process = self.launch(
            radv(25, chip),
            script(f"repeat {DISPATCH} boundary submit wait sleep=2 done"),
            settings={"frame": 2, "buffer_size": "48K", **settings},
            vgpu={"work_bytes": "80K"},
        )
        process.wait_until(lambda: any(text.startswith("wrote") for text in process.messages))
        process.close()
        self.assertEqual(process.complaints, [])

        (name,) = names(process)
        frame = int(name.removeprefix("frame").removesuffix(".rgp"))
        self.assertGreater(frame, 2)
        self.assertIn(f"(frame {frame};", process.messages[-1])
        self.assertEqual(process.vgpu.pstates, [PEAK, 0] * len(buffer_sizes(process)))
        return process

    def test_the_buffer_grows_by_half_until_the_frame_fits(self) -> None:
        for chip in "navi21", "navi31":
            with self.subTest(chip=chip):
                self.assertEqual(buffer_sizes(self.retry(chip)), [48 << 10, 72 << 10, 108 << 10])

    def test_gfx9_grows_from_the_size_that_it_needed(self) -> None:
        result = self.retry("vega10", grow=200)
        needed = max(record["produced"] for record in result.vgpu.of("trace")[:4])
        self.assertEqual(buffer_sizes(result), [48 << 10, -(-2 * needed // 4096) * 4096])

    def test_growth_stops_where_the_file_would_reach_2_gib(self) -> None:
        process = self.launch(
            radv(25, "vega10"),
            script(f"repeat {DISPATCH} boundary submit wait sleep=2 done"),
            settings={"frame": 2},
            vgpu={"lost_bytes": "400M"},
        )
        process.wait_until(lambda: any(text.startswith("wrote") for text in process.messages))
        process.close()
        self.assertEqual(buffer_sizes(process), [32 * MIB, 504 * MIB])
        (name,) = names(process)
        self.assertRegex(name, r"frame\d+_truncated.rgp")
        self.assertRegex(process.messages[-1], "reach 2 GiB: next time pass --buffer-size 504M")

    def test_work_that_will_not_recur_keeps_its_cut_trace(self) -> None:
        for gpu in radv(22, "stoney"), radv(26, "gfx1201"):
            with self.subTest(gpu=str(gpu)):
                result = self.run_script(
                    gpu,
                    submits(3),
                    settings={"submit": 1, "buffer_size": "32K"},
                    vgpu={"work_bytes": "40K"},
                )
                self.assertEqual(names(result), ["submit1_truncated.rgp"])
                self.assertRegex(result.messages[0], r"pass --buffer-size \d+K next time")
                for trace in RgpFile(*result.files()).traces:
                    self.assertIn(len(trace.data), (32768 - 32, 32768))
                self.assert_gpu_given_back(result, captures=1)


class Ordering(TraceCase):
    def test_back_to_back_frames_each_get_their_own_work(self) -> None:
        words = " ".join(
            f"cb={count} begin pass bind draw*{count} endpass end boundary submit"
            for count in range(1, 6)
        )
        result = self.run_script(
            radv(), words + " wait", settings={"frame": "1,2,3"}, vgpu={"latency_us": 20000}
        )
        self.assertEqual(names(result), ["frame1.rgp", "frame2.rgp", "frame3.rgp"])
        for message, draws in zip(result.messages, (2, 3, 4), strict=True):
            self.assertIn(f"; {draws} events", message)
        self.assert_gpu_given_back(result)

    def test_captures_that_outrun_the_writer_do_not_pile_up_in_memory(self) -> None:
        result = self.run_script(
            radv(),
            "begin=simultaneous compute dispatch end submit*8 wait",
            settings={"submit": "0,1,2,3,4,5,6,7", "buffer_size": "32M"},
            vgpu={"latency_us": 20000},
        )
        self.assertEqual(len(result.files()), 8)
        live, most = set(), 0
        for record in result.vgpu.of("buffer", "free"):
            if record.get("size") == 3 * 32 * MIB:
                live.add(record["number"])
            else:
                live.discard(record["number"])
            most = max(most, len(live))
        self.assertIn(most, (1, 2, 3))

    def test_slow_and_fast_rings_stay_on_their_side_of_start_and_stop(self) -> None:
        # Submits 1 and 2 are captured. Unordered, 0 would run late, 2 too late and 3 too early.
        words = (
            f"queue=compute cb=0 {DISPATCH} cb=2 {DISPATCH} "
            f"queue=graphics cb=1 {DISPATCH} cb=3 {DISPATCH} "
            "queue=compute submit=0 queue=graphics submit=1 queue=compute submit=2 "
            "queue=graphics submit=3 wait queue=compute wait"
        )
        for release in RELEASES:
            with self.subTest(release=release):
                result = self.run_script(
                    radv(release),
                    words,
                    settings={"submit": "1-2"},
                    vgpu={"log_work": 1, "compute_latency_us": 30000},
                )
                self.assertEqual(sorted(traced_work(result)), [GRAPHICS_RING, 1])
                self.assertIn("; 2 events", result.messages[0])

    def test_a_fast_ring_waits_for_a_start_and_a_stop_on_a_slow_one(self) -> None:
        words = (
            f"cb=1 {DISPATCH} cb=2 {DISPATCH} queue=compute cb=0 {DISPATCH} submit "
            "queue=graphics submit=1 submit=2 wait queue=compute wait"
        )
        result = self.run_script(
            radv(),
            words,
            settings={"submit": "0-1"},
            vgpu={"log_work": 1, "compute_latency_us": 30000},
        )
        self.assertEqual(sorted(traced_work(result)), [GRAPHICS_RING, 1])
        jobs = [job for job in result.vgpu.of("job") if job["ring"] == GRAPHICS_RING]
        self.assertEqual(jobs[-1]["traced"], 0)

    def test_work_held_back_by_a_semaphore_is_still_captured(self) -> None:
        # The driver submits the first from a thread, long after the capture's last call.
        words = (
            f"queue=compute cb=0 {DISPATCH} await=1 submit queue=graphics cb=1 {DISPATCH} submit "
            f"cb=2 {DISPATCH} submit hostsignal=1 wait queue=compute wait"
        )
        for release in RELEASES:
            with self.subTest(release=release):
                result = self.run_script(
                    radv(release), words, settings={"submit": "0-1"}, vgpu={"log_work": 1}
                )
                self.assertEqual(sorted(traced_work(result)), [GRAPHICS_RING, GRAPHICS_RING, 1])
                self.assertIn("with 1 later job", result.messages[0])
                self.assert_gpu_given_back(result, captures=1)

    def test_a_capture_may_begin_and_end_on_a_queue_that_takes_no_sentinel(self) -> None:
        other = f"queue=0,family,1 {COPY} submit wait"
        for flags in TRANSFER_QUEUE, TRANSFER_QUEUE | VIDEO_DECODE_QUEUE:
            with self.subTest(flags=flags):
                result = self.run_script(
                    radv(),
                    f"{other} queue=graphics {submits(1)} {other} queue=graphics {submits(1)}",
                    settings={"submit": "0-2", "counters": "off"},
                    vgpu={"log_work": 1},
                    env=second_family_as(flags),
                )
                self.assertEqual(names(result), ["submit0.rgp"])
                self.assertEqual(traced_work(result).count(GRAPHICS_RING), 1)
                self.assertEqual({r["ring"] for r in result.vgpu.of("write")}, {GRAPHICS_RING})
                # The queue's two jobs and no sentinel, then the copy out of VRAM.
                jobs = [job for job in result.vgpu.of("job") if job["ring"] != GRAPHICS_RING]
                self.assertEqual([job["traced"] for job in jobs], [1, 1, 0])
                self.assert_gpu_given_back(result, captures=1)

    def test_a_driver_that_always_submits_from_a_thread(self) -> None:
        result = self.run_script(
            radv(),
            f"repeat=5 cb=i {DISPATCH} done repeat=5 submit=i done wait",
            settings={"submit": "1-2"},
            vgpu={"log_work": 1, "interrupt": 1},
            env={"MESA_VK_ENABLE_SUBMIT_THREAD": 1},
        )
        self.assertEqual(len(traced_work(result)), 2)
        self.assertIn("; 2 events", result.messages[0])

    def test_a_second_device_is_refused_while_the_first_is_traced(self) -> None:
        result = self.run_script(
            radv(),
            f"{submits(1)} device {submits(2)} done {submits(1)}",
            settings={"submit": "0-1"},
        )
        self.assertEqual(names(result), ["submit0.rgp"])
        self.assertIn("another device of this program is being traced", result.messages[0])
        self.assertIn("; 2 events", result.messages[1])
        self.assert_gpu_given_back(result, captures=1)


class Lifetime(TraceCase):
    def test_exit_in_the_middle_leaves_a_whole_file(self) -> None:
        for release, queue in zip(RELEASES, ("graphics", "compute", "graphics")):
            with self.subTest(release=release, queue=queue):
                result = self.run_script(
                    radv(release),
                    f"queue={queue} {DISPATCH} submit exit",
                    settings={"submit": "0-5"},
                    vgpu={"latency_us": 20000, "log_work": 1},
                )
                self.assertEqual(len(traced_work(result)), 1)
                self.assertEqual(len(RgpFile(*result.files()).traces), 3)
                self.assert_gpu_given_back(result, captures=1)

    def test_a_forked_child_leaves_the_capture_alone(self) -> None:
        result = self.run_script(
            radv(), f"{submits(1)} fork {submits(1)}", settings={"submit": "0-1"}
        )
        self.assertEqual(names(result), ["submit0.rgp"])
        self.assertIn("; 2 events", result.messages[0])
        self.assertEqual(result.vgpu.vmids, [True, False])

    def test_only_the_anchors_and_a_twin_are_held_before_and_after_a_capture(self) -> None:
        command = script(f"{submits(2)} say=before read {submits(2)} say=after read")
        moments: dict[str, list[int]] = {"before": [], "after": [PEAK, 0]}
        for release in RELEASES:
            with self.subTest(release=release):
                plain = self.launch(radv(release), command, layer=False)
                layered = self.launch(radv(release), command, settings={"submit": 2})
                for moment, levels in moments.items():
                    plain.wait_until(lambda: moment in plain.stdout)
                    layered.wait_until(lambda: moment in layered.stdout)
                    layered.wait_until(lambda: len(layered.messages) == len(levels) // 2)
                    self.assertEqual(layered.vgpu.pstates, levels)
                    self.assertEqual(len(layered.vgpu.vmids), len(levels))
                    # The anchors' buffer, and the twin's commands and uploads.
                    self.assertEqual(
                        len(layered.vgpu.live_buffers), len(plain.vgpu.live_buffers) + 3
                    )
                    press_enter(plain)
                    press_enter(layered)
                left = [len(process.finish().vgpu.live_buffers) for process in (plain, layered)]
                self.assertEqual(left[0], left[1])
