/* SPDX-License-Identifier: MIT */
#include "shader_collector.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "guardian/guardian.h"
#include "state.h"
#include "tracer/shader_journal.h"
#include "util/clock.h"
#include "util/hash_table.h"
#include "util/thread.h"

/* A launch that the capture has seen. */
struct entry {
    struct entry_key {
        struct pipeline *pipeline; /* held */
        struct shader_set set;
    } key;
    uint64_t api_hash;
    uint64_t epoch;                /* without a pipeline: the one in which `api_hash` holds */
    struct shader_launch *pending; /* while it is in the queue */
    struct entry *prev, *next;     /* in the queue */
    UT_hash_handle hh;
};

struct shader_collector {
    struct sqtt_device *sqtt;
    struct shader_collectors *all;
    struct shader_collector *next;
    uint64_t start_time;
    pthread_t thread;
    bool has_thread;

    /* The submitting thread's. */
    struct entry *entries;
    bool has_queued, out_of_memory, lacks_traversal;

    /* Under the collectors' lock. */
    struct entry *queue;
    struct shader_journal journal;
    ARRAY_OF(struct winsys_mapping) journalled_mappings; /* in this epoch */
    bool has_launches;                                   /* in this epoch */
    bool resolver_is_taken, submission_waits, stopping;

    /* These belong to the thread that has taken the resolver, which uses them without the lock. */
    struct shader_resolver resolver;
    struct guardian *guardian; /* or NULL */
    struct pipeline_records guardian_pipelines;
    struct context_writer guardian_records;
};

/* Resolving. These are called with the lock held, and may release it meanwhile. */

static void wait_for_change(struct shader_collectors *all)
{
    pthread_cond_wait(&all->changed, &all->lock);
}

/* Nobody else has taken the resolver. Frees `launch`. `pipeline` may be NULL. */
static uint64_t resolve(struct shader_collector *collector, struct shader_launch *launch,
                        const struct pipeline *pipeline)
{
    collector->resolver_is_taken = true;
    pthread_mutex_unlock(&collector->all->lock);
    if (collector->guardian) {
        pipeline_records_add(&collector->guardian_pipelines, pipeline);
        guardian_add_context(collector->guardian, &collector->guardian_records);
    }
    uint64_t api_hash = shader_resolver_add(&collector->resolver, launch);
    free(launch);
    pthread_mutex_lock(&collector->all->lock);
    collector->resolver_is_taken = false;
    pthread_cond_broadcast(&collector->all->changed);
    return api_hash;
}

static bool is_idle(const struct shader_collector *collector)
{
    return !collector->queue && !collector->resolver_is_taken && !collector->submission_waits;
}

/* Resolves the oldest launch in the queue, or waits if that cannot be done now. */
static void advance(struct shader_collector *collector)
{
    struct entry *entry = collector->queue;
    if (!entry || collector->resolver_is_taken || collector->submission_waits) {
        wait_for_change(collector->all);
        return;
    }
    DL_DELETE(collector->queue, entry);
    resolve(collector, entry->pending, entry->key.pipeline);
}

/* For a submission, which goes before the queue. */
static uint64_t resolve_at_once(struct shader_collector *collector, struct shader_launch *launch)
{
    collector->submission_waits = true;
    while (collector->resolver_is_taken)
        wait_for_change(collector->all);
    collector->submission_waits = false;
    return resolve(collector, launch, NULL);
}

static void drain(struct shader_collector *collector)
{
    while (!is_idle(collector))
        advance(collector);
}

static void *read_shaders(void *argument)
{
    struct shader_collector *collector = argument;
    pthread_mutex_lock(&collector->all->lock);
    while (!collector->stopping)
        advance(collector);
    pthread_mutex_unlock(&collector->all->lock);
    return NULL;
}

/* The resolver's memory */

static size_t read_memory(void *user, uint64_t address, void *to, size_t size)
{
    const struct shader_collector *collector = user;
    return winsys_watch_read(collector->sqtt->watch, address, to, size);
}

static void journal_code(void *user, const struct shader_code *code)
{
    struct shader_collector *collector = user;
    pthread_mutex_lock(&collector->all->lock);
    shader_journal_add_code(&collector->journal, code);
    pthread_mutex_unlock(&collector->all->lock);
}

/* A device's collectors */

void shader_collectors_init(struct shader_collectors *all)
{
    all->list = NULL;
    pthread_mutex_init(&all->lock, NULL);
    pthread_cond_init(&all->changed, NULL);
}

void shader_collectors_finish(struct shader_collectors *all)
{
    pthread_cond_destroy(&all->changed);
    pthread_mutex_destroy(&all->lock);
}

void shader_collectors_before_free(struct shader_collectors *all)
{
    pthread_mutex_lock(&all->lock);
    /* The list may change while the lock is released, so each step starts over. */
    struct shader_collector *collector = all->list;
    while (collector) {
        if (is_idle(collector)) {
            collector = collector->next;
        } else {
            advance(collector);
            collector = all->list;
        }
    }
    LL_FOREACH (all->list, collector) {
        if (!collector->has_launches)
            continue;
        collector->has_launches = false;
        collector->resolver.store.epoch++;
        collector->journalled_mappings.count = 0;
        shader_journal_end_epoch(&collector->journal);
    }
    pthread_mutex_unlock(&all->lock);
}

/* One collector */

struct shader_collector *shader_collector_create(struct sqtt_device *sqtt)
{
    struct shader_collector *collector = malloc(sizeof(*collector));
    if (!collector)
        return NULL;
    *collector = (struct shader_collector){
        .sqtt = sqtt,
        .all = &sqtt->collectors,
        .start_time = monotonic_ns(),
    };
    const struct shader_memory memory = {
        .user = collector,
        .read = read_memory,
        .was_read = journal_code,
    };
    if (!shader_resolver_init(&collector->resolver, &sqtt->chip,
                              winsys_device_shader_window(sqtt->winsys), collector->start_time,
                              &memory)) {
        free(collector);
        return NULL;
    }
    pthread_mutex_lock(&collector->all->lock);
    LL_PREPEND(collector->all->list, collector);
    pthread_mutex_unlock(&collector->all->lock);
    return collector;
}

void shader_collector_share(struct shader_collector *collector, struct guardian *guardian,
                            void *memory, size_t bytes)
{
    pthread_mutex_lock(&collector->all->lock);
    collector->guardian = guardian;
    collector->guardian_pipelines.context = &collector->guardian_records;
    shader_journal_init(&collector->journal, memory, bytes, collector->resolver.window,
                        collector->start_time);
    pthread_mutex_unlock(&collector->all->lock);
}

/* Reads what is left, and takes the collector out of other threads' reach. It can be repeated. */
static void stop(struct shader_collector *collector)
{
    struct shader_collectors *all = collector->all;
    pthread_mutex_lock(&all->lock);
    drain(collector);
    if (!collector->stopping)
        LL_DELETE(all->list, collector);
    collector->stopping = true;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
    if (collector->has_thread)
        pthread_join(collector->thread, NULL);
    collector->has_thread = false;
}

static void free_entry(struct entry *entry)
{
    pipeline_unref(entry->key.pipeline);
    free(entry);
}

void shader_collector_destroy(struct shader_collector *collector)
{
    if (!collector)
        return;
    stop(collector);
    HASH_FREE_ALL(collector->entries, free_entry);
    shader_resolver_finish(&collector->resolver);
    pipeline_records_finish(&collector->guardian_pipelines);
    context_writer_finish(&collector->guardian_records);
    free(collector->journalled_mappings.items);
    free(collector);
}

/* Describing a launch */

/* A vertex prolog's argument is the address of its shader or, where it needs instance divisors, of
 * a table that begins with that address (emit_prolog_inputs in radv_cmd_buffer.c). The table is in
 * the command buffer's memory, which is free for other use once the job has run, so it is read now.
 */
static uint32_t find_prolog_target(struct shader_collector *collector, uint32_t argument)
{
    uint32_t window = collector->resolver.window, target[2];
    uint64_t table = shader_address(argument & ~SHADER_POINTER_PRESENT, window);
    if (read_memory(collector, table, target, sizeof(target)) == sizeof(target) &&
        target[1] == window && target[0] % SHADER_ALIGNMENT == 0)
        return target[0] | SHADER_POINTER_PRESENT;
    return (uint32_t)table % SHADER_ALIGNMENT ? 0 : argument;
}

/* A group's handle begins with the address of its shader, with a priority in the lowest bits up to
 * Mesa 25; then, from Mesa 26, that of its any-hit and intersection code (radv_pipeline_rt.h). */
static void describe_ray_group(struct shader_launch *launch, const struct ray_group *group,
                               unsigned number, uint32_t window)
{
    static const struct {
        const char *prefix, *kind;
    } kinds[] = {
        [RAY_SHADER_GENERATION] = {.prefix = "rgen", .kind = "RayGeneration"},
        [RAY_SHADER_MISS] = {.prefix = "miss", .kind = "Miss"},
        [RAY_SHADER_CALLABLE] = {.prefix = "call", .kind = "Callable"},
        [RAY_SHADER_CLOSEST_HIT] = {.prefix = "chit", .kind = "ClosestHit"},
        [RAY_SHADER_ANY_HIT] = {.prefix = "ahit", .kind = "AnyHit"},
        [RAY_SHADER_INTERSECTION] = {.prefix = "intersection", .kind = "Intersection"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(group->shaders); i++) {
        if (group->handle[i] >> 32 != window)
            continue;
        struct shader_function *function = &launch->functions[launch->function_count++];
        function->address = (uint32_t)group->handle[i] & ~(SHADER_ALIGNMENT - 1);
        snprintf(function->name, sizeof(function->name), "%s_%u", kinds[group->shaders[i]].prefix,
                 number);
        snprintf(function->kind, sizeof(function->kind), "%s", kinds[group->shaders[i]].kind);
    }
}

/* NULL when out of memory. */
static struct shader_launch *describe_launch(const struct entry_key *key, uint32_t window)
{
    const struct pipeline *pipeline = key->pipeline;
    size_t group_count = pipeline ? pipeline->ray_groups.count : 0;
    size_t most_functions = group_count * ARRAY_LENGTH(pipeline->ray_groups.items->shaders);
    struct shader_launch *launch = calloc(1, shader_launch_bytes(most_functions));
    if (!launch)
        return NULL;
    launch->cpu_time = monotonic_ns();
    launch->set = key->set;
    if (!pipeline)
        return launch;

    const uint32_t *hashes = pipeline->stage_hashes;
    launch->api_hash = pipeline->unique_hash;
    launch->has_task_shader = hashes[SHADER_STAGE_TASK] != 0;
    launch->lacks_fragment_shader = (hashes[SHADER_STAGE_VERTEX] || hashes[SHADER_STAGE_MESH]) &&
                                    !hashes[SHADER_STAGE_FRAGMENT];
    for (size_t i = 0; i < group_count; i++)
        describe_ray_group(launch, &pipeline->ray_groups.items[i], (unsigned)i, window);
    return launch;
}

/* The journal. The lock is held. */

static void journal_mapping_of(struct shader_collector *collector, uint32_t low)
{
    uint64_t address = shader_address(low, collector->resolver.window);
    for (size_t i = 0; i < collector->journalled_mappings.count; i++) {
        if (winsys_mapping_holds(&collector->journalled_mappings.items[i], address))
            return;
    }
    struct winsys_mapping mapping;
    if (!winsys_watch_find(collector->sqtt->watch, address, &mapping))
        return;
    shader_journal_add_mapping(&collector->journal, &mapping);
    struct winsys_mapping *kept = ARRAY_PUSH(&collector->journalled_mappings);
    if (kept)
        *kept = mapping;
}

static void journal_launch(struct shader_collector *collector, const struct shader_launch *launch,
                           const struct pipeline *pipeline)
{
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        const struct shader_registers *registers = &launch->set.stages[stage];
        if (registers->wave_size)
            journal_mapping_of(collector, registers->program * SHADER_ALIGNMENT);
        if (registers->prolog_argument)
            journal_mapping_of(collector, registers->prolog_argument);
        if (registers->jump_target)
            journal_mapping_of(collector, registers->jump_target);
    }
    for (uint32_t i = 0; i < launch->function_count; i++)
        journal_mapping_of(collector, launch->functions[i].address);

    shader_journal_add_launch(&collector->journal, launch);
    char name[NAME_MAX_SIZE];
    if (pipeline && object_name_get(&pipeline->name, name))
        shader_journal_add_name(&collector->journal, launch->api_hash, name);
}

/* Submissions */

/* For a new entry, or one without a pipeline, whose addresses may hold other code by now. */
static void collect(struct shader_collector *collector, struct entry *entry, bool is_new)
{
    const struct pipeline *pipeline = entry->key.pipeline;
    pthread_mutex_lock(&collector->all->lock);
    if (!is_new && entry->epoch == collector->resolver.store.epoch) {
        pthread_mutex_unlock(&collector->all->lock);
        return;
    }
    struct shader_launch *launch = describe_launch(&entry->key, collector->resolver.window);
    entry->epoch = collector->resolver.store.epoch;
    collector->has_launches = true;
    if (launch && collector->journal.header)
        journal_launch(collector, launch, pipeline);

    if (!launch) {
        collector->out_of_memory = true;
    } else if (pipeline) {
        collector->lacks_traversal |=
            launch->function_count && collector->sqtt->ray_arguments == RAY_ARGUMENTS_UNKNOWN;
        entry->pending = launch;
        DL_APPEND(collector->queue, entry);
        collector->has_queued = true;
    } else {
        entry->api_hash = resolve_at_once(collector, launch);
    }
    pthread_mutex_unlock(&collector->all->lock);
}

static struct entry *add_entry(struct shader_collector *collector, const struct entry_key *key)
{
    struct entry *entry = calloc(1, sizeof(*entry));
    if (entry) {
        entry->key = *key;
        HASH_ADD_OR_FREE(collector->entries, key, entry);
    }
    if (entry && key->pipeline)
        pipeline_ref(key->pipeline);
    collector->out_of_memory |= !entry;
    return entry;
}

uint64_t shader_collector_add(struct shader_collector *collector, const struct shader_set *set,
                              struct pipeline *pipeline)
{
    struct entry_key key = {.pipeline = pipeline, .set = *set};
    static_assert(sizeof(key) == sizeof(void *) + sizeof(*set), "no padding");
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        uint32_t *argument = &key.set.stages[stage].prolog_argument;
        if (*argument)
            *argument = find_prolog_target(collector, *argument);
    }

    struct entry *entry;
    HASH_FIND(hh, collector->entries, &key, sizeof(key), entry);
    bool is_new = !entry;
    if (is_new)
        entry = add_entry(collector, &key);
    /* A pipeline's code never changes. */
    if (entry && (is_new || !pipeline))
        collect(collector, entry, is_new);
    return pipeline ? pipeline->unique_hash : entry ? entry->api_hash : 0;
}

void shader_collector_job_sent(struct shader_collector *collector)
{
    if (!collector->has_queued)
        return;
    collector->has_queued = false;
    if (collector->has_thread) {
        pthread_cond_broadcast(&collector->all->changed);
        return;
    }
    /* If it cannot start, the queue waits for the first destruction or the capture's end. */
    collector->has_thread =
        thread_start(&collector->thread, "sqtt-shaders", read_shaders, collector) == 0;
}

void shader_collector_finish(struct shader_collector *collector, struct capture *capture,
                             struct rgp_code *code)
{
    stop(collector);
    for (const struct entry *entry = collector->entries; entry; entry = entry->hh.next) {
        const struct pipeline *pipeline = entry->key.pipeline;
        pipeline_records_add(&capture->pipelines, pipeline);
        char name[NAME_MAX_SIZE];
        if (pipeline && object_name_get(&pipeline->name, name))
            shader_resolver_name(&collector->resolver, pipeline->unique_hash, name);
    }

    struct shader_results results = shader_resolver_results(&collector->resolver);
    *code = results.code;
    capture_note(capture, "%zu shader%s", results.shader_count, plural(results.shader_count));
    if (results.out_of_memory || collector->out_of_memory)
        capture_note(capture, "shaders are missing, for lack of memory");
    if (results.unreadable)
        capture_note(capture, "shaders are missing, because their memory could not be read (remove "
                              "dmashaders from RADV_PERFTEST)");
    if (collector->lacks_traversal)
        capture_note(capture, "ray traversal's code is missing, because this version does not know "
                              "where this RADV passes it (try a newer sqtt-capture)");
}
