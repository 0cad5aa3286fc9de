/* SPDX-License-Identifier: MIT */
/* The walker and the copier on a frame of draws, in bytes of the driver's stream a second, beside a
 * plain memcpy of that stream. Source and copy lie in cached memory that was touched before. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rewrite/copier.h"
#include "util/clock.h"

#define SOURCE UINT64_C(0x100000000)
#define ANCHORS UINT64_C(0x200000000)
#define LINK_DWORDS (1u << 17)
#define MAX_DWORDS_PER_DRAW 160u
#define ROUNDS 9

struct frame {
    struct pm4_builder stream;
    struct copier_ib first;
    struct call_list call_list;
    struct api_call *calls;
    struct copier_block copy;
};

/* Time during which other processes run does not count. */
static uint64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static bool read_stream(void *user, uint64_t address, uint32_t *to, uint32_t dwords)
{
    const struct frame *frame = user;
    memcpy(to, frame->stream.dwords + (address - SOURCE) / 4, dwords * sizeof(*to));
    return true;
}

static bool allocate(void *user, uint32_t min_dwords, struct copier_block *block)
{
    *block = ((struct frame *)user)->copy;
    return min_dwords <= block->dwords;
}

static const struct call_list *find_call_list(void *user, uint32_t number)
{
    (void)number;
    return &((struct frame *)user)->call_list;
}

static uint64_t name_shaders(void *user, const struct shader_set *shaders, void *pipeline)
{
    (void)user, (void)shaders;
    return (uintptr_t)pipeline;
}

static uint64_t timestamp_address(void *user, const struct call_list *call_list, uint32_t id)
{
    (void)user, (void)call_list, (void)id;
    return 0;
}

static void add_call(struct frame *frame, struct api_call call)
{
    frame->calls[frame->call_list.call_count++] = call;
    if (call.anchored)
        PM4_PACKET(&frame->stream, PM4_COPY_DATA, 0, PM4_COPY(PM4_COPY_IMMEDIATE, PM4_COPY_MEMORY),
                   anchor_value(1, frame->call_list.anchor_count++), 0, PM4_ADDRESS(ANCHORS));
}

/* Each draw has push constants and an index buffer; a bind sets two shaders and 16 registers. */
static void record(struct frame *frame, uint32_t draws, uint32_t draws_per_bind)
{
    struct pm4_builder *stream = &frame->stream;
    uint32_t *size = &frame->first.dwords;
    size_t link = 0;
    frame->first.address = SOURCE;

    for (uint32_t draw = 0; draw < draws; draw++) {
        uint32_t pipeline = 1 + draw / draws_per_bind;
        if (draw % draws_per_bind == 0) {
            add_call(frame, (struct api_call){CALL_ROLE_BIND, .api = MARKER_CALL_BIND_PIPELINE,
                                              .pipeline_hash = pipeline});
            PM4_PACKET(stream, PM4_SET_SH_REG, 0, 0x08, pipeline, 0x80, 1, 2);
            PM4_PACKET(stream, PM4_SET_SH_REG, 0, 0x48, pipeline, 0x80, 1, 2);
            for (uint32_t i = 0; i < 16; i++)
                PM4_PACKET(stream, PM4_SET_CONTEXT_REG, 0, 0x1b0 + 2 * i, i);
        }
        PM4_PACKET(stream, PM4_SET_SH_REG, 0, 0x4e, draw, 1, 2, 3);
        PM4_PACKET(stream, PM4_DRAW_INDEX_2, 0, 36, 0, 0, 36, 0);
        add_call(frame, (struct api_call){CALL_ROLE_LAUNCH, true, .api = MARKER_CALL_DRAW_INDEXED,
                                          .event = MARKER_EVENT_DRAW_INDEXED, .packets = 1,
                                          .launch.pipeline = (void *)(uintptr_t)pipeline});
        if (stream->count - link > LINK_DWORDS && draw + 1 < draws) {
            uint64_t next = SOURCE + 4 * (stream->count + PM4_IB_PACKET_DWORDS);
            PM4_PACKET(stream, PM4_INDIRECT_BUFFER, 0, PM4_ADDRESS(next), PM4_IB_CHAIN);
            *size |= (uint32_t)(stream->count - link);
            link = stream->count;
            size = &stream->dwords[link - 1];
        }
    }
    *size |= (uint32_t)(stream->count - link);
}

static uint64_t time_copier(struct frame *frame, struct stream *stream, uint32_t draws)
{
    const struct copier_client client = {
        .user = frame,
        .allocate = allocate,
        .find_call_list = find_call_list,
        .name_shaders = name_shaders,
        .timestamp_address = timestamp_address,
    };
    struct copier *copier = copier_create(GFX10_3, &client);
    struct copier_ib copy;
    uint64_t start = cpu_ns();
    stream_reset(stream);
    if (!copier || stream_append(stream, frame->first.address, frame->first.dwords, 0) ||
        copier_copy(copier, stream, PM4_RING_GRAPHICS, false, &copy))
        abort();
    uint64_t elapsed = cpu_ns() - start;
    if (copier_counts(copier).events != draws || copier_counts(copier).unattributed)
        abort();
    copier_destroy(copier);
    return elapsed;
}

static void measure(uint32_t draws, uint32_t draws_per_bind)
{
    uint32_t room = draws * MAX_DWORDS_PER_DRAW;
    struct frame frame = {
        .stream = {calloc(room, sizeof(uint32_t)), 0, room},
        .calls = calloc(draws, 2 * sizeof(struct api_call)),
        .copy = {calloc(room, sizeof(uint32_t)), SOURCE, room},
    };
    struct stream stream;
    if (!frame.stream.dwords || !frame.calls || !frame.copy.cpu ||
        !stream_init(&stream, &(struct stream_source){.level = GFX10_3,
                                                      .anchors_address = ANCHORS,
                                                      .anchors_bytes = 4,
                                                      .read = read_stream,
                                                      .user = &frame}))
        abort();
    frame.call_list = (struct call_list){1, frame.calls};
    record(&frame, draws, draws_per_bind);

    uint64_t copier_ns = UINT64_MAX, memcpy_ns = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t elapsed = time_copier(&frame, &stream, draws);
        copier_ns = elapsed < copier_ns ? elapsed : copier_ns;
        uint64_t start = cpu_ns();
        read_stream(&frame, SOURCE, frame.copy.cpu, (uint32_t)frame.stream.count);
        elapsed = cpu_ns() - start;
        memcpy_ns = elapsed < memcpy_ns ? elapsed : memcpy_ns;
    }
    double bytes = (double)(frame.stream.count * sizeof(uint32_t));
    printf("%7u %14u %9.2f %7.2f %8.1f %8.1f\n", draws, draws_per_bind, bytes / 1e6,
           bytes / (double)copier_ns, (double)copier_ns / draws,
           (double)copier_ns / (double)memcpy_ns);

    stream_finish(&stream);
    free(frame.stream.dwords);
    free(frame.calls);
    free(frame.copy.cpu);
}

int main(void)
{
    printf("  draws draws_per_bind stream_MB    GB/s  ns/draw x_memcpy\n");
    for (uint32_t draws = 2000; draws <= 200000; draws *= 10) {
        measure(draws, 1);
        measure(draws, 100);
    }
    return 0;
}
