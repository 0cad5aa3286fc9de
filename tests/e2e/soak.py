#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs random valid programs with and without the layer, and reports each seed where the layer
changes the output, hangs, crashes, upsets validation or writes a file that cannot be read."""

from __future__ import annotations

import argparse
import collections
import itertools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import drivers
import harness
from random_program import DISPATCH_HEIGHT, DRAW_VERTICES, Node, Program, generate
from timing_csv import read_rows
from vgpu_log import Log, opcode, split_packets

DISPATCH_DIRECT, DRAW_INDEX_AUTO = 0x15, 0x2D


@dataclass(frozen=True)
class Failure:
    kind: str  # A reduced program must fail in the same way.
    detail: str


@dataclass
class Run:
    failure: Failure | None
    output: str
    work: collections.Counter[tuple[int, ...]]
    captures: int


def executed_work(log: Log) -> collections.Counter[tuple[int, ...]]:
    """The program's direct draws and dispatches, as the virtual GPU executed them."""
    work: collections.Counter[tuple[int, ...]] = collections.Counter()
    for record in log.of("packets"):
        for packet in split_packets(bytes.fromhex(record["bytes"])):
            if opcode(packet) == DISPATCH_DIRECT and packet[2] == DISPATCH_HEIGHT:
                work[packet[1:4]] += 1
            elif opcode(packet) == DRAW_INDEX_AUTO and packet[1] % DRAW_VERTICES == 0:
                work[packet[1:2]] += 1
    return work


def check_file(path: Path) -> Failure | None:
    if path.suffix not in (".csv", ".rgp"):
        return Failure("a stray file", path.name)
    try:
        if path.suffix == ".csv" and not read_rows(path):
            return None
    except AssertionError as error:
        return Failure("inconsistent rows", str(error))
    info = subprocess.run([harness.TOOL, "info", path], capture_output=True, text=True, check=False)
    return Failure("an unreadable capture", info.stderr) if info.returncode else None


def is_false_alarm(complaint: str, gpu: harness.Gpu) -> bool:
    """Debian 12's validation does not know that buffer markers are ordered; see docs/markers.md."""
    return not gpu.unstable and complaint.count("command: vkCmdWriteBufferMarkerAMD") == 2


def judge(process: harness.Process, gpu: harness.Gpu, timeout: float) -> Failure | None:
    try:
        status = process.popen.wait(timeout)
    except subprocess.TimeoutExpired:
        return Failure("a hang", process.stderr[-1000:])
    complaints = [text for text in process.complaints if not is_false_alarm(text, gpu)]
    if complaints:
        text = process.stdout + process.stderr
        complaint = text[text.index(complaints[0]) :]
        return Failure(complaint.partition("]")[0][:80].splitlines()[0], complaint[:1000])
    if status != 0:
        return Failure(f"exit status {status}", process.stderr[-1000:])
    if any("nothing will be captured" in message for message in process.messages):
        return Failure("refused settings", process.stderr[-1000:])
    return next(filter(None, map(check_file, process.files())), None)


def run(program: Program, layer: bool, timeout: float) -> Run:
    with tempfile.TemporaryDirectory(prefix="sqtt-") as folder:
        process = harness.Process(
            Path(folder),
            program.gpu,
            [harness.program("vkscript"), *program.words],
            {
                "layer": layer,
                "validation": True,
                "settings": program.settings,
                "vgpu": program.vgpu | {"log_packets": 1},
            },
        )
        try:
            failure = judge(process, program.gpu, timeout)
        finally:
            process.close()
        results = [line for line in process.stdout.splitlines() if line.startswith("result")]
        return Run(failure, "\n".join(results), executed_work(process.vgpu), len(process.files()))


def compare(program: Program, timeout: float) -> tuple[Failure | None, int]:
    """What went wrong, if anything, and how many captures the layer wrote."""
    plain = run(program, False, timeout)
    if plain.failure:
        return replace(plain.failure, kind=f"without the layer: {plain.failure.kind}"), 0
    layered = run(program, True, timeout)
    failure = layered.failure
    if not failure and layered.output != plain.output:
        failure = Failure("other output", f"{layered.output!r} for {plain.output!r}")
    if not failure and layered.work != plain.work:
        extra, missing = layered.work - plain.work, plain.work - layered.work
        failure = Failure("other work", f"extra {dict(extra)}, missing {dict(missing)}")
    return failure, layered.captures


def without_one_group(nodes: list[Node], depth: int) -> Iterator[list[Node]]:
    """Leaves out each group at that depth in turn, the last first."""
    for i, node in reversed(list(enumerate(nodes))):
        if isinstance(node, str):
            continue
        if depth == 0:
            yield nodes[:i] + nodes[i + 1 :]
        else:
            for smaller in without_one_group(node, depth - 1):
                yield [*nodes[:i], smaller, *nodes[i + 1 :]]


def simplifications(program: Program, level: int) -> Iterator[Program]:
    if level == 0:
        for name in program.settings.keys() - {"mode"}:
            others = {key: value for key, value in program.settings.items() if key != name}
            yield replace(program, settings=others)
    else:
        for script in without_one_group(program.script, level - 1):
            yield replace(program, script=script)


def reduce(program: Program, kind: str, timeout: float, deadline: float) -> Program:
    """A program that has become invalid fails without the layer, which is another kind."""
    for level in 1, 0, 2, 3, 4, 5, 6, 1, 2:
        needed = 0  # How many of this level's simplifications have made the failure go away.
        while time.monotonic() < deadline:
            smaller = next(itertools.islice(simplifications(program, level), needed, None), None)
            if not smaller:
                break
            failure, _ = compare(smaller, timeout)
            if failure and failure.kind == kind:
                program = smaller
            else:
                needed += 1
    return program


def command_line(program: Program) -> str:
    gpu = program.gpu
    variables = harness.prefixed("SQTT_CAPTURE_", program.settings)
    variables |= harness.prefixed("VGPU_", program.vgpu)
    variables |= {"SQTT_TEST_UNSTABLE": "1"} if gpu.unstable else {}
    words = ["tests/e2e/run_on.py", "--validation"]
    words += [f"{gpu.release}:{gpu.chip}" if gpu.release else gpu.chip]
    words += ["build/tests/programs/vkscript", *program.words]
    return " ".join([*(f"{k}={shlex.quote(v)}" for k, v in variables.items()), shlex.join(words)])


def run_copy(arguments: list[str]) -> int:
    """Runs this script again from a temporary folder, which later builds and edits do not reach."""
    with tempfile.TemporaryDirectory(prefix="sqtt-soak-") as folder:
        build, scripts = Path(folder, "build"), Path(folder, "tests/e2e")
        shutil.copytree(Path(__file__).parent, scripts)
        for part in "share", "src/layer", "tests/programs", "tests/vgpu", "tools":
            object_files = shutil.ignore_patterns("*.p")
            shutil.copytree(harness.BUILD / part, build / part, ignore=object_files)
        variables = {"SQTT_TEST_BUILD": str(build), "SQTT_TEST_DRIVERS": str(drivers.TREES)}
        command = [sys.executable, str(scripts / "soak.py"), *arguments]
        return subprocess.call(command, env=os.environ | variables)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=float, default=0, help="go on with later seeds this long")
    parser.add_argument("--unstable", action="store_true", help="use Debian unstable's packages")
    parser.add_argument("--timeout", type=float, default=30, help="seconds until a run has hung")
    parser.add_argument("--reduce", type=float, default=60, help="seconds to shorten a failure")
    parser.add_argument("--copy", action="store_true", help="run a copy of the build and tests")
    options = parser.parse_args()
    if options.copy:
        return run_copy([argument for argument in sys.argv[1:] if argument != "--copy"])

    end = time.monotonic() + options.seconds
    failures: collections.Counter[str] = collections.Counter()
    captures = 0
    for seed in itertools.count(options.seed):
        program = generate(seed, options.unstable)
        failure, count = compare(program, options.timeout)
        captures += count
        if failure:
            print(f"seed {seed} on {program.gpu}, {program.settings}: {failure.kind}", flush=True)
            failures[failure.kind] += 1
        if failure and failures[failure.kind] == 1:
            deadline = time.monotonic() + options.reduce
            program = reduce(program, failure.kind, options.timeout, deadline)
            print(f"{failure.detail}\n{command_line(program)}\n", flush=True)
        if time.monotonic() >= end:
            break
    print(f"seeds {options.seed} to {seed}: {captures} captures, {failures.total()} failures")
    for kind, count in failures.most_common():
        print(f"{count:6} {kind}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
