/* SPDX-License-Identifier: MIT */
#include "tracer/shader_journal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"

#define RECORD_ALIGNMENT 8

struct shader_journal_header {
    uint64_t start_time;
    uint32_t window;
    _Atomic uint32_t used_bytes; /* Of whole records, which follow. */
    uint32_t is_full;
    uint32_t padding;
};

enum record_type {
    RECORD_MAPPING,   /* struct winsys_mapping */
    RECORD_LAUNCH,    /* struct shader_launch */
    RECORD_CODE,      /* The dwords at the address `key`. */
    RECORD_NAME,      /* The terminated name of the pipeline with the hash `key`. */
    RECORD_EPOCH_END, /* Empty. */
};

struct record {
    uint32_t type, bytes; /* `bytes` of data follow, and then padding. */
    uint64_t key;
};

/* Writing */

void shader_journal_init(struct shader_journal *journal, void *memory, size_t bytes,
                         uint32_t window, uint64_t start_time)
{
    *journal = (struct shader_journal){
        .header = memory,
        .capacity = bytes - sizeof(*journal->header),
    };
    journal->header->window = window;
    journal->header->start_time = start_time;
}

static uint64_t record_size(uint64_t data_bytes)
{
    return sizeof(struct record) + align_up(data_bytes, RECORD_ALIGNMENT);
}

static void append(struct shader_journal *journal, enum record_type type, uint64_t key,
                   const void *data, size_t bytes)
{
    struct shader_journal_header *header = journal->header;
    if (!header || header->is_full)
        return;
    uint32_t used = header->used_bytes;
    if (record_size(bytes) > journal->capacity - used) {
        header->is_full = true;
        return;
    }
    struct record *record = (void *)((char *)(header + 1) + used);
    *record = (struct record){.type = type, .bytes = (uint32_t)bytes, .key = key};
    memcpy(record + 1, data, bytes);
    header->used_bytes = used + (uint32_t)record_size(bytes);
}

void shader_journal_add_mapping(struct shader_journal *journal,
                                const struct winsys_mapping *mapping)
{
    append(journal, RECORD_MAPPING, 0, mapping, sizeof(*mapping));
}

void shader_journal_add_launch(struct shader_journal *journal, const struct shader_launch *launch)
{
    append(journal, RECORD_LAUNCH, 0, launch, shader_launch_bytes(launch->function_count));
}

void shader_journal_add_code(struct shader_journal *journal, const struct shader_code *code)
{
    append(journal, RECORD_CODE, code->address, code->dwords, code->count * sizeof(uint32_t));
}

void shader_journal_add_name(struct shader_journal *journal, uint64_t api_hash, const char *name)
{
    append(journal, RECORD_NAME, api_hash, name, strlen(name) + 1);
}

void shader_journal_end_epoch(struct shader_journal *journal)
{
    append(journal, RECORD_EPOCH_END, 0, "", 0);
}

/* Recovering. A program that crashed may have written over the journal, so nothing is trusted. */

struct shader_recovery {
    struct shader_resolver resolver;
    int drm_fd;
    ARRAY_OF(struct winsys_mapping) mappings; /* Of the epoch that is being resolved. */
};

struct record_range {
    const char *at, *end;
};

/* NULL at the end. */
static const struct record *take_record(struct record_range *range)
{
    const struct record *record = (const void *)range->at;
    size_t left = (size_t)(range->end - range->at);
    if (left < sizeof(*record) || record_size(record->bytes) > left)
        return NULL;
    range->at += record_size(record->bytes);
    return record;
}

static size_t read_drivers_memory(void *user, uint64_t address, void *to, size_t size)
{
    const struct shader_recovery *recovery = user;
    for (size_t i = recovery->mappings.count; i-- > 0;) {
        const struct winsys_mapping *mapping = &recovery->mappings.items[i];
        if (winsys_mapping_holds(mapping, address))
            return winsys_mapping_read(mapping, recovery->drm_fd, address, to, size);
    }
    return 0;
}

/* Takes an epoch's code and mappings, which may come after the launches that need them. Returns
 * whether the epoch has ended. */
static bool load_epoch(struct shader_recovery *recovery, struct record_range *range)
{
    for (const struct record *record; (record = take_record(range));) {
        const void *data = record + 1;
        if (record->type == RECORD_EPOCH_END)
            return true;
        if (record->type == RECORD_CODE && record->bytes >= sizeof(uint32_t)) {
            shader_store_put(&recovery->resolver.store, record->key, data,
                             record->bytes / sizeof(uint32_t));
        } else if (record->type == RECORD_MAPPING &&
                   record->bytes == sizeof(struct winsys_mapping)) {
            struct winsys_mapping *mapping = ARRAY_PUSH(&recovery->mappings);
            if (mapping)
                memcpy(mapping, data, sizeof(*mapping));
        }
    }
    return false;
}

static bool is_whole_launch(const struct shader_launch *launch, size_t bytes)
{
    if (bytes < shader_launch_bytes(0) ||
        launch->function_count > (bytes - shader_launch_bytes(0)) / sizeof(*launch->functions))
        return false;
    for (uint32_t i = 0; i < launch->function_count; i++) {
        const struct shader_function *function = &launch->functions[i];
        if (!memchr(function->name, 0, sizeof(function->name)) ||
            !memchr(function->kind, 0, sizeof(function->kind)))
            return false;
    }
    return true;
}

static void resolve_epoch(struct shader_resolver *resolver, struct record_range range)
{
    for (const struct record *record; (record = take_record(&range));) {
        const void *data = record + 1;
        if (record->type == RECORD_LAUNCH && is_whole_launch(data, record->bytes))
            shader_resolver_add(resolver, data);
        else if (record->type == RECORD_NAME && memchr(data, 0, record->bytes))
            shader_resolver_name(resolver, record->key, data);
    }
}

struct shader_recovery *shader_journal_recover(const void *memory, size_t bytes,
                                               const struct chip *chip, int drm_fd,
                                               struct shader_results *results)
{
    const struct shader_journal_header *header = memory;
    struct shader_recovery *recovery = calloc(1, sizeof(*recovery));
    const struct shader_memory drivers = {.user = recovery, .read = read_drivers_memory};
    if (!recovery || !shader_resolver_init(&recovery->resolver, chip, header->window,
                                           header->start_time, &drivers)) {
        free(recovery);
        return NULL;
    }
    recovery->drm_fd = drm_fd;

    size_t used = header->used_bytes, capacity = bytes - sizeof(*header);
    struct record_range rest = {.at = (const char *)(header + 1)};
    rest.end = rest.at + (used < capacity ? used : capacity);
    for (bool has_ended = true; has_ended; recovery->resolver.store.epoch++) {
        const char *first = rest.at;
        has_ended = load_epoch(recovery, &rest);
        /* Only the last epoch's addresses still hold their code. A full journal lacks that one. */
        if (has_ended || header->is_full)
            recovery->mappings.count = 0;
        resolve_epoch(&recovery->resolver, (struct record_range){.at = first, .end = rest.at});
    }
    *results = shader_resolver_results(&recovery->resolver);
    results->out_of_memory |= header->is_full != 0;
    return recovery;
}

void shader_recovery_destroy(struct shader_recovery *recovery)
{
    if (!recovery)
        return;
    shader_resolver_finish(&recovery->resolver);
    free(recovery->mappings.items);
    free(recovery);
}
