# SPDX-License-Identifier: MIT
"""The context file beside each capture."""

from __future__ import annotations

import json
import random
import re
import subprocess
from pathlib import Path

import harness
from harness import LAVAPIPE, TOOL, Gpu, program, radv

WORK = "begin=once compute push dispatch end submit wait".split()


def report(*paths: Path | str) -> subprocess.CompletedProcess[str]:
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

    def test_it_reads_the_same_after_an_editor_saved_it(self) -> None:
        path, context = self.capture(LAVAPIPE)
        expected = report(path).stdout
        context.write_bytes(b"\xef\xbb\xbf" + context.read_bytes().replace(b"\n", b"\r\n\r\n"))
        self.assertEqual(report(path).stdout, expected)

    def test_it_is_neither_read_as_a_capture_nor_replaced(self) -> None:
        path, context = self.capture(LAVAPIPE)
        self.assertIn("it is a context file; name the .csv or .rgp", report(context).stderr)
        result = report(path, "--html", context, "--force")
        self.assertIn("the capture's context file", result.stderr)

    def test_any_values_give_a_result_or_a_message(self) -> None:
        frame = "begin=once label=a pass bind draw endpass endlabel compute push dispatch end"
        words = f"repeat=3 {frame} boundary submit wait done".split()
        values = ["0", "-1", "1", "4294967295", str(2**58), str(2**63 - 1), "null", '"x"', "[]"]
        generator = random.Random(1)
        for mode in "timing", "sqtt":
            settings = {"mode": mode, "frame": "0-2", "shader_details": "on"}
            (path,) = self.run_on(radv(), [program("vkscript"), *words], settings=settings).files()
            context = path.with_suffix(".jsonl")
            parts = re.split(r"(?<=[:,\[])(\d+)(?=[,\]}])", context.read_text())
            for _ in range(40):
                changed = list(parts)
                for index in generator.sample(range(1, len(parts), 2), 3):
                    changed[index] = generator.choice(values)
                context.write_text("".join(changed))
                result = report(path, generator.choice(["--top=20", "--by=stage", "--html=-"]))
                self.assertIn(result.returncode, (0, 1), result.stderr)
                self.assertNotRegex(result.stderr, "runtime error|Sanitizer")
                self.assertTrue(result.returncode == 0 or "sqtt-capture: " in result.stderr)
