/* Decodes the lists that give a value for each instruction of a function. A list is pairs of numbers: a
 * change of the value, and how much code has the new one. */
#include "formats/base/sort.h"
#include "formats/ehframe/encoding.h"
#include "formats/golang/golang.h"

struct list_reader {
    struct go_table *table;
    struct cursor in;
    uint64_t room;
    struct go_run run;
};

static struct list_reader start_list(struct go_table *table, const struct go_function *function,
                                     enum go_list list)
{
    return (struct list_reader){table, cursor_over(bytes_from(table->values, function->lists[list]), false),
                                function->room, .run.value = -1};
}

/* False at the end, and the cursor has overrun if the list is damaged. */
static bool next_run(struct list_reader *reader)
{
    uint32_t change = (uint32_t)eh_read_unsigned(&reader->in);
    if (change != 0 || reader->run.end == 0) {
        uint64_t size = (uint32_t)eh_read_unsigned(&reader->in) * (uint64_t)reader->table->instruction_size;
        /* The lowest bit is the sign. */
        reader->run.value = (int32_t)((uint32_t)reader->run.value + (change >> 1 ^ -(change & 1)));
        reader->run.end += size;
        if (size && reader->run.end <= reader->room)
            return true;
        cursor_fail(&reader->in);
    }
    reader->table->is_damaged |= cursor_overran(&reader->in);
    return false;
}

uint64_t go_function_size(struct go_table *table, const struct go_function *function)
{
    if (!function->lists[GO_FRAME_SIZES])
        return function->room;
    struct list_reader reader = start_list(table, function, GO_FRAME_SIZES);
    while (next_run(&reader))
        continue;
    return cursor_overran(&reader.in) ? 0 : reader.run.end;
}

/* A damaged list has no runs, since the damage may have begun before it showed. */
static uint32_t decode(struct go_table *table, const struct go_function *function, enum go_list list)
{
    uint32_t head = table->runs.count;
    struct list_reader reader = start_list(table, function, list);
    bool ok = vector_push(&table->runs, reader.run);
    while (ok && next_run(&reader))
        ok = vector_push(&table->runs, reader.run);
    if (!ok || !index_map_put(&table->runs_by_list, function->number, list, head)) {
        table->out_of_memory = true;
        return NO_INDEX;
    }
    if (cursor_overran(&reader.in))
        table->runs.count = head + 1;
    table->runs.items[head].end = table->runs.count - head - 1;
    return head;
}

bool go_value_at(struct go_table *table, const struct go_function *function, enum go_list list,
                 uint64_t offset, struct go_value *found)
{
    if (!function->lists[list])
        return false;
    uint32_t head = index_map_get(&table->runs_by_list, function->number, list);
    if (head == NO_INDEX && (head = decode(table, function, list)) == NO_INDEX)
        return false;
    const struct go_run *runs = &table->runs.items[head + 1];
    size_t count = table->runs.items[head].end;
    size_t place = count_keys_up_to(runs, count, sizeof *runs, offset);
    if (place == count)
        return false;
    *found = (struct go_value){runs[place].value, place ? runs[place - 1].end : 0, runs[place].end};
    return true;
}
