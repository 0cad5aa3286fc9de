# SPDX-License-Identifier: MIT
"""Why the virtual GPU is trusted: RADV's capture works on it, and it refuses what would hang."""

import json

import harness
from harness import BUILD, RELEASES, TOOL, radv
from rgp_file import RgpFile

VKCUBE = ["vkcube", "--c", "6"]

# Each generation that each release can trace, with its working engines.
ENGINES = {
    radv(22, "polaris10"): [0, 1, 2, 3],
    radv(22, "vega10"): [0, 1, 2, 3],
    radv(22, "navi21"): [0, 2, 3],
    radv(25, "stoney"): [0],
    radv(25, "navi10"): [0, 1],
    radv(25, "navi31"): [0, 1, 2, 3, 4, 5],
    radv(25, "gfx1150"): [0],
    radv(26, "renoir"): [0],
    radv(26, "phoenix"): [0],
    radv(26, "gfx1201"): [0, 1, 2, 3],
}


class RadvCapture(harness.Case):
    def capture(self, gpu: harness.Gpu, **vgpu: object) -> harness.Result:
        small = {"RADV_THREAD_TRACE_BUFFER_SIZE": 1 << 20}
        return self.run_on(gpu, VKCUBE, layer=False, radv_capture=2, vgpu=vgpu, env=small)

    def test_the_file_holds_what_the_engines_wrote_and_the_shaders_that_ran(self) -> None:
        for gpu, engines in ENGINES.items():
            with self.subTest(str(gpu)):
                result = self.capture(gpu, log_payload=1, log_work=1)
                (path,) = result.radv_files
                traces = RgpFile(path).traces
                self.assertEqual([trace.engine for trace in traces], engines)
                self.assertEqual(
                    [trace.data.hex() for trace in traces],
                    [record["bytes"] for record in result.vgpu.of("trace")],
                )
                # RADV 22 leaves its own shaders out, so look for those of the cube's draw.
                code = {shader["address"]: shader["bytes"] for shader in result.vgpu.of("shader")}
                (cube,) = (work for work in result.vgpu.of("work") if work["items"] == 36)
                self.assertEqual(len(cube["shaders"]), 2)
                for address in cube["shaders"].values():
                    self.assertGreater(len(code[address]), 100)
                    self.assertIn(bytes.fromhex(code[address]), path.read_bytes())

                if gpu.chip in ("polaris10", "stoney"):
                    continue  # The tool does not decode GFX8.
                waves = 2 * sum(len(work["shaders"]) for work in result.vgpu.of("work"))
                info = self.run_on(harness.LAVAPIPE, [TOOL, "info", "--format", "json", path])
                decoded = [engine["wave_ends"] for engine in json.loads(info.stdout)["engines"]]
                self.assertEqual(decoded, [waves] * len(engines))

    def test_radv_sees_an_overflow_and_retries(self) -> None:
        for gpu in (radv(22, "polaris10"), radv(25, "navi21"), radv(26, "phoenix")):
            with self.subTest(str(gpu)):
                result = self.capture(gpu, pad_bytes="1500K")
                self.assertEqual(len(result.radv_files), 1)
                traces = [trace for trace in result.vgpu.of("trace") if trace["engine"] == 0]
                self.assertEqual(
                    [(trace["size"], trace["stored"] < trace["produced"]) for trace in traces],
                    [(1 << 20, True), (2 << 20, False)],
                )

    def test_radv_avoids_finish_done_when_a_back_end_is_harvested(self) -> None:
        polls = self.capture(radv(25, "vangogh"), harvest_rb=1).vgpu.of("poll")
        self.assertEqual([poll["mask"] for poll in polls], [1 << 25])


class Timing(harness.Case):
    def test_timestamps_follow_the_work(self) -> None:
        script = """begin resetqueries compute timestamp dispatch=100 timestamp dispatch=10000
                    timestamp end submit wait timestamps"""
        for release in RELEASES:
            with self.subTest(release=release):
                command = [harness.program("vkscript"), *script.split()]
                times = self.run_on(radv(release), command, layer=False).stdout.split()
                for time, expected in zip(times[1:], [0, 800, 41200], strict=True):
                    self.assertAlmostEqual(int(time), expected, delta=10)

    def test_a_fence_waits_for_a_late_job(self) -> None:
        command = [harness.program("vkscript"), *"begin end lap submit wait lap=wait".split()]
        result = self.run_on(radv(), command, layer=False, vgpu={"latency_us": 50_000})
        self.assertGreater(int(result.stdout.split()[-1]), 50_000_000)


def packet(opcode: int, *body: int) -> list[int]:
    return [0xC0000000 | len(body) - 1 << 16 | opcode << 8, *body]


def uconfig(register: int, value: int) -> list[int]:
    return packet(0x79, register - 0x30000 >> 2, value)


def privileged(register: int, value: int) -> list[int]:
    return packet(0x40, 0x405, value, 0, register >> 2, 0)


def write_page(index: int) -> list[int]:
    return packet(0x37, 5 << 8, 4096 * index, 1, 0)


def select(engine: int) -> list[int]:
    return uconfig(0x30800, 1 << 30 | engine << 16)


# For navi21, with the writable page as the buffer.
PREPARE = uconfig(0x37390, 1) + uconfig(0x31100, 3 << 24)
START = select(0) + privileged(0x8D04, 1 << 8) + privileged(0x8D00, 0x100001)
START += privileged(0x8D1C, 1)
FINISH = packet(0x46, 55)
POLL_DONE = packet(0x3C, 4, 0x8D20 >> 2, 0, 0, 0xFFF << 12, 4)
TURN_OFF = privileged(0x8D1C, 0)
BROADCAST = uconfig(0x30800, 0xE0000000)
TRACE = PREPARE + START + FINISH + POLL_DONE + TURN_OFF + BROADCAST


class Rules(harness.Case):
    def violations(self, words: str, dwords: list[int]) -> list[str]:
        command = [BUILD / "tests/vgpu/send_packets", *words.split(), *dwords]
        result = self.launch(radv(25, "navi21"), command, layer=False).finish(clean=False)
        return [record["text"] for record in result.vgpu.of("violation")]

    def test_a_correct_trace_passes(self) -> None:
        self.assertEqual(self.violations("pstate vmid", write_page(1) + TRACE), [])

    def test_each_mistake_is_caught(self) -> None:
        both = "pstate vmid"
        mistakes = {
            "outside a profiling pstate": ("vmid", TRACE),
            "without a reserved VMID": ("pstate", TRACE),
            "clock gating": (both, TRACE[3:]),
            "without SQG events": (both, TRACE[:3] + TRACE[6:]),
            "fused off": (both, select(1) + POLL_DONE),
            "no single engine": (both, POLL_DONE),
            "never ends": (both, PREPARE + START + POLL_DONE),
            "before the FINISH event": (both, PREPARE + START + TURN_OFF),
            "overlap": (both, PREPARE + START + select(2) + START[3:]),
            "not broadcast": (both, select(0)),
            "ended with the trace on": (both, PREPARE + START + BROADCAST),
            "needs a privileged write": (both, select(0) + packet(0x68, 0xD00 >> 2, 0)),
            "hangs a compute ring": ("compute", packet(0x46, 51)),
            "PFP_SYNC_ME on a compute ring": ("compute", packet(0x42, 0)),
            "is read-only": ("", write_page(0)),
            "neither listed nor always valid": ("", write_page(2)),
            "is not mapped": ("", write_page(3)),
            "unknown packet": ("", packet(0x01, 0)),
            "cannot have 3 dwords": ("", packet(0x40, 0, 0)),
            "bad packet header": ("", packet(0x10, *range(20))[:2]),
            "COND_EXEC skips 1": ("", packet(0x22, 0, 1, 0, 1) + FINISH),
            "chain packet is followed": ("", packet(0x3F, 0, 1, 8 | 1 << 20)),
            "bad size or alignment": ("", packet(0x3F, 4, 1, 8)),
            "called from a called IB": ("", packet(0x3F, 0, 1, 8)),
        }
        for expected, (words, dwords) in mistakes.items():
            with self.subTest(expected):
                (violation,) = self.violations(words, dwords)
                self.assertIn(expected, violation)
