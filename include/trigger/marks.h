/* SPDX-License-Identifier: MIT */
/* What programs tell a profiler through the text of their labels. */
#pragma once

enum label_mark {
    MARK_BEGIN_CAPTURE = 1 << 0,
    MARK_END_CAPTURE = 1 << 1,
    MARK_AMD_FRAME_BEGIN = 1 << 2,
    MARK_AMD_FRAME_END = 1 << 3,
    MARK_VR_FRAME_END = 1 << 4,
    MARK_FRAME_LABEL = 1 << 5, /* the user's --frame-label, which may be NULL */
};

unsigned label_marks(const char *text, const char *frame_label);

/* The marks of a stretch of commands after more of them. */
static inline unsigned label_marks_append(unsigned earlier, unsigned later)
{
    if (later & MARK_BEGIN_CAPTURE)
        earlier &= ~(unsigned)MARK_END_CAPTURE;
    return earlier | later;
}
