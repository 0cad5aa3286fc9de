#!/bin/bash
# SPDX-License-Identifier: MIT
# Installs what is needed, builds, and captures a frame of vkcube in both modes into build/demo.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

tool=build/tools/sqtt-capture
vkcube=(vkcube --c 10)

has_amd_gpu() {
    compgen -G '/sys/module/amdgpu/drivers/pci:amdgpu/*/drm/renderD*' >/dev/null &&
        compgen -G '/dev/dri/renderD*' >/dev/null
}

# Xvfb cannot share buffers with a GPU, so Mesa has to present through memory.
with_display() {
    if [[ ${DISPLAY-} ]]; then
        "$@"
    else
        MESA_VK_WSI_DEBUG=sw,linear xvfb-run -a "$@"
    fi
}

install_packages demo
echo "Building"
quietly build build -Dtests=true
mkdir -p build/demo
output=$(mktemp -d "build/demo/$(date +%F)-XXX")
run=("$tool" run --frame 5 --output "$output")

if has_amd_gpu; then
    printf '\n== A thread trace, on your AMD GPU\n'
    with_display "${run[@]}" --mode sqtt -- "${vkcube[@]}"
    "$tool" info "$output"/*.rgp
else
    printf '\n== A thread trace, on the virtual GPU: this machine has no AMD GPU\n'
    tools/unpack-drivers.sh radv-25
    SQTT_TEST_BUILD=build tests/e2e/run_on.py --no-layer --wrapper "${run[*]} --mode sqtt --" \
        25:navi21 "${vkcube[@]}"
    "$tool" info "$output"/*.rgp
    echo "The driver, the events and the shaders are real; the waves and all times are invented."
fi

printf '\n== The time of each draw, measured on the Vulkan device that vkcube picks\n'
with_display "${run[@]}" --mode timing -- "${vkcube[@]}"
"$tool" report "$output"/*.csv

printf '\nWrote:\n'
ls -1 "$output"/*
