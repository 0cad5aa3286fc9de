/* SPDX-License-Identifier: MIT */
/* Random programs run through timing mode on a model of a GPU that knows each command's true time,
 * and that fails on a query which is written without a reset or where Vulkan forbids it. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "timing/row_builder.h"
#include "timing/spans.h"
#include "timing/timing_device.h"

#define MAX_EVENTS 100000

enum op_kind {
    OP_WORK,
    OP_DELAY,
    OP_EXECUTE,
    OP_WRITE,
    OP_RESET,
    OP_COPY_QUERIES,
    OP_COPY_BUFFER,
};

struct op {
    enum op_kind kind;
    uint32_t count; /* nanoseconds, or stamps */
    struct stamp *stamps, *to;
    const struct buffer *secondary;
};

/* Behind a VkCommandBuffer. Behind a query pool or a VkBuffer is an array of stamps. */
struct buffer {
    struct recording recording;
    struct queries queries;
    ARRAY_OF(struct op) ops;
};

static struct {
    uint64_t random, now_ns;
    struct device device;
    struct pipeline pipelines[3];
    struct buffer in_pass[2], outside_pass;
    struct row_sink sink;
    size_t event_count, checked_count;
    struct {
        uint64_t start_ns, end_ns;
    } events[MAX_EVENTS];
} model;

#define STAMPS(handle) ((struct stamp *)(uintptr_t)(handle))

static const struct pass_state *add_op(VkCommandBuffer handle, struct op op)
{
    struct buffer *buffer = (struct buffer *)handle;
    struct op *added = ARRAY_PUSH(&buffer->ops);
    if (!added)
        abort();
    *added = op;
    return &buffer->recording.pass;
}

static void write_timestamp(VkCommandBuffer handle, VkPipelineStageFlagBits stage, VkQueryPool pool,
                            uint32_t query)
{
    (void)stage;
    const struct recording *recording = &((struct buffer *)handle)->recording;
    assert_true(recording_takes_probes(recording));
    add_op(handle, (struct op){OP_WRITE, recording->pass.views, STAMPS(pool) + query});
}

static void add_outside_pass(VkCommandBuffer handle, struct op op)
{
    const struct pass_state *pass = add_op(handle, op);
    assert_false(pass->inside || pass->suspended);
}

static void reset_queries(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count)
{
    add_outside_pass(handle, (struct op){OP_RESET, count, STAMPS(pool) + first});
}

static void copy_queries(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count,
                         VkBuffer buffer, VkDeviceSize offset, VkDeviceSize stride,
                         VkQueryResultFlags flags)
{
    (void)flags;
    add_outside_pass(handle, (struct op){OP_COPY_QUERIES, count, STAMPS(pool) + first,
                                         STAMPS(buffer) + offset / stride});
}

static void copy_buffer(VkCommandBuffer handle, VkBuffer from, VkBuffer to, uint32_t count,
                        const VkBufferCopy *region)
{
    assert_int_equal(count, 1);
    const size_t size = sizeof(struct stamp);
    add_outside_pass(handle, (struct op){OP_COPY_BUFFER, (uint32_t)(region->size / size),
                                         STAMPS(from) + region->srcOffset / size,
                                         STAMPS(to) + region->dstOffset / size});
}

static void barrier(VkCommandBuffer handle, VkPipelineStageFlags from, VkPipelineStageFlags to,
                    VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                    uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                    uint32_t image_count, const VkImageMemoryBarrier *images)
{
    (void)from, (void)to, (void)flags, (void)memory_count, (void)memory, (void)buffer_count;
    (void)buffers, (void)image_count, (void)images;
    const struct pass_state *pass = add_op(handle, (struct op){OP_DELAY, 7});
    assert_false(pass->suspended || pass->secondaries_only);
}

/* New queries look written, so that a missing reset shows. */
static VkResult create_pool(VkDevice device, const VkQueryPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
    (void)device, (void)allocator;
    size_t size = info->queryCount * sizeof(struct stamp);
    *pool = (VkQueryPool)(uintptr_t)memset(malloc(size), 1, size);
    return VK_SUCCESS;
}

static void destroy_pool(VkDevice device, VkQueryPool pool, const VkAllocationCallbacks *allocator)
{
    (void)device, (void)allocator;
    free(STAMPS(pool));
}

VkResult host_buffer_create(struct device *device, VkDeviceSize size, struct host_buffer *buffer)
{
    (void)device;
    buffer->data = calloc(1, (size_t)size);
    buffer->handle = (VkBuffer)(uintptr_t)buffer->data;
    return VK_SUCCESS;
}

void host_buffer_destroy(struct device *device, struct host_buffer *buffer)
{
    (void)device;
    free(buffer->data);
}

static void run(const struct buffer *buffer)
{
    for (size_t i = 0; i < buffer->ops.count; i++) {
        const struct op *op = &buffer->ops.items[i];
        switch (op->kind) {
        case OP_WORK:
            assert_true(model.event_count < MAX_EVENTS);
            model.events[model.event_count].start_ns = model.now_ns;
            model.events[model.event_count++].end_ns = model.now_ns += op->count;
            break;
        case OP_DELAY:
            model.now_ns += op->count;
            break;
        case OP_EXECUTE:
            run(op->secondary);
            break;
        case OP_WRITE: /* further views read as zero, as the specification allows */
            for (uint32_t view = 0; view < op->count; view++) {
                assert_false(op->stamps[view].available);
                op->stamps[view] = (struct stamp){view == 0 ? model.now_ns : 0, true};
            }
            break;
        case OP_RESET:
            memset(op->stamps, 0, op->count * sizeof(*op->stamps));
            break;
        case OP_COPY_QUERIES:
        case OP_COPY_BUFFER:
            memcpy(op->to, op->stamps, op->count * sizeof(*op->stamps));
        }
    }
}

static uint32_t below(uint32_t limit)
{
    return random_below(&model.random, limit);
}

/* As the core records a command: `after` is the pass state that it leaves. */
static void record(struct buffer *buffer, enum command_id id, struct command details,
                   struct pass_state after)
{
    struct recording *recording = &buffer->recording;
    struct command *command = ARRAY_PUSH(&recording->commands);
    if (!command)
        abort();
    *command = details;
    command->id = (uint16_t)id;
    command->kind = (uint8_t)command_infos[id].kind;
    command->views = recording->pass.views;

    spans_before(recording, command);
    if (command->kind == COMMAND_KIND_EXECUTE)
        add_op(recording->handle, (struct op){OP_EXECUTE, .secondary = (void *)command->secondary});
    else if (command->kind != COMMAND_KIND_BIND)
        add_op(recording->handle,
               (struct op){command_is_work(command) ? OP_WORK : OP_DELAY, 1 + below(1000)});
    recording->pass = after;
    spans_after(recording, command);
}

static void record_plain(struct buffer *buffer, enum command_id id, struct command details)
{
    record(buffer, id, details, buffer->recording.pass);
}

/* Now and then enough to need every size of query pool. */
static void record_work(struct buffer *buffer)
{
    bool draws = buffer->recording.pass.inside;
    for (uint32_t count = below(below(60) ? 8 : 1500); count > 0; count--) {
        struct command bind = {.bind = {&model.pipelines[below(ARRAY_LENGTH(model.pipelines))],
                                        draws ? BIND_POINT_GRAPHICS : BIND_POINT_COMPUTE}};
        const enum command_id ids[] = {
            COMMAND_BindPipeline,
            COMMAND_PipelineBarrier,
            COMMAND_BeginQuery,
            draws ? COMMAND_ClearAttachments : COMMAND_CopyBuffer,
            draws ? COMMAND_Draw : COMMAND_Dispatch,
        };
        uint32_t choice = below(8);
        record_plain(buffer, ids[choice < ARRAY_LENGTH(ids) ? choice : ARRAY_LENGTH(ids) - 1],
                     choice == 0 ? bind : (struct command){0});
    }
}

static void execute(struct buffer *buffer, struct buffer *secondary)
{
    record_plain(buffer, COMMAND_ExecuteCommands,
                 (struct command){.secondary = &secondary->recording});
}

static struct pass_state random_subpass(bool may_use_secondaries)
{
    return (struct pass_state){.inside = true,
                               .is_object = below(2),
                               .secondaries_only = may_use_secondaries && below(3) == 0,
                               .views = (uint8_t)(1 + below(3))};
}

/* Each secondary runs at most once in a pass. */
static void record_pass(struct buffer *buffer)
{
    size_t secondaries = 0;
    bool resumes = false, suspends;
    do {
        suspends = below(4) == 0;
        const struct command flags = {.pass = {resumes, suspends}};
        enum command_id id = COMMAND_BeginRendering;
        do {
            record(buffer, id, flags, random_subpass(secondaries < ARRAY_LENGTH(model.in_pass)));
            if (buffer->recording.pass.secondaries_only)
                execute(buffer, &model.in_pass[secondaries++]);
            else
                record_work(buffer);
            id = COMMAND_NextSubpass;
        } while (below(4) == 0);
        record(buffer, COMMAND_EndRendering, flags,
               (struct pass_state){.suspended = suspends, .views = 1});
        resumes = true;
    } while (suspends);
}

static void begin(struct buffer *buffer, bool is_secondary, bool in_pass)
{
    *buffer = (struct buffer){{
        .device = &model.device,
        .handle = (VkCommandBuffer)buffer,
        .usage = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT |
                 (in_pass ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0u),
        .is_secondary = is_secondary,
        .backend_data = &buffer->queries,
        .pass = in_pass ? random_subpass(false) : (struct pass_state){.views = 1},
    }};
    assert_true(queries_begin(&buffer->recording));
}

static void record_secondary(struct buffer *buffer, bool in_pass)
{
    begin(buffer, true, in_pass);
    record_work(buffer);
    spans_end(&buffer->recording);
}

static void record_primary(struct buffer *buffer)
{
    begin(buffer, false, false);
    for (uint32_t parts = below(12); parts > 0; parts--) {
        uint32_t choice = below(3);
        if (choice == 0)
            record_work(buffer);
        else if (choice == 1)
            record_pass(buffer);
        else
            execute(buffer, &model.outside_pass);
    }
    spans_end(&buffer->recording);
}

static void release(struct buffer *buffer)
{
    queries_release(&buffer->recording);
    free(buffer->recording.commands.items);
    free(buffer->ops.items);
}

/* A row covers all of its commands' time, and nothing of any other's. */
static void check_row(struct row_sink *sink, const struct row *row)
{
    (void)sink;
    const struct settings *settings = model.device.settings;
    size_t first = model.checked_count, end = model.checked_count += (size_t)row->event_count;
    assert_null(row->gap);
    assert_true(first < end && end <= model.event_count);
    assert_in_range(row->start_ns, first > 0 ? model.events[first - 1].end_ns : 0,
                    model.events[first].start_ns);
    assert_in_range(row->end_ns, model.events[end - 1].end_ns,
                    end < model.event_count ? model.events[end].start_ns : UINT64_MAX);

    uint64_t busy_ns = 0;
    for (size_t i = first; i < end; i++)
        busy_ns += model.events[i].end_ns - model.events[i].start_ns;
    bool is_sampled = settings->timing == TIMING_SAMPLED;
    if (!is_sampled &&
        (settings->granularity < GRANULARITY_PASS || settings->timing == TIMING_ISOLATED))
        assert_int_equal(row->time_ns, busy_ns);
    else
        assert_in_range(row->time_ns, busy_ns, row->end_ns - row->start_ns);
    if (!is_sampled && settings->granularity == GRANULARITY_DRAW)
        assert_true(row->event_count <= settings->interval);
    assert_int_equal(strcmp(row->method, "isolated") == 0, settings->timing == TIMING_ISOLATED);
}

static void submit(struct row_builder *builder, struct buffer *primary, uint64_t frame)
{
    struct stamp *stamps =
        calloc(queries_stamp_count(queries_of(&primary->recording)) + 1, sizeof(*stamps));
    struct buffer around = {0};
    queries_reset(&primary->recording, (VkCommandBuffer)&around);
    add_op((VkCommandBuffer)&around, (struct op){OP_EXECUTE, .secondary = primary});
    queries_collect(&primary->recording, (VkCommandBuffer)&around, (VkBuffer)(uintptr_t)stamps, 0);
    run(&around);

    struct timed_execution execution = {&primary->recording};
    struct timed_submission submission = {
        .valid_bits = 64,
        .queue_name = "",
        .queue_labels = "",
        .frame = frame,
        .stamps = stamps,
        .execution_count = 1,
        .executions = &execution,
    };
    assert_true(row_builder_add(builder, &submission));
    free(around.ops.items);
    free(stamps);
}

static void check_program(const struct settings *settings)
{
    model.device.settings = settings;
    model.now_ns = model.event_count = model.checked_count = 0;
    struct buffer primary;
    record_secondary(&model.in_pass[0], true);
    record_secondary(&model.in_pass[1], true);
    record_secondary(&model.outside_pass, false);
    record_primary(&primary);

    /* The origin is fixed at the model's, so that times can be compared. */
    const struct gpu_clock clock = {.tick_ns = 1, .has_origin = true, .origin_mask = UINT64_MAX};
    struct row_builder builder;
    assert_true(row_builder_init(&builder, settings, 1, &clock, &model.sink));
    for (uint64_t i = 0; i < 3; i++)
        submit(&builder, &primary, i / 2);
    row_builder_finish(&builder);
    assert_int_equal(model.checked_count, model.event_count);

    release(&primary);
    release(&model.in_pass[0]);
    release(&model.in_pass[1]);
    release(&model.outside_pass);
}

static void rows_hold_their_commands_times(void **state)
{
    (void)state;
    struct timing_device timing = {0};
    struct queue queue = {0};
    VkQueueFamilyProperties family = {VK_QUEUE_GRAPHICS_BIT, 1, 64};
    model.device = (struct device){
        .vk = {.CmdWriteTimestamp = write_timestamp,
               .CmdResetQueryPool = reset_queries,
               .CmdCopyQueryPoolResults = copy_queries,
               .CmdCopyBuffer = copy_buffer,
               .CmdPipelineBarrier = barrier,
               .CreateQueryPool = create_pool,
               .DestroyQueryPool = destroy_pool},
        .families = &family,
        .queue_count = 1,
        .queues = &queue,
        .backend_data = &timing,
        .added = {.rendering_barriers = true, .subpass_barriers = true},
    };
    query_cache_init(&timing.cache, &model.device);
    model.sink.take = check_row;
    for (uint32_t i = 0; i < ARRAY_LENGTH(model.pipelines); i++)
        model.pipelines[i].stage_hashes[0] = i + 1;

    for (uint64_t seed = 0; seed < 3000; seed++) {
        model.random = seed;
        struct settings settings = {.granularity = (enum granularity)below(GRANULARITY_FRAME + 1)};
        settings.interval = 1 + below(2) * below(5);
        settings.timing = below(2) ? TIMING_SUBMITTED : below(2) ? TIMING_ISOLATED : TIMING_SAMPLED;
        check_program(&settings);
    }
    query_cache_finish(&timing.cache);
    model.device = (struct device){0};
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_hold_their_commands_times)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
