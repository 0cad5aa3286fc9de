/* SPDX-License-Identifier: MIT */
#include "settings/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"

#define VARIABLE_PREFIX ENABLE_VARIABLE "_"

struct variable_name setting_variable(const struct setting *setting)
{
    struct variable_name name;
    snprintf(name.text, sizeof(name.text), VARIABLE_PREFIX "%s", setting->option.name);
    for (char *c = name.text + strlen(VARIABLE_PREFIX); *c; c++)
        *c = (char)(*c == '-' ? '_' : *c - 'a' + 'A');
    return name;
}

struct choice_word setting_choice_word(const char *option, unsigned value)
{
    const struct setting *setting = settings_table;
    while (strcmp(setting->option.name, option) != 0)
        setting++;
    const char *choice = setting->option.argument;
    while (value-- > 0)
        choice += strcspn(choice, "|") + 1;
    struct choice_word word;
    snprintf(word.text, sizeof(word.text), "%.*s", (int)strcspn(choice, "|"), choice);
    return word;
}

static void *field_of(struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

static bool store_in_range(const struct setting *setting, uint64_t number, uint64_t *field)
{
    if (number < setting->minimum || number > setting->maximum)
        return false;
    *field = number;
    return true;
}

static bool parse_value(const struct setting *setting, const char *text, void *field)
{
    uint64_t number;
    switch (setting->type) {
    case SETTING_CHOICE:
        return parse_choice(text, setting->option.argument, field);
    case SETTING_SWITCH:
        return parse_switch(text, field);
    case SETTING_NUMBER: {
        const char *unit = strcmp(setting->option.argument, "PERCENT") == 0 ? "%" : "";
        return parse_number(text, unit, &number) && store_in_range(setting, number, field);
    }
    case SETTING_SIZE:
        return parse_size(text, &number) && store_in_range(setting, number, field);
    case SETTING_DELAY:
        if (!parse_time(text, NS_PER_SECOND, &number))
            return false;
        *(uint64_t *)field = number ? number : 1; /* 0 would turn the trigger off */
        return true;
    case SETTING_DURATION:
        return parse_time(text, 0, field) && *(uint64_t *)field > 0;
    case SETTING_RANGES:
        return parse_ranges(text, field);
    case SETTING_HOTKEY:
        return parse_hotkey(text, field);
    case SETTING_TEXT:
        return (*(char **)field = text_trimmed(text)) != NULL;
    case SETTING_PATH:
        return (*(char **)field = path_made_absolute(text)) != NULL;
    }
    return false;
}

static int explain(const struct setting *setting, const char *source, const char *text,
                   struct error *error)
{
    static const char *const forms_of[] = {
        [SETTING_SWITCH] = "on or off",
        [SETTING_SIZE] = "a size of 4K or more, in bytes or with K, M or G, such as 64M",
        [SETTING_DELAY] = "a time such as 500ms, 30s or 2min",
        [SETTING_DURATION] = "a time with its unit, such as 16.7ms or 1s",
        [SETTING_RANGES] = "a number, a range or a list, such as 100, 100-102 or 5,100, or all",
        [SETTING_HOTKEY] = "a key such as F12, Print, Pause, Shift+F1 or Ctrl+Alt+P, or off",
        [SETTING_TEXT] = "a name",
        [SETTING_PATH] = "an absolute path, or a relative one in a working directory that exists",
    };
    char forms[128];
    if (setting->type == SETTING_CHOICE)
        snprintf(forms, sizeof(forms), "one of %s", setting->option.argument);
    else if (setting->type == SETTING_NUMBER)
        snprintf(forms, sizeof(forms), "a whole number from %" PRIu64 " to %" PRIu64,
                 setting->minimum, setting->maximum);
    else
        snprintf(forms, sizeof(forms), "%s", forms_of[setting->type]);
    return error_set(error, -EINVAL, "%s cannot be \"%.200s\": it takes %s", source, text, forms);
}

static bool is_blank(const char *text)
{
    return parse_choice(text, "", &(unsigned){0});
}

static int read_setting(struct settings *settings, const struct setting *setting,
                        const char *option, struct error *error)
{
    struct variable_name source = setting_variable(setting);
    const char *text = option ? option : secure_getenv(source.text);
    if (option)
        snprintf(source.text, sizeof(source.text), "--%s", setting->option.name);
    else if (text && is_blank(text))
        text = NULL;

    if (setting->offset == offsetof(struct settings, pstate))
        settings->pstate_given = text != NULL;
    if (setting->offset == offsetof(struct settings, buffer_size))
        settings->buffer_size_given = text != NULL;
    if (setting->offset == offsetof(struct settings, granularity))
        settings->granularity_given = text != NULL;
    if (!text)
        text = setting->option.fallback;
    if (!text || (!is_blank(text) && parse_value(setting, text, field_of(settings, setting))))
        return 0;
    return explain(setting, source.text, text, error);
}

static int settle_frame_source(struct settings *settings, struct error *error)
{
    if (settings->frame_label && settings->frame_source == FRAME_SOURCE_AUTO)
        settings->frame_source = FRAME_SOURCE_LABEL;
    if ((settings->frame_source == FRAME_SOURCE_LABEL) == (settings->frame_label != NULL))
        return 0;
    return error_set(error, -EINVAL,
                     settings->frame_label
                         ? "--frame-label (SQTT_CAPTURE_FRAME_LABEL) needs --frame-source "
                           "(SQTT_CAPTURE_FRAME_SOURCE) to be label or auto"
                         : "--frame-source (SQTT_CAPTURE_FRAME_SOURCE) is label: name the label "
                           "with --frame-label (SQTT_CAPTURE_FRAME_LABEL)");
}

/* Only timing can keep frames that have gone by, and only whole passes are cheap enough to time all
 * the while. */
static void settle_recorder(struct settings *settings)
{
    if (settings->slow_frame_ns && settings->mode == MODE_AUTO)
        settings->mode = MODE_TIMING;
    if (settings->slow_frame_ns && !settings->granularity_given &&
        settings->timing == TIMING_SUBMITTED)
        settings->granularity = GRANULARITY_PASS;
}

int settings_read(struct settings *settings, const char *const *options, struct error *error)
{
    *settings = (struct settings){0};
    int result = 0;
    for (size_t i = 0; i < settings_table_length; i++) {
        struct error later;
        if (read_setting(settings, &settings_table[i], options ? options[i] : NULL,
                         result ? &later : error) < 0)
            result = -EINVAL;
    }
    settle_recorder(settings);
    return result ? result : settle_frame_source(settings, error);
}

void settings_finish(struct settings *settings)
{
    for (size_t i = 0; i < settings_table_length; i++) {
        void *field = field_of(settings, &settings_table[i]);
        enum setting_type type = settings_table[i].type;
        if (type == SETTING_TEXT || type == SETTING_PATH)
            free(*(char **)field);
        else if (type == SETTING_RANGES)
            free(((struct range_list *)field)->items);
    }
    *settings = (struct settings){0};
}

static bool is_named(const char *assignment, const char *name)
{
    return strncmp(assignment, name, strlen(name)) == 0 && assignment[strlen(name)] == '=';
}

static bool is_known(const char *assignment)
{
    for (size_t i = 0; i < settings_table_length; i++) {
        struct variable_name name = setting_variable(&settings_table[i]);
        if (is_named(assignment, name.text))
            return true;
    }
    return is_named(assignment, DISABLE_VARIABLE) || is_named(assignment, JOURNAL_VARIABLE);
}

static void warn_if_unknown(const char *assignment)
{
    if (is_known(assignment))
        return;

    size_t length = strcspn(assignment, "=");
    struct variable_name nearest = {DISABLE_VARIABLE};
    size_t least = misspelling_distance(assignment, length, nearest.text);
    for (size_t i = 0; i < settings_table_length; i++) {
        struct variable_name name = setting_variable(&settings_table[i]);
        size_t distance = misspelling_distance(assignment, length, name.text);
        if (distance < least) {
            least = distance;
            nearest = name;
        }
    }
    if (least == SIZE_MAX)
        message("%.*s is no setting and is ignored; `sqtt-capture run --help` lists them",
                (int)length, assignment);
    else
        message("%.*s is no setting and is ignored; did you mean %s?", (int)length, assignment,
                nearest.text);
}

void settings_warn_of_unknown_variables(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) == 0)
            warn_if_unknown(*entry);
    }
}
