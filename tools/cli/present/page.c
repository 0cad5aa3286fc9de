/* SPDX-License-Identifier: MIT */
#include "present/page.h"

#include <errno.h>

#include "present/page_timeline.h"

#define MAX_EVENTS 1000000

static const unsigned char page_html[] = {
#include "present/page/page.html.inc"
};

struct page {
    const struct profile *profile;
    struct view view;
};

static int write_page(FILE *file, const void *context, struct error *error)
{
    const struct page *page = context;
    fwrite(page_html, 1, sizeof(page_html), file);
    fputs("<script id=\"data\" type=\"application/json\">", file);
    int result = view_print(page->view, page->profile, file, FORMAT_JSON, error);
    fputs("</script>\n", file);
    return result;
}

int page_write(const struct destination *destination, const struct profile *profile,
               struct view view, struct error *error)
{
    if (profile->events.count > MAX_EVENTS)
        return error_set(error, -EFBIG, "a page holds %d events, and the capture has %zu; %s",
                         MAX_EVENTS, profile->events.count,
                         profile->names[DIMENSION_FRAME].list.count > 1 || !profile->trace
                             ? "pick some with --frame"
                             : "use `export --perfetto`");
    view.kinds |= ROWS_ALL | ROW(ROWS_HITCH) | ROW(ROWS_CALL);
    view.top = SIZE_MAX;
    view.filter = NULL;
    view.with_counters = false;
    view.in_file_order = view.for_page = true;
    view.print_more = page_print_timeline;
    const struct page page = {.profile = profile, .view = view};
    return destination_write(destination, write_page, &page, error);
}
