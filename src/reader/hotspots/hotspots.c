/* SPDX-License-Identifier: MIT */
/* The steps from an analysis to its hot spots: find the code, match the waves, explain the figures.
 */
#include <errno.h>
#include <stdlib.h>

#include "annotate.h"
#include "match.h"
#include "reader/disassembler.h"

struct owned_hotspots {
    struct hotspots hotspots;
    struct code_file file;
    struct shader_map map;
    struct walker walker; /* the instructions point into it */
};

static int compare_costs(const void *first, const void *second)
{
    const struct hotspot_shader *a = *(struct hotspot_shader *const *)first;
    const struct hotspot_shader *b = *(struct hotspot_shader *const *)second;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->address, b->address);
}

static bool mark_bound_shaders(const struct owned_hotspots *owned, const bool *selected_events)
{
    const struct analysis *analysis = owned->hotspots.analysis;
    bool *is_marked = calloc(analysis->pipelines.count + 1, sizeof(*is_marked));
    if (!is_marked)
        return false;
    for (size_t i = 0; i < analysis->events.count; i++) {
        uint32_t pipeline = analysis->events.items[i].pipeline;
        if (pipeline == ANALYSIS_NONE || is_marked[pipeline] ||
            (selected_events && !selected_events[i]))
            continue;
        is_marked[pipeline] = true;
        struct hotspot_shader *shaders[SHADER_MAP_MAX_LISTED];
        for (size_t count =
                 shader_map_list_pipeline(&owned->map, pipeline, shaders, ARRAY_LENGTH(shaders));
             count-- > 0;)
            shaders[count]->is_bound = true;
    }
    free(is_marked);
    return true;
}

static bool list_shaders(struct owned_hotspots *owned, const bool *pipelines)
{
    struct hotspots *hotspots = &owned->hotspots;
    if (!ARRAY_RESERVE(&hotspots->shaders, owned->map.shaders.count))
        return false;
    for (size_t i = 0; i < owned->map.shaders.count; i++) {
        struct hotspot_shader *shader = owned->map.shaders.items[i];
        if (!annotate_shader(shader, owned->walker.level))
            return false;
        if ((shader->instruction_count == 0 && !shader->is_bound) ||
            (pipelines && (shader->pipeline == ANALYSIS_NONE || !pipelines[shader->pipeline])))
            continue;
        hotspots->shaders.items[hotspots->shaders.count++] = shader;
        hotspots->cost += shader->cost;
    }
    if (hotspots->shaders.count > 1)
        qsort(hotspots->shaders.items, hotspots->shaders.count, sizeof(struct hotspot_shader *),
              compare_costs);
    return true;
}

static bool add_text(struct owned_hotspots *owned, const char *library)
{
    struct hotspots *hotspots = &owned->hotspots;
    ARRAY_OF(struct disassembly) items = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < hotspots->shaders.count; i++) {
        const struct hotspot_shader *shader = hotspots->shaders.items[i];
        ok = ARRAY_RESERVE(&items, items.count + shader->instruction_count);
        for (size_t line = 0; ok && line < shader->instruction_count; line++)
            items.items[items.count++] = (struct disassembly){
                .code = shader->code + shader->instructions[line].offset,
                .size = shader->instructions[line].size,
                .is_wave64 = shader->resources.wave_size == 64,
                .text = &shader->lines[line].text,
            };
    }
    if (ok) {
        struct llvm_processor processor = llvm_processor_for(
            owned->walker.level, owned->file.elf_machine, hotspots->analysis->chip.name);
        disassemble(processor, library, items.items, items.count, &hotspots->text_error);
    }
    free(items.items);
    return ok;
}

static bool collect(struct owned_hotspots *owned, const struct hotspot_request *request)
{
    struct hotspots *hotspots = &owned->hotspots;
    const struct analysis *analysis = hotspots->analysis;
    if (analysis->engines.count == 0)
        return true;
    if ((analysis->container && !shader_map_add_container(&owned->map, analysis)) ||
        !shader_map_add_file(&owned->map, analysis, &owned->file, request->code_address) ||
        !shader_map_index(&owned->map))
        return false;
    hotspots->has_code = owned->map.shaders.count > 0;
    hotspots->unreadable_code_objects = owned->map.unreadable_objects;
    owned->walker.map = &owned->map;
    owned->walker.level = analysis->engines.items[0].format.level;
    if (request->with_unsampled_shaders && !mark_bound_shaders(owned, request->selected_events))
        return false;
    return match_waves(hotspots, &owned->walker, request->selected_events) &&
           list_shaders(owned, request->listed_pipelines) &&
           (request->without_text || add_text(owned, request->llvm_library));
}

int hotspots_collect(const struct analysis *analysis, const struct hotspot_request *request,
                     struct hotspots **hotspots, struct error *error)
{
    *hotspots = NULL;
    struct owned_hotspots *owned = calloc(1, sizeof(*owned));
    if (!owned)
        return error_set(error, -ENOMEM, "out of memory");
    owned->hotspots.analysis = analysis;
    int result = request->code_path ? code_file_read(&owned->file, request->code_path, error) : 0;
    if (result == 0 && !collect(owned, request))
        result = error_set(error, -ENOMEM, "out of memory");
    if (result == 0)
        *hotspots = &owned->hotspots;
    else
        hotspots_destroy(&owned->hotspots);
    return result;
}

void hotspots_destroy(struct hotspots *hotspots)
{
    if (!hotspots)
        return;
    struct owned_hotspots *owned = CONTAINER_OF(hotspots, struct owned_hotspots, hotspots);
    shader_map_finish(&owned->map);
    code_file_finish(&owned->file);
    free(hotspots->shaders.items);
    free(owned);
}
