/* SPDX-License-Identifier: MIT */
#include "trigger/marks.h"

#include <string.h>
#include <strings.h>

/* AMDVLK matches its two labels whole; RenderDoc looks for the others anywhere in the text. */
unsigned label_marks(const char *text, const char *frame_label)
{
    /* Some programs label every dispatch, so the first letter is tried before each comparison. */
    const int case_bit = 'a' ^ 'A';
    if (frame_label && (text[0] | case_bit) == (frame_label[0] | case_bit) &&
        strcasecmp(text, frame_label) == 0)
        return MARK_FRAME_LABEL;
    if (text[0] == 'A' && strcmp(text, "AmdFrameBegin") == 0)
        return MARK_AMD_FRAME_BEGIN;
    if (text[0] == 'A' && strcmp(text, "AmdFrameEnd") == 0)
        return MARK_AMD_FRAME_END;
    if (!strchr(text, ',') || !strchr(text, '-') || !strstr(text, "-marker,"))
        return 0;
    if (strstr(text, "capture-marker,begin_capture"))
        return MARK_BEGIN_CAPTURE;
    if (strstr(text, "capture-marker,end_capture"))
        return MARK_END_CAPTURE;
    return strstr(text, "vr-marker,frame_end,type,application") ? MARK_VR_FRAME_END : 0;
}
