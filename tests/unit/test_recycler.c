/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"
#include "util/recycler.h"

#define SLOTS 64
#define THREADS 3

struct exchange {
    struct recycler recycler;
    _Atomic(size_t *) slots[SLOTS];
    atomic_uint next_seed, faults;
};

/* Sizes on both sides of each class's, and beyond the last. */
static size_t random_size(uint64_t *random)
{
    size_t edge = (RECYCLER_SMALLEST_BYTES / 2) << random_below(random, RECYCLER_CLASSES + 3);
    return edge - 16 + random_below(random, 33);
}

/* Each word of a block holds its size. */
static void fill(size_t *block, size_t size)
{
    for (size_t i = 0; i < size / sizeof(*block); i++)
        block[i] = size;
}

static bool is_whole(const size_t *block)
{
    return block[0] > 0 &&
           memcmp(block, block + 1, (block[0] / sizeof(*block) - 1) * sizeof(*block)) == 0;
}

static void *exchange_blocks(void *data)
{
    struct exchange *exchange = data;
    uint64_t random = exchange->next_seed++;
    for (int i = 0; i < 5000; i++) {
        size_t wanted = random_size(&random), size = wanted;
        size_t *block = recycler_alloc(&exchange->recycler, &size);
        if (!block)
            abort();
        exchange->faults += size < wanted;
        fill(block, size);
        size_t *other = atomic_exchange(&exchange->slots[random_below(&random, SLOTS)], block);
        exchange->faults += other && !is_whole(other);
        if (other)
            recycler_free(&exchange->recycler, other, other[0]);
    }
    return NULL;
}

static void blocks_that_threads_exchange_have_room_and_one_owner(void **state)
{
    (void)state;
    static struct exchange exchange;
    recycler_init(&exchange.recycler);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, exchange_blocks, &exchange), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(exchange.faults, 0);
    for (size_t i = 0; i < SLOTS; i++)
        free(exchange.slots[i]);
    recycler_empty(&exchange.recycler);
}

static void it_keeps_blocks_up_to_its_limit(void **state)
{
    (void)state;
    enum {
        BYTES = 4096,
        KEPT = RECYCLER_MAX_SPARE_BYTES / BYTES
    };
    struct recycler recycler;
    recycler_init(&recycler);
    void *blocks[2 * KEPT];
    for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++)
        blocks[i] = recycler_alloc(&recycler, &(size_t){BYTES});
    for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++)
        recycler_free(&recycler, blocks[i], BYTES);
    assert_int_equal(recycler.spare_bytes, RECYCLER_MAX_SPARE_BYTES);

    for (size_t i = KEPT; i-- > KEPT / 2;) {
        void *block = recycler_alloc(&recycler, &(size_t){BYTES - 100});
        assert_ptr_equal(block, blocks[i]);
        free(block);
    }
    assert_int_equal(recycler.spare_bytes, RECYCLER_MAX_SPARE_BYTES / 2);
    recycler_empty(&recycler);
    assert_int_equal(recycler.spare_bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_that_threads_exchange_have_room_and_one_owner),
        cmocka_unit_test(it_keeps_blocks_up_to_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
