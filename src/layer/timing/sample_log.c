/* SPDX-License-Identifier: MIT */
#include "sample_log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/hash_table.h"
#include "util/macros.h"

/* Beyond this, new commands are described again each time, so that memory stays bounded. */
#define MAX_KNOWN_COMMANDS 65536

struct known_command {
    uint64_t hash;
    uint32_t id;
    UT_hash_handle hh;
};

static uint64_t hash_command(const struct row *row)
{
    uint64_t hash = XXH3_64bits_withSeed(row->shaders, sizeof(row->shaders), row->count);
    const char *const texts[] = {row->type, row->pipeline, row->label};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        hash = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), hash);
    return hash;
}

static void describe_command(struct context_writer *context, uint32_t id, const struct row *row)
{
    context_begin_record(context, "sampled_command");
    context_uint(context, "id", id);
    context_text(context, "command", row->type);
    context_uint(context, "count", row->count);
    context_begin_array(context, "shaders");
    for (int stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        char hash[16];
        snprintf(hash, sizeof(hash), "0x%0*" PRIx32, row->shaders[stage] ? 8 : 1,
                 row->shaders[stage]);
        context_text(context, NULL, hash);
    }
    context_end_array(context);
    context_text(context, "pipeline", row->pipeline);
    context_text(context, "label", row->label);
    context_end_record(context);
}

static uint32_t identify_command(struct sample_log *log, const struct row *row)
{
    uint64_t hash = hash_command(row);
    struct known_command *known;
    HASH_FIND(hh, log->known, &hash, sizeof(hash), known);
    if (known)
        return known->id;

    uint32_t id = log->described_count++;
    describe_command(log->context, id, row);
    if (id < MAX_KNOWN_COMMANDS && (known = malloc(sizeof(*known)))) {
        *known = (struct known_command){.hash = hash, .id = id};
        HASH_ADD_OR_FREE(log->known, hash, known);
    }
    return id;
}

static void end_row(struct sample_log *log)
{
    struct context_writer *context = log->context;
    if (log->commands.count == 0)
        return;
    context_begin_record(context, "sampled_row");
    context_uint(context, "batch", log->batch);
    context_uint(context, "event_index", log->event_index);
    context_uint(context, "time_ns", log->time_ns);
    context_begin_array(context, "commands");
    for (size_t i = 0; i < log->commands.count; i++)
        context_uint(context, NULL, log->commands.items[i]);
    context_end_array(context);
    context_end_record(context);
    log->commands.count = 0;
}

/* If a later row has begun, that has ended this one. */
void sample_log_note_row(struct sample_log *log, const struct row *row)
{
    if (row->batch == log->batch && row->event_index == log->event_index)
        end_row(log);
}

static void take_command(struct row_sink *sink, const struct row *row)
{
    struct sample_log *log = CONTAINER_OF(sink, struct sample_log, sink);
    if (!row->joined) {
        end_row(log);
        log->batch = row->batch;
        log->event_index = row->event_index;
        log->time_ns = row->time_ns;
    }
    uint32_t id = identify_command(log, row), *added = ARRAY_PUSH(&log->commands);
    if (added)
        *added = id;
    else
        log->context->status = -ENOMEM;
}

void sample_log_init(struct sample_log *log, struct context_writer *context)
{
    *log = (struct sample_log){.sink.take = take_command, .context = context};
}

void sample_log_finish(struct sample_log *log)
{
    HASH_FREE_ALL(log->known, free);
    free(log->commands.items);
}
