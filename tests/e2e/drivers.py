# SPDX-License-Identifier: MIT
"""The drivers that tests run on, and what a process needs in order to load each."""

from __future__ import annotations

import atexit
import functools
import gzip
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SQTT_TEST_BUILD", ROOT / "build")).resolve()
TREES = Path(os.environ.get("SQTT_TEST_DRIVERS", ROOT / "build/drivers")).resolve()
VGPU = BUILD / "tests/vgpu/libvgpu.so"
# Whether Debian unstable's RADV and validation layers stand in for those of release 26.
UNSTABLE = bool(os.environ.get("SQTT_TEST_UNSTABLE"))

RELEASES = (22, 25, 26)
LIBRARIES = "usr/lib/x86_64-linux-gnu"
SHIM = "libamdgpu_noop_drm_shim.so"


@dataclass(frozen=True)
class Gpu:
    """A RADV release on a chip of the virtual GPU, or lavapipe."""

    release: int | None
    chip: str
    unstable: bool = False  # The driver, loader and validation layers are Debian unstable's.

    def __str__(self) -> str:
        name = f"RADV {self.release} on {self.chip}" if self.release else self.chip
        return f"{name} (Debian unstable)" if self.unstable else name

    @property
    def is_from_26_2(self) -> bool:
        """By the package, since a suite may move on to a later Mesa."""
        if self.release != 26:
            return False
        root = tree("unstable" if self.unstable else "radv-26")
        with gzip.open(root / "usr/share/doc/mesa-vulkan-drivers/changelog.Debian.gz") as changes:
            major, minor = map(int, re.findall(rb"\d+", changes.readline())[:2])
        return (major, minor) >= (26, 2)


LAVAPIPE = Gpu(None, "lavapipe")
# RADV knows GFX11.7 from 26.2. The shim has no such chip, so the virtual GPU relabels a GFX11.5.
GFX11_7_REVISIONS = {"gfx1170": 0x0F, "gfx1171": 0x40} if UNSTABLE else {}


def radv(release: int = 25, chip: str = "navi21") -> Gpu:
    """docs/testing.md lists the chips of each release."""
    return Gpu(release, chip, unstable=UNSTABLE and release == 26)


def tree(name: str) -> Path:
    """A folder that tools/unpack-drivers.sh made."""
    if not (TREES / name).is_dir():
        raise FileNotFoundError(
            f"{TREES / name} is missing: run tools/unpack-drivers.sh, or set SQTT_TEST_DRIVERS"
        )
    return TREES / name


@functools.cache
def sanitizer_runtimes() -> list[str]:
    """In a sanitizer build, the runtime that must be a process's first library."""
    libraries = subprocess.run(["ldd", VGPU], capture_output=True, text=True, check=False).stdout
    return re.findall(r"=> (\S*(?:lib[at]san|libclang_rt\.[at]san)\S*)", libraries)


@functools.cache
def preloadable(library: Path) -> str:
    """A link to the library: a list of preloads cannot hold a path with a space."""
    folder = tempfile.mkdtemp(prefix="sqtt-")
    atexit.register(shutil.rmtree, folder)
    link = Path(folder, library.name)
    link.symlink_to(library)
    return str(link)


def through_own_linker(root: Path, preload: list[str], command: Sequence[str]) -> list[str]:
    """Runs `command` with the libc and the Vulkan loader of an unpacked tree."""
    libraries = root / LIBRARIES
    linker = [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", str(libraries)]
    program = shutil.which(command[0]) or command[0]
    return [*linker, "--preload", ":".join(preload), program, *command[1:]]


def prepare(gpu: Gpu, command: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command line and the variables that run `command` on `gpu`."""
    preload = list(sanitizer_runtimes())
    system_drivers = Path("/usr/share/vulkan/icd.d")
    variables: dict[str, str] = {}
    if gpu.unstable:
        shared = tree("unstable") / "usr/share/vulkan"
        variables["VK_ADD_LAYER_PATH"] = str(shared / "explicit_layer.d")
        if gpu.release is None:
            variables["VK_ICD_FILENAMES"] = str(next(shared.glob("icd.d/lvp_icd*json")))
            return through_own_linker(tree("unstable"), preload, command), variables
    if gpu.release is None:
        # Our programs link the runtime, and a shell that they start would crash with TSan's alone.
        if Path(command[0]).is_relative_to(BUILD):
            preload = []
        manifest = next(system_drivers.glob("lvp_icd*json"))
        return list(command), {"VK_ICD_FILENAMES": str(manifest), "LD_PRELOAD": ":".join(preload)}

    # Debian 12 has no shim for amdgpu; that of RADV 25 serves both.
    root = tree("unstable" if gpu.unstable else f"radv-{max(gpu.release, 25)}")
    preload += [preloadable(VGPU), preloadable(root / LIBRARIES / SHIM)]
    drivers = system_drivers if gpu.release == 22 else root / "usr/share/vulkan/icd.d"
    variables |= {
        "VK_ICD_FILENAMES": str(next(drivers.glob("radeon_icd*json"))),
        "AMDGPU_GPU_ID": gpu.chip,
        "MESA_VK_WSI_DEBUG": "sw,linear",
    }
    if gpu.chip in GFX11_7_REVISIONS:
        variables |= {"AMDGPU_GPU_ID": "strix1", "VGPU_GC_11_7": str(GFX11_7_REVISIONS[gpu.chip])}
    if gpu.release == 22:
        # It builds its own shaders at start-up, in 0.7 s, unless this holds them for the chip.
        cache = BUILD / "tests/cache" / gpu.chip
        cache.mkdir(parents=True, exist_ok=True)
        variables["XDG_CACHE_HOME"] = str(cache)
    if gpu.release == 26:
        return through_own_linker(root, preload, command), variables
    if gpu.release == 25:
        variables["LD_LIBRARY_PATH"] = str(root / LIBRARIES)
    return list(command), variables | {"LD_PRELOAD": ":".join(preload)}


def radv_capture_variables(gpu: Gpu, frame: int) -> dict[str, str]:
    """Turns on RADV's built-in capture of `frame`, in our numbering, without cache counters."""
    variables = {"RADV_THREAD_TRACE_CACHE_COUNTERS": "0"}
    if gpu.release == 22:  # It takes the index of the present that ends the frame before.
        return variables | {"RADV_THREAD_TRACE": str(frame - 1)}
    return variables | {"MESA_VK_TRACE": "rgp", "MESA_VK_TRACE_FRAME": str(frame)}
