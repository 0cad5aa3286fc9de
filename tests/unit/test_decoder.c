/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "token_writer.h"
#include "util/macros.h"

struct expected_record {
    enum sqtt_record_kind kind;
    uint64_t time;
    uint32_t pipe, value;
    size_t end_bit;
};

struct random_stream {
    struct tokens tokens;
    ARRAY_OF(struct expected_record) records;
    uint64_t instructions[TOKENS_SLOTS][SQTT_CATEGORY_COUNT];
};

static void expect(struct random_stream *stream, enum sqtt_record_kind kind, uint32_t value)
{
    const struct tokens *tokens = &stream->tokens;
    struct expected_record *record = ARRAY_PUSH(&stream->records);
    if (!record)
        abort();
    *record = (struct expected_record){kind, tokens->time, tokens->pipe, value, tokens->bit_count};
}

static void add_random_token(struct random_stream *stream, uint64_t *seed)
{
    struct tokens *tokens = &stream->tokens;
    tokens->pipe = random_below(seed, SQTT_PIPE_COUNT);
    uint32_t slot = random_below(seed, TOKENS_SLOTS), value = (uint32_t)random_next(seed);
    uint32_t unit = 1 + random_below(seed, TOKENS_UNITS - 1);
    enum sqtt_category category = random_below(seed, SQTT_CATEGORY_COUNT);

    switch (random_below(seed, 12)) {
    case 0:
        tokens_wave_start(tokens, unit, slot);
        expect(stream, SQTT_RECORD_WAVE_START, unit * (tokens->level == GFX9 ? 64 : 32) + slot);
        break;
    case 1:
        tokens_wave_end(tokens, unit, slot);
        expect(stream, SQTT_RECORD_WAVE_END, unit * (tokens->level == GFX9 ? 64 : 32) + slot);
        break;
    case 2:
        tokens_marker(tokens, &value, 1);
        expect(stream, SQTT_RECORD_USERDATA, value);
        break;
    case 3:
        tokens_launch(tokens, (uint64_t)value << 12);
        expect(stream, SQTT_RECORD_LAUNCH, value);
        break;
    case 4:
        tokens_loss(tokens);
        expect(stream, SQTT_RECORD_LOSS, 0);
        break;
    case 5:
        tokens_wait(tokens, (uint64_t)(value >> random_below(seed, 32)) * 4);
        break;
    case 6:
    case 7:
        if (category == SQTT_CATEGORY_TRAP ||
            (category == SQTT_CATEGORY_BVH && tokens->level == GFX9))
            break;
        tokens_instruction(tokens, slot, category);
        stream->instructions[slot][category]++;
        break;
    default:
        tokens_filler(tokens, random_next(seed));
    }
}

static struct random_stream make_random_stream(enum gfx_level level, uint64_t seed, size_t length)
{
    struct random_stream stream = {.tokens = tokens_begin(level)};
    /* GFX9's opening leaves the time at 4 until the first reset. */
    tokens_wait(&stream.tokens, 4096);
    for (size_t i = 0; i < length; i++)
        add_random_token(&stream, &seed);
    tokens_end(&stream.tokens);
    return stream;
}

/* The rest of the last batch. Only one decoder exists at a time. */
static struct sqtt_record batch[SQTT_BATCH_SIZE];
static size_t batch_size, batch_next;

static enum sqtt_record_kind next_record(struct sqtt_decoder *decoder, struct sqtt_record *record)
{
    do {
        if (batch_next == batch_size) {
            batch_size = sqtt_decoder_read(decoder, batch);
            batch_next = 0;
            assert_in_range(batch_size, 1, SQTT_BATCH_SIZE);
        }
        *record = batch[batch_next++];
    } while (record->kind == SQTT_RECORD_PROGRESS || record->kind == SQTT_RECORD_REAL_TIME);
    return record->kind;
}

static struct sqtt_decoder *decoder_of(const struct tokens *tokens)
{
    return sqtt_decoder_create(&(struct sqtt_format){.level = tokens->level}, tokens->bytes.items,
                               tokens->bytes.count);
}

static void assert_next_is(struct sqtt_decoder *decoder, const struct expected_record *expected)
{
    struct sqtt_record record;
    enum sqtt_record_kind kind = next_record(decoder, &record);
    assert_int_equal(kind, expected->kind);
    assert_int_equal(record.time, expected->time);
    if (kind != SQTT_RECORD_WAVE_END && kind != SQTT_RECORD_LOSS)
        assert_int_equal(record.pipe, expected->pipe);
    if (kind == SQTT_RECORD_WAVE_START || kind == SQTT_RECORD_WAVE_END)
        assert_int_equal(record.wave.location, expected->value);
    if (kind == SQTT_RECORD_USERDATA)
        assert_int_equal(record.userdata.value, expected->value);
    if (kind == SQTT_RECORD_LAUNCH)
        assert_int_equal(record.program, (uint64_t)expected->value << 12);
}

static void random_streams_read_back(void **state)
{
    (void)state;
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        /* More than a megabyte, so that the decoder's window moves. */
        struct random_stream stream = make_random_stream(level, level, 250000);
        assert_true(stream.tokens.bytes.count > 1 << 20);
        struct sqtt_decoder *decoder = decoder_of(&stream.tokens);
        for (size_t i = 0; i < stream.records.count; i++)
            assert_next_is(decoder, &stream.records.items[i]);
        assert_int_equal(next_record(decoder, &(struct sqtt_record){0}), SQTT_RECORD_END);

        for (uint32_t slot = 0; slot < TOKENS_SLOTS; slot++) {
            uint64_t counts[SQTT_CATEGORY_COUNT];
            sqtt_decoder_take_instructions(decoder, slot, counts);
            assert_memory_equal(counts, stream.instructions[slot], sizeof(counts));
        }
        free(decoder);
        free(stream.records.items);
        free(stream.tokens.bytes.items);
    }
}

static void a_cut_stream_gives_its_whole_tokens_and_no_other(void **state)
{
    (void)state;
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        struct random_stream stream = make_random_stream(level, 100 + level, 60);
        for (size_t size = 1; size <= stream.tokens.bytes.count; size++) {
            /* Of the exact size, so that a sanitizer sees a read past the end. */
            uint8_t *cut = memcpy(malloc(size), stream.tokens.bytes.items, size);
            struct sqtt_decoder *decoder =
                sqtt_decoder_create(&(struct sqtt_format){.level = level}, cut, size);
            for (size_t i = 0; i < stream.records.count; i++)
                if (stream.records.items[i].end_bit <= 8 * size)
                    assert_next_is(decoder, &stream.records.items[i]);
            assert_int_equal(next_record(decoder, &(struct sqtt_record){0}), SQTT_RECORD_END);
            free(decoder);
            free(cut);
        }
        free(stream.records.items);
        free(stream.tokens.bytes.items);
    }
}

static void the_shortest_waves_fit_their_batches(void **state)
{
    (void)state;
    struct tokens tokens = tokens_begin(GFX9);
    for (size_t i = 0; i < (size_t)3 * SQTT_BATCH_SIZE; i++)
        tokens_wave_end(&tokens, 1, 1);
    struct sqtt_decoder *decoder = decoder_of(&tokens);
    size_t count = 0;
    while (next_record(decoder, &(struct sqtt_record){0}) == SQTT_RECORD_WAVE_END)
        count++;
    assert_int_equal(count, 3 * SQTT_BATCH_SIZE);
    free(decoder);
    free(tokens.bytes.items);
}

static void a_trap_handler_counts_as_one_instruction(void **state)
{
    (void)state;
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        struct tokens tokens = tokens_begin(level);
        tokens_wave_start(&tokens, TOKENS_TRACED_UNIT, 3);
        tokens_instruction(&tokens, 3, SQTT_CATEGORY_TRAP);
        tokens_instruction(&tokens, 3, SQTT_CATEGORY_VALU);
        tokens_instruction(&tokens, 3, SQTT_CATEGORY_SMEM);
        tokens_trap_return(&tokens, 3);
        tokens_instruction(&tokens, 3, SQTT_CATEGORY_LDS);
        tokens_wave_end(&tokens, TOKENS_TRACED_UNIT, 3);
        tokens_end(&tokens);

        struct sqtt_decoder *decoder = decoder_of(&tokens);
        struct sqtt_record record;
        assert_int_equal(next_record(decoder, &record), SQTT_RECORD_WAVE_START);
        assert_int_equal(record.wave.traced_slot, 3);
        assert_int_equal(next_record(decoder, &record), SQTT_RECORD_WAVE_END);
        uint64_t counts[SQTT_CATEGORY_COUNT];
        const uint64_t expected[SQTT_CATEGORY_COUNT] = {
            [SQTT_CATEGORY_TRAP] = 1,
            [SQTT_CATEGORY_LDS] = 1,
            [SQTT_CATEGORY_MESSAGE] = level != GFX9, /* s_endpgm */
        };
        sqtt_decoder_take_instructions(decoder, 3, counts);
        assert_memory_equal(counts, expected, sizeof(counts));
        free(decoder);
        free(tokens.bytes.items);
    }
}

static void gfx12_extensions_and_preemption_keep_the_stream_in_step(void **state)
{
    (void)state;
    struct tokens tokens = tokens_begin(GFX12);
    tokens_put(&tokens, 0x1C | 5 << 7 | 63u << 25, 40);
    tokens_put(&tokens, 0x15, 8); /* would be a wave's end anywhere else */
    tokens_put(&tokens, 0, 4);
    tokens_put(&tokens, 0x41, 8);
    tokens_wait(&tokens, 8);
    tokens_put(&tokens, 0xC | 5 << 7 | 66u << 25, 32); /* saved */
    tokens_wait(&tokens, 100);
    tokens_put(&tokens, 0xC | 5 << 7 | 68u << 25, 32); /* restored */
    tokens_end(&tokens);

    struct sqtt_decoder *decoder = decoder_of(&tokens);
    assert_next_is(decoder, &(struct expected_record){SQTT_RECORD_WAVE_START, 0, 0, 5 * 32});
    assert_next_is(decoder, &(struct expected_record){SQTT_RECORD_WAVE_END, 8, 0, 5 * 32});
    assert_next_is(decoder, &(struct expected_record){SQTT_RECORD_WAVE_START, 108, 0, 5 * 32});
    assert_int_equal(next_record(decoder, &(struct sqtt_record){0}), SQTT_RECORD_END);
    free(decoder);
    free(tokens.bytes.items);
}

static void streams_are_told_from_other_files(void **state)
{
    (void)state;
    struct sqtt_format format;
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        struct tokens tokens = tokens_begin(level);
        assert_int_equal(sqtt_detect(tokens.bytes.items, tokens.bytes.count, &format), 0);
        assert_int_equal(format.level, gfx_level_major(level) == 11 ? GFX11 : level);
        free(tokens.bytes.items);
    }

    static const uint8_t rocm[32] = {0x11, 0x80, 0x7F, 0, 0, 0, 0, 0, 0xF0, 0x2F, 0x01};
    assert_int_equal(sqtt_detect(rocm, sizeof(rocm), &format), 0);
    assert_int_equal(format.prefix_size, 8);
    assert_int_equal(format.traced_cu, 7);
    static const uint8_t newer[32] = {0x91, 0x02};
    assert_int_equal(sqtt_detect(newer, sizeof(newer), &format), -ENOTSUP);

    static const char others[][32] = {"", "0 0 0 0 0 0 0 0", "\177ELF\2\1\1", "\x89PNG\r\n", "\1"};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
        assert_int_equal(sqtt_detect((const uint8_t *)others[i], 32, &format), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams_read_back),
        cmocka_unit_test(a_cut_stream_gives_its_whole_tokens_and_no_other),
        cmocka_unit_test(the_shortest_waves_fit_their_batches),
        cmocka_unit_test(a_trap_handler_counts_as_one_instruction),
        cmocka_unit_test(gfx12_extensions_and_preemption_keep_the_stream_in_step),
        cmocka_unit_test(streams_are_told_from_other_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
