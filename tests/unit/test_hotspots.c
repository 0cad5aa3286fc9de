/* SPDX-License-Identifier: MIT */
/* What no stream from hardware has: wave64, GFX10, jumps, traps, lost packets and very long waves.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reader/hotspots.h"
#include "sample_program.h"
#include "unit.h"

#define ADDRESS UINT64_C(0x7f1200003400)
#define PROGRAM(...)                                                                               \
    (const struct sample_instruction[]){__VA_ARGS__},                                              \
        ARRAY_LENGTH(((const struct sample_instruction[]){__VA_ARGS__}))
#define DO(name)                                                                                   \
    {                                                                                              \
        .operation = OP_##name                                                                     \
    }
#define DO_WITH(name, number)                                                                      \
    {                                                                                              \
        .operation = OP_##name, .operand = (number)                                                \
    }

/* A dispatch of one program, as a raw stream. */
struct fixture {
    struct sample_program program;
    struct tokens tokens;
    struct analysis *analysis;
    struct hotspots *hotspots;
};

static struct fixture begin(enum gfx_level level, const struct sample_instruction *instructions,
                            size_t count)
{
    struct fixture fixture = {.program = sample_assemble(level, instructions, count),
                              .tokens = tokens_begin(level)};
    fixture.tokens.pipe = 1;
    tokens_event(&fixture.tokens, MARKER_EVENT_DISPATCH);
    tokens_launch(&fixture.tokens, ADDRESS);
    return fixture;
}

static void start(struct fixture *fixture, uint32_t slot)
{
    tokens_wave_start(&fixture->tokens, TOKENS_TRACED_UNIT, slot);
}

static void run(struct fixture *fixture, enum operation operation)
{
    sample_run(&fixture->tokens, 0, operation, false);
}

/* Gives the costliest shader, or NULL if none ran. */
static const struct hotspot_shader *collect(struct fixture *fixture)
{
    tokens_end(&fixture->tokens);
    int fd = memfd_create("code", 0);
    assert_int_equal(write(fd, fixture->program.code, fixture->program.size),
                     fixture->program.size);
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    const struct hotspot_request request = {
        .code_path = path, .code_address = ADDRESS, .without_text = true};
    struct error error;
    assert_int_equal(analysis_salvage_memory(fixture->tokens.bytes.items,
                                             fixture->tokens.bytes.count, &fixture->analysis,
                                             &error),
                     0);
    assert_int_equal(hotspots_collect(fixture->analysis, &request, &fixture->hotspots, &error), 0);
    close(fd);
    return fixture->hotspots->shaders.count ? fixture->hotspots->shaders.items[0] : NULL;
}

static void finish(struct fixture *fixture, struct hotspot_waves expected)
{
    assert_memory_equal(&fixture->hotspots->waves, &expected, sizeof(expected));
    hotspots_destroy(fixture->hotspots);
    analysis_close(fixture->analysis);
    free(fixture->tokens.bytes.items);
}

static void assert_figures(const struct hotspot_shader *shader, size_t index, uint64_t latency,
                           uint64_t stall, uint64_t idle)
{
    const struct hotspot_figures *figures = &shader->instructions[index].figures;
    assert_int_equal(figures->latency, latency);
    assert_int_equal(figures->stall, stall);
    assert_int_equal(figures->idle, idle);
}

struct random_run {
    uint64_t random;
    struct sample_instruction instructions[SAMPLE_MAX_INSTRUCTIONS];
    uint32_t count;
    bool has_optional_tokens;
    uint64_t hits[SAMPLE_MAX_INSTRUCTIONS];
};

/* Returns the index of the wave's next instruction. Until `may_end`, it loops back from the end. */
static uint32_t take_random_step(struct random_run *model, struct fixture *fixture, uint32_t slot,
                                 uint32_t index, bool may_end)
{
    struct sample_instruction instruction = model->instructions[index];
    bool choice = model->has_optional_tokens;
    if (instruction.operation == OP_BRANCH)
        choice = index == model->count - 2 ? !may_end
                                           : random_below(&model->random, may_end ? 16 : 3) == 0;
    sample_run(&fixture->tokens, slot, instruction.operation, choice);

    enum gfx_level level = fixture->tokens.level;
    model->hits[index] +=
        instruction.operation != OP_DEPENDENCY_WAIT || level == GFX9 || (choice && level != GFX12);
    uint32_t next = instruction.operation == OP_BRANCH && choice ? instruction.operand : index + 1;
    if (instruction.operation == OP_SET_PC) {
        next += random_below(&model->random, model->count - 1 - next);
        sample_jump_target(&fixture->tokens, slot, ADDRESS + fixture->program.offsets[next]);
    }
    return next;
}

static void check_random_run(enum gfx_level level, uint64_t seed)
{
    enum {
        WAVES = 3
    };
    struct random_run model = {.random = seed, .has_optional_tokens = seed % 2};
    model.count = 4 + random_below(&model.random, SAMPLE_MAX_INSTRUCTIONS - 4);
    for (uint32_t i = 0; i < model.count; i++)
        model.instructions[i] = (struct sample_instruction){
            .operation = random_below(&model.random, OP_END),
            .operand = random_below(&model.random, model.count - 1),
        };
    model.instructions[model.count - 2] = (struct sample_instruction)DO_WITH(BRANCH, 0);
    model.instructions[model.count - 1] = (struct sample_instruction)DO(END);

    struct fixture fixture = begin(level, model.instructions, model.count);
    uint32_t positions[WAVES] = {0}, steps = seed % 8 < 2 ? 60000 : 200;
    for (uint32_t slot = 0; slot < WAVES; slot++)
        start(&fixture, slot);
    for (uint32_t step = 0, running = WAVES; running > 0; step++) {
        uint32_t slot = random_below(&model.random, WAVES);
        if (positions[slot] == model.count)
            continue;
        tokens_wait(&fixture.tokens, 4 * (uint64_t)(1 + random_below(&model.random, 4)));
        positions[slot] = take_random_step(&model, &fixture, slot, positions[slot], step > steps);
        running -= positions[slot] == model.count;
    }

    const struct hotspot_shader *shader = collect(&fixture);
    assert_non_null(shader);
    assert_int_equal(shader->instruction_count, model.count);
    for (uint32_t i = 0; i < model.count; i++)
        assert_int_equal(shader->instructions[i].figures.hits, model.hits[i]);
    finish(&fixture, (struct hotspot_waves){.matched = WAVES});
}

static void interleaved_waves_of_random_programs_give_their_hits(void **state)
{
    (void)state;
    for (enum gfx_level level = GFX9; level <= GFX12; level++)
        for (uint64_t seed = 0; seed < 24; seed++)
            check_random_run(level, seed + 24 * (uint64_t)level);
}

static void a_wave64_takes_twice_the_cycles_and_ready_comes_late_on_gfx10(void **state)
{
    (void)state;
    const uint64_t valu = 0x3, doubled_valu = 0x43, ready = 0x114,
                   doubled_transcendental = 0x82 | 11 << 13;
    struct fixture fixture = begin(GFX10_3, PROGRAM(DO(VALU), DO(VALU), DO(VALU), DO(END)));
    start(&fixture, 0);
    tokens_wait(&fixture.tokens, 12);
    tokens_put(&fixture.tokens, doubled_valu, 12);
    tokens_wait(&fixture.tokens, 8);
    tokens_put(&fixture.tokens, ready, 24);
    tokens_wait(&fixture.tokens, 4);
    tokens_put(&fixture.tokens, doubled_transcendental, 20);
    tokens_wait(&fixture.tokens, 16);
    tokens_put(&fixture.tokens, valu, 12);
    tokens_put(&fixture.tokens, ready, 24);
    tokens_wait(&fixture.tokens, 100);
    run(&fixture, OP_END);

    const struct hotspot_shader *shader = collect(&fixture);
    assert_figures(shader, 0, 2, 0, 12);
    assert_figures(shader, 1, 5 + 8, 5, 5);
    assert_figures(shader, 2, 2, 1, 7);
    assert_figures(shader, 3, 99, 0, 0);
    finish(&fixture, (struct hotspot_waves){.matched = 1});
}

static void a_wave_that_misfits_at_its_end_leaves_no_figures(void **state)
{
    (void)state;
    struct fixture fixture = begin(GFX11, PROGRAM(DO(LOAD), DO(VALU), DO(END)));
    for (int extra = -1; extra <= 1; extra++) {
        start(&fixture, 0);
        tokens_wait(&fixture.tokens, 40);
        run(&fixture, OP_LOAD);
        for (int i = 0; i <= extra; i++)
            run(&fixture, OP_VALU);
        run(&fixture, OP_END);
    }
    const struct hotspot_shader *shader = collect(&fixture);
    assert_int_equal(shader->waves, 1);
    assert_int_equal(shader->instructions[0].figures.hits, 1);
    assert_figures(shader, 0, 1, 0, 40);
    finish(&fixture, (struct hotspot_waves){.matched = 1, .unmatched = 2});
}

/* Of three long waves that run together, the middle one goes wrong at its very end. */
static void a_long_wave_that_misfits_late_leaves_no_figures(void **state)
{
    (void)state;
    const uint32_t iterations = 9000;
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        struct fixture fixture = begin(level, PROGRAM(DO(VALU), DO_WITH(BRANCH, 0), DO(END)));
        for (uint32_t slot = 0; slot < 3; slot++)
            start(&fixture, slot);
        for (uint32_t i = 1; i <= iterations; i++) {
            for (uint32_t slot = 0; slot < 3; slot++) {
                sample_run(&fixture.tokens, slot, OP_VALU, false);
                sample_run(&fixture.tokens, slot, OP_BRANCH, i < iterations);
            }
        }
        sample_run(&fixture.tokens, 1, OP_LOAD, false);
        for (uint32_t slot = 0; slot < 3; slot++)
            sample_run(&fixture.tokens, slot, OP_END, false);

        const struct hotspot_shader *shader = collect(&fixture);
        assert_int_equal(shader->waves, 2);
        assert_int_equal(shader->instructions[0].figures.hits, 2 * iterations);
        assert_int_equal(shader->instructions[1].figures.hits, 2 * iterations);
        assert_int_equal(shader->instructions[0].figures.latency,
                         2 * iterations * (level == GFX9 ? 4 : 1));
        assert_int_equal(fixture.hotspots->stages[HARDWARE_STAGE_CS].waves, 2);
        finish(&fixture, (struct hotspot_waves){.matched = 2, .unmatched = 1});
    }
}

static void lost_packets_cut_off_only_the_waves_that_were_running(void **state)
{
    (void)state;
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        struct fixture fixture = begin(level, PROGRAM(DO(SALU), DO(VALU), DO(VALU), DO(END)));
        for (int wave = 0; wave < 3; wave++) {
            start(&fixture, 0);
            run(&fixture, OP_SALU);
            if (wave == 1)
                tokens_loss(&fixture.tokens);
            else
                run(&fixture, OP_VALU);
            run(&fixture, OP_VALU);
            run(&fixture, OP_END);
        }
        const struct hotspot_shader *shader = collect(&fixture);
        for (size_t i = 0; i < 4; i++)
            assert_int_equal(shader->instructions[i].figures.hits, i == 0 ? 3 : 2);
        finish(&fixture, (struct hotspot_waves){.matched = 2, .cut_off = 1});
    }
}

static void a_target_may_come_after_the_end_and_a_trap_s_tokens_are_dropped(void **state)
{
    (void)state;
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        struct fixture fixture =
            begin(level, PROGRAM(DO(SALU), DO(SET_PC), DO(LDS), DO(VALU), DO(END)));
        start(&fixture, 0);
        run(&fixture, OP_SALU);
        tokens_issue(&fixture.tokens, 0);
        tokens_instruction(&fixture.tokens, 0, SQTT_CATEGORY_TRAP);
        run(&fixture, OP_LOAD);
        tokens_trap_return(&fixture.tokens, 0);
        sample_jump_target(&fixture.tokens, 0, ADDRESS + 4);
        run(&fixture, OP_SET_PC);
        run(&fixture, OP_VALU);
        run(&fixture, OP_END);
        sample_jump_target(&fixture.tokens, 0, ADDRESS + fixture.program.offsets[3]);

        const struct hotspot_shader *shader = collect(&fixture);
        for (size_t i = 0; i < 5; i++)
            assert_int_equal(shader->instructions[i].figures.hits, i != 2);
        finish(&fixture, (struct hotspot_waves){.matched = 1});
    }
}

static void a_wait_is_tied_to_the_loads_of_the_iteration_before(void **state)
{
    (void)state;
    const struct sample_instruction program[] = {
        DO(LOAD), DO(LOAD),           DO_WITH(WAIT_FOR_LOADS, 1),
        DO(LOAD), DO_WITH(BRANCH, 2), DO_WITH(WAIT_FOR_LOADS, 0),
        DO(END),
    };
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        struct fixture fixture = begin(level, program, ARRAY_LENGTH(program));
        start(&fixture, 0);
        for (uint32_t i = 0, iterations = 0; i < ARRAY_LENGTH(program); i++) {
            bool loops = i == 4 && ++iterations < 10;
            tokens_wait(&fixture.tokens, i == 2 ? 400 : 4);
            sample_run(&fixture.tokens, 0, program[i].operation, loops);
            i = loops ? 1 : i;
        }
        const struct hotspot_shader *shader = collect(&fixture);
        const struct hotspot_line *lines = shader->lines;
        assert_int_equal(lines[2].awaited_count, 3);
        assert_memory_equal(lines[2].awaited, ((uint32_t[]){3, 1, 0}), 3 * sizeof(uint32_t));
        assert_int_equal(lines[5].awaited_count, 1);
        assert_int_equal(lines[5].awaited[0], 3);
        assert_int_equal(lines[2].loop_end, 5);
        for (size_t i = 0; i < ARRAY_LENGTH(program); i++)
            assert_int_equal(lines[i].loop_depth, i >= 2 && i <= 4);
        assert_int_equal(shader->main_cause, CAUSE_MEMORY);
        assert_int_equal(shader->main_instruction, 3);
        finish(&fixture, (struct hotspot_waves){.matched = 1});
    }
}

static void a_wait_for_exports_is_tied_to_an_access_to_gds(void **state)
{
    (void)state;
    const uint32_t gds_bit = 1u << 17, s_waitcnt_expcnt_0 = 0xBF8CFF0F;
    struct fixture fixture = begin(GFX10_3, PROGRAM(DO(LDS), DO(LDS), DO(NOP), DO(END)));
    fixture.program.code[0] |= gds_bit;
    fixture.program.code[4] = s_waitcnt_expcnt_0;
    start(&fixture, 0);
    run(&fixture, OP_LDS);
    run(&fixture, OP_LDS);
    run(&fixture, OP_NOP);
    run(&fixture, OP_END);
    const struct hotspot_line *wait = &collect(&fixture)->lines[2];
    assert_int_equal(wait->awaited_count, 1);
    assert_int_equal(wait->awaited[0], 0);
    finish(&fixture, (struct hotspot_waves){.matched = 1});
}

static void the_occupancy_is_that_of_the_shader_s_simd(void **state)
{
    (void)state;
    struct fixture fixture = begin(GFX12, PROGRAM(DO(VALU), DO(END)));
    for (uint32_t slot = 0; slot < 2; slot++) {
        start(&fixture, slot);
        tokens_wave_start(&fixture.tokens, TOKENS_TRACED_UNIT + 1, slot);
        sample_run(&fixture.tokens, slot, OP_VALU, false);
        tokens_wait(&fixture.tokens, 100);
    }
    sample_run(&fixture.tokens, 0, OP_END, false);
    sample_run(&fixture.tokens, 1, OP_END, false);
    const struct hotspot_shader *shader = collect(&fixture);
    assert_int_equal(shader->wave_cycles, 200 + 100);
    assert_int_equal(shader->resident_wave_cycles, (100 + 2 * 100) + 2 * 100);
    assert_int_equal(fixture.hotspots->stages[HARDWARE_STAGE_CS].wave_cycles, 300);
    finish(&fixture, (struct hotspot_waves){.matched = 2});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interleaved_waves_of_random_programs_give_their_hits),
        cmocka_unit_test(a_wave64_takes_twice_the_cycles_and_ready_comes_late_on_gfx10),
        cmocka_unit_test(a_wave_that_misfits_at_its_end_leaves_no_figures),
        cmocka_unit_test(a_long_wave_that_misfits_late_leaves_no_figures),
        cmocka_unit_test(lost_packets_cut_off_only_the_waves_that_were_running),
        cmocka_unit_test(a_target_may_come_after_the_end_and_a_trap_s_tokens_are_dropped),
        cmocka_unit_test(a_wait_is_tied_to_the_loads_of_the_iteration_before),
        cmocka_unit_test(a_wait_for_exports_is_tied_to_an_access_to_gds),
        cmocka_unit_test(the_occupancy_is_that_of_the_shader_s_simd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
