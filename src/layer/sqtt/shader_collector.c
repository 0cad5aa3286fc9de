/* SPDX-License-Identifier: MIT */
#include "shader_collector.h"

#include <stdio.h>
#include <stdlib.h>

#include "rgp/catalog.h"
#include "tracer/shader_code.h"
#include "tracer/shader_facts.h"
#include "util/clock.h"
#include "util/hash_table.h"

/* At most a null export and s_endpgm. */
#define EMPTY_SHADER_DWORDS 3

/* One pipeline with one state of the shader registers. */
struct launch {
    struct launch_key {
        struct pipeline *pipeline; /* held */
        struct shader_set set;
    } key;
    uint64_t api_hash;
    uint64_t epoch; /* the store's, when the code was read */
    bool jumps;     /* so that the set's jump targets matter */
    bool deferred;  /* nothing has been filed: it only tells that the code jumps */
    UT_hash_handle hh;
};

struct shader_collector {
    struct sqtt_device *sqtt;
    uint32_t window;
    struct shader_store store;
    struct rgp_catalog *catalog;
    struct launch *launches;
    uint64_t job_time;
    bool unreadable, out_of_memory;
};

/* The code that one hardware stage runs, in order. All but `main` may be NULL. */
struct stage_code {
    const struct shader_code *prolog;
    const struct shader_code *first_half; /* of a merged stage made of two shader objects */
    const struct shader_code *main;
    const struct shader_code *callee; /* a pixel epilog, or ray traversal */
};

struct shader_collector *shader_collector_create(struct sqtt_device *sqtt)
{
    struct shader_collector *collector = malloc(sizeof(*collector));
    struct rgp_catalog *catalog = rgp_catalog_create(monotonic_ns());
    if (!collector || !catalog) {
        free(collector);
        rgp_catalog_destroy(catalog);
        return NULL;
    }
    *collector = (struct shader_collector){
        .sqtt = sqtt,
        .window = winsys_device_shader_window(sqtt->winsys),
        .store = {.watch = sqtt->watch, .level = sqtt->chip.level},
        .catalog = catalog,
    };
    return collector;
}

static void free_launch(struct launch *launch)
{
    pipeline_unref(launch->key.pipeline);
    free(launch);
}

void shader_collector_destroy(struct shader_collector *collector)
{
    if (!collector)
        return;
    HASH_FREE_ALL(collector->launches, free_launch);
    rgp_catalog_destroy(collector->catalog);
    shader_store_finish(&collector->store);
    free(collector);
}

void shader_collector_next_job(struct shader_collector *collector)
{
    collector->store.epoch++;
    collector->job_time = monotonic_ns();
}

static const struct shader_code *read_code(struct shader_collector *collector, uint32_t low)
{
    return shader_store_read(&collector->store, shader_address(low, collector->window));
}

/* A vertex prolog ends by jumping to the address in its first argument, or, where it needs
 * instance divisors, to one that it loads from there (emit_prolog_inputs in radv_cmd_buffer.c). */
static const struct shader_code *follow_prolog(struct shader_collector *collector,
                                               const struct shader_code *code,
                                               enum hardware_stage stage, uint32_t argument)
{
    if (!argument || code->last_jump_sgpr == SHADER_NO_JUMP)
        return NULL;
    argument &= ~SHADER_POINTER_PRESENT;
    if (code->last_jump_sgpr == (hardware_stage_is_merged(collector->store.level, stage) ? 8 : 2))
        return read_code(collector, argument);

    uint32_t target[2];
    uint64_t table = shader_address(argument, collector->window);
    if (winsys_watch_read(collector->sqtt->watch, table, target, sizeof(target)) < sizeof(target) ||
        target[1] != collector->window || target[0] % SHADER_ALIGNMENT)
        return NULL;
    return read_code(collector, target[0]);
}

static bool lacks_fragment_shader(const struct pipeline *pipeline)
{
    const uint32_t *hashes = pipeline ? pipeline->stage_hashes : NULL;
    return hashes && (hashes[SHADER_STAGE_VERTEX] || hashes[SHADER_STAGE_MESH]) &&
           !hashes[SHADER_STAGE_FRAGMENT];
}

static struct stage_code read_stage(struct shader_collector *collector,
                                    const struct launch_key *key, enum hardware_stage stage)
{
    const struct shader_registers *registers = &key->set.stages[stage];
    struct stage_code code = {.main = read_code(collector, registers->program * SHADER_ALIGNMENT)};
    /* RADV then either binds an empty one, or leaves another pipeline's in the registers. */
    if (stage == HARDWARE_STAGE_PS && lacks_fragment_shader(key->pipeline))
        return code.main && code.main->count <= EMPTY_SHADER_DWORDS ? code : (struct stage_code){0};
    if (!code.main) {
        collector->unreadable = true;
        return code;
    }

    const struct shader_code *next =
        follow_prolog(collector, code.main, stage, registers->prolog_argument);
    if (next)
        code = (struct stage_code){.prolog = code.main, .main = next};

    next = code.main->jumps && registers->jump_target ? read_code(collector, registers->jump_target)
                                                      : NULL;
    if (next && hardware_stage_is_merged(collector->store.level, stage)) {
        code.first_half = code.main;
        code.main = next;
    } else {
        code.callee = next;
    }
    return code;
}

static void add_code(struct shader_collector *collector, uint64_t api_hash,
                     struct rgp_sighting sighting, const struct shader_code *code)
{
    sighting.shader.offset = code->address;
    sighting.shader.hash = code->hash;
    sighting.shader.code = code->dwords;
    sighting.shader.size = code->count * sizeof(uint32_t);
    sighting.cpu_time = collector->job_time;
    collector->out_of_memory |= !rgp_catalog_add(collector->catalog, api_hash, &sighting);
}

/* A pipeline has room for one shader of each stage, so a part is filed as a pipeline of its own.
 * The trace's addresses lead to it. */
static void add_part(struct shader_collector *collector, struct rgp_shader facts,
                     const struct shader_code *code, enum shader_stage stage, const char *name)
{
    if (!code)
        return;
    facts.api_stages = 1u << stage;
    add_code(collector, code->hash, (struct rgp_sighting){facts}, code);
    rgp_catalog_name(collector->catalog, code->hash, name);
}

static void add_function(struct shader_collector *collector, uint64_t api_hash,
                         struct rgp_shader facts, const struct shader_code *code, const char *name,
                         const char *kind)
{
    if (code)
        add_code(collector, api_hash, (struct rgp_sighting){facts, name, kind}, code);
}

/* A group's handle begins with the address of its shader, with a priority in the lowest bits up to
 * Mesa 25; then, from Mesa 26, that of its any-hit and intersection code (radv_pipeline_rt.h). */
static void add_ray_groups(struct shader_collector *collector, const struct pipeline *pipeline,
                           struct rgp_shader facts)
{
    static const struct {
        const char *prefix, *kind;
    } kinds[] = {
        [RAY_SHADER_GENERATION] = {"rgen", "RayGeneration"},
        [RAY_SHADER_MISS] = {"miss", "Miss"},
        [RAY_SHADER_CALLABLE] = {"call", "Callable"},
        [RAY_SHADER_CLOSEST_HIT] = {"chit", "ClosestHit"},
        [RAY_SHADER_ANY_HIT] = {"ahit", "AnyHit"},
        [RAY_SHADER_INTERSECTION] = {"intersection", "Intersection"},
    };
    for (size_t i = 0; i < pipeline->ray_groups.count; i++) {
        const struct ray_group *group = &pipeline->ray_groups.items[i];
        for (size_t j = 0; j < ARRAY_LENGTH(group->shaders); j++) {
            if (group->handle[j] >> 32 != collector->window)
                continue;
            char name[RGP_FUNCTION_NAME_SIZE];
            snprintf(name, sizeof(name), "%s_%u", kinds[group->shaders[j]].prefix, (unsigned)i);
            add_function(collector, pipeline->unique_hash, facts,
                         read_code(collector, (uint32_t)group->handle[j] & ~(SHADER_ALIGNMENT - 1)),
                         name, kinds[group->shaders[j]].kind);
        }
    }
}

static void add_stage(struct shader_collector *collector, const struct launch *launch,
                      enum hardware_stage stage, const struct stage_code *code)
{
    const struct pipeline *pipeline = launch->key.pipeline;
    const struct rgp_shader facts =
        shader_facts(&collector->sqtt->chip, &launch->key.set, stage,
                     pipeline && pipeline->stage_hashes[SHADER_STAGE_TASK]);
    bool has_groups = pipeline && pipeline->ray_groups.count > 0;
    if (stage == HARDWARE_STAGE_CS && code->main->jumps && (code->callee || has_groups)) {
        add_function(collector, launch->api_hash, facts, code->main, "_amdgpu_cs_main", "Unknown");
        add_function(collector, launch->api_hash, facts, code->callee, "traversal", "Traversal");
        if (has_groups)
            add_ray_groups(collector, pipeline, facts);
        return;
    }
    add_code(collector, launch->api_hash, (struct rgp_sighting){facts}, code->main);
    add_part(collector, facts, code->callee, SHADER_STAGE_FRAGMENT, "pixel epilog");
    add_part(collector, facts, code->prolog, SHADER_STAGE_VERTEX, "vertex prolog");
    if (stage == HARDWARE_STAGE_GS && launch->key.set.stages_enable & STAGES_ENABLE_HS)
        add_part(collector, facts, code->first_half, SHADER_STAGE_TESS_EVALUATION, "domain half");
    else
        add_part(collector, facts, code->first_half, SHADER_STAGE_VERTEX, "vertex half");
}

/* With `may_defer`, a launch whose code jumps is only marked as such. */
static void collect(struct shader_collector *collector, struct launch *launch, bool may_defer)
{
    struct stage_code stages[HARDWARE_STAGE_COUNT] = {0};
    uint64_t code_hash = 0;
    launch->epoch = collector->store.epoch;
    launch->jumps = false;
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        if (launch->key.set.stages[stage].wave_size)
            stages[stage] = read_stage(collector, &launch->key, stage);
        const struct shader_code *main = stages[stage].main;
        if (main) {
            code_hash = XXH3_64bits_withSeed(&main->hash, sizeof(main->hash), code_hash);
            launch->jumps |= main->jumps;
        }
    }
    launch->deferred = launch->jumps && may_defer;
    if (launch->deferred)
        return;

    launch->api_hash = launch->key.pipeline ? launch->key.pipeline->unique_hash : code_hash;
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        if (stages[stage].main)
            add_stage(collector, launch, stage, &stages[stage]);
    }
}

/* A pipeline's code never changes. Without one, an address is trusted for a single job. */
static const struct launch *find_launch(struct shader_collector *collector,
                                        const struct launch_key *key, bool may_defer)
{
    struct launch *launch;
    HASH_FIND(hh, collector->launches, key, sizeof(*key), launch);
    if (launch && (key->pipeline || launch->epoch == collector->store.epoch) &&
        (may_defer || !launch->deferred))
        return launch;

    if (!launch && (launch = calloc(1, sizeof(*launch)))) {
        memcpy(&launch->key, key, sizeof(*key));
        HASH_ADD_OR_FREE(collector->launches, key, launch);
        if (launch && key->pipeline)
            pipeline_ref(key->pipeline);
    }
    if (launch)
        collect(collector, launch, may_defer);
    collector->out_of_memory |= !launch;
    return launch;
}

uint64_t shader_collector_add(struct shader_collector *collector, const struct shader_set *set,
                              struct pipeline *pipeline)
{
    static_assert(sizeof(struct launch_key) == sizeof(pipeline) + sizeof(*set), "no padding");

    /* A constant can look like a jump target, so targets count only once the code is seen to jump.
     */
    struct launch_key key = {pipeline, *set};
    bool has_targets = false;
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        struct shader_registers *registers = &key.set.stages[stage];
        has_targets |= registers->prolog_argument || registers->jump_target;
        registers->prolog_argument = registers->jump_target = 0;
    }
    const struct launch *launch = find_launch(collector, &key, has_targets);
    if (launch && launch->jumps && has_targets)
        launch = find_launch(collector, &(struct launch_key){pipeline, *set}, false);
    return pipeline ? pipeline->unique_hash : launch ? launch->api_hash : 0;
}

void shader_collector_finish(struct shader_collector *collector, struct capture *capture,
                             struct rgp_code *code)
{
    for (const struct launch *launch = collector->launches; launch; launch = launch->hh.next) {
        const struct pipeline *pipeline = launch->key.pipeline;
        char name[NAME_MAX_SIZE];
        if (pipeline && object_name_get(&pipeline->name, name))
            rgp_catalog_name(collector->catalog, pipeline->unique_hash, name);
    }

    *code = (struct rgp_code){0};
    size_t count = rgp_catalog_shader_count(collector->catalog);
    if (rgp_catalog_build(collector->catalog, code))
        capture_note(capture, "%zu shader%s", count, plural(count));
    else
        collector->out_of_memory = true;
    if (collector->out_of_memory)
        capture_note(capture, "shaders are missing, for lack of memory");
    if (collector->unreadable)
        capture_note(capture, "shaders are missing, because their memory could not be read (remove "
                              "dmashaders from RADV_PERFTEST)");
}
