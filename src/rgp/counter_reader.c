/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "counter_chunk.h"

struct bytes {
    const uint8_t *at;
    size_t left;
};

/* NULL if there are not that many. */
static const uint8_t *take(struct bytes *bytes, uint64_t size)
{
    if (size > bytes->left)
        return NULL;
    bytes->at += size;
    bytes->left -= (size_t)size;
    return bytes->at - size;
}

/* Gives the record's first byte, or NULL if it does not hold what it says. */
static const uint8_t *take_record(struct bytes *bytes, struct rgp_counter_record *head)
{
    if (bytes->left < sizeof(*head))
        return NULL;
    memcpy(head, bytes->at, sizeof(*head));
    uint64_t texts_end = (uint64_t)head->name_offset + head->name_length + head->description_length;
    return head->name_offset > sizeof(*head) && texts_end <= head->size ? take(bytes, head->size)
                                                                        : NULL;
}

static bool skip_records(struct bytes *bytes, uint32_t count)
{
    struct rgp_counter_record head;
    while (count && take_record(bytes, &head))
        count--;
    return count == 0;
}

static bool is_named(const uint8_t *name, size_t length, const char *wanted)
{
    return strlen(wanted) == length && memcmp(name, wanted, length) == 0;
}

/* RGP_COUNTER_COUNT for one that we do not know. */
static enum rgp_counter find_counter(const uint8_t *name, size_t length)
{
    if (is_named(name, length, "Memory unit busy"))
        return RGP_COUNTER_MEMORY_UNIT_BUSY;
    enum rgp_counter counter = 0;
    while (counter < RGP_COUNTER_COUNT && !is_named(name, length, rgp_counter_infos[counter].name))
        counter++;
    return counter;
}

/* `values` are those of the file's first counter. A counter with other components than we know is
 * left out. False if it names a component that the file lacks. */
static bool read_counter(struct rgp_counter_series *series, const struct rgp_counter_table *table,
                         struct bytes *records, uint32_t index, const uint8_t *values)
{
    struct rgp_counter_record head = {0};
    const uint8_t *record = take_record(records, &head);
    enum rgp_counter counter = find_counter(record + head.name_offset, head.name_length);
    size_t members = (size_t)head.name_offset + head.name_length + head.description_length;
    if (counter == RGP_COUNTER_COUNT ||
        head.size - members != rgp_counter_component_count(counter) * sizeof(uint32_t))
        return true;

    if (counter == RGP_COUNTER_FETCHED)
        series->is_foreign =
            !is_named(record + head.name_offset + head.name_length, head.description_length,
                      rgp_counter_infos[counter].description);
    size_t series_bytes = table->sample_count * sizeof(double);
    series->counters[counter].values = values + index * series_bytes;
    for (unsigned part = 0; part < rgp_counter_component_count(counter); part++) {
        uint32_t component;
        memcpy(&component, record + members + part * sizeof(component), sizeof(component));
        if (component >= table->component_count)
            return false;
        series->counters[counter].components[part] =
            values + ((size_t)table->counter_count + component) * series_bytes;
    }
    return true;
}

const char *counter_chunk_parse(struct rgp_counter_series *series, const uint8_t *data, size_t size)
{
    struct rgp_counter_table table;
    memcpy(&table, data, sizeof(table));
    struct bytes rest = {.at = data, .left = size};
    struct rgp_counter_series found = {.sample_count = table.sample_count,
                                       .interval = table.interval};
    if (table.offset < sizeof(table) || !take(&rest, table.offset) ||
        !(found.timestamps = take(&rest, (uint64_t)table.sample_count * sizeof(uint64_t))))
        return "timestamps do not fit in it";

    bool has_groups = skip_records(&rest, table.group_count);
    struct bytes counters = rest;
    if (!has_groups || !skip_records(&rest, table.counter_count) ||
        !skip_records(&rest, table.component_count))
        return "records do not fit in it";
    /* Each factor is now known to be below the chunk's size, so the product cannot overflow. */
    uint64_t series_count = (uint64_t)table.counter_count + table.component_count;
    const uint8_t *values = take(&rest, series_count * table.sample_count * sizeof(double));
    if (!values)
        return "values do not fit in it";

    for (uint32_t i = 0; i < table.counter_count; i++) {
        if (!read_counter(&found, &table, &counters, i, values))
            return "counters name a component that it lacks";
    }
    *series = found;
    return NULL;
}
