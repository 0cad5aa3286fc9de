# SPDX-License-Identifier: MIT
"""Prints how many tests in Meson's JUnit report passed, failed and were skipped."""

import sys
from xml.etree import ElementTree

passed = failed = skipped = 0
for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        failed += 1
    elif "skipped" in tags:
        skipped += 1
        print(f"   skipped: {case.get('name')}", file=sys.stderr)
    else:
        passed += 1
print(passed, failed, skipped)
