#!/bin/bash
# SPDX-License-Identifier: MIT
# Unpacks the drivers and programs that the tests take from other Debian suites. Installs nothing,
# needs no root and leaves the system's apt set-up alone.
#
# usage: unpack-drivers.sh [TREE...]    default: those that tools/check.sh needs by default
# The trees go into $SQTT_TEST_DRIVERS, by default build/drivers.
set -euo pipefail

destination=$(realpath -m "${SQTT_TEST_DRIVERS:-$(dirname "$0")/../build/drivers}")

# Per tree: architecture, suite, `alone` or `with-dependencies`, packages.
# A tree with its dependencies has its own libc, and runs through its own dynamic linker.
declare -A trees=(
    [radv-25]="amd64 bookworm-backports alone
               mesa-vulkan-drivers mesa-drm-shim libdrm2 libdrm-amdgpu1"
    [radv-26]="amd64 trixie-backports with-dependencies mesa-vulkan-drivers mesa-drm-shim"
    [i386]="i386 bookworm-backports with-dependencies
            vulkan-tools mesa-vulkan-drivers mesa-drm-shim libdrm-dev"
    [unstable]="amd64 unstable with-dependencies
                mesa-vulkan-drivers mesa-drm-shim vulkan-validationlayers vulkan-tools
                gcc libc6-dev libcmocka-dev libcsv-dev libdrm-dev libelf-dev libjson-c-dev
                liblapack-dev libmsgpack-c-dev libvulkan-dev libxcb-keysyms1-dev libxcb1-dev
                libxxhash-dev uthash-dev coreutils dash glslang-tools meson pkgconf"
    [vulkan-headers]="amd64 unstable alone libvulkan-dev"
)

fail() {
    echo "unpack-drivers: $*" >&2
    exit 1
}

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands the field
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# Runs apt-get with private sources, lists and an empty package database.
private_apt() {
    local architecture=$1 state=$2
    shift 2
    apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
        -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

# Makes the links that update-alternatives would, for the BLAS and LAPACK of a tree that has them.
link_alternatives() {
    local libraries=$1/usr/lib/x86_64-linux-gnu name
    for name in blas lapack; do
        [[ -d $libraries/$name ]] || continue
        ln -sr "$libraries/$name/lib$name".so{,.3} "$libraries"
        ln -s "$name-netlib.pc" "$libraries/pkgconfig/$name.pc"
    done
}

unpack() {
    local name=$1 architecture=$2 suite=$3 extent=$4
    shift 4
    local work=$destination/$name.partial mirror source package
    mirror=$(debian_mirror)
    [[ $mirror ]] || fail "apt knows no Debian mirror: run 'apt-get update' on a Debian system"

    echo "Unpacking $* from $suite into $destination/$name"
    rm -rf "$work"
    mkdir -p "$work"/{lists/partial,archives/partial,root}
    touch "$work/status"
    for source in "$suite" "${suite%-backports}"; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $source main"
    done | uniq >"$work/sources.list"

    private_apt "$architecture" "$work" update --error-on=any
    if [[ $extent == alone ]]; then
        (cd "$work/archives" && private_apt "$architecture" "$work" download -t "$suite" "$@")
    else
        private_apt "$architecture" "$work" install --download-only --no-install-recommends \
            -t "$suite" "$@"
    fi
    for package in "$work"/archives/*.deb; do
        dpkg-deb --extract "$package" "$work/root"
    done
    link_alternatives "$work/root"

    echo "${trees[$name]}" >"$work/root/recipe"
    rm -rf "${destination:?}/$name"
    mv "$work/root" "$destination/$name"
    rm -rf "$work"
}

command -v apt-get >/dev/null || fail "needs Debian's apt-get and dpkg-deb"
(($#)) || set -- radv-25 radv-26 i386
mkdir -p "$destination"
exec 9>"$destination/lock"
flock 9
for name; do
    [[ -v trees[$name] ]] || fail "no tree is called '$name': choose from ${!trees[*]}"
    if ! cmp -s "$destination/$name/recipe" - <<<"${trees[$name]}"; then
        # shellcheck disable=SC2086 # the recipe is a list of words
        unpack "$name" ${trees[$name]}
    fi
done
