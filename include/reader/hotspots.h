/* SPDX-License-Identifier: MIT */
/* Where a trace's shaders spent their time, instruction by instruction. Only the waves of one SIMD
 * of each engine are traced in such detail, so all figures are a sample. Times are shader clock
 * cycles, summed over those waves. */
#pragma once

#include "reader/analysis.h"
#include "reader/isa.h"
#include "rgp/contents.h"

/* The stage of code that came without metadata. */
#define HOTSPOT_STAGE_UNKNOWN HARDWARE_STAGE_COUNT
#define HOTSPOT_MAX_AWAITED 8

/* What an instruction's time was spent on. A wait for several things counts for the first of them.
 */
enum hotspot_cause {
    CAUSE_MEMORY,
    CAUSE_SCALAR_MEMORY,
    CAUSE_LDS,
    CAUSE_EXPORT,
    CAUSE_BARRIER,
    CAUSE_VECTOR_ALU,
    CAUSE_SCALAR_ALU, /* with branches */
    CAUSE_END,        /* s_endpgm, which lasts until the wave's stores and exports are done */
    CAUSE_OTHER,
    CAUSE_COUNT,
};

struct hotspot_figures {
    uint64_t hits;
    uint64_t latency; /* from being ready until the unit was free again; includes the stall */
    uint64_t stall;
    uint64_t idle; /* the gap before it, such as for fetching it */
};

struct hotspot_instruction {
    struct hotspot_figures figures;
    /* For the walk: where a wave goes from here, and the classes of step that simply lead there. */
    struct hotspot_instruction *next, *target;
    uint16_t plain_steps;

    uint8_t kind; /* enum isa_kind */
    uint8_t size;
    uint32_t offset; /* from the shader's address */
};

/* What the listing says about an instruction, beside its figures. */
struct hotspot_line {
    char *text; /* NULL without LLVM, or if LLVM does not know the instruction */
    /* Its latency. A barrier before GFX12 adds the next instruction's idle time, which is its wait.
     */
    uint64_t cost;
    enum hotspot_cause cause;
    uint32_t loop_depth;
    /* If a loop begins here, the index just after its last instruction; else 0. */
    uint32_t loop_end;
    /* Of a wait: the indices of the operations that it waits for. The first is the one that is
     * expected to finish last. Further ones than these are left out. */
    uint32_t awaited[HOTSPOT_MAX_AWAITED], awaited_count;
    bool is_store;
};

struct hotspot_shader {
    uint64_t address;
    const uint8_t *code;
    size_t size;
    enum hardware_stage stage; /* or HOTSPOT_STAGE_UNKNOWN */
    uint32_t api_stages;
    struct rgp_shader_resources resources;
    char function_name[RGP_FUNCTION_NAME_SIZE]; /* of a ray-tracing function */
    uint32_t pipeline;       /* the first in the analysis that has it, or ANALYSIS_NONE */
    uint32_t pipeline_count; /* of those that have it */

    bool is_bound; /* by a selected event; only set if unsampled shaders are wanted */

    uint64_t waves; /* that started in it or jumped to its start */
    /* Of the waves that ran it and ended: their lives, and the sum over that time of all
     * waves on their SIMD. The ratio is the occupancy that the shader ran at. */
    uint64_t wave_cycles, resident_wave_cycles;

    /* Of a shader that ran, these cover the code up to its padding. */
    struct hotspot_instruction *instructions;
    struct hotspot_line *lines;
    size_t instruction_count;
    uint64_t cost, cost_by_cause[CAUSE_COUNT];
    enum hotspot_cause main_cause;
    uint32_t main_instruction; /* the one with the most of that cause; for a wait, its operation */
};

struct hotspot_stage {
    uint64_t waves, wave_cycles;
};

/* Every traced wave that gave an instruction token is counted once. */
struct hotspot_waves {
    uint64_t matched;
    uint64_t unmatched; /* its tokens fit no shader that it could have run */
    uint64_t ambiguous; /* they fit several */
    uint64_t cut_off;   /* lost packets, preemption or the trace's end took some of its tokens */
};

struct hotspots {
    const struct analysis *analysis;
    ARRAY_OF(struct hotspot_shader *) shaders; /* those that ran, the costliest first */
    uint64_t cost;
    struct hotspot_waves waves;
    struct hotspot_stage stages[HOTSPOT_STAGE_UNKNOWN + 1];
    uint32_t traced_simds;
    uint64_t instructions_outside; /* that matched waves ran in code which the file lacks */
    bool has_code;
    size_t unreadable_code_objects;
    struct error text_error; /* why there is no text; empty otherwise */
};

struct hotspot_request {
    /* Code that the trace lacks: an ELF file or bare machine code, and where it was loaded. */
    const char *code_path;
    uint64_t code_address;
    /* NULL, or a flag for each of the analysis's events: only their waves are counted. */
    const bool *selected_events;
    /* NULL, or a flag for each of the analysis's pipelines: only their shaders are listed. */
    const bool *listed_pipelines;
    bool without_text;
    /* Also list the shaders of the events' pipelines that no traced wave ran. They have no
     * instructions. */
    bool with_unsampled_shaders;
    const char *llvm_library; /* NULL to look for one */
};

/* Reads the analysis's streams again; it must be decoded, and outlive the result. Shows progress if
 * stderr is a terminal. Returns 0 or -errno. */
int hotspots_collect(const struct analysis *analysis, const struct hotspot_request *request,
                     struct hotspots **hotspots, struct error *error);
/* Takes NULL too. */
void hotspots_destroy(struct hotspots *hotspots);

static inline uint64_t hotspot_waves_total(const struct hotspot_waves *waves)
{
    return waves->matched + waves->unmatched + waves->ambiguous + waves->cut_off;
}
