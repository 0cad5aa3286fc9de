/* SPDX-License-Identifier: MIT */
/* Writes the files of a trace whose program has died. */
#pragma once

#include "record.h"
#include "result/wording.h"

struct rescued {
    struct gpu_trace trace; /* stopped and read */
    bool is_cut_off;        /* Else it holds all the work that was asked for. */
    struct result_notes notes;
};

/* It announces the file too. */
int save_trace(const struct guardian_record *record, struct rescued *rescued, struct error *error);
