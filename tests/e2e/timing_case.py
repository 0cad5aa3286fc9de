# SPDX-License-Identifier: MIT
"""What the tests of timing mode share."""

import shlex

import harness
from harness import LAVAPIPE, Gpu, radv
from timing_csv import Row, columns, read_rows

NAVI21 = radv(25, "navi21")


def vkscript(script: str) -> harness.Command:
    return [harness.program("vkscript"), *shlex.split(script)]


class TimingCase(harness.Case):
    result: harness.Result

    def capture(
        self,
        program: str | harness.Command,
        gpu: Gpu = LAVAPIPE,
        validation: bool = True,
        **settings: object,
    ) -> list[Row]:
        """The rows of the one file; the whole run, unless `settings` name a trigger."""
        if not settings.keys() & {"frame", "submit", "slow_frame"}:
            settings["submit"] = "all"
        self.result = self.run_on(
            gpu,
            vkscript(program) if isinstance(program, str) else program,
            settings={"mode": "timing"} | settings,
            validation=validation,
        )
        return self.only_file(self.result)

    def only_file(self, result: harness.Result) -> list[Row]:
        self.assertEqual([path.suffix for path in result.files()], [".csv"], result.stderr)
        return read_rows(result.files()[0])

    def assert_distinct_times(self, rows: list[Row]) -> None:
        """A stale or borrowed timestamp would be cut to no time at all."""
        self.assertEqual(set(columns(rows, "gap")), {""})
        self.assertNotIn("0.000", columns(rows, "time_us"))
