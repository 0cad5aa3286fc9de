/* SPDX-License-Identifier: MIT */
#include "stream_model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"

#define TIMESTAMPS UINT64_C(0x800400000000)
#define BLOCKS UINT64_C(0x900000000000)
#define BLOCK_STRIDE (UINT64_C(1) << 28)
#define NO_EVENT UINT32_MAX
#define MAX_LABELS 256

#define MUST(condition)                                                                            \
    do {                                                                                           \
        if (!(condition))                                                                          \
            abort();                                                                               \
    } while (0)

static void append(dword_array *array, const void *dwords, size_t count)
{
    MUST(ARRAY_RESERVE(array, array->count + count + 1) && array->items);
    memcpy(array->items + array->count, dwords, count * sizeof(uint32_t));
    array->count += count;
}

static const uint32_t *find(const dword_array *array, uint64_t offset, uint32_t dwords)
{
    return offset % 4 == 0 && offset / 4 < array->count && dwords <= array->count - offset / 4
               ? array->items + offset / 4
               : NULL;
}

static bool read_memory(void *user, uint64_t address, uint32_t *to, uint32_t dwords)
{
    const uint32_t *from = find(&((struct model *)user)->memory, address - MODEL_MEMORY, dwords);
    if (from)
        memcpy(to, from, dwords * sizeof(*to));
    return from;
}

static bool allocate(void *user, uint32_t min_dwords, struct copier_block *block)
{
    struct model *model = user;
    if (!model->blocks_left)
        return false;
    model->blocks_left--;
    uint32_t dwords = min_dwords > model->block_dwords ? min_dwords : model->block_dwords;
    *block = (struct copier_block){calloc(dwords, sizeof(uint32_t)),
                                   BLOCKS + model->blocks.count * BLOCK_STRIDE, dwords};
    MUST(block->cpu && ARRAY_RESERVE(&model->blocks, model->blocks.count + 1));
    model->blocks.items[model->blocks.count++] = (dword_array){block->cpu, dwords, dwords};
    return true;
}

static const struct call_list *find_call_list(void *user, uint32_t number)
{
    struct model *model = user;
    return number <= model->call_list_count ? &model->call_lists[number - 1] : NULL;
}

/* A pipeline's hash is its pointer; other shaders are known by their address. */
static uint64_t name_shaders(void *user, const struct shader_set *shaders, void *pipeline)
{
    ((struct model *)user)->last_shaders = *shaders;
    return pipeline ? (uintptr_t)pipeline
                    : shaders->stages[HARDWARE_STAGE_PS].program |
                          shaders->stages[HARDWARE_STAGE_CS].program;
}

static uint64_t timestamp_address(void *user, const struct call_list *call_list, uint32_t id)
{
    (void)call_list, (void)id;
    return ((struct model *)user)->wants_timestamps ? TIMESTAMPS : 0;
}

void model_init(struct model *model, enum gfx_level level, enum pm4_ring ring)
{
    *model = (struct model){.level = level, .ring = ring, .blocks_left = UINT32_MAX};
    const struct stream_source source = {
        .level = level,
        .anchors_address = MODEL_ANCHORS,
        .anchors_bytes = 4096,
        .read = read_memory,
        .user = model,
    };
    const struct copier_client client = {
        .user = model,
        .scratch_address = TIMESTAMPS + 256,
        .allocate = allocate,
        .find_call_list = find_call_list,
        .name_shaders = name_shaders,
        .timestamp_address = timestamp_address,
    };
    model->copier = copier_create(level, &client);
    MUST(model->copier && stream_init(&model->stream, &source));
}

void model_finish(struct model *model)
{
    copier_destroy(model->copier);
    stream_finish(&model->stream);
    for (size_t i = 0; i < model->blocks.count; i++)
        free(model->blocks.items[i].items);
    free(model->blocks.items);
    free(model->memory.items);
    free(model->packets.items);
    free(model->works.items);
    free(model->transcript.items);
}

void model_emit(struct model *model, const void *dwords, size_t count)
{
    append(&model->memory, dwords, count);
}

void model_anchor(struct model *model, uint32_t number, uint32_t place)
{
    MODEL_PACKET(model, PM4_COPY_DATA, 0x100505, anchor_value(number, place), 0,
                 (uint32_t)MODEL_ANCHORS + 4 * (place % 1024), 0xffff0000 | MODEL_ANCHORS >> 32);
}

struct copier_ib model_ib(const struct model *model, size_t start)
{
    return (struct copier_ib){MODEL_MEMORY + 4 * start, (uint32_t)(model->memory.count - start)};
}

void model_copy(struct model *model, const struct copier_ib *ibs, uint32_t count, bool follows)
{
    stream_reset(&model->stream);
    memset(model->copies, 0, sizeof(model->copies));
    for (uint32_t i = 0; i < count; i++)
        model->results[i] = stream_append(&model->stream, ibs[i].address, ibs[i].dwords, i);
    model->copy_result =
        copier_copy(model->copier, &model->stream, model->ring, follows, model->copies);
}

static uint32_t length(const uint32_t *packet)
{
    return packet[0] == 0xffff1000 ? 1 : (packet[0] >> 16 & 0x3fff) + 2;
}

static uint32_t opcode(const uint32_t *packet)
{
    return packet[0] >> 8 & 0xff;
}

static uint64_t address_at(const uint32_t *dwords)
{
    return (uint64_t)(dwords[1] & 0xffff) << 32 | dwords[0];
}

static bool is_draw(const uint32_t *packet)
{
    return opcode(packet) &&
           strchr("\x24\x25\x27\x2c\x2d\x35\x38\x4c\x4d\x4e", (int)opcode(packet));
}

static bool is_work(const uint32_t *packet)
{
    return is_draw(packet) || opcode(packet) == 0x15 || opcode(packet) == 0x16 ||
           (opcode(packet) == 0xaa && packet[1]) || opcode(packet) == 0xad;
}

/* Sets the bit with which a packet marks itself. */
static void enable_marker(uint32_t *packet)
{
    if (opcode(packet) == 0x2c || opcode(packet) == 0x38)
        packet[4] |= 1u << 29;
    else if (opcode(packet) == 0x4c)
        packet[3] |= 1u << 29;
    else if (opcode(packet) == 0x4d)
        packet[2] |= 1u << 31;
    else if (opcode(packet) == 0xad)
        packet[4] |= 1;
}

static bool is_anchor(const uint32_t *packet)
{
    return opcode(packet) == 0x40 && (packet[1] & 0xf0f) == 0x505 &&
           address_at(packet + 4) - MODEL_ANCHORS < 4096;
}

static bool is_marker(const uint32_t *packet)
{
    return (opcode(packet) == 0x79 && (packet[1] == 0x342 || packet[1] == 0x347)) ||
           (opcode(packet) == 0x46 && packet[1] == 0x35);
}

static bool is_timestamp(const uint32_t *packet)
{
    uint32_t at = opcode(packet) == 0x40 ? 4 : opcode(packet) == 0x49 ? 3 : 2;
    return opcode(packet) && strchr("\x40\x46\x47\x49", (int)opcode(packet)) &&
           length(packet) > at + 1 && address_at(packet + at) - TIMESTAMPS < 512;
}

static const uint32_t *locate(const struct model *model, struct copier_ib ib, bool in_copy)
{
    uint64_t block = (ib.address - BLOCKS) / BLOCK_STRIDE;
    if (!in_copy)
        return find(&model->memory, ib.address - MODEL_MEMORY, ib.dwords);
    return block < model->blocks.count
               ? find(&model->blocks.items[block], ib.address % BLOCK_STRIDE, ib.dwords)
               : NULL;
}

/* Lists the packets in the order in which they run. A copy's last chain may leave it. */
static const char *flatten(const struct model *model, struct copier_ib ib, bool in_copy,
                           dword_array *out)
{
    const uint32_t *packet = locate(model, ib, in_copy);
    if (!packet || (in_copy && (ib.address % 1024 || ib.dwords % 256 || ib.dwords > 0xfffff)))
        return "an IB is out of bounds or not aligned";
    const uint32_t *end = packet + ib.dwords, *condition_end = packet;

    while (packet < end) {
        if (packet[0] >> 30 != 3 || length(packet) > (size_t)(end - packet))
            return "a packet is broken";
        const uint32_t *next = packet + length(packet);
        if (opcode(packet) == 0x22 && next + (packet[4] & 0x3fff) > condition_end)
            condition_end = next + (packet[4] & 0x3fff);
        if (condition_end > end)
            return "a condition leaves its IB";
        if (opcode(packet) == 0x3f) {
            struct copier_ib target = {address_at(packet + 1), packet[3] & 0xfffff};
            bool chains = packet[3] >> 20 & 1;
            if (packet < condition_end || (chains && next != end))
                return "a jump is misplaced";
            if (locate(model, target, in_copy)) {
                const char *fault = flatten(model, target, in_copy, out);
                if (fault)
                    return fault;
                packet = next;
                continue;
            }
        }
        if (opcode(packet) != 0x10 || packet < condition_end)
            append(out, packet, length(packet));
        packet = next;
    }
    return NULL;
}

/* Leaves what the copier must keep. Nothing may come or go inside a condition or a shared wave. */
static void strip(dword_array *packets, bool in_copy)
{
    size_t kept = 0, condition_end = 0;
    bool shares_waves = false;
    for (size_t at = 0, dwords; at < packets->count; at += dwords) {
        uint32_t *packet = packets->items + at;
        dwords = length(packet);
        if (opcode(packet) == 0x22 && at + dwords + (packet[4] & 0x3fff) > condition_end)
            condition_end = at + dwords + (packet[4] & 0x3fff);
        bool is_ours = is_marker(packet) || is_timestamp(packet) || (!in_copy && is_anchor(packet));
        if (is_ours && at >= condition_end && !shares_waves)
            continue;
        if (is_work(packet))
            shares_waves = is_draw(packet) && (packet[dwords - 1] & 0x20);
        if (!in_copy)
            enable_marker(packet);
        memmove(packets->items + kept, packet, dwords * sizeof(*packet));
        kept += dwords;
    }
    packets->count = kept;
}

struct reader {
    struct model *model;
    dword_array pending;
    uint32_t commands[32], depth, event;
    uint32_t labels[MAX_LABELS], label_count;
    uint64_t bound[2];
    bool in_barrier, in_call;
};

PRINTF_LIKE(2, 3) static void say(struct model *model, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    MUST(ARRAY_RESERVE(&model->transcript, model->transcript.count + 128));
    char *to = model->transcript.items + model->transcript.count;
    if (model->transcript.count)
        *to++ = ' ';
    vsnprintf(to, 120, format, arguments);
    model->transcript.count = (size_t)(to + strlen(to) - model->transcript.items);
    va_end(arguments);
}

static size_t marker_length(const dword_array *marker)
{
    static const uint8_t lengths[16] = {3, 4, 3, 2, 2, 1, 1, [9] = 2, [12] = 3};
    uint32_t head = marker->items[0];
    if ((head & 15) == 5 && (head >> 12 & 0xff) != 1)
        return marker->count < 2 ? 2 : 2 + marker->items[1] / 4;
    return lengths[head & 15] + ((head & 15) == 0 && head >> 31 ? 3u : 0u);
}

static void read_label(struct reader *reader, const uint32_t *marker)
{
    uint32_t kind = marker[0] >> 12 & 0xff;
    if (kind == 1) {
        reader->label_count -= reader->label_count > 0;
        say(reader->model, "pop");
        return;
    }
    if (kind == 2 && reader->label_count < MAX_LABELS)
        reader->labels[reader->label_count++] = marker[1] ? marker[2] : 0;
    say(reader->model, "%s:%.*s", kind ? "push" : "insert", (int)marker[1], (char *)&marker[2]);
}

static const char *read_marker(struct reader *reader, const uint32_t *marker)
{
    struct model *model = reader->model;
    uint32_t id = marker[0] & 15, commands = marker[0] >> 7 & 0xfffff;
    uint32_t open = reader->depth ? reader->commands[reader->depth - 1] : 0;
    if ((id == 1 || id == 2) && (reader->in_barrier || reader->in_call))
        return "a barrier or a call crosses a command buffer's end";
    if (id >= 2 && id <= 4 && (!reader->depth || commands != open))
        return "a marker names the wrong command buffer";

    if (id == 0) {
        reader->event = marker[0] >> 7 & 0x7fff;
        say(model, marker[0] >> 31 ? "<%s %ux%ux%u>" : "<%s>", marker_event_name(reader->event),
            marker[0] >> 31 ? marker[3] : 0, marker[0] >> 31 ? marker[4] : 0,
            marker[0] >> 31 ? marker[5] : 0);
    } else if (id == 1) {
        reader->commands[reader->depth++] = commands;
        reader->bound[0] = reader->bound[1] = 0;
        say(model, "{");
    } else if (id == 2) {
        reader->depth--;
        say(model, "}");
    } else if (id == 3 || id == 4) {
        if (reader->in_barrier != (id == 4))
            return "barriers nest";
        reader->in_barrier = id == 3;
        if (id == 3)
            say(model, "barrier:%d", (int)marker[1]);
        else
            say(model, "flushed:%x,%x", marker[0] >> 27, marker[1]);
    } else if (id == 5) {
        read_label(reader, marker);
    } else if (id == 6) {
        if (reader->in_call != (marker[0] >> 27 & 1))
            return "calls nest";
        reader->in_call = !reader->in_call;
        say(model, reader->in_call ? "(" : ")");
    } else if (id == 9) {
        if (!reader->in_barrier)
            return "a layout transition is outside a barrier";
        say(model, "layout:%x", marker[0] >> 7);
    } else {
        reader->bound[marker[0] >> 7 & 1] = (uint64_t)marker[2] << 32 | marker[1];
        say(model, "bind:%x", marker[1]);
    }
    return NULL;
}

static const char *read_packet(struct reader *reader, const uint32_t *packet)
{
    struct model *model = reader->model;
    if (is_work(packet)) {
        if (reader->event == NO_EVENT)
            return "work has no event";
        MUST(ARRAY_RESERVE(&model->works, model->works.count + 1));
        model->works.items[model->works.count++] =
            (struct model_work){packet[1], reader->event,
                                reader->label_count ? reader->labels[reader->label_count - 1] : 0,
                                reader->bound[!is_draw(packet)]};
        say(model, "work%u", packet[1]);
    } else if (opcode(packet) == 0x46 && is_marker(packet)) {
        reader->event = NO_EVENT;
        say(model, packet[0] & 1 ? "end?" : "end");
    } else if (is_marker(packet) && packet[1] == 0x347) {
        say(model, "size:%x", packet[2]);
    } else if (is_marker(packet)) {
        bool resets_filter = model->level >= GFX10 && model->ring == PM4_RING_GRAPHICS;
        if (length(packet) > 4 || (packet[0] & 7) != (resets_filter ? 4u : 0u))
            return "a marker's packet is wrong";
        append(&reader->pending, packet + 2, length(packet) - 2);
        if (reader->pending.count > marker_length(&reader->pending))
            return "a marker is unknown or shares a packet";
        if (reader->pending.count == marker_length(&reader->pending)) {
            reader->pending.count = 0;
            return read_marker(reader, reader->pending.items);
        }
    } else if (is_timestamp(packet)) {
        say(model, "time:%x", opcode(packet));
    } else if (opcode(packet) == 0x3f) {
        say(model, "generated");
    }
    return NULL;
}

static const char *read_markers(struct model *model)
{
    struct reader reader = {.model = model, .event = NO_EVENT};
    const char *fault = NULL;
    for (size_t at = 0; at < model->packets.count && !fault;
         at += length(model->packets.items + at))
        fault = read_packet(&reader, model->packets.items + at);
    if (!fault && (reader.depth || reader.in_barrier || reader.in_call || reader.pending.count))
        fault = "a marker is left open";
    free(reader.pending.items);
    return fault;
}

static bool has_markers(const dword_array *packets)
{
    for (size_t at = 0; at < packets->count; at += length(packets->items + at)) {
        if (is_marker(packets->items + at))
            return true;
    }
    return false;
}

const char *model_judge(struct model *model, const struct copier_ib *ibs, uint32_t count)
{
    const char *fault = NULL;
    bool came_marked = false;
    model->packets.count = model->works.count = model->transcript.count = 0;
    say(model, "%s", "");

    for (uint32_t i = 0; i < count && !fault && model->copy_result == STREAM_OK; i++) {
        if (!model->copies[i].dwords)
            continue;
        if (model->results[i] != STREAM_OK)
            return "a refused IB was copied";
        dword_array original = {0}, copy = {0};
        if (!(fault = flatten(model, ibs[i], false, &original)) &&
            !(fault = flatten(model, model->copies[i], true, &copy))) {
            came_marked |= has_markers(&original);
            if (copy.count)
                append(&model->packets, copy.items, copy.count);
            strip(&original, false);
            strip(&copy, true);
            if (original.count != copy.count ||
                (copy.count && memcmp(original.items, copy.items, 4 * copy.count) != 0))
                fault = "the copy differs from its original";
        }
        free(original.items);
        free(copy.items);
    }
    return fault || came_marked ? fault : read_markers(model);
}
