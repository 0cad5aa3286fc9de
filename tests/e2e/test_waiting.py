# SPDX-License-Identifier: MIT
"""Outside a capture the GPU runs the program's commands and no others; inside one, their twins."""

from collections import Counter
from collections.abc import Sequence

from harness import BUILD, LAVAPIPE, Gpu, Result, radv
from relocation import AddressSpace
from test_markers import SCENARIOS, jobs
from timing_case import TimingCase, vkscript
from timing_csv import columns
from trace_case import press_enter
from vgpu_log import Packet, opcode

NOP, DISPATCH_DIRECT, COPY_DATA = 0x10, 0x15, 0x40
END_FRAME = "qinsert=AmdFrameEnd"
LONG_WAIT = f"repeat=40 submit=none {END_FRAME} done"

# Recorded once: every kind of command, and secondaries that are shared, repeated and nested.
KEPT = " ".join(each.record for name, each in SCENARIOS.items() if name != "chained IBs")
KEPT += """ cb=30 secondary=pass,simultaneous bind draw end
    cb=31 secondary=simultaneous compute dispatch end
    cb=32 secondary=simultaneous execute=31,31 compute dispatch=2 end
    cb=33 begin=simultaneous pass=secondaries execute=30,30 endpass execute=32,32 end"""
SUBMIT_KEPT = " ".join(
    f"{each.submit} wait" for name, each in SCENARIOS.items() if name != "chained IBs"
)
SUBMIT_KEPT += " submit=33,33 wait"
# Recorded for each frame: one-time, begun again, freed, and around a kept secondary.
FRESH = """cb=40 begin=once compute dispatch barrier execute=31 end submit wait
    cb=41 secondary=once,pass bind draw end cb=42 begin pass=secondaries execute=41 endpass end
    submit2 wait cb=43 begin label=a compute dispatch=3 endlabel end submit wait free"""
FRAME = f"{SUBMIT_KEPT} {FRESH} {END_FRAME}"


def sentinel(size: int) -> str:
    """A job by which the test finds its way in the log."""
    return f"cb=50 begin=once compute dispatch={size} end submit wait"


def jobs_between(result: Result, first: int, last: int) -> list[list[Packet]]:
    """Those after one sentinel, up to and including another."""
    found = jobs(result)
    at = {
        packet[1]: i
        for i, job in enumerate(found)
        for packet in job
        if opcode(packet) == DISPATCH_DIRECT
    }
    return found[at[first] + 1 : at[last] + 1]


class Packets(TimingCase):
    def compare(self, gpu: Gpu, setups: Sequence[dict[str, object]]) -> None:
        """Frames 0 to 9 come before the capture, and the last four of those are armed."""
        before = f"{FRAME} {FRAME} repeat=7 submit=none {END_FRAME} done {SUBMIT_KEPT} {FRESH}"
        after = f"{FRAME} {FRAME}"
        command = vkscript(
            f"""{KEPT} {sentinel(1000)} {before} {sentinel(1001)} {END_FRAME} {FRAME}
            read {sentinel(1002)} {after} {sentinel(1003)}"""
        )
        plain = self.launch(gpu, command, layer=False, vgpu={"log_packets": 1})
        press_enter(plain)
        plain.finish()
        plain_space = AddressSpace(plain.vgpu)
        for settings in setups:
            with self.subTest(gpu=str(gpu), **settings):
                ours = self.launch(
                    gpu, command, settings={"frame": 10} | settings, vgpu={"log_packets": 1}
                )
                # A trace's last job, which copies it to host memory, comes from the worker thread.
                ours.wait_until(lambda: any("wrote" in each for each in ours.messages))
                press_enter(ours)
                ours.finish()
                self.assertEqual(len(ours.files()), 1, ours.messages)
                space = AddressSpace(ours.vgpu)
                for first, last in (1000, 1001), (1002, 1003):
                    expected, found = jobs_between(plain, first, last), jobs_between(
                        ours, first, last
                    )
                    self.assertGreater(len(expected), 30)
                    self.assertEqual(len(found), len(expected))
                    for job, model in zip(found, expected):
                        self.assertTrue(
                            space.relocate(job, model, plain_space) == model,
                            f"job {expected.index(model)} after {first}",
                        )
                self.assertNotEqual(sum(map(len, jobs(ours))), sum(map(len, jobs(plain))))

    def test_equal_those_without_the_layer(self) -> None:
        self.compare(
            radv(26, "navi31"),
            [
                {"mode": "sqtt"},
                {"mode": "sqtt", "probe": "always"},
                {"mode": "timing"},
                {"mode": "timing", "probe": "always", "timing": "isolated"},
            ],
        )
        self.compare(radv(25, "navi21"), [{"mode": "sqtt", "probe": "armed"}, {"mode": "timing"}])


class Twins(TimingCase):
    def test_what_was_recorded_at_start_up_is_named_long_after(self) -> None:
        uploads = "repeat=20 cb=9 begin fill end submit wait free done"
        rows = self.capture(
            f"""{uploads} cb=1 secondary compute name=inner dispatch=2 end
            cb=0 begin label=kept compute=1 name=outer dispatch execute=1 endlabel end
            cb=3 secondary=pass bind name=static draw end
            repeat=40 submit=0 wait {END_FRAME} done
            cb=2 begin=once pass=secondaries execute=3 endpass end submit=0,2 wait""",
            frame=40,
        )
        self.assertEqual(
            columns(rows, "label pipeline gap"), ["kept|outer|", "kept|inner|", "|static|"]
        )

    def test_a_static_buffer_is_named_beside_short_lived_ones_of_its_pool(self) -> None:
        static = "cb=0 begin compute name=static dispatch end"
        upload, rerecord = "cb=9 begin fill end free", "cb=9 begin compute dispatch end"
        for early, other in ("", upload), (static, rerecord):
            frame = f"{other} submit=none {END_FRAME}"
            rows = self.capture(
                f"{early} repeat=270 {frame} done {static} repeat=30 {frame} done submit=0 wait",
                frame=300,
            )
            self.assertEqual(columns(rows, "pipeline gap"), ["static|"])

    def test_a_twin_follows_resets_and_frees(self) -> None:
        rows = self.capture(
            """begin compute dispatch end submit wait resetpool
            begin compute dispatch=2 end submit wait
            free begin=once compute dispatch=3 end submit wait begin compute resetpool
            begin compute dispatch=4 end submit wait"""
        )
        self.assertEqual(columns(rows, "count gap"), ["64|", "128|", "192|", "256|"])

    def test_only_a_simultaneous_secondary_can_stand_unprobed_in_a_twin(self) -> None:
        for usage, expected in ("simultaneous", ["compute|", "unknown|unprobed"]), (
            "",
            ["unknown|unprobed"],
        ):
            rows = self.capture(
                f"""cb=1 secondary={usage} compute push dispatch end cb=0 {LONG_WAIT}
                begin compute push dispatch execute=1 end submit wait {END_FRAME} submit wait""",
                frame=40,
                probe="armed",
            )
            self.assertEqual(columns(rows, "type gap"), expected)

    def test_a_label_begins_a_capture_in_a_buffer_that_has_no_twin(self) -> None:
        begin, end = "insert=capture-marker,begin_capture", "insert=capture-marker,end_capture"
        secondary = f"cb=1 secondary=once {begin} compute push dispatch=2 {end} end cb=0"
        for words in (
            f"begin=once compute push dispatch {begin} dispatch=2 {end} end",
            f"begin=once {secondary} execute=1 end",
            f"{secondary} begin=once execute=1 end",
        ):
            rows = self.capture(f"{LONG_WAIT} {words} submit wait", frame=999)
            self.assertEqual([row["count"] for row in rows if not row["gap"]], ["128"])

    def test_a_buffer_with_probes_of_its_own_is_valid_when_it_goes_unmeasured(self) -> None:
        rows = self.capture(
            f"""{LONG_WAIT} begin insert=capture-marker,begin_capture compute push dispatch end
            submit wait cb=1 begin fill end await=1 submit submit=none*17000
            cb=0 submit hostsignal=1 wait""",
            radv(),
            frame=999,
            probe="armed",
        )
        self.assertEqual(columns(rows, "type gap")[-2:], ["clear|", "unknown|backlog"])

    def test_a_twin_has_the_name_of_its_original(self) -> None:
        invalid = "begin end cbname=shadows begin dispatch"  # No pipeline is bound.
        process = self.launch(
            LAVAPIPE, vkscript(invalid), settings={"mode": "timing"}, validation=True
        )
        process.finish(clean=False)
        self.assertEqual(["name = shadows" in each for each in process.complaints], [True, True])

    def test_repeated_secondaries_are_valid_while_waiting(self) -> None:
        words = """cb=1 secondary=pass,simultaneous bind push draw end
            cb=0 begin pass=secondaries execute=1,1 endpass end submit wait submit wait"""
        result = self.run_on(radv(), vkscript(words), settings={"mode": "timing"}, validation=True)
        self.assertEqual(result.complaints, [])

    def test_a_deep_queue_costs_no_memory_while_waiting(self) -> None:
        words = """begin=simultaneous compute push dispatch end await=1 submit
            repeat=1000 submit done hostsignal=1 wait"""
        plain = self.run_on(radv(), vkscript(words), layer=False)
        ours = self.run_on(radv(), vkscript(words), settings={"mode": "timing"})
        self.assertLess(len(ours.vgpu.of("buffer")), len(plain.vgpu.of("buffer")) + 10)

    def test_a_program_that_records_each_frame_has_twins_only_near_a_capture(self) -> None:
        def buffers(begin: str, **settings: object) -> int:
            """RADV allocates as a command buffer grows, and a twin as much again."""
            words = f"""repeat=270 {begin} pass bind repeat=130 draw done endpass end
                submit=none {END_FRAME} done
                {begin} pass bind repeat=20000 push=i draw done endpass end"""
            result = self.run_on(radv(), vkscript(words), settings={"mode": "sqtt"} | settings)
            return sum(buffer["size"] for buffer in result.vgpu.of("buffer"))

        for begin in "begin=once", "begin", "free begin":
            waiting = buffers(begin)
            self.assertGreater(buffers(begin, frame=272), waiting + (500 << 10))
            self.assertLess(waiting, buffers(begin, probe="armed") + (100 << 10))


class QueryCopies(TimingCase):
    def test_one_has_a_row_of_its_own(self) -> None:
        rows = self.capture(
            "begin resetqueries compute push dispatch timestamp copyqueries dispatch end"
            " submit wait"
        )
        self.assertEqual(columns(rows, "type gap"), ["compute|", "copy|", "compute|"])


class HeldBack(TimingCase):
    """Frame 6 is captured, and a one-time buffer is submitted after it."""

    HELD = "cb=1 begin=once compute dispatch=7 end"
    FRAME = f"cb=0 begin=once compute dispatch end submit wait {END_FRAME}"
    AHEAD = f"cb=2 begin=once end {FRAME} submit=2 wait"

    def added_opcodes(self, words: str, mode: str = "sqtt") -> set[int]:
        """Of the packets that the held buffer's job has beyond those without the layer."""

        def held_job(result: Result) -> Counter[int]:
            (job,) = (
                job
                for job in jobs(result)
                if any(opcode(each) == DISPATCH_DIRECT and each[1] == 7 for each in job)
            )
            return Counter(opcode(each) for each in job if opcode(each) != NOP)

        command, vgpu = vkscript(f"{words} submit=1 wait"), {"log_packets": 1}
        ours = self.run_on(radv(), command, settings={"mode": mode, "frame": 6}, vgpu=vgpu)
        self.assertEqual(len(ours.files()), 1, ours.messages)
        plain = self.run_on(radv(), command, layer=False, vgpu=vgpu)
        return set(held_job(ours) - held_job(plain))

    def test_one_begun_in_a_traced_frame_has_no_twin_and_so_runs_its_anchors(self) -> None:
        words = f"repeat=6 {self.FRAME} done {self.HELD} {self.FRAME}"
        self.assertEqual(self.added_opcodes(words), {COPY_DATA})
        self.assertEqual(self.added_opcodes(words, "timing"), set())

    def test_one_begun_before_that_frame_runs_none(self) -> None:
        words = f"repeat=5 {self.FRAME} done {self.HELD} {self.FRAME} {self.FRAME}"
        self.assertEqual(self.added_opcodes(words), set())

    def test_a_program_that_is_seen_to_record_ahead_runs_none(self) -> None:
        words = f"repeat=6 {self.AHEAD} done {self.HELD} {self.FRAME}"
        self.assertEqual(self.added_opcodes(words), set())


class NewerCommands(TimingCase):
    """The fake driver prints the arguments of each call that reaches it."""

    ARGUMENTS = (
        "1 2.5 1000000000000003 four 5.5 "
        + " ".join(f"{(1 << 60) + i:x}" for i in range(6, 13))
        + " 13"
    )

    def call(self, name: str) -> tuple[list[str], int]:
        """The rows of a command buffer with that command between two dispatches, and its calls."""
        self.result = self.run_on(
            LAVAPIPE,
            vkscript(f"begin compute push dispatch future={name} dispatch end submit wait"),
            settings={"mode": "timing", "submit": "all"},
            env={
                "VK_ADD_LAYER_PATH": BUILD / "tests/layers",
                "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_fake_driver",
                "FAKE_COMMAND": name,
            },
        )
        *calls, result = self.result.stdout.splitlines()
        self.assertEqual((set(calls), result), ({self.ARGUMENTS}, "returned 5"))
        return columns(self.only_file(self.result), "type gap"), len(calls)

    def test_one_that_sets_state_reaches_the_twin(self) -> None:
        self.assertEqual(self.call("vkCmdSetFutureState"), (["compute|"] * 2, 2))

    def test_work_in_the_table_has_a_row(self) -> None:
        rows = ["compute|", "compute indirect|", "compute|"]
        self.assertEqual(self.call("vkCmdDispatchGraphIndirectAMDX"), (rows, 2))

    def test_other_work_is_recorded_once_and_gives_a_gap(self) -> None:
        for name in "vkCmdDoFutureWork", "vkCmdDecodeVideoKHR", "vkCmdSetPerformanceMarkerINTEL":
            self.assertEqual(self.call(name), (["unknown|unsupported"], 1))
            self.assertIn(name, self.result.messages[0])
