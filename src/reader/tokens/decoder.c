/* SPDX-License-Identifier: MIT */
#include "reader/decoder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "decoder_state.h"
#include "token_generations.h"
#include "util/macros.h"

#define TAIL_FILLER 0x11
#define WINDOW_SIZE (1u << 20)
/* A token that gives a record has at least 16 bits, so this many bits cannot overfill a batch. */
#define BATCH_BITS ((size_t)16 * SQTT_BATCH_SIZE)
/* Years at any shader clock. Later times count as corrupt, so that sums of times cannot wrap. */
#define TIME_LIMIT (UINT64_C(1) << 60)

/* Preemption saves and restores a wave with start tokens that have these lane counts. */
#define FIRST_SWITCH 66u
#define LAST_SWITCH 89u

#define REGISTER_USERDATA_2 0xC342u
#define REGISTER_USERDATA_3 0xC343u
/* Compute registers are numbered from COMPUTE_DISPATCH_INITIATOR. */
#define COMPUTE_INITIATOR 0x0u
#define COMPUTE_PGM_LO 0xCu
#define COMPUTE_PGM_HI 0xDu
#define INITIATOR_KIND_DISPATCH 2u
#define INITIATOR_SHADER_ENABLE 1u
#define EVENT_KIND_COMPUTE 2u
#define EVENT_THREAD_TRACE_MARKER 0x35u

struct sqtt_decoder *sqtt_decoder_create(const struct sqtt_format *format, const uint8_t *data,
                                         size_t size)
{
    struct sqtt_decoder *decoder = calloc(1, sizeof(*decoder));
    if (!decoder)
        return NULL;
    decoder->layout = token_layout_of(format->level);
    decoder->data = data;
    decoder->size = size;
    decoder->window_offset = format->prefix_size;
    decoder->traced_unit = format->level == GFX9 ? format->traced_cu << 1 : UINT32_MAX;
    token_table_init(&decoder->table, decoder->layout);
    return decoder;
}

enum sqtt_record_kind decoder_move_window(struct sqtt_decoder *decoder)
{
    decoder->window_offset = sqtt_decoder_offset(decoder);
    decoder->position %= 8;
    size_t left = decoder->size - decoder->window_offset;
    if (left == 0)
        return SQTT_RECORD_END;

    decoder->window = decoder->data + decoder->window_offset;
    if (left > WINDOW_MARGIN) {
        size_t usable = left - WINDOW_MARGIN;
        decoder->limit = 8 * (usable < WINDOW_SIZE ? usable : WINDOW_SIZE);
        return SQTT_RECORD_PROGRESS;
    }

    /* Zeros would be taken for padding that belongs to the last token. */
    memset(decoder->tail, TAIL_FILLER, sizeof(decoder->tail));
    decoder->window = memcpy(decoder->tail, decoder->window, left);
    const struct token_entry *entry =
        &decoder->table.entries[token_index(load_short(decoder->window, decoder->position))];
    if (decoder->position + entry->bits > 8 * left)
        return SQTT_RECORD_END;
    decoder->limit = decoder->position + 1;
    return SQTT_RECORD_PROGRESS;
}

static uint64_t *row_of(struct sqtt_decoder *decoder, size_t slot)
{
    return &decoder->counters[slot * ROW_SIZE];
}

static uint32_t pipe_of(uint32_t micro_engine, uint32_t pipe)
{
    return micro_engine ? 1 + pipe : SQTT_PIPE_GRAPHICS;
}

SPECIALISED void locate_wave(const struct sqtt_decoder *decoder, const struct wave_fields *fields,
                             uint64_t token, struct sqtt_record *record)
{
    uint32_t slot = bit_field_get(fields->slot, token);
    record->wave.traced_slot = is_traced(decoder, fields, token) ? slot : SQTT_NOT_TRACED;
    record->wave.location = bit_field_get(fields->unit, token) * (fields->slot.mask + 1) + slot;
}

SPECIALISED uint32_t pipe_of_wave(const struct token_layout *layout, uint64_t token)
{
    return pipe_of(bit_test_holds(layout->wave_is_compute, token),
                   bit_field_get(layout->wave_pipe, token));
}

SPECIALISED bool switches_wave(const struct token_layout *layout, uint64_t token)
{
    uint32_t lanes = bit_field_get(layout->wave_lanes, token);
    return layout->is_gfx9 ? lanes > 64 : lanes >= FIRST_SWITCH && lanes <= LAST_SWITCH;
}

static enum sqtt_record_kind start_wave(const struct sqtt_decoder *decoder, uint64_t token,
                                        struct sqtt_record *record)
{
    const struct token_layout *layout = decoder->layout;
    locate_wave(decoder, &layout->wave_start, token, record);
    record->pipe = pipe_of_wave(layout, token);
    if (!switches_wave(layout, token))
        return SQTT_RECORD_WAVE_START;
    if (layout->is_gfx9)
        return NO_RECORD;

    /* A bit for each lane count from FIRST_SWITCH, as in AMD's rdna_sqtt.cpp. */
    const uint32_t saves = 0x033, restores = 0x3CC;
    uint32_t kind = 1u << (bit_field_get(layout->wave_lanes, token) - FIRST_SWITCH);
    if (kind & restores)
        return SQTT_RECORD_WAVE_START;
    record->wave.traced_slot = SQTT_NOT_TRACED;
    return kind & saves ? SQTT_RECORD_WAVE_END : NO_RECORD;
}

static enum sqtt_record_kind end_wave(struct sqtt_decoder *decoder, uint64_t token,
                                      struct sqtt_record *record)
{
    locate_wave(decoder, &decoder->layout->wave_end, token, record);

    /* From GFX10, s_endpgm has no token but this one. */
    if (record->wave.traced_slot != SQTT_NOT_TRACED && !decoder->layout->is_gfx9) {
        uint64_t *row = row_of(decoder, record->wave.traced_slot), any = 0;
        for (size_t category = 0; category < SQTT_CATEGORY_COUNT; category++)
            any |= row[category];
        row[SQTT_CATEGORY_MESSAGE] += any != 0;
    }
    return SQTT_RECORD_WAVE_END;
}

/* Skips the extra bytes of a GFX12 wave start, and any padding between them. */
static void skip_extensions(struct sqtt_decoder *decoder)
{
    for (size_t offset; (offset = sqtt_decoder_offset(decoder)) < decoder->size;) {
        uint32_t nibble = decoder->data[offset] >> decoder->position % 8 & 0xF;
        if (nibble != 0 && nibble % 2 == 0)
            return;
        decoder->position += nibble ? 8 : 4;
    }
}

static void leave_trap(struct sqtt_decoder *decoder, uint32_t slot)
{
    if (decoder->trapped[slot])
        memcpy(row_of(decoder, slot), decoder->rows_before_trap[slot],
               sizeof(decoder->rows_before_trap[slot]));
    decoder->trapped[slot] = false;
}

/* A trap counts as one instruction, whatever its handler does. */
static void count_trap(struct sqtt_decoder *decoder, uint32_t slot, uint32_t class)
{
    uint64_t *row = row_of(decoder, slot);
    row[class == CLASS_TRAP_ENTRY ? SQTT_CATEGORY_TRAP : SQTT_CATEGORY_SALU]++;
    if (class == CLASS_TRAP_RETURN) {
        leave_trap(decoder, slot);
    } else if (!decoder->trapped[slot]) {
        memcpy(decoder->rows_before_trap[slot], row, sizeof(decoder->rows_before_trap[slot]));
        decoder->trapped[slot] = true;
    }
}

SPECIALISED void count_instruction(struct sqtt_decoder *decoder, const struct token_layout *layout,
                                   uint64_t token)
{
    uint32_t slot = bit_field_get(layout->instruction_slot, token);
    uint32_t class = decoder->table.classes[bit_field_get(layout->instruction_opcode, token)];
    if (LIKELY(class <= CLASS_UNCOUNTED))
        row_of(decoder, slot)[class]++;
    else
        count_trap(decoder, slot, class);
}

/* Bit n * `stride` of `mask` stands for slot `first` + n. */
static void count_immediates(struct sqtt_decoder *decoder, uint32_t first, uint32_t mask,
                             uint32_t stride)
{
    for (; mask; mask &= mask - 1)
        row_of(decoder, first + (uint32_t)__builtin_ctz(mask) / stride)[SQTT_CATEGORY_IMMED]++;
}

static void set_program(struct sqtt_decoder *decoder, uint32_t pipe, uint32_t address,
                        uint32_t value)
{
    uint64_t *program = &decoder->programs[pipe];
    if (address == COMPUTE_PGM_LO)
        *program = (*program & ~(uint64_t)UINT32_MAX) | value;
    else if (address == COMPUTE_PGM_HI)
        *program = (uint64_t)value << 32 | (uint32_t)*program;
}

static enum sqtt_record_kind write_register(struct sqtt_decoder *decoder, uint64_t token,
                                            uint32_t pipe, struct sqtt_record *record)
{
    uint32_t address = bits(token, REGISTER_ADDRESS);
    decoder->counts.register_writes++;
    if (address != REGISTER_USERDATA_2 && address != REGISTER_USERDATA_3)
        return NO_RECORD;
    record->pipe = pipe;
    record->userdata.value = bits(token, REGISTER_VALUE);
    record->userdata.may_begin_marker = address == REGISTER_USERDATA_2;
    return SQTT_RECORD_USERDATA;
}

static enum sqtt_record_kind initiate(const struct sqtt_decoder *decoder, bool is_dispatch,
                                      uint32_t pipe, uint32_t value, struct sqtt_record *record)
{
    record->pipe = pipe;
    record->program = decoder->programs[pipe] << 8;
    return is_dispatch && value & INITIATOR_SHADER_ENABLE ? SQTT_RECORD_LAUNCH : NO_RECORD;
}

static enum sqtt_record_kind pass_event(struct sqtt_decoder *decoder, bool is_marker, uint32_t pipe,
                                        uint32_t stage, struct sqtt_record *record)
{
    decoder->counts.events++;
    record->pipe = pipe;
    record->stage = stage;
    return is_marker ? SQTT_RECORD_WORK_PASSED : NO_RECORD;
}

static enum sqtt_record_kind read_timestamp(struct sqtt_decoder *decoder, uint64_t token,
                                            struct sqtt_record *record)
{
    const struct token_layout *layout = decoder->layout;
    uint64_t value =
        token >> layout->timestamp_shift & ((UINT64_C(1) << layout->timestamp_width) - 1);
    if (bit_test_holds(layout->timestamp_is_real_time, token)) {
        record->timestamp = value;
        return SQTT_RECORD_REAL_TIME;
    }
    if (bit_test_holds(layout->timestamp_is_delta, token))
        decoder->time += value;
    if (decoder->time > TIME_LIMIT)
        return SQTT_RECORD_CORRUPT;
    return bit_test_holds(layout->timestamp_reports_loss, token) ? SQTT_RECORD_LOSS : NO_RECORD;
}

/* GFX9's deltas stop while the engine is idle. A reset takes its time from the next timestamp, if
 * one comes before another reset. */
static void reset_gfx9_time(struct sqtt_decoder *decoder)
{
    for (size_t at = sqtt_decoder_offset(decoder); at + sizeof(uint64_t) <= decoder->size;) {
        uint64_t token = load_short(decoder->data + at, 0);
        const struct token_entry *entry = &decoder->table.entries[token_index(token)];
        if (entry->kind == TOKEN_GFX9_MISC && bits(token, GFX9_MISC_KIND) == GFX9_MISC_TIME_RESET)
            return;
        at += entry->bits / 8u;
        if (entry->kind != TOKEN_GFX9_TIMESTAMP)
            continue;

        uint64_t clock = token >> 16;
        if (decoder->last_clock == 0 || clock < decoder->last_clock)
            decoder->clock_at_zero = clock - decoder->time + 4;
        decoder->last_clock = clock;
        uint64_t time = (clock - decoder->clock_at_zero) & ~UINT64_C(3);
        if (time < TIME_LIMIT)
            decoder->time = time;
        return;
    }
}

/* The token has been passed, and its delta added. */
static enum sqtt_record_kind read_token(struct sqtt_decoder *decoder, enum token_kind kind,
                                        uint64_t token, struct sqtt_record *record)
{
    switch (kind) {
    case TOKEN_WAVE_START_EXTENDED:
        skip_extensions(decoder);
        return start_wave(decoder, token, record);
    case TOKEN_WAVE_START:
        return start_wave(decoder, token, record);
    case TOKEN_WAVE_END:
        return end_wave(decoder, token, record);
    case TOKEN_HEADER: /* WGP, SIMD and shader array, ordered as in a wave's token */
        decoder->traced_unit = bits(token, HEADER_WGP) << 3 | bits(token, HEADER_SIMD) << 1 |
                               bits(token, HEADER_SHADER_ARRAY);
        return NO_RECORD;
    case TOKEN_TIMESTAMP:
        return read_timestamp(decoder, token, record);
    case TOKEN_STATUS: /* its delta is too long for the table, which adds only the low bits */
        decoder->time += bits(token, STATUS_DELTA_HIGH) << STATUS_DELTA_LOW_BITS;
        return bit_test_holds(decoder->layout->status_reports_loss, token) ? SQTT_RECORD_LOSS
                                                                           : NO_RECORD;
    case TOKEN_REGISTER: {
        uint32_t pipe = pipe_of(bits(token, REGISTER_MICRO_ENGINE), bits(token, REGISTER_PIPE));
        if (bits(token, REGISTER_IS_COMPUTE))
            set_program(decoder, pipe, bits(token, REGISTER_ADDRESS), bits(token, REGISTER_VALUE));
        return write_register(decoder, token, pipe, record);
    }
    case TOKEN_INITIATOR:
        return initiate(decoder, bits(token, INITIATOR_KIND) == INITIATOR_KIND_DISPATCH,
                        pipe_of(bits(token, INITIATOR_MICRO_ENGINE), bits(token, INITIATOR_PIPE)),
                        bits(token, INITIATOR_VALUE), record);
    case TOKEN_EVENT: {
        bool at_bottom = bits(token, EVENT_IS_AT_BOTTOM),
             on_compute = bits(token, EVENT_KIND) == EVENT_KIND_COMPUTE;
        return pass_event(
            decoder, bits(token, EVENT_ID) == EVENT_THREAD_TRACE_MARKER && !at_bottom,
            pipe_of(on_compute && bits(token, EVENT_MICRO_ENGINE), bits(token, EVENT_PIPE)),
            bits(token, EVENT_STAGE), record);
    }
    case TOKEN_GFX9_MISC:
        if (bits(token, GFX9_MISC_KIND) == GFX9_MISC_TIME_RESET)
            reset_gfx9_time(decoder);
        return bits(token, GFX9_MISC_KIND) == GFX9_MISC_PACKET_LOST ? SQTT_RECORD_LOSS : NO_RECORD;
    case TOKEN_GFX9_REGISTER:
        return write_register(
            decoder, token,
            pipe_of(bits(token, GFX9_REGISTER_MICRO_ENGINE), bits(token, GFX9_REGISTER_PIPE)),
            record);
    case TOKEN_GFX9_COMPUTE_REGISTER: {
        uint32_t pipe = pipe_of(bits(token, GFX9_REGISTER_MICRO_ENGINE),
                                bits(token, GFX9_REGISTER_PIPE)),
                 address = bits(token, GFX9_COMPUTE_ADDRESS);
        decoder->counts.register_writes++;
        set_program(decoder, pipe, address, bits(token, GFX9_COMPUTE_VALUE));
        return initiate(decoder, address == COMPUTE_INITIATOR, pipe,
                        bits(token, GFX9_COMPUTE_VALUE), record);
    }
    case TOKEN_GFX9_GRAPHICS_EVENT:
        return pass_event(decoder, bits(token, GFX9_EVENT_ID) == EVENT_THREAD_TRACE_MARKER,
                          SQTT_PIPE_GRAPHICS, bits(token, GFX9_EVENT_STAGE), record);
    case TOKEN_GFX9_COMPUTE_EVENT: /* no source says where it names its pipe */
        decoder->counts.events++;
        return NO_RECORD;
    default:
        return SQTT_RECORD_CORRUPT;
    }
}

/* Not inlined, so that the hot loop can keep its variables in registers. */
__attribute__((noinline)) bool decoder_read_rare_token(struct sqtt_decoder *decoder,
                                                       const struct token_entry *entry,
                                                       struct sqtt_record *record)
{
    size_t start = decoder->position - entry->bits;
    uint64_t time = decoder->time;
    record->kind = read_token(decoder, entry->kind, load_long(decoder->window, start), record);
    record->time = decoder->time;
    switch (record->kind) {
    case SQTT_RECORD_CORRUPT:
        decoder->position = start;
        return true;
    case SQTT_RECORD_LOSS:
        return true;
    case SQTT_RECORD_WAVE_START:
        return record->wave.traced_slot != SQTT_NOT_TRACED;
    default:
        return decoder->time < time;
    }
}

/* The hot loop: steps over the tokens that are only counted, which are most of a stream, with few
 * branches that depend on their type. Returns the end of the records. */
SPECIALISED struct sqtt_record *read_tokens(struct sqtt_decoder *decoder,
                                            const struct token_layout *layout,
                                            struct sqtt_record *record)
{
    const uint8_t *window = decoder->window;
    size_t position = decoder->position;
    size_t limit = MIN(decoder->limit, position + BATCH_BITS);
    uint64_t time = decoder->time;

    while (position < limit) {
        uint64_t token = load_short(window, position);
        const struct token_entry *entry = &decoder->table.entries[token_index(token)];
        position += entry->bits;
        time += entry->delta;
        decoder->counters[entry->counter]++;
        if (LIKELY(!((uint16_t)token & entry->attention)))
            continue;

        if (entry->kind == TOKEN_INSTRUCTION) {
            count_instruction(decoder, layout, token);
        } else if (layout->is_gfx9 && entry->kind == TOKEN_GFX9_ISSUE) {
            /* Two bits for each of a SIMD's ten waves, of which 3 is an immediate. */
            count_immediates(decoder, bits(token, GFX9_ISSUE_SIMD) * GFX9_SLOTS_PER_SIMD,
                             bits(token & token >> 1, GFX9_ISSUE_STATES) & 0x55555, 2);
        } else if (entry->kind == TOKEN_WAVE_END && !is_traced(decoder, &layout->wave_end, token)) {
            locate_wave(decoder, &layout->wave_end, token, record);
            record->kind = SQTT_RECORD_WAVE_END;
            record++->time = time;
        } else if (entry->kind == TOKEN_WAVE_START && !switches_wave(layout, token) &&
                   !is_traced(decoder, &layout->wave_start, token)) {
            locate_wave(decoder, &layout->wave_start, token, record);
            record->kind = SQTT_RECORD_WAVE_START;
            record->pipe = pipe_of_wave(layout, token);
            record++->time = time;
        } else if (!layout->is_gfx9 && entry->kind == TOKEN_IMMEDIATE_MASK) {
            count_immediates(decoder, 0, bits(token, SLOT_MASK), 1);
        } else {
            decoder->position = position;
            decoder->time = time;
            bool ends_batch = decoder_read_rare_token(decoder, entry, record);
            position = decoder->position;
            time = decoder->time;
            record += record->kind != NO_RECORD;
            if (ends_batch)
                break;
        }
    }
    decoder->position = position;
    decoder->time = time;
    return record;
}

size_t sqtt_decoder_read(struct sqtt_decoder *decoder, struct sqtt_record records[SQTT_BATCH_SIZE])
{
    struct sqtt_record *end = records;
    while (end == records) {
        if (decoder->position >= decoder->limit)
            *end++ =
                (struct sqtt_record){.time = decoder->time, .kind = decoder_move_window(decoder)};
        else if (decoder->layout == &gfx12_layout)
            end = read_tokens(decoder, &gfx12_layout, records);
        else if (decoder->layout == &gfx11_layout)
            end = read_tokens(decoder, &gfx11_layout, records);
        else if (decoder->layout == &gfx10_layout)
            end = read_tokens(decoder, &gfx10_layout, records);
        else
            end = read_tokens(decoder, &gfx9_layout, records);
    }
    return (size_t)(end - records);
}

void sqtt_decoder_take_instructions(struct sqtt_decoder *decoder, uint32_t traced_slot,
                                    uint64_t counts[SQTT_CATEGORY_COUNT])
{
    uint64_t *row = row_of(decoder, traced_slot);
    leave_trap(decoder, traced_slot);
    memcpy(counts, row, SQTT_CATEGORY_COUNT * sizeof(*row));
    memset(row, 0, SQTT_CATEGORY_COUNT * sizeof(*row));
}

size_t sqtt_decoder_offset(const struct sqtt_decoder *decoder)
{
    size_t offset = decoder->window_offset + decoder->position / 8;
    return offset < decoder->size ? offset : decoder->size;
}

struct sqtt_token_counts sqtt_decoder_counts(const struct sqtt_decoder *decoder)
{
    return decoder->counts;
}
