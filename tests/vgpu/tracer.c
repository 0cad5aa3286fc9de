/* SPDX-License-Identifier: MIT */
#include "tracer.h"

#include "context.h"
#include "counters.h"
#include "kernel.h"
#include "log.h"
#include "survivor.h"
#include "tokens.h"
#include "trace_registers.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define USERDATA_2 0x30d08
#define USERDATA_3 0x30d0c
#define UNPRIVILEGED_REGISTERS 0xb000
#define ALL_ENGINES (1u << 31)
#define BROADCAST 0xe0000000u
#define FINISH_PENDING_AND_DONE 0xffffffu
#define LINE_BYTES 32
#define PATTERN_BYTES 24
#define FLUSH_BYTES ((size_t)256 * 1024)

struct engine {
    uint32_t registers[ENGINE_REGISTER_COUNT];
    bool is_on, is_finished;
    bool finish_is_pending; /* With `slow_finish`, until STATUS is polled for it. */
    uint64_t address, size;
    uint64_t produced; /* Bytes, with those that did not fit. */
    struct tokens tokens;
    uint64_t start_ns, next_reading; /* With `real_time`; the second is in cycles. */
    uint8_t last_nibble; /* What a job left in `tokens`, for a process that takes over. */
};

enum token_class {
    REGISTER_TOKENS,
    EVENT_TOKENS,
    WAVE_TOKENS,
    INSTRUCTION_TOKENS
};

SURVIVES static struct engine engines[MAX_ENGINES];
SURVIVES static uint32_t engine_index = BROADCAST, clock_control, sqg_events;
SURVIVES static atomic_uint engines_on;
SURVIVES static bool is_started;
SURVIVES static uint32_t shader_mhz;
SURVIVES static uint32_t
    enabled_queues; /* A bit for each hardware queue with COMPUTE_ENABLE set. */

/* A trace writes through the address space that started it, whoever's job is running. */
#define TRACE_VIEW(processor)                                                                      \
    ((processor)->view->space ? &(struct view){.serial = (processor)->view->serial}                \
                              : (processor)->view)

#define FOR_EACH_ENGINE(it)                                                                        \
    for (struct engine *it = engines; /* NOLINT(bugprone-macro-parentheses) */                     \
         (it) < engines + chip.engine_count; (it)++)

bool tracer_is_on(void)
{
    return engines_on || counters_are_on();
}

bool tracer_owns(uint32_t address)
{
    return trace_register_find(address) < ENGINE_REGISTER_COUNT;
}

static bool is_gcn(void)
{
    return chip.generation < GFX10;
}

static int number(const struct engine *engine)
{
    return (int)(engine - engines);
}

/* From GFX10 on, the last line of a buffer stays empty. */
static uint64_t stored_bytes(const struct engine *engine)
{
    return smaller(engine->produced, is_gcn() ? engine->size : engine->size - LINE_BYTES);
}

static bool records(const struct engine *engine, enum token_class class)
{
    /* GFX8 and 9 have a bit that includes each token type; later ones have bits that exclude. */
    static const uint32_t included[] = {1 << 2, 1 << 7, 1 << 3, 1 << 10};
    static const uint32_t excluded[] = {1 << 6, 1 << 7, 0, 1 << 8 | 1 << 2};
    if (!is_started || !engine->is_on || (options.waves_only && class < WAVE_TOKENS))
        return false;
    uint32_t mask = engine->registers[TOKEN_MASK];
    return is_gcn() ? mask & included[class] : !(mask & excluded[class]);
}

static struct source source_of(const struct processor *processor)
{
    return processor->is_compute ? (struct source){1, processor->job->ring - 1}
                                 : (struct source){0};
}

static struct wave detailed_wave(const struct engine *engine)
{
    uint32_t mask = engine->registers[MASK];
    return is_gcn() ? (struct wave){bits(mask, 0, 5)}
                    : (struct wave){bits(mask, 4, 4), bits(mask, 0, 2)};
}

/* Stores `size` bytes, or zeros without `data`, as far as they fit. */
static bool append(const struct processor *processor, struct engine *engine, const void *data,
                   uint64_t size)
{
    uint64_t before = stored_bytes(engine);
    engine->produced += size;
    size = stored_bytes(engine) - before;
    return data ? memory_write(TRACE_VIEW(processor), "trace", engine->address + before, data,
                               (size_t)size)
                : memory_fill(TRACE_VIEW(processor), "trace", engine->address + before, 0, size);
}

static bool flush(const struct processor *processor, struct engine *engine, size_t threshold_bytes)
{
    size_t size = engine->tokens.nibbles / 2;
    if (size <= threshold_bytes)
        return true;
    bool ok = append(processor, engine, engine->tokens.bytes, size);
    tokens_take(&engine->tokens);
    return ok;
}

/* Brings the engines and the ring to the same time, and lets the engines read the clock. */
static void keep_step(struct processor *processor)
{
    const uint64_t cycles_between_readings = 4096;
    if (!options.real_time || is_gcn() || !is_started)
        return;
    FOR_EACH_ENGINE (engine) {
        if (!engine->is_on)
            continue;
        uint64_t engine_ns = engine->start_ns + engine->tokens.cycles * 1000 / shader_mhz;
        if (engine_ns < processor->clock_ns)
            tokens_wait(&engine->tokens, (processor->clock_ns - engine_ns) * shader_mhz / 1000);
        else
            processor->clock_ns = engine_ns;
        if (engine->tokens.cycles >= engine->next_reading) {
            tokens_real_time(&engine->tokens, chip_timestamp(processor->clock_ns));
            engine->next_reading = engine->tokens.cycles + cycles_between_readings;
        }
    }
}

static bool check_preconditions(void)
{
    kernel_lock();
    bool has_pstate = context_pstate() != AMDGPU_CTX_STABLE_PSTATE_NONE;
    bool has_vmid = context_has_vmid();
    shader_mhz = (uint32_t)(chip_shader_mhz(context_pstate()) * options.clock_percent / 100);
    kernel_unlock();

    if (!has_pstate)
        return violation("tracing outside a profiling pstate");
    if (!has_vmid)
        return violation("tracing without a reserved VMID");
    if (chip.generation < GFX11 && !(clock_control & 1))
        return violation("tracing with clock gating on");
    if (bits(sqg_events, chip.generation == GFX12 ? 0 : 24, 2) != 3)
        return violation("tracing without SQG events");
    return true;
}

static bool turn_on(const struct processor *processor, struct engine *engine)
{
    const uint32_t *registers = engine->registers;
    bool size_holds_base = !is_gcn() && chip.generation < GFX12;
    uint64_t high = bits(registers[size_holds_base ? SIZE : BASE_HI], 0, 4);
    engine->address = (high << 32 | registers[BASE]) << 12;
    engine->size = (uint64_t)bits(registers[SIZE], size_holds_base ? 8 : 0, 22) << 12;
    if (!engine->size)
        return violation("engine %d has no trace buffer", number(engine));
    if (chip.generation == GFX12 && registers[WPTR])
        return violation("engine %d starts with a stale write pointer", number(engine));
    FOR_EACH_ENGINE (other) {
        if (other->is_on && other->address < engine->address + engine->size &&
            engine->address < other->address + other->size)
            return violation("the buffers of engines %d and %d overlap", number(other),
                             number(engine));
    }
    if (!check_preconditions() ||
        !memory_check(TRACE_VIEW(processor), "trace", engine->address, engine->size, true))
        return false;

    engine->is_on = true;
    engine->is_finished = false;
    engine->produced = engine->tokens.nibbles = 0;
    engine->tokens.cycles = engine->next_reading = 0;
    engine->start_ns = processor->clock_ns;
    engines_on++;
    struct wave detailed = detailed_wave(engine);
    tokens_header(&engine->tokens, &detailed);
    return true;
}

static void log_trace(const struct processor *processor, const struct engine *engine)
{
    size_t size = options.log_payload ? (size_t)stored_bytes(engine) : 0;
    char *payload = allocate(size, 1);
    memory_read(TRACE_VIEW(processor), "trace", engine->address, payload, size);
    char *hex = to_hex(payload, size);
    log_record("trace",
               "'engine':%d,'address':%" PRIu64 ",'size':%" PRIu64 ",'produced':%" PRIu64
               ",'stored':%" PRIu64 ",'bytes':'%s'",
               number(engine), engine->address, engine->size, engine->produced,
               stored_bytes(engine), hex);
    free(hex);
    free(payload);
}

static bool turn_off(const struct processor *processor, struct engine *engine)
{
    if (!engine->is_finished)
        return violation("engine %d was turned off before the FINISH event", number(engine));
    if (engine->finish_is_pending)
        return violation("engine %d was turned off before its last tokens", number(engine));
    if (enabled_queues)
        return violation("the trace ended, but stays enabled on another compute queue");
    log_trace(processor, engine);
    engine->is_on = false;
    engines_on--;
    return true;
}

static bool finish(const struct processor *processor, struct engine *engine)
{
    tokens_align(&engine->tokens);
    bool ok = flush(processor, engine, 0) && append(processor, engine, NULL, options.pad_bytes) &&
              append(processor, engine, NULL, -engine->produced % LINE_BYTES);
    engine->is_finished = true;
    engine->finish_is_pending = options.slow_finish && chip.generation >= GFX11;

    /* Navi3x and Phoenix count from the buffer's address. */
    uint64_t start = chip.generation == GFX11 ? engine->address : 0;
    if (options.hides_overflow && engine->produced > stored_bytes(engine))
        start -= LINE_BYTES;
    engine->registers[WPTR] =
        bits((uint32_t)((start + stored_bytes(engine)) / LINE_BYTES), 0, is_gcn() ? 30 : 29);
    return ok;
}

static struct engine *selected_engine(enum trace_register name)
{
    uint32_t index = bits(engine_index, 16, 8);
    if (engine_index & ALL_ENGINES)
        violation("%s is used with no single engine selected", trace_register_name(name));
    else if (index >= chip.engine_count || !bits(chip.working_engines, index, 1))
        violation("%s is used on engine %u, which is fused off or absent",
                  trace_register_name(name), index);
    else
        return &engines[index];
    return NULL;
}

static bool write_engine(const struct processor *processor, enum trace_register name,
                         uint32_t value)
{
    struct engine *engine = selected_engine(name);
    if (!engine)
        return false;
    engine->registers[name] = value;
    if (name != (is_gcn() ? MODE : CTRL))
        return !engine->is_on || violation("%s is written while engine %d traces",
                                           trace_register_name(name), number(engine));

    bool turns_on = bits(value, is_gcn() ? 21 : 0, 2);
    if (turns_on == engine->is_on)
        return true;
    return turns_on ? turn_on(processor, engine) : turn_off(processor, engine);
}

static void log_access(const char *type, const struct processor *processor,
                       enum trace_register name, uint32_t value, const char *more)
{
    int engine = engine_index & ALL_ENGINES ? -1 : (int)bits(engine_index, 16, 8);
    log_record(type, "'ring':%u,'engine':%d,'register':'%s','value':%u%s", processor->job->ring,
               engine, trace_register_name(name), value, more);
}

static bool record_register(const struct processor *processor, uint32_t address, uint32_t value)
{
    if (options.log_work && is_started && (address == USERDATA_2 || address == USERDATA_3))
        log_record("user_data", "'ring':%u,'value':%u", processor->job->ring, value);
    bool ok = true;
    FOR_EACH_ENGINE (engine) {
        if (records(engine, REGISTER_TOKENS) && bits(engine->registers[TOKEN_MASK], 16, 8)) {
            tokens_register(&engine->tokens, source_of(processor), address, value);
            ok = ok && flush(processor, engine, FLUSH_BYTES);
        }
    }
    return ok;
}

bool tracer_write(struct processor *processor, uint32_t address, uint32_t value, bool privileged)
{
    keep_step(processor);
    if (!counters_write(processor, engine_index, address, value))
        return false;
    enum trace_register name = trace_register_find(address);
    if (name == NOT_A_TRACE_REGISTER)
        return !is_started || record_register(processor, address, value);

    log_access("write", processor, name, value, "");
    if (address < UNPRIVILEGED_REGISTERS && !privileged)
        return violation("%s needs a privileged write", trace_register_name(name));
    switch (name) {
    case GRBM_GFX_INDEX:
        engine_index = value;
        return true;
    case RLC_PERFMON_CLK_CNTL:
        clock_control = value;
        return !tracer_is_on() || check_preconditions();
    case SQG_EVENTS:
        sqg_events = value;
        return !tracer_is_on() || check_preconditions();
    case COMPUTE_ENABLE:
        enabled_queues &= ~(1u << processor->hardware_queue);
        enabled_queues |= (value & 1) << processor->hardware_queue;
        if (processor->is_compute && value & 1)
            is_started = tracer_is_on();
        return true;
    default:
        return write_engine(processor, name, value);
    }
}

static uint32_t read_status(const struct engine *engine)
{
    bool is_done = engine->is_finished && !chip.finish_done_is_broken;
    bool is_full = engine->produced > stored_bytes(engine);
    if (is_gcn())
        return (uint32_t)is_done << 16 |
               (uint32_t)(options.write_error && chip.generation == GFX9) << 28 |
               (uint32_t)engine->is_on << 30 | (uint32_t)is_full << 31;
    return (uint32_t)is_done << 12 | (uint32_t)options.write_error << 24 |
           (uint32_t)engine->is_on << 25;
}

static bool read_engine(enum trace_register name, uint32_t *value)
{
    const struct engine *engine = selected_engine(name);
    if (!engine)
        return false;
    if (name == STATUS)
        *value = read_status(engine);
    else if (name == STATUS2)
        *value = engine->produced > stored_bytes(engine);
    else if (name == CNTR)
        *value = (uint32_t)((engine->produced + options.lost_bytes) / LINE_BYTES);
    else if (name == DROPPED_CNTR)
        *value = 3; /* Hardware reports drops when there were none. */
    else
        *value = engine->registers[name];
    return true;
}

bool tracer_read(struct processor *processor, uint32_t address, uint32_t *value)
{
    enum trace_register name = trace_register_find(address);
    if (!read_engine(name, value))
        return false;
    log_access("read", processor, name, *value, "");
    return true;
}

bool tracer_poll(struct processor *processor, uint32_t address, uint32_t function,
                 uint32_t reference, uint32_t mask, uint32_t *value)
{
    enum trace_register name = trace_register_find(address);
    char condition[64];
    snprintf(condition, sizeof(condition), ",'function':%u,'mask':%u", function, mask);
    log_access("poll", processor, name, reference, condition);
    if (name == STATUS && mask & FINISH_PENDING_AND_DONE && !(engine_index & ALL_ENGINES))
        engines[bits(engine_index, 16, 8) % MAX_ENGINES].finish_is_pending = false;
    return read_engine(name, value);
}

bool tracer_event(struct processor *processor, uint32_t event)
{
    keep_step(processor);
    if (!counters_event(processor, event))
        return false;
    bool steers =
        event == EVENT_TRACE_START || event == EVENT_TRACE_STOP || event == EVENT_TRACE_FINISH;
    if (steers || (event == EVENT_TRACE_MARKER && options.log_work && is_started))
        log_record("event", "'ring':%u,'event':%u", processor->job->ring, event);
    if (event == EVENT_TRACE_START)
        is_started = tracer_is_on();

    bool ok = true;
    FOR_EACH_ENGINE (engine) {
        if (records(engine, EVENT_TOKENS))
            tokens_event(&engine->tokens, source_of(processor), event);
        if (event == EVENT_TRACE_FINISH && engine->is_on && !engine->is_finished)
            ok = ok && finish(processor, engine);
    }
    if (event == EVENT_TRACE_STOP || event == EVENT_TRACE_FINISH)
        is_started = false;
    return ok;
}

void tracer_dispatch(const struct processor *processor)
{
    FOR_EACH_ENGINE (engine) {
        if (records(engine, REGISTER_TOKENS))
            tokens_dispatch(&engine->tokens, source_of(processor));
    }
}

static bool run_instructions(const struct processor *processor, struct engine *engine,
                             const struct wave *wave, uint64_t bytes)
{
    uint64_t start = engine->produced + engine->tokens.nibbles / 2, end = start + bytes;
    uint64_t start_cycles = engine->tokens.cycles;
    for (uint64_t i = 0; engine->produced + engine->tokens.nibbles / 2 < end; i++) {
        if (engine->produced >= engine->size) {
            /* The instructions whose tokens are dropped take their time all the same. */
            uint64_t done = engine->produced + engine->tokens.nibbles / 2 - start;
            if (done > 0)
                engine->tokens.cycles =
                    start_cycles + (engine->tokens.cycles - start_cycles) * bytes / done;
            engine->produced = end - engine->tokens.nibbles / 2;
            break;
        }
        tokens_instruction(&engine->tokens, wave, i);
        if (!flush(processor, engine, FLUSH_BYTES))
            return false;
    }
    return true;
}

/* The waits for memory share the wave's time. Returns the cycles that are left. */
static uint64_t run_path(struct engine *engine, const struct wave *wave, const struct path *path,
                         uint64_t cycles)
{
    uint64_t share = path->wait_count ? cycles / path->wait_count / 4 * 4 : 0;
    for (const struct path_step *step = path->steps; step != path->steps + path->count; step++) {
        if (step->unit == UNIT_WAIT && share)
            tokens_wait(&engine->tokens, share);
        tokens_step(&engine->tokens, wave, step);
    }
    return cycles - share * path->wait_count;
}

static bool run_stage(const struct processor *processor, struct engine *engine, unsigned stage,
                      const struct path *path, uint64_t cycles, uint64_t instruction_bytes,
                      uint64_t waves)
{
    if (is_gcn() ? !bits(engine->registers[MODE], 3 * stage, 3)
                 : !bits(engine->registers[MASK], 10 + stage, 1))
        return true;

    struct wave detailed = detailed_wave(engine);
    detailed.slot = stage;
    detailed.source = source_of(processor);
    struct wave other = {detailed.unit ^ 1, 1, stage, detailed.source};
    tokens_wave_start(&engine->tokens, &detailed);
    tokens_wave_start(&engine->tokens, &other);
    for (uint64_t i = 2; i < waves; i++) {
        tokens_wave_end(&engine->tokens, &other);
        tokens_wave_start(&engine->tokens, &other);
        if (!flush(processor, engine, FLUSH_BYTES))
            return false;
    }
    if (records(engine, INSTRUCTION_TOKENS) && path->count > 0)
        cycles = run_path(engine, &detailed, path, cycles);
    else if (records(engine, INSTRUCTION_TOKENS) &&
             !run_instructions(processor, engine, &detailed, instruction_bytes))
        return false;
    tokens_wait(&engine->tokens, cycles);
    tokens_wave_end(&engine->tokens, &detailed);
    tokens_wave_end(&engine->tokens, &other);
    return flush(processor, engine, FLUSH_BYTES);
}

bool tracer_waves(struct processor *processor, unsigned stages,
                  const struct shader_launch *launches, uint64_t cycles, uint64_t waves)
{
    if (processor->is_compute && processor->job->ring == options.untraced_ring)
        return true;
    unsigned count = (unsigned)__builtin_popcount(stages), sharers = 0;
    bool follows = false;
    FOR_EACH_ENGINE (engine) {
        sharers += records(engine, WAVE_TOKENS);
        follows |= records(engine, INSTRUCTION_TOKENS);
    }
    /* GFX8's code is not read, so its waves run a fixed pattern. */
    follows &= options.work_bytes == FOLLOW_SHADERS && chip.generation >= GFX9;
    uint64_t bytes = options.work_bytes == FOLLOW_SHADERS ? PATTERN_BYTES : options.work_bytes;
    struct path paths[STAGE_COUNT] = {0};
    for (unsigned stage = 0; follows && stage < STAGE_COUNT; stage++) {
        if (bits(stages, stage, 1))
            paths[stage] = shader_path_follow(processor->view, &launches[stage]);
    }

    bool ok = true;
    FOR_EACH_ENGINE (engine) {
        if (!records(engine, WAVE_TOKENS))
            continue;
        uint64_t share = sharers > 1 ? waves / sharers-- : waves;
        waves -= share;
        /* The pixel shader, bit 0, runs last. */
        for (unsigned stage = STAGE_COUNT; ok && stage--;) {
            if (bits(stages, stage, 1))
                ok = run_stage(processor, engine, stage, &paths[stage], cycles / count,
                               bytes / count, stage == PS || stage == CS ? share : 0);
        }
    }
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        free(paths[stage].steps);
    keep_step(processor);
    return ok;
}

bool tracer_end_job(struct processor *processor)
{
    if (engine_index != BROADCAST)
        return violation("a job ended with register writes not broadcast");
    FOR_EACH_ENGINE (engine) {
        if (engine->is_on &&
            !(memory_check(TRACE_VIEW(processor), "trace", engine->address, engine->size, true) &&
              flush(processor, engine, 0)))
            return false;
        engine->last_nibble = engine->is_on && engine->tokens.nibbles ? engine->tokens.bytes[0] : 0;
    }
    return true;
}

void tracer_take_over(void)
{
    FOR_EACH_ENGINE (engine) {
        engine->tokens.capacity_bytes = LINE_BYTES;
        engine->tokens.bytes = allocate(LINE_BYTES, 1);
        engine->tokens.bytes[0] = engine->last_nibble;
    }
}

void tracer_reset(void)
{
    FOR_EACH_ENGINE (engine) {
        free(engine->tokens.bytes);
        memset(engine, 0, sizeof(*engine));
    }
    engine_index = BROADCAST;
    engines_on = 0;
    counters_reset();
    enabled_queues = 0;
    is_started = false;
}
