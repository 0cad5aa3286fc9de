/* SPDX-License-Identifier: MIT */
#include "builtins.h"

#include "chip.h"
#include "packets.h"

#define COMPUTE_PGM_LO 0xb830
#define NOT_READY UINT64_MAX

/* VkQueryResultFlags */
enum {
    RESULT_64_BIT = 1,
    RESULT_WITH_AVAILABILITY = 4,
    RESULT_FLAGS = 7
};

static bool is_mapped(const struct view *view, uint64_t address, uint64_t size)
{
    return memory_extent(view, address) >= size;
}

/* The arguments: an address, the size less 16, a value. */
static bool fill(const struct view *view, const uint32_t *arguments, uint32_t threads)
{
    uint64_t address = packet_address(arguments), size = arguments[2] + UINT64_C(16);
    return threads == (size + 15) / 16 && is_mapped(view, address, size) &&
           memory_fill(view, "fill shader", address, arguments[3], size);
}

/* The arguments: the source, the destination, the size less 16. */
static bool copy(const struct view *view, const uint32_t *arguments, uint32_t threads)
{
    uint64_t from = packet_address(arguments), to = packet_address(arguments + 2);
    uint64_t size = arguments[4] + UINT64_C(16);
    return threads == (size + 15) / 16 && is_mapped(view, from, size) &&
           is_mapped(view, to, size) && memory_copy(view, "copy shader", to, from, size);
}

/* The arguments: flags, a stride. */
static bool copy_timestamps(const struct view *view, uint64_t from, uint64_t to,
                            const uint32_t *arguments, uint32_t count)
{
    uint32_t flags = arguments[0], stride = arguments[1];
    size_t size = flags & RESULT_WITH_AVAILABILITY ? 16 : 8;
    if (flags > RESULT_FLAGS || !(flags & RESULT_64_BIT) || stride < size ||
        !is_mapped(view, from, 8 * (uint64_t)count) ||
        !is_mapped(view, to, (uint64_t)stride * (count - 1) + size))
        return false;

    /* Other kinds of query take the same arguments, but hold no past time. */
    uint64_t latest = chip_timestamp(now_ns() + 60 * UINT64_C(1000000000));
    for (uint64_t i = 0; i < count; i++) {
        uint64_t result[2];
        memory_read(view, "query shader", from + 8 * i, &result[0], 8);
        result[1] = result[0] != NOT_READY;
        if (result[1] && (!result[0] || result[0] > latest))
            return false;
        if (result[1])
            memory_write(view, "query shader", to + stride * i, result, size);
        else
            memory_write(view, "query shader", to + stride * i + 8, &result[1], size - 8);
    }
    return true;
}

/* Before RADV 26 the first argument points, within the shaders' 4 GiB, at two descriptors. */
static bool copy_timestamps_by_descriptors(const struct processor *processor,
                                           const uint32_t *arguments, uint32_t count)
{
    const uint32_t *program = &processor->registers[COMPUTE_PGM_LO / 4];
    uint64_t set = ((uint64_t)program[1] << 8 | program[0] >> 24) << 32 | arguments[0];
    uint32_t descriptors[8];
    return is_mapped(processor->view, set, sizeof(descriptors)) &&
           memory_read(processor->view, "query shader", set, descriptors, sizeof(descriptors)) &&
           copy_timestamps(processor->view, packet_address(descriptors + 4),
                           packet_address(descriptors), arguments + 1, count);
}

void builtins_run(const struct processor *processor, uint32_t threads)
{
    for (unsigned first = 0; first < COMPUTE_ARGUMENT_COUNT; first++) {
        const uint32_t *arguments = &processor->registers[COMPUTE_ARGUMENTS / 4 + first];
        int fresh = __builtin_ctz(~(processor->fresh_arguments >> first));
        if ((fresh >= 6 &&
             copy_timestamps(processor->view, packet_address(arguments),
                             packet_address(arguments + 2), arguments + 4, threads)) ||
            (fresh >= 3 && copy_timestamps_by_descriptors(processor, arguments, threads)) ||
            (fresh >= 5 && copy(processor->view, arguments, threads)) ||
            (fresh >= 4 && fill(processor->view, arguments, threads)))
            return;
    }
}
