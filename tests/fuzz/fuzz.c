/* SPDX-License-Identifier: MIT */
/* Hands a target's seeds to libFuzzer as anonymous files, so that no corpus is stored. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/io.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);

static char seed_option[4096] = "-seed_inputs=";

/* msgpack-c reserves what a count claims and touches only what is there. Let that fail, as it can
 * outside the sanitizer, and not end the run. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=256";
}
/* NOLINTEND(bugprone-reserved-identifier) */

void fuzz_add_seed(const void *data, size_t size)
{
    int fd = memfd_create("seed", 0);
    if (fd < 0 || write_all(fd, data, size) != 0)
        abort();
    size_t used = strlen(seed_option);
    snprintf(seed_option + used, sizeof(seed_option) - used, "%s/proc/self/fd/%d",
             seed_option[used - 1] == '=' ? "" : ",", fd);
}

void fuzz_require_inside(const void *part, size_t part_size, const void *whole, size_t whole_size)
{
    uintptr_t offset = (uintptr_t)part - (uintptr_t)whole;
    if (offset > whole_size || part_size > whole_size - offset)
        abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static char **arguments;
    fuzz_make_seeds();
    arguments = calloc((size_t)*argc + 2, sizeof(*arguments));
    if (!arguments)
        abort();
    memcpy(arguments, *argv, (size_t)*argc * sizeof(*arguments));
    arguments[(*argc)++] = seed_option;
    *argv = arguments;
    return 0;
}
