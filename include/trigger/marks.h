/* SPDX-License-Identifier: MIT */
/* What programs tell a profiler through the text of their labels. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum label_mark {
    MARK_BEGIN_CAPTURE = 1 << 0,
    MARK_END_CAPTURE = 1 << 1,
    MARK_AMD_FRAME_BEGIN = 1 << 2,
    MARK_AMD_FRAME_END = 1 << 3,
    MARK_VR_FRAME_END = 1 << 4,
    MARK_FRAME_LABEL = 1 << 5, /* the user's --frame-label, which may be NULL */
};

unsigned label_marks(const char *text, const char *frame_label);

/* The shortest mark that may stand anywhere in a label. All such marks hold a hyphen. */
#define END_CAPTURE_TEXT "capture-marker,end_capture"

/* A quick test that rules out most labels, since some programs have several for each dispatch.
 * `frame_label_length` is SIZE_MAX if there is no frame label. */
static inline bool label_may_have_marks(const char *text, size_t length, size_t frame_label_length)
{
    return length == frame_label_length || (text[0] == 'A' && text[1] == 'm') ||
           (length >= strlen(END_CAPTURE_TEXT) && strchr(text, '-'));
}

/* The marks of a stretch of commands after more of them. */
static inline unsigned label_marks_append(unsigned earlier, unsigned later)
{
    if (later & MARK_BEGIN_CAPTURE)
        earlier &= ~(unsigned)MARK_END_CAPTURE;
    return earlier | later;
}
