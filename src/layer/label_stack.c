/* SPDX-License-Identifier: MIT */
#include "label_stack.h"

#include <stdlib.h>
#include <string.h>

#include "object_name.h"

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

void label_stack_finish(struct label_stack *stack)
{
    for (size_t i = 0; i < stack->labels.count; i++)
        free(stack->labels.items[i].text);
    free(stack->labels.items);
    *stack = (struct label_stack){0};
}
