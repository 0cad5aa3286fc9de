# SPDX-License-Identifier: MIT
"""`sqtt-capture doctor`: each fault is found and has its cure."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path
from typing import Unpack

import harness
from harness import BUILD, LAVAPIPE, TOOL, Gpu, Options, radv


class Doctor(harness.Case):
    def doctor(
        self, gpu: Gpu, *words: str, status: int, tool: Path = TOOL, **options: Unpack[Options]
    ) -> harness.Result:
        options["layer"] = False
        options["env"] = {"XDG_DATA_DIRS": "/usr/share", "TMPDIR": self.temporary} | dict(
            options.get("env", {})
        )
        return self.run_on(gpu, [tool, "doctor", *words], status, **options)

    def setUp(self) -> None:
        self.temporary = self.temporary_folder()

    def assert_failure(self, result: harness.Result, pattern: str) -> None:
        failures = re.findall(r"^FAILED +(.*)", result.stdout, re.MULTILINE)
        self.assertRegex(failures[0], pattern, result.stdout)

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

    def test_the_self_test_confirms_waves_markers_and_shader(self) -> None:
        chips = [(22, "vega10"), (25, "navi21"), (25, "navi31"), (26, "gfx1201")]
        for gpu in (radv(*chip) for chip in chips):
            with self.subTest(gpu):
                result = self.doctor(gpu, "--self-test", status=0, settings={"process": "game"})
                self.assertRegex(result.stdout, r"ok +shader .* hold the known constant")
                self.assertRegex(result.stdout, r'ok +markers .*192x1x1 .*"self-test large"')
                self.assertRegex(result.stdout, r'ok +waves +(192|384) under "self-test large"')
                self.assertEqual(result.files() + list(self.temporary.iterdir()), [])

    def test_the_self_test_says_what_it_cannot_check_on_gfx8(self) -> None:
        result = self.doctor(radv(25, "polaris10"), "--self-test", status=0)
        self.assertRegex(result.stdout, "warning +tokens .*waves and markers are unchecked")

    def test_the_self_test_falls_back_to_timing_and_can_keep_its_file(self) -> None:
        result = self.doctor(LAVAPIPE, "--self-test", "--output=kept", status=0)
        self.assertEqual(len(re.findall("ok +timing +a compute row", result.stdout)), 2)
        self.assertEqual(len(result.files("kept/*.csv")), 1)

    def test_a_wrong_capture_fails_the_self_test_and_is_kept(self) -> None:
        overflow: Options = {"settings": {"buffer_size": "4K"}, "vgpu": {"work_bytes": "1M"}}
        result = self.doctor(radv(), "--self-test", status=1, **overflow)
        self.assertRegex(result.stdout, "FAILED +tokens")
        (capture,) = self.temporary.glob("*/*.rgp")
        self.assertIn(f"please attach {capture}", result.stdout)
