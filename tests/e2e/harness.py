# SPDX-License-Identifier: MIT
"""Runs programs on a chosen driver with the build folder's layer.

    class Frames(harness.Case):
        def test_one(self) -> None:
            result = self.run_on(radv(25, "navi21"), ["vkcube", "--c", "9"], settings={"frame": 5})
            self.assertEqual(len(result.files("*.rgp")), 1)
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack

import drivers
from drivers import BUILD, LAVAPIPE, RELEASES, ROOT, Gpu, radv
from vgpu_log import Log

__all__ = ["BUILD", "LAVAPIPE", "RELEASES", "ROOT", "TOOL", "Case", "Gpu", "Result", "radv"]

TOOL = BUILD / "tools/sqtt-capture"
TIMEOUT_SECONDS = 180  # Only a hang should reach it, however busy the machine is.
SYNCHRONIZATION_CHECKS = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"

# A shell ignores SIGINT in a background job, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

Command = Sequence[object]  # Each word goes through str().


class Options(TypedDict, total=False):
    layer: bool  # SQTT_CAPTURE=1. Default: on, unless there is a wrapper.
    settings: Mapping[str, object]  # {"buffer_size": "1M"} sets SQTT_CAPTURE_BUFFER_SIZE.
    vgpu: Mapping[str, object]  # {"pstate": "busy"} sets VGPU_PSTATE; see tests/vgpu/options.h.
    env: Mapping[str, object]  # Any other variables.
    wrapper: Command  # What launches the program, such as [TOOL, "run", "--"].
    validation: bool  # The validation layer, with synchronization checks, below ours.
    radv_capture: int  # The frame for RADV's built-in capture.


def program(name: str) -> Path:
    """One of tests/programs."""
    return BUILD / "tests/programs" / name


@functools.cache
def display() -> str:
    """Starts this process's private X server."""
    reader, writer = os.pipe()
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", str(writer), "-screen", "0", "800x600x24", "-nolisten", "tcp"]
        + ["-noreset"],
        pass_fds=[writer],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    atexit.register(server.wait)
    atexit.register(server.terminate)
    os.close(writer)
    with open(reader, encoding="ascii") as pipe:
        number = pipe.readline().strip()
    if not number:
        raise RuntimeError("Xvfb did not start")
    return f":{number}"


def prefixed(prefix: str, values: Mapping[str, object]) -> dict[str, str]:
    return {prefix + name.upper().replace("-", "_"): str(value) for name, value in values.items()}


def invocation(gpu: Gpu, command: Command, options: Options) -> tuple[list[str], dict[str, str]]:
    """The command line, and the variables to add to the environment."""
    arguments, variables = drivers.prepare(gpu, [str(word) for word in command])
    variables |= {
        "DISPLAY": display(),
        "XDG_DATA_DIRS": f"{BUILD}/share:/usr/share",
        "NODEVICE_SELECT": "1",
        "MESA_SHADER_CACHE_DISABLE": "true",
        # Drivers and Debian's programs leak and race in code that is not ours.
        "ASAN_OPTIONS": "detect_leaks=0",
        "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
        "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
    }
    if options.get("layer", "wrapper" not in options):
        variables["SQTT_CAPTURE"] = "1"
    if options.get("validation"):
        variables["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
        variables["VK_LAYER_ENABLES"] = SYNCHRONIZATION_CHECKS
    if "radv_capture" in options:
        variables |= drivers.radv_capture_variables(gpu, options["radv_capture"])
    variables |= prefixed("SQTT_CAPTURE_", options.get("settings", {}))
    variables |= prefixed("VGPU_", options.get("vgpu", {}))
    variables |= {name: str(value) for name, value in options.get("env", {}).items()}
    return [str(word) for word in options.get("wrapper", [])] + arguments, variables


@dataclass
class Result:
    """What a run has produced so far."""

    folder: Path
    returncode: int | None = None

    @property
    def output(self) -> Path:
        """The program's working directory, and so the default folder for captures."""
        return self.folder / "output"

    @property
    def stdout(self) -> str:
        return (self.folder / "stdout").read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return (self.folder / "stderr").read_text(errors="replace")

    @property
    def messages(self) -> list[str]:
        """The layer's and the tool's messages, without their prefix."""
        return re.findall(r"sqtt-capture: (.*)", self.stderr)

    @property
    def complaints(self) -> list[str]:
        """What the virtual GPU, the validation layer and the sanitizers found."""
        pattern = r"^.*(?:vgpu: violation|Validation Error|SUMMARY: \w+Sanitizer).*$"
        return re.findall(pattern, self.stdout + self.stderr, re.MULTILINE)

    @property
    def vgpu(self) -> Log:
        return Log(self.folder / "vgpu.jsonl")

    def files(self, pattern: str = "*") -> list[Path]:
        """The files that match, except for the context file of a capture that does."""
        found = set(self.output.glob(pattern))
        contexts = {path.with_suffix(".jsonl") for path in found if path.suffix in (".csv", ".rgp")}
        return sorted(found - contexts)

    @property
    def radv_files(self) -> list[Path]:
        """The captures that RADV itself wrote."""
        return sorted(self.folder.glob("*.rgp"))


class Process(Result):
    """A running program, in a process group of its own. Its standard input is a pipe."""

    def __init__(self, folder: Path, gpu: Gpu, command: Command, options: Options):
        super().__init__(folder)
        self.output.mkdir()
        self.arguments, variables = invocation(gpu, command, options)
        private = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "XDG_CACHE_HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "VGPU_LOG": str(folder / "vgpu.jsonl"),
            "VGPU_RADV_FOLDER": str(folder),
        }
        with open(folder / "stdout", "wb") as stdout, open(folder / "stderr", "wb") as stderr:
            self.popen = subprocess.Popen(
                self.arguments,
                env=private | variables,
                cwd=self.output,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    def describe(self, problem: str) -> str:
        return f"{problem}: {' '.join(self.arguments)}\n{self.stdout[-3000:]}{self.stderr[-6000:]}"

    def wait_until(self, condition: Callable[[], object]) -> None:
        """Fails if the program ends, or the time runs out, before `condition` holds."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            hopeless = self.popen.poll() is not None or time.monotonic() > deadline
            if condition():
                return
            if hopeless:
                raise AssertionError(self.describe("the awaited condition never held"))
            time.sleep(0.01)

    @property
    def guardians(self) -> list[int]:
        """The process ids of its guardians. They have left its group, but share its stderr."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (entry / "fd/2").readlink() == self.folder / "stderr":
                    line = (entry / "cmdline").read_bytes()  # Empty during an exec.
                    if not line or line.endswith(b"/sqtt-guardian\0"):
                        found.append(int(entry.name))
        return found

    def await_guardians(self) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.guardians:
            if time.monotonic() > deadline:
                raise AssertionError(self.describe("a guardian did not end"))
            time.sleep(0.005)

    def finish(self, status: int | None = 0, clean: bool = True) -> Result:
        """Waits for the end. Checks the exit status unless None, and that nothing complained."""
        try:
            self.popen.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise AssertionError(self.describe("timed out")) from None
        self.await_guardians()
        self.returncode = self.popen.returncode
        if status is not None and self.returncode != status:
            raise AssertionError(self.describe(f"exit status {self.returncode}, not {status}"))
        if clean and self.complaints:
            raise AssertionError(self.describe(self.complaints[0]))
        return self

    def close(self) -> None:
        if self.popen.poll() is None:
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        self.await_guardians()
        if self.popen.stdin:
            self.popen.stdin.close()


class Case(unittest.TestCase):
    maxDiff = None

    def temporary_folder(self) -> Path:
        """Removed when the test ends."""
        return Path(self.enterContext(tempfile.TemporaryDirectory(prefix="sqtt-")))

    def launch(self, gpu: Gpu, command: Command, **options: Unpack[Options]) -> Process:
        """Starts a program, which is killed if it outlives the test."""
        process = Process(self.temporary_folder(), gpu, command, options)
        self.addCleanup(process.close)
        return process

    def run_on(
        self, gpu: Gpu, command: Command, status: int | None = 0, **options: Unpack[Options]
    ) -> Result:
        """Runs a program to its end; see Process.finish."""
        return self.launch(gpu, command, **options).finish(status)
