/* SPDX-License-Identifier: MIT */
#include "label_stack.h"

#include <stdlib.h>
#include <string.h>

static struct open_label *innermost(struct label_stack *stack)
{
    return stack->labels.count ? &stack->labels.items[stack->labels.count - 1] : NULL;
}

void label_stack_push(struct label_stack *stack, const char *text)
{
    struct open_label *label = innermost(stack);
    if (!stack->unkept && label && strcmp(label->text, text) == 0) {
        label->repeats++;
        return;
    }

    char *copy = NULL;
    if (!stack->unkept && stack->labels.count < LABEL_STACK_MAX_DEPTH)
        copy = strndup(text, name_length(text));
    label = copy ? ARRAY_PUSH(&stack->labels) : NULL;
    if (label) {
        *label = (struct open_label){.text = copy};
        stack->version++;
    } else {
        free(copy);
        stack->unkept++;
    }
}

void label_stack_pop(struct label_stack *stack)
{
    struct open_label *label = innermost(stack);
    if (stack->unkept) {
        stack->unkept--;
    } else if (label && label->repeats) {
        label->repeats--;
    } else if (label) {
        free(label->text);
        stack->labels.count--;
        stack->version++;
    }
}

bool label_stack_shed(struct label_stack *stack)
{
    if (stack->labels.count <= LABEL_STACK_MAX_DEPTH / 2)
        return false;
    uint64_t version = stack->version;
    label_stack_finish(stack);
    stack->version = version + 1;
    return true;
}

size_t label_stack_copy(struct label_stack *copy, const struct label_stack *stack)
{
    size_t size = 0;
    for (size_t i = 0; i < stack->labels.count; i++) {
        const struct open_label *label = &stack->labels.items[i];
        label_stack_push(copy, label->text);
        if (copy->unkept)
            copy->unkept += label->repeats;
        else
            innermost(copy)->repeats = label->repeats;
        size += sizeof(*label) + strlen(label->text) + 1;
    }
    copy->unkept += stack->unkept;
    return size;
}

void label_stack_finish(struct label_stack *stack)
{
    for (size_t i = 0; i < stack->labels.count; i++)
        free(stack->labels.items[i].text);
    free(stack->labels.items);
    *stack = (struct label_stack){0};
}

void label_change_begin(struct label_change *change, const char *text)
{
    size_t length = name_length(text);
    if (ARRAY_RESERVE(&change->begun, change->begun.count + packed_size_of_length(length)))
        label_change_begin_in_room(change, text, length);
}

void label_change_append(struct label_change *change, const struct label_change *later)
{
    for (size_t i = 0; i < later->ended; i++)
        label_change_end(change);
    const char *text;
    FOR_EACH_BEGUN_LABEL (text, later)
        label_change_begin(change, text);
}

void label_change_apply(const struct label_change *change, struct label_stack *stack)
{
    for (size_t i = 0; i < change->ended; i++)
        label_stack_pop(stack);
    const char *text;
    FOR_EACH_BEGUN_LABEL (text, change)
        label_stack_push(stack, text);
}
