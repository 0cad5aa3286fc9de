# SPDX-License-Identifier: MIT
"""The layer frees what it allocates. Needs a build with AddressSanitizer.

Other tests turn the leak check off, since drivers leak. These count only the layer's allocations.
"""

import re
from collections.abc import Mapping

import harness
from harness import LAVAPIPE, Gpu, radv
from trace_case import script

WORDS = """repeat=2 device repeat=5
        cb=1 secondary=pass bind=i name=sky label=inner indexed endlabel end
        cb=0 begin label=frame pass=clear bind draw*300 multi=3 endpass barrier
        compute dispatch copyimage pass=secondaries execute=1 endpass endlabel end
        qlabel=outer submit qendlabel wait destroy
    done done done"""


class Leaks(harness.Case):
    def assert_no_leak(
        self, gpu: Gpu, mode: str, vgpu: Mapping[str, object] = {}, files: int = 4, says: str = ""
    ) -> None:
        """Each of the two devices takes two captures."""
        result = self.launch(
            gpu,
            script(WORDS),
            settings={"mode": mode, "submit": "1-2,4", "buffer_size": "1M"},
            vgpu=vgpu,
            env={"ASAN_OPTIONS": "detect_leaks=1:symbolize=0"},
        ).finish(status=None, clean=False)
        self.assertEqual(len(result.files()), files, result.stderr)
        if says:
            self.assertRegex(result.stderr, says)
        else:
            self.assertNotRegex(result.stderr, "no capture|INCOMPLETE|TRUNCATED")
        self.assertNotRegex(result.stderr, "ERROR: AddressSanitizer|encountered a fatal error")
        self.assertEqual(re.findall(r"#1 .*libVkLayer_sqtt_capture.*", result.stderr), [])

    def test_timing(self) -> None:
        self.assert_no_leak(LAVAPIPE, "timing")
        self.assert_no_leak(radv(), "timing")

    def test_thread_traces(self) -> None:
        self.assert_no_leak(radv(), "sqtt")

    def test_thread_traces_that_go_wrong(self) -> None:
        faults: list[tuple[dict[str, object], int, str]] = [
            ({"pad_bytes": "2M"}, 4, "TRUNCATED"),
            ({"pstate": "busy"}, 0, "no capture: cannot hold the GPU's clocks"),
            ({"fail_vmid": 1}, 0, "no capture: the kernel reserves no VMID"),
            ({"fail_submit": "traced"}, 4, "the kernel refused their copies"),
            ({"write_error": 1}, 0, "no capture: shader engine 0 could not write"),
        ]
        for fault, files, says in faults:
            with self.subTest(fault):
                self.assert_no_leak(radv(), "sqtt", fault, files, says)
