/* SPDX-License-Identifier: MIT */
/* Distinct names, numbered from 1 in order of appearance. A name may lie under a parent, which
 * then has a lower number. */
#pragma once

#include <stdint.h>

#include "util/array.h"
#include "util/macros.h"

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
/* The same without a parent. NULL and empty text give NAME_NONE. */
uint32_t names_add_text(struct names *names, const char *text);
uint32_t names_add_printf(struct names *names, const char *format, ...) PRINTF_LIKE(2, 3);
uint32_t names_add_number(struct names *names, uint64_t number);
/* NAME_FAILED if it is not there. */
uint32_t names_find(struct names *names, uint32_t parent, const char *text);
/* Gives a name that has no children other text, unless that is taken. False when out of memory. */
bool names_rename(struct names *names, uint32_t number, const char *text);
void names_finish(struct names *names);

/* One more than the highest number. */
static inline uint32_t names_end(const struct names *names)
{
    return (uint32_t)names->list.count + 1;
}

/* NULL for NAME_NONE. */
const char *names_text(const struct names *names, uint32_t number);
uint32_t names_parent(const struct names *names, uint32_t number);
/* The innermost name that is, or lies above, both. */
uint32_t names_common_ancestor(const struct names *names, uint32_t a, uint32_t b);
/* "outer > inner", valid until the next call on `names`. NULL for NAME_NONE. */
const char *names_path(const struct names *names, uint32_t number);
