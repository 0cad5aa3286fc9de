#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""What the cheap ways of timing cost the program's own thread in each frame, counted by callgrind.

    bench/timing_cpu.py [--keep FOLDER] [MODEL.gguf]

With a model the program is llama.cpp's llama-bench, and a frame is a token. Without one it is
vkscript, and a frame has 20 passes of 100 draws. The counts are those of the layer's code and of
the C library's functions that it calls. They leave out the driver, so that a program that spins on
a fence can be measured too. A short run's counts are subtracted from a longer one's. Some system
calls come on a timer, so valgrind's slowness makes them more.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from measure import print_heading, print_row

# Importing `measure` has put the tests' harness on the path.
import harness

WAYS: dict[str, dict[str, object]] = {
    "Waiting": {},
    "`batch`": {"frame": "all", "granularity": "batch"},
    "`pass`": {"frame": "all", "granularity": "pass"},
    "Sampled": {"frame": "all", "timing": "sampled"},
    "`--slow-frame`": {"slow_frame": "100s"},
}
COLUMNS = ["Instructions", "Locked", "Allocations", "Clock readings", "Other system calls"]
SHORT_FRAMES, LONG_FRAMES = 24, 64
CALLGRIND = "valgrind -q --tool=callgrind --collect-bus=yes --collect-systime=yes"
CALLGRIND += " --trace-children=yes --separate-threads=yes --compress-strings=no"
ALLOCATORS = {"malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "strdup", "strndup"}


def layers_counts(profile: Path) -> Counter[str]:
    """https://valgrind.org/docs/manual/cl-format.html describes the file."""
    counts: Counter[str] = Counter()
    state: dict[str, str] = {}
    for line in profile.read_text().splitlines():
        key, is_named, value = line.partition("=")
        if is_named:
            state[key] = value
        elif line and line[0] in "0123456789+-*":
            # After `calls=`, a line holds the whole cost of that call. `cob` names its library.
            calls, library = state.pop("calls", ""), state.pop("cob", "")
            if "libVkLayer_sqtt" not in state["ob"] or (calls and "/libc.so" not in library):
                continue
            instructions, locked, system_calls = map(int, f"{line} 0 0 0".split()[1:4])
            callee = state["cfn"].partition("@")[0] if calls else ""
            counts["Instructions"] += instructions
            counts["Locked"] += locked
            counts["Allocations"] += int(calls.split()[0]) if callee in ALLOCATORS else 0
            # Only under valgrind is reading the clock a system call.
            is_clock = callee.endswith("clock_gettime")
            counts["Clock readings" if is_clock else "Other system calls"] += system_calls
    return counts


def command(model: Path | None, frames: int) -> list[str]:
    if model:
        return ["llama-bench", "-m", str(model.resolve()), *f"-p 0 -n {frames} -r 1 -t 1".split()]
    passes = "repeat=20 pass bind push=20 draw*100 endpass done"
    words = f"repeat={frames} begin=once {passes} end submit wait qinsert=AmdFrameEnd done"
    return [str(harness.program("vkscript")), "--size=32", *words.split()]


def count(model: Path | None, frames: int, way: str, kept: Path | None) -> Counter[str]:
    frame_label = {"frame_label": "ggml_backend_vk_graph_compute"} if model else {}
    cache = {"MESA_SHADER_CACHE_DISABLE": "false", "XDG_CACHE_HOME": harness.BUILD / "tests/cache"}
    options: harness.Options = {
        "layer": True,
        "wrapper": [*CALLGRIND.split(), "--callgrind-out-file=%q{HOME}/counts"],
        "settings": {"mode": "timing", **frame_label, **WAYS[way]},
        "env": {"GGML_VK_DEBUG_MARKERS": 1, **cache},
    }
    with tempfile.TemporaryDirectory(prefix="sqtt-bench-") as folder:
        process = harness.Process(Path(folder), harness.radv(), command(model, frames), options)
        try:
            process.finish()
        finally:
            process.close()
        if kept:
            shutil.copy(Path(folder, "counts-01"), kept / f"{way.strip('`-')}.{frames}".lower())
        return layers_counts(Path(folder, "counts-01"))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model", type=Path, nargs="?")
    parser.add_argument("--keep", type=Path, help="a folder for callgrind's profiles")
    arguments = parser.parse_args()
    print_heading("In a frame", *COLUMNS)
    for way in WAYS:
        short, long = (
            count(arguments.model, frames, way, arguments.keep)
            for frames in (SHORT_FRAMES, LONG_FRAMES)
        )
        added = [(long[name] - short[name]) / (LONG_FRAMES - SHORT_FRAMES) for name in COLUMNS]
        print_row(way, *(f"{round(figure):,}" for figure in added))


if __name__ == "__main__":
    main()
