/* SPDX-License-Identifier: MIT */
/* Reads one shader engine's tokens, GFX9 to GFX12, in a single pass and in constant memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "reader/instruction.h"
#include "sqtt/chip.h"

/* Pipe 0 is the graphics ring; the others are the compute engine's four. */
#define SQTT_PIPE_GRAPHICS 0u
#define SQTT_PIPE_COUNT 5u
#define SQTT_WAVE_LOCATIONS 4096u
#define SQTT_TRACED_SLOTS 64u
#define SQTT_NOT_TRACED SQTT_TRACED_SLOTS
#define SQTT_STAGE_COUNT 64u
/* The hardware writes whole blocks of this many bytes. */
#define SQTT_BLOCK_SIZE 32u
#define SQTT_REAL_TIME_BITS 36
#define SQTT_BATCH_SIZE 1024u

struct sqtt_format {
    enum gfx_level level; /* Tokens do not tell GFX11.5 or 11.7 from GFX11. */
    uint32_t prefix_size; /* of the header that ROCm's tools put before a GFX9 stream */
    uint32_t traced_cu;   /* GFX9 only: later streams name it themselves */
};

/* Recognises a stream by its first tokens. Returns 0, -ENOTSUP for a generation after GFX12, or
 * -EINVAL. */
int sqtt_detect(const uint8_t *data, size_t size, struct sqtt_format *format);

enum sqtt_record_kind {
    SQTT_RECORD_WAVE_START,
    SQTT_RECORD_WAVE_END,
    SQTT_RECORD_USERDATA,    /* a dword of a marker */
    SQTT_RECORD_LAUNCH,      /* the pipe's next waves belong to a new dispatch */
    SQTT_RECORD_WORK_PASSED, /* the event that follows each draw or dispatch has passed a stage */
    SQTT_RECORD_LOSS,        /* the hardware dropped tokens */
    SQTT_RECORD_REAL_TIME,   /* a reading of the GPU's timestamp counter; from GFX10 */
    SQTT_RECORD_PROGRESS,    /* comes about once a megabyte */
    /* The last record is one of these two. */
    SQTT_RECORD_END,     /* even a complete stream may end inside a token, which is dropped */
    SQTT_RECORD_CORRUPT, /* at sqtt_decoder_offset() is no token of this generation */
};

struct sqtt_record {
    uint64_t time; /* shader clock cycles from the start of the stream */
    enum sqtt_record_kind kind;
    uint32_t pipe; /* not of a wave's end */
    union {
        struct {
            uint32_t location;    /* below SQTT_WAVE_LOCATIONS; one wave runs there at a time */
            uint32_t traced_slot; /* or SQTT_NOT_TRACED */
        } wave;
        struct {
            uint32_t value;
            bool may_begin_marker;
        } userdata;
        uint64_t program;   /* the address of a launch's shader, or 0 */
        uint64_t timestamp; /* the counter's low bits: at least SQTT_REAL_TIME_BITS */
        uint32_t stage;     /* an opaque number below SQTT_STAGE_COUNT */
    };
};

struct sqtt_token_counts {
    uint64_t register_writes, events;
};

struct sqtt_decoder;

/* `data` must outlive the decoder, which free() releases. NULL when out of memory. */
struct sqtt_decoder *sqtt_decoder_create(const struct sqtt_format *format, const uint8_t *data,
                                         size_t size);

/* Gives the next records, at least one, and returns their number. Instruction tokens are only
 * counted. A traced wave's start, a loss and an ending are the last of their batch. Time can go
 * back between batches, but not within one. */
size_t sqtt_decoder_read(struct sqtt_decoder *decoder, struct sqtt_record records[SQTT_BATCH_SIZE]);

/* Moves out what was counted in a traced slot since the last call. A wave's tokens are complete
 * when the next wave starts in its slot, or the stream ends. */
void sqtt_decoder_take_instructions(struct sqtt_decoder *decoder, uint32_t traced_slot,
                                    uint64_t counts[SQTT_CATEGORY_COUNT]);

size_t sqtt_decoder_offset(const struct sqtt_decoder *decoder);
struct sqtt_token_counts sqtt_decoder_counts(const struct sqtt_decoder *decoder);
