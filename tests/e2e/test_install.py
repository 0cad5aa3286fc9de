# SPDX-License-Identifier: MIT
"""An installed tree works wherever it is moved, for 64-bit and 32-bit programs."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

import drivers
import harness
from harness import BUILD, LAVAPIPE, ROOT, Case, radv

VKCUBE = ["vkcube", "--c", "3"]


def meson(*words: str | Path, env: dict[str, str] | None = None) -> str:
    result = subprocess.run(
        ["meson", *words], env=os.environ | (env or {}), capture_output=True, text=True, check=False
    )
    if result.returncode:
        raise AssertionError(result.stdout[-4000:] + result.stderr)
    return result.stdout


class Installed(Case):
    def setUp(self) -> None:
        """Installs the build, then moves the tree to where a user without root keeps it."""
        stage = self.temporary_folder()
        meson("install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
        options = json.loads(meson("introspect", "--buildoptions", BUILD))
        prefix = next(option["value"] for option in options if option["name"] == "prefix")
        self.home = self.temporary_folder() / "a home"
        self.home.mkdir()
        self.prefix = (stage / prefix.lstrip("/")).rename(self.home / ".local")
        self.tool = self.prefix / "bin/sqtt-capture"

    def test_it_holds_the_product_and_nothing_else(self) -> None:
        self.assertCountEqual(
            [path.name for path in self.prefix.rglob("*") if path.is_file()],
            ["sqtt-capture", "sqtt-capture.1", "sqtt-capture.bash", "libVkLayer_sqtt_capture.so"]
            + ["sqtt-guardian"]
            + ["VkLayer_sqtt_capture.x86_64.json"] * 2,
        )

    def test_each_way_in_loads_the_installed_layer(self) -> None:
        link = self.home / "link"
        link.symlink_to(self.tool)
        at_home = {"HOME": str(self.home)}
        ways: list[tuple[harness.Command, dict[str, str]]] = [
            ([self.tool, "run"], {}),
            ([link, "run"], {}),
            ([], at_home | {"SQTT_CAPTURE": "1"}),
            ([], at_home | {"VK_INSTANCE_LAYERS": "VK_LAYER_sqtt_capture"}),
        ]
        for wrapper, env in ways:
            with self.subTest(wrapper=wrapper, env=env):
                env |= {"XDG_DATA_DIRS": "/usr/share", "VK_LOADER_DEBUG": "layer"}
                env["SQTT_CAPTURE_FRAME"] = "1"
                result = self.run_on(radv(), VKCUBE, wrapper=wrapper, env=env)
                self.assertEqual(len(result.files("vkcube_*_frame1.rgp")), 1)
                self.assertIn(f"Loading layer library {self.prefix}/", result.stderr)

    def build_32_bit_layer(self, libraries: Path) -> Path:
        """As docs/install.md says, but with libdrm from the unpacked tree."""
        build = self.temporary_folder()
        for name in ("libdrm.pc", "libdrm_amdgpu.pc"):
            text = (libraries / "pkgconfig" / name).read_text()
            (build / name).write_text(text.replace("prefix=/usr", f"prefix={libraries.parents[1]}"))
        options = ["-Dtool=false", "-Dtests=true", "-Dwerror=true", "--buildtype=plain"]
        options += ["--libdir=lib32", f"--prefix={self.prefix}"]
        meson("setup", build, ROOT, *options, env={"CC": "cc -m32", "PKG_CONFIG_PATH": str(build)})
        meson("compile", "-C", build, "VkLayer_sqtt_capture", "sqtt-guardian", "vgpu")
        meson("install", "-C", build, "--no-rebuild")
        return build

    def test_a_32_bit_layer_beside_it_captures_32_bit_programs(self) -> None:
        if drivers.sanitizer_runtimes():
            self.skipTest("a sanitizer's runtime cannot be loaded into a 32-bit program")
        tree = self.temporary_folder() / "i386"  # pkg-config and preloads take no spaces.
        tree.symlink_to(drivers.tree("i386"))
        libraries = tree / "usr/lib/i386-linux-gnu"
        vgpu = self.build_32_bit_layer(libraries) / "tests/vgpu/libvgpu.so"
        search = f"{libraries}:{tree}/lib/i386-linux-gnu"
        linker: harness.Command = [tree / "lib/ld-linux.so.2", "--library-path", search]
        wrapper: harness.Command = [self.tool, "run", "--frame=1"]

        for driver, preload, extension in (
            ("lvp", "", "csv"),
            ("radeon", f"{vgpu}:{libraries / drivers.SHIM}", "rgp"),
        ):
            with self.subTest(driver):
                env = drivers.prepare(radv(), VKCUBE)[1] | {
                    "VK_ICD_FILENAMES": f"{tree}/usr/share/vulkan/icd.d/{driver}_icd.json",
                    "LD_PRELOAD": "",
                    "XDG_DATA_DIRS": "/usr/share",
                }
                program = [*linker, "--preload", preload, tree / "usr/bin/vkcube", *VKCUBE[1:]]
                result = self.run_on(LAVAPIPE, program, wrapper=wrapper, env=env)
                (capture,) = result.files(f"vkcube_*_frame1.{extension}")
                report = subprocess.check_output([self.tool, "report", capture], text=True)
                self.assertRegex(report, "vkCmdDraw|draw")

        # The 32-bit layer has a guardian of its own.
        endless = program[: -len(VKCUBE[1:])]
        until_killed: harness.Command = [self.tool, "run", "--submit=all"]
        process = self.launch(LAVAPIPE, endless, wrapper=until_killed, env=env)
        process.wait_until(lambda: len(process.vgpu.of("job_end")) > 5)
        process.popen.terminate()
        process.finish(status=None)
        self.assertEqual(process.messages[-1], "1 file was written; 1 is cut off")

        result = self.run_on(LAVAPIPE, VKCUBE, wrapper=wrapper, env={"XDG_DATA_DIRS": "/usr/share"})
        self.assertEqual(len(result.files()), 1)
