#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""How long the HTML report takes to write, and to open in headless Chromium.

    bench/page.py [EVENTS...]    default: 50000 500000

The capture has 1,000 draws a frame, in 10 labelled passes and with 200 pipelines. Opening lasts
from the request until the timeline has been drawn; the figure is the least of three.
"""

import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))
import reading
from browser import Browser


def draws(count: int) -> Iterator[reading.Work]:
    generator, now = random.Random(1), 0.0
    for i in range(count):
        start = now + generator.choice([0, 0, 0, generator.random()])
        now = start + generator.expovariate(0.1)
        label, pipeline = f"Frame > pass {i // 100 % 10}", f"p{generator.randrange(200)}"
        yield reading.Work(start, now, label, pipeline, i // 1000, renderpass=i // 100 + 1)


def main() -> None:
    files, browser = reading.Case(), Browser()
    files.setUp()
    print("  events  write s  page MB  open s")
    for count in map(int, sys.argv[1:] or ["50000", "500000"]):
        capture, page = files.timing_file("a.csv", draws(count)), files.folder / f"{count}.html"
        began = time.monotonic()
        files.tool("report", capture, "--html", page)
        writing, openings = time.monotonic() - began, []
        for _ in range(3):
            browser.open(page)
            openings.append(browser("performance.now()") / 1000)
        print(f"{count:8} {writing:8.2f} {page.stat().st_size / 1e6:8.1f} {min(openings):7.2f}")
    browser.close()
    files.doCleanups()


if __name__ == "__main__":
    main()
