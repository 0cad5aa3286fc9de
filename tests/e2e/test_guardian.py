# SPDX-License-Identifier: MIT
"""A program dies during a trace, and its guardian stops the trace and saves it."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any, Unpack

import drivers
from harness import BUILD, TIMEOUT_SECONDS, TOOL, Command, Options, Process, Result, radv
from rgp_file import ChunkType, RgpFile
from trace_case import DISPATCH, TraceCase, names, press_enter, script, submits
from vgpu_log import PEAK

ALL = {"submit": "all"}
RUN: Command = [TOOL, "run", "--"]


def report(path: Path) -> Any:
    command: list[str | Path] = [TOOL, "report", "--format=json", path]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


class GuardianCase(TraceCase):
    def assert_saved(self, result: Result, name: str, events: int) -> None:
        """The GPU is given back, and the trace says by itself that it was cut off."""
        log = result.vgpu
        self.assertEqual((log.pstates[-2:], log.vmids[-2:]), ([PEAK, 0], [True, False]))
        (path,) = result.files(f"*_{name}_cutoff.rgp")
        self.assertRegex(result.stderr, rf"wrote {path} \(.*; 1 shader; CUT OFF, as the program")

        context = path.with_suffix(".jsonl")
        records = [json.loads(line) for line in context.read_text().splitlines()]
        self.assertEqual(records[0]["program"], "vkscript")
        self.assertEqual(records[-1], {"type": "end", "outcome": "cut off"})
        context.unlink()
        totals = report(path)
        self.assertEqual((len(totals["events"]), totals["incomplete"]), (events, True))

    def tracing(self, words: str, **options: Unpack[Options]) -> Process:
        """Returns when two dispatches have been traced, and the program waits before `words`."""
        command = script(f"{submits(2)} say=tracing read {words}")
        options.setdefault("settings", ALL)
        process = self.launch(radv(), command, **options)
        process.wait_until(lambda: "tracing" in process.stdout)
        return process


class Deaths(GuardianCase):
    def test_each_way_to_die_with_and_without_the_wrapper(self) -> None:
        deaths = {"raise=11": -signal.SIGSEGV, "_exit=7": 7, "exec=exit~5": 5, "kill": -9}
        wrappers: list[Command] = [[], RUN]
        for wrapper in wrappers:
            for death, status in deaths.items():
                with self.subTest(death=death, wrapper=bool(wrapper)):
                    command = script(f"{submits(3)} {death}")
                    result = self.run_on(
                        radv(), command, status, settings=ALL, wrapper=wrapper, layer=not wrapper
                    )
                    self.assertEqual(names(result), ["submit0_cutoff.rgp"])
                    self.assert_saved(result, "submit0", events=3)
                    if wrapper:
                        self.assertEqual(result.messages[1:], ["1 file was written; 1 is cut off"])

    def test_passes_and_pipelines_keep_their_names(self) -> None:
        work = "begin=once label=sky pass bind draw endpass endlabel computedebug dispatch end"
        # Destroying a pipeline waits for the thread that describes it.
        words = f"repeat=2 {work} submit wait done destroy"
        lived, died = (
            report(*self.run_on(radv(), script(words + end), None, settings=ALL).files())
            for end in ("", " kill")
        )
        self.assertTrue(died["incomplete"])
        for table, key in ("passes", "pass"), ("pipelines", "pipeline"):
            rows = [{(row[key], row["events"]) for row in each[table]} for each in (lived, died)]
            self.assertEqual(*rows)
        self.assertIn("sky", " ".join(str(row["pass"]) for row in died["passes"]))
        self.assertIn(".comp", " ".join(str(row["pipeline"]) for row in died["pipelines"]))

    def test_both_kernels_after_sigkill_on_cards_and_apus(self) -> None:
        gpus = radv(22, "vega10"), radv(25, "vangogh"), radv(25, "navi31"), radv(26, "gfx1201")
        for gpu in gpus:
            for killed in "contexts", "vm":
                with self.subTest(gpu=str(gpu), killed=killed):
                    result = self.run_on(
                        gpu,
                        script(f"{submits(1)} queue=compute {submits(1)} kill"),
                        -signal.SIGKILL,
                        settings=ALL,
                        vgpu={"killed": killed, "log_payload": 1},
                    )
                    self.assertEqual(len(result.vgpu.of("failed_submit")), int(killed == "vm"))
                    self.assertEqual(
                        [trace.data.hex() for trace in RgpFile(*result.files()).traces],
                        [record["bytes"] for record in result.vgpu.of("trace")],
                    )
                    self.assert_saved(result, "submit0", events=2)

    def test_ctrl_c_in_the_second_of_two_traces(self) -> None:
        process = self.tracing("", settings={"submit": "0,1-9"}, wrapper=RUN)
        process.wait_until(lambda: process.messages)
        os.killpg(process.popen.pid, signal.SIGINT)
        process.popen.wait(TIMEOUT_SECONDS)
        self.assertEqual(process.messages[-1], "2 files were written; 1 is cut off")
        result = process.finish(-signal.SIGINT)
        self.assertEqual(names(result), ["submit0.rgp", "submit1_cutoff.rgp"])
        self.assertFalse(report(result.files()[0])["incomplete"])
        self.assert_saved(result, "submit1", events=1)

    def test_the_file_holds_what_the_layer_would_have_written(self) -> None:
        work = "repeat=2 begin=once pass bind draw endpass compute dispatch end submit wait done"
        whole, cut = (
            RgpFile(*self.run_script(radv(), f"{work} {end}", settings=ALL).files())
            for end in ("", "_exit")
        )
        self.assertEqual(cut.asic, whole.asic)
        # The tokens differ by the driver's packets before the layer's own stop.
        sizes = [
            [(one.type, len(one.body)) for one in file.chunks if one.type != ChunkType.TRACE_DATA]
            for file in (whole, cut)
        ]
        self.assertEqual(sizes[1], sizes[0])

    def test_traces_that_were_still_being_written_are_saved_whole(self) -> None:
        process = self.launch(
            radv(),
            script(f"{submits(2)} say=done read"),
            settings={"submit": "0,1-9"},
            vgpu={"compute_latency_us": 60_000_000},  # The copy out of VRAM never gets to run.
            wrapper=RUN,
        )
        process.wait_until(lambda: "done" in process.stdout)
        os.killpg(process.popen.pid, signal.SIGTERM)
        result = process.finish(-signal.SIGTERM)
        self.assertEqual(
            sorted(path.name.split("_", 2)[2] for path in result.output.iterdir()),
            ["submit0.jsonl", "submit0.rgp", "submit1_cutoff.jsonl", "submit1_cutoff.rgp"],
        )
        totals = report(result.files()[0])
        self.assertEqual((len(totals["events"]), totals["incomplete"]), (1, False))
        self.assert_saved(result, "submit1", events=1)

    def test_a_trace_that_still_runs_is_saved_though_later_ones_were_queued(self) -> None:
        # The compute job never runs. The first trace's stop waits for it, and so does all after.
        words = f"{submits(1)} queue=compute cb=1 {DISPATCH} submit submit submit kill"
        for killed in "contexts", "vm":
            with self.subTest(killed):
                result = self.run_on(
                    radv(),
                    script(words.replace("begin", "begin=simultaneous")),
                    -signal.SIGKILL,
                    settings={"submit": "0-1,2,3"},
                    vgpu={"compute_latency_us": 60_000_000, "killed": killed},
                    wrapper=RUN,
                )
                self.assertEqual(names(result), ["submit0_cutoff.rgp"])
                self.assert_saved(result, "submit0", events=1)
                self.assertEqual(result.stderr.count("the GPU had not begun its trace"), 2)

    def test_a_trace_that_never_began_is_accounted_for(self) -> None:
        result = self.run_on(
            radv(),
            script(f"{DISPATCH} submit kill"),
            -signal.SIGKILL,
            settings=ALL,
            vgpu={"latency_us": 1_500_000},
            wrapper=RUN,
        )
        self.assertEqual(list(result.output.iterdir()), [])
        self.assertIn("the GPU had not begun its trace", result.messages[0])
        self.assertRegex(result.messages[1], "; 1 capture failed: submit 0 of vkscript")
        self.assertEqual((result.vgpu.pstates, result.vgpu.vmids), ([PEAK, 0], [True, False]))

    def test_a_program_that_closes_the_gpus_descriptor_still_gets_its_trace(self) -> None:
        # The layer's threads call the kernel at least once a second.
        result = self.run_script(radv(), f"{submits(2)} closefrom sleep=1100 _exit", settings=ALL)
        self.assert_saved(result, "submit0", events=2)

    def test_the_users_clock_level_comes_back(self) -> None:
        level = self.temporary_folder() / "level"
        level.write_text("high\n")
        self.run_script(radv(), f"{submits(1)} _exit", settings=ALL, vgpu={"level_file": level})
        self.assertEqual(level.read_text(), "high")


class Discretion(GuardianCase):
    def test_the_program_gets_no_signal_and_no_child(self) -> None:
        words = f"catch={signal.SIGCHLD.value} {submits(1)} family {submits(1)} read family"
        process = self.launch(radv(), script(words), settings={"submit": "0-1"})
        process.wait_until(lambda: process.messages and not process.guardians)
        self.assertEqual(process.finish().stdout, "signals 0, children 0\n" * 2)

    def test_it_holds_no_descriptor_of_the_gpu_while_the_program_lives(self) -> None:
        process = self.tracing("")
        (guardian,) = process.guardians
        process.wait_until(lambda: Path(f"/proc/{guardian}/comm").read_text() == "sqtt-guardian\n")
        # The virtual GPU's descriptor is a memory file.
        for pid, expected in (process.popen.pid, True), (guardian, False):
            files = []
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):  # It has been closed since.
                    files.append(str(link.readlink()))
            self.assertEqual("/memfd:vgpu (deleted)" in files, expected)

    def test_a_guardian_that_dies_harms_nobody(self) -> None:
        process = self.tracing(submits(1))
        os.kill(process.guardians[0], signal.SIGKILL)
        result = process.finish()
        self.assertEqual(names(result), ["submit0.rgp"])
        self.assertIn("; 3 events", result.messages[0])
        self.assert_gpu_given_back(result, captures=1)

    def test_a_trace_that_dies_with_its_guardian_is_accounted_for(self) -> None:
        process = self.tracing("kill", wrapper=RUN)
        os.kill(process.guardians[0], signal.SIGKILL)
        result = process.finish(-signal.SIGKILL)
        self.assertEqual(list(result.output.iterdir()), [])
        self.assertRegex(result.messages[-1], "1 capture is lost .*: submit 0 of vkscript")

    def test_a_child_that_comes_and_goes_is_not_taken_for_the_programs_end(self) -> None:
        process = self.tracing(f"fork shell=true {submits(1)} _exit")
        press_enter(process)
        self.assert_saved(process.finish(), "submit0", events=3)

    def test_there_is_none_where_the_program_would_notice_it(self) -> None:
        for word, reason in ("subreaper", "adopts orphaned"), ("sandbox", "has a seccomp filter"):
            with self.subTest(word):
                result = self.run_script(radv(), f"{word} {submits(1)} family", settings=ALL)
                self.assertIn(f"no guardian, as the program {reason}", result.messages[0])
                self.assertEqual(names(result), ["submit0.rgp"])
                self.assertEqual(result.stdout, "signals 0, children 0\n")

    def test_a_subreaper_gets_one_through_the_wrapper(self) -> None:
        words = f"subreaper catch={signal.SIGCHLD.value} {submits(2)} family say=tracing read kill"
        process = self.launch(radv(), script(words), settings=ALL, wrapper=RUN)
        process.wait_until(lambda: "tracing" in process.stdout)
        children = Path(f"/proc/{process.popen.pid}/task/{process.popen.pid}/children")
        if children.exists():  # The program and the signal witness, and no zombie.
            process.wait_until(lambda: len(children.read_text().split()) == 2)
        result = process.finish(-signal.SIGKILL)
        self.assertEqual(result.stdout, "signals 0, children 0\ntracing\n")
        self.assert_saved(result, "submit0", events=2)

    def test_no_other_parent_of_a_subreaper_is_given_a_child(self) -> None:
        shell: Command = [*RUN, "sh", "-c", '"$@"; exit', "sh"]
        result = self.run_script(radv(), f"subreaper {submits(1)}", settings=ALL, wrapper=shell)
        self.assertIn("no guardian, as the program adopts orphaned", result.messages[0])

    def test_the_filter_that_proton_adds_is_no_obstacle(self) -> None:
        ntdll = self.temporary_folder() / "ntdll.so"
        ntdll.symlink_to(BUILD / "tests/unit/libbystander.so")
        wine: Command = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{ntdll}" exec "$@"', "sh"]
        options: Options = {"settings": ALL, "wrapper": wine, "layer": True}
        result = self.run_script(radv(), f"seccomp {submits(2)} _exit", **options)
        self.assert_saved(result, "submit0", events=2)

        result = self.run_script(radv(), f"seccomp sandbox {submits(1)}", **options)
        self.assertIn("no guardian, as the program has a seccomp filter", result.messages[0])

    def test_a_program_under_valgrind_runs_on_without_one(self) -> None:
        if not shutil.which("valgrind") or drivers.sanitizer_runtimes():
            self.skipTest("it needs Valgrind, and a build without a sanitizer")
        command = ["valgrind", "--quiet", "--tool=none", *script(submits(1))]
        result = self.run_on(radv(), command, settings=ALL)
        self.assertIn("no guardian, as the program runs under Valgrind", result.messages[0])
        self.assertEqual(len(result.files("*.rgp")), 1)

    def test_a_layer_that_was_copied_without_it_says_so(self) -> None:
        copy = self.temporary_folder()
        shutil.copytree(BUILD / "share/vulkan", copy / "share/vulkan")
        (copy / "src/layer").mkdir(parents=True)
        shutil.copy(BUILD / "src/layer/libVkLayer_sqtt_capture.so", copy / "src/layer")
        env = {"XDG_DATA_DIRS": f"{copy}/share:/usr/share"}
        result = self.run_script(radv(), submits(1), settings=ALL, env=env)
        self.assertIn(f"{copy}/src/layer/sqtt-guardian cannot be run", result.messages[0])
        self.assertEqual(names(result), ["submit0.rgp"])
