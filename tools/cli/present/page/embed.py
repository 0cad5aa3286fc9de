#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Prints a page, with its style sheet and modules pulled in, as the contents of a C array."""

import re
import sys
from pathlib import Path

page = Path(sys.argv[1])
included: set[str] = set()


def module(name: str) -> str:
    """The module after those that it imports. They share one scope, so names must not clash."""
    if name in included:
        return ""
    included.add(name)
    text = (page.parent / name).read_text(encoding="utf-8")
    text = re.sub(r"(?m)^export ", "", text)
    return re.sub(r'(?m)^import [^;]* from "\./(.*)";\n', lambda match: module(match[1]), text)


def inline(match: re.Match[str]) -> str:
    if match[1]:
        return f"<style>\n{(page.parent / match[1]).read_text(encoding='utf-8')}</style>"
    return f'<script type="module">\n{module(match[2])}</script>'


links = r'<link rel="stylesheet" href="(.*?)">|<script type="module" src="(.*?)"></script>'
for line in re.sub(links, inline, page.read_text(encoding="utf-8")).encode().splitlines(True):
    print("".join(f"{byte}," for byte in line))
