# SPDX-License-Identifier: MIT
"""One program, captured by the layer and by RADV on the virtual GPU, reads the same in `report`."""

import json
import operator
import subprocess
from pathlib import Path
from typing import Any

import harness
from harness import TOOL, radv

FRAME = 3
SCRIPT = """
    repeat=6 begin=once label=frame
        label=shadows pass bind=0 draw*2 label=trees bind=1 indexed endlabel endpass endlabel
        barrier insert=halfway
        label=light compute dispatch=4,2 barrier dispatchindirect endlabel
    endlabel dispatch=3 end submit present wait done
""".split()

EVENTS = [
    ("vkCmdDraw", "frame > shadows"),
    ("vkCmdDraw", "frame > shadows"),
    ("vkCmdDrawIndexed", "frame > shadows > trees"),
    ("vkCmdDispatch", "frame > light"),
    ("vkCmdDispatchIndirect", "frame > light"),
    ("vkCmdDispatch", None),
]
# The two name their pipelines by different hashes, so these count from the first seen.
PIPELINES = [0, 0, 1, 2, 2, 2]


def output_of(*arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([TOOL, *arguments, "--format", "json"]))


class SameReport(harness.Case):
    def describe(self, path: Path) -> dict[str, Any]:
        """What must not depend on who took the capture: all but times and hashes."""
        self.assertEqual(output_of("info", path)["defects"], [])
        report = output_of("report", path, "--top", "all")
        events = sorted(report["events"], key=operator.itemgetter("event"))
        self.assertEqual([(event["type"], event["label"]) for event in events], EVENTS)
        hashes = list(dict.fromkeys(event["pipeline"] for event in events))
        self.assertEqual([hashes.index(event["pipeline"]) for event in events], PIPELINES)
        self.assertTrue(all(event["waves"] > 0 for event in events))
        return {
            "events": [(event["queue"], event["label"], event["waves"]) for event in events],
            "labels": sorted(
                (label["label"] or "", label["events"], label["waves"])
                for label in report["labels"]
            ),
        }

    def test_events_and_labels_are_the_same(self) -> None:
        command = [harness.program("vkscript"), *SCRIPT]
        for release, chip in [(22, "navi21"), (25, "renoir"), (25, "navi31"), (26, "gfx1201")]:
            with self.subTest(release=release, chip=chip):
                gpu = radv(release, chip)
                (ours,) = self.run_on(gpu, command, settings={"frame": FRAME}).files("*.rgp")
                (theirs,) = self.run_on(gpu, command, layer=False, radv_capture=FRAME).radv_files
                self.assertEqual(self.describe(ours), self.describe(theirs))
