#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs a program as the tests do, but in the caller's folder and environment.

example: SQTT_CAPTURE_FRAME=5 tests/e2e/run_on.py 25:navi21 vkcube --c 9
"""

import argparse
import os
import shlex
import subprocess
import sys

import drivers
import harness


def parse_gpu(text: str) -> harness.Gpu:
    if text == "lavapipe":
        return harness.Gpu(None, text, unstable=drivers.UNSTABLE)
    release, _, chip = text.partition(":")
    if release not in map(str, harness.RELEASES) or not chip:
        raise argparse.ArgumentTypeError(f"give lavapipe, or RELEASE:CHIP with {harness.RELEASES}")
    return harness.radv(int(release), chip)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--no-layer", action="store_true")
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--radv-capture", type=int, metavar="FRAME", help="instead of the layer")
    parser.add_argument("--wrapper", default="", help="such as 'gdb --args'")
    parser.add_argument("gpu", type=parse_gpu, help="lavapipe, or RELEASE:CHIP")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("name the program to run")

    options: harness.Options = {
        "layer": not arguments.no_layer and arguments.radv_capture is None,
        "validation": arguments.validation,
        "wrapper": shlex.split(arguments.wrapper),
    }
    if arguments.radv_capture is not None:
        options["radv_capture"] = arguments.radv_capture
    command, variables = harness.invocation(arguments.gpu, arguments.command, options)
    status = subprocess.call(command, env={"VGPU_RADV_FOLDER": ".", **os.environ, **variables})
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
