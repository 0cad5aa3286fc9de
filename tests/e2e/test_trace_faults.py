# SPDX-License-Identifier: MIT
"""Each fault gives one clear message and no file, gives the GPU back, and lets the program run."""

import errno
import subprocess
from collections.abc import Mapping

from harness import RELEASES, Gpu, Result, radv
from trace_case import DISPATCH, TraceCase, names, press_enter, script, submits

RUN = f"{submits(3)} say=alive"
ALWAYS_VALID = 1 << 6  # A flag of the layer's buffers.


class FaultCase(TraceCase):
    def assert_refused(self, result: Result, reason: str) -> None:
        self.assertEqual(len(result.messages), 1, result.messages)
        self.assertRegex(result.messages[0], reason)
        self.assertEqual(names(result), [])
        self.assert_gpu_given_back(result)

    def check(self, gpu: Gpu, vgpu: Mapping[str, object], reason: str) -> Result:
        result = self.run_script(gpu, RUN, settings={"submit": 1}, vgpu=vgpu)
        self.assert_refused(result, reason)
        self.assertIn("alive", result.stdout)
        return result


class Refusals(FaultCase):
    def test_an_old_gpu(self) -> None:
        self.check(radv(25, "bonaire"), {"execute": 0}, "older than GFX8")

    def test_an_old_kernel(self) -> None:
        self.check(radv(22), {"drm_minor": 44}, "version 3.44.*Linux 5.18")

    def test_radvs_own_capture(self) -> None:
        for release, variable in zip(RELEASES, ("RADV_THREAD_TRACE", *["MESA_VK_TRACE"] * 2)):
            with self.subTest(release=release):
                result = self.run_script(
                    radv(release), RUN, settings={"submit": 1}, radv_capture=100
                )
                (message,) = result.messages
                self.assertRegex(message, f"RADV's own capture is on.*unset {variable}")
                self.assertEqual((names(result), result.vgpu.of("trace")), ([], []))

    def test_no_profiling_level(self) -> None:
        causes = {
            "busy": "another program controls them",
            "ineffective": "changed nothing",
            "refused": "Invalid argument",
        }
        for release, (fault, cause) in zip(RELEASES, causes.items()):
            with self.subTest(fault=fault):
                result = self.check(radv(release), {"pstate": fault}, f"{cause}.*profile_peak")
                self.assertEqual(result.vgpu.of("write"), [])

    def test_another_process_being_traced(self) -> None:
        one_gpu = {"node_lock": self.temporary_folder() / "node"}
        first = self.launch(
            radv(),
            script(f"{submits(1)} say=tracing read {submits(1)} read"),
            settings={"submit": "0-1"},
            vgpu=one_gpu,
        )
        first.wait_until(lambda: "tracing" in first.stdout)
        self.check(radv(), one_gpu, "another process is being traced")

        press_enter(first)
        first.wait_until(lambda: first.messages)
        second = self.run_script(radv(), RUN, settings={"submit": 1}, vgpu=one_gpu)
        self.assertEqual((names(first), names(second)), (["submit0.rgp"], ["submit1.rgp"]))

    def test_no_vmid(self) -> None:
        result = self.check(radv(), {"fail_vmid": 1}, "no VMID")
        self.assertEqual((result.vgpu.of("write"), result.vgpu.pstates), ([], []))


class Allocations(FaultCase):
    def test_no_memory_for_the_trace(self) -> None:
        for gpu, memory in (radv(22), "VRAM"), (radv(26, "phoenix"), "system memory"):
            with self.subTest(gpu=str(gpu)):
                self.check(gpu, {"fail_alloc_bytes": "32M"}, f"{memory}.*smaller --buffer-size")

    def test_each_allocation_of_a_capture_may_fail(self) -> None:
        # Only the layer's: RADV crashes when it gets no memory for a command buffer.
        gpu, words = radv(), submits(2)
        log = self.run_script(gpu, words, settings={"submit": 1}).vgpu
        numbers = [
            record["number"]
            for record in log.records[log.records.index(log.of("vmid")[0]) :]
            if record["type"] == "buffer" and record["flags"] & ALWAYS_VALID
        ]
        self.assertGreater(len(numbers), 5)

        for number in numbers:
            with self.subTest(buffer=number):
                result = self.run_script(
                    gpu, words, settings={"submit": 1}, vgpu={"fail_alloc": number}
                )
                (message,) = result.messages
                if message.startswith("wrote"):
                    self.assertEqual(names(result), ["submit1.rgp"])
                else:
                    self.assert_refused(result, "no capture: cannot allocate")
                self.assert_gpu_given_back(result)
                self.assertEqual(len(result.vgpu.live_buffers), len(log.live_buffers))


class Submissions(FaultCase):
    def test_a_start_or_stop_that_the_drivers_job_cannot_carry_goes_alone(self) -> None:
        for release, which in (22, "start"), (26, "stop"):
            with self.subTest(which=which):
                result = self.run_script(
                    radv(release), RUN, settings={"submit": 1}, vgpu={"fail_submit": which}
                )
                self.assertEqual(len(result.vgpu.of("failed_submit")), 1)
                self.assertEqual(names(result), ["submit1.rgp"])
                self.assert_gpu_given_back(result, captures=1)

    def test_a_refused_start(self) -> None:
        for release in RELEASES:
            with self.subTest(release=release):
                fault = {"fail_submit": "start", "submit_failures": 99}
                self.check(radv(release), fault, r"refused the trace's start \(Invalid argument")

    def test_a_refused_stop_still_switches_the_trace_off(self) -> None:
        fault = {"fail_submit": "stop", "submit_failures": 3, "submit_errno": errno.ENOMEM}
        self.check(radv(), fault, r"refused the trace's stop \(Cannot allocate memory\);")

    def test_a_trace_that_cannot_be_stopped_keeps_what_it_writes_through(self) -> None:
        fault = {"fail_submit": "stop", "submit_failures": 99}
        result = self.launch(radv(), script(RUN), settings={"submit": 1}, vgpu=fault)
        result.finish(clean=False)
        (message,) = result.messages
        self.assertIn("memory and VMID stay held", message)
        self.assertEqual((result.vgpu.pstates[-1], result.vgpu.vmids), (0, [True]))
        self.assertIn(3 * (32 << 20), [buffer["size"] for buffer in result.vgpu.live_buffers])

    def test_a_refused_copy_runs_as_the_driver_wrote_it(self) -> None:
        result = self.run_script(
            radv(), RUN, settings={"submit": 1}, vgpu={"fail_submit": "traced", "log_work": 1}
        )
        self.assertEqual(len(result.vgpu.of("work")), 1)
        self.assertIn("1 of its jobs without markers", result.messages[0])

    def test_a_lost_device(self) -> None:
        for release, which in zip(RELEASES, ("start", "traced", "stop")):
            with self.subTest(release=release, which=which):
                result = self.run_on(
                    radv(release),
                    script(RUN),
                    status=None,
                    settings={"submit": 1},
                    vgpu={"lose_device": which},
                )
                self.assertIn(result.returncode, (0, 1), "the program may only end by itself")
                self.assert_refused(result, "the device was lost")

    def test_a_stop_after_the_reset_does_not_hang_the_gpu_again(self) -> None:
        result = self.run_script(
            radv(),
            f"{DISPATCH} submit sleep=300 exit",
            settings={"submit": "0-1"},
            vgpu={"lose_device": "traced"},
        )
        self.assert_refused(result, "the device was lost")
        self.assertEqual(len(result.vgpu.of("reset")), 1)

    def test_an_engine_that_could_not_write(self) -> None:
        self.check(radv(), {"write_error": 1}, "engine 0 could not write")


class Output(FaultCase):
    def test_a_folder_that_cannot_be_made(self) -> None:
        blocker = self.temporary_folder() / "file"
        blocker.touch()
        result = self.run_script(radv(), RUN, settings={"submit": 1, "output": blocker / "below"})
        self.assert_refused(result, "below.*--output")
        self.assertEqual(result.vgpu.pstates, [])

    def test_a_folder_that_goes_away_during_the_capture(self) -> None:
        folder = self.temporary_folder() / "captures"
        result = self.run_script(
            radv(),
            f"{submits(1)} shell=rmdir~{folder};touch~{folder} {RUN}",
            settings={"submit": "0-1", "output": folder},
        )
        self.assert_refused(result, "captures.*--output")
        self.assertIn("alive", result.stdout)

    def test_a_full_folder(self) -> None:
        folder = self.temporary_folder()
        mount = 'mount -t tmpfs -o size=1M none "$0" && "$@" && ls -A "$0"'
        wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(folder)]
        if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode:
            self.skipTest("this system gives no mount namespace")
        result = self.run_script(
            radv(),
            RUN,
            wrapper=wrapper,
            layer=True,
            settings={"submit": 1, "output": folder},
            vgpu={"pad_bytes": "1M"},
        )
        self.assert_refused(result, "No space left.*--output")
        self.assertEqual(result.stdout, "alive\n")
