# SPDX-License-Identifier: MIT
"""Triggers from outside a running program: the command, the file and the hotkey."""

from __future__ import annotations

import csv
import os
import resource
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from harness import LAVAPIPE, TIMEOUT_SECONDS, TOOL, radv

VKSCRIPT = harness.program("vkscript")
X11_FIRST_PORT = 6000
STEP = "begin=once compute dispatch=1 end submit wait"
HEADLESS: harness.Command = [VKSCRIPT, *f"{STEP} say=ready repeat {STEP} sleep=5 done".split()]
FRAME = f"{STEP} present wait"
FRAMES: harness.Command = [VKSCRIPT, *f"{FRAME} say=ready repeat {FRAME} sleep=5 done".split()]
PAUSED: harness.Command = [VKSCRIPT, *f"{STEP} say=ready read exit".split()]


def trigger(*words: object, inside: int | None = None) -> subprocess.CompletedProcess[str]:
    """Runs the command, if asked in the namespaces of another process."""
    entry = f"nsenter --target={inside} --user --net --preserve-credentials" if inside else ""
    return subprocess.run(
        [*entry.split(), str(TOOL), "trigger", *map(str, words)],
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def column(path: Path, name: str) -> list[str]:
    with path.open(newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


class Live(harness.Case):
    def ready(self, process: harness.Process, programs: int = 1) -> harness.Process:
        process.wait_until(lambda: process.stdout.count("ready") == programs)
        return process


class Command(Live):
    def test_it_prints_only_the_finished_files_path(self) -> None:
        for gpu, program, pattern in (
            (LAVAPIPE, HEADLESS, "*_submit*.csv"),
            (radv(), HEADLESS, "*_submit*.rgp"),
            (radv(), FRAMES, "*_frame*.rgp"),
        ):
            with self.subTest(gpu=gpu, pattern=pattern):
                process = self.ready(self.launch(gpu, program))
                results = [trigger(process.popen.pid) for _ in range(2)]
                self.assertEqual([(r.returncode, r.stderr) for r in results], [(0, "")] * 2)
                self.assertCountEqual(
                    [r.stdout for r in results], [f"{path}\n" for path in process.files(pattern)]
                )
                self.assertEqual(process.complaints, [])
                process.close()

    def test_it_finds_the_program_below_the_wrapper_and_takes_a_count(self) -> None:
        process = self.ready(self.launch(LAVAPIPE, HEADLESS, wrapper=[TOOL, "run"]))
        result = trigger(process.popen.pid, "--count", 3)
        self.assertEqual(len(set(column(Path(result.stdout.strip()), "submit"))), 3)
        process.popen.terminate()
        self.assertEqual(process.finish(status=-15).messages[-1], "1 file was written")
        self.assertEqual(process.stderr.count(result.stdout.strip()), 1)

    def test_it_reports_the_layers_failure(self) -> None:
        output = self.temporary_folder() / "output"
        output.mkdir()
        process = self.ready(self.launch(LAVAPIPE, HEADLESS, settings={"output": output}))
        output.rmdir()
        output.touch()
        result = trigger(process.popen.pid)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn(str(output), result.stderr)

    def test_a_file_that_could_not_be_finished_is_a_failure(self) -> None:
        process = self.ready(self.launch(LAVAPIPE, HEADLESS))
        resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, (4096, 4096))
        result = trigger(process.popen.pid, "--count", 100)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn(f"{process.files()[0]} is incomplete", result.stderr)

    def test_it_is_refused_while_the_whole_run_is_captured(self) -> None:
        process = self.ready(self.launch(LAVAPIPE, PAUSED, settings={"submit": "all"}))
        result = trigger(process.popen.pid, "--timeout=20s")
        self.assertIn("the whole run is being captured", result.stderr)

    def test_each_of_several_gets_a_whole_trace_after_overflows(self) -> None:
        program = [VKSCRIPT, *f"{STEP} say=ready repeat boundary {STEP} sleep=2 done".split()]
        process = self.launch(
            radv(), program, settings={"buffer_size": "48K"}, vgpu={"work_bytes": "80K"}
        )
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(trigger, [self.ready(process).popen.pid] * 3))
        self.assertCountEqual([r.stdout for r in results], [f"{p}\n" for p in process.files()])
        self.assertEqual(process.files("*truncated*"), [])

    def test_it_ends_with_its_time(self) -> None:
        pid = self.ready(self.launch(LAVAPIPE, PAUSED)).popen.pid
        self.assertIn("no capture was finished in time", trigger(pid, "--timeout=50ms").stderr)

    def test_it_ends_with_the_program(self) -> None:
        process = self.ready(self.launch(LAVAPIPE, PAUSED))
        pid = process.popen.pid
        descriptors = len(os.listdir(f"/proc/{pid}/fd"))
        with subprocess.Popen([TOOL, "trigger", str(pid)], stderr=subprocess.PIPE) as waiting:
            process.wait_until(lambda: len(os.listdir(f"/proc/{pid}/fd")) > descriptors)
            process.close()
            self.assertRegex(waiting.communicate()[1], b"the program (ended|no longer)")
        self.assertEqual(waiting.returncode, 1)

    def test_a_program_without_work_takes_no_requests(self) -> None:
        process = self.ready(self.launch(LAVAPIPE, [VKSCRIPT, "say=ready", "read"]))
        result = trigger(process.popen.pid, "--timeout=1ms")
        self.assertEqual(result.returncode, 1)
        self.assertIn("once it has submitted work", result.stderr)
        process.finish()
        self.assertIn("there is no process", trigger(process.popen.pid).stderr)

    def test_bad_arguments_are_usage_errors(self) -> None:
        own = os.getpid()
        for words in ("vkcube", "0", f"{own} {own}", f"{own} --count=0", f"{own} --timeout=soon"):
            self.assertEqual(trigger(*words.split()).returncode, 2, words)

    def test_without_a_pid_it_takes_the_only_candidate_or_lists_them(self) -> None:
        # A network namespace has its own socket names, so that no other test's program is found.
        if subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
            self.skipTest("needs user namespaces")
        script = 'for n in 1 2; do echo waiting; read -r _; "$@" & done; wait'
        wrapper = ["unshare", "-rn", "sh", "-c", script, "sh"]
        # With a sanitizer's runtime preloaded, unshare fails; vkscript links its own.
        env = {"LD_PRELOAD": ""}
        process = self.launch(LAVAPIPE, HEADLESS, wrapper=wrapper, layer=True, env=env)
        process.wait_until(lambda: "waiting" in process.stdout)
        assert process.popen.stdin
        results = []
        for programs in range(3):
            if programs:
                os.write(process.popen.stdin.fileno(), b"\n")
            results.append(trigger(inside=self.ready(process, programs).popen.pid))

        self.assertEqual([result.returncode for result in results], [1, 0, 1], results)
        self.assertIn("no process takes requests", results[0].stderr)
        self.assertEqual([results[1].stdout], [f"{path}\n" for path in process.files()])
        self.assertRegex(results[2].stderr, r"name one:\n(.*trigger \d+ +# vkscript\n){2}\Z")


class File(Live):
    def test_one_of_several_programs_takes_it(self) -> None:
        path = self.temporary_folder() / "trigger"
        processes = [
            self.ready(self.launch(LAVAPIPE, program, settings={"trigger_file": path}))
            for program in ([VKSCRIPT, "say=ready", "read"], HEADLESS, HEADLESS)
        ]

        def captures() -> int:
            return sum(len(process.files("*.csv")) for process in processes)

        for expected in (1, 2):
            path.touch()
            processes[1].wait_until(lambda: captures() >= expected)
            self.assertFalse(path.exists())
        # These come after anything that the file started.
        for process in processes[1:]:
            self.assertEqual(trigger(process.popen.pid).returncode, 0)
        self.assertEqual(captures(), 4)

    def test_an_idle_launcher_leaves_it_however_long_the_game_takes(self) -> None:
        path = self.temporary_folder() / "trigger"
        self.ready(self.launch(LAVAPIPE, PAUSED, settings={"trigger_file": path}))
        path.touch()
        time.sleep(1.5)
        self.assertTrue(path.exists())
        game = self.launch(LAVAPIPE, HEADLESS, settings={"trigger_file": path})
        game.wait_until(lambda: game.files("*.csv"))

    def test_one_that_cannot_be_removed_gives_one_message(self) -> None:
        work = [VKSCRIPT, *f"repeat=10 {STEP} sleep=10 done".split()]
        for path in (self.temporary_folder(), "/proc/version"):
            with self.subTest(path):
                result = self.run_on(LAVAPIPE, work, settings={"trigger_file": path})
                self.assertEqual(result.stderr.count("is ignored: it cannot be removed"), 1)
                self.assertEqual(result.files(), [])


class Hotkey(Live):
    def keys(self, *words: str) -> None:
        environment = os.environ | {"DISPLAY": harness.display()}
        subprocess.run(["xdotool", *words], env=environment, check=True)

    def test_each_press_takes_one_capture(self) -> None:
        process = self.ready(self.launch(LAVAPIPE, HEADLESS, settings={"hotkey": "shift+f9"}))
        self.addCleanup(self.keys, "keyup", "F9", "keyup", "Shift_R")
        self.keys("keydown", "Shift_R", "keydown", "F9")
        process.wait_until(lambda: process.files("*.csv"))

        # Holding the keys takes no second one, nor does F9 alone. The pauses only give the layer
        # the time to get that wrong.
        self.keys(*"sleep 0.2 keyup F9 keyup Shift_R sleep 0.1 keydown F9 sleep 0.1".split())
        trigger(process.popen.pid)
        self.assertEqual(len(process.files()), 2)

    def test_a_display_that_never_answers_does_not_hold_up_the_program(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as silent:
            display = f"127.0.0.1:{silent.getsockname()[1] - X11_FIRST_PORT}"
            result = self.run_on(
                LAVAPIPE,
                [VKSCRIPT, *STEP.split()],
                settings={"hotkey": "F9"},
                env={"DISPLAY": display, "NODEVICE_SELECT": "1"},
            )
        self.assertIn("the hotkey is off: the X11 display does not answer", result.stderr)

    def test_without_a_display_the_other_triggers_remain(self) -> None:
        process = self.launch(LAVAPIPE, HEADLESS, settings={"hotkey": "F9"}, env={"DISPLAY": ""})
        self.ready(process)
        self.assertEqual(trigger(process.popen.pid).returncode, 0)
        self.assertEqual(process.stderr.count("the hotkey is off: no X11 display"), 1)
