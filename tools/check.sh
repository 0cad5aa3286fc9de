#!/bin/bash
# SPDX-License-Identifier: MIT
# Installs what is needed, and runs every test and check.
#
# usage: check.sh [STEP...]    default: all but `package` and `unstable`, which depend on
#                              what Debian unstable ships this week
# The builds and their logs are under build-check.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

default_steps=(format shell python javascript gcc address thread tidy)
passed=0 failed=0 skipped=0 tidy_pid=

# sources PATTERN: the project's files of that name, each ended by a NUL.
sources() {
    find . -path './build*' -prune -o -path './.*' -prune -o -name "$1" -print0
}

# check COMMAND...: counts as one test.
check() {
    if quietly "$@"; then
        passed=$((passed + 1))
    else
        echo "FAILED: $*"
        failed=$((failed + 1))
        return 1
    fi
}

# on_sources PATTERN XARGS_ARGUMENT...
on_sources() {
    sources "$1" | xargs -0 "${@:2}"
}

build_strictly() {
    CC=$2 build "build-check/$1" -Dtests=true -Dwerror=true "${@:3}"
}

# run_tests BUILD MESON_TEST_OPTION...
# Tests often wait for a program, so two run on each core.
run_tests() {
    local log=build-check/$1/meson-logs/testlog.junit.xml status=0 launcher=() p f s
    rm -f "$log"
    # Debian 12's sanitizers crash under the wider address randomization of later kernels.
    [[ $1 == gcc ]] || ! setarch -R true 2>/dev/null || launcher=(setarch -R)
    UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 "${launcher[@]}" \
        meson test -C "build-check/$1" --no-rebuild --print-errorlogs --quiet \
        --num-processes $((2 * $(nproc))) "${@:2}" || status=$?
    read -r p f s < <(python3 tests/count_results.py "$log") || return
    ((f || !status)) || f=1
    passed=$((passed + p)) failed=$((failed + f)) skipped=$((skipped + s))
    ((!f))
}

step_format() {
    check on_sources '*.[ch]' clang-format --dry-run -Werror
}

step_shell() {
    check on_sources '*.sh' shellcheck -x .ci/run
}

step_python() {
    check on_sources '*.py' flake8
    check on_sources '*.py' mypy --strict --cache-dir build-check/mypy
}

step_javascript() {
    local folder=build-check/eslint
    mkdir -p "$folder"
    cp tools/eslint/* "$folder"
    quietly npm ci --prefix "$folder" --no-audit --no-fund &&
        check on_sources '*.js' "$folder/node_modules/.bin/eslint" -c "$folder/eslint.config.mjs"
}

step_gcc() {
    check build_strictly gcc gcc && run_tests gcc
}

# clang-tidy runs behind the other steps, in the CPU time that they leave. Linux may share that time
# out by session first (autogroup in sched(7)), so it gets a session with the lowest priority too.
# The analyzer gets a third of its usual budget for each function, which is most of its time.
start_tidy() {
    local folder=build-check/tidy
    local budget=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=75000})
    quietly build_strictly gcc gcc || return 0
    mkdir -p $folder
    cp build-check/gcc/compile_commands.json $folder # Other steps write it again.
    sources '*.c' >$folder/sources
    setsid sh -c 'echo 19 >/proc/self/autogroup; exec nice -n 19 "$@"' sh \
        xargs -0 -a $folder/sources -n 4 -P "$(nproc)" clang-tidy --quiet -p $folder \
        "${budget[@]}" &>$folder/log &
    tidy_pid=$!
    trap 'kill -- "-$tidy_pid" 2>/dev/null || true' EXIT
}

step_tidy() {
    local status=0
    [[ $tidy_pid ]] || return
    wait "$tidy_pid" || status=$?
    trap - EXIT
    ((status)) || passed=$((passed + 1))
    ((!status)) || cat build-check/tidy/log
    return "$status"
}

step_address() {
    check build_strictly address clang -Db_sanitize=address,undefined -Db_lundef=false \
        -Doptimization=1 -Dfuzz=true && run_tests address --timeout-multiplier 4
}

# Programs built without it must be able to preload the runtime, and that of clang 14 crashes.
step_thread() {
    check build_strictly thread gcc -Db_sanitize=thread -Db_lundef=false -Doptimization=1 &&
        run_tests thread --timeout-multiplier 4 --suite threads
}

step_package() {
    tools/unpack-drivers.sh unstable
    quietly build_strictly gcc gcc && check tools/package.sh build-check/package &&
        SQTT_TEST_BUILD=$PWD/build-check/gcc SQTT_TEST_PACKAGES=$PWD/build-check/package \
            check python3 tests/e2e/tap.py test_package
}

# in_unstable COMMAND...: runs it with that suite's tree as the whole system.
in_unstable() {
    bwrap --ro-bind "$(realpath "${SQTT_TEST_DRIVERS:-build/drivers}")/unstable/usr" /usr \
        --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --dev /dev \
        --proc /proc --tmpfs /tmp --bind "$PWD" "$PWD" --setenv PATH /usr/bin --setenv CC gcc "$@"
}

step_unstable() {
    tools/unpack-drivers.sh unstable
    rm -rf build-check/unstable
    check in_unstable meson setup build-check/unstable -Dtests=true -Dwerror=true &&
        check in_unstable ninja -C build-check/unstable -k 0 --quiet
    quietly build_strictly gcc gcc && SQTT_TEST_UNSTABLE=1 run_tests gcc --suite radv
}

(($#)) || set -- "${default_steps[@]}"
for step; do
    if ! declare -F "step_$step" >/dev/null; then
        echo "check.sh: no step is called '$step': choose from ${default_steps[*]}" \
            "package unstable" >&2
        exit 2
    fi
done

install_packages check
tools/unpack-drivers.sh
[[ " $* " != *" tidy "* ]] || start_tidy
for step; do
    echo "== $step"
    began=$SECONDS failed_before=$failed
    "step_$step" || ((failed > failed_before)) || failed=$((failed + 1))
    echo "   $((SECONDS - began)) s"
done
echo "$passed passed, $failed failed, $skipped skipped"
((!failed))
