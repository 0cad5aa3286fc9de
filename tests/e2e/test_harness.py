# SPDX-License-Identifier: MIT
"""Each driver that the harness names is the one that loads."""

import harness
from harness import LAVAPIPE, RELEASES, radv


class Drivers(harness.Case):
    def summary(self, gpu: harness.Gpu) -> str:
        return self.run_on(gpu, ["vulkaninfo", "--summary"], layer=False).stdout

    def test_lavapipe(self) -> None:
        self.assertRegex(self.summary(LAVAPIPE), r"driverName += llvmpipe")

    def test_each_radv_release(self) -> None:
        for release in RELEASES:
            with self.subTest(release=release):
                summary = self.summary(radv(release, "vega10"))
                self.assertRegex(summary, rf"driverInfo += Mesa {release}\.")
                self.assertIn("RADV VEGA10", summary)
