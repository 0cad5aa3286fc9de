# SPDX-License-Identifier: MIT
"""In timing mode each execution has times of its own, or a counted gap."""

import json
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import harness
from harness import LAVAPIPE, radv
from timing_case import NAVI21, TimingCase, vkscript
from timing_csv import Row, columns, is_cut_off
from vgpu_log import opcode

COMPUTE_QUEUE, TRANSFER_QUEUE = 0x2, 0x4
DISPATCH_DIRECT, RELEASE_MEM = 0x15, 0x49


class Executions(TimingCase):
    def test_each_execution_of_a_pending_buffer_has_its_own_times(self) -> None:
        rows = self.capture(
            """begin=simultaneous compute push=200 dispatch barrier dispatch end
            await=1 submit submit=0,0 submit2*40 hostsignal=1"""
        )
        submits = [0, 1, 1, *range(2, 42)]
        self.assertEqual(
            columns(rows, "batch submit"),
            [f"{batch}|{submit}" for batch, submit in enumerate(submits) for _ in range(2)],
        )
        self.assert_distinct_times(rows)

    def test_a_secondary_carries_the_pass_of_each_execution(self) -> None:
        script = """cb=1 secondary=pass,simultaneous bind label=inner draw*70 endlabel end
            cb=2 secondary=simultaneous compute dispatch end
            cb=0 begin=simultaneous pass=secondaries execute=1 endpass execute=2,2
            pass bind draw=6 endpass label=again pass=secondaries execute=1 endpass endlabel end
            submit=0,0"""
        for gpu in (LAVAPIPE, NAVI21):
            with self.subTest(gpu=gpu):
                rows = self.capture(script, gpu)
                expected = []
                for first in (1, 4):
                    expected += [f"{first}|3|inner"] * 70 + ["0|64|"] * 2
                    expected += [f"{first + 1}|6|"] + [f"{first + 2}|3|again > inner"] * 70
                self.assertEqual(columns(rows, "renderpass count label"), expected)
                self.assertEqual(set(columns(rows, "gap")), {""})
        self.assert_distinct_times(rows)

    def test_a_secondary_run_twice_in_one_pass_is_a_counted_gap(self) -> None:
        rows = self.capture(
            """cb=1 secondary=pass,simultaneous bind draw end cb=0 begin
            pass=secondaries execute=1,1 endpass pass=secondaries execute=1 endpass end submit"""
        )
        self.assertEqual(columns(rows, "renderpass gap"), ["1|", "1|simultaneous use", "2|"])
        self.assertIn("1 gap: run twice in one render pass", self.result.messages[-1])

    def test_a_nested_secondary_of_one_command_is_timed_each_time(self) -> None:
        gap = "simultaneous use"
        for work, gaps in ("dispatch", ["", "", ""]), ("dispatch*2", ["", "", gap, gap, ""]):
            rows = self.capture(
                f"""cb=1 secondary=simultaneous compute {work} end
                cb=2 secondary=simultaneous execute=1,1 compute dispatch=9 end
                cb=0 begin execute=2 end submit wait""",
                radv(26, "navi31"),
                validation=False,  # Debian 12's does not know nested command buffers.
            )
            self.assertEqual(columns(rows, "gap"), gaps)
            self.assert_distinct_times([row for row in rows if not row["gap"]])

    def test_a_suspended_pass_is_one_pass(self) -> None:
        script = """begin=simultaneous compute dispatch rendering=suspend bind draw endrendering end
            cb=1 begin=simultaneous rendering=resume,suspend bind draw endrendering end
            cb=2 begin=simultaneous rendering=resume bind draw endrendering compute dispatch end
            submit=0,1,2,0,2"""
        for timing in ("submitted", "isolated"):
            with self.subTest(timing=timing):
                rows = self.capture(script, radv(22, "navi21"), timing=timing)
                self.assertEqual(
                    columns(rows, "batch renderpass"),
                    ["0|0", "0|1", "1|1", "2|1", "2|0", "3|0", "3|2", "4|2", "4|0"],
                )
                self.assert_distinct_times(rows)

    def test_buffers_recorded_before_the_capture(self) -> None:
        script = """cb=1 secondary=pass bind draw end cb=2 begin compute dispatch end
            repeat=40 cb=0 begin=once pass=secondaries execute=1 endpass end
            submit=0,2 wait qinsert=AmdFrameEnd done"""
        rows = self.capture(script, frame=35)
        self.assertEqual(columns(rows, "frame type gap"), ["35|draw|", "35|compute|"])
        rows = self.capture(script, frame=35, probe="armed")
        self.assertEqual(columns(rows, "type event_count gap"), ["unknown|0|unprobed"] * 2)
        self.assertIn("2 gaps: recorded before the capture was armed", self.result.messages[-1])

    def test_one_buffer_on_two_queues_at_once_is_a_counted_gap(self) -> None:
        script = """queue=compute begin=simultaneous compute dispatch end await=1 submit
            queue=compute,1 submit wait hostsignal=1 queue=compute wait"""
        rows = self.capture(script, NAVI21)
        self.assertEqual(columns(rows, "count gap"), ["64|several queues"] * 2)
        self.assertRegex(self.result.messages[-1], "2 gaps: .*--probe always")

        rows = self.capture(script, NAVI21, validation=False, probe="always")
        self.assertEqual(
            columns(rows, "queue gap"),
            ["compute1.0|simultaneous use", "compute1.1|simultaneous use"],
        )

    def test_one_buffer_on_two_queues_in_turn(self) -> None:
        rows = self.capture(
            """queue=compute begin=simultaneous compute dispatch end
            repeat=4 queue=compute,i submit wait done""",
            NAVI21,
            probe="always",
        )
        self.assertEqual(columns(rows, "queue"), [f"compute1.{i}" for i in range(4)])
        self.assert_distinct_times(rows)

    def test_device_group_submissions(self) -> None:
        rows = self.capture(
            """begin=simultaneous compute push=50 dispatch end group submit wait
            group signal=1 submit=0,0 group await=1 submit""",
            submit="1-2",
        )
        self.assertEqual(columns(rows, "batch submit"), ["0|1", "1|1", "2|2"])
        self.assert_distinct_times(rows)

    def test_a_group_of_two_gpus_is_refused(self) -> None:
        script = vkscript("--group begin compute dispatch end submit")
        result = self.run_on(LAVAPIPE, script, settings={"mode": "timing", "submit": "all"})
        self.assertEqual(result.files(), [])
        self.assertRegex(result.messages[0], "^no timing on .*: the device is a group of GPUs")

    def test_a_backlog_is_bounded_and_counted(self) -> None:
        rows = self.capture(
            """begin=simultaneous fill end await=1 submit submit*17000 hostsignal=1 wait""",
            validation=False,
            granularity="frame",
        )
        self.assertEqual(columns(rows, "type gap"), ["clear|", "unknown|backlog"])
        skipped = 17001 - int(rows[0]["event_count"])
        self.assertIn(f"; {skipped} submissions not measured", self.result.messages[-1])

    def test_a_deep_queue_needs_few_mappings(self) -> None:
        count_mappings = "'shell=wc -l </proc/$PPID/maps'"
        rows = self.capture(
            f"""begin=simultaneous compute dispatch end await=1 submit submit*2500 {count_mappings}
            submit*2500 {count_mappings} hostsignal=1 wait submit""",
            NAVI21,
            validation=False,
            granularity="frame",
        )
        self.assertEqual(columns(rows, "type gap"), ["compute|", "unknown|backlog"])
        full, later = map(int, self.result.stdout.split())
        self.assertLess(full, 10000)
        self.assertLess(later - full, 100)

    def test_the_host_collects_without_adding_to_a_submission(self) -> None:
        script = """cb=1 secondary compute dispatch=9 end cb=0 begin compute dispatch execute=1 end
            repeat=20 submit wait done"""
        rows = self.capture(script, NAVI21, granularity="pass")
        self.assertEqual(len(set(columns(rows, "draw_start"))), 20)
        self.assert_distinct_times(rows)

        def count_dispatches(layer: bool) -> int:
            """RADV copies queries with one."""
            result = self.run_on(
                NAVI21,
                vkscript(script),
                layer=layer,
                settings={"mode": "timing", "submit": "all", "granularity": "pass"},
                vgpu={"log_packets": 1},
            )
            packets = [packet for job in result.vgpu.jobs() for packet in job]
            return sum(opcode(packet) == DISPATCH_DIRECT for packet in packets)

        self.assertEqual(count_dispatches(layer=True), count_dispatches(layer=False))

    def test_a_long_capture_leaves_no_timestamp_behind(self) -> None:
        """Its one-time buffers have no twins, but for those near its end."""
        record = "begin=once compute dispatch end"
        result = self.run_on(
            NAVI21,
            vkscript(
                f"""repeat=29 {record} submit wait qinsert=AmdFrameEnd done cb=1 {record}
                cb=0 {record} submit wait qinsert=AmdFrameEnd submit=1 wait"""
            ),
            settings={"mode": "timing", "frame": "0-29", "granularity": "pass"},
            vgpu={"log_packets": 1},
        )
        self.assertEqual(columns(self.only_file(result), "gap"), [""] * 30)
        jobs = [[opcode(packet) for packet in job] for job in result.vgpu.jobs()]
        *_, inside, after = (job.count(RELEASE_MEM) for job in jobs if DISPATCH_DIRECT in job)
        self.assertEqual((inside > 0, after), (True, 0))

    def test_threads(self) -> None:
        rows = self.capture(
            "threads=4 repeat=20 begin=once compute dispatch*3 end submit wait done done"
        )
        self.assertEqual(columns(rows, "submit"), [str(i // 3) for i in range(240)])
        self.assert_distinct_times(rows)


class MergedRows(TimingCase):
    """The layer logs less for merged rows, and least for one-time command buffers."""

    @staticmethod
    def random_program() -> tuple[str, list[str]]:
        """Also gives each command's pipeline."""
        generator, pipelines, depth = random.Random(1), [], 0
        words = ["cb=1 secondary=simultaneous label=inner fill endlabel end"]
        for turn in range(120):
            variant = turn % 3
            begin = generator.choice(("begin", "begin=once", "begin=once"))
            words.append(f"cb=0 {begin} compute={variant} name=c{variant}")
            for _ in range(generator.randrange(1, 12)):
                ended = generator.randint(0, min(depth, generator.choice((0, 1, 4))))
                words += ["endlabel"] * ended
                depth -= ended
                for _ in range(generator.randint(0, min(4 - depth, 2))):
                    depth += 1
                    words.append(f"label={depth}{generator.choice(('a', 'a', 'a', 'ab'))}")
                if generator.random() < 0.3:
                    variant = generator.randrange(3)
                    words.append(f"compute={variant} name=c{variant}")
                count = generator.randint(1, 4)
                work, names = generator.choice(
                    [(f"dispatch={count}*{count}", [f"c{variant}"] * count)] * 6
                    + [
                        ("barrier insert=x", []),
                        ("fill*3", [""] * 3),
                        (f"execute=1 compute={variant}", [""]),
                        (f"pass=multiview bind name=g draw*{count} endpass", ["g"] * count),
                    ]
                )
                words.append(work)
                pipelines += names
            # The next pipelines are likely to get the handles of the destroyed ones.
            words.append("end submit wait destroy" if turn % 10 == 0 else "end submit wait")
        words += ["cb=0 begin", *["endlabel"] * depth, "end submit wait"]
        return " ".join(words), pipelines

    @staticmethod
    def merge(commands: list[Row]) -> str:
        def shared(column: str, otherwise: str) -> str:
            values = set(columns(commands, column))
            return values.pop() if len(values) == 1 else otherwise

        count = sum(int(command["count"]) for command in commands)
        label = " > ".join(os.path.commonprefix([row["label"].split(" > ") for row in commands]))
        cells = [shared("type", "mixed"), shared("cs", "0x0"), shared("pipeline", ""), label]
        return "|".join([commands[0]["event_index"], str(count), *cells])

    def test_they_hold_what_their_commands_rows_would(self) -> None:
        script, pipelines = self.random_program()
        commands = self.capture(script, NAVI21, validation=False)
        self.assertEqual(columns(commands, "pipeline"), pipelines)
        for granularity in "pass", "batch":
            rows = self.capture(script, NAVI21, validation=False, granularity=granularity)
            left = iter(commands)
            self.assertEqual(
                columns(rows, "event_index count type cs pipeline label"),
                [self.merge([next(left) for _ in range(int(row["event_count"]))]) for row in rows],
            )
            self.assertIsNone(next(left, None))

    def test_a_label_inside_itself_gives_no_row_a_label_that_some_work_lacks(self) -> None:
        """The first two dispatches have the same path, as a repeated label counts once."""
        start = "begin compute label=a label=b dispatch endlabel label=a label=b dispatch"
        script = f"""{start} endlabel endlabel label=c dispatch endlabel endlabel end submit wait
            {start} dispatch endlabel*3 end submit wait"""
        rows = self.capture(script, NAVI21, validation=False, granularity="pass")
        self.assertEqual(columns(rows, "event_count label"), ["3|a", "3|a > b"])


class Endings(TimingCase):
    SETTINGS = {"mode": "timing", "submit": "all"}
    WORK = "begin=simultaneous compute push=100 dispatch*2 end submit wait submit*49"

    def assert_cut_off(self, path: Path, expected: bool = True) -> None:
        """Going by the CSV alone."""
        self.assertEqual(is_cut_off(path), expected)
        path.with_suffix(".jsonl").unlink()
        command = [str(harness.TOOL), "report", "--format", "json", str(path)]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        self.assertEqual((report["cut_off"], report["incomplete"]), (expected, expected))

    def test_exit_with_work_that_the_host_has_yet_to_read(self) -> None:
        work = "repeat=20 cb=i begin=once compute dispatch=60000 dispatch end submit done exit"
        self.assertEqual(len(rows := self.capture(work, NAVI21, validation=False)), 40)
        self.assert_distinct_times(rows)
        self.assert_cut_off(self.result.files()[0], False)

    def test_an_end_before_the_frames_asked_for(self) -> None:
        rows = self.capture(f"{self.WORK} wait", validation=False, submit="0-99")
        self.assertRegex(self.result.messages[-1], f"submits 0-49; {len(rows)} rows")
        self.assert_cut_off(self.result.files()[0])

    def test_exit_with_work_in_flight(self) -> None:
        self.assertEqual(len(rows := self.capture(f"{self.WORK} exit", validation=False)), 100)
        self.assert_distinct_times(rows)

    def test_exit_with_work_that_will_never_run(self) -> None:
        rows = self.capture(f"{self.WORK} await=1 submit exit", NAVI21, validation=False)
        self.assertEqual(columns(rows, "gap"), [""] * 100 + ["unfinished"] * 2)

    def test_rows_reach_the_file_while_the_program_runs(self) -> None:
        process = self.launch(LAVAPIPE, vkscript(f"{self.WORK} read kill"), settings=self.SETTINGS)
        process.wait_until(
            lambda: any(path.read_text().count("\n") == 102 for path in process.files("*.csv"))
        )
        self.assertEqual(len(self.only_file(process.finish(-signal.SIGKILL))), 100)
        self.assert_cut_off(process.files()[0])

    def test_a_kill_leaves_no_sampled_row_that_the_context_lacks(self) -> None:
        """One submission fills the buffer of rows twice, and the second write is fatal."""
        work = f"begin compute label={'x' * 1000} dispatch*1500 endlabel end submit wait"
        process = self.launch(
            NAVI21,
            vkscript(f"killatseek=100000 {work}"),
            settings=self.SETTINGS | {"timing": "sampled", "interval": 2},
        )
        rows = self.only_file(process.finish(-signal.SIGSYS))
        lines = process.files()[0].with_suffix(".jsonl").read_text().splitlines()
        described = [r["event_index"] for r in map(json.loads, lines) if r["type"] == "sampled_row"]
        self.assertGreater(len(rows), 100)
        self.assertEqual([int(row["event_index"]) for row in rows], described[: len(rows)])

    def test_a_full_disk_leaves_whole_rows(self) -> None:
        result = self.run_on(
            LAVAPIPE,
            vkscript(f"{self.WORK} wait 'shell=sleep 0.2' submit*100"),
            settings=self.SETTINGS,
            wrapper=["prlimit", "--fsize=30000"],
            layer=True,
        )
        rows = self.only_file(result)
        self.assertLess(len(rows), 300)
        self.assertIn("INCOMPLETE", result.messages[-1])
        self.assertEqual(re.findall(r"(\d+) rows", result.messages[-1]), [str(len(rows))])
        self.assertTrue(is_cut_off(result.files()[0]))


class FakeDriver(TimingCase):
    def on_fake(self, gpu: harness.Gpu, script: str, **variables: object) -> list[Row]:
        """See tests/layers/fake_driver.c."""
        self.result = self.run_on(
            gpu,
            vkscript(script),
            settings={"mode": "timing", "submit": "all"},
            validation=True,
            env={
                "VK_ADD_LAYER_PATH": harness.BUILD / "tests/layers",
                "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation:VK_LAYER_TEST_fake_driver",
            }
            | variables,
        )
        return self.only_file(self.result)

    def on_family(self, script: str, flags: int, bits: int) -> list[Row]:
        """Runs on RADV's compute family, which is made to look like another kind."""
        script = f"queue=0,family,1 {script}"
        return self.on_fake(
            NAVI21, script, FAKE_FAMILY_FLAGS=flags, FAKE_FAMILY_TIMESTAMP_BITS=bits
        )

    def test_nvidias_caveat_is_given_only_for_dispatches(self) -> None:
        for work, is_given in ("compute dispatch*2", True), ("pass bind draw*2 endpass", False):
            self.on_fake(NAVI21, f"begin {work} end submit wait", FAKE_VENDOR_ID=0x10DE)
            self.assertEqual("dispatches did not overlap" in self.result.messages[-1], is_given)

    def test_a_forked_childs_destructors_leave_the_queries_alone(self) -> None:
        for word in "free", "destroy":
            with self.subTest(word):
                # Once the worker has read the submit, only the command buffer holds its queries.
                rows = self.on_fake(
                    NAVI21, f"begin compute dispatch end submit wait sleep=300 fork={word}"
                )
                self.assertEqual(columns(rows, "gap"), [""])

    def test_no_memory_for_queries(self) -> None:
        rows = self.on_fake(
            LAVAPIPE,
            """begin compute dispatch 'shell=touch ../vkCreateQueryPool' dispatch*69
            'shell=rm ../vkCreateQueryPool' dispatch end submit wait submit""",
        )
        self.assertEqual(columns(rows, "gap"), ([""] * 63 + ["no memory"] * 7 + [""]) * 2)

    def test_no_memory_for_results(self) -> None:
        rows = self.on_fake(
            LAVAPIPE,
            """cb=1 secondary=simultaneous compute dispatch end 'shell=touch ../vkAllocateMemory'
            cb=0 begin execute=1,1 end submit wait submit wait 'shell=rm ../vkAllocateMemory'
            submit""",
        )
        self.assertEqual(columns(rows, "gap"), ["no memory"] * 5 + [""])
        self.assertIn("5 gaps: out of memory", self.result.messages[-1])

    def test_no_timestamps(self) -> None:
        rows = self.on_family("begin compute dispatch end submit", COMPUTE_QUEUE, 0)
        self.assertEqual(columns(rows, "type count gap"), ["compute|64|no timestamps"])
        self.assertIn("1 gap: the queue gives no timestamps", self.result.messages[-1])

    def test_a_wait_that_outlasts_the_counter(self) -> None:
        """28 bits of 10 ns last 2.7 s. Only the host can see that the work had not yet begun."""
        rows = self.on_fake(
            NAVI21,
            """queue=0,family,1 cb=1 begin compute dispatch end
            cb=0 begin=simultaneous compute dispatch end
            submit=1 wait await=1 submit=1 sleep=3000 hostsignal=1 wait
            await=2 submit=0 sleep=3000 hostsignal=2 wait""",
            FAKE_FAMILY_TIMESTAMP_BITS=28,
            SQTT_CAPTURE_PROBE="always",
        )
        self.assertEqual(columns(rows, "gap"), ["", "", "wrapped"])
        self.assertGreater(float(rows[1]["idle_us"]), 3_000_000)

    def test_a_transfer_queue(self) -> None:
        rows = self.on_family(
            """begin repeat=40 copy barrier done end repeat=10 submit wait done
            begin=simultaneous copy end submit""",
            TRANSFER_QUEUE,
            32,
        )
        self.assertEqual(
            columns(rows, "queue gap"), ["transfer1.0|"] * 400 + ["transfer1.0|no timestamps"]
        )
        self.assertEqual(len(set(columns(rows[:400:40], "draw_start"))), 10)
