# SPDX-License-Identifier: MIT
"""Runs the named unittest modules, and reports each test to Meson in the TAP format."""

import sys
import unittest


class TapResult(unittest.TestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.before = len(self.errors), len(self.failures), len(self.skipped)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        failed = (len(self.errors), len(self.failures)) != self.before[:2]
        skips = [reason for _, reason in self.skipped[self.before[2] :]]
        directive = f" # SKIP {skips[0]}" if skips and not failed else ""
        print(f"{'not ok' if failed else 'ok'} {self.testsRun} {test.id()}{directive}", flush=True)


def main() -> int:
    result = TapResult()
    unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:]).run(result)
    print(f"1..{result.testsRun}")
    for test, traceback in result.errors + result.failures:
        print(f"{test}\n{traceback}", file=sys.stderr)
    return 0 if result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
