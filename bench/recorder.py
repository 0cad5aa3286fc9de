#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The memory that --slow-frame takes on this machine's GPU while no frame is slow.

    bench/recorder.py BUILD_FOLDER

wall_time.py measures its time.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import programs


def peak_mib(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        return float(os.wait4(process.pid, 0)[2].ru_maxrss) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build.resolve()
    with tempfile.TemporaryDirectory() as folder:
        recorder = [str(build / "tools/sqtt-capture"), "run", "-o", folder, *programs.RECORDER]
        for frames in 2000, 20000, 100000:
            command = programs.game(build, 1, 1, frames).command
            added = peak_mib([*recorder, "--", *command]) - peak_mib(command)
            print(f"{frames} frames: {added:.1f} MiB more at the peak")


if __name__ == "__main__":
    main()
