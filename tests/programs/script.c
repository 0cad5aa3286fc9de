/* SPDX-License-Identifier: MIT */
/* vkscript: a Vulkan program whose command line says which calls it makes. */
#include "script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

#define EXIT_USAGE 2
#define MAX_WORDS 256
#define MAX_NESTING 16
#define MAX_THREADS 64

static const struct word *known_words[MAX_WORDS];
static size_t known_word_count;

void words_register(const struct word *words, size_t count)
{
    if (known_word_count + count > MAX_WORDS)
        die(EXIT_FAILURE, "raise MAX_WORDS");
    for (size_t i = 0; i < count; i++)
        known_words[known_word_count++] = &words[i];
}

bool step_has(const struct step *step, const char *flag)
{
    for (const char *field = step->text; *field; field += *field == ',') {
        size_t length = strcspn(field, ",");
        if (length == strlen(flag) && !strncmp(field, flag, length))
            return true;
        field += length;
    }
    return false;
}

void runner_init(struct runner *runner, struct gpu *gpu)
{
    *runner = (struct runner){.gpu = gpu, .lap_ns = monotonic_ns()};
    runner->family = gpu_family(gpu, VK_QUEUE_GRAPHICS_BIT, 0);
    runner->queue = gpu->queues[runner->family][0];
}

void runner_finish(struct runner *runner)
{
    pthread_mutex_lock(&runner->gpu->lock);
    CHECK(vkDeviceWaitIdle(runner->gpu->device));
    pthread_mutex_unlock(&runner->gpu->lock);
    for (uint32_t i = 0; i < GPU_MAX_FAMILIES; i++)
        vkDestroyCommandPool(runner->gpu->device, runner->pools[i], NULL);
    free(runner->slots.items);
}

struct slot *runner_slot(struct runner *runner, uint32_t number)
{
    while (runner->slots.count <= number)
        *(struct slot *)allocated(ARRAY_PUSH(&runner->slots)) = (struct slot){0};
    return &runner->slots.items[number];
}

static void run_steps(struct runner *runner, const struct step *step, const struct step *end)
{
    uint32_t outer_index = runner->index;
    for (; step < end; step = (step->block_end ? step->block_end : step) + 1) {
        for (uint32_t i = 0; i < step->times; i++) {
            if (step->times > 1)
                runner->index = i;
            step->word->run(runner, step);
        }
        runner->index = outer_index;
    }
}

static void run_repeat(struct runner *runner, const struct step *step)
{
    uint32_t count = step_number(runner, step, 0, UINT32_MAX);
    for (uint32_t i = 0; i < count; i++) {
        runner->index = i;
        run_steps(runner, step + 1, step->block_end);
    }
}

struct worker {
    pthread_t thread;
    struct gpu *gpu;
    const struct step *block;
    uint32_t index;
};

static void *work(void *argument)
{
    const struct worker *worker = argument;
    struct runner runner;
    runner_init(&runner, worker->gpu);
    runner.index = worker->index;
    run_steps(&runner, worker->block + 1, worker->block->block_end);
    runner_finish(&runner);
    return NULL;
}

static void run_threads(struct runner *runner, const struct step *step)
{
    struct worker workers[MAX_THREADS];
    uint32_t count = step_number(runner, step, 0, 2);
    for (uint32_t i = 0; i < count; i++) {
        if (i == MAX_THREADS)
            die(EXIT_USAGE, "at most %d threads", MAX_THREADS);
        workers[i] = (struct worker){.gpu = runner->gpu, .block = step, .index = i};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
            die(EXIT_FAILURE, "cannot start a thread");
    }
    for (uint32_t i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
}

static void run_on_new_device(const struct gpu_options *options, const struct step *first,
                              const struct step *end)
{
    struct gpu gpu;
    struct runner runner;
    gpu_init(&gpu, options);
    runner_init(&runner, &gpu);
    run_steps(&runner, first, end);
    runner_finish(&runner);
    gpu_finish(&gpu);
}

static void run_device(struct runner *runner, const struct step *step)
{
    run_on_new_device(&runner->gpu->options, step + 1, step->block_end);
}

static const struct word block_words[] = {
    {"repeat", run_repeat, "[=N]: run the words up to `done` N times, or for ever", NULL, true},
    {"threads", run_threads, "[=N]: run them on N threads, each with its own pools", NULL, true},
    {"device", run_device, ": run them on a further instance and device", NULL, true},
    {"done", NULL, ": end a block"},
};
REGISTER_WORDS(block_words)

static _Noreturn void print_usage(void)
{
    puts("usage: vkscript [--device=INDEX] [--group] [--size=PIXELS] [--extension=NAME]... "
         "[--variant=NAME] WORD[=ARGUMENTS][*TIMES]...\n"
         "The number `i` is the index of the innermost repeat, thread or *TIMES.\n"
         "The status is 77 if the device cannot run the script.\n");
    for (size_t i = 0; i < known_word_count; i++)
        printf("  %s%s\n", known_words[i]->name, known_words[i]->usage);
    exit(EXIT_SUCCESS);
}

static void add_extension(struct gpu_options *options, const char *extension)
{
    for (uint32_t i = 0; i < options->extension_count; i++) {
        if (!strcmp(options->extensions[i], extension))
            return;
    }
    if (options->extension_count == GPU_MAX_EXTENSIONS)
        die(EXIT_USAGE, "too many extensions");
    snprintf(options->extensions[options->extension_count++], VK_MAX_EXTENSION_NAME_SIZE, "%s",
             extension);
}

static void add_extensions(struct gpu_options *options, const char *list)
{
    char name[VK_MAX_EXTENSION_NAME_SIZE];
    for (int length; sscanf(list, "%255s%n", name, &length) == 1; list += length)
        add_extension(options, name);
}

static void parse_option(struct gpu_options *options, const char *argument)
{
    const char *value = argument + strcspn(argument, "=");
    if (!strcmp(argument, "--help"))
        print_usage();
    else if (!strncmp(argument, "--device=", strlen("--device=")))
        options->device_index = (uint32_t)strtoul(value + 1, NULL, 10);
    else if (!strcmp(argument, "--group"))
        options->is_group = true;
    else if (!strncmp(argument, "--variant=", strlen("--variant=")))
        options->variant = value + 1;
    else if (!strncmp(argument, "--size=", strlen("--size=")))
        options->target_size = (uint32_t)strtoul(value + 1, NULL, 10);
    else if (!strncmp(argument, "--extension=", strlen("--extension=")))
        add_extension(options, value + 1);
    else
        die(EXIT_USAGE, "unknown option %s; see --help", argument);
}

static bool is_number(const char *text, size_t length)
{
    return length > 0 && strspn(text, "0123456789") == length;
}

static void parse_numbers(struct step *step)
{
    for (const char *field = step->text; *field && step->number_count < STEP_MAX_NUMBERS;
         field += *field == ',') {
        size_t length = strcspn(field, ",");
        if (length == 1 && *field == 'i')
            step->index_mask |= 1u << step->number_count++;
        else if (is_number(field, length))
            step->numbers[step->number_count++] = (uint32_t)strtoul(field, NULL, 10);
        field += length;
    }
}

static void parse_step(struct step *step, const char *argument)
{
    size_t length = strlen(argument);
    const char *star = strrchr(argument, '*');
    step->times = 1;
    if (star && is_number(star + 1, strlen(star + 1))) {
        step->times = (uint32_t)strtoul(star + 1, NULL, 10);
        length = (size_t)(star - argument);
    }

    size_t name_length = strcspn(argument, "=*");
    size_t text_start = name_length + (argument[name_length] == '=');
    step->text = allocated(strndup(argument + text_start, length - text_start));
    parse_numbers(step);
    for (size_t i = 0; i < known_word_count; i++) {
        const char *name = known_words[i]->name;
        if (strlen(name) == name_length && !strncmp(name, argument, name_length))
            step->word = known_words[i];
    }
    if (!step->word)
        die(EXIT_USAGE, "unknown word %s; see --help", argument);
}

int main(int argc, char **argv)
{
    struct gpu_options options = {.target_size = 16};
    struct step *steps = allocated(calloc((size_t)argc, sizeof(*steps)));
    struct step *end = steps;
    struct step *open_blocks[MAX_NESTING];
    size_t depth = 0;

    for (int i = 1; i < argc; i++) {
        if (argv[i][0] == '-') {
            parse_option(&options, argv[i]);
            continue;
        }
        struct step *step = end++;
        parse_step(step, argv[i]);
        if (step->word->extension)
            add_extensions(&options, step->word->extension);
        if (step->word->opens_block) {
            if (depth == MAX_NESTING)
                die(EXIT_USAGE, "blocks are nested too deeply");
            open_blocks[depth++] = step;
        } else if (!step->word->run) {
            if (depth == 0)
                die(EXIT_USAGE, "`done` ends no block");
            open_blocks[--depth]->block_end = step;
        }
    }
    if (depth > 0)
        die(EXIT_USAGE, "a block lacks its `done`");

    setvbuf(stdout, NULL, _IOLBF, 0);
    run_on_new_device(&options, steps, end);
    while (end > steps)
        free((--end)->text);
    free(steps);
    return EXIT_SUCCESS;
}
