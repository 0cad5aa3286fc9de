# SPDX-License-Identifier: MIT
"""Tells the layer's packets from the driver's in a job that the virtual GPU ran, and reads them."""

from collections.abc import Iterator, Sequence

from relocation import AddressSpace
from vgpu_log import Packet, opcode

COPY_DATA, EVENT_WRITE, EVENT_WRITE_EOP, RELEASE_MEM, SET_UCONFIG_REG = 0x40, 0x46, 0x47, 0x49, 0x79
USERDATA_2, USERDATA_7 = 0x342, 0x347
THREAD_TRACE_MARKER = 0x35
WORK = {0x15, 0x16, 0x24, 0x25, 0x27, 0x2C, 0x2D, 0x35, 0x38, 0x4C, 0x4D, 0x4E, 0xAA, 0xAD}
# The dword and bit with which a packet marks its own end.
MARKER_ENABLE = {0x2C: (4, 29), 0x38: (4, 29), 0x4C: (3, 29), 0x4D: (2, 31), 0xAD: (4, 0)}

EVENTS = {
    0: "draw",
    1: "indexed",
    2: "indirect",
    3: "indexed-indirect",
    6: "dispatch",
    7: "dispatch-indirect",
    8: "copy",
    9: "copy-image",
    10: "blit",
    11: "copy-to-image",
    14: "fill",
    15: "clear",
    17: "clear-attachments",
    18: "resolve",
    20: "transition",
    21: "reset-queries",
    23: "pass-color-clear",
    24: "pass-depth-clear",
    25: "pass-resolve",
    26: "internal",
    27: "count",
    28: "indexed-count",
    30: "rays",
    41: "mesh",
    42: "mesh-count",
    43: "mesh-indirect",
    0x7FFF: "unattributed",
}
LAYOUTS = {1: "depth", 8: "dcc", 16: "fmask", 32: "fast-clear", 64: "fmask-expand", 128: "init"}


def writes(packet: Packet, register: int) -> bool:
    return opcode(packet) == SET_UCONFIG_REG and packet[1] == register


def ends_event(packet: Packet) -> bool:
    return opcode(packet) == EVENT_WRITE and packet[1] == THREAD_TRACE_MARKER


def marks_itself(packet: Packet) -> bool:
    dword, bit = MARKER_ENABLE.get(opcode(packet), (0, 32))
    return bool(packet[dword] >> bit & 1)


def written_address(packet: Packet) -> int | None:
    """Where a COPY_DATA or an event writes."""
    at = {COPY_DATA: 4, RELEASE_MEM: 3, EVENT_WRITE_EOP: 2, EVENT_WRITE: 2}.get(opcode(packet))
    return (packet[at + 1] & 0xFFFF) << 32 | packet[at] if at and len(packet) > at + 1 else None


def without_new_writes(
    job: Sequence[Packet], original: Sequence[Packet], space: AddressSpace
) -> list[Packet]:
    """Drops anchors and timestamps: they write where the original does not."""
    known = {space.locate(written_address(packet)) for packet in original} | {None}
    return [packet for packet in job if space.locate(written_address(packet)) in known]


def anchors_in(job: Sequence[Packet]) -> int:
    """Counts the immediate writes, which is what a buffer marker is."""
    return sum(opcode(each) == COPY_DATA and each[1] & 0xF0F == 0x505 for each in job)


def enables_counters(packet: Packet) -> bool:
    """PERFCOUNTER_START, or COMPUTE_PERFCOUNT_ENABLE = 1."""
    return (opcode(packet), *packet[1:]) in ((EVENT_WRITE, 0x17), (0x76, 0x20B, 1))


def without_markers(job: Sequence[Packet]) -> list[Packet]:
    kept = []
    for packet in job:
        if marks_itself(packet):
            dword, bit = MARKER_ENABLE[opcode(packet)]
            packet = packet[:dword] + (packet[dword] ^ 1 << bit,) + packet[dword + 1 :]
        is_marker = writes(packet, USERDATA_2) or writes(packet, USERDATA_7) or ends_event(packet)
        if not (is_marker or enables_counters(packet)):
            kept.append(packet)
    return kept


def marker_length(marker: Sequence[int]) -> int:
    kind = marker[0] & 15
    if kind == 5 and marker[0] >> 12 & 0xFF != 1:
        return 2 + (marker[1] // 4 if len(marker) > 1 else 0)
    return {0: 6 if marker[0] >> 31 else 3, 1: 4, 2: 3, 3: 2, 4: 2, 5: 1, 6: 1, 9: 2, 12: 3}[kind]


def describe(marker: Sequence[int]) -> str:
    kind = marker[0] & 15
    if kind == 0:
        name = EVENTS[marker[0] >> 7 & 0x7FFF]
        return f"{name}={marker[3]},{marker[4]},{marker[5]}" if name == "dispatch" else name
    if kind == 5:
        text = b"".join(dword.to_bytes(4, "little") for dword in marker[2:]).rstrip(b"\0").decode()
        return ["insert=" + text, "endlabel", "label=" + text][marker[0] >> 12 & 0xFF]
    if kind == 3:
        return {1: "barrier", 2: "pass-barrier"}.get(marker[1], "other-barrier")
    if kind == 4:
        return f"flushed={marker[1] << 32 | marker[0] >> 27 << 27:x}"
    if kind == 9:
        return f"layout={LAYOUTS[marker[0] >> 7]}"
    return {1: "{", 2: "}", 6: "call", 12: "bind"}[kind]


def markers(job: Sequence[Packet]) -> Iterator[str]:
    """A word for each marker."""
    marker: list[int] = []
    for packet in job:
        if writes(packet, USERDATA_2):
            marker += packet[2:]
            if len(marker) == marker_length(marker):
                yield describe(marker)
                marker = []


def words(job: Sequence[Packet]) -> Iterator[str]:
    """The same, but fails on work outside an event, and on an event without work."""
    marker: list[int] = []
    packets = None  # Of the open event.
    needs_end = False
    for packet in job:
        if writes(packet, USERDATA_2):
            assert not needs_end, "an event was not ended"
            marker += packet[2:]
            if len(marker) == marker_length(marker):
                assert packets != 0, "an event has no work"
                packets = 0 if marker[0] & 15 == 0 else None
                yield describe(marker)
                marker = []
        elif opcode(packet) in WORK:
            assert packets is not None, "work has no event"
            packets += 1
            needs_end = not marks_itself(packet)
        elif ends_event(packet):
            packets, needs_end = None, False
    assert not marker and not needs_end, "the job ends inside a marker or an event"
