/* SPDX-License-Identifier: MIT */
/* All that a context file says of one pipeline, as plain text. */
#pragma once

#include <stdio.h>

#include "reader/context_pipelines.h"

void pipeline_text_write(FILE *file, const struct context_pipeline *pipeline);
