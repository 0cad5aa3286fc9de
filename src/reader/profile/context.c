/* SPDX-License-Identifier: MIT */
#include "reader/context.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "context/format.h"
#include "context_fields.h"
#include "util/utf8.h"

static int copy_text(char **copy, struct json_object *record, const char *key)
{
    const char *text = field_text(record, key);
    free(*copy);
    *copy = strdup(text ? text : "");
    return *copy ? 0 : -ENOMEM;
}

static int read_capture(struct context *context, struct json_object *record)
{
    context->pid = (uint32_t)field_int(record, "pid");
    int result = copy_text(&context->program, record, "program");
    return result < 0 ? result : copy_text(&context->device, record, "device");
}

static int read_end(struct context *context, struct json_object *record)
{
    return copy_text(&context->outcome, record, "outcome");
}

static int read_counters_saturated(struct context *context, struct json_object *record)
{
    (void)record;
    context->counters_saturated = true;
    return 0;
}

/* Each returns 0, -ENOMEM, or -EINVAL for a record that cannot be true. */
static const struct {
    const char *type;
    int (*read)(struct context *context, struct json_object *record);
} record_readers[] = {
    {"capture", read_capture},
    {"pass", context_read_pass},
    {"pass_run", context_read_pass_run},
    {"draws", context_read_draws},
    {"pipeline", context_read_pipeline},
    {"spirv", context_read_spirv},
    {"frame", context_read_frame},
    {"thread", context_read_thread},
    {"calls", context_read_calls},
    {"calibration", context_read_calibration},
    {"hitch", context_read_hitch},
    {"timing", context_read_timing},
    {"first_row", context_read_first_row},
    {"timestamp_trial", context_read_timestamp_trial},
    {"sampled_command", context_read_sampled_command},
    {"sampled_row", context_read_sampled_row},
    {"hold", context_read_hold},
    {"counters_saturated", read_counters_saturated},
    {"end", read_end},
};

static int read_record(struct context *context, struct json_object *record)
{
    const char *type = field_text(record, "type");
    for (size_t i = 0; type && i < ARRAY_LENGTH(record_readers); i++) {
        if (strcmp(type, record_readers[i].type) == 0)
            return record_readers[i].read(context, record);
    }
    return type ? 0 : -EINVAL;
}

static int read_line(struct context *context, const char *line, size_t number, const char *path,
                     struct error *error)
{
    /* An editor may have added a byte order mark, or empty lines. */
    if (strncmp(line, UTF8_BYTE_ORDER_MARK, strlen(UTF8_BYTE_ORDER_MARK)) == 0)
        line += strlen(UTF8_BYTE_ORDER_MARK);
    if (line[strspn(line, " \t\r")] == '\n')
        return 0;
    struct json_object *record = json_tokener_parse(line);
    if (number == 1) {
        const char *format = field_text(record, "format");
        context->is_present = format && strcmp(format, CONTEXT_FORMAT) == 0;
    }
    int result = 0;
    if (number == 1 && context->is_present && field_int(record, "version") > CONTEXT_VERSION)
        result =
            error_set(error, -ENOTSUP, "%s is from a later sqtt-capture; update this one", path);
    else if (context->is_present && (result = read_record(context, record)) < 0)
        error_set(error, result, "%s, line %zu: %s; move that file away to read the capture alone",
                  path, number, result == -ENOMEM ? "out of memory" : "the record is damaged");
    json_object_put(record);
    return result;
}

int context_read(struct context *context, const char *capture_path, struct error *error)
{
    *context = (struct context){0};
    char path[PATH_MAX];
    if (!context_path_of(capture_path, path))
        return 0;
    /* A named pipe would wait for a writer, and a device may never end its line. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT
                   ? 0
                   : error_set(error, -errno, "cannot read %s: %s", path, strerror(errno));

    char *line = NULL;
    size_t capacity = 0, number = 0;
    int result = 0;
    /* A last line without its end was being written when the program died. Another program's file
     * of the same name is left after its first line. */
    for (ssize_t length; result == 0 && (number == 0 || context->is_present) &&
                         (length = getline(&line, &capacity, file)) > 0 &&
                         line[length - 1] == '\n';)
        result = read_line(context, line, ++number, path, error);
    free(line);
    fclose(file);
    return result;
}

void context_finish(struct context *context)
{
    context_cpu_finish(&context->cpu);
    context_passes_finish(&context->passes);
    context_pipelines_finish(&context->pipelines);
    context_timing_finish(&context->timing);
    free(context->program);
    free(context->device);
    free(context->outcome);
    *context = (struct context){0};
}

const char *context_cut_off(const struct context *context)
{
    const char *outcome = context->outcome;
    if (!context->is_present || (outcome && strcmp(outcome, "complete") == 0))
        return NULL;
    if (!outcome)
        return "its context file has no end, so the program was killed or still runs, or the disk "
               "filled";
    if (strcmp(outcome, "program ended") == 0)
        return "the program ended before the last frame or submit that was asked for";
    if (strcmp(outcome, "missed submits") == 0)
        return "some submits went by while another was waiting in the driver";
    if (strcmp(outcome, "work held back") == 0)
        return "some of its work still waited for a semaphore when it ended";
    if (strcmp(outcome, "overflowed") == 0)
        return "the trace buffer filled";
    return strcmp(outcome, "failed") == 0 ? "the layer failed while it wrote the file"
                                          : "the program died during it";
}
