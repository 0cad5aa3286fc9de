# SPDX-License-Identifier: MIT
"""The packages of tools/package.sh, away from the checkout. `tools/check.sh package` runs this."""

from __future__ import annotations

import os
import subprocess
import unittest
from pathlib import Path

import drivers
import harness
from harness import LAVAPIPE, ROOT, Gpu

PACKAGES = Path(os.environ.get("SQTT_TEST_PACKAGES", ROOT / "build-package"))
VKCUBE = ["vkcube", "--c", "3"]
ONLY_THE_SYSTEMS = {"XDG_DATA_DIRS": "/usr/share"}


class Case(harness.Case):
    def check_capture(self, gpu: Gpu, tool: harness.Command, program: harness.Command) -> None:
        wrapper = [*tool, "run", "--frame=1"]
        (path,) = self.run_on(gpu, program, wrapper=wrapper, env=ONLY_THE_SYSTEMS).files()
        self.assertEqual(path.suffix, ".rgp" if gpu.release else ".csv")
        report = subprocess.check_output([*map(str, tool), "report", path], text=True)
        self.assertRegex(report, "vkCmdDraw|draw")


class Tarball(Case):
    def setUp(self) -> None:
        (tarball,) = PACKAGES.glob("*.tar.gz")
        self.prefix = self.temporary_folder() / "a home/.local"
        self.prefix.mkdir(parents=True)
        subprocess.check_call(["tar", "-xzf", tarball, "-C", self.prefix, "--strip-components=1"])
        self.tool = self.prefix / "bin/sqtt-capture"

    def test_it_holds_the_manual_page_and_the_completion(self) -> None:
        for name in "man/man1/sqtt-capture.1", "bash-completion/completions/sqtt-capture.bash":
            self.assertIn("report", (self.prefix / "share" / name).read_text())

    def test_it_needs_only_what_a_vulkan_desktop_has(self) -> None:
        listing = subprocess.check_output(["ldd", self.tool], text=True).splitlines()
        outside = [line for line in listing if "=>" in line and str(self.prefix) not in line]
        for line in outside:
            self.assertRegex(line, r"\tlib(c|m|gcc_s|z|elf|drm|drm_amdgpu)\.so")
        self.assertIn("libc.so", "".join(outside))

    def test_it_runs_under_debian_unstables_libraries(self) -> None:
        tool = drivers.through_own_linker(drivers.tree("unstable"), [], [str(self.tool)])
        for gpu in Gpu(None, "lavapipe", unstable=True), Gpu(26, "vangogh", unstable=True):
            with self.subTest(str(gpu)):
                self.check_capture(gpu, tool, VKCUBE)

    def test_it_runs_in_a_container_whose_system_is_read_only(self) -> None:
        """The container sees the system and the temporary folder, but not the checkout."""
        container = "bwrap --unshare-all --share-net --proc /proc --dev /dev".split()
        container += ["--bind", "/tmp", "/tmp"]
        for folder in "/usr", "/etc", "/lib", "/lib64", "/bin":
            container += ["--ro-bind", folder, folder]
        self.check_capture(LAVAPIPE, [*container, self.tool], VKCUBE)

    def test_it_captures_a_32_bit_program(self) -> None:
        tree = drivers.tree("i386")
        search = f"{tree}/usr/lib/i386-linux-gnu:{tree}/lib/i386-linux-gnu"
        driver = f"VK_ICD_FILENAMES={tree}/usr/share/vulkan/icd.d/lvp_icd.json"
        program = ["env", driver, tree / "lib/ld-linux.so.2", "--library-path", search]
        self.check_capture(LAVAPIPE, [self.tool], [*program, tree / "usr/bin/vkcube", *VKCUBE[1:]])


@unittest.skipUnless(os.geteuid() == 0, "only root can install a package")
class Deb(Case):
    def test_it_installs_captures_and_leaves_nothing_behind(self) -> None:
        if Path("/usr/bin/sqtt-capture").exists():
            self.skipTest("sqtt-capture is installed already, and would be replaced")
        (deb,) = PACKAGES.glob("*.deb")
        subprocess.check_output(["dpkg", "--install", deb])
        try:
            installed = subprocess.check_output(["dpkg", "--listfiles", "sqtt-capture"], text=True)
            self.check_capture(harness.radv(), ["/usr/bin/sqtt-capture"], VKCUBE)
            result = self.run_on(LAVAPIPE, VKCUBE, settings={"frame": 1}, env=ONLY_THE_SYSTEMS)
            self.assertEqual(len(result.files("*.csv")), 1)
        finally:
            subprocess.check_output(["dpkg", "--purge", "sqtt-capture"])
        ours = [path for path in installed.splitlines() if "sqtt" in path]
        self.assertIn("/usr/bin/sqtt-capture", ours)
        self.assertEqual([path for path in ours if Path(path).exists()], [])
