/* SPDX-License-Identifier: MIT */
#include "work.h"

#include "chip.h"
#include "counters.h"
#include "log.h"
#include "tracer.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

static const char *const stage_names[STAGE_COUNT] = {"ps", "vs", "gs", "es", "hs", "ls", "cs"};

/* The bits of VGT_SHADER_STAGES_EN. */
enum {
    LS_EN = 3 << 0,
    HS_EN = 1 << 2,
    ES_EN = 3 << 3,
    GS_EN = 1 << 5,
    PRIMGEN_EN = 1 << 13
};

#define MAX_SHADER_BYTES (1 << 20)
#define MAX_TIMED_ITEMS 65536
#define MAX_COUNTED_WAVES 512

struct program_registers {
    uint32_t low, high;
};

static void *logged_shaders;

/* From GFX9 on, a merged stage starts at the address of its first half. */
static struct program_registers find_registers(enum stage stage)
{
    static const uint32_t separate[] = {0xb020, 0xb120, 0xb220, 0xb320, 0xb420, 0xb520, 0xb830};
    uint32_t low = separate[stage];
    if (chip.generation >= GFX9 && (stage == GS || stage == HS)) {
        if (chip.generation == GFX12)
            return (struct program_registers){low + 4, low - 8};
        low = chip.generation == GFX9 ? low - 0x10 : low + 0x100;
    }
    return (struct program_registers){low, low + 4};
}

static struct shader_launch describe_launch(const struct processor *processor, enum stage stage,
                                            uint64_t address)
{
    /* SPI_SHADER_PGM_RSRC2_* or COMPUTE_PGM_RSRC2, and the first register of user data. */
    static const uint32_t resources[] = {0xb02c, 0xb12c, 0xb22c, 0xb32c, 0xb42c, 0xb52c, 0xb84c};
    uint32_t rsrc2 = processor->registers[resources[stage] / 4];
    uint32_t user_data = stage == CS
                             ? COMPUTE_ARGUMENTS
                             : resources[stage == GS && chip.generation == GFX9 ? ES : stage] + 4;
    bool has_over_31 = stage != CS && bits(rsrc2, chip.generation == GFX9 ? 28 : 27, 1);
    return (struct shader_launch){
        .address = address,
        .user_data = &processor->registers[user_data / 4],
        .first_user_sgpr =
            stage == GS || stage == HS ? 8 : 0, /* Merged stages have system SGPRs first. */
        .user_sgpr_count = has_over_31 ? 32 : bits(rsrc2, 1, 5),
    };
}

static unsigned find_draw_stages(const struct processor *processor)
{
    uint32_t enabled = processor->registers[(chip.generation == GFX12 ? 0x28a98 : 0x28b54) / 4];
    bool has_ngg = chip.generation >= GFX11 || (chip.generation >= GFX10 && enabled & PRIMGEN_EN);
    unsigned stages = 1u << PS | 1u << (has_ngg ? GS : VS);
    if (enabled & GS_EN)
        stages |= 1u << GS;
    if (enabled & HS_EN)
        stages |= 1u << HS;
    if (chip.generation < GFX9)
        stages |= (enabled & ES_EN ? 1u << ES : 0) | (enabled & LS_EN ? 1u << LS : 0);
    return stages;
}

static int compare_addresses(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint64_t));
}

/* Mesa ends a shader's code with five s_code_end. */
static void log_shader(const struct processor *processor, enum stage stage, uint64_t address)
{
    static const uint32_t end[] = {0xbf9f0000, 0xbf9f0000, 0xbf9f0000, 0xbf9f0000, 0xbf9f0000};
    if (tfind(&address, &logged_shaders, compare_addresses))
        return;
    uint64_t *key = allocate(1, sizeof(*key));
    *key = address;
    checked(tsearch(key, &logged_shaders, compare_addresses));

    size_t size = (size_t)smaller(memory_extent(processor->view, address), MAX_SHADER_BYTES);
    char *code = checked(malloc(size));
    memory_read(processor->view, "shader", address, code, size);
    const char *found = memmem(code, size, end, sizeof(end));
    char *hex = to_hex(code, found ? (size_t)(found - code) : 0);
    log_record("shader", "'stage':'%s','address':%" PRIu64 ",'bytes':'%s'", stage_names[stage],
               address, hex);
    free(hex);
    free(code);
}

void work_end_job(void)
{
    tdestroy(logged_shaders, free);
    logged_shaders = NULL;
}

static bool run(struct processor *processor, const char *packet_name, unsigned stages,
                uint64_t items, uint64_t waves)
{
    const bool logs = options.log_work && tracer_is_on();
    char shaders[256] = "";
    struct shader_launch launches[STAGE_COUNT];
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (!bits(stages, stage, 1))
            continue;
        struct program_registers registers = find_registers(stage);
        uint64_t address = (uint64_t)processor->registers[registers.low / 4] << 8 |
                           (uint64_t)bits(processor->registers[registers.high / 4], 0, 8) << 40;

        /* A draw without a fragment shader leaves the last one's address behind. */
        if (stage == PS && !memory_extent(processor->view, address)) {
            stages &= ~(1u << PS);
            continue;
        }
        if (!memory_check(processor->view, stage_names[stage], address, 4, false))
            return false;
        launches[stage] = describe_launch(processor, stage, address);
        if (logs) {
            log_shader(processor, stage, address);
            size_t used = strlen(shaders);
            snprintf(shaders + used, sizeof(shaders) - used, "%s'%s':%" PRIu64, used ? "," : "",
                     stage_names[stage], address);
        }
    }
    if (logs)
        log_record("work", "'ring':%u,'packet':'%s','items':%" PRIu64 ",'shaders':{%s}",
                   processor->job->ring, packet_name, items, shaders);

    uint64_t cycles = 400 + 4 * smaller(items, MAX_TIMED_ITEMS);
    processor->clock_ns += cycles;
    return counters_work(processor, stages != 1u << CS, cycles) &&
           tracer_waves(processor, stages, launches, cycles, waves);
}

bool work_draw(struct processor *processor, const char *packet_name, uint64_t items)
{
    return tracer_event(processor, EVENT_TRACE_DRAW) &&
           run(processor, packet_name, find_draw_stages(processor), items, options.pixel_waves);
}

bool work_dispatch(struct processor *processor, const char *packet_name, uint64_t items,
                   uint64_t waves)
{
    processor->fresh_arguments = 0;
    tracer_dispatch(processor);
    return run(processor, packet_name, 1u << CS, items, waves <= MAX_COUNTED_WAVES ? waves : 0);
}
