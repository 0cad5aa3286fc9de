/* SPDX-License-Identifier: MIT */
/* Markers and their order are those of RADV's radv_sqtt_layer.c. */
#include "marking.h"

#include "packets.h"

/* VkQueueFlags, and RADV's families, for work that has no call list to tell them. */
#define QUEUE_GRAPHICS 0x1u
#define QUEUE_COMPUTE 0x2u
#define QUEUE_TRANSFER 0x4u
#define COMPUTE_QUEUE_FLAGS (QUEUE_COMPUTE | QUEUE_TRANSFER)
#define GRAPHICS_QUEUE_FLAGS (QUEUE_GRAPHICS | COMPUTE_QUEUE_FLAGS)

void marking_begin(struct marking *marking, const struct stream *stream, enum pm4_ring ring,
                   struct copier_ib *ibs)
{
    *marking = (struct marking){
        .writer = marking->writer,
        .counts = marking->counts,
        .commands_count = marking->commands_count,
        .tasks = marking->tasks,
        .stream = stream,
        .ibs = ibs,
        .step = stream->steps.items,
    };
    ib_writer_begin(&marking->writer, ring, stream->chain_flags);
}

static const uint32_t *dwords_at(const struct marking *marking, uint32_t offset)
{
    return marking->stream->dwords.items + offset;
}

static const struct packet_kind *kind_of(const uint32_t *packet)
{
    return &packet_kinds[pm4_opcode_of(packet[0])];
}

static uint32_t head_with_id(const struct marking *marking, enum marker_id id)
{
    return id | marker_put(MARKER_COMMANDS_ID, marking->commands->id);
}

static uint32_t bracket(enum marker_call api, bool is_end)
{
    return MARKER_CALL | marker_put(MARKER_CALL_TYPE, (uint32_t)api) |
           marker_put(MARKER_CALL_IS_END, is_end);
}

void marking_bracket(struct marking *marking, enum marker_call api, bool is_end)
{
    if (api != MARKER_CALL_NONE)
        IB_WRITER_MARKER(&marking->writer, bracket(api, is_end));
}

static uint32_t event_head(enum marker_event event)
{
    bool rays = event == MARKER_EVENT_TRACE_RAYS || event == MARKER_EVENT_TRACE_RAYS_INDIRECT;
    return MARKER_EVENT | marker_put(MARKER_EVENT_TYPE, event) |
           (rays ? MARKER_EVENT_SEPARATE_RAY_SHADERS : 0);
}

void marking_start_barrier(struct marking *marking, uint32_t reason)
{
    marking_end_barrier(marking);
    IB_WRITER_MARKER(&marking->writer, head_with_id(marking, MARKER_BARRIER_START), reason);
    marking->in_barrier = true;
    marking->barrier_is_implied = false;
    marking->flushes = marking->transitions = marking->last_transition = 0;
}

static void start_implied_barrier(struct marking *marking, uint32_t reason)
{
    marking_start_barrier(marking, reason);
    marking->barrier_is_implied = true;
}

void marking_end_barrier(struct marking *marking)
{
    if (!marking->in_barrier)
        return;
    IB_WRITER_MARKER(&marking->writer,
                     head_with_id(marking, MARKER_BARRIER_END) | (uint32_t)marking->flushes,
                     (uint32_t)(marking->flushes >> 32) |
                         marker_put(MARKER_BARRIER_TRANSITIONS, marking->transitions));
    marking->in_barrier = false;
}

static inline void copy_plain(struct marking *marking)
{
    const struct stream_step *step = marking->step;
    if (marking->plain_is_copied)
        return;
    marking->plain_is_copied = true;
    if (step->flushes) {
        if (marking->implied_barrier && !marking->in_barrier)
            start_implied_barrier(marking, marking->implied_barrier);
        marking->flushes |= step->flushes;
        marking->last_transition = 0;
    }
    ib_writer_put(&marking->writer, dwords_at(marking, step->start), step->offset - step->start);
}

/* Copies work, and turns on the markers that its packets can emit by themselves. */
static inline void copy_work(struct marking *marking, const struct stream_step *step)
{
    const uint32_t *from = dwords_at(marking, step->offset);
    uint32_t dwords = step->end - step->offset;
    uint32_t *to = ib_writer_reserve(&marking->writer, dwords);
    if (!to)
        return;
    memcpy(to, from, dwords * sizeof(*to));
    for (uint32_t at = 0; at < dwords; at += pm4_packet_dwords(from[at])) {
        const struct packet_kind *kind = kind_of(from + at);
        if (kind->marker_dword)
            to[at + kind->marker_dword] = from[at + kind->marker_dword] | 1u << kind->marker_bit;
    }
}

void marking_copy_step(struct marking *marking)
{
    const struct stream_step *step = marking->step;
    const uint32_t *packet = dwords_at(marking, step->offset);
    bool has_packet = step->offset != step->end;
    copy_plain(marking);

    if (step->kind == STREAM_WORK) {
        copy_work(marking, step);
    } else if (step->kind == STREAM_GENERATED) {
        marking_end_barrier(marking);
        ib_writer_put(&marking->writer, packet, PM4_IB_PACKET_DWORDS);
        marking->counts.generated++;
    } else if (step->kind == STREAM_END) {
        marking->ibs[step->ib] = ib_writer_end(&marking->writer, has_packet ? packet : NULL);
        marking->counts.generated += has_packet;
    }
    marking->step++;
    marking->plain_is_copied = false;
}

void marking_copy_up_to(struct marking *marking, const struct stream_step *until)
{
    while (marking->step < until)
        marking_copy_step(marking);
    copy_plain(marking);
}

void marking_bind(struct marking *marking, bool is_compute, uint64_t hash)
{
    IB_WRITER_MARKER(&marking->writer,
                     MARKER_BIND | marker_put(MARKER_BIND_IS_COMPUTE, is_compute) |
                         marker_put(MARKER_BIND_COMMANDS_ID, marking->commands->id),
                     (uint32_t)hash, (uint32_t)(hash >> 32));
    marking->bind_points[is_compute].bound = hash;
}

/* The driver binds pipelines of its own and then restores the program's, with no API call. */
static inline void bind_shaders(struct marking *marking, const struct stream_step *work,
                                void *pipeline)
{
    const struct copier_client *client = marking->writer.client;
    const struct shader_set *shaders = &marking->stream->shaders.items[work->work.shaders];
    struct bind_point *point = &marking->bind_points[work->is_compute];
    struct named_shaders *named = &marking->recent_names[work->work.shaders % MARKING_RECENT_NAMES];
    if (shaders != named->shaders || pipeline != named->pipeline) {
        *named = (struct named_shaders){
            .shaders = shaders,
            .pipeline = pipeline,
            .hash = client->name_shaders(client->user, shaders, pipeline),
        };
    }
    point->last = *named;
    if (named->hash != point->bound)
        marking_bind(marking, work->is_compute, named->hash);
}

#define DRAW_SIZE_DWORDS 6
#define DRAW_SIZE_INSTANCES(count) ((count) << 4)

/* The room that follows an event's marker. Only GFX12's direct draws need any. */
static inline uint32_t draw_size_dwords(const struct marking *marking,
                                        const struct stream_step *work)
{
    if (marking->writer.level < GFX12 || work->is_compute)
        return 0;
    const struct packet_kind *kind = kind_of(dwords_at(marking, work->work.first));
    return kind->vertices || kind->has_groups ? DRAW_SIZE_DWORDS : 0;
}

static uint32_t *write_draw_size(const struct marking *marking, uint32_t *to,
                                 const struct stream_step *work)
{
    const uint32_t *packet = dwords_at(marking, work->work.first);
    const struct packet_kind *kind = kind_of(packet);
    uint32_t head =
        MARKER_DRAW_SIZE_TAG | DRAW_SIZE_INSTANCES(kind->vertices ? work->work.instances : 1);
    uint32_t count = kind->vertices ? packet[kind->vertices] : packet[1] * packet[2] * packet[3];
    to = ib_write_user_data(&marking->writer, to, MARKER_DRAW_SIZE_REGISTER, &head, 1);
    return ib_write_user_data(&marking->writer, to, MARKER_DRAW_SIZE_REGISTER, &count, 1);
}

#define EVENT_END_DWORDS 2

/* `packet` is the event's last. */
static inline uint32_t *write_event_end(uint32_t *to, const uint32_t *packet)
{
    to[0] = pm4_header(PM4_EVENT_WRITE, 1) | (packet[0] & PM4_PREDICATE);
    to[1] = PM4_EVENT_THREAD_TRACE_MARKER;
    return to + EVENT_END_DWORDS;
}

static void end_event(struct marking *marking, const uint32_t *packet)
{
    uint32_t *to = ib_writer_reserve(&marking->writer, EVENT_END_DWORDS);
    if (to)
        write_event_end(to, packet);
}

/* Copies the work through `last`, and ends its event unless its packet does. */
static void finish_event(struct marking *marking, const struct stream_step *last)
{
    const uint32_t *packet = dwords_at(marking, last->work.first);
    while (marking->step <= last)
        marking_copy_step(marking);
    if (!kind_of(packet)->marker_dword)
        end_event(marking, packet);
}

static void note_task(struct marking *marking, const uint32_t *marker,
                      const struct stream_step *first, const struct stream_step *last,
                      void *pipeline)
{
    struct task_event *task = ARRAY_PUSH(&marking->tasks);
    if (!task) {
        marking->writer.result = STREAM_OUT_OF_MEMORY;
        return;
    }
    *task = (struct task_event){.marker = {marker[0], marker[1], marker[2]}, .pipeline = pipeline};
    for (const struct stream_step *step = first; step <= last; step++)
        task->packets += step->kind == STREAM_WORK ? step->work.packets : 0;
}

static const uint32_t transitions[STREAM_EFFECT_COUNT] = {
    [STREAM_EXPANDS_DEPTH_STENCIL] = MARKER_TRANSITION_EXPAND_DEPTH_STENCIL,
    [STREAM_DECOMPRESSES_DCC] = MARKER_TRANSITION_DECOMPRESS_DCC,
    [STREAM_DECOMPRESSES_FMASK] = MARKER_TRANSITION_DECOMPRESS_FMASK,
    [STREAM_ELIMINATES_FAST_CLEAR] = MARKER_TRANSITION_ELIMINATE_FAST_CLEAR,
};

/* A transition marker must be inside a barrier. Unless the open one is known to have caused it, an
 * implied barrier is started. The driver draws once for each layer, with no flush between, so a
 * repeat before the next flush is the same transition. */
static void mark_transition(struct marking *marking, uint32_t transition)
{
    if (!marking->in_barrier || !(marking->barrier_runs_work || marking->barrier_is_implied))
        start_implied_barrier(marking, MARKER_BARRIER_UNKNOWN);
    if (transition == marking->last_transition)
        return;
    IB_WRITER_MARKER(&marking->writer, MARKER_LAYOUT_TRANSITION | transition, 0);
    marking->last_transition = transition;
    marking->transitions++;
}

void marking_copy_event(struct marking *marking, const struct stream_step *first,
                        const struct stream_step *last, const struct event_name *name)
{
    const uint32_t *packet = dwords_at(marking, first->work.first);
    marking_copy_up_to(marking, first);
    if (name->is_drivers && transitions[first->effect])
        mark_transition(marking, transitions[first->effect]);
    else if (!marking->barrier_runs_work)
        marking_end_barrier(marking);
    bind_shaders(marking, first, name->pipeline);

    uint32_t head = event_head(name->event);
    uint32_t id = marking->commands->id, number = marking->commands->next_event++;
    if (pm4_opcode_of(packet[0]) == PM4_DISPATCH_DIRECT) {
        const uint32_t *size = name->size ? name->size : packet + 1;
        IB_WRITER_MARKER(&marking->writer, head | MARKER_EVENT_HAS_SIZE, id, number, size[0],
                         size[1], size[2]);
    } else {
        IB_WRITER_MARKER(&marking->writer, head, id, number);
    }
    uint32_t *to = draw_size_dwords(marking, first)
                       ? ib_writer_reserve(&marking->writer, DRAW_SIZE_DWORDS)
                       : NULL;
    if (to)
        write_draw_size(marking, to, first);
    if (pm4_opcode_of(packet[0]) == PM4_DISPATCH_TASKMESH_GFX)
        note_task(marking, (const uint32_t[]){head, id, number}, first, last, name->pipeline);

    marking->counts.events++;
    marking->counts.unattributed += name->event == MARKER_EVENT_UNKNOWN;
    finish_event(marking, last);
}

static inline uint32_t *write_dwords(uint32_t *to, const uint32_t *from, uint32_t dwords)
{
    return mempcpy(to, from, dwords * sizeof(*to));
}

uint32_t marking_copy_draws(struct marking *marking, const struct api_call *call, uint32_t count)
{
    const struct bind_point *point = &marking->bind_points[0];
    if (call->packets != 1 || call->api == MARKER_CALL_NONE || !point->last.shaders ||
        point->last.pipeline != call->launch.pipeline || point->last.hash != point->bound)
        return 0;

    struct ib_writer *writer = &marking->writer;
    const struct stream_step *step = marking->step, *end = step + count;
    const uint32_t shaders = (uint32_t)(point->last.shaders - marking->stream->shaders.items);
    const uint32_t *dwords = dwords_at(marking, 0);
    const uint32_t opening = bracket(call->api, false), closing = bracket(call->api, true);
    const uint32_t added = 2 * IB_MARKER_DWORDS(1) + IB_MARKER_DWORDS(3) + EVENT_END_DWORDS;
    uint32_t event[3] = {event_head(call->event), marking->commands->id,
                         marking->commands->next_event};

    for (; step < end && step->kind == STREAM_WORK && step->work.shaders == shaders; step++) {
        const uint32_t *packet = dwords + step->work.first;
        if (kind_of(packet)->marker_dword)
            break;
        uint32_t size_dwords = draw_size_dwords(marking, step);
        uint32_t *to = ib_writer_reserve(writer, step->end - step->start + added + size_dwords);
        if (!to)
            break;
        to = ib_write_marker(writer, to, &opening, 1);
        to = write_dwords(to, dwords + step->start, step->offset - step->start);
        to = ib_write_marker(writer, to, event, ARRAY_LENGTH(event));
        if (size_dwords)
            to = write_draw_size(marking, to, step);
        to = write_dwords(to, dwords + step->offset, step->end - step->offset);
        to = write_event_end(to, packet);
        ib_write_marker(writer, to, &closing, 1);
        event[2]++;
    }
    count = (uint32_t)(step - marking->step);
    marking->step = step;
    marking->commands->next_event += count;
    marking->counts.events += count;
    return count;
}

void marking_copy_task(struct marking *marking, const struct stream_step *first,
                       const struct stream_step *last, const struct task_event *task)
{
    struct marked_commands leaders = {.id = task->marker[1]};
    marking_copy_up_to(marking, first);
    marking->commands = &leaders;
    bind_shaders(marking, first, task->pipeline);
    ib_writer_marker(&marking->writer, task->marker, ARRAY_LENGTH(task->marker));
    finish_event(marking, last);
    marking->commands = NULL;
}

void marking_copy_generated(struct marking *marking, const struct stream_step *call)
{
    marking_copy_up_to(marking, call);
    marking_end_barrier(marking);
    for (size_t i = 0; i < ARRAY_LENGTH(marking->bind_points); i++) {
        if (marking->bind_points[i].bound)
            marking_bind(marking, i, 0);
    }
    IB_WRITER_MARKER(&marking->writer, event_head(MARKER_EVENT_INTERNAL), marking->commands->id,
                     marking->commands->next_event++);
    marking->counts.events++;
    marking_copy_step(marking);
    end_event(marking, dwords_at(marking, call->offset));
}

static void switch_commands(struct marking *marking, struct marked_commands *commands)
{
    marking->commands = commands;
    marking->implied_barrier = MARKER_BARRIER_NONE;
    marking->bind_points[0].bound = marking->bind_points[1].bound = 0;
}

void marking_start_commands(struct marking *marking, struct marked_commands *commands,
                            const struct call_list *call_list, bool primary)
{
    const struct copier_client *client = marking->writer.client;
    bool graphics = marking->writer.ring == PM4_RING_GRAPHICS;
    uint32_t family = call_list ? call_list->family : !graphics;
    uint32_t flags = graphics ? GRAPHICS_QUEUE_FLAGS : COMPUTE_QUEUE_FLAGS;

    marking_end_barrier(marking);
    /* The id's lowest bit stays 0. RGP takes an id with that bit set for one that restarts each
     * frame. */
    uint32_t id = marker_put(MARKER_EVENT_COMMANDS_ID, ++marking->commands_count << 1);
    *commands = (struct marked_commands){
        .id = id,
        .timestamps = primary ? client->timestamp_address(client->user, call_list, id) : 0,
    };
    switch_commands(marking, commands);
    if (client->enables_counters)
        ib_writer_enable_counters(&marking->writer);
    if (commands->timestamps)
        ib_writer_timestamp_top(&marking->writer, commands->timestamps);
    IB_WRITER_MARKER(&marking->writer,
                     head_with_id(marking, MARKER_COMMANDS_START) |
                         marker_put(MARKER_COMMANDS_FAMILY, family),
                     PM4_ADDRESS(client->device_id), call_list ? call_list->queue_flags : flags);
}

void marking_end_commands(struct marking *marking, struct marked_commands *outer)
{
    marking_end_barrier(marking);
    IB_WRITER_MARKER(&marking->writer, head_with_id(marking, MARKER_COMMANDS_END),
                     PM4_ADDRESS(marking->writer.client->device_id));
    if (marking->commands->timestamps)
        ib_writer_timestamp_bottom(&marking->writer,
                                   marking->commands->timestamps + sizeof(uint64_t));
    switch_commands(marking, outer);
}
