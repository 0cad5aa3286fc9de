/* SPDX-License-Identifier: MIT */
#include "process.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "control/journal.h"
#include "requests.h"
#include "settings/program.h"
#include "settings/settings.h"
#include "util/clock.h"

static struct settings settings;
static bool is_active;
static uint64_t start_ns;

static void read_settings(void)
{
    message_guard_stderr();
    /* The loader ignores this variable for a layer that is asked for by name. */
    if (getenv(DISABLE_VARIABLE))
        return;

    struct error error;
    int result = settings_read(&settings, NULL, &error);
    if (!program_is_selected(settings.process, program_name())) {
        journal_record(JOURNAL_SKIPPED, program_name());
        return;
    }
    journal_record(JOURNAL_LOADED, program_name());
    int log_result = settings.log_file ? message_log_to(settings.log_file) : 0;
    if (log_result < 0) {
        message("cannot open the log file %s: %s; give another as --log-file", settings.log_file,
                strerror(-log_result));
    }
    if (!journal_is_open())
        settings_warn_of_unknown_variables();
    if (result < 0) {
        message("%s; nothing will be captured", error.text);
        return;
    }

    is_active = true;
    start_ns = monotonic_ns();
    requests_init(&settings, start_ns);
}

void process_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
}

const struct settings *process_settings(void)
{
    return is_active ? &settings : NULL;
}

uint64_t process_start_ns(void)
{
    return start_ns;
}
