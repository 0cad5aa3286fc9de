/* SPDX-License-Identifier: MIT */
/* What timing mode adds to submissions is recycled, on a GPU that finishes everything at once. */
#include "unit.h"

#include <stdlib.h>

#include "timing/scratch.h"
#include "util/macros.h"

static int live_pools, live_buffers, made_buffers;

static VkResult create_pool(VkDevice device, const VkCommandPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkCommandPool *pool)
{
    (void)device, (void)info, (void)allocator, (void)pool;
    live_pools++;
    return VK_SUCCESS;
}

static void destroy_pool(VkDevice device, VkCommandPool pool,
                         const VkAllocationCallbacks *allocator)
{
    (void)device, (void)pool, (void)allocator;
    live_pools--;
}

VkResult host_buffer_create(struct device *device, VkDeviceSize size, struct host_buffer *buffer)
{
    (void)device;
    live_buffers++;
    made_buffers++;
    buffer->data = malloc((size_t)size);
    return VK_SUCCESS;
}

void host_buffer_destroy(struct device *device, struct host_buffer *buffer)
{
    (void)device;
    live_buffers--;
    free(buffer->data);
}

VkResult device_allocate_command_buffer(struct device *device, VkCommandPool pool,
                                        VkCommandBuffer *command_buffer)
{
    (void)pool;
    *command_buffer = (VkCommandBuffer)device;
    return VK_SUCCESS;
}

/* Calls whose arguments do not matter here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define SUCCEEDS(name, ...)                                                                        \
    static VkResult name(__VA_ARGS__)                                                              \
    {                                                                                              \
        return VK_SUCCESS;                                                                         \
    }
SUCCEEDS(reset_pool, VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags)
SUCCEEDS(create_fence, VkDevice device, const VkFenceCreateInfo *info,
         const VkAllocationCallbacks *allocator, VkFence *fence)
SUCCEEDS(fence_status, VkDevice device, VkFence fence)
SUCCEEDS(reset_fences, VkDevice device, uint32_t count, const VkFence *fences)
SUCCEEDS(begin, VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
SUCCEEDS(queue_submit, VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)

static void destroy_fence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator)
{
}

static struct result_buffer *submit(struct scratch_ring *ring, struct queue *queue, size_t stamps)
{
    size_t first;
    struct scratch *scratch = scratch_ring_reserve(ring, queue, stamps, &first);
    assert_non_null(scratch);
    assert_non_null(scratch_begin_commands(scratch, queue->device));
    return scratch->results;
}

static void a_stalled_writer_holds_nothing_but_its_results(void **state)
{
    (void)state;
    struct device device = {
        .vk = {.CreateCommandPool = create_pool,
               .DestroyCommandPool = destroy_pool,
               .ResetCommandPool = reset_pool,
               .CreateFence = create_fence,
               .DestroyFence = destroy_fence,
               .GetFenceStatus = fence_status,
               .ResetFences = reset_fences,
               .BeginCommandBuffer = begin,
               .QueueSubmit = queue_submit},
    };
    struct queue queue = {.device = &device};
    struct scratch_ring ring = {0};

    struct result_buffer *unread[1000];
    for (size_t i = 0; i < ARRAY_LENGTH(unread); i++) {
        unread[i] = submit(&ring, &queue, 10);
        size_t readers = ++unread[i]->readers;
        assert_int_equal(unread[i]->used, 10 * readers);
    }
    for (int i = 0; i < 10000; i++)
        submit(&ring, &queue, 0);
    assert_in_range(live_pools, 1, 2);

    for (size_t i = 0; i < ARRAY_LENGTH(unread); i++)
        unread[i]->readers--;
    int made_before = made_buffers;
    for (int i = 0; i < 1000; i++)
        submit(&ring, &queue, 10);
    assert_int_equal(made_buffers, made_before);
    assert_in_range(live_buffers, 1, 3);

    scratch_ring_finish(&ring, &device);
    assert_int_equal(live_pools, 0);
    assert_int_equal(live_buffers, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stalled_writer_holds_nothing_but_its_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
