/* SPDX-License-Identifier: MIT */
/* The collector over one mapping of GPU memory, for the cases that a driver does not give on
 * demand. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "guardian/guardian.h"
#include "sqtt/state.h"
#include "tracer/shader_journal.h"

#define WINDOW 0xffff8000u
#define S_CODE_END 0xbf9f0000u
#define S_ENDPGM 0xbf810000u
#define S_SETPC_S0 0xbe802000u

static uint32_t memory[4096];
static atomic_size_t reads, own_reads; /* The second counts those on the test's thread. */
static pthread_t own_thread;

size_t winsys_watch_read(struct winsys_watch *watch, uint64_t address, void *to, size_t size)
{
    (void)watch;
    uint64_t offset = address - ((uint64_t)WINDOW << 32);
    if (offset >= sizeof(memory))
        return 0;
    if (size > sizeof(memory) - offset)
        size = (size_t)(sizeof(memory) - offset);
    memcpy(to, (const char *)memory + offset, size);
    own_reads += pthread_equal(pthread_self(), own_thread) != 0;
    reads++;
    return size;
}

bool winsys_watch_find(struct winsys_watch *watch, uint64_t address, struct winsys_mapping *mapping)
{
    (void)watch;
    *mapping = (struct winsys_mapping){
        .address = (uint64_t)WINDOW << 32 & PM4_ADDRESS_MASK,
        .size = sizeof(memory),
    };
    return winsys_mapping_holds(mapping, address);
}

size_t winsys_mapping_read(const struct winsys_mapping *mapping, int fd, uint64_t address, void *to,
                           size_t size)
{
    (void)mapping;
    return fd < 0 ? 0 : winsys_watch_read(NULL, address, to, size);
}

uint32_t winsys_device_shader_window(const struct winsys_device *device)
{
    (void)device;
    return WINDOW;
}

void guardian_add_context(struct guardian *guardian, struct context_writer *records)
{
    (void)guardian;
    (void)records;
    fail_msg("these collectors have no guardian");
}

void capture_note(struct capture *capture, const char *format, ...)
{
    size_t used = strlen(capture->notes.text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(capture->notes.text + used, sizeof(capture->notes.text) - used, format, arguments);
    va_end(arguments);
}

static struct sqtt_device sqtt = {.chip.level = GFX10_3};
static struct shader_collector *collector;
static struct capture capture = {.pipelines.context = &capture.context};
static struct rgp_code code;

static int set_up(void **state)
{
    (void)state;
    memset(memory, 0, sizeof(memory));
    capture.notes.text[0] = '\0';
    reads = own_reads = 0;
    own_thread = pthread_self();
    shader_collectors_init(&sqtt.collectors);
    collector = shader_collector_create(&sqtt);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    shader_collector_destroy(collector);
    shader_collectors_finish(&sqtt.collectors);
    return 0;
}

static void put_shader(uint32_t address, uint32_t dwords, uint32_t instruction)
{
    for (uint32_t i = 0; i < dwords + 5; i++)
        memory[address / 4 + i] = i < dwords ? instruction : S_CODE_END;
}

static uint64_t draw(uint32_t address, uint32_t jump_target, struct pipeline *pipeline)
{
    struct shader_set set = {0};
    set.stages[HARDWARE_STAGE_PS] = (struct shader_registers){
        .program = address >> 8, .wave_size = 64, .jump_target = jump_target};
    return shader_collector_add(collector, &set, pipeline);
}

static void a_shader_of_any_length_ends_at_five_markers_not_at_four(void **state)
{
    for (uint32_t dwords = 6; dwords <= ARRAY_LENGTH(memory) - 5;
         dwords += dwords < 300 ? 1 : 223) {
        put_shader(0, dwords, S_ENDPGM);
        memory[1] = memory[2] = memory[3] = memory[4] = S_CODE_END;
        draw(0, 0, NULL);
        shader_collector_finish(collector, &capture, &code);
        assert_int_equal(code.objects[0].shaders[0].size, dwords * 4);
        assert_memory_equal(code.objects[0].shaders[0].code, memory, (size_t)dwords * 4);
        tear_down(state);
        set_up(state);
    }
}

static void code_that_cannot_be_read_or_has_no_end_is_reported(void **state)
{
    (void)state;
    assert_int_equal(draw(0x100, 0, NULL), 0);
    assert_int_equal(draw(0x100000, 0, NULL), 0);
    shader_collector_finish(collector, &capture, &code);
    assert_int_equal(code.object_count, 0);
    assert_non_null(strstr(capture.notes.text, "could not be read"));
}

static struct pipeline pipelines[] = {
    {.references = 1, .unique_hash = 7},
    {.references = 1, .unique_hash = 8},
};

static void a_pipelines_shader_is_read_once_and_not_by_the_submission(void **state)
{
    (void)state;
    put_shader(0x100, 1, S_ENDPGM);
    for (size_t job = 0; job < 4; job++) {
        assert_int_equal(draw(0x100, 0, &pipelines[job % 2]), 7 + job % 2);
        shader_collector_job_sent(collector);
    }
    while (!reads)
        usleep(100);
    assert_int_equal(own_reads, 0);
    shader_collector_finish(collector, &capture, &code);
    assert_int_equal(reads, 1);
    assert_int_equal(code.correlation_count, 2);
}

static void a_pipeline_that_is_destroyed_before_the_thread_ran_keeps_its_code(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 2; i++) {
        put_shader(0, 1 + i, S_ENDPGM);
        draw(0, 0, &pipelines[i]);
        shader_collectors_before_free(&sqtt.collectors);
        memset(memory, 0, sizeof(memory));
    }
    shader_collector_finish(collector, &capture, &code);
    assert_string_equal(capture.notes.text, "2 shaders");
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(code.objects[i].shaders[0].size, 4 * (code.correlations[i].api_hash - 6));
}

static void an_address_without_a_pipeline_is_read_again_only_after_a_destruction(void **state)
{
    (void)state;
    put_shader(0, 1, S_ENDPGM);
    uint64_t first = draw(0, 0, NULL);
    shader_collector_job_sent(collector);
    assert_int_equal(draw(0, 0, NULL), first);
    assert_int_equal(reads, 1);

    shader_collectors_before_free(&sqtt.collectors);
    put_shader(0, 2, S_ENDPGM);
    assert_int_not_equal(draw(0, 0, NULL), first);
    shader_collector_finish(collector, &capture, &code);
    assert_string_equal(capture.notes.text, "2 shaders");
}

#define JOURNAL_BYTES 4096u

/* One pipeline is destroyed. Another takes its place, and the program dies before it is read. */
static void *journal_of_a_program_that_dies(size_t bytes)
{
    void *journal = calloc(1, bytes);
    shader_collector_share(collector, NULL, journal, bytes);
    put_shader(0, 1, S_ENDPGM);
    draw(0, 0, &pipelines[0]);
    shader_collectors_before_free(&sqtt.collectors);
    put_shader(0, 2, S_ENDPGM);
    object_name_set(&pipelines[1].name, "sky");
    draw(0, 0, &pipelines[1]);
    object_name_set(&pipelines[1].name, NULL);

    void *at_death = memcpy(malloc(bytes), journal, bytes);
    shader_collector_finish(collector, &capture, &code);
    free(journal);
    return at_death;
}

static void the_journal_gives_a_dead_programs_shaders(void **state)
{
    (void)state;
    void *journal = journal_of_a_program_that_dies(JOURNAL_BYTES);
    struct shader_results results;
    struct shader_recovery *recovery =
        shader_journal_recover(journal, JOURNAL_BYTES, &sqtt.chip, 3, &results);
    assert_int_equal(results.shader_count, 2);
    assert_false(results.unreadable || results.out_of_memory);
    assert_memory_equal(results.code.loads, code.loads, 2 * sizeof(*code.loads));
    for (size_t i = 0; i < 2; i++) {
        const struct rgp_correlation *correlation = &results.code.correlations[i];
        assert_string_equal(correlation->name, correlation->api_hash == 8 ? "sky" : "");
    }
    shader_recovery_destroy(recovery);

    recovery = shader_journal_recover(journal, JOURNAL_BYTES, &sqtt.chip, -1, &results);
    assert_int_equal(results.shader_count, 1);
    assert_true(results.unreadable);
    shader_recovery_destroy(recovery);
    free(journal);
}

static void a_full_or_damaged_journal_gives_what_is_sure(void **state)
{
    (void)state;
    const size_t bytes = 400;
    unsigned char *journal = journal_of_a_program_that_dies(bytes);
    struct shader_results results;
    shader_recovery_destroy(shader_journal_recover(journal, bytes, &sqtt.chip, 3, &results));
    assert_int_equal(results.shader_count, 1);
    assert_true(results.out_of_memory);

    for (size_t i = 0; i < bytes; i++) {
        journal[i] ^= 0xff;
        shader_recovery_destroy(shader_journal_recover(journal, bytes, &sqtt.chip, 3, &results));
        assert_in_range(results.shader_count, 0, HARDWARE_STAGE_COUNT);
        journal[i] ^= 0xff;
    }
    free(journal);
}

static void a_target_counts_only_for_code_that_jumps(void **state)
{
    (void)state;
    for (uint32_t address = 0x100; address <= 0x400; address += 0x100)
        put_shader(address, address >> 8, address == 0x100 ? S_SETPC_S0 : S_ENDPGM);
    draw(0x200, 0x400, NULL);
    assert_int_equal(draw(0x100, 0x300, NULL), draw(0x100, 0, NULL));
    shader_collector_finish(collector, &capture, &code);
    assert_string_equal(capture.notes.text, "3 shaders");
    assert_int_equal(code.loads[2].address, UINT64_C(0x800000000300));
    assert_string_equal(code.correlations[2].name, "pixel epilog");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_shader_of_any_length_ends_at_five_markers_not_at_four),
        TEST(code_that_cannot_be_read_or_has_no_end_is_reported),
        TEST(a_pipelines_shader_is_read_once_and_not_by_the_submission),
        TEST(a_pipeline_that_is_destroyed_before_the_thread_ran_keeps_its_code),
        TEST(an_address_without_a_pipeline_is_read_again_only_after_a_destruction),
        TEST(the_journal_gives_a_dead_programs_shaders),
        TEST(a_full_or_damaged_journal_gives_what_is_sure),
        TEST(a_target_counts_only_for_code_that_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
