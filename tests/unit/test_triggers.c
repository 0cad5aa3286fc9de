/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trigger/frame_wait.h"
#include "trigger/marks.h"
#include "trigger/rerecording.h"
#include "trigger/swapchains.h"
#include "trigger/triggers.h"
#include "util/macros.h"

struct run {
    struct settings settings;
    struct triggers triggers;
    uint64_t now_ns;
    char captures[512];
};

static void note_range(struct run *run, const struct trigger_range *range)
{
    size_t used = strlen(run->captures);
    int unit = range->cause == TRIGGER_HITCH ? 'h' : range->by_frame ? 'f' : 's';
    snprintf(run->captures + used, sizeof(run->captures) - used, "%s%c%" PRIu64 "-%" PRIu64,
             used ? " " : "", unit, range->first, range->last);
}

static void note_closed(struct run *run, const struct triggers *before)
{
    const struct triggers *triggers = &run->triggers;
    if (before->has_excerpt && !triggers->has_excerpt)
        note_range(run, &triggers->excerpt);
    if (before->is_open && !triggers->is_open && triggers->range.cause != TRIGGER_RECORDER)
        note_range(run, &triggers->range);
}

/* s, u, n: a probed, unprobed or empty submit. p, P: a present, after 1 or 100 ns. B, E: AMD's
 * labels. x, v, l: the other boundaries. (, ): capture labels. F, S: a request by frame or submit.
 * L: the layer takes 100 ns.
 */
static void step(struct run *run, char event)
{
    struct triggers *triggers = &run->triggers;
    static const char submits[] = "nsu";
    const char *submit = strchr(submits, event);
    struct triggers before = *triggers;
    if ((submit || event == 'p' || event == 'P') && triggers_yield_recorder(triggers))
        note_closed(run, &before);
    if (submit)
        triggers_before_submit(triggers, (enum submitted_work)(submit - submits));
    if (event == 'p' || event == 'P')
        triggers_before_present(triggers);
    run->now_ns += event == 'P' || event == 'L' ? 100 : 1;

    static const char boundaries[] = "pBExvl";
    const char *boundary = strchr(boundaries, event == 'P' ? 'p' : event);
    before = *triggers;
    if (boundary)
        triggers_boundary(triggers, (enum boundary)(boundary - boundaries), run->now_ns);
    else if (submit)
        triggers_after_submit(triggers);
    else if (event == '(')
        triggers_begin_label(triggers);
    else if (event == ')')
        triggers_end_label(triggers);
    else if (event == 'F' || event == 'S')
        triggers_request(triggers, event == 'F', run->settings.count);
    else if (event == '.')
        triggers_close(triggers);
    else if (event == 'L')
        triggers_discount_time(triggers, 100);
    note_closed(run, &before);
}

struct example {
    const char *events, *captures;
    const char *frames, *submits;
    uint64_t count, slow_frame_ns, delay_ns, max_hitches, missed;
    enum frame_source source;
    enum probe_policy probe;
    bool keeps_past_frames;
};

static void begin(struct run *run, const struct example *example)
{
    *run = (struct run){.settings = {.count = example->count ? example->count : 1,
                                     .slow_frame_ns = example->slow_frame_ns,
                                     .delay_ns = example->delay_ns,
                                     .max_hitches = example->max_hitches,
                                     .frame_source = example->source,
                                     .probe = example->probe}};
    assert_true(!example->frames || parse_ranges(example->frames, &run->settings.frames));
    assert_true(!example->submits || parse_ranges(example->submits, &run->settings.submits));
    triggers_init(&run->triggers, &run->settings, example->keeps_past_frames, 0);
}

static void examples_give_their_captures(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"spspsp", "f0-0", .frames = "0"},
        {"spspspsp", "f1-2", .frames = "1-2"},
        {"spspspsp", "f1-1 f2-2", .frames = "1,2"},
        {"pppp", "f2-2", .frames = "2"},
        {"spsp", "", .frames = "2"},
        {"spsps", "f0-2", .frames = "all"},
        {"spspsp", "f1-2", .frames = "1-5"},
        {"spspspspspspsp", "f1-3", .frames = "1,2", .count = 3, .missed = 1},
        {"ssss", "s0-0 s2-3", .submits = "0,2-3"},
        {"sss", "s0-2", .submits = "all"},
        {"sspssp", "s1-2", .frames = "1", .submits = "1-2"},
        /* Frame sources. */
        {"sBsEBsEBsE", "f2-2", .frames = "2"},
        {"EBsEBsEBs", "f1-1", .frames = "1"},
        {"BsEsBsEsE", "f2-2", .frames = "2"},
        {"BsEsBsE", "", .frames = "2"},
        {"sBsBsBs", "f3-3", .frames = "3"},
        {"lsslssls", "f2-2", .frames = "2", .source = FRAME_SOURCE_LABEL},
        {"svpsvp", "f1-1", .frames = "1,3"},
        {"sxpsxp", "f1-1", .frames = "1,2", .source = FRAME_SOURCE_PRESENT},
        /* Labels. */
        {"s(ss)s(s)", "s1-2 s4-4"},
        {")s()s", ""},
        {"s((ss", "s1-2"},
        /* Requests wait for probed work, but not for ever. */
        {"spFspspsp", "f2-2"},
        {"upFupspspsp", "f3-3"},
        {"upFupupupupupup", "f5-5"},
        {"spFspsp", "f1-1", .probe = PROBE_ALWAYS},
        {"spFspspspsp", "f2-3", .count = 2},
        {"uSuusss", "s3-4", .count = 2},
        {"Snns", "s2-2"},
        {"spFnspspsp", "f2-2"},
        {"Suuuuuuuuuuuuuuuuuu", "s16-16"},
        /* Slow frames: the first after frame 0, or after the delay. */
        {"sPspsPspspsPspsp", "f4-4", .slow_frame_ns = 50},
        {"spsPspsp", "f1-1", .frames = "1", .slow_frame_ns = 50},
        /* Starting and stopping a capture take time of their own. */
        {"spspsPspspsp", "f1-1", .frames = "1", .slow_frame_ns = 50},
        {"spsPspspsp", "s1-1", .submits = "1", .slow_frame_ns = 50},
#define RECORDER .slow_frame_ns = 50, .keeps_past_frames = true
        /* The recorder gives the frames around each, as far as there are any. */
        {"PppppppppppPpppppp", "h3-15", RECORDER},
        {"ppPpp", "h1-4", RECORDER},
        {"pPpppPpppppp", "h1-9", RECORDER},
        {"pPppppPpppppp", "h1-5 h1-10", RECORDER},
        {"pPpppppppp", "h1-7", RECORDER, .count = 7},
        {"pPPPPPPPPPPP", "h1-6", RECORDER, .max_hitches = 2},
        {"pPpPp", "h2-4", RECORDER, .delay_ns = 90},
        {"psLppp", "", RECORDER},
        /* It makes way for every other trigger, and then goes on. */
        {"sps(s)p", "s2-2", RECORDER},
        {"pPpPPpP", "h1-2 f3-3 h4-6", RECORDER, .frames = "3"},
        {"spsPssppP", "h1-2 s3-3 h3-4", RECORDER, .submits = "3"},
        {"spspFspsppP", "f3-3 h4-5", RECORDER},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(examples); i++) {
        struct run run;
        begin(&run, &examples[i]);
        for (const char *event = examples[i].events; *event; event++)
            step(&run, *event);
        step(&run, '.');
        if (strcmp(run.captures, examples[i].captures) != 0)
            fail_msg("%s gave \"%s\"", examples[i].events, run.captures);
        assert_int_equal(run.triggers.missed, examples[i].missed);
        settings_finish(&run.settings);
    }
}

static void only_a_near_frame_arms(void **state)
{
    (void)state;
    struct run run;
    begin(&run, &(struct example){.frames = "10"});
    for (int frame = 0; frame < 14; frame++) {
        assert_int_equal(triggers_are_armed(&run.triggers), frame >= 6 && frame <= 10);
        step(&run, 'p');
    }
    settings_finish(&run.settings);
}

/* Whatever happens: a range opens only when armed, a frame's only at its start, none ends before
 * it begins, and a request is served within a bounded number of frames once the way is free. */
static void random_programs_keep_the_rules(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        uint64_t random = seed;
        struct run run;
        begin(&run, &(struct example){.frames = seed % 2 ? "1,3-4,9" : NULL,
                                      .submits = seed % 3 ? NULL : "0,7-9,20",
                                      .count = 1 + seed % 4,
                                      .slow_frame_ns = seed % 5 ? 0 : 50,
                                      .max_hitches = 1 + seed % 3,
                                      .keeps_past_frames = seed % 7 < 3});
        struct triggers *triggers = &run.triggers;
        for (int i = 0; i < 80; i++) {
            static const char events[] = "ssssuuppppP()vS";
            char event = events[random_below(&random, sizeof(events) - 1)];
            struct triggers before = *triggers;
            if (event != 'S' || !before.live.is_pending)
                step(&run, event);
            const struct trigger_range *range = &triggers->range;
            if (triggers->is_open && !before.is_open) {
                assert_true(triggers_are_armed(&before));
                assert_true(!range->by_frame || !before.frame_has_work);
            }
            assert_true(range->first <= range->last);
            if (triggers->has_excerpt) {
                assert_true(triggers->is_open && range->cause == TRIGGER_RECORDER);
                assert_in_range(triggers->excerpt.first, range->first, triggers->frame);
                assert_in_range(triggers->excerpt.last, triggers->frame, range->last);
            }
        }
        for (int i = 0; i < 40; i++) {
            step(&run, ')');
            step(&run, 'u');
            step(&run, triggers->source == FRAME_SOURCE_VR_MARKER ? 'v' : 'p');
        }
        assert_false(triggers->live.is_pending);
        settings_finish(&run.settings);
    }
}

static void labels_are_recognised(void **state)
{
    (void)state;
    assert_int_equal(label_marks("AmdFrameEnd", NULL), MARK_AMD_FRAME_END);
    assert_int_equal(label_marks("AmdFrameEnd of pass", NULL), 0);
    assert_int_equal(label_marks("x capture-marker,begin_capture y", NULL), MARK_BEGIN_CAPTURE);
    assert_int_equal(label_marks("vr-marker,frame_end,type,application", NULL), MARK_VR_FRAME_END);
    assert_int_equal(label_marks("Token", "token"), MARK_FRAME_LABEL);
    assert_int_equal(label_marks_append(MARK_END_CAPTURE, MARK_BEGIN_CAPTURE), MARK_BEGIN_CAPTURE);
}

static void two_ranges_make_one_frame(void **state)
{
    (void)state;
    struct swapchain_lead lead = {0};
    const uint64_t presents[] = {1, 2, 3, 1, 2, 3, 2, 3, 2, 3};
    const bool ends_frame[] = {true, false, false, true, false, false, false, true, false, true};
    for (size_t i = 0; i < ARRAY_LENGTH(presents); i++)
        assert_int_equal(swapchain_lead_present(&lead, presents[i]), ends_frame[i]);
    swapchain_lead_retire(&lead, 3, 4);
    assert_true(swapchain_lead_present(&lead, 4));

    /* Two ranges stand still, and a third goes on. */
    assert_false(swapchain_lead_present(&lead, 2));
    assert_false(swapchain_lead_present(&lead, 5));
    assert_true(swapchain_lead_present(&lead, 5));
}

static void a_request_waits_for_a_frame_but_not_for_ever(void **state)
{
    (void)state;
    const uint64_t second = NS_PER_SECOND;
    assert_true(frame_wait_has_expired(&(struct frame_wait){0}, (struct frame_outlook){0}, 0));

    struct frame_wait frame_wait = {0};
    struct frame_outlook outlook = {.expects_frames = true};
    assert_false(frame_wait_has_expired(&frame_wait, outlook, 100 * second));
    assert_true(frame_wait_has_expired(&frame_wait, outlook, 102 * second));

    outlook = (struct frame_outlook){.frames_ended = 1, .has_frames = true};
    assert_false(frame_wait_has_expired(&frame_wait, outlook, 200 * second));
    assert_false(frame_wait_has_expired(&frame_wait, outlook, 209 * second));
    outlook.frames_ended++;
    assert_false(frame_wait_has_expired(&frame_wait, outlook, 210 * second));
    assert_true(frame_wait_has_expired(&frame_wait, outlook, 220 * second));
}

static void a_resize_is_no_rerecording(void **state)
{
    (void)state;
    struct rerecording rerecording = {0};
    for (uint64_t tick = 0; tick < 10000; tick += 1000) {
        rerecording_note(&rerecording, tick);
        rerecording_note(&rerecording, tick);
        assert_false(rerecording_is_steady(&rerecording, tick));
    }
    rerecording_note(&rerecording, 9016);
    assert_true(rerecording_is_steady(&rerecording, 9016));
    assert_false(rerecording_is_steady(&rerecording, 20000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_give_their_captures),
        cmocka_unit_test(only_a_near_frame_arms),
        cmocka_unit_test(random_programs_keep_the_rules),
        cmocka_unit_test(labels_are_recognised),
        cmocka_unit_test(two_ranges_make_one_frame),
        cmocka_unit_test(a_resize_is_no_rerecording),
        cmocka_unit_test(a_request_waits_for_a_frame_but_not_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
