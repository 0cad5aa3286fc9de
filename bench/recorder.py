#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""What --slow-frame costs on this machine's GPU while no frame is slow: time, and memory.

    bench/recorder.py BUILD_FOLDER [--rounds N]

Runs with and without the layer take turns, and each round gives the ratio of their median frame
times. timing_programs.py has a real program, in cost=.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median, quantiles

from timing_programs import RECORDER, Bench, Workload


def game(build: Path, passes: int, draws: int, frames: int) -> Workload:
    """Records one frame while the GPU draws the one before."""

    def frame(buffer: int) -> list[str]:
        one_pass = ["pass", "bind", "push=20", f"draw*{draws}", "endpass"]
        words = [f"cb={buffer}", "begin=once", *one_pass * passes, "end"]
        return [*words, "wait", "submit", "qinsert=AmdFrameEnd"]

    words = ["lap", f"repeat={frames // 2}", *frame(0), *frame(1), "lap=two", "done", "wait"]
    return Workload(
        f"{passes} passes of {draws} draws",
        [str(build / "tests/programs/vkscript"), "--size=32", *words],
        frames,
        wall_us=lambda output: median(int(x) for x in output.stdout.split()[1::2]) / 2000,
    )


def peak_mib(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        return float(os.wait4(process.pid, 0)[2].ru_maxrss) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    bench = Bench(arguments.build.resolve(), arguments.rounds, None)
    sizes = [(100, 200, 60), (20, 100, 40), (10, 10, 200)]
    workloads = [game(bench.build, *size) for size in sizes]

    with tempfile.TemporaryDirectory() as folder:
        recorder = [bench.tool, "run", "-o", folder, *RECORDER]
        for work in workloads:
            pairs = [
                (bench.run(work, [])[0], bench.run(work, [*recorder, "--"])[0])
                for _ in range(arguments.rounds)
            ]
            ratios = quantiles(recorded / plain for plain, recorded in pairs)
            print(f"{work.name:32} {median(plain for plain, _ in pairs):8.0f} us a frame;", end="")
            print(" quartiles" + "".join(f" {ratio:.3f}x" for ratio in ratios), flush=True)
        for frames in 2000, 20000, 100000:
            command = game(bench.build, 1, 1, frames).command
            added = peak_mib([*recorder, "--", *command]) - peak_mib(command)
            print(f"{frames} frames: {added:.1f} MiB more at the peak")


if __name__ == "__main__":
    main()
