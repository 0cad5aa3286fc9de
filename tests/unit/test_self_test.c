/* SPDX-License-Identifier: MIT */
/* What the virtual GPU cannot make go wrong in `doctor --self-test`. */
#include "doctor/capture_checks.h"
#include "unit.h"

static void a_shader_may_lack_only_its_padding(void **state)
{
    (void)state;
    const uint32_t s_nop = 0xbf800000, s_endpgm = 0xbf810000, s_code_end = 0xbf9f0000;
    const uint32_t code[] = {s_nop, s_nop, s_endpgm, s_code_end, s_code_end};
    const struct known_shader whole = {.code = code, .size = 12};
    const struct known_shader padded = {.code = code, .size = sizeof(code)};
    const struct known_shader cut_short = {.code = code, .size = 8};
    const struct known_shader other = {.code = code + 1, .size = 12};
    assert_true(is_same_shader(&whole, &whole));
    assert_true(is_same_shader(&whole, &padded));
    assert_false(is_same_shader(&cut_short, &whole));
    assert_false(is_same_shader(&cut_short, &padded));
    assert_false(is_same_shader(&padded, &whole));
    assert_false(is_same_shader(&other, &whole));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_shader_may_lack_only_its_padding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
