# SPDX-License-Identifier: MIT
"""The layer programs the trace hardware as RADV's own capture does, and writes the same file.

No AMD GPU has run the layer, so this agreement is the evidence that it would work on one.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from drivers import GFX11_7_REVISIONS
from harness import Gpu, Result, radv
from rgp_file import ChunkType, RgpFile
from trace_case import TraceCase, script
from vgpu_log import Packet, opcode

# One chip of each generation and more: navi21 has engine 1 fused off, navi31 has six engines, and
# stoney, raven, vangogh, phoenix and strix1 are APUs with one.
CHIPS = "polaris12 stoney vega20 raven navi10 navi21 vangogh navi31 phoenix strix1 gfx1201".split()
FINISH_DONE, FINISH_PENDING = 0xFFF << 12, 0xFFF
FULL_FRAME_ON_ALL_ENGINES = struct.pack("<IIQ", 1, 0, 0xFFFFFFFF)  # The end of the API chunk.
FRAMES = "repeat=4 begin=once compute dispatch=i barrier dispatch=9 end submit present wait done"


@dataclass(frozen=True)
class Access:
    """A write, read or poll of a trace register, or an event that steers the trace."""

    type: str
    ring: int
    engine: int = -1
    register: str = ""
    value: int = 0
    function: int = 0
    mask: int = 0
    event: int = 0


# The intended differences. Each turns one of RADV's accesses into ours, or drops it.
Difference = Callable[[Access], Access | None]


def no_finish_done(access: Access) -> Access | None:
    """AMD's driver never trusts FINISH_DONE on Rembrandt; Mesa does unless a back end is off."""
    return None if access.type == "poll" and access.mask == FINISH_DONE else access


def bottom_of_pipe_events(access: Access) -> Access:
    """RADV 22 leaves these tokens out on GFX10.3. Later releases include them, and so do we."""
    is_mask = access.register == "TOKEN_MASK"
    return replace(access, value=access.value | 1 << 12) if is_mask else access


def no_instructions_before_gfx10(access: Access) -> Access:
    """RADV ignores its instruction-timing switch there. We drop INST, INST_PC and ISSUE tokens."""
    tokens = 1 << 10 | 1 << 11 | 1 << 13
    is_mask = access.register == "TOKEN_MASK"
    return replace(access, value=access.value & ~tokens) if is_mask else access


def accesses(result: Result) -> Iterator[Access]:
    for record in result.vgpu.of("write", "read", "poll", "event"):
        access = Access(**record)
        # Each has its own buffers, whose addresses the virtual GPU checks. The payloads show
        # whether what was read was understood.
        is_own = access.register in ("BASE", "BASE_HI") or access.type == "read"
        if access.register == "SIZE":  # From GFX10 to 11.5 it also holds the address's top bits.
            access = replace(access, value=access.value & ~0xF)
        yield replace(access, value=0) if is_own else access


EVENT_WRITE, SET_UCONFIG_REG, SET_UCONFIG_REG_PAIRS = 0x46, 0x79, 0xBE
WAITS = {0x3C, 0x42, 0x43, EVENT_WRITE, 0x58}  # Polls, PFP_SYNC_ME, cache flushes and events.
GRBM_GFX_INDEX = 0x200
PARTIAL_FLUSHES = (0x407, 0x410)
TRACE_REGISTERS_FROM_GFX11 = range(0x19E6, 0x19FC)


def uconfig_registers(packet: Packet) -> Sequence[int]:
    if opcode(packet) == SET_UCONFIG_REG:
        return range(packet[1], packet[1] + len(packet) - 2)
    return packet[1::2] if opcode(packet) == SET_UCONFIG_REG_PAIRS else ()


def outline(result: Result) -> Iterator[object]:
    """What the registers' log does not show of the start and the stop: the waits and flushes among
    the writes, and the header bit without which the hardware may drop a write."""
    for job in result.vgpu.jobs():
        selects = [at for at, each in enumerate(job) if GRBM_GFX_INDEX in uconfig_registers(each)]
        if not selects:
            continue
        flushes = [
            at
            for at, packet in enumerate(job[: selects[0]])
            if opcode(packet) == EVENT_WRITE and packet[1] in PARTIAL_FLUSHES
        ]
        for packet in job[flushes[0] : selects[-1] + 1]:
            if opcode(packet) in WAITS:
                yield packet
            for register in uconfig_registers(packet):
                resets_filter = register in TRACE_REGISTERS_FROM_GFX11 and bool(packet[0] & 4)
                yield hex(register), resets_filter


class SameTrace(TraceCase):
    def compare(
        self,
        gpu: Gpu,
        instructions: bool = True,
        difference: Difference | None = None,
        harvest: bool = False,
    ) -> None:
        command = script(FRAMES)
        # Markers hold each capture's own hashes and handles; test_same_events.py compares those.
        vgpu = {"waves_only": 1, "log_packets": 1, "harvest_rb": int(harvest)}
        env = {"RADV_THREAD_TRACE_INSTRUCTION_TIMING": int(instructions)}
        theirs = self.run_on(gpu, command, layer=False, radv_capture=2, vgpu=vgpu, env=env)
        settings = {"frame": 2, "instruction_timing": "on" if instructions else "off"}
        settings["counters"] = "off"  # See test_counters.py.
        ours = self.run_on(gpu, command, settings=settings, vgpu=vgpu)

        expected = list(accesses(theirs))
        self.assertGreater(len(expected), 15)
        if difference:
            self.assertNotEqual(list(accesses(ours)), expected, "the difference is gone")
            expected = [changed for changed in map(difference, expected) if changed]
        self.assertEqual(list(accesses(ours)), expected)

        (our_file,), (their_file,) = map(RgpFile, ours.files()), map(RgpFile, theirs.radv_files)
        if difference is not no_instructions_before_gfx10:
            self.assertEqual(our_file.traces, their_file.traces)
        if gpu.release == 26:  # The release that we follow.
            self.compare_headers(gpu, our_file, their_file, instructions)
            if difference is not no_finish_done:
                self.assertEqual(list(outline(ours)), list(outline(theirs)))

    def compare_headers(self, gpu: Gpu, ours: RgpFile, theirs: RgpFile, instructions: bool) -> None:
        files = ours, theirs
        self.assertEqual((ours.version, ours.flags), (theirs.version, theirs.flags))
        # RADV takes the clocks from a sensor that lags; test_true_time.py checks ours.
        clocks = {"trace_shader_clock": 0, "trace_memory_clock": 0}
        self.assertEqual(ours.asic | clocks, theirs.asic | clocks)
        self.assertEqual(
            *([chunk.body for chunk in file.of_type(ChunkType.TRACE_DESCRIPTION)] for file in files)
        )
        (our_api,), (their_api,) = (file.of_type(ChunkType.API) for file in files)
        self.assertEqual(our_api.body[:-16], their_api.body[:-16])
        # We follow Mesa 26.2. Before it, RADV says that no trace has instructions.
        mode = FULL_FRAME_ON_ALL_ENGINES if instructions else bytes(16)
        self.assertEqual(our_api.body[-16:], mode)
        self.assertEqual(their_api.body[-16:], mode if gpu.is_from_26_2 else bytes(16))
        # Each samples the clocks as often as it likes.
        layouts = [
            list(dict.fromkeys((chunk.type, chunk.version) for chunk in file.chunks))
            for file in files
        ]
        self.assertEqual(layouts[0], layouts[1])

    def test_each_generation(self) -> None:
        for chip in *CHIPS, *GFX11_7_REVISIONS:
            with self.subTest(chip):
                self.compare(radv(26, chip))

    def test_compute_queues(self) -> None:
        """RADV starts and stops on the queue's own ring, and we on the graphics ring. Our stop is
        then a job of its own, which does not wait for FINISH_DONE."""

        def common(result: Result) -> list[Access]:
            return [
                replace(access, ring=0)
                for access in accesses(result)
                if access.register not in ("", "COMPUTE_ENABLE")
                and access.mask not in (FINISH_DONE, FINISH_PENDING)
            ]

        command, vgpu = script(f"queue=compute {FRAMES}"), {"waves_only": 1}
        for chip in "stoney", "vega20", "navi10", "navi21", "navi31", "strix1", "gfx1201":
            with self.subTest(chip):
                gpu = radv(26, chip)
                theirs = self.run_on(gpu, command, layer=False, radv_capture=2, vgpu=vgpu)
                settings = {"frame": 2, "counters": "off"}
                ours = self.run_on(gpu, command, settings=settings, vgpu=vgpu)
                self.assertEqual(common(ours), common(theirs))
                self.assertEqual(RgpFile(*ours.files()).traces, RgpFile(*theirs.radv_files).traces)

    def test_instruction_timing_off(self) -> None:
        for chip in "navi10", "vangogh", "phoenix", "gfx1201":
            with self.subTest(chip):
                self.compare(radv(26, chip), instructions=False)
        self.compare(radv(26, "raven"), instructions=False, difference=no_instructions_before_gfx10)

    def test_chips_whose_finish_flag_is_broken(self) -> None:
        self.compare(radv(26, "vangogh"), harvest=True)
        self.compare(radv(26, "rembrandt"), harvest=True)
        self.compare(radv(26, "rembrandt"), difference=no_finish_done)

    def test_older_releases(self) -> None:
        for gpu in radv(22, "polaris10"), radv(25, "navi21"), radv(25, "navi31"):
            with self.subTest(str(gpu)):
                self.compare(gpu)
        self.compare(radv(22, "navi21"), difference=bottom_of_pipe_events)
