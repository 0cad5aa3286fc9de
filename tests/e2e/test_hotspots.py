# SPDX-License-Identifier: MIT
"""From capture to listing: real RADV's shaders, which the virtual GPU's waves go through."""

import csv
import re
from pathlib import Path
from typing import Any, Unpack

import harness
import reading
from harness import Gpu, Options, radv
from reading import pick

LOOPS = """begin compute name=sum push=37 dispatch barrier
    pass bind name=sky push=5 draw endpass end submit wait present"""
GENERATIONS = [
    radv(25, "vega10"),
    radv(25, "navi10"),
    radv(22, "navi21"),
    radv(25, "navi31"),
    radv(25, "gfx1150"),
    radv(26, "gfx1201"),
]
PARTS = "begin pass bindstages=input name=dynamic push input draw endpass end submit wait present"


def command(words: str) -> harness.Command:
    return [harness.program("vkscript"), "repeat=3", *words.split(), "done"]


def iterations(report: Any, stage: str) -> float:
    """How often each wave ran the last vector instruction in the loop of work.glsl."""
    (shader,) = [row for row in report["shaders"] if row["stage"] == stage]
    body = [
        row["hits"]
        for row in report["instructions"]
        if row["shader"] == shader["shader"] and row["loop_depth"] and row["kind"] == "valu"
    ]
    return float(body[-1] / shader["traced_waves"])


class Hotspots(reading.Case):
    def capture(self, gpu: Gpu, words: str, **options: Unpack[Options]) -> Path:
        options["settings"] = {"frame": 1, **options.get("settings", {})}
        (path,) = self.run_on(gpu, command(words), **options).files("*.rgp")
        return path

    def listing(self, path: Path, *words: object) -> Any:
        report = self.json("report", path, "--by", "listing", *words)
        left_out = report["unmatched_waves"], report["ambiguous_waves"], report["cut_off_waves"]
        self.assertEqual(left_out, (0, 0, 0), report["notes"])
        return report

    def test_loops_count_their_iterations_on_every_generation(self) -> None:
        for gpu in GENERATIONS:
            with self.subTest(gpu=str(gpu)):
                report = self.listing(self.capture(gpu, LOOPS))
                self.assertCountEqual(
                    pick(report["shaders"], "pipeline stage"),
                    [("sum", "compute"), ("sky", "vertex"), ("sky", "fragment")],
                )
                self.assertEqual(iterations(report, "compute"), 37)
                self.assertEqual(iterations(report, "fragment"), 5)
                waves = report["matched_waves"] // 3
                self.assertEqual([row["traced_waves"] for row in report["stages"]], [waves] * 3)

    def test_the_other_wave_size(self) -> None:
        path = self.capture(radv(25, "navi21"), LOOPS, env={"RADV_PERFTEST": "cswave32,pswave32"})
        self.assertEqual(iterations(self.listing(path), "compute"), 37)

    def test_radv_s_own_file(self) -> None:
        for gpu in radv(22, "navi21"), radv(26, "navi31"):
            with self.subTest(gpu=str(gpu)):
                (path,) = self.run_on(gpu, command(LOOPS), layer=False, radv_capture=2).radv_files
                report = self.listing(path)
                self.assertEqual(iterations(report, "compute"), 37)
                self.assertEqual(iterations(report, "fragment"), 5)

    def test_a_wave_jumps_from_its_prolog(self) -> None:
        gpu = radv(25, "navi31")
        path = self.capture(gpu, PARTS)
        ours = self.listing(path)
        alone = self.listing(path, "--pipeline", "vertex prolog")["shaders"]
        self.assertEqual(pick(alone, "pipeline"), [("vertex prolog",)])
        shaders = {row["pipeline"]: row for row in ours["shaders"] if row["stage"] != "fragment"}
        self.assertEqual(set(shaders), {"vertex prolog", "dynamic"})
        self.assertEqual(shaders["dynamic"]["waves_per_simd"], 1)
        for row in shaders.values():
            self.assertEqual(row["traced_waves"], ours["matched_waves"] / 2)

        (path,) = self.run_on(gpu, command(PARTS), layer=False, radv_capture=2).radv_files
        theirs = self.listing(path)
        self.assertCountEqual(pick(theirs["shaders"], "stage"), [("vertex",), ("fragment",)])
        self.assertRegex("\n".join(theirs["notes"]), "ran in code which the file lacks")

    def test_shaders_that_differ_only_in_a_constant_need_a_barrier_between_them(self) -> None:
        words = "begin pass bind=0 name=a draw {} bind=1 name=b draw endpass"
        words += " end submit wait present"
        report = self.json("report", self.capture(radv(), words.format("")), "--by", "stage")
        self.assertEqual(report["ambiguous_waves"] * 3, report["matched_waves"])
        self.assertEqual(len(set(pick(report["stages"], "traced_waves"))), 1)

        report = self.listing(self.capture(radv(), words.format("endpass barrier pass")))
        fragments = [row for row in report["shaders"] if row["stage"] == "fragment"]
        self.assertCountEqual(pick(fragments, "pipeline"), [("a",), ("b",)])

    def test_real_programs(self) -> None:
        for gpu in radv(25, "renoir"), radv(26, "gfx1201"):
            with self.subTest(gpu=str(gpu)):
                result = self.run_on(
                    gpu, ["vkcube", "--c", 4], settings={"frame": 2}, vgpu={"real_time": 1}
                )
                report = self.json("report", *result.files("*.rgp"), "--by", "stage")
                self.assertEqual(report["unmatched_waves"], 0)
                stages = {row["stage"] for row in report["shaders"] if row["traced_waves"]}
                self.assertLessEqual({"vertex", "fragment"}, stages)
                # The idle time between its submits does not dilute the occupancy.
                self.assertGreater(sum(row["waves_per_simd"] for row in report["stages"]), 0.5)
        # Every name that the table shows can be picked, also that of the driver's own clears.
        for name in {row["pipeline"] for row in report["shaders"]}:
            shown = self.json("report", *result.files("*.rgp"), "--by", "stage", "--pipeline", name)
            self.assertEqual({row["pipeline"] for row in shown["shaders"]}, {name})

    def test_the_terminal_s_listing_and_its_options(self) -> None:
        more = "dispatch push=2 dispatch computememory name=summary push dispatch"
        words = LOOPS.replace("dispatch", more)
        path = self.capture(radv(25, "navi21"), words)
        self.assertEqual(iterations(self.listing(path, "--event", 1), "compute"), 2)
        self.assertEqual(iterations(self.listing(path, "--pipeline", "SUM"), "compute"), 39 / 2)

        text = self.tool("report", path, "--pipeline", "mary").stdout
        self.assertEqual(re.findall(r"^Pipeline: +(.*)", text, re.MULTILINE), ["summary"])
        self.assertRegex(text, r"Time: +\d+% .*, most at the \w+ at \+0x")
        self.assertRegex(text, r"########## .*[sv]_")
        self.assertRegex(text, r"s_waitcnt .*; waits for \+0x")
        rows = self.listing(path, "--event", 2)["instructions"]
        kinds = {f"+{row['offset']:#x}": row["kind"] for row in rows}
        for counter, expected in ("vmcnt", {"vmem"}), ("lgkmcnt", {"lds"}):
            waits = [row for row in rows if re.fullmatch(rf"s_waitcnt {counter}\S+", row["text"])]
            offsets = [offset for row in waits for offset in row["waits_for"].split()]
            self.assertEqual({kinds[offset] for offset in offsets}, expected)
        loop = self.tool("report", path, "--event", 0).stdout
        self.assertRegex(loop, r"(?s) / [sv]_.* \| [sv]_.* \\ s_c?branch")
        self.assertRegex(loop, r"saveexec_b64")

        table = self.tool("report", path, "--by", "instruction", "--top", 3, "--format", "csv")
        costs = [int(row["latency_cycles"]) for row in csv.DictReader(table.stdout.splitlines())]
        everything = sorted(row["latency_cycles"] for row in self.listing(path)["instructions"])
        self.assertEqual(costs, everything[:-4:-1])

        self.fails("report", path, "--pipeline", "su", saying='could be "sum" or "summary"')
        self.fails("report", path, "--pipeline", "sea", saying="has no pipeline")
        self.fails("report", path, "--event", 99, saying="has no event 99")
        self.fails("report", path, "--event", 0, "--by", "label", saying="go with", status=2)
        self.fails("report", path, "--code", "kernel.elf", saying="its address", status=2)
        self.fails("report", path, "--code", "none@0x100", saying="none: No such file")
        self.fails("report", path, "--code", f"{harness.TOOL}@0", saying="not for an AMD GPU")
        timing = self.timing_file("a.csv", [reading.Work(0, 1)])
        for page in "--top=1", "--html=page.html":
            self.fails("report", timing, "--by", "instruction", page, saying="is a timing file")

    def test_without_a_fitting_llvm_there_are_figures_and_one_line(self) -> None:
        path = self.capture(radv(26, "gfx1201"), LOOPS)
        # LLVM 14 aborts when it is asked for this chip.
        for library in "libLLVM-14.so.1", "libc.so.6", "missing.so":
            with self.subTest(library):
                report = self.listing(path, "--llvm", library)
                self.assertEqual(iterations(report, "compute"), 37)
                self.assertEqual({row["text"] for row in report["instructions"]}, {None})
                self.assertEqual(sum("LLVM 19 or later" in note for note in report["notes"]), 1)
        result = self.tool("report", path, "--event", 0, "--llvm", "libLLVM-14.so.1")
        self.assertRegex(result.stdout, r"\(end\) bfb00000")
        self.assertEqual(result.stderr, "")

    def test_a_crash_in_llvm_costs_only_that_instruction_s_text(self) -> None:
        library = harness.BUILD / "tests/tokens/libcrashing_llvm.so"
        path = self.capture(radv(), LOOPS.replace("compute ", "computememory "))
        notes = self.listing(path, "--llvm", library)["notes"]
        self.assertIn("some instructions have no text: LLVM crashed 8 times", notes)
        rows = self.listing(path, "--event", 0, "--llvm", library)["instructions"]
        self.assertIn("wait", {row["kind"] for row in rows})
        self.assertEqual(
            [row["text"] for row in rows],
            [None if row["kind"] == "wait" else f"gfx1030 {row['size']}" for row in rows],
        )

    def test_waves_that_ran_other_code_are_counted_and_left_out(self) -> None:
        path = self.capture(radv(), LOOPS, vgpu={"work_bytes": 200})
        report = self.json("report", path, "--by", "instruction")
        self.assertEqual((report["matched_waves"], report["instructions"]), (0, []))
        notes = "\n".join(report["notes"])
        self.assertRegex(notes, f"fit no shader.*: {report['unmatched_waves']};")

        path = self.capture(radv(), LOOPS, settings={"instruction_timing": "off"})
        self.assertIn("--instruction-timing off", self.tool("report", path, "--by", "stage").stdout)

    def test_the_card_agrees_with_the_driver_s_statistics(self) -> None:
        words = "begin computememory name=big push dispatch end submit wait present"
        for gpu in radv(26, "vega10"), radv(26, "navi21"), radv(26, "gfx1201"):
            with self.subTest(gpu=str(gpu)):
                settings = {"shader_details": "on", "instruction_timing": "off"}
                path = self.capture(gpu, words, settings=settings)
                (card,) = self.json("report", path, "--by", "stage")["shaders"]
                self.tool("export", path, "--shaders", gpu.chip)
                (text,) = (self.folder / gpu.chip).glob("*.txt")
                driver = dict(re.findall(r"^\s*([\w ]+): (\d+)$", text.read_text(), re.MULTILINE))
                # From GFX10, RADV counts a wave64 as two.
                scale = card["wave_size"] // 32 if gpu.chip != "vega10" else 1
                waves = card["max_waves_per_simd"] * scale
                self.assertEqual(waves, int(driver["Subgroups per SIMD"]))
                self.assertEqual(
                    pick([card], "pipeline vgprs lds_bytes limited_by traced_waves"),
                    [("big", int(driver["VGPRs"]), int(driver["LDS size"]), "lds", 0)],
                )
                self.assertGreaterEqual(card["scratch_bytes"], 1024 * 4 * card["wave_size"])
