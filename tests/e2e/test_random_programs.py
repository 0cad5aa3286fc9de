# SPDX-License-Identifier: MIT
"""A few of the random programs that soak.py runs by the thousand."""

import harness
import soak
from random_program import generate

SEEDS = 1, 6, 9, 13, 20, 24  # Between them: both modes and drivers, threads and timeline waits.


class RandomPrograms(harness.Case):
    def test_the_layer_changes_nothing_and_writes_readable_files(self) -> None:
        modes_with_captures = set()
        for seed in SEEDS:
            with self.subTest(seed=seed):
                program = generate(seed)
                failure, captures = soak.compare(program, harness.TIMEOUT_SECONDS)
                self.assertIsNone(failure, soak.command_line(program))
                if captures:
                    modes_with_captures.add(program.settings["mode"])
        self.assertEqual(modes_with_captures, {"sqtt", "timing"})
