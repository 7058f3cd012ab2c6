/* Gathers a dump's records into placements. */
#include "libsym/tools/placements.h"

#include <sys/param.h>

#include "formats/base/sort.h"

static bool add_record(struct placements *placements, const struct jitdump_record *record,
                       const struct jitdump_preface *preface)
{
    if (record->type != JITDUMP_LOAD && record->type != JITDUMP_MOVE)
        return true;
    struct placement row = {
        .time = record->time, .is_move = record->type == JITDUMP_MOVE, .code = record->code};
    if (!row.is_move)
        row.preface = *preface;
    if (placements->rows.count && row.time < vector_last(&placements->rows)->time)
        placements->reordered++;
    return vector_push(&placements->rows, row);
}

/* perf names a file after each load's index, and finds a move's code by it. */
static bool link_moves(struct placements *placements)
{
    struct index_map by_address = {0};
    uint64_t free_index = 0;
    bool ok = true;
    for (uint32_t i = 0; ok && i < placements->rows.count; i++) {
        struct placement *row = &placements->rows.items[i];
        uint32_t source = row->is_move ? index_map_get(&by_address, row->code.old_address, 0) : NO_INDEX;
        if (source != NO_INDEX && !placements->rows.items[source].has_moved_on) {
            placements->rows.items[source].has_moved_on = true;
            row->code.name = placements->rows.items[source].code.name;
            row->code.index = placements->rows.items[source].code.index;
        } else {
            /* Left out, it would let the address keep the name of what was there before. */
            if (row->is_move) {
                row->is_move = false;
                row->code.name = bytes_of_string(LOST_NAME);
                placements->nameless_moves++;
            }
            row->code.index = row->code.index <= INT64_MAX ? MAX(row->code.index, free_index) : free_index;
            free_index = row->code.index + 1;
        }
        ok = index_map_put(&by_address, row->code.address, 0, i);
    }
    index_map_free(&by_address);
    return ok;
}

int placements_read(struct placements *placements, struct bytes dump, enum jit_layout layout,
                    struct error *err)
{
    struct jitdump_reader reader;
    if (jitdump_reader_open(&reader, dump, layout, &placements->arena, err))
        return -1;
    struct jitdump_record record;
    bool ok = true;
    while (ok && jitdump_reader_next(&reader, &record))
        ok = add_record(placements, &record, &reader.preface);
    ok = ok && !reader.out_of_memory && vector_sort_by_key(&placements->rows) && link_moves(placements);
    jitdump_reader_free(&reader);
    return ok ? 0 : error_memory(err);
}

void placements_free(struct placements *placements)
{
    vector_free(&placements->rows);
    arena_free(&placements->arena);
}
