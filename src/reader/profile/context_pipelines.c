/* SPDX-License-Identifier: MIT */
#include "reader/context_pipelines.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "context_fields.h"
#include "reader/context.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

struct record_reader {
    struct names *texts;
    int status; /* the first failure */
};

static void fail(struct record_reader *reader, int status)
{
    if (reader->status == 0)
        reader->status = status;
}

static const char *keep_text(struct record_reader *reader, const char *text)
{
    uint32_t number = names_add_text(reader->texts, text);
    if (number == NAME_FAILED)
        fail(reader, -ENOMEM);
    return number == NAME_NONE || number == NAME_FAILED ? "" : names_text(reader->texts, number);
}

static const char *read_text(struct record_reader *reader, struct json_object *object,
                             const char *key)
{
    return keep_text(reader, field_text(object, key));
}

static uint64_t read_hash(struct record_reader *reader, struct json_object *object, const char *key)
{
    const char *text = field_text(object, key);
    if (text && strlen(text) == 18 && strncmp(text, "0x", 2) == 0 &&
        strspn(text + 2, HEX_DIGITS) == 16)
        return strtoull(text + 2, NULL, 16);
    fail(reader, -EINVAL);
    return 0;
}

/* Fills `array` with `read` of each item of that field. */
#define READ_ARRAY(reader, array, object, key, read)                                               \
    do {                                                                                           \
        struct json_object *list_ = field_of_type(object, key, json_type_array);                   \
        size_t length_ = list_ ? json_object_array_length(list_) : 0;                              \
        if (!ARRAY_RESERVE(array, length_)) {                                                      \
            fail(reader, -ENOMEM);                                                                 \
            break;                                                                                 \
        }                                                                                          \
        for (size_t i_ = 0; i_ < length_; i_++)                                                    \
            (array)->items[i_] = read(reader, field_item(list_, i_));                              \
        (array)->count = length_;                                                                  \
    } while (0)

static struct context_stage read_stage(struct record_reader *reader, struct json_object *object)
{
    return (struct context_stage){
        .hash = read_hash(reader, object, "hash"),
        .stage = read_text(reader, object, "stage"),
        .hash_of = read_text(reader, object, "hash_of"),
        .entry_point = read_text(reader, object, "entry_point"),
        .name = read_text(reader, object, "name"),
    };
}

static const char *read_stage_name(struct record_reader *reader, struct json_object *item)
{
    return read_text(reader, item, NULL);
}

static struct context_statistic read_statistic(struct record_reader *reader,
                                               struct json_object *object)
{
    double value = NAN;
    char text[32] = "";
    if (field_of_type(object, "value", json_type_int) ||
        field_of_type(object, "value", json_type_boolean)) {
        struct json_object *field = json_object_object_get(object, "value");
        value = json_object_get_double(field);
        snprintf(text, sizeof(text), "%s", json_object_get_string(field));
    } else if (field_of_type(object, "value_millionths", json_type_int)) {
        value = (double)field_int(object, "value_millionths") / 1e6;
        snprintf(text, sizeof(text), "%.15g", value);
    }
    return (struct context_statistic){
        .name = read_text(reader, object, "name"),
        .description = read_text(reader, object, "description"),
        .value = value,
        .text = keep_text(reader, text),
    };
}

static struct context_listing read_listing(struct record_reader *reader, struct json_object *object)
{
    return (struct context_listing){
        .name = read_text(reader, object, "name"),
        .description = read_text(reader, object, "description"),
        .text = read_text(reader, object, "text"),
    };
}

static struct context_executable read_executable(struct record_reader *reader,
                                                 struct json_object *object)
{
    struct context_executable executable = {
        .name = read_text(reader, object, "name"),
        .subgroup_size = (uint32_t)field_int(object, "subgroup_size"),
    };
    READ_ARRAY(reader, &executable.stages, object, "stages", read_stage_name);
    READ_ARRAY(reader, &executable.statistics, object, "statistics", read_statistic);
    READ_ARRAY(reader, &executable.listings, object, "listings", read_listing);
    return executable;
}

int context_read_pipeline(struct context *context, struct json_object *record)
{
    struct record_reader reader = {.texts = &context->pipelines.texts};
    struct context_pipeline *pipeline = ARRAY_PUSH(&context->pipelines.pipelines);
    if (!pipeline)
        return -ENOMEM;
    *pipeline = (struct context_pipeline){
        .hash = read_hash(&reader, record, "hash"),
        .trace_hash = read_hash(&reader, record, "trace_hash"),
        .name = read_text(&reader, record, "name"),
        .workgroup_invocations = (uint32_t)field_int(record, "workgroup_invocations"),
    };
    READ_ARRAY(&reader, &pipeline->stages, record, "stages", read_stage);
    READ_ARRAY(&reader, &pipeline->executables, record, "executables", read_executable);
    return reader.status;
}

static unsigned digit_value(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : (digit | ('a' - 'A')) - 'a' + 10);
}

int context_read_spirv(struct context *context, struct json_object *record)
{
    struct record_reader reader = {0};
    uint64_t hash = read_hash(&reader, record, "hash");
    const char *digits = field_text(record, "code");
    size_t length = digits ? strspn(digits, HEX_DIGITS) : 0;
    if (reader.status < 0 || length == 0 || length % 2 || digits[length] != '\0')
        return -EINVAL;

    uint8_t *code = malloc(length / 2);
    struct context_spirv *spirv = code ? ARRAY_PUSH(&context->pipelines.spirv) : NULL;
    if (!spirv) {
        free(code);
        return -ENOMEM;
    }
    for (size_t i = 0; i < length / 2; i++)
        code[i] = (uint8_t)(digit_value(digits[2 * i]) << 4 | digit_value(digits[2 * i + 1]));
    *spirv = (struct context_spirv){.hash = hash, .size = length / 2, .code = code};
    return 0;
}

void context_pipelines_finish(struct context_pipelines *pipelines)
{
    for (size_t i = 0; i < pipelines->pipelines.count; i++) {
        struct context_pipeline *pipeline = &pipelines->pipelines.items[i];
        for (size_t j = 0; j < pipeline->executables.count; j++) {
            free(pipeline->executables.items[j].stages.items);
            free(pipeline->executables.items[j].statistics.items);
            free(pipeline->executables.items[j].listings.items);
        }
        free(pipeline->executables.items);
        free(pipeline->stages.items);
    }
    for (size_t i = 0; i < pipelines->spirv.count; i++)
        free(pipelines->spirv.items[i].code);
    free(pipelines->pipelines.items);
    free(pipelines->spirv.items);
    names_finish(&pipelines->texts);
}
