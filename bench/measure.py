# SPDX-License-Identifier: MIT
"""Runs vkscript without a layer, under RADV's built-in capture or under ours, and measures it."""

from __future__ import annotations

import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))

import harness
from harness import Gpu, Options, Result, radv

NEVER = 10**9  # A frame that no run reaches.
ROUNDS = 9
# Prints the process's resident and peak memory.
SHOW_MEMORY = "shell=grep\t-E\t'VmRSS|VmHWM'\t/proc/$PPID/status"


@dataclass(frozen=True)
class Job:
    words: str  # vkscript's, separated by spaces
    options: Options = field(default_factory=lambda: Options(layer=False))
    gpu: Gpu = radv(25, "navi21")


@contextmanager
def run(job: Job, *wrapper: str | Path) -> Iterator[Result]:
    """The result's files last as long as the context."""
    options = job.options.copy()
    options["wrapper"] = [*wrapper, *options.get("wrapper", [])]
    command = [harness.program("vkscript"), *job.words.split(" ")]
    with tempfile.TemporaryDirectory(prefix="sqtt-bench-") as folder:
        process = harness.Process(Path(folder), job.gpu, command, options)
        try:
            yield process.finish()
        finally:
            process.close()


def laps(result: Result) -> dict[str, list[int]]:
    """The nanoseconds of each `lap=NAME`."""
    found = defaultdict(list)
    for name, nanoseconds in re.findall(r"^(\w+) (\d+)$", result.stdout, re.MULTILINE):
        found[name].append(int(nanoseconds))
    return found


def memory_kib(result: Result, name: str) -> list[int]:
    """VmRSS or VmHWM at each SHOW_MEMORY."""
    return [int(size) for size in re.findall(rf"{name}:\s*(\d+)", result.stdout)]


def least(jobs: Sequence[Job], figure: Callable[[Result], float]) -> list[float]:
    """Each job's lowest figure, as other load only adds. The jobs take turns."""
    figures: list[list[float]] = [[] for _ in jobs]
    for _ in range(ROUNDS):
        for job, found in zip(jobs, figures):
            with run(job) as result:
                found.append(figure(result))
    return [min(found) for found in figures]


@dataclass
class Counts:
    instructions: int
    locked: int  # Those that lock a cache line: every mutex and every shared counter.


def count_laps(job: Job) -> list[Counts]:
    """Callgrind's counts on the program's own thread, up to each `lap` from the one before."""
    callgrind = ["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=../counts"]
    callgrind += ["--collect-bus=yes", "--separate-threads=yes", "--dump-before=lap"]
    with run(job, *callgrind) as result:
        dumps = sorted(result.folder.glob("counts.*-01"), key=lambda path: int(path.suffix[1:-3]))
        totals = [re.findall(r"^totals: (.*)", dump.read_text(), re.MULTILINE)[0] for dump in dumps]
    return [Counts(*map(int, (total + " 0").split()[:2])) for total in totals]


def contenders(
    words: str,
    frame: int = NEVER,
    vgpu: Mapping[str, object] | None = None,
    gpu: Gpu = radv(25, "navi21"),
    buffer_size: int = 32 << 20,
) -> list[Job]:
    """No layer, RADV's capture and ours. By default the virtual GPU executes nothing."""
    vgpu = vgpu or {"execute": 0}
    theirs = {"RADV_THREAD_TRACE_BUFFER_SIZE": buffer_size}
    ours = {"mode": "sqtt", "frame": frame, "buffer_size": buffer_size}
    return [
        Job(words, {"layer": False, "vgpu": vgpu}, gpu),
        Job(words, {"layer": False, "vgpu": vgpu, "radv_capture": frame, "env": theirs}, gpu),
        Job(words, {"layer": True, "vgpu": vgpu, "settings": ours}, gpu),
    ]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def chosen(names: Sequence[str]) -> list[str]:
    """Those named on the command line, or all."""
    unknown = set(sys.argv[1:]) - set(names)
    if unknown:
        sys.exit(f"{sys.argv[0]}: nothing is called {min(unknown)}: choose from {' '.join(names)}")
    return sys.argv[1:] or list(names)
