# SPDX-License-Identifier: MIT
"""Compares jobs whose buffers lie at different addresses, as a twin's and its original's do."""

from collections.abc import Sequence

from vgpu_log import Log, Packet

Place = tuple[int, int, int]  # The shift of the address, the buffer's size, and the offset in it.
# A dword holds the low half of an address or, for a shader or a target, its bits from the eighth.
SHIFTS = (0, 8)


class AddressSpace:
    """Every buffer that a run had mapped by its last traced job. The layer's read-back comes later,
    and may get the address of a buffer that the program has freed by then."""

    def __init__(self, log: Log):
        sizes = {record["number"]: record["size"] for record in log.of("buffer")}
        records = log.of("map", "job")
        end = max((at for at, each in enumerate(records) if each.get("traced")), default=None)
        self.buffers = {
            (record["address"], sizes[record["number"]])
            for record in records[:end]
            if record["type"] == "map"
        }
        self.cache: dict[int, set[Place]] = {}

    def locate(self, address: int | None) -> tuple[int, int] | None:
        """The size of the buffer with that 48-bit address, and the offset in it."""
        if address is None:
            return None
        offsets = ((size, (address - start) % (1 << 48)) for start, size in self.buffers)
        return min(
            ((size, offset) for size, offset in offsets if offset < size), default=(0, address)
        )

    def places(self, dword: int) -> set[Place]:
        """Where the dword may point."""
        if dword not in self.cache:
            self.cache[dword] = {
                (shift, size, offset)
                for address, size in self.buffers
                for shift in SHIFTS
                if (offset := ((dword << shift) - address) % (1 << 32 + shift)) < size
            }
        return self.cache[dword]

    def relocate(
        self, job: Sequence[Packet], model: Sequence[Packet], space: "AddressSpace"
    ) -> list[Packet]:
        """`job`, with `model`'s dwords where both point at one offset in buffers of one size."""

        def match(packet: Packet, wanted: Packet) -> Packet:
            if packet == wanted or packet[0] != wanted[0]:
                return packet
            pairs = zip(packet, wanted)
            return tuple(
                new if old != new and self.places(old) & space.places(new) else old
                for old, new in pairs
            )

        return [*map(match, job, model), *job[len(model) :]]
