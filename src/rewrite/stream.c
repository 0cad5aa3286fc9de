/* SPDX-License-Identifier: MIT */
#include "rewrite/stream.h"

#include <stdlib.h>
#include <string.h>

#include "flush.h"
#include "packets.h"
#include "shader_tracker.h"
#include "util/huge_array.h"
#include "util/macros.h"

#define CONDITION_DWORDS_MASK 0x3fffu
#define COPY_SELECT_MASK PM4_COPY(0xf, 0xf)
#define DRAW_NOT_EOP (1u << 5)
#define MAX_NESTED_CONDITIONS 4

/* The dwords of one IB, or of one link of its chain, in the stream's array. */
struct span {
    uint32_t at, end;
};

struct walk {
    struct stream *stream;
    struct span span;
    struct span caller; /* Where to return to; `end` is 0 outside a call. */
    uint32_t start;     /* Of the packets that no step holds yet. */
    uint64_t flushes;   /* Of those packets. */
    uint32_t instances;
    bool needs_copy, done;
    bool leaves; /* The IB ends in a chain that was not followed. */
    uint32_t ib;

    /* Nothing may be put inside a COND_EXEC range, or between draws that share waves. So all the
     * work there is gathered into one step, `work`. */
    uint32_t condition_ends[MAX_NESTED_CONDITIONS], conditions;
    uint32_t outermost_condition;
    bool shares_waves;
    struct stream_step *work;
    /* The last launch: 0 for a draw, or a dispatch's initiator with bit 0 set. */
    uint32_t last_launch;
    uint32_t shaders;          /* Of that launch, as an index into the stream's sets. */
    enum stream_effect effect; /* Of that launch. */

    /* Brent's cycle search: a chain that comes back to `lap_address` never ends. */
    uint64_t lap_address;
    uint32_t links;
};

const char *stream_result_text(enum stream_result result)
{
    static const char *const texts[] = {
        [STREAM_OK] = "nothing failed",
        [STREAM_UNREADABLE] = "the CPU cannot read the driver's commands",
        [STREAM_UNKNOWN_PACKET] = "the driver used a packet that this version does not know",
        [STREAM_MALFORMED] = "the driver arranged its packets in a way that cannot be copied",
        [STREAM_TOO_LARGE] = "one submission has over 256 MiB of commands",
        [STREAM_OUT_OF_MEMORY] = "there was no memory for a copy",
    };
    return texts[result];
}

bool stream_init(struct stream *stream, const struct stream_source *source)
{
    *stream = (struct stream){.source = *source, .tracker = malloc(sizeof(*stream->tracker))};
    stream->source.anchors_address &= PM4_ADDRESS_MASK;
    if (stream->tracker)
        shader_tracker_init(stream->tracker, source);
    return stream->tracker;
}

void stream_finish(struct stream *stream)
{
    free(stream->dwords.items);
    free(stream->steps.items);
    free(stream->shaders.items);
    free(stream->tracker);
}

void stream_reset(struct stream *stream)
{
    stream->dwords.count = stream->steps.count = stream->shaders.count = 0;
    stream->chain_flags = 0;
    shader_tracker_forget(stream->tracker);
}

/* It may move the stream's dwords. */
static enum stream_result fetch(struct stream *stream, uint64_t address, uint32_t dwords,
                                struct span *span)
{
    uint32_t at = (uint32_t)stream->dwords.count;
    if (!dwords || address % sizeof(uint32_t))
        return STREAM_MALFORMED;
    if (dwords > STREAM_MAX_DWORDS - at)
        return STREAM_TOO_LARGE;
    if (!ARRAY_RESERVE_HUGE(&stream->dwords, at + dwords))
        return STREAM_OUT_OF_MEMORY;
    if (!stream->source.read(stream->source.user, address, stream->dwords.items + at, dwords))
        return STREAM_UNREADABLE;
    stream->dwords.count += dwords;
    *span = (struct span){.at = at, .end = at + dwords};
    return STREAM_OK;
}

static inline struct stream_step *add_step(struct walk *walk, enum stream_step_kind kind,
                                           uint32_t offset, uint32_t end)
{
    struct stream *stream = walk->stream;
    if (UNLIKELY(!ARRAY_RESERVE_HUGE(&stream->steps, stream->steps.count + 1)))
        return NULL;
    struct stream_step *step = &stream->steps.items[stream->steps.count++];
    *step = (struct stream_step){
        .flushes = walk->flushes,
        .start = walk->start,
        .offset = offset,
        .end = end,
        .kind = (uint8_t)kind,
    };
    walk->flushes = 0;
    walk->start = end;
    walk->work = NULL;
    return step;
}

static bool is_held_open(const struct walk *walk)
{
    return walk->conditions || walk->shares_waves;
}

static enum stream_result add_anchor(struct walk *walk, uint32_t at, uint32_t end, uint32_t value)
{
    if (is_held_open(walk))
        return STREAM_MALFORMED;
    struct stream_step *step = add_step(walk, STREAM_ANCHOR, at, end);
    if (!step)
        return STREAM_OUT_OF_MEMORY;
    step->anchor = value;
    walk->needs_copy = true;
    return STREAM_OK;
}

static bool is_anchor(const struct stream_source *source, const uint32_t *packet)
{
    return (packet[1] & COPY_SELECT_MASK) == PM4_COPY(PM4_COPY_IMMEDIATE, PM4_COPY_MEMORY) &&
           pm4_address_at(packet + 4) - source->anchors_address < source->anchors_bytes;
}

/* The index of the newest shader set, or of a recent one that is equal and takes its place. Frames
 * bind the same pipelines again and again. */
static uint32_t share_newest_set(struct stream *stream)
{
    uint32_t newest = (uint32_t)stream->shaders.count - 1, hash = 0;
    const struct shader_set *set = &stream->shaders.items[newest];
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++)
        hash = hash * 3 + set->stages[stage].program;
    uint32_t *recent = &stream->recent_sets[hash % STREAM_RECENT_SETS];
    if (*recent < newest && !memcmp(set, &stream->shaders.items[*recent], sizeof(*set)))
        stream->shaders.count--;
    else
        *recent = newest;
    return *recent;
}

/* Makes the walk's `shaders` and `effect` those of the next launch. */
static bool note_state(struct walk *walk, uint32_t launch)
{
    struct stream *stream = walk->stream;
    struct shader_set *set = ARRAY_PUSH(&stream->shaders);
    if (!set)
        return false;
    stream->tracker->written = 0;
    walk->last_launch = launch;
    walk->effect = launch ? STREAM_EFFECT_UNKNOWN : shader_tracker_effect(stream->tracker);
    if (launch)
        shader_tracker_dispatch(stream->tracker, launch, set);
    else
        shader_tracker_draw(stream->tracker, set);
    walk->shaders = share_newest_set(stream);
    return true;
}

/* `offset` is that of the first packet that must stay with the launch at `at`. */
static inline bool begin_work(struct walk *walk, uint32_t offset, uint32_t at, uint32_t end,
                              bool is_compute, uint32_t initiator)
{
    struct stream *stream = walk->stream;
    uint32_t launch = is_compute ? initiator | 1 : 0;
    if (UNLIKELY(stream->tracker->written || launch != walk->last_launch) &&
        !note_state(walk, launch))
        return false;
    struct stream_step *step = add_step(walk, STREAM_WORK, offset, end);
    if (UNLIKELY(!step))
        return false;
    step->is_compute = is_compute;
    step->effect = (uint8_t)walk->effect;
    step->work.first = at;
    step->work.packets = 1;
    step->work.instances = walk->instances;
    step->work.shaders = walk->shaders;
    walk->needs_copy = true;
    return true;
}

static enum stream_result add_work(struct walk *walk, const struct packet_kind *kind, uint32_t at,
                                   uint32_t end)
{
    struct stream *stream = walk->stream;
    const uint32_t *packet = stream->dwords.items + at;
    uint32_t initiator = packet[end - at - 1 - kind->after_initiator];
    bool is_compute = kind->role == PACKET_DISPATCH;

    /* RADV's stand-in for an indirect task dispatch whose count turns out to be 0. */
    if (pm4_opcode_of(packet[0]) == PM4_DISPATCH_TASK_DIRECT && !packet[1])
        return STREAM_OK;

    if (walk->work) {
        walk->work->work.packets++;
    } else {
        uint32_t offset = walk->conditions ? walk->outermost_condition : at;
        if (!begin_work(walk, offset, at, end, is_compute, initiator))
            return STREAM_OUT_OF_MEMORY;
        walk->work = &stream->steps.items[stream->steps.count - 1];
    }
    walk->shares_waves = !is_compute && (initiator & DRAW_NOT_EOP);
    return STREAM_OK;
}

/* RADV works around two GFX12 bugs with an event that writes nothing, straight after a draw. */
static inline bool workaround_follows(const struct walk *walk, uint32_t at)
{
    const uint32_t *packet = walk->stream->dwords.items + at;
    return walk->stream->source.level == GFX12 && walk->span.end - at >= 3 &&
           packet[0] == pm4_header(PM4_RELEASE_MEM, 7) && packet[1] == PM4_EVENT_AT_BOTTOM &&
           packet[2] == 0;
}

/* Ends the conditions and the work that reach no further than `at`. */
static enum stream_result close_ranges(struct walk *walk, uint32_t at)
{
    while (walk->conditions && walk->condition_ends[walk->conditions - 1] <= at) {
        if (walk->condition_ends[--walk->conditions] != at)
            return STREAM_MALFORMED;
    }
    if (walk->work && !is_held_open(walk) && !workaround_follows(walk, at)) {
        walk->work->end = walk->start = at;
        walk->work = NULL;
    }
    return STREAM_OK;
}

static enum stream_result open_condition(struct walk *walk, uint32_t at, uint32_t end,
                                         uint32_t skipped)
{
    uint32_t limit = walk->conditions ? walk->condition_ends[walk->conditions - 1] : walk->span.end;
    if (walk->conditions == MAX_NESTED_CONDITIONS || end + skipped > limit)
        return STREAM_MALFORMED;
    if (!walk->conditions)
        walk->outermost_condition = at;
    walk->condition_ends[walk->conditions++] = end + skipped;
    return STREAM_OK;
}

/* Goes on in `next`, leaving out the packet from `at` to `end`. */
static enum stream_result link_to(struct walk *walk, enum stream_step_kind kind, uint32_t at,
                                  uint32_t end, struct span next)
{
    if (!add_step(walk, kind, at, end))
        return STREAM_OUT_OF_MEMORY;
    walk->span = next;
    walk->start = next.at;
    return STREAM_OK;
}

static enum stream_result end_ib(struct walk *walk, uint32_t at, uint32_t end)
{
    struct stream_step *step = add_step(walk, STREAM_END, at, end);
    if (!step)
        return STREAM_OUT_OF_MEMORY;
    step->ib = walk->ib;
    step->loses_track = walk->leaves = at != end;
    walk->done = true;
    return STREAM_OK;
}

static enum stream_result follow_chain(struct walk *walk, uint32_t at, uint64_t address,
                                       uint32_t control)
{
    uint32_t end = walk->span.end;
    if (!walk->caller.end) {
        if (address == walk->lap_address)
            return STREAM_MALFORMED;
        walk->links++;
        if (!(walk->links & (walk->links - 1)))
            walk->lap_address = address;
    }
    struct span next;
    enum stream_result result = fetch(walk->stream, address, control & PM4_IB_MAX_DWORDS, &next);
    /* Generated commands on a compute ring. They chain back into the driver's own IB. */
    if (result == STREAM_UNREADABLE && !walk->caller.end)
        return end_ib(walk, at, end);
    walk->stream->chain_flags |= control & PM4_IB_PREEMPTIBLE;
    if (result != STREAM_OK)
        return result;
    return link_to(walk, walk->caller.end ? STREAM_LINK : STREAM_CHAIN, at, end, next);
}

static enum stream_result follow_jump(struct walk *walk, uint32_t at, uint32_t end)
{
    const uint32_t *packet = walk->stream->dwords.items + at;
    bool predicated = packet[0] & PM4_PREDICATE;
    uint64_t address = pm4_address_at(packet + 1);
    uint32_t control = packet[3];

    /* The longer packet with this opcode is a conditional jump. */
    if (end - at != PM4_IB_PACKET_DWORDS || is_held_open(walk))
        return STREAM_MALFORMED;
    if (control & PM4_IB_CHAIN)
        return predicated || end != walk->span.end ? STREAM_MALFORMED
                                                   : follow_chain(walk, at, address, control);
    if (walk->caller.end)
        return STREAM_MALFORMED;

    struct span callee;
    enum stream_result result = fetch(walk->stream, address, control & PM4_IB_MAX_DWORDS, &callee);
    if (result == STREAM_UNREADABLE) {
        walk->needs_copy = true;
        return add_step(walk, STREAM_GENERATED, at, end) ? STREAM_OK : STREAM_OUT_OF_MEMORY;
    }
    if (result != STREAM_OK || predicated)
        return predicated ? STREAM_MALFORMED : result;
    walk->caller = walk->span;
    return link_to(walk, STREAM_LINK, at, end, callee);
}

static enum stream_result leave_span(struct walk *walk)
{
    uint32_t end = walk->span.end;
    struct span caller = walk->caller;
    if (is_held_open(walk))
        return STREAM_MALFORMED;
    walk->caller.end = 0;
    return caller.end ? link_to(walk, STREAM_LINK, end, end, caller) : end_ib(walk, end, end);
}

static inline void track_range(struct shader_tracker *tracker, const struct packet_kind *kind,
                               const uint32_t *packet, uint32_t dwords)
{
    uint32_t space = kind->sets_context ? TRACKER_CONTEXT : TRACKER_SH;
    for (uint32_t i = 2, offset = packet[1]; i < dwords; i++)
        shader_tracker_write(tracker, space, offset++, packet[i]);
}

static void track_registers(struct shader_tracker *tracker, const struct packet_kind *kind,
                            const uint32_t *packet, uint32_t dwords)
{
    uint32_t space = kind->sets_context ? TRACKER_CONTEXT : TRACKER_SH;
    if (kind->role == PACKET_REGISTERS) {
        track_range(tracker, kind, packet, dwords);
    } else if (kind->role == PACKET_REGISTER_PAIRS) {
        for (uint32_t i = 1; i + 1 < dwords; i += 2)
            shader_tracker_write(tracker, space, packet[i], packet[i + 1]);
    } else {
        /* A count, then two offsets in one dword and their two values. */
        for (uint32_t i = 2; i + 2 < dwords; i += 3) {
            shader_tracker_write(tracker, space, packet[i], packet[i + 1]);
            shader_tracker_write(tracker, space, packet[i] >> 16, packet[i + 2]);
        }
    }
}

static enum stream_result walk_packet(struct walk *walk)
{
    struct stream *stream = walk->stream;
    uint32_t at = walk->span.at;
    const uint32_t *packet = stream->dwords.items + at;
    const struct packet_kind *kind = &packet_kinds[pm4_opcode_of(packet[0])];
    uint32_t dwords = pm4_packet_dwords(packet[0]);
    uint32_t end = at + dwords;

    if (UNLIKELY(!pm4_is_type_3(packet[0])))
        return STREAM_UNKNOWN_PACKET;
    if (UNLIKELY(end > walk->span.end || dwords < kind->min_dwords))
        return STREAM_MALFORMED;
    walk->span.at = end;

    switch ((enum packet_role)kind->role) {
    case PACKET_UNKNOWN:
        return STREAM_UNKNOWN_PACKET;
    case PACKET_PLAIN:
        /* The highest count means the one-dword NOP. What the CP does with it in any other header
         * is not known. */
        return dwords > PM4_MAX_PACKET_DWORDS ? STREAM_MALFORMED : STREAM_OK;
    case PACKET_REGISTERS:
    case PACKET_REGISTER_PAIRS:
    case PACKET_PACKED_PAIRS:
        track_registers(stream->tracker, kind, packet, dwords);
        return STREAM_OK;
    case PACKET_INSTANCES:
        walk->instances = packet[1];
        return STREAM_OK;
    case PACKET_FLUSH:
        walk->flushes |= flush_bits_of_packet(stream->source.level, packet);
        return STREAM_OK;
    case PACKET_COPY:
        return is_anchor(&stream->source, packet) ? add_anchor(walk, at, end, packet[2])
                                                  : STREAM_OK;
    case PACKET_CONDITION:
        return open_condition(walk, at, end, packet[4] & CONDITION_DWORDS_MASK);
    case PACKET_JUMP:
        return follow_jump(walk, at, end);
    case PACKET_DRAW:
    case PACKET_DISPATCH:
        return add_work(walk, kind, at, end);
    }
    return STREAM_UNKNOWN_PACKET;
}

/* Most of a stream is state and draws that stand alone. This does for them what walk_packet()
 * does, faster, and stops at any other packet. No condition or work is open. */
static void walk_common_packets(struct walk *walk)
{
    struct shader_tracker *tracker = walk->stream->tracker;
    const uint32_t *dwords = walk->stream->dwords.items;
    const uint32_t limit = walk->span.end;
    uint32_t at = walk->span.at;

    for (uint32_t end; at < limit; at = end) {
        const uint32_t header = dwords[at], size = pm4_ordinary_dwords(header);
        const struct packet_kind *kind = &packet_kinds[pm4_opcode_of(header)];
        end = at + size;
        if (size > PM4_MAX_PACKET_DWORDS || end > limit)
            break;
        if (kind->role == PACKET_PLAIN)
            continue;
        if (kind->role == PACKET_REGISTERS)
            track_range(tracker, kind, dwords + at, size);
        else if (kind->role == PACKET_REGISTER_PAIRS || kind->role == PACKET_PACKED_PAIRS)
            track_registers(tracker, kind, dwords + at, size);
        else if (kind->role != PACKET_DRAW || size < kind->min_dwords ||
                 (dwords[end - 1] & DRAW_NOT_EOP) || workaround_follows(walk, end) ||
                 !begin_work(walk, at, at, end, false, 0))
            break;
    }
    walk->span.at = at;
}

static enum stream_result walk_ib(struct walk *walk, uint64_t address, uint32_t dwords)
{
    enum stream_result result = fetch(walk->stream, address, dwords, &walk->span);
    walk->start = walk->span.at;
    while (result == STREAM_OK && !walk->done) {
        if (!walk->work && !walk->conditions)
            walk_common_packets(walk);
        if (walk->span.at == walk->span.end) {
            result = leave_span(walk);
            continue;
        }
        result = walk_packet(walk);
        if ((walk->work || walk->conditions) && result == STREAM_OK)
            result = close_ranges(walk, walk->span.at);
    }
    return result;
}

enum stream_result stream_append(struct stream *stream, uint64_t address, uint32_t dwords,
                                 uint32_t ib)
{
    size_t dword_count = stream->dwords.count, step_count = stream->steps.count;
    struct walk walk = {.stream = stream, .instances = 1, .ib = ib, .lap_address = UINT64_MAX};
    stream->tracker->written = 1;

    enum stream_result result = walk_ib(&walk, address & PM4_ADDRESS_MASK, dwords);
    bool loses_track = result != STREAM_OK || walk.leaves;
    if (loses_track)
        shader_tracker_forget(stream->tracker);
    if (result == STREAM_OK && (walk.needs_copy || loses_track))
        return STREAM_OK;

    stream->dwords.count = dword_count;
    stream->steps.count = step_count;
    if (loses_track && step_count)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it holds `step_count` steps. */
        stream->steps.items[step_count - 1].loses_track = true;
    return result;
}
