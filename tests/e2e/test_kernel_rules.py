# SPDX-License-Identifier: MIT
"""Rules of the kernel and the hardware that the virtual GPU applies only when asked, since RADV's
own capture breaks some of them. A broken rule fails the run."""

import signal
import time

from harness import radv
from rgp_file import RgpFile
from trace_case import DISPATCH, TraceCase, names, press_enter, script, submits, traced_work
from vgpu_log import PEAK

MIB = 1 << 20
VRAM = 0x4  # AMDGPU_GEM_DOMAIN_VRAM


class Hardware(TraceCase):
    def test_a_compute_ring_may_move_between_hardware_queues(self) -> None:
        result = self.run_script(
            radv(),
            f"queue=compute {submits(3)}",
            settings={"submit": "0-2"},
            vgpu={"moving_queues": 1, "log_work": 1},
        )
        self.assertEqual((names(result), len(traced_work(result))), (["submit0.rgp"], 3))

    def test_a_stop_at_exit_waits_for_the_last_tokens(self) -> None:
        result = self.run_script(
            radv(25, "navi31"),
            f"{DISPATCH} submit exit",
            settings={"submit": "all"},
            vgpu={"slow_finish": 1},
        )
        self.assertEqual(names(result), ["submit0.rgp"])

    def test_the_copy_out_of_vram_is_awaited(self) -> None:
        result = self.run_script(radv(), submits(1), settings={"submit": 0}, vgpu={"slow_dma": 1})
        self.assertEqual(names(result), ["submit0.rgp"])

    def test_a_large_trace_leaves_vram_in_several_short_jobs(self) -> None:
        result = self.run_script(
            radv(),
            submits(1),
            settings={"submit": 0},
            vgpu={"pad_bytes": "25M", "max_copy_bytes": "64M", "work_bytes": "4K"},
        )
        traces = RgpFile(*result.files()).traces
        self.assertEqual([len(trace.data) // MIB for trace in traces], [25] * 3)
        self.assertTrue(all(any(trace.data[:64]) and trace.data[-1] == 0 for trace in traces))

    def test_a_stray_write_of_the_trace_could_only_fault(self) -> None:
        for gpu in radv(22, "polaris10"), radv(25, "vangogh"), radv(26, "gfx1201"):
            with self.subTest(str(gpu)):
                others = self.run_script(gpu, submits(1), layer=False).vgpu.of("map")
                traces = self.run_script(gpu, submits(1), settings={"submit": 0}).vgpu.of("trace")
                nearest = min(abs(a["address"] - b["address"]) for a in others for b in traces)
                self.assertGreater(nearest, 16 << 30)

    def test_anchors_are_written_to_vram(self) -> None:
        def in_vram(layer: bool) -> int:
            log = self.run_script(radv(), "say=created", layer=layer).vgpu
            return sum(record["domains"] & VRAM > 0 for record in log.of("buffer"))

        self.assertEqual(in_vram(layer=True), in_vram(layer=False) + 1)

    def test_isolation_does_no_harm_on_a_newer_kernel(self) -> None:
        setting = self.temporary_folder() / "enforce_isolation"
        setting.write_text("1\n")
        vgpu = {"isolation": setting, "drm_minor": 64}
        result = self.run_script(radv(), submits(1), settings={"submit": 0}, vgpu=vgpu)
        self.assertEqual(names(result), ["submit0.rgp"])


class RuntimeSuspend(TraceCase):
    def test_a_trace_keeps_an_idle_gpu_awake(self) -> None:
        result = self.run_script(
            radv(),
            f"{submits(1)} sleep=3500 {submits(1)}",
            settings={"submit": "0-1"},
            vgpu={"suspend_ms": 3000},
        )
        self.assertEqual((names(result), result.vgpu.of("suspend")), (["submit0.rgp"], []))

    def test_a_trace_that_was_lost_in_a_pause_does_not_hang_the_gpu(self) -> None:
        process = self.launch(
            radv(25, "navi31"),
            script(f"{submits(1)} say=tracing read {submits(1)}"),
            settings={"submit": "0-1"},
            vgpu={"suspend_ms": 3000},
        )
        process.wait_until(lambda: "tracing" in process.stdout)
        process.popen.send_signal(signal.SIGSTOP)
        time.sleep(4.2)
        process.popen.send_signal(signal.SIGCONT)
        press_enter(process)
        result = process.finish()
        self.assertEqual(names(result), [])
        self.assertIn("the GPU powered down and lost the trace", result.messages[0])
        self.assert_gpu_given_back(result, captures=1)


class UserLevel(TraceCase):
    def capture(self, level: str, mode: str = "sqtt", read_only: bool = False) -> tuple[str, str]:
        """The level after a capture, and the capture's message."""
        file = self.temporary_folder() / "level"
        file.write_text(level + "\n")
        result = self.run_script(
            radv(),
            submits(1),
            settings={"submit": 0, "mode": mode, "pstate": "peak"},
            vgpu={"level_file": file, "level_is_read_only": int(read_only)},
        )
        self.assertEqual(result.vgpu.pstates, [PEAK, 0])
        return file.read_text().strip(), result.messages[0]

    def test_it_is_restored_where_we_may(self) -> None:
        for before in "auto", "high", "manual":
            with self.subTest(before):
                after, message = self.capture(before)
                self.assertEqual(after, before)
                self.assertEqual("performance level" in message, before == "manual")

    def test_otherwise_the_result_gives_the_command(self) -> None:
        for mode in "sqtt", "timing":
            with self.subTest(mode):
                after, message = self.capture("manual", mode, read_only=True)
                self.assertEqual(after, "auto")
                self.assertRegex(message, r"now auto: `echo manual \| sudo tee /sys/\S+_level`")

    def test_a_capture_that_fails_gives_it_too(self) -> None:
        file = self.temporary_folder() / "level"
        file.write_text("high\n")
        vgpu = {"level_file": file, "level_is_read_only": 1, "write_error": 1}
        result = self.run_script(radv(), submits(1), settings={"submit": 0}, vgpu=vgpu)
        self.assertIn("`echo high | sudo tee", result.messages[0])
        self.assertIn("no capture", result.messages[1])
