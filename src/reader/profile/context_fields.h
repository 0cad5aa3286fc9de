/* SPDX-License-Identifier: MIT */
/* The fields of a context file's records. One that is missing or of another type reads as 0, false
 * or NULL. A NULL `key` stands for the value itself, such as an item of an array. */
#pragma once

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

static inline struct json_object *field_of_type(struct json_object *record, const char *key,
                                                enum json_type type)
{
    struct json_object *field = key ? json_object_object_get(record, key) : record;
    return json_object_is_type(field, type) ? field : NULL;
}

static inline int64_t field_int(struct json_object *record, const char *key)
{
    return json_object_get_int64(field_of_type(record, key, json_type_int));
}

/* It lives as long as the record. */
static inline const char *field_text(struct json_object *record, const char *key)
{
    return json_object_get_string(field_of_type(record, key, json_type_string));
}

/* NULL past the end, and for anything but an array. */
static inline struct json_object *field_item(struct json_object *array, size_t index)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_get_idx(array, index)
                                                       : NULL;
}
