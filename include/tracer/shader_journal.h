/* SPDX-License-Identifier: MIT */
/* A capture's shaders, in memory that is shared with the guardian, so that they outlive the
 * program. The layer appends; a record counts only once it is whole. No Vulkan. */
#pragma once

#include "tracer/shader_resolver.h"
#include "winsys/mapping.h"

/* Pages that are never written cost nothing but addresses, of which 32-bit programs have few. */
#define SHADER_JOURNAL_BYTES ((size_t)(sizeof(void *) == 8 ? 256 : 32) << 20)

/* The writer. Zeroed, it ignores every record. One thread at a time may use it. */
struct shader_journal {
    struct shader_journal_header *header;
    size_t capacity;
};

/* `memory` is zeroed and page-aligned. The other arguments are the resolver's. */
void shader_journal_init(struct shader_journal *journal, void *memory, size_t bytes,
                         uint32_t window, uint64_t start_time);

/* Where a launch's code lies, in case the program dies before it has been read. */
void shader_journal_add_mapping(struct shader_journal *journal,
                                const struct winsys_mapping *mapping);
void shader_journal_add_launch(struct shader_journal *journal, const struct shader_launch *launch);
void shader_journal_add_code(struct shader_journal *journal, const struct shader_code *code);
void shader_journal_add_name(struct shader_journal *journal, uint64_t api_hash, const char *name);

/* All launches so far have been resolved, and their memory may now be used for other code. */
void shader_journal_end_epoch(struct shader_journal *journal);

struct shader_recovery;

/* Rebuilds the shaders of a program that has died. Code that it had not yet read is read through
 * `drm_fd`, a duplicate of the driver's descriptor, or is missing if that is -1. `results` points
 * into the recovery. NULL when out of memory. */
struct shader_recovery *shader_journal_recover(const void *memory, size_t bytes,
                                               const struct chip *chip, int drm_fd,
                                               struct shader_results *results);

/* Takes NULL too. */
void shader_recovery_destroy(struct shader_recovery *recovery);
