/* SPDX-License-Identifier: MIT */
/* Hooks of the vkCmd* commands whose parameters this build does not know, mostly because they are
 * newer than its registry. A twin must not miss one, so each gets a hook all the same.
 *
 * The hook passes on every register and stack word in which an argument could be. That is outside
 * the C standard, but sound in the calling conventions of x86-64, i386 and AArch64: the caller owns
 * the stack, arguments are placed alike for variadic and other functions, and the callee ignores
 * those that it does not have. */
#include <stdarg.h>
#include <stdlib.h>

#include "hooks.h"
#include "step.h"
#include "util/macros.h"

/* The longest command so far, vkCmdTraceRaysNV, needs 14 words, or 25 in a 32-bit build. */
#define WORD_COUNT (128 / sizeof(uintptr_t))
#define FLOAT_COUNT 8

#define FOUR(array, i) (array)[(i)], (array)[(i) + 1], (array)[(i) + 2], (array)[(i) + 3]
#define SIXTEEN(array, i)                                                                          \
    FOUR(array, i), FOUR(array, (i) + 4), FOUR(array, (i) + 8), FOUR(array, (i) + 12)

#if defined(__x86_64__) || defined(__aarch64__)
#define USABLE_SLOTS UNTYPED_SLOT_COUNT
#define FLOAT_PARAMETERS                                                                           \
    double f0, double f1, double f2, double f3, double f4, double f5, double f6, double f7,
#define FLOAT_VALUES f0, f1, f2, f3, f4, f5, f6, f7
#define ALL_ARGUMENTS(arguments)                                                                   \
    FOUR((arguments)->floats, 0), FOUR((arguments)->floats, 4), SIXTEEN((arguments)->words, 0)
#elif defined(__i386__)
#define USABLE_SLOTS UNTYPED_SLOT_COUNT
#define FLOAT_PARAMETERS
#define FLOAT_VALUES 0
#define ALL_ARGUMENTS(arguments) SIXTEEN((arguments)->words, 0), SIXTEEN((arguments)->words, 16)
#else
#define USABLE_SLOTS 0
#define FLOAT_PARAMETERS
#define FLOAT_VALUES 0
#define ALL_ARGUMENTS(arguments) (arguments)->words[0]
#endif

typedef uintptr_t untyped_function(VkCommandBuffer handle, FLOAT_PARAMETERS uintptr_t first, ...);

struct arguments {
    double floats[FLOAT_COUNT];
    uintptr_t words[WORD_COUNT];
};

enum treatment {
    TREATMENT_LOG,
    TREATMENT_COPY, /* to the twin, without a log entry */
    TREATMENT_UNREPEATABLE,
};

struct untyped_command {
    const char *name;
    enum treatment treatment;
    enum command_id id; /* for TREATMENT_LOG */
};

/* A slot is filled once, before its hook is given out. No lock is taken under `slots_lock`. */
static struct untyped_command slots[UNTYPED_SLOT_COUNT];
static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;

static uintptr_t call_down(size_t slot, VkCommandBuffer handle, const struct arguments *arguments)
{
    const struct untyped_command *command = &slots[slot];
    struct step step = {.buffer = command_buffer_of(handle)};
    if (command->treatment == TREATMENT_LOG)
        step = step_begin(handle, command->id);
    else if (command->treatment == TREATMENT_UNREPEATABLE && step.buffer)
        command_buffer_stop_probing(step.buffer, command->name);

    const struct device *device = step.buffer ? step.buffer->device : device_of(handle);
    untyped_function *next = (untyped_function *)device->vk.untyped[slot];
    step_before(&step);
    uintptr_t result = next(handle, ALL_ARGUMENTS(arguments));
    VkCommandBuffer twin = command_buffer_open_twin(step.buffer);
    if (twin)
        next(twin, ALL_ARGUMENTS(arguments));
    if (step.command)
        step_after(&step);
    return result;
}

/* It reads past the real arguments, into the caller's frame. */
static __attribute__((noinline, no_sanitize("address", "thread"))) void
read_words(struct arguments *arguments, uintptr_t first, va_list *rest)
{
    arguments->words[0] = first;
    for (size_t i = 1; i < WORD_COUNT; i++)
        arguments->words[i] = va_arg(*rest, uintptr_t);
}

/* Slots are numbered by two hexadecimal digits. */
/* clang-format off */
#define SIXTEEN_SLOTS(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define ALL_SLOTS(X) \
    SIXTEEN_SLOTS(X, 0x0) SIXTEEN_SLOTS(X, 0x1) SIXTEEN_SLOTS(X, 0x2) SIXTEEN_SLOTS(X, 0x3) \
    SIXTEEN_SLOTS(X, 0x4) SIXTEEN_SLOTS(X, 0x5) SIXTEEN_SLOTS(X, 0x6) SIXTEEN_SLOTS(X, 0x7)
/* clang-format on */

#define X(slot)                                                                                    \
    static uintptr_t hook_##slot(VkCommandBuffer handle, FLOAT_PARAMETERS uintptr_t first, ...)    \
    {                                                                                              \
        struct arguments arguments;                                                                \
        memcpy(arguments.floats, (double[FLOAT_COUNT]){FLOAT_VALUES}, sizeof(arguments.floats));   \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        read_words(&arguments, first, &rest);                                                      \
        va_end(rest);                                                                              \
        return call_down(slot, handle, &arguments);                                                \
    }
ALL_SLOTS(X)
#undef X

#define X(slot) hook_##slot,
static untyped_function *const slot_hooks[] = {ALL_SLOTS(X)};
#undef X
_Static_assert(ARRAY_LENGTH(slot_hooks) == UNTYPED_SLOT_COUNT, "each slot has a hook");

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The name is NULL when out of memory, and else lives as long as the process. */
static struct untyped_command describe(const char *name)
{
#define LOGGED(command)                                                                            \
    {.name = "vkCmd" #command, .treatment = TREATMENT_LOG, .id = COMMAND_##command},
#define COPIED(command) {.name = "vkCmd" #command, .treatment = TREATMENT_COPY},
#define UNREPEATABLE(command) {.name = "vkCmd" #command, .treatment = TREATMENT_UNREPEATABLE},
    static const struct untyped_command listed[] = {
        /* clang-format off */
        UNTYPED_LOGGED_COMMANDS(LOGGED)
        UNTYPED_COPIED_COMMANDS(COPIED)
        UNREPEATABLE_COMMANDS(UNREPEATABLE)
        /* clang-format on */
    };
    for (size_t i = 0; i < ARRAY_LENGTH(listed); i++) {
        if (strcmp(listed[i].name, name) == 0)
            return listed[i];
    }

    /* Vulkan names the commands that set state with these verbs. Any other might do work that would
     * be charged to its neighbour, or begin a scope in which probes are forbidden. */
    bool sets_state = starts_with(name, "vkCmdSet") || starts_with(name, "vkCmdBind") ||
                      starts_with(name, "vkCmdPush");
    return (struct untyped_command){
        .name = strdup(name),
        .treatment = sets_state ? TREATMENT_COPY : TREATMENT_UNREPEATABLE,
    };
}

PFN_vkVoidFunction untyped_hook(struct device *device, const char *name, PFN_vkVoidFunction next)
{
    PFN_vkVoidFunction hook = NULL;
    pthread_mutex_lock(&slots_lock);
    for (size_t slot = 0; !hook && slot != USABLE_SLOTS; slot++) {
        if (!slots[slot].name)
            slots[slot] = describe(name);
        if (slots[slot].name && strcmp(slots[slot].name, name) == 0) {
            device->vk.untyped[slot] = next;
            hook = (PFN_vkVoidFunction)slot_hooks[slot];
        }
    }
    pthread_mutex_unlock(&slots_lock);
    if (!hook)
        device->unhooked_command = "commands that are newer than itself";
    return hook ? hook : next;
}
