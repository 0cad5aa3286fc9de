/* SPDX-License-Identifier: MIT */
/* The collector over one mapping of GPU memory, for the cases that a driver does not give on
 * demand. */
#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "sqtt/shader_collector.h"

#define WINDOW 0xffff8000u
#define S_CODE_END 0xbf9f0000u
#define S_ENDPGM 0xbf810000u
#define S_SETPC_S0 0xbe802000u

static uint32_t memory[4096];
static size_t reads;

size_t winsys_watch_read(struct winsys_watch *watch, uint64_t address, void *to, size_t size)
{
    (void)watch;
    uint64_t offset = address - ((uint64_t)WINDOW << 32);
    if (offset >= sizeof(memory))
        return 0;
    if (size > sizeof(memory) - offset)
        size = (size_t)(sizeof(memory) - offset);
    memcpy(to, (const char *)memory + offset, size);
    reads++;
    return size;
}

uint32_t winsys_device_shader_window(const struct winsys_device *device)
{
    (void)device;
    return WINDOW;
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
static struct capture capture;
static struct rgp_code code;

static int set_up(void **state)
{
    (void)state;
    memset(memory, 0, sizeof(memory));
    capture.notes.text[0] = '\0';
    reads = 0;
    collector = shader_collector_create(&sqtt);
    shader_collector_next_job(collector);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    shader_collector_destroy(collector);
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

static void an_address_is_read_again_in_each_job_unless_its_pipeline_is_known(void **state)
{
    (void)state;
    static struct pipeline pipeline = {.references = 1, .unique_hash = 7};
    put_shader(0, 1, S_ENDPGM);
    put_shader(0x100, 1, S_ENDPGM);
    uint64_t first = draw(0, 0, NULL);
    assert_int_equal(draw(0, 0, NULL), first);
    assert_int_equal(draw(0x100, 0, &pipeline), 7);
    assert_int_equal(reads, 2);

    put_shader(0, 2, S_ENDPGM);
    shader_collector_next_job(collector);
    assert_int_not_equal(draw(0, 0, NULL), first);
    draw(0x100, 0, &pipeline);
    assert_int_equal(reads, 3);
    shader_collector_finish(collector, &capture, &code);
    assert_string_equal(capture.notes.text, "3 shaders");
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
        TEST(an_address_is_read_again_in_each_job_unless_its_pipeline_is_known),
        TEST(a_target_counts_only_for_code_that_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
