# SPDX-License-Identifier: MIT
"""The work that was asked for is in a trace, or the message says what is missing."""

import json

from harness import RELEASES, radv
from trace_case import DISPATCH, TraceCase, names, traced_work

HELD = f"queue=graphics cb=0 {DISPATCH} await=1 submit"


class HeldBack(TraceCase):
    def test_beside_a_thread_that_waits_for_its_queue(self) -> None:
        for release in RELEASES:
            with self.subTest(release=release):
                words = (
                    f"{HELD} background=wait sleep=100 queue=compute cb=1 {DISPATCH} submit "
                    "sleep=100 hostsignal=1 rejoin wait"
                )
                result = self.run_script(
                    radv(release), words, settings={"submit": "0-1"}, vgpu={"log_work": 1}
                )
                self.assertEqual(sorted(traced_work(result)), [0, 1])
                self.assertIn("; 2 events", result.messages[0])
                self.assert_gpu_given_back(result, captures=1)

    def test_until_the_next_capture_signals_its_semaphore(self) -> None:
        words = (
            f"{HELD} queue=compute cb=1 {DISPATCH} submit wait sleep=100 hostsignal=1 "
            "queue=graphics wait"
        )
        result = self.run_script(radv(), words, settings={"submit": "0,1"}, vgpu={"log_work": 1})
        self.assertEqual(names(result), ["submit0.rgp", "submit1.rgp"])
        self.assertEqual(sorted(traced_work(result)), [0, 1])
        ends = [path.with_suffix(".jsonl").read_text().splitlines()[-1] for path in result.files()]
        outcomes = [json.loads(end)["outcome"] for end in ends]
        self.assertEqual(outcomes, ["work held back", "complete"])
        first, second = result.messages
        self.assertRegex(first, "0 events.*INCOMPLETE: the last work of 1 queue still waited")
        self.assertRegex(second, "2 events.*with work that the previous capture had waited for")

    def test_at_exit(self) -> None:
        for captured in "0", "all":
            with self.subTest(captured):
                words = f"{HELD} sleep=50 exit"
                result = self.run_script(radv(), words, settings={"submit": captured})
                self.assertRegex(result.messages[0], "held back on 1 queue at the exit.*missing")
                self.assert_gpu_given_back(result, captures=1)
