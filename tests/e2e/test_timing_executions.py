# SPDX-License-Identifier: MIT
"""In timing mode each execution has times of its own, or a counted gap."""

import signal

import harness
from harness import LAVAPIPE, radv
from timing_case import NAVI21, TimingCase, vkscript
from timing_csv import Row, columns

COMPUTE_QUEUE, TRANSFER_QUEUE = 0x2, 0x4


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

    def test_threads(self) -> None:
        rows = self.capture(
            "threads=4 repeat=20 begin=once compute dispatch*3 end submit wait done done"
        )
        self.assertEqual(columns(rows, "submit"), [str(i // 3) for i in range(240)])
        self.assert_distinct_times(rows)

    def test_a_slow_frame_is_itself_kept(self) -> None:
        rows = self.capture(
            """begin compute dispatch end submit wait repeat=30 boundary submit wait done
            submit wait sleep=1200 boundary submit wait boundary submit""",
            validation=False,
            slow_frame="1000ms",
        )
        self.assertEqual(columns(rows, "frame submit gap"), ["30|31|", "30|32|"])


class Endings(TimingCase):
    SETTINGS = {"mode": "timing", "submit": "all"}
    WORK = "begin=simultaneous compute push=100 dispatch*2 end submit wait submit*49"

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

    def test_a_full_disk_leaves_whole_rows(self) -> None:
        result = self.run_on(
            LAVAPIPE,
            vkscript(self.WORK),
            settings=self.SETTINGS,
            wrapper=["prlimit", "--fsize=5000"],
            layer=True,
        )
        self.assertLess(len(self.only_file(result)), 100)
        self.assertIn("INCOMPLETE", result.messages[-1])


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
