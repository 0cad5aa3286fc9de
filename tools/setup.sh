# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Set-up that demo.sh, package.sh and check.sh share. They source it from the project's top folder.

# install_packages SECTION: installs what is missing on Debian 12, and elsewhere names it all.
install_packages() {
    local packages missing=() package sudo=()
    mapfile -t packages < <(awk -v last="[$1]" '
        /^\[/ { if (section == last) exit; section = $0; next }
        /^[a-z]/' tools/packages.txt)

    if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
        echo "This is not Debian 12, so nothing is installed. If a step fails, install your"
        echo "system's counterparts of: ${packages[*]}" | fmt -w 100
        return
    fi
    for package in "${packages[@]}"; do
        # Other builds of Node.js bring their own npm, and conflict with Debian's.
        [[ $package != npm ]] || ! command -v npm >/dev/null || continue
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}"
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get -qq update
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

# build FOLDER MESON_OPTION...
build() {
    local again=()
    [[ ! -f $1/build.ninja ]] || again=(--reconfigure)
    meson setup "${again[@]}" "$@" && ninja -C "$1" -j "$(nproc)" -k 0 --quiet
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output"
    return 1
}
