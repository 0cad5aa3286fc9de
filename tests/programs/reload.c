/* SPDX-License-Identifier: MIT */
/* usage: reload TIMES MODULE WORD...
 * Runs vkscript, built as a module, several times, and unloads it with the Vulkan loader between.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int fail(const char *text)
{
    fprintf(stderr, "reload: %s\n", text);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return fail("usage: reload TIMES MODULE WORD...");
    for (long times = strtol(argv[1], NULL, 10); times > 0; times--) {
        void *module = dlopen(argv[2], RTLD_NOW);
        void *symbol = module ? dlsym(module, "main") : NULL;
        if (!symbol)
            return fail(dlerror());
        int (*run)(int, char **);
        memcpy(&run, &symbol, sizeof(run));
        int status = run(argc - 2, argv + 2);
        if (status != EXIT_SUCCESS)
            return status;
        dlclose(module);
        if (dlopen("libvulkan.so.1", RTLD_NOW | RTLD_NOLOAD))
            return fail("the loader stayed loaded");
    }
    return EXIT_SUCCESS;
}
