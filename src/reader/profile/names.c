/* SPDX-License-Identifier: MIT */
#include "reader/names.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#include <uthash.h>

#include "csv/columns.h"

#define SEPARATOR_LENGTH (sizeof(TIMING_LABEL_SEPARATOR) - 1)

struct name {
    UT_hash_handle hh;
    size_t length, path_length;
    uint32_t number;
    /* These two are the key. */
    uint32_t parent;
    char text[];
};

static const struct name *get(const struct names *names, uint32_t number)
{
    return number == NAME_NONE ? NULL : names->list.items[number - 1];
}

/* `scratch` has room for the key. */
static uint32_t find(struct names *names, uint32_t parent, const char *text, size_t length)
{
    memcpy(mempcpy(names->scratch.items, &parent, sizeof(parent)), text, length);
    struct name *name;
    HASH_FIND(hh, names->index, names->scratch.items, (unsigned)(sizeof(parent) + length), name);
    return name ? name->number : NAME_FAILED;
}

uint32_t names_find(struct names *names, uint32_t parent, const char *text)
{
    size_t length = strlen(text);
    bool longer_than_all = sizeof(parent) + length > names->scratch.capacity;
    return longer_than_all ? NAME_FAILED : find(names, parent, text, length);
}

uint32_t names_add(struct names *names, uint32_t parent, const char *text, size_t length)
{
    /* `scratch` grows here to hold this name's path, so that names_path() need not allocate. */
    size_t path_length = length + (parent ? get(names, parent)->path_length + SEPARATOR_LENGTH : 0);
    if (!ARRAY_RESERVE(&names->scratch, sizeof(parent) + path_length))
        return NAME_FAILED;
    uint32_t number = find(names, parent, text, length);
    if (number != NAME_FAILED || !ARRAY_RESERVE(&names->list, names->list.count + 1))
        return number;

    struct name *name = malloc(sizeof(*name) + length + 1);
    if (!name)
        return NAME_FAILED;
    *name = (struct name){
        .length = length, .path_length = path_length, .number = names_end(names), .parent = parent};
    *(char *)mempcpy(name->text, text, length) = '\0';
    HASH_ADD_KEYPTR(hh, names->index, (char *)name + offsetof(struct name, parent),
                    (unsigned)(sizeof(parent) + length), name);
    if (!name->hh.tbl) {
        free(name);
        return NAME_FAILED;
    }
    names->list.items[names->list.count++] = name;
    return name->number;
}

uint32_t names_add_text(struct names *names, const char *text)
{
    return text && *text ? names_add(names, NAME_NONE, text, strlen(text)) : NAME_NONE;
}

uint32_t names_add_printf(struct names *names, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NAME_FAILED;
    uint32_t number = names_add_text(names, text);
    free(text);
    return number;
}

/* Without printf, as a timing file calls it twice for each row. */
uint32_t names_add_number(struct names *names, uint64_t number)
{
    char digits[20], *end = digits + sizeof(digits), *start = end;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    return names_add(names, NAME_NONE, start, (size_t)(end - start));
}

bool names_rename(struct names *names, uint32_t number, const char *text)
{
    uint32_t next = names_end(names);
    uint32_t added = names_add(names, names_parent(names, number), text, strlen(text));
    if (added != next)
        return added != NAME_FAILED;
    struct name **place = &names->list.items[number - 1];
    HASH_DELETE(hh, names->index, *place);
    free(*place);
    *place = names->list.items[--names->list.count];
    (*place)->number = number;
    return true;
}

void names_finish(struct names *names)
{
    HASH_CLEAR(hh, names->index);
    for (size_t i = 0; i < names->list.count; i++)
        free(names->list.items[i]);
    free(names->list.items);
    free(names->scratch.items);
}

const char *names_text(const struct names *names, uint32_t number)
{
    return number == NAME_NONE ? NULL : get(names, number)->text;
}

uint32_t names_parent(const struct names *names, uint32_t number)
{
    return number == NAME_NONE ? NAME_NONE : get(names, number)->parent;
}

uint32_t names_common_ancestor(const struct names *names, uint32_t a, uint32_t b)
{
    while (a != b) {
        uint32_t *higher = a > b ? &a : &b;
        *higher = names_parent(names, *higher);
    }
    return a;
}

const char *names_path(const struct names *names, uint32_t number)
{
    const struct name *name = get(names, number);
    if (!name)
        return NULL;
    char *path = names->scratch.items;
    path[name->path_length] = '\0';
    for (; name; name = get(names, name->parent)) {
        char *text = memcpy(path + name->path_length - name->length, name->text, name->length);
        if (name->parent)
            memcpy(text - SEPARATOR_LENGTH, TIMING_LABEL_SEPARATOR, SEPARATOR_LENGTH);
    }
    return path;
}
