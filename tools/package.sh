#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes a relocatable tarball and a .deb, each with the command and the 64-bit and 32-bit layers.
# Run it on Debian 12: the packages then need no newer glibc than its 2.36.
#
# usage: package.sh [FOLDER]    default: build-package
set -euo pipefail
output=$(realpath -m "${1:-$(dirname "$0")/../build-package}")
cd "$(dirname "$0")/.."
source tools/setup.sh

stage=$output/stage
prefix=$stage/usr
libdir=lib/sqtt-capture
# Every Vulkan desktop has these. The command's other libraries travel with it.
system_libraries='^(libc|libm|libgcc_s|libz|libelf|libdrm|libdrm_amdgpu)\.so'

# install_build NAME MESON_OPTION...
# With the newest Vulkan headers, the layer knows every command that a program may record.
install_build() {
    quietly build "$output/$1" --prefix /usr --buildtype release --strip \
        "-Dvulkan_headers=$drivers/vulkan-headers/usr" "${@:2}"
    quietly meson install -C "$output/$1" --no-rebuild --destdir "$stage"
}

# DT_RPATH, unlike DT_RUNPATH, also finds the libraries that the bundled ones need.
install_64_bit() {
    install_build x86_64 --libdir "$libdir" \
        "-Dc_link_args=-Wl,--disable-new-dtags,-rpath,\$ORIGIN/../$libdir"
}

install_32_bit() {
    local tree=$drivers/i386 name
    mkdir -p "$output/pkgconfig"
    for name in libdrm libdrm_amdgpu; do
        sed "s|^prefix=/usr|prefix=$tree/usr|" "$tree/usr/lib/i386-linux-gnu/pkgconfig/$name.pc" \
            >"$output/pkgconfig/$name.pc"
    done
    CC='cc -m32' PKG_CONFIG_PATH=$output/pkgconfig \
        install_build i386 --libdir "$libdir/i386" -Dtool=false
}

bundle_libraries() {
    local documents=$prefix/share/doc/sqtt-capture name path package
    install -Dm644 LICENSE "$documents/copyright"
    cp -r README.md CHANGELOG.md docs "$documents"
    while read -r name path; do
        [[ ! $name =~ $system_libraries ]] || continue
        install -m644 "$path" "$prefix/$libdir/$name"
        package=$(dpkg-query -S "*$(realpath "$path" | sed 's|^/usr||')" | cut -d: -f1)
        install -Dm644 "/usr/share/doc/$package/copyright" "$documents/bundled/$package.copyright"
        dpkg-query -W -f "$name is from Debian's source package \${source:Package} \${source:Version}\n" \
            "$package:amd64" >>"$documents/bundled/sources"
    done < <(ldd "$output/x86_64/tools/sqtt-capture" | awk '$2 == "=>" { print $1, $3 }')
}

make_tarball() {
    local name=sqtt-capture-$version-x86_64
    tar -czf "$output/$name.tar.gz" -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner \
        --transform "s|^usr|$name|" usr
    echo "$output/$name.tar.gz"
}

# The 32-bit layer adds no dependency: a 32-bit Vulkan driver brings all that it needs.
make_deb() {
    local deb=$output/sqtt-capture_${version}_amd64.deb
    gzip -9n "$prefix"/share/man/man1/*.1
    mkdir "$stage/DEBIAN"
    cat >"$stage/DEBIAN/control" <<END
Package: sqtt-capture
Version: $version
Architecture: amd64
Maintainer: ${DEB_MAINTAINER:-The sqtt-capture authors}
Installed-Size: $(du -sk "$prefix" | cut -f1)
Depends: libc6 (>= 2.36), libdrm2, libdrm-amdgpu1, libelf1, libgcc-s1, libvulkan1, zlib1g
Suggests: libllvm19
Section: devel
Priority: optional
Description: GPU profiler for unmodified Vulkan programs
 A Vulkan layer that takes thread traces on AMD GPUs and times every draw on any
 GPU, and a command that launches programs, triggers captures and reads them.
END
    quietly dpkg-deb --root-owner-group --build "$stage" "$deb"
    echo "$deb"
}

umask 022
install_packages package
tools/unpack-drivers.sh i386 vulkan-headers
drivers=$(realpath "${SQTT_TEST_DRIVERS:-build/drivers}")
rm -rf "$stage"
install_64_bit
install_32_bit
bundle_libraries
version=$("$prefix/bin/sqtt-capture" --version | awk '{ print $NF }')
make_tarball
make_deb
