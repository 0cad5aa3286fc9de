/* SPDX-License-Identifier: MIT */
/* The walker and the copier: exact markers for small streams, and properties of random ones. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "stream_samples.h"
#include "util/macros.h"

#define EDGE                                                                                       \
    {                                                                                              \
        .anchored = true, .api = MARKER_CALL_NONE                                                  \
    }
#define LAUNCH(name, count, compute)                                                               \
    {                                                                                              \
        CALL_ROLE_LAUNCH, true, false, compute, MARKER_CALL_NONE, MARKER_EVENT_##name, count       \
    }
#define DRAW LAUNCH(DRAW, 1, false)
#define COUNTED(name, ...)                                                                         \
    {                                                                                              \
        CALL_ROLE_LAUNCH, .api = MARKER_CALL_##name, .event = MARKER_EVENT_##name,                 \
                          .packets = __VA_ARGS__                                                   \
    }
#define CLEAR                                                                                      \
    {                                                                                              \
        CALL_ROLE_OTHER, false, true, false, MARKER_CALL_NONE, MARKER_EVENT_CLEAR_COLOR_IMAGE      \
    }
#define PASS                                                                                       \
    {                                                                                              \
        CALL_ROLE_PASS, false, true, false, MARKER_CALL_NONE, MARKER_EVENT_INTERNAL                \
    }
#define BARRIER                                                                                    \
    {                                                                                              \
        CALL_ROLE_BARRIER, false, true, false, MARKER_CALL_NONE, MARKER_EVENT_PIPELINE_BARRIER,    \
            .barrier = MARKER_BARRIER_PIPELINE                                                     \
    }
#define LABEL(kind, text)                                                                          \
    {                                                                                              \
        CALL_ROLE_LABEL, .api = MARKER_CALL_NONE, .label = { MARKER_LABEL_##kind, text }           \
    }

static struct model model;
static struct call_list call_list;
static uint32_t anchors_planted;

static void begin(enum gfx_level level, enum pm4_ring ring, const struct api_call *calls,
                  size_t count)
{
    model_finish(&model);
    model_init(&model, level, ring);
    call_list = (struct call_list){1, calls, (uint32_t)count};
    for (size_t i = 0; i < count; i++)
        call_list.anchor_count += calls[i].anchored;
    model.call_lists = &call_list;
    model.call_list_count = 1;
    anchors_planted = 0;
}

#define BEGIN(level, ...)                                                                          \
    const struct api_call calls[] = {__VA_ARGS__};                                                 \
    begin(level, PM4_RING_GRAPHICS, calls, ARRAY_LENGTH(calls))

static void anchor(void)
{
    model_anchor(&model, 1, anchors_planted++);
}

static void draw(uint32_t serial)
{
    MODEL_PACKET(&model, PM4_DRAW_INDEX_AUTO, serial, 2);
}

static void wait_for_compute(void)
{
    MODEL_PACKET(&model, PM4_EVENT_WRITE, 0x407);
}

static void jump(uint64_t address, uint32_t control)
{
    MODEL_PACKET(&model, PM4_INDIRECT_BUFFER, PM4_ADDRESS(address), control);
}

static void assert_copied(const struct copier_ib *ibs, uint32_t count)
{
    const char *fault = model_judge(&model, ibs, count);
    assert_string_equal(fault ? fault : "", "");
    assert_int_equal(model.copy_result, STREAM_OK);
}

/* Copies the memory from dword `start` on. */
static const char *marked_from(size_t start, bool follows)
{
    struct copier_ib ib = model_ib(&model, start);
    model_copy(&model, &ib, 1, follows);
    assert_int_equal(model.results[0], STREAM_OK);
    assert_copied(&ib, 1);
    return model.transcript.items;
}

static const char *marked(void)
{
    return marked_from(0, false);
}

static void assert_refused(enum stream_result result)
{
    struct copier_ib ib = model_ib(&model, 0);
    model_copy(&model, &ib, 1, false);
    assert_int_equal(model.results[0], result);
    assert_int_equal(model.copies[0].dwords, 0);
    model.memory.count = 0;
}

static void markers_stand_in_radvs_order(void **state)
{
    (void)state;
    BEGIN(GFX10_3, EDGE, LABEL(PUSH, "shadow map"),
          {CALL_ROLE_BIND, .api = MARKER_CALL_BIND_PIPELINE, .pipeline_hash = 0xab}, BARRIER,
          {CALL_ROLE_LAUNCH, true, false, false, MARKER_CALL_DRAW, MARKER_EVENT_DRAW, 1,
           .launch.pipeline = (void *)0xab},
          LABEL(INSERT, ""), LABEL(POP, NULL), EDGE);
    anchor();
    wait_for_compute();
    draw(1);
    anchor();
    anchor();
    assert_string_equal(marked(), "{ push:shadow map ( ) bind:ab barrier:1 ( flushed:8,0 "
                                  "<vkCmdDraw> work1 end ) insert: pop }");
}

static void the_drivers_work_is_named_only_when_certain(void **state)
{
    (void)state;
    BEGIN(GFX11, EDGE, CLEAR, DRAW, BARRIER, DRAW, LABEL(PUSH, "a"), CLEAR, LABEL(POP, NULL),
          LABEL(PUSH, "b"), PASS, DRAW, LABEL(POP, NULL), EDGE);
    anchor();
    for (uint32_t serial = 1; serial < 7; serial += 2) {
        draw(serial);
        wait_for_compute();
        draw(serial + 1);
        anchor();
    }
    anchor();
    assert_string_equal(
        marked(), "{ <vkCmdClearColorImage> work1 end <vkCmdDraw> work2 end "
                  "barrier:1 <vkCmdPipelineBarrier> work3 end flushed:8,0 <vkCmdDraw> work4 end "
                  "push:a pop <driver-internal> work5 end "
                  "push:b barrier:2 flushed:8,0 <vkCmdDraw> work6 end pop }");
}

static void clears_are_told_from_other_work_by_their_state(void **state)
{
    (void)state;
    BEGIN(GFX11, EDGE, BARRIER, LABEL(PUSH, "a"),
          {CALL_ROLE_PASS, false, true, false, MARKER_CALL_NONE, MARKER_EVENT_INTERNAL,
           .may_clear = true},
          DRAW, PASS, LABEL(POP, NULL), BARRIER,
          {CALL_ROLE_OTHER, false, true, false, MARKER_CALL_NONE, MARKER_EVENT_CLEAR_COLOR_IMAGE,
           .may_clear = true},
          EDGE);
    const uint32_t target_mask = 0x8e, depth_control = 0x200, color_control = 0x202, inputs = 0x1b3;
    anchor();
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, depth_control, 4);
    draw(1);
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, target_mask, 0xf);
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, color_control, 0x10);
    draw(2);
    draw(3);
    anchor();
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, inputs, 0x300); /* A resolve reads the position. */
    draw(4);
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, inputs, 0x2);
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, color_control, 0x30); /* Decompression */
    draw(5);
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, color_control, 0x10);
    draw(6);
    anchor();
    assert_string_equal(
        marked(),
        "{ barrier:1 push:a flushed:0,0 <render pass depth/stencil clear> work1 end "
        "<render pass color clear> work2 end <vkCmdDraw> work3 end pop barrier:1 flushed:0,0 "
        "<driver-internal> work4 end barrier:-1 layout:8 <driver-internal> work5 end "
        "flushed:0,400 <vkCmdClearColorImage> work6 end }");
}

static void transitions_and_resolves_are_told_by_their_state(void **state)
{
    (void)state;
    BEGIN(GFX10, EDGE, BARRIER, DRAW,
          {CALL_ROLE_PASS, false, true, false, MARKER_CALL_NONE, MARKER_EVENT_INTERNAL,
           .may_blit = true},
          BARRIER, EDGE);
    const uint32_t render_control = 0, color_control = 0x202;
    anchor();
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, render_control, 0x60);
    draw(1);
    draw(2); /* Its second layer. */
    wait_for_compute();
    draw(3);
    draw(4); /* The program's own may have any state. */
    anchor();
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, color_control, 0x30);
    draw(5);
    anchor();
    assert_string_equal(marked(),
                        "{ barrier:1 layout:1 <vkCmdPipelineBarrier> work1 end "
                        "<vkCmdPipelineBarrier> work2 end layout:1 <vkCmdPipelineBarrier> work3 "
                        "end flushed:8,800 <vkCmdDraw> work4 end <render pass resolve> work5 end "
                        "barrier:1 flushed:0,0 }");
}

static void work_that_no_call_list_explains_is_unattributed(void **state)
{
    (void)state;
    BEGIN(GFX10, EDGE, LAUNCH(DISPATCH, 1, true), EDGE);
    draw(1);
    wait_for_compute();
    draw(2);
    anchor();
    draw(3); /* The call list promised a dispatch. */
    anchor();
    anchor();
    model_anchor(&model, 9, 0);
    draw(4);
    assert_string_equal(
        marked(), "{ <unattributed> work1 end barrier:-1 flushed:8,0 <unattributed> work2 end } "
                  "{ <unattributed> work3 end } { <unattributed> work4 end }");
    assert_int_equal(copier_counts(model.copier).events, 4);
    assert_int_equal(copier_counts(model.copier).unattributed, 4);
}

static void draws_in_a_run_are_told_apart_by_their_counts(void **state)
{
    (void)state;
    BEGIN(GFX10_3, EDGE, DRAW, COUNTED(DRAW, 1, .repeats = 1), LABEL(PUSH, "a"),
          COUNTED(DRAW_INDEXED, 2), COUNTED(DRAW_INDIRECT, 1, .repeats = 1),
          {CALL_ROLE_LABEL, true, .api = MARKER_CALL_NONE, .ends_series = true,
           .label.kind = MARKER_LABEL_POP});
    anchor();
    draw(1);
    anchor();
    for (uint32_t serial = 2; serial < 7; serial++)
        draw(serial);
    MODEL_PACKET(&model, PM4_DRAW_INDIRECT_MULTI, 7, 0, 0, 0, 2, 0, 0, 16, 2);
    anchor();
    assert_string_equal(marked(), "{ <vkCmdDraw> work1 end ( <vkCmdDraw> work2 end ) "
                                  "( <vkCmdDraw> work3 end ) push:a "
                                  "( <vkCmdDrawIndexed> work4 work5 end ) "
                                  "( <vkCmdDrawIndirect> work6 end ) "
                                  "( <vkCmdDrawIndirect> work7 ) pop }");
    assert_int_equal(copier_counts(model.copier).events, 6);
}

static void a_run_that_does_not_add_up_is_unattributed(void **state)
{
    (void)state;
    static const struct api_call calls[] = {
        EDGE,
        LABEL(PUSH, "a"),
        COUNTED(DRAW, 1),
        LABEL(POP, NULL),
        LABEL(PUSH, "b"),
        COUNTED(DRAW, 1, .anchored = true, .ends_series = true),
    };
    /* Too few draws, too many, and a dispatch for one. */
    for (uint32_t count = 1; count < 4; count++) {
        begin(GFX10_3, PM4_RING_GRAPHICS, calls, ARRAY_LENGTH(calls));
        anchor();
        for (uint32_t i = 0; i < count; i++) {
            if (count == 2 && i)
                MODEL_PACKET(&model, PM4_DISPATCH_DIRECT, 1, 1, 1, 1);
            else
                draw(1);
        }
        anchor();
        marked();
        assert_int_equal(copier_counts(model.copier).unattributed, count);
        for (size_t i = 0; i < model.works.count; i++)
            assert_int_equal(model.works.items[i].label, 0);
    }
}

static void a_primary_without_anchors_at_its_ends_reaches_to_the_ib_boundarys(void **state)
{
    (void)state;
    BEGIN(GFX10, CLEAR, DRAW, BARRIER, {.api = MARKER_CALL_NONE});
    call_list.starts_at_ib_boundary = call_list.ends_at_ib_boundary = true;
    draw(1);
    jump(MODEL_MEMORY + 28, 21 | PM4_IB_CHAIN);
    struct copier_ib ib = model_ib(&model, 0);
    draw(2);
    draw(3);
    anchor();
    draw(4);
    wait_for_compute();
    jump(MODEL_MEMORY + 112, 3 | PM4_IB_CHAIN);
    draw(5);

    model_copy(&model, &ib, 1, false);
    assert_copied(&ib, 1);
    assert_string_equal(model.transcript.items,
                        "{ <unattributed> work1 end } { <vkCmdClearColorImage> work2 end "
                        "<vkCmdDraw> work3 end barrier:1 <vkCmdPipelineBarrier> work4 end "
                        "flushed:8,0 } { <unattributed> work5 end }");
}

static void internal_pipelines_are_bound_and_the_programs_restored(void **state)
{
    (void)state;
    BEGIN(GFX10_3, EDGE, {CALL_ROLE_BIND, .api = MARKER_CALL_NONE, .pipeline_hash = 0xab}, PASS,
          {CALL_ROLE_LAUNCH, true, false, false, MARKER_CALL_NONE, MARKER_EVENT_DRAW, 1,
           .launch.pipeline = (void *)0xab});
    anchor();
    MODEL_PACKET(&model, PM4_SET_SH_REG, 8, 0x77);
    draw(1);
    MODEL_PACKET(&model, PM4_SET_SH_REG, 8, 0x78);
    draw(2);
    anchor();
    assert_string_equal(
        marked(), "{ bind:ab bind:77 <driver-internal> work1 end bind:ab <vkCmdDraw> work2 end }");
}

static void predicates_conditions_and_sizes_are_kept(void **state)
{
    (void)state;
    BEGIN(GFX12, EDGE, LAUNCH(DRAW, 2, false),
          {CALL_ROLE_LAUNCH, true, false, true, MARKER_CALL_NONE, MARKER_EVENT_DISPATCH, 1,
           .launch.size = {4, 5, 6}},
          LAUNCH(DRAW_INDIRECT, 1, false));
    anchor();
    MODEL_PACKET(&model, PM4_NUM_INSTANCES, 5);
    for (int view = 0; view < 2; view++) {
        draw(3);
        model.memory.items[model.memory.count - 3] |= PM4_PREDICATE;
        MODEL_PACKET(&model, PM4_RELEASE_MEM, 0x528, 0, 0, 0, 0, 0, 0);
    }
    anchor();
    MODEL_PACKET(&model, PM4_COND_EXEC, 0, 0, 0, 5);
    MODEL_PACKET(&model, PM4_DISPATCH_DIRECT, 14, 15, 16, 1);
    anchor();
    MODEL_PACKET(&model, PM4_DRAW_INDIRECT_MULTI, 7, 0, 0, 0, 2, 0, 0, 16, 2);
    anchor();
    assert_string_equal(marked(), "{ <vkCmdDraw> size:5f size:3 work3 work3 end? "
                                  "<vkCmdDispatch 4x5x6> work14 end <vkCmdDrawIndirect> work7 }");

    /* GFX12's workaround stays next to each draw. */
    const uint32_t *packets = model.packets.items;
    for (size_t at = 0; at < model.packets.count; at += pm4_packet_dwords(packets[at])) {
        if (pm4_opcode_of(packets[at]) == PM4_DRAW_INDEX_AUTO)
            assert_int_equal(pm4_opcode_of(packets[at + 3]), PM4_RELEASE_MEM);
    }
}

static void task_shaders_take_their_events_from_the_leader(void **state)
{
    (void)state;
    BEGIN(GFX11, EDGE, LAUNCH(DRAW_MESH_TASKS, 2, false),
          LAUNCH(DRAW_MESH_TASKS_INDIRECT_COUNT, 1, false));
    anchor();
    MODEL_PACKET(&model, PM4_DISPATCH_TASKMESH_GFX, 1, 0, 2);
    MODEL_PACKET(&model, PM4_DISPATCH_TASKMESH_GFX, 2, 0, 2);
    anchor();
    MODEL_PACKET(&model, PM4_DISPATCH_TASKMESH_GFX, 3, 0, 2);
    anchor();
    assert_string_equal(marked(), "{ <vkCmdDrawMeshTasksEXT> work1 work2 "
                                  "<vkCmdDrawMeshTasksIndirectCountEXT> work3 }");

    size_t follower = model.memory.count;
    model.ring = PM4_RING_COMPUTE;
    MODEL_PACKET(&model, PM4_SET_SH_REG, 0x20c, 0x55);
    MODEL_PACKET(&model, PM4_DISPATCH_TASK_DIRECT, 4, 1, 1, 1, 0);
    MODEL_PACKET(&model, PM4_DISPATCH_TASK_DIRECT, 5, 1, 1, 1, 0);
    MODEL_PACKET(&model, PM4_COND_EXEC, 0, 0, 0, 5 + 11 + 5 + 6);
    MODEL_PACKET(&model, PM4_COND_EXEC, 0, 0, 0, 11);
    MODEL_PACKET(&model, PM4_DISPATCH_TASK_INDIRECT_MULTI, 6, 0, 0, 0, 0, 1, 0, 0, 12, 1);
    MODEL_PACKET(&model, PM4_COND_EXEC, 0, 0, 0, 6);
    MODEL_PACKET(&model, PM4_DISPATCH_TASK_DIRECT, 0, 0, 0, 1, 0);
    assert_string_equal(marked_from(follower, true),
                        "bind:55 <vkCmdDrawMeshTasksEXT> work4 work5 end "
                        "<vkCmdDrawMeshTasksIndirectCountEXT> work6");
    assert_int_equal(copier_counts(model.copier).events, 2);
}

static void generated_commands_are_called_but_not_followed(void **state)
{
    (void)state;
    BEGIN(GFX11, EDGE, DRAW, DRAW, EDGE);
    anchor();
    jump(MODEL_GENERATED, 64);
    draw(1);
    anchor();
    jump(MODEL_GENERATED, 64 | PM4_IB_CHAIN);
    assert_string_equal(marked(), "{ generated <vkCmdDraw> work1 end } generated");
    assert_int_equal(copier_counts(model.copier).generated, 2);
}

static void generated_commands_are_one_event_of_their_call(void **state)
{
    (void)state;
    const struct api_call generate = {CALL_ROLE_GENERATED,  true, true, false, MARKER_CALL_NONE,
                                      MARKER_EVENT_INTERNAL};
    BEGIN(GFX11, EDGE, {CALL_ROLE_BIND, .api = MARKER_CALL_NONE, .pipeline_hash = 0xab},
          LABEL(PUSH, "a"), generate, LABEL(POP, NULL), generate, LABEL(PUSH, "b"), DRAW);
    anchor();
    jump(MODEL_GENERATED, 64);
    anchor();
    MODEL_PACKET(&model, PM4_DISPATCH_DIRECT, 1, 1, 1, 1);
    jump(MODEL_GENERATED, 64 | PM4_IB_CHAIN);
    assert_string_equal(marked(), "{ bind:ab push:a bind:0 <driver-internal> generated end pop "
                                  "<driver-internal 1x1x1> work1 end } generated");
}

static void timestamps_use_each_chips_packets(void **state)
{
    (void)state;
    static const struct api_call calls[] = {EDGE};
    static const struct {
        enum gfx_level level;
        enum pm4_ring ring;
        const char *markers;
    } cases[] = {
        {GFX8, PM4_RING_GRAPHICS, "time:40 { } time:47 time:47"},
        {GFX8, PM4_RING_COMPUTE, "time:40 { } time:49"},
        {GFX9, PM4_RING_GRAPHICS, "time:40 { } time:46 time:49"},
        {GFX9, PM4_RING_COMPUTE, "time:40 { } time:49"},
        {GFX11, PM4_RING_GRAPHICS, "time:40 { } time:49"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        begin(cases[i].level, cases[i].ring, calls, 1);
        model.wants_timestamps = true;
        anchor();
        assert_string_equal(marked(), cases[i].markers);
    }
}

static void flushes_are_read_from_each_chips_packets(void **state)
{
    (void)state;
    static const struct api_call calls[] = {EDGE, BARRIER, EDGE};
    static const struct {
        enum gfx_level level;
        uint32_t packet[8];
        const char *markers;
    } cases[] = {
        {GFX8, {0xc0034300, 0x2ec40000}, "{ barrier:1 flushed:0,3fe }"},
        {GFX9, {0xc0055800, 0x00400000}, "{ barrier:1 flushed:0,2 }"},
        {GFX9, {0xc0064900, 0x00028514}, "{ barrier:1 flushed:1,3f0 }"},
        {GFX9, {0xc0064900, 0x00220514}, "{ barrier:1 flushed:1,3c0 }"},
        {GFX10, {0xc0065800, [7] = 0xc3b1}, "{ barrier:1 flushed:0,400003e }"},
        {GFX10, {0xc0064900, 0x0020c52d}, "{ barrier:1 flushed:1,40000d2 }"},
        {GFX11, {0xc0064900, 0xc000052b}, "{ barrier:1 flushed:1,308 }"},
        {GFX11, {0xc0004600, 0x410}, "{ barrier:1 flushed:4,0 }"},
        {GFX11, {0xc0004200}, "{ barrier:1 flushed:10,0 }"},
        {GFX11, {0xc0055000, 0x80000000}, "{ barrier:1 flushed:0,1 }"},
        {GFX11, {0xc0055000, 0x80000000, [6] = 1 << 21}, "{ barrier:1 flushed:0,0 }"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        begin(cases[i].level, PM4_RING_GRAPHICS, calls, ARRAY_LENGTH(calls));
        anchor();
        model_emit(&model, cases[i].packet, pm4_packet_dwords(cases[i].packet[0]));
        anchor();
        assert_string_equal(marked(), cases[i].markers);
    }
}

static void shaders_are_read_from_every_form_of_register_write(void **state)
{
    (void)state;
    const struct shader_registers *stages = model.last_shaders.stages;
    begin(GFX11, PM4_RING_GRAPHICS, NULL, 0);
    MODEL_PACKET(&model, PM4_SET_SH_REG, 8, 0x10, 0x80, 0x11, 0x12);
    MODEL_PACKET(&model, PM4_SET_SH_REG_PAIRS, 0xc8, 0x20, 0x8a, 0x21);
    MODEL_PACKET(&model, PM4_SET_SH_REG_PAIRS_PACKED, 2, 0x10b << 16 | 0x148, 0x30, 0x32);
    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG_PAIRS_PACKED, 2, 0x1b6 << 16 | 0x2d5, 0x402004, 0);
    draw(1);
    marked();
    assert_memory_equal(&stages[HARDWARE_STAGE_PS], ((uint32_t[]){0x10, 0x11, 0x12, 64}), 16);
    assert_memory_equal(&stages[HARDWARE_STAGE_GS], ((uint32_t[]){0x20, 0x21, 0, 32}), 16);
    assert_memory_equal(&stages[HARDWARE_STAGE_HS], ((uint32_t[]){0x30, 0, 0x32, 64}), 16);
    assert_int_equal(stages[HARDWARE_STAGE_VS].wave_size, 0);

    MODEL_PACKET(&model, PM4_SET_CONTEXT_REG, 0x2d5, 0x2000);
    draw(2);
    marked();
    assert_int_equal(stages[HARDWARE_STAGE_HS].wave_size, 0);
}

static void what_is_not_understood_is_refused(void **state)
{
    (void)state;
    begin(GFX10_3, PM4_RING_GRAPHICS, NULL, 0);

    draw(1);
    MODEL_PACKET(&model, 0x59, 0); /* REWIND */
    assert_refused(STREAM_UNKNOWN_PACKET);

    draw(1);
    model.memory.count--;
    assert_refused(STREAM_MALFORMED);

    MODEL_PACKET(&model, PM4_COND_EXEC, 0, 0, 0, 2); /* It ends inside a packet. */
    draw(1);
    assert_refused(STREAM_MALFORMED);

    MODEL_PACKET(&model, PM4_COND_EXEC, 0, 0, 0, 6);
    anchor();
    assert_refused(STREAM_MALFORMED);

    MODEL_PACKET(&model, PM4_DRAW_INDEX_AUTO, 3, 0x22); /* NOT_EOP, and nothing follows. */
    assert_refused(STREAM_MALFORMED);

    draw(1);
    jump(MODEL_MEMORY, 7 | PM4_IB_CHAIN);
    assert_refused(STREAM_MALFORMED);

    draw(1);
    jump(MODEL_MEMORY, 7);
    assert_refused(STREAM_MALFORMED);

    jump(MODEL_MEMORY + 16, 3 | PM4_IB_CHAIN);
    draw(1);
    assert_refused(STREAM_MALFORMED);

    MODEL_PACKET(&model, PM4_INDIRECT_BUFFER, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    assert_refused(STREAM_MALFORMED);

    assert_int_equal(stream_append(&model.stream, MODEL_GENERATED, 8, 0), STREAM_UNREADABLE);
}

static void a_refused_ib_ends_the_call_list_and_spares_its_neighbours(void **state)
{
    (void)state;
    BEGIN(GFX10_3, EDGE, DRAW, LAUNCH(DRAW_INDEXED, 1, false), EDGE);
    struct copier_ib ibs[4];
    wait_for_compute();
    ibs[0] = model_ib(&model, 0);
    anchor();
    ibs[1] = model_ib(&model, 2);
    MODEL_PACKET(&model, 0x59, 0);
    ibs[2] = model_ib(&model, 8);
    draw(2);
    anchor();
    ibs[3] = model_ib(&model, 10);

    model_copy(&model, ibs, 4, false);
    assert_copied(ibs, 4);
    assert_int_equal(model.copies[0].dwords, 0);
    assert_int_equal(model.copies[2].dwords, 0);
    assert_string_equal(model.transcript.items, "{ } { <unattributed> work2 end }");
}

static void a_copy_larger_than_an_ib_is_chained(void **state)
{
    (void)state;
    begin(GFX10_3, PM4_RING_GRAPHICS, NULL, 0);
    model.block_dwords = 4 << 20;
    for (uint32_t serial = 0; serial < 100000; serial++)
        draw(serial);
    marked();
    assert_true(model.packets.count > PM4_IB_MAX_DWORDS);
    assert_int_equal(model.works.count, 100000);
}

static bool label_encloses(const struct sample *sample, uint32_t outer, uint32_t inner)
{
    while (inner != outer && inner)
        inner = sample->label_parents[inner];
    return inner == outer;
}

static void assert_no_name_is_wrong(const struct sample *sample)
{
    assert_int_equal(model.works.count, sample->work_count);
    for (size_t i = 0; i < model.works.count; i++) {
        const struct model_work *work = &model.works.items[i];
        const struct sample_work *truth = &sample->works[work->serial];
        if (!truth->probed) {
            assert_int_equal(work->event, MARKER_EVENT_UNKNOWN);
        } else if (truth->pipeline) {
            assert_int_equal(work->event, truth->event);
            assert_int_equal(work->bound, truth->pipeline);
            assert_int_equal(sample_label(work->label), truth->label);
        } else if (work->event != MARKER_EVENT_INTERNAL && work->event != MARKER_EVENT_UNKNOWN) {
            assert_int_equal(work->event, truth->event);
        }
        assert_true(label_encloses(sample, sample_label(work->label), truth->label));
    }
}

static void random_jobs_are_copied_right_and_named_truly(void **state)
{
    (void)state;
    static struct sample sample;
    for (uint32_t seed = 0; seed < 1500; seed++) {
        begin(seed % GFX_LEVEL_COUNT, seed % 2, NULL, 0);
        model.call_list_count = 0;
        model.wants_timestamps = seed % 3;
        sample_make(&sample, &model, seed);
        model_copy(&model, sample.ibs, sample.ib_count, false);
        for (uint32_t i = 0; i < sample.ib_count; i++)
            assert_int_equal(model.results[i], STREAM_OK);
        assert_copied(sample.ibs, sample.ib_count);
        assert_no_name_is_wrong(&sample);
    }
}

static void damaged_jobs_are_copied_right_or_refused(void **state)
{
    (void)state;
    static struct sample sample;
    uint32_t refused = 0, copied = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        uint64_t random = ~seed;
        begin(seed % GFX_LEVEL_COUNT, PM4_RING_GRAPHICS, NULL, 0);
        model.call_list_count = 0;
        sample_make(&sample, &model, seed);
        for (int i = 0; i < 3; i++)
            model.memory.items[random_below(&random, (uint32_t)model.memory.count)] ^=
                1u << random_below(&random, 32);
        model_copy(&model, sample.ibs, sample.ib_count, false);
        assert_copied(sample.ibs, sample.ib_count);
        refused += model.results[0] != STREAM_OK;
        copied += model.copies[0].dwords != 0;
    }
    assert_true(refused > 300 && copied > 300);
}

static void running_out_of_memory_fails_the_copy(void **state)
{
    (void)state;
    for (uint32_t blocks = 0; blocks < 3; blocks++) {
        begin(GFX10_3, PM4_RING_GRAPHICS, NULL, 0);
        model.blocks_left = blocks;
        for (uint32_t serial = 0; serial < 100; serial++)
            draw(serial);
        struct copier_ib ib = model_ib(&model, 0);
        model_copy(&model, &ib, 1, false);
        assert_int_equal(model.copy_result, STREAM_OUT_OF_MEMORY);
        assert_int_equal(copier_counts(model.copier).events, 0);

        model.blocks_left = UINT32_MAX;
        marked();
        assert_int_equal(model.works.count, 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(markers_stand_in_radvs_order),
        cmocka_unit_test(the_drivers_work_is_named_only_when_certain),
        cmocka_unit_test(clears_are_told_from_other_work_by_their_state),
        cmocka_unit_test(transitions_and_resolves_are_told_by_their_state),
        cmocka_unit_test(work_that_no_call_list_explains_is_unattributed),
        cmocka_unit_test(draws_in_a_run_are_told_apart_by_their_counts),
        cmocka_unit_test(a_run_that_does_not_add_up_is_unattributed),
        cmocka_unit_test(a_primary_without_anchors_at_its_ends_reaches_to_the_ib_boundarys),
        cmocka_unit_test(internal_pipelines_are_bound_and_the_programs_restored),
        cmocka_unit_test(predicates_conditions_and_sizes_are_kept),
        cmocka_unit_test(task_shaders_take_their_events_from_the_leader),
        cmocka_unit_test(generated_commands_are_called_but_not_followed),
        cmocka_unit_test(generated_commands_are_one_event_of_their_call),
        cmocka_unit_test(timestamps_use_each_chips_packets),
        cmocka_unit_test(flushes_are_read_from_each_chips_packets),
        cmocka_unit_test(shaders_are_read_from_every_form_of_register_write),
        cmocka_unit_test(what_is_not_understood_is_refused),
        cmocka_unit_test(a_refused_ib_ends_the_call_list_and_spares_its_neighbours),
        cmocka_unit_test(a_copy_larger_than_an_ib_is_chained),
        cmocka_unit_test(random_jobs_are_copied_right_and_named_truly),
        cmocka_unit_test(damaged_jobs_are_copied_right_or_refused),
        cmocka_unit_test(running_out_of_memory_fails_the_copy),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    model_finish(&model);
    return failed;
}
