/* SPDX-License-Identifier: MIT */
#include "present/shaders/cards.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "present/shaders/wording.h"
#include "reader/order.h"
#include "reader/pipeline_names.h"
#include "reader/wave_limit.h"

#define HASH_DIGITS 16

struct collector {
    struct cards *cards;
    struct profile *profile;
    struct order names;    /* of pipelines, by the hash that the capture's file gives them */
    struct card_fact fact; /* the fields that the current shader's facts share */
};

static bool begin_shader(struct collector *collector, uint32_t pipeline, const char *stage)
{
    collector->fact.pipeline = pipeline;
    collector->fact.shader++;
    collector->fact.stage = names_add_text(&collector->cards->texts, stage);
    return collector->fact.stage != NAME_FAILED;
}

static bool add_fact(struct collector *collector, const char *name, struct cell value,
                     const char *description)
{
    struct card_fact fact = collector->fact;
    fact.name = names_add_text(&collector->cards->texts, name);
    fact.value = value;
    fact.description = description;
    return fact.name == NAME_NONE ||
           (fact.name != NAME_FAILED && ARRAY_APPEND(&collector->cards->facts, fact));
}

static bool index_traced_names(struct collector *collector)
{
    const struct profile *profile = collector->profile;
    const struct analysis *trace = profile->trace;
    bool *seen = calloc(trace->pipelines.count + 1, sizeof(*seen));
    bool done = seen != NULL;
    for (size_t i = 0; done && i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        uint32_t pipeline = trace->events.items[event->number].pipeline;
        if (pipeline == ANALYSIS_NONE || seen[pipeline])
            continue;
        seen[pipeline] = true;
        done = order_add(&collector->names, 0, (int64_t)trace->pipelines.items[pipeline].hash,
                         event->name[DIMENSION_PIPELINE]);
    }
    free(seen);
    return done;
}

/* A timing file shows a pipeline without a debug name as "0xHASH" or "its shaders (0xHASH)". */
static bool index_timed_names(struct collector *collector)
{
    const struct names *names = &collector->profile->names[DIMENSION_PIPELINE];
    bool done = true;
    for (uint32_t name = 1; done && name < names_end(names); name++) {
        const char *mark = strrchr(names_text(names, name), 'x');
        if (mark && strspn(mark + 1, "0123456789abcdef") == HASH_DIGITS)
            done = order_add(&collector->names, 0, (int64_t)strtoull(mark + 1, NULL, 16), name);
    }
    return done;
}

/* NAME_FAILED if no event has it. */
static uint32_t name_of_hash(const struct collector *collector, uint64_t hash)
{
    const struct order_entry *entry = order_find(&collector->names, 0, (int64_t)hash);
    return entry ? entry->index : NAME_FAILED;
}

static uint32_t name_of_record(struct collector *collector, const struct context_pipeline *record)
{
    struct profile *profile = collector->profile;
    return !profile->trace && *record->name
               ? names_find(&profile->names[DIMENSION_PIPELINE], NAME_NONE, record->name)
               : name_of_hash(collector, profile_pipeline_hash(profile, record));
}

/* A hash needs more digits than a double has. */
static struct cell statistic_cell(const struct context_statistic *statistic)
{
    const char *text = statistic->text;
    if (isnan(statistic->value))
        return cell_none();
    if (isalpha((unsigned char)*text))
        return cell_flag(statistic->value != 0);
    return text[strspn(text, "0123456789")] == '\0'
               ? cell_count(strtoull(text, NULL, 10))
               : cell_real(statistic->value, statistic->value == floor(statistic->value) ? 0 : 3);
}

static bool add_executable(struct collector *collector, uint32_t pipeline,
                           const struct context_executable *executable)
{
    bool done = begin_shader(collector, pipeline, executable->name) &&
                (executable->subgroup_size == 0 ||
                 add_fact(collector, "subgroup size", cell_count(executable->subgroup_size), NULL));
    for (size_t i = 0; done && i < executable->statistics.count; i++) {
        const struct context_statistic *statistic = &executable->statistics.items[i];
        done = add_fact(collector, statistic->name, statistic_cell(statistic),
                        *statistic->description ? statistic->description : NULL);
    }
    return done;
}

static uint64_t hash_statistics(const struct context_pipeline *record)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < record->executables.count; i++) {
        const struct context_executable *executable = &record->executables.items[i];
        for (size_t j = 0; j < executable->statistics.count; j++) {
            const char *text = executable->statistics.items[j].text;
            hash = XXH3_64bits_withSeed(text, strlen(text), hash);
        }
    }
    return hash;
}

/* Pipelines that differ only in their state share a name in a timing file. Those whose statistics
 * are equal too are shown once. */
static bool add_statistics(struct collector *collector)
{
    const struct context_pipelines *records = &collector->profile->context.pipelines;
    struct names seen = {0};
    bool done = true;
    for (size_t i = 0; done && i < records->pipelines.count; i++) {
        const struct context_pipeline *record = &records->pipelines.items[i];
        uint32_t name = name_of_record(collector, record), next = names_end(&seen);
        uint32_t key =
            names_add_printf(&seen, "%" PRIu32 " %" PRIx64, name, hash_statistics(record));
        bool is_shown = name != NAME_FAILED && key == next;
        done = key != NAME_FAILED;
        for (size_t j = 0; done && is_shown && j < record->executables.count; j++)
            done = add_executable(collector, name, &record->executables.items[j]);
    }
    names_finish(&seen);
    return done;
}

/* The facts have the keys of `report --by stage`. */
static bool add_traced_shader(struct collector *collector, uint32_t pipeline,
                              const struct hotspot_shader *shader, uint32_t workgroup_invocations)
{
    const struct rgp_shader_resources *used = &shader->resources;
    char stage[WORDING_SIZE];
    bool done = begin_shader(collector, pipeline, describe_stage(shader, stage));
#define FACT(name, value) (done = done && add_fact(collector, name, value, NULL))
    if (used->wave_size) {
        FACT("wave_size", cell_count(used->wave_size));
        FACT("vgprs", cell_count(used->vgprs));
        FACT("sgprs", cell_count(used->sgprs));
        FACT("lds_bytes", cell_count(used->lds_bytes));
        FACT("scratch_bytes", cell_count(used->scratch_bytes));
    }
    FACT("code_bytes", cell_count(shader->size));
    struct wave_limit limit =
        wave_limit_of(collector->profile->trace->container, shader, workgroup_invocations);
    if (limit.waves > 0) {
        FACT("max_waves_per_simd", cell_count(limit.waves));
        FACT("limited_by", cell_text(resource_word(limit.resource)));
    }
#undef FACT
    return done;
}

static bool add_code_object(struct collector *collector, uint32_t pipeline,
                            const struct rgp_code_object *object, uint32_t workgroup_invocations)
{
    bool done = true;
    for (uint32_t i = 0; done && i < object->shader_count; i++) {
        const struct rgp_shader *source = &object->shaders[i];
        struct hotspot_shader shader = {
            .size = source->size,
            .stage = source->stage,
            .api_stages = source->api_stages,
            .resources = source->resources,
        };
        memcpy(shader.function_name, object->function_name, sizeof(shader.function_name));
        done = add_traced_shader(collector, pipeline, &shader, workgroup_invocations);
    }
    return done;
}

static bool add_code_objects(struct collector *collector, const struct rgp_file *file)
{
    const struct context_pipelines *records = &collector->profile->context.pipelines;
    struct order users = {0}, by_hash = {0}; /* correlations by code object, and records */
    bool done = true;
    for (size_t i = 0; done && i < file->correlations.count; i++)
        done = order_add(&users, 0, (int64_t)file->correlations.items[i].code_object.low, i);
    for (size_t i = 0; done && i < records->pipelines.count; i++)
        done = order_add(&by_hash, 0, (int64_t)records->pipelines.items[i].trace_hash, i);
    order_sort(&users);
    order_sort(&by_hash);

    for (size_t i = 0; done && i < file->code_objects.count; i++) {
        struct rgp_code_object object;
        if (rgp_code_object_parse(&object, &file->code_objects.items[i], &(struct error){0}) != 0)
            continue;
        for (const struct order_entry *user = order_find(&users, 0, (int64_t)object.hash.low);
             done && user && user < users.items + users.count &&
             user->key == (int64_t)object.hash.low;
             user++) {
            const struct rgp_correlation *correlation = &file->correlations.items[user->index];
            const struct order_entry *record =
                order_find(&by_hash, 0, (int64_t)correlation->api_hash);
            uint32_t name = name_of_hash(collector, correlation->api_hash);
            if (name != NAME_FAILED && correlation->code_object.high == object.hash.high)
                done = add_code_object(
                    collector, name, &object,
                    record ? records->pipelines.items[record->index].workgroup_invocations : 0);
        }
    }
    free(users.items);
    free(by_hash.items);
    return done;
}

bool cards_collect(struct cards *cards, struct profile *profile, unsigned sources)
{
    struct collector collector = {.cards = cards, .profile = profile};
    const struct rgp_file *file = profile->trace ? profile->trace->container : NULL;
    bool done = profile->trace ? index_traced_names(&collector) : index_timed_names(&collector);
    order_sort(&collector.names);
    if (done && file && sources & CARD_FROM_TRACE)
        done = add_code_objects(&collector, file);
    if (done && sources & CARD_FROM_DRIVER)
        done = add_statistics(&collector);
    free(collector.names.items);
    return done;
}

void cards_finish(struct cards *cards)
{
    free(cards->facts.items);
    names_finish(&cards->texts);
}
