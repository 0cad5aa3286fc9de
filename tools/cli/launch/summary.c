/* SPDX-License-Identifier: MIT */
#include "launch/summary.h"

#include <string.h>

#include "launch/environment.h"
#include "result/wording.h"

struct joined {
    char text[256];
};

/* A list that does not fit ends in dots. */
static struct joined join(const text_list *names)
{
    struct joined joined = {""};
    for (size_t i = 0; i < names->count; i++) {
        size_t length = strlen(joined.text), room = sizeof(joined.text) - length;
        if ((size_t)snprintf(joined.text + length, room, "%s%s", i ? ", " : "", names->items[i]) >=
            room)
            memcpy(joined.text + sizeof(joined.text) - sizeof("..."), "...", sizeof("..."));
    }
    return joined;
}

static void explain_absence(const struct manifests *manifests, const char *program)
{
    struct error cause;
    if (environment_blocks_layer(manifests, &cause))
        message("no process loaded the layer: %s", cause.text);
    else
        message(
            "no process loaded the layer. %s may not use Vulkan, may be 32-bit (which needs the "
            "32-bit layer), may run in a Flatpak or Snap sandbox, or may have left its work to "
            "another process, as `steam` does (use the game's launch options). `sqtt-capture "
            "doctor` checks the set-up",
            program);
}

static struct result_notes note_mishaps(const struct journal_file *journal)
{
    struct result_notes notes = {0};
    if (journal->cut_off_count)
        result_note(&notes, "%zu %s cut off", journal->cut_off_count,
                    journal->cut_off_count == 1 ? "is" : "are");
    if (journal->unfinished.count)
        result_note(&notes, "%zu %s unfinished", journal->unfinished.count,
                    journal->unfinished.count == 1 ? "is" : "are");
    if (journal->failed.count)
        result_note(&notes, "%zu capture%s failed: %s", journal->failed.count,
                    plural(journal->failed.count), join(&journal->failed).text);
    if (journal->open.count)
        result_note(&notes, "%zu capture%s lost with a program that died, or still running: %s",
                    journal->open.count, journal->open.count == 1 ? " is" : "s are",
                    join(&journal->open).text);
    return notes;
}

void summary_tell(const struct journal_file *journal, const struct settings *settings,
                  const struct manifests *manifests, const char *program)
{
    for (size_t i = 0; i < journal->unannounced.count; i++)
        message("wrote %s", journal->unannounced.items[i]);
    for (size_t i = 0; i < journal->closed.count; i++)
        message("wrote %s", journal->closed.items[i]);
    for (size_t i = 0; i < journal->unfinished.count; i++)
        message("wrote %s (unfinished: its program was killed, or still runs)",
                journal->unfinished.items[i]);

    const struct result_notes mishaps = note_mishaps(journal);
    size_t count = journal->captures.count + journal->closed.count + journal->unfinished.count;
    if (count)
        message("%zu %s written%s", count, count == 1 ? "file was" : "files were", mishaps.text);
    else if (journal->loaded.count)
        message("no file was written; the layer ran in %s%s", join(&journal->loaded).text,
                mishaps.text);
    else if (journal->skipped.count)
        message("no file was written: --process %s matches none of the programs that used Vulkan: "
                "%s",
                settings->process ? settings->process : "(set by the program)",
                join(&journal->skipped).text);
    else
        explain_absence(manifests, program);
}
