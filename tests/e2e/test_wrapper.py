# SPDX-License-Identifier: MIT
"""`sqtt-capture run`: what the program gets, and what the user is told."""

from __future__ import annotations

import itertools
import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import harness
from harness import BUILD, LAVAPIPE, TOOL, radv

WORK: harness.Command = [
    harness.program("vkscript"),
    *"repeat=3 begin=once compute dispatch=1 end submit wait done".split(),
]


class Launching(harness.Case):
    """These need no Vulkan."""

    def setUp(self) -> None:
        self.folder = self.temporary_folder()
        self.variables = {"PATH": os.environ["PATH"], "TMPDIR": str(self.folder)}

    def wrap(
        self, *words: str, env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [TOOL, "run", *words],
            cwd=self.folder,
            env={**self.variables, **(env or {})},
            capture_output=True,
            text=True,
            check=False,
        )

    def environment(self, *words: str, env: Mapping[str, str] | None = None) -> dict[str, str]:
        result = self.wrap(*words, "env", "-0", env=env)
        self.assertEqual(result.returncode, 0, result.stderr)
        return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)

    def test_the_log_may_lie_in_a_folder_that_is_yet_to_be_made(self) -> None:
        result = self.wrap("-o", "captures", "--log-file", "captures/log", "true")
        self.assertEqual((self.folder / "captures/log").read_text(), result.stderr)

    def test_options_become_variables_and_win_over_them(self) -> None:
        seen = self.environment(
            "--frame=5,9",
            "--buffer-size",
            "1M",
            "A=b=c",
            "SQTT_CAPTURE_GROW=200",
            "--",
            env={"SQTT_CAPTURE_FRAME": "bad, but overridden"},
        )
        self.assertEqual(seen["SQTT_CAPTURE"], "1")
        self.assertEqual(seen["SQTT_CAPTURE_FRAME"], "5,9")
        self.assertEqual(seen["SQTT_CAPTURE_BUFFER_SIZE"], "1M")
        self.assertEqual((seen["A"], seen["SQTT_CAPTURE_GROW"]), ("b=c", "200"))
        self.assertNotIn("SQTT_CAPTURE_PSTATE", seen)
        self.assertEqual(seen["XDG_DATA_DIRS"], f"{BUILD}/share:/usr/local/share:/usr/share")

    def test_the_programs_own_words_are_left_alone(self) -> None:
        words = ["--frame", "", "A=b", "--", "-h", "two words"]
        result = self.wrap("printf", "%s|", *words)
        self.assertEqual(result.stdout, "|".join(words) + "|")

    def test_paths_are_absolute_and_shared_with_the_container(self) -> None:
        seen = self.environment(
            "-o",
            "new/captures",
            env={"SQTT_CAPTURE_TRIGGER_FILE": "t/go", "PRESSURE_VESSEL_FILESYSTEMS_RW": "/mnt/x"},
        )
        output = self.folder / "new/captures"
        self.assertTrue(output.is_dir())
        self.assertEqual(seen["SQTT_CAPTURE_OUTPUT"], str(output))
        self.assertEqual(seen["SQTT_CAPTURE_TRIGGER_FILE"], str(self.folder / "t/go"))
        self.assertEqual(
            seen["PRESSURE_VESSEL_FILESYSTEMS_RW"], f"/mnt/x:{output}:{self.folder}/t:{self.folder}"
        )

    def test_labels_are_asked_for_unless_the_user_says_otherwise(self) -> None:
        names = ["DXVK_DEBUG", "VKD3D_CONFIG", "GGML_VK_DEBUG_MARKERS"]
        cases: list[tuple[list[str], list[str | None]]] = [
            ([], ["markers", "debug_utils", "1"]),
            (["DXVK_DEBUG=hang", "VKD3D_CONFIG=dxr"], ["hang", "dxr,debug_utils", "1"]),
            (["VKD3D_CONFIG=debug_utils;dxr"], ["markers", "debug_utils;dxr", "1"]),
            (["--labels", "off"], [None, None, None]),
            (["SQTT_CAPTURE_LABELS=no"], [None, None, None]),
        ]
        for words, expected in cases:
            with self.subTest(words):
                seen = self.environment(*words)
                self.assertEqual([seen.get(name) for name in names], expected)

    def test_a_usage_error_launches_nothing(self) -> None:
        cases = {
            "--frame ten": '--frame cannot be "ten": it takes a number',
            "SQTT_CAPTURE_MODE=rgp": 'SQTT_CAPTURE_MODE cannot be "rgp": it takes one of auto|',
            "--frames 3": "did you mean --frame?",
            "--frame 3 --frame 5": "such as 3,5",
            "A=b --frame 3": "put --frame before",
            "--frame-source present --frame-label x": "to be label or auto",
        }
        for words, expected in cases.items():
            with self.subTest(words):
                result = self.wrap(*words.split(), "echo", "launched")
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn(expected, result.stderr)
        self.assertEqual(self.wrap("A=b").returncode, 2)
        self.assertEqual(self.wrap("--frame").returncode, 2)

    def test_a_misspelt_variable_is_named(self) -> None:
        result = self.wrap("SQTT_CAPTURE_FRAMES=3", "true")
        self.assertRegex(result.stderr, "SQTT_CAPTURE_FRAMES .* did you mean SQTT_CAPTURE_FRAME\\?")

    def test_the_status_is_passed_on(self) -> None:
        self.assertEqual(self.wrap("sh", "-c", "exit 42").returncode, 42)
        self.assertEqual(self.wrap("sh", "-c", "kill -USR2 $$").returncode, -signal.SIGUSR2)
        self.assertEqual(self.wrap("/dev/null").returncode, 126)
        missing = self.wrap("no-such-program")
        self.assertEqual(missing.returncode, 127)
        self.assertRegex(missing.stderr, r"\Asqtt-capture: cannot run no-such-program: .*\n\Z")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_ignored_signals_stay_ignored_and_none_is_blocked(self) -> None:
        ignoring = ["env", "--ignore-signal=HUP,CHLD"]
        show = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
        wrapped = subprocess.run([*ignoring, TOOL, "run", *show], capture_output=True, check=True)
        self.assertEqual(wrapped.stdout, subprocess.check_output(ignoring + show))

    # It reports each signal, up to SIGTERM.
    LISTENER = (
        "import signal\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
        "print('ready', flush=True)\n"
        "while (info := signal.sigwaitinfo(signal.valid_signals())).si_signo != signal.SIGTERM:\n"
        "    print(info.si_signo, info.si_pid, flush=True)\n"
        "raise SystemExit(7)\n"
    )

    def test_signals_reach_the_program_once(self) -> None:
        terminal, inside = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, inside)
        command: list[str | Path] = ["setsid", "--ctty", TOOL, "run", sys.executable, "-Sc"]
        with subprocess.Popen(
            [*command, self.LISTENER],
            stdin=inside,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as wrapper:
            assert wrapper.stdout
            heard = [wrapper.stdout.readline()]
            # Held back, the wrapper could only send a second SIGINT after the first was taken.
            wrapper.send_signal(signal.SIGSTOP)
            os.write(terminal, b"\x03")
            heard.append(wrapper.stdout.readline())
            wrapper.send_signal(signal.SIGCONT)
            wrapper.send_signal(signal.SIGUSR1)
            heard.append(wrapper.stdout.readline())
            wrapper.terminate()
            heard += wrapper.stdout.readlines()
        self.assertEqual(
            heard, ["ready\n", f"{signal.SIGINT} 0\n", f"{signal.SIGUSR1} {wrapper.pid}\n"]
        )
        self.assertEqual(wrapper.returncode, 7)

    def test_a_signal_reaches_the_program_once_however_it_is_sent(self) -> None:
        # Real-time signals queue up, so none merges with another. The lowest is taken first.
        counted, last = signal.SIGRTMIN + 3, signal.SIGRTMIN + 4
        with subprocess.Popen(
            [TOOL, "run", sys.executable, "-Sc", self.LISTENER],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        ) as wrapper:
            assert wrapper.stdout
            wrapper.stdout.readline()
            for send in os.killpg, os.kill, os.killpg:
                send(wrapper.pid, counted)
            wrapper.send_signal(last)
            numbers = (int(line.split()[0]) for line in wrapper.stdout)
            heard = list(itertools.takewhile(lambda number: number != last, numbers))
            wrapper.terminate()
        self.assertEqual(heard, [counted] * 3)

    def test_it_says_why_nothing_loaded_the_layer(self) -> None:
        cases = {
            "A=b": "true may not use Vulkan",
            "SQTT_CAPTURE_DISABLE=0": "SQTT_CAPTURE_DISABLE is set",
            "VK_LOADER_LAYERS_DISABLE=x,~implicit~": "VK_LOADER_LAYERS_DISABLE turns it off",
            "VK_LOADER_LAYERS_DISABLE=*mango*": "true may not use Vulkan",
        }
        for assignment, expected in cases.items():
            with self.subTest(assignment):
                result = self.wrap("--log-file=log", assignment, "true")
                self.assertRegex(result.stderr, f"no process loaded the layer.*{expected}")
                self.assertTrue((self.folder / "log").read_text().endswith(result.stderr))


class Capturing(harness.Case):
    def test_a_steam_launch_option_counts_the_files_of_a_distant_descendant(self) -> None:
        option = f"{shlex.quote(str(TOOL))} run --submit 0,2 -o 'my captures' DXVK_HUD=1"
        launcher = """sh -c 'cd /; "$@"; exit 3' launcher "$@" """
        wrapper = ["sh", "-c", f"{option} {launcher}", "steam"]
        result = self.run_on(LAVAPIPE, WORK, status=3, wrapper=wrapper)
        files = result.files("my captures/*")
        self.assertRegex(" ".join(f.name for f in files), r"^vkscript_\d+_submit0.csv \S+2.csv$")
        self.assertEqual([result.stderr.count(str(file)) for file in files], [1, 1])
        self.assertEqual(result.messages[-1], "2 files were written")

    def test_it_names_a_file_whose_own_message_went_elsewhere(self) -> None:
        hidden = ["sh", "-c", '"$@" 2>/dev/null', "launcher"]
        result = self.run_on(LAVAPIPE, WORK, wrapper=[TOOL, "run", "--submit=0", *hidden])
        self.assertEqual(result.messages, [f"wrote {result.files()[0]}", "1 file was written"])

    def test_it_names_the_programs_that_the_filter_left_out(self) -> None:
        result = self.run_on(LAVAPIPE, WORK, wrapper=[TOOL, "run", "--submit=0", "--process=gmae"])
        self.assertEqual(result.files(), [])
        self.assertRegex(result.messages[-1], "--process gmae matches none .*: vkscript$")

    def test_the_filter_understands_wines_first_argument(self) -> None:
        wrapper: harness.Command = [TOOL, "run", "--submit=0", "--process=game"]
        wine = ["bash", "-c", r'exec -a "C:\Games\Game.exe" "$@"', "wine"]
        result = self.run_on(LAVAPIPE, [*wine, *WORK], wrapper=wrapper)
        self.assertEqual(len(result.files("Game*_submit0.csv")), 1)

    def test_a_trigger_that_never_fires_is_not_blamed_on_the_loader(self) -> None:
        result = self.run_on(LAVAPIPE, WORK, wrapper=[TOOL, "run", "--frame=100"])
        self.assertEqual(result.messages[-1], "no file was written; the layer ran in vkscript")

    def test_the_file_of_an_interrupted_program_is_listed_as_unfinished(self) -> None:
        endless = [WORK[0], "repeat", *WORK[2:-1], "sleep=5", "done"]
        process = self.launch(LAVAPIPE, endless, wrapper=[TOOL, "run", "--submit=0,1-99999999"])
        process.wait_until(lambda: any(f.stat().st_size > 999 for f in process.files("*1.csv")))
        process.popen.send_signal(signal.SIGINT)
        whole, cut = process.finish(status=-signal.SIGINT).files()
        self.assertIn(f"wrote {whole} (", process.messages[-3])
        self.assertIn(f"wrote {cut} (unfinished", process.messages[-2])
        self.assertEqual(process.messages[-1], "2 files were written; 1 is unfinished")

    def test_another_copy_of_the_layer_does_not_shadow_its_own(self) -> None:
        other = self.temporary_folder()
        shutil.copytree(BUILD / "share/vulkan", other / "share/vulkan")
        (other / "src/layer").mkdir(parents=True)
        shutil.copy(BUILD / "src/layer/libVkLayer_sqtt_capture.so", other / "src/layer")
        # RADV 26 comes with a later loader, which prefers the other end of its search.
        for gpu in (LAVAPIPE, radv(26, "navi31")):
            for env in (
                {"XDG_DATA_DIRS": f"{BUILD}/share:{other}/share"},
                {"XDG_DATA_DIRS": "/usr/share", "XDG_DATA_HOME": f"{other}/share"},
            ):
                with self.subTest(gpu=gpu, env=env):
                    env["VK_LOADER_DEBUG"] = "layer"
                    result = self.run_on(gpu, WORK, wrapper=[TOOL, "run"], env=env)
                    self.assertIn(f"Loading layer library {BUILD}/", result.stderr)
                    self.assertNotIn(f"Loading layer library {other}/", result.stderr)
