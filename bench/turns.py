# SPDX-License-Identifier: MIT
"""Compares wall times that differ by less than the machine's own speed does from second to second.

The contenders are started together, but only one runs at a time, in short turns that begin on the
same core. So all meet the same changes of the machine. Each times its own repetitions, which must
be much shorter than a turn. A far slower contender runs its last part alone, and so gains little.
"""

import math
import os
import random
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median, stdev

TURN_SECONDS = 0.05
WARM_UP_SHARE = 0.05


@dataclass
class Contender:
    command: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)


def set_cores(pids: Sequence[int], cores: set[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.sched_setaffinity(pid, cores)


def threads_of(pids: Sequence[int]) -> list[int]:
    threads: list[int] = []
    for pid in pids:
        with suppress(FileNotFoundError):
            threads += map(int, os.listdir(f"/proc/{pid}/task"))
    return threads


class Process:
    """A contender in its own process group and its own folder. It runs only in its turns."""

    def __init__(self, contender: Contender):
        self.folder = tempfile.TemporaryDirectory(prefix="sqtt-bench-")
        self.seconds = 0.0  # of all its turns
        with self.path("stdout").open("w") as stdout, self.path("stderr").open("w") as stderr:
            self.child = subprocess.Popen(
                contender.command,
                env={**os.environ, **contender.variables},
                cwd=self.folder.name,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        os.killpg(self.child.pid, signal.SIGSTOP)
        self.pidfd = os.pidfd_open(self.child.pid)

    def path(self, name: str) -> Path:
        return Path(self.folder.name, name)

    def stdout(self) -> str:
        return self.path("stdout").read_text()

    def members(self) -> list[int]:
        pids = []
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(ProcessLookupError):
                pids += [pid] if os.getpgid(pid) == self.child.pid else []
        return pids

    def take_turn(self, core: int) -> None:
        """The main threads wake on `core`. After that the scheduler is free to move them."""
        pids = self.members()
        # A thread that began at the very start of the last turn inherited that turn's one core.
        set_cores(threads_of(pids), os.sched_getaffinity(0))
        set_cores(pids, {core})
        start = time.monotonic()
        os.killpg(self.child.pid, signal.SIGCONT)
        set_cores(pids, os.sched_getaffinity(0))
        select.select([self.pidfd], [], [], TURN_SECONDS)
        os.killpg(self.child.pid, signal.SIGSTOP)
        self.seconds += time.monotonic() - start
        if self.child.poll():
            sys.exit(f"{self.child.args!r:.200} failed:\n{self.path('stderr').read_text()[-2000:]}")

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()
        os.close(self.pidfd)
        self.folder.cleanup()


# The microseconds of each repetition, by the name of the work.
Times = Mapping[str, Sequence[float]]


def laps(process: Process) -> Times:
    """Those that vkscript prints for `lap=NAME`."""
    times = defaultdict(list)
    for name, nanoseconds in map(str.split, process.stdout().splitlines()):
        times[name.replace("_", " ")].append(int(nanoseconds) / 1000)
    return times


def run_round(
    contenders: Mapping[str, Contender], times_of: Callable[[Process], Times], seed: int
) -> dict[str, Times]:
    generator = random.Random(seed)
    with ExitStack() as stack:
        processes = {}
        for name, contender in contenders.items():
            processes[name] = Process(contender)
            stack.callback(processes[name].close)
        while running := [each for each in processes.values() if each.child.returncode is None]:
            core = generator.choice(sorted(os.sched_getaffinity(0)))
            for process in generator.sample(running, len(running)):
                process.take_turn(core)
        times = {name: times_of(process) for name, process in processes.items()}
    return times


def mean_time(times_us: Sequence[float]) -> float:
    """Without the warm-up, and without the repetitions that waited for others' turns. A median
    would also leave out costs that come seldom."""
    limit_us = median(times_us) + 1e6 * TURN_SECONDS / 2
    return fmean(each for each in times_us[int(WARM_UP_SHARE * len(times_us)) :] if each < limit_us)


def compare(
    contenders: Mapping[str, Contender], times_of: Callable[[Process], Times], rounds: int
) -> None:
    """Prints the mean ratio of each contender to the first, and two standard errors of it."""
    # Otherwise `kill` or a closed terminal would leave the contenders behind, stopped.
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    # In the first round on a fresh machine, one contender or another often runs at half speed.
    results = [run_round(contenders, times_of, seed) for seed in range(rounds + 1)][1:]
    first, *others = contenders
    for work in results[0][first]:
        times = {name: [mean_time(each[name][work]) for each in results] for name in contenders}
        print(f"{work}: {median(times[first]):.0f} us with {first}")
        for name in others:
            logarithms = [math.log(own / plain) for own, plain in zip(times[name], times[first])]
            ratio = math.exp(fmean(logarithms))
            error = 2 * ratio * stdev(logarithms) / math.sqrt(rounds)
            print(f"  {name:32} {ratio:6.3f}x +/- {error:.3f}", flush=True)
