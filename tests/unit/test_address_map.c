/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <string.h>

#include "winsys/address_map.h"
#include "winsys/uncached.h"

#define PAGES 256
#define PAGE UINT64_C(4096)
#define BASE UINT64_C(0x800000000000)

static void the_map_agrees_with_a_page_table(void **state)
{
    (void)state;
    struct address_map map = {0};
    uint32_t owners[PAGES] = {0};
    uint64_t seed = 7;

    for (uint32_t handle = 1; handle < 5000; handle++) {
        uint32_t first = random_below(&seed, PAGES - 16), count = 1 + random_below(&seed, 16);
        struct address_range range = {BASE + first * PAGE, count * PAGE, handle};

        address_map_remove(&map, range.address, range.size);
        for (uint32_t page = first; page < first + count; page++) {
            for (uint32_t other = 0, owner = owners[page]; owner && other < PAGES; other++)
                owners[other] = owners[other] == owner ? 0 : owners[other];
        }
        if (random_below(&seed, 3)) {
            address_map_insert(&map, &range);
            for (uint32_t page = first; page < first + count; page++)
                owners[page] = handle;
        }

        for (uint32_t page = 0; page < PAGES; page++) {
            uint64_t address = BASE + page * PAGE + (handle % 2 ? PAGE - 1 : 0);
            const struct address_range *found = address_map_find(&map, address);
            assert_int_equal(found ? found->handle : 0, owners[page]);
        }
    }
    address_map_finish(&map);
}

static void streaming_copies_any_size_from_any_alignment(void **state)
{
    (void)state;
    _Alignas(64) unsigned char from[512];
    uint64_t seed = 3;
    for (size_t i = 0; i < sizeof(from); i++)
        from[i] = (unsigned char)(1 + random_below(&seed, 255));

    for (size_t offset = 0; offset <= 64; offset++) {
        for (size_t size = 0; size < 300; size++) {
            unsigned char to[sizeof(from)] = {0};
            copy_from_uncached(to + 1, from + offset, size);
            assert_int_equal(memcmp(to + 1, from + offset, size), 0);
            assert_int_equal(to[0] | to[size + 1], 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_map_agrees_with_a_page_table),
        cmocka_unit_test(streaming_copies_any_size_from_any_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
