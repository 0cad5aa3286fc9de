# SPDX-License-Identifier: MIT
"""A program calls exit() in a signal handler, where its thread may hold any lock."""

from typing import Unpack

from drivers import sanitizer_runtimes
from harness import Options, Process, Result, radv
from trace_case import DISPATCH, TraceCase, names, script
from vgpu_log import PEAK

# The driver adds exit handlers of its own with its first pipeline.
START = "begin=simultaneous compute dispatch end exit_on_interrupt submit present*3"
MODES = {"sqtt": "submit0.rgp", "timing": "submit0.csv"}
GLIBC_SIGNALS = 0b11 << 31  # Signals 32 and 33, which it handles once there are threads.
GAVE_UP = "could not be finished"


class SignalExit(TraceCase):
    def start(self, words: str, mode: str = "sqtt", submit: str = "all") -> Process:
        # With these variables a present submits a copy, outside any vkQueueSubmit.
        env = {"MESA_VK_WSI_DEBUG": "sw,buffer", "RADV_DEBUG": "nodma"}
        command = script(f"{START} {words}")
        return self.launch(radv(), command, settings={"mode": mode, "submit": submit}, env=env)

    def assert_trace_saved(self, result: Result) -> None:
        """By the guardian, if the signal found the program with a lock that the layer needs."""
        by_guardian = GAVE_UP in result.stderr and "CUT OFF" in result.stderr
        self.assertEqual(names(result), ["submit0_cutoff.rgp" if by_guardian else "submit0.rgp"])
        log = result.vgpu
        self.assertEqual((log.pstates[-2:], log.vmids[-2:]), ([PEAK, 0], [True, False]))

    def test_between_calls_the_file_is_whole(self) -> None:
        for mode, name in MODES.items():
            with self.subTest(mode):
                result = self.start("interrupt=1 repeat sleep=1 done", mode).finish()
                self.assertEqual(names(result), [name])
                self.assertRegex(result.messages[-1], "^wrote ")

    def test_at_any_moment_of_any_call(self) -> None:
        calls = {
            "submit": "submit",
            "present": "present",
            "wait": "submit wait",
            "recording": f"cb=1 {DISPATCH}",
            "allocation": "allocate",
        }
        for name, words in calls.items():
            with self.subTest(name):
                result = self.start(f"interrupt=5 repeat {words} done").finish()
                self.assertNotIn("in the middle of a queue call", result.stderr)
                self.assert_trace_saved(result)

    def test_the_layer_handles_no_signal(self) -> None:
        def handled(**options: Unpack[Options]) -> int:
            command = script(f"{START} shell=grep~SigCgt~/proc/$PPID/status")
            result = self.run_on(radv(), command, **options)
            return int(result.stdout.split()[1], 16) & ~GLIBC_SIGNALS

        self.assertEqual(handled(settings={"submit": "all"}), handled(layer=False))

    def test_inside_malloc(self) -> None:
        if sanitizer_runtimes():
            self.skipTest("a sanitizer replaces malloc")
        # All at once, since two of them wait until the layer gives up on its worker thread.
        trace, timing = (self.start("interrupt_malloc", mode) for mode in MODES)
        finished = self.start("read interrupt_malloc", submit="0")
        finished.wait_until(lambda: "wrote" in finished.stderr)

        self.assertEqual(names(finished.finish()), ["submit0.rgp"])
        self.assert_trace_saved(trace.finish())
        self.assertEqual(names(timing.finish()), ["submit0.csv"])
