#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""How true each way of timing is for real programs, on this machine's GPU.

    bench/timing_programs.py BUILD_FOLDER [--rounds N] [--keep FOLDER] WORKLOAD...

A workload is generation=MODEL.gguf or prompt=MODEL.gguf, for llama.cpp's llama-bench; ffmpeg, for
its Vulkan filters; or draws, for offscreen draws whose cost changes from frame to frame.
left-out=MODEL.gguf checks the fitted cost of each pipeline by running without its dispatches.

The truth is the GPU time by --granularity batch, which has two timestamps in a command buffer. Each
figure is the median of the rounds. wall_time.py measures what the ways cost.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import Any

import programs
from programs import TIMINGS, Program

WARM_UP_FRAMES = 10

Report = dict[str, Any]


def execute(command: list[str], variables: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, **variables}
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if output.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{output.stderr[-2000:]}")
    return output


def logged_gpu_us(work: Program) -> float:
    """llama.cpp's own logger prints each graph's total."""
    output = execute(work.command, work.variables | programs.LLAMA_LOGGER)
    totals = re.findall(r"Total time: ([\d.e+]+) us", output.stderr)
    return median(float(total) for total in totals[WARM_UP_FRAMES:])


class Bench:
    def __init__(self, build: Path, rounds: int, kept: Path | None):
        self.build, self.rounds, self.kept = build, rounds, kept
        self.tool = str(build / "tools/sqtt-capture")

    def capture(self, work: Program, way: str, frame: int = 0, **variables: str) -> Report:
        """The report on one frame, or by default on all after the warm-up."""
        with tempfile.TemporaryDirectory() as folder:
            trigger = ["--frame", str(frame)] if frame else work.whole_run
            options = ["--mode", "timing", "-o", folder, *trigger, *work.options, *TIMINGS[way]]
            execute([self.tool, "run", *options, "--", *work.command], work.variables | variables)
            (path,) = Path(folder).glob("*.csv")
            steady = ["--frame", f"{WARM_UP_FRAMES}-{work.frames}"] if work.frames else []
            words = ["report", "--format", "json", "--top", "100", *steady, str(path)]
            report: Report = json.loads(execute([self.tool, *words], {}).stdout)
            for file in Path(folder).iterdir() if self.kept and not variables else []:
                stem = re.sub(r"\W+", "-", f"{work.name} {way} {frame or 'all'}")
                shutil.move(file, f"{self.kept}/{stem}{file.suffix}")
        return report

    def compare(self, work: Program) -> None:
        figures: dict[str, list[tuple[float, float]]] = {}
        reports: dict[str, Report] = {}
        for round_ in range(self.rounds):
            runs = [(way, way, 0) for way in ("batch", "sampled", "default")]
            if work.frames:
                runs.append(("default, one frame", "default", 50 + 7 * round_))
            for name, way, frame in runs:
                report = reports[name] = self.capture(work, way, frame)
                count = report["frame_count"]
                times = (report["time_us"] / count, report["measured_time_us"] / count)
                figures.setdefault(name, []).append(times)
            if work.is_llama:
                gpu_us = logged_gpu_us(work)
                figures.setdefault("llama.cpp's logger", []).append((gpu_us, gpu_us))

        truth = median(gpu_us for gpu_us, _ in figures.pop("batch"))
        print(f"{work.name}: {truth:.0f} us on the GPU")
        print(f"  {'':20}   reported   measured")
        for name, rounds in figures.items():
            errors = (median(column) / truth - 1 for column in zip(*rounds))
            print(f"  {name:20}", *(f"{error:+10.1%}" for error in errors))
        print(f"  the fit's residual: {reports['sampled']['fit_residual_percent']}%")
        if not work.is_llama:
            key = "label" if work.frames else "pipeline"
            compare_rows(reports["sampled"], reports["default"], key)

    def left_out(self, work: Program) -> None:
        def gpu_us(skipped: str) -> float:
            variables = {
                "VK_ADD_LAYER_PATH": str(self.build / "tests/layers"),
                "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_fake_driver",
                "FAKE_SKIPPED_LABEL": f"{skipped} (",
            }
            return float(self.capture(work, "batch", 0, **variables)["time_per_frame_us"])

        whole = gpu_us("nothing")
        corrected = {row["pipeline"]: row for row in self.capture(work, "default")["pipelines"]}
        report = self.capture(work, "sampled")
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
            bench.compare(programs.llama(kind, model))
        elif kind == "left-out":
            bench.left_out(programs.llama("generation", model))
        elif kind == "ffmpeg":
            bench.compare(programs.ffmpeg())
        elif kind == "draws":
            bench.compare(programs.varying_draws(bench.build))
        else:
            parser.error(f"no workload is called {kind}")
        print(flush=True)


if __name__ == "__main__":
    main()
