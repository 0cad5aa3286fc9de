/* SPDX-License-Identifier: MIT */
/* The layer's settings. One table describes them to the environment, the options and the manual. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "settings/parse.h"
#include "util/message.h"
#include "util/pstate.h"

#define LAYER_NAME "VK_LAYER_sqtt_capture"
#define ENABLE_VARIABLE "SQTT_CAPTURE"
#define DISABLE_VARIABLE "SQTT_CAPTURE_DISABLE"
/* Set by `sqtt-capture run` for the processes below it: see control/journal.h. */
#define JOURNAL_VARIABLE "SQTT_CAPTURE_JOURNAL"

/* The most frames or submissions that one trigger may ask for. */
#define MAX_COUNT UINT32_MAX

/* Each enum follows the order of its words in the table. */
enum capture_mode {
    MODE_AUTO,
    MODE_SQTT,
    MODE_TIMING,
};

enum frame_source {
    FRAME_SOURCE_AUTO,
    FRAME_SOURCE_PRESENT,
    FRAME_SOURCE_AMD_LABEL,
    FRAME_SOURCE_EXTENSION,
    FRAME_SOURCE_VR_MARKER,
    FRAME_SOURCE_LABEL,
};

enum probe_policy {
    PROBE_AUTO,
    PROBE_ALWAYS,
    PROBE_ARMED,
};

enum granularity {
    GRANULARITY_DRAW,
    GRANULARITY_SHADER,
    GRANULARITY_PASS,
    GRANULARITY_BATCH,
    GRANULARITY_FRAME,
};

enum timing_style {
    TIMING_SUBMITTED,
    TIMING_ISOLATED,
    TIMING_SAMPLED,
};

/* Strings are owned, and NULL when not set. Paths are absolute. */
struct settings {
    enum capture_mode mode;
    char *output;
    char *process;
    char *log_file;
    bool labels;
    bool shader_details;

    struct range_list frames, submits;
    uint64_t count;
    uint64_t delay_ns;      /* 0: no such trigger */
    uint64_t slow_frame_ns; /* 0: no such trigger */
    uint64_t max_hitches;
    char *trigger_file;
    struct hotkey hotkey;
    enum frame_source frame_source; /* FRAME_SOURCE_LABEL exactly when `frame_label` is set */
    char *frame_label;
    enum probe_policy probe;

    uint64_t buffer_size; /* bytes per shader engine, as given: neither aligned nor capped */
    bool buffer_size_given;
    uint64_t grow_percent;
    bool instruction_timing, counters;
    enum pstate pstate;
    bool pstate_given;

    enum granularity granularity;
    bool granularity_given;
    uint64_t interval;
    enum timing_style timing;
};

/* Reads the environment, in which an empty variable counts as not set. `options` is NULL, or holds
 * for each row of the table a value that overrides the variable, or NULL.
 * Returns 0, or -EINVAL with the first fault in `error`; the good settings (the log file above all)
 * are filled even then. Call settings_finish() either way. */
int settings_read(struct settings *settings, const char *const *options, struct error *error);
void settings_finish(struct settings *settings);

/* Gives a message for each SQTT_CAPTURE_* variable that is no setting. */
void settings_warn_of_unknown_variables(void);

/* The table, for the command line and the manual. */
enum setting_type {
    SETTING_CHOICE,
    SETTING_SWITCH,
    SETTING_NUMBER,
    SETTING_SIZE,
    SETTING_DELAY,
    SETTING_DURATION,
    SETTING_RANGES,
    SETTING_HOTKEY,
    SETTING_TEXT,
    SETTING_PATH,
};

struct setting {
    const char *heading; /* starts a group of settings, or NULL */
    struct option_text option;
    enum setting_type type;
    size_t offset;             /* in struct settings */
    uint64_t minimum, maximum; /* of a number */
};

extern const struct setting settings_table[];
extern const size_t settings_table_length;

struct choice_word {
    char text[16];
};

/* ("mode", MODE_TIMING) gives "timing". */
struct choice_word setting_choice_word(const char *option, unsigned value);

struct variable_name {
    char text[48];
};

/* "buffer-size" gives "SQTT_CAPTURE_BUFFER_SIZE". */
struct variable_name setting_variable(const struct setting *setting);
