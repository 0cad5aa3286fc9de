#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""How much each way of timing slows real programs on this machine's GPU, and how true it is.

    bench/timing_programs.py BUILD_FOLDER [--rounds N] [--keep FOLDER] WORKLOAD...

A workload is generation=MODEL.gguf or prompt=MODEL.gguf, for llama.cpp's llama-bench; ffmpeg, for
its Vulkan filters; or draws, for offscreen draws whose cost changes from frame to frame.
paired=MODEL.gguf times generation with and without a capture in one process, which a noisy machine
needs. cost=MODEL.gguf gives only generation's wall time, in the cheap ways and with the recorder,
and so has time for many rounds. left-out=MODEL.gguf checks the fitted cost of each pipeline by
running without its dispatches.

The truth is the GPU time by --granularity batch, which has two timestamps in a command buffer. The
ways take turns within each round, which gives the lowest wall time and the median GPU time.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles
from typing import Any

WAYS: dict[str, list[str]] = {
    "batch": ["--granularity", "batch"],
    "pass": ["--granularity", "pass"],
    "sampled": ["--timing", "sampled"],
    "default": [],
}
LLAMA_FRAMES = ["--frame-label", "ggml_backend_vk_graph_compute"]
RECORDER = ["--slow-frame", "100s"]  # No frame is that slow.
WARM_UP_FRAMES = 10

Report = dict[str, Any]
Output = subprocess.CompletedProcess[str]


@dataclass
class Workload:
    name: str
    command: list[str]
    frames: int  # 0 if it has none: its figures are then for the whole run.
    options: list[str] = field(default_factory=list)
    wall_us: Callable[[Output], float] | None = None  # For a frame; else the process's.


def llama(kind: str, model: str) -> Workload:
    sizes, frames, tokens = (
        (["-p", "512", "-n", "0", "-r", "150"], 150, 512)
        if kind == "prompt"
        else (["-p", "0", "-n", "128", "-r", "5"], 640, 1)
    )
    return Workload(
        f"llama.cpp, {kind}, {Path(model).stem}",
        ["llama-bench", "-m", str(Path(model).resolve()), "-o", "json", *sizes],
        frames,
        LLAMA_FRAMES,
        lambda output: 1e6 * tokens / float(median(json.loads(output.stdout)[0]["samples_ts"])),
    )


def ffmpeg() -> Workload:
    filters = "hwupload,loop=1500:1,gblur_vulkan,chromaber_vulkan,hflip_vulkan,scale_vulkan=640:360"
    command = "ffmpeg -v error -init_hw_device vulkan -f lavfi -i testsrc2=s=1280x720 -frames 1500"
    return Workload("ffmpeg", f"{command} -vf format=yuv420p,{filters} -f null -".split(), 0)


def draws(build: Path) -> Workload:
    """40 objects of unlike cost. A quarter of them vary by up to a half, at random."""
    frames, generator = 400, random.Random(1)
    costs = [generator.randrange(20, 200) for _ in range(40)]
    words = ["lap"]
    for frame in range(frames):
        words += ["begin=once", "pass"]
        for index, cost in enumerate(costs):
            scale = generator.uniform(0.5, 1.5) if index % 4 == 0 else 1
            words += [f"bind={index % 8}", f"push={round(cost * scale)}"]
            words += [f"label=object{index}", "draw", "endlabel"]
        words += ["endpass", "end", "submit", "wait", "qinsert=AmdFrameEnd", f"lap={frame}"]
    return Workload(
        "draws",
        [str(build / "tests/programs/vkscript"), "--size=256", *words],
        frames,
        wall_us=lambda output: median(int(x) for x in output.stdout.split()[1::2]) / 1000,
    )


def execute(command: list[str], variables: Mapping[str, str]) -> Output:
    environment = os.environ | {"GGML_VK_DEBUG_MARKERS": "1"} | dict(variables)
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if output.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{output.stderr[-2000:]}")
    return output


class Bench:
    def __init__(self, build: Path, rounds: int, kept: Path | None):
        self.build, self.rounds, self.kept = build, rounds, kept
        self.tool = str(build / "tools/sqtt-capture")

    def run(self, work: Workload, wrapper: list[str], **variables: str) -> tuple[float, Output]:
        start = time.monotonic()
        output = execute(wrapper + work.command, variables)
        return work.wall_us(output) if work.wall_us else 1e6 * (time.monotonic() - start), output

    def capture(
        self, work: Workload, way: str, frames: str = "all", **variables: str
    ) -> tuple[float, Report]:
        """The wall time, and the report on the frames after the warm-up."""
        with tempfile.TemporaryDirectory() as folder:
            trigger = ["--frame", frames] if work.frames else ["--submit", "all"]
            options = ["--mode", "timing", "-o", folder, *trigger, *work.options, *WAYS[way]]
            wall_us, _ = self.run(work, [self.tool, "run", *options, "--"], **variables)
            (path,) = Path(folder).glob("*.csv")
            steady = ["--frame", f"{WARM_UP_FRAMES}-{work.frames}"] if work.frames else []
            words = ["report", "--format", "json", "--top", "100", *steady, str(path)]
            report: Report = json.loads(execute([self.tool, *words], {}).stdout)
            for file in Path(folder).iterdir() if self.kept and not variables else []:
                stem = re.sub(r"\W+", "-", f"{work.name} {way} {frames}")
                shutil.move(file, f"{self.kept}/{stem}{file.suffix}")
        return wall_us, report

    def peer(self, work: Workload) -> tuple[float, float]:
        """llama.cpp's own logger prints each graph's total."""
        wall_us, output = self.run(work, [], GGML_VK_PERF_LOGGER="1")
        totals = re.findall(r"Total time: ([\d.e+]+) us", output.stderr)
        return wall_us, median(float(total) for total in totals[WARM_UP_FRAMES:])

    def compare(self, work: Workload) -> None:
        figures: dict[str, list[tuple[float, float, float]]] = {}
        reports: dict[str, Report] = {}
        plain = []
        for round_ in range(self.rounds):
            plain.append(self.run(work, [])[0])
            runs = [(way, way, "all") for way in WAYS]
            if work.frames:
                runs.append(("default, one frame", "default", str(50 + 7 * round_)))
            for name, way, frames in runs:
                wall_us, report = self.capture(work, way, frames)
                reports[name] = report
                count = report["frame_count"]
                times = (report["time_us"] / count, report["measured_time_us"] / count)
                figures.setdefault(name, []).append((wall_us, *times))
            if work.options == LLAMA_FRAMES:
                wall_us, gpu_us = self.peer(work)
                figures.setdefault("llama.cpp's logger", []).append((wall_us, gpu_us, gpu_us))

        truth = median(gpu_us for _, gpu_us, _ in figures["batch"])
        print(f"{work.name}: {min(plain):.0f} us without the layer, {truth:.0f} us on the GPU")
        print(f"  {'':20} wall time   reported   measured")
        for name, rounds in figures.items():
            walls_us, *times_us = zip(*rounds)
            gpu_us, measured_us = (median(column) for column in times_us)
            print(
                f"  {name:20} {min(walls_us) / min(plain):8.3f}x"
                f" {gpu_us / truth - 1:+10.1%} {measured_us / truth - 1:+10.1%}"
            )
        print(f"  the fit's residual: {reports['sampled']['fit_residual_percent']}%")
        if work.options != LLAMA_FRAMES:
            key = "label" if work.frames else "pipeline"
            compare_rows(reports["sampled"], reports["default"], key)

    def paired(self, model: str) -> None:
        """Of every four runs of a few tokens, one is well inside a capture and one well outside."""
        tokens, cycles, first_frame = 24, 30, 2
        starts = [first_frame + tokens * (4 * cycle + 1) for cycle in range(cycles)]
        frames = ",".join(f"{start - 4}-{start + tokens + 17}" for start in starts)
        command = ["llama-bench", "-m", str(Path(model).resolve()), "-o", "json", "-p", "0"]
        command += ["-n", str(tokens), "-r", str(4 * cycles)]
        print(f"llama.cpp, generation, {Path(model).stem}: captured against waiting; quartiles")
        for way, options in WAYS.items():
            with tempfile.TemporaryDirectory() as folder:
                wrapper = [self.tool, "run", "--mode", "timing", "-o", folder, "--frame", frames]
                output = execute([*wrapper, *LLAMA_FRAMES, *options, "--", *command], {})
            times = json.loads(output.stdout)[0]["samples_ns"]
            ratios = [times[i] / times[i + 2] for i in range(1, len(times) - 2, 4)]
            print(f"  {way:20}" + "".join(f" {ratio:8.3f}x" for ratio in quantiles(ratios)), end="")
            print(f"   waiting: {median(times[3::4]) / tokens / 1000:.0f} us")

    def cost(self, work: Workload) -> None:
        """Each round runs every way once, in a random order, and is printed as it ends."""
        captures = ["--mode", "timing", "--frame", "all"]
        ways = {way: captures + WAYS[way] for way in ("batch", "pass", "sampled")}
        ways |= {"recorder": RECORDER, "no layer": []}
        walls: dict[str, list[float]] = {way: [] for way in ways}
        print(f"{work.name}: us a frame for {', '.join(ways)}")
        for round_ in range(self.rounds):
            for way in random.Random(round_).sample(list(ways), len(ways)):
                with tempfile.TemporaryDirectory() as folder:
                    wrapper = [self.tool, "run", "-o", folder, *work.options, *ways[way], "--"]
                    walls[way].append(self.run(work, wrapper if ways[way] else [])[0])
            print(" ", *(f"{times[-1]:8.0f}" for times in walls.values()), flush=True)
        plain = walls.pop("no layer")
        for way, times in walls.items():
            print(
                f"  {way:20} lowest {min(times) / min(plain):.3f}x,"
                f" median {median(times) / median(plain):.3f}x"
            )

    def left_out(self, work: Workload) -> None:
        def gpu_us(skipped: str) -> float:
            variables = {
                "VK_ADD_LAYER_PATH": str(self.build / "tests/layers"),
                "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_fake_driver",
                "FAKE_SKIPPED_LABEL": f"{skipped} (",
            }
            return float(self.capture(work, "batch", **variables)[1]["time_per_frame_us"])

        whole = gpu_us("nothing")
        corrected = {row["pipeline"]: row for row in self.capture(work, "default")[1]["pipelines"]}
        report = self.capture(work, "sampled")[1]
        print(f"{work.name}, us a frame of {whole:.0f}")
        print(f"  {'':42} left out   fitted    +/-  of frame  default  measured")
        for row in report["pipelines"]:
            name, count = row["pipeline"], report["frame_count"]
            if row["share_percent"] < 1 or not name or name not in corrected:
                continue
            saved, fitted = whole - gpu_us(name), row["time_per_frame_us"]
            print(
                f"  {name:42} {saved:8.0f} {fitted:8.0f} {row['uncertainty_us'] / count:6.1f}"
                f" {(fitted - saved) / whole:+9.1%} {corrected[name]['time_per_frame_us']:8.0f}"
                f" {corrected[name]['measured_time_us'] / count:9.0f}"
            )


def compare_rows(sampled: Report, default: Report, key: str) -> None:
    """Where commands are long, timing each of them gives the truth for each row."""
    truths = {row[key]: row["time_us"] for row in default[f"{key}s"]}
    rows = [row for row in sampled[f"{key}s"] if row[key] in truths and row["uncertainty_us"]]
    errors = [abs(row["time_us"] - truths[row[key]]) for row in rows]
    covered = sum(error <= row["uncertainty_us"] for error, row in zip(errors, rows))
    print(
        f"  {len(rows)} of {len(truths)} {key}s fitted apart; the worst is off by"
        f" {max(errors, default=0) / default['time_us']:.2%} of the total;"
        f" {covered} are within their uncertainty"
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("workloads", nargs="+")
    arguments = parser.parse_args()
    bench = Bench(arguments.build.resolve(), arguments.rounds, arguments.keep)
    for kind, _, model in (word.partition("=") for word in arguments.workloads):
        if kind in ("generation", "prompt"):
            bench.compare(llama(kind, model))
        elif kind == "paired":
            bench.paired(model)
        elif kind == "cost":
            bench.cost(llama("generation", model))
        elif kind == "left-out":
            bench.left_out(llama("generation", model))
        elif kind in ("ffmpeg", "draws"):
            bench.compare(ffmpeg() if kind == "ffmpeg" else draws(bench.build))
        else:
            parser.error(f"no workload is called {kind}")
        print(flush=True)


if __name__ == "__main__":
    main()
