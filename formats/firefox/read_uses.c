/* Finds each place where a thread refers to a stack. */
#include <sys/param.h>

#include "formats/firefox/read.h"

static uint32_t stack_count(const struct capture *capture, const struct capture_thread *thread)
{
    return capture->tables.items[thread->tables].stacks.count;
}

/* From format 50, times may be given as the steps between them. */
static int read_column(const struct capture *capture, const struct table *table,
                       struct capture_thread *thread, struct error *err)
{
    struct stack_place place = {json_get(&table->object, "stack"), thread->uses.count, table->length};
    if (!vector_reserve(&thread->uses, (size_t)thread->uses.count + table->length) ||
        (column_is_array(table->document, place.text) && !vector_push(&thread->places, place)))
        return error_memory(err);
    struct column stacks = table_column(table, "stack");
    struct column times = table_column(table, "time");
    struct column steps = table_column(table, "timeDeltas");
    uint64_t time = CAPTURE_EPOCH;
    for (uint32_t row = 0; row < table->length; row++) {
        time =
            capture_cell_time(column_next(&times),
                              time + capture_cell_time(column_next(&steps), CAPTURE_EPOCH) - CAPTURE_EPOCH);
        struct stack_use use = {time, next_index(&stacks)};
        if (read_check_index(table, row, "stack", use.stack, stack_count(capture, thread), true, err))
            return -1;
        thread->uses.items[thread->uses.count++] = use;
    }
    return 0;
}

/* samply marks each mapping with its path, as text or as a string's index. */
static void note_dump(struct capture *capture, struct capture_thread *thread, struct bytes data,
                      uint64_t time)
{
    if (!bytes_equal(json_find(data, "type"), bytes_of_string("\"mmap\"")))
        return;
    struct bytes name = json_find(data, "name");
    struct bytes path = json_is(name, '"') ? json_to_text(name, &capture->arena)
                                           : capture_string(capture, &capture->tables.items[thread->tables],
                                                            json_to_index(name));
    if (bytes_end_with(path, ".dump")) {
        thread->dump_path = path;
        thread->dump_time = time;
    }
}

static int read_markers(struct capture *capture, const struct table *table, struct capture_thread *thread,
                        struct error *err)
{
    struct column payloads = table_column(table, "data");
    struct column times = table_column(table, "startTime");
    for (uint32_t row = 0; row < table->length; row++) {
        struct bytes data = slabs_resolve(table->document, column_json(column_next(&payloads)));
        uint64_t time = capture_cell_time(column_next(&times), CAPTURE_EPOCH);
        note_dump(capture, thread, data, time);
        struct bytes cause = slabs_resolve(table->document, json_find(data, "cause"));
        struct stack_place place = {json_find(cause, "stack"), thread->uses.count, 1};
        struct stack_use use = {capture_time(json_find(cause, "time"), time), json_to_index(place.text)};
        if (use.stack == NO_INDEX)
            continue;
        if (read_check_index(table, row, "data.cause.stack", use.stack, stack_count(capture, thread), false,
                             err))
            return -1;
        if (!vector_push(&thread->uses, use) || !vector_push(&thread->places, place))
            return error_memory(err);
    }
    return 0;
}

int read_uses(struct capture *capture, struct capture_thread *thread, struct error *err)
{
    static const char *const tables_with_stacks[] = {"samples", "jsAllocations", "nativeAllocations"};
    struct table table;
    for (size_t i = 0; i < COUNT_OF(tables_with_stacks); i++) {
        if (read_open_table(capture, &thread->object, tables_with_stacks[i], &table, err) ||
            read_column(capture, &table, thread, err))
            return -1;
        if (i == 0) {
            thread->samples = table.object;
            thread->sample_count = table.length;
        }
    }
    if (read_open_table(capture, &thread->object, "markers", &table, err))
        return -1;
    return read_markers(capture, &table, thread, err);
}

/* Threads with tables of their own come in the order of those. */
uint64_t *capture_count_samples(const struct capture *capture, uint32_t index)
{
    uint32_t stack_count = capture->tables.items[index].stacks.count;
    uint64_t *samples = calloc((size_t)stack_count + 1, sizeof *samples);
    for (uint32_t i = index;
         samples && i < capture->threads.count && capture->threads.items[i].tables == index; i++) {
        const struct capture_thread *thread = &capture->threads.items[i];
        for (uint32_t use = 0; use < thread->sample_count; use++)
            samples[MIN(thread->uses.items[use].stack, stack_count)]++;
    }
    return samples;
}
