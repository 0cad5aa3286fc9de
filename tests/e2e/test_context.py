# SPDX-License-Identifier: MIT
"""The context file beside each capture."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import harness
from harness import LAVAPIPE, TOOL, Gpu, program, radv

WORK = "begin=once compute push dispatch end submit wait".split()


def report(*paths: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([TOOL, "report", *paths], capture_output=True, text=True, check=False)


class Context(harness.Case):
    def capture(self, gpu: Gpu, submits: str = "0") -> tuple[Path, Path]:
        result = self.run_on(gpu, [program("vkscript"), *WORK], settings={"submit": submits})
        (path,) = result.files()
        return path, path.with_suffix(".jsonl")

    def test_both_modes_say_what_ran_and_how_it_ended(self) -> None:
        for gpu, submits, outcome in (LAVAPIPE, "0", "complete"), (radv(), "0-5", "program ended"):
            with self.subTest(gpu=str(gpu)):
                _, context = self.capture(gpu, submits)
                first, *_, last = map(json.loads, context.read_text().splitlines())
                self.assertEqual((first["version"], first["program"]), (1, "vkscript"))
                self.assertEqual((last["type"], last["outcome"]), ("end", outcome))

    def test_a_pattern_that_matches_both_files_is_one_capture(self) -> None:
        for gpu in LAVAPIPE, radv():
            with self.subTest(gpu=str(gpu)):
                path, context = self.capture(gpu)
                both = report(*sorted([path, context]))
                self.assertEqual((both.returncode, both.stdout), (0, report(path).stdout))

    def test_a_cut_or_foreign_file_is_harmless_and_a_damaged_one_is_named(self) -> None:
        path, context = self.capture(LAVAPIPE)
        first = context.read_text().splitlines(keepends=True)[0]
        for text, complaint in (
            (first + '{"type":"en', ""),
            (first + '{"type":"from the future"}\n', ""),
            ("[1]\nnonsense\n", ""),
            (first + "nonsense\n", "line 2: the record is damaged"),
            (first.replace('"version":1', '"version":2'), "later sqtt-capture"),
        ):
            with self.subTest(text):
                context.write_text(text)
                result = report(path)
                self.assertEqual(result.returncode, 1 if complaint else 0)
                self.assertIn(complaint, result.stderr)
