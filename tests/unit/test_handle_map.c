/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <unistd.h>

#include "util/handle_map.h"

#define KEYS 600

static char values[KEYS];

/* As allocators give them: aligned and close together. */
static uint64_t key_of(uint32_t index)
{
    return 0x7f0000001000 + (uint64_t)index * 64;
}

static void it_agrees_with_an_array(void **state)
{
    (void)state;
    struct handle_map map;
    assert_true(handle_map_init(&map, 2));
    bool present[KEYS] = {0};
    uint64_t random = 1;
    for (int i = 0; i < 200000; i++) {
        uint32_t index = random_below(&random, KEYS);
        void *expected = present[index] ? &values[index] : NULL;
        void *peeked = handle_map_peek(&map, key_of(index));
        assert_true(!peeked || peeked == expected);
        assert_ptr_equal(handle_map_get(&map, key_of(index)), expected);
        bool inserts = random_below(&random, 2);
        if (inserts)
            assert_int_equal(handle_map_insert(&map, key_of(index), &values[index]), !expected);
        else
            assert_ptr_equal(handle_map_remove(&map, key_of(index)), expected);
        present[index] = inserts;
    }
    assert_null(handle_map_get(&map, 0));
    assert_null(handle_map_remove(&map, 0));
    assert_false(handle_map_insert(&map, 0, values));
    handle_map_finish(&map, NULL);
}

static void a_null_handle_never_finds_a_removed_value(void **state)
{
    (void)state;
    struct handle_map map;
    assert_true(handle_map_init(&map, 8));
    for (uint32_t i = 0; i < KEYS; i++) {
        assert_true(handle_map_insert(&map, key_of(i), &values[i]));
        handle_map_remove(&map, key_of(i));
        assert_null(handle_map_peek(&map, 0));
    }
    handle_map_finish(&map, NULL);
}

struct user {
    struct handle_map *map;
    uint64_t random;
    unsigned mistakes;
};

static void *use_own_keys(void *argument)
{
    struct user *user = argument;
    for (int round = 0; round < 4000; round++) {
        uint64_t keys[16];
        for (int i = 0; i < 16; i++) {
            keys[i] = random_next(&user->random) | 1;
            handle_map_insert(user->map, keys[i], &keys[i]);
        }
        for (int i = 0; i < 16; i++) {
            for (int j = i; j < 16; j++)
                user->mistakes += handle_map_get(user->map, keys[j]) != &keys[j];
            handle_map_remove(user->map, keys[i]);
        }
    }
    return NULL;
}

static void readers_see_their_own_values_beside_writers(void **state)
{
    (void)state;
    struct handle_map map;
    assert_true(handle_map_init(&map, 2));
    struct user users[4];
    pthread_t threads[4];
    for (unsigned i = 0; i < 4; i++) {
        users[i] = (struct user){&map, i};
        assert_int_equal(pthread_create(&threads[i], NULL, use_own_keys, &users[i]), 0);
    }
    for (unsigned i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(users[i].mistakes, 0);
    }
    handle_map_finish(&map, NULL);
}

static void *get_first_key(void *map)
{
    return handle_map_get(map, key_of(0));
}

/* Plays a writer that is stopped halfway through moving an entry. */
static void a_reader_that_misses_a_moving_entry_waits_for_it(void **state)
{
    (void)state;
    struct handle_map map;
    assert_true(handle_map_init(&map, 8) && handle_map_insert(&map, key_of(0), values));
    struct handle_slot *slot = &map.table->slots[handle_home(map.table, key_of(0))];
    pthread_mutex_lock(&map.lock);
    slot->key = 0;
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, get_first_key, &map), 0);
    usleep(20000);
    slot->key = key_of(0);
    pthread_mutex_unlock(&map.lock);

    void *found;
    pthread_join(reader, &found);
    assert_ptr_equal(found, values);
    handle_map_finish(&map, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_an_array),
        cmocka_unit_test(a_null_handle_never_finds_a_removed_value),
        cmocka_unit_test(readers_see_their_own_values_beside_writers),
        cmocka_unit_test(a_reader_that_misses_a_moving_entry_waits_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
