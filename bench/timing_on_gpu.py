#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Timing mode's accuracy and cost on this machine's GPU, which needs no display.

    bench/timing_on_gpu.py BUILD_FOLDER [accuracy] [cost] [isolation] [queues] [memory]

Each figure is a median, beside the same work measured without the layer in the same run.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

ROUNDS = 15
PROCESSES = 7  # A frame's time varies more between processes than within one.
WARM_UP = "begin compute push=20000 dispatch=4096 end repeat=20 submit wait done"
WIDE = 4096  # Workgroups that fill a large GPU.
NARROW = 16  # Few enough for neighbouring dispatches to overlap.


class Bench:
    def __init__(self, build: Path):
        self.build = build

    def run(self, script: str, **settings: str) -> tuple[list[list[str]], list[dict[str, str]]]:
        """The program's lines and, with any settings, the rows that are labelled `timed`."""
        command = [str(self.build / "tests/programs/vkscript"), "--size=1024"]
        with tempfile.TemporaryDirectory() as folder:
            variables = {"XDG_DATA_DIRS": f"{self.build}/share:/usr/share"}
            if settings:
                settings = {"mode": "timing", "submit": "all", "output": folder} | settings
                variables |= {f"SQTT_CAPTURE_{k.upper()}": v for k, v in settings.items()}
                variables["SQTT_CAPTURE"] = "1"
            result = subprocess.run(
                command + f"{WARM_UP} {script}".split(),
                env=os.environ | variables,
                capture_output=True,
                text=True,
                check=False,
            )
            if result.returncode == 77:
                raise NotImplementedError(result.stderr)
            if result.returncode != 0:
                sys.exit(result.stderr)
            rows = []
            for path in Path(folder).glob("*.csv"):
                with open(path, newline="", encoding="utf-8") as file:
                    rows = [row for row in csv.DictReader(file) if row["label"] == "timed"]
            return [line.split() for line in result.stdout.splitlines()], rows

    def own_time_us(self, template: str, work: str, **settings: str) -> tuple[float, float]:
        """`work` by the program's own timestamps and, with any settings, by the layer's."""
        body = template.format(f"timestamp=top {work} timestamp")
        lines, rows = self.run(
            f"repeat={ROUNDS} begin resetqueries {body} end submit wait timestamps done", **settings
        )
        own = median(int(line[2]) for line in lines) / 1000
        return own, median([float(row["time_us"]) for row in rows] or [0])

    def calibrate(self, template: str, work: str, target_us: float) -> int:
        """The number of shader iterations with which `work` takes about that long."""
        iterations = 1000
        for _ in range(2):
            time_us, _ = self.own_time_us(template, f"push={iterations} {work}")
            iterations = max(1, round(iterations * target_us / time_us))
        return iterations

    def accuracy(self) -> None:
        print("work       own µs   ours µs  error   | both in one run: own µs   ours µs  error")
        for name, template, work in (
            ("dispatch", "compute label=timed {} endlabel", f"dispatch={WIDE}"),
            ("draw", "pass bind label=timed {} endlabel endpass", "draw"),
        ):
            for target_us in (100, 1000, 10000):
                sized = f"push={self.calibrate(template, work, target_us)} {work}"
                own, _ = self.own_time_us(template, sized)
                script = f"repeat={ROUNDS} begin {template.format(sized)} end submit wait done"
                ours = median(float(row["time_us"]) for row in self.run(script, mode="timing")[1])
                own_beside, ours_beside = self.own_time_us(template, sized, mode="timing")
                print(
                    f"{name:8} {own:8.1f} {ours:9.1f} {ours / own - 1:+7.2%}  |"
                    f" {own_beside:23.1f} {ours_beside:9.1f} {ours_beside / own_beside - 1:+7.2%}"
                )

    def frame_ms(self, body: str, **settings: str) -> float:
        """From vkBeginCommandBuffer until the queue is idle."""
        script = f"repeat={ROUNDS} lap begin=once {body} end submit wait lap=frame done"
        return median(int(line[1]) for line in self.run(script, **settings)[0]) / 1e6

    def cost(self) -> None:
        print("1,000 dispatches     plain ms    layer  by pass  bare end  bare pair")
        for width, groups in (("wide", WIDE), ("narrow", NARROW)):
            work = f"dispatch={groups}"
            setup = f"compute push={self.calibrate('compute {}', work, 20)}"
            for spacing, barrier in (("barriers", "barrier2"), ("back to back", "")):
                frame = f"{setup} repeat=1000 {{}} {barrier} done"
                bare = f"resetqueries {frame}"
                runs = [
                    (
                        self.frame_ms(frame.format(work)),
                        self.frame_ms(frame.format(work), granularity="draw"),
                        self.frame_ms(frame.format(work), granularity="pass"),
                        self.frame_ms(bare.format(f"{work} timestamp")),
                        self.frame_ms(bare.format(f"timestamp=top {work} timestamp")),
                    )
                    for _ in range(PROCESSES)
                ]
                plain, *others = (median(column) for column in zip(*runs))
                ratios = "".join(f"{time / plain:8.3f}x" for time in others)
                print(f"{width + ', ' + spacing:20} {plain:8.2f}{ratios}")

    def isolation(self) -> None:
        print("8 in a row, µs each   alone   as submitted   isolated")
        for name, template, work in (
            ("narrow dispatch", "compute label=timed {} endlabel", f"dispatch={NARROW}"),
            ("draw", "pass bind label=timed {} endlabel endpass", "draw"),
        ):
            sized = f"push={self.calibrate(template, work, 200)} {work}"
            script = f"repeat={ROUNDS} begin {template.format(sized + '*8')} end submit wait done"
            submitted, isolated = (
                median(float(row["time_us"]) for row in self.run(script, timing=timing)[1])
                for timing in ("submitted", "isolated")
            )
            alone, _ = self.own_time_us(template, sized)
            print(f"{name:18} {alone:8.1f} {submitted:14.1f} {isolated:10.1f}")

    def queues(self) -> None:
        """The pause is longer than a 32-bit counter of nanoseconds takes to wrap."""
        print("two fills 5 s apart")
        for family in range(8):
            fill = "begin label=timed fill endlabel end submit wait"
            try:
                script = f"queue=0,family,{family} {fill} sleep=5000 {fill}"
                row = self.run(script, mode="timing")[1][-1]
            except NotImplementedError:
                continue
            times = f"{row['idle_us']} µs idle, {row['time_us']} µs"
            print(f"{row['queue']:12}", row["gap"] or times)

    def memory(self) -> None:
        status = "shell=grep${IFS}VmHWM${IFS}/proc/$PPID/status"
        frame = "begin=once compute dispatch*4 end boundary submit wait"
        script = f"repeat=10 repeat=10000 {frame} done {status} done"
        print("peak resident KiB after 10,000 and 100,000 frames")
        for name, settings in (("waiting", {"submit": ""}), ("captured", {"mode": "timing"})):
            lines = self.run(script, **settings)[0]
            print(f"{name:8} {lines[0][1]:>8} {lines[-1][1]:>8}")


def main() -> None:
    parts = ("accuracy", "cost", "isolation", "queues", "memory")
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    bench = Bench(Path(sys.argv[1]).resolve())
    for part in sys.argv[2:] or parts:
        getattr(bench, part)()
        print(flush=True)


if __name__ == "__main__":
    main()
