#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Prints a page, with its styles and scripts pulled in, as the contents of a C array."""

import re
import sys
from pathlib import Path

page = Path(sys.argv[1])


def inline(match: re.Match[str]) -> str:
    tag, name = ("style", match[1]) if match[1] else ("script", match[2])
    return f"<{tag}>\n{(page.parent / name).read_text(encoding='utf-8')}</{tag}>"


links = r'<link rel="stylesheet" href="(.*?)">|<script src="(.*?)"></script>'
for line in re.sub(links, inline, page.read_text(encoding="utf-8")).encode().splitlines(True):
    print("".join(f"{byte}," for byte in line))
