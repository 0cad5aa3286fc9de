# SPDX-License-Identifier: MIT
"""A strict reader of .rgp files for the tests. It shares nothing with the product's reader."""

from __future__ import annotations

import enum
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, NamedTuple


class ChunkType(enum.IntEnum):
    ASIC = 0
    TRACE_DESCRIPTION = 1
    TRACE_DATA = 2
    API = 3
    QUEUE_EVENTS = 5
    CLOCK_CALIBRATION = 6
    CPU = 7
    CODE_OBJECTS = 9
    LOADER_EVENTS = 10
    PSO_CORRELATION = 11
    COUNTERS = 128


class QueueEventType(enum.IntEnum):
    SUBMIT = 0
    SIGNAL = 1
    WAIT = 2
    PRESENT = 3


class Chunk(NamedTuple):
    type: int
    number: int
    version: tuple[int, int]
    offset: int
    body: bytes  # after the 16-byte header


class Trace(NamedTuple):
    engine: int
    token_version: int
    traced_unit: int
    data: bytes


class Shader(NamedTuple):
    symbol: str
    address: int
    code: bytes
    metadata: dict[str, Any]  # its entry in .hardware_stages


@dataclass
class CodeObject:
    elf: bytes
    metadata: dict[str, Any]  # the entry in amdpal.pipelines
    address: int
    load_time: int
    text_size: int
    pipelines: dict[int, str]  # names by API hash
    shaders: list[Shader]


class Queue(NamedTuple):
    id: int
    context: int
    queue_type: int
    engine_type: int


class QueueEvent(NamedTuple):
    type: int
    command_buffer_id: int
    frame: int
    queue: int
    index_in_submit: int
    handle: int
    cpu_time: int
    gpu_start: int
    gpu_end: int


ASIC_FIELDS = """
    flags:Q trace_shader_clock:Q trace_memory_clock:Q device_id:I revision_id:I vgprs_per_simd:I
    sgprs_per_simd:I engines:I cus_per_engine:I simds_per_cu:I waves_per_simd:I min_vgpr_alloc:I
    vgpr_alloc_granularity:I min_sgpr_alloc:I sgpr_alloc_granularity:I hardware_contexts:I
    gpu_type:I gfxip:I gpu_index:I gds_size:I gds_per_engine:I ce_ram_size:I ce_ram_graphics:I
    ce_ram_compute:I max_dedicated_cus:I vram_size:Q vram_bus_width:I l2_cache_size:I
    l1_cache_size:I lds_size:I name:256s alu_per_clock:f textures_per_clock:f
    primitives_per_clock:f pixels_per_clock:f timestamp_frequency:Q max_shader_clock:Q
    max_memory_clock:Q memory_ops_per_clock:I memory_type:I lds_granularity:I cu_mask:128s
    reserved1:128s pixel_packer_mask:16s reserved2:16s gl1_cache_size:I instruction_cache_size:I
    scalar_cache_size:I mall_cache_size:I padding:I
"""


def c_string(data: bytes) -> str:
    return data[: data.index(b"\0")].decode()


def unpack_msgpack(data: bytes, at: int = 0) -> tuple[Any, int]:
    """The few types that code-object metadata uses. Gives the value and where it ends."""
    tag, at = data[at], at + 1
    if tag < 0x80:
        return tag, at
    if 0xCC <= tag <= 0xCF:
        end = at + (1 << (tag - 0xCC))
        return int.from_bytes(data[at:end], "big"), end
    if 0xA0 <= tag < 0xC0:
        return data[at : at + tag - 0xA0].decode(), at + tag - 0xA0
    assert tag < 0xA0, f"msgpack tag {tag:#x}"
    is_map = tag < 0x90
    items = []
    for _ in range((tag & 0xF) * (2 if is_map else 1)):
        item, at = unpack_msgpack(data, at)
        items.append(item)
    return dict(zip(items[::2], items[1::2])) if is_map else items, at


def elf_sections(elf: bytes) -> dict[str, bytes]:
    assert elf[:8] == b"\x7fELF\x02\x01\x01\x41"
    (table,) = struct.unpack_from("<Q", elf, 40)
    count, names_index = struct.unpack_from("<HH", elf, 60)
    headers = [struct.unpack_from("<I20xQQ", elf, table + 64 * i) for i in range(count)]
    names = elf[headers[names_index][1] :]
    return {c_string(names[name:]): elf[at : at + size] for name, at, size in headers}


class RgpFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        data = path.read_bytes()
        magic, major, minor, self.flags, offset = struct.unpack_from("<5I", data)
        assert magic == 0x50303042, f"{path} is not an .rgp file"
        self.version: tuple[int, int] = (major, minor)
        self.chunks: list[Chunk] = []
        while offset < len(data):
            kind, number, minor, major, size = struct.unpack_from("<BBxxHHi", data, offset)
            assert 16 <= size <= len(data) - offset, f"{path}: bad chunk size at {offset}"
            body = data[offset + 16 : offset + size]
            self.chunks.append(Chunk(kind, number, (major, minor), offset, body))
            offset += size

    def of_type(self, kind: ChunkType) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.type == kind]

    @property
    def asic(self) -> dict[str, Any]:
        (chunk,) = self.of_type(ChunkType.ASIC)
        names, codes = zip(*(field.split(":") for field in ASIC_FIELDS.split()))
        fields = dict(zip(names, struct.unpack("<" + "".join(codes), chunk.body)))
        return fields | {"name": c_string(fields["name"])}

    @property
    def traces(self) -> list[Trace]:
        descriptions = self.of_type(ChunkType.TRACE_DESCRIPTION)
        traces: list[Trace] = []
        for description, data in zip(descriptions, self.of_type(ChunkType.TRACE_DATA), strict=True):
            assert description.number == data.number == len(traces)
            assert struct.unpack_from("<ii", data.body) == (data.offset + 24, len(data.body) - 8)
            engine, token_version, unit = struct.unpack("<II4xI", description.body)
            traces.append(Trace(engine, token_version, unit, data.body[8:]))
        return traces

    def _records(self, kind: ChunkType, layout: str) -> Iterator[tuple[Any, ...]]:
        for chunk in self.of_type(kind):
            offset, size, count = struct.unpack_from("<I4xII", chunk.body)
            assert (offset, size) == (chunk.offset, struct.calcsize(layout))
            assert size * count == len(chunk.body) - 16
            yield from struct.iter_unpack(layout, chunk.body[16:])

    def _elf_files(self) -> Iterator[bytes]:
        for chunk in self.of_type(ChunkType.CODE_OBJECTS):
            offset, size, count = struct.unpack_from("<I4xII", chunk.body)
            assert (offset, size) == (chunk.offset, len(chunk.body) + 16)
            at = 16
            for _ in range(count):
                (size,) = struct.unpack_from("<I", chunk.body, at)
                assert size % 4 == 0
                yield chunk.body[at + 4 : at + 4 + size]
                at += 4 + size
            assert at == len(chunk.body)

    @property
    def code_objects(self) -> list[CodeObject]:
        """Each joined with its loader event and its PSO correlations, which must exist."""
        loads = {
            (low, high): (address, time)
            for address, low, high, time in self._records(ChunkType.LOADER_EVENTS, "<8x4Q")
        }
        pipelines: dict[tuple[int, int], dict[int, str]] = {}
        for api_hash, low, high, name in self._records(ChunkType.PSO_CORRELATION, "<QQQ64s"):
            pipelines.setdefault((low, high), {})[api_hash] = c_string(name)
        objects = []
        for elf in self._elf_files():
            sections = elf_sections(elf)
            (metadata,) = unpack_msgpack(sections[".note"], 20)[0]["amdpal.pipelines"]
            low, high = metadata[".internal_pipeline_hash"]
            (address, time), text = loads[low, high], sections[".text"]
            stages = {s[".entry_point"]: s for s in metadata[".hardware_stages"].values()}
            shaders = []
            for name, at, size in struct.iter_unpack("<I4xQQ", sections[".symtab"][24:]):
                symbol = c_string(sections[".strtab"][name:])
                assert at + size <= len(text)
                shaders.append(Shader(symbol, address + at, text[at : at + size], stages[symbol]))
            users = pipelines[low, high]
            objects.append(CodeObject(elf, metadata, address, time, len(text), users, shaders))
        return objects

    @property
    def shaders(self) -> list[Shader]:
        return [shader for code_object in self.code_objects for shader in code_object.shaders]

    def _queue_tables(self) -> tuple[bytes, bytes]:
        (chunk,) = self.of_type(ChunkType.QUEUE_EVENTS)
        queues, queues_size, events, events_size = struct.unpack_from("<4I", chunk.body)
        assert (queues_size, events_size) == (24 * queues, 56 * events)
        assert len(chunk.body) == 16 + queues_size + events_size
        return chunk.body[16 : 16 + queues_size], chunk.body[16 + queues_size :]

    @property
    def queues(self) -> list[Queue]:
        return [Queue(*row) for row in struct.iter_unpack("<QQBB6x", self._queue_tables()[0])]

    @property
    def queue_events(self) -> list[QueueEvent]:
        return [QueueEvent(*row) for row in struct.iter_unpack("<IIQII4Q", self._queue_tables()[1])]

    @property
    def clock_samples(self) -> list[tuple[int, int]]:
        """CPU time, GPU time."""
        chunks = self.of_type(ChunkType.CLOCK_CALIBRATION)
        return [(cpu, gpu) for c in chunks for cpu, gpu in struct.iter_unpack("<QQ8x", c.body)]
