# SPDX-License-Identifier: MIT
"""Each fault gives one clear message and no file, gives the GPU back, and lets the program run."""

import errno
import json
import subprocess
from collections.abc import Mapping

import drivers
from harness import RELEASES, Gpu, Result, radv
from trace_case import DISPATCH, READBACK_BUFFER, SHARED_BUFFER, TRANSFER_QUEUE, TraceCase
from trace_case import names, press_enter, script, second_family_as, submits

RUN = f"{submits(3)} say=alive"
SHARED_DISPATCH = "begin=simultaneous compute dispatch end"
OUR_BUFFERS = SHARED_BUFFER, READBACK_BUFFER
PLACEMENT = 0x6  # The flags for a buffer that is not mapped, and for one that is write-combined.


class FaultCase(TraceCase):
    def assert_refused(self, result: Result, reason: str) -> None:
        self.assertEqual(len(result.messages), 1, result.messages)
        self.assertRegex(result.messages[0], reason)
        self.assertEqual(names(result), [])
        self.assert_gpu_given_back(result)

    def check(self, gpu: Gpu, vgpu: Mapping[str, object], reason: str, **env: object) -> Result:
        result = self.run_script(gpu, RUN, settings={"submit": 1}, vgpu=vgpu, env=env)
        self.assert_refused(result, reason)
        self.assertIn("alive", result.stdout)
        return result


class Refusals(FaultCase):
    def test_an_old_gpu(self) -> None:
        self.check(radv(25, "bonaire"), {"execute": 0}, "older than GFX8")

    def test_an_old_kernel(self) -> None:
        self.check(radv(22), {"drm_minor": 44}, "version 3.44.*Linux 5.18")

    def test_a_gpu_that_only_the_driver_knows(self) -> None:
        self.check(radv(), {"revision": 0x60}, r"not know the GPU \(family 143, revision 96\)")

    def test_process_isolation(self) -> None:
        setting = self.temporary_folder() / "enforce_isolation"
        setting.write_text("1\n")
        self.check(radv(), {"isolation": setting}, "isolation is on.*enforce_isolation=0")
        setting.write_text("0\n")
        result = self.run_script(radv(), RUN, settings={"submit": 1}, vgpu={"isolation": setting})
        self.assertEqual(names(result), ["submit1.rgp"])

    def test_performance_queries(self) -> None:
        words = f"--extension=VK_KHR_performance_query {RUN}"
        result = self.run_script(radv(), words, settings={"submit": 1})
        self.assert_refused(result, "enables performance queries")

    def test_a_transfer_queue_where_the_vmid_would_break_it(self) -> None:
        self.check(radv(25, "navi10"), {}, "NAVI10.*transfer", **second_family_as(TRANSFER_QUEUE))

    def check_driver_copy(self, name: str, libdrm: str, reason: str) -> None:
        """Runs a copy of RADV that is called `name`, and loads libdrm_amdgpu as `libdrm`."""
        folder, libraries = self.temporary_folder(), drivers.tree("radv-25") / drivers.LIBRARIES
        shared = "libdrm_amdgpu.so.1"
        for old, new in ("libvulkan_radeon.so", name), (shared, libdrm):
            code = (libraries / old).read_bytes()
            (folder / new).write_bytes(code.replace(shared.encode(), libdrm.encode()))
        driver = {"library_path": str(folder / name), "api_version": "1.3.0"}
        manifest = folder / "driver.json"
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
        paths = f"{folder}:{libraries}"
        self.check(radv(25), {}, reason, VK_ICD_FILENAMES=manifest, LD_LIBRARY_PATH=paths)

    def test_a_driver_with_a_libdrm_of_its_own(self) -> None:
        self.check_driver_copy("libvulkan_radeon.so", "libdrm_privat.so.1", "a libdrm of its own")

    def test_a_driver_whose_ioctls_are_not_seen(self) -> None:
        self.check_driver_copy("libother.so", "libdrm_amdgpu.so.1", "virtio.*libvulkan_radeon")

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
            if record["type"] == "buffer" and record["flags"] & ~PLACEMENT in OUR_BUFFERS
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
        self.assertIn("memory and VMID stay held", result.messages[0])
        self.assertIn("its trace could not be stopped", result.messages[1])  # By the guardian.
        log = result.vgpu
        trace_buffer = max(log.of("buffer"), key=lambda buffer: int(buffer["size"]))
        self.assertIn(trace_buffer, log.live_buffers)
        log.records = log.records[: log.records.index(log.of("takeover")[0])]
        self.assertEqual((log.pstates[-1], log.vmids), (0, [True]))

    def test_a_refused_copy_runs_as_the_driver_wrote_it(self) -> None:
        result = self.run_script(
            radv(), RUN, settings={"submit": 1}, vgpu={"fail_submit": "traced", "log_work": 1}
        )
        self.assertEqual(len(result.vgpu.of("work")), 1)
        self.assertRegex(result.messages[0], "; 0 events.*1 of its jobs without markers")

    def test_a_job_that_radv_sends_until_there_is_memory_is_copied_once(self) -> None:
        fault = {"fail_submit": "traced", "submit_failures": 20, "submit_errno": errno.ENOMEM}
        result = self.run_script(radv(), RUN, settings={"submit": 1}, vgpu=fault)
        self.assertRegex(result.messages[0], "; 0 events.*1 of its jobs without markers")
        (context,) = result.files("*.jsonl")
        self.assertEqual(context.read_text().count('"hold"'), 1)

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

    def test_a_trace_that_outlives_a_hung_job_is_switched_off(self) -> None:
        # The stop is queued behind the hang, or sent after it, or followed by another start.
        for captured, count in ("0", 1), ("0-1", 1), ("0,1-2", 2):
            with self.subTest(captured=captured):
                result = self.run_on(
                    radv(),
                    script(f"{SHARED_DISPATCH} submit*{count} sleep=100 exit"),
                    status=None,
                    settings={"submit": captured},
                    vgpu={"lose_device": "traced", "soft_recovery": 1, "latency_us": 30000},
                )
                self.assert_refused(result, "the device was lost")

    def test_a_device_made_after_a_reset_is_traced(self) -> None:
        # The first device keeps the layer's context, which has run a copy and is lost too.
        words = f"{submits(1)} read {DISPATCH} submit read device {submits(1)} done exit"
        log = self.run_script(radv(), submits(1), settings={"submit": 0}).vgpu
        process = self.launch(
            radv(),
            script(words),
            settings={"submit": 0},
            vgpu={"lose_device": len(log.of("submit")) + 1},
        )
        process.wait_until(lambda: process.messages)
        press_enter(process)
        process.wait_until(lambda: process.vgpu.of("reset"))
        press_enter(process)
        result = process.finish()
        self.assertEqual(len(result.files()), 2, result.messages)

    def test_a_stop_that_reports_nothing(self) -> None:
        # On GFX11, a write pointer of 0 would stand for a length.
        self.check(radv(25, "navi31"), {"execute": 0}, "the GPU wrote no trace")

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
