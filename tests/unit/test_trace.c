/* SPDX-License-Identifier: MIT */
/* What no chip of the virtual GPU shows: odd engine counts, far addresses and the limits. */
#include "unit.h"

#include <stdlib.h>

#include "sqtt/trace.h"
#include "util/macros.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define GRBM_GFX_INDEX_OFFSET 0x200

static struct chip make_chip(enum gfx_level level, uint32_t engine_count, uint32_t fused_off)
{
    struct chip chip = {.level = level, .engine_count = engine_count, .arrays_per_engine = 1};
    for (uint32_t engine = 0; engine < engine_count; engine++)
        chip.cu_mask[engine][0] = fused_off >> engine & 1 ? 0 : 0x3fc;
    return chip;
}

static struct trace_setup make_setup(const struct chip *chip, uint64_t engine_bytes)
{
    return (struct trace_setup){
        .chip = chip,
        .engine_bytes = engine_bytes,
        .data_address = UINT64_C(0xffff800100000000),
        .status_address = 0x1000,
    };
}

static uint32_t packet_length(uint32_t header)
{
    assert_int_equal(header >> 30, 3);
    return (header >> 16 & 0x3fff) + 2;
}

static uint32_t packet_opcode(uint32_t header)
{
    return header >> 8 & 0xff;
}

struct survey {
    uint32_t selected_engines, polls;
    bool ends_broadcasting;
};

static struct survey survey(void (*emit)(struct pm4_builder *, const struct trace_setup *),
                            const struct trace_setup *setup)
{
    uint32_t dwords[1024];
    struct pm4_builder builder = {dwords, 0, ARRAY_LENGTH(dwords)};
    emit(&builder, setup);
    assert_in_range(builder.count, 1, ARRAY_LENGTH(dwords));

    struct survey found = {0};
    size_t at = 0;
    for (; at < builder.count; at += packet_length(dwords[at])) {
        uint32_t opcode = packet_opcode(dwords[at]);
        found.polls += opcode == PM4_WAIT_REG_MEM;
        if (opcode == PM4_SET_UCONFIG_REG && dwords[at + 1] == GRBM_GFX_INDEX_OFFSET) {
            found.ends_broadcasting = dwords[at + 2] >> 31;
            if (!found.ends_broadcasting)
                found.selected_engines |= 1u << (dwords[at + 2] >> 16 & 0xff);
        }
    }
    assert_int_equal(at, builder.count);
    return found;
}

static void only_working_engines_are_touched(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        uint32_t count = 1 + random_below(&seed, CHIP_MAX_ENGINES), all = (1u << count) - 1;
        uint32_t working = 1 + random_below(&seed, all);
        struct chip chip = make_chip(random_below(&seed, GFX_LEVEL_COUNT), count, ~working);
        chip.finish_done_is_broken = chip.level == GFX10_3 && random_below(&seed, 2);
        struct trace_setup setup = make_setup(&chip, MIB);

        struct survey start = survey(trace_emit_start, &setup);
        struct survey stop = survey(trace_emit_stop, &setup);
        struct survey wary = survey(trace_emit_wary_stop, &setup);
        assert_int_equal(start.selected_engines, working);
        assert_int_equal(stop.selected_engines, working);
        assert_int_equal(wary.selected_engines, working);
        assert_true(start.ends_broadcasting && stop.ends_broadcasting && wary.ends_broadcasting);

        uint32_t polls_each = chip.level >= GFX10 && !chip.finish_done_is_broken ? 2 : 1;
        assert_int_equal(stop.polls, polls_each * (uint32_t)__builtin_popcount(working));
        assert_int_equal(wary.polls, (chip.level >= GFX11 ? 2 : 1) * __builtin_popcount(working));
    }
}

static void a_gibibyte_on_four_engines_does_not_wrap(void **state)
{
    (void)state;
    struct chip chip = make_chip(GFX10_3, 5, 1 << 1);
    struct trace_setup setup = make_setup(&chip, GIB);
    assert_int_equal(trace_engine_offset(&setup, 2), GIB);
    assert_int_equal(trace_engine_offset(&setup, 4), 3 * GIB);
    assert_int_equal(trace_data_bytes(&setup), 4 * GIB);
}

static void dropped_tokens_alone_are_no_overflow(void **state)
{
    (void)state;
    struct chip chip = make_chip(GFX10_3, 1, 0);
    struct trace_setup setup = make_setup(&chip, MIB);
    const uint32_t units = MIB / 32, other_buffer = 1u << 31;

    struct trace_status status = {(units - 2) | other_buffer, 0, 12345};
    struct trace_extent extent = trace_measure(&setup, 0, &status);
    assert_false(extent.overflowed);
    assert_int_equal(extent.bytes, MIB - 64);

    for (uint32_t pointer = units - 1; pointer < units + 2; pointer++) {
        extent = trace_measure(&setup, 0, &(struct trace_status){pointer});
        assert_true(extent.overflowed);
        assert_in_range(extent.bytes, MIB - 32, MIB);
    }
}

static void gfx9_counts_what_did_not_fit(void **state)
{
    (void)state;
    struct chip chip = make_chip(GFX9, 1, 0);
    struct trace_setup setup = make_setup(&chip, MIB);
    assert_false(trace_measure(&setup, 0, &(struct trace_status){100, 0, 100}).overflowed);

    struct trace_extent extent =
        trace_measure(&setup, 0, &(struct trace_status){MIB / 32, 0, 5 * GIB / 32});
    assert_true(extent.overflowed);
    assert_int_equal(extent.bytes, MIB);
    assert_int_equal(extent.needed_bytes, 5 * GIB);
}

static void an_absolute_pointer_may_cross_16_gib(void **state)
{
    (void)state;
    struct chip chip = make_chip(GFX11, 2, 0);
    struct trace_setup setup = make_setup(&chip, MIB);
    setup.data_address = 16 * GIB - MIB - 4096;
    assert_int_equal(trace_measure(&setup, 1, &(struct trace_status){2}).bytes, 4096 + 64);

    chip.level = GFX11_5;
    assert_int_equal(trace_measure(&setup, 1, &(struct trace_status){2}).bytes, 64);
}

static void a_write_error_is_reported(void **state)
{
    (void)state;
    struct chip chip = make_chip(GFX9, 1, 0);
    struct trace_setup setup = make_setup(&chip, MIB);
    /* Bit 24 belongs to FINISH_DONE on GFX9. */
    assert_false(trace_measure(&setup, 0, &(struct trace_status){1, 1 << 24, 1}).write_failed);
    assert_true(trace_measure(&setup, 0, &(struct trace_status){1, 1 << 28, 1}).write_failed);
    chip.level = GFX12;
    assert_true(trace_measure(&setup, 0, &(struct trace_status){1, 1 << 24, 1}).write_failed);
}

static void growth_advances_and_ends_below_2_gib(void **state)
{
    (void)state;
    struct chip chip = make_chip(GFX11, 6, 0);
    assert_int_equal(trace_grown_bytes(&chip, 32 * MIB, 32 * MIB - 32, 150), 48 * MIB);
    assert_int_equal(trace_grown_bytes(&chip, 32 * MIB, 100 * MIB, 150), 150 * MIB);
    assert_int_equal(trace_grown_bytes(&chip, 4096, 0, 100), 8192);

    for (uint32_t engines = 1; engines <= CHIP_MAX_ENGINES; engines++) {
        chip = make_chip(GFX11, engines, 0);
        uint64_t size = TRACE_PAGE_BYTES;
        for (uint64_t next; (next = trace_grown_bytes(&chip, size, 0, 101)) != size; size = next) {
            assert_true(next > size);
            assert_int_equal(next % TRACE_PAGE_BYTES, 0);
        }
        assert_in_range(size * engines, 2 * GIB - 64 * MIB, 2 * GIB - MIB);
        assert_int_equal(trace_grown_bytes(&chip, MIB, UINT64_C(1) << 37, UINT32_MAX), size);
    }
}

static void the_largest_copy_is_whole_and_fits_one_ib(void **state)
{
    (void)state;
    const uint64_t to = 8 * GIB, from = 3 * GIB, bytes = 2 * GIB - 32;
    uint32_t *dwords = calloc(PM4_IB_MAX_DWORDS, sizeof(*dwords));
    assert_non_null(dwords);

    for (enum gfx_level level = GFX8; level < GFX_LEVEL_COUNT; level++) {
        struct pm4_builder builder = {dwords, 0, PM4_IB_MAX_DWORDS};
        trace_emit_copy(&builder, level, to, from, bytes);
        assert_in_range(builder.count, 1, PM4_IB_MAX_DWORDS - PM4_IB_ALIGN_DWORDS);

        uint32_t size_bits = level >= GFX11 ? 15 : level >= GFX9 ? 26 : 21;
        uint64_t done = 0;
        for (const uint32_t *packet = dwords; packet < dwords + builder.count; packet += 7) {
            assert_int_equal(packet[2] | (uint64_t)packet[3] << 32, from + done);
            assert_int_equal(packet[4] | (uint64_t)packet[5] << 32, to + done);
            assert_int_equal(packet[6] >> size_bits, 0);
            done += packet[6];
            assert_int_equal(packet[1] >> 31, done == bytes);
        }
        assert_int_equal(done, bytes);
    }
    free(dwords);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_working_engines_are_touched),
        cmocka_unit_test(a_gibibyte_on_four_engines_does_not_wrap),
        cmocka_unit_test(dropped_tokens_alone_are_no_overflow),
        cmocka_unit_test(gfx9_counts_what_did_not_fit),
        cmocka_unit_test(an_absolute_pointer_may_cross_16_gib),
        cmocka_unit_test(a_write_error_is_reported),
        cmocka_unit_test(growth_advances_and_ends_below_2_gib),
        cmocka_unit_test(the_largest_copy_is_whole_and_fits_one_ib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
