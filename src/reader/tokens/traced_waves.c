/* SPDX-License-Identifier: MIT */
/* The meaning of the tokens is that of gfx9wave.cpp, gfx10wave.cpp and rdna_sqtt.cpp in AMD's
 * rocprof-trace-decoder. */
#include "reader/traced_waves.h"

#include <stdlib.h>
#include <sys/param.h>

#include "decoder_state.h"
#include "issue_cycles.h"
#include "token_generations.h"
#include "util/macros.h"

/* A wave is handed over when it has this many steps. The last ones are kept back, since a later
 * token may still give their class, their stall or their target. */
#define BUFFER_STEPS 8192u
#define KEPT_STEPS 256u

/* In place of a class bit: the instruction needs more than a plain step. */
#define RARE_CLASS UINT16_MAX
#define NOT_READY UINT64_MAX
#define SIMD_COUNT (SQTT_TRACED_SLOTS / GFX9_SLOTS_PER_SIMD)
#define GFX9_ISSUE_CYCLES 4u
/* Stands for the class of a GFX9 step until its instruction token has come. */
#define CLASS_PENDING 0u

/* Two bits for each wave in TOKEN_GFX9_ISSUE. */
enum {
    GFX9_STALLED = 1,
    GFX9_ISSUED = 2,
    GFX9_IMMEDIATE = 3,
};

/* What is touched for every token. */
struct slot {
    /* `next` equals `limit` when the buffer is full, and while tokens are to be dropped. */
    struct step *next, *limit;
    uint64_t ready; /* since when its next instruction could have been issued, or NOT_READY */
    struct slot_wave *wave;
};

struct slot_wave {
    struct traced_wave output;
    bool exists, is_trapped;
    uint32_t pending_classes, pending_targets;
    uint64_t end;
    struct step steps[BUFFER_STEPS + 1]; /* one more, for the end */
};

struct simd {
    uint32_t waves;
    uint64_t time, wave_cycles; /* summed up to that time */
};

struct wave_sorter {
    struct slot slots[SQTT_TRACED_SLOTS];
    /* By opcode. An instruction of the neighbouring SIMD has no class bit. */
    uint16_t cycles[256], class_bits[256];
    struct sqtt_decoder *decoder;
    enum gfx_level level;
    const struct traced_wave_handler *handler;
    struct simd simds[SIMD_COUNT];
    uint64_t started_waves;
    bool out_of_memory;
};

static void hand_over(struct wave_sorter *sorter, struct slot_wave *wave, size_t count)
{
    wave->output.steps = wave->steps;
    wave->output.step_count = count;
    sorter->handler->take_steps(sorter->handler->context, &wave->output);
    wave->output.is_first_part = false;
}

static bool takes_tokens(const struct slot *slot)
{
    const struct slot_wave *wave = slot->wave;
    return wave && wave->exists && wave->output.state == WAVE_RUNNING && !wave->is_trapped;
}

/* Call it when `next` equals `limit`. False if the token is to be dropped. */
__attribute__((noinline)) static bool make_room(struct wave_sorter *sorter, struct slot *slot)
{
    if (!takes_tokens(slot))
        return false;
    struct slot_wave *wave = slot->wave;
    slot->limit = wave->steps + BUFFER_STEPS;
    if (slot->next == slot->limit) {
        hand_over(sorter, wave, BUFFER_STEPS - KEPT_STEPS);
        memcpy(wave->steps, slot->limit - KEPT_STEPS, KEPT_STEPS * sizeof(struct step));
        slot->next = wave->steps + KEPT_STEPS;
    }
    return true;
}

SPECIALISED bool add_step(struct wave_sorter *sorter, struct slot *slot, uint64_t time,
                          uint32_t cycles, uint32_t class_bit)
{
    if (UNLIKELY(slot->next == slot->limit) && !make_room(sorter, slot))
        return false;
    *slot->next++ = (struct step){
        .time = time,
        .ready = slot->ready,
        .cycles = (uint16_t)cycles,
        .class_bit = (uint16_t)class_bit,
    };
    slot->ready = NOT_READY;
    return true;
}

/* An immediate has no unit to be ready for, so it counts as ready since the last instruction's end.
 */
SPECIALISED void add_immediate(struct wave_sorter *sorter, struct slot *slot, uint64_t time,
                               uint32_t cycles)
{
    const struct step *last = slot->wave && slot->next != slot->wave->steps ? slot->next - 1 : NULL;
    if (last && last->class_bit == STEP_BIT(STEP_TARGET))
        last = last != slot->wave->steps ? last - 1 : NULL;
    slot->ready = last ? last->time + last->cycles : NOT_READY;
    add_step(sorter, slot, time, cycles, STEP_BIT(SQTT_CATEGORY_IMMED));
}

/* The oldest of the last `count` steps of this class that still lack something. */
static struct step *oldest_pending(const struct slot *slot, uint32_t count, uint32_t class_bit)
{
    struct step *step = slot->next, *oldest = NULL;
    const struct step *first = step - MIN((size_t)(step - slot->wave->steps), KEPT_STEPS);
    while (count > 0 && step-- != first) {
        if (step->class_bit == class_bit) {
            oldest = step;
            count--;
        }
    }
    return count == 0 ? oldest : NULL;
}

/* The target's token comes later, perhaps even after the wave's end. */
static void expect_target(struct wave_sorter *sorter, struct slot *slot)
{
    if (add_step(sorter, slot, 0, 0, STEP_BIT(STEP_TARGET)))
        slot->wave->pending_targets++;
}

static void read_target(struct wave_sorter *sorter, uint32_t slot_index, uint64_t address)
{
    struct slot *slot = &sorter->slots[slot_index];
    struct slot_wave *wave = slot->wave;
    if (!wave || !wave->exists || wave->is_trapped || wave->pending_targets == 0)
        return;
    struct step *step = oldest_pending(slot, wave->pending_targets--, STEP_BIT(STEP_TARGET));
    if (step)
        step->address = address;
}

static void set_trapped(struct slot *slot, bool is_trapped)
{
    if (slot->wave)
        slot->wave->is_trapped = is_trapped;
    slot->limit = slot->next;
}

static struct simd *update_simd(struct wave_sorter *sorter, uint32_t slot_index)
{
    struct simd *simd =
        &sorter->simds[sorter->level == GFX9 ? slot_index / GFX9_SLOTS_PER_SIMD : 0];
    uint64_t time = MAX(simd->time, sorter->decoder->time); /* GFX9's can go back a little */
    simd->wave_cycles += simd->waves * (time - simd->time);
    simd->time = time;
    return simd;
}

static void stop_wave(struct wave_sorter *sorter, uint32_t slot_index, enum wave_state state)
{
    struct slot *slot = &sorter->slots[slot_index];
    struct slot_wave *wave = slot->wave;
    if (!wave || !wave->exists || wave->output.state != WAVE_RUNNING)
        return;
    struct simd *simd = update_simd(sorter, slot_index);
    simd->waves--;
    wave->output.state = wave->is_trapped ? WAVE_CUT_OFF : state;
    wave->end = simd->time;
    wave->output.cycles = wave->end - wave->output.start;
    wave->output.resident_wave_cycles += simd->wave_cycles;
    slot->limit = slot->next;
}

/* Call it when no more tokens can come for the slot's wave. */
static void finish_wave(struct wave_sorter *sorter, uint32_t slot_index)
{
    stop_wave(sorter, slot_index, WAVE_CUT_OFF);
    struct slot *slot = &sorter->slots[slot_index];
    struct slot_wave *wave = slot->wave;
    if (!wave || !wave->exists)
        return;
    wave->exists = false;
    const struct step *unclassified = oldest_pending(slot, wave->pending_classes, CLASS_PENDING);
    size_t count = (size_t)((unclassified ? unclassified : slot->next) - wave->steps);
    if (count == 0 && wave->output.is_first_part)
        return;
    if (wave->output.state == WAVE_ENDED)
        wave->steps[count++] = (struct step){
            .time = wave->end, .ready = NOT_READY, .class_bit = STEP_BIT(STEP_WAVE_END)};
    hand_over(sorter, wave, count);
}

static void finish_all_waves(struct wave_sorter *sorter)
{
    for (uint32_t slot = 0; slot < SQTT_TRACED_SLOTS; slot++)
        finish_wave(sorter, slot);
}

static void start_wave(struct wave_sorter *sorter, const struct sqtt_record *start)
{
    uint32_t slot_index = start->wave.traced_slot;
    struct slot *slot = &sorter->slots[slot_index];
    finish_wave(sorter, slot_index);
    struct slot_wave *wave = slot->wave ? slot->wave : malloc(sizeof(*wave));
    if (!wave) {
        sorter->out_of_memory = true;
        return;
    }
    struct simd *simd = update_simd(sorter, slot_index);
    simd->waves++;
    wave->output = (struct traced_wave){
        .state = WAVE_RUNNING,
        .slot = slot_index,
        .simd = (uint32_t)(simd - sorter->simds),
        .pipe = start->pipe,
        .ordinal = sorter->started_waves++,
        .is_first_part = true,
        .start = simd->time,
        .resident_wave_cycles = -simd->wave_cycles,
    };
    wave->exists = true;
    wave->is_trapped = false;
    wave->pending_classes = wave->pending_targets = 0;
    *slot = (struct slot){
        .next = wave->steps, .limit = wave->steps + BUFFER_STEPS, .ready = NOT_READY, .wave = wave};
}

/* Before GFX12 the token comes a cycle late, so it may follow the instruction that it is about. */
SPECIALISED void mark_ready(struct slot *slot, uint64_t time, bool is_late)
{
    uint64_t ready = time - is_late;
    if (slot->wave && slot->next != slot->wave->steps) {
        struct step *last = slot->next - 1;
        bool is_immediate = last->class_bit == STEP_BIT(SQTT_CATEGORY_IMMED);
        if (is_late && last->time == time) {
            last->ready = is_immediate ? last->ready : ready;
            return;
        }
        if (is_immediate)
            ready = MAX(ready, last->time + 1);
    }
    slot->ready = ready;
}

static void leave_trap(struct wave_sorter *sorter, struct slot *slot)
{
    set_trapped(slot, false);
    expect_target(sorter, slot);
}

__attribute__((noinline)) static void
read_rare_instruction(struct wave_sorter *sorter, struct slot *slot, uint64_t time, uint32_t opcode)
{
    uint32_t class = sorter->decoder->table.classes[opcode];
    if (class == SQTT_CATEGORY_IMMED) {
        add_immediate(sorter, slot, time, 1);
    } else if (class == CLASS_TRAP_ENTRY) {
        set_trapped(slot, true);
    } else if (class == CLASS_TRAP_RETURN) {
        leave_trap(sorter, slot);
    } else {
        add_step(sorter, slot, time, 1, STEP_BIT(STEP_SET_PC));
        expect_target(sorter, slot);
    }
}

SPECIALISED void read_instruction(struct wave_sorter *sorter, const struct token_layout *layout,
                                  uint64_t token, uint64_t time)
{
    uint32_t opcode = bit_field_get(layout->instruction_opcode, token),
             class_bit = sorter->class_bits[opcode];
    if (class_bit == 0)
        return;
    struct slot *slot = &sorter->slots[bit_field_get(layout->instruction_slot, token)];
    uint32_t cycles = (uint32_t)sorter->cycles[opcode]
                      << bit_field_get(layout->instruction_is_doubled, token);
    if (LIKELY(class_bit != RARE_CLASS))
        add_step(sorter, slot, time, cycles, class_bit);
    else
        read_rare_instruction(sorter, slot, time, opcode);
}

static void read_gfx9_issue(struct wave_sorter *sorter, uint64_t token, uint64_t time)
{
    struct slot *slot = &sorter->slots[(size_t)bits(token, GFX9_ISSUE_SIMD) * GFX9_SLOTS_PER_SIMD];
    for (uint32_t states = bits(token, GFX9_ISSUE_STATES); states; states >>= 2, slot++) {
        if (states % 4 == GFX9_STALLED)
            slot->ready = MIN(slot->ready, time);
        else if (states % 4 == GFX9_IMMEDIATE)
            add_immediate(sorter, slot, time, GFX9_ISSUE_CYCLES);
        else if (states % 4 == GFX9_ISSUED &&
                 add_step(sorter, slot, time, GFX9_ISSUE_CYCLES, CLASS_PENDING))
            slot->wave->pending_classes++;
    }
}

/* It gives the class of the oldest issued instruction that has none yet. */
static void read_gfx9_instruction(struct wave_sorter *sorter, uint64_t token)
{
    struct slot *slot = &sorter->slots[bit_field_get(gfx9_layout.instruction_slot, token)];
    struct slot_wave *wave = slot->wave;
    uint32_t class =
        sorter->decoder->table.classes[bit_field_get(gfx9_layout.instruction_opcode, token)];
    if (!wave || !wave->exists)
        return;
    /* One class stands for jumps and for the return from a trap. */
    bool sets_pc = class == CLASS_TRAP_RETURN;
    if (wave->is_trapped) {
        if (sets_pc)
            leave_trap(sorter, slot);
        return;
    }
    struct step *step =
        wave->pending_classes ? oldest_pending(slot, wave->pending_classes--, CLASS_PENDING) : NULL;
    if (!step)
        return;

    if (class < CLASS_UNCOUNTED) {
        step->class_bit = (uint16_t)STEP_BIT(class);
    } else if (sets_pc) {
        step->class_bit = STEP_BIT(STEP_SET_PC);
        expect_target(sorter, slot);
    } else { /* An instruction that was issued again, or a trap: no step of the shader. */
        slot->next--;
        memmove(step, step + 1, (size_t)(slot->next - step) * sizeof(*step));
        set_trapped(slot, class == CLASS_TRAP_ENTRY);
    }
}

static bool concerns_traced_waves(const struct sqtt_decoder *decoder, enum token_kind kind,
                                  uint64_t token)
{
    const uint32_t other_kinds = 1u << TOKEN_REGISTER | 1u << TOKEN_INITIATOR | 1u << TOKEN_EVENT |
                                 1u << TOKEN_GFX9_TIMESTAMP | 1u << TOKEN_GFX9_REGISTER |
                                 1u << TOKEN_GFX9_COMPUTE_REGISTER |
                                 1u << TOKEN_GFX9_GRAPHICS_EVENT | 1u << TOKEN_GFX9_COMPUTE_EVENT;
    if (kind == TOKEN_WAVE_START)
        return is_traced(decoder, &decoder->layout->wave_start, token);
    if (kind == TOKEN_WAVE_END)
        return is_traced(decoder, &decoder->layout->wave_end, token);
    return !(other_kinds >> kind & 1);
}

/* False at a corrupt token. */
__attribute__((noinline)) static bool read_rare_token(struct wave_sorter *sorter,
                                                      const struct token_entry *entry)
{
    struct sqtt_decoder *decoder = sorter->decoder;
    uint64_t token = load_long(decoder->window, decoder->position - entry->bits);
    if (!concerns_traced_waves(decoder, entry->kind, token))
        return true;
    if (entry->kind == TOKEN_JUMP_TARGET) {
        const uint64_t address_mask = (UINT64_C(1) << 48) - 1;
        read_target(sorter, bit_field_get(decoder->layout->target_slot, token),
                    token >> 16 << 2 & address_mask);
        return true;
    }
    if (entry->kind == TOKEN_HEADER)
        issue_cycles_fill(sorter->cycles, sorter->level, token);

    struct sqtt_record record;
    decoder_read_rare_token(decoder, entry, &record);
    if (record.kind == SQTT_RECORD_LOSS)
        finish_all_waves(sorter);
    else if (record.kind == SQTT_RECORD_WAVE_START && record.wave.traced_slot != SQTT_NOT_TRACED)
        start_wave(sorter, &record);
    else if (record.kind == SQTT_RECORD_WAVE_END && record.wave.traced_slot != SQTT_NOT_TRACED)
        stop_wave(sorter, record.wave.traced_slot, WAVE_ENDED);
    return record.kind != SQTT_RECORD_CORRUPT && !sorter->out_of_memory;
}

/* The hot loop. Reads to the end of the window; false if the stream cannot be read further. */
SPECIALISED bool read_window(struct wave_sorter *sorter, const struct token_layout *layout)
{
    struct sqtt_decoder *decoder = sorter->decoder;
    const uint8_t *window = decoder->window;
    size_t position = decoder->position, limit = decoder->limit;
    uint64_t time = decoder->time;

    while (position < limit) {
        uint64_t token = load_short(window, position);
        const struct token_entry *entry = &decoder->table.entries[token_index(token)];
        position += entry->bits;
        time += entry->delta;
        uint32_t kind = entry->kind;
        if (kind == TOKEN_IGNORED)
            continue;

        if (!layout->is_gfx9 && kind == TOKEN_VALU) {
            add_step(sorter, &sorter->slots[bits(token, VALU_SLOT)], time,
                     1 + bits(token, VALU_IS_DOUBLED), STEP_BIT(SQTT_CATEGORY_VALU));
        } else if (!layout->is_gfx9 && kind == TOKEN_READY) {
            for (uint32_t mask = bits(token, SLOT_MASK); mask; mask &= mask - 1)
                mark_ready(&sorter->slots[__builtin_ctz(mask)], time, layout->ready_is_late);
        } else if (layout->is_gfx9 && kind == TOKEN_INSTRUCTION) {
            read_gfx9_instruction(sorter, token);
        } else if (kind == TOKEN_INSTRUCTION) {
            read_instruction(sorter, layout, token, time);
            position +=
                bits(token, NIBBLE_AFTER_INSTRUCTION) == 0 ? 4 : 0; /* Padding mostly follows. */
        } else if (!layout->is_gfx9 && (kind == TOKEN_IMMEDIATE || kind == TOKEN_IMMEDIATE_MASK)) {
            uint32_t mask = kind == TOKEN_IMMEDIATE ? 1u << bits(token, IMMEDIATE_SLOT)
                                                    : bits(token, SLOT_MASK);
            for (; mask; mask &= mask - 1)
                add_immediate(sorter, &sorter->slots[__builtin_ctz(mask)], time, 1);
        } else if (layout->is_gfx9 && kind == TOKEN_GFX9_ISSUE) {
            read_gfx9_issue(sorter, token, time);
        } else {
            decoder->position = position;
            decoder->time = time;
            if (!read_rare_token(sorter, entry))
                return false;
            position = decoder->position;
            time = decoder->time;
        }
    }
    decoder->position = position;
    decoder->time = time;
    return true;
}

static void fill_class_bits(struct wave_sorter *sorter)
{
    for (uint32_t opcode = 0; opcode < ARRAY_LENGTH(sorter->class_bits); opcode++) {
        uint32_t class = sorter->decoder->table.classes[opcode];
        if (class == SQTT_CATEGORY_IMMED || class > CLASS_UNCOUNTED || opcode == OPCODE_SET_PC)
            sorter->class_bits[opcode] = RARE_CLASS;
        else if (class != CLASS_UNCOUNTED)
            sorter->class_bits[opcode] = (uint16_t)STEP_BIT(class);
    }
}

static void read_stream(struct wave_sorter *sorter)
{
    fill_class_bits(sorter);
    issue_cycles_fill(sorter->cycles, sorter->level, 0);
    for (bool more = true; more && decoder_move_window(sorter->decoder) != SQTT_RECORD_END;) {
        sorter->handler->note_progress(sorter->handler->context,
                                       sqtt_decoder_offset(sorter->decoder));
        if (sorter->level == GFX12)
            more = read_window(sorter, &gfx12_layout);
        else if (sorter->level >= GFX11)
            more = read_window(sorter, &gfx11_layout);
        else if (sorter->level >= GFX10)
            more = read_window(sorter, &gfx10_layout);
        else
            more = read_window(sorter, &gfx9_layout);
    }
    finish_all_waves(sorter);
}

bool traced_waves_read(const struct sqtt_format *format, const uint8_t *data, size_t size,
                       const struct traced_wave_handler *handler)
{
    struct wave_sorter sorter = {
        .decoder = sqtt_decoder_create(format, data, size),
        .level = format->level,
        .handler = handler,
    };
    if (!sorter.decoder)
        return false;
    read_stream(&sorter);
    for (size_t slot = 0; slot < SQTT_TRACED_SLOTS; slot++)
        free(sorter.slots[slot].wave);
    free(sorter.decoder);
    return !sorter.out_of_memory;
}
