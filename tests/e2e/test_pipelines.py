# SPDX-License-Identifier: MIT
"""A pipeline has one identity, however the program made it."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

import harness
from harness import TOOL, radv
from timing_case import vkscript
from timing_csv import Row, columns, read_rows

GPU = radv(26, "navi31")


def dispatches(*binds: str) -> str:
    return f"begin=once {' '.join(f'{bind} push dispatch' for bind in binds)} end submit wait"


def traced_pipelines(path: Path) -> list[str]:
    events = json.loads(subprocess.check_output([TOOL, "export", path, "--format", "json"]))
    return [event["pipeline"] for event in events["events"] if event["pipeline"]]


class Identity(harness.Case):
    def setUp(self) -> None:
        self.cache = self.temporary_folder()

    def capture(self, script: str, mode: str, more: Mapping[str, object] = {}) -> Path:
        """The runs of one test share the driver's cache and the program's."""
        self.result = self.run_on(
            GPU,
            vkscript(script),
            settings={"mode": mode, "submit": "all"},
            env={
                "VKSCRIPT_CACHE": self.cache,
                "MESA_SHADER_CACHE_DIR": self.cache,
                "MESA_SHADER_CACHE_DISABLE": "false",
                **more,
            },
        )
        (path,) = self.result.files()
        return path

    def rows(self, script: str) -> list[Row]:
        return read_rows(self.capture(script, "timing"))

    def test_cold_and_warm_caches_agree_and_different_shaders_stay_apart(self) -> None:
        plain = self.rows(dispatches("compute=1", "compute=2"))
        for word in "computeidentifier", "computebinary", "computeobject":
            with self.subTest(word):
                warm_words = f"{word}=1,warm", f"{word}=2,warm"
                rows = self.rows(dispatches(f"{word}=1", f"{word}=2", *warm_words))
                cold = columns(rows[:2], "pipeline")
                self.assertNotEqual(cold[0], cold[1])
                self.assertEqual(columns(rows, "pipeline"), cold * 2)
                self.assertEqual(columns(rows, "cs count"), columns(plain, "cs count") * 2)

                # This run never shows the SPIR-V.
                warm = self.rows(dispatches(*warm_words))
                self.assertNotIn("from the SPIR-V", self.result.stdout)
                self.assertEqual(columns(warm, "pipeline"), cold)
                self.assertEqual(len({"0x0", *columns(warm, "cs")}), 3)
                traced = traced_pipelines(self.capture(dispatches(*warm_words), "sqtt"))
                self.assertEqual(traced, cold)

    def test_the_same_spirv_is_one_pipeline_in_any_form(self) -> None:
        for last in "computeobject=unsaved", "computeidentifier":
            with self.subTest(last):
                forms = "compute", "computeinline", "computeinline=flags2", last
                rows = self.rows(dispatches(*forms))
                self.assertEqual(len(rows), 4)
                self.assertEqual(len(set(columns(rows, "pipeline cs count"))), 1)

    def test_linking_changes_nothing(self) -> None:
        draws = "bindstages push draw bindlinked push draw"
        rows = self.rows(f"begin=once rendering {draws} endrendering end submit wait")
        whole, linked = columns([r for r in rows if r["type"] == "draw"], "pipeline vs fs")
        self.assertEqual(whole, linked)

    def test_rays_from_libraries_and_deferred_operations(self) -> None:
        # RADV has finished by the time that it says "deferred"; the fake driver has not begun.
        late = {
            "VK_ADD_LAYER_PATH": harness.BUILD / "tests/layers",
            "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_fake_driver",
            "FAKE_DEFERRAL": 1,
            "SQTT_CAPTURE_SHADER_DETAILS": "on",
        }
        seen = set()
        for how in "", "library,flags2", "deferred", "library,flags2,deferred,poll":
            with self.subTest(how):
                script = f"begin=once bindrays={how} push rays end submit wait"
                variables = late if "poll" in how else {}
                path = self.capture("--extension=VK_KHR_maintenance5 " + script, "sqtt", variables)
                self.assertIn(b"miss_1", path.read_bytes())
                seen.add(traced_pipelines(path)[-1])
        self.assertEqual(len(seen), 1, seen)
