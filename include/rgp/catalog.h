/* SPDX-License-Identifier: MIT */
/* Turns "this pipeline ran this shader" into code objects, loader events and correlations.
 *
 * A code object has one address and holds the gaps between its shaders, but a driver shares shaders
 * among pipelines and puts them anywhere. So shaders share an object only if they are close
 * neighbours that serve the same pipelines: each is stored once, and no object covers another. */
#pragma once

#include <stdbool.h>

#include "rgp/writer.h"

struct rgp_catalog;

struct rgp_sighting {
    struct rgp_shader shader; /* its offset is its GPU address; its code must outlive the catalog */
    /* As in struct rgp_code_object, or NULL. A function gets an object to itself. */
    const char *function_name, *function_kind;
    uint64_t cpu_time;
};

/* `start_time` is a CPU time before the trace. NULL when out of memory. */
struct rgp_catalog *rgp_catalog_create(uint64_t start_time);
void rgp_catalog_destroy(struct rgp_catalog *catalog);

/* Repeats are harmless. False when out of memory, with the catalog still usable. */
bool rgp_catalog_add(struct rgp_catalog *catalog, uint64_t api_hash,
                     const struct rgp_sighting *sighting);

/* Names a pipeline that has been added. A long name is cut between UTF-8 characters. */
void rgp_catalog_name(struct rgp_catalog *catalog, uint64_t api_hash, const char *name);

size_t rgp_catalog_shader_count(const struct rgp_catalog *catalog);

/* Call it once. `code` points into the catalog. False when out of memory. */
bool rgp_catalog_build(struct rgp_catalog *catalog, struct rgp_code *code);
