# SPDX-License-Identifier: MIT
"""The programs that the benchmarks on a real GPU run, and the ways to time them."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from turns import Process, Times, laps

# The options of `sqtt-capture run` for each way of timing.
TIMINGS: dict[str, list[str]] = {
    "batch": ["--granularity", "batch"],
    "pass": ["--granularity", "pass"],
    "sampled": ["--timing", "sampled"],
    "default": [],
}
RECORDER = ["--slow-frame", "100s"]  # No frame is that slow.
LLAMA_LOGGER = {"GGML_VK_PERF_LOGGER": "1"}
END_FRAME = "qinsert=AmdFrameEnd"


@dataclass
class Program:
    name: str
    command: list[str]
    frames: int  # 0 if it has none: its figures are then for the whole run.
    times_of: Callable[[Process], Times] = laps
    options: list[str] = field(default_factory=list)  # for `sqtt-capture run`
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def is_llama(self) -> bool:
        return self.command[0] == "llama-bench"

    @property
    def whole_run(self) -> list[str]:
        return ["--frame" if self.frames else "--submit", "all"]


def llama(kind: str, model: str, has_labels: bool = True) -> Program:
    """A frame is a token, or a whole prompt of 512."""
    prompt, tokens, repetitions = (512, 0, 100) if kind == "prompt" else (0, 8, 100)
    command = ["llama-bench", "-m", str(Path(model).resolve()), "-o", "json"]
    command += f"-p {prompt} -n {tokens} -r {repetitions}".split()

    def times_of(process: Process) -> Times:
        (result,) = json.loads(process.stdout())
        return {f"{prompt + tokens} tokens": [time_ns / 1000 for time_ns in result["samples_ns"]]}

    return Program(
        f"llama.cpp, {kind}, {Path(model).stem}",
        command,
        max(tokens, 1) * repetitions,
        times_of,
        ["--frame-label", "ggml_backend_vk_graph_compute"] if has_labels else ["--labels", "off"],
        {"GGML_VK_DEBUG_MARKERS": "1"} if has_labels else {},
    )


def ffmpeg() -> Program:
    filters = "hwupload,loop=1500:1,gblur_vulkan,chromaber_vulkan,hflip_vulkan,scale_vulkan=640:360"
    command = "ffmpeg -v error -init_hw_device vulkan -f lavfi -i testsrc2=s=1280x720 -frames 1500"
    command += f" -vf format=yuv420p,{filters} -f null -"
    return Program("ffmpeg", command.split(), 0, lambda run: {"the run": [1e6 * run.seconds]})


def vkscript(build: Path, name: str, words: str, frames: int) -> Program:
    return Program(name, [str(build / "tests/programs/vkscript"), *words.split()], frames)


def varying_draws(build: Path) -> Program:
    """40 objects of unlike cost. A quarter of them vary by up to a half, at random."""
    frames, generator = 400, random.Random(1)
    costs = [generator.randrange(20, 200) for _ in range(40)]
    words = ["--size=256 lap"]
    for _ in range(frames):
        words.append("begin=once pass")
        for index, cost in enumerate(costs):
            scale = generator.uniform(0.5, 1.5) if index % 4 == 0 else 1
            words.append(f"bind={index % 8} push={round(cost * scale)}")
            words.append(f"label=object{index} draw endlabel")
        words.append(f"endpass end submit wait {END_FRAME} lap=a_frame")
    return vkscript(build, "draws", " ".join(words), frames)


def game(build: Path, passes: int, draws: int, frames: int) -> Program:
    """Records one frame while the GPU draws the one before."""
    body = f"repeat={passes} pass bind push=20 draw*{draws} endpass done"
    pair = " ".join(f"cb={cb} begin=once {body} end wait submit {END_FRAME}" for cb in (0, 1))
    words = f"--size=32 lap repeat={frames // 2} {pair} lap=two_frames done wait"
    return vkscript(build, f"{passes} passes of {draws} draws", words, frames)


def prerecorded(build: Path) -> list[Program]:
    """Frame 0 holds the buffer's first submission."""
    bodies = {
        "1,000 small dispatches": ("compute push=2000 dispatch=16*1000", 1500),
        "200 large dispatches": ("compute push=2000 dispatch=2000*200", 80),
        "2,000 draws": ("pass bind push draw*2000 endpass", 6000),
    }
    start = f"end submit wait {END_FRAME} sleep=100"
    return [
        vkscript(
            build,
            f"prerecorded, {name}",
            f"begin {body} {start} repeat={count} lap submit wait lap=a_submit {END_FRAME} done",
            count,
        )
        for name, (body, count) in bodies.items()
    ]


def recording(build: Path) -> list[Program]:
    """Only the recording is timed, and nothing runs on the GPU."""
    frames, draws = 200, "pass bind repeat=20000 push=i draw done endpass"
    rest = f"{draws} end lap=a_recording submit=none {END_FRAME} done"
    return [
        vkscript(build, f"20,000 draws, {name}", f"repeat={frames} lap {begin} {rest}", frames)
        for name, begin in {"one-time-submit": "begin=once", "reusable": "begin"}.items()
    ]
