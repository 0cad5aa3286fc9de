/* SPDX-License-Identifier: MIT */
#include "rgp/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/hash_table.h"
#include "util/utf8.h"

/* Shaders this close together may share a code object. That leaves room for a shader's constants
 * and alignment; a code object of its own would take about a quarter of it. */
#define MAX_GAP_BYTES 4096

struct catalog_pipeline {
    struct rgp_correlation correlation;
    UT_hash_handle hh;
};

struct shader {
    struct shader_key {
        uint64_t address, hash, stage;
    } key;
    struct rgp_shader shader;
    char function_name[RGP_FUNCTION_NAME_SIZE], function_kind[RGP_FUNCTION_KIND_SIZE];
    uint64_t first_seen;
    UT_hash_handle hh;
};

struct use {
    const struct shader *shader;
    const struct catalog_pipeline *pipeline;
};

/* All the uses of one shader, ordered by pipeline. */
struct users {
    const struct use *uses;
    size_t count;
};

struct rgp_catalog {
    uint64_t start_time;
    struct catalog_pipeline *pipelines;
    struct shader *shaders;
    ARRAY_OF(struct use) uses;

    ARRAY_OF(struct rgp_code_object) objects;
    ARRAY_OF(struct rgp_loader_event) loads; /* one for each object */
    ARRAY_OF(struct rgp_correlation) correlations;
};

struct rgp_catalog *rgp_catalog_create(uint64_t start_time)
{
    struct rgp_catalog *catalog = calloc(1, sizeof(*catalog));
    if (catalog)
        catalog->start_time = start_time;
    return catalog;
}

void rgp_catalog_destroy(struct rgp_catalog *catalog)
{
    if (!catalog)
        return;
    HASH_FREE_ALL(catalog->pipelines, free);
    HASH_FREE_ALL(catalog->shaders, free);
    free(catalog->uses.items);
    free(catalog->objects.items);
    free(catalog->loads.items);
    free(catalog->correlations.items);
    free(catalog);
}

static struct catalog_pipeline *find_pipeline(const struct rgp_catalog *catalog, uint64_t api_hash)
{
    struct catalog_pipeline *pipeline;
    HASH_FIND(hh, catalog->pipelines, &api_hash, sizeof(api_hash), pipeline);
    return pipeline;
}

static struct catalog_pipeline *add_pipeline(struct rgp_catalog *catalog, uint64_t api_hash)
{
    struct catalog_pipeline *pipeline = find_pipeline(catalog, api_hash);
    if (pipeline || !(pipeline = calloc(1, sizeof(*pipeline))))
        return pipeline;
    pipeline->correlation.api_hash = api_hash;
    HASH_ADD_OR_FREE(catalog->pipelines, correlation.api_hash, pipeline);
    return pipeline;
}

static void raise_to(uint32_t *value, uint32_t least)
{
    if (*value < least)
        *value = least;
}

static struct shader *add_shader(struct rgp_catalog *catalog, const struct rgp_sighting *sighting)
{
    const struct rgp_shader *seen = &sighting->shader;
    const struct shader_key key = {
        .address = seen->offset & RGP_ADDRESS_MASK,
        .hash = seen->hash,
        .stage = seen->stage,
    };
    struct shader *shader;
    HASH_FIND(hh, catalog->shaders, &key, sizeof(key), shader);
    if (shader) {
        /* A prolog or dynamic state can raise these from one draw to the next. */
        struct rgp_shader_resources *resources = &shader->shader.resources;
        raise_to(&resources->vgprs, seen->resources.vgprs);
        raise_to(&resources->sgprs, seen->resources.sgprs);
        raise_to(&resources->lds_bytes, seen->resources.lds_bytes);
        return shader;
    }

    if (!(shader = malloc(sizeof(*shader))))
        return NULL;
    *shader = (struct shader){.key = key, .shader = *seen, .first_seen = sighting->cpu_time};
    if (sighting->function_name) {
        snprintf(shader->function_name, RGP_FUNCTION_NAME_SIZE, "%s", sighting->function_name);
        snprintf(shader->function_kind, RGP_FUNCTION_KIND_SIZE, "%s", sighting->function_kind);
    }
    HASH_ADD_OR_FREE(catalog->shaders, key, shader);
    return shader;
}

bool rgp_catalog_add(struct rgp_catalog *catalog, uint64_t api_hash,
                     const struct rgp_sighting *sighting)
{
    struct use use = {
        .shader = add_shader(catalog, sighting),
        .pipeline = add_pipeline(catalog, api_hash),
    };
    if (!use.shader || !use.pipeline || !ARRAY_RESERVE(&catalog->uses, catalog->uses.count + 1))
        return false;
    catalog->uses.items[catalog->uses.count++] = use;
    return true;
}

void rgp_catalog_name(struct rgp_catalog *catalog, uint64_t api_hash, const char *name)
{
    struct catalog_pipeline *pipeline = find_pipeline(catalog, api_hash);
    if (!pipeline)
        return;
    char *kept = pipeline->correlation.name;
    size_t length = utf8_fitting_length(name, sizeof(pipeline->correlation.name));
    memset(kept, 0, sizeof(pipeline->correlation.name));
    memcpy(kept, name, length);
}

size_t rgp_catalog_shader_count(const struct rgp_catalog *catalog)
{
    return HASH_COUNT(catalog->shaders);
}

static int compare_uses(const void *first, const void *second)
{
    const struct use *a = first, *b = second;
    const struct shader_key *x = &a->shader->key, *y = &b->shader->key;
    if (x->address != y->address)
        return COMPARE(x->address, y->address);
    if (a->shader != b->shader)
        return x->hash != y->hash ? COMPARE(x->hash, y->hash) : COMPARE(x->stage, y->stage);
    return COMPARE(a->pipeline->correlation.api_hash, b->pipeline->correlation.api_hash);
}

static void sort_uses_without_repeats(struct rgp_catalog *catalog)
{
    struct use *uses = catalog->uses.items;
    if (catalog->uses.count == 0)
        return;
    qsort(uses, catalog->uses.count, sizeof(*uses), compare_uses);
    size_t kept = 1;
    for (size_t i = 1; i < catalog->uses.count; i++) {
        if (compare_uses(&uses[i], &uses[kept - 1]) != 0)
            uses[kept++] = uses[i];
    }
    catalog->uses.count = kept;
}

/* Empty at the end of the uses. */
static struct users users_at(const struct rgp_catalog *catalog, size_t first)
{
    const struct use *uses = catalog->uses.items;
    size_t end = first;
    while (end < catalog->uses.count && uses[end].shader == uses[first].shader)
        end++;
    return (struct users){.uses = uses + first, .count = end - first};
}

static bool have_same_pipelines(struct users a, struct users b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++) {
        if (a.uses[i].pipeline != b.uses[i].pipeline)
            return false;
    }
    return true;
}

static uint64_t object_size(const struct rgp_code_object *object)
{
    const struct rgp_shader *last = &object->shaders[object->shader_count - 1];
    return last->offset + last->size;
}

static bool can_join(const struct rgp_code_object *object, uint64_t address,
                     const struct shader *shader)
{
    for (uint32_t i = 0; i < object->shader_count; i++) {
        if (object->shaders[i].stage == shader->shader.stage)
            return false;
    }
    uint64_t end = address + object_size(object);
    return !object->function_name[0] && !shader->function_name[0] && shader->key.address >= end &&
           shader->key.address - end <= MAX_GAP_BYTES;
}

static void join(struct rgp_code_object *object, struct rgp_loader_event *load,
                 const struct shader *shader)
{
    struct rgp_shader *joined = &object->shaders[object->shader_count++];
    *joined = shader->shader;
    joined->offset = shader->key.address - load->address;
    /* Mesa repeats one 64-bit hash too. */
    uint64_t hash = XXH3_64bits_withSeed(&shader->key, sizeof(shader->key), object->hash.low);
    object->hash = load->code_object = (struct rgp_hash){.low = hash, .high = hash};
    if (load->cpu_time > shader->first_seen)
        load->cpu_time = shader->first_seen;
}

/* Makes an object of the shader whose uses begin at `*next`, and of those that can join it. */
static bool build_object(struct rgp_catalog *catalog, size_t *next)
{
    const struct users users = users_at(catalog, *next);
    const struct shader *first = users.uses->shader;
    struct rgp_code_object *object = ARRAY_PUSH(&catalog->objects);
    struct rgp_loader_event *load = ARRAY_PUSH(&catalog->loads);
    if (!object || !load ||
        !ARRAY_RESERVE(&catalog->correlations, catalog->correlations.count + users.count))
        return false;

    *object = (struct rgp_code_object){0};
    memcpy(object->function_name, first->function_name, RGP_FUNCTION_NAME_SIZE);
    memcpy(object->function_kind, first->function_kind, RGP_FUNCTION_KIND_SIZE);
    *load = (struct rgp_loader_event){
        .type = RGP_LOADER_LOAD,
        .address = first->key.address,
        .cpu_time = UINT64_MAX,
    };
    struct users neighbour = users;
    do {
        join(object, load, neighbour.uses->shader);
        *next += neighbour.count;
        neighbour = users_at(catalog, *next);
    } while (have_same_pipelines(users, neighbour) &&
             can_join(object, load->address, neighbour.uses->shader));

    for (size_t i = 0; i < users.count; i++) {
        struct rgp_correlation correlation = users.uses[i].pipeline->correlation;
        correlation.code_object = object->hash;
        catalog->correlations.items[catalog->correlations.count++] = correlation;
    }
    return true;
}

/* Objects overlap only where memory was freed and used again during the capture. Those keep the
 * time at which they were first seen, which orders them; all others were loaded before the trace.
 */
static void backdate_loads(struct rgp_catalog *catalog)
{
    struct rgp_loader_event *loads = catalog->loads.items;
    uint64_t reached = 0;
    for (size_t i = 0; i < catalog->loads.count; i++) {
        uint64_t end = loads[i].address + object_size(&catalog->objects.items[i]);
        bool overlaps = loads[i].address < reached ||
                        (i + 1 < catalog->loads.count && loads[i + 1].address < end);
        if (!overlaps)
            loads[i].cpu_time = catalog->start_time;
        if (reached < end)
            reached = end;
    }
}

bool rgp_catalog_build(struct rgp_catalog *catalog, struct rgp_code *code)
{
    sort_uses_without_repeats(catalog);
    for (size_t next = 0; next < catalog->uses.count;) {
        if (!build_object(catalog, &next))
            return false;
    }
    backdate_loads(catalog);
    *code = (struct rgp_code){
        .objects = catalog->objects.items,
        .object_count = catalog->objects.count,
        .loads = catalog->loads.items,
        .load_count = catalog->loads.count,
        .correlations = catalog->correlations.items,
        .correlation_count = catalog->correlations.count,
    };
    return true;
}
