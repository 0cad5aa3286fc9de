#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""What waiting for a trigger costs on this machine's GPU, by wall time. It needs no display.

Runs with and without the layer take turns. Each process gives its fastest repetition. Of those the
lowest and the median are shown, and "±" is half the range between the quartiles.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median, quantiles

Variables = Mapping[str, str]
Times = dict[str, float]  # In microseconds, by the name of the work.

LAYER = {"SQTT_CAPTURE": "1"}
LABELS = {"GGML_VK_DEBUG_MARKERS": "1"}
TOKEN_LABEL = {"SQTT_CAPTURE_FRAME_LABEL": "ggml_backend_vk_graph_compute"}
TOKENS = 64
END_FRAME = "qinsert=AmdFrameEnd"

PRERECORDED = {
    "prerecorded_narrow_dispatches": "compute push=2000 dispatch=16*1000",
    "prerecorded_wide_dispatches": "compute push=2000 dispatch=2000*200",
    "prerecorded_draws": "pass bind push draw*2000 endpass",
}
DRAWS = "pass bind repeat=20000 push=i draw done endpass"
RERECORDED = {"recording_20000_draws_once": "begin=once", "recording_20000_draws_reusable": "begin"}


def script() -> str:
    """Frame 0 holds the first submission of each prerecorded buffer."""
    words = [f"cb={i} begin {body} end submit wait" for i, body in enumerate(PRERECORDED.values())]
    words.append(f"{END_FRAME} sleep=100")
    for i, name in enumerate(PRERECORDED):
        words.append(f"cb={i} repeat=30 lap submit wait lap={name} {END_FRAME} done")
    for name, begin in RERECORDED.items():
        words.append(
            f"cb=9 repeat=30 lap {begin} {DRAWS} end lap={name} submit=none {END_FRAME} done"
        )
    return " ".join(words)


def output_of(build: Path, command: list[str], variables: Variables) -> str:
    with tempfile.TemporaryDirectory() as folder:
        common = {"XDG_DATA_DIRS": f"{build}/share:/usr/share", "SQTT_CAPTURE_OUTPUT": folder}
        result = subprocess.run(
            command, env={**os.environ, **common, **variables}, capture_output=True, text=True
        )
    if result.returncode:
        raise SystemExit(result.stderr)
    return result.stdout


def time_vkscript(build: Path, variables: Variables) -> Times:
    output = output_of(
        build, [str(build / "tests/programs/vkscript"), *script().split()], variables
    )
    laps = defaultdict(list)
    for name, nanoseconds in map(str.split, output.splitlines()):
        laps[name].append(int(nanoseconds))
    return {name: min(each) / 1000 for name, each in laps.items()}


def time_llama(build: Path, model: Path, variables: Variables) -> Times:
    command = [
        "llama-bench",
        "-m",
        str(model),
        "-p",
        "0",
        "-n",
        str(TOKENS),
        "-r",
        "6",
        "-o",
        "json",
    ]
    (result,) = json.loads(output_of(build, command, variables))
    return {"llama.cpp_token": min(result["samples_ns"]) / TOKENS / 1000}


def compare(
    measure: Callable[[Variables], Times], setups: Mapping[str, Variables], rounds: int
) -> None:
    """Ratios are to the first setup."""
    runs = defaultdict(list)
    for turn in range(rounds):
        for name in list(setups)[:: -1 if turn % 2 else 1]:
            runs[name].append(measure(setups[name]))
    baseline = runs[next(iter(setups))]
    for work in baseline[0]:
        print(work.replace("_", " "))
        for name in setups:
            times = [run[work] for run in runs[name]]
            plain = [run[work] for run in baseline]
            low, middle, high = quantiles(times)
            print(
                f"  {name:30} lowest {min(times):7.1f} µs {min(times) / min(plain):6.3f}x,"
                f" median {middle:7.1f} µs {middle / median(plain):6.3f}x"
                f" ± {(high - low) / 2 / middle:4.1%}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument(
        "--model", type=Path, help="time llama-bench with this model, instead of vkscript"
    )
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    setups: dict[str, Variables] = {"no layer": {}, "waiting": LAYER}
    if arguments.model:
        setups["labels, no layer"] = LABELS
        setups["labels, --frame-label, waiting"] = LABELS | LAYER | TOKEN_LABEL
        compare(
            lambda variables: time_llama(build, arguments.model.resolve(), variables),
            setups,
            arguments.rounds,
        )
    else:
        setups["after a capture"] = LAYER | {"SQTT_CAPTURE_FRAME": "0"}
        setups["a twin for every buffer"] = LAYER | {"SQTT_CAPTURE_PROBE": "always"}
        compare(lambda variables: time_vkscript(build, variables), setups, arguments.rounds)


if __name__ == "__main__":
    main()
