/* SPDX-License-Identifier: MIT */
#include "tracer/counter_ring.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "transfer.h"

/* The least that CP DMA copies. */
#define COPY_UNIT_BYTES 32u

/* Part of the ring's samples: where it lies, or in `copy`, which the caller destroys. NULL after a
 * failure. */
static const void *view_ring(const struct gpu_trace *trace, uint64_t offset, uint64_t size,
                             struct winsys_buffer *copy)
{
    if (trace->counter_ring.cpu)
        return (const char *)trace->counter_ring.cpu + offset;
    winsys_buffer_destroy(copy);
    struct winsys_buffer commands = {0};
    const struct transfer transfer = {
        .from = &trace->counter_ring,
        .pieces = {{.address = trace->counter_ring.address + offset, .size = size}},
        .piece_count = 1,
        .to = copy,
        .commands = &commands,
    };
    struct error error;
    int result = transfer_run(trace, &transfer, &error);
    winsys_buffer_destroy(&commands);
    return result ? NULL : copy->cpu;
}

/* The RLC updates the pointer as it goes; AMD's own amdkfd (kfd_spm.c) polls it in the same way. */
static uint32_t samples_written(const struct gpu_trace *trace)
{
    const struct winsys_buffer *page = &trace->counter_header;
    const volatile uint32_t *write_pointer =
        (const void *)((const char *)page->cpu + page->size - SPM_HEADER_BYTES);
    return spm_samples_before(trace->setup.chip, *write_pointer);
}

uint32_t counter_ring_position(const struct gpu_trace *trace)
{
    return samples_written(trace) % trace->setup.spm.sample_count;
}

bool counter_ring_save(struct gpu_trace *trace, uint64_t first, uint32_t count)
{
    const struct chip *chip = trace->setup.chip;
    const size_t sample_bytes = spm_sample_bytes(chip), ring_count = trace->setup.spm.sample_count;
    if (trace->counters.count + count > SPM_MOST_SAMPLES)
        return false;

    /* They may go round the ring's end, so they are copied in up to two pieces. */
    char *bytes = malloc(count * sample_bytes);
    struct winsys_buffer copy = {0};
    bool ok = bytes;
    for (size_t done = 0, piece; ok && done < count; done += piece) {
        size_t index = (size_t)((first + done) % ring_count);
        piece = MIN(count - done, ring_count - index);
        const void *view = view_ring(trace, index * sample_bytes, piece * sample_bytes, &copy);
        if ((ok = view))
            memcpy(bytes + done * sample_bytes, view, piece * sample_bytes);
    }
    winsys_buffer_destroy(&copy);

    /* If they are damaged, the GPU has overwritten some of them meanwhile. */
    struct spm_samples saved = {0};
    ok = ok && spm_read(chip, bytes, count, false, &saved) && !saved.damaged;
    if (ok) {
        saved.items[0].follows_gap = first > 0;
        ok = spm_samples_append(&trace->counters, &saved);
    }
    free(saved.items);
    free(bytes);
    return ok;
}

static bool read_whole_ring(const struct gpu_trace *trace, struct winsys_buffer *copy,
                            struct spm_samples *samples)
{
    const struct chip *chip = trace->setup.chip;
    const uint64_t sample_bytes = spm_sample_bytes(chip);
    const uint32_t last = trace->setup.spm.sample_count - 1;
    const uint64_t *last_timestamp = view_ring(trace, last * sample_bytes, COPY_UNIT_BYTES, copy);
    if (!last_timestamp || !trace->counter_header.cpu)
        return false;

    /* The start clears that timestamp. While it is 0 the last sample was not reached, whatever the
     * pointer says. */
    bool has_wrapped = *last_timestamp != 0;
    uint32_t count = has_wrapped ? last + 1 : MIN(samples_written(trace), last);
    if (count == 0)
        return true;
    const void *data = view_ring(trace, 0, count * sample_bytes, copy);
    return data && spm_read(chip, data, count, has_wrapped, samples);
}

void counter_ring_read(struct gpu_trace *trace)
{
    struct winsys_buffer copy = {0};
    struct spm_samples latest = {0};
    trace->lacks_counter_memory =
        !read_whole_ring(trace, &copy, &latest) || !spm_samples_append(&trace->counters, &latest);
    if (trace->lacks_counter_memory)
        trace->counters.count = 0;
    trace->counters.interval = trace->setup.spm.interval;
    free(latest.items);
    winsys_buffer_destroy(&copy);
}

/* The index of the sample whose time holds `timestamp`, or their number if it is after them all. */
static size_t sample_at(const struct spm_samples *samples, uint64_t timestamp)
{
    size_t low = 0, high = samples->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (samples->items[middle].timestamp < timestamp)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For each sample, how many command buffers were running between the sample before it and itself.
 * One more number follows. NULL if that is not known. */
static int32_t *count_work(const struct spm_samples *samples, const struct rgp_timeline *timeline)
{
    int32_t *running = calloc(samples->count + 2, sizeof(*running));
    bool is_known = false;
    /* First each sample gets the change from the one before. */
    for (size_t i = 0; running && i < timeline->event_count; i++) {
        const struct rgp_queue_event *event = &timeline->events[i];
        if (event->type == RGP_QUEUE_SUBMIT && event->gpu_times[0] <= event->gpu_times[1]) {
            running[sample_at(samples, event->gpu_times[0])]++;
            running[sample_at(samples, event->gpu_times[1]) + 1]--;
            is_known = true;
        }
    }
    if (!is_known) {
        free(running);
        return NULL;
    }
    for (size_t i = 1; i <= samples->count; i++)
        running[i] += running[i - 1];
    return running;
}

/* Readers take a sample to cover the time since the one before. So a gap may stay only where the
 * GPU was idle, and an idle sample stays on either side of all work. */
void counter_samples_fit_to_work(struct spm_samples *samples, const struct rgp_timeline *timeline)
{
    int32_t *running = count_work(samples, timeline);
    size_t first = 0;
    samples->wrapped = false;
    for (size_t i = 0; i < samples->count; i++) {
        if (samples->items[i].follows_gap && (!running || running[i] > 0)) {
            first = i;
            samples->wrapped = true;
        }
    }

    bool drops_idle = running && samples->count - first > SPM_MOST_SAMPLES;
    size_t count = 0;
    for (size_t i = first; i < samples->count; i++) {
        if (!drops_idle || i == first || running[i - 1] || running[i] || running[i + 1])
            samples->items[count++] = samples->items[i];
    }
    free(running);

    samples->count = MIN(count, SPM_MOST_SAMPLES);
    if (count > samples->count) {
        memmove(samples->items, samples->items + count - samples->count,
                samples->count * sizeof(*samples->items));
        samples->wrapped = true;
    }
}
