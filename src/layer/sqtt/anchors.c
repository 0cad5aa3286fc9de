/* SPDX-License-Identifier: MIT */
#include "anchors.h"

#include <errno.h>
#include <stdlib.h>

#include "core/device.h"
#include "probes.h"
#include "winsys/watch.h"

/* Nothing reads the buffer. Anchors write different dwords of it only because synchronization
 * validation calls two writes to one dword a hazard. A recording takes them a block at a time. */
#define SLOT_COUNT 65536u
#define SLOTS_PER_BLOCK 16u
#define BUFFER_BYTES (SLOT_COUNT * sizeof(uint32_t))

/* A call list's number is the index of its entry. The free ones form a list, which 0 ends. */
struct entry {
    struct probes *probes;
    uint32_t next_free;
};

struct anchors {
    struct device *device;
    struct host_buffer buffer;
    uint64_t address;
    atomic_uint next_block;

    /* Guards the entries, and the writing of their call lists. No lock is taken under it. */
    pthread_mutex_t lock;
    ARRAY_OF(struct entry) entries;
    uint32_t first_free;
};

int anchors_create(struct device *device, struct anchors **created, struct error *error)
{
    struct anchors *anchors = calloc(1, sizeof(*anchors));
    if (!anchors || !ARRAY_RESERVE(&anchors->entries, 1)) {
        free(anchors);
        return error_set(error, -ENOMEM, "out of memory");
    }
    anchors->entries.items[anchors->entries.count++] = (struct entry){0};
    anchors->device = device;
    pthread_mutex_init(&anchors->lock, NULL);

    /* RADV 22 leaves a marker's buffer out of its jobs' lists. And asking Vulkan for the address
     * would take bufferDeviceAddress, which changes how RADV submits. */
    winsys_watch_begin_allocation();
    VkResult result = host_buffer_create(device, BUFFER_BYTES, &anchors->buffer);
    anchors->address = winsys_watch_end_allocation();
    if (result != VK_SUCCESS) {
        anchors_destroy(anchors);
        return error_set(error, -ENOMEM,
                         "the driver could not allocate a small buffer (VkResult %d); free some "
                         "memory and try again",
                         result);
    }
    *created = anchors;
    return 0;
}

void anchors_destroy(struct anchors *anchors)
{
    if (!anchors)
        return;
    host_buffer_destroy(anchors->device, &anchors->buffer);
    pthread_mutex_destroy(&anchors->lock);
    free(anchors->entries.items);
    free(anchors);
}

void anchors_locate(const struct anchors *anchors, struct stream_source *source)
{
    source->anchors_address = anchors->address;
    source->anchors_bytes = BUFFER_BYTES;
}

static uint32_t take_block(struct anchors *anchors)
{
    return atomic_fetch_add_explicit(&anchors->next_block, SLOTS_PER_BLOCK, memory_order_relaxed) %
           SLOT_COUNT;
}

static void write_marker(const struct anchors *anchors, VkCommandBuffer command_buffer,
                         uint32_t slot, uint32_t value)
{
    anchors->device->vk.CmdWriteBufferMarkerAMD(command_buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                                anchors->buffer.handle, slot * sizeof(uint32_t),
                                                value);
}

void anchors_plant(struct anchors *anchors, VkCommandBuffer command_buffer, uint32_t value)
{
    write_marker(anchors, command_buffer, take_block(anchors), value);
}

/* False where Vulkan allows no command. */
static bool plant(struct recording *recording)
{
    struct probes *probes = recording->backend_data;
    if (!recording_takes_probes(recording))
        return false;
    if (probes->slot % SLOTS_PER_BLOCK == 0)
        probes->slot = take_block(probes->anchors);
    write_marker(probes->anchors, recording->handle, probes->slot++,
                 anchor_value(probes->call_list.number, probes->call_list.anchor_count++));
    return true;
}

static bool take_number(struct anchors *anchors, struct probes *probes)
{
    pthread_mutex_lock(&anchors->lock);
    uint32_t number = anchors->first_free;
    if (number)
        anchors->first_free = anchors->entries.items[number].next_free;
    else if (anchors->entries.count <= CALL_LIST_MAX_NUMBER &&
             ARRAY_RESERVE(&anchors->entries, anchors->entries.count + 1))
        number = (uint32_t)anchors->entries.count++;
    if (number)
        anchors->entries.items[number].probes = probes;
    probes->call_list.number = number;
    pthread_mutex_unlock(&anchors->lock);
    return number;
}

bool anchors_recording_begin(struct anchors *anchors, struct recording *recording)
{
    /* Other rings are not traced, and the anchor's packet would corrupt a video stream. */
    VkQueueFlags flags = recording->device->families[recording->family].queueFlags;
    if (!(flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)))
        return false;

    struct probes *probes = recording->backend_data;
    *probes = (struct probes){
        .anchors = anchors,
        .call_list = {.family = recording->family, .queue_flags = flags, .owner = recording},
    };
    return take_number(anchors, probes) != 0;
}

static bool is_label(const struct command *command)
{
    return command->kind == COMMAND_KIND_LABEL_BEGIN || command->kind == COMMAND_KIND_LABEL_END ||
           command->kind == COMMAND_KIND_LABEL_INSERT;
}

/* No flush is pending yet: of the calls that set state only a pipeline's bind asks for one, on
 * GFX10 and Navi 21, and this comes before it. */
static void end_series(struct recording *recording, struct command *last)
{
    struct probes *probes = recording->backend_data;
    if (probes->series == SERIES_HAS_DRAWS && plant(recording))
        last->probe = ANCHOR_ENDS_SERIES;
    probes->series = SERIES_NONE;
}

void anchors_probe_before(struct recording *recording, struct command *command)
{
    struct probes *probes = recording->backend_data;
    if (probes->series == SERIES_NONE) {
        if (command == recording->commands.items)
            probes->at_start = plant(recording);
    } else if (probes_can_count(command)) {
        probes->series = SERIES_HAS_DRAWS;
    } else if (!is_label(command)) {
        end_series(recording, command - 1);
    }
}

void anchors_probe_after(struct recording *recording, struct command *command)
{
    struct probes *probes = recording->backend_data;
    if (probes->series != SERIES_NONE || !probes_follow(recording, command) || !plant(recording))
        return;
    command->probe = ANCHOR_PLAIN;
    if (command->kind == COMMAND_KIND_DRAW)
        probes->series = SERIES_EMPTY;
}

void anchors_recording_end(struct recording *recording)
{
    struct probes *probes = recording->backend_data;
    if (probes->series != SERIES_NONE)
        end_series(recording, &recording->commands.items[recording->commands.count - 1]);
    /* vkEndCommandBuffer adds to the pending flushes, which an anchor would split in two. So a
     * primary ends in an anchor only if it has no other. A secondary needs one, since RADV may copy
     * it into its primary and leave no IB boundary. */
    if (recording->is_secondary || !probes->call_list.anchor_count)
        probes->at_end = plant(recording);
    probes->ended = true;
}

void anchors_recording_release(struct recording *recording)
{
    struct probes *probes = recording->backend_data;
    struct anchors *anchors = probes->anchors;

    pthread_mutex_lock(&anchors->lock);
    anchors->entries.items[probes->call_list.number] = (struct entry){NULL, anchors->first_free};
    anchors->first_free = probes->call_list.number;
    pthread_mutex_unlock(&anchors->lock);
    free(probes->calls);
}

static bool starts_with_anchor(const struct recording *recording)
{
    if (!recording || recording->opened_late)
        return false;
    const struct probes *probes = recording->backend_data;
    return probes->at_start || recording->commands.count == 0;
}

void anchors_note_submission(const struct submission *submission)
{
    const struct execution *executions = submission->executions;
    for (size_t i = 0, count = submission->execution_count; i < count; i++) {
        const struct recording *recording = executions[i].recording;
        /* One that is pending twice may have a different neighbour each time. */
        if (!recording || (recording->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT))
            continue;
        struct probes *probes = recording->backend_data;
        probes->next_is_anchored =
            i + 1 == count || starts_with_anchor(executions[i + 1].recording);
    }
}

const struct call_list *anchors_find_call_list(struct anchors *anchors, uint32_t number)
{
    pthread_mutex_lock(&anchors->lock);
    struct probes *probes =
        number < anchors->entries.count ? anchors->entries.items[number].probes : NULL;
    bool ready = probes && probes->ended &&
                 (probes->calls || probes_write_call_list(probes, probes->call_list.owner));
    if (ready)
        probes->call_list.next_is_anchored = atomic_exchange(&probes->next_is_anchored, false);
    pthread_mutex_unlock(&anchors->lock);
    return ready ? &probes->call_list : NULL;
}
