# SPDX-License-Identifier: MIT
"""Reads the virtual GPU's log; docs/testing.md lists its records."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Packet = tuple[int, ...]

NOP, COND_EXEC, INDIRECT_BUFFER = 0x10, 0x22, 0x3F
PEAK = 4


def opcode(packet: Packet) -> int:
    return packet[0] >> 8 & 0xFF


def split_packets(data: bytes) -> Iterator[Packet]:
    dwords = struct.unpack(f"<{len(data) // 4}I", data)
    at = 0
    while at < len(dwords):
        end = at + (dwords[at] >> 16 & 0x3FFF) + 2
        yield dwords[at:end]
        at = end


class Log:
    def __init__(self, path: Path):
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        self.records: list[Record] = [json.loads(line) for line in lines]

    def of(self, *types: str) -> list[Record]:
        return [record for record in self.records if record["type"] in types]

    @property
    def pstates(self) -> list[int]:
        """Each change of level: [PEAK, 0] for one capture."""
        return [record["level"] for record in self.of("pstate")]

    @property
    def vmids(self) -> list[bool]:
        """Each change of the reservation: [True, False] for one capture."""
        return [bool(record["reserved"]) for record in self.of("vmid")]

    @property
    def live_buffers(self) -> list[Record]:
        freed = {record["number"] for record in self.of("free")}
        return [record for record in self.of("buffer") if record["number"] not in freed]

    def user_data(self, ring: int = 0) -> list[int]:
        """The markers' dwords. Needs log_work."""
        return [record["value"] for record in self.of("user_data") if record["ring"] == ring]

    @property
    def shaders(self) -> set[tuple[str, bytes]]:
        """The hardware stage and code of each shader that ran while tracing. Needs log_work."""
        return {(record["stage"], bytes.fromhex(record["bytes"])) for record in self.of("shader")}

    def jobs(self, ring: int = 0) -> list[list[Packet]]:
        """Each job's executed packets, less NOPs, branches and skips. Needs log_packets."""
        return [
            [
                packet
                for packet in split_packets(bytes.fromhex(record["bytes"]))
                if opcode(packet) not in (NOP, COND_EXEC, INDIRECT_BUFFER)
            ]
            for record in self.of("packets")
            if record["ring"] == ring
        ]
