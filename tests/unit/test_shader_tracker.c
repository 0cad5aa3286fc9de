/* SPDX-License-Identifier: MIT */
/* Where ray traversal's address is looked for, in releases that the tests have no driver of too. */
#include "unit.h"

#include "../../src/rewrite/shader_tracker.h"

#define WINDOW 0xffff8000u
#define TRAVERSAL 0x4200u
#define TABLE 0x9900u /* Aligned like code, so it could be taken for that. */
#define COMPUTE_PGM_LO 0x20cu
#define COMPUTE_PGM_RSRC2 0x213u
#define COMPUTE_USER_DATA_0 0x240u

static const uint32_t mesa_25[] = {TABLE, WINDOW, TRAVERSAL | 1, WINDOW, TABLE + 96, WINDOW, 0};
static const uint32_t mesa_26_1[] = {TABLE, TRAVERSAL, TABLE, WINDOW, TABLE + 96, WINDOW, 0};
static const uint32_t mesa_26_3[] = {TRAVERSAL, TABLE, WINDOW, TABLE + 96, WINDOW, 0, 1};

static uint32_t target(const uint32_t arguments[7], uint32_t major, uint32_t minor, uint32_t patch)
{
    static struct shader_tracker tracker;
    const struct stream_source source = {
        .level = GFX11,
        .shader_window = WINDOW,
        .ray_arguments = ray_arguments_of_radv(major, minor, patch),
    };
    shader_tracker_init(&tracker, &source);
    shader_tracker_write(&tracker, TRACKER_SH, COMPUTE_PGM_LO, 1);
    shader_tracker_write(&tracker, TRACKER_SH, COMPUTE_PGM_RSRC2, 7 << 1);
    for (uint32_t i = 0; i < 7; i++)
        shader_tracker_write(&tracker, TRACKER_SH, COMPUTE_USER_DATA_0 + i, arguments[i]);
    struct shader_set set;
    shader_tracker_dispatch(&tracker, 0, &set);
    return set.stages[HARDWARE_STAGE_CS].jump_target;
}

static void each_known_release_gives_traversal(void **state)
{
    (void)state;
    assert_int_equal(target(mesa_25, 25, 0, 7), TRAVERSAL);
    assert_int_equal(target(mesa_26_1, 26, 1, 6), TRAVERSAL);
    assert_int_equal(target(mesa_26_1, 26, 2, 4), TRAVERSAL);
    assert_int_equal(target(mesa_26_3, 26, 3, 0), TRAVERSAL);
}

static void nothing_is_guessed(void **state)
{
    (void)state;
    assert_int_equal(target(mesa_26_3, 26, 2, 99), 0);
    assert_int_equal(target(mesa_26_3, 27, 0, 0), 0);
    /* A driver with a patch from another release. */
    assert_int_equal(target(mesa_26_1, 26, 3, 0), 0);
    assert_int_equal(target(mesa_26_3, 26, 1, 6), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_known_release_gives_traversal),
        cmocka_unit_test(nothing_is_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
