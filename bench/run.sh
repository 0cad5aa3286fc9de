#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds, and runs every benchmark that needs no real GPU. Use a machine that is otherwise idle.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

install_packages check
tools/unpack-drivers.sh
quietly build build -Dtests=true
bench/costs.py
bench/scaling.py
bench/timing_cpu.py
echo
meson test -C build --benchmark --verbose
