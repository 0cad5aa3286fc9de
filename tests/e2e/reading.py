# SPDX-License-Identifier: MIT
"""What the tests of report, export and diff share: timing files with known figures."""

import csv
import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import harness
from harness import TOOL
from timing_csv import HEADINGS

HOSTILE_LABELS = [
    "</script><img src=x onerror=alert(1)><!--",
    '=HYPERLINK("http://example.invalid","x")',
    "\x1b]0;title\x07\x1b[2J\x9b",
    'quote " comma , semicolon ;\nline',
    "%s%n \\ \u202e \u65e5\u672c",
]

Record = dict[str, Any]


class Work(NamedTuple):
    """One row. Times are microseconds; without `end` it was not measured."""

    start: float
    end: float | None
    label: str = ""
    pipeline: str = ""
    frame: int = 0
    queue: str = "graphics"
    renderpass: int = 0
    size: int = 0
    fs: str = "0x0"
    type: str = "draw"


class Case(harness.Case):
    def setUp(self) -> None:
        self.folder = self.temporary_folder()

    def timing_file(self, name: str, rows: Iterable[Work], method: str = "submitted") -> Path:
        path = self.folder / name
        with open(path, "w", newline="", encoding="utf-8", errors="surrogateescape") as file:
            writer = csv.DictWriter(file, HEADINGS, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            for work in rows:
                row = work._asdict() | {"count": work.size, "event_count": 1, "method": method}
                if work.end is None:
                    row["gap"] = "not probed"
                else:
                    row["draw_start"] = round(work.start * 1000)
                    row["draw_end"] = round(work.end * 1000)
                    row["time_us"] = f"{work.end - work.start:.3f}"
                writer.writerow(row)
        return path

    def context_file(
        self, capture: Path, records: Iterable[Record], outcome: str | None = "complete"
    ) -> None:
        first = {"type": "capture", "format": "sqtt-capture context", "version": 1}
        lines = [first | {"program": "game", "device": "A GPU", "pid": 100}, *records]
        lines += [{"type": "end", "outcome": outcome}] if outcome else []
        capture.with_suffix(".jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))

    def tool(self, *words: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        """Output that is not UTF-8 fails the test."""
        command = [str(word) for word in (TOOL, *words)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=self.folder)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertNotIn("Sanitizer", result.stderr)
        return result

    def json(self, *words: object, status: int = 0) -> Any:
        return json.loads(self.tool(*words, "--format", "json", status=status).stdout)

    def fails(self, *words: object, saying: str, status: int = 1) -> None:
        self.assertRegex(self.tool(*words, status=status).stderr, f"sqtt-capture: .*{saying}")


def pick(rows: Iterable[dict[str, Any]], keys: str) -> list[tuple[Any, ...]]:
    return [tuple(row[key] for key in keys.split()) for row in rows]
