# SPDX-License-Identifier: MIT
"""The layer's capture of a frame holds the events, labels, binds and shaders of RADV's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import harness
import marked_stream
from harness import RELEASES, Gpu, Result, radv
from rgp_file import RgpFile
from trace_case import script

FRAME = 5
# Each other event is work that the driver made up, for a clear, a copy or a transition.
PROGRAMS_WORK = {
    *("draw", "indexed", "indirect", "indexed-indirect", "count", "indexed-count"),
    *("dispatch", "dispatch-indirect", "mesh", "mesh-count", "mesh-indirect"),
}
# RADV calls multi-draws, byte-count draws and vkCmdDispatchBase internal. We name them.
NAMED_BY_US_ALONE = {"draw", "indexed", "dispatch"}
# From above the driver, its work has a name only where one call alone can have caused it.
NAMED_BY_RADV_ALONE = {"clear", "pass-depth-clear", "transition"}

Code = dict[str, bytes]  # By hardware stage.


@dataclass
class Event:
    name: str
    labels: list[str]  # The label markers since the last event.
    pipeline: int = 0  # The API hash last bound for its kind of work.
    ran: list[Code] = field(default_factory=list)  # For each of its packets.

    @property
    def kind(self) -> str:
        return self.name.partition("=")[0]


def read_events(result: Result, ring: int) -> list[Event]:
    """Joins the markers that the virtual GPU traced with the work that it ran. The last event is
    a stand-in that carries the closing labels."""
    events: list[Event] = []
    marker: list[int] = []
    labels: list[str] = []
    bound = {False: 0, True: 0}  # By whether the bind point is compute.
    code: dict[int, bytes] = {}
    for record in result.vgpu.of("shader", "user_data", "work"):
        if record["type"] == "shader":
            code[record["address"]] = bytes.fromhex(record["bytes"])
        elif record["ring"] != ring:
            continue
        elif record["type"] == "work":
            events[-1].pipeline = bound["cs" in record["shaders"]]
            events[-1].ran.append({stage: code[at] for stage, at in record["shaders"].items()})
        else:
            marker.append(record["value"])
            if len(marker) < marked_stream.marker_length(marker):
                continue
            word = marked_stream.describe(marker)
            if marker[0] & 15 == 0:
                events.append(Event(word, labels))
                labels = []
            elif marker[0] & 15 == 5:
                labels.append(word)
            elif word == "bind":
                bound[bool(marker[0] >> 7 & 1)] = marker[2] << 32 | marker[1]
            marker = []
    return [*events, Event("end", labels)]


class Capture:
    def __init__(self, result: Result, path: Path):
        self.events = {ring: read_events(result, ring) for ring in (0, 1)}
        self.pipelines: dict[int, Code] = {}
        for code_object in RgpFile(path).code_objects:
            code = {shader.symbol.split("_")[2]: shader.code for shader in code_object.shaders}
            for api_hash in code_object.pipelines:
                self.pipelines.setdefault(api_hash, {}).update(code)


def is_prolog(stage: str, code: bytes) -> bool:
    """It ends in a jump to the vertex shader. Both files hold that shader in its place."""
    return stage != "ps" and code[-1] == 0xBE


def renumbered(hashes: list[int]) -> list[int]:
    """Each capture has hashes of its own, so count pipelines from the first seen."""
    order = list(dict.fromkeys(hashes))
    return [order.index(each) for each in hashes]


class SameEvents(harness.Case):
    def capture_both(
        self, gpu: Gpu, command: harness.Command, env: Mapping[str, object], ends: bool
    ) -> tuple[Capture, Capture]:
        # RADV does not order its start against other queues, so their work could miss its trace.
        vgpu = {"log_work": 1, "in_order": 1}
        ours = self.launch(gpu, command, settings={"frame": FRAME}, env=env, vgpu=vgpu)
        theirs = self.launch(gpu, command, layer=False, radv_capture=FRAME, env=env, vgpu=vgpu)
        for process, is_written in (
            (ours, lambda: ours.messages),
            (theirs, lambda: "RGP capture saved" in theirs.stderr),
        ):
            if not ends:
                process.wait_until(is_written)
                process.popen.kill()
            process.finish(status=0 if ends else None)
        self.assertRegex(ours.messages[-1], rf"\(frame {FRAME}; \d+ events?; \d+ shaders?\)")
        (our_file,), (their_file,) = ours.files("*.rgp"), theirs.radv_files
        return Capture(ours, our_file), Capture(theirs, their_file)

    def compare(
        self,
        gpu: Gpu,
        command: harness.Command,
        env: Mapping[str, object] = {},
        ends: bool = True,
        radv_sees_labels: bool = True,
    ) -> list[Event]:
        """Gives our events, those of the graphics ring first."""
        ours, theirs = self.capture_both(gpu, command, env, ends)
        for ring, events in ours.events.items():
            self.assertEqual(len(events), len(theirs.events[ring]))
            pairs = list(zip(events, theirs.events[ring]))
            for our, their in pairs:
                self.compare_names(our, their)
                self.assertEqual(our.labels if radv_sees_labels else [], their.labels)
                self.assertEqual(our.ran, their.ran)
                for code in our.ran:
                    held = ours.pipelines[our.pipeline]
                    mains = {stage: held[stage] for stage in code if is_prolog(stage, code[stage])}
                    self.assertEqual(held, code | mains)

            # RADV binds nothing for its own work.
            pairs = [(our, their) for our, their in pairs if our.kind in PROGRAMS_WORK and our.ran]
            self.assertEqual(
                renumbered([our.pipeline for our, _ in pairs]),
                renumbered([their.pipeline for _, their in pairs]),
            )
            for our, their in pairs:
                self.compare_code(
                    gpu, ours.pipelines[our.pipeline], theirs.pipelines[their.pipeline]
                )
        return [event for events in ours.events.values() for event in events[:-1]]

    def compare_names(self, our: Event, their: Event) -> None:
        if their.name == "internal" and our.kind in NAMED_BY_US_ALONE:
            return
        if our.name == "internal" and their.name in NAMED_BY_RADV_ALONE:
            return
        self.assertEqual(our.name, their.name)

    def compare_code(self, gpu: Gpu, ours: Code, theirs: Code) -> None:
        if "gs" in theirs and "vs" not in theirs:  # RADV leaves out the geometry copy shader.
            ours = {stage: code for stage, code in ours.items() if stage != "vs"}
        # Older releases go on past the code, which has crashed RGP's disassembler.
        if gpu.release != 26:
            theirs = {stage: code[: len(ours[stage])] for stage, code in theirs.items()}
        self.assertEqual(ours, theirs)

    def test_our_program(self) -> None:
        words = """repeat=7 cb=1 secondary=pass label=inner bind=2 indexed endlabel end
            cb=0 begin=once label=frame pass=clear bind draw*2 label=trees bind=1 indexed indirect
            indirect=2,count indirect=indexed multi=3 bytecount bind draw endlabel endpass
            insert=halfway barrier compute dispatch=4,2 compute=1 dispatchindirect dispatchbase=3
            copyimage blit clear pass=secondaries execute=1 endpass endlabel end submit
            queue=compute cb=2 begin=once label=async compute dispatch=5 endlabel end submit wait
            queue=graphics present wait done"""
        for gpu in (
            *(radv(release, "navi21") for release in RELEASES),
            *(radv(26, chip) for chip in ("polaris10", "vega10", "navi31", "gfx1201")),
        ):
            with self.subTest(str(gpu)):
                events = self.compare(gpu, script(words))
                self.assertEqual(sum(event.kind in PROGRAMS_WORK for event in events), 14)

    def test_other_kinds_of_pipeline(self) -> None:
        stages = """bindstages=tess push draw bindstages=geometry push draw
            bindstages=tess,geometry push draw"""
        # Mesh draws come first: after a linked pipeline's, RADV 26.1.6 writes a broken packet.
        newer = f"bindmesh push mesh=2 meshindirect {stages} bindlinked push draw"
        for gpu, words, count in (
            (radv(22, "polaris10"), stages, 5),
            (radv(25, "vega10"), stages, 5),
            (radv(25, "navi21"), newer, 8),
            (radv(26, "gfx1201"), newer, 8),
        ):
            with self.subTest(str(gpu)):
                frame = f"pass {words} endpass pass=multiview bind draw indirect endpass"
                command = script(f"begin {frame} end repeat=7 submit present wait done")
                self.assertEqual(len(self.compare(gpu, command)), count)

    def test_vkcube(self) -> None:
        for release in RELEASES:
            with self.subTest(release=release):
                self.assertEqual(len(self.compare(radv(release), ["vkcube", "--c", 8])), 4)

    def test_glmark2_on_zink(self) -> None:
        command = "glmark2 --size 320x240 --benchmark ideas:nframes=20:speed=0.000001".split()
        # Two runs must draw with the same shaders however busy the machine is. So the scene's clock
        # all but stands still, and Zink gets no pipeline libraries: it would replace each linked
        # pipeline by an optimized one whenever a background thread had compiled that.
        env = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "LIBGL_KOPPER_DRI2": 1, "RADV_DEBUG": "nogpl"}
        for release in RELEASES:
            with self.subTest(release=release):
                # Its end is not awaited: it may destroy its window while Zink still presents.
                events = self.compare(radv(release), command, env, ends=False)
                self.assertEqual((len(events), sum(len(each.ran) for each in events)), (41, 182))

    def test_mpv(self) -> None:
        command = """mpv --no-config --really-quiet --vo=gpu --gpu-api=vulkan --gpu-context=x11vk
            --gpu-sw --profile=gpu-hq --frames=8 --untimed av://lavfi:testsrc2=s=320x240""".split()
        for release in RELEASES:
            with self.subTest(release=release):
                # Debian 12's loader hands mpv's labels to layers, but not to the driver.
                events = self.compare(radv(release), command, radv_sees_labels=release == 26)
                self.assertEqual(len(events), 11)
                self.assertEqual(any(event.labels for event in events), release != 26)

    def test_vkd3d_gears(self) -> None:
        for release in RELEASES:
            with self.subTest(release=release):
                events = self.compare(radv(release), ["vkd3d-gears"], ends=False)
                self.assertEqual(len(events), 9 if release == 22 else 8)
