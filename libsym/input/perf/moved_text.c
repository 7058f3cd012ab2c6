/* perf records no munmap. So anonymous code in a file's place looks the same whether it is a copy, or JIT
 * code in the hole that an unloaded library left. It is taken for a copy only if the file is known to be
 * loaded still. */
#include "libsym/input/perf/moved_text.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "libsym/resolve/startup.h"

struct inquiry {
    struct recording *recording;
    struct process_table *table;
    struct startup startup;
    struct index_map source_of_copy; /* a row of `sources`, by the copy's place in memory */
    VECTOR(const struct mapping *) sources;
    struct index_map last_sample; /* by a mapping's place in memory, and a process */
    bool has_read_samples;
    struct index_map noted_modules;
    bool out_of_memory;
};

/* A mapping that may be a copy. */
struct suspect {
    uint32_t process;
    struct mapping *mapping;
};

static bool overlap(const struct mapping *left, const struct mapping *right)
{
    return left->start < right->end && right->start < left->end;
}

/* The file mapping that held an address at that time, itself or through a copy. NULL if none did. */
static const struct mapping *source_at(const struct inquiry *inquiry, uint32_t process, uint64_t address,
                                       uint64_t time)
{
    struct moment moment = moment_at(time);
    const struct mapping *mapping = processes_find_mapping(inquiry->table, process, address, &moment);
    uint32_t row = index_map_get(&inquiry->source_of_copy, (uintptr_t)mapping, 0);
    if (row < inquiry->sources.count)
        return inquiry->sources.items[row];
    return mapping && session_maps_file(inquiry->recording->session, mapping) ? mapping : NULL;
}

/* The executable segment that `copy` overlaps, if the file was loaded as `source` shows. A mapping alone does
 * not tell, since a loader's first one also spans the data. */
static bool find_segment(struct inquiry *inquiry, const struct mapping *source, const struct mapping *copy,
                         struct mapping *text)
{
    const struct binary *binary = modules_binary(&inquiry->recording->session->modules, source->module);
    uint64_t address;
    if (!binary || !elf_code_address(&binary->elf, source->file_offset, &address))
        return false;
    for (uint32_t i = 0; i < MIN(binary->elf.segments.count, MOST_SEARCHED_SEGMENTS); i++) {
        const struct elf_segment *segment = &binary->elf.segments.items[i];
        uint64_t start = source->start - address + segment->address;
        *text = (struct mapping){.start = start,
                                 .end = start + segment->file_size,
                                 .file_offset = segment->file_offset,
                                 .module = source->module};
        if (segment->is_executable && overlap(text, copy))
            return true;
    }
    return false;
}

static bool adopt(struct inquiry *inquiry, struct suspect suspect, const struct mapping *source,
                  const struct mapping *text)
{
    struct session *session = inquiry->recording->session;
    if (index_map_get(&inquiry->noted_modules, source->module, 0) == NO_INDEX)
        report_note(session->report, "%s: code that was moved to other memory is named from this file",
                    session->modules.modules.items[source->module].path);
    struct mapping *original = arena_allocate(&session->modules.arena, sizeof *original);
    if (original)
        *original = *text;
    suspect.mapping->original = original;
    session->has_moved_text = true;
    inquiry->out_of_memory |=
        !original || !index_map_put(&inquiry->noted_modules, source->module, 0, 0) ||
        !index_map_put(&inquiry->source_of_copy, (uintptr_t)suspect.mapping, 0, inquiry->sources.count) ||
        !vector_push(&inquiry->sources, source);
    return true;
}

/* A program is never unloaded. V8 maps a part of its own text a second time, and that may come first in a
 * list of a running process's mappings. */
static bool try_program(struct inquiry *inquiry, struct suspect suspect)
{
    const struct mapping *program = startup_first_file(&inquiry->startup, suspect.process);
    struct mapping text;
    return program && program != suspect.mapping && overlap(program, suspect.mapping) &&
           find_segment(inquiry, program, suspect.mapping, &text) && program->start <= text.start &&
           program->end >= text.end && startup_has_loaded(&inquiry->startup, suspect.process, program) &&
           adopt(inquiry, suspect, program, &text);
}

static void read_samples(struct inquiry *inquiry)
{
    const struct recording *recording = inquiry->recording;
    inquiry->has_read_samples = true;
    for (uint32_t i = 0; i < recording->samples.count && !inquiry->out_of_memory; i++) {
        const struct sample_head *sample = &recording->samples.items[i];
        uint32_t process = recording_process_of(recording, sample);
        struct moment moment = moment_at(sample->time);
        const struct mapping *mapping =
            processes_find_mapping(inquiry->table, process, sample->user_address, &moment);
        if (mapping && mapping->module != NO_INDEX)
            inquiry->out_of_memory = !index_map_put(&inquiry->last_sample, (uintptr_t)mapping, process, i);
    }
}

static bool runs_later(struct inquiry *inquiry, struct suspect suspect, const struct mapping *source)
{
    if (!inquiry->has_read_samples)
        read_samples(inquiry);
    uint32_t last = index_map_get(&inquiry->last_sample, (uintptr_t)source, suspect.process);
    return last != NO_INDEX && inquiry->recording->samples.items[last].time > suspect.mapping->time;
}

/* A library is still loaded if the program needs it to start, or if what is left of its mapping runs later.
 */
static bool try_covered(struct inquiry *inquiry, struct suspect suspect, uint64_t address)
{
    const struct mapping *source = source_at(inquiry, suspect.process, address, suspect.mapping->time - 1);
    struct mapping text;
    if (!source ||
        !(runs_later(inquiry, suspect, source) ||
          startup_has_loaded(&inquiry->startup, suspect.process, source)) ||
        !find_segment(inquiry, source, suspect.mapping, &text))
        return false;
    if (text.start < source->start) {
        text.file_offset += source->start - text.start;
        text.start = source->start;
    }
    text.end = MIN(text.end, source->end);
    return overlap(&text, suspect.mapping) && adopt(inquiry, suspect, source, &text);
}

static bool is_filled_exactly(const struct inquiry *inquiry, uint32_t process, const struct mapping *text)
{
    struct moment moment = moment_at(0);
    const struct mapping *first = processes_find_mapping(inquiry->table, process, text->start, &moment);
    const struct mapping *last = processes_find_mapping(inquiry->table, process, text->end - 1, &moment);
    static const uint64_t page_sizes[] = {4 << 10, 16 << 10, 64 << 10};
    for (size_t i = 0; first && last && i < COUNT_OF(page_sizes); i++) {
        if (first->start == (text->start & -page_sizes[i]) && last->end == roundup(text->end, page_sizes[i]))
            return true;
    }
    return false;
}

/* A list of a running process's mappings shows only what is left of the file's. That piece gives the place of
 * its segment, and mappings must start and end just where the segment does. */
static bool try_neighbour(struct inquiry *inquiry, struct suspect suspect, uint64_t address)
{
    const struct mapping *source = source_at(inquiry, suspect.process, address, 0);
    struct mapping text;
    return source && find_segment(inquiry, source, suspect.mapping, &text) &&
           is_filled_exactly(inquiry, suspect.process, &text) && adopt(inquiry, suspect, source, &text);
}

static bool examine(struct inquiry *inquiry, struct suspect suspect)
{
    const struct mapping *mapping = suspect.mapping;
    if (try_program(inquiry, suspect))
        return true;
    if (mapping->time)
        return try_covered(inquiry, suspect, mapping->start) ||
               try_covered(inquiry, suspect, mapping->end - 1);
    return inquiry->recording->session->jit.clock.has_times &&
           (try_neighbour(inquiry, suspect, mapping->start - 1) ||
            try_neighbour(inquiry, suspect, mapping->end));
}

bool moved_text_find(struct recording *recording)
{
    struct process_table *table = &recording->session->processes;
    struct inquiry inquiry = {.recording = recording, .table = table};
    inquiry.out_of_memory = !startup_open(&inquiry.startup, recording->session);
    for (uint32_t i = 0; i < table->processes.count && !inquiry.out_of_memory; i++) {
        struct address_space *space = &table->processes.items[i].space;
        for (uint32_t j = 0; j < space->mappings.count && !inquiry.out_of_memory; j++) {
            if (space->mappings.items[j].may_be_copy)
                examine(&inquiry, (struct suspect){i, &space->mappings.items[j]});
        }
    }
    bool ok = !inquiry.out_of_memory && !inquiry.startup.out_of_memory;
    startup_free(&inquiry.startup);
    index_map_free(&inquiry.source_of_copy);
    vector_free(&inquiry.sources);
    index_map_free(&inquiry.last_sample);
    index_map_free(&inquiry.noted_modules);
    return ok;
}
