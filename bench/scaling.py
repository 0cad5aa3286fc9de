#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Whether time and memory grow faster than the input: each case at a tenth of its size and whole.

    bench/scaling.py [CASE...]

Each cell gives the figure at the full size, and how many times that at a tenth it is.
"""

import subprocess
from collections.abc import Callable
from pathlib import Path

from measure import Job, chosen, print_heading, print_row, run

# Importing `measure` has put the tests' harness on the path.
from harness import TOOL

Cost = tuple[float, float]  # CPU seconds, peak MiB
DRAW = "begin=once pass bind draw endpass end"

# Per case: its size, the setting that captures it, and the script for a size.
CASES: dict[str, tuple[int, Callable[[int], str], Callable[[int], str]]] = {
    "draws": (
        200_000,
        lambda n: "all",
        lambda n: f"begin=once pass bind repeat={n} push=i draw done endpass end submit",
    ),
    "command_buffers": (
        10_000,
        lambda n: "all",
        lambda n: f"repeat={n} cb=i {DRAW} done submit=all",
    ),
    "buffers": (100_000, lambda n: "all", lambda n: f"allocate*{n} {DRAW} submit"),
    "pipelines": (
        20_000,
        lambda n: "all",
        lambda n: f"begin=once repeat={n} compute=i dispatch done end submit",
    ),
    "label_depth": (
        1_000,
        lambda n: "all",
        lambda n: f"begin=once compute repeat={n // 2} label=a label=b dispatch done"
        f" endlabel*{n} end submit",
    ),
    "captures": (
        1_000,
        lambda n: ",".join(map(str, range(n))),
        lambda n: f"repeat={n} {DRAW} submit wait done",
    ),
    "submits": (20_000, lambda n: "all", lambda n: f"repeat={n} {DRAW} submit wait done"),
}


def cost_of_command(*words: str | Path) -> Cost:
    # GNU time, since a child's peak would otherwise count this process's.
    command: list[str | Path] = ["/usr/bin/time", "-f", "%U %S %M", TOOL, *words]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    user, system, peak = map(float, done.stderr.splitlines()[-1].split())
    return user + system, peak / 1024


def costs(case: str, size: int, mode: str) -> dict[str, Cost]:
    _, submits, script = CASES[case]
    wrapper: list[str | Path] = ["/usr/bin/time", "-o", "../cost", "-f", "%U %S %M"]
    if mode != "none":
        wrapper += [TOOL, "run", "--mode", mode, "--submit", submits(size), "--buffer-size", "128M"]
    # With a token for each instruction, the draws would overflow the trace buffer.
    job = Job(f"{script(size)} wait", {"layer": False, "vgpu": {"work_bytes": 64}})
    with run(job, *wrapper) as result:
        user, system, peak = map(float, (result.folder / "cost").read_text().split())
        found = {"run": (user + system, peak / 1024)}
        for path in result.files()[:1]:
            assert "truncated" not in path.name
            found["info"] = cost_of_command("info", path)
            found["report"] = cost_of_command("report", path)
            found["page"] = cost_of_command("report", path, "--html", result.folder / "page.html")
            found["export"] = cost_of_command("export", path, "--format", "json")
            found["diff"] = cost_of_command("diff", path, path)
    return found


def cell(small: Cost, large: Cost) -> str:
    # Times are counted in hundredths, so a small one gives no ratio.
    growth = f" ({large[0] / small[0]:.0f}x)" if small[0] >= 0.03 else ""
    return f"{large[0]:.2f} s{growth}, {large[1]:.0f} MiB ({large[1] / small[1]:.1f}x)"


if __name__ == "__main__":
    steps = ["run", "info", "report", "page", "export", "diff"]
    names = chosen(list(CASES))
    print_heading("Case", "Mode", *steps)
    for name in names:
        size = CASES[name][0]
        for mode in "none", "sqtt", "timing":
            small, large = costs(name, size // 10, mode), costs(name, size, mode)
            cells = [cell(small[step], large[step]) if step in large else "" for step in steps]
            print_row(f"{size:,} {name.replace('_', ' ')}", mode, *cells)
