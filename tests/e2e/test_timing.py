# SPDX-License-Identifier: MIT
"""Timing mode gives exact rows for known programs, and valid Vulkan."""

import shutil
import subprocess
import unittest
from collections import Counter

from harness import LAVAPIPE, RELEASES, radv
from timing_case import NAVI21, TimingCase, vkscript
from timing_csv import columns
from vgpu_log import opcode

EVENT_WRITE, RELEASE_MEM = 0x46, 0x49
STAGES = ("vs", "tcs", "tes", "gs", "fs", "cs", "ms", "ts")


class Rows(TimingCase):
    def test_each_kind_of_command(self) -> None:
        rows = self.capture(
            """begin pass bind name=sky draw=6,2 indexed=9 indirect=2 indirect=3,indexed
            indirect=2,count multi=4 bytecount clearattachment endpass
            compute dispatch=2,3 dispatchindirect barrier copy barrier fill copyimage blit resolve
            clear pass=multiview bind draw=3,2 draw endpass end submit"""
        )
        self.assertEqual(
            columns(rows, "event_index renderpass type count gap"),
            [
                "0|1|draw|12|",
                "1|1|draw indexed|9|",
                "2|1|draw indirect|2|",
                "3|1|draw indexed indirect|3|",
                "4|1|draw indirect count|0|",
                "5|1|draw multi|12|",
                "6|1|draw indirect byte count|0|",
                "7|1|clear|0|",
                "8|0|compute|384|",
                "9|0|compute indirect|0|",
                "10|0|copy|0|",
                "11|0|clear|0|",
                "12|0|copy|0|",
                "13|0|blit|0|",
                "14|0|resolve|0|",
                "15|0|clear|0|",
                "16|2|draw|12|",
                "17|2|draw|6|",
            ],
        )
        self.assertEqual(
            set(columns(rows, "frame batch batch_size event_count queue submit method")),
            {"0|0||1|graphics0.0|0|submitted"},
        )
        used = [[stage for stage in STAGES if row[stage] != "0x0"] for row in rows]
        self.assertEqual(used[6:11], [["vs", "fs"], [], ["cs"], ["cs"], []])
        self.assertEqual(columns(rows, "pipeline")[6:8], ["sky", ""])
        self.assertRegex(rows[8]["pipeline"], "^0x[0-9a-f]{16}$")
        self.assertRegex(self.result.messages[-1], "18 rows, timed as submitted")

    def test_hashes_follow_the_shaders_on_any_driver(self) -> None:
        script = "begin pass bind draw bind=1 draw endpass end submit"
        rows = self.capture(script)
        self.assertEqual(rows[0]["vs"], rows[1]["vs"])
        self.assertNotEqual(rows[0]["fs"], rows[1]["fs"])
        self.assertNotEqual(rows[0]["pipeline"], rows[1]["pipeline"])
        on_radv = self.capture(script, NAVI21)
        self.assertEqual(columns(on_radv, "vs fs pipeline"), columns(rows, "vs fs pipeline"))

    def test_times_lie_within_the_programs_own_and_belong_to_their_command(self) -> None:
        rows = self.capture(
            """begin resetqueries compute dispatch barrier timestamp dispatch barrier push=30000
            dispatch=64 barrier push=0 dispatch timestamp pass bind occlusion draw endocclusion
            endpass end submit wait timestamps result=occlusion"""
        )
        own, occlusion = self.result.stdout.splitlines()
        self.assertEqual(occlusion, "result 256")
        times = [float(row["time_us"]) * 1000 for row in rows[1:4]]
        self.assertLessEqual(sum(times), int(own.split()[-1]))
        # A busy machine can lengthen any of them, but nothing makes 120 million iterations short.
        self.assertGreater(times[1], 500_000)

    def test_a_long_command_is_not_charged_to_its_neighbour(self) -> None:
        rows = self.capture(
            """--size=128 repeat=4 begin pass bind push=0 draw*2 push=4000 draw push=0 draw*2
            endpass compute dispatch*2 push=4000 dispatch=256 push=0 dispatch*2 end submit wait
            done""",
            validation=False,
        )
        # The quickest round leaves out the compiler and the machine's other work.
        times = [min(float(row["time_us"]) for row in rows[i::10]) for i in range(10)]
        for five in (times[:5], times[5:]):
            self.assertGreater(five[2], 0.7 * sum(five), five)

    def test_numbers_ignore_the_locale(self) -> None:
        folder = self.temporary_folder()
        (folder / "source").write_text(
            'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
        )
        # It warns of the other categories, and fails for that.
        command = ["localedef", "-c", "-i", f"{folder}/source", f"{folder}/comma"]
        subprocess.run(command, capture_output=True, check=False)
        result = self.run_on(
            LAVAPIPE,
            vkscript("locale=comma begin compute dispatch*2 end submit"),
            settings={"mode": "timing", "submit": "all"},
            env={"LOCPATH": folder},
        )
        for times in columns(self.only_file(result), "draw_end idle_us time_us"):
            self.assertRegex(times, r"^\d+(\|\d+\.\d{3}){2}$")

    def test_labels_opened_before_the_capture(self) -> None:
        rows = self.capture(
            """cb=2 secondary compute dispatch end cb=1 begin label=level label=gone end submit wait
            begin endlabel label=menu label=hint endlabel end submit wait
            repeat=40 submit=none qinsert=AmdFrameEnd done
            cb=0 begin compute dispatch endlabel dispatch end
            cb=3 begin=once label=late execute=2 endlabel end
            repeat=40 submit=none qinsert=AmdFrameEnd done submit=0,3 wait""",
            NAVI21,
            validation=False,
            frame=80,
        )
        self.assertEqual(
            columns(rows, "label gap"),
            ["level > menu|", "level|", "level|unprobed"],
        )

    # Not on Mesa 22, which corrupts its heap when a command buffer ends more labels than it began.
    def test_labels_and_names_stay_text(self) -> None:
        rows = self.capture(
            """qname='a;b' qlabel=game begin compute name='=1+1' dispatch label='x,"y"\nz' dispatch
            label=open end submit qendlabel
            cb=1 begin compute dispatch endlabel dispatch endlabel label=@sum dispatch endlabel
            dispatch end submit""",
            NAVI21,
        )
        text = 'x,"y"\nz'
        self.assertEqual(
            columns(rows, "label"), ["game", f"game > {text}", f"{text} > open", text, "'@sum", ""]
        )
        self.assertEqual(set(columns(rows, "queue pipeline")), {"a;b|'=1+1"})

    def test_unbalanced_labels_do_no_harm(self) -> None:
        rows = self.capture(
            """begin=simultaneous compute endlabel*3 repeat=900 label=a label=b done
            label=last dispatch end submit*5""",
            NAVI21,
            validation=False,
        )
        for row in rows:
            self.assertRegex(row["label"], r"^a > b > .* > a > b > last$")
            self.assertLess(len(row["label"]), 4096)
        self.assertEqual(len(rows), 5)

    def test_granularity_and_interval(self) -> None:
        script = """begin=simultaneous label=frame label=one pass bind draw*2 bind=1 draw endpass
            endlabel pass draw endpass compute dispatch*2 endlabel end
            repeat=3 boundary submit=0,0 done"""
        batches = 6
        for granularity, interval, expected in (
            ("draw", 4, ["0|4|draw|0|frame", "4|2|compute|0|frame"] * batches),
            (
                "shader",
                1,
                ["0|2|draw|1|frame > one", "2|2|draw|0|frame", "4|2|compute|0|frame"] * batches,
            ),
            (
                "pass",
                1,
                ["0|3|draw|1|frame > one", "3|1|draw|1|frame", "4|2|compute|0|frame"] * batches,
            ),
            ("batch", 1, ["0|6|mixed|0|frame"] * batches),
            ("batch", 5, ["0|12|mixed|0|frame"] * 3),
            ("frame", 1, ["0|12|mixed|0|frame"] * 3),
            ("frame", 2, ["0|24|mixed|0|frame", "0|12|mixed|0|frame"]),
        ):
            with self.subTest(granularity=granularity, interval=interval):
                rows = self.capture(
                    script, validation=False, granularity=granularity, interval=interval
                )
                for row in rows:
                    row["renderpass"] = str(min(int(row["renderpass"]), 1))
                self.assertEqual(
                    columns(rows, "event_index event_count type renderpass label"), expected
                )

    def test_isolation(self) -> None:
        rows = self.capture(
            """cb=1 secondary=pass bind draw end cb=0 begin compute dispatch*2 fill
            pass bind draw*2 endpass pass=multiview bind draw endpass pass=secondaries execute=1
            endpass pass=clear bind draw endpass pass=clear,multiview bind draw endpass
            rendering bind draw endrendering end submit""",
            timing="isolated",
        )
        # Lavapipe 22 allows no barrier inside dynamic rendering.
        self.assertEqual(columns(rows, "method gap"), ["isolated|"] * 9 + ["submitted|"])
        self.assertIn("1 command timed as submitted", self.result.messages[-1])

    def test_70000_draws(self) -> None:
        rows = self.capture("begin pass bind draw*70000 endpass end submit", NAVI21, False)
        self.assertEqual(columns(rows, "event_index"), [str(i) for i in range(70000)])
        self.assert_distinct_times(rows)


class Radv(TimingCase):
    SCRIPT = """begin pass=multiview bind draw*2 endpass compute dispatch barrier copy end submit
        queue=compute cb=1 begin compute dispatch end submit"""

    def test_each_release(self) -> None:
        for release in RELEASES:
            with self.subTest(release=release):
                rows = self.capture(self.SCRIPT, radv(release, "navi21"))
                self.assertEqual(
                    columns(rows, "queue type gap"),
                    [f"graphics0.0|{kind}|" for kind in ("draw", "draw", "compute", "copy")]
                    + ["compute1.0|compute|"],
                )
                self.assertEqual(self.result.vgpu.pstates, [])

    def test_mesh_shaders_rays_and_shader_objects(self) -> None:
        rows = self.capture(
            """begin pass bindmesh=task push mesh=2 meshindirect endpass bindrays push rays=4,2
            rendering bindobjects=tess,geometry input push draw endrendering end submit""",
            radv(25, "navi31"),
            validation=False,
        )
        for row in rows:
            row["stages"] = " ".join(stage for stage in STAGES if row[stage] != "0x0")
        self.assertEqual(
            columns(rows, "type count stages gap"),
            [
                "draw mesh|2|fs ms ts|",
                "draw mesh indirect|1|fs ms ts|",
                "trace rays|8|cs|",
                "draw|3|vs tcs tes gs fs|",
            ],
        )

    def test_clocks_are_held_when_asked(self) -> None:
        self.capture(self.SCRIPT, NAVI21, pstate="standard")
        self.assertEqual(self.result.vgpu.pstates, [1, 0])
        self.assertIn("at standard clocks", self.result.messages[-1])
        self.capture("begin fill end submit", pstate="peak")
        self.assertIn("clocks NOT held: --pstate works on AMD GPUs only", self.result.messages[-1])

    def count_in_first_job(self, granularity: str, timing: str) -> Counter[int]:
        """The packets of 20 draws in dynamic rendering and 20 dispatches, by opcode."""
        self.result = self.run_on(
            NAVI21,
            vkscript("begin rendering bind draw*20 endrendering compute dispatch*20 end submit"),
            settings={"mode": "timing", "submit": 0, "granularity": granularity, "timing": timing},
            vgpu={"log_packets": 1},
        )
        return Counter(opcode(packet) for packet in self.result.vgpu.jobs()[0])

    def test_only_isolation_adds_waits_and_merged_rows_need_fewer_timestamps(self) -> None:
        each = self.count_in_first_job("draw", "submitted")
        self.assertLess(each[EVENT_WRITE], 20)
        merged = self.count_in_first_job("pass", "submitted")
        self.assertEqual(each[RELEASE_MEM] - merged[RELEASE_MEM], 42 - 3)
        isolated = self.count_in_first_job("draw", "isolated")
        self.assertGreaterEqual(isolated[EVENT_WRITE] - each[EVENT_WRITE], 38)
        self.assertEqual(columns(self.only_file(self.result), "method"), ["isolated"] * 40)


class RealPrograms(TimingCase):
    def test_vkcube(self) -> None:
        for gpu in (LAVAPIPE, NAVI21):
            with self.subTest(gpu=gpu):
                rows = self.capture(["vkcube", "--c", 12], gpu, frame="5-9")
                self.assertEqual(
                    columns(rows, "frame type count"), [f"{i}|draw|36" for i in range(5, 10)]
                )
                self.assert_distinct_times(rows)

    @unittest.skipUnless(shutil.which("mpv"), "needs mpv")
    def test_mpv(self) -> None:
        command = """mpv --no-config --vo=gpu --gpu-api=vulkan --gpu-context=x11vk --gpu-sw
            --profile=gpu-hq --frames=8 --untimed av://lavfi:testsrc2=s=320x240"""
        rows = self.capture(command.split(), NAVI21, validation=False, frame=5)
        self.assertEqual(set(columns(rows, "frame gap")), {"5|"})
        self.assertLessEqual({"copy", "draw"}, set(columns(rows, "type")))

    @unittest.skipUnless(shutil.which("glmark2"), "needs glmark2")
    def test_zink(self) -> None:
        result = self.run_on(
            NAVI21,
            ["glmark2", "-s", "64x64", "-b", "ideas:nframes=8"],
            status=None,  # It may destroy its window while Zink still presents, and fail for that.
            settings={"mode": "timing", "frame": 5},
            env={"MESA_LOADER_DRIVER_OVERRIDE": "zink", "LIBGL_KOPPER_DRI2": 1},
        )
        rows = self.only_file(result)
        self.assertEqual(set(columns(rows, "frame gap")), {"5|"})
        self.assertGreater(Counter(row["type"][:4] for row in rows)["draw"], 20)
