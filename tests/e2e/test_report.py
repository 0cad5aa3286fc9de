# SPDX-License-Identifier: MIT
"""`report`, and `info` on timing files."""

import csv
import io
import re
import subprocess

import harness
import reading
from harness import LAVAPIPE, TOOL, radv
from reading import HOSTILE_LABELS, Work, pick
from test_info import GFX11_HEADER, TRACES, needs_traces
from timing_csv import read_rows

# Two queues overlap from 20 to 30, and nothing runs from 50 to 70.
SCENE = [
    Work(0, 10, "scene > sky", "sky"),
    Work(10, 30, "scene > ground", "ground"),
    Work(20, 50, "scene", "blur", queue="compute"),
    Work(70, 75, "", "sky", frame=1),
    Work(0, None, "ui", frame=1),
]
SCRIPT = (
    "begin=once label=scene pass bind label=sky draw*3 endlabel endpass endlabel "
    "barrier compute=1 dispatch=4,2 end submit wait"
).split()


class Timing(reading.Case):
    def test_overlap_counts_once(self) -> None:
        report = self.json("report", self.timing_file("a.csv", SCENE))
        self.assertEqual(pick([report], "span_us time_us gap_us frame_count"), [(75, 55, 20, 2)])
        self.assertEqual(
            pick(report["labels"], "label time_us events incomplete"),
            [
                ("scene", 50, 3, False),
                ("scene > ground", 20, 1, False),
                ("scene > sky", 10, 1, False),
                (None, 5, 1, False),
                ("ui", None, 1, True),
            ],
        )
        self.assertEqual(
            pick(report["pipelines"], "pipeline time_us time_per_frame_us longest_us"),
            [("blur", 30, 15, 30), ("ground", 20, 10, 20), ("sky", 15, 7.5, 10)]
            + [(None, None, None, None)],
        )
        self.assertEqual(pick(report["frames"], "frame time_us"), [(0, 50), (1, 5)])
        self.assertEqual([event["event"] for event in report["events"]], [2, 1, 0, 3, 4])
        self.assertEqual(
            pick(report["gaps"], "start_us time_us after_event before_event"), [(50, 20, 2, 3)]
        )
        self.assertIn("1 of 5 rows have no time (the first: not probed)", report["notes"][0])

    def test_nothing_measured_is_not_zero(self) -> None:
        report = self.json("report", self.timing_file("a", [Work(0, None)]))
        self.assertEqual(pick([report], "time_us time_per_frame_us"), [(None, None)])

    def test_text_and_csv_hold_the_same_figures(self) -> None:
        path = self.timing_file("a.csv", SCENE)
        text = self.tool("report", path, "--by", "label").stdout
        self.assertRegex(text, r"\n +90\.9 +25\.0 us +15\.0 us +- +scene +1\.5 +30\.0 us\n")
        self.assertRegex(text, r"\AGPU per frame: median 27\.5 us, .* worst 50\.0 us \(frame 0\)\n")
        self.assertRegex(text, r" ! +ui ")
        self.assertNotIn("Pipelines", text)
        rows = csv.DictReader(io.StringIO(self.tool("report", path, "--format=csv").stdout))
        figures = pick(rows, "kind label pipeline time_us")
        self.assertIn(("label", "scene", "", "50.000"), figures)
        self.assertIn(("pipeline", "", "sky", "15.000"), figures)
        self.assertIn(("gap", "", "", "20.000"), figures)

    def test_by_picks_each_table(self) -> None:
        path = self.timing_file("a.csv", SCENE)
        for kind in "label pipeline type queue frame event barrier gap".split():
            report = self.json("report", path, "--by", kind)
            tables = [key for key, value in report.items() if isinstance(value, list)]
            self.assertEqual(tables, [kind + "s", "notes"])
        self.assertIn("has no barriers", self.tool("report", path, "--by", "barrier").stderr)

    def test_a_file_that_lost_some_columns_is_still_ours(self) -> None:
        path = self.timing_file("a.csv", SCENE)
        path.write_text(path.read_text().replace("queue", "x", 1).replace("method", "y", 1))
        report = self.json("report", path)
        self.assertEqual(pick([report], "source time_us"), [("timing file", 55)])
        self.assertEqual(report["pipelines"][0]["pipeline"], "blur")

    def test_the_top_twenty_are_the_default(self) -> None:
        times = [(i * 7919) % 5000 + 1 for i in range(5000)]
        rows = [Work(i * 5000, i * 5000 + time) for i, time in enumerate(times)]
        path = self.timing_file("a.csv", rows)
        for options, count in [("", 20), ("--top 3", 3), ("--top all", 5000)]:
            events = self.json("report", path, *options.split())["events"]
            self.assertEqual([event["time_us"] for event in events], sorted(times)[::-1][:count])
        self.assertIn("Events, top 20 of 5000", self.tool("report", path).stdout)
        self.assertIn("--top all", self.tool("report", path, "--format=csv").stderr)

    def test_frames_can_be_picked(self) -> None:
        path = self.timing_file("a.csv", SCENE)
        self.assertEqual(self.json("report", path, "--frame", "1-9")["time_us"], 5)
        picked = self.json("report", path, "--frame", 1)
        self.assertEqual(pick(picked["events"], "event"), [(3,), (4,)])
        self.fails("report", path, "--frame", 7, saying="no row of the frames")
        self.fails("report", path, "--frame", "x", saying="not a list", status=2)

    def test_csv_keeps_the_columns_of_the_first_release_in_their_places(self) -> None:
        output = self.tool("report", self.timing_file("a.csv", SCENE), "--format=csv").stdout
        released = (
            "kind,event,frame,time_us,share_percent,time_per_frame_us,queue,type,pipeline,label,"
            "start_us,events,commands,longest_us,after_event,before_event,inferred,incomplete,"
        )
        self.assertEqual(output[: len(released)], released)

    def test_labels_print_as_a_tree_with_self_time(self) -> None:
        times = {"a > x": 30, "b > y > z": 35, "a": 5, "a > w": 10, "b > v": 2}
        rows = [Work(i * 100, i * 100 + t, label) for i, (label, t) in enumerate(times.items())]
        path = self.timing_file("a.csv", rows)
        text = self.tool("report", path, "--by=label").stdout
        self.assertEqual(
            re.findall(r"(?:us|0)  ( *[a-z]) ", text),
            ["a", "  x", "  w", "b", "  y", "    z", "  v"],
        )
        labels = pick(self.json("report", path)["labels"], "label time_us self_time_us")
        self.assertEqual(labels[:2], [("a", 45, 5), ("b", 37, 0)])

    def test_by_combines_keys_and_groups_labels(self) -> None:
        rows = [
            Work(0, 1, "graph > MUL q-0 > kernel", "mul", size=64),
            Work(1, 3, "graph > MUL k-1 > kernel", "mul", size=64),
            Work(3, 7, "graph > MUL v-1", "mul", size=128),
            Work(7, 15, "graph > ADD sum,1", "add", size=64),
            Work(15, 31, "graph"),
        ]
        path = self.timing_file("a.csv", rows)
        groups = self.json("report", path, "--by", "Pipeline, size")["groups"]
        self.assertEqual(
            pick(groups, "pipeline size time_us"),
            [(None, None, 16), ("add", "64", 8), ("mul", "128", 4), ("mul", "64", 3)],
        )
        labels = self.json("report", path, "--by", "label=^[A-Z]{2,}")["labels"]
        self.assertEqual(pick(labels, "label time_us"), [(None, 16), ("ADD", 8), ("MUL", 7)])
        groups = self.json("report", path, "--by", "size,label=-([0-9])$")["groups"]
        self.assertIn(("1", "64", 2), pick(groups, "label size time_us"))
        for by, cause in {
            "pipelin": "one of all|label",
            "label,event": "combines only",
            "type=x": "only for label",
            "label=(": "not a regular expression",
        }.items():
            self.fails("report", path, "--by", by, saying=cause, status=2)

    def test_filter_narrows_every_table_before_top(self) -> None:
        path = self.timing_file("a.csv", SCENE)
        report = self.json("report", path, "--filter", "SKY", "--top", 1)
        self.assertEqual(pick(report["labels"], "label share_percent"), [("scene > sky", 18.2)])
        self.assertEqual(pick(report["pipelines"], "pipeline"), [("sky",)])
        self.assertEqual(pick(report["events"], "event"), [(0,)])
        self.assertEqual(report["queues"], [])
        self.assertIn("match --filter", self.tool("report", path, "--by=type", "--filter=z").stderr)

    def test_repeats_of_a_draw_are_one_row(self) -> None:
        rows = [
            Work(start, start + time, "", "p", frame, size=size, fs="0xab")
            for frame in range(3)
            for start, time, size in [(frame * 100, 20, 36), (frame * 100 + 50, 10, 3 + frame)]
        ]
        path = self.timing_file("a.csv", [*rows, Work(400, 401, frame=2, type="copy")])
        self.assertEqual(
            pick(self.json("report", path)["draws"], "time_per_frame_us events size shaders"),
            [(20, 3, "36", "fs 0xab"), (10, 3, None, "fs 0xab"), (0.333, 1, None, None)],
        )
        text = self.tool("report", path).stdout
        self.assertRegex(text, r"10\.0 us +draw +p +varies +fs 0xab")
        self.assertNotRegex(text, r"\(none\)|\nEvents\n")

    def test_labels_stay_text(self) -> None:
        labels = [*HOSTILE_LABELS, "bad \udcff byte"]
        rows = [Work(i, i + 1, label, label) for i, label in enumerate(labels)]
        path = self.timing_file("a.csv", rows)
        self.assertEqual(
            [row["label"] for row in self.json("report", path)["labels"]],
            [*HOSTILE_LABELS, "bad \ufffd byte"],
        )
        self.assertNotRegex(self.tool("report", path).stdout, "[\x00-\x09\x0b-\x1f\x9b\u202e]")
        output = self.tool("report", path, "--format=csv", "--by=label").stdout
        self.assertEqual(
            [row["label"] for row in csv.DictReader(io.StringIO(output))][1:4],
            ["'" + labels[1], "?]0;title??[2J?", labels[3]],
        )

    def test_a_pipe_is_read_like_a_file(self) -> None:
        path = self.timing_file("a.csv", [Work(i, i + 0.5) for i in range(3000)])
        output = subprocess.check_output([TOOL, "report", "/dev/stdin"], input=path.read_bytes())
        self.assertRegex(output.decode(), r"GPU time: +1\.50 ms")

    def test_info_describes_it(self) -> None:
        info = self.json("info", self.timing_file("a.csv", SCENE, method="isolated"))
        self.assertEqual(info["source"], "timing file, each command isolated")
        self.assertEqual(pick(info["queues"], "queue events"), [("graphics", 4), ("compute", 1)])

    def test_the_layers_file_adds_up(self) -> None:
        command = [harness.program("vkscript"), *SCRIPT]
        result = self.run_on(LAVAPIPE, command, settings={"mode": "timing", "submit": "all"})
        (path,) = result.files("*.csv")
        times = [float(row["time_us"]) for row in read_rows(path)]
        report = self.json("report", path)
        labels = {row["label"]: row["time_us"] for row in report["labels"]}
        self.assertAlmostEqual(report["time_us"], sum(times))
        self.assertAlmostEqual(labels["scene > sky"], sum(times[:3]))


class Traces(reading.Case):
    def test_draws_are_marked_as_inferred(self) -> None:
        command = [harness.program("vkscript"), *SCRIPT]
        (path,) = self.run_on(radv(25, "navi21"), command, settings={"submit": 0}).files("*.rgp")
        report = self.json("report", path)
        self.assertCountEqual(
            pick(report["labels"], "label events inferred"),
            [("scene", 3, True), ("scene > sky", 3, True), (None, 1, False)],
        )
        self.assertIn(("vkCmdDispatch", "4x2x1"), pick(report["events"], "type workgroups"))
        self.assertGreater(len(report["barriers"]), 0)

        info = self.json("info", path)
        wave_cycles = sum(engine["wave_cycles"] for engine in info["engines"])
        slot_cycles = info["wave_slots"] * report["time_us"] * info["shader_clock_mhz"]
        self.assertEqual(report["waves"], info["waves"])
        self.assertAlmostEqual(report["occupancy_percent"], 100 * wave_cycles / slot_cycles, 1)
        self.assertRegex(self.tool("report", path).stdout, r"~ +sky (.|\n)*~ marks inf")
        self.fails("report", path, "--frame", 99, saying="no event of the frames in --frame")

    def test_waves_without_markers_are_not_an_idle_gpu(self) -> None:
        start, wait, end = 0xC | 1 << 7, 0xF8, 0x15 | 1 << 8
        wave = (start | wait << 32 | end << 40).to_bytes(24, "little")
        (self.folder / "a").write_bytes(GFX11_HEADER + wave)
        report = self.json("report", "a")
        keys = "span_cycles busy_percent unattributed_waves"
        self.assertEqual(pick([report], keys), [(19, None, 1)])
        self.assertEqual(len(report["notes"]), 1)

    def test_radvs_unnamed_multi_draws_are_explained(self) -> None:
        script = "repeat=3 begin=once pass bind multi=4 endpass end submit wait present done"
        command = [harness.program("vkscript"), *script.split()]
        (path,) = self.run_on(radv(25, "navi21"), command, radv_capture=1, layer=False).radv_files
        self.assertIn("multi-draws", self.json("report", path)["notes"][0])

    def test_gfx8_has_no_figures(self) -> None:
        command = [harness.program("vkscript"), *SCRIPT]
        (path,) = self.run_on(radv(25, "polaris10"), command, settings={"submit": 0}).files("*.rgp")
        self.fails("report", path, saying="GFX8 cannot be decoded")
        self.assertEqual(len(self.tool("export", path, "--streams", "out").stdout.split()), 4)

    @needs_traces
    def test_hardware_streams_give_the_reference_figures(self) -> None:
        with open(TRACES / "expected.tsv", encoding="ascii") as file:
            rows = [row for row in csv.DictReader(file, delimiter="\t") if row["last_end"] != "-"]
        self.assertTrue(rows)
        for row in rows:
            with self.subTest(row["file"]):
                (event,) = self.json("report", TRACES / row["file"])["events"]
                cycles = int(row["last_end"]) - int(row["first_start"])
                self.assertEqual(event["time_cycles"], cycles)
                self.assertEqual(event["waves"], int(row["wave_starts"]))
                in_flight = int(row["wave_cycles"]) / cycles
                self.assertAlmostEqual(event["waves_in_flight"], in_flight, delta=0.051)
                for entry in row["inst_categories"].strip("-").split(","):
                    name, _, count = entry.partition("=")
                    self.assertEqual(str(event.get(name, "")), count)


class BadInput(reading.Case):
    def test_every_command_names_the_file_and_the_cause(self) -> None:
        good = self.timing_file("good.csv", SCENE)
        text = good.read_text()
        cases = [
            (b"", "empty"),
            (b"#!/bin/sh\n", "line 1: it is text, but has no header"),
            (b"\x7fELF\x02\x01\x01" + bytes(99), "offset 0"),
            (text.encode("utf-16"), "line 1: the text is UTF-16"),
            (text.replace("20.000", "\x1b[2J").encode(), r'line 3: time_us "\?\[2J"'),
            (text.encode() + b'"' + b"x" * (17 << 20), "line 7: the row is longer than 16 MiB"),
        ]
        for data, cause in cases:
            (self.folder / "bad").write_bytes(data)
            for command in (["info"], ["report"], ["export"], ["diff", good.name]):
                with self.subTest(cause, command=command):
                    self.fails(*command, "bad", saying=f"bad: .*{cause}")
        self.fails("report", "absent", saying="absent: .*No such file")
        self.fails("report", ".", saying="(folder|directory)")
        self.fails("report", good, "--top", "many", saying="--top", status=2)

    def test_options_that_the_page_cannot_use_are_named(self) -> None:
        words = "report", self.timing_file("a.csv", [Work(0, 1)]), "--force", "--html=a.html"
        self.assertEqual(self.tool(*words).stderr, "")
        for option in "--by=pass", "--filter=draw":
            self.assertIn("do not change the page", self.tool(*words, option).stderr)
