/* SPDX-License-Identifier: MIT */
#include "survey.h"

#include "objects/command_buffer.h"
#include "trigger/marks.h"
#include "util/message.h"

static void note_age(struct survey *survey, const struct command_buffer *buffer)
{
    if (!(buffer->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT))
        return;
    if (!survey->has_one_time_buffer || buffer->begin_tick < survey->begin_tick)
        survey->begin_tick = buffer->begin_tick;
    survey->has_one_time_buffer = true;
}

struct survey survey_submission(struct submission *submission, execution_array *storage)
{
    struct survey survey = {0};
    bool has_memory = true;
    storage->count = 0;
    submission->takes_insertions = true;
    for (uint32_t batch = 0; batch < submission->batch_count; batch++) {
        submission->takes_insertions &= submission_batch_takes_insertions(submission, batch);
        for (uint32_t i = 0; i < submission_batch_size(submission, batch); i++) {
            VkCommandBuffer handle = submission_command_buffer(submission, batch, i);
            const struct command_buffer *buffer = command_buffer_of(handle);
            struct execution execution = {
                .handle = handle, .recording = command_buffer_recording(buffer), .batch = batch};
            if (buffer) {
                execution.unrepeatable = buffer->unrepeatable;
                execution.starts_resumed = buffer->starts_resumed;
                execution.ends_suspended = buffer->pass.suspended;
                survey.marks = label_marks_append(survey.marks, buffer->marks);
                note_age(&survey, buffer);
                if (buffer->lacks_probes)
                    survey.work = WORK_UNPROBED;
                else if (execution.recording && survey.work == WORK_NONE)
                    survey.work = WORK_PROBED;
            }
            has_memory = has_memory && ARRAY_RESERVE(storage, storage->count + 1);
            if (has_memory)
                storage->items[storage->count++] = execution;
        }
    }
    submission->executions = storage->items;
    submission->execution_count = has_memory ? storage->count : 0;
    submission->takes_insertions &= has_memory;
    return survey;
}

void survey_explain_gaps(const struct submission *submission)
{
    for (size_t i = 0; i < submission->execution_count; i++) {
        const char *command = submission->executions[i].unrepeatable;
        if (command)
            message_once("this build cannot probe command buffers beside %s, so their work "
                         "has no names or times",
                         command);
    }
}
