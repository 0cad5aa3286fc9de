# SPDX-License-Identifier: MIT
"""Each instruction's figures on streams from real GPUs, against those of AMD's decoder."""

import csv
import os
import unittest
from pathlib import Path
from typing import Any

import reading

TRACES = Path(os.environ.get("SQTT_TEST_TRACES", ""))
FIGURES = {
    "hits": "hits",
    "latency": "latency_cycles",
    "stall": "stall_cycles",
    "idle": "idle_cycles",
}


def read_table(path: Path) -> list[dict[str, str]]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def streams() -> dict[str, dict[str, str]]:
    table = read_table(TRACES / "code_objects.tsv")
    return {row["file"]: row for row in table if row["hotspots"] != "-"}


@unittest.skipUnless("SQTT_TEST_TRACES" in os.environ, "SQTT_TEST_TRACES is not set")
class Hardware(reading.Case):
    def listing(self, stream: dict[str, str], code: Path, address: int) -> Any:
        return self.json(
            "report", TRACES / stream["file"], "--by", "listing", "--code", f"{code}@{address:#x}"
        )

    def test_every_row_equals_amd_s(self) -> None:
        self.assertGreaterEqual(len(streams()), 18)
        for name, stream in streams().items():
            with self.subTest(name):
                address = int(stream["load_addr"], 16)
                report = self.listing(stream, TRACES / stream["elf"], address)
                self.assertEqual(report["unmatched_waves"] + report["ambiguous_waves"], 0)
                # AMD's cycles on GFX9 depend on a phase that it estimates over the whole stream.
                keys = ["hits"] if stream["target"] == "gfx950" else list(FIGURES)
                self.assertEqual(
                    [
                        [int(row["address"], 16) - address, row["size"]]
                        + [row[FIGURES[key]] for key in keys]
                        for row in report["instructions"]
                    ],
                    [
                        [int(row["offset"], 16), int(row["size"])] + [int(row[key]) for key in keys]
                        for row in read_table(TRACES / stream["hotspots"])
                    ],
                )

    def test_bare_code_gives_the_same_as_its_elf_file(self) -> None:
        stream = streams()["gfx1100/gemm64.se0.sqtt"]
        elf, address = TRACES / stream["elf"], int(stream["load_addr"], 16)
        bare = self.folder / "kernel@1.bin"
        start = int(stream["text_offset"], 16)
        bare.write_bytes(elf.read_bytes()[start:][: int(stream["text_size"])])
        self.assertEqual(
            self.listing(stream, bare, address + int(stream["text_addr"], 16)),
            self.listing(stream, elf, address),
        )

    def test_no_wave_is_forced_onto_another_kernel(self) -> None:
        chosen = [row for row in streams().values() if row["target"] in ("gfx1100", "gfx950")]
        for stream in chosen:
            start = int(stream["load_addr"], 16) + int(stream["text_addr"], 16)
            for other in chosen:
                if other is stream or other["target"] != stream["target"]:
                    continue
                with self.subTest(stream=stream["file"], code=other["elf"]):
                    address = start - int(other["text_addr"], 16)
                    report = self.listing(stream, TRACES / other["elf"], address)
                    self.assertEqual((report["matched_waves"], report["instructions"]), (0, []))
                    self.assertGreater(report["unmatched_waves"], 0)
