/* SPDX-License-Identifier: MIT */
/* All the shaders that a trace could have run, by address and by pipeline. Functions that return
 * bool give false when out of memory. */
#pragma once

#include "code_file.h"
#include "reader/hotspots.h"

/* Room for a pipeline's shaders. Those of a larger ray-tracing pipeline are still found by address.
 */
#define SHADER_MAP_MAX_LISTED 1024u

/* A shader of a code object. Several objects may have the same one. */
struct object_shader {
    struct rgp_hash object;
    struct hotspot_shader *shader;
};

struct pipeline_object {
    uint32_t pipeline;
    struct rgp_hash object;
};

/* Zero-initialise it, add the code, and then finish it with shader_map_index(). */
struct shader_map {
    ARRAY_OF(struct object_shader) object_shaders;     /* by object */
    ARRAY_OF(struct pipeline_object) pipeline_objects; /* by pipeline */
    ARRAY_OF(struct hotspot_shader *) shaders;         /* by address; owned */
    size_t unreadable_objects;
};

/* Adds the code objects of the analysis's .rgp file. */
bool shader_map_add_container(struct shader_map *map, const struct analysis *analysis);
/* Adds a file that was loaded at `address`, as one shader for each address that waves started at.
 */
bool shader_map_add_file(struct shader_map *map, const struct analysis *analysis,
                         const struct code_file *file, uint64_t address);
bool shader_map_index(struct shader_map *map);
void shader_map_finish(struct shader_map *map);

/* The index of the first shader that starts at or after `address`. */
size_t shader_map_first_from(const struct shader_map *map, uint64_t address);
/* NULL if no shader holds the address. */
struct hotspot_shader *shader_map_find(const struct shader_map *map, uint64_t address);
/* Gives up to `capacity` of a pipeline's shaders, and returns their number. */
size_t shader_map_list_pipeline(const struct shader_map *map, uint32_t pipeline,
                                struct hotspot_shader **shaders, size_t capacity);
