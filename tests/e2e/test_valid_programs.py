# SPDX-License-Identifier: MIT
"""Programs that are unusual but valid run as they do without the layer."""

import os
import subprocess
from pathlib import Path

import harness
from harness import LAVAPIPE, TOOL, radv
from test_live import trigger
from timing_csv import columns, read_rows
from trace_case import script

STEP = "begin=once compute dispatch end submit wait"
RECORD = "begin=simultaneous compute dispatch end"
ALL_TIMED = {"mode": "timing", "submit": "all"}
NEWEST = radv(26)
FAKE_DRIVER = {
    "VK_ADD_LAYER_PATH": harness.BUILD / "tests/layers",
    "VK_INSTANCE_LAYERS": "VK_LAYER_TEST_fake_driver",
}


def only_file(result: harness.Result, names: str) -> list[str]:
    (path,) = result.files("*.csv")
    return columns(read_rows(path), names)


def has_row(result: harness.Result) -> bool:
    return any(",compute," in path.read_text() for path in result.files("*.csv"))


class Descriptors(harness.Case):
    """`open=80` reaches past the numbers that the layer takes."""

    def assert_untouched(self, result: harness.Result, count: int) -> None:
        self.assertEqual([path.stat().st_size for path in result.files("*.own")], [0] * count)

    def test_a_capture_and_its_log_go_on_after_the_program_has_closed_them(self) -> None:
        log = self.temporary_folder() / "log"
        process = self.launch(
            LAVAPIPE,
            script(f"{STEP} read closefrom open=80 {STEP} sleep=100 {STEP}"),
            settings=ALL_TIMED | {"log_file": log, "hotkey": "F9"},
        )
        process.wait_until(lambda: has_row(process))
        result = process.finish()
        self.assert_untouched(result, 80)
        self.assertEqual(only_file(result, "submit type"), [f"{i}|compute" for i in range(3)])
        self.assertIn('"complete"', result.files("*.jsonl")[0].read_text())
        self.assertRegex(log.read_text(), "wrote .*; 3 rows")

    def test_the_command_still_triggers_and_the_hotkey_says_that_it_is_off(self) -> None:
        words = f"{STEP} closefrom open=80 say=ready repeat {STEP} sleep=20 done"
        process = self.launch(LAVAPIPE, script(words), settings={"hotkey": "F9"})
        process.wait_until(lambda: "ready" in process.stdout)
        self.assertEqual(trigger(process.popen.pid, "--timeout=60s").returncode, 0)
        self.assertEqual(process.stderr.count("the hotkey is off: the program has closed"), 1)
        self.assert_untouched(process, 80)

    def test_the_standard_numbers_are_never_taken(self) -> None:
        folder = self.temporary_folder()
        process = self.launch(
            LAVAPIPE,
            script(f"{STEP} sleep=100000"),
            wrapper=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"],
            layer=True,
            settings=ALL_TIMED | {"log_file": folder / "log", "hotkey": "F9"},
        )
        process.wait_until(lambda: has_row(process))
        # They are held for a moment while a file is opened.
        process.wait_until(lambda: min(map(int, os.listdir(f"/proc/{process.popen.pid}/fd"))) > 2)

    def test_no_message_goes_to_a_file_that_has_taken_the_number_of_stderr(self) -> None:
        closing = ["sh", "-c", 'exec "$@" 2>&-', "sh"]
        cases: list[tuple[harness.Command, str]] = [
            (closing, "open"),
            ([], "closefrom=2 open"),
            ([*closing, TOOL, "run", "--"], "open"),
        ]
        for wrapper, words in cases:
            with self.subTest(wrapper=wrapper):
                program = script(f"{words} {STEP}")
                result = self.run_on(
                    LAVAPIPE, program, wrapper=wrapper, layer=True, settings=ALL_TIMED
                )
                self.assert_untouched(result, 1)
                self.assertEqual(only_file(result, "type"), ["compute"])


class Waits(harness.Case):
    def test_a_shared_queue_takes_submits_while_another_thread_waits(self) -> None:
        idle: dict[str, str] = {}
        for wait, settings in (("wait", idle), ("wait", ALL_TIMED), ("device", ALL_TIMED)):
            with self.subTest(wait=wait, settings=settings):
                words = f"{RECORD} await=1 submit background={wait} sleep=100 qinsert=a submit"
                program = script(f"--variant=shared {words} hostsignal=1 rejoin wait")
                result = self.run_on(NEWEST, program, settings=settings)
                if settings:
                    self.assertEqual(only_file(result, "submit gap"), ["0|", "1|"])

    def test_work_that_was_held_back_and_then_awaited_is_not_called_missing(self) -> None:
        words = f"{RECORD} await=1 submit submit hostsignal=1 wait exit"
        result = self.run_on(NEWEST, script(words), settings={"mode": "sqtt", "submit": "all"})
        self.assertIn("2 events", result.stderr)
        self.assertNotIn("missing", result.stderr)

    def start_blocked_submit(self, then: str, **settings: str) -> harness.Process:
        """One thread's submit stays in the driver until the program removes ../vkQueueSubmit."""
        words = (
            f"queue=compute {RECORD} shell=touch~../vkQueueSubmit background=submit "
            f"shell=until~test~-s~../vkQueueSubmit;do~sleep~0.01;done queue=graphics cb=1 {then}"
        )
        return self.launch(radv(), script(words), settings=settings, env=FAKE_DRIVER)

    def test_a_submit_that_blocks_holds_up_no_other_queue_for_good(self) -> None:
        release = "shell=rm~../vkQueueSubmit rejoin"
        idle = self.start_blocked_submit(f"{STEP} {STEP} {release}")
        captured = self.start_blocked_submit(f"{STEP} {STEP} {release} {STEP}", **ALL_TIMED)
        exiting = self.start_blocked_submit("exit", **ALL_TIMED)

        self.assertNotIn("in the driver", idle.finish().stderr)
        self.assertIn("INCOMPLETE: 2 submits went by", captured.finish().messages[-1])
        self.assertEqual(only_file(captured, "queue"), ["compute1.0", "graphics0.0"])
        self.assertIn('"missed submits"', captured.files("*.jsonl")[0].read_text())
        self.assertIn("exited in the middle of a queue call", exiting.finish().stderr)


class Devices(harness.Case):
    def test_one_without_queues_gets_no_objects_of_the_layer(self) -> None:
        words = "shell=touch~../vkAllocateMemory noqueues shell=rm~../vkAllocateMemory"
        result = self.run_on(NEWEST, script(words), settings=ALL_TIMED, env=FAKE_DRIVER)
        self.assertEqual(result.messages, [])

    def test_the_layers_threads_never_call_the_programs_allocator(self) -> None:
        words = f"--variant=allocator repeat=4 {STEP} sleep=30 done"
        for gpu, mode in ((radv(), "sqtt"), (radv(), "timing"), (LAVAPIPE, "timing")):
            with self.subTest(gpu=gpu, mode=mode):
                settings = {"mode": mode, "submit": "0,2", "buffer_size": "1M"}
                # Validation checks that each object is destroyed with the callbacks that made it.
                result = self.run_on(gpu, script(words), settings=settings, validation=True)
                self.assertEqual(len(result.files()), 2)

    def test_a_flagged_and_a_plain_queue_of_one_family_have_two_names(self) -> None:
        words = f"--variant=mixed queue=compute {STEP} queue=compute,1 {STEP}"
        result = self.run_on(NEWEST, script(words), settings=ALL_TIMED)
        self.assertEqual(only_file(result, "queue"), ["compute1.0", "compute1.1"])

    def test_isolation_survives_unknown_features_and_a_late_fallback(self) -> None:
        work = "begin=once rendering bind draw endrendering end submit wait"
        cases: list[tuple[str, str, dict[str, object]]] = [
            ("--variant=newer", "timing", {}),
            ("", "auto", {"revision": 96}),
        ]
        for variant, mode, vgpu in cases:
            with self.subTest(mode=mode):
                settings = {"mode": mode, "submit": "all", "timing": "isolated"}
                program = script(f"{variant} {work}")
                result = self.run_on(NEWEST, program, settings=settings, vgpu=vgpu)
                self.assertIn("draw|isolated", only_file(result, "type method"))

    def test_extensions_that_only_the_layer_enables_stay_hidden(self) -> None:
        marker = "function=vkCmdWriteBufferMarkerAMD"
        words = f"{marker} function=vkCmdSetRenderingAttachmentLocationsKHR"
        settings = {"timing": "isolated"}
        result = self.run_on(radv(), script(words), settings=settings)
        self.assertEqual(result.stdout.split()[1::2], ["missing"] * 2)
        result = self.run_on(radv(), script(f"--extension=VK_AMD_buffer_marker {marker}"))
        self.assertEqual(result.stdout.split()[1], "found")

    def test_frame_boundaries_are_offered_whole_and_stop_at_the_layer(self) -> None:
        """These validation layers are older than the extension, and object to its structures."""
        words = f"hasboundary {RECORD} boundary submit group boundary submit boundary submit2 wait"
        for settings, files in (({"process": "other"}, 0), ({"frame": "1"}, 1)):
            with self.subTest(settings):
                result = self.run_on(LAVAPIPE, script(words), settings=settings, validation=True)
                self.assertEqual(result.stdout, "listed 1, supported 1\n")
                self.assertEqual(len(result.files()), files)


class Labels(harness.Case):
    def test_one_that_holds_the_separator_differs_from_nested_ones(self) -> None:
        nestings = ["a~>~b", "a b", "a~\\>~b", "a~> b", "a >~b", "a->b"]
        words = ""
        for nesting in nestings:
            labels = nesting.split()
            words += "".join(f" label={text}" for text in labels) + " dispatch"
            words += " endlabel" * len(labels)
        program = script(f"begin=once compute {words} end submit wait")
        result = self.run_on(LAVAPIPE, program, settings=ALL_TIMED)
        paths = ["a \\> b", "a > b", "a \\\\> b", "a \\> > b", "a > \\> b", "a->b"]
        self.assertEqual(only_file(result, "label"), paths)

        trace = self.run_on(radv(), program, settings={"submit": "all", "buffer_size": "1M"})
        for path in result.files() + trace.files():
            report = [str(TOOL), "report", "--by", "label", str(path)]
            text = subprocess.run(report, capture_output=True, text=True, check=True).stdout
            self.assertIn("a \\> b", text)


class Strangers(harness.Case):
    NOBODY = 65534

    def test_their_trigger_file_in_a_shared_folder_is_ignored(self) -> None:
        if os.geteuid() != 0:
            self.skipTest("needs root, to give a file away")
        for mode, captures in ((0o1777, 0), (0o755, 1)):
            with self.subTest(mode=oct(mode)):
                path = self.temporary_folder() / "trigger"
                path.parent.chmod(mode)
                path.touch()
                os.chown(path, self.NOBODY, self.NOBODY)
                result = self.run_on(LAVAPIPE, script(STEP), settings={"trigger_file": path})
                self.assertEqual(len(result.files()), captures)
                self.assertEqual(path.exists(), not captures)
                self.assertEqual(result.stderr.count("another user made it"), 1 - captures)

    def test_a_program_in_another_network_namespace_is_reached_or_explained(self) -> None:
        if os.geteuid() != 0 or subprocess.run(["unshare", "-n", "true"], check=False).returncode:
            self.skipTest("needs root and network namespaces")
        # Without this capability a process cannot enter the namespace.
        weak = ["setpriv", "--bounding-set=-sys_admin"]
        process = self.launch(
            LAVAPIPE,
            script(f"{STEP} say=ready repeat {STEP} sleep=20 done"),
            wrapper=["unshare", "-n", *weak, TOOL, "run", "--"],
            env={"LD_PRELOAD": ""},
        )
        process.wait_until(lambda: "ready" in process.stdout)
        command = [*weak, str(TOOL), "trigger", str(process.popen.pid)]
        refused = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertIn("it runs in another network namespace", refused.stderr)
        result = trigger(process.popen.pid)
        self.assertEqual([Path(result.stdout.strip())], process.files())
