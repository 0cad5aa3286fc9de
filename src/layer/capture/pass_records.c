/* SPDX-License-Identifier: MIT */
#include "pass_records.h"

#include <stdlib.h>
#include <xxhash.h>

/* Labels with a frame's number in them would make the table grow for as long as a capture lasts.
 * So it is a cache, and a pass that has dropped out of it gets a second record. */
#define WRITTEN_SLOTS 4096

struct written_pass {
    uint64_t hash;
    uint32_t id; /* 0: empty */
};

static void write_target(struct context_writer *context, const struct pass_description *pass,
                         const struct pass_target *target)
{
    context_begin_object(context, NULL);
    context_uint(context, "format", target->format);
    if (target->name_offset)
        context_text(context, "name", (const char *)pass + target->name_offset);
    if (target->is_swapchain)
        context_bool(context, "swapchain", true);
    context_end_object(context);
}

static void write_pass(struct context_writer *context, uint32_t id,
                       const struct pass_description *pass, const char *label)
{
    context_begin_record(context, "pass");
    context_uint(context, "id", id);
    if (*label)
        context_text(context, "label", label);
    context_uint(context, "width", pass->width);
    context_uint(context, "height", pass->height);
    context_uint(context, "layers", pass->layers);
    context_uint(context, "samples", pass->samples);
    context_begin_array(context, "targets");
    for (uint32_t i = 0; i < pass->target_count; i++)
        write_target(context, pass, &pass->targets[i]);
    context_end_array(context);
    context_end_record(context);
}

uint32_t pass_records_add(struct pass_records *records, const struct pass_description *pass,
                          const struct label_stack *labels)
{
    if (!pass)
        return 0;
    size_t depth = labels->unkept ? 0 : labels->labels.count;
    const char *label = depth ? labels->labels.items[depth - 1].text : "";
    uint64_t hash = XXH3_64bits_withSeed(label, strlen(label), XXH3_64bits(pass, pass->size_bytes));

    if (!records->written)
        records->written = calloc(WRITTEN_SLOTS, sizeof(*records->written));
    struct written_pass unkept = {0};
    struct written_pass *slot =
        records->written ? &records->written[hash % WRITTEN_SLOTS] : &unkept;
    if (slot->id == 0 || slot->hash != hash) {
        *slot = (struct written_pass){.hash = hash, .id = ++records->last_id};
        write_pass(records->context, slot->id, pass, label);
    }
    return slot->id;
}

void pass_records_add_run(struct pass_records *records, const struct pass_run *run)
{
    struct context_writer *context = records->context;
    context_begin_record(context, "pass_run");
    if (run->pass)
        context_uint(context, "pass", run->pass);
    context_uint(context, "renderpass", run->renderpass);
    if (run->event_count) {
        context_uint(context, "command_buffer", run->command_buffer);
        context_uint(context, "first_event", run->first_event);
        context_uint(context, "event_count", run->event_count);
    }
    if (run->invocations) {
        context_uint(context, "vertex_invocations", run->invocations->vertices);
        context_uint(context, "pixel_invocations", run->invocations->pixels);
    }
    context_end_record(context);
}

void pass_records_finish(struct pass_records *records)
{
    free(records->written);
    records->written = NULL;
}
