# SPDX-License-Identifier: MIT
"""`sqtt-capture doctor`: each fault is found and has its cure."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path
from typing import Unpack

import harness
from harness import BUILD, LAVAPIPE, TOOL, Gpu, Options, radv
from trace_case import TRANSFER_QUEUE, second_family_as

# The virtual GPU runs no shaders. With these it gives the self-test's draw and copy about the waves
# and the traffic that they have on a real one.
LIFELIKE: dict[str, object] = {"real_time": 1, "pixel_waves": 260, "traffic_bytes": 256}
NAVI10 = 1  # Its revision.
ARCHIVE = "sqtt-capture-self-test"


def members(archive: Path) -> dict[str, bytes]:
    """Also checks that nothing says who made it."""
    contents = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            assert (member.uid, member.uname, member.mtime) == (0, "", 0)
            file = tar.extractfile(member)
            assert file
            contents[member.name.removeprefix(f"{ARCHIVE}/")] = file.read()
    return contents


def steps_run(report: str) -> list[str]:
    return re.findall(r"^step +(\w+) (?!.*skipped)", report, re.MULTILINE)


class DoctorCase(harness.Case):
    def doctor(
        self,
        gpu: Gpu,
        *words: str,
        status: int | None,
        tool: Path = TOOL,
        **options: Unpack[Options],
    ) -> harness.Result:
        """`status` is None where the run is expected to fail and to upset the virtual GPU."""
        process = self.start(gpu, *words, tool=tool, **options)
        result = process.finish(1 if status is None else status, clean=False)
        self.assertEqual(bool(result.complaints), status is None, result.complaints)
        return result

    def start(
        self, gpu: Gpu, *words: str, tool: Path = TOOL, **options: Unpack[Options]
    ) -> harness.Process:
        options["layer"] = False
        options["vgpu"] = LIFELIKE | dict(options.get("vgpu", {}))
        options["env"] = {"XDG_DATA_DIRS": "/usr/share", "TMPDIR": self.temporary} | dict(
            options.get("env", {})
        )
        return self.launch(gpu, [tool, "doctor", *words], **options)

    def setUp(self) -> None:
        self.temporary = self.temporary_folder()

    def assert_failure(self, result: harness.Result, pattern: str) -> None:
        failures = re.findall(r"^FAILED +(.*)", result.stdout, re.MULTILINE)
        self.assertRegex(failures[0], pattern, result.stdout)


class SetUp(DoctorCase):
    def test_a_sound_machine_passes_and_is_left_as_it_was(self) -> None:
        result = self.doctor(radv(25, "navi21"), status=0)
        self.assertEqual(
            " ".join(re.findall(r"^ok +(\w+)", result.stdout, re.MULTILINE)),
            "manifest manifest library output access chip kernel clocks loader driver layer",
        )
        self.assertRegex(result.stdout, r"NAVI21, GFX10.3, .* 3 of 4 shader engines")
        self.assertEqual((result.vgpu.pstates[-1], result.vgpu.vmids[-1]), (0, False))
        self.assertEqual(result.files() + list(self.temporary.iterdir()), [])

    def test_faults_of_the_gpu(self) -> None:
        cases: list[tuple[Gpu, Options, str]] = [
            (radv(25, "bonaire"), {}, "chip .*GFX8"),
            (radv(), {"vgpu": {"drm_minor": 44}}, "kernel .*Linux 5.18"),
            (radv(), {"vgpu": {"pstate": "ineffective"}}, "clocks .*write profile_peak"),
            (radv(), {"vgpu": {"fail_vmid": 1}}, "kernel .*VMID.*close any other"),
            (radv(), {"radv_capture": 5}, "driver .*MESA_VK_TRACE"),
        ]
        for gpu, options, expected in cases:
            with self.subTest(expected):
                self.assert_failure(self.doctor(gpu, status=1, **options), expected)

    def test_faults_of_the_environment(self) -> None:
        for variable, value, expected in (
            ("SQTT_CAPTURE_DISABLE", "", "layer .*SQTT_CAPTURE_DISABLE is set.*unset"),
            ("SQTT_CAPTURE_FRAME", "ten", "settings .*SQTT_CAPTURE_FRAME .*100-102"),
            ("VK_ICD_FILENAMES", self.temporary / "none.json", "driver .*install the GPU's driver"),
        ):
            with self.subTest(variable):
                result = self.doctor(LAVAPIPE, status=1, env={variable: value})
                self.assert_failure(result, expected)

    def in_altered_system(self, change: str) -> harness.Command:
        """A wrapper that runs the shell command first, with mounts of its own."""
        if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
            self.skipTest("needs user namespaces")
        # The virtual GPU would answer the shell's own looks at /sys.
        script = 'LD_PRELOAD= sh -ec "$0" && exec "$@"'
        return ["unshare", "-rm", "sh", "-c", script, change]

    def test_a_missing_loader_is_named(self) -> None:
        hide = "mount --bind /dev/null /usr/lib/x86_64-linux-gnu/libvulkan.so.1"
        result = self.doctor(LAVAPIPE, status=1, wrapper=self.in_altered_system(hide))
        self.assert_failure(result, "loader .*install libvulkan1")

    def test_a_manual_clock_level_is_reported_and_left_alone(self) -> None:
        level = "/sys/bus/pci/devices/0000:04:00.0/power_dpm_force_performance_level"
        change = f"mount -t tmpfs none /sys/bus/pci; echo manual | install -D /dev/stdin {level}"
        result = self.doctor(radv(), status=0, wrapper=self.in_altered_system(change))
        self.assertRegex(result.stdout, f"warning +clocks .* write manual to {level}")
        self.assertEqual(result.vgpu.pstates, [])

    def test_faults_of_the_installation(self) -> None:
        prefix = self.temporary_folder()
        (prefix / "bin").mkdir()
        tool = Path(shutil.copy(TOOL, prefix / "bin"))
        self.assert_failure(self.doctor(LAVAPIPE, status=1, tool=tool), "move the whole installed")

        shutil.copytree(BUILD / "share", prefix / "share")
        self.assert_failure(self.doctor(LAVAPIPE, status=1, tool=tool), "library .*No such file")

        next(prefix.glob("share/vulkan/implicit_layer.d/*")).write_text('{"layer": {')
        self.assert_failure(self.doctor(LAVAPIPE, status=1, tool=tool), "manifest .*is damaged")


class SelfTest(DoctorCase):
    def steps(
        self, gpu: Gpu, steps: str, status: int | None = 0, **options: Unpack[Options]
    ) -> harness.Result:
        return self.doctor(gpu, "--self-test", f"--step={steps}", status=status, **options)

    def level_file(self, level: str) -> Path:
        path = self.temporary_folder() / "level"
        path.write_text(level)
        return path

    def test_every_step_passes_in_order_and_leaves_only_the_archive(self) -> None:
        level = self.level_file("high")
        result = self.doctor(
            radv(26, "navi33"),
            "--self-test",
            status=0,
            settings={"process": "game"},
            vgpu={"level_file": level, "killed": "vm", "moving_queues": 1, "slow_finish": 1},
        )
        self.assertEqual(
            " ".join(steps_run(result.stdout)),
            "dispatches draw radv loops loops clocks clocks clocks clocks compute counters "
            "defaults overflow stop interrupt kill",
        )
        for line in (
            r'markers +1 vkCmdDraw .*"self-test draw"',
            r'waves +(192|384) under "self-test large"',
            r"radv +both files have vkCmdDispatch on graphics, vkCmdDraw",
            r"loop +74 hits in 2 traced waves of size 32",
            r"loop +74 hits in 2 traced waves of size 64",
            r"clock +the file states (\d+) MHz, and the trace ran at",
            r"markers +8 vkCmdDispatch of 192x1x1",
            r"counters +Fetch size is \d\d\.\d MB",
            r"markers +1600 vkCmdDispatch",
            r"guardian +saved",
        ):
            self.assertRegex(result.stdout, f"(?m)^ok +{line}")
        self.assertEqual(result.stdout.count("level is high again"), 16)
        self.assertEqual((result.vgpu.pstates[-1], result.vgpu.vmids[-1]), (0, False))

        (archive,) = result.files()
        self.assertEqual((archive.name, list(self.temporary.iterdir())), (f"{ARCHIVE}.tar.gz", []))
        files = members(archive)
        self.assertEqual(
            " ".join(name[8:-4] for name in files if name.endswith(".rgp")),
            "dispatches draw radv loops loops compute counters overflow interrupt kill",
        )
        self.assertIn("The self-test passed", files["report.txt"].decode())

    def test_other_generations_and_releases(self) -> None:
        for gpu, steps, expected in (
            (radv(22, "vega10"), "radv,loops", "draw loops"),
            (radv(25, "navi21"), "Dispatches, radv,counters", "dispatches draw radv counters"),
            (radv(26, "gfx1201"), "loops,counters", "loops loops counters"),
        ):
            with self.subTest(str(gpu)):
                self.assertEqual(" ".join(steps_run(self.steps(gpu, steps).stdout)), expected)

    def test_it_says_what_it_cannot_check_on_gfx8(self) -> None:
        result = self.steps(radv(25, "polaris10"), "dispatches,loops")
        self.assertEqual(result.stdout.count("waves and markers are unchecked"), 1)

    def test_it_falls_back_to_timing_and_can_keep_its_files(self) -> None:
        result = self.doctor(LAVAPIPE, "--self-test", "--output=kept", status=0, validation=True)
        self.assertEqual(
            re.findall(r"ok +timing +1 (\w+) row", result.stdout),
            ["compute", "compute", "compute", "draw", "compute"],
        )
        self.assertEqual(len(result.files("kept/*.csv")), 2)
        self.assertIn("gpu0/02-draw.csv", members(*result.files("kept/*.tar.gz")))

    def test_a_transfer_queue_is_used_where_there_is_one(self) -> None:
        env = second_family_as(TRANSFER_QUEUE)
        self.assertEqual(steps_run(self.steps(radv(), "transfer", env=env).stdout), ["transfer"])
        result = self.steps(radv(), "transfer", 1, env=env, vgpu={"lose_device": "traced"})
        self.assert_failure(result, "VkResult -4|no file was written")

    def test_a_step_that_is_refused_a_trace_does_not_end_the_test(self) -> None:
        env = second_family_as(TRANSFER_QUEUE)
        result = self.steps(radv(25, "navi10"), "dispatches,transfer,stop", env=env)
        self.assertEqual(steps_run(result.stdout), ["dispatches", "transfer", "stop"])
        self.assertIn("it ran in timing mode", result.stdout)

    def test_each_check_fails_on_its_fault(self) -> None:
        stuck = {"level_file": self.level_file("manual"), "level_is_ignored": 1}
        cases: list[tuple[str, dict[str, object], str]] = [
            ("dispatches", {"waves_only": 1}, r"markers +0 vkCmdDispatch .*expected 1 of 1"),
            ("dispatches", {"write_error": 1}, "dispatches +no file was written"),
            ("dispatches", stuck, "level .*was manual and is now auto"),
            ("draw", {"pixel_waves": 200}, r'waves +2\d\d under "self-test draw"; expected 256'),
            ("radv", {"revision": NAVI10}, "radv +our file has .*GFXIP 0x7.*RADV's .*GFXIP 0x9"),
            ("loops", {"exact_steps": 100}, r"loop +\d+ hits .*expected 37 hits in each"),
            ("loops", {"work_bytes": 64}, "loop .* [1-9] waves unmatched"),
            ("clocks", {"real_time": 0}, "clock +the trace has no usable readings"),
            ("compute", {"untraced_ring": 3}, "waves +0 to .*expected"),
            ("counters", {"traffic_bytes": 512}, r"counters +Fetch size is 1\d\d\.\d MB"),
            ("counters", {"mute_counters": 1}, "counters +the file has no usable samples"),
            ("overflow", {"hides_overflow": 1}, "overflow +none was noticed"),
            ("stop", {"lose_device": "stop"}, "stop +it did not end"),
            ("kill", {"fail_submit": "stop", "submit_failures": 9}, "kill +no file was written"),
        ]
        for step, vgpu, expected in cases:
            with self.subTest(step=step, vgpu=vgpu):
                result = self.steps(radv(), step, None if step == "kill" else 1, vgpu=vgpu)
                self.assertRegex(result.stdout, f"(?m)^FAILED +{expected}")

    def test_what_spoils_no_capture_is_a_warning(self) -> None:
        unwritable = {"level_file": self.level_file("high"), "level_is_read_only": 1}
        cases: list[tuple[str, dict[str, object], str]] = [
            ("clocks", {"clock_percent": 70}, r"clock +the file states 1300 MHz, .* at 91\d MHz"),
            ("draw", {"pixel_waves": 600}, "waves .*while nothing else draws"),
            ("dispatches", unwritable, "level .*was high and is now auto; as root, write high"),
            ("overflow", {"pad_bytes": "300K"}, r"overflow +it took \d retries"),
        ]
        for step, vgpu, expected in cases:
            with self.subTest(step):
                result = self.steps(radv(25, "vangogh"), step, vgpu=vgpu)
                self.assertRegex(result.stdout, f"(?m)^warning +{expected}")

    def test_counters_that_the_ring_has_lost_are_unchecked(self) -> None:
        late_stop = {"timestamp_ns": 400_000_000, "idle_samples": 1}
        process = self.start(radv(), "--self-test", "--step=counters", vgpu=late_stop)
        self.assertRegex(process.finish(0).stdout, "warning +counters +the samples miss the copy")

    def test_a_trace_must_last_through_idle_time_where_the_gpu_can_sleep(self) -> None:
        vgpu = {"power_control": self.level_file("auto"), "real_time": 0}
        words = "--self-test", "--step=idle"
        # The layer wakes the GPU each second, which is too seldom for the second one.
        sound, sleepy = (
            self.start(radv(), *words, vgpu=vgpu | {"suspend_ms": ms}) for ms in (9000, 500)
        )
        self.assertRegex(sound.finish(0).stdout, r"ok +markers +2 vkCmdDispatch")
        self.assert_failure(sleepy.finish(1, clean=False), "idle +no file was written")

    def test_a_lost_device_ends_the_test_before_riskier_steps(self) -> None:
        result = self.doctor(radv(), "--self-test", status=1, vgpu={"lose_device": "traced"})
        self.assertEqual(steps_run(result.stdout), ["dispatches"])
        self.assertIn("riskier steps are left out", members(*result.files())["report.txt"].decode())

    def test_the_archive_is_whole_while_a_step_hangs(self) -> None:
        process = self.start(radv(), "--self-test", vgpu={"latency_us": 60_000_000})
        process.wait_until(lambda: process.vgpu.of("submit"))
        self.assertEqual(steps_run(process.stdout), ["dispatches"])
        report = members(*process.files())["report.txt"].decode()
        self.assertEqual(steps_run(report), ["dispatches"])

    def test_the_archive_holds_nothing_private(self) -> None:
        host = os.uname().nodename
        folder = self.temporary_folder() / "Jane Doe" / "secret, project"
        folder.mkdir(parents=True)
        (folder / f"{ARCHIVE}.tar.gz").write_text("earlier")
        result = self.doctor(
            radv(),
            *("--self-test", "--step=radv", f"--output={folder}"),
            status=1,
            settings={"output": folder, "frame": "hunter2"},
            env={"SUDO_USER": "NAVI21"},  # A name that the report has elsewhere than in a path.
        )
        self.assertEqual((folder / f"{ARCHIVE}.tar.gz").read_text(), "earlier")
        files = members(folder / f"{ARCHIVE}.2.tar.gz")
        for private in "Jane", "Doe", "secret", "project", "hunter2", str(BUILD), "/tmp/":
            self.assertIn(private, result.stdout)
            for name, data in files.items():
                self.assertNotIn(private.encode(), data, name)
        report = files["report.txt"].decode()
        self.assertNotRegex(report, rf"NAVI21|\b{re.escape(host)}\b")
        self.assertIn("wrote <path>.rgp (submit 0; 3 events", report)
        self.assertIn("/dev/dri/renderD128", report)

    def test_a_step_that_does_not_exist_is_refused(self) -> None:
        result = self.steps(LAVAPIPE, "draw,drew", 2)
        self.assertIn("give any of dispatches,draw,radv,loops,clocks,", result.stderr)
        self.assertEqual(result.files(), [])
