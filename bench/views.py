#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Whether each view of the reading commands takes time and memory in proportion to its input.

    bench/views.py

The capture is written here: 1,000 and 10,000 frames of 100 draws in 10 passes, with 20 calls on the
CPU a frame and a hitch in every fiftieth.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import print_heading, print_row
from scaling import cell, cost_of_command

FRAME_NS, DRAW_NS, PASSES, DRAWS_A_PASS = 10_000_000, 50_000, 10, 10
HEADER = "draw_start,draw_end,frame,renderpass,type,count,idle_us,time_us,queue,pipeline,label\n"
VIEWS = [
    "info",
    "report",
    "report --by pass",
    "report --by draw --top all",
    "report --by frame --top all",
    "report --by hitch --top all",
    "report --by call",
    "report --by pass,pipeline,size",
    "report --by label=^[a-z]+",
    "report --filter 7",
    "diff",
]


def frame_start(frame: int) -> int:
    return (frame + frame // 50 * 3) * FRAME_NS


def rows(frames: int) -> Iterator[str]:
    yield HEADER
    for frame in range(frames):
        for draw in range(PASSES * DRAWS_A_PASS):
            start, time = frame_start(frame) + draw * DRAW_NS, 40_000 + (frame * draw) % 997
            number = draw // DRAWS_A_PASS
            yield (
                f"{start},{start + time},{frame},{frame * PASSES + number + 1},draw,{draw % 7 + 3},"
                f"0,{time / 1000},graphics,p{draw % 30},scene > pass {number} > mesh {draw}\n"
            )


def records(frames: int) -> Iterator[dict[str, object]]:
    yield {"type": "capture", "format": "sqtt-capture context", "version": 1}
    yield {"type": "calibration", "cpu_ns": 0, "gpu_ns": 0}
    for number in range(PASSES):
        yield {"type": "pass", "id": number, "width": 64 << number, "height": 64}
    for frame in range(frames):
        start, end = frame_start(frame), frame_start(frame + 1)
        yield {"type": "frame", "frame": frame, "start_ns": start, "end_ns": end, "tid": 1}
        calls = [[("submit", "fence")[i % 2], i * 400_000, 300_000] for i in range(20)]
        yield {"type": "calls", "tid": 1, "start_ns": start, "calls": calls}
        for number in range(PASSES):
            yield {"type": "pass_run", "pass": number, "renderpass": frame * PASSES + number + 1}
    yield {"type": "end", "outcome": "complete"}


def write_capture(folder: str, frames: int) -> Path:
    path = Path(folder, f"{frames}.csv")
    with open(path, "w", encoding="ascii") as file:
        file.writelines(rows(frames))
    with open(path.with_suffix(".jsonl"), "w", encoding="ascii") as file:
        file.writelines(json.dumps(record) + "\n" for record in records(frames))
    return path


def main() -> None:
    print_heading("View", "1,000,000 events")
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_capture(folder, frames) for frames in (1_000, 10_000)]
        for view in VIEWS:
            small, large = (
                cost_of_command(*view.split(), *[path] * (2 if view == "diff" else 1))
                for path in paths
            )
            print_row(f"`{view}`", cell(small, large))


if __name__ == "__main__":
    main()
