/* Builds the timeline of a dump or a map. */
#include "libsym/jit/jit_file.h"

#include <sys/param.h>

#include "formats/base/index_map.h"
#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/perfmap/perfmap.h"

#define HOUR UINT64_C(3600000000000)

enum {
    CPYTHON_BUFFER_SIZE = 4096,
};

struct jit_event {
    uint64_t sort_key;
    uint64_t time;
    struct jit_code code;
    uint32_t pid;
    bool is_move;
    uint64_t old_address;
};

static bool mark_as_cut(struct jit_file *file, struct bytes *name)
{
    int length = (int)MIN(name->size, LONGEST_NAME - strlen(CUT_MARK));
    const char *marked = arena_format(&file->arena, "%.*s" CUT_MARK, length, name->data);
    if (marked)
        *name = bytes_of_string(marked);
    return marked != NULL;
}

static bool add_code(struct jit_file *file, struct jit_code *code, uint64_t time)
{
    if (code->name.size > LONGEST_NAME && !mark_as_cut(file, &code->name))
        return false;
    struct span span = {time, code->address, code->address + code->size, file->codes.count};
    file->is_python |= bytes_start_with(code->name, "py::");
    return vector_push(&file->codes, *code) && vector_push(&file->timeline.spans, span);
}

static bool add_event(struct jit_file *file, const struct jitdump_record *record,
                      const struct jitdump_preface *preface)
{
    struct jit_event event = {
        .sort_key = record->time,
        .time = record->time,
        .code = {.address = record->code.address, .size = record->code.size},
        .pid = record->code.pid,
        .is_move = record->type == JITDUMP_MOVE,
        .old_address = record->code.old_address,
    };
    if (!event.is_move) {
        event.code.name = record->code.name;
        event.code.unwind_frame = preface->unwind.frame;
        event.code.lines = preface->lines;
    }
    return vector_push(&file->events, event);
}

static bool apply_event(struct jit_file *file, struct index_map *code_by_address,
                        const struct jit_event *event)
{
    struct jit_code code = event->code;
    if (event->is_move) {
        uint32_t moved = index_map_get(code_by_address, event->old_address, 0);
        /* If its load was lost, whatever held the new address before must not lend it a name. */
        struct jit_code emptied = moved == NO_INDEX ? code : file->codes.items[moved];
        if (!vector_push(&file->timeline.spans, (struct span){event->time, emptied.address,
                                                              emptied.address + emptied.size, NO_INDEX}))
            return false;
        if (moved == NO_INDEX)
            return true;
        code = emptied;
        code.address = event->code.address;
        code.size = event->code.size;
    }
    return index_map_put(code_by_address, code.address, 0, file->codes.count) &&
           add_code(file, &code, event->time);
}

static bool apply_events(struct jit_file *file, const struct jit_event *events, uint32_t count)
{
    struct index_map code_by_address = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = apply_event(file, &code_by_address, &events[i]);
    index_map_free(&code_by_address);
    if (count) {
        file->first_time = events[0].time;
        file->last_time = MAX(file->last_time, events[count - 1].time);
    }
    return ok;
}

/* Threads may write their records out of order, and a move takes whatever was there at its time. */
static bool settle_events(struct jit_file *file)
{
    bool ok = vector_sort_by_key(&file->events) && apply_events(file, file->events.items, file->events.count);
    if (file->guests.count == 0)
        vector_free(&file->events);
    for (uint32_t i = 0; i < file->events.count; i++)
        file->events.items[i].sort_key = file->events.items[i].pid;
    return ok && vector_sort_by_key(&file->events);
}

static bool note_writer(struct jit_file *file, struct index_map *guest_by_pid,
                        const struct jitdump_code *code)
{
    if (code->pid == file->header.pid || index_map_get(guest_by_pid, code->pid, 0) != NO_INDEX)
        return true;
    return index_map_put(guest_by_pid, code->pid, 0, 0) &&
           vector_push(&file->guests, (struct jit_writer){(int32_t)code->pid, code->address});
}

static int read_dump(struct jit_file *file, enum jit_layout layout, struct error *err)
{
    if (file->file.bytes.size < JITDUMP_HEADER_SIZE &&
        (file->file.bytes.size == 0 || jitdump_is_dump(file->file.bytes))) {
        file->contents.cut_bytes = file->file.bytes.size;
        return 0;
    }
    struct jitdump_reader reader;
    if (jitdump_reader_open(&reader, file->file.bytes, layout, &file->arena, err))
        return -1;
    file->header = reader.header;
    struct index_map guest_by_pid = {0};
    struct jitdump_record record;
    bool ok = true;
    while (ok && jitdump_reader_next(&reader, &record)) {
        if (record.type == JITDUMP_CLOSE)
            file->last_time = MAX(file->last_time, record.time);
        else if (record.type == JITDUMP_LOAD || record.type == JITDUMP_MOVE)
            ok = note_writer(file, &guest_by_pid, &record.code) && add_event(file, &record, &reader.preface);
    }
    ok = ok && settle_events(file);

    if (MAX(reader.header.time, file->first_time) - MIN(reader.header.time, file->first_time) < HOUR)
        file->opened_time = reader.header.time;
    file->contents = reader.contents;
    file->pid = (int32_t)reader.header.pid;
    ok = ok && !reader.out_of_memory;
    jitdump_reader_free(&reader);
    index_map_free(&guest_by_pid);
    return ok ? 0 : error_memory(err);
}

static int read_map(struct jit_file *file, struct error *err)
{
    struct perfmap_reader reader;
    struct perfmap_entry entry;
    perfmap_reader_open(&reader, file->file.bytes);
    while (perfmap_reader_next(&reader, &entry)) {
        struct jit_code code = {.address = entry.address, .size = entry.size, .name = entry.name};
        file->is_unterminated = entry.is_unterminated;
        if ((entry.is_unterminated && !mark_as_cut(file, &code.name)) || !add_code(file, &code, 0))
            return error_memory(err);
    }
    file->skipped_lines = reader.skipped_lines;
    file->first_skipped_line = reader.first_skipped_line;
    return 0;
}

int jit_file_read(struct jit_file *file, enum jit_layout layout, struct error *err)
{
    file->process = NO_INDEX;
    file->pid = jit_pid_from_path(file->path, file->kind);
    if (file->kind == JIT_DUMP ? read_dump(file, layout, err) : read_map(file, err))
        return -1;
    return timeline_index(&file->timeline) ? 0 : error_memory(err);
}

bool jit_file_take_part(struct jit_file *view, const struct jit_file *whole, int32_t pid)
{
    view->path = whole->path;
    view->file = whole->file;
    view->pid = whole->pid;
    view->header = whole->header;
    view->contents = whole->contents;
    uint32_t first = pid ? vector_count_up_to(&whole->events, (uint32_t)pid - 1) : 0;
    uint32_t end = vector_count_up_to(&whole->events, (uint32_t)pid);
    return apply_events(view, whole->events.items + first, end - first) && timeline_index(&view->timeline);
}

struct claims {
    const struct jit_code *codes;
    const struct span *last;
    bool differ;
};

static bool note_claim(void *context, const struct span *span)
{
    struct claims *claims = context;
    if (span->value == NO_INDEX)
        return true;
    if (claims->last && !claims->differ)
        claims->differ =
            !bytes_equal(claims->codes[span->value].name, claims->codes[claims->last->value].name);
    if (!claims->last || span > claims->last)
        claims->last = span;
    return true;
}

static bool note_claim_until_rival(void *context, const struct span *span)
{
    return note_claim(context, span) && !((struct claims *)context)->differ;
}

const struct span *jit_file_find(const struct jit_file *file, uint64_t address, struct moment *moment,
                                 bool *is_ambiguous)
{
    const struct span *span = moment ? timeline_find(&file->timeline, address, moment) : NULL;
    struct claims claims = {file->codes.items, span && span->value != NO_INDEX ? span : NULL, false};
    if (!moment)
        timeline_visit(&file->timeline, address, 0, UINT64_MAX, note_claim, &claims);
    else if (claims.last && file->timeline.reuses_addresses)
        timeline_visit(&file->timeline, address, claims.last->time, claims.last->time, note_claim_until_rival,
                       &claims);
    *is_ambiguous = claims.differ;
    return claims.last;
}

bool jit_file_has_losses(const struct jit_file *file)
{
    const struct jitdump_contents *contents = &file->contents;
    return file->kind == JIT_DUMP &&
           (file->file.bytes.size == 0 || contents->cut_bytes || contents->gaps > contents->fork_gaps);
}

bool jit_file_ends_at_flush(const struct jit_file *file)
{
    return file->is_python && file->file.bytes.size % CPYTHON_BUFFER_SIZE == 0;
}

void jit_file_free(struct jit_file *file)
{
    if (!file->is_named && !file->is_view)
        file_unmap(&file->file);
    arena_free(&file->arena);
    vector_free(&file->codes);
    vector_free(&file->guests);
    vector_free(&file->events);
    timeline_free(&file->timeline);
}
