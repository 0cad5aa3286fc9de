/* SPDX-License-Identifier: MIT */
#include "present/shaders/shader_view.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Gives the analysis's pipelines the names that their events have in the other tables. A shader
 * that several pipelines share is shown under a selected one, if there is a selection. */
static bool name_pipelines(struct shader_view *view, const bool *selected_events)
{
    const struct profile *profile = view->profile;
    const struct analysis *trace = profile->trace;
    uint32_t *names = calloc(trace->pipelines.count + 1, sizeof(*names)), selected = NAME_NONE;
    view->pipeline_names = calloc(view->hotspots->shaders.count + 1, sizeof(*view->pipeline_names));
    bool ok = names && view->pipeline_names;
    bool is_one_pipeline = true; /* not so if --frame alone selects the events */
    for (size_t i = 0; ok && i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        uint32_t pipeline = trace->events.items[event->number].pipeline;
        if (pipeline != ANALYSIS_NONE)
            names[pipeline] = event->name[DIMENSION_PIPELINE];
        if (selected_events && selected_events[event->number]) {
            is_one_pipeline &= selected == NAME_NONE || selected == event->name[DIMENSION_PIPELINE];
            selected = is_one_pipeline ? event->name[DIMENSION_PIPELINE] : NAME_NONE;
        }
    }
    for (size_t i = 0; ok && i < view->hotspots->shaders.count; i++) {
        const struct hotspot_shader *shader = view->hotspots->shaders.items[i];
        if (shader->pipeline == ANALYSIS_NONE)
            continue;
        const struct analysis_pipeline *pipeline = &trace->pipelines.items[shader->pipeline];
        uint32_t name = selected != NAME_NONE && shader->pipeline_count > 1
                            ? selected
                            : names[shader->pipeline];
        const char *text = name != NAME_NONE ? names_text(&profile->names[DIMENSION_PIPELINE], name)
                                             : pipeline->name;
        char hash[sizeof("0x") + 16];
        snprintf(hash, sizeof(hash), "0x%016" PRIx64, pipeline->hash);
        ok = (view->pipeline_names[i] = strdup(text ? text : hash)) != NULL;
    }
    free(names);
    return ok;
}

static bool mark_selected_names(struct shader_view *view, const struct hotspot_request *request)
{
    const struct profile *profile = view->profile;
    if (!request->selected_events && !request->listed_pipelines)
        return true;
    view->is_selected = calloc(names_end(&profile->names[DIMENSION_PIPELINE]), sizeof(bool));
    for (size_t i = 0; view->is_selected && !request->listed_pipelines && i < profile->events.count;
         i++) {
        const struct profile_event *event = &profile->events.items[i];
        view->is_selected[event->name[DIMENSION_PIPELINE]] |=
            request->selected_events[event->number];
    }
    return view->is_selected;
}

/* Of the shader's pipeline. Only the context file has it. */
static uint32_t workgroup_invocations(const struct profile *profile,
                                      const struct hotspot_shader *shader)
{
    if (shader->resources.lds_bytes == 0 || shader->pipeline == ANALYSIS_NONE)
        return 0;
    const struct context_pipelines *records = &profile->context.pipelines;
    for (size_t i = 0; i < records->pipelines.count; i++)
        if (records->pipelines.items[i].trace_hash ==
            profile->trace->pipelines.items[shader->pipeline].hash)
            return records->pipelines.items[i].workgroup_invocations;
    return 0;
}

static bool find_limits(struct shader_view *view)
{
    const struct rgp_file *file = view->profile->trace->container;
    view->limits = calloc(view->hotspots->shaders.count + 1, sizeof(*view->limits));
    for (size_t i = 0; view->limits && file && i < view->hotspots->shaders.count; i++) {
        const struct hotspot_shader *shader = view->hotspots->shaders.items[i];
        view->limits[i] = wave_limit_of(file, shader, workgroup_invocations(view->profile, shader));
    }
    return view->limits;
}

static bool list_rows(struct shader_view *view)
{
    for (uint32_t shader = 0; shader < view->hotspots->shaders.count; shader++) {
        size_t count = view->hotspots->shaders.items[shader]->instruction_count;
        if (!ARRAY_RESERVE(&view->rows, view->rows.count + count))
            return false;
        for (uint32_t index = 0; index < count; index++)
            view->rows.items[view->rows.count++] =
                (struct instruction_row){.shader = shader, .index = index};
    }
    return true;
}

static const char *explain_unmatched(const struct hotspots *hotspots,
                                     const struct hotspot_request *request)
{
    if (request->code_path)
        return "check that --code names the code that ran, and its address";
    if (hotspots->has_code)
        return "they may be another program's, of a shader that the file lacks or, in a file of "
               "RADV's own, of its clears and copies";
    return hotspots->analysis->container
               ? "the file holds no shader code"
               : "a raw stream holds no code, so name that with --code FILE@ADDRESS";
}

static const char *explain_no_waves(const struct hotspots *hotspots,
                                    const struct hotspot_request *request)
{
    if (request->selected_events && analysis_has_instructions(hotspots->analysis))
        return "none of the selected waves ran on a traced SIMD, so they have no instruction times";
    return "the trace has no instruction tokens: it was taken with --instruction-timing off, or no "
           "wave ran on a traced SIMD";
}

static int add_notes(struct notes *notes, const struct hotspots *hotspots,
                     const struct hotspot_request *request, struct error *error)
{
    const struct hotspot_waves *waves = &hotspots->waves;
    int result = 0;
#define NOTE(condition, ...)                                                                       \
    (result = result == 0 && (condition) ? notes_add(notes, error, __VA_ARGS__) : result)
    NOTE(hotspot_waves_total(waves) == 0, "%s", explain_no_waves(hotspots, request));
    NOTE(waves->unmatched > 0, "traced waves that fit no shader, and are left out: %" PRIu64 "; %s",
         waves->unmatched, explain_unmatched(hotspots, request));
    NOTE(waves->ambiguous > 0,
         "traced waves that fit several shaders equally well, and are left out: %" PRIu64,
         waves->ambiguous);
    NOTE(waves->cut_off > 0,
         "traced waves that were cut off by lost packets, preemption or the end of the trace: "
         "%" PRIu64 "; those whose shader is certain count up to the cut",
         waves->cut_off);
    NOTE(hotspots->instructions_outside > 0,
         "instructions that ran in code which the file lacks, such as a prolog or an epilog: "
         "%" PRIu64,
         hotspots->instructions_outside);
    NOTE(hotspots->unreadable_code_objects > 0, "code objects that could not be read: %zu",
         hotspots->unreadable_code_objects);
    NOTE(hotspots->text_error.text[0], "%s", hotspots->text_error.text);
#undef NOTE
    return result;
}

int shader_view_init(struct shader_view *view, struct profile *profile,
                     const struct hotspot_request *request, struct error *error)
{
    *view = (struct shader_view){.profile = profile};
    int result = hotspots_collect(profile->trace, request, &view->hotspots, error);
    if (result != 0)
        return result;
    if (!name_pipelines(view, request->selected_events) || !mark_selected_names(view, request) ||
        !find_limits(view) || !list_rows(view))
        return profile_out_of_memory(error);
    return add_notes(&profile->notes, view->hotspots, request, error);
}

void shader_view_finish(struct shader_view *view)
{
    for (size_t i = 0; view->pipeline_names && i < view->hotspots->shaders.count; i++)
        free(view->pipeline_names[i]);
    free(view->pipeline_names);
    free(view->is_selected);
    free(view->limits);
    free(view->rows.items);
    hotspots_destroy(view->hotspots);
}
