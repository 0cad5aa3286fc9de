/* SPDX-License-Identifier: MIT */
/* Gives back the pages of a mapped file once they have been read, so that the resident memory does
 * not grow with the file. They are read from the file again if they are needed later. */
#pragma once

#include <stdbool.h>
#include <sys/mman.h>

#include "util/macros.h"

/* Any page size divides it. */
#define PAGE_DROPPER_STEP ((uintptr_t)4 << 20)

struct page_dropper {
    uintptr_t dropped_to;
};

/* Memory that is not a file's mapping would lose its contents, so it is left alone. */
static inline struct page_dropper page_dropper_begin(const void *start, bool is_mapped_file)
{
    uintptr_t first = (uintptr_t)align_up((uintptr_t)start, PAGE_DROPPER_STEP);
    return (struct page_dropper){.dropped_to = is_mapped_file ? first : UINTPTR_MAX};
}

static inline void page_dropper_advance(struct page_dropper *dropper, const void *read_to)
{
    uintptr_t end = (uintptr_t)read_to & ~(PAGE_DROPPER_STEP - 1);
    if (end > dropper->dropped_to) {
        madvise((void *)dropper->dropped_to, end - dropper->dropped_to, MADV_DONTNEED);
        dropper->dropped_to = end;
    }
}
