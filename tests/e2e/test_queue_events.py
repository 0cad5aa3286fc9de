# SPDX-License-Identifier: MIT
"""The queue events and the clock calibration of a capture."""

from typing import Unpack

from harness import RELEASES, Gpu, Options, radv
from rgp_file import QueueEvent, QueueEventType, RgpFile
from trace_case import TraceCase, script

SUBMIT, PRESENT = QueueEventType.SUBMIT, QueueEventType.PRESENT
SIGNAL, WAIT = QueueEventType.SIGNAL, QueueEventType.WAIT
UNIVERSAL, COMPUTE = 1, 2

RECORD = "cb=0 begin compute dispatch end cb=1 begin compute dispatch=64 end"


def outline(file: RgpFile) -> list[tuple[QueueEventType, int, int]]:
    queues = file.queues
    return [
        (QueueEventType(event.type), queues[event.queue].queue_type, event.index_in_submit)
        for event in file.queue_events
    ]


def submits(file: RgpFile) -> list[QueueEvent]:
    return [event for event in file.queue_events if event.type == SUBMIT]


class QueueEvents(TraceCase):
    def capture(self, gpu: Gpu, words: str, **options: Unpack[Options]) -> RgpFile:
        (path,) = self.run_script(gpu, words, **options).files("*.rgp")
        file = RgpFile(path)
        self.assert_times_agree(file)
        return file

    def assert_times_agree(self, file: RgpFile) -> None:
        """By the calibration, nothing runs before its call; on a queue, nothing runs backwards."""
        ((cpu_origin, gpu_origin),) = file.clock_samples
        ticks_per_ns = file.asic["timestamp_frequency"] / 1e9
        calls = [event.cpu_time for event in file.queue_events]
        self.assertEqual(calls, sorted(calls))
        reached: dict[int, int] = {}
        for event in file.queue_events:
            if event.type in (SUBMIT, PRESENT):
                called = gpu_origin + (event.cpu_time - cpu_origin) * ticks_per_ns
                self.assertGreaterEqual(event.gpu_start, reached.get(event.queue, gpu_origin))
                # A busy machine can delay the sample of either clock.
                self.assertGreater(event.gpu_start, called - 0.5e9 * ticks_per_ns)
                self.assertLess(event.gpu_start, called + 60e9 * ticks_per_ns)
            if event.type == SUBMIT:
                self.assertGreaterEqual(event.gpu_end, event.gpu_start)
                reached[event.queue] = event.gpu_end

    def test_they_are_those_of_radvs_capture(self) -> None:
        words = (
            f"present {RECORD} signal=1 submit2=0,1 wait"
            " queue=compute cb=2 begin compute dispatch end await=1 signal=2 submit wait"
            " queue=graphics present present"
        )
        for release in (25, 26):  # RADV 22 writes no queue events.
            gpu = radv(release, "navi21")
            ours = self.capture(gpu, words, settings={"frame": 1})
            result = self.run_on(gpu, script(words), layer=False, radv_capture=1)
            theirs = RgpFile(result.radv_files[0])
            self.assertEqual(outline(ours), outline(theirs))
            self.assertIn((SUBMIT, COMPUTE, 0), outline(ours))
            self.assertEqual([e.frame for e in submits(ours)], [e.frame for e in submits(theirs)])

    def test_each_command_buffer_has_its_own_times_and_id(self) -> None:
        words = f"{RECORD} signal=1 submit=0,1 wait await=1 submit=1 wait"
        for release in RELEASES:
            file = self.capture(radv(release, "navi21"), words, settings={"submit": "all"})
            kinds = [kind for kind, _, _ in outline(file)]
            self.assertEqual(kinds, [SUBMIT, SUBMIT, SIGNAL, WAIT, SUBMIT])
            small, large, again = submits(file)
            self.assertGreater(large.gpu_end - large.gpu_start, small.gpu_end - small.gpu_start)
            self.assertTrue(small.handle != large.handle == again.handle)
            self.assertEqual(len({event.command_buffer_id for event in submits(file)}), 3)

    def test_work_that_the_driver_submits_later_from_its_own_thread(self) -> None:
        words = (
            f"{RECORD} queue=compute,1 cb=2 begin compute dispatch end await=1 submit"
            " queue=graphics submit=0 wait signal=1 submit=1 wait queue=compute,1 wait"
        )
        file = self.capture(radv(25, "navi21"), words, settings={"submit": "all"})
        waiting, _, signalling = submits(file)
        self.assertEqual(file.queues[waiting.queue].queue_type, COMPUTE)
        self.assertEqual(file.queues[signalling.queue].queue_type, UNIVERSAL)
        self.assertGreaterEqual(waiting.gpu_start, signalling.gpu_end)

    def test_unprobed_work_is_timed_and_an_empty_buffer_takes_nobodys_times(self) -> None:
        words = f"{RECORD} cb=2 begin end repeat=10 submit=2 submit=1 wait present done"
        probed, unprobed = (
            submits(self.capture(radv(25, "navi21"), words, settings={"frame": 8, "probe": probe}))
            for probe in ("always", "armed")
        )
        lengths = [[event.gpu_end - event.gpu_start for event in run] for run in (probed, unprobed)]
        self.assertEqual([length > 0 for length in lengths[0][:2]], [False, True])
        self.assertGreater(lengths[1][0], 0)
        self.assertEqual(len(unprobed), len(probed) - 1)

    def test_a_present_that_blits_is_timed_at_its_blit(self) -> None:
        words = f"{RECORD} present submit wait present present"
        env = {"MESA_VK_WSI_DEBUG": "sw,buffer", "RADV_DEBUG": "nodma"}
        # The present is called before its frame has run, so only a blit can put it past the end.
        late = {"latency_us": 50_000}
        file = self.capture(radv(25, "navi21"), words, settings={"frame": 1}, env=env, vgpu=late)
        self.assertEqual([kind for kind, _, _ in outline(file)][-2:], [WAIT, PRESENT])
        self.assertEqual(len(submits(file)), 2)
        self.assertGreater(file.queue_events[-1].gpu_start, submits(file)[-1].gpu_end)

    def test_more_command_buffers_than_one_block_of_timestamps_holds(self) -> None:
        words = "repeat=4200 cb=i begin=once end done submit=all wait"
        file = self.capture(radv(25, "navi21"), words, settings={"submit": 0})
        self.assertEqual([event.index_in_submit for event in submits(file)], list(range(4200)))
