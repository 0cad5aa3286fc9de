/* SPDX-License-Identifier: MIT */
#include "reader/context_cpu.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "context_fields.h"
#include "reader/context.h"

/* The indices in one item of `calls`. */
enum {
    CALL_KIND,
    CALL_OFFSET_NS,
    CALL_DURATION_NS,
    CALL_DETAIL
};

static bool is_time(int64_t ns)
{
    return ns >= 0 && ns <= CONTEXT_MAX_NS;
}

int context_read_frame(struct context *context, struct json_object *record)
{
    struct context_frame frame = {
        .number = (uint64_t)field_int(record, "frame"),
        .start_ns = field_int(record, "start_ns"),
        .end_ns = field_int(record, "end_ns"),
        .tid = (uint32_t)field_int(record, "tid"),
    };
    /* Frames follow each other, which every sweep over them relies on. */
    size_t count = context->cpu.frames.count;
    const struct context_frame *earlier = context->cpu.frames.items;
    if (!is_time(frame.start_ns) || !is_time(frame.end_ns) || frame.end_ns < frame.start_ns ||
        (count > 0 &&
         (frame.number <= earlier[count - 1].number || frame.start_ns < earlier[count - 1].end_ns)))
        return -EINVAL;
    return ARRAY_APPEND(&context->cpu.frames, frame) ? 0 : -ENOMEM;
}

int context_read_thread(struct context *context, struct json_object *record)
{
    const char *name = field_text(record, "name");
    if (!name || !*name)
        return 0;
    struct context_thread thread = {.tid = (uint32_t)field_int(record, "tid"),
                                    .name = strdup(name)};
    if (thread.name && ARRAY_APPEND(&context->cpu.threads, thread))
        return 0;
    free(thread.name);
    return -ENOMEM;
}

static int read_call(struct context_cpu *cpu, struct json_object *item, uint32_t tid, int64_t base)
{
    const char *word = field_text(field_item(item, CALL_KIND), NULL);
    int64_t offset = field_int(field_item(item, CALL_OFFSET_NS), NULL);
    int64_t duration = field_int(field_item(item, CALL_DURATION_NS), NULL);
    if (!word || !is_time(offset) || !is_time(duration))
        return -EINVAL;

    struct context_call call = {
        .start_ns = base + offset,
        .end_ns = base + offset + duration,
        .detail = (uint64_t)field_int(field_item(item, CALL_DETAIL), NULL),
        .tid = tid,
    };
    while (call.kind < CPU_CALL_KIND_COUNT && strcmp(word, cpu_call_word(call.kind)) != 0)
        call.kind++;
    if (call.kind == CPU_CALL_KIND_COUNT)
        return 0; /* a kind from a later release */
    return ARRAY_APPEND(&cpu->calls, call) ? 0 : -ENOMEM;
}

int context_read_calls(struct context *context, struct json_object *record)
{
    struct json_object *calls = field_of_type(record, "calls", json_type_array);
    uint32_t tid = (uint32_t)field_int(record, "tid");
    int64_t base = field_int(record, "start_ns");
    int result = calls && is_time(base) ? 0 : -EINVAL;
    for (size_t i = 0; result == 0 && i < json_object_array_length(calls); i++)
        result = read_call(&context->cpu, field_item(calls, i), tid, base);
    return result;
}

int context_read_calibration(struct context *context, struct json_object *record)
{
    struct context_calibration calibration = {
        .cpu_ns = field_int(record, "cpu_ns"),
        .gpu_ns = field_int(record, "gpu_ns"),
        .has_gpu_ns = field_of_type(record, "gpu_ns", json_type_int) != NULL,
        .boottime_ns = field_int(record, "boottime_ns"),
    };
    if (!is_time(calibration.cpu_ns) || !is_time(calibration.boottime_ns))
        return -EINVAL;
    return ARRAY_APPEND(&context->cpu.calibrations, calibration) ? 0 : -ENOMEM;
}

int context_read_hitch(struct context *context, struct json_object *record)
{
    uint64_t frame = (uint64_t)field_int(record, "frame");
    return ARRAY_APPEND(&context->cpu.hitch_frames, frame) ? 0 : -ENOMEM;
}

int context_read_hold(struct context *context, struct json_object *record)
{
    struct context_hold hold = {
        .start_ns = field_int(record, "start_ns"),
        .end_ns = field_int(record, "end_ns"),
    };
    size_t count = context->cpu.holds.count;
    if (!is_time(hold.start_ns) || !is_time(hold.end_ns) || hold.end_ns < hold.start_ns ||
        (count && hold.start_ns < context->cpu.holds.items[count - 1].end_ns))
        return -EINVAL;
    return ARRAY_APPEND(&context->cpu.holds, hold) ? 0 : -ENOMEM;
}

void context_cpu_finish(struct context_cpu *cpu)
{
    for (size_t i = 0; i < cpu->threads.count; i++)
        free(cpu->threads.items[i].name);
    free(cpu->frames.items);
    free(cpu->threads.items);
    free(cpu->calls.items);
    free(cpu->calibrations.items);
    free(cpu->hitch_frames.items);
    free(cpu->holds.items);
}
