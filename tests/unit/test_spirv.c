/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <stdlib.h>

#include "pipelines/spirv.h"
#include "pipelines/spirv_name.h"
#include "util/macros.h"

#define OP(opcode, length) ((length) << 16 | (opcode))

/* clang-format off */
static const uint32_t two_kernels[] = {
    0x07230203, 0x10600, 0, 99, 0,
    OP(15, 4), 5, 1, 'a',        /* OpEntryPoint GLCompute %1 "a" */
    OP(15, 4), 5, 2, 'b',
    OP(16, 6), 1, 17, 8, 4, 2,   /* OpExecutionMode %1 LocalSize */
    OP(331, 6), 2, 38, 10, 11, 11, /* OpExecutionModeId %2 LocalSizeId */
    OP(71, 4), 10, 1, 7,         /* OpDecorate %10 SpecId 7 */
    OP(50, 4), 9, 10, 32,        /* %10 = OpSpecConstant 32 */
    OP(43, 4), 9, 11, 3,         /* %11 = OpConstant 3 */
};

static const uint32_t with_built_in[] = {
    0x07230203, 0x10000, 0, 99, 0,
    OP(15, 4), 5, 1, 'a',
    OP(16, 6), 1, 17, 1, 1, 1,
    OP(71, 4), 12, 11, 25,       /* OpDecorate %12 BuiltIn WorkgroupSize */
    OP(43, 4), 9, 11, 5,
    OP(51, 6), 8, 12, 11, 11, 11, /* %12 = OpSpecConstantComposite */
};

#define TEXT(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (uint32_t)(d) << 24)

static const uint32_t with_source[] = {
    0x07230203, 0x10000, 0, 99, 0,
    OP(15, 4), 4, 1, 'a',
    OP(7, 3), 2, 'x',                                   /* %2 = OpString "x" */
    OP(7, 4), 3, TEXT('c', ':', '\\', 'd'), TEXT('/', 'f', 'x', 0),
    OP(3, 4), 5, 600, 3,                                /* OpSource HLSL 600 %3 */
    OP(5, 3), 1, TEXT('P', 'S', 0, 0),                  /* OpName %1 "PS" */
};
#define SOURCE_FILE_WORD 19
/* clang-format on */

static void workgroup_sizes_come_from_modes_constants_and_the_built_in(void **state)
{
    (void)state;
    struct spirv_summary *summary = spirv_summarize(two_kernels, sizeof(two_kernels));
    const uint32_t data[] = {0, 100};
    const VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){7, 4, 4}, 8, data};
    assert_int_equal(spirv_workgroup_invocations(summary, "a", &constants), 64);
    assert_int_equal(spirv_workgroup_invocations(summary, "b", NULL), 32 * 9);
    assert_int_equal(spirv_workgroup_invocations(summary, "b", &constants), 100 * 9);
    assert_int_equal(spirv_workgroup_invocations(summary, "c", NULL), 0);
    free(summary);

    summary = spirv_summarize(with_built_in, sizeof(with_built_in));
    assert_int_equal(spirv_workgroup_invocations(summary, "a", NULL), 125);
    free(summary);
}

static void a_name_is_the_source_file_or_else_the_function(void **state)
{
    (void)state;
    uint32_t code[ARRAY_LENGTH(with_source)];
    memcpy(code, with_source, sizeof(code));
    assert_string_equal(spirv_name(code, sizeof(code)), "fx");
    code[SOURCE_FILE_WORD] = 50;
    assert_string_equal(spirv_name(code, sizeof(code)), "PS");
    code[ARRAY_LENGTH(code) - 1] = TEXT('o', 'p', 'e', 'n'); /* without its end */
    assert_null(spirv_name(code, sizeof(code)));
    assert_null(spirv_name(two_kernels, sizeof(two_kernels)));
}

/* Each copy is allocated at its exact size, so that AddressSanitizer sees a read past it. */
static void damaged_modules_are_read_within_bounds(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 20000; i++) {
        uint32_t words = 1 + random_below(&random, i % 2 ? ARRAY_LENGTH(two_kernels)
                                                         : ARRAY_LENGTH(with_source));
        uint32_t *code = malloc(words * sizeof(*code));
        memcpy(code, i % 2 ? two_kernels : with_source, words * sizeof(*code));
        code[random_below(&random, words)] ^= 1u << random_below(&random, 20);
        struct spirv_summary *summary = spirv_summarize(code, words * sizeof(*code));
        assert_in_range(summary->kernel_count, 0, 2);
        const char *name = spirv_name(code, words * sizeof(*code));
        assert_true(!name || name + strlen(name) < (const char *)(code + words));
        free(summary);
        free(code);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workgroup_sizes_come_from_modes_constants_and_the_built_in),
        cmocka_unit_test(a_name_is_the_source_file_or_else_the_function),
        cmocka_unit_test(damaged_modules_are_read_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
