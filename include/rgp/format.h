/* SPDX-License-Identifier: MIT */
/* The bytes of an .rgp file: a header, then chunks. Layouts are those of Mesa's ac_rgp.c and PAL's
 * sqtt_file_format.h. Every field is naturally aligned and all padding is spelled out, so 32-bit
 * and 64-bit builds agree. Chunks lie at any offset: copy them out before use. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

#define RGP_MAGIC UINT32_C(0x50303042)
#define RGP_VERSION_MAJOR 1
#define RGP_VERSION_MINOR 6
/* Chunk sizes and trace offsets are signed 32-bit numbers. */
#define RGP_MAX_FILE_SIZE ((uint64_t)INT32_MAX)
#define RGP_MAX_ENGINES 32
/* GPU addresses are stored without their sign extension. */
#define RGP_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

#define RGP_HEADER_SEMAPHORE_TIMING_ETW 0x1u

struct rgp_header {
    uint32_t magic;
    uint32_t version_major, version_minor;
    uint32_t flags;
    uint32_t first_chunk_offset;
    /* Local time, as in struct tm. */
    int32_t second, minute, hour, day_of_month, month, year, day_of_week, day_of_year, is_dst;
};

enum rgp_chunk_type {
    RGP_CHUNK_ASIC_INFO = 0,
    RGP_CHUNK_TRACE_DESCRIPTION = 1,
    RGP_CHUNK_TRACE_DATA = 2,
    RGP_CHUNK_API_INFO = 3,
    RGP_CHUNK_QUEUE_EVENTS = 5,
    RGP_CHUNK_CLOCK_CALIBRATION = 6,
    RGP_CHUNK_CPU_INFO = 7,
    RGP_CHUNK_CODE_OBJECTS = 9,
    RGP_CHUNK_LOADER_EVENTS = 10,
    RGP_CHUNK_PSO_CORRELATION = 11,
    RGP_CHUNK_COUNTERS = 128, /* DERIVED_SPM_DB */
};

struct rgp_chunk_header {
    uint8_t type;  /* enum rgp_chunk_type */
    uint8_t index; /* counts the chunks of one type */
    uint16_t reserved;
    uint16_t version_minor, version_major;
    uint32_t size; /* with this header */
    uint32_t padding;
};

struct rgp_cpu_info {
    struct rgp_chunk_header header;
    char vendor[16];
    char brand[48];
    uint32_t reserved[2];
    uint64_t timestamp_hz;
    uint32_t clock_mhz;
    uint32_t logical_cores, physical_cores;
    uint32_t ram_mib;
};

#define RGP_ASIC_PACKER_NUMBERING 0x1u
#define RGP_ASIC_PS1_EVENT_TOKENS 0x2u

enum rgp_gpu_type {
    RGP_GPU_INTEGRATED = 1,
    RGP_GPU_DISCRETE = 2,
};

enum rgp_gfxip {
    RGP_GFXIP_8 = 0x3,
    RGP_GFXIP_8_1 = 0x4,
    RGP_GFXIP_9 = 0x5,
    RGP_GFXIP_10 = 0x7,
    RGP_GFXIP_10_3 = 0x9,
    RGP_GFXIP_11 = 0xc,
    RGP_GFXIP_11_5 = 0xd,
    RGP_GFXIP_12 = 0x10,
    RGP_GFXIP_11_7 = 0x11,
};

struct rgp_asic_info {
    struct rgp_chunk_header header;
    uint64_t flags;
    uint64_t trace_shader_clock_hz, trace_memory_clock_hz;
    uint32_t device_id, revision_id;
    uint32_t vgprs_per_simd, sgprs_per_simd;
    uint32_t engines, cus_per_engine, simds_per_cu, waves_per_simd;
    uint32_t min_vgpr_alloc, vgpr_alloc_granularity;
    uint32_t min_sgpr_alloc, sgpr_alloc_granularity;
    uint32_t hardware_contexts;
    uint32_t gpu_type; /* enum rgp_gpu_type */
    uint32_t gfxip;    /* enum rgp_gfxip */
    uint32_t gpu_index;
    uint32_t gds_size, gds_per_engine;
    uint32_t ce_ram_size, ce_ram_size_graphics, ce_ram_size_compute;
    uint32_t max_dedicated_cus;
    uint64_t vram_size;
    uint32_t vram_bus_width;
    uint32_t l2_cache_size, l1_cache_size, lds_size;
    char name[256];
    float alu_per_clock, textures_per_clock, primitives_per_clock, pixels_per_clock;
    uint64_t timestamp_hz;
    uint64_t max_shader_clock_hz, max_memory_clock_hz;
    uint32_t memory_ops_per_clock, memory_type;
    uint32_t lds_granularity;
    uint16_t cu_mask[RGP_MAX_ENGINES][2];
    uint8_t reserved1[128];
    uint32_t pixel_packer_mask[4];
    uint8_t reserved2[16];
    uint32_t gl1_cache_size, instruction_cache_size, scalar_cache_size, mall_cache_size;
    uint32_t padding;
};

#define RGP_API_VULKAN 1
#define RGP_CUT_OFF_MARKER "sqtt-capture: cut off"

enum rgp_instruction_trace_mode {
    RGP_INSTRUCTION_TRACE_DISABLED = 0,
    RGP_INSTRUCTION_TRACE_FULL_FRAME = 1,
};

struct rgp_api_info {
    struct rgp_chunk_header header;
    uint32_t api;
    uint16_t api_version_major, api_version_minor;
    uint32_t profiling_mode; /* 0: from present to present */
    uint32_t reserved1;
    /* Labels that began and ended the capture. RGP's format uses them in another mode only, so we
     * keep RGP_CUT_OFF_MARKER in the second. */
    char start_marker[256], end_marker[256];
    uint32_t instruction_trace_mode; /* enum rgp_instruction_trace_mode */
    uint32_t reserved2;
    uint64_t instruction_trace_data; /* for a full frame: a bit for each engine that has them */
};

struct rgp_trace_description {
    struct rgp_chunk_header header;
    uint32_t engine;
    uint32_t token_version;
    uint16_t marker_spec_version, marker_api_version;
    uint32_t traced_unit;
};

/* The tokens follow. */
struct rgp_trace_data {
    struct rgp_chunk_header header;
    uint32_t offset; /* of the tokens, from the start of the file */
    uint32_t size;
};

/* Each record that follows is a 32-bit size, a multiple of 4, and an ELF file padded to it. */
struct rgp_code_object_table {
    struct rgp_chunk_header header;
    uint32_t offset; /* of this chunk */
    uint32_t flags;
    uint32_t size; /* of this chunk */
    uint32_t count;
};

/* Heads the loader events and the PSO correlations. */
struct rgp_record_table {
    struct rgp_chunk_header header;
    uint32_t offset; /* of this chunk */
    uint32_t flags;
    uint32_t record_size;
    uint32_t count;
};

/* Names a code object in the loader events, the correlations and the object's own metadata. */
struct rgp_hash {
    uint64_t low, high;
};

enum rgp_loader_event_type {
    RGP_LOADER_LOAD = 0,
    RGP_LOADER_UNLOAD = 1,
};

struct rgp_loader_event {
    uint32_t type; /* enum rgp_loader_event_type */
    uint32_t reserved;
    uint64_t address; /* of the object's .text */
    struct rgp_hash code_object;
    uint64_t cpu_time;
};

/* Ties the hash in a pipeline-bind marker to a code object. A pipeline may have several. */
struct rgp_correlation {
    uint64_t api_hash;
    struct rgp_hash code_object;
    char name[64];
};

/* The queues follow, then the events. */
struct rgp_queue_table {
    struct rgp_chunk_header header;
    uint32_t queue_count, queues_size;
    uint32_t event_count, events_size;
};

enum rgp_queue_type {
    RGP_QUEUE_UNIVERSAL = 1,
    RGP_QUEUE_COMPUTE = 2,
    RGP_QUEUE_DMA = 3,
};

enum rgp_engine_type {
    RGP_ENGINE_UNIVERSAL = 1,
    RGP_ENGINE_COMPUTE = 2,
    RGP_ENGINE_DMA = 4,
};

struct rgp_queue {
    uint64_t id;
    uint64_t context;
    uint8_t queue_type;  /* enum rgp_queue_type */
    uint8_t engine_type; /* enum rgp_engine_type */
    uint8_t reserved[6];
};

enum rgp_queue_event_type {
    RGP_QUEUE_SUBMIT = 0, /* of one command buffer */
    RGP_QUEUE_SIGNAL = 1,
    RGP_QUEUE_WAIT = 2,
    RGP_QUEUE_PRESENT = 3,
};

struct rgp_queue_event {
    uint32_t type;              /* enum rgp_queue_event_type */
    uint32_t command_buffer_id; /* as in its markers */
    uint64_t frame;
    uint32_t queue;           /* index in the table */
    uint32_t index_in_submit; /* of the command buffer */
    uint64_t handle;          /* the command buffer or semaphore */
    uint64_t cpu_time;
    uint64_t gpu_times[2]; /* a submit's start and end; a present has only the first */
};

/* One instant on both clocks, in the ticks that the CPU and ASIC chunks give. */
struct rgp_clock_sample {
    uint64_t cpu_time, gpu_time;
};

struct rgp_clock_calibration {
    struct rgp_chunk_header header;
    struct rgp_clock_sample sample;
    uint64_t reserved;
};

/* 64-bit timestamps follow, a record for each group, counter and component, and then for each
 * counter and each component a double for each timestamp. */
struct rgp_counter_table {
    struct rgp_chunk_header header;
    uint32_t offset; /* of the timestamps, from the chunk's start */
    uint32_t flags;
    uint32_t sample_count, group_count, counter_count, component_count;
    uint32_t interval; /* in shader cycles */
};

enum rgp_counter_unit {
    RGP_UNIT_PERCENT = 1,
    RGP_UNIT_CYCLES = 2,
    RGP_UNIT_BYTES = 4,
    RGP_UNIT_ITEMS = 5,
};

/* A group's record goes on with its number of counters; a counter's with its number of components
 * and its unit; a component's with its unit. Then come the name and the description, unterminated
 * and unpadded, and the members' 32-bit indices. */
struct rgp_counter_record {
    uint32_t size;
    uint32_t name_offset; /* from the record's start */
    uint32_t name_length, description_length;
};

#define RGP_ASSERT_LAYOUT(type, size, member, offset)                                              \
    static_assert(sizeof(struct type) == (size) && offsetof(struct type, member) == (offset), #type)

RGP_ASSERT_LAYOUT(rgp_header, 56, second, 20);
RGP_ASSERT_LAYOUT(rgp_chunk_header, 16, size, 8);
RGP_ASSERT_LAYOUT(rgp_cpu_info, 112, timestamp_hz, 88);
RGP_ASSERT_LAYOUT(rgp_asic_info, 768, vram_size, 128);
RGP_ASSERT_LAYOUT(rgp_asic_info, 768, timestamp_hz, 424);
RGP_ASSERT_LAYOUT(rgp_api_info, 560, instruction_trace_data, 552);
RGP_ASSERT_LAYOUT(rgp_trace_description, 32, traced_unit, 28);
RGP_ASSERT_LAYOUT(rgp_trace_data, 24, size, 20);
RGP_ASSERT_LAYOUT(rgp_code_object_table, 32, count, 28);
RGP_ASSERT_LAYOUT(rgp_record_table, 32, count, 28);
RGP_ASSERT_LAYOUT(rgp_loader_event, 40, cpu_time, 32);
RGP_ASSERT_LAYOUT(rgp_correlation, 88, name, 24);
RGP_ASSERT_LAYOUT(rgp_queue_table, 32, events_size, 28);
RGP_ASSERT_LAYOUT(rgp_queue, 24, queue_type, 16);
RGP_ASSERT_LAYOUT(rgp_queue_event, 56, gpu_times, 40);
RGP_ASSERT_LAYOUT(rgp_clock_calibration, 40, sample, 16);
RGP_ASSERT_LAYOUT(rgp_counter_table, 44, interval, 40);
