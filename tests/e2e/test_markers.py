# SPDX-License-Identifier: MIT
"""Anchors and markers leave the driver's work as it was, and name it truly."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import harness
import marked_stream
from harness import Gpu, Options, Result, radv
from vgpu_log import Packet, opcode, split_packets

ONE_OF_EACH_RELEASE = [radv(22, "navi21"), radv(25, "navi31"), radv(26, "gfx1201")]
OLDER_CHIPS = [radv(22, "polaris10"), radv(25, "vega10"), radv(26, "navi10"), radv(25, "vangogh")]


@dataclass
class Scenario:
    record: str
    submit: str  # One submission.
    markers: str  # See programs_words().


SCENARIOS = {
    "draws": Scenario(
        """cb=0 begin label=frame pass=clear bind draw draw=0 indexed=6,2 indirect indirect=0
        indirect=2 indirect=indexed indirect=2,count indirect=indexed,count insert=half bind=1
        multi=3 multi=3,indexed bytecount occlusion draw endocclusion endpass endlabel end""",
        "submit=0",
        """{ label=frame draw indexed indirect indirect indexed-indirect count indexed-count
        insert=half draw indexed draw draw endlabel }""",
    ),
    "dispatches and barriers": Scenario(
        """cb=1 begin barrier*4 compute dispatch=4,2 barrier2 dispatchbase=3 barrier
        dispatchindirect barrier end""",
        "submit2=1",
        """{ barrier barrier barrier barrier dispatch=4,2,1 barrier dispatch=3,1,1 barrier
        dispatch-indirect barrier }""",
    ),
    "transfers": Scenario(
        "cb=2 begin copy barrier fill barrier update barrier copyimage blit end",
        "submit=2",
        "{ barrier barrier barrier barrier barrier copy-image barrier barrier blit }",
    ),
    "clears and resolves": Scenario(
        """cb=3 begin resetqueries timestamp clear resolve pass bind draw clearattachment draw
        endpass timestamp marker end""",
        "submit=3",
        "{ barrier barrier barrier draw clear-attachments draw }",
    ),
    "secondaries": Scenario(
        """cb=4 secondary=pass bind label=first draw endlabel end
        cb=5 secondary=pass bind=1 indexed end cb=6 secondary compute dispatch end
        cb=7 begin label=outer pass=clear,secondaries execute=4,5 endpass barrier execute=6
        endlabel end""",
        "submit=7",
        """{ label=outer { label=first draw endlabel } { indexed } barrier { dispatch=1,1,1 }
        endlabel }""",
    ),
    "many buffers": Scenario(
        """cb=8 begin=simultaneous barrier compute dispatch=8 end cb=9 begin end
        cb=10 begin barrier compute=1 dispatch=10 end""",
        "submit=8,9,10,8",
        "{ barrier dispatch=8,1,1 } { } { barrier dispatch=10,1,1 } { barrier dispatch=8,1,1 }",
    ),
    "conditional rendering": Scenario(
        "cb=11 begin if=1 pass bind draw multi=2,indexed endpass compute dispatch endif end",
        "submit=11",
        "{ draw indexed dispatch=1,1,1 }",
    ),
    "multiview": Scenario(
        "cb=12 begin pass=clear,multiview bind draw multi=3,indexed indirect=2 indirect endpass end",
        "submit=12",
        "{ draw indexed indirect indirect }",
    ),
    "suspend and resume": Scenario(
        """cb=13 begin rendering=clear,suspend bind draw endrendering end
        cb=14 begin rendering=resume,suspend bind indexed endrendering end
        cb=15 secondary=rendering,resume,suspend bind indirect end
        cb=16 begin rendering=resume,suspend,secondaries execute=15 endrendering end
        cb=17 begin rendering=resume label=last bind draw endlabel endrendering end""",
        "submit=13,14,16,17",
        "{ barrier draw } { indexed } { indirect } { label=last draw endlabel }",
    ),
    "compute queue": Scenario(
        """queue=compute cb=18 secondary compute=1 dispatch=2 end
        cb=19 begin compute dispatch barrier if=1 dispatch=3 dispatchindirect endif barrier
        execute=18 end queue=graphics""",
        "queue=compute submit=19 wait queue=graphics",
        "{ dispatch=1,1,1 barrier dispatch=3,1,1 dispatch-indirect barrier { dispatch=2,1,1 } }",
    ),
    # Last, since anchors make RADV allocate more IBs, which moves all later addresses.
    "chained IBs": Scenario(
        "cb=20 begin pass bind repeat=1500 push=i draw done endpass end",
        "submit=20",
        "{ " + "draw " * 1500 + "}",
    ),
}

MESH = Scenario(
    """begin pass=clear bindmesh push mesh=2 mesh=0 meshindirect bindmesh=task push mesh
    meshindirect meshindirect=count endpass end""",
    "submit",
    "{ mesh mesh-indirect mesh mesh-indirect mesh-count }",
)

# Whether the driver needs these depends on the chip and the release.
DRIVERS_CHOICE = {"internal", "transition", "copy", "fill", "clear", "resolve", "reset-queries"}
DETAILS = {"call", "bind", "pass-barrier", "other-barrier"}


def programs_words(job: Iterable[Packet]) -> str:
    """The markers that follow from the program's calls alone."""
    return " ".join(
        word
        for word in marked_stream.words(list(job))
        if word not in DRIVERS_CHOICE | DETAILS and not word.startswith("flushed")
    )


def jobs(result: Result) -> list[list[Packet]]:
    """Of all rings, in the order in which they ran."""
    by_ring = {ring: iter(result.vgpu.jobs(ring)) for ring in range(8)}
    return [next(by_ring[record["ring"]]) for record in result.vgpu.of("packets")]


class Markers(harness.Case):
    def script(self, gpu: Gpu, words: str, **options: Unpack[Options]) -> Result:
        options["vgpu"] = {"log_packets": 1}
        return self.run_on(gpu, [harness.program("vkscript"), *words.split()], **options)
