# SPDX-License-Identifier: MIT
"""`info` on streams from real hardware, and on files that are wrong."""

import csv
import io
import json
import os
import pty
import subprocess
import unittest
from pathlib import Path
from typing import Any

import harness
from harness import TOOL, radv

TRACES = Path(os.environ.get("SQTT_TEST_TRACES", ""))
needs_traces = unittest.skipUnless(
    "SQTT_TEST_TRACES" in os.environ, "set SQTT_TEST_TRACES to the folder of hardware streams"
)

FIGURES = (
    "bytes gfxip wave_starts wave_ends first_start last_end wave_cycles start_pc traced_waves "
    "insts insts_per_wave inst_categories reg_writes events userdata"
).split()
GFX11_HEADER = (0x11 | 3 << 7).to_bytes(8, "little")


def info(path: Path, *options: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([TOOL, "info", *options, path], capture_output=True, text=True)


def info_json(path: Path) -> Any:
    result = info(path, "--format", "json")
    result.check_returncode()
    return json.loads(result.stdout)


class WithFiles(harness.Case):
    def file_of(self, data: bytes) -> Path:
        path = self.temporary_folder() / "capture.sqtt"
        path.write_bytes(data)
        return path


@needs_traces
class Hardware(WithFiles):
    def test_every_stream_gives_the_reference_figures(self) -> None:
        with open(TRACES / "expected.tsv", encoding="ascii") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            with self.subTest(row["file"]):
                result = info_json(TRACES / row["file"])
                (engine,) = result["engines"]
                found = {key: "-" if engine[key] is None else str(engine[key]) for key in FIGURES}
                self.assertEqual(found, {key: row[key] for key in FIGURES})
                # Each holds one dispatch, which must get all of its waves.
                self.assertEqual(result["defects"], [])
                low, high = row["userdata"].split(",")[1:3]
                pipeline = {"hash": f"0x{high}{low}", "events": 1, "name": None}
                self.assertEqual(result["pipelines"], [pipeline])

    def test_text_and_csv_give_the_same_figures(self) -> None:
        path = TRACES / "gfx1100/gemm32.se0.sqtt"
        (row,) = csv.DictReader(io.StringIO(info(path, "--format", "csv").stdout))
        self.assertEqual((row["wave_cycles"], row["insts_per_wave"]), ("662921", "59x5"))
        self.assertRegex(info(path).stdout, r"(?s)Generation: +GFX11.*662921")

    def test_gfx9_is_recognised_without_its_software_header(self) -> None:
        stream = (TRACES / "gfx950/gemm64.se0.sqtt").read_bytes()[8:]
        result = info_json(self.file_of(stream))
        self.assertEqual(result["engines"][0]["insts"], 2748)
        self.assertIn("assume CU 0", result["defects"][0])

    def test_a_full_buffer_is_truncation_and_a_cut_file_is_an_error(self) -> None:
        stream = (TRACES / "gfx1200/gemm_large.se0.sqtt").read_bytes()
        result = info_json(self.file_of(stream[:64000]))
        self.assertTrue(result["truncated"])
        self.assertIn("--buffer-size", result["defects"][0])

        cut = info(self.file_of(stream[:64001]))
        self.assertEqual(cut.returncode, 1)
        self.assertIn("offset 64001: the file is cut short", cut.stderr)
        self.assertIn("its first 64000 bytes", cut.stderr)


class Containers(WithFiles):
    def capture(self, chip: str) -> Path:
        script = "begin compute dispatch*3 end submit wait".split()
        command = [harness.program("vkscript"), *script]
        (path,) = self.run_on(radv(25, chip), command, settings={"submit": "all"}).files("*.rgp")
        return path

    def test_gfx8_is_described_without_token_figures(self) -> None:
        result = info_json(self.capture("polaris10"))
        self.assertEqual((result["generation"], result["event_count"]), ("GFX8", None))
        self.assertEqual([engine["wave_starts"] for engine in result["engines"]], [None] * 4)
        self.assertTrue(all(engine["bytes"] > 0 for engine in result["engines"]))
        self.assertIn("GFX8 tokens are not decoded", result["defects"][0])

    def test_a_cut_file_is_described_as_far_as_it_goes(self) -> None:
        path = self.capture("navi21")
        whole = info_json(path)
        self.assertEqual([engine["engine"] for engine in whole["engines"]], [0, 2, 3])
        self.assertEqual(whole["pipelines"][0]["events"], 3)

        cut = info(self.file_of(path.read_bytes()[:-500]), "--format", "json")
        self.assertEqual(cut.returncode, 1)
        self.assertRegex(cut.stderr, r"offset \d+: ")
        self.assertEqual(json.loads(cut.stdout)["event_count"], 3)


class BadInput(WithFiles):
    def assert_refused(self, path: Path, cause: str) -> None:
        result = info(path)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, f"^sqtt-capture: {path}: .*{cause}")

    def test_each_fault_is_named_with_its_offset(self) -> None:
        for data, cause in [
            (b"", "offset 0: the file is empty"),
            (bytes(4096), "offset 0: neither an .rgp file nor an SQTT stream"),
            (b"\x89PNG\r\n\x1a\n" + bytes(56), "offset 0: neither"),
            (b"\x03\xe9" * 200, "offset 0: neither"),
            (b"PK\3\4" + bytes(56), "offset 0: a ZIP archive.* as CSV"),
            (b"\x1f\x8b\x08" + bytes(56), "offset 0: compressed"),
            (b"AMD_RDF " + bytes(56), "RDF"),
            (b"B00P" + bytes(6), "offset"),
            (b"\x91\x02" + bytes(30), "after GFX12"),
            (GFX11_HEADER + bytes(5), "offset 13: the file is cut short"),
            (GFX11_HEADER + bytes(9) + b"\x41" + bytes(14), "offset 17: the stream is corrupt"),
        ]:
            with self.subTest(cause):
                self.assert_refused(self.file_of(data), cause)

    def test_a_stream_without_a_zero_byte_is_not_text(self) -> None:
        stream = GFX11_HEADER[:2] + b"\x18" * 254
        self.assertEqual(info_json(self.file_of(stream))["generation"], "GFX11")

    def test_what_is_no_file_is_named(self) -> None:
        folder = self.temporary_folder()
        self.assert_refused(folder / "missing.rgp", "No such file")
        self.assert_refused(folder, "folder|directory")


class Progress(WithFiles):
    def test_it_is_shown_on_a_terminal_and_wiped(self) -> None:
        # A sparse file of padding, too long to decode before the first update.
        path = self.file_of(GFX11_HEADER)
        os.truncate(path, 1 << 28)
        terminal, side = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, side)
        subprocess.run([TOOL, "info", path], stdout=subprocess.DEVNULL, stderr=side, check=True)
        os.write(side, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(terminal, 4096)
        self.assertRegex(shown, rb"\rsqtt-capture: decoding 256 MiB: +\d+%\r +\rend$")
