/* SPDX-License-Identifier: MIT */
/* Follows a wave through its code. Each step stands for the next instruction, if their classes
 * agree, and says whether a branch was taken. */
#pragma once

#include "reader/traced_waves.h"
#include "shader_map.h"

/* What all walks of a trace share. Zero-initialise it, and fill the first two members. */
struct walker {
    const struct shader_map *map;
    enum gfx_level level;
    /* Whether the instructions that may or may not have a token are expected to have one. */
    bool expects_optional_tokens;
    bool out_of_memory;
    uint64_t steps_outside;
    /* Where a wave is while it is at no instruction. Every step from these takes the slow path. */
    struct hotspot_instruction outside; /* in code that the map lacks */
    struct hotspot_instruction jumping; /* between a jump and its target */
    struct hotspot_instruction nowhere; /* past the end of its code, or ended */
};

#define WALK_MAX_SHADERS 4u

/* How far one wave has come. */
struct walk {
    struct hotspot_instruction *at;
    /* The first few that it has been in: a prolog, the main part and an epilog. */
    struct hotspot_shader *shaders[WALK_MAX_SHADERS];
    uint32_t shader_count;
    /* If not NULL, a jump from unknown code to an unknown address leads to a copy of this one. */
    struct hotspot_shader *copied_shader;
    uint64_t previous_end; /* of the last instruction; UINT64_MAX before the first */
    uint64_t latest_end;   /* of all so far, which can overlap; at first, the wave's start */
    bool is_in_barrier;    /* it has entered the barrier that it is at */
};

/* `shader` is NULL for a wave that starts in unknown code. */
struct walk walk_begin(struct walker *walker, struct hotspot_shader *shader, uint64_t start_time);

/* Whether the steps fit the code, and lead through a known shader. If so, it moves the walk on, and
 * adds `sign` times the steps to their instructions' figures: 1 counts them, -1 takes back what was
 * counted, and 0 only tries them. */
bool walk_advance(struct walker *walker, struct walk *walk, const struct traced_wave *wave,
                  int sign);

/* Decodes the shader's instructions, if that has not been done. False when out of memory. */
bool walker_prepare(struct walker *walker, struct hotspot_shader *shader);
/* The instruction that starts at the offset of a prepared shader, or NULL. */
struct hotspot_instruction *shader_instruction_at(const struct hotspot_shader *shader,
                                                  uint64_t offset);
