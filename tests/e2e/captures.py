# SPDX-License-Identifier: MIT
"""Scripts whose work can be told apart in a capture of either kind, and the reading back of it."""

import json
import re
import subprocess
from pathlib import Path

from harness import LAVAPIPE, TOOL, Gpu, Result, program, radv

# Each mode on the driver where `auto` picks it, with its files' extension.
MODES: dict[Gpu, str] = {radv(25, "navi21"): ".rgp", LAVAPIPE: ".csv"}
VKSCRIPT = program("vkscript")


def record(number: int, before: str = "", after: str = "") -> list[str]:
    """Records one dispatch under the label "work N", between two optional words."""
    words = ["begin=once", "compute", before, f"label=work {number}", "dispatch", "endlabel", after]
    return [word for word in words if word] + ["end"]


def submits(numbers: range, *then: str) -> list[str]:
    """One submit for each number, each followed by the words `then`."""
    return [word for n in numbers for word in [*record(n), "submit", *then, "wait"]]


def work_in(path: Path) -> list[int]:
    """The numbers of the dispatches that the capture holds."""
    text = subprocess.check_output([TOOL, "export", path, "--format", "json"])
    labels = [event["label"] or "" for event in json.loads(text)["events"]]
    return [int(number) for number in re.findall(r"work (\d+)", " ".join(labels))]


def captured(result: Result) -> dict[str, list[int]]:
    """For every file in the output folder, the end of its name, as in "frame5", and its work."""
    return {path.stem.split("_", 2)[-1]: work_in(path) for path in result.files()}


def results(result: Result) -> list[str]:
    """The messages, less the one that says which mode was picked."""
    return [text for text in result.messages if not text.startswith("timing draws on")]
