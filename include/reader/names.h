/* SPDX-License-Identifier: MIT */
/* Distinct names, numbered from 1 in order of appearance. A name may lie under a parent, which
 * then has a lower number. */
#pragma once

#include <stdint.h>

#include "util/array.h"

#define NAME_NONE 0 /* no name, and no parent */
#define NAME_FAILED UINT32_MAX

struct name;

/* Zero-initialise it. */
struct names {
    ARRAY_OF(struct name *) list;
    struct name *index;
    ARRAY_OF(char) scratch;
};

/* Returns the name's number, or NAME_FAILED when out of memory. */
uint32_t names_add(struct names *names, uint32_t parent, const char *text, size_t length);
/* NAME_FAILED if it is not there. */
uint32_t names_find(struct names *names, uint32_t parent, const char *text);
void names_finish(struct names *names);

/* One more than the highest number. */
static inline uint32_t names_end(const struct names *names)
{
    return (uint32_t)names->list.count + 1;
}

/* NULL for NAME_NONE. */
const char *names_text(const struct names *names, uint32_t number);
uint32_t names_parent(const struct names *names, uint32_t number);
/* The name after those of its ancestors, valid until the next call on `names`. NULL for NAME_NONE.
 */
const char *names_path(const struct names *names, uint32_t number);
