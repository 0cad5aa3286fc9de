/* SPDX-License-Identifier: MIT */
#include "shader_map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rgp/reader.h"

/* Tokens hold this much of an address. Drivers extend its sign. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
/* How many shaders before an address may still reach it, where memory was used again. */
#define MAX_OVERLAPS 8u

typedef int compare_function(const void *, const void *);

static void sort(void *items, size_t count, size_t size, compare_function *compare)
{
    if (count > 1)
        qsort(items, count, size, compare);
}

/* The index of the first item that is not less than `key`. */
static size_t lower_bound(const void *items, size_t count, size_t size, const void *key,
                          compare_function *compare)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare((const char *)items + middle * size, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#define SORT(array, compare) sort((array)->items, (array)->count, sizeof(*(array)->items), compare)
#define LOWER_BOUND(array, key, compare)                                                           \
    lower_bound((array)->items, (array)->count, sizeof(*(array)->items), key, compare)

/* For any structure that begins with the hash of a code object. */
static int compare_objects(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct rgp_hash));
}

static int compare_pipelines(const void *first, const void *second)
{
    const struct pipeline_object *a = first, *b = second;
    return a->pipeline != b->pipeline ? COMPARE(a->pipeline, b->pipeline)
                                      : compare_objects(&a->object, &b->object);
}

static int compare_code(const void *first, const void *second)
{
    const struct hotspot_shader *a = ((const struct object_shader *)first)->shader;
    const struct hotspot_shader *b = ((const struct object_shader *)second)->shader;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (a->size != b->size)
        return COMPARE(a->size, b->size);
    return a->code == b->code ? 0 : memcmp(a->code, b->code, a->size);
}

static int compare_shader_with_address(const void *shader, const void *address)
{
    return COMPARE((*(struct hotspot_shader *const *)shader)->address, *(const uint64_t *)address);
}

static bool add_shader(struct shader_map *map, struct rgp_hash object, struct hotspot_shader shader)
{
    if (shader.size < 4 || shader.size > UINT32_MAX)
        return true;
    struct hotspot_shader *copy = malloc(sizeof(*copy));
    struct object_shader *entry = copy ? ARRAY_PUSH(&map->object_shaders) : NULL;
    if (!entry) {
        free(copy);
        return false;
    }
    *copy = shader;
    copy->address &= ADDRESS_MASK;
    copy->size -= shader.size % 4;
    copy->pipeline = ANALYSIS_NONE;
    *entry = (struct object_shader){.object = object, .shader = copy};
    return true;
}

static bool add_object(struct shader_map *map, const struct rgp_code_object *object,
                       uint64_t address)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < object->shader_count; i++) {
        const struct rgp_shader *source = &object->shaders[i];
        struct hotspot_shader shader = {
            .address = address + source->offset,
            .code = source->code,
            .size = source->size,
            .stage = source->stage,
            .api_stages = source->api_stages,
            .resources = source->resources,
        };
        memcpy(shader.function_name, object->function_name, sizeof(shader.function_name));
        ok = add_shader(map, object->hash, shader);
    }
    return ok;
}

static bool add_loaded_objects(struct shader_map *map, const struct rgp_file *file)
{
    ARRAY_OF(struct rgp_code_object) objects = {0};
    bool ok = ARRAY_RESERVE(&objects, file->code_objects.count);
    for (size_t i = 0; ok && i < file->code_objects.count; i++) {
        struct error ignored;
        if (rgp_code_object_parse(&objects.items[objects.count], &file->code_objects.items[i],
                                  &ignored) == 0)
            objects.count++;
        else
            map->unreadable_objects++;
    }
    SORT(&objects, compare_objects);
    for (size_t i = 0; ok && i < file->loads.count; i++) {
        const struct rgp_loader_event *load = &file->loads.items[i];
        size_t found = LOWER_BOUND(&objects, &load->code_object, compare_objects);
        if (load->type == RGP_LOADER_LOAD && found < objects.count &&
            compare_objects(&objects.items[found], &load->code_object) == 0)
            ok = add_object(map, &objects.items[found], load->address);
    }
    free(objects.items);
    return ok;
}

static bool add_correlations(struct shader_map *map, const struct analysis *analysis)
{
    struct pipeline_key {
        uint64_t hash;
        uint32_t index;
    };
    ARRAY_OF(struct pipeline_key) keys = {0};
    const struct rgp_file *file = analysis->container;
    bool ok = ARRAY_RESERVE(&keys, analysis->pipelines.count) &&
              ARRAY_RESERVE(&map->pipeline_objects, file->correlations.count);
    for (uint32_t i = 0; ok && i < analysis->pipelines.count; i++)
        keys.items[keys.count++] =
            (struct pipeline_key){.hash = analysis->pipelines.items[i].hash, .index = i};
    SORT(&keys, compare_uint64);
    for (size_t i = 0; ok && i < file->correlations.count; i++) {
        const struct rgp_correlation *correlation = &file->correlations.items[i];
        size_t found = LOWER_BOUND(&keys, &correlation->api_hash, compare_uint64);
        if (found < keys.count)
            map->pipeline_objects.items[map->pipeline_objects.count++] = (struct pipeline_object){
                .pipeline = keys.items[found].index, .object = correlation->code_object};
    }
    free(keys.items);
    return ok;
}

bool shader_map_add_container(struct shader_map *map, const struct analysis *analysis)
{
    return add_loaded_objects(map, analysis->container) && add_correlations(map, analysis);
}

/* The lowest address above `after` at which a compute wave started, or UINT64_MAX. */
static uint64_t next_launch_address(const struct analysis *analysis, uint64_t after)
{
    uint64_t lowest = UINT64_MAX, wanted = after + 1;
    for (size_t i = 0; i < analysis->engines.count; i++) {
        const struct engine_figures *figures = &analysis->engines.items[i].figures;
        size_t found = LOWER_BOUND(&figures->start_pcs, &wanted, compare_uint64);
        if (found < figures->start_pcs.count)
            lowest = MIN(lowest, figures->start_pcs.items[found]);
    }
    return lowest;
}

bool shader_map_add_file(struct shader_map *map, const struct analysis *analysis,
                         const struct code_file *file, uint64_t address)
{
    bool ok = true;
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct code_section *section = &file->sections.items[i];
        uint64_t start = (address + section->offset) & ADDRESS_MASK;
        for (size_t done = 0, size; ok && done < section->size; done += size) {
            uint64_t at = start + done;
            size = (size_t)MIN(section->size - done, next_launch_address(analysis, at) - at);
            bool was_launched = next_launch_address(analysis, at - 1) == at;
            ok = add_shader(map, (struct rgp_hash){0},
                            (struct hotspot_shader){
                                .address = at,
                                .code = section->code + done,
                                .size = size,
                                .stage = was_launched ? HARDWARE_STAGE_CS : HOTSPOT_STAGE_UNKNOWN,
                            });
        }
    }
    return ok;
}

/* The analysis lists the pipelines that were bound before those that were not. */
static void name_pipelines(struct shader_map *map)
{
    struct hotspot_shader *shaders[SHADER_MAP_MAX_LISTED];
    for (size_t i = 0; i < map->pipeline_objects.count; i++) {
        uint32_t pipeline = map->pipeline_objects.items[i].pipeline;
        if (i > 0 && pipeline == map->pipeline_objects.items[i - 1].pipeline)
            continue;
        for (size_t count = shader_map_list_pipeline(map, pipeline, shaders, SHADER_MAP_MAX_LISTED);
             count-- > 0;) {
            shaders[count]->pipeline = MIN(shaders[count]->pipeline, pipeline);
            shaders[count]->pipeline_count++;
        }
    }
}

bool shader_map_index(struct shader_map *map)
{
    if (!ARRAY_RESERVE(&map->shaders, map->object_shaders.count))
        return false;
    SORT(&map->object_shaders, compare_code);
    for (size_t i = 0; i < map->object_shaders.count; i++) {
        struct object_shader *entry = &map->object_shaders.items[i];
        if (i > 0 && compare_code(entry - 1, entry) == 0) {
            free(entry->shader);
            entry->shader = entry[-1].shader;
        } else {
            map->shaders.items[map->shaders.count++] = entry->shader;
        }
    }
    SORT(&map->object_shaders, compare_objects);
    SORT(&map->pipeline_objects, compare_pipelines);
    name_pipelines(map);
    return true;
}

void shader_map_finish(struct shader_map *map)
{
    for (size_t i = 0; map->shaders.count == 0 && i < map->object_shaders.count; i++)
        free(map->object_shaders.items[i].shader);
    for (size_t i = 0; i < map->shaders.count; i++) {
        struct hotspot_shader *shader = map->shaders.items[i];
        for (size_t line = 0; shader->lines && line < shader->instruction_count; line++)
            free(shader->lines[line].text);
        free(shader->lines);
        free(shader->instructions);
        free(shader);
    }
    free(map->shaders.items);
    free(map->object_shaders.items);
    free(map->pipeline_objects.items);
}

size_t shader_map_first_from(const struct shader_map *map, uint64_t address)
{
    return LOWER_BOUND(&map->shaders, &address, compare_shader_with_address);
}

struct hotspot_shader *shader_map_find(const struct shader_map *map, uint64_t address)
{
    size_t end = shader_map_first_from(map, address + 1);
    for (size_t i = end; i-- > end - MIN(end, MAX_OVERLAPS);) {
        struct hotspot_shader *shader = map->shaders.items[i];
        if (address - shader->address < shader->size)
            return shader;
    }
    return NULL;
}

size_t shader_map_list_pipeline(const struct shader_map *map, uint32_t pipeline,
                                struct hotspot_shader **shaders, size_t capacity)
{
    size_t count = 0;
    for (size_t i = LOWER_BOUND(&map->pipeline_objects,
                                &(struct pipeline_object){.pipeline = pipeline}, compare_pipelines);
         count < capacity && i < map->pipeline_objects.count &&
         map->pipeline_objects.items[i].pipeline == pipeline;
         i++) {
        const struct rgp_hash *object = &map->pipeline_objects.items[i].object;
        for (size_t j = LOWER_BOUND(&map->object_shaders, object, compare_objects);
             count < capacity && j < map->object_shaders.count &&
             compare_objects(&map->object_shaders.items[j], object) == 0;
             j++)
            shaders[count++] = map->object_shaders.items[j].shader;
    }
    return count;
}
