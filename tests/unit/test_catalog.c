/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "rgp/catalog.h"

#define START_TIME 100
#define SHADERS 40
#define PIPELINES 12

static const uint8_t code[1024];

static struct rgp_sighting sighting(enum hardware_stage stage, uint64_t address, size_t size)
{
    return (struct rgp_sighting){
        .shader = {stage, .hash = address + size, .offset = address, .code = code, .size = size},
        .cpu_time = START_TIME + size,
    };
}

static void add(struct rgp_catalog *catalog, uint64_t pipeline, struct rgp_sighting seen)
{
    assert_true(rgp_catalog_add(catalog, pipeline, &seen));
}

static bool is_correlated(const struct rgp_code *built, uint64_t pipeline, struct rgp_hash object)
{
    size_t matches = 0;
    for (size_t i = 0; i < built->correlation_count; i++)
        matches += built->correlations[i].api_hash == pipeline &&
                   built->correlations[i].code_object.low == object.low;
    assert_true(matches <= 1);
    return matches;
}

static void each_shader_is_stored_once_for_exactly_its_pipelines(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        struct rgp_sighting shaders[SHADERS];
        uint32_t users[SHADERS] = {0};
        struct rgp_catalog *catalog = rgp_catalog_create(START_TIME);
        uint64_t address = UINT64_C(0x800000000000);
        for (size_t i = 0; i < SHADERS; i++) {
            enum hardware_stage stage = random_below(&seed, HARDWARE_STAGE_COUNT);
            shaders[i] = sighting(stage, address, 4 + (size_t)4 * random_below(&seed, 256));
            uint64_t gap = random_below(&seed, 4) ? 0 : random_below(&seed, 1u << 26);
            address = align_up(address + shaders[i].shader.size + gap, 256);
        }
        for (uint32_t count = random_below(&seed, 30); count-- > 0;) {
            uint32_t pipeline = random_below(&seed, PIPELINES),
                     first = random_below(&seed, SHADERS);
            for (uint32_t i = first; i < SHADERS && random_below(&seed, 4); i++) {
                add(catalog, pipeline, shaders[i]);
                users[i] |= 1u << pipeline;
            }
        }

        struct rgp_code built;
        assert_true(rgp_catalog_build(catalog, &built));
        size_t next = 0;
        for (size_t i = 0; i < built.object_count; i++) {
            const struct rgp_code_object *object = &built.objects[i];
            uint32_t stages = 0;
            assert_int_equal(built.loads[i].code_object.low, object->hash.low);
            assert_int_equal(built.loads[i].cpu_time, START_TIME);
            for (const struct rgp_shader *shader = object->shaders;
                 shader < object->shaders + object->shader_count; shader++, next++) {
                while (next < SHADERS && !users[next])
                    next++;
                assert_true(next < SHADERS);
                assert_int_equal(built.loads[i].address + shader->offset,
                                 shaders[next].shader.offset);
                assert_true(shader->offset <= (uint64_t)(shader - object->shaders) * (4096 + 1024));
                assert_false(stages & 1u << shader->stage);
                stages |= 1u << shader->stage;
                for (uint32_t pipeline = 0; pipeline < PIPELINES; pipeline++)
                    assert_int_equal(is_correlated(&built, pipeline, object->hash),
                                     users[next] >> pipeline & 1);
            }
        }
        while (next < SHADERS)
            assert_int_equal(users[next++], 0);
        rgp_catalog_destroy(catalog);
    }
}

static void a_pipeline_whose_shaders_are_neighbours_is_one_object(void **state)
{
    (void)state;
    struct rgp_catalog *catalog = rgp_catalog_create(START_TIME);
    add(catalog, 7, sighting(HARDWARE_STAGE_GS, UINT64_C(0xffff800000000400), 100));
    add(catalog, 7, sighting(HARDWARE_STAGE_PS, UINT64_C(0xffff800000000100), 200));
    struct rgp_code built;
    assert_true(rgp_catalog_build(catalog, &built));
    assert_int_equal(built.object_count, 1);
    assert_int_equal(built.loads[0].address, UINT64_C(0x800000000100));
    assert_int_equal(built.objects[0].shaders[1].offset, 0x300);
    rgp_catalog_destroy(catalog);
}

static void code_in_reused_memory_is_loaded_when_it_is_first_seen(void **state)
{
    (void)state;
    struct rgp_catalog *catalog = rgp_catalog_create(START_TIME);
    add(catalog, 1, sighting(HARDWARE_STAGE_GS, 0x1000, 1000));
    add(catalog, 1, sighting(HARDWARE_STAGE_PS, 0x1100, 4));
    add(catalog, 2, sighting(HARDWARE_STAGE_CS, 0x1300, 8));
    add(catalog, 3, sighting(HARDWARE_STAGE_CS, 0x1400, 12));
    struct rgp_code built;
    assert_true(rgp_catalog_build(catalog, &built));
    const uint64_t times[] = {START_TIME + 1000, START_TIME + 4, START_TIME + 8, START_TIME};
    assert_int_equal(built.load_count, ARRAY_LENGTH(times));
    for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
        assert_int_equal(built.loads[i].cpu_time, times[i]);
    rgp_catalog_destroy(catalog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shader_is_stored_once_for_exactly_its_pipelines),
        cmocka_unit_test(a_pipeline_whose_shaders_are_neighbours_is_one_object),
        cmocka_unit_test(code_in_reused_memory_is_loaded_when_it_is_first_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
