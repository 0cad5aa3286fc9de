# SPDX-License-Identifier: MIT
"""What the tests of the thread trace and of its faults share."""

import re
from typing import Unpack

import harness
from harness import Gpu, Options, Result
from vgpu_log import PEAK

DISPATCH = "begin=once compute dispatch end"
COPY = "begin=once copy end"
TRANSFER_QUEUE, VIDEO_DECODE_QUEUE = 0x4, 0x20

# The flags of the layer's buffers: those that every job may use, and the one that is read back.
SHARED_BUFFER, READBACK_BUFFER = 0xC0, 0x80


def second_family_as(flags: int) -> dict[str, object]:
    """The variables that disguise RADV's compute family: the virtual GPU has no other rings."""
    return {
        "VK_ADD_LAYER_PATH": harness.BUILD / "tests/layers",
        "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_fake_driver",
        "FAKE_FAMILY_FLAGS": flags,
    }


def submits(count: int) -> str:
    return f"repeat={count} {DISPATCH} submit wait done"


def script(words: str) -> harness.Command:
    """In a word, a tilde stands for a space."""
    return [harness.program("vkscript"), *(word.replace("~", " ") for word in words.split())]


def press_enter(process: harness.Process) -> None:
    """Lets a script go on from `read`."""
    assert process.popen.stdin
    process.popen.stdin.write(b"\n")
    process.popen.stdin.flush()


def traced_work(result: Result) -> list[int]:
    """The ring of each draw or dispatch that ran while tracing. Needs log_work."""
    return [record["ring"] for record in result.vgpu.of("work")]


def names(result: Result) -> list[str]:
    """Every file in the output folder, hidden ones too, without program and process."""
    return [re.sub(r"^vk\w+?_\d+_", "", path.name) for path in result.files()]


class TraceCase(harness.Case):
    def run_script(self, gpu: Gpu, words: str, **options: Unpack[Options]) -> Result:
        options["settings"] = {"mode": "sqtt", **options.get("settings", {})}
        return self.run_on(gpu, script(words), **options)

    def assert_gpu_given_back(self, result: Result, captures: int | None = None) -> None:
        """By the layer, not by the kernel at the program's end."""
        log = result.vgpu
        self.assertEqual([(end["pstate"], end["vmid"]) for end in log.of("exit")], [(0, 0)])
        if captures is not None:
            self.assertEqual(log.pstates, [PEAK, 0] * captures)
            self.assertEqual(log.vmids, [True, False] * captures)
