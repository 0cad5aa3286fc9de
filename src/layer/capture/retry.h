/* SPDX-License-Identifier: MIT */
/* Decides whether a trace that overflowed is taken again with a larger buffer. */
#pragma once

#include "session_capture.h"

/* For a capture that ended as CAPTURE_OVERFLOWED and has its file. True if a retry has been asked
 * for; it then owns the request and the cut trace. If not, the capture's notes say what to do. */
bool retry_after_overflow(struct session_capture *current);
