# SPDX-License-Identifier: MIT
"""Cache counters, beside RADV's. The virtual GPU invents every count: see tests/vgpu/counters.h."""

import json
import struct
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import harness
from drivers import GFX11_7_REVISIONS
from harness import TOOL, Result, radv
from rgp_file import ChunkType, RgpFile
from trace_case import TraceCase, press_enter, script, submits

WORK = "begin=once compute dispatch=20000 barrier dispatch=5000 end"
FRAMES = f"repeat=2 {WORK} submit present wait done"
RING_REGISTERS = (0x37200, 0x37204, 0x37208, 0x3720C)  # Interval, address and size.


class Chunk(NamedTuple):
    interval: int
    records: list[tuple[object, ...]]  # All but their descriptions.
    timestamps: tuple[int, ...]
    series: dict[str, tuple[float, ...]]  # Of the counters.


def parse(path: Path) -> Chunk:
    (chunk,) = RgpFile(path).of_type(ChunkType.COUNTERS)
    body = chunk.body
    offset, flags, count, groups, counters, components, interval = struct.unpack_from("<7I", body)
    assert (chunk.version, offset, flags) == ((0, 0), 44, 0)
    at, records = 28 + 8 * count, []
    for _ in range(groups + counters + components):
        size, name_at, name_length, text_length = struct.unpack_from("<4I", body, at)
        record, members = body[at : at + size], name_at + name_length + text_length
        name = record[name_at : name_at + name_length].decode()
        records.append((name, record[16:21].rstrip(b"\0"), record[members:]))
        at += size
    assert len(body) == at + 8 * count * (counters + components)
    series = {
        name: struct.unpack_from(f"<{count}d", body, at + 8 * count * i)
        for i, (name, *_) in enumerate(records[groups : groups + counters])
    }
    return Chunk(interval, list(records), struct.unpack_from(f"<{count}Q", body, 28), series)


def figures(path: Path) -> list[dict[str, Any]]:
    """The reader's: for the whole trace, and then for each event."""
    text = subprocess.check_output([harness.program("print_counters"), path])
    return [json.loads(line) for line in text.splitlines()]


def sampled(result: Result) -> Counter[tuple[Any, ...]]:
    """How often a sample holds each block's event, for each engine, array and instance."""
    (record,) = result.vgpu.of("counters")
    return Counter(map(tuple, record["values"]))


def rate(event: int) -> int:
    return 600 - event


def overflow_ring(case: TraceCase, chip: str) -> Result:
    """Captures more work than the ring holds, with so little memory free."""
    return case.run_script(
        radv(26, chip),
        "begin=once compute repeat=600 dispatch=65000 barrier done end submit wait",
        settings={"submit": 0, "buffer_size": "2M", "instruction_timing": "off"},
        vgpu={"real_time": 1, "free_bytes": "270M"},
    )


class SameAsRadv(TraceCase):
    def control(self, result: Result) -> list[tuple[int, int]]:
        """In order, with the trace's start and stop. Sizes follow from the mux, which the virtual
        GPU checks, and the ring is each one's own."""
        steps = []
        for record in result.vgpu.of("counter_write", "event"):
            register, value = record.get("register", -1), record.get("value", record.get("event"))
            is_own = register in (*RING_REGISTERS, 0x3721C, 0x3727C, 0x37280)
            steps.append((register, 0 if is_own else value))
        return steps

    def test_each_generation(self) -> None:
        chips = "navi10", "navi21", "vangogh", "navi31", "strix1", *GFX11_7_REVISIONS, "gfx1201"
        for chip in chips:
            with self.subTest(chip):
                gpu, vgpu = radv(26, chip), {"log_counters": 1}
                env = {"RADV_THREAD_TRACE_CACHE_COUNTERS": 1}
                theirs = self.run_on(
                    gpu, script(FRAMES), layer=False, radv_capture=1, vgpu=vgpu, env=env
                )
                ours = self.run_script(gpu, FRAMES, settings={"frame": 1}, vgpu=vgpu)
                self.assertNotIn("counters", ours.stderr)
                self.assertEqual(self.control(ours), self.control(theirs))
                selects = [
                    {(r["register"], r["value"]) for r in each.vgpu.of("select")}
                    for each in (ours, theirs)
                ]
                self.assertEqual(*selects)

                # RADV's samples repeat some counters and lack others. Ours have each once, and of
                # each block the same instances for all its events.
                self.assertEqual(set(sampled(ours).values()), {1})
                self.assertLess(set(sampled(theirs)), set(sampled(ours)))
                units = sum(bin(byte).count("1") for byte in RgpFile(*ours.files()).asic["cu_mask"])
                self.assertEqual(len([v for v in sampled(ours) if v[0] == "TA"]), units)

                our_chunk, their_chunk = parse(*ours.files()), parse(*theirs.radv_files)
                self.assertEqual(our_chunk.records, their_chunk.records)
                self.assertEqual(RgpFile(*ours.files()).chunks[-1].type, ChunkType.COUNTERS)
                for name, values in our_chunk.series.items():
                    if name.endswith("cache hit") or name.startswith("Memory"):
                        # Short samples are rounded coarsely, so take the usual value.
                        usual = [sorted(v)[len(v) // 2] for v in (values, their_chunk.series[name])]
                        self.assertAlmostEqual(usual[0], usual[1], delta=0.3, msg=name)
        # The reader takes RADV's files too.
        info = subprocess.check_output([TOOL, "info", "--format", "json", *theirs.radv_files])
        self.assertEqual(json.loads(info)["counter_samples"], len(their_chunk.timestamps))


class Figures(TraceCase):
    def test_each_events_are_those_of_the_hardwares_events(self) -> None:
        settings, vgpu = {"submit": 0}, {"real_time": 1, "counter_scale": 4}
        result = self.run_script(
            radv(25, "navi31"), f"{WORK} submit wait", settings=settings, vgpu=vgpu
        )
        whole, first, second = figures(*result.files())
        slices, cycles = 24, RgpFile(*result.files()).asic["max_shader_clock"] * 100_800 / 1e9
        intervals = 4 * cycles / 4096
        reads = sum(size * rate(0x63 + i) for i, size in enumerate((32, 64, 96, 128)))
        expected = {
            "l0_hit_percent": 100 * (1 - rate(0x11) / rate(0x9)),
            "l2_hit_percent": 100 * (1 - rate(0x2B) / rate(0x3)),
            "scalar_hit_percent": 100 * rate(0x126) / sum(map(rate, (0x126, 0x127, 0x128))),
            "memory_busy_percent": 100 * 4 * rate(0xF) / 4096,
            "lds_conflict_percent": 100 * 4 * rate(0x100) / 4 / 4096,  # A WGP has four SIMDs.
            "fetched_bytes": slices * intervals * reads,
            "written_bytes": slices * intervals * 32 * (rate(0x53) + rate(0x55)),
            "pcie_bytes": slices * intervals * 32 * rate(0x39),
            "ray_box_tests": 96 * intervals * (rate(0x74) + rate(0x75)),
        }
        for key, value in expected.items():
            self.assertAlmostEqual(whole[key] / value, 1, delta=0.02, msg=key)
        self.assertNotIn("write_stalled_percent", whole)
        # The samples before and after an event reach into it.
        self.assertAlmostEqual(first["l2_hit_percent"], whole["l2_hit_percent"], delta=0.1)
        self.assertGreater(first["fetched_bytes"], 2 * second["fetched_bytes"])
        self.assertTrue(first["exact"])

    def test_gfx10s_scalar_counts_may_pass_16_bits(self) -> None:
        settings, vgpu = {"submit": 0}, {"counter_scale": 300}
        result = self.run_script(radv(), f"{WORK} submit wait", settings=settings, vgpu=vgpu)
        share = 100 * rate(0x14F) / sum(map(rate, (0x14F, 0x150, 0x151)))
        self.assertAlmostEqual(figures(*result.files())[0]["scalar_hit_percent"], share, delta=0.01)
        self.assertIn("some cache counters reached their limit", result.stderr)

    def test_work_on_every_queue_is_counted(self) -> None:
        words = f"{WORK} submit wait queue=compute cb=1 {WORK} submit wait queue=graphics"
        for gpu in radv(25, "navi21"), radv(26, "gfx1201"):
            result = self.run_script(gpu, words, settings={"submit": "all"})
            self.assertEqual(result.vgpu.of("uncounted"), [])
            self.assertEqual(len(result.vgpu.of("counters")), 1)


class Limits(TraceCase):
    def assert_trace_without_counters(self, result: Result, saying: str) -> None:
        (path,) = result.files("*submit0.rgp")
        self.assertEqual(RgpFile(path).of_type(ChunkType.COUNTERS), [])
        self.assertRegex(result.messages[0], rf"1 event; 1 shader{saying}\)$")
        self.assert_gpu_given_back(result, captures=1)

    def test_there_are_none_when_off_or_before_gfx10(self) -> None:
        for gpu, counters in (radv(), "off"), (radv(25, "vega10"), "on"):
            settings = {"submit": 0, "counters": counters}
            result = self.run_script(gpu, submits(1), settings=settings, vgpu={"log_counters": 1})
            self.assert_trace_without_counters(result, "")
            self.assertEqual(result.vgpu.of("counter_write", "select"), [])

    def test_missing_ones_are_reported_and_cost_no_trace(self) -> None:
        settings = {"submit": 0, "buffer_size": "1M"}
        faults: list[tuple[dict[str, object], str]] = [
            ({"mute_counters": 1}, "as the GPU wrote none .*"),
            ({"fail_alloc_bytes": "16M"}, "for lack of memory"),
            ({"free_bytes": "200M"}, "for lack of memory"),
        ]
        for vgpu, cause in faults:
            result = self.run_script(radv(), submits(1), settings=settings, vgpu=vgpu)
            self.assert_trace_without_counters(result, f"; no cache counters, {cause}")

    def test_a_late_stop_loses_no_samples_of_the_work(self) -> None:
        # The idle samples come at once, so the sleep lets real time catch up with theirs.
        words = f"{WORK} submit wait read sleep=300 {WORK} submit wait"
        settings = {"submit": "all", "buffer_size": "1M"}
        vgpu = {"real_time": 1, "idle_percent": 60, "free_bytes": "280M"}
        process = self.launch(radv(25, "navi21"), script(words), settings=settings, vgpu=vgpu)
        # Only the copy of the samples runs on a compute ring.
        process.wait_until(lambda: [job for job in process.vgpu.of("job") if job["ring"] != 0])
        press_enter(process)
        result = process.finish()
        self.assertNotIn("counters", result.stderr)
        (ring,) = result.vgpu.of("counters")
        in_ring = ring["size"] // 32 // ring["lines"]
        self.assertGreater(len(parse(*result.files()).timestamps), in_ring)
        _, *events = figures(*result.files())
        self.assertEqual(["l2_hit_percent" in event for event in events], [True] * 4)

    def test_a_ring_that_wraps_keeps_the_latest_samples(self) -> None:
        for chip in "navi10", "phoenix":
            result = overflow_ring(self, chip)
            self.assertRegex(result.messages[0], r"counters for only the last \d+ ms")
            (ring,) = result.vgpu.of("counters")
            timestamps = parse(*result.files()).timestamps
            self.assertEqual(len(timestamps), ring["size"] // 32 // ring["lines"])
            self.assertEqual(list(timestamps), sorted(set(timestamps)))
            self.assertNotIn("l2_hit_percent", figures(*result.files())[1])

    def test_the_ring_lasts_for_slow_frames(self) -> None:
        words = f"repeat=2 {WORK} boundary submit wait sleep=150 done {WORK} boundary submit wait"
        result = self.run_script(radv(), words, settings={"frame": 2})
        (ring,) = result.vgpu.of("counters")
        cycles = ring["size"] // 32 // ring["lines"] * ring["interval"]
        self.assertGreater(cycles / RgpFile(*result.files()).asic["max_shader_clock"], 0.3)
        self.assertGreater(ring["interval"], 4096)
        self.assertEqual(parse(*result.files()).interval, ring["interval"])

    def test_the_guardian_stops_and_saves_them(self) -> None:
        wrapper = [TOOL, "run", "--submit", "all", "--"]
        command = script(f"{WORK} submit wait kill")
        for gpu in radv(25, "navi21"), radv(25, "navi31"):
            result = self.run_on(gpu, command, status=None, wrapper=wrapper)
            self.assertIn("l2_hit_percent", figures(*result.files("*.rgp"))[0])
