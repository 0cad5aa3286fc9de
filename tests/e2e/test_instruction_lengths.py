# SPDX-License-Identifier: MIT
"""The instruction decoder, against the listing that RADV's compiler prints for each shader."""

import os
import re
import subprocess
import unittest
from collections.abc import Mapping

import harness
from harness import radv

LIST_INSTRUCTIONS = harness.BUILD / "tests/tokens/list_instructions"
GENERATIONS = {
    "GFX9": "vega20",
    "GFX10": "navi10",
    "GFX10.3": "navi21",
    "GFX11": "navi31",
    "GFX11.5": "strix1",
    "GFX12": "gfx1201",
}
SCRIPT = """begin rendering=clear bind draw bindstages=tess,geometry,input push input=3 draw
    endrendering computememory push dispatch blit copyimage resolve""".split()
RAYS_AND_MESHES = "bindrays push rays rendering bindmesh=task push mesh endrendering".split()
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "LIBGL_KOPPER_DRI2": 1}
GLMARK2_SCENES = """build texture shading:shading=phong bump:bump-render=height effect2d pulsar
    desktop:effect=blur ideas jellyfish terrain shadow refract conditionals function loop""".split()
MPV = """mpv --no-config --really-quiet --vo=gpu --gpu-api=vulkan --gpu-context=x11vk --gpu-sw
    --profile=gpu-hq --scale=ewa_lanczos --frames=2 --untimed av://lavfi:testsrc2=s=320x240"""
ENDLESS = ["vkd3d-gears"]

LINE = re.compile(r"^\t(\w[^;\n]*?) *;((?: [0-9a-f]{8})+)$", re.MULTILINE)
# The first pattern that matches the mnemonic gives the kind.
KINDS = [
    ("end", "s_endpgm.*"),
    ("padding", "s_code_end"),
    ("branch", "s_c?branch.*"),
    ("call", "s_call_b64"),
    ("jump", "s_(set|swap)pc_b64"),
    ("dependency", "s_waitcnt_depctr"),
    ("hint", "s_delay_alu|s_wait_alu"),
    ("wait", r"s_waitcnt.*|s_wait_\w+cnt"),
    ("barrier", "s_barrier"),
    ("barrier_wait", "s_barrier_wait"),
    (
        "control",
        "s_(nop|sleep|clause|sendmsg|setprio|barrier_|wait_event|inst_prefetch|set_inst_prefetch"
        "|round_mode|denorm_mode).*",
    ),
    ("smem", "s_(load|buffer|dcache|mem|prefetch|gl1).*"),
    ("salu", "s_.*"),
    ("valu", "v_.*|integer"),  # ACO's words for an addition that LLVM refuses
    ("lds", "l?ds_.*"),
    ("export", "exp(ort)?"),
    ("vmem", "(t?buffer|global|flat|scratch|image)_.*"),
]
OLD_COUNTERS = {"vm": "load", "vs": "store", "lgkm": "ds"}


def counter_limits(text: str) -> dict[str, int]:
    mnemonic, number = text.split()[0], text.split()[-1]
    if mnemonic == "s_waitcnt":
        limits = {name: int(limit) for name, limit in re.findall(r"(\w+)cnt\((\d+)\)", text)}
    else:
        *first, last = re.findall(r"_([a-z]+)cnt", mnemonic.removeprefix("s_waitcnt"))
        limits = {name: int(number, 0) >> 8 for name in first} | {last: int(number, 0) & 0xFF}
    return {OLD_COUNTERS.get(name, name): limit for name, limit in limits.items()}


def expected_words(text: str, size: int) -> set[str]:
    mnemonic = text.split()[0]
    kind = next(kind for kind, pattern in KINDS if re.fullmatch(pattern, mnemonic))
    words = {str(size), kind}
    if kind == "wait":
        words |= {f"{name}={limit}" for name, limit in counter_limits(text).items()}
    is_silent_atomic = "_atomic_" in mnemonic and not re.search("glc|RETURN", text)
    if kind == "vmem" and (re.search("_store|global_wb", mnemonic) or is_silent_atomic):
        words.add("store")
    return words


class Lengths(harness.Case):
    def check(self, generation: str, command: harness.Command, env: Mapping[str, object]) -> int:
        """Returns the number of instructions."""
        variables = {"RADV_DEBUG": "asm,vs,tcs,tes,gs,ps,task,mesh,cs,metashaders,prologs,epilogs"}
        gpu = radv(26, GENERATIONS[generation])
        process = self.launch(gpu, command, layer=False, env={**variables, **env})
        if command[0] in ENDLESS:
            process.wait_until(lambda: process.stderr.count("s_endpgm") >= 4)
            process.close()
        result = process if command[0] in ENDLESS else process.finish()
        lines = [
            (text, b"".join(bytes.fromhex(word)[::-1] for word in words.split()))
            for text, words in LINE.findall(result.stderr)
        ]
        self.assertGreater(len(lines), 50)
        code = b"".join(encoding for _, encoding in lines)
        decoded = subprocess.check_output([LIST_INSTRUCTIONS, generation], input=code).decode()
        for (text, encoding), ours in zip(lines, decoded.splitlines(), strict=True):
            self.assertEqual(set(ours.split()), expected_words(text, len(encoding)), text)
        return len(lines)

    def test_every_stage_on_every_generation(self) -> None:
        for generation in GENERATIONS:
            words = SCRIPT + (RAYS_AND_MESHES if generation not in ("GFX9", "GFX10") else [])
            with self.subTest(generation):
                self.check(generation, [harness.program("vkscript"), *words, "end"], {})

    @unittest.skipUnless("SQTT_TEST_ALL_SHADERS" in os.environ, "SQTT_TEST_ALL_SHADERS is not set")
    def test_real_programs(self) -> None:
        """The variable may hold further commands, one a line."""
        scenes = [f"--benchmark={scene}:nframes=1" for scene in GLMARK2_SCENES]
        commands = [["vkcube", "--c", "1"], MPV.split(), ["glmark2", "--size=64x64", *scenes]]
        commands += [ENDLESS]
        commands += [line.split() for line in os.environ["SQTT_TEST_ALL_SHADERS"].splitlines()]
        for generation in GENERATIONS:
            for command in commands:
                with self.subTest(generation, program=command[0]):
                    count = self.check(generation, command, ZINK)
                    print(f"# {generation} {command[0]}: {count} instructions", flush=True)
