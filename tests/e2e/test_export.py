# SPDX-License-Identifier: MIT
"""`export`, and the care that every written file gets."""

import csv
import io
import json
import random
import resource
import subprocess
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

import harness
import reading
from harness import TOOL, radv
from reading import HOSTILE_LABELS, Work, pick
from rgp_file import RgpFile

ROWS = [Work(5, 6, "a > b", "p"), Work(6, 9.5, "a"), Work(0, None)]


class Export(reading.Case):
    def trace(self) -> Path:
        script = "begin=once label=L pass bind draw endpass endlabel barrier compute dispatch end"
        command = [harness.program("vkscript"), *script.split(), "submit", "wait"]
        (path,) = self.run_on(radv(25, "navi21"), command, settings={"submit": 0}).files("*.rgp")
        return path

    def perfetto(self, path: Path) -> list[dict[str, Any]]:
        """Checks that the slices of each track nest, as Perfetto demands."""
        text = self.tool("export", path, "--perfetto", "-").stdout
        entries: list[dict[str, Any]] = json.loads(text, parse_float=Decimal)["traceEvents"]
        open_ends: dict[int, list[Decimal]] = defaultdict(list)
        for entry in (entry for entry in entries if entry["ph"] == "X"):
            stack, end = open_ends[entry["tid"]], entry["ts"] + entry["dur"]
            while stack and stack[-1] <= entry["ts"]:
                stack.pop()
            self.assertLessEqual(end, stack[-1] if stack else end, entry)
            entry["depth"] = len(stack)
            stack.append(end)
        return entries

    def test_event_rows_keep_the_files_order(self) -> None:
        path = self.timing_file("a.csv", ROWS)
        rows = csv.DictReader(io.StringIO(self.tool("export", path).stdout))
        self.assertEqual(
            pick(rows, "event start_us time_us label incomplete"),
            [
                ("0", "0.000", "1.000", "a > b", "false"),
                ("1", "1.000", "3.500", "a", "false"),
                ("2", "", "", "", "true"),
            ],
        )
        self.tool("export", path, "--events", "rows.json")
        self.assertEqual(
            json.loads((self.folder / "rows.json").read_text()), self.json("export", path)
        )

    def test_perfetto_has_events_under_their_labels(self) -> None:
        slices = [e for e in self.perfetto(self.timing_file("a.csv", ROWS)) if e["ph"] == "X"]
        self.assertEqual(pick([slices.pop(0)], "name ts dur"), [("frame 0", 0, 4.5)])
        self.assertEqual(
            pick(slices, "name ts dur depth"),
            [("a", 0, 4.5, 0), ("b", 0, 1, 1), ("draw", 0, 1, 2), ("draw", 1, 3.5, 1)],
        )
        self.assertEqual(slices[2]["args"], {"event": 0, "frame": 0, "pipeline": "p", "label": "b"})

    def test_perfetto_has_frames_passes_threads_and_arrows_on_the_systems_clock(self) -> None:
        path = self.timing_file("a.csv", [Work(5, 6, renderpass=1), Work(7, 9, renderpass=1)])
        path.write_text(path.read_text().replace("graphics,,", "graphics,4,"))
        calls = [["submit", 1000, 2000, 4], ["present", 4000, 500]]
        self.context_file(path, [
            {"type": "calibration", "cpu_ns": 10**9, "gpu_ns": 0, "boottime_ns": 3 * 10**9},
            {"type": "frame", "frame": 0, "start_ns": 10**9, "end_ns": 10**9 + 10_000, "tid": 101},
            {"type": "thread", "tid": 101, "name": "render"},
            {"type": "calls", "tid": 101, "start_ns": 10**9, "calls": calls},
        ])
        entries = self.perfetto(path)
        for entry in entries:
            entry["ts"] = entry.get("ts", 0) - 3 * 10**6
        slices = {(e["name"], e["ts"], e["dur"]): e for e in entries if e["ph"] == "X"}
        self.assertLess({("frame 0", 0, 10), ("pass 1", 5, 4), ("present", 4, 0.5)}, set(slices))
        submit, draw = slices["submit", 1, 2], slices["draw", 5, 1]
        self.assertEqual(pick([submit], "pid tid"), [(100, 101)])
        self.assertEqual(
            pick((e for e in entries if e["ph"] in "sf"), "ph tid ts"),
            [("s", 101, 1), ("f", draw["tid"], 5.5)],
        )

    def test_frames_share_a_track_when_the_clocks_drift(self) -> None:
        path = self.timing_file("a.csv", [Work(5, 6)])
        starts = [10**9 + 1_000_003 * frame for frame in range(20)]
        self.context_file(path, [
            {"type": "calibration", "cpu_ns": 10**9, "gpu_ns": 0},
            {"type": "calibration", "cpu_ns": 10**9 + 10**7, "gpu_ns": 10**7 - 1000},
            *({"type": "frame", "frame": frame, "start_ns": start, "end_ns": start + 1_000_003}
              for frame, start in enumerate(starts)),
        ])
        tracks = [entry["tid"] for entry in self.perfetto(path) if entry.get("cat") == "frame"]
        self.assertEqual(tracks, tracks[:1] * 20)

    def test_overlapping_work_keeps_its_times_in_perfetto(self) -> None:
        generator = random.Random(1)
        labels = ["", "a", "a > b", "a > b > c", *HOSTILE_LABELS]
        rows = [Work(0, 1)]
        for start in sorted(generator.choices(range(1000), k=400)):
            label, queue = generator.choice(labels), generator.choice(HOSTILE_LABELS[:2])
            rows.append(Work(start, start + generator.randrange(1, 30), label, label, 0, queue))
        entries = self.perfetto(self.timing_file("a.csv", rows))
        self.assertCountEqual(
            [(e["ts"], e["ts"] + e["dur"]) for e in entries if e.get("cat") == "event"],
            [(row.start, row.end) for row in rows],
        )
        self.assertLess(set(HOSTILE_LABELS), {entry["name"] for entry in entries})

    def test_a_trace_gives_perfetto_barriers_and_occupancy(self) -> None:
        path = self.trace()
        entries = self.perfetto(path)
        slices = pick((e for e in entries if e["ph"] == "X"), "cat name")
        self.assertLess({("label", "L"), ("event", "vkCmdDraw"), ("barrier",) * 2}, set(slices))
        self.assertEqual(
            {e["name"] for e in entries if e["ph"] == "C" and e["args"].get("waves")},
            {f"engine {trace.engine}" for trace in RgpFile(path).traces},
        )

    def test_streams_and_code_objects_are_the_files_bytes(self) -> None:
        path = self.trace()
        file = RgpFile(path)
        expected = {f"se{trace.engine}.sqtt": trace.data for trace in file.traces}
        for number, code in enumerate(file.code_objects):
            (api_hash,) = code.pipelines
            expected[f"{number}.{api_hash:#018x}.elf"] = code.elf
        self.assertGreaterEqual(len(file.code_objects), 2)

        result = self.tool("export", path, "--streams", "new/out", "--code-objects", "new/out")
        written = [self.folder / line for line in result.stdout.splitlines()]
        self.assertEqual({p.name.split(".", 1)[1]: p.read_bytes() for p in written}, expected)
        self.assertEqual(self.json("report", written[0])["event_count"], 2)

        # One file in the way stops them all.
        written[0].unlink()
        self.fails("export", path, "--streams", "new/out", saying="exists; .*--force")
        self.assertFalse(written[0].exists())

    def test_every_pipeline_gets_the_stages_that_it_shares(self) -> None:
        script = "begin pass bind draw endpass rendering bind draw endrendering end submit wait"
        command = [harness.program("vkscript"), *script.split()]
        (path,) = self.run_on(radv(25, "navi21"), command, settings={"submit": 0}).files("*.rgp")
        objects = RgpFile(path).code_objects
        self.assertTrue(any(len(code.pipelines) > 1 for code in objects))
        self.tool("export", path, "--code-objects", "out")
        for api_hash in {api_hash for code in objects for api_hash in code.pipelines}:
            self.assertCountEqual(
                [file.read_bytes() for file in self.folder.glob(f"out/*.{api_hash:#018x}.elf")],
                [code.elf for code in objects if api_hash in code.pipelines],
            )

    def test_a_timing_file_has_no_streams(self) -> None:
        path = self.timing_file("a.csv", ROWS)
        self.fails("export", path, "--streams", "out", saying="only an .rgp file does")
        self.fails("export", path, "--code-objects", "out", saying="holds no code objects")
        self.assertFalse((self.folder / "out").exists())

    def test_nothing_is_replaced_unasked(self) -> None:
        path = self.timing_file("a.csv", ROWS)
        original, target = path.read_bytes(), self.folder / "taken"
        (self.folder / "link").symlink_to(path)
        for command in ("export --events", "export --perfetto", "report --html"):
            with self.subTest(command):
                words = command.split()
                target.write_text("mine")
                self.fails(*words, target, path, saying="taken exists")
                self.assertEqual(target.read_text(), "mine")
                self.tool(*words, target, path, "--force")
                self.assertIn("draw", target.read_text())
                self.fails(*words, "link", path, "--force", saying="the capture itself")
                self.fails(*words, "absent/x", path, saying="absent/x: No such file")
        self.assertEqual(path.read_bytes(), original)

    def test_two_results_cannot_share_a_file(self) -> None:
        path = self.timing_file("a.csv", ROWS)
        (self.folder / "here").symlink_to(self.folder)
        (self.folder / "taken").write_text("mine")
        (self.folder / "alias").symlink_to("taken")
        for events, perfetto in ("-", "-"), ("x", "./x"), ("x", "here/x"), ("taken", "alias"):
            with self.subTest(perfetto):
                words = f"--events={events}", f"--perfetto={perfetto}", "--force"
                self.fails("export", path, *words, saying="a file each", status=2)
        self.assertFalse((self.folder / "x").exists())
        self.assertEqual((self.folder / "taken").read_text(), "mine")
        self.tool("export", path, "--events=x", "--perfetto=here/y")

    def test_a_failed_write_leaves_no_half_file(self) -> None:
        path, page = self.timing_file("a.csv", ROWS), self.folder / "page.html"
        result = subprocess.run(
            [TOOL, "report", path, "--html", page],
            capture_output=True,
            text=True,
            restore_signals=False,  # Python ignores SIGXFSZ
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "page.html: File too large")
        self.assertFalse(page.exists())
