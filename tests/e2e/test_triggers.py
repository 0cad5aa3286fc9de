# SPDX-License-Identifier: MIT
"""Every trigger takes the work that it names, in both modes."""

import functools
from collections.abc import Callable, Mapping

import harness
from captures import MODES, VKSCRIPT, captured, record, results, submits
from harness import Gpu, Result, radv
from trace_case import names

BEGIN = "capture-marker,begin_capture"
END = "capture-marker,end_capture"
# Past the first recordings of a device, which are always probed.
WARM_UP = ["repeat=20", "begin=once", "end", "done"]


def frames(numbers: range) -> list[str]:
    """Each is one submit that ends its frame, so that no trigger has to wait for a present."""
    return [word for n in numbers for word in [*record(n), "boundary", "submit", "wait"]]


def in_both_modes(test: Callable[["Triggers", Gpu], None]) -> Callable[["Triggers"], None]:
    @functools.wraps(test)
    def run(self: "Triggers") -> None:
        for gpu in MODES:
            with self.subTest(str(gpu)):
                test(self, gpu)

    return run


class Triggers(harness.Case):
    def script(self, gpu: Gpu, words: list[str], settings: Mapping[str, object]) -> Result:
        result = self.run_on(gpu, [VKSCRIPT, *WARM_UP, *words], settings=settings)
        for path in result.files():
            self.assertRegex(path.name, rf"^vkscript_\d+_(frame|submit)\d+(\.\d+)?{MODES[gpu]}$")
        return result

    @in_both_modes
    def test_frame_lists(self, gpu: Gpu) -> None:
        result = self.script(gpu, submits(range(12), "present"), {"frame": "0, 7-8,9"})
        self.assertEqual(captured(result), {"frame0": [0], "frame7": [7, 8], "frame9": [9]})
        self.assertIn("(frames 7-8", results(result)[1])

    @in_both_modes
    def test_submit_lists_and_count(self, gpu: Gpu) -> None:
        result = self.script(gpu, submits(range(9)), {"submit": "0,5", "count": 2})
        self.assertEqual(captured(result), {"submit0": [0, 1], "submit5": [5, 6]})

    @in_both_modes
    def test_the_whole_run_on_a_compute_queue(self, gpu: Gpu) -> None:
        queue = ["queue=compute"] if gpu.release else []
        result = self.script(gpu, queue + submits(range(3)), {"submit": "ALL"})
        self.assertEqual(captured(result), {"submit0": [0, 1, 2]})

    @in_both_modes
    def test_frames_without_a_swapchain(self, gpu: Gpu) -> None:
        vr = "insert=vr-marker,frame_end,type,application"
        sources: dict[str, Callable[[int], list[str]]] = {
            "AmdFrame": lambda n: submits(
                range(n, n + 1), "qinsert=AmdFrameEnd", "qinsert=AmdFrameBegin"
            ),
            "frame_boundary": lambda n: [*record(n), "boundary", "submit2", "wait"],
            "VR": lambda n: [*record(n, after=vr), "submit", "wait"],
            "--frame-label": lambda n: ["qlabel=Token", *submits(range(n, n + 1))],
        }
        for source, frame in sources.items():
            settings = {"frame": 6} | ({"frame_label": "token"} if "-" in source else {})
            result = self.script(gpu, [word for n in range(8) for word in frame(n)], settings)
            self.assertEqual(captured(result), {"frame6": [6]}, source)
            self.assertRegex(results(result)[0], f"frames counted by .*{source}")

    @in_both_modes
    def test_one_frame_source_counts(self, gpu: Gpu) -> None:
        words = submits(range(4), "qinsert=AmdFrameEnd", "present")
        for source in "auto", "present":
            result = self.script(gpu, words, {"frame": 2, "frame_source": source})
            self.assertEqual(captured(result), {"frame2": [2]})

    @in_both_modes
    def test_two_windows_make_one_frame_and_either_may_stop(self, gpu: Gpu) -> None:
        words = submits(range(4), "present=0", "present=1") + submits(range(4, 7), "present=1")
        result = self.script(gpu, words, {"frame": "2,5"})
        self.assertEqual(captured(result), {"frame2": [2], "frame5": [5]})

    @in_both_modes
    def test_capture_labels_on_a_queue_and_in_command_buffers(self, gpu: Gpu) -> None:
        words = [*submits(range(2)), *record(2, before=f"insert={BEGIN}"), "submit", "wait"]
        words += [*record(3, after=f"insert={END}"), "submit", "wait", *submits(range(4, 5))]
        words += [f"qinsert={BEGIN}", *submits(range(5, 7)), f"qinsert={END}"]
        result = self.script(gpu, words + submits(range(7, 8)), {})
        self.assertEqual(captured(result), {"submit2": [2, 3], "submit5": [5, 6]})

    def touched(self, gpu: Gpu, words: list[str], **settings: object) -> Result:
        """The file is there before the first submit, so the capture's place is certain."""
        trigger = self.temporary_folder() / "go"
        trigger.write_bytes(b"1\r\n")
        result = self.script(gpu, words, {"trigger_file": trigger, **settings})
        self.assertFalse(trigger.exists())
        return result

    @in_both_modes
    def test_the_trigger_file_with_and_without_frames(self, gpu: Gpu) -> None:
        result = self.touched(gpu, frames(range(6)), count=2)
        self.assertEqual(captured(result), {"frame2": [2, 3]})
        result = self.touched(gpu, submits(range(6)), count=2)
        self.assertEqual(captured(result), {"submit1": [1, 2]})

    @in_both_modes
    def test_a_live_trigger_passes_over_submits_without_work(self, gpu: Gpu) -> None:
        result = self.touched(gpu, ["submit=none*2", *submits(range(2))])
        self.assertEqual(captured(result), {"submit2": [0]})

    @in_both_modes
    def test_a_trigger_that_came_too_late_says_so(self, gpu: Gpu) -> None:
        for ending in "wait", "exit":
            (text,) = results(self.touched(gpu, [*frames(range(2)), ending]))
            self.assertIn("a trigger fired, but vkscript ended", text)

    @in_both_modes
    def test_a_delay(self, gpu: Gpu) -> None:
        result = self.script(gpu, ["sleep=200", *frames(range(5))], {"delay": "0.2s"})
        self.assertEqual(captured(result), {"frame2": [2]})
        result = self.script(gpu, frames(range(5)), {"delay": "10min"})
        self.assertEqual(captured(result), {})
        self.assertRegex(results(result)[0], r"no trigger fired.*; --delay is longer than the run")

    def test_a_slow_frame_gives_a_later_trace_if_one_is_asked_for(self) -> None:
        words = [*submits(range(3), "present"), "sleep=2100", *submits(range(3, 9), "present")]
        result = self.script(radv(25, "navi21"), words, {"slow_frame": "2s", "mode": "sqtt"})
        self.assertEqual(captured(result), {"frame5": [5]})
        self.assertRegex(results(result)[0], "frame 3 took .* a later one")

    @in_both_modes
    def test_which_recordings_are_probed_long_before_a_capture(self, gpu: Gpu) -> None:
        def reusable(number: int) -> list[str]:
            return [f"cb={number}", "begin", *record(number)[1:]]

        # 1 is recorded once; 2 in every frame, until it too is left alone.
        frame = ["boundary", "submit=1,2", "wait"]
        words = [*reusable(1), "repeat=4", *reusable(2), *frame, "done", "repeat=8", *frame, "done"]
        for probe, work in ("auto", [1]), ("always", [1, 2]), ("armed", []):
            result = self.script(gpu, words, {"frame": 10, "probe": probe})
            self.assertEqual(captured(result), {"frame10": work}, probe)
            self.assertEqual("--probe always" in results(result)[0], probe != "always")

    @in_both_modes
    def test_a_run_without_a_capture_says_what_would_have_worked(self, gpu: Gpu) -> None:
        (text,) = results(self.script(gpu, submits(range(4), "present"), {"frame": 100}))
        self.assertRegex(text, "no trigger fired.* 4 frames and 8 submits; --frame 2 .* up to 3")
        (text,) = results(self.script(gpu, [*submits(range(3)), "exit"], {"frame": 1}))
        self.assertRegex(text, "0 frames and 3 submits; --submit all")
        settings = {"frame": 1, "frame_label": "misspelt"}
        (text,) = results(self.script(gpu, submits(range(3), "present"), settings))
        self.assertRegex(text, '0 frames.* no label "misspelt"')
        self.assertNotIn("can give it frames", text)

    @in_both_modes
    def test_listed_work_that_never_came_is_named(self, gpu: Gpu) -> None:
        result = self.script(gpu, frames(range(4)), {"frame": "1,4-5,9", "submit": "3,70"})
        self.assertEqual(captured(result), {"frame1": [1], "submit3": [3]})
        self.assertRegex(results(result)[2], "frame 4 never came.* 4 frames")
        self.assertRegex(results(result)[3], "submit 70 never came.* 4 submits")

    def test_a_retry_that_the_exit_cuts_short_replaces_nothing(self) -> None:
        process = self.launch(
            radv(),
            [VKSCRIPT, *frames(range(2)), "read", *frames(range(2, 4)), "submit=none"],
            settings={"frame": 1, "buffer_size": "48K"},
            vgpu={"work_bytes": "60K"},
        )
        process.wait_until(lambda: "trying again" in process.stderr)
        self.assertEqual(names(process.finish()), ["frame1_truncated.rgp", "frame4.rgp"])

    @in_both_modes
    def test_an_exit_inside_a_capture_leaves_a_whole_file(self, gpu: Gpu) -> None:
        for ending in "wait", "exit":
            result = self.script(gpu, [*submits(range(3)), ending], {"submit": "1-9"})
            self.assertEqual(captured(result), {"submit1": [1, 2]})
            self.assertRegex(results(result)[0], "submits 1-2.*program ended")
