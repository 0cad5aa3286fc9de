/* SPDX-License-Identifier: MIT */
#include "present/page.h"

#include <errno.h>

#include "present/page_timeline.h"
#include "present/shaders/tables.h"
#include "present/view.h"

#define MAX_EVENTS 1000000

static const unsigned char page_html[] = {
#include "present/page/page.html.inc"
};

struct page {
    const struct profile *profile;
    const struct shader_view *shaders;
    const char *path, *frame_option;
};

static int write_page(FILE *file, const void *context, struct error *error)
{
    const struct page *page = context;
    const struct view view = {
        .path = page->path,
        .kinds = ROWS_ALL | ROW(ROWS_HITCH) | ROW(ROWS_CALL),
        .top = SIZE_MAX,
        .in_file_order = true,
        .for_page = true,
        .frame_option = page->frame_option,
        .print_more = page_print_timeline,
    };
    fwrite(page_html, 1, sizeof(page_html), file);
    fputs("<script id=\"data\" type=\"application/json\">", file);
    int result = view_print(view, page->profile, file, FORMAT_JSON, error);
    fputs("</script>\n", file);
    if (result == 0 && page->shaders) {
        fputs("<script id=\"listing-data\" type=\"application/json\">", file);
        result = listing_write_json(file, page->shaders, error);
        fputs("</script>\n", file);
    }
    return result;
}

int page_write(const struct destination *destination, const struct profile *profile,
               const struct shader_view *shaders, const char *frame_option, struct error *error)
{
    if (profile->events.count > MAX_EVENTS)
        return error_set(error, -EFBIG, "a page holds %d events, and the capture has %zu; %s",
                         MAX_EVENTS, profile->events.count,
                         profile->names[DIMENSION_FRAME].list.count > 1 || !profile->trace
                             ? "pick some with --frame"
                             : "use `export --perfetto`");
    const struct page page = {.profile = profile,
                              .shaders = shaders,
                              .path = destination->input,
                              .frame_option = frame_option};
    return destination_write(destination, write_page, &page, error);
}
