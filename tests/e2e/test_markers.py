# SPDX-License-Identifier: MIT
"""Anchors and markers leave the driver's work as it was, and name it truly."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import marked_stream
from harness import Gpu, Options, Result, radv
from marked_stream import anchors_in
from relocation import AddressSpace
from trace_case import TraceCase
from vgpu_log import Packet, opcode

ONE_OF_EACH_RELEASE = [radv(22, "navi21"), radv(25, "navi31"), radv(26, "gfx1201")]
OLDER_CHIPS = [radv(22, "polaris10"), radv(25, "vega10"), radv(26, "navi10"), radv(25, "vangogh")]


@dataclass
class Scenario:
    record: str
    submit: str  # One submission.
    markers: str  # See programs_words().
    markers_from_26_2: str = ""  # If they differ.


SCENARIOS = {
    "runs of draws": Scenario(
        """cb=22 secondary=pass bind draw*3 end
        cb=23 begin pass bind draw*3 label=a indexed*2 endlabel indirect*2 draw=0 draw*2 multi=2*2
        endpass pass=multiview bind draw*3 insert=b endpass
        pass=secondaries execute=22 endpass end""",
        "submit=23",
        """{ draw draw draw label=a indexed indexed endlabel indirect indirect draw draw draw draw
        draw draw draw insert=b { draw draw draw } }""",
    ),
    "draws": Scenario(
        """cb=0 begin resetqueries label=frame pass=clear bind draw indexed=6,2 indirect
        indirect=2 indirect=indexed indirect=2,count indirect=indexed,count insert=half bind=1
        multi=3 multi=3,indexed bytecount occlusion draw endocclusion endpass endlabel end""",
        "submit=0",
        """{ label=frame draw indexed indirect indirect indexed-indirect count indexed-count
        insert=half draw indexed draw draw endlabel }""",
    ),
    "empty calls": Scenario(
        """cb=21 begin pass bind draw=0 indexed=3,0 multi=0 indirect=0 indirect=0,indexed
        indirect=0,count indirect=0,indexed,count endpass compute dispatch=0 end""",
        "submit=21",
        "{ indirect indexed-indirect count indexed-count dispatch=0,1,1 }",
        "{ dispatch=0,1,1 }",
    ),
    "dispatches and barriers": Scenario(
        """cb=1 begin barrier*4 compute dispatch=4,2 barrier2 dispatchbase=3 barrier
        dispatchindirect barrier end""",
        "submit2=1",
        """{ barrier barrier barrier barrier dispatch=4,2,1 barrier dispatch=3,1,1 barrier
        dispatch-indirect barrier }""",
    ),
    "transfers": Scenario(
        "cb=2 begin copy barrier fill barrier update barrier copyimage blit end",
        "submit=2",
        "{ barrier barrier barrier barrier barrier copy-image barrier barrier blit }",
    ),
    "clears and resolves": Scenario(
        """cb=3 begin resetqueries timestamp clear resolve pass bind draw clearattachment draw
        endpass timestamp marker end""",
        "submit=3",
        "{ barrier barrier barrier draw clear-attachments draw }",
    ),
    "secondaries": Scenario(
        """cb=4 secondary=pass bind label=first draw endlabel end
        cb=5 secondary=pass bind=1 indexed end cb=6 secondary compute dispatch end
        cb=7 begin label=outer pass=clear,secondaries execute=4,5 endpass barrier execute=6
        endlabel end""",
        "submit=7",
        """{ label=outer { label=first draw endlabel } { indexed } barrier { dispatch=1,1,1 }
        endlabel }""",
    ),
    "many buffers": Scenario(
        """cb=8 begin=simultaneous barrier compute dispatch=8 end cb=9 begin end
        cb=10 begin barrier compute=1 dispatch=10 end""",
        "submit=8,9,10,8",
        "{ barrier dispatch=8,1,1 } { } { barrier dispatch=10,1,1 } { barrier dispatch=8,1,1 }",
    ),
    "conditional rendering": Scenario(
        "cb=11 begin if=1 pass bind draw multi=2,indexed endpass compute dispatch endif end",
        "submit=11",
        "{ draw indexed dispatch=1,1,1 }",
    ),
    "multiview": Scenario(
        """cb=12 begin pass=clear,multiview bind draw multi=3,indexed indirect=2 indirect
        endpass end""",
        "submit=12",
        "{ draw indexed indirect indirect }",
    ),
    "suspend and resume": Scenario(
        """cb=13 begin rendering=clear,suspend bind draw endrendering end
        cb=14 begin rendering=clear,resume,suspend bind indexed endrendering end
        cb=15 secondary=rendering,resume,suspend bind indirect end
        cb=16 begin rendering=clear,resume,suspend,secondaries execute=15 endrendering end
        cb=17 begin rendering=clear,resume label=last bind draw endlabel endrendering end""",
        "submit=13,14,16,17",
        "{ barrier draw } { indexed } { indirect } { label=last draw endlabel }",
    ),
    "compute queue": Scenario(
        """queue=compute cb=18 secondary compute=1 dispatch=2 end
        cb=19 begin compute dispatch barrier if=1 dispatch=3 dispatchindirect endif barrier
        execute=18 end queue=graphics""",
        "queue=compute submit=19 wait queue=graphics",
        "{ dispatch=1,1,1 barrier dispatch=3,1,1 dispatch-indirect barrier { dispatch=2,1,1 } }",
    ),
    "chained IBs": Scenario(
        "cb=20 begin pass bind repeat=2500 push=i draw done endpass end",
        "submit=20",
        "{ " + "draw " * 2500 + "}",
    ),
}

MESH = Scenario(
    """begin pass=clear bindmesh push mesh=2 mesh=0 meshindirect bindmesh=task push mesh
    meshindirect meshindirect=count endpass end""",
    "submit",
    "{ mesh mesh-indirect mesh mesh-indirect mesh-count }",
)

RAYS_AND_OBJECTS = Scenario(
    """begin bindrays push rays=4,2 barrier rays=0 rendering bindobjects input push draw
    endrendering end""",
    "submit",
    "{ rays barrier rays barrier draw }",
)

GENERATED = Scenario(
    """begin pass bind draw*2 label=a generate=draw endlabel draw endpass compute generate
    dispatch=2 end""",
    "submit",
    "{ draw draw label=a endlabel draw dispatch=2,1,1 }",
)

# Whether the driver needs these depends on the chip and the release.
DRIVERS_CHOICE = {"internal", "transition", "copy", "fill", "clear", "resolve", "reset-queries"}
DRIVERS_CHOICE |= {"pass-color-clear", "pass-depth-clear", "pass-resolve"}
DETAILS = {"call", "bind", "pass-barrier", "other-barrier"}
FIRST_COPY_BYTES = 64 << 10
# The wait for the end of the pipe, and the write-back that goes with invalidating L2.
FLUSHES_THAT_RADV_OMITS = 1 << 27 | 1 << 36


def programs_words(job: Iterable[Packet]) -> str:
    """The markers that follow from the program's calls alone."""
    return " ".join(
        word
        for word in marked_stream.words(list(job))
        if word not in DRIVERS_CHOICE | DETAILS and not word.startswith(("flushed", "layout"))
    )


def jobs(result: Result) -> list[list[Packet]]:
    """Of all rings, in the order in which they ran."""
    log = result.vgpu
    by_ring = {ring: iter(log.jobs(ring)) for ring in {job["ring"] for job in log.of("packets")}}
    return [next(by_ring[job["ring"]]) for job in log.of("packets")]


def marked_jobs(result: Result) -> list[list[Packet]]:
    """Not a trace's start and stop, though they too turn the counters on and off."""
    return [
        job
        for job in jobs(result)
        if marked_stream.without_markers(job)
        != [packet for packet in job if not marked_stream.enables_counters(packet)]
    ]


class Case(TraceCase):
    def script(self, gpu: Gpu, words: str, **options: Unpack[Options]) -> Result:
        options.setdefault("vgpu", {"log_packets": 1})
        # Only packets matter here, and inventing instruction tokens takes the virtual GPU long.
        options["settings"] = {"instruction_timing": "off", **options.get("settings", {})}
        return self.run_script(gpu, words, **options)

    def capture(self, gpu: Gpu, words: str, **options: Unpack[Options]) -> tuple[list[str], str]:
        """The program's markers in each job, and the result message."""
        options["settings"] = {"submit": "all", **options.get("settings", {})}
        result = self.script(gpu, words, **options)
        self.assertEqual(len(result.files("*.rgp")), 1, result.messages)
        return [programs_words(job) for job in marked_jobs(result)], result.messages[-1]

    def anchored_job(self, gpu: Gpu, words: str) -> list[Packet]:
        """The twins as the driver wrote them: a job that cannot be copied runs as it is."""
        settings = {"submit": "all", "counters": "off"}
        buffers = self.script(gpu, words, settings=settings).vgpu.of("buffer")
        copies = [buffer["number"] for buffer in buffers if buffer["size"] == FIRST_COPY_BYTES]
        vgpu = {"log_packets": 1, "fail_alloc": copies[-2]}  # The last is for the queue events.
        result = self.script(gpu, words, settings=settings, vgpu=vgpu)
        self.assertIn("without markers, because there was no memory", result.messages[0])
        return max(jobs(result), key=len)

    def assert_same(self, job: list[Packet], original: list[Packet]) -> None:
        def lines(packets: list[Packet]) -> str:
            return "".join(" ".join(f"{dword:x}" for dword in packet) + "\n" for packet in packets)

        if job != original:
            self.assertEqual(lines(job)[:30000], lines(original)[:30000])
            self.fail("the jobs differ near their ends")


class UnchangedWork(Case):
    def compare(
        self, gpu: Gpu, scenarios: dict[str, Scenario], rings: int = 1, debug: str = ""
    ) -> None:
        """Runs the program's command buffers, and then their twins in a capture."""
        record = " ".join(scenario.record for scenario in scenarios.values())
        submit = " ".join(f"{scenario.submit} wait" for scenario in scenarios.values())
        count = len(scenarios)
        env = {"RADV_DEBUG": debug}
        settings = {"probe": "always", "submit": f"{count}-{2 * count - 1}"}
        result = self.script(gpu, f"{record} {submit} {submit}", env=env, settings=settings)
        plain, marked = jobs(result)[: count * rings], marked_jobs(result)
        space = AddressSpace(result.vgpu)
        self.assertNotIn("unattributed", result.messages[0])
        self.assertNotIn("without markers, because", result.messages[0])
        self.assertEqual((len(plain), len(marked)), (count * rings, count * rings))

        for index, (name, scenario) in enumerate(scenarios.items()):
            with self.subTest(gpu=str(gpu), scenario=name):
                group = slice(index * rings, (index + 1) * rings)
                # A gang's jobs run in either order; the leader's is the longer.
                runs = [sorted(each[group], key=len) for each in (plain, marked)]
                for original, copy in zip(*runs):
                    bare = marked_stream.without_markers(copy)
                    bare = marked_stream.without_new_writes(bare, original, space)
                    self.assert_same(space.relocate(bare, original, space), original)
                    self.assertEqual(anchors_in(copy), anchors_in(original))
                leader = max(marked[group], key=len)
                expected = gpu.is_from_26_2 and scenario.markers_from_26_2 or scenario.markers
                self.assertEqual(programs_words(leader).split(), expected.split())

    def test_each_release(self) -> None:
        for gpu in ONE_OF_EACH_RELEASE:
            self.compare(gpu, SCENARIOS)

    def test_older_chips(self) -> None:
        for gpu in OLDER_CHIPS:
            self.compare(gpu, SCENARIOS)

    def test_a_bind_that_leaves_a_flush_pending_ends_a_run_first(self) -> None:
        record = "begin pass bind draw*2 bindstages=geometry endpass barrier end"
        scenario = Scenario(record, "submit", "{ draw draw barrier }")
        self.compare(radv(25, "navi21"), {"from NGG to legacy": scenario}, debug="nongg_gs")

    def test_mesh_and_task_shaders(self) -> None:
        for gpu in radv(25, "navi21"), radv(26, "navi31"), radv(26, "gfx1201"):
            self.compare(gpu, {"mesh": MESH}, rings=2)

    def test_generated_commands(self) -> None:
        for gpu in radv(25, "navi21"), radv(26, "polaris10"), radv(26, "gfx1201"):
            self.compare(gpu, {"generated": GENERATED})

    def test_a_state_command_of_vulkan_1_4(self) -> None:
        scenario = Scenario("begin compute push2=7 dispatch end", "submit", "{ dispatch=1,1,1 }")
        self.compare(radv(26, "navi31"), {"push2": scenario})

    def test_rays_and_shader_objects(self) -> None:
        for gpu in radv(25, "navi21"), radv(26, "gfx1201"):
            self.compare(gpu, {"rays": RAYS_AND_OBJECTS})


class Attribution(Case):
    def test_vkcube_records_before_the_capture(self) -> None:
        for gpu in ONE_OF_EACH_RELEASE:
            result = self.run_on(
                gpu, ["vkcube", "--c", "8"], settings={"frame": 5}, vgpu={"log_packets": 1}
            )
            self.assertIn("{ draw }", [programs_words(job) for job in marked_jobs(result)])

    def test_clears_that_are_drawn_get_their_names(self) -> None:
        def clears(result: Result) -> list[str]:
            words = (word for job in marked_jobs(result) for word in marked_stream.words(job))
            return [word for word in words if "clear" in word]

        script = "begin resolve pass=clear bind draw endpass blit clear barrier end submit wait"
        for gpu in radv(22, "polaris10"), radv(25, "navi21"), radv(26, "gfx1201"):
            result = self.script(gpu, script, settings={"submit": "all"})
            self.assertEqual(clears(result), ["pass-color-clear", "clear"])
        options: Options = {"settings": {"frame": 5}, "vgpu": {"log_packets": 1}}
        cube = self.run_on(radv(26, "gfx1201"), ["vkcube", "--c", "8"], **options)
        self.assertEqual(clears(cube), ["pass-color-clear", "pass-depth-clear"])

    def test_transitions_and_resolves_that_are_drawn_are_marked_as_radv_marks_them(self) -> None:
        def marks(gpu: Gpu, **options: Unpack[Options]) -> list[str]:
            words = marked_stream.markers(marked_jobs(self.script(gpu, script, **options))[0])
            drawn = {"layout=dcc", "layout=fmask", "layout=fast-clear", "pass-resolve"}
            return [word for word, _ in itertools.groupby(each for each in words if each in drawn)]

        script = """--size=1024 begin rendering=clear,resolve endrendering compute dispatch
            transition=multisampled dispatch pass=clear bind draw endpass transition end
            submit wait"""
        seen = set()
        for gpu in (
            radv(22, "polaris10"),
            radv(25, "vega10"),
            radv(26, "navi21"),
            radv(26, "navi31"),
        ):
            ours = marks(gpu, settings={"submit": "all"})
            self.assertEqual(ours, marks(gpu, layer=False, radv_capture=9))
            seen |= set(ours)
        self.assertEqual(len(seen), 4)

    def test_a_barrier_that_changes_no_layout_takes_no_blame(self) -> None:
        script = """begin pass endpass compute dispatch transition=same resetqueries dispatch end
            submit wait"""
        (job,) = marked_jobs(self.script(radv(25, "raven"), script, settings={"submit": "all"}))
        self.assertIn("reset-queries", marked_stream.words(job))

    def test_barriers_tell_the_flushes_that_radv_reports(self) -> None:
        def flushes(result: Result) -> list[int]:
            words = marked_stream.words(marked_jobs(result)[0])
            ends = [word.removeprefix("flushed=") for word in words if "flushed" in word]
            return [int(end, 16) & ~FLUSHES_THAT_RADV_OMITS for end in ends]

        script = """begin barrier*2 compute dispatch barrier2 dispatch barrier dispatch barrier2
            end submit wait"""
        for gpu in radv(25, "vega10"), radv(26, "navi21"):
            radvs = flushes(self.script(gpu, script, layer=False, radv_capture=9))
            ours = flushes(self.script(gpu, script, settings={"submit": "all"}))
            self.assertEqual(len(set(ours)), 3)
            if gpu.is_from_26_2:
                # RADV 26.2 ends a barrier that a dispatch follows before it flushes, and so
                # reports nothing for it. The flushes still run.
                ours[:-1] = [0] * (len(ours) - 1)
            self.assertEqual(ours, radvs)

    def test_unprobed_work_is_counted_and_borrows_no_name(self) -> None:
        script = """cb=0 secondary=simultaneous compute dispatch end
            cb=1 begin compute dispatch=2 end present*8
            cb=2 begin label=late compute dispatch=3 execute=0 endlabel end
            submit=2,1 present wait"""
        secondary, neighbour = "{ dispatch=1,1,1 }", "{ dispatch=2,1,1 }"
        for probe, markers, counted in (
            ("armed", "{ label=late dispatch=3,1,1 unattributed endlabel } { unattributed }", True),
            ("auto", f"{{ label=late dispatch=3,1,1 {secondary} endlabel }} {neighbour}", False),
        ):
            result = self.script(radv(25, "navi21"), script, settings={"probe": probe, "frame": 8})
            self.assertEqual(programs_words(marked_jobs(result)[0]), markers)
            self.assertEqual("2 unattributed" in result.messages[0], counted, result.messages)

    def test_a_program_that_records_each_frame_is_probed_in_time(self) -> None:
        for usage in "once", "simultaneous":
            result = self.script(
                radv(25, "navi21"),
                f"--size=8 repeat=32 begin={usage} compute dispatch=i end submit present wait done",
                settings={"frame": 30},
            )
            self.assertEqual(programs_words(marked_jobs(result)[0]), "{ dispatch=30,1,1 }")

    def test_a_run_of_draws_has_two_anchors(self) -> None:
        script = "begin pass bind draw*50 label=a indexed*50 endlabel endpass end submit wait"
        self.assertEqual(anchors_in(self.anchored_job(radv(25, "navi21"), script)), 1 + 2)

    def test_generated_commands_are_one_event_and_end_a_compute_queues_copy(self) -> None:
        script = "begin compute dispatch label=a generate endlabel dispatch=2 end submit wait"
        # The first internal event is the shader that writes the commands.
        for queue, expected in (
            ("graphics", "dispatch=1,1,1 label=a internal internal endlabel dispatch=2,1,1"),
            ("compute", "dispatch=1,1,1 label=a internal"),
        ):
            result = self.script(
                radv(26, "navi31"), f"queue={queue} {script}", settings={"submit": "all"}
            )
            words = marked_stream.markers(marked_jobs(result)[0])
            kept = [word for word in words if word not in DETAILS and "flushed" not in word]
            self.assertEqual(" ".join(kept), f"{{ {expected} }}")
            self.assertIn("events; 1 execution of device-generated commands", result.messages[0])

    def test_threads_record_side_by_side(self) -> None:
        jobs_words, _ = self.capture(
            radv(26, "navi31"), "threads=4 begin compute=i dispatch=7*50 end submit wait done"
        )
        self.assertEqual(jobs_words, ["{ " + "dispatch=7,1,1 " * 50 + "}"] * 4)

    def test_a_submission_that_waits_reaches_the_kernel_from_radvs_thread(self) -> None:
        for gpu in ONE_OF_EACH_RELEASE:
            jobs_words, _ = self.capture(
                gpu,
                """begin compute dispatch end await=1 submit
                queue=compute cb=1 begin compute dispatch=2 end signal=1 submit
                wait queue=graphics wait""",
            )
            self.assertEqual(jobs_words, ["{ dispatch=2,1,1 }", "{ dispatch=1,1,1 }"])

    def test_a_compute_queue_presents(self) -> None:
        script = "queue=compute repeat=4 begin=once compute dispatch=i end submit present wait done"
        result = self.script(radv(25, "navi31"), script, settings={"frame": 2})
        self.assertEqual(programs_words(marked_jobs(result)[0]), "{ dispatch=2,1,1 }")

    def test_the_drivers_work_after_the_last_anchor_may_fill_several_ibs(self) -> None:
        script = """cb=0 begin compute dispatch end present*8
            cb=1 begin label=a clear*300 endlabel end cb=2 begin compute dispatch=2 end"""
        settings = {"probe": "armed", "frame": 8}
        tail = "{ label=a " + "barrier " * 300 + "endlabel }"
        for order, expected in (
            ("1", tail),
            ("1,2", tail + " { dispatch=2,1,1 }"),
            # The chain to an unprobed neighbour looks like one to more room.
            ("1,0", "} { unattributed unattributed"),
        ):
            words = f"{script} submit={order} present wait"
            result = self.script(radv(25, "navi21"), words, settings=settings)
            self.assertIn(expected, programs_words(marked_jobs(result)[0]))
            self.assertEqual("unattributed" in result.messages[0], "0" in order)

    def test_a_command_buffer_split_over_unchained_ibs(self) -> None:
        jobs_words, _ = self.capture(
            radv(25, "navi21"),
            "begin pass bind repeat=3000 push=i draw done endpass end submit wait",
            env={"RADV_DEBUG": "noibs"},
        )
        self.assertEqual(jobs_words, ["{ " + "draw " * 3000 + "}"])


class Copies(Case):
    def test_their_memory_is_used_again_and_given_back(self) -> None:
        def buffers(submits: int) -> tuple[int, int]:
            script = f"begin pass bind draw*2000 endpass end repeat={submits} submit wait done"
            result = self.script(
                radv(25, "raven"), script, settings={"submit": "all"}, vgpu={"waves_only": 1}
            )
            self.assertIn(f" {2000 * submits} events", result.messages[0])
            log = result.vgpu
            return sum(each["size"] for each in log.of("buffer")), len(log.live_buffers)

        # Each copy takes over 150 KB.
        (few, left_by_few), (many, left_by_many) = buffers(8), buffers(40)
        self.assertLess(many - few, 1 << 20)
        self.assertEqual(left_by_many, left_by_few)

    def test_without_memory_the_work_runs_unmarked_and_is_counted(self) -> None:
        script = "begin pass bind draw*40000 endpass end submit wait"
        result = self.script(
            radv(25, "raven"),
            script,
            settings={"submit": "all", "buffer_size": "256K"},
            vgpu={"fail_alloc_bytes": "512K", "work_bytes": 0},
        )
        self.assertIn(
            "0 events; 1 command stream without markers, because there was no memory",
            result.messages[0],
        )


class Validation(Case):
    def test_anchors_are_valid_and_free_of_hazards(self) -> None:
        words = " ".join(f"{each.record} {each.submit} wait" for each in SCENARIOS.values())
        for gpu in ONE_OF_EACH_RELEASE:
            self.capture(gpu, words, validation=True)
        self.capture(radv(26, "navi31"), f"{MESH.record} {MESH.submit} wait", validation=True)

    def test_no_anchor_stands_between_a_suspended_pass_and_its_resumption(self) -> None:
        # The validation layer does not check this.
        scenario = SCENARIOS["suspend and resume"]
        script = f"{scenario.record} {scenario.submit} wait"
        job = self.anchored_job(radv(26, "navi21"), script)
        order = "".join(
            "D" if opcode(packet) in marked_stream.WORK else "a" * anchors_in([packet])
            for packet in job
        )
        # The start and the clear; two draws; the secondary between its ends; the last draw.
        self.assertEqual(order, "aD" + "Da" + "Da" + "aDaa" + "Da")

    def test_the_programs_own_buffer_markers_are_written(self) -> None:
        result = self.script(
            radv(25, "navi21"),
            "begin compute dispatch marker=4096 dispatch end submit wait result=marker",
            settings={"submit": "all"},
            validation=True,
        )
        self.assertEqual(result.stdout, "result 4096\n")
        words = programs_words(marked_jobs(result)[0])
        self.assertEqual(words, "{ dispatch=1,1,1 dispatch=1,1,1 }")
