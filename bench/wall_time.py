#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""How much the layer slows programs on this machine's GPU, which needs no display.

    bench/wall_time.py BUILD_FOLDER [--rounds N] [--ways WAY,...] WORKLOAD...

generation=MODEL.gguf  llama.cpp's llama-bench, with its labels
unlabelled=MODEL.gguf  the same without labels
prompt=MODEL.gguf      llama-bench on a prompt
ffmpeg                 its Vulkan filters
draws                  offscreen draws whose cost changes from frame to frame
games                  three sizes of frame, each recorded while the one before runs
prerecorded            command buffers that are submitted again and again
recording              a command buffer that is recorded again and again

The ways are batch, pass, sampled and default, which capture every frame; recorder; waiting;
after-capture and probe-always, which also wait; and logger, which is llama.cpp's own.
"""

import argparse
from pathlib import Path

import programs
import turns
from programs import TIMINGS, Program

WAITS = ["waiting", "after-capture", "probe-always"]


def contenders(tool: Path, program: Program) -> dict[str, turns.Contender]:
    options = {way: [*program.whole_run, *words] for way, words in TIMINGS.items()}
    options |= {
        "recorder": programs.RECORDER,
        "waiting": [],
        "after-capture": ["--frame", "0"],
        "probe-always": ["--probe", "always"],
    }
    run = [str(tool), "run", "--mode", "timing", *program.options]
    return {
        "no layer": turns.Contender(program.command, program.variables),
        "logger": turns.Contender(program.command, program.variables | programs.LLAMA_LOGGER),
    } | {
        way: turns.Contender([*run, *words, "--", *program.command], program.variables)
        for way, words in options.items()
    }


def workload(build: Path, word: str) -> tuple[list[Program], list[str]]:
    """Its programs, and the ways that they are run in by default."""
    kind, _, model = word.partition("=")
    match kind:
        case "generation" | "prompt":
            return [programs.llama(kind, model)], ["waiting", *TIMINGS, "recorder", "logger"]
        case "unlabelled":
            return [programs.llama(kind, model, has_labels=False)], ["waiting"]
        case "ffmpeg":
            return [programs.ffmpeg()], [*TIMINGS]
        case "draws":
            return [programs.varying_draws(build)], [*TIMINGS, "recorder"]
        case "games":
            sizes = [(100, 200, 200), (20, 100, 1600), (10, 10, 8000)]
            return [programs.game(build, *size) for size in sizes], ["waiting", "recorder"]
        case "prerecorded":
            return programs.prerecorded(build), WAITS
        case "recording":
            return programs.recording(build), WAITS
    raise SystemExit(f"no workload is called {kind}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--ways", type=lambda text: text.split(","))
    parser.add_argument("workloads", nargs="+")
    arguments = parser.parse_args()
    if arguments.rounds < 2:
        parser.error("--rounds must be at least 2, to give an uncertainty")
    build = arguments.build.resolve()
    for chosen, ways in [workload(build, word) for word in arguments.workloads]:
        for program in chosen:
            known = contenders(build / "tools/sqtt-capture", program)
            print(program.name, end=", ")
            turns.compare(
                {way: known[way] for way in ["no layer", *(arguments.ways or ways)]},
                program.times_of,
                arguments.rounds,
            )


if __name__ == "__main__":
    main()
