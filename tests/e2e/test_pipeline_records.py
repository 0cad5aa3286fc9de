# SPDX-License-Identifier: MIT
"""What the context file says of a capture's pipelines, and the names that come from it."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path
from typing import Any

import harness
from harness import LAVAPIPE, TOOL, Gpu, radv
from timing_case import vkscript
from timing_csv import read_rows

Record = dict[str, Any]
NAVI21 = radv(25, "navi21")
MODES = (LAVAPIPE, "timing"), (NAVI21, "sqtt")


def records(path: Path, kind: str) -> list[Record]:
    every = map(json.loads, path.with_suffix(".jsonl").read_text().splitlines())
    return [record for record in every if record["type"] == kind]


def tool(*arguments: object) -> str:
    return subprocess.check_output([str(word) for word in (TOOL, *arguments)], text=True)


def shown_pipelines(path: Path) -> list[str]:
    events = json.loads(tool("export", path, "--format", "json"))["events"]
    return [e["pipeline"] for e in events if re.search("(?i)compute|dispatch", e["type"])]


class PipelineRecords(harness.Case):
    def capture(self, gpu: Gpu, mode: str, commands: str, **options: Any) -> Path:
        self.result = self.run_on(
            gpu,
            vkscript(f"begin=once {commands} end submit wait"),
            settings={"mode": mode, "submit": "all"} | options.pop("settings", {}),
            **options,
        )
        (path,) = self.result.files()
        return path

    def test_each_used_pipeline_has_one_record_under_the_captures_name(self) -> None:
        work = "compute=1 dispatch*2 compute=2 compute=3 name=blur dispatch compute=1 dispatch"
        work += " pass bind draw endpass"
        for gpu, mode in MODES:
            with self.subTest(mode):
                path = self.capture(gpu, mode, work)
                first, named, graphics = records(path, "pipeline")
                plain = first["trace_hash" if mode == "sqtt" else "hash"]
                self.assertEqual(shown_pipelines(path), [plain, plain, "blur", plain])
                self.assertEqual((named["name"], named["workgroup_invocations"]), ("blur", 64))
                self.assertEqual(
                    [(s["stage"], s["entry_point"], s["hash_of"]) for s in graphics["stages"]],
                    [("vertex", "main", "spirv"), ("fragment", "main", "spirv")],
                )
                self.assertNotIn("executables", first)
                self.assertEqual(records(path, "spirv"), [])
                if mode == "timing":
                    row = read_rows(path)[-1]
                    hashes = [int(stage["hash"], 16) & 0xFFFFFFFF for stage in graphics["stages"]]
                    self.assertEqual(hashes, [int(row["vs"], 16), int(row["fs"], 16)])

    def test_debug_information_names_pipelines_and_keeps_them_apart(self) -> None:
        work = "computedebug=1 push dispatch computedebug=2,nonsemantic push dispatch"
        work += " computedebug=3 name=own push dispatch"
        for gpu, mode in MODES:
            with self.subTest(mode):
                path = self.capture(gpu, mode, work)
                first, second, _ = (record["hash"] for record in records(path, "pipeline"))
                expected = [f"work.comp ({first})", f"work.comp ({second})", "own"]
                self.assertEqual(shown_pipelines(path), expected)

    def test_diff_matches_a_named_pipeline_with_its_bare_hash(self) -> None:
        named, bare = (self.capture(LAVAPIPE, "timing", "computedebug push dispatch") for _ in "ab")
        bare.with_suffix(".jsonl").unlink()
        for pair in (named, bare), (bare, named):
            (row,) = json.loads(tool("diff", *pair, "--format", "json"))["pipelines"]
            self.assertRegex(row["name"], r"^work\.comp \(0x")

    def test_libraries_objects_and_inline_code_give_their_stages(self) -> None:
        work = "computeinline=named push dispatch rendering bindlinked push draw"
        work += " bindobjects=geometry input push draw endrendering"
        inline, linked, objects = records(self.capture(NAVI21, "sqtt", work), "pipeline")
        self.assertEqual(inline["stages"][0]["name"], "inline code")
        self.assertEqual([s["stage"] for s in linked["stages"]], ["vertex", "fragment"])
        self.assertEqual(objects["stages"][::2], linked["stages"])

    def test_details_give_statistics_listings_and_spirv(self) -> None:
        work = "compute push dispatch compute=1 push dispatch rendering bindlinked push draw"
        details = {"shader_details": "on"}
        for mode in "sqtt", "timing":
            with self.subTest(mode):
                path = self.capture(
                    NAVI21, mode, f"{work} endrendering", settings=details, validation=True
                )
                compute, _, linked = records(path, "pipeline")
                (executable,) = compute["executables"]
                statistics = {s["name"]: s["value"] for s in executable["statistics"]}
                self.assertGreater(statistics["VGPRs"], 0)
                self.assertEqual(executable["stages"], ["compute"])
                self.assertEqual(len(linked["executables"]), 2)

                folder = self.temporary_folder()
                tool("export", path, "--shaders", folder)
                text = (folder / f"{path.stem}.0.{compute['hash']}.txt").read_text()
                for name, value in statistics.items():
                    self.assertIn(f"\n{name}: {value}\n", text)
                self.assertIn("s_endpgm", text)
                self.assertEqual(len(list(folder.glob("*.spv"))), 4)
                code = (folder / f"{path.stem}.{compute['stages'][0]['hash']}.spv").read_bytes()
                self.assertEqual(code, compiled("work.comp"))

    def test_details_reach_flags2_and_leave_binaries_alone(self) -> None:
        work = "computeinline=flags2 push dispatch computebinary=1 push dispatch"
        work += " computebinary=1,warm push dispatch"
        path = self.capture(
            radv(26, "navi31"),
            "timing",
            work,
            settings={"shader_details": "on"},
            env={"VKSCRIPT_CACHE": self.temporary_folder()},
        )
        has_details = ["executables" in record for record in records(path, "pipeline")]
        self.assertEqual(has_details, [True, False, False])

    def test_a_driver_without_details_still_gives_the_spirv(self) -> None:
        settings = {"shader_details": "on"}
        path = self.capture(LAVAPIPE, "timing", "compute dispatch", settings=settings)
        self.assertIn("VK_KHR_pipeline_executable_properties", self.result.messages[0])
        self.assertEqual(len(records(path, "spirv")), 1)

    def test_damaged_records_are_named(self) -> None:
        path = self.capture(LAVAPIPE, "timing", "compute dispatch")
        context = path.with_suffix(".jsonl")
        first = context.read_text().splitlines()[0]
        good = '"0x0123456789abcdef"'
        for record in (
            '{"type":"pipeline"}',
            f'{{"type":"pipeline","hash":{good},"trace_hash":{good},"stages":[7]}}',
            f'{{"type":"spirv","hash":{good},"code":"abc"}}',
            f'{{"type":"spirv","hash":{good},"code":"zz"}}',
        ):
            with self.subTest(record):
                context.write_text(f"{first}\n{record}\n")
                done = subprocess.run([TOOL, "report", path], capture_output=True, check=False)
                self.assertIn(b"line 2: the record is damaged", done.stderr)


def compiled(shader: str) -> bytes:
    """The SPIR-V that vkscript was built with."""
    header = harness.program("vkscript.p") / f"{shader}.h"
    words = re.findall(r"0x([0-9a-f]{8})", header.read_text())
    return b"".join(int(word, 16).to_bytes(4, "little") for word in words)
