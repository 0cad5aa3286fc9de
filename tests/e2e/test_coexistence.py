# SPDX-License-Identifier: MIT
"""The layer inside programs that do unusual things, and beside other layers."""

import contextlib
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import harness
from captures import MODES, VKSCRIPT, captured, results, submits, work_in
from drivers import sanitizer_runtimes
from harness import BUILD, LAVAPIPE, program, radv
from trace_case import press_enter

LAYER = "VK_LAYER_sqtt_capture"
LIBRARY = BUILD / "src/layer/libVkLayer_sqtt_capture.so"


def holdings(pid: int) -> Counter[str]:
    """Its descriptors, its mappings of files, and its threads by name. Anonymous mappings come and
    go with the allocators."""
    folder = Path(f"/proc/{pid}")
    found = Counter(
        descriptors=len(os.listdir(folder / "fd")),
        mappings=sum("/" in line for line in (folder / "maps").read_text().splitlines()),
    )
    for thread in (folder / "task").iterdir():
        with contextlib.suppress(OSError):
            found[(thread / "comm").read_text()] += 1
    return found


class Coexistence(harness.Case):
    def test_the_library_exports_one_function_and_needs_little(self) -> None:
        if sanitizer_runtimes():
            self.skipTest("a sanitizer adds its own")
        symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", LIBRARY], text=True)
        self.assertEqual(symbols.split(), ["vkNegotiateLoaderLayerInterfaceVersion"])
        dynamic = subprocess.check_output(["readelf", "-d", LIBRARY], text=True)
        self.assertEqual(
            set(re.findall(r"NEEDED.*\[(lib\w+)", dynamic)), {"libc", "libdrm", "libdrm_amdgpu"}
        )
        imports = subprocess.check_output(["nm", "-Dj", "--undefined-only", LIBRARY], text=True)
        # It calls sigaction only to ask; test_signal_exit.py checks that.
        forbidden = {"exit", "_exit", "abort", "signal", "stdout", "printf", "puts"}
        self.assertEqual(forbidden & set(re.findall(r"^\w+", imports, re.MULTILINE)), set())

    def test_ways_in_and_out(self) -> None:
        ways: list[tuple[dict[str, str], int]] = [
            ({"VK_INSTANCE_LAYERS": LAYER}, 1),
            ({"SQTT_CAPTURE": "1"}, 1),
            ({"VK_INSTANCE_LAYERS": LAYER, "SQTT_CAPTURE": "1"}, 1),
            ({"VK_INSTANCE_LAYERS": LAYER, "SQTT_CAPTURE_DISABLE": "1"}, 0),
            ({"SQTT_CAPTURE": "1", "SQTT_CAPTURE_PROCESS": "other"}, 0),
        ]
        for env, files in ways:
            with self.subTest(env):
                command = [VKSCRIPT, "qlabel=a", *submits(range(2)), "name=b"]
                result = self.run_on(radv(), command, layer=False, env=env, settings={"submit": 1})
                self.assertEqual((len(result.files()), len(result.messages)), (files, files))

    def test_a_bad_setting_leaves_the_layer_passive(self) -> None:
        settings = {"submit": 0, "buffer_size": "lots"}
        result = self.run_on(radv(), [VKSCRIPT, *submits(range(2))], settings=settings)
        (text,) = result.messages
        self.assertIn("SQTT_CAPTURE_BUFFER_SIZE", text)
        self.assertEqual((result.files(), result.vgpu.pstates), ([], []))

    def test_an_unused_second_device_takes_nothing(self) -> None:
        for gpu in MODES:
            with self.subTest(str(gpu)):
                words = [*submits(range(2), "present"), "device", "done"]
                words += submits(range(2, 4), "present")
                result = self.run_on(gpu, [VKSCRIPT, *words], settings={"frame": "0-2"})
                self.assertEqual(captured(result), {"frame0": [0, 1, 2]})
                self.assertEqual(len(results(result)), 1)

    def test_two_working_devices_count_apart(self) -> None:
        words = [*submits(range(2)), "device", *submits(range(10, 13)), "done"]
        for gpu in MODES:
            with self.subTest(str(gpu)):
                command = [VKSCRIPT, *words, *submits(range(2, 3))]
                result = self.run_on(gpu, command, settings={"submit": 2})
                self.assertEqual(captured(result), {"submit2": [12], "submit2.2": [2]})

    def test_submits_from_several_threads_are_each_counted_once(self) -> None:
        for gpu in MODES:
            with self.subTest(str(gpu)):
                queue = ["queue=compute,i"] if gpu.release else []
                words = ["threads=3", *queue, "repeat=20", *submits(range(1)), "done", "done"]
                result = self.run_on(gpu, [VKSCRIPT, *words], settings={"submit": "0-39,60"})
                self.assertEqual(captured(result), {"submit0": [0] * 40})

    def test_labels_and_names_pass_through_a_passive_device(self) -> None:
        words = ["qname=q", "qlabel=a", *submits(range(2)), "name=b", "qinsert=c", "qendlabel"]
        rival = {"MESA_VK_TRACE": "rgp"}
        for gpu in LAVAPIPE, radv(26, "gfx1201"):
            with self.subTest(str(gpu)):
                settings = {"mode": "sqtt", "submit": 0}
                result = self.run_on(gpu, [VKSCRIPT, *words], settings=settings, env=rival)
                (text,) = result.messages
                self.assertIn("no thread trace on", text)

    def test_a_fork_before_and_during_a_capture(self) -> None:
        for gpu in MODES:
            with self.subTest(str(gpu)):
                words = submits(range(4), "fork")
                result = self.run_on(gpu, [VKSCRIPT, *words], settings={"submit": "1-2"})
                self.assertEqual(captured(result), {"submit1": [1, 2]})
                self.assertEqual(len(results(result)), 1)

    def test_fifty_devices_in_a_row_leak_nothing(self) -> None:
        cycle = ["device", *submits(range(2)), "done"]
        words = ["repeat=3", *cycle, "done", "say=early", "read"]
        words += ["repeat=47", *cycle, "done", "say=late", "read"]
        for gpu in MODES:
            with self.subTest(str(gpu)):
                process = self.launch(gpu, [VKSCRIPT, *words], settings={"submit": 1})
                process.wait_until(lambda: "early" in process.stdout)
                early = holdings(process.popen.pid)
                press_enter(process)
                process.wait_until(lambda: "late" in process.stdout)
                # A thread that has been joined stays listed until the kernel has finished with it.
                process.wait_until(lambda: holdings(process.popen.pid) <= early)
                process.wait_until(lambda: "sqtt-" not in "".join(holdings(process.popen.pid)))
                self.assertEqual(len(process.finish().files()), 50)

    def test_unloading_and_reloading_the_loader(self) -> None:
        command = [program("reload"), "3", program("libvkscript.so"), *submits(range(2))]
        for gpu in MODES:
            with self.subTest(str(gpu)):
                result = self.run_on(gpu, command, settings={"submit": 1})
                self.assertEqual(
                    captured(result), {"submit1": [1], "submit1.2": [1], "submit1.3": [1]}
                )

    def test_a_relative_output_folder_and_log_survive_chdir(self) -> None:
        settings = {"submit": 1, "output": "new/folder", "log_file": "new/log.txt"}
        result = self.run_on(radv(), [VKSCRIPT, "chdir=/", *submits(range(2))], settings=settings)
        (path,) = result.files("new/folder/*")
        self.assertEqual(work_in(path), [1])
        self.assertIn(f"sqtt-capture: wrote {path}", (result.output / "new/log.txt").read_text())

    def test_stacked_with_other_layers_in_either_order(self) -> None:
        system = "/usr/share/vulkan"
        manifests = {
            LAYER: str(next(BUILD.glob("share/vulkan/explicit_layer.d/*.json"))),
            "VK_LAYER_MANGOHUD_overlay": f"{system}/implicit_layer.d/MangoHud.json",
            "VK_LAYER_VKBASALT_post_processing": f"{system}/implicit_layer.d/vkBasalt.json",
            "VK_LAYER_KHRONOS_validation": (
                f"{system}/explicit_layer.d/VkLayer_khronos_validation.json"
            ),
        }
        words = submits(range(4), "present")
        for gpu in MODES:
            for other in list(manifests)[1:]:
                for order in [LAYER, other], [other, LAYER]:
                    with self.subTest(f"{gpu}: {order}"):
                        # Old loaders stack layers in the order found, new ones in the order named.
                        env = {
                            "XDG_DATA_DIRS": "/nonexistent",
                            "VK_LAYER_PATH": ":".join(manifests[name] for name in order),
                            "VK_INSTANCE_LAYERS": ":".join(order),
                            "VK_LOADER_DEBUG": "layer",
                        }
                        result = self.run_on(
                            gpu, [VKSCRIPT, *words], layer=False, env=env, settings={"frame": 2}
                        )
                        stack = result.stderr.split("vkCreateDevice layer callstack")[-1]
                        self.assertLess(stack.index(order[0]), stack.index(order[1]))
                        self.assertEqual(captured(result), {"frame2": [2]})

    def test_it_reports_itself_as_a_tool_and_offers_frame_boundaries(self) -> None:
        # The loader adds an implicit layer's extensions by itself, but not an explicit one's.
        for env in {"SQTT_CAPTURE": "1"}, {"VK_INSTANCE_LAYERS": LAYER}:
            with self.subTest(env):
                command = ["vulkaninfo", "--show-tool-props"]
                text = self.run_on(LAVAPIPE, command, layer=False, env=env).stdout
                self.assertRegex(text, r"Tooling Info:\n-+\n\s*sqtt-capture:")
                self.assertEqual(text.split("Device Extensions")[-1].count("EXT_frame_boundary"), 1)
