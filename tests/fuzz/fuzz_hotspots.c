/* SPDX-License-Identifier: MIT */
/* The walk of waves through code. An input is an .rgp file, or CODE_SIZE bytes of code and then a
 * raw stream. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "reader/hotspots.h"
#include "rgp/reader.h"
#include "sample_program.h"

#define ADDRESS 0x1000u
#define CODE_SIZE 128u

static const struct sample_instruction sample[] = {
    {.operation = OP_SALU},
    {.operation = OP_LOAD},
    {.operation = OP_DEPENDENCY_WAIT},
    {.operation = OP_WAIT_FOR_LOADS},
    {.operation = OP_VALU_WITH_LITERAL},
    {.operation = OP_BRANCH, .operand = 1},
    {.operation = OP_LDS},
    {.operation = OP_BARRIER},
    {.operation = OP_SET_PC},
    {.operation = OP_EXPORT},
    {.operation = OP_END},
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void run_wave(struct tokens *tokens, const struct sample_program *program, uint32_t slot)
{
    tokens_wave_start(tokens, TOKENS_TRACED_UNIT, slot);
    for (size_t i = 0; i < ARRAY_LENGTH(sample); i++) {
        tokens_wait(tokens, 8);
        sample_run(tokens, slot, sample[i].operation, false);
        if (sample[i].operation == OP_SET_PC)
            sample_jump_target(tokens, slot, ADDRESS + program->offsets[i + 1]);
    }
}

static void add_seeds(enum gfx_level level)
{
    struct sample_program program = sample_assemble(level, sample, ARRAY_LENGTH(sample));
    struct tokens tokens = tokens_begin(level);
    tokens_bind(&tokens, false, 1);
    tokens_event(&tokens, MARKER_EVENT_DRAW);
    run_wave(&tokens, &program, 0);
    tokens_event(&tokens, MARKER_EVENT_DISPATCH);
    tokens_launch(&tokens, ADDRESS);
    run_wave(&tokens, &program, 1);
    tokens_end(&tokens);

    uint8_t seed[8192];
    memcpy(seed, program.code, CODE_SIZE);
    memcpy(seed + CODE_SIZE, tokens.bytes.items, tokens.bytes.count);
    fuzz_add_seed(seed, CODE_SIZE + tokens.bytes.count);

    const struct rgp_code_object object = {
        .shaders =
            {
                {.stage = HARDWARE_STAGE_GS, .code = program.code, .size = program.size},
                {.stage = HARDWARE_STAGE_PS,
                 .code = program.code + 1,
                 .size = program.size,
                 .offset = 256},
            },
        .shader_count = 2,
    };
    int fd = memfd_create("seed", 0);
    tokens_write_rgp_with_code(fd, &tokens, 1, &object, ADDRESS);
    ssize_t size = pread(fd, seed, sizeof(seed), 0);
    require(size > 0);
    fuzz_add_seed(seed, (size_t)size);
    close(fd);
    free(tokens.bytes.items);
}

void fuzz_make_seeds(void)
{
    for (enum gfx_level level = GFX9; level <= GFX12; level++)
        add_seeds(level);
}

/* What the views rely on. A figure that was taken back wrongly would be near 2^64. */
static void check_shader(const struct hotspot_shader *shader)
{
    require(shader->main_instruction < shader->instruction_count);
    for (size_t i = 0; i < shader->instruction_count; i++) {
        const struct hotspot_instruction *instruction = &shader->instructions[i];
        const struct hotspot_line *line = &shader->lines[i];
        require(instruction->size <= ISA_MAX_SIZE &&
                instruction->offset + instruction->size <= shader->size);
        require(instruction->figures.hits < UINT32_MAX);
        require(instruction->figures.hits > 0 ||
                instruction->figures.latency + instruction->figures.idle == 0);
        require(line->loop_end <= shader->instruction_count &&
                line->loop_depth <= shader->instruction_count);
        for (uint32_t j = 0; j < line->awaited_count; j++)
            require(line->awaited[j] < shader->instruction_count);
    }
}

static void check(const struct analysis *analysis, const char *code_path)
{
    const struct hotspot_request request = {
        .code_path = code_path, .code_address = ADDRESS, .without_text = true};
    struct hotspots *hotspots;
    struct error error;
    if (hotspots_collect(analysis, &request, &hotspots, &error) != 0)
        return;
    uint64_t traced_waves = 0;
    for (size_t i = 0; i < analysis->engines.count; i++)
        traced_waves += analysis->engines.items[i].figures.work.traced_waves;
    require(hotspot_waves_total(&hotspots->waves) <= traced_waves);
    for (size_t i = 0; i < hotspots->shaders.count; i++)
        check_shader(hotspots->shaders.items[i]);
    hotspots_destroy(hotspots);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t code_size = rgp_has_signature(data, size) || size < CODE_SIZE ? 0 : CODE_SIZE;
    int fd = memfd_create("code", 0);
    require(write(fd, data, code_size) == (ssize_t)code_size);
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

    struct analysis *analysis;
    struct error error;
    if (analysis_salvage_memory(data + code_size, size - code_size, &analysis, &error) == 0 &&
        analysis->decoded)
        check(analysis, code_size ? path : NULL);
    analysis_close(analysis);
    close(fd);
    return 0;
}
