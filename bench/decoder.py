#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The cost of `report` on streams from real hardware, and how it grows with their size.

usage: SQTT_TEST_TRACES=FOLDER decoder.py PATH/TO/sqtt-capture PATH/TO/make_stream
"""

import csv
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MIB = 1 << 20
SKIPPED = 77
BLOCK_SIZE = 32
LARGE = "gfx1200/gemm_large.se0.sqtt"
# The last has short waves and few instruction tokens.
STREAMS = [
    LARGE,
    "gfx1100/gemm64.se0.sqtt",
    "gfx950/gemm64.se0.sqtt",
    "gfx1200/elementwise_large.se0.sqtt",
]
# Generations, and instructions per traced wave.
GENERATED = [("GFX10.3", 1000), ("GFX10.3", 0), ("GFX12", 0)]


def repeat(source: Path, target: Path, size: int) -> int:
    """Repeats a stream to about `size` bytes, so that start-up is a small part of the cost."""
    data = source.read_bytes()
    header, tokens = data[: len(data) % BLOCK_SIZE], data[len(data) % BLOCK_SIZE :]
    with open(target, "wb") as file:
        file.write(header)
        for _ in range(max(1, round(size / len(tokens)))):
            file.write(tokens)
    return target.stat().st_size


def count_instructions(command: list[str], folder: Path) -> int:
    counts, _ = count_by_process(command, folder)
    return counts[-1]


def count_by_process(command: list[str], folder: Path) -> tuple[list[int], str]:
    """The counts, in the order in which the processes end, and the command's output.

    A child's count includes its parent's up to the fork.
    """
    callgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/callgrind.out"]
    result = subprocess.run(callgrind + command, capture_output=True, text=True, check=True)
    return [int(count) for count in re.findall(r"Collected : (\d+)", result.stderr)], result.stdout


def measure(command: list[str]) -> tuple[float, float]:
    """CPU seconds, and peak resident MiB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def hot_spot_options(traces: Path, name: str, table: str) -> list[str]:
    with open(traces / "code_objects.tsv", newline="") as file:
        (row,) = [row for row in csv.DictReader(file, delimiter="\t") if row["file"] == name]
    return ["--by", table, "--code", f"{traces / row['elf']}@{row['load_addr']}"]


def main(tool: str, make_stream: str, traces: Path, folder: Path) -> None:
    stream = folder / "stream.sqtt"
    command = [tool, "report", str(stream)]
    print(f"{'stream':36} {'bytes':>9} instructions/byte  with hot spots  and with LLVM")
    for name, wanted in [(LARGE, 16 * MIB)] + [(name, 2 * MIB) for name in STREAMS]:
        size = repeat(traces / name, stream, wanted)
        plain = count_instructions(command, folder)
        walk = hot_spot_options(traces, name, "instruction")
        (with_llvm, walked), output = count_by_process(command + walk, folder)
        llvm_figure = "no text" if "have no text" in output else f"{with_llvm / size:.1f}"
        figures = f"{plain / size:17.1f} {walked / size:15.1f} {llvm_figure:>14}"
        print(f"{name:36} {size:9} {figures}")
    for level, instructions in GENERATED:
        size = stream.write_bytes(subprocess.check_output([make_stream, level, str(instructions)]))
        name = f"{level} draws, {instructions} instructions"
        print(f"{name:36} {size:9} {count_instructions(command, folder) / size:17.1f}")

    print(f"\n{'MiB':>5} {'CPU s':>7} {'MB/s':>6} peak_RSS_MiB  table")
    for wanted in (128 * MIB, 1024 * MIB):
        size = repeat(traces / LARGE, stream, wanted)
        # Stages need the same walk as instructions, but no LLVM, whose memory would hide ours.
        walk = hot_spot_options(traces, LARGE, "stage")
        for table, words in ("all", command), ("stage", command + walk):
            seconds, resident = measure(words)
            speed = size / seconds / 1e6
            print(f"{size / MIB:5.0f} {seconds:7.2f} {speed:6.0f} {resident:12.1f}  {table}")


if __name__ == "__main__":
    if len(sys.argv) != 3 or "SQTT_TEST_TRACES" not in os.environ:
        print(__doc__)
        sys.exit(SKIPPED)
    with tempfile.TemporaryDirectory(prefix="sqtt-") as temporary:
        main(sys.argv[1], sys.argv[2], Path(os.environ["SQTT_TEST_TRACES"]), Path(temporary))
