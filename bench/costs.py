#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""What the layer costs a program, beside no layer and RADV's built-in capture in the same run.

    bench/costs.py [ROW...]
"""

import statistics
from collections.abc import Callable, Sequence

from measure import SHOW_MEMORY, Job, chosen, contenders, count_laps, laps, least, memory_kib, run
from measure import print_heading, print_row

# Importing `measure` has put the tests' harness on the path.
from harness import Result, radv

DRAWS = 20000


def compare(what: str, figures: Sequence[float], digits: int = 0) -> None:
    plain, theirs, ours = figures
    ratios = [f"{ours / other:.3f}x" if other else "" for other in (plain, theirs)]
    print_row(what, *(f"{figure:,.{digits}f}" for figure in figures), *ratios)


def recording(draws: int, begin: str = "begin=once") -> str:
    return f"{begin} pass bind repeat={draws} push=i draw done endpass end"


def warm_up(begin: str = "begin=once") -> str:
    return f"repeat=5 {recording(10, begin)} submit present wait done"


def median_lap(result: Result) -> float:
    return statistics.median(laps(result)["lap"])


def idle_draws() -> None:
    for begin, style in ("begin=once", "one-time-submit"), ("begin", "reusable"):
        frame = f"lap {recording(DRAWS, begin)} lap=lap submit present wait"
        counts = [count_laps(job)[-1] for job in contenders(f"{warm_up(begin)} {frame} {frame}")]
        what = f"Waiting: a push constant and a draw, {style}"
        compare(f"{what}, instructions", [count.instructions / DRAWS for count in counts])
        jobs = contenders(f"{warm_up(begin)} repeat=40 {frame} done")
        compare(f"{what}, ns", [ns / DRAWS for ns in least(jobs, median_lap)], 1)


def idle_threads() -> None:
    frame = f"lap {recording(DRAWS)} lap=lap"
    counts = [count_laps(job)[-1] for job in contenders(f"{warm_up()} {frame} {frame}")]
    compare(f"Waiting: locked instructions in {DRAWS:,} draws", [c.locked for c in counts])
    jobs = contenders(f"{warm_up()} threads=2 repeat=40 {frame} done done")
    compare("Waiting: a draw on two threads, ns", [n / DRAWS for n in least(jobs, median_lap)], 1)


def idle_queue_calls() -> None:
    calls = f"{warm_up()} {recording(1, 'begin=simultaneous')}"
    jobs = contenders(f"{calls} repeat=3 lap submit lap present lap done")
    counts = [count_laps(job) for job in jobs]
    compare("Waiting: a submit, instructions", [found[-2].instructions for found in counts])
    compare("Waiting: a submit and a present, instructions", [c[-1].instructions for c in counts])
    jobs = contenders(f"{calls} repeat=2000 lap submit lap=lap wait done")
    compare("Waiting: a submit, µs", [ns / 1000 for ns in least(jobs, median_lap)], 2)


def idle_timing_mode() -> None:
    reused = f"{recording(1, 'begin')} repeat=2000 lap submit lap=lap wait done"
    fresh = f"repeat=2000 {recording(1)} lap submit lap=lap wait done"
    for words, style in (fresh, "recorded anew"), (reused, "recorded once"):
        plain, theirs, ours = contenders(f"{warm_up()} {words}", vgpu={"latency_us": 0})
        ours.options["settings"] = {"mode": "timing"}
        times = least([plain, theirs, ours], median_lap)
        compare(f"Waiting in timing mode: a submit, {style}, µs", [ns / 1000 for ns in times], 2)


def held() -> None:
    jobs = contenders(f"{warm_up()} {SHOW_MEMORY} exit")
    levels, sizes = [], []
    for job in jobs:
        with run(job) as result:
            levels.append(len([level for level in result.vgpu.pstates if level]))
            sizes.append(sum(buffer["size"] for buffer in result.vgpu.live_buffers) / 1024)
    compare("Waiting: clock levels held", levels)
    compare("Waiting: GPU buffers, KiB", sizes)
    compare("Waiting: resident memory, KiB", least(jobs, lambda r: memory_kib(r, "VmRSS")[0]))


def longest_frame() -> None:
    def longest(result: Result) -> float:
        traces = result.files("*.rgp") + result.radv_files
        assert all(trace.stat().st_size >= 128 << 20 for trace in traces)
        return max(laps(result)["lap"]) / 1e6

    # The program keeps two frames in flight at 60 Hz, and the pause is not timed.
    frame = f"cb=i {recording(100)} submit present lap=lap sleep=16 lap"
    words = f"{warm_up()} lap repeat=40 {frame} done wait"
    for chip, engines in ("navi21", 3), ("renoir", 1):
        each = -(-128 // engines) << 20
        jobs = contenders(words, 15, {"pad_bytes": each}, radv(25, chip), each + (1 << 20))
        compare(f"Longest frame, 128 MiB trace, {chip}, ms", least(jobs, longest), 1)


def captured_frame() -> None:
    def rebinding(draws: int) -> str:
        """Two pipelines take turns."""
        turn = f"repeat={draws} push=i draw done"
        body = f"repeat={DRAWS // draws // 2} bind=0 {turn} bind=1 {turn} done"
        return f"begin=once pass {body} endpass end"

    def last_cpu_ms(result: Result) -> float:
        *_, start, end = laps(result)["cpu"]
        return (end - start) / 1e6

    for words, binds in (
        (recording(DRAWS), "one pipeline"),
        (rebinding(10), "a bind for every 10"),
        (rebinding(1), "a bind for each"),
    ):
        frame = f"cputime=cpu lap {words} submit lap=lap cputime=cpu present wait"
        # With a token for each instruction, the first case would overflow the trace buffer.
        jobs = contenders(f"{warm_up()} repeat=2 {frame} done", 6, {"execute": 1, "work_bytes": 64})
        what = f"Recording and submitting a captured frame of {DRAWS:,} draws, {binds}"
        counts = [count_laps(job)[-1].instructions / 1e6 for job in jobs]
        compare(f"{what}, M instructions", counts, 1)
        compare(f"{what}, ms", least(jobs, lambda result: laps(result)["lap"][-1] / 1e6), 2)
        compare(f"{what}, the thread's CPU ms", least(jobs, last_cpu_ms), 2)


def start_up() -> None:
    def pipelines(count: int) -> list[Job]:
        return contenders(f"{warm_up()} lap begin repeat={count} compute=i done end lap=lap")

    counts = [count_laps(job) for job in pipelines(200)]
    compare("Start-up, M instructions", [found[0].instructions / 1e6 for found in counts], 1)
    compare("200 pipelines, M instructions", [found[1].instructions / 1e6 for found in counts], 1)
    compare("5,000 pipelines, ms", [ns / 1e6 for ns in least(pipelines(5000), median_lap)])


def timing_memory() -> None:
    counts = 10000, 90000, 200000
    frames = [f"repeat={n} {recording(1)} boundary submit wait done" for n in counts]
    words = " ".join(f"{part} {SHOW_MEMORY}" for part in frames)
    with run(Job(words, {"layer": True, "settings": {"mode": "timing", "frame": "all"}})) as result:
        early, middle, late = memory_kib(result, "VmHWM")
    for span, growth in ("10,000 to 100,000", middle - early), ("100,000 on", late - middle):
        print_row(f"Timing mode: peak memory from frame {span}, KiB", "", "", f"{growth:+}", "", "")


ROWS: list[Callable[[], None]] = [
    idle_draws,
    idle_threads,
    idle_queue_calls,
    idle_timing_mode,
    held,
    longest_frame,
    captured_frame,
    start_up,
    timing_memory,
]

if __name__ == "__main__":
    rows = {row.__name__: row for row in ROWS}
    names = chosen(list(rows))
    print_heading("", "No layer", "RADV's", "Ours", "To no layer", "To RADV's")
    for name in names:
        rows[name]()
