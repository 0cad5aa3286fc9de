/* SPDX-License-Identifier: MIT */
#include "trigger/marks.h"

#include <string.h>
#include <strings.h>

/* AMDVLK matches its two labels whole; RenderDoc looks for the others anywhere in the text. */
unsigned label_marks(const char *text, const char *frame_label)
{
    if (frame_label && strcasecmp(text, frame_label) == 0)
        return MARK_FRAME_LABEL;
    if (strcmp(text, "AmdFrameBegin") == 0)
        return MARK_AMD_FRAME_BEGIN;
    if (strcmp(text, "AmdFrameEnd") == 0)
        return MARK_AMD_FRAME_END;
    if (!strstr(text, "-marker,"))
        return 0;
    if (strstr(text, "capture-marker,begin_capture"))
        return MARK_BEGIN_CAPTURE;
    if (strstr(text, END_CAPTURE_TEXT))
        return MARK_END_CAPTURE;
    return strstr(text, "vr-marker,frame_end,type,application") ? MARK_VR_FRAME_END : 0;
}
