/* SPDX-License-Identifier: MIT */
#include "stream_samples.h"

#include <string.h>

#include "random.h"

struct maker {
    struct sample *sample;
    struct model *model;
    uint64_t random;
    uint32_t label;
    /* The open piece of a chain: its start, and the size field that leads to it, or 0. */
    size_t start, link;
    struct copier_ib first;
};

/* A command buffer that is being recorded. */
struct recorder {
    struct call_list *call_list; /* NULL if it is unprobed. */
    struct api_call *calls;
};

uint32_t sample_label(uint32_t text)
{
    return text ? ((text & 0xff) - '0') << 6 | ((text >> 8) - '0') : 0;
}

static uint32_t roll(struct maker *maker, uint32_t limit)
{
    return random_below(&maker->random, limit);
}

static void close_piece(struct maker *maker)
{
    struct copier_ib piece = model_ib(maker->model, maker->start);
    if (maker->link)
        maker->model->memory.items[maker->link] |= piece.dwords;
    else
        maker->first = piece;
}

static void chain(struct maker *maker)
{
    uint64_t next = MODEL_MEMORY + 4 * (maker->model->memory.count + 4);
    MODEL_PACKET(maker->model, PM4_INDIRECT_BUFFER, PM4_ADDRESS(next), PM4_IB_CHAIN | PM4_IB_VALID);
    close_piece(maker);
    maker->start = maker->model->memory.count;
    maker->link = maker->start - 1;
    model_emit(maker->model, &(uint32_t){PM4_NOP_DWORD}, 1);
}

static void filler(struct maker *maker)
{
    struct model *model = maker->model;
    for (uint32_t count = roll(maker, 4); count; count--) {
        uint32_t choice = roll(maker, 12);
        if (choice == 0)
            chain(maker);
        else if (choice == 1) /* A payload that looks like a draw. */
            MODEL_PACKET(model, PM4_NOP, pm4_header(PM4_DRAW_INDEX_AUTO, 2), 3, 2);
        else if (choice == 2) /* The program's own buffer marker. */
            MODEL_PACKET(model, PM4_COPY_DATA, 0x100505, 1 << 12, 0, 0x1000, 0);
        else if (choice < 5)
            MODEL_PACKET(model, PM4_EVENT_WRITE, PM4_EVENT_CS_PARTIAL_FLUSH | PM4_EVENT_INDEX(4));
        else
            MODEL_PACKET(model, PM4_SET_SH_REG, 8 + roll(maker, 8), roll(maker, 4), 7);
    }
}

static void work(struct maker *maker, struct sample_work truth, bool is_compute, bool shares_waves)
{
    struct model *model = maker->model;
    uint32_t serial = ++maker->sample->work_count;
    truth.label = maker->label;
    maker->sample->works[serial] = truth;

    if (is_compute) {
        if (!roll(maker, 3))
            MODEL_PACKET(model, PM4_COND_EXEC, 0x1000, 0, 0, 5);
        MODEL_PACKET(model, PM4_DISPATCH_DIRECT, serial, 1, 1, 1);
    } else if (shares_waves || roll(maker, 4)) {
        MODEL_PACKET(model, PM4_DRAW_INDEX_2, serial, 0, 0, 3, shares_waves ? 0x20 : 0);
    } else {
        MODEL_PACKET(model, PM4_DRAW_INDIRECT_MULTI, serial, 0, 0, 0, 2, 0, 0, 16, 2);
    }
}

static void log_call(struct maker *maker, struct recorder *recorder, struct api_call call)
{
    struct call_list *call_list = recorder->call_list;
    if (!call_list)
        return;
    recorder->calls[call_list->call_count++] = call;
    if (call.anchored)
        model_anchor(maker->model, call_list->number, call_list->anchor_count++);
}

static struct api_call launch_call(struct maker *maker, bool is_compute)
{
    return (struct api_call){
        .role = CALL_ROLE_LAUNCH,
        .is_compute = is_compute,
        .api = is_compute ? MARKER_CALL_DISPATCH : MARKER_CALL_DRAW,
        .event = is_compute ? MARKER_EVENT_DISPATCH : MARKER_EVENT_DRAW,
        .packets = is_compute || roll(maker, 2) ? 1 : 1 + roll(maker, 3),
        .launch.pipeline = (void *)(uintptr_t)(100 + roll(maker, 3)),
    };
}

static void log_launch(struct maker *maker, struct recorder *recorder, struct api_call call)
{
    struct sample_work truth = {call.event, 0, (uintptr_t)call.launch.pipeline,
                                recorder->call_list};
    for (uint32_t i = 0; i <= call.repeats; i++) {
        for (uint32_t left = call.packets; left--;)
            work(maker, truth, call.is_compute, left && roll(maker, 2));
        filler(maker);
    }
    log_call(maker, recorder, call);
}

static void launch(struct maker *maker, struct recorder *recorder)
{
    struct api_call call = launch_call(maker, !roll(maker, 3));
    call.anchored = true;
    log_launch(maker, recorder, call);
}

static void driver_call(struct maker *maker, struct recorder *recorder)
{
    static const struct api_call calls[] = {
        {CALL_ROLE_OTHER, true, true, false, MARKER_CALL_COPY_IMAGE, MARKER_EVENT_COPY_IMAGE, 1},
        {CALL_ROLE_OTHER, true, true, false, MARKER_CALL_FILL_BUFFER, MARKER_EVENT_FILL_BUFFER},
        {CALL_ROLE_OTHER, false, true, false, MARKER_CALL_RESOLVE_IMAGE,
         MARKER_EVENT_RESOLVE_IMAGE},
        {CALL_ROLE_PASS, false, true, false, MARKER_CALL_END_RENDER_PASS, MARKER_EVENT_INTERNAL},
        {CALL_ROLE_BARRIER, false, true, false, MARKER_CALL_PIPELINE_BARRIER,
         MARKER_EVENT_PIPELINE_BARRIER, .barrier = MARKER_BARRIER_PIPELINE},
    };
    struct api_call call = calls[roll(maker, sizeof(calls) / sizeof(*calls))];
    for (uint32_t count = call.packets + roll(maker, 3); count; count--) {
        work(maker, (struct sample_work){call.event, .probed = recorder->call_list}, roll(maker, 2),
             false);
        filler(maker);
    }
    log_call(maker, recorder, call);
}

static void label(struct maker *maker, struct recorder *recorder, enum marker_label kind)
{
    struct sample *sample = maker->sample;
    struct api_call call = {CALL_ROLE_LABEL, .api = MARKER_CALL_NONE, .label.kind = kind};
    if (kind == MARKER_LABEL_POP) {
        maker->label = sample->label_parents[maker->label];
    } else {
        uint32_t number = ++sample->label_count;
        sample->label_parents[number] = maker->label;
        sample->label_texts[number][0] = (char)('0' + (number >> 6));
        sample->label_texts[number][1] = (char)('0' + (number & 63));
        call.label.text = sample->label_texts[number];
        maker->label = number;
    }
    log_call(maker, recorder, call);
}

/* An anchored draw, and a series of three more calls, of which the second may be in a label. */
static void series(struct maker *maker, struct recorder *recorder)
{
    bool labelled = recorder->call_list && roll(maker, 2);
    for (int i = 0; i < 4; i++) {
        struct api_call call = launch_call(maker, false);
        call.ends_series = i == 3;
        call.anchored = i == 0 || call.ends_series;
        call.repeats = call.anchored ? 0 : roll(maker, 4);
        if (labelled && i > 1)
            label(maker, recorder, call.ends_series ? MARKER_LABEL_POP : MARKER_LABEL_PUSH);
        log_launch(maker, recorder, call);
    }
}

static uint32_t record(struct maker *maker, bool is_primary);

/* A secondary is copied into its primary, or called; the primary's chain then jumps over it. */
static void execute(struct maker *maker, struct recorder *recorder)
{
    struct model *model = maker->model;
    struct api_call call = {CALL_ROLE_EXECUTE, .api = MARKER_CALL_EXECUTE_COMMANDS,
                            .event = MARKER_EVENT_UNKNOWN};
    if (roll(maker, 2)) {
        call.secondary = record(maker, false);
    } else {
        MODEL_PACKET(model, PM4_INDIRECT_BUFFER, 0, 0, PM4_IB_CHAIN | PM4_IB_VALID);
        close_piece(maker);
        size_t jump = model->memory.count - 3;
        struct copier_ib first = maker->first;

        maker->start = model->memory.count;
        maker->link = 0;
        call.secondary = record(maker, false);
        close_piece(maker);
        struct copier_ib callee = maker->first;

        maker->first = first;
        maker->start = model->memory.count;
        maker->link = jump + 2;
        model->memory.items[jump] = (uint32_t)(MODEL_MEMORY + 4 * maker->start);
        model->memory.items[jump + 1] = MODEL_MEMORY >> 32;
        MODEL_PACKET(model, PM4_INDIRECT_BUFFER, PM4_ADDRESS(callee.address), callee.dwords);
    }
    call.may_add_work = !call.secondary;
    log_call(maker, recorder, call);
}

/* Gives its call list's number, or 0. */
static uint32_t record(struct maker *maker, bool is_primary)
{
    static const struct api_call edge = {.anchored = true, .api = MARKER_CALL_NONE};
    struct model *model = maker->model;
    struct recorder recorder = {0};
    if (roll(maker, 5) && model->call_list_count < SAMPLE_MAX_CALL_LISTS) {
        recorder.calls = maker->sample->calls[model->call_list_count];
        recorder.call_list = &maker->sample->call_lists[model->call_list_count];
        *recorder.call_list = (struct call_list){++model->call_list_count, recorder.calls};
    }
    uint32_t outer_label = maker->label;

    model_emit(model, &(uint32_t){PM4_NOP_DWORD}, 1);
    /* One that resumes a render pass starts without an anchor. */
    bool starts_at_ib_boundary = is_primary && !roll(maker, 4);
    if (starts_at_ib_boundary) {
        driver_call(maker, &recorder);
        launch(maker, &recorder);
    } else {
        log_call(maker, &recorder, edge);
    }

    for (uint32_t count = roll(maker, is_primary ? 20 : 6); count; count--) {
        uint32_t choice = roll(maker, 10);
        filler(maker);
        if (choice == 0)
            series(maker, &recorder);
        else if (choice < 3)
            launch(maker, &recorder);
        else if (choice < 7)
            driver_call(maker, &recorder);
        else if (choice == 7 && is_primary)
            execute(maker, &recorder);
        else if (recorder.call_list)
            label(maker, &recorder,
                  maker->label != outer_label && roll(maker, 2) ? MARKER_LABEL_POP
                                                                : MARKER_LABEL_PUSH);
    }
    while (maker->label != outer_label)
        label(maker, &recorder, MARKER_LABEL_POP);

    log_call(maker, &recorder, (struct api_call){.anchored = !is_primary, .api = MARKER_CALL_NONE});
    if (!recorder.call_list)
        return 0;
    recorder.call_list->starts_at_ib_boundary = starts_at_ib_boundary;
    recorder.call_list->ends_at_ib_boundary = is_primary;
    return recorder.call_list->number;
}

void sample_make(struct sample *sample, struct model *model, uint64_t seed)
{
    struct maker maker = {sample, model, seed};
    memset(sample, 0, sizeof(*sample));
    model->call_lists = sample->call_lists;
    sample->ib_count = 1 + roll(&maker, 3);

    for (uint32_t i = 0; i < sample->ib_count; i++) {
        maker.start = model->memory.count;
        maker.link = 0;
        record(&maker, true);
        if (roll(&maker, 2)) {
            chain(&maker);
            record(&maker, true);
        }
        close_piece(&maker);
        sample->ibs[i] = maker.first;
    }
}
