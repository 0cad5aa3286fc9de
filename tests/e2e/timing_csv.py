# SPDX-License-Identifier: MIT
"""Reads a timing capture, and checks what must hold for every one."""

import csv
from decimal import Decimal
from pathlib import Path

HEADINGS = (
    "draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,"
    "vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us,queue,submit,pipeline,label,method,gap"
).split(",")

Row = dict[str, str]


def is_cut_off(path: Path) -> bool:
    return path.read_bytes().endswith(b",cut off\n")


def read_rows(path: Path) -> list[Row]:
    """The rows of commands, and so not the one that ends a file which was cut off."""
    with open(path, newline="", encoding="utf-8") as file:
        headings, *lines = csv.reader(file, strict=True)
    assert headings == HEADINGS, headings
    rows = [dict(zip(HEADINGS, line, strict=True)) for line in lines]
    if is_cut_off(path):
        rows.pop()

    queue_ends: dict[str, int] = {}
    for row in rows:
        if row["gap"]:
            assert not any(row[name] for name in ("draw_start", "draw_end", "idle_us", "time_us"))
            continue
        start, end = int(row["draw_start"]), int(row["draw_end"])
        idle, time = (Decimal(row[name]) * 1000 for name in ("idle_us", "time_us"))
        previous_end = queue_ends.get(row["queue"], start)
        assert previous_end <= start <= end, row
        assert previous_end + idle + time == end, row
        queue_ends[row["queue"]] = end
    return rows


def columns(rows: list[Row], names: str) -> list[str]:
    """The named columns of each row, joined by bars."""
    return ["|".join(row[name] for name in names.split()) for row in rows]
