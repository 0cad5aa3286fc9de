/* SPDX-License-Identifier: MIT */
/* Reads .rgp files from any writer, trusting none of their bytes. */
#pragma once

#include <stdbool.h>

#include "rgp/contents.h"
#include "rgp/counters.h"
#include "sqtt/chip.h"
#include "util/array.h"
#include "util/message.h"

struct rgp_defect {
    uint64_t offset;
    char cause[160];
};

/* One ELF file, with its padding. */
struct rgp_elf {
    const void *data;
    size_t size;
};

/* Traces and ELF files point into the parsed bytes. Strings are terminated, but may hold any
 * other byte. A chunk that the file lacks is all zeros. */
struct rgp_file {
    struct rgp_header header;
    struct rgp_cpu_info cpu;
    struct rgp_asic_info asic;
    struct rgp_api_info api;
    bool cut_off;             /* The program died during the trace, and the guardian saved it. */
    enum gfx_level gfx_level; /* valid whenever there are traces */
    ARRAY_OF(struct rgp_trace) traces;
    ARRAY_OF(struct rgp_elf) code_objects;
    ARRAY_OF(struct rgp_loader_event) loads;
    ARRAY_OF(struct rgp_correlation) correlations;
    ARRAY_OF(struct rgp_queue) queues;
    ARRAY_OF(struct rgp_queue_event) queue_events;
    ARRAY_OF(struct rgp_clock_sample) clock_samples;
    struct rgp_counter_series counters;
    size_t skipped_chunks; /* of types that we do not read, such as raw counters */
    ARRAY_OF(struct rgp_defect) defects;
};

/* Whether the bytes begin as an .rgp file does, in the classic container or in RDF. */
bool rgp_has_signature(const void *data, size_t size);

/* Returns 0 for a sound file. -EBADMSG: `defects` lists what is wrong, `error` has the first with
 * its offset, and `file` holds what could be read, including what is left of a cut trace.
 * -ENOTSUP (RDF, or a later version) and -ENOMEM also fill `error`. Always finish the file. */
int rgp_file_parse(struct rgp_file *file, const void *data, size_t size, struct error *error);
void rgp_file_finish(struct rgp_file *file);

/* Reads the symbols and metadata of one ELF file; the code points into it. A shader's address is
 * its offset plus that of the loader event with the object's hash. Returns 0, -EBADMSG, or
 * -ENOTSUP for a sound file with another kind of metadata, as from OpenCL or HIP. */
int rgp_code_object_parse(struct rgp_code_object *object, const struct rgp_elf *elf,
                          struct error *error);
